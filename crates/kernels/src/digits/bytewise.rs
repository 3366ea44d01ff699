//! Reads numbers by their bytes, four at a time, as AVX2 lacks the 64-bit arithmetic that reads them by words.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Number, STRETCH, Texts, load_endings};
use crate::avx2;

avx2! {
    pub(super) fn numbers<const FRACTIONS: bool, T: Copy + Default>(
        texts: Texts,
        point: u8,
        finish: impl Fn(Number, u64) -> T,
    ) -> Vec<T> {
        let mut values = vec![T::default(); texts.ends.len()];
        let (mut words, mut lengths) = ([[0; 16]; STRETCH], [0; STRETCH]);
        let (mut digits, mut marks) = ([[0; 4]; STRETCH / 4], [[0; 4]; STRETCH / 4]);
        let spans = texts.starts.chunks(STRETCH).zip(texts.ends.chunks(STRETCH));
        for ((starts, ends), values) in spans.zip(values.chunks_mut(STRETCH)) {
            for (length, (start, end)) in lengths.iter_mut().zip(starts.iter().zip(ends)) {
                *length = end.wrapping_sub(*start).min(17);
            }
            load_endings(&mut words, texts.bytes, ends);
            let fours = words.as_chunks().0.iter().zip(lengths.as_chunks().0).take(ends.len().div_ceil(4));
            for ((digits, marks), (words, lengths)) in digits.iter_mut().zip(&mut marks).zip(fours) {
                (*digits, *marks) = four::<FRACTIONS>(words, *lengths, point);
            }
            let found = digits.as_flattened().iter().zip(marks.as_flattened()).zip(&lengths);
            for (value, ((&digits, &marks), &length)) in values.iter_mut().zip(found) {
                let (scale, is_negative, is_valid) = (marks & 15, marks >> 32 == 1, marks >> 33 == 0);
                *value = finish(Number { digits, scale, is_negative, is_valid }, length.into());
            }
        }
        values
    }

    /// The digits of each text as a number, and its marks as [`two`] gives them.
    #[inline]
    fn four<const FRACTIONS: bool>(words: &[[u8; 16]; 4], lengths: [u32; 4], point: u8) -> ([u64; 4], [u64; 4]) {
        let lengths = _mm256_broadcastsi128_si256(cast(lengths));
        let pair = |first: usize| {
            let spread = cast([[4 * first as u8; 16], [4 * first as u8 + 8; 16]]);
            two::<FRACTIONS>(cast([words[first], words[first + 2]]), _mm256_shuffle_epi8(lengths, spread), point)
        };
        let ((even_fours, even_marks), (odd_fours, odd_marks)) = (pair(0), pair(1));
        let eights = _mm256_madd_epi16(_mm256_packus_epi32(even_fours, odd_fours), _mm256_set1_epi32(1 << 16 | 10_000));
        let high = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
        let digits = _mm256_add_epi64(high, _mm256_srli_epi64::<32>(eights));
        (cast(digits), cast(_mm256_unpacklo_epi64(even_marks, odd_marks)))
    }

    /// Each half has a text at its end, and that text's length in every byte of `lengths`. Gives the values of its
    /// digits by fours, and its marks: the scale, and from bit 32 one for a minus and two for each fault.
    #[inline]
    fn two<const FRACTIONS: bool>(text: __m256i, lengths: __m256i, point: u8) -> (__m256i, __m256i) {
        let all = |byte: u8| _mm256_set1_epi8(byte as i8);
        let (and, or) = (|a, b| _mm256_and_si256(a, b), |a, b| _mm256_or_si256(a, b));
        let unless = |a, b| _mm256_andnot_si256(b, a);
        let (is, later) = (|byte| _mm256_cmpeq_epi8(text, all(byte)), |bytes| _mm256_slli_si256::<1>(bytes));
        let sum = |bytes| {
            let halves = _mm256_sad_epu8(bytes, all(0));
            _mm256_add_epi64(halves, _mm256_srli_si256::<8>(halves))
        };
        // How many bytes follow each.
        let following: __m256i = cast([std::array::from_fn::<u8, 16, _>(|at| 15 - at as u8); 2]);

        let within = _mm256_cmpgt_epi8(lengths, following);
        let minus = and(is(b'-'), unless(within, later(within)));
        let body = unless(within, minus);
        let first = unless(body, later(body));
        let mut digits = and(_mm256_sub_epi8(text, all(b'0')), body);
        let (mut points, mut scale) = (all(0), all(0));
        if FRACTIONS {
            points = and(is(point), body);
            // Sixteen if there is no point. Of two points one stays, and is no digit.
            scale = _mm256_sub_epi8(all(16), sum(and(points, _mm256_sub_epi8(all(16), following))));
            let stays = _mm256_cmpgt_epi8(_mm256_shuffle_epi8(scale, all(0)), following);
            digits = _mm256_blendv_epi8(later(digits), digits, stays);
        }
        let padding = unless(later(and(first, is(b'0'))), points);
        let emptiness = unless(_mm256_cmpeq_epi8(following, all(0)), body);
        let misshapen = or(or(padding, and(first, points)), or(emptiness, _mm256_cmpgt_epi8(lengths, all(16))));
        let faults = _mm256_min_epu8(or(misshapen, _mm256_subs_epu8(digits, all(9))), all(1));
        let counted = sum(_mm256_sub_epi8(_mm256_add_epi8(faults, faults), minus));

        let pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
        let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
        (fours, or(and(scale, all(15)), _mm256_slli_epi64::<32>(counted)))
    }
}
