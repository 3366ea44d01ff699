//! The image of a KLL sketch of doubles. The crate keeps the levels of a sketch to itself, so this is the way to them.
//!
//! A value of level `h` stands for `2^h` values. The image lists where each level starts in a buffer that is filled
//! from its end, then the least and the greatest value, then the values of all levels.

use datasketches::common::NonNanFloat;
use datasketches::kll::KllSketch;
use dunnart_vector::Result;

use super::field;
use crate::{MOST_VALUES, corrupt};

pub(super) type Kll = KllSketch<NonNanFloat<f64>>;

/// In words of four bytes, for more than one value. That of whylogs has one more, which is unused.
const PREAMBLE_WORDS: u8 = 5;
const PREAMBLE_BYTES: usize = 4 * PREAMBLE_WORDS as usize;
const LEVEL_COUNT_AT: usize = 18;
const LEAST_LEVEL_CAPACITY: u8 = 8;

pub(super) fn write(sketch: &Kll) -> Vec<u8> {
    let mut image = sketch.serialize();
    if image[0] == PREAMBLE_WORDS {
        image[0] += 1;
        image.splice(PREAMBLE_BYTES..PREAMBLE_BYTES, [0; 4]);
    }
    image
}

pub(super) fn read(image: &[u8]) -> Result<Kll> {
    let sketch = match image.get(PREAMBLE_BYTES + 4..) {
        Some(body) if image[0] == PREAMBLE_WORDS + 1 => {
            Kll::deserialize(&[&[PREAMBLE_WORDS], &image[1..PREAMBLE_BYTES], body].concat())
        }
        _ => Kll::deserialize(image),
    };
    let sketch = sketch.map_err(|cause| corrupt("a sketch of quantiles is malformed").with_cause(cause))?;
    if sketch.total_weight() > MOST_VALUES {
        return Err(corrupt("a sketch of quantiles counts more than 2^53 values"));
    }
    Ok(sketch)
}

/// The size of the buffer: each level holds two thirds of the one above.
fn capacity(k: u16, levels: u32) -> u32 {
    let of_level = |depth: u32| ((u128::from(k) << (depth + 1)) / 3_u128.pow(depth)).div_ceil(2) as u32;
    (0..levels).map(|depth| of_level(depth).max(LEAST_LEVEL_CAPACITY.into())).sum()
}

/// A sketch of `total` values, of which one in `2^top` is kept: what compacting them `top` times would give.
///
/// `values` ascend, and `counts` add up to `total`, which is more than one and at most `k << top`.
pub(super) fn thinned(k: u16, values: &[f64], counts: &[u32], total: u64, top: u32) -> Kll {
    // What does not fill a block of the top level goes to the lower ones, a block for each binary digit.
    let sizes = || (0..=top).map(|level| if level == top { total >> top } else { total >> level & 1 });
    let (version, family, is_sorted) = (1, 15, 2);
    let mut image = vec![PREAMBLE_WORDS, version, family, is_sorted];
    image.extend(k.to_le_bytes().into_iter().chain([LEAST_LEVEL_CAPACITY, 0]));
    image.extend(total.to_le_bytes().into_iter().chain(k.to_le_bytes()).chain([top as u8 + 1, 0]));
    let mut start = capacity(k, top + 1) - sizes().sum::<u64>() as u32;
    for size in sizes() {
        image.extend(start.to_le_bytes());
        start += size as u32;
    }
    image.extend(values[0].to_le_bytes().into_iter().chain(values[values.len() - 1].to_le_bytes()));

    let chance: u64 = rand::random();
    let (mut block_start, mut at, mut passed) = (0, 0, u64::from(counts[0]));
    for (level, size) in sizes().enumerate() {
        for _ in 0..size {
            while passed <= block_start + chance % (1 << level) {
                at += 1;
                passed += u64::from(counts[at]);
            }
            image.extend(values[at].to_le_bytes());
            block_start += 1 << level;
        }
    }
    Kll::deserialize(&image).expect("the image is well formed")
}

/// The values that a sketch has kept, in order. Quantiles come from these as they do in whylogs.
pub(crate) struct Ranks {
    pub values: Vec<f64>,
    /// The weight of the values before each, and then of all.
    before: Vec<u64>,
    pub min: f64,
    pub max: f64,
}

impl Ranks {
    /// `None` if it is empty.
    pub(super) fn of(sketch: &Kll) -> Option<Self> {
        let (min, max) = (**sketch.min_item()?, **sketch.max_item()?);
        let mut weighed = if sketch.total_weight() == 1 { vec![(min, 1)] } else { weighed(&sketch.serialize())? };
        weighed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut before = vec![0];
        weighed.iter().for_each(|(_, weight)| before.push(before[before.len() - 1] + weight));
        Some(Self { values: weighed.into_iter().map(|(value, _)| value).collect(), before, min, max })
    }

    pub fn total(&self) -> u64 {
        self.before[self.values.len()]
    }

    pub fn quantile(&self, fraction: f64) -> f64 {
        let rank = (fraction * self.total() as f64) as u64;
        match fraction {
            ..=0.0 => self.min,
            1.0.. => self.max,
            _ => self.values[self.before.partition_point(|&weight| weight < rank).min(self.values.len() - 1)],
        }
    }

    /// How many values are less than `bound`.
    pub fn below(&self, bound: f64) -> u64 {
        self.before[self.values.partition_point(|&value| value < bound)]
    }
}

fn weighed(image: &[u8]) -> Option<Vec<(f64, u64)>> {
    let (starts, rest) = image[PREAMBLE_BYTES..].split_at(4 * usize::from(image[LEVEL_COUNT_AT]));
    let first = u32::from_le_bytes(field(starts, 0)?);
    let starts: Vec<u32> = starts.as_chunks().0.iter().map(|&start| u32::from_le_bytes(start) - first).collect();
    let level = |at: u32| starts.partition_point(|&start| start <= at) - 1;
    let values = rest.as_chunks().0.get(2..)?.iter().zip(0..);
    Some(values.map(|(&value, at)| (f64::from_le_bytes(value), 1 << level(at))).collect())
}
