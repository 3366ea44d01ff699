//! Groups and their running aggregates.

use std::sync::Arc;

use dunnart_expr::{Accumulator, AggregateCall, AggregateFunction, Grouping};
use dunnart_vector::{Batch, Budget, DataType, Reservation, Result, Vector};

use super::Reduction;
use crate::key::{GroupIndex, Groups};

pub(super) struct GroupTable {
    reduction: Arc<Reduction>,
    /// `None` without keys, when there is always one group.
    index: Option<GroupIndex>,
    accumulators: Vec<Box<dyn Accumulator>>,
    expected_rows: usize,
    pub(super) rows_seen: usize,
    memory: Reservation,
}

impl GroupTable {
    pub(super) fn new(reduction: &Arc<Reduction>, expected_rows: usize, budget: &Budget) -> Self {
        let types = &reduction.key_types;
        Self {
            index: (!types.is_empty()).then(|| GroupIndex::new(Arc::clone(types), expected_rows)),
            accumulators: reduction.calls.iter().map(|(call, _)| call.accumulator()).collect(),
            reduction: Arc::clone(reduction),
            expected_rows,
            rows_seen: 0,
            memory: budget.reservation("an aggregation"),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.index.as_ref().map_or(1, GroupIndex::len)
    }

    pub(super) fn bytes(&self) -> usize {
        self.memory.bytes()
    }

    /// Leaves an empty table in its place.
    pub(super) fn take(&mut self) -> Self {
        let empty = Self::new(&self.reduction, self.expected_rows, self.memory.budget());
        std::mem::replace(self, empty)
    }

    /// An empty table for `expected_rows` more rows like those so far.
    pub(super) fn successor(&self, expected_rows: usize) -> Self {
        let index = self.index.as_ref().map(|index| index.successor(expected_rows));
        Self { index, ..Self::new(&self.reduction, expected_rows, self.memory.budget()) }
    }

    pub(super) fn is_hashed(&self) -> bool {
        self.index.as_ref().is_some_and(GroupIndex::is_hashed)
    }

    /// Whether it collects values, and has so many that sorting more of them into their groups would leave the cache.
    pub(super) fn has_long_lists(&self) -> bool {
        const ROWS_IN_CACHE: usize = 64 << 10;
        const LONG: usize = 16;
        let calls = || self.reduction.calls.iter().map(|(call, _)| call);
        let collects = |call: &AggregateCall| call.function == AggregateFunction::Collect;
        // Each emptying of the table repeats the other states, which sketches and tallies are too large for.
        let is_small = |call: &AggregateCall| call.ty.element().is_none() && call.ty != DataType::Binary;
        self.index.is_some()
            && self.rows_seen >= ROWS_IN_CACHE.max(LONG * self.len())
            && calls().any(collects)
            && calls().all(|call| collects(call) || is_small(call))
    }

    pub(super) fn add(&mut self, batch: &Batch) -> Result<()> {
        let keys = &batch.columns[..self.reduction.key_types.len()];
        let groups = self.index.as_mut().map(|index| index.assign(keys, batch.rows)).transpose()?;
        let grouping = match &groups {
            None => Grouping::One { rows: batch.rows },
            Some(Groups::Few(masks)) => Grouping::Few(masks),
            Some(Groups::Slots(slots)) => Grouping::Slots(slots),
        };
        let count = self.len();
        for (accumulator, (_, argument)) in self.accumulators.iter_mut().zip(&self.reduction.calls) {
            accumulator.update(&grouping, count, argument.map(|at| &batch.columns[at]))?;
        }
        self.rows_seen += batch.rows;
        let accumulated: usize = self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum();
        self.memory.resize(accumulated + self.index.as_ref().map_or(0, GroupIndex::bytes))
    }

    /// A row for each group.
    pub(super) fn finish(self) -> Result<Batch> {
        let count = self.len();
        let mut columns = self.index.map_or(Ok(Vec::new()), GroupIndex::finish)?;
        for accumulator in self.accumulators {
            columns.push(accumulator.finish(count)?);
        }
        Ok(Batch::new(columns, count))
    }
}

impl Reduction {
    /// A row for each run of `batch`, given the runs' `keys` and where each ends.
    pub(super) fn of_runs(&self, batch: &Batch, mut keys: Vec<Vector>, ends: &[u32]) -> Result<Batch> {
        for (call, argument) in &self.calls {
            let mut accumulator = call.accumulator();
            accumulator.update(
                &Grouping::Runs { ends, first: 0 },
                ends.len(),
                argument.map(|at| &batch.columns[at]),
            )?;
            keys.push(accumulator.finish(ends.len())?);
        }
        Ok(Batch::new(keys, ends.len()))
    }
}
