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

const VACANT: Entry = Entry { tag: 0, slot: NONE };

#[derive(Default)]
pub(super) struct SlotTable {
    /// A power of two, at most half of them taken.
    entries: Vec<Entry>,
    shift: u32,
    len: usize,
}

impl SlotTable {
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.entries)
    }

    fn make_room(&mut self, extra: usize) {
        let needed = ((self.len + extra) * 2).max(16);
        if needed <= self.entries.len() {
            return;
        }
        let capacity = needed.next_power_of_two();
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

    /// The slots of the keys that are there already, and the other rows, which are left to [`Self::find_or_add`].
    ///
    /// Finding a key takes a miss in the table and then one or two among the keys. Going by the tags first, and having
    /// `verify` compare a whole batch, keeps many of those misses in flight at once.
    pub(super) fn find_each(&mut self, hashes: &[u64], verify: impl FnOnce(&[u32]) -> Mask) -> (Vec<u32>, Vec<u32>) {
        self.make_room(hashes.len());
        if self.len == 0 {
            return (vec![0; hashes.len()], (0..hashes.len() as u32).collect());
        }
        let (entries, shift) = (self.entries.as_slice(), self.shift);
        let home = |hash: u64| (hash >> 32 >> shift) as usize;
        let guess = |(row, &hash): (usize, &u64)| {
            prefetch(entries, home(hashes.get(row + 2 * PREFETCH_DISTANCE).copied().unwrap_or(0)));
            let mut at = home(hash);
            while (entries[at].tag != (hash >> 32) as u32) & (entries[at].slot != NONE) {
                at = (at + 1) & (entries.len() - 1);
            }
            // Any slot will do for a key that is not there.
            if entries[at].slot == NONE { 0 } else { entries[at].slot }
        };
        let slots: Vec<u32> = hashes.iter().enumerate().map(guess).collect();
        let others = verify(&slots).not().positions();
        (slots, others)
    }

    /// The slot with this hash that `is_key` accepts, or else the next free one, and whether it is new.
    #[inline(always)]
    pub(super) fn find_or_add(&mut self, hash: u64, is_key: impl Fn(usize) -> bool) -> (u32, bool) {
        let tag = (hash >> 32) as u32;
        let last = self.entries.len() - 1;
        let mut at = (tag >> self.shift) as usize;
        loop {
            let entry = &mut self.entries[at];
            if entry.slot == NONE {
                *entry = Entry { tag, slot: self.len as u32 };
                self.len += 1;
                return (entry.slot, true);
            }
            if entry.tag == tag && is_key(entry.slot as usize) {
                return (entry.slot, false);
            }
            at = (at + 1) & last;
        }
    }
}
