//! A growing hash table from hashes to dense slots. The keys themselves are kept by its owner.

use dunnart_kernels::prefetch;
use dunnart_vector::Mask;

use super::{NONE, PREFETCH_DISTANCE};

#[derive(Clone, Copy)]
struct Entry {
    /// The high half of the hash. It places the entry, so growing needs no key, and it screens out other keys.
    tag: u32,
    slot: u32,
}

const ROOMY_ENTRIES: usize = 1 << 16;

const VACANT: Entry = Entry { tag: 0, slot: NONE };

#[derive(Default)]
pub(super) struct SlotTable {
    /// A power of two, at most half of them taken.
    entries: Vec<Entry>,
    shift: u32,
    len: usize,
    /// Whether most keys of the last batch were new.
    is_filling: bool,
}

/// The keys of a table's slots, and those of a batch of rows.
pub(super) trait Keys {
    /// Where each row has the key of its slot.
    fn are_at(&self, slots: &[u32]) -> Mask;

    fn is_at(&self, row: usize, slot: usize) -> bool;

    /// Gives the next slot the key of `row`.
    fn add(&mut self, row: usize);
}

impl SlotTable {
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.entries)
    }

    /// An empty table that is as large.
    pub(super) fn successor(&self) -> Self {
        Self { entries: vec![VACANT; self.entries.len()], shift: self.shift, len: 0, is_filling: true }
    }

    fn make_room(&mut self, extra: usize) {
        let needed = ((self.len + extra) * 2).max(16);
        if needed <= self.entries.len() {
            return;
        }
        // Probes seldom collide in a sparse table, and a small one costs little to clear.
        let capacity = (needed * 2).min(ROOMY_ENTRIES).max(needed).next_power_of_two();
        let old = std::mem::replace(&mut self.entries, vec![VACANT; capacity]);
        self.shift = 32 - capacity.trailing_zeros();
        for entry in old.into_iter().filter(|entry| entry.slot != NONE) {
            let mut at = (entry.tag >> self.shift) as usize;
            while self.entries[at].slot != NONE {
                at = (at + 1) & (capacity - 1);
            }
            self.entries[at] = entry;
        }
    }

    /// The slot of each row. New keys get theirs in order of first appearance.
    ///
    /// Finding a key takes a miss in the table and then one or two among the keys. Going by the tags first, and then
    /// comparing the keys of a whole batch, keeps many of those misses in flight at once.
    pub(super) fn find_or_add(&mut self, hashes: &[u64], keys: &mut impl Keys) -> Vec<u32> {
        self.make_room(hashes.len());
        let before = self.len;
        let slots = if before == 0 || self.is_filling {
            let find = |(row, &hash)| {
                self.prefetch(hashes, row);
                self.find_or_add_one(hash, row, keys)
            };
            hashes.iter().enumerate().map(find).collect()
        } else {
            let mut slots = self.guess(hashes);
            keys.are_at(&slots).not().ones().for_each(|row| slots[row] = self.find_or_add_one(hashes[row], row, keys));
            slots
        };
        self.is_filling = 4 * (self.len - before) > 3 * hashes.len();
        slots
    }

    /// For a key that is not there, any slot will do.
    fn guess(&self, hashes: &[u64]) -> Vec<u32> {
        let entries = self.entries.as_slice();
        let guess = |(row, &hash): (usize, &u64)| {
            self.prefetch(hashes, row);
            let mut at = self.home(hash);
            while (entries[at].tag != (hash >> 32) as u32) & (entries[at].slot != NONE) {
                at = (at + 1) & (entries.len() - 1);
            }
            if entries[at].slot == NONE { 0 } else { entries[at].slot }
        };
        hashes.iter().enumerate().map(guess).collect()
    }

    #[inline(always)]
    fn find_or_add_one(&mut self, hash: u64, row: usize, keys: &mut impl Keys) -> u32 {
        let (tag, last, mut at) = ((hash >> 32) as u32, self.entries.len() - 1, self.home(hash));
        loop {
            let entry = &mut self.entries[at];
            if entry.slot == NONE {
                *entry = Entry { tag, slot: self.len as u32 };
                self.len += 1;
                keys.add(row);
                return entry.slot;
            }
            if entry.tag == tag && keys.is_at(row, entry.slot as usize) {
                return entry.slot;
            }
            at = (at + 1) & last;
        }
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32 >> self.shift) as usize
    }

    #[inline(always)]
    fn prefetch(&self, hashes: &[u64], row: usize) {
        prefetch(&self.entries, self.home(hashes.get(row + 2 * PREFETCH_DISTANCE).copied().unwrap_or(0)));
    }
}
