//! Finds the distinct values of a chunk, where they are few enough to pay.

use std::hash::Hash;

use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, Data, Ints, Vector, Width};
use foldhash::HashMap;

/// Each entry must stand for at least so many values, on average.
const LEAST_REPEATS: usize = 8;
/// A reader holds the whole dictionary while it reads any page.
const MAX_BYTES: usize = 4 << 20;

pub struct Dictionary {
    /// Flat, distinct, and all in use.
    pub entries: Vector,
    pub codes: Vec<u32>,
}

impl Dictionary {
    /// `values` has no nulls.
    pub fn of(values: &Vector) -> Option<Self> {
        Self::within(values, values.len() / LEAST_REPEATS).filter(|found| found.entries.flat_bytes() <= MAX_BYTES)
    }

    fn within(values: &Vector, most: usize) -> Option<Self> {
        if most == 0 {
            return None;
        }
        match values.data() {
            Data::Int(ints) => Self::direct(ints, most).unwrap_or_else(|| match ints.width() {
                Width::I128 => Self::hashed(values, ints.to::<i128>().iter(), most),
                _ => Self::hashed(values, ints.to::<i64>().iter().copied(), most),
            }),
            Data::Float(floats) => Self::hashed(values, floats.iter().map(|value| value.to_bits()), most),
            Data::Bytes(strings) => Self::hashed(values, strings.iter(), most),
            // Entries may be unused or repeated, but each has to be hashed only once.
            Data::Dictionary { codes, entries } => {
                let used = Self::within(&codes.clone().into(), codes.len())?;
                let used_entries = entries.take(&used.entries.ints().to_positions());
                let distinct = Self::within(&used_entries, most)?;
                Some(Self { entries: distinct.entries, codes: kernels::gather(&distinct.codes, &used.codes) })
            }
            _ => None,
        }
    }

    /// Marks the values in an array of their range, which also sorts the entries. `None` if that would be too large.
    fn direct(values: &Ints, most: usize) -> Option<Option<Self>> {
        let bounds = values.bounds();
        if bounds.width() > Width::I32 || bounds.span() > 4 * values.len() as u128 {
            return None;
        }
        let least = bounds.min as i32;
        let slots = kernels::map(&values.to::<i32>(), move |value| value.abs_diff(least));
        let mut codes = vec![0; bounds.span() as usize + 1];
        slots.iter().for_each(|&slot| codes[slot as usize] = 1);
        if codes.iter().sum::<u32>() as usize > most {
            return Some(None);
        }
        let mut entries = Vec::new();
        for (slot, code) in codes.iter_mut().enumerate().filter(|(_, is_used)| **is_used == 1) {
            *code = entries.len() as u32;
            entries.push(least.wrapping_add(slot as i32));
        }
        let bounds = Bounds::of(&entries);
        Some(Some(Self { entries: Ints::new(entries, bounds).into(), codes: kernels::gather(&codes, &slots) }))
    }

    fn hashed<K: Hash + Eq>(values: &Vector, keys: impl Iterator<Item = K>, most: usize) -> Option<Self> {
        let (mut known, mut firsts, mut codes) = (HashMap::default(), Vec::new(), Vec::with_capacity(values.len()));
        for (row, key) in keys.enumerate() {
            codes.push(*known.entry(key).or_insert_with(|| {
                firsts.push(row as u32);
                firsts.len() as u32 - 1
            }));
            if firsts.len() > most {
                return None;
            }
        }
        Some(Self { entries: values.take(&firsts), codes })
    }
}
