//! Runs a batch with no branch on the kind of an element. Each overwrites the excess of the one before.

use std::arch::x86_64::*;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::parse::Elements;
use super::place::{Copies, RECENT};
use super::{GROUP, LONG};
use crate::avx2;

/// By distance, the lanes of the recent output and then those that a copy adds. At distance zero these are new bytes,
/// and have the top bit set. Read from a length on, a row shifts the register along and appends so many.
static SHIFTS: [[u8; RECENT + LONG]; RECENT + 1] = {
    let mut shifts = [[0; RECENT + LONG]; RECENT + 1];
    let mut at = 0;
    while at < (RECENT + LONG) * (RECENT + 1) {
        let (distance, lane) = (at / (RECENT + LONG), at % (RECENT + LONG));
        shifts[distance][lane] = match lane.checked_sub(RECENT) {
            None => lane,
            Some(added) if distance == 0 => 0x80 | added,
            Some(added) => RECENT - distance + added % distance,
        } as u8;
        at += 1;
    }
    shifts
};

avx2! {
    /// # Safety
    /// `copies` were placed from `elements` at `start`. [`LONG`] bytes may be read before it and from each source, and
    /// written before it and from each target.
    #[inline]
    pub unsafe fn run(elements: &Elements, copies: &Copies, start: *mut u8) {
        // SAFETY: the caller's promise is passed on, and no size exceeds `LONG`.
        unsafe {
            match copies.longest {
                _ if copies.near * 4 > elements.count => shift(elements, copies, 0..elements.count, start),
                ..=8 => copy::<8, 8>(elements, copies, start),
                9..=32 => copy::<RECENT, 32>(elements, copies, start),
                _ => copy::<RECENT, LONG>(elements, copies, start),
            }
        }
    }

    /// Copies `USUAL` bytes for each element, or `MOST` in a group that has a long one.
    ///
    /// # Safety
    /// As for [`run`], and neither size exceeds [`LONG`].
    #[inline(never)]
    unsafe fn copy<const USUAL: usize, const MOST: usize>(elements: &Elements, copies: &Copies, start: *mut u8) {
        let groups = copies.sources.as_chunks::<GROUP>().0.iter().zip(copies.targets.as_chunks::<GROUP>().0);
        for (group, (sources, targets)) in groups.take(elements.count.div_ceil(GROUP)).enumerate() {
            let each = |size| {
                for at in 0..GROUP {
                    // SAFETY: the caller allows this much from each source and target.
                    unsafe { start.offset(sources[at] as isize).copy_to(start.add(targets[at].into()), size) };
                }
            };
            if copies.overlapping[group] {
                // SAFETY: the caller's promise is passed on.
                unsafe { shift(elements, copies, group * GROUP..(group + 1) * GROUP, start) }
            } else if copies.long[group] {
                each(MOST)
            } else {
                each(USUAL)
            }
        }
    }

    /// Keeps the recent output in a register, as a load of what has only just been written stalls.
    ///
    /// # Safety
    /// As for [`run`], and `range` lies in the groups that were placed.
    #[inline(never)]
    unsafe fn shift(elements: &Elements, copies: &Copies, range: Range<usize>, start: *mut u8) {
        // SAFETY: each use is within `LONG` bytes after a source or a target, or before a target.
        let load = |at: isize| unsafe { _mm_loadu_si128(start.offset(at).cast()) };
        // SAFETY: each use is within `LONG` bytes of a target.
        let store = |at: isize, bytes| unsafe { _mm_storeu_si128(start.offset(at).cast(), bytes) };
        // SAFETY: each use is with a distance of at most `RECENT` and a length of at most `LONG`.
        let order = |distance, length| unsafe {
            _mm_loadu_si128(SHIFTS.as_ptr().add(distance).cast::<u8>().add(length).cast())
        };
        const BACK: isize = RECENT as isize;

        let mut recent = load(copies.targets[range.start] as isize - BACK);
        for at in range.start..range.end.min(super::CAPACITY) {
            let (head, source, target) = (elements.heads[at], copies.sources[at] as isize, copies.targets[at] as isize);
            let (length, distance) = (usize::from(head & 0x7f), usize::from(elements.operands[at] | head & 0x8000));
            let (is_near, end) = (distance <= RECENT, target + length as isize);
            if length <= RECENT {
                let order = order(select_unpredictable(is_near, distance, 0), length);
                // A near copy needs no bytes from memory, and must not wait for them.
                let new = load(select_unpredictable(is_near, -(LONG as isize), source));
                let new = _mm_shuffle_epi8(new, _mm_xor_si128(order, _mm_set1_epi8(i8::MIN)));
                recent = _mm_or_si128(_mm_shuffle_epi8(recent, order), new);
                store(end - BACK, recent);
            } else if is_near {
                for done in (0..LONG).step_by(RECENT) {
                    store(target + done as isize, _mm_shuffle_epi8(recent, order(distance, RECENT + done)));
                }
                recent = _mm_shuffle_epi8(recent, order(distance, length));
            } else {
                (0..LONG as isize).step_by(RECENT).for_each(|done| store(target + done, load(source + done)));
                recent = load(source + length as isize - BACK);
            }
        }
    }
}
