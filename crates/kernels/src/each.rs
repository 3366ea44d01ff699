//! Vectorized loops that apply a closure to each value. The closure must be small, and should capture by `move`.

use crate::{Level, avx2, avx512, level, simd};

#[inline]
pub fn map<A: Copy, R>(values: &[A], apply: impl Fn(A) -> R) -> Vec<R> {
    zip(values, values, move |value, _| apply(value))
}

/// # Panics
/// If the lengths differ.
#[inline]
pub fn zip<A: Copy, B: Copy, R>(left: &[A], right: &[B], apply: impl Fn(A, B) -> R) -> Vec<R> {
    assert_eq!(left.len(), right.len());
    let mut results = Vec::with_capacity(left.len());
    let slots = results.spare_capacity_mut();
    simd! {
        for ((slot, &a), &b) in slots.iter_mut().zip(left).zip(right) {
            slot.write(apply(a, b));
        }
    };
    // SAFETY: there are at least `left.len()` slots and as many `right` values, so the loop wrote that many.
    unsafe { results.set_len(left.len()) };
    results
}

/// Replaces each target with `apply(target, value)`.
///
/// # Panics
/// If the lengths differ.
#[inline]
pub fn update<A: Copy, B: Copy>(targets: &mut [A], values: &[B], apply: impl Fn(A, B) -> A) {
    assert_eq!(targets.len(), values.len());
    simd! {
        for (target, &value) in targets.iter_mut().zip(values) {
            *target = apply(*target, value);
        }
    }
}

/// Replaces each target whose byte in `chosen` is not zero with the value beside it.
///
/// # Panics
/// If the lengths differ.
pub fn blend<T: Copy>(targets: &mut [T], values: &[T], chosen: &[i8]) {
    assert!(targets.len() == values.len() && values.len() == chosen.len());
    simd! {
        for ((target, &value), &chosen) in targets.iter_mut().zip(values).zip(chosen) {
            *target = std::hint::select_unpredictable(chosen != 0, value, *target);
        }
    }
}

/// A bit per value, 64 to a word from the lowest bit up. The unused bits of the last word are zero.
#[inline]
pub fn test<A: Copy>(values: &[A], holds: impl Fn(A) -> bool) -> Vec<u64> {
    test_pairs(values, values, move |value, _| holds(value))
}

/// As [`test`], for pairs.
///
/// # Panics
/// If the lengths differ.
#[inline]
pub fn test_pairs<A: Copy, B: Copy>(left: &[A], right: &[B], holds: impl Fn(A, B) -> bool) -> Vec<u64> {
    assert_eq!(left.len(), right.len());
    let mut words = vec![0; left.len().div_ceil(64)];
    match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx512 => unsafe { fill_avx512(&mut words, left, right, holds) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx2 => unsafe { fill_avx2(&mut words, left, right, holds) },
        _ => fill(&mut words, left, right, holds, top_bits),
    }
    words
}

/// Compilers vectorize a test into bytes, but not into bits; `pack` does that last step.
#[inline(always)]
fn fill<A: Copy, B: Copy>(
    words: &mut [u64],
    left: &[A],
    right: &[B],
    holds: impl Fn(A, B) -> bool,
    pack: impl Fn([u8; 64]) -> u64,
) {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<64>(), right.as_chunks::<64>());
    for ((word, left), right) in words.iter_mut().zip(left).zip(right) {
        let mut bytes = [0; 64];
        for lane in 0..64 {
            bytes[lane] = 0_u8.wrapping_sub(holds(left[lane], right[lane]).into());
        }
        *word = pack(bytes);
    }
    if let Some(last) = words.get_mut(left.len()) {
        for (lane, (&a, &b)) in left_rest.iter().zip(right_rest).enumerate() {
            *last |= u64::from(holds(a, b)) << lane;
        }
    }
}

#[inline(always)]
pub(crate) fn top_bits(bytes: [u8; 64]) -> u64 {
    // The product moves the top bit of each of eight bytes into the highest byte.
    let eight = |bytes: &[u8; 8]| (u64::from_le_bytes(*bytes) & 0x8080_8080_8080_8080).wrapping_mul(0x2_0408_1020_4081);
    bytes.as_chunks().0.iter().enumerate().fold(0, |word, (at, bytes)| word | eight(bytes) >> 56 << (8 * at))
}

avx2! {
    fn fill_avx2<A: Copy, B: Copy>(words: &mut [u64], left: &[A], right: &[B], holds: impl Fn(A, B) -> bool) {
        use std::arch::x86_64::{__m256i, _mm256_movemask_epi8};
        fill(words, left, right, holds, |bytes| {
            let [low, high]: [__m256i; 2] = bytemuck::cast(bytes);
            u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
        });
    }
}

avx512! {
    fn fill_avx512<A: Copy, B: Copy>(words: &mut [u64], left: &[A], right: &[B], holds: impl Fn(A, B) -> bool) {
        fill(words, left, right, holds, |bytes| std::arch::x86_64::_mm512_movepi8_mask(crate::load512(&bytes)));
    }
}
