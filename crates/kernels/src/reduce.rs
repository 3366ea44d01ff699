//! Sums and extremes: of the rows in a mask, and of runs of rows.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use crate::compare::{register256, register512};
use crate::{Lane, Level, avx2, avx512, level, ones, simd, zip};

/// So few rows that their 16-bit halves add up within 32-bit lanes.
const STRETCH_BLOCKS: usize = 1024;

/// The sum of the values whose bit is set. It wraps, and values wider than 64 bits are cut to that.
///
/// # Panics
/// If a bit beyond the last value is set.
pub fn masked_sum<T: Lane>(values: &[T], words: &[u64]) -> i64 {
    assert_eq!(words.len(), values.len().div_ceil(64));
    let (blocks, rest) = values.as_chunks::<64>();
    let stretches = blocks.chunks(STRETCH_BLOCKS).zip(words.chunks(STRETCH_BLOCKS));
    let sums = stretches.map(|(blocks, words)| match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx512 if size_of::<T>() <= 8 => unsafe { sum_avx512(blocks, words) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx2 if size_of::<T>() <= 4 => unsafe { sum_avx2(blocks, words) },
        _ => sum_plain(blocks, words),
    });
    let last = ones(words.get(blocks.len()).copied().unwrap_or(0)).map(|lane| rest[lane].to_i64());
    sums.chain(last).fold(0, i64::wrapping_add)
}

/// The exact sum of 32-bit values, from their wrapped sum and the sum of their upper halves.
#[cfg(target_arch = "x86_64")]
fn join_halves(wrapped: i32, upper: i32) -> i64 {
    (i64::from(upper) << 16) + i64::from(wrapped.wrapping_sub(upper << 16) as u32)
}

fn sum_plain<T: Lane>(blocks: &[[T; 64]], words: &[u64]) -> i64 {
    let add = |sum: i64, value: T, chosen| sum.wrapping_add(value.to_i64() & chosen);
    fold_lanes(blocks, words, 0, add).into_iter().fold(0, i64::wrapping_add)
}

/// For each byte, its bits as lanes of all ones or all zeros.
static SPREAD_BITS: [[i8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        table[at / 8][at % 8] = -(((at / 8) >> (at % 8) & 1) as i8);
        at += 1;
    }
    table
};

/// Folds every eighth value into the same lane. `step` is also given all ones if the value's bit is set, else zero.
#[inline(always)]
fn fold_lanes<T: Copy, S: Copy>(blocks: &[[T; 64]], words: &[u64], start: S, step: impl Fn(S, T, i64) -> S) -> [S; 8] {
    simd! {
        let mut lanes = [start; 8];
        for (block, &word) in blocks.iter().zip(words) {
            for (values, byte) in block.as_chunks::<8>().0.iter().zip(word.to_le_bytes()) {
                let chosen = &SPREAD_BITS[usize::from(byte)];
                for lane in 0..8 {
                    lanes[lane] = step(lanes[lane], values[lane], chosen[lane].into());
                }
            }
        }
        lanes
    }
}

/// As [`masked_sum`]. The order of the additions is the same at every level.
pub fn masked_float_sum(values: &[f64], words: &[u64]) -> f64 {
    assert_eq!(words.len(), values.len().div_ceil(64));
    let (blocks, rest) = values.as_chunks::<64>();
    let lanes =
        fold_lanes(blocks, words, 0.0, |sum, value, chosen| sum + f64::from_bits(value.to_bits() & chosen as u64));
    let last = ones(words.get(blocks.len()).copied().unwrap_or(0)).map(|lane| rest[lane]);
    lanes.into_iter().chain(last).sum()
}

avx512! {
    fn sum_avx512<T: Lane>(blocks: &[[T; 64]], words: &[u64]) -> i64 {
        let (mut sums, mut upper) = ([_mm512_setzero_si512(); 2], _mm512_setzero_si512());
        for (block, &word) in blocks.iter().zip(words) {
            for index in 0..size_of::<T>() {
                let (values, bits) = (register512(block, index), word >> (index * 64 / size_of::<T>()));
                let sum = &mut sums[index % 2];
                let add_pairs = |sum, pairs| _mm512_add_epi32(sum, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
                *sum = match size_of::<T>() {
                    1 => {
                        let values = _mm512_maskz_mov_epi8(bits, values);
                        add_pairs(*sum, _mm512_maddubs_epi16(_mm512_set1_epi8(1), values))
                    }
                    2 => add_pairs(*sum, _mm512_maskz_mov_epi16(bits as u32, values)),
                    4 => {
                        let values = _mm512_maskz_mov_epi32(bits as u16, values);
                        upper = _mm512_add_epi32(upper, _mm512_srai_epi32::<16>(values));
                        _mm512_add_epi32(*sum, values)
                    }
                    _ => _mm512_mask_add_epi64(*sum, bits as u8, *sum, values),
                };
            }
        }
        let wrapped = _mm512_reduce_add_epi32(_mm512_add_epi32(sums[0], sums[1]));
        match size_of::<T>() {
            1 | 2 => wrapped.into(),
            4 => join_halves(wrapped, _mm512_reduce_add_epi32(upper)),
            _ => _mm512_reduce_add_epi64(_mm512_add_epi64(sums[0], sums[1])),
        }
    }
}

avx2! {
    fn sum_avx2<T: Lane>(blocks: &[[T; 64]], words: &[u64]) -> i64 {
        let (mut sum, mut upper) = (_mm256_setzero_si256(), _mm256_setzero_si256());
        for (block, &word) in blocks.iter().zip(words) {
            for index in 0..2 * size_of::<T>() {
                let spread = |part: usize| {
                    let byte = (word >> (index * 32 / size_of::<T>() + 8 * part)) as u8;
                    bytemuck::cast::<_, i64>(SPREAD_BITS[usize::from(byte)])
                };
                let chosen = match size_of::<T>() {
                    1 => _mm256_setr_epi64x(spread(0), spread(1), spread(2), spread(3)),
                    2 => _mm256_cvtepi8_epi16(_mm_set_epi64x(spread(1), spread(0))),
                    _ => _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(spread(0))),
                };
                let values = _mm256_and_si256(register256(block, index), chosen);
                let pair_sums = |values| _mm256_madd_epi16(values, _mm256_set1_epi16(1));
                let addends = match size_of::<T>() {
                    1 => pair_sums(_mm256_maddubs_epi16(_mm256_set1_epi8(1), values)),
                    2 => pair_sums(values),
                    _ => values,
                };
                sum = _mm256_add_epi32(sum, addends);
                upper = _mm256_add_epi32(upper, _mm256_srai_epi32::<16>(values));
            }
        }
        let total = |lanes| bytemuck::cast::<_, [i32; 8]>(lanes).into_iter().fold(0, i32::wrapping_add);
        if size_of::<T>() == 4 { join_halves(total(sum), total(upper)) } else { total(sum).into() }
    }
}

/// Appends the wrapping sum of each run, where `ends` has the row after each. Differences of running totals need no
/// branch on a run's length.
pub fn run_sums<T: Lane>(values: &[T], ends: &[u32], sums: &mut Vec<i64>) {
    let mut total = 0_i64;
    let mut totals = Vec::with_capacity(values.len() + 1);
    totals.push(total);
    totals.extend(values.iter().map(move |value| {
        total = total.wrapping_add(value.to_i64());
        total
    }));
    let (totals, mut before) = (totals.as_slice(), 0);
    sums.extend(ends.iter().map(move |&end| {
        let after = totals[end as usize];
        after.wrapping_sub(std::mem::replace(&mut before, after))
    }));
}

/// The greater value if `GREATEST`, or else the lesser.
#[inline(always)]
pub fn extreme<T: Ord, const GREATEST: bool>(a: T, b: T) -> T {
    if GREATEST { a.max(b) } else { a.min(b) }
}

/// The [`extreme`] of each run.
///
/// Two overlapping windows cover any short run, so with the extremes of all windows at hand it needs no loop.
///
/// # Panics
/// If a run is empty.
pub fn run_extremes<T: Lane, const GREATEST: bool>(values: &[T], ends: &[u32]) -> Vec<T> {
    const LEVELS: u32 = 4;
    let Some(&first) = ends.first() else { return Vec::new() };
    let lengths = zip(&ends[1..], &ends[..ends.len() - 1], |end, start| end - start);
    let longest = crate::bounds(&lengths).map_or(first, |(_, longest)| longest.max(first));
    // Level `k` starts at `k * rows`, and has the extreme of the `2^k` values from each row on.
    let (rows, levels) = (values.len(), LEVELS.min(longest.ilog2() + 1) as usize);
    let mut windows = Vec::with_capacity(levels * rows);
    windows.extend_from_slice(values);
    for level in 1..levels {
        windows.extend_from_within((level - 1) * rows..);
        let (narrower, wider) = windows[(level - 1) * rows..].split_at_mut(rows);
        let half = 1 << (level - 1);
        crate::update(&mut wider[..rows - half], &narrower[half..], extreme::<T, GREATEST>);
    }
    let (windows, mut before) = (windows.as_slice(), 0);
    let each = ends.iter().map(move |&end| {
        let (start, end) = (std::mem::replace(&mut before, end as usize), end as usize);
        let level = (end - start).ilog2();
        if level >= LEVELS {
            return values[start..end].iter().copied().fold(values[start], extreme::<T, GREATEST>);
        }
        let offset = level as usize * rows;
        extreme::<T, GREATEST>(windows[offset + start], windows[offset + end - (1 << level)])
    });
    each.collect()
}
