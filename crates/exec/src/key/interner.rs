//! Numbers distinct strings from zero, so that they can be packed into keys like any small integer.

use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Data, Ints, Mask, Result, Strings, StringsBuilder, Vector};

use super::NONE;
use super::hash::{hash_values, mix, seed};
use super::slot_table::{Keys, SlotTable};

#[derive(Default)]
pub(crate) struct Interner {
    table: SlotTable,
    strings: StringsBuilder,
    last: Option<Translation>,
}

/// The ids of the entries of the dictionary that was seen last.
struct Translation {
    entries: Arc<Vector>,
    rows_seen: usize,
    ids: Ids,
}

enum Ids {
    /// So far the dictionary is much larger than the rows that use it.
    NotWorthKeeping,
    /// `NONE` for entries that no row has used yet.
    Partial(Vec<u32>),
    Complete(Ints),
    SameAsCodes,
}

struct Texts<'a> {
    known: &'a mut StringsBuilder,
    rows: &'a Strings,
    /// If every row is short enough to be one.
    words: Option<Vec<u64>>,
}

impl Keys for Texts<'_> {
    fn are_at(&self, slots: &[u32]) -> Mask {
        match &self.words {
            Some(words) if self.known.len() <= slots.len() => {
                let known = kernels::gather(&self.known.words(), slots);
                Mask::from_words(kernels::test_pairs(&known, words, |known, word| known == word), slots.len())
            }
            _ => self.known.equal_at(slots, self.rows),
        }
    }

    #[inline]
    fn is_at(&self, row: usize, slot: usize) -> bool {
        self.known.get(slot) == self.rows.get(row)
    }

    #[inline]
    fn add(&mut self, row: usize) {
        self.known.push(self.rows.get(row));
    }
}

impl Interner {
    /// An empty one, with room for as many strings.
    pub(super) fn successor(&self) -> Self {
        let strings = StringsBuilder::with_capacity(
            self.len(),
            (0..self.len()).map(|id| self.strings.get(id).len()).sum::<usize>() / 8 * 9,
        );
        Self { table: self.table.successor(), strings, last: None }
    }

    pub(crate) fn len(&self) -> usize {
        self.strings.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.table.bytes() + self.strings.bytes()
    }

    /// The string of each id.
    pub(crate) fn finish(self) -> Result<Strings> {
        self.strings.finish()
    }

    /// The id of each row. Null slots and unused entries of a small dictionary get ids too.
    pub(crate) fn intern(&mut self, column: &Vector) -> Result<Ints> {
        let ids = match column.data() {
            Data::Constant(value) => return Ok(Ints::repeat(self.intern_flat(value)?[0].into(), column.len())),
            Data::Dictionary { codes, entries } => return self.intern_coded(codes, entries),
            _ => self.intern_flat(column)?,
        };
        Ok(Ints::from_positions(ids, self.len()))
    }

    fn intern_flat(&mut self, column: &Vector) -> Result<Vec<u32>> {
        let (strings, seed) = (column.strings(), seed());
        self.strings.check_room(strings.spans.total())?;
        let (starts, ends) = (strings.spans.starts(), strings.spans.ends());
        let short = kernels::test_pairs(starts, ends, |start, end| end - start <= kernels::WORD_SPAN);
        let words = || kernels::span_words(&strings.bytes, starts, ends);
        // A short string is hashed as its word, whichever others come with it.
        let (hashes, words) = match kernels::count_ones(&short) {
            0 => (kernels::map(&hash_values(seed, column), mix), None),
            count if count == strings.len() => {
                let words = words();
                (kernels::map(&words, move |word| mix(word ^ seed)), Some(words))
            }
            _ => {
                let mut hashes = kernels::map(&words(), move |word| word ^ seed);
                let long = Mask::from_words(short, strings.len()).not().positions();
                let of_long = hash_values(seed, &strings.take(&long).into());
                long.iter().zip(of_long).for_each(|(&row, hash)| hashes[row as usize] = hash);
                (kernels::map(&hashes, mix), None)
            }
        };
        Ok(self.table.find_or_add(&hashes, &mut Texts { known: &mut self.strings, rows: &strings, words }))
    }

    fn intern_coded(&mut self, codes: &Ints, entries: &Arc<Vector>) -> Result<Ints> {
        let fresh = || Translation { entries: Arc::clone(entries), rows_seen: 0, ids: Ids::NotWorthKeeping };
        let mut last = self.last.take().filter(|last| Arc::ptr_eq(&last.entries, entries)).unwrap_or_else(fresh);
        last.rows_seen += codes.len();
        if matches!(last.ids, Ids::NotWorthKeeping) {
            if entries.len() * 4 <= last.rows_seen.min(1 << 14) {
                let ids = self.intern_flat(entries)?;
                let same = ids.iter().zip(0..).all(|(&id, code)| id == code);
                last.ids = if same { Ids::SameAsCodes } else { Ids::Complete(Ints::from_positions(ids, self.len())) };
            } else if entries.len() <= last.rows_seen * 8 {
                last.ids = Ids::Partial(vec![NONE; entries.len()]);
            }
        }
        let ids = match &mut last.ids {
            Ids::SameAsCodes => codes.clone(),
            Ids::Complete(ids) => ids.look_up(codes),
            Ids::Partial(known) => {
                Ints::from_positions(self.translate(&codes.to_positions(), entries, known)?, self.len())
            }
            Ids::NotWorthKeeping => {
                Ints::from_positions(self.intern_flat(&entries.take(&codes.to_positions()))?, self.len())
            }
        };
        self.last = Some(last);
        Ok(ids)
    }

    fn translate(&mut self, codes: &[u32], entries: &Vector, known: &mut [u32]) -> Result<Vec<u32>> {
        let ids = kernels::gather(known, codes);
        let mut unknown = kernels::compress(codes, &kernels::test(&ids, |id| id == NONE));
        if unknown.is_empty() {
            return Ok(ids);
        }
        // Marking an entry as known keeps only the first of its rows.
        unknown.retain(|&code| std::mem::replace(&mut known[code as usize], 0) == NONE);
        for (&code, id) in unknown.iter().zip(self.intern_flat(&entries.take(&unknown))?) {
            known[code as usize] = id;
        }
        Ok(kernels::gather(known, codes))
    }
}
