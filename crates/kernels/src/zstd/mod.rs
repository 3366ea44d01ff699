//! Decompresses Zstandard (RFC 8878). No input is trusted.
//!
//! Columns of numbers and short texts compress to a great many tiny sequences, which our own decoder reads faster than
//! libzstd does. It declines any other frame, and libzstd has the last word on those.

#[cfg(target_arch = "x86_64")]
mod wide;

use std::cell::RefCell;

use ::zstd::zstd_safe::DCtx;

use crate::{Malformed, level};

/// How many bytes [`decompress`] needs after its result, and may overwrite.
pub const SLACK: usize = 192;

/// Decompresses `input` into the first `length` bytes of `output`.
///
/// # Errors
/// Unless `input` is valid frames of `length` bytes in all.
///
/// # Panics
/// If `output` lacks room for `length` and the [`SLACK`].
pub fn decompress(input: &[u8], output: &mut [u8], length: usize) -> Result<(), Malformed> {
    if in_lanes(input, output, length, true) { Ok(()) } else { with_library(input, &mut output[..length]) }
}

/// As [`decompress`], by our own decoder alone, even where that is slower. Returns false if it declines. For tests.
pub fn decompress_in_lanes(input: &[u8], output: &mut [u8], length: usize) -> bool {
    in_lanes(input, output, length, false)
}

fn in_lanes(input: &[u8], output: &mut [u8], length: usize, only_if_faster: bool) -> bool {
    let output = &mut output[..length + SLACK];
    match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        crate::Level::Avx512 => unsafe { wide::decompress(input, output, length, only_if_faster) }.is_some(),
        _ => false,
    }
}

/// Fills `output` exactly.
fn with_library(input: &[u8], output: &mut [u8]) -> Result<(), Malformed> {
    thread_local! {
        static CONTEXT: RefCell<DCtx<'static>> = RefCell::default();
    }
    let written = CONTEXT.with_borrow_mut(|context| context.decompress(output, input));
    if written == Ok(output.len()) { Ok(()) } else { Err(Malformed) }
}
