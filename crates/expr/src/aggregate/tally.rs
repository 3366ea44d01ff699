//! The distinct values of each group, with how often each came and where first. A null is a value like any other.

use std::collections::hash_map::Entry;

use dunnart_vector::{Buffer, Data, DataType, Ints, Result, Storage, Value, Vector, Width};
use foldhash::HashMap;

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

/// Takes structs of a value and its position, or its own partial results.
pub(super) struct Tally {
    merges: bool,
    /// From a group, whether the value is null, and its word, to a place in `counts` and `firsts`.
    places: HashMap<(u32, bool, i64), u32>,
    values: Buckets,
    owners: Vec<u32>,
    counts: Vec<i64>,
    firsts: Vec<i64>,
    words: Words,
    ty: DataType,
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
                    dunnart_kernels::gather(&self.of(entries, ty), &codes.to_positions()).into()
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
        let (ty, places, words) = (fields[VALUE].ty.clone(), HashMap::default(), Words::default());
        let (owners, counts, firsts) = Default::default();
        Self { merges, places, values: Buckets::new(ty.clone()), owners, counts, firsts, words, ty }
    }
}

impl Accumulator for Tally {
    fn update(&mut self, grouping: &Grouping, _: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        let (rows, owners) = if self.merges { unnested(grouping, arg)? } else { present(grouping, arg) };
        let longs = |at| member(&rows, at).ints().to::<i64>();
        let (counts, firsts) = if self.merges { (Some(longs(COUNT)), longs(FIRST)) } else { (None, longs(1)) };
        let values = member(&rows, VALUE);
        let (words, known, mut new_rows) = (self.words.of(&values, &self.ty), self.owners.len(), Vec::new());
        for (row, ((&group, &word), &first)) in owners.iter().zip(words.iter()).zip(firsts.iter()).enumerate() {
            let (is_null, count) = (!values.is_valid(row), counts.as_ref().map_or(1, |counts| counts[row]));
            match self.places.entry((group, is_null, if is_null { 0 } else { word })) {
                Entry::Occupied(place) => {
                    let place = *place.get() as usize;
                    self.counts[place] += count;
                    self.firsts[place] = self.firsts[place].min(first);
                }
                Entry::Vacant(place) => {
                    place.insert(self.owners.len() as u32);
                    self.owners.push(group);
                    self.counts.push(count);
                    self.firsts.push(first);
                    new_rows.push(row as u32);
                }
            }
        }
        self.values.add(&values.take(&new_rows), &self.owners[known..])
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<Vector> {
        let Self { mut values, owners, counts, firsts, places, words, .. } = *self;
        drop((places, words));
        let (spans, values) = values.take(groups)?;
        let mut fields = vec![values];
        for numbers in [counts, firsts] {
            let mut buckets = Buckets::new(DataType::Int64);
            buckets.add(&Ints::narrow(numbers).into(), &owners)?;
            fields.push(buckets.take(groups)?.1);
        }
        Ok(Vector::list(spans, Vector::structure(fields, owners.len())))
    }

    fn bytes(&self) -> usize {
        let numbered = self.words.strings.capacity() + self.words.others.capacity();
        // A value that was numbered is held twice.
        let values = self.values.bytes() * if numbered > 0 { 2 } else { 1 };
        25 * self.places.capacity() + 20 * self.owners.capacity() + 48 * numbered + values
    }
}
