//! Works out where each element of a batch goes and comes from.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::parse::Elements;
use super::{CAPACITY, GROUP};
use crate::{Malformed, avx2};

/// The bytes of output that a register holds.
pub const RECENT: usize = 16;

/// Element `i` fills the output at `targets[i]` from `sources[i]`. Both count from where the batch starts.
#[repr(C, align(32))]
pub struct Copies {
    pub sources: [i32; CAPACITY],
    pub targets: [u16; CAPACITY],
    /// For each group, whether it has an element longer than [`RECENT`].
    pub long: [bool; CAPACITY / GROUP],
    /// For each group, whether it has a copy that overlaps its own output.
    pub overlapping: [bool; CAPACITY / GROUP],
    pub longest: usize,
    /// How many copies read from the [`RECENT`] output.
    pub near: usize,
}

impl Copies {
    pub const EMPTY: Self = Self {
        sources: [0; CAPACITY],
        targets: [0; CAPACITY],
        long: [false; _],
        overlapping: [false; _],
        longest: 0,
        near: 0,
    };

    avx2! {
        /// Lays the elements out from `written` on, and returns their length. `stash` is an offset in the output.
        ///
        /// On success, every source is in the stash, or in the output before its target.
        #[inline]
        pub fn place(&mut self, elements: &Elements, written: usize, stash: usize) -> Result<usize, Malformed> {
            let words = |word: usize| _mm256_set1_epi16(word as i16);
            let halves = |words| [_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words)];
            let any = |lanes| _mm256_testz_si256(lanes, lanes) == 0;
            let first_literal = _mm256_set1_epi32((stash + 1 - written) as i32);
            let (mut total, mut longest, mut near) = (words(0), words(0), words(0));
            let (mut nearest, mut earliest) = (words(1), words(0));
            for group in 0..elements.count.div_ceil(GROUP).min(CAPACITY / GROUP) {
                let heads: __m256i = cast(elements.heads.as_chunks::<GROUP>().0[group]);
                let operands: __m256i = cast(elements.operands.as_chunks::<GROUP>().0[group]);
                let (literals, lengths) = (_mm256_srai_epi16::<15>(heads), _mm256_and_si256(heads, words(0x7f)));
                // A literal counts as farther than any copy.
                let distances = _mm256_or_si256(operands, literals);
                longest = _mm256_max_epu16(longest, lengths);
                nearest = _mm256_min_epu16(nearest, distances);
                self.long[group] = any(_mm256_subs_epu16(lengths, words(RECENT)));
                self.overlapping[group] = any(_mm256_subs_epu16(lengths, distances));
                near =
                    _mm256_sub_epi16(near, _mm256_cmpeq_epi16(_mm256_subs_epu16(distances, words(RECENT)), words(0)));

                let ends = running_totals(lengths);
                let targets = _mm256_add_epi16(total, _mm256_sub_epi16(ends, lengths));
                total = _mm256_add_epi16(total, _mm256_permute4x64_epi64::<0xff>(last_words(ends)));
                self.targets.as_chunks_mut::<GROUP>().0[group] = cast(targets);
                for half in 0..2 {
                    let operands = _mm256_cvtepu16_epi32(halves(operands)[half]);
                    let sources = _mm256_blendv_epi8(
                        _mm256_sub_epi32(_mm256_cvtepu16_epi32(halves(targets)[half]), operands),
                        _mm256_add_epi32(first_literal, operands),
                        _mm256_cvtepi16_epi32(halves(literals)[half]),
                    );
                    earliest = _mm256_min_epi32(earliest, sources);
                    self.sources.as_chunks_mut::<8>().0[2 * group + half] = cast(sources);
                }
            }
            let before_the_start = _mm256_cmpgt_epi32(_mm256_set1_epi32(-(written as i32)), earliest);
            if any(before_the_start) || any(_mm256_cmpeq_epi16(nearest, words(0))) {
                return Err(Malformed);
            }
            self.longest = cast::<_, [u16; GROUP]>(longest).into_iter().fold(0, u16::max).into();
            self.near = _mm256_extract_epi16::<15>(running_totals(near)) as usize;
            Ok(_mm256_extract_epi16::<0>(total) as usize)
        }
    }
}

avx2! {
    /// Each half filled with its last word.
    fn last_words(words: __m256i) -> __m256i {
        _mm256_shuffle_epi8(words, _mm256_set1_epi16(0x0f0e))
    }

    fn running_totals(mut words: __m256i) -> __m256i {
        words = _mm256_add_epi16(words, _mm256_slli_si256::<2>(words));
        words = _mm256_add_epi16(words, _mm256_slli_si256::<4>(words));
        words = _mm256_add_epi16(words, _mm256_slli_si256::<8>(words));
        let last = last_words(words);
        _mm256_add_epi16(words, _mm256_permute2x128_si256::<0x08>(last, last))
    }
}
