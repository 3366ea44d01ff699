//! Strings and lists: each row is a span of something that all the rows share.

use std::ops::Range;

use dunnart_kernels as kernels;
use polars_buffer::Buffer;

use crate::{Code, Error, Mask, Result, Rows};

/// A range for each row. Ranges may repeat, overlap, leave gaps and come in any order, so that choosing rows or taking
/// substrings copies no bytes, and a Parquet page can be used where it lies. Back-to-back rows share one offset buffer.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    starts: Buffer<u32>,
    ends: Buffer<u32>,
}

impl Spans {
    pub fn new(starts: impl Into<Buffer<u32>>, ends: impl Into<Buffer<u32>>) -> Self {
        let (starts, ends) = (starts.into(), ends.into());
        assert_eq!(starts.len(), ends.len());
        Self { starts, ends }
    }

    /// From one more offset than rows, as in Arrow.
    pub fn from_offsets(offsets: impl Into<Buffer<u32>>) -> Self {
        let offsets = offsets.into();
        Self { starts: offsets.clone().sliced(..offsets.len() - 1), ends: offsets.sliced(1..) }
    }

    /// Spans of the given lengths, back to back from zero.
    pub fn from_lengths(lengths: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut total = 0;
        let ends = lengths.into_iter().map(|length| {
            total += length;
            total as u32
        });
        let offsets: Vec<u32> = std::iter::once(0).chain(ends).collect();
        check_size(total)?;
        Ok(Self::from_offsets(offsets))
    }

    #[inline]
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    #[inline]
    pub fn ends(&self) -> &[u32] {
        &self.ends
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.ends[row] as usize
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.starts.iter().zip(self.ends.iter()).map(|(&start, &end)| start as usize..end as usize)
    }

    /// The sum of the lengths.
    pub fn total(&self) -> usize {
        match self.as_one_range() {
            Some(range) => range.len(),
            None => kernels::simd! {
                let mut total = 0;
                for (start, end) in self.starts().iter().zip(self.ends()) {
                    total += (end - start) as usize;
                }
                total
            },
        }
    }

    /// The whole of what the rows cover, if they are known to lie back to back.
    pub fn as_one_range(&self) -> Option<Range<usize>> {
        let shares_offsets = self.starts.as_ptr().wrapping_add(1) == self.ends.as_ptr();
        let (first, last) = (self.starts.first()?, self.ends.last()?);
        shares_offsets.then_some(*first as usize..*last as usize)
    }

    /// The positions that the rows cover, one row after another.
    pub(crate) fn covered(&self) -> Vec<u32> {
        let mut positions = Vec::with_capacity(self.total());
        self.starts.iter().zip(self.ends.iter()).for_each(|(&start, &end)| positions.extend(start..end));
        positions
    }

    pub fn bytes(&self) -> usize {
        self.len() * if self.as_one_range().is_some() { 4 } else { 8 }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { starts: self.starts.clone().sliced(range.clone()), ends: self.ends.clone().sliced(range) }
    }

    pub fn take(&self, positions: &[u32]) -> Self {
        Self::new(kernels::gather(&self.starts, positions), kernels::gather(&self.ends, positions))
    }

    pub fn filter(&self, keep: &Mask) -> Self {
        Self::new(kernels::compress(&self.starts, keep.words()), kernels::compress(&self.ends, keep.words()))
    }

    pub fn select(self, rows: Rows<'_>) -> Self {
        match rows {
            Rows::All => self,
            Rows::Masked(keep) => self.filter(keep),
            Rows::Listed(positions) => self.take(positions),
        }
    }
}

/// Offsets are 32 bits wide.
pub(crate) fn check_size(total: usize) -> Result<()> {
    if u32::try_from(total).is_ok() {
        return Ok(());
    }
    let message =
        "one column of a sort, a join's smaller side or a batch holds more than 4 GiB of text or list elements";
    Err(Error::new(Code::LimitExceeded, message).with_hint("filter earlier, or leave the column out"))
}
