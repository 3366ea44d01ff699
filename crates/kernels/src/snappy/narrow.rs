//! Snappy for any processor, with no branch on the kind of an element.
//!
//! Where an element starts depends on the one before it. So every byte of a stretch is first taken for a tag, in a loop
//! that vectorizes, which leaves just one load between one element and the next.

use std::hint::{cold_path, select_unpredictable};

use super::SLACK;
use super::element::{LONG, Progress, decode_element};
use crate::Malformed;

const STRETCH: usize = 512;
/// Most elements are no longer, and are copied as if they were just so long.
const SHORT: usize = 16;
const _: () = assert!(SLACK >= 2 * LONG);

/// What a tag says. A literal has the distance zero.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Tag {
    /// Zero for an element that is left to [`decode_element`].
    length: u8,
    /// The bits of the distance that are in the tag, above the lowest eight.
    high: u8,
    /// The bits of the distance that are in the next two bytes.
    mask: u16,
    /// The least distance at which one short copy does. Beyond any distance if there is none.
    least: u32,
}

static TAGS: [Tag; 256] = {
    const NEVER: u32 = u32::MAX;
    let mut tags = [Tag { length: 0, high: 0, mask: 0, least: NEVER }; 256];
    let mut tag = 0;
    while tag < 256 {
        let (length, brief) = (1 + (tag as u8 >> 2), 4 + (tag as u8 >> 2 & 7));
        let if_long = if length as usize > SHORT { NEVER } else { 0 };
        tags[tag] = match tag & 3 {
            0 if length <= 60 => Tag { length, high: 0, mask: 0, least: if_long },
            1 => Tag { length: brief, high: tag as u8 >> 5, mask: 0xff, least: brief as u32 },
            2 => Tag { length, high: 0, mask: 0xffff, least: length as u32 | if_long },
            _ => tags[tag],
        };
        tag += 1;
    }
    tags
};

/// Decodes the elements in `input`. The result is the first `length` bytes of `output`, and [`SLACK`] follows it.
#[inline(always)]
pub(super) fn decompress(input: &[u8], output: &mut [u8], length: usize) -> Result<(), Malformed> {
    let mut at = Progress { read: 0, written: 0 };
    while let Some(rest) = input.get(at.read..).filter(|rest| !rest.is_empty()) {
        at = match rest.first_chunk() {
            Some(stretch) if TAGS[usize::from(rest[0])].length > 0 => {
                let Progress { read, written } = decode_stretch(stretch, rest, output, length, at.written)?;
                Progress { read: at.read + read, written }
            }
            _ => decode_element(input, &mut output[..length], at)?,
        };
    }
    if at.written == length { Ok(()) } else { Err(Malformed) }
}

/// Decodes the elements that start in the first [`STRETCH`] bytes of `input`, which `stretch` is the start of.
#[inline(always)]
fn decode_stretch(
    stretch: &[u8; STRETCH + LONG],
    input: &[u8],
    output: &mut [u8],
    length: usize,
    mut written: usize,
) -> Result<Progress, Malformed> {
    assert!(output.len() >= length + SLACK);
    let mut next = [0_u16; STRETCH];
    for (at, (next, &tag)) in next.iter_mut().zip(stretch).enumerate() {
        *next = at as u16 + u16::from(if tag & 3 == 0 { (tag >> 2) + 2 } else { (tag & 3) + 1 });
    }
    let mut read = 0;
    while read < STRETCH && written <= length {
        let (tag, rest) = (TAGS[usize::from(stretch[read])], &stretch[read + 1..][..LONG]);
        let distance = usize::from(u16::from_le_bytes([rest[0], rest[1]]) & tag.mask | u16::from(tag.high) << 8);
        if tag.least as usize <= distance && distance <= written {
            // SAFETY: the slack follows `length`, which is at least `written`. A copy starts within the output, and a
            // literal has `LONG` bytes of input.
            unsafe {
                let target = output.as_mut_ptr().add(written);
                select_unpredictable(distance == 0, rest.as_ptr(), target.sub(distance)).copy_to(target, SHORT);
            }
        } else {
            cold_path();
            if tag.length == 0 {
                Progress { read, written } = decode_element(input, &mut output[..length], Progress { read, written })?;
                continue;
            } else if tag.mask == 0 {
                output[written..][..LONG].copy_from_slice(rest);
            } else {
                let source = written.checked_sub(distance).filter(|_| distance > 0).ok_or(Malformed)?;
                repeat(&mut output[source..], distance, tag.length.into());
            }
        }
        (read, written) = (usize::from(next[read]), written + usize::from(tag.length));
    }
    if written <= length { Ok(Progress { read, written }) } else { Err(Malformed) }
}

/// Follows the first `period` bytes with at least `count` more of the same, for a count of at most [`LONG`].
#[inline(always)]
fn repeat(bytes: &mut [u8], period: usize, count: usize) {
    if matches!(period, 1 | 2 | 4 | 8) {
        // A number that repeats is spread in a register, as a load of what was just stored stalls.
        let ones = [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 0x0000_0001_0000_0001, 1][period.ilog2() as usize];
        let number = u64::from_le_bytes(crate::packed::padded(bytes, 0)) & u64::MAX >> (64 - 8 * period);
        return bytes[period..][..LONG].as_chunks_mut().0.fill((number * ones).to_le_bytes());
    }
    let mut done = period;
    while done < period + count {
        bytes.copy_within(..LONG, done);
        done *= 2;
    }
}
