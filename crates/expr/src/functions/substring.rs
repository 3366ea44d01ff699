//! Functions that keep a part of text, which they never copy. Positions and lengths count characters, from one.

use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{Int64, Text};
use dunnart_vector::{Result, Spans, Strings, Vector};

use super::Function;
use super::signature::{Signature, Signature::Overloads};
use crate::call::{Call, constant};
use crate::texts::{character_length, character_offset, count_characters, is_ascii, narrowed, starts_character, text};

pub(super) const TEXT_AND_COUNT: Signature = Overloads(&[(&[Text, Int64], Text)]);
const TRIM: Signature = Overloads(&[(&[Text], Text), (&[Text, Text], Text)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("substring", Overloads(&[(&[Text, Int64], Text), (&[Text, Int64, Int64], Text)]), substring)
        .aliases(&["substr"]),
    Function::new("left", TEXT_AND_COUNT, |call| {
        let counts = call.longs(1);
        Ok(cut(call, |row, length| 0..if counts[row] < 0 { length.get() + counts[row] } else { counts[row] }))
    }),
    Function::new("right", TEXT_AND_COUNT, |call| {
        let counts = call.longs(1);
        let start = |row: usize, length: Length| if counts[row] < 0 { 0 } else { length.get() };
        Ok(cut(call, |row, length| start(row, length).saturating_sub(counts[row])..i64::MAX))
    }),
    Function::new("trim", TRIM, |call| Ok(trim(call, true, true))).aliases(&["btrim"]),
    Function::new("ltrim", TRIM, |call| Ok(trim(call, true, false))),
    Function::new("rtrim", TRIM, |call| Ok(trim(call, false, true))),
];

/// The number of characters of a string, which is counted only if it is asked for.
#[derive(Clone, Copy)]
pub(super) struct Length<'a> {
    bytes: &'a [u8],
    is_ascii: bool,
}

impl Length<'_> {
    #[inline]
    pub fn get(self) -> i64 {
        (if self.is_ascii { self.bytes.len() } else { count_characters(self.bytes) }) as i64
    }
}

/// Keeps a range of characters, counted from zero and clipped to the text.
pub(super) fn cut(call: &Call, keep: impl Fn(usize, Length) -> Range<i64>) -> Vector {
    let strings = call.strings(0);
    let is_ascii = is_ascii(&strings);
    narrowed(&strings, |row, bytes| {
        let kept = keep(row, Length { bytes, is_ascii });
        let start = kept.start.clamp(0, bytes.len() as i64) as usize;
        let end = kept.end.clamp(start as i64, bytes.len() as i64) as usize;
        if is_ascii {
            return start..end;
        }
        let offset = character_offset(bytes, start);
        offset..offset + character_offset(&bytes[offset..], end - start)
    })
}

/// A negative start counts from the end, and a negative count takes what comes before the start.
fn substring(call: &Call) -> Result<Vector> {
    let small =
        |at: usize| call.args.get(at).map_or(Some(u32::MAX), |arg| u32::try_from(constant(arg)?.as_int()?).ok());
    if let (Some(start @ 1..), Some(count)) = (small(1), small(2))
        && let strings = call.strings(0)
        && is_ascii(&strings)
    {
        let advanced =
            |from: &[u32], by: u32| kernels::zip(from, strings.spans.ends(), move |at, end| at + by.min(end - at));
        let starts = advanced(strings.spans.starts(), start - 1);
        let ends = advanced(&starts, count);
        return Ok(Strings::new(Spans::new(starts, ends), strings.bytes).into());
    }
    let (starts, counts) = (call.longs(1), (call.args.len() > 2).then(|| call.longs(2)));
    let (starts, counts) = (starts.as_slice(), counts.as_deref());
    Ok(cut(call, |row, length| {
        let start = if starts[row] < 0 { length.get() + starts[row] } else { starts[row] - 1 };
        match counts.map(|counts| counts[row]) {
            None => start..i64::MAX,
            Some(count @ 0..) => start..start.saturating_add(count),
            Some(count) => start.saturating_add(count)..start,
        }
    }))
}

fn trim(call: &Call, at_start: bool, at_end: bool) -> Vector {
    let strings = call.strings(0);
    let Some(sets) = call.args.get(1).map(Vector::strings) else {
        // Spaces of any width, but not tabs or line breaks.
        let is_space = |it: char| it.is_whitespace() && !it.is_control() && !matches!(it, '\u{2028}' | '\u{2029}');
        return narrowed(&strings, |_, bytes| {
            trimmed(bytes, at_start, at_end, |character| match character {
                [byte] => *byte == b' ',
                wide => text(wide).starts_with(is_space),
            })
        });
    };
    narrowed(&strings, |row, bytes| {
        let set = sets.get(row);
        trimmed(bytes, at_start, at_end, |character| match character {
            [byte] => set.iter().any(|member| member == byte),
            wide => set.windows(wide.len()).any(|member| member == wide),
        })
    })
}

#[inline]
fn trimmed(bytes: &[u8], at_start: bool, at_end: bool, is_unwanted: impl Fn(&[u8]) -> bool) -> Range<usize> {
    let (mut start, mut end) = (0, bytes.len());
    while at_start && start < end {
        let next = end.min(start + character_length(bytes[start]));
        if !is_unwanted(&bytes[start..next]) {
            break;
        }
        start = next;
    }
    while at_end && let Some(last) = (start..end).rfind(|&at| starts_character(bytes[at])) {
        if !is_unwanted(&bytes[last..end]) {
            break;
        }
        end = last;
    }
    start..end
}
