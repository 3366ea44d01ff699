//! What a join tells the scans beneath it: which values of one key column can match at all. A top-k does likewise.

use std::ops::Range;
use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, Data, Mask, Reservation, Result, Value, Vector, Width, Zone};

use super::bitmap::Bitmap;
use super::dealt::Dealt;
use super::hash::seed;
use super::packing::{NO_KEY, Packing, exact_bounds};
use super::{Cutoff, JoinIndex};
use crate::execution::Scope;

/// It may let through values that do not match, but never holds back one that does. A join's holds back nulls.
pub(crate) struct KeyFilter {
    /// For keys that are held as integers.
    pub(super) bounds: Option<Bounds>,
    pub(super) members: Members,
}

pub(super) enum Members {
    AllWithinBounds,
    NoWorseThan(Arc<Cutoff>),
    Exact(Arc<Bitmap>),
    /// Each key sets a few bits of one word.
    Bloom {
        words: Vec<u64>,
        _memory: Reservation,
    },
}

impl KeyFilter {
    /// For key column `at` of a build side, to be tested on about `scanned_rows` rows. `None` if it cannot pay.
    pub(crate) async fn build(
        scope: &Scope,
        index: &JoinIndex,
        keys: &[Vector],
        at: usize,
        scanned_rows: usize,
    ) -> Result<Option<Self>> {
        let (key, rows) = (keys[at].clone(), keys[at].len());
        let bounds = match &index.packing {
            _ if !matches!(key.entries().data(), Data::Int(_)) => None,
            Packing::Exact(bounds) => Some(bounds[at]),
            Packing::Hashed { .. } => exact_bounds(scope, &key).await?,
        };
        let worth_a_bitmap = |bounds: &Bounds| {
            bounds.span() <= u128::from(Bitmap::most_span(scope)).min(rows as u128 * 64 + scanned_rows as u128 * 4)
        };
        let members = match (bounds, index.bitmap()) {
            (Some(_), Some(bitmap)) if keys.len() == 1 => Members::Exact(Arc::clone(bitmap)),
            (Some(_), None) if keys.len() == 1 && index.is_ordered() => Members::AllWithinBounds,
            _ if scanned_rows < rows * 2 => return Ok(None),
            (Some(bounds), _) if worth_a_bitmap(&bounds) => {
                let packing = Packing::Exact(vec![bounds]);
                let distances = move |range: Range<usize>| packing.words(&[key.slice(range.clone())], range.len());
                let (bitmap, _) = Bitmap::build(scope, bounds.span() as u64, rows, distances).await?;
                if bitmap.len as u128 > bounds.span() {
                    Members::AllWithinBounds
                } else {
                    Members::Exact(Arc::new(bitmap))
                }
            }
            _ => build_bloom(scope, key, index.distinct).await?,
        };
        Ok(Some(Self { bounds, members }))
    }

    pub(crate) fn of_top(cutoff: Arc<Cutoff>) -> Self {
        Self { bounds: None, members: Members::NoWorseThan(cutoff) }
    }

    pub(crate) fn cutoff(&self) -> Option<&Cutoff> {
        if let Members::NoWorseThan(cutoff) = &self.members { Some(cutoff) } else { None }
    }

    /// The cost of testing a row, in the time it takes to read a byte of a column.
    pub(crate) fn cost(&self, column: &Vector) -> f32 {
        match &self.members {
            Members::NoWorseThan(_) if matches!(column.data(), Data::Bytes(_)) => 8.0,
            Members::AllWithinBounds | Members::NoWorseThan(_) => 0.5,
            Members::Exact(bitmap) if bitmap.words.len() <= 64 || is_clustered(column) => 1.0,
            Members::Exact(_) => 8.0,
            Members::Bloom { .. } => 16.0,
        }
    }

    /// Whether a block can hold a key.
    pub(crate) fn admits(&self, zone: &Zone) -> bool {
        if let Some(cutoff) = self.cutoff() {
            return cutoff.admits(zone);
        }
        let (Some(own), Some((Value::Int(min), Value::Int(max)))) = (self.bounds, &zone.bounds) else {
            return zone.bounds.is_some();
        };
        let (least, greatest) = (own.min.max(*min), own.max.min(*max));
        least <= greatest
            && match &self.members {
                Members::Exact(bitmap) => bitmap.may_have_any(Bounds::new(least - own.min, greatest - own.min)),
                _ => true,
            }
    }

    pub(crate) fn test(&self, column: &Vector) -> Mask {
        let rows = column.len();
        let bounds = self.bounds.unwrap_or_default();
        let distances = || Packing::Exact(vec![bounds]).words(std::slice::from_ref(column), rows);
        let passed = match &self.members {
            Members::NoWorseThan(cutoff) => return cutoff.test(column),
            Members::AllWithinBounds if bounds.contains(column.entries().ints().bounds()) => Mask::filled(true, rows),
            Members::AllWithinBounds => Mask::test(&distances(), |distance| distance != NO_KEY),
            Members::Exact(bitmap) => {
                let keys = column.ints();
                let words = if keys.bounds().union(bounds).width() <= Width::I32 {
                    kernels::probe_bitmap(&bitmap.words, bounds.min as i32, &keys.to())
                } else {
                    kernels::probe_bitmap(&bitmap.words, 0, &kernels::map(&distances(), |distance| distance as i32))
                };
                Mask::from_words(words, rows)
            }
            Members::Bloom { words, .. } => {
                let hashes = bloom_hashes(column);
                let held = kernels::gather(words, &bloom_places(&hashes, words.len()));
                Mask::from_words(kernels::test_pairs(&held, &hashes, |held, hash| bloom_bits(hash) & !held == 0), rows)
            }
        };
        column.validity().map(|valid| passed.and(valid)).unwrap_or(passed)
    }
}

/// Whether neighbouring rows have keys near each other, going by a few of them.
fn is_clustered(column: &Vector) -> bool {
    let sample = column.slice(0..column.len().min(32)).ints();
    dunnart_vector::with_lanes!(sample, values => Bounds::of(values)).span() < 512
}

pub(super) fn bloom_hashes(column: &Vector) -> Vec<u64> {
    Packing::Hashed { nulls_match: vec![false], seed: seed() }.words(std::slice::from_ref(column), column.len())
}

pub(super) fn bloom_places(hashes: &[u64], words: usize) -> Vec<u32> {
    let shift = 64 - words.trailing_zeros();
    // The top bit is set only for nulls.
    kernels::map(hashes, move |hash| (hash << 1 >> shift) as u32)
}

#[inline(always)]
pub(super) fn bloom_bits(hash: u64) -> u64 {
    1 << (hash >> 10 & 63) | 1 << (hash >> 16 & 63) | 1 << (hash >> 22 & 63) | 1 << (hash >> 28 & 63)
}

/// From 13 to 26 bits a key, which lets through about one stranger in a hundred at worst.
pub(super) fn bloom_words(keys: usize) -> usize {
    (keys / 5).next_power_of_two().max(64)
}

async fn build_bloom(scope: &Scope, key: Vector, distinct: usize) -> Result<Members> {
    let word_count = bloom_words(distinct);
    let memory = scope.budget().reserve("a join's filter", word_count * 8)?;
    let locate = move |hashes: &[u64]| bloom_places(hashes, word_count);
    let dealt =
        Dealt::new(scope, (key.len(), move |range| bloom_hashes(&key.slice(range))), (word_count, locate)).await?;
    let add = move |words: &mut [u64], first: usize, hashes: &[u64]| {
        locate(hashes)
            .into_iter()
            .zip(hashes)
            .for_each(|(place, &hash)| words[place as usize - first] |= bloom_bits(hash));
        hashes.len()
    };
    Ok(Members::Bloom { words: dealt.mark(scope, add).await?.0, _memory: memory })
}
