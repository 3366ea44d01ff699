//! The right side's rows, listed by key in a stable counting sort.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, DataType, Ints, Reservation, Result};

use super::PURPOSE;
use super::search::{are_close, bisect_each, count_before};
use crate::execution::{Scope, ranges};
use crate::key::{GroupIndex, settled, shared};
use crate::pool::give_way;

/// How many batches one task numbers and places.
const PART_BATCHES: usize = 16;

pub(super) struct RowsByKey {
    /// Where each key's rows start, and the last end.
    starts: Vec<u32>,
    rows: Vec<u32>,
}

/// A stretch of rows, with its keys numbered apart from those of any other.
struct Part {
    first_row: u32,
    /// The key of each row.
    numbers: Vec<u32>,
    /// Each key once, and how many rows have it.
    keys: Batch,
    counts: Vec<u32>,
    _memory: Reservation,
}

impl RowsByKey {
    /// Also gives the distinct `keys`, and after them a column with the number of each.
    pub(super) async fn build(scope: &Scope, keys: Batch, types: &[DataType]) -> Result<(Self, Batch)> {
        let (row_count, types): (_, Arc<[DataType]>) = (keys.rows, types.into());
        let (own_scope, own_types) = (scope.clone(), Arc::clone(&types));
        let stretches = ranges(row_count, PART_BATCHES * scope.batch_rows()).collect();
        let parts = scope.map(stretches, move |rows| Part::new(&own_scope, &keys, &own_types, rows)).await?;

        // Each part learns the number of each of its keys among all, and how many earlier rows have that key.
        let (mut index, mut memory) = (GroupIndex::new(types, row_count), scope.budget().reservation(PURPOSE));
        let (mut totals, mut placed) = (Vec::<u32>::new(), Vec::new());
        for mut part in parts {
            give_way().await;
            scope.execution.check()?;
            let numbers = scope.timed(|| index.slots(&part.keys))?;
            memory.resize(index.bytes())?;
            totals.resize(index.len(), 0);
            for (count, &number) in part.counts.iter_mut().zip(&numbers) {
                totals[number as usize] += std::mem::replace(count, totals[number as usize]);
            }
            placed.push((part, numbers));
        }
        totals.push(0);
        kernels::running_totals(&mut totals);

        let (starts, rows) = (Arc::new(totals), shared(scope, row_count, 0_u32).await?);
        let (own_starts, target) = (Arc::clone(&starts), Arc::clone(&rows));
        let place = move |(part, numbers): (Part, Vec<u32>)| {
            let mut places =
                kernels::zip(&kernels::gather(&own_starts, &numbers), &part.counts, |start, at| start + at);
            for (row, &number) in (part.first_row..).zip(&part.numbers) {
                let place = &mut places[number as usize];
                target[*place as usize].store(row, Relaxed);
                *place += 1;
            }
            Ok(())
        };
        scope.map(placed, place).await?;

        let key_count = index.len();
        let mut keys = index.finish()?;
        keys.push(Ints::from_positions((0..key_count as u32).collect(), key_count).into());
        Ok((Self { starts: Arc::unwrap_or_clone(starts), rows: settled(rows) }, Batch::new(keys, key_count)))
    }

    pub(super) fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// For each row of a batch, the first place among the rows of its key whose row is not below its border.
    /// `cursors` say where the last search in each key's rows ended.
    pub(super) fn places(&self, keys: &[u32], mut borders: Vec<u32>, cursors: &mut [u32]) -> Vec<u32> {
        if !are_close(&borders) {
            return bisect_each(&self.rows, kernels::map(keys, |key| self.span(key)), |at, &row| row < borders[at]);
        }
        let targets = &mut borders[..];
        kernels::simd! {
            for (target, &key) in targets.iter_mut().zip(keys) {
                let (span, cursor, border) = (self.span(key), &mut cursors[key as usize], *target);
                let rows = &self.rows[span.start as usize..span.end as usize];
                *cursor = count_before(rows, *cursor as usize, move |&row| row < border) as u32;
                *target = span.start + *cursor;
            }
        }
        borders
    }

    /// The rows of `key`, in time order, cut in two at one of its places.
    #[inline]
    pub(super) fn split(&self, key: u32, place: u32) -> (&[u32], &[u32]) {
        let Range { start, end } = self.span(key);
        self.rows[start as usize..end as usize].split_at((place - start) as usize)
    }

    #[inline]
    fn span(&self, key: u32) -> Range<u32> {
        self.starts[key as usize]..self.starts[key as usize + 1]
    }
}

impl Part {
    fn new(scope: &Scope, keys: &Batch, types: &Arc<[DataType]>, rows: Range<usize>) -> Result<Self> {
        let (first_row, keys) = (rows.start as u32, keys.slice(rows));
        let (mut index, mut numbers) = (GroupIndex::new(Arc::clone(types), keys.rows), Vec::with_capacity(keys.rows));
        for batch in ranges(keys.rows, scope.batch_rows()) {
            numbers.extend(index.slots(&keys.slice(batch))?);
        }
        let mut counts = vec![0; index.len()];
        numbers.iter().for_each(|&number| counts[number as usize] += 1);
        let keys = Batch::new(index.finish()?, counts.len());
        let memory = scope.budget().reserve(PURPOSE, keys.bytes() + 2 * size_of_val(&*counts))?;
        Ok(Self { first_row, numbers, keys, counts, _memory: memory })
    }
}
