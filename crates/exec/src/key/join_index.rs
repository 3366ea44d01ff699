//! Maps the keys of a join's build side to slots. It is made once all the rows are known, so their bounds are exact.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_kernels::{self as kernels, prefetch};
use dunnart_vector::{Data, Mask, Reservation, Result, Vector};

use super::bitmap::Bitmap;
use super::dealt::Dealt;
use super::hash::{mix, seed};
use super::join_rows::row_of_each_slot;
use super::packing::{NO_KEY, Packing};
use super::shared::{settled, shared};
use super::{BUILD_CHUNK, JoinRows, NONE, PREFETCH_DISTANCE, equal_rows};
use crate::execution::{Scope, ranges};

/// Ranks cost a pass over the bitmap, which a hash table beats when keys are sparser than this.
const MOST_BITS_PER_KEY: u64 = 512;

enum Form {
    /// Every word up to the span is a key, and is its own slot.
    Full,
    /// A key's slot is its rank.
    Ranked { bitmap: Arc<Bitmap>, ranks: Vec<u32> },
    /// A key's slot is its place in an open-addressed table.
    Table(Vec<u64>),
}

/// Each distinct key of the build side has a slot of its own.
pub(crate) struct JoinIndex {
    pub(super) packing: Packing,
    form: Form,
    pub(super) distinct: usize,
    /// If words are hashes: the build side's keys, and for each slot a row that has its key.
    witnesses: Option<(Arc<[Vector]>, Vec<u32>)>,
    memory: Reservation,
}

impl JoinIndex {
    /// With `needs_pairs`, it also lists the rows of each slot.
    pub(crate) async fn build(
        scope: &Scope,
        keys: &Arc<[Vector]>,
        rows: usize,
        nulls_match: &[bool],
        needs_pairs: bool,
    ) -> Result<(Arc<Self>, Option<JoinRows>)> {
        let mut packing = Packing::choose(scope, keys, nulls_match).await?;
        let (index, dealt) = loop {
            let (index, dealt) = Self::of_words(scope, keys, rows, packing.clone()).await?;
            let Packing::Hashed { seed, .. } = &mut packing else { break (Arc::new(index), dealt) };
            match index.with_witnesses(scope, keys, &dealt).await? {
                Some(index) => break (index, dealt),
                None => *seed = mix(*seed ^ 1),
            }
        };
        let rows = if needs_pairs { Some(JoinRows::build(scope, &index, &dealt).await?) } else { None };
        Ok((index, rows))
    }

    /// `None` in the rare case that two keys share a hash.
    async fn with_witnesses(
        mut self,
        scope: &Scope,
        keys: &Arc<[Vector]>,
        dealt: &Arc<Dealt>,
    ) -> Result<Option<Arc<Self>>> {
        self.memory.grow(self.slot_count() * 4)?;
        let index = Arc::new(self);
        let witnesses = Some((Arc::clone(keys), row_of_each_slot(scope, &index, dealt).await?));
        let index = Arc::new(Self { witnesses, ..Arc::into_inner(index).expect("the tasks have ended") });
        if index.distinct == dealt.keyed {
            return Ok(Some(index));
        }
        let (checked, chunks, keys) = (Arc::clone(&index), ranges(keys[0].len(), BUILD_CHUNK), Arc::clone(keys));
        let count_found = move |range| Ok(Self::found(&checked.slots_within(&keys, range)).count());
        let found: usize = scope.map(chunks.collect(), count_found).await?.into_iter().sum();
        Ok((found == dealt.keyed).then_some(index))
    }

    async fn of_words(
        scope: &Scope,
        keys: &Arc<[Vector]>,
        rows: usize,
        packing: Packing,
    ) -> Result<(Self, Arc<Dealt>)> {
        let (span, mut memory) = (packing.span(), scope.budget().reservation("a join's index"));
        let words = {
            let (packing, keys) = (packing.clone(), Arc::clone(keys));
            move |range: Range<usize>| packing.words(&slice_each(&keys, &range), range.len())
        };
        let (form, distinct, dealt) =
            if span <= (rows as u64 * MOST_BITS_PER_KEY).max(1 << 18).min(Bitmap::most_span(scope)) {
                let (bitmap, dealt) = Bitmap::build(scope, span, rows, words).await?;
                let (distinct, bitmap) = (bitmap.len, Arc::new(bitmap));
                if distinct as u64 == span + 1 {
                    (Form::Full, distinct, dealt)
                } else {
                    memory.grow(bitmap.words.len() * 4)?;
                    (Form::Ranked { ranks: bitmap.ranks(scope).await?, bitmap }, distinct, dealt)
                }
            } else {
                let capacity = (rows * 2).next_power_of_two().max(16);
                memory.grow(capacity * 8)?;
                let dealt =
                    Dealt::new(scope, (rows, words), (capacity, move |words: &[u64]| homes(words, capacity))).await?;
                let (table, distinct) = build_table(scope, capacity, &dealt).await?;
                (Form::Table(table), distinct, dealt)
            };
        Ok((Self { packing, form, distinct, witnesses: None, memory }, dealt))
    }

    /// Whether greater words have greater slots, with none left unused.
    pub(super) fn is_ordered(&self) -> bool {
        !matches!(self.form, Form::Table(_))
    }

    pub(crate) fn slot_count(&self) -> usize {
        if let Form::Table(table) = &self.form { table.len() } else { self.distinct }
    }

    pub(super) fn bitmap(&self) -> Option<&Arc<Bitmap>> {
        if let Form::Ranked { bitmap, .. } = &self.form { Some(bitmap) } else { None }
    }

    /// The slot of each row's key, or `NONE`.
    pub(crate) fn slots(&self, keys: &[Vector], rows: usize) -> Vec<u32> {
        if let ([key], Some(_)) = (keys, &self.witnesses)
            && let Data::Dictionary { codes, entries } = key.data()
            && 2 * entries.len() <= rows
        {
            // Each entry is hashed and checked once, and so is one of the nulls.
            let of_entries = self.slots(std::slice::from_ref(entries), entries.len());
            let mut slots = kernels::gather(&of_entries, &codes.to_positions());
            let (nulls, mut of_null) = (key.validity().map(Mask::not), None);
            for row in nulls.iter().flat_map(Mask::ones) {
                slots[row] = *of_null.get_or_insert_with(|| self.slots_within(keys, row..row + 1)[0]);
            }
            return slots;
        }
        let mut slots = self.slots_of_words(&self.packing.words(keys, rows));
        if let Some((own_keys, witnesses)) = &self.witnesses {
            let found = Self::found(&slots).positions();
            let own_rows = kernels::gather(witnesses, &kernels::gather(&slots, &found));
            for (key, own) in keys.iter().zip(own_keys.iter()) {
                let differing = equal_rows(&key.take(&found), &own.take(&own_rows)).not();
                differing.ones().for_each(|at| slots[found[at] as usize] = NONE);
            }
        }
        slots
    }

    pub(super) fn slots_of_words(&self, words: &[u64]) -> Vec<u32> {
        match &self.form {
            Form::Full => kernels::map(words, |word| word as u32),
            Form::Ranked { bitmap, ranks } => bitmap.rank_each(ranks, words),
            Form::Table(table) => find_each(table, words),
        }
    }

    /// As [`Self::slots`], for some rows of the build side.
    pub(crate) fn slots_within(&self, keys: &[Vector], range: Range<usize>) -> Vec<u32> {
        self.slots(&slice_each(keys, &range), range.len())
    }

    /// Which of `slots` are not `NONE`.
    pub(crate) fn found(slots: &[u32]) -> Mask {
        Mask::test(slots, |slot| slot != NONE)
    }
}

fn slice_each(keys: &[Vector], range: &Range<usize>) -> Vec<Vector> {
    keys.iter().map(|key| key.slice(range.clone())).collect()
}

/// Where the search for each word starts.
fn homes(words: &[u64], capacity: usize) -> Vec<u32> {
    let (seed, shift) = (seed(), 64 - capacity.trailing_zeros());
    kernels::map(words, move |word| (mix(word ^ seed) >> shift) as u32)
}

/// Gives the table, and how many keys it holds.
async fn build_table(scope: &Scope, capacity: usize, dealt: &Arc<Dealt>) -> Result<(Vec<u64>, usize)> {
    let table = shared(scope, capacity, NO_KEY).await?;
    let target = Arc::clone(&table);
    let add = move |words: &[u64], _: &[u32]| {
        let (table, homes, mut added) = (target.as_slice(), homes(words, capacity), 0);
        for (row, &word) in words.iter().enumerate() {
            prefetch(table, homes.get(row + PREFETCH_DISTANCE).copied().unwrap_or(0) as usize);
            let mut at = homes[row] as usize;
            loop {
                match table[at].load(Relaxed) {
                    held if held == word => break,
                    // A search may run on into the stretch of another task.
                    NO_KEY => added += usize::from(table[at].compare_exchange(NO_KEY, word, Relaxed, Relaxed).is_ok()),
                    _ => at = (at + 1) & (capacity - 1),
                }
            }
        }
        added
    };
    let distinct = dealt.visit(scope, add).await?;
    Ok((settled(table), distinct))
}

fn find_each(table: &[u64], words: &[u64]) -> Vec<u32> {
    let mut places = homes(words, table.len());
    // Most keys lie at home, and a loop without branches keeps many cache misses in flight.
    let at_home = kernels::gather(table, &places);
    let elsewhere = kernels::test_pairs(&at_home, words, |held, word| (held != word) & (held != NO_KEY));
    kernels::update(&mut places, &at_home, |place, held| if held == NO_KEY { NONE } else { place });
    for row in kernels::positions(&elsewhere) {
        let (word, place) = (words[row as usize], &mut places[row as usize]);
        let mut at = *place as usize;
        *place = loop {
            at = (at + 1) & (table.len() - 1);
            match table[at] {
                NO_KEY => break NONE,
                held if held == word => break at as u32,
                _ => {}
            }
        };
    }
    places
}
