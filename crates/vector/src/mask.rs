//! A bit per row: the values of a boolean, the rows that are not null, or the rows that pass a filter.

use std::ops::Range;

use dunnart_kernels as kernels;
use polars_buffer::Buffer;

/// Unlike an Arrow bitmap it always starts on a word and its unused bits are zero, so kernels take whole words.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    words: Buffer<u64>,
    len: usize,
}

impl Mask {
    /// Words and bits beyond `len` are dropped, and missing ones are zero.
    pub fn from_words(mut words: Vec<u64>, len: usize) -> Self {
        words.resize(len.div_ceil(64), 0);
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (len.wrapping_neg() % 64);
        }
        Self { words: words.into(), len }
    }

    pub fn filled(value: bool, len: usize) -> Self {
        Self::from_words(vec![if value { u64::MAX } else { 0 }; len.div_ceil(64)], len)
    }

    #[inline]
    pub fn from_fn(len: usize, mut bit: impl FnMut(usize) -> bool) -> Self {
        let word =
            |start: usize| (start..len.min(start + 64)).fold(0, |word, row| word | u64::from(bit(row)) << (row % 64));
        Self::from_words((0..len).step_by(64).map(word).collect(), len)
    }

    /// A vectorized test of each value.
    #[inline]
    pub fn test<T: Copy>(values: &[T], holds: impl Fn(T) -> bool) -> Self {
        Self::from_words(kernels::test(values, holds), values.len())
    }

    pub fn from_positions(positions: &[u32], len: usize) -> Self {
        let mut words = vec![0; len.div_ceil(64)];
        for &position in positions {
            words[position as usize / 64] |= 1 << (position % 64);
        }
        Self::from_words(words, len)
    }

    pub fn concat<'a>(masks: impl IntoIterator<Item = &'a Mask>) -> Self {
        let (mut words, mut len) = (vec![0], 0);
        for mask in masks {
            words.resize((len + mask.len) / 64 + 2, 0);
            for (at, &word) in mask.words().iter().enumerate() {
                let shifted = u128::from(word) << (len % 64);
                words[len / 64 + at] |= shifted as u64;
                words[len / 64 + at + 1] |= (shifted >> 64) as u64;
            }
            len += mask.len;
        }
        Self::from_words(words, len)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn get(&self, row: usize) -> bool {
        self.words[row / 64] >> (row % 64) & 1 == 1
    }

    pub fn count(&self) -> usize {
        kernels::count_ones(&self.words)
    }

    pub fn all(&self) -> bool {
        self.count() == self.len
    }

    pub fn any(&self) -> bool {
        self.words.iter().any(|&word| word != 0)
    }

    pub fn positions(&self) -> Vec<u32> {
        kernels::positions(&self.words)
    }

    /// The rows whose bit is set.
    #[inline]
    pub fn ones(&self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(at, &word)| kernels::ones(word).map(move |lane| at * 64 + lane))
    }

    pub fn and(&self, other: &Mask) -> Mask {
        self.combine(other, |a, b| a & b)
    }

    pub fn or(&self, other: &Mask) -> Mask {
        self.combine(other, |a, b| a | b)
    }

    pub fn and_not(&self, other: &Mask) -> Mask {
        self.combine(other, |a, b| a & !b)
    }

    pub fn not(&self) -> Mask {
        self.combine(self, |a, _| !a)
    }

    pub fn combine(&self, other: &Mask, apply: impl Fn(u64, u64) -> u64) -> Mask {
        assert_eq!(self.len, other.len);
        Self::from_words(kernels::zip(&self.words, &other.words, apply), self.len)
    }

    /// Where both are valid, `None` being valid everywhere.
    pub fn both(a: Option<&Mask>, b: Option<&Mask>) -> Option<Mask> {
        match (a, b) {
            (Some(a), Some(b)) => Some(a.and(b)),
            _ => a.or(b).cloned(),
        }
    }

    /// Keeps those set bits for which `verdicts`, which has a bit for each of them in turn, is set too.
    pub fn refined(&self, verdicts: &Mask) -> Mask {
        let mut words = self.words().to_vec();
        kernels::refine(&mut words, &verdicts.words);
        Self::from_words(words, self.len)
    }

    pub fn slice(&self, range: Range<usize>) -> Mask {
        assert!(range.end <= self.len);
        if range.start.is_multiple_of(64) && (range.end.is_multiple_of(64) || range.end == self.len) {
            return Self {
                words: self.words.clone().sliced(range.start / 64..range.end.div_ceil(64)),
                len: range.len(),
            };
        }
        let words = range.clone().step_by(64).map(|start| kernels::word_at(&self.words, start));
        Self::from_words(words.collect(), range.len())
    }

    pub fn take(&self, positions: &[u32]) -> Mask {
        let words = self.words();
        Self::from_fn(positions.len(), |at| words[positions[at] as usize / 64] >> (positions[at] % 64) & 1 == 1)
    }

    pub fn filter(&self, keep: &Mask) -> Mask {
        Self::test(&kernels::compress(&self.to_bytes(), keep.words()), |bit| bit != 0)
    }

    /// Each bit as a byte, 0 or 1.
    pub fn to_bytes(&self) -> Vec<i8> {
        // The product puts a copy of the byte in each lane; each lane keeps its own bit, which the sum carries to the top.
        let spread = |byte: u8| {
            let own_bits = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
            ((own_bits + 0x7f7f_7f7f_7f7f_7f7f) >> 7) & 0x0101_0101_0101_0101
        };
        let spread = kernels::map(bytemuck::cast_slice(self.words()), spread);
        bytemuck::cast_slice(&spread)[..self.len].to_vec()
    }
}

impl FromIterator<bool> for Mask {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        Self::test(&bits.into_iter().collect::<Vec<_>>(), |bit| bit)
    }
}
