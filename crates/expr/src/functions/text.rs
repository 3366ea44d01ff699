//! Functions of the characters of text: how many and which they are, and their case and accents.

use std::sync::LazyLock;

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{Binary, Int32, Int64, Text};
use dunnart_vector::{Ints, Mask, Result, Spans, Strings, Vector};
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use super::signature::{Signature, Signature::Overloads};
use super::{Function, Shorthand, integer};
use crate::Expr;
use crate::call::{Call, constant};
use crate::texts::{
    append, character_length, count_characters, covered, is_ascii, lengths, push_character, starts_character, text,
    written,
};

pub(super) const ONE_TEXT: Signature = Overloads(&[(&[Text], Text)]);
const COUNT: Signature = Overloads(&[(&[Text], Int64)]);
const CODE: Signature = Overloads(&[(&[Text], Int32)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("length", COUNT, length).aliases(&["len", "char_length", "character_length"]),
    Function::new("length_grapheme", COUNT, graphemes),
    Function::new("strlen", Overloads(&[(&[Text], Int64), (&[Binary], Int64)]), |call| {
        Ok(lengths(&call.strings(0).spans))
    })
    .aliases(&["octet_length"])
    .cheap(),
    Function::new("lower", ONE_TEXT, |call| lowercase(&call.strings(0))).aliases(&["lcase"]),
    Function::new("upper", ONE_TEXT, |call| recase(&call.strings(0), &UPPER)).aliases(&["ucase"]),
    Function::new("initcap", ONE_TEXT, capitalized),
    Function::new("strip_accents", ONE_TEXT, |call| {
        let unmarked = |whole: &str, out: &mut Vec<u8>| {
            whole.nfd().filter(|&it| !is_combining_mark(it)).nfc().for_each(|it| push_character(out, it));
        };
        beyond_ascii(&call.strings(0), unmarked)
    }),
    Function::new("nfc_normalize", ONE_TEXT, |call| {
        beyond_ascii(&call.strings(0), |whole, out| whole.nfc().for_each(|it| push_character(out, it)))
    }),
    Function::new("translate", Overloads(&[(&[Text, Text, Text], Text)]), translate),
    Function::new("ascii", CODE, |call| Ok(first_code(call, 0))),
    Function::new("unicode", CODE, |call| Ok(first_code(call, -1))).aliases(&["ord"]),
    Function::new("chr", Overloads(&[(&[Int64], Text)]), character).fallible(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["bit_length"],
    expand: |args| Some(Expr::call("*", vec![Expr::call("strlen", args.to_vec()).ok()?, integer(8)])),
}];

fn length(call: &Call) -> Result<Vector> {
    let strings = call.strings(0);
    if is_ascii(&strings) {
        return Ok(lengths(&strings.spans));
    }
    Ok(Ints::narrow(strings.iter().map(|bytes| count_characters(bytes) as i64).collect::<Vec<_>>()).into())
}

/// Whether each byte is a grapheme. In ASCII, only a carriage return joins with what follows.
pub(super) fn has_byte_graphemes(strings: &Strings) -> bool {
    let is_plain = |bytes: &[u8]| {
        kernels::simd! { !bytes.iter().fold(false, |any, &byte| any | (byte >= 0x80) | (byte == b'\r')) }
    };
    covered(strings).is_some_and(|range| is_plain(&strings.bytes[range])) || strings.iter().all(is_plain)
}

fn graphemes(call: &Call) -> Result<Vector> {
    let strings = call.strings(0);
    if has_byte_graphemes(&strings) {
        return Ok(lengths(&strings.spans));
    }
    let counts = strings.iter().map(|bytes| text(bytes).graphemes(true).count() as i64);
    Ok(Ints::narrow(counts.collect::<Vec<_>>()).into())
}

pub(super) fn lowercase(strings: &Strings) -> Result<Vector> {
    recase(strings, &LOWER)
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// One character for one, as in DuckDB.
fn upper(character: char) -> char {
    match character.to_uppercase() {
        _ if character == 'ß' => 'ẞ',
        mut upper if upper.len() == 1 => upper.next().unwrap_or(character),
        _ => character,
    }
}

/// The strings, back to back, with each byte converted.
fn map_bytes(strings: &Strings, convert: impl Fn(u8) -> u8) -> Result<Strings> {
    let Some(range) = covered(strings).filter(|range| range.len() <= 2 * strings.spans.total()) else {
        let Strings { spans, bytes } = Strings::concat(&[strings])?;
        return Ok(Strings::new(spans, kernels::map(&bytes, convert)));
    };
    let (base, spans) = (range.start as u32, &strings.spans);
    let moved = |offsets: &[u32]| kernels::map(offsets, move |offset| offset - base);
    let spans = match spans.as_one_range() {
        Some(_) => Spans::from_offsets([&[0][..], &moved(spans.ends())].concat()),
        None => Spans::new(moved(spans.starts()), moved(spans.ends())),
    };
    Ok(Strings::new(spans, kernels::map(&strings.bytes[range], convert)))
}

/// A change of case.
struct Casing {
    /// The first of the 26 ASCII letters that change.
    first: u8,
    convert: fn(char) -> char,
    /// What becomes of each character of up to two bytes, among which are most that have a case.
    short: Vec<char>,
}

static LOWER: LazyLock<Casing> = LazyLock::new(|| Casing::new(b'A', lower));
static UPPER: LazyLock<Casing> = LazyLock::new(|| Casing::new(b'a', upper));

impl Casing {
    fn new(first: u8, convert: fn(char) -> char) -> Self {
        Self { first, convert, short: ('\0'..'\u{800}').map(convert).collect() }
    }

    /// What becomes of the bytes of one character. Those between two strings may be no character.
    #[inline]
    fn of(&self, bytes: &[u8]) -> Option<char> {
        let (&lead, rest) = bytes.split_first()?;
        let add = |code: u32, &byte: &u8| (!starts_character(byte)).then(|| code << 6 | u32::from(byte & 0x3f));
        let code = rest.iter().try_fold(u32::from(lead) & 0x7f >> bytes.len(), add)?;
        self.short.get(code as usize).copied().or_else(|| char::from_u32(code).map(self.convert))
    }
}

/// Changes the whole buffer in place, and copies strings only for the few characters whose other case is not as long.
fn recase(strings: &Strings, casing: &Casing) -> Result<Vector> {
    let first = casing.first;
    let letters = map_bytes(strings, move |byte| byte ^ u8::from(byte.wrapping_sub(first) < 26) << 5)?;
    let leads = Mask::test(&letters.bytes, |byte| byte >= 0xc0);
    if !leads.any() {
        return Ok(letters.into());
    }
    let (mut bytes, mut resized, spans) = (letters.bytes.to_vec(), Vec::new(), letters.spans);
    leads.ones().for_each(|at| {
        let end = at + character_length(bytes[at]);
        let Some(own) = bytes.get_mut(at..end) else { return };
        match casing.of(own) {
            Some(other) if other.len_utf8() == own.len() => _ = other.encode_utf8(own),
            Some(other) => resized.push((at..end, other)),
            None => {}
        }
    });
    if resized.is_empty() {
        return Ok(Strings::new(spans, bytes).into());
    }
    let (mut next, mut reached) = (0, 0);
    written(spans.len(), spans.total() + resized.len(), |row, out| {
        let mut rest = spans.get(row);
        if std::mem::replace(&mut reached, rest.end) != rest.start {
            next = resized.partition_point(|(old, _)| old.start < rest.start);
        }
        while let Some((old, other)) = resized.get(next).filter(|(old, _)| old.start < rest.end) {
            append(out, &bytes, rest.start..old.start);
            push_character(out, *other);
            // A null slot may cut a character in two.
            (rest.start, next) = (old.end.min(rest.end), next + 1);
        }
        append(out, &bytes, rest);
        Ok(())
    })
}

/// Rewrites the strings that are not ASCII, and keeps the others.
fn beyond_ascii(strings: &Strings, rewrite: impl Fn(&str, &mut Vec<u8>)) -> Result<Vector> {
    if is_ascii(strings) {
        return Ok(strings.clone().into());
    }
    written(strings.len(), strings.spans.total(), |row, out| {
        match strings.get(row) {
            plain if plain.is_ascii() => out.extend_from_slice(plain),
            other => rewrite(text(other), out),
        }
        Ok(())
    })
}

/// As in Spark, words are what spaces separate.
fn capitalized(call: &Call) -> Result<Vector> {
    let strings = call.strings(0);
    written(call.rows, strings.spans.total(), |row, out| {
        text(strings.get(row)).chars().fold(' ', |before, it| {
            push_character(out, if before == ' ' { upper(it) } else { lower(it) });
            it
        });
        Ok(())
    })
}

/// What each character of `from` becomes: the one at its first position in `to`, or nothing.
fn translations(from: &[u8], to: &[u8]) -> HashMap<char, Option<char>> {
    let (mut table, mut to) = (HashMap::default(), text(to).chars());
    for character in text(from).chars() {
        table.entry(character).or_insert(to.next());
    }
    table
}

fn translate(call: &Call) -> Result<Vector> {
    let (texts, from, to) = (call.strings(0), call.strings(1), call.strings(2));
    let is_constant = call.args[1..].iter().all(|arg| constant(arg).is_some());
    let mut table = translations(from.get(0), to.get(0));
    if is_constant && table.iter().all(|(from, to)| from.is_ascii() && to.is_some_and(|to| to.is_ascii())) {
        let becomes = |byte: u8| table.get(&byte.into()).copied().flatten().map_or(byte, |to| to as u8);
        let bytes: [u8; 256] = std::array::from_fn(|byte| becomes(byte as u8));
        return Ok(map_bytes(&texts, |byte| bytes[usize::from(byte)])?.into());
    }
    written(call.rows, texts.spans.total(), |row, out| {
        if !is_constant {
            table = translations(from.get(row), to.get(row));
        }
        let translated = text(texts.get(row)).chars().filter_map(|it| table.get(&it).copied().unwrap_or(Some(it)));
        translated.for_each(|it| push_character(out, it));
        Ok(())
    })
}

fn first_code(call: &Call, of_empty: i32) -> Vector {
    let first = |bytes: &[u8]| match bytes.first() {
        Some(&byte @ ..0x80) => i32::from(byte),
        _ => text(bytes).chars().next().map_or(of_empty, |first| first as i32),
    };
    Ints::narrow(call.strings(0).iter().map(first).collect::<Vec<_>>()).into()
}

fn character(call: &Call) -> Result<Vector> {
    let codes = call.longs(0);
    written(call.rows, call.rows, |row, out| {
        let character = u32::try_from(codes[row]).ok().and_then(char::from_u32);
        character.map(|it| push_character(out, it)).ok_or_else(|| call.invalid(row, "no such character"))
    })
}
