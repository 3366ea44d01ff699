//! Sets of constants, each in the form that is quickest to test a vector against.

use std::sync::Arc;

use dunnart_kernels::{self as kernels, BITMAP_PADDING, WORD_SPAN};
use dunnart_vector::{Bounds, Ints, Lanes, Mask, Strings, Value, Vector, Width};
use foldhash::HashSet;

use crate::compare::{in_range, keys, scalar_key};

/// Integers that lie near each other, as a bit for each from `base` up.
pub(crate) struct Bitmap {
    base: i32,
    words: Vec<u32>,
}

impl Bitmap {
    pub fn new(base: i32, members: &Mask) -> Self {
        let halves = members.words().iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        Self { base, words: halves.chain([0; BITMAP_PADDING]).collect() }
    }

    /// The values must fit 32 bits.
    pub fn test(&self, values: &Ints) -> Mask {
        let words = match values.lanes() {
            Lanes::I8(codes) if self.base == 0 && values.bounds().min >= 0 => {
                let table = self.words[..4].iter().rfold(0, |table, &word| table << 32 | u128::from(word));
                kernels::test_codes(codes, table)
            }
            _ => kernels::probe_bitmap(&self.words, self.base, &values.to::<i32>()),
        };
        Mask::from_words(words, values.len())
    }
}

pub(crate) struct IntSet {
    /// Runs of consecutive members, ascending.
    ranges: Vec<Bounds>,
    bitmap: Option<Bitmap>,
    members: HashSet<i128>,
}

impl IntSet {
    /// Up to here, a pass for each range beats a hash lookup for each row.
    const FEW_RANGES: usize = 16;
    const BITMAP_SPAN: i128 = 1 << 20;

    fn new(mut members: Vec<i128>) -> Self {
        members.sort_unstable();
        let runs = members.chunk_by(|a, b| a.abs_diff(*b) <= 1);
        let ranges: Vec<_> = runs.map(|run| Bounds::new(run[0], run[run.len() - 1])).collect();
        let bitmap = ranges.iter().copied().reduce(Bounds::union).and_then(|all| {
            // From zero, one-byte values are looked up without being widened.
            let base = if (0..128).contains(&all.min) { 0 } else { all.min };
            (all.width() <= Width::I32 && all.max - base < Self::BITMAP_SPAN).then(|| {
                let positions: Vec<_> = members.iter().map(|member| (member - base) as u32).collect();
                Bitmap::new(base as i32, &Mask::from_positions(&positions, (all.max - base + 1) as usize))
            })
        });
        Self { ranges, bitmap, members: members.into_iter().collect() }
    }

    fn test(&self, values: &Ints) -> Mask {
        let bounds = values.bounds();
        let from = self.ranges.partition_point(|range| range.max < bounds.min);
        let ranges = &self.ranges[from..self.ranges.partition_point(|range| range.min <= bounds.max)];
        match &self.bitmap {
            Some(bitmap) if ranges.len() > 2 && bounds.width() <= Width::I32 => bitmap.test(values),
            _ if ranges.len() <= Self::FEW_RANGES => {
                let passes = ranges.iter().map(|range| in_range(values, *range));
                passes.reduce(|a, b| a.or(&b)).unwrap_or_else(|| Mask::filled(false, values.len()))
            }
            _ => Mask::from_fn(values.len(), |row| self.members.contains(&values.get(row))),
        }
    }
}

pub(crate) enum Set {
    /// Of numbers or booleans, by their keys.
    Scalars(IntSet),
    /// Of strings that all pack into integers.
    ShortStrings(IntSet),
    Strings(HashSet<Arc<[u8]>>),
    Nested(Arc<[Value]>),
}

impl Set {
    /// The values are sorted, and none is null.
    pub fn new(values: &Arc<[Value]>) -> Self {
        let strings =
            || values.iter().filter_map(|value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None });
        match values.first() {
            Some(Value::Bytes(_)) if strings().all(|bytes| bytes.len() <= WORD_SPAN as usize) => {
                let words = strings().map(|bytes| kernels::span_word(bytes, bytes.len() as u32).into());
                Self::ShortStrings(IntSet::new(words.collect()))
            }
            Some(Value::Bytes(_)) => Self::Strings(strings().cloned().collect()),
            Some(Value::List(_) | Value::Struct(_)) | None => Self::Nested(Arc::clone(values)),
            _ => Self::Scalars(IntSet::new(values.iter().map(scalar_key).collect())),
        }
    }

    pub fn test(&self, vector: &Vector) -> Mask {
        match self {
            Self::Scalars(set) => set.test(&keys(vector)),
            Self::ShortStrings(set) => set.test(&packed(&vector.strings())),
            Self::Strings(set) => vector.strings().iter().map(|bytes| set.contains(bytes)).collect(),
            Self::Nested(values) => vector.values().map(|value| values.binary_search(&value).is_ok()).collect(),
        }
    }
}

fn packed(strings: &Strings) -> Ints {
    let words = kernels::span_words(&strings.bytes, strings.spans.starts(), strings.spans.ends());
    Ints::narrow(words.into_iter().map(u64::cast_signed).collect::<Vec<_>>())
}
