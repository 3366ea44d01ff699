//! The rows that each row sees.

use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{Mask, Spans};

/// A frame is one span of rows or, if some are excluded, up to three in order.
#[derive(Clone)]
pub(super) struct Frames {
    pub(super) pieces: Vec<Spans>,
}

impl Frames {
    pub(super) fn len(&self) -> usize {
        self.pieces[0].len()
    }

    pub(super) fn get(&self, frame: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.pieces.iter().map(move |piece| piece.get(frame))
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        Self { pieces: self.pieces.iter().map(|piece| piece.slice(range.clone())).collect() }
    }

    /// How far the ends of each frame lie from those of the one before it.
    pub(super) fn movement(&self) -> Vec<u32> {
        let mut moved = vec![0; self.len()];
        for borders in self.pieces.iter().flat_map(|piece| [piece.starts(), piece.ends()]) {
            let steps = kernels::zip(&borders[1..], &borders[..borders.len() - 1], u32::abs_diff);
            kernels::update(&mut moved[1..], &steps, u32::saturating_add);
        }
        moved
    }

    /// Leaves out each frame that equals the one before it. If any does, it also says which stands for each.
    pub(super) fn distinct(self) -> (Self, Option<Vec<u32>>) {
        let later = self.len() - 1;
        let changes = |borders: &[u32]| {
            Mask::from_words(kernels::test_pairs(&borders[..later], &borders[1..], |a, b| a != b), later)
        };
        let each = self.pieces.iter().flat_map(|piece| [changes(piece.starts()), changes(piece.ends())]);
        let changed = each.reduce(|all, changed| all.or(&changed)).expect("a frame has a piece");
        if changed.all() {
            return (self, None);
        }
        let firsts = Mask::concat([&Mask::filled(true, 1), &changed]);
        let mut slot = u32::MAX;
        let next = |&is_first: &i8| {
            slot = slot.wrapping_add(is_first as u32);
            slot
        };
        let slots = firsts.to_bytes().iter().map(next).collect();
        (Self { pieces: self.pieces.iter().map(|piece| piece.filter(&firsts)).collect() }, Some(slots))
    }
}

/// Counts the rows that a mask has, or all rows, in any span.
pub(super) struct Counter {
    /// With how many of its rows lie before each word.
    mask: Option<(Mask, Vec<u32>)>,
}

impl Counter {
    pub(super) fn new(mask: Option<&Mask>) -> Self {
        let totals = |mask: &Mask| {
            let mut totals: Vec<u32> = mask.words().iter().map(|word| word.count_ones()).chain([0]).collect();
            kernels::running_totals(&mut totals);
            (mask.clone(), totals)
        };
        Self { mask: mask.map(totals) }
    }

    /// How many lie before each of `rows`.
    pub(super) fn before(&self, rows: &[u32]) -> Vec<u32> {
        let Some((mask, totals)) = &self.mask else { return rows.to_vec() };
        let (words, totals) = (mask.words(), totals.as_slice());
        kernels::map(rows, move |row| {
            let word = words.get(row as usize / 64).copied().unwrap_or(0);
            totals[row as usize / 64] + (word & !(u64::MAX << (row % 64))).count_ones()
        })
    }

    /// The same spans, as spans of the counted rows.
    pub(super) fn narrow(&self, spans: &Spans) -> Spans {
        if self.mask.is_none() {
            spans.clone()
        } else {
            Spans::new(self.before(spans.starts()), self.before(spans.ends()))
        }
    }

    pub(super) fn count(&self, frames: &Frames) -> Vec<u32> {
        let each = frames.pieces.iter().map(|piece| {
            let spans = self.narrow(piece);
            kernels::zip(spans.starts(), spans.ends(), |start, end| end - start)
        });
        each.reduce(|all, counts| kernels::zip(&all, &counts, |a, b| a + b)).expect("a frame has a piece")
    }
}
