//! Keeps some values of a slice, chosen by positions or by a bitmap.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use bytemuck::Pod;

use crate::{Level, avx2, avx512, bounds, level, simd};

/// `values[position]` for each position.
///
/// # Panics
/// If a position is out of range.
pub fn gather<T: Copy>(values: &[T], positions: &[u32]) -> Vec<T> {
    // One pass up front keeps the branch out of the copy loop.
    let Some((_, last)) = bounds(positions) else { return Vec::new() };
    assert!((last as usize) < values.len(), "position {last} is beyond {} values", values.len());
    // SAFETY: `position <= last < values.len()` was checked above.
    positions.iter().map(|&position| unsafe { *values.get_unchecked(position as usize) }).collect()
}

/// `values[position]` and the value after it, for each position.
///
/// # Panics
/// If either is out of range.
pub fn gather_pairs<T: Copy>(values: &[T], positions: &[u32]) -> Vec<[T; 2]> {
    positions.iter().map(|&position| *values[position as usize..].first_chunk().expect("a value follows")).collect()
}

pub fn count_ones(words: &[u64]) -> usize {
    simd! {
        let mut count = 0;
        for word in words {
            count += word.count_ones() as usize;
        }
        count
    }
}

/// With so many set bits to a word, it is quicker to look up each byte than to find each bit.
const DENSE: usize = 4;

/// The positions of the set bits, ascending.
pub fn positions(words: &[u64]) -> Vec<u32> {
    let count = count_ones(words);
    let mut found = Vec::with_capacity(count + 64);
    let slots = found.spare_capacity_mut();
    match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level was detected, and there are 64 more slots than set bits.
        Level::Avx512 => unsafe { positions_avx512(words, slots) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level was detected, and there are 64 more slots than set bits.
        Level::Avx2 if count >= DENSE * words.len() => unsafe { positions_avx2(words, slots) },
        _ => simd!(positions_plain(words, slots)),
    }
    // SAFETY: each loop writes one slot for each of the `count` set bits, from the first slot on.
    unsafe { found.set_len(count) };
    found
}

/// Writes four positions at a time, wanted or not, as a branch per bit would mostly be mispredicted.
#[inline(always)]
fn positions_plain(words: &[u64], slots: &mut [MaybeUninit<u32>]) {
    let mut written = 0;
    for (at, &word) in words.iter().enumerate() {
        let (mut rest, mut next) = (word, written);
        written += word.count_ones() as usize;
        loop {
            for slot in &mut slots[next..next + 4] {
                slot.write(at as u32 * 64 + rest.trailing_zeros());
                rest &= rest.wrapping_sub(1);
            }
            next += 4;
            if rest == 0 {
                break;
            }
        }
    }
}

avx512! {
    /// # Safety
    /// `slots` has 64 more slots than `words` has set bits.
    unsafe fn positions_avx512(words: &[u64], slots: &mut [MaybeUninit<u32>]) {
        let lanes = crate::load512(&std::array::from_fn::<u8, 64, _>(|lane| lane as u8));
        let mut written = 0;
        for (at, &word) in words.iter().enumerate() {
            let kept = _mm512_mask_compress_epi8(lanes, word, lanes);
            let (base, count) = (_mm512_set1_epi32(at as i32 * 64), word.count_ones() as usize);
            let mut store = |quarter: usize, bytes: __m128i| {
                let positions = _mm512_add_epi32(base, _mm512_cvtepu8_epi32(bytes));
                // SAFETY: `written` is at most the number of set bits, and the store ends within 64 slots of it.
                unsafe { _mm512_storeu_si512(slots.as_mut_ptr().add(written + 16 * quarter).cast(), positions) };
            };
            store(0, _mm512_castsi512_si128(kept));
            if count > 16 {
                store(1, _mm512_extracti32x4_epi32::<1>(kept));
                store(2, _mm512_extracti32x4_epi32::<2>(kept));
                store(3, _mm512_extracti32x4_epi32::<3>(kept));
            }
            written += count;
        }
    }
}

avx2! {
    /// # Safety
    /// `slots` has 64 more slots than `words` has set bits.
    unsafe fn positions_avx2(words: &[u64], slots: &mut [MaybeUninit<u32>]) {
        let (mut base, mut written) = (_mm256_setzero_si256(), 0);
        for word in words {
            for bits in word.to_le_bytes() {
                let lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_LANES[usize::from(bits)] as i64));
                // SAFETY: `written` is at most the number of set bits, and the store covers 8 slots.
                unsafe { _mm256_storeu_si256(slots.as_mut_ptr().add(written).cast(), _mm256_add_epi32(base, lanes)) };
                base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
                written += bits.count_ones() as usize;
            }
        }
    }
}

/// The values whose bit is set.
///
/// # Panics
/// If a bit beyond the last value is set.
pub fn compress<T: Pod>(values: &[T], words: &[u64]) -> Vec<T> {
    let mut kept = Vec::with_capacity(count_ones(words) + 64);
    let blocks = values.as_chunks::<64>().0;
    let slots = kept.spare_capacity_mut();
    let is_lane = matches!(size_of::<T>(), 1 | 2 | 4 | 8);
    let (blocks_done, written) = match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level was detected, the width was checked, and there are 64 more slots than set bits.
        Level::Avx512 if is_lane => (blocks.len(), unsafe { compress_avx512(blocks, words, slots) }),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level was detected, the width was checked, and there are 64 more slots than set bits.
        Level::Avx2 if is_lane => (blocks.len(), unsafe { compress_avx2(blocks, words, slots) }),
        _ => (0, 0),
    };
    // SAFETY: the call above wrote the first `written` slots with values of `T`.
    unsafe { kept.set_len(written) };
    for (at, &word) in words.iter().enumerate().skip(blocks_done) {
        kept.extend(ones(word).map(|lane| values[at * 64 + lane]));
    }
    kept
}

/// The positions of the set bits of one word.
#[inline(always)]
pub fn ones(mut word: u64) -> impl ExactSizeIterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let lane = word.trailing_zeros() as usize;
        word &= word - 1;
        lane
    })
}

avx512! {
    /// Returns how many slots it filled.
    ///
    /// # Safety
    /// `slots` has 64 more slots than `words` has set bits, and `T` is 1, 2, 4 or 8 bytes wide.
    unsafe fn compress_avx512<T: Pod>(blocks: &[[T; 64]], words: &[u64], slots: &mut [MaybeUninit<T>]) -> usize {
        let lanes = 64 / size_of::<T>();
        let mut written = 0;
        for (block, &word) in blocks.iter().zip(words) {
            for (part, values) in block.chunks_exact(lanes).enumerate() {
                let bits = (word >> (part * lanes)) & (u64::MAX >> (64 - lanes));
                let values = crate::load512(values);
                // Merge-masked and in a register, as the other forms are slow on AMD.
                let kept = match size_of::<T>() {
                    1 => _mm512_mask_compress_epi8(values, bits, values),
                    2 => _mm512_mask_compress_epi16(values, bits as u32, values),
                    4 => _mm512_mask_compress_epi32(values, bits as u16, values),
                    _ => _mm512_mask_compress_epi64(values, bits as u8, values),
                };
                // SAFETY: `written` is at most the number of set bits, and the store covers at most 64 slots.
                unsafe { _mm512_storeu_si512(slots.as_mut_ptr().add(written).cast(), kept) };
                written += bits.count_ones() as usize;
            }
        }
        written
    }
}

/// For each byte, the positions of its set bits, a byte each.
#[cfg(target_arch = "x86_64")]
static SET_LANES: [u64; 256] = {
    let mut table = [0; 256];
    let mut bits = 1_usize;
    while bits < 256 {
        table[bits] = table[bits & (bits - 1)] << 8 | bits.trailing_zeros() as u64;
        bits += 1;
    }
    table
};

avx2! {
    /// Returns how many slots it filled.
    ///
    /// # Safety
    /// `slots` has 64 more slots than `words` has set bits, and `T` is 1, 2, 4 or 8 bytes wide.
    unsafe fn compress_avx2<T: Pod>(blocks: &[[T; 64]], words: &[u64], slots: &mut [MaybeUninit<T>]) -> usize {
        let lanes = if size_of::<T>() == 8 { 4 } else { 8 };
        let mut written = 0;
        for (block, &word) in blocks.iter().zip(words) {
            for (part, values) in block.chunks_exact(lanes).enumerate() {
                let bits = (word >> (part * lanes)) as usize & ((1 << lanes) - 1);
                let order = _mm_cvtsi64_si128(SET_LANES[bits] as i64);
                // A lane that is two shuffle units wide takes units `2n` and `2n + 1`.
                let doubled = _mm_add_epi8(order, order);
                let halves = _mm_unpacklo_epi8(doubled, _mm_add_epi8(doubled, _mm_set1_epi8(1)));
                let from = values.as_ptr();
                // SAFETY: each load covers exactly the `lanes` values of this part. `written` is at most the number of
                // set bits, and each store covers `lanes` slots.
                unsafe {
                    let to = slots.as_mut_ptr().add(written);
                    match size_of::<T>() {
                        1 => _mm_storel_epi64(to.cast(), _mm_shuffle_epi8(_mm_loadl_epi64(from.cast()), order)),
                        2 => _mm_storeu_si128(to.cast(), _mm_shuffle_epi8(_mm_loadu_si128(from.cast()), halves)),
                        width => {
                            let order = _mm256_cvtepu8_epi32(if width == 4 { order } else { halves });
                            let kept = _mm256_permutevar8x32_epi32(_mm256_loadu_si256(from.cast()), order);
                            _mm256_storeu_si256(to.cast(), kept);
                        }
                    }
                }
                written += bits.count_ones() as usize;
            }
        }
        written
    }
}
