//! Decompresses Snappy, which is most of the time that it takes to read a Parquet file. No input is trusted.

mod element;
#[cfg(target_arch = "x86_64")]
mod medium;
mod narrow;
#[cfg(target_arch = "x86_64")]
mod wide;

use crate::{Malformed, level, simd, varint};

/// How many bytes [`decompress`] needs after its result, and may overwrite.
pub const SLACK: usize = 2368;

/// Positions up to the end of the slack are held as `i32`.
#[cfg(target_arch = "x86_64")]
const MAX_LENGTH: usize = i32::MAX as usize - SLACK;

/// Decompresses `input` into the first `length` bytes of `output`.
///
/// # Errors
/// Unless `input` is exactly one valid stream of `length` bytes.
///
/// # Panics
/// If `output` lacks room for `length` and the [`SLACK`].
pub fn decompress(input: &[u8], output: &mut [u8], length: usize) -> Result<(), Malformed> {
    let output = &mut output[..length + SLACK];
    let mut read = 0;
    if varint(input, &mut read)? != length as u64 || read > 5 {
        return Err(Malformed);
    }
    // Working on every byte of input pays only where elements are short.
    #[cfg(target_arch = "x86_64")]
    let is_mostly_literals = input.len() > length - length / 8;
    match (level(), length) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        (crate::Level::Avx512, ..=MAX_LENGTH) => unsafe { wide::decompress(&input[read..], output, length) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        (crate::Level::Avx2, ..=MAX_LENGTH) if !is_mostly_literals => unsafe {
            medium::decompress(&input[read..], output, length)
        },
        _ => simd! { narrow::decompress(&input[read..], output, length) },
    }
}
