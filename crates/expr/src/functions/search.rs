//! Functions that look for one text within another, to locate, replace or split at it.

use std::ops::Range;

use dunnart_kernels::Occurrences;
use dunnart_vector::DataType::{Int64, Text};
use dunnart_vector::{Ints, Result, Spans, Strings, Vector};
use memchr::memmem::{self, Finder};

use super::list::list_of;
use super::signature::{Resolution, Signature, Signature::*};
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::{Call, constant};
use crate::lists::check_elements;
use crate::texts::*;

const PART: Signature = Overloads(&[(&[Text, Text, Int64], Text)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("strpos", Overloads(&[(&[Text, Text], Int64), (&[Text, Text, Int64], Int64)]), position)
        .aliases(&["position", "instr"]),
    Function::new("replace", Overloads(&[(&[Text, Text, Text], Text)]), replace),
    Function::new("split_part", PART, split_part),
    Function::new("substring_index", PART, substring_index),
    Function::new("string_split", Computed(|args| to_texts(args, 2)), string_split)
        .aliases(&["str_split", "split", "string_to_array"])
        .sees_nulls(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["locate"],
    expand: |args| {
        let [needle, whole, from @ ..] = args else { return None };
        Expr::call("strpos", [&[whole.clone(), needle.clone()], from].concat()).ok().map(Ok)
    },
}];

/// From two to `most` texts, and a list of texts.
pub(super) fn to_texts(args: &[Expr], most: usize) -> Resolution {
    let suit = (2..=most).contains(&args.len()) && args.iter().all(|arg| arg.converts_to(&Text));
    suit.then(|| Ok((vec![Text; args.len()], list_of(Text))))
}

/// Finds each row's needle, the second argument, in the buffer of the first.
pub(super) struct Search<'a> {
    bytes: &'a [u8],
    needles: &'a Strings,
    form: Form<'a>,
}

enum Form<'a> {
    /// One pass over the buffer, from this offset, has marked where a constant needle could be.
    Marked(usize, Occurrences<'a>),
    Shared(Box<Finder<'a>>),
    EachRow,
}

impl<'a> Search<'a> {
    pub fn new(call: &Call, texts: &'a Strings, needles: &'a Strings) -> Self {
        let (bytes, needle) = (texts.bytes.as_slice(), needles.get(0));
        let form = match covered(texts) {
            _ if constant(&call.args[1]).is_none() => Form::EachRow,
            Some(range) if (1..=Occurrences::LONGEST).contains(&needle.len()) => {
                Form::Marked(range.start, Occurrences::new(&bytes[range], needle))
            }
            _ => Form::Shared(Finder::new(needle).into()),
        };
        Self { bytes, needles, form }
    }

    /// Where in the buffer the row's needle first starts, within `span`.
    #[inline(always)]
    pub fn find(&self, row: usize, span: Range<usize>) -> Option<usize> {
        match &self.form {
            Form::Marked(base, marks) => Some(base + marks.first_in(span.start - base..span.end - base)?),
            Form::Shared(finder) => Some(span.start + finder.find(&self.bytes[span])?),
            Form::EachRow => Some(span.start + memmem::find(&self.bytes[span], self.needles.get(row))?),
        }
    }

    /// The pieces between needles, or each character where the needle is empty.
    #[inline(always)]
    fn split(&self, row: usize, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let (gap, mut start) = (self.needles.spans.get(row).len(), span.start);
        std::iter::from_fn(move || {
            let end = match gap {
                0 if start < span.end => span.end.min(start + character_length(self.bytes[start])),
                1.. if start <= span.end => self.find(row, start..span.end).unwrap_or(span.end),
                _ => return None,
            };
            Some(std::mem::replace(&mut start, end + gap)..end)
        })
    }
}

/// A third argument is the position to search from.
fn position(call: &Call) -> Result<Vector> {
    let (texts, needles, firsts) = (call.strings(0), call.strings(1), (call.args.len() > 2).then(|| call.longs(2)));
    let (search, is_ascii) = (Search::new(call, &texts, &needles), is_ascii(&texts));
    let positions = texts.spans.iter().enumerate().map(|(row, span)| {
        let skipped = match firsts.as_ref().map(|firsts| firsts[row]) {
            None => 0,
            Some(..=0) => return 0,
            Some(first) => character_offset(texts.get(row), first as usize - 1),
        };
        search.find(row, span.start + skipped..span.end).map_or(0, |at| {
            (if is_ascii { at - span.start } else { count_characters(&texts.bytes[span.start..at]) }) as i64 + 1
        })
    });
    Ok(Ints::narrow(positions.collect::<Vec<_>>()).into())
}

fn replace(call: &Call) -> Result<Vector> {
    let (texts, needles, replacements) = (call.strings(0), call.strings(1), call.strings(2));
    let (search, bytes) = (Search::new(call, &texts, &needles), texts.bytes.as_slice());
    written(call.rows, texts.spans.total() * 5 / 4, |row, out| {
        let (mut rest, gap, replacement) = (texts.spans.get(row), needles.get(row).len(), replacements.get(row));
        if gap > 0 && rest.len() / gap * replacement.len() > 1 << 20 {
            check_text_size(out.len() + (search.split(row, rest.clone()).count() - 1) * replacement.len())?;
        }
        while gap > 0
            && let Some(at) = search.find(row, rest.clone())
        {
            append(out, bytes, rest.start..at);
            if let [byte] = replacement {
                out.push(*byte)
            } else {
                out.extend_from_slice(replacement)
            }
            rest.start = at + gap;
        }
        append(out, bytes, rest);
        Ok(())
    })
}

/// The piece at an index that counts from one, or back from minus one. There is none at zero.
#[inline(always)]
fn piece(search: &Search, row: usize, span: Range<usize>, index: i64) -> Option<Range<usize>> {
    let at = if index < 0 { search.split(row, span.clone()).count() as i64 + index } else { index - 1 };
    search.split(row, span).nth(usize::try_from(at).ok()?)
}

fn split_part(call: &Call) -> Result<Vector> {
    let (texts, separators, indexes) = (call.strings(0), call.strings(1), call.longs(2));
    let search = Search::new(call, &texts, &separators);
    Ok(narrowed(&texts, |row, _| {
        let span = texts.spans.get(row);
        piece(&search, row, span.clone(), indexes[row]).map_or(0..0, |it| it.start - span.start..it.end - span.start)
    }))
}

/// So many pieces from the start, or from the end, with the separators between them.
fn substring_index(call: &Call) -> Result<Vector> {
    let (texts, separators, counts) = (call.strings(0), call.strings(1), call.longs(2));
    let search = Search::new(call, &texts, &separators);
    Ok(narrowed(&texts, |row, whole| {
        let span = texts.spans.get(row);
        match piece(&search, row, span.clone(), counts[row]) {
            _ if counts[row] == 0 || separators.get(row).is_empty() => 0..0,
            Some(last) if counts[row] > 0 => 0..last.end - span.start,
            Some(first) => first.start - span.start..whole.len(),
            None => 0..whole.len(),
        }
    }))
}

/// A list for each of the texts, of the pieces that `split` adds. A null separator, the second argument, splits nothing.
pub(super) fn split_each(
    call: &Call,
    texts: &Strings,
    mut split: impl FnMut(usize, Range<usize>, &mut Pieces) -> Result<()>,
) -> Result<Vector> {
    let (mut pieces, mut offsets) = (Pieces::default(), vec![0]);
    for (row, span) in texts.spans.iter().enumerate() {
        match (call.args[0].is_valid(row), call.args[1].is_valid(row)) {
            (true, true) => split(row, span, &mut pieces)?,
            (true, false) => pieces.push(span),
            (false, _) => {}
        }
        check_elements(pieces.count() as usize)?;
        offsets.push(pieces.count());
    }
    Ok(Vector::list(Spans::from_offsets(offsets), pieces.finish(texts)).and_valid(call.args[0].validity().cloned()))
}

fn string_split(call: &Call) -> Result<Vector> {
    let (texts, separators) = (call.strings(0), call.strings(1));
    let search = Search::new(call, &texts, &separators);
    split_each(call, &texts, |row, span, pieces| {
        // Empty text has no characters to be split into, but is a piece all the same.
        if span.is_empty() {
            pieces.push(span)
        } else {
            search.split(row, span).for_each(|piece| pieces.push(piece))
        }
        Ok(())
    })
}
