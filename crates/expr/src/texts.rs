//! The loops that functions of text are made of.

use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{Code, Error, Ints, Mask, Result, Spans, Strings, Vector};

/// A few short values can ask for text of any length. Past this much in one batch, it is refused.
const MAX_BYTES: usize = 1 << 31;

/// [`append`] copies this much at a time.
const BLOCK: usize = 32;

#[inline]
pub(crate) fn check_text_size(bytes: usize) -> Result<()> {
    #[cold]
    fn too_long() -> Error {
        Error::new(Code::LimitExceeded, "a function would make more than 2 GiB of text from one batch of rows")
            .with_hint("check its counts and widths, or make shorter values")
    }
    if bytes <= MAX_BYTES { Ok(()) } else { Err(too_long()) }
}

/// Makes a string for each row, of what `write` appends. Room for the `expected` bytes is made first.
#[inline]
pub(crate) fn written(
    rows: usize,
    expected: usize,
    mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
) -> Result<Vector> {
    let mut bytes = Vec::with_capacity(expected.min(MAX_BYTES) + BLOCK);
    let mut offsets = vec![0; rows + 1];
    for (row, end) in offsets[1..].iter_mut().enumerate() {
        write(row, &mut bytes)?;
        check_text_size(bytes.len())?;
        *end = bytes.len() as u32;
    }
    if bytes.capacity() > 2 * bytes.len() {
        bytes.shrink_to_fit();
    }
    Ok(Strings::new(Spans::from_offsets(offsets), bytes).into())
}

/// Appends a span of `bytes`. A short one is copied with whatever follows it, which takes no call and no loop.
#[inline(always)]
pub(crate) fn append(out: &mut Vec<u8>, bytes: &[u8], span: Range<usize>) {
    match bytes[span.start..].first_chunk::<BLOCK>() {
        Some(block) if span.len() <= BLOCK => {
            let end = out.len() + span.len();
            out.extend_from_slice(block);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&bytes[span]),
    }
}

#[inline]
pub(crate) fn push_character(out: &mut Vec<u8>, character: char) {
    match u8::try_from(character) {
        Ok(byte @ ..0x80) => out.push(byte),
        _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

/// Keeps a part of each string, and copies none. `keep` gives its range within the string.
#[inline]
pub(crate) fn narrowed(strings: &Strings, mut keep: impl FnMut(usize, &[u8]) -> Range<usize>) -> Vector {
    let (mut starts, mut ends) = (strings.spans.starts().to_vec(), strings.spans.ends().to_vec());
    let bytes = strings.bytes.as_slice();
    for (row, (start, end)) in starts.iter_mut().zip(&mut ends).enumerate() {
        let kept = keep(row, &bytes[*start as usize..*end as usize]);
        (*start, *end) = (*start + kept.start as u32, *start + kept.end as u32);
    }
    Strings::new(Spans::new(starts, ends), strings.bytes.clone()).into()
}

/// Parts of one buffer, gathered one by one, and perhaps grouped into lists.
#[derive(Default)]
pub(crate) struct Pieces {
    starts: Vec<u32>,
    ends: Vec<u32>,
    nulls: Vec<u32>,
}

impl Pieces {
    #[inline]
    pub fn push(&mut self, piece: Range<usize>) {
        self.starts.push(piece.start as u32);
        self.ends.push(piece.end as u32);
    }

    #[inline]
    pub fn push_or_null(&mut self, piece: Option<Range<usize>>) {
        self.nulls.extend(piece.is_none().then_some(self.count()));
        self.push(piece.unwrap_or_default());
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// `of` has the buffer.
    pub fn finish(self, of: &Strings) -> Vector {
        let validity = Mask::from_positions(&self.nulls, self.starts.len()).not();
        Vector::from(Strings::new(Spans::new(self.starts, self.ends), of.bytes.clone())).and_valid(Some(validity))
    }
}

/// Only a null slot can hold bytes that are not text.
#[inline]
pub(crate) fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

#[inline]
pub(crate) fn starts_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

/// The bytes of the character that starts with `first`.
#[inline]
pub(crate) fn character_length(first: u8) -> usize {
    first.leading_ones().max(1) as usize
}

#[inline]
fn characters_in(word: &[u8; 8]) -> usize {
    let word = u64::from_le_bytes(*word);
    let continuations = (word & !(word << 1) & 0x8080_8080_8080_8080) >> 7;
    8 - (continuations.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize
}

#[inline]
pub(crate) fn count_characters(bytes: &[u8]) -> usize {
    let (words, rest) = bytes.as_chunks();
    words.iter().map(characters_in).sum::<usize>() + rest.iter().filter(|&&byte| starts_character(byte)).count()
}

/// Where the character at `index` starts, or the end.
#[inline]
pub(crate) fn character_offset(bytes: &[u8], mut index: usize) -> usize {
    if index >= bytes.len() {
        return bytes.len();
    }
    let mut from = 0;
    while let Some(word) = bytes[from..].first_chunk().filter(|_| index >= 8) {
        (from, index) = (from + 8, index - characters_in(word));
    }
    (from..bytes.len()).filter(|&at| starts_character(bytes[at])).nth(index).unwrap_or(bytes.len())
}

/// The stretch of the buffer that holds all the strings, unless it is mostly gaps.
pub(crate) fn covered(strings: &Strings) -> Option<Range<usize>> {
    strings.spans.as_one_range().or_else(|| {
        let ((start, _), (_, end)) =
            kernels::bounds(strings.spans.starts()).zip(kernels::bounds(strings.spans.ends()))?;
        Some(start as usize..end as usize).filter(|range| range.len() <= 8 * strings.spans.total())
    })
}

/// Whether every character is one byte.
pub(crate) fn is_ascii(strings: &Strings) -> bool {
    let is_plain = |bytes: &[u8]| kernels::simd! { bytes.iter().fold(0, |all, byte| all | byte) < 0x80 };
    covered(strings).is_some_and(|range| strings.bytes[range].chunks(4096).all(is_plain))
        || strings.iter().all(<[u8]>::is_ascii)
}

pub(crate) fn lengths(spans: &Spans) -> Vector {
    Ints::narrow(kernels::zip(spans.starts(), spans.ends(), |start, end| i64::from(end - start))).into()
}
