//! Hashes of values. They never depend on a width or a code, so they agree across batches and workers.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use dunnart_kernels::{self as kernels, Lane};
use dunnart_vector::{Data, Vector, with_lanes};
use foldhash::fast::{FixedState, RandomState};

use super::as_ints;

/// Random, so that no file can be made to collide on purpose.
static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::default().hash_one(0_u8));

/// Spreads any difference over all bits, above all the high ones. No two words mix to the same.
#[inline(always)]
pub(super) fn mix(word: u64) -> u64 {
    let word = (word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (word ^ (word >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

pub(super) fn seed() -> u64 {
    *SEED
}

/// A hash of each row of `columns`.
pub(crate) fn hash_rows(columns: &[Vector], rows: usize) -> Vec<u64> {
    hash_rows_from(seed(), columns, rows)
}

/// Hashes that have nothing in common with those of [`hash_rows`], or of another `round`.
pub(crate) fn hash_rows_anew(round: u64, columns: &[Vector], rows: usize) -> Vec<u64> {
    hash_rows_from(mix(!seed().wrapping_add(round)), columns, rows)
}

/// Hashes that are the same in every process, for estimates: a query's plan should not change by chance.
pub(crate) fn hash_rows_stably(columns: &[Vector], rows: usize) -> Vec<u64> {
    hash_rows_from(0x243f_6a88_85a3_08d3, columns, rows)
}

pub(super) fn hash_rows_from(seed: u64, columns: &[Vector], rows: usize) -> Vec<u64> {
    let mut hashes = vec![seed; rows];
    for column in columns {
        let nulls = column.validity().map(|valid| valid.not().positions()).unwrap_or_default();
        let before = kernels::gather(&hashes, &nulls);
        match as_ints(column) {
            Some(ints) => {
                with_lanes!(ints, values => kernels::update(&mut hashes, values, |hash, value| mix(hash ^ word_of(value, seed))))
            }
            None => kernels::update(&mut hashes, &hash_values(seed, column), |hash, value| mix(hash ^ value)),
        }
        for (row, hash) in nulls.into_iter().zip(before) {
            hashes[row as usize] = mix(!hash.rotate_left(32));
        }
    }
    hashes
}

#[inline(always)]
fn word_of<T: Lane>(value: T, seed: u64) -> u64 {
    let low = value.to_i64();
    // Zero if the value fits 64 bits, and so it hashes as it would at any width.
    let excess = if size_of::<T>() > 8 { ((value.to_i128() >> 64) as i64 ^ (low >> 63)) as u64 } else { 0 };
    low as u64 ^ mix(excess ^ seed) ^ mix(seed)
}

/// Null slots get any hash.
pub(super) fn hash_values(seed: u64, column: &Vector) -> Vec<u64> {
    let state = FixedState::with_seed(seed);
    // With the same seed, the hash of a part could cancel that of the columns before it, whatever the seed.
    let within = mix(seed.rotate_left(17));
    match column.data() {
        Data::Bytes(strings) => {
            let hash = |bytes: &[u8]| {
                let mut hasher = state.build_hasher();
                hasher.write(bytes);
                hasher.finish()
            };
            strings.iter().map(hash).collect()
        }
        Data::Dictionary { codes, entries } if entries.len() <= column.len() => {
            kernels::gather(&hash_values(seed, entries), &codes.to_positions())
        }
        Data::Dictionary { .. } => hash_values(seed, &column.flatten()),
        Data::Constant(value) => vec![hash_values(seed, value)[0]; column.len()],
        Data::Struct(fields) => hash_rows_from(within, fields, column.len()),
        Data::List { spans, elements } => {
            let own = elements.take_spans(spans);
            let mut hashes = hash_rows_from(within, std::slice::from_ref(&own), own.len()).into_iter();
            spans
                .iter()
                .map(|span| hashes.by_ref().take(span.len()).fold(within, |all, next| mix(all.rotate_left(5) ^ next)))
                .collect()
        }
        Data::Bool(_) | Data::Int(_) | Data::Float(_) => {
            hash_rows_from(seed, std::slice::from_ref(column), column.len())
        }
    }
}
