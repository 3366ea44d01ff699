//! Snappy with AVX-512: finds the elements in 64 bytes of input at once, and runs them a few hundred at a time.
//!
//! Where an element starts depends on the one before it, which holds a plain decoder to one element in about ten
//! cycles. Here every byte of a window is taken for a tag, giving a table from each position to the next. Composing the
//! table with itself gives the positions 2, 4, 8 and 16 elements on, and so all the true starts in five permutes.
//!
//! ```text
//! output:  [ result | a window for copies to overshoot into | stash | stash ]
//! ```
//!
//! A stash is a copy of a batch's input, which lets literals and back-references alike be offsets into the output.
//! There are two, as one batch is parsed while the one before it runs.

mod batch;
mod copy;
mod lanes;
mod shift;

use self::batch::Batch;
use self::copy::Copier;
use super::element::{Progress, decode_element, starts_with_long_literal};
use super::{MAX_LENGTH, SLACK};
use crate::recent::WINDOW;
use crate::{Malformed, avx512};

const WINDOWS_PER_BATCH: usize = 16;
/// A literal may run into the window after its batch, and be read a window at a time.
const STASH: usize = (WINDOWS_PER_BATCH + 2) * WINDOW;
const _: () = assert!(SLACK >= WINDOW + 2 * STASH);

avx512! {
    /// Decodes the elements in `input`. The result is the first `length` bytes of `output`, and [`SLACK`] follows it.
    pub(super) fn decompress(input: &[u8], output: &mut [u8], length: usize) -> Result<(), Malformed> {
        assert!(length <= MAX_LENGTH && output.len() >= length + SLACK);
        let mut batches = [Batch::EMPTY, Batch::EMPTY];
        let mut at = Progress { read: 0, written: 0 };
        while at.read < input.len() {
            at = decode_element(input, &mut output[..length], at)?;
            if at.written >= WINDOW && !starts_with_long_literal(&input[at.read..]) {
                // SAFETY: the lengths were checked above, and `decode_element` stays within `length`.
                at = unsafe { decode_batches(&mut batches, input, output.as_mut_ptr(), length, at)? };
            }
        }
        if at.written == length { Ok(()) } else { Err(Malformed) }
    }

    /// Decodes until the input is nearly used up, or an element has a length or distance in extra bytes.
    ///
    /// # Safety
    /// `output` has `length`, at most [`MAX_LENGTH`], and the [`SLACK`]. From a window to `length` has been written.
    unsafe fn decode_batches(
        batches: &mut [Batch; 2],
        input: &[u8],
        output: *mut u8,
        length: usize,
        mut at: Progress,
    ) -> Result<Progress, Malformed> {
        let [mut ready, mut next] = batches.each_mut();
        let (mut stash, mut other_stash) = (length + WINDOW, length + WINDOW + STASH);
        let mut stopped = false;
        ready.count = 0;
        loop {
            let rest = Some(&input[at.read..]).filter(|rest| !stopped && rest.len() >= 2 * WINDOW);
            // SAFETY: the stash lies in the slack, and `ready` refers only to the other one.
            let space = unsafe { std::slice::from_raw_parts_mut(output.add(stash), STASH) };
            let parse = rest.map(|rest| (&mut *next, rest, space));
            // SAFETY: the targets of `ready` ascend from at least a window to at most `length`. Each source is before
            // its target, or in the other stash with a window to spare.
            let parsed = unsafe {
                if ready.near * 4 > ready.count && ready.count > 0 {
                    shift::shift_all(ready, output);
                    ready.count = 0;
                }
                match ready.longest {
                    8 => run(Copier::<8>::new(ready, output), parse),
                    16 => run(Copier::<16>::new(ready, output), parse),
                    32 => run(Copier::<32>::new(ready, output), parse),
                    _ => run(Copier::<64>::new(ready, output), parse),
                }
            };
            let Some((read, stops)) = parsed else { return Ok(at) };
            at = Progress { read: at.read + read, written: next.place(at.written, stash)? };
            if at.written > length {
                return Err(Malformed);
            }
            (ready, next, stash, other_stash, stopped) = (next, ready, other_stash, stash, stops);
        }
    }

    /// Runs the copies of one batch, in between parsing the next from its input into its stash.
    #[inline(never)]
    fn run<const N: usize>(
        mut copier: Copier<N>,
        next: Option<(&mut Batch, &[u8], &mut [u8])>,
    ) -> Option<(usize, bool)> {
        let parsed = next.map(|(batch, input, stash)| {
            batch.parse(
                input,
                stash,
                #[inline(always)]
                || copier.step(),
            )
        });
        copier.finish();
        parsed
    }
}
