//! Where a block of text has some byte, as a bit for each place.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use crate::compare::{register256, register512};
use crate::each::top_bits;
use crate::{avx2, avx512};

#[inline(always)]
pub(crate) fn equal_plain(block: &[u8; 64], wanted: u8) -> u64 {
    top_bits(block.map(|byte| u8::from(byte == wanted) << 7))
}

avx512! {
    #[inline]
    pub(crate) fn equal_avx512(block: &[u8; 64], wanted: u8) -> u64 {
        _mm512_cmpeq_epi8_mask(register512(block, 0), _mm512_set1_epi8(wanted as i8))
    }
}

avx2! {
    #[inline]
    pub(crate) fn equal_avx2(block: &[u8; 64], wanted: u8) -> u64 {
        let equal = |half| _mm256_cmpeq_epi8(register256(block, half), _mm256_set1_epi8(wanted as i8));
        u64::from(_mm256_movemask_epi8(equal(0)) as u32) | u64::from(_mm256_movemask_epi8(equal(1)) as u32) << 32
    }
}
