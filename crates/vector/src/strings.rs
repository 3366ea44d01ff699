//! Text and binary values.

use std::ops::Range;

use dunnart_kernels::{self as kernels, SHORT_SPAN};
use polars_buffer::Buffer;

use crate::spans::check_size;
use crate::{Mask, Result, Spans};

/// How many rows ahead a walk over scattered strings asks for their bytes.
const AHEAD: usize = 16;

/// Spans of one byte buffer. The span of a null slot is valid, but may hold anything.
#[derive(Clone, Debug, Default)]
pub struct Strings {
    pub spans: Spans,
    pub bytes: Buffer<u8>,
}

impl Strings {
    pub fn new(spans: Spans, bytes: impl Into<Buffer<u8>>) -> Self {
        Self { spans, bytes: bytes.into() }
    }

    pub fn collect(values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Self> {
        let mut builder = StringsBuilder::default();
        values.into_iter().for_each(|value| builder.push(value.as_ref()));
        builder.finish()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.spans.get(row)]
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let bytes = self.bytes.as_slice();
        self.spans.iter().map(move |span| &bytes[span])
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self::new(self.spans.slice(range), self.bytes.clone())
    }

    pub fn take(&self, positions: &[u32]) -> Self {
        Self::new(self.spans.take(positions), self.bytes.clone())
    }

    pub fn filter(&self, keep: &Mask) -> Self {
        Self::new(self.spans.filter(keep), self.bytes.clone())
    }

    /// Appends one row to `out`. A short one is copied at a fixed size, which takes no call and no branch on its length.
    #[inline(always)]
    pub fn append_row(&self, row: usize, out: &mut Vec<u8>) {
        let span = self.spans.get(row);
        match self.bytes[span.start..].first_chunk::<SHORT_SPAN>() {
            Some(window) if span.len() <= SHORT_SPAN && out.capacity() - out.len() >= SHORT_SPAN => {
                let end = out.len() + span.len();
                out.extend_from_slice(window);
                out.truncate(end);
            }
            _ => out.extend_from_slice(&self.bytes[span]),
        }
    }

    /// Copies the rows back to back into a buffer of their own.
    pub fn concat(parts: &[&Strings]) -> Result<Self> {
        let total = parts.iter().map(|part| part.spans.total()).sum();
        check_size(total)?;
        let mut builder = StringsBuilder::with_capacity(parts.iter().map(|part| part.len()).sum(), total + SHORT_SPAN);
        parts.iter().for_each(|part| builder.extend(part));
        builder.finish()
    }
}

#[derive(Clone, Debug)]
pub struct StringsBuilder {
    offsets: Vec<u32>,
    bytes: Vec<u8>,
}

impl Default for StringsBuilder {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl StringsBuilder {
    pub fn with_capacity(rows: usize, bytes: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, bytes: Vec::with_capacity(bytes) }
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.push_with(|bytes| bytes.extend_from_slice(value));
    }

    /// Adds a row of whatever `append` appends.
    #[inline]
    pub fn push_with<R>(&mut self, append: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let result = append(&mut self.bytes);
        self.offsets.push(self.bytes.len() as u32);
        result
    }

    pub fn extend(&mut self, strings: &Strings) {
        let Some(range) = strings.spans.as_one_range() else {
            let spans = (strings.spans.starts(), strings.spans.ends());
            return kernels::append_spans(&strings.bytes, spans, &mut self.bytes, &mut self.offsets);
        };
        let shift = self.bytes.len().wrapping_sub(range.start) as u32;
        self.offsets.extend(strings.spans.ends().iter().map(|end| end.wrapping_add(shift)));
        self.bytes.extend_from_slice(&strings.bytes[range]);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    /// See [`kernels::span_words`].
    pub fn words(&self) -> Vec<u64> {
        kernels::span_words(&self.bytes, &self.offsets[..self.len()], &self.offsets[1..])
    }

    /// Where the string at each of `rows`, which may lie anywhere in a large buffer, equals that of `others`.
    pub fn equal_at(&self, rows: &[u32], others: &Strings) -> Mask {
        let (starts, ends) = (kernels::gather(&self.offsets, rows), kernels::gather(&self.offsets[1..], rows));
        let (own, mut others) = (self.bytes.as_slice(), others.iter());
        Mask::from_fn(rows.len(), |at| {
            if let Some((&start, &end)) = starts.get(at + AHEAD).zip(ends.get(at + AHEAD)) {
                kernels::prefetch(own, start as usize);
                kernels::prefetch(own, end as usize);
            }
            others.next() == Some(&own[starts[at] as usize..ends[at] as usize])
        })
    }

    pub fn bytes(&self) -> usize {
        self.offsets.capacity() * 4 + self.bytes.capacity()
    }

    /// Fails if `extra` more bytes would outgrow the offsets.
    pub fn check_room(&self, extra: usize) -> Result<()> {
        check_size(self.bytes.len().saturating_add(extra))
    }

    /// One more offset than rows, and the bytes.
    pub(crate) fn into_parts(self) -> (Vec<u32>, Vec<u8>) {
        (self.offsets, self.bytes)
    }

    pub fn finish(self) -> Result<Strings> {
        self.check_room(0)?;
        Ok(Strings::new(Spans::from_offsets(self.offsets), self.bytes))
    }
}
