//! JSON documents, checked and indexed in one pass that copies nothing and never recurses.
//!
//! As in DuckDB, a trailing comma is allowed, and so are `NaN` and `Infinity`.

use std::borrow::Cow;
use std::ops::Range;

use dunnart_kernels::json_escape;
use dunnart_vector::{Result, Strings, Vector};

use crate::call::Call;
use crate::texts::push_character;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    Boolean,
    Integer,
    Fraction,
    String,
    /// A string with a backslash in it.
    Escaped,
    Array,
    Object,
}

/// A value or a key, by its position on the tape. What a value holds comes right after it, each key before its value.
pub(super) type Id = u32;

#[derive(Clone, Copy)]
struct Node {
    kind: Kind,
    start: u32,
    end: u32,
    /// The first node that is not within this one. While a container is being read, its parent.
    next: Id,
}

pub(super) struct Tape<'a> {
    pub bytes: &'a [u8],
    nodes: Vec<Node>,
}

/// Reads the documents of the first argument, a few at a time so that their tape stays in the cache. `answer` is given
/// the root of each, and the row of the first.
pub(super) fn read_documents(
    call: &Call,
    mut answer: impl FnMut(&Tape, &[Id], usize) -> Result<Vector>,
) -> Result<Vector> {
    const STRETCH: usize = 512;
    let documents = call.strings(0);
    let (mut tape, mut answers) = (Tape::new(&documents), Vec::new());
    for first in (0..call.rows).step_by(STRETCH) {
        tape.clear();
        let roots = (first..call.rows.min(first + STRETCH)).map(|row| {
            tape.read(documents.spans.get(row)).ok_or_else(|| {
                call.invalid(row, "malformed JSON").with_hint("json_valid(text) tells which rows hold JSON")
            })
        });
        let roots = roots.collect::<Result<Vec<_>>>()?;
        answers.push(answer(&tape, &roots, first)?);
    }
    Vector::concat(&answers.iter().collect::<Vec<_>>())
}

impl<'a> Tape<'a> {
    pub fn new(documents: &'a Strings) -> Self {
        Self { bytes: &documents.bytes, nodes: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize, end: usize) -> usize {
        self.nodes.push(Node { kind, start: start as u32, end: end as u32, next: self.nodes.len() as Id + 1 });
        end
    }

    /// Adds the document at a span of the buffer, and gives its root. `None` if it is malformed.
    pub fn read(&mut self, span: Range<usize>) -> Option<Id> {
        let (bytes, root) = (&self.bytes[..span.end], self.nodes.len() as Id);
        // Whole words are read, so the last string of a document is looked for a little past its end.
        let onward = &self.bytes[..self.bytes.len().min(span.end + size_of::<u64>())];
        let (mut at, mut open, mut closer) = (span.start, Id::MAX, 0);
        loop {
            let first = skip_space(bytes, &mut at)?;
            let mut follows_value = !matches!(first, b'[' | b'{');
            if follows_value {
                let (kind, end) = if first == b'"' { string_within(onward, at..span.end) } else { word(bytes, at) }?;
                at = self.push(kind, at, end);
            } else {
                let kind = if first == b'[' { Kind::Array } else { Kind::Object };
                self.nodes.push(Node { kind, start: at as u32, end: 0, next: open });
                (at, open, closer) = (at + 1, self.nodes.len() as Id - 1, first + 2);
            }
            // Closes what ends here, and stops at the next value.
            loop {
                let next = skip_space(bytes, &mut at);
                if open == Id::MAX {
                    return next.is_none().then_some(root);
                }
                let mut next = next?;
                if follows_value && next == b',' {
                    (at, follows_value) = (at + 1, false);
                    next = skip_space(bytes, &mut at)?;
                }
                if next == closer {
                    let after = self.nodes.len() as Id;
                    let node = &mut self.nodes[open as usize];
                    (at, follows_value, node.end) = (at + 1, true, at as u32 + 1);
                    open = std::mem::replace(&mut node.next, after);
                    closer = self.nodes.get(open as usize).map_or(0, |parent| bytes[parent.start as usize] + 2);
                    continue;
                }
                if follows_value {
                    return None;
                }
                if closer == b'}' {
                    let (kind, end) = if next == b'"' { string_within(onward, at..span.end)? } else { return None };
                    at = self.push(kind, at, end);
                    skip_space(bytes, &mut at).filter(|&colon| colon == b':')?;
                    at += 1;
                }
                break;
            }
        }
    }

    #[inline]
    pub fn kind(&self, id: Id) -> Kind {
        self.nodes[id as usize].kind
    }

    /// Where in the buffer it is written.
    #[inline]
    pub fn span(&self, id: Id) -> Range<usize> {
        let node = &self.nodes[id as usize];
        node.start as usize..node.end as usize
    }

    /// The first node that is not within it.
    #[inline]
    pub fn after(&self, id: Id) -> Id {
        self.nodes[id as usize].next
    }

    /// The elements of an array, or the values of an object, whose keys lie just before them.
    #[inline]
    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let (key, end, mut next) = (Id::from(self.kind(id) == Kind::Object), self.after(id), id + 1);
        std::iter::from_fn(move || {
            let child = (next < end).then_some(next + key)?;
            next = self.after(child);
            Some(child)
        })
    }

    /// The children, but only if it is of this kind.
    #[inline]
    pub fn children_of(&self, kind: Kind, id: Id) -> impl Iterator<Item = Id> {
        self.children(id).take(if self.kind(id) == kind { usize::MAX } else { 0 })
    }

    /// The first value that an object has for a key.
    #[inline]
    pub fn member(&self, id: Id, key: &[u8]) -> Option<Id> {
        let is_key = |id: Id| match (self.kind(id), self.span(id)) {
            (Kind::Escaped, _) => *self.string(id) == *key,
            // Keys are short, and mostly differ at once, so a loop beats a call.
            (_, span) => {
                span.len() == key.len() + "\"\"".len()
                    && self.bytes[span.start + 1..].iter().zip(key).all(|(a, b)| a == b)
            }
        };
        self.children_of(Kind::Object, id).find(|value| is_key(value - 1))
    }

    /// What a string says.
    #[inline]
    pub fn string(&self, id: Id) -> Cow<'a, [u8]> {
        let span = self.span(id);
        let inner = &self.bytes[span.start + 1..span.end - 1];
        if self.kind(id) == Kind::Escaped { unescaped(inner).into() } else { inner.into() }
    }
}

#[inline(always)]
fn skip_space(bytes: &[u8], at: &mut usize) -> Option<u8> {
    loop {
        match *bytes.get(*at)? {
            byte @ b'!'.. => return Some(byte),
            b' ' | b'\t' | b'\n' | b'\r' => *at += 1,
            byte => return Some(byte),
        }
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut length = 0;
    while let Some(word) = bytes[length..].first_chunk() {
        // Subtracting borrows from a byte that is too small. The lowest byte that is marked so is marked rightly.
        let word = u64::from_le_bytes(*word);
        let quotes_and_controls = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let backslashes = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
        let marks = (quotes_and_controls | backslashes) & !word & (ONES * 0x80);
        if marks != 0 {
            return length + marks.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    length + bytes[length..].iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count()
}

/// The kind and the end of the string whose quote is at the start of `room`, if it ends there too.
#[inline(always)]
fn string_within(bytes: &[u8], room: Range<usize>) -> Option<(Kind, usize)> {
    let (mut at, mut kind) = (room.start + 1, Kind::String);
    loop {
        at += plain_length(&bytes[at..]);
        match *bytes.get(at)? {
            b'"' => return (at < room.end).then_some((kind, at + 1)),
            b'\\' => (at, kind) = (at + json_escape(&bytes[at..]).ok()?.1, Kind::Escaped),
            _ => return None,
        }
    }
}

fn unescaped(mut rest: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(rest.len());
    loop {
        let plain;
        (plain, rest) = rest.split_at(plain_length(rest));
        result.extend_from_slice(plain);
        let Ok((character, length)) = json_escape(rest) else { return result };
        push_character(&mut result, character);
        rest = &rest[length..];
    }
}

/// The kind and the end of the number, boolean or null at `start`.
#[inline(always)]
fn word(bytes: &[u8], start: usize) -> Option<(Kind, usize)> {
    let digits = |from: usize| {
        let count = bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let first = start + usize::from(bytes[start] == b'-');
    let Some(whole) = digits(first) else {
        let is_any_case = |word: &&str| {
            bytes.get(first..first + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
        };
        return match &bytes[start..] {
            [b't', b'r', b'u', b'e', ..] => Some((Kind::Boolean, start + 4)),
            [b'f', b'a', b'l', b's', b'e', ..] => Some((Kind::Boolean, start + 5)),
            [b'n', b'u', b'l', b'l', ..] => Some((Kind::Null, start + 4)),
            _ => ["infinity", "inf", "nan"].into_iter().find(is_any_case).map(|it| (Kind::Fraction, first + it.len())),
        };
    };
    let mut end = if bytes.get(whole) == Some(&b'.') { digits(whole + 1)? } else { whole };
    if let Some(b'e' | b'E') = bytes.get(end) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    let has_leading_zero = bytes[first] == b'0' && whole > first + 1;
    (!has_leading_zero).then_some((if end == whole { Kind::Integer } else { Kind::Fraction }, end))
}
