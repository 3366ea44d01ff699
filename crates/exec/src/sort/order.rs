//! The order of rows by their keys. As much of the keys as fits is packed into one integer with the row's position.

use std::cmp::Ordering;
use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Data, Ints, Lane, Mask, Strings, StringsBuilder, Vector, with_lanes};

use super::nested::ordered_bytes;
use super::radix::sort_entries;
use crate::key::as_ints;

#[derive(Clone, Copy, Debug, Default)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

/// A prefix of a row's keys, above the row's position. The position makes every sort stable.
pub(super) type Entry = u128;

const ROW_BITS: u32 = 32;
const PREFIX_BITS: u32 = Entry::BITS - ROW_BITS;

pub(super) struct RowOrder {
    keys: Vec<Key>,
    /// How many keys lie whole in the prefix. The others are compared only where prefixes are equal.
    packed: usize,
}

struct Key {
    values: Values,
    validity: Option<Mask>,
    direction: Direction,
    /// How many bits of the prefix it has: for whether it is null, and for its value.
    null_bits: u32,
    bits: u32,
}

enum Values {
    Ints(Ints),
    /// With how many leading bytes all rows share, which the prefix need not hold.
    Strings(Strings, usize),
    /// Too large to be made into strings.
    Nested(Vector),
}

impl RowOrder {
    pub(super) fn new(batch: &Batch, keys: &[(usize, Direction)]) -> Self {
        let (mut room, mut packed) = (PREFIX_BITS, 0);
        let keys = keys.iter().enumerate().map(|(turn, &(at, direction))| {
            let (values, validity) = (Values::new(&batch.columns[at]), batch.columns[at].validity().cloned());
            let null_bits = u32::from(validity.is_some()).min(room);
            let bits = values.bits().min(room - null_bits);
            let whole = packed == turn && bits == values.bits() && (null_bits == 1) == validity.is_some();
            packed += usize::from(whole);
            room = if whole { room - null_bits - bits } else { 0 };
            Key { values, validity, direction, null_bits, bits }
        });
        Self { keys: keys.collect(), packed }
    }

    pub(super) fn entries(&self, rows: Range<usize>) -> Vec<Entry> {
        let mut entries = vec![0; rows.len()];
        self.keys.iter().for_each(|key| key.append(&mut entries, rows.clone()));
        entries.iter_mut().zip(rows).for_each(|(entry, row)| *entry = *entry << ROW_BITS | row as Entry);
        entries
    }

    pub(super) fn rows(entries: &[Entry]) -> Vec<u32> {
        entries.iter().map(|&entry| entry as u32).collect()
    }

    pub(super) fn compare(&self, a: &Entry, b: &Entry) -> Ordering {
        (a >> ROW_BITS).cmp(&(b >> ROW_BITS)).then_with(|| self.compare_from(self.packed, a, b))
    }

    /// For entries with equal prefixes, whose rows are equal in the keys before `turn`.
    fn compare_from(&self, turn: usize, a: &Entry, b: &Entry) -> Ordering {
        let mut each = self.keys[turn..].iter().map(|key| key.compare(*a as u32 as usize, *b as u32 as usize));
        each.find(|order| order.is_ne()).unwrap_or_else(|| a.cmp(b))
    }

    /// As [`Self::compare`], with no branch that the data decides unless the prefixes tie.
    #[inline]
    pub(super) fn precedes(&self, a: &Entry, b: &Entry) -> bool {
        if self.packed < self.keys.len() && same_prefix(a, b) { self.compare(a, b).is_lt() } else { a < b }
    }

    /// For each entry, how many of the ascending `borders` precede it.
    pub(super) fn places(&self, entries: &[Entry], borders: &[Entry]) -> Vec<u32> {
        const TOGETHER: usize = 256;
        // Leading bits settle nearly all, and many searches go in step. Positions count only after whole keys.
        let length = borders.last().map_or(0, |last| Entry::BITS - last.leading_zeros());
        let shift = length.saturating_sub(62).max(if self.packed < self.keys.len() { ROW_BITS } else { 0 });
        let lead = move |entry: Entry| (entry >> shift).min(i64::MAX as Entry - 1) as i64;
        let mut leads = kernels::map(borders, lead);
        leads.resize((borders.len() + 1).next_power_of_two(), i64::MAX);
        let (leads, mut places) = (leads.as_slice(), vec![0_u32; entries.len()]);
        for (entries, places) in entries.chunks(TOGETHER).zip(places.chunks_mut(TOGETHER)) {
            let own = kernels::map(entries, lead);
            for step in (0..leads.len().ilog2()).rev().map(|bit| 1 << bit) {
                for (place, &own) in places.iter_mut().zip(&own) {
                    *place += step * u32::from(leads[(*place + step - 1) as usize] < own);
                }
            }
            for ((place, own), entry) in places.iter_mut().zip(own).zip(entries) {
                if leads[*place as usize] == own {
                    *place = borders.partition_point(|border| self.precedes(border, entry)) as u32;
                }
            }
        }
        places
    }

    /// The rows of the entries, in order.
    pub(super) fn sorted_rows(&self, mut entries: Vec<Entry>) -> Vec<u32> {
        sort_entries(&mut entries);
        let mut rows = Self::rows(&entries);
        let Some(next) = self.keys.get(self.packed) else { return rows };
        let ties_with =
            |at: usize, other: usize| entries.get(other).is_some_and(|other| same_prefix(other, &entries[at]));
        let tied =
            Mask::from_fn(entries.len(), |at| ties_with(at, at + 1) | ties_with(at, at.wrapping_sub(1))).positions();
        // The rows that tie are looked at many times, so the rest of their keys are first brought together.
        let tied_rows = kernels::gather(&rows, &tied);
        let rest =
            Self { keys: self.keys[self.packed..].iter().map(|key| key.gather(&tied_rows)).collect(), packed: 0 };
        let mut ties: Vec<Entry> =
            (0..).zip(&tied).map(|(own, &at)| entries[at as usize] >> ROW_BITS << ROW_BITS | own).collect();
        let depth = if let Values::Strings(_, shared) = next.values { shared + next.bits as usize / 8 } else { 0 };
        rest.break_ties(&mut ties, 0, depth);
        tied.into_iter().zip(ties).for_each(|(at, entry)| rows[at as usize] = tied_rows[entry as u32 as usize]);
        rows
    }

    /// The entries are sorted. Those with equal prefixes are equal in the keys before `turn`, and in the first `depth`
    /// bytes of that one.
    fn break_ties(&self, entries: &mut [Entry], turn: usize, depth: usize) {
        if turn < self.keys.len() {
            let ties = entries.chunk_by_mut(same_prefix);
            ties.filter(|tie| tie.len() > 1).for_each(|tie| self.break_tie(tie, turn, depth));
        }
    }

    /// Puts what comes next of the keys in the prefixes and sorts again, which beats comparing the rows in pairs.
    fn break_tie(&self, tie: &mut [Entry], turn: usize, depth: usize) {
        const STEP: usize = PREFIX_BITS as usize / 8;
        const DEEPEST: usize = 64 * STEP;
        const FEW: usize = 3;
        let key = &self.keys[turn];
        let rows = || tie.iter().map(|&entry| entry as u32 as usize);
        let nulls = |valid: &&Mask| rows().any(|row| !valid.get(row));
        let flip = if key.direction.descending { Entry::MAX } else { 0 };
        let (turn, depth) = match (&key.values, key.validity.as_ref().filter(nulls)) {
            _ if tie.len() <= FEW || depth >= DEEPEST => {
                return tie.sort_unstable_by(|a, b| self.compare_from(turn, a, b));
            }
            (_, Some(valid)) if rows().all(|row| !valid.get(row)) => (turn + 1, 0),
            (_, Some(valid)) => {
                refill(tie, |row| (valid.get(row) == key.direction.nulls_first).into());
                (turn, depth)
            }
            (Values::Strings(strings, shared), _) if rows().any(|row| strings.get(row).len() > depth.max(*shared)) => {
                let depth = depth.max(*shared);
                refill(tie, |row| (leading_bytes(strings, row, depth) ^ flip) >> ROW_BITS);
                (turn, depth + STEP)
            }
            // They can differ only in zeros at their ends.
            (Values::Strings(strings, _), _) => {
                refill(tie, |row| strings.get(row).len() as Entry ^ flip);
                (turn + 1, 0)
            }
            (Values::Ints(values), _) if key.values.bits() <= PREFIX_BITS => {
                refill(tie, |row| values.get(row).abs_diff(values.bounds().min) ^ flip);
                (turn + 1, 0)
            }
            _ => return tie.sort_unstable_by(|a, b| self.compare_from(turn, a, b)),
        };
        sort_entries(tie);
        self.break_ties(tie, turn, depth);
    }
}

#[inline]
fn same_prefix(a: &Entry, b: &Entry) -> bool {
    a >> ROW_BITS == b >> ROW_BITS
}

/// Gives each entry the low bits of `prefix(row)` for its prefix.
fn refill(entries: &mut [Entry], prefix: impl Fn(usize) -> Entry) {
    for entry in entries {
        *entry = prefix(*entry as u32 as usize) << ROW_BITS | Entry::from(*entry as u32);
    }
}

impl Key {
    fn gather(&self, rows: &[u32]) -> Self {
        let values = match &self.values {
            Values::Ints(values) => Values::Ints(values.take(rows)),
            Values::Strings(strings, _) => Values::of_strings(side_by_side(strings.take(rows))),
            Values::Nested(values) => Values::Nested(values.take(rows)),
        };
        Self { values, validity: self.validity.as_ref().map(|valid| valid.take(rows)), ..*self }
    }

    fn append(&self, entries: &mut [Entry], rows: Range<usize>) {
        let Self { bits, null_bits, direction, .. } = *self;
        let ones = (1 << bits) - 1;
        let flip = if direction.descending { ones } else { 0 };
        let valid_flag = Entry::from(direction.nulls_first && null_bits == 1) << bits;
        let append =
            |entry: &mut Entry, code: Entry| *entry = *entry << (null_bits + bits) | valid_flag | (code ^ flip);
        match &self.values {
            _ if bits == 0 => entries.iter_mut().for_each(|entry| append(entry, 0)),
            Values::Ints(ints) => {
                let (least, dropped) = (ints.bounds().min, self.values.bits() - bits);
                with_lanes!(ints, values => for (entry, value) in entries.iter_mut().zip(&values[rows.clone()]) {
                    append(entry, value.to_i128().abs_diff(least) >> dropped);
                });
            }
            Values::Strings(strings, shared) => {
                for (entry, row) in entries.iter_mut().zip(rows.clone()) {
                    append(entry, leading_bytes(strings, row, *shared) >> (Entry::BITS - bits));
                }
            }
            Values::Nested(_) => entries.iter_mut().for_each(|entry| append(entry, 0)),
        }
        if let Some(valid) = self.validity.as_ref().filter(|_| null_bits == 1) {
            valid.slice(rows).not().ones().for_each(|at| entries[at] = (entries[at] ^ (1 << bits)) & !ones);
        }
    }

    fn compare(&self, a: usize, b: usize) -> Ordering {
        if let Some((a, b)) =
            self.validity.as_ref().map(|valid| (valid.get(a), valid.get(b))).filter(|(a, b)| !(*a && *b))
        {
            return if self.direction.nulls_first { a.cmp(&b) } else { b.cmp(&a) };
        }
        let ascending = match &self.values {
            Values::Ints(values) => values.get(a).cmp(&values.get(b)),
            Values::Strings(values, _) => values.get(a).cmp(values.get(b)),
            Values::Nested(values) => values.value(a).cmp(&values.value(b)),
        };
        if self.direction.descending { ascending.reverse() } else { ascending }
    }
}

impl Values {
    fn new(column: &Vector) -> Self {
        match (as_ints(column), column.data(), column.entries().data()) {
            (Some(values), ..) => Self::Ints(values),
            (_, Data::Dictionary { codes, entries }, Data::Bytes(strings)) if entries.len() * 2 <= column.len() => {
                let ranks = kernels::gather(&ranks(strings), &codes.to_positions());
                Self::Ints(Ints::from_positions(ranks, entries.len()))
            }
            (.., Data::Bytes(_)) => Self::of_strings(column.strings()),
            _ => ordered_bytes(column).map_or_else(|_| Self::Nested(column.clone()), Self::of_strings),
        }
    }

    fn of_strings(strings: Strings) -> Self {
        let shared = shared_prefix(&strings);
        Self::Strings(strings, shared)
    }

    /// How many bits would hold the whole value.
    fn bits(&self) -> u32 {
        if let Self::Ints(values) = self { u128::BITS - values.bounds().span().leading_zeros() } else { u32::MAX }
    }
}

/// The 16 bytes of a string from `depth` on, with zeros past its end.
#[inline]
fn leading_bytes(strings: &Strings, row: usize, depth: usize) -> Entry {
    let span = strings.spans.get(row);
    kernels::first_bytes(&strings.bytes, span.start + depth..span.end)
}

/// Copies short strings that lie far apart, so that they fit in the cache.
fn side_by_side(strings: Strings) -> Strings {
    const MOST_MEAN_BYTES: usize = 256;
    const PREFETCH_DISTANCE: usize = 16;
    let (bytes, starts) = (strings.spans.total(), strings.spans.starts());
    if bytes > strings.len() * MOST_MEAN_BYTES || bytes > strings.bytes.len() / 4 {
        return strings;
    }
    let mut copy = StringsBuilder::with_capacity(strings.len(), bytes);
    for (row, value) in strings.iter().enumerate() {
        kernels::prefetch(&strings.bytes, starts.get(row + PREFETCH_DISTANCE).map_or(0, |&start| start as usize));
        copy.push(value);
    }
    copy.finish().expect("the copy is smaller than the buffer that it came from")
}

/// Numbers that order and equate as the strings do.
fn ranks(strings: &Strings) -> Vec<u32> {
    let mut order: Vec<usize> = (0..strings.len()).collect();
    order.sort_unstable_by_key(|&at| strings.get(at));
    let mut ranks = vec![0; order.len()];
    for (rank, equal) in (0..).zip(order.chunk_by(|&a, &b| strings.get(a) == strings.get(b))) {
        equal.iter().for_each(|&at| ranks[at] = rank);
    }
    ranks
}

fn shared_prefix(strings: &Strings) -> usize {
    let mut rows = strings.iter();
    let mut shared = rows.next().unwrap_or_default();
    while let Some(row) = rows.next().filter(|_| !shared.is_empty()) {
        if !row.starts_with(shared) {
            shared = &shared[..shared.iter().zip(row).take_while(|(a, b)| a == b).count()];
        }
    }
    shared.len()
}
