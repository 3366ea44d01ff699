//! How a worker treats keys that are too many for the cache.
//!
//! A table that fits the cache catches the keys that are popular or come close together, and the merge deals with the
//! rest faster than one large table could. That stops paying once the same keys come out again and again.

use dunnart_kernels as kernels;
use dunnart_vector::Vector;
use foldhash::HashSet;

use crate::key::hash_rows;

/// A hash table of more groups than this would leave the cache with its next batch.
pub(super) const GROUPS_IN_CACHE: usize = 48 << 10;

/// How many rows go round a table that was of little use, before one is tried again.
const ROWS_TO_PASS: usize = 16 * GROUPS_IN_CACHE;

/// One key in two to this power is sampled, to estimate how many there are.
const SAMPLE_BITS: u32 = 8;

#[derive(Default)]
pub(super) struct Habit {
    /// Of all partial results so far.
    rows: usize,
    sampled_keys: HashSet<u64>,
    rows_to_pass: usize,
    keeps_growing: bool,
}

impl Habit {
    /// Whether the table is left to grow, and no longer emptied whenever it is full.
    pub(super) fn keeps_growing(&self) -> bool {
        self.keeps_growing
    }

    /// Whether rows go round the table.
    pub(super) fn passes(&self) -> bool {
        self.rows_to_pass > 0 && !self.keeps_growing
    }

    /// Takes in the keys of a partial result, which `rows_seen` rows were reduced to.
    pub(super) fn note(&mut self, keys: &[Vector], rows_seen: usize) {
        let groups = keys[0].len();
        let hashes = hash_rows(keys, groups);
        let sampled = kernels::test(&hashes, |hash| hash >> (64 - SAMPLE_BITS) == 0);
        self.sampled_keys.extend(kernels::compress(&hashes, &sampled));
        self.rows += groups;
        self.keeps_growing = self.rows > GROUPS_IN_CACHE + 3 * (self.sampled_keys.len() << SAMPLE_BITS);
        self.rows_to_pass = match self.rows_to_pass {
            0 if 2 * rows_seen < 3 * groups => ROWS_TO_PASS,
            left => left.saturating_sub(rows_seen),
        };
    }
}
