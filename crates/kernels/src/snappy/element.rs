//! Decodes one element of a Snappy stream at a time, with safe code. The faster decoders leave odd cases to this.

use crate::Malformed;

/// No element is longer, unless it has its length in extra bytes.
pub(super) const LONG: usize = 64;

/// How far a stream has been decoded. `read` is at the start of an element.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    pub read: usize,
    pub written: usize,
}

/// Whether `input` starts with a literal that has its length in extra bytes. Bytes that do not compress are one such
/// after another.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(super) fn starts_with_long_literal(input: &[u8]) -> bool {
    input.first().is_some_and(|&tag| tag & 3 == 0 && tag >> 2 >= 60)
}

/// The `count` bytes at `at`, as a little-endian number.
fn number(input: &[u8], at: usize, count: usize) -> Result<usize, Malformed> {
    let bytes = input.get(at..at + count).ok_or(Malformed)?;
    Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Decodes the next element. `output` is exactly as long as the stream's result.
pub(super) fn decode_element(input: &[u8], output: &mut [u8], at: Progress) -> Result<Progress, Malformed> {
    let Progress { read, written } = at;
    let tag = usize::from(*input.get(read).ok_or(Malformed)?);
    let (length, distance, size) = match tag & 3 {
        0 => {
            let extra = (tag >> 2).saturating_sub(59);
            let length = if extra == 0 { tag >> 2 } else { number(input, read + 1, extra)? }.saturating_add(1);
            let start = read + 1 + extra;
            let literal = input[start..].get(..length).ok_or(Malformed)?;
            output[written..].get_mut(..length).ok_or(Malformed)?.copy_from_slice(literal);
            return Ok(Progress { read: start + length, written: written + length });
        }
        1 => (4 + (tag >> 2 & 7), tag >> 5 << 8 | number(input, read + 1, 1)?, 2),
        2 => (1 + (tag >> 2), number(input, read + 1, 2)?, 3),
        _ => (1 + (tag >> 2), number(input, read + 1, 4)?, 5),
    };
    if distance == 0 || distance > written || length > output.len() - written {
        return Err(Malformed);
    }
    // A copy that overlaps its own output repeats a pattern, so each round can take twice as much as the last.
    let mut done = 0;
    while done < length {
        let count = (distance + done).min(length - done);
        output.copy_within(written - distance..written - distance + count, written + done);
        done += count;
    }
    Ok(Progress { read: read + size, written: written + length })
}
