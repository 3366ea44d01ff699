//! The distinct values of each group, with how often each came and where first. A null is a value like any other.

use std::hash::BuildHasher;

use dunnart_kernels as kernels;
use dunnart_vector::{Buffer, Data, DataType, Ints, Result, Storage, Value, Vector, Width};
use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::collect::{Buckets, present, unnested};
use super::{Accumulator, Grouping, argument};
use crate::call::type_bounds;
use crate::compare::keys;
use crate::lists::member;
use crate::ordering::ordering_keys;

/// The fields of the structs of a result.
pub(super) const VALUE: usize = 0;
pub(super) const COUNT: usize = 1;
pub(super) const FIRST: usize = 2;

const STRETCH: usize = 1024;

/// Takes structs of a value and its position, or its own partial results.
pub(super) struct Tally {
    merges: bool,
    counters: Counters,
    values: Buckets,
    words: Words,
    ty: DataType,
}

/// A group, and a value by its word.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    word: i64,
    group: u32,
    is_null: bool,
}

#[derive(Clone, Copy)]
struct Counter {
    key: Key,
    count: i64,
    first: i64,
}

/// A hash table of its own, as one that is larger than the cache must be told what the next rows will ask for.
#[derive(Default)]
struct Counters {
    /// In the order of their coming. Blocks never move, as fresh memory is most of what a new key costs.
    blocks: Vec<Vec<Counter>>,
    len: usize,
    /// Zero, or the high half of a hash above one more than a counter's place. At most two in three are taken.
    slots: Vec<u64>,
    hasher: RandomState,
}

impl Counters {
    const HIGH_HALF: u64 = u64::MAX << 32;
    const BLOCK: usize = 1 << 10;

    /// The block of a slot's counter, and its place there.
    #[inline]
    fn place(slot: u64) -> (usize, usize) {
        let place = (slot as u32).saturating_sub(1) as usize;
        (place / Self::BLOCK, place % Self::BLOCK)
    }

    #[inline]
    fn tag(&self, Key { word, group, is_null }: Key) -> u64 {
        self.hasher.hash_one((word, u64::from(group) << 1 | u64::from(is_null))) & Self::HIGH_HALF
    }

    /// Where the search for a tag starts. Homes ascend with tags, so growing walks both tables in order.
    #[inline]
    fn home(&self, tag: u64) -> usize {
        ((u128::from(tag & Self::HIGH_HALF) * self.slots.len() as u128) >> 64) as usize
    }

    /// The first slot from a tag's home on that is empty or `is_sought`.
    #[inline]
    fn find(&self, tag: u64, is_sought: impl Fn(u64) -> bool) -> usize {
        let mut at = self.home(tag);
        while self.slots[at] != 0 && !is_sought(self.slots[at]) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    fn reserve(&mut self, more: usize) {
        let size = (3 * (self.len + more) / 2 + 1).next_power_of_two();
        if size > self.slots.len() {
            for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&slot| slot != 0) {
                let at = self.find(slot, |_| false);
                self.slots[at] = slot;
            }
        }
    }

    /// Gives the rows whose keys are new.
    fn add(&mut self, rows: &[Counter]) -> Vec<u32> {
        const AHEAD: usize = 16;
        self.reserve(rows.len());
        let (tags, mut new_rows): (Vec<u64>, _) = (rows.iter().map(|row| self.tag(row.key)).collect(), Vec::new());
        for (nth, (row, &tag)) in rows.iter().zip(&tags).enumerate() {
            if let Some(&later) = tags.get(nth + 2 * AHEAD) {
                kernels::prefetch(&self.slots, self.home(later));
                let (block, within) = Self::place(self.slots[self.home(tags[nth + AHEAD])]);
                self.blocks.get(block).into_iter().for_each(|block| kernels::prefetch(block, within));
            }
            let at = self.find(tag, |slot| {
                let (block, within) = Self::place(slot);
                slot & Self::HIGH_HALF == tag && self.blocks[block][within].key == row.key
            });
            if self.slots[at] == 0 {
                if self.len.is_multiple_of(Self::BLOCK) {
                    self.blocks.push(Vec::with_capacity(Self::BLOCK));
                }
                self.blocks[self.len / Self::BLOCK].push(*row);
                self.len += 1;
                self.slots[at] = tag | self.len as u64;
                new_rows.push(nth as u32);
            } else {
                let (block, within) = Self::place(self.slots[at]);
                let known = &mut self.blocks[block][within];
                (known.count, known.first) = (known.count + row.count, known.first.min(row.first));
            }
        }
        new_rows
    }
}

/// Numbers the values that do not fit 64 bits.
#[derive(Default)]
struct Words {
    strings: HashMap<Box<[u8]>, i64>,
    others: HashMap<Value, i64>,
}

impl Words {
    /// Equal exactly where the values are.
    fn of(&mut self, values: &Vector, ty: &DataType) -> Buffer<i64> {
        match ty.storage() {
            Storage::Bool | Storage::Int | Storage::Float if type_bounds(ty).width() < Width::I128 => keys(values).to(),
            Storage::Bytes => match values.data() {
                Data::Dictionary { codes, entries } if entries.len() < values.len() => {
                    kernels::gather(&self.of(entries, ty), &codes.to_positions()).into()
                }
                _ => values.strings().iter().map(|bytes| self.of_string(bytes)).collect::<Vec<_>>().into(),
            },
            _ => {
                let number = |value| {
                    let next = self.others.len() as i64;
                    *self.others.entry(value).or_insert(next)
                };
                ordering_keys(values, ty).values().map(number).collect::<Vec<_>>().into()
            }
        }
    }

    fn of_string(&mut self, bytes: &[u8]) -> i64 {
        self.strings.get(bytes).copied().unwrap_or_else(|| {
            let next = self.strings.len() as i64;
            self.strings.insert(bytes.into(), next);
            next
        })
    }
}

impl Tally {
    pub fn new(ty: &DataType, merges: bool) -> Self {
        let Some(DataType::Struct(fields)) = ty.element() else { panic!("a tally is a list of structs") };
        let (ty, (counters, words)) = (fields[VALUE].ty.clone(), Default::default());
        Self { merges, counters, values: Buckets::new(ty.clone()), words, ty }
    }
}

impl Accumulator for Tally {
    fn update(&mut self, grouping: &Grouping, _: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        let (rows, owners) = if self.merges { unnested(grouping, arg)? } else { present(grouping, arg) };
        let longs = |at| member(&rows, at).ints().to::<i64>();
        let (counts, firsts) = if self.merges { (Some(longs(COUNT)), longs(FIRST)) } else { (None, longs(1)) };
        let values = member(&rows, VALUE);
        let words = self.words.of(&values, &self.ty);
        let counter = |row: usize| {
            let is_null = !values.is_valid(row);
            let key = Key { word: if is_null { 0 } else { words[row] }, group: owners[row], is_null };
            Counter { key, count: counts.as_ref().map_or(1, |counts| counts[row]), first: firsts[row] }
        };
        // A few rows at a time keep the table no larger than its keys need.
        let (mut new_rows, mut stretch) = (Vec::new(), Vec::new());
        for start in (0..owners.len()).step_by(STRETCH) {
            stretch.clear();
            stretch.extend((start..owners.len().min(start + STRETCH)).map(counter));
            new_rows.extend(self.counters.add(&stretch).iter().map(|row| start as u32 + row));
        }
        self.values.add(&values.take(&new_rows), &kernels::gather(&owners, &new_rows))
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<Vector> {
        let Self { mut values, counters: Counters { blocks, len, slots, .. }, words, .. } = *self;
        drop((slots, words));
        let (spans, values) = values.take(groups)?;
        // The counters go where their values went.
        let (mut next, mut counts, mut firsts) = (spans.starts().to_vec(), vec![0; len], vec![0; len]);
        for Counter { key, count, first } in blocks.into_iter().flatten() {
            let place = &mut next[key.group as usize];
            (counts[*place as usize], firsts[*place as usize]) = (count, first);
            *place += 1;
        }
        let fields = vec![values, Ints::narrow(counts).into(), Ints::narrow(firsts).into()];
        Ok(Vector::list(spans, Vector::structure(fields, len)))
    }

    fn bytes(&self) -> usize {
        let numbered = self.words.strings.capacity() + self.words.others.capacity();
        // A value that was numbered is held twice.
        let values = self.values.bytes() * if numbered > 0 { 2 } else { 1 };
        8 * self.counters.slots.len() + size_of::<Counter>() * self.counters.len + 48 * numbered + values
    }
}
