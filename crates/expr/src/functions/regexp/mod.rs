//! Regular expressions, which match in linear time.

mod matcher;
mod shortcut;
mod syntax;

use std::ops::Range;

use dunnart_vector::DataType::{self, Boolean, Int32, Text};
use dunnart_vector::{Code, Error, Field, Mask, Result, Spans, Value, Vector};

use super::list::list_of;
use super::search::{split_each, to_texts};
use super::signature::{Resolution, Signature, Signature::*};
use super::text::ONE_TEXT;
use super::{Function, Shorthand, integer};
use crate::Expr;
use crate::call::Call;
use crate::lists::check_elements;
use crate::texts::{Pieces, append, character_length, check_text_size, written};
use matcher::{Matcher, Matchers};

const TEST: Signature = Overloads(&[(&[Text, Text], Boolean), (&[Text, Text, Text], Boolean)]);
const REPLACE: Signature = Overloads(&[(&[Text, Text, Text], Text), (&[Text, Text, Text, Text], Text)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("regexp_matches", TEST, |call| test(call, false)).aliases(&["regexp_like", "rlike"]).fallible(),
    Function::new("regexp_full_match", TEST, |call| test(call, true)).fallible(),
    Function::new("regexp_extract", Computed(|args| with_groups(args, |ty| ty)), extract).fallible(),
    Function::new("regexp_extract_all", Computed(|args| with_groups(args, list_of)), extract_all).fallible(),
    Function::new("regexp_replace", REPLACE, replace).fallible(),
    Function::new("regexp_split_to_array", Computed(|args| to_texts(args, 3)), split)
        .aliases(&["string_split_regex", "str_split_regex"])
        .sees_nulls()
        .fallible(),
    Function::new("regexp_escape", ONE_TEXT, escape),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["regexp_extract"],
        expand: |args| {
            let [whole, pattern, options] = args else { return None };
            let args = vec![whole.clone(), pattern.clone(), integer(0), options.clone()];
            (options.ty == Text).then(|| Expr::call("regexp_extract", args))
        },
    },
    Shorthand {
        names: &["regexp_count"],
        expand: |args| {
            let all = Expr::call("regexp_extract_all", args.to_vec()).ok().filter(|_| args.len() == 2)?;
            Some(Expr::call("len", vec![all]))
        },
    },
    Shorthand {
        names: &["regexp_substr"],
        expand: |args| {
            let first = Expr::call("regexp_extract", args.to_vec()).ok().filter(|_| args.len() == 2)?;
            Some(Expr::call("nullif", vec![first, Expr::text("")]))
        },
    },
    Shorthand {
        names: &["~"],
        expand: |args| (args.len() == 2).then(|| Expr::call("regexp_full_match", args.to_vec())),
    },
];

/// Text and a pattern, then perhaps the number of a group or a list of names for the groups, then perhaps options.
fn with_groups(args: &[Expr], result: fn(DataType) -> DataType) -> Resolution {
    let is_text = |at: usize| args.get(at).is_none_or(|arg| arg.converts_to(&Text));
    if !(2..=4).contains(&args.len()) || ![0, 1, 3].into_iter().all(is_text) {
        return None;
    }
    let (group, ty) = match args.get(2) {
        Some(names) if names.ty == list_of(Text) => (names.ty.clone(), named_groups(&args[1], names)),
        Some(number) if !number.ty.is_integer() && number.ty != DataType::Null => return None,
        _ => (Int32, Ok(Text)),
    };
    Some(ty.map(|ty| ([Text, Text, group, Text][..args.len()].to_vec(), result(ty))))
}

fn named_groups(pattern: &Expr, names: &Expr) -> Result<DataType> {
    let refusal = || Error::new(Code::InvalidArgument, "the names of groups must be constant, distinct and not null");
    let Some(Value::List(names)) = names.as_literal() else { return Err(refusal()) };
    let mut fields: Vec<Field> = Vec::new();
    for name in names.iter() {
        let name = name.as_text().filter(|name| fields.iter().all(|field| !field.name.eq_ignore_ascii_case(name)));
        fields.push(Field::new(name.ok_or_else(refusal)?, Text));
    }
    let pattern = pattern.as_literal().and_then(Value::as_text);
    match pattern.map(|pattern| Matcher::new(pattern, "", false)).transpose()? {
        Some(matcher) if (1..=matcher.group_count()).contains(&fields.len()) => Ok(DataType::Struct(fields.into())),
        _ => Err(Error::new(Code::InvalidArgument, "the pattern must be constant, and have a group for each name")),
    }
}

fn test(call: &Call, whole: bool) -> Result<Vector> {
    let texts = call.strings(0);
    let (mut matchers, mut matches) = (Matchers::new(call, &texts, 2, whole), vec![false; call.rows]);
    for (row, text) in texts.iter().enumerate() {
        matches[row] = matchers.of(row)?.is_match(text);
    }
    Ok(Mask::test(&matches, |matches| matches).into())
}

/// Gathers the groups that a call asks for: one by its number, or the first few as the fields of a struct.
struct Groups {
    numbers: Option<dunnart_vector::Buffer<i64>>,
    are_named: bool,
    columns: Vec<Pieces>,
}

impl Groups {
    fn new(call: &Call, ty: &DataType) -> Self {
        let named = if let DataType::Struct(fields) = ty { Some(fields.len()) } else { None };
        let numbers = (call.args.len() > 2 && named.is_none()).then(|| call.longs(2));
        Self {
            numbers,
            are_named: named.is_some(),
            columns: (0..named.unwrap_or(1)).map(|_| Pieces::default()).collect(),
        }
    }

    /// The numbers of the groups, one for each column.
    #[inline]
    fn wanted(&self, call: &Call, row: usize, highest: usize) -> Result<Range<usize>> {
        let first = self.numbers.as_ref().map_or(self.are_named.into(), |numbers| numbers[row] as usize);
        if first > highest {
            return Err(call.invalid(row, &format!("a group outside 0 to {highest}")));
        }
        Ok(first..first + self.columns.len())
    }

    fn finish(self, texts: &dunnart_vector::Strings) -> Vector {
        let mut columns: Vec<Vector> = self.columns.into_iter().map(|pieces| pieces.finish(texts)).collect();
        let rows = columns[0].len();
        if self.are_named { Vector::structure(columns, rows) } else { columns.remove(0) }
    }
}

fn moved(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// What does not match, or takes no part in the match, is empty.
fn extract(call: &Call) -> Result<Vector> {
    const HIGHEST_GROUP: usize = 9;
    let texts = call.strings(0);
    let (mut matchers, mut groups) = (Matchers::new(call, &texts, 3, false), Groups::new(call, call.ty));
    for (row, span) in texts.spans.iter().enumerate() {
        let (matcher, wanted, text) = (matchers.of(row)?, groups.wanted(call, row, HIGHEST_GROUP)?, texts.get(row));
        let is_found = matcher.find(text, matcher.is_plain(text), 0, wanted.end - 1).is_some();
        let unmatched = 0..if matcher.keeps_unmatched { text.len() } else { 0 };
        for (pieces, group) in groups.columns.iter_mut().zip(wanted) {
            let piece = if is_found { matcher.group(group).unwrap_or(0..0) } else { unmatched.clone() };
            pieces.push(moved(piece, span.start));
        }
    }
    Ok(groups.finish(&texts))
}

/// Where to look after an empty match, so as not to find it again.
fn after_character(text: &[u8], at: usize) -> usize {
    text.get(at).map_or(at + 1, |&first| text.len().min(at + character_length(first)))
}

/// A group that takes no part in a match is null.
fn extract_all(call: &Call) -> Result<Vector> {
    let (texts, element) = (call.strings(0), call.ty.element().unwrap_or(Text));
    let (mut matchers, mut groups) = (Matchers::new(call, &texts, 3, false), Groups::new(call, &element));
    let mut offsets = vec![0];
    for (row, span) in texts.spans.iter().enumerate() {
        let (matcher, text, mut from) = (matchers.of(row)?, texts.get(row), 0);
        let (wanted, is_plain) = (groups.wanted(call, row, matcher.group_count())?, matcher.is_plain(text));
        while from <= text.len()
            && let Some(found) = matcher.find(text, is_plain, from, wanted.end - 1)
        {
            for (pieces, group) in groups.columns.iter_mut().zip(wanted.clone()) {
                pieces.push_or_null(matcher.group(group).map(|piece| moved(piece, span.start)));
            }
            from = if found.is_empty() { after_character(text, found.end) } else { found.end };
        }
        check_elements(groups.columns[0].count() as usize)?;
        offsets.push(groups.columns[0].count());
    }
    Ok(Vector::list(Spans::from_offsets(offsets), groups.finish(&texts)))
}

/// A replacement as runs of its own text, each perhaps followed by a group. `None` if it has an unknown escape.
fn parse_replacement(replacement: &[u8]) -> Option<Vec<(Range<usize>, Option<usize>)>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(at) = memchr::memchr(b'\\', &replacement[start..]).map(|at| start + at) {
        parts.push(match *replacement.get(at + 1)? {
            digit @ b'0'..=b'9' => (start..at, Some(usize::from(digit - b'0'))),
            b'\\' => (start..at + 1, None),
            _ => return None,
        });
        start = at + 2;
    }
    parts.extend((start < replacement.len()).then_some((start..replacement.len(), None)));
    Some(parts)
}

/// In the replacement, `\1` stands for the first group. Only the first match is replaced, without the option `g`.
fn replace(call: &Call) -> Result<Vector> {
    let (texts, replacements) = (call.strings(0), call.strings(2));
    let (mut matchers, mut parts, mut last_group) = (Matchers::new(call, &texts, 3, false), Vec::new(), 0);
    written(call.rows, texts.spans.total(), |row, out| {
        let (matcher, text, replacement) = (matchers.of(row)?, texts.get(row), replacements.get(row));
        let invalid = || {
            let error = call.invalid(row, "an invalid replacement");
            error.with_hint(r"write \1 for a group that the pattern has, and \\ for a backslash")
        };
        if row == 0 || replacements.spans.get(row) != replacements.spans.get(row - 1) {
            parts = parse_replacement(replacement).ok_or_else(invalid)?;
            last_group = parts.iter().filter_map(|(_, group)| *group).max().unwrap_or(0);
        }
        if last_group > matcher.group_count() {
            return Err(invalid());
        }
        let (start, is_plain) = (texts.spans.get(row).start, matcher.is_plain(text));
        let (mut from, mut last_end) = (0, None);
        while from <= text.len()
            && let Some(found) = matcher.find(text, is_plain, from, last_group)
        {
            from = if found.is_empty() { after_character(text, found.end) } else { found.end };
            // An empty match right after another is passed over.
            if last_end == Some(found.end) {
                continue;
            }
            append(out, &texts.bytes, moved(last_end.unwrap_or(0)..found.start, start));
            for (own, group) in &parts {
                out.extend(&replacement[own.clone()]);
                append(out, &texts.bytes, moved(group.and_then(|at| matcher.group(at)).unwrap_or(0..0), start));
                check_text_size(out.len())?;
            }
            last_end = Some(found.end);
            if !matcher.replaces_all {
                break;
            }
        }
        append(out, &texts.bytes, moved(last_end.unwrap_or(0)..text.len(), start));
        Ok(())
    })
}

/// As in DuckDB, an empty match at the start of a piece makes the piece one character.
fn split(call: &Call) -> Result<Vector> {
    let texts = call.strings(0);
    let mut matchers = Matchers::new(call, &texts, 2, false);
    split_each(call, &texts, |row, span, pieces| {
        if call.args.get(2).is_some_and(|options| !options.is_valid(row)) {
            return Err(call.invalid(row, "null options"));
        }
        let matcher = matchers.of(row)?;
        let (text, mut from) = (texts.get(row), 0);
        let is_plain = matcher.is_plain(text);
        while from < text.len()
            && let Some(mut gap) = matcher.find(text, is_plain, from, 0)
        {
            if gap.end == from {
                gap = after_character(text, from)..after_character(text, from);
                if gap.end == text.len() {
                    break;
                }
            }
            pieces.push(moved(from..gap.start, span.start));
            from = gap.end;
        }
        pieces.push(moved(from..text.len(), span.start));
        Ok(())
    })
}

fn escape(call: &Call) -> Result<Vector> {
    let texts = call.strings(0);
    written(call.rows, 2 * texts.spans.total(), |row, out| {
        for &byte in texts.get(row) {
            match byte {
                0 => out.extend_from_slice(br"\x00"),
                b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | 0x80.. => out.push(byte),
                _ => out.extend_from_slice(&[b'\\', byte]),
            }
        }
        Ok(())
    })
}
