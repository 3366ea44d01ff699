//! The syntax of JSON: finds where a value ends, and checks it on the way.
//!
//! Two bitmaps, made with SIMD, say where a run of plain text or of digits ends. So a string or a number is passed over
//! with one load, and no branch on its length.

use std::borrow::Cow;
use std::ops::Range;

use dunnart_kernels::{self as kernels, BadEscape};
use dunnart_vector::{Budget, Buffer, Reservation, Result};

use super::fault::{Expected, Scanned};

pub const MAX_NESTING: usize = 1024;

/// Python writes the last three, though JSON has no such numbers.
const WORDS: [&[u8]; 6] = [b"null", b"true", b"false", b"NaN", b"Infinity", b"-Infinity"];

pub struct Document {
    pub bytes: Buffer<u8>,
    pub has_escapes: bool,
    /// Quotes, backslashes and control characters.
    text_stops: Vec<u64>,
    digit_stops: Vec<u64>,
    spans_lines: bool,
    _memory: Reservation,
}

/// What a value is, which its first byte tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    #[inline]
    pub fn of(first: u8) -> Self {
        const KINDS: [Kind; 256] = {
            let mut kinds = [Kind::Number; 256];
            (kinds[b'n' as usize], kinds[b'"' as usize]) = (Kind::Null, Kind::String);
            (kinds[b't' as usize], kinds[b'f' as usize]) = (Kind::Boolean, Kind::Boolean);
            (kinds[b'[' as usize], kinds[b'{' as usize]) = (Kind::Array, Kind::Object);
            kinds
        };
        KINDS[usize::from(first)]
    }
}

impl Document {
    /// Unless it `spans_lines`, a line break is no space.
    pub fn new(bytes: Buffer<u8>, spans_lines: bool, budget: &Budget) -> Result<Self> {
        // All that lies past the end is a stop.
        let padded = |mut stops: Vec<u64>| {
            stops.resize(bytes.len() / 64 + 1, 0);
            stops[bytes.len() / 64] |= u64::MAX << (bytes.len() % 64);
            stops.extend([u64::MAX; 2]);
            stops
        };
        Ok(Self {
            _memory: budget.reserve("a chunk of JSON", bytes.len() / 4)?,
            has_escapes: memchr::memchr(b'\\', &bytes).is_some(),
            text_stops: padded(kernels::test(&bytes, |byte| (byte == b'"') | (byte == b'\\') | (byte < 0x20))),
            digit_stops: padded(kernels::test(&bytes, |byte| !byte.is_ascii_digit())),
            spans_lines,
            bytes,
        })
    }

    #[inline]
    pub fn scanner(&self) -> Scanner<'_> {
        Scanner {
            bytes: &self.bytes,
            text_stops: bytemuck::cast_slice(&self.text_stops),
            digit_stops: bytemuck::cast_slice(&self.digit_stops),
            spans_lines: self.spans_lines,
        }
    }
}

/// Its methods take the offset at which something starts, and give the one at which it ends.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub bytes: &'a [u8],
    text_stops: &'a [u8],
    digit_stops: &'a [u8],
    spans_lines: bool,
}

#[inline(always)]
fn next_stop(stops: &[u8], mut at: usize) -> usize {
    loop {
        let word = u64::from_le_bytes(stops[at / 8..at / 8 + 8].try_into().expect("eight bytes")) >> (at % 8);
        if word != 0 {
            return at + word.trailing_zeros() as usize;
        }
        at += 56;
    }
}

impl<'a> Scanner<'a> {
    /// Zero past the end.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn space(&self, mut at: usize) -> usize {
        while let byte @ ..=b' ' = self.byte(at)
            && (matches!(byte, b' ' | b'\t' | b'\r') || byte == b'\n' && self.spans_lines)
        {
            at += 1;
        }
        at
    }

    /// `depth` is the number of arrays and objects around it.
    #[inline(always)]
    pub fn value(&self, at: usize, depth: usize) -> Scanned {
        match self.byte(at) {
            b'[' | b'{' => self.container(at, depth),
            _ => self.scalar(at),
        }
    }

    #[inline(always)]
    fn scalar(&self, at: usize) -> Scanned {
        match self.byte(at) {
            b'"' => self.string(at),
            first @ (b'0'..=b'9' | b'-') => self.number(at, first),
            _ => self.word(at),
        }
    }

    #[inline]
    fn word(&self, at: usize) -> Scanned {
        let rest = self.bytes.get(at..).unwrap_or_default();
        WORDS.iter().find(|word| rest.starts_with(word)).map_or(Expected::Value.at(at), |word| Ok(at + word.len()))
    }

    #[inline(always)]
    fn string(&self, at: usize) -> Scanned {
        let mut stop = next_stop(self.text_stops, at + 1);
        while self.byte(stop) != b'"' {
            stop = next_stop(self.text_stops, self.escape(stop)?.1);
        }
        Ok(stop + 1)
    }

    /// The character that an escape stands for, and its end.
    #[inline(never)]
    fn escape(&self, at: usize) -> Scanned<(char, usize)> {
        if self.byte(at) != b'\\' {
            return Expected::Quote.at(at);
        }
        match kernels::json_escape(&self.bytes[at..]) {
            Ok((plain, length)) => Ok((plain, at + length)),
            Err(BadEscape::Unknown) => Expected::Escape.at(at),
            Err(BadEscape::HalfPair) => Expected::SurrogatePair.at(at),
        }
    }

    #[inline(always)]
    fn number(&self, at: usize, first: u8) -> Scanned {
        let (digits, mut end) = (at + usize::from(first == b'-'), next_stop(self.digit_stops, at + 1));
        if end == digits {
            return self.word(at);
        }
        if (self.byte(digits) == b'0') & (end > digits + 1) {
            return Expected::NoLeadingZero.at(at);
        }
        if self.byte(end) == b'.' {
            end = self.digits(end + 1)?;
        }
        if self.byte(end) | 0x20 == b'e' {
            end = self.digits(end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-')))?;
        }
        Ok(end)
    }

    #[inline(always)]
    fn digits(&self, at: usize) -> Scanned {
        let end = next_stop(self.digit_stops, at);
        if end == at { Expected::Digit.at(at) } else { Ok(end) }
    }

    /// A key with its quotes, and where its value starts.
    #[inline(always)]
    fn key(&self, at: usize) -> Scanned<(Range<usize>, usize)> {
        let end = if self.byte(at) == b'"' { self.string(at)? } else { return Expected::Key.at(at) };
        let colon = self.space(end);
        if self.byte(colon) == b':' { Ok((at..end, self.space(colon + 1))) } else { Expected::Colon.at(colon) }
    }

    /// Where the next key after `at` ends, as a rule. It checks nothing.
    #[inline(always)]
    pub fn likely_key_end(&self, at: usize) -> usize {
        let first = next_stop(self.text_stops, at);
        let open = if self.byte(first) == b'\n' { next_stop(self.text_stops, first + 1) } else { first };
        next_stop(self.text_stops, open + 1)
    }

    /// What follows the opening brace of an object, or one of its values: a key, which is empty if the object ends,
    /// and where its value starts or the object ends.
    #[inline]
    pub fn next_member(&self, at: usize, is_first: bool) -> Scanned<(Range<usize>, usize)> {
        let at = self.space(at);
        match self.byte(at) {
            b'}' => Ok((at..at, at + 1)),
            _ if is_first => self.key(at),
            b',' => self.key(self.space(at + 1)),
            _ => Expected::NextMember.at(at),
        }
    }

    #[inline(never)]
    fn container(&self, mut at: usize, outer: usize) -> Scanned {
        // A bit for each open container, set for an object.
        let (mut objects, mut depth) = ([0_u64; MAX_NESTING / 64], outer);
        loop {
            if let opener @ (b'[' | b'{') = self.byte(at) {
                let Some(word) = objects.get_mut(depth / 64) else { return Expected::LessNesting.at(at) };
                at = self.space(at + 1);
                if self.byte(at) != opener + 2 {
                    *word = *word & !(1 << (depth % 64)) | u64::from(opener == b'{') << (depth % 64);
                    depth += 1;
                    at = if opener == b'{' { self.key(at)?.1 } else { at };
                    continue;
                }
                at += 1;
            } else {
                at = self.scalar(at)?;
            }
            at = loop {
                if depth == outer {
                    return Ok(at);
                }
                at = self.space(at);
                match (self.byte(at), objects[(depth - 1) / 64] >> ((depth - 1) % 64) & 1 == 1) {
                    (b',', true) => break self.key(self.space(at + 1))?.1,
                    (b',', false) => break self.space(at + 1),
                    (b'}', true) | (b']', false) => (at, depth) = (at + 1, depth - 1),
                    (_, true) => return Expected::NextMember.at(at),
                    (_, false) => return Expected::NextElement.at(at),
                }
            };
        }
    }

    /// Visits the elements of an array, or the keys and values of an object in turn. It has been checked.
    pub fn children(&self, start: usize, mut visit: impl FnMut(Range<usize>)) {
        let mut at = self.space(start + 1);
        while let Ok(end) = self.value(at, 0) {
            visit(at..end);
            at = self.space(end);
            if !matches!(self.byte(at), b',' | b':') {
                break;
            }
            at = self.space(at + 1);
        }
    }

    /// What a string holds. It has been checked.
    pub fn text(&self, string: Range<usize>) -> Cow<'a, [u8]> {
        if self.is_plain(&string) {
            return self.bytes[string.start + 1..string.end - 1].into();
        }
        let mut text = Vec::new();
        self.unescape(string.start, &mut text);
        text.into()
    }

    #[inline]
    pub fn is_plain(&self, string: &Range<usize>) -> bool {
        next_stop(self.text_stops, string.start + 1) + 1 == string.end
    }

    pub fn unescape(&self, string: usize, text: &mut Vec<u8>) {
        let mut at = string + 1;
        loop {
            let stop = next_stop(self.text_stops, at);
            text.extend_from_slice(&self.bytes[at..stop]);
            let Ok((plain, end)) = self.escape(stop) else { return };
            text.extend_from_slice(plain.encode_utf8(&mut [0; 4]).as_bytes());
            at = end;
        }
    }

    /// Writes a value that has been checked, less the space between its tokens.
    pub fn minify(&self, mut value: Range<usize>, text: &mut Vec<u8>) {
        while !value.is_empty() {
            let end = self.scalar(value.start).unwrap_or(value.start + 1);
            text.extend_from_slice(&self.bytes[value.start..end]);
            value.start = self.space(end);
        }
    }
}
