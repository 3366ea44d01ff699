//! What one worker does with its rows.

use dunnart_vector::{Batch, Bounds, Reservation, Result};

use super::Aggregation;
use super::groups::GroupTable;
use super::habit::{GROUPS_IN_CACHE, Habit};
use super::runs::{Runs, key_ranges};
use crate::pipeline::Sink;
use crate::spill::Writer;

pub(super) struct Worker {
    pub(super) table: GroupTable,
    /// Results by runs, less the first and last group of each batch, with the lead key's range over the whole batch.
    pub(super) stretches: Vec<(Bounds, Batch)>,
    /// The first and last groups, which may go on in a neighbouring batch.
    pub(super) borders: GroupTable,
    /// For each key, the ranges of the batches that were not summed by runs.
    pub(super) unclustered: Vec<Vec<Bounds>>,
    /// Partial results that may share keys with any other.
    pub(super) partials: Vec<Batch>,
    habit: Habit,
    /// For the stretches and the partial results.
    pub(super) memory: Reservation,
    /// The bytes that the other workers know it to hold.
    pub(super) reported: usize,
    pub(super) writer: Option<Writer>,
}

impl Sink for Aggregation {
    type Local = Worker;

    fn start(&self) -> Worker {
        Worker {
            table: GroupTable::new(&self.of_rows, self.expected_rows, self.scope.budget()),
            stretches: Vec::new(),
            borders: GroupTable::new(&self.of_partials, 0, self.scope.budget()),
            unclustered: vec![Vec::new(); self.of_rows.key_types.len()],
            partials: Vec::new(),
            habit: Habit::default(),
            memory: self.scope.budget().reservation("an aggregation"),
            reported: 0,
            writer: None,
        }
    }

    fn push(&self, worker: &mut Worker, batch: Batch) -> Result<()> {
        self.reduce(worker, &batch)?;
        self.relieve(worker)
    }
}

impl Aggregation {
    fn reduce(&self, worker: &mut Worker, batch: &Batch) -> Result<()> {
        let keys = &batch.columns[..self.of_rows.key_types.len()];
        if let Some(runs) = Runs::find(keys, batch.rows, &self.lead) {
            let groups = self.of_rows.of_runs(batch, runs.keys, &runs.ends)?;
            worker.borders.add(&groups.take(&[0, groups.rows as u32 - 1]))?;
            let inner = worker.keep(&groups.slice(1..groups.rows - 1))?;
            worker.stretches.push((runs.range, inner));
            return Ok(());
        }
        for (ranges, range) in worker.unclustered.iter_mut().zip(key_ranges(keys)) {
            match (ranges.last_mut(), range) {
                (Some(last), Some(range)) if last.overlaps(range) => *last = last.union(range),
                _ => ranges.extend(range),
            }
        }
        let (groups, rows_seen) = if worker.habit.passes() {
            let ends: Vec<u32> = (1..=batch.rows as u32).collect();
            (self.of_rows.of_runs(batch, keys.to_vec(), &ends)?, batch.rows)
        } else {
            let table = &mut worker.table;
            table.add(batch)?;
            if table.has_long_lists() {
                let next = table.successor(self.expected_rows);
                let groups = std::mem::replace(table, next).finish()?;
                return worker.keep_partial(&groups);
            }
            if !table.is_hashed() || table.len() <= GROUPS_IN_CACHE || worker.habit.keeps_growing() {
                return Ok(());
            }
            let (rows_seen, next) = (table.rows_seen, table.successor(GROUPS_IN_CACHE));
            (std::mem::replace(table, next).finish()?, rows_seen)
        };
        worker.habit.note(&groups.columns[..keys.len()], rows_seen);
        if worker.habit.keeps_growing() {
            worker.table = worker.table.successor(self.expected_rows);
        }
        worker.keep_partial(&groups)
    }
}

impl Worker {
    pub(super) fn bytes(&self) -> usize {
        self.table.bytes() + self.borders.bytes() + self.memory.bytes()
    }

    fn keep_partial(&mut self, groups: &Batch) -> Result<()> {
        let partial = self.keep(groups)?;
        self.partials.push(partial);
        Ok(())
    }

    pub(super) fn keep(&mut self, batch: &Batch) -> Result<Batch> {
        self.memory.grow(batch.bytes())?;
        batch.detached()
    }
}
