//! Numbers the distinct keys of a growing set of rows, in order of first appearance.

use std::sync::Arc;

use dunnart_kernels::{self as kernels, Lane};
use dunnart_vector::{Batch, Code, DataType, Error, Ints, Mask, Result, Storage, Vector, float_of_key};

use super::composite::Composite;
use super::hash::{mix, seed};
use super::layout::{Coded, Layout};
use super::slot_table::{Keys, SlotTable};
use super::{Interner, NONE, as_ints};
use crate::execution::ranges;

/// Up to this many groups, a masked pass for each beats scattering the rows.
const FEW_GROUPS: usize = 10;

/// The widest key that indexes an array directly.
const MOST_DIRECT_BITS: u32 = 22;

/// How many groups are put back at a time, so that what is worked on stays in the cache.
const REPACK_ROWS: usize = 4096;

/// Which group each row of a batch belongs to.
pub(crate) enum Groups {
    Few(Vec<(u32, Mask)>),
    Slots(Vec<u32>),
}

pub struct GroupIndex {
    types: Arc<[DataType]>,
    coders: Vec<Coder>,
    layout: Layout,
    /// The packed key of each group, a word at a time.
    keys: Vec<Vec<i64>>,
    slots: Slots,
    /// A direct array is worth clearing only if this many rows will use it.
    expected_rows: usize,
}

/// How a column's values become integers.
enum Coder {
    AsThemselves,
    Strings(Box<Interner>),
    /// For nested values, and integers that range over more than 64 bits.
    Composite(Box<Composite>),
}

impl Coder {
    /// How many values it has numbered.
    fn len(&self) -> usize {
        match self {
            Self::AsThemselves => 0,
            Self::Strings(interner) => interner.len(),
            Self::Composite(values) => values.len(),
        }
    }
}

enum Slots {
    Direct(Vec<u32>),
    Hashed(SlotTable),
}

impl GroupIndex {
    pub fn new(types: Arc<[DataType]>, expected_rows: usize) -> Self {
        let coder = |ty: &DataType| match ty.storage() {
            Storage::Bytes => Coder::Strings(Box::default()),
            Storage::List | Storage::Struct => Coder::Composite(Box::new(Composite::new(ty, expected_rows))),
            Storage::Bool | Storage::Int | Storage::Float => Coder::AsThemselves,
        };
        Self {
            coders: types.iter().map(coder).collect(),
            layout: Layout::new(types.len()),
            keys: vec![Vec::new()],
            slots: Slots::Hashed(SlotTable::default()),
            types,
            expected_rows,
        }
    }

    /// An empty index for `expected_rows` more of the same keys. It starts out at the size that this one grew to.
    pub(crate) fn successor(&self, expected_rows: usize) -> Self {
        let mut next = Self { layout: self.layout.successor(), ..Self::new(Arc::clone(&self.types), expected_rows) };
        for (next, coder) in next.coders.iter_mut().zip(&self.coders) {
            if let Coder::Strings(interner) = coder {
                *next = Coder::Strings(Box::new(interner.successor()));
            }
        }
        if let Slots::Hashed(table) = &self.slots {
            next.slots = Slots::Hashed(table.successor());
        }
        next
    }

    pub fn len(&self) -> usize {
        self.keys[0].len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether finding a key goes through a hash table, for the whole key or for one of its columns.
    pub(crate) fn is_hashed(&self) -> bool {
        matches!(self.slots, Slots::Hashed(_)) || self.coders.iter().any(|coder| coder.len() * 2 > self.len())
    }

    pub fn bytes(&self) -> usize {
        let coders = self.coders.iter().map(|coder| match coder {
            Coder::AsThemselves => 0,
            Coder::Strings(interner) => interner.bytes(),
            Coder::Composite(values) => values.bytes(),
        });
        let slots = match &self.slots {
            Slots::Direct(slots) => size_of_val(&**slots),
            Slots::Hashed(table) => table.bytes(),
        };
        coders.sum::<usize>() + slots + self.keys.len() * self.keys[0].capacity() * 8
    }

    /// Finds the group of each row, and adds those that are new.
    pub(crate) fn assign(&mut self, columns: &[Vector], rows: usize) -> Result<Groups> {
        if self.len() + rows >= i32::MAX as usize {
            return Err(Error::new(Code::LimitExceeded, "an aggregation has more than 2^31 groups in one partition"));
        }
        let mut coded = Vec::with_capacity(columns.len());
        for (at, column) in columns.iter().enumerate() {
            coded.push(Coded { values: self.code(at, column)?, validity: column.validity().cloned() });
        }
        if let Some(before) = self.layout.admit(&coded, self.len() > 1024) {
            self.repack(&before.unpack(&self.keys));
        }
        let few = match self.layout.bits {
            _ if self.len() > FEW_GROUPS => None,
            0..=8 => self.masks::<i8>(&coded, rows),
            9..=32 => self.masks::<i32>(&coded, rows),
            33..=64 => self.masks::<i64>(&coded, rows),
            _ => None,
        };
        Ok(few.map_or_else(|| Groups::Slots(self.find_or_add(&coded, rows)), Groups::Few))
    }

    /// The group of each row. Those that are new are added.
    pub fn slots(&mut self, keys: &Batch) -> Result<Vec<u32>> {
        if keys.rows == 0 {
            return Ok(Vec::new());
        }
        Ok(match self.assign(&keys.columns, keys.rows)? {
            Groups::Slots(slots) => slots,
            Groups::Few(masks) => {
                let mut slots = vec![masks.first().map_or(0, |(slot, _)| *slot); keys.rows];
                masks.iter().skip(1).for_each(|(slot, rows)| rows.ones().for_each(|row| slots[row] = *slot));
                slots
            }
        })
    }

    /// The key columns, with a row for each group.
    pub fn finish(self) -> Result<Vec<Vector>> {
        if self.is_empty() {
            return Ok(self.types.iter().map(Vector::empty).collect());
        }
        let columns = self.layout.unpack(&self.keys).into_iter().zip(self.coders).zip(self.types.iter());
        columns.map(|((coded, coder), ty)| decode(coded, coder, ty)).collect()
    }

    fn code(&mut self, at: usize, column: &Vector) -> Result<Ints> {
        match &mut self.coders[at] {
            Coder::Strings(interner) => interner.intern(column),
            Coder::Composite(values) => values.number(column),
            Coder::AsThemselves => {
                let values = as_ints(column).expect("the coder follows the type");
                if self.layout.could_hold(at, values.bounds()) {
                    return Ok(values);
                }
                let mut groups = self.layout.unpack(&self.keys);
                let mut wide = Composite::new(&self.types[at], self.expected_rows);
                let so_far = Vector::from(groups[at].values.clone());
                groups[at].values = wide.number(&so_far)?;
                self.coders[at] = Coder::Composite(Box::new(wide));
                self.layout.forget(at);
                // No groups have no bounds, and the made-up ones would widen the fields of the other columns.
                if !self.is_empty() {
                    self.layout.admit(&groups, false);
                    self.repack(&groups);
                }
                self.code(at, column)
            }
        }
    }

    /// Puts the groups back under the present layout. They go in in order, and so keep their slots.
    fn repack(&mut self, groups: &[Coded]) {
        let (count, bits) = (self.len(), self.layout.bits);
        let direct = bits <= MOST_DIRECT_BITS && 1 << bits <= self.expected_rows.saturating_mul(4).max(1024);
        match &mut self.slots {
            slots if direct => *slots = Slots::Direct(vec![NONE; 1 << bits]),
            Slots::Hashed(_) if count == 0 => {}
            Slots::Hashed(table) => *table = table.successor(),
            slots => *slots = Slots::Hashed(SlotTable::default()),
        }
        self.keys = vec![Vec::new(); self.layout.words];
        for range in ranges(count, REPACK_ROWS) {
            self.find_or_add(&groups.iter().map(|column| column.slice(range.clone())).collect::<Vec<_>>(), range.len());
        }
    }

    /// `None` if some row is of a new group.
    fn masks<T: Lane>(&self, columns: &[Coded], rows: usize) -> Option<Vec<(u32, Mask)>> {
        let packed = self.layout.pack::<T>(0, columns, rows);
        let (mut masks, mut covered) = (Vec::with_capacity(self.len()), 0);
        for (slot, &key) in (0..).zip(&self.keys[0]) {
            let key = T::from_i64(key);
            let mask = Mask::test(&packed, move |own| own == key);
            let count = mask.count();
            covered += count;
            masks.extend((count > 0).then_some((slot, mask)));
        }
        (covered == rows).then_some(masks)
    }

    fn find_or_add(&mut self, columns: &[Coded], rows: usize) -> Vec<u32> {
        match &mut self.slots {
            Slots::Direct(slots) => {
                let packed: Vec<u32> = bytemuck::cast_vec(self.layout.pack::<i32>(0, columns, rows));
                find_or_add_direct(slots, &mut self.keys[0], &packed)
            }
            Slots::Hashed(table) => {
                let packed: Vec<_> = (0..self.layout.words).map(|word| self.layout.pack(word, columns, rows)).collect();
                find_or_add_hashed(table, &mut self.keys, &packed)
            }
        }
    }
}

fn find_or_add_direct(slots: &mut [u32], keys: &mut Vec<i64>, packed: &[u32]) -> Vec<u32> {
    // A loop without branches keeps many cache misses in flight. Only rows of new groups are looked at again.
    let mut found = kernels::gather(slots, packed);
    for row in kernels::positions(&kernels::test(&found, |slot| slot == NONE)) {
        let key = packed[row as usize];
        let slot = &mut slots[key as usize];
        if *slot == NONE {
            *slot = keys.len() as u32;
            keys.push(key.into());
        }
        found[row as usize] = *slot;
    }
    found
}

fn find_or_add_hashed(table: &mut SlotTable, known: &mut [Vec<i64>], packed: &[Vec<i64>]) -> Vec<u32> {
    let mut hashes = vec![seed(); packed[0].len()];
    packed.iter().for_each(|word| kernels::update(&mut hashes, word, |hash, word| mix(hash ^ word as u64)));
    let mut words = Words { known, packed, added: Vec::with_capacity(hashes.len()) };
    let slots = table.find_or_add(&hashes, &mut words);
    let added = words.added;
    known
        .iter_mut()
        .zip(packed)
        .for_each(|(known, packed)| known.extend(added.iter().map(|&row| packed[row as usize])));
    slots
}

/// Packed keys, a word at a time. Those that are new stay in their batch until it is done.
struct Words<'a> {
    known: &'a [Vec<i64>],
    packed: &'a [Vec<i64>],
    added: Vec<u32>,
}

impl Keys for Words<'_> {
    fn are_at(&self, slots: &[u32]) -> Mask {
        let agree = |(known, packed): (&Vec<i64>, &Vec<i64>)| {
            Mask::from_words(kernels::test_pairs(&kernels::gather(known, slots), packed, |a, b| a == b), slots.len())
        };
        self.known.iter().zip(self.packed).map(agree).reduce(|all, word| all.and(&word)).expect("a key has a word")
    }

    #[inline]
    fn is_at(&self, row: usize, slot: usize) -> bool {
        match slot.checked_sub(self.known[0].len()) {
            Some(nth) => self.packed.iter().all(|packed| packed[self.added[nth] as usize] == packed[row]),
            None => self.known.iter().zip(self.packed).all(|(known, packed)| known[slot] == packed[row]),
        }
    }

    #[inline]
    fn add(&mut self, row: usize) {
        self.added.push(row as u32);
    }
}

fn decode(Coded { values, validity }: Coded, coder: Coder, ty: &DataType) -> Result<Vector> {
    let column = match (coder, ty.storage()) {
        (Coder::Strings(interner), _) => Vector::dictionary(values, Arc::new(interner.finish()?.into())),
        (Coder::Composite(numbered), _) => numbered.finish()?.take(&values.to_positions()),
        (Coder::AsThemselves, Storage::Bool) => Mask::test(&values.to::<i8>(), |value| value != 0).into(),
        (Coder::AsThemselves, Storage::Float) => kernels::map(&values.to::<i64>(), float_of_key).into(),
        (Coder::AsThemselves, _) => values.into(),
    };
    Ok(column.and_valid(validity))
}
