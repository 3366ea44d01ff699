//! How the columns of a group key are packed into words.

use std::ops::Range;

use dunnart_kernels::{self as kernels, Lane};
use dunnart_vector::{Bounds, Ints, Mask, with_lanes};

/// A key column as integers, whose bounds span less than 2^64.
pub(super) struct Coded {
    pub(super) values: Ints,
    pub(super) validity: Option<Mask>,
}

impl Coded {
    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        Self {
            values: self.values.slice(range.clone()),
            validity: self.validity.as_ref().map(|valid| valid.slice(range)),
        }
    }
}

/// Some bits of one word.
#[derive(Clone, Copy, Default)]
struct Place {
    word: usize,
    shift: u32,
}

/// A column is packed as its distance from `base`. A null has distance zero and a bit of its own.
#[derive(Clone, Copy, Default)]
struct Field {
    /// Of all values so far. The bits hold more than this, as headroom.
    seen: Option<Bounds>,
    nullable: bool,
    base: i128,
    bits: u32,
    place: Place,
    null_place: Place,
}

impl Field {
    fn largest(&self) -> u64 {
        ((1_u128 << self.bits) - 1) as u64
    }

    fn room(&self) -> Bounds {
        Bounds::new(self.base, self.base.saturating_add(self.largest().into()))
    }

    fn holds(&self, column: &Coded) -> bool {
        self.seen.is_some()
            && self.room().contains(column.values.bounds())
            && (self.nullable || column.validity.is_none())
    }
}

#[derive(Clone)]
pub(super) struct Layout {
    fields: Vec<Field>,
    pub(super) words: usize,
    /// How many bits are in use, counting every word but the last as full.
    pub(super) bits: u32,
}

impl Layout {
    pub(super) fn new(columns: usize) -> Self {
        Self { fields: vec![Field::default(); columns], words: 1, bits: 0 }
    }

    /// For no values yet, but with fields that start as wide as these.
    pub(super) fn successor(&self) -> Self {
        let fields = self.fields.iter().map(|field| Field { bits: field.bits, ..Field::default() });
        Self { fields: fields.collect(), words: 1, bits: 0 }
    }

    /// Whether one word could hold the column's values so far together with `bounds`.
    pub(super) fn could_hold(&self, column: usize, bounds: Bounds) -> bool {
        u64::try_from(self.fields[column].seen.map_or(bounds, |seen| seen.union(bounds)).span()).is_ok()
    }

    /// Forgets a column's range, as its values are about to be coded in another way.
    pub(super) fn forget(&mut self, column: usize) {
        self.fields[column] = Field::default();
    }

    /// Makes room for `columns`. If that moves any field it gives the layout as it was, so that keys can be repacked.
    /// With `headroom` an outgrown field at least doubles, which keeps repacking rare.
    pub(super) fn admit(&mut self, columns: &[Coded], headroom: bool) -> Option<Layout> {
        let fits = self.fields.iter().zip(columns).all(|(field, column)| field.holds(column));
        let before = (!fits).then(|| self.clone());
        for (field, column) in self.fields.iter_mut().zip(columns) {
            let bounds = column.values.bounds();
            let seen = field.seen.map_or(bounds, |seen| seen.union(bounds));
            if field.seen.is_none() || !field.room().contains(bounds) {
                let needed = u128::BITS - seen.span().leading_zeros();
                assert!(needed <= 64, "a wider column is numbered instead");
                let least = if headroom {
                    (field.bits + 1).min(64)
                } else if field.seen.is_none() {
                    field.bits
                } else {
                    0
                };
                field.bits = needed.max(least);
                let slack = (u128::from(field.largest()) - seen.span()) as i128;
                // Values that count up from zero, as codes do, will not go below it.
                field.base =
                    if seen.min >= 0 { (seen.min - slack / 2).max(0) } else { seen.min.saturating_sub(slack / 2) };
            }
            field.seen = Some(seen);
            field.nullable |= column.validity.is_some();
        }
        if !fits {
            self.place_fields();
        }
        before
    }

    fn place_fields(&mut self) {
        let mut next = Place::default();
        let mut take = |bits: u32| {
            if bits == 0 {
                return Place::default();
            }
            if next.shift + bits > 64 {
                next = Place { word: next.word + 1, shift: 0 };
            }
            next.shift += bits;
            Place { shift: next.shift - bits, ..next }
        };
        for field in &mut self.fields {
            field.place = take(field.bits);
            field.null_place = take(field.nullable.into());
        }
        (self.words, self.bits) = (next.word + 1, next.word as u32 * 64 + next.shift);
    }

    /// One word of each row's key. `T` must be as wide as the bits in use.
    pub(super) fn pack<T: Lane>(&self, word: usize, columns: &[Coded], rows: usize) -> Vec<T> {
        let mut keys = vec![T::default(); rows];
        for (field, column) in self.fields.iter().zip(columns) {
            let nulls = column.validity.as_ref().map(Mask::not);
            if field.place.word == word && field.bits > 0 {
                let (base, unit) = (T::from_i128(field.base), T::from_i64(1 << field.place.shift));
                with_lanes!(column.values, values => {
                    let part = move |value| Lane::cast::<T>(value).minus(base).times(unit);
                    kernels::update(&mut keys, values, move |key, value| key.plus(part(value)));
                    nulls.iter().flat_map(Mask::ones).for_each(|row| keys[row] = keys[row].minus(part(values[row])));
                });
            }
            if field.null_place.word == word {
                let flag = T::from_i64(1 << field.null_place.shift);
                nulls.iter().flat_map(Mask::ones).for_each(|row| keys[row] = keys[row].plus(flag));
            }
        }
        keys
    }

    /// The columns of packed keys, given a word at a time.
    pub(super) fn unpack(&self, words: &[Vec<i64>]) -> Vec<Coded> {
        let column = |field: &Field| {
            let (shift, largest, seen) = (field.place.shift, field.largest(), field.seen.unwrap_or_default());
            let distance = move |key: i64| (key as u64 >> shift) & largest;
            // A null's slot gets the least value, so that it stays within the bounds.
            let (least, floor) = (seen.min, seen.min.abs_diff(field.base) as u64);
            let keys = &words[field.place.word];
            let values = dunnart_vector::with_width!(seen.width(), T => {
                let least = T::from_i128(least);
                let above = move |key: i64| distance(key).saturating_sub(floor);
                let value = move |key| if size_of::<T>() > 8 { T::from_i128(above(key).into()) } else { T::from_i64(above(key) as i64) };
                Ints::new(kernels::map(keys, move |key| least.plus(value(key))), seen)
            });
            let Place { word, shift } = field.null_place;
            Coded {
                values,
                validity: field.nullable.then(|| Mask::test(&words[word], move |key| key >> shift & 1 == 0)),
            }
        };
        self.fields.iter().map(column).collect()
    }
}
