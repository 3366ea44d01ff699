//! Snappy with AVX2: finds the elements in 16 bytes of input at once, and runs them a few hundred at a time.
//!
//! ```text
//! output:  [ result | room for copies to overshoot into | stash ]
//! ```
//!
//! The stash is a copy of a batch's input, which lets literals and back-references alike be offsets into the output.

mod copy;
mod parse;
mod place;

use self::parse::{Elements, REACH, STRETCH};
use self::place::Copies;
use super::element::{LONG, Progress, decode_element, starts_with_long_literal};
use super::{MAX_LENGTH, SLACK};
use crate::{Malformed, avx2};

/// The words in a register.
const GROUP: usize = 16;
/// An element takes at least two bytes, and empty ones fill up the last group.
const CAPACITY: usize = STRETCH / 2 + GROUP;
const _: () = assert!(SLACK >= LONG + STRETCH + LONG);

avx2! {
    /// Decodes the elements in `input`. The result is the first `length` bytes of `output`, and [`SLACK`] follows it.
    pub(super) fn decompress(input: &[u8], output: &mut [u8], length: usize) -> Result<(), Malformed> {
        assert!(length <= MAX_LENGTH && output.len() >= length + SLACK);
        let (mut elements, mut copies, stash) = (Elements::EMPTY, Copies::EMPTY, length + LONG);
        let mut at = Progress { read: 0, written: 0 };
        let mut window = STRETCH;
        while at.read < input.len() {
            at = decode_element(input, &mut output[..length], at)?;
            let rest = &input[at.read..];
            if rest.len() < REACH || at.written < LONG || starts_with_long_literal(rest) {
                continue;
            }
            let read = elements.parse(&rest[..rest.len().min(window + LONG)], &mut output[stash..]);
            // What follows an element with extra bytes is parsed in vain, so less is tried where they are common.
            window = (2 * read).clamp(2 * LONG, STRETCH);
            let added = copies.place(&elements, at.written, stash)?;
            if added > length - at.written {
                return Err(Malformed);
            }
            // SAFETY: the copies were just placed, after `LONG` bytes or more. They end within `length`, which the
            // slack follows, and that holds the `STRETCH + LONG` bytes of the stash.
            unsafe { copy::run(&elements, &copies, output.as_mut_ptr().add(at.written)) };
            at = Progress { read: at.read + read, written: at.written + added };
        }
        if at.written == length { Ok(()) } else { Err(Malformed) }
    }
}
