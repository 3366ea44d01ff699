//! The number of distinct values, from a HyperLogLog. Values are hashed as whylogs hashes them, so the two merge.

use datasketches::common::NumStdDev;
use datasketches::hash::value::{canonical_float, raw_bytes};
use datasketches::hll::{Coupon, HllSketch, HllType, HllUnion};
use dunnart_vector::Result;

use super::field;
use crate::corrupt;

#[derive(Clone)]
pub(crate) struct Cardinality(HllSketch);

impl Cardinality {
    /// It has `2^lg_k` registers.
    pub fn new(lg_k: u8) -> Self {
        Self(HllSketch::new(lg_k, HllType::Hll4).expect("the size is in range"))
    }

    pub fn read(image: &[u8]) -> Result<Self> {
        let malformed = || corrupt("a sketch of distinct values is malformed");
        is_consistent(image).filter(|&holds| holds).ok_or_else(malformed)?;
        HllSketch::deserialize(image).map(Self).map_err(|cause| malformed().with_cause(cause))
    }

    pub fn image(&self) -> Vec<u8> {
        self.0.serialize()
    }

    pub fn add_integers(&mut self, values: impl Iterator<Item = i128>) {
        self.0.update_with_coupons(values.map(|value| match i64::try_from(value) {
            Ok(value) => Coupon::from_value(value),
            Err(_) => Coupon::from_value(value),
        }));
    }

    pub fn add_floats(&mut self, values: &[f64]) {
        self.0.update_with_coupons(values.iter().map(|&value| Coupon::from_value(canonical_float::from_f64(value))));
    }

    /// Empty text is not counted.
    pub fn add_texts(&mut self, texts: &[&[u8]]) {
        let filled = texts.iter().filter(|text| !text.is_empty());
        self.0.update_with_coupons(filled.map(|text| Coupon::from_value(raw_bytes::from_slice(text))));
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let lg_k = self.0.lg_config_k().min(other.0.lg_config_k());
        let mut union = HllUnion::new(lg_k).expect("the size is that of a sketch");
        union.update(&self.0);
        union.update(&other.0);
        self.0 = union.to_sketch(HllType::Hll4);
        Ok(())
    }

    pub fn estimate(&self) -> f64 {
        self.0.estimate()
    }

    pub fn bounds(&self, deviations: u32) -> (f64, f64) {
        let deviations = match deviations {
            ..=1 => NumStdDev::One,
            2 => NumStdDev::Two,
            _ => NumStdDev::Three,
        };
        (self.0.lower_bound(deviations), self.0.upper_bound(deviations))
    }

    pub fn bytes(&self) -> usize {
        self.0.estimated_size()
    }
}

/// Whether the header agrees with the body. The crate allocates by the header, and computes on its word.
fn is_consistent(image: &[u8]) -> Option<bool> {
    const SET: u8 = 1;
    const REGISTERS: u8 = 2;
    const SMALLEST_SET: u8 = 5;
    const GREATEST_RANK: usize = 63;
    let [_, _, _, lg_k, lg_table, _, least, mode] = field(image, 0)?;
    if mode & 3 != REGISTERS {
        let is_filled = || Some(u32::from_le_bytes(field(image, 8)?).checked_ilog2()? + 3 >= lg_table.into());
        return if mode & 3 == SET && lg_table > SMALLEST_SET { is_filled() } else { Some(true) };
    }
    let float = |at| field(image, at).map(f64::from_le_bytes).filter(|value| value.is_finite() && *value >= 0.0);
    let (_estimate, sums) = (float(8)?, float(16)? + float(24)?);
    let (registers, bits) = (1_usize.checked_shl(lg_k.into())?, [4, 6, 8].get(usize::from(mode >> 2 & 3))?);
    let packed = image.get(40..)?.get(..registers.checked_mul(*bits)? / 8)?;
    let register = |slot: usize| {
        let (at, shift) = (slot * bits / 8, slot * bits % 8);
        let pair = usize::from(packed[at]) | usize::from(packed.get(at + 1).copied().unwrap_or(0)) << 8;
        pair >> shift & ((1 << bits) - 1)
    };
    // A few bytes cannot hold enough registers to be a sketch.
    let all = (0..registers * usize::from(lg_k >= 4)).map(register);
    let (zeros, greatest) = all.fold((0, 0), |(zeros, most), value| (zeros + u32::from(value == 0), value.max(most)));
    let is_in_range = usize::from(least) + greatest <= GREATEST_RANK && (*bits == 4 || least == 0);
    Some(sums > 0.0 && is_in_range && zeros == u32::from_le_bytes(field(image, 32)?))
}
