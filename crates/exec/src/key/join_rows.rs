//! The build rows in each slot of a join's index.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use dunnart_kernels as kernels;
use dunnart_vector::{Reservation, Result, Spans};

use super::JoinIndex;
use super::dealt::Dealt;
use super::shared::{running_totals, settled, shared};
use crate::execution::Scope;

/// A slot has a range of places, and each place a row. Either step is left out where the data makes it trivial.
pub(crate) struct JoinRows {
    /// Where each slot's places start, and the last end. `None` if keys are unique, so that a slot is a place.
    starts: Option<Vec<u32>>,
    /// `None` if the rows came in slot order, so that a place is a row.
    rows: Option<Vec<u32>>,
    _memory: Reservation,
}

impl JoinRows {
    pub(super) async fn build(scope: &Scope, index: &Arc<JoinIndex>, dealt: &Arc<Dealt>) -> Result<Self> {
        let (unique, in_order) = (dealt.keyed == index.distinct, index.is_ordered() && dealt.ascends);
        let slot_count = index.slot_count();
        let words = if unique { 0 } else { slot_count } + if in_order { 0 } else { slot_count.max(dealt.keyed) };
        let memory = scope.budget().reserve("a join's index", words * 4)?;
        let visitor = Visitor { scope, index, dealt };
        let (starts, rows) = match (unique, in_order) {
            (true, true) => (None, None),
            (true, false) => (None, Some(row_of_each_slot(scope, index, dealt).await?)),
            // The last row of a slot marks the start of the next.
            (false, true) => {
                (Some(visitor.update(shared(scope, slot_count + 1, 0_u32).await?, 1, |row, _| row + 1).await?), None)
            }
            (false, false) => visitor.sort_by_slot().await.map(|(starts, rows)| (Some(starts), Some(rows)))?,
        };
        Ok(Self { starts, rows, _memory: memory })
    }

    pub(crate) fn is_unique(&self) -> bool {
        self.starts.is_none()
    }

    /// Whether any slot has more than `rows` rows.
    pub(crate) fn has_more_than(&self, rows: usize) -> bool {
        self.starts.as_ref().is_some_and(|starts| starts.windows(2).any(|pair| (pair[1] - pair[0]) as usize > rows))
    }

    /// Where the places of each slot start and end. Fetching them all at once keeps many cache misses in flight.
    pub(crate) fn places(&self, slots: &[u32]) -> Spans {
        match &self.starts {
            Some(starts) => Spans::new(kernels::gather(starts, slots), kernels::gather(&starts[1..], slots)),
            None => Spans::new(slots.to_vec(), kernels::map(slots, |slot| slot + 1)),
        }
    }

    pub(crate) fn rows_at(&self, places: Vec<u32>) -> Vec<u32> {
        self.rows.as_ref().map(|rows| kernels::gather(rows, &places)).unwrap_or(places)
    }
}

/// The last, where a slot has several.
pub(super) async fn row_of_each_slot(scope: &Scope, index: &Arc<JoinIndex>, dealt: &Arc<Dealt>) -> Result<Vec<u32>> {
    Visitor { scope, index, dealt }.update(shared(scope, index.slot_count(), 0_u32).await?, 0, |row, _| row).await
}

/// Goes through the build rows in parallel. All rows of one slot are visited by one task, in order.
struct Visitor<'a> {
    scope: &'a Scope,
    index: &'a Arc<JoinIndex>,
    dealt: &'a Arc<Dealt>,
}

impl Visitor<'_> {
    /// For each row, replaces the word at `offset` past its slot with `change(row, word)`.
    async fn update(
        &self,
        words: Arc<Vec<AtomicU32>>,
        offset: usize,
        change: impl Fn(u32, u32) -> u32 + Send + Sync + 'static,
    ) -> Result<Vec<u32>> {
        let (index, target) = (Arc::clone(self.index), Arc::clone(&words));
        let visit = move |keys: &[u64], rows: &[u32]| {
            let words = &target[offset..];
            for (slot, &row) in index.slots_of_words(keys).into_iter().zip(rows) {
                let word = &words[slot as usize];
                word.store(change(row, word.load(Relaxed)), Relaxed);
            }
            rows.len()
        };
        self.dealt.visit(self.scope, visit).await?;
        Ok(settled(words))
    }

    /// A counting sort. It gives the start of each slot, and the row at each place.
    async fn sort_by_slot(&self) -> Result<(Vec<u32>, Vec<u32>)> {
        let len = self.index.slot_count() + 1;
        let counts = self.update(shared(self.scope, len, 0_u32).await?, 1, |_, count| count + 1).await?;
        // The word after a slot now gets the slot's start, and filling the slot moves it on to the start of the next.
        let cursors = running_totals(self.scope, len, move |range| counts[range].to_vec()).await?;
        let rows = shared(self.scope, self.dealt.keyed, 0_u32).await?;
        let target = Arc::clone(&rows);
        let place = move |row, cursor: u32| {
            target[cursor as usize].store(row, Relaxed);
            cursor + 1
        };
        let starts = self.update(Arc::new(cursors.into_iter().map(AtomicU32::new).collect()), 1, place).await?;
        Ok((starts, settled(rows)))
    }
}
