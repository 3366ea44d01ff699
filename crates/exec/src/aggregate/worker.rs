//! What one worker does with its rows.

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Bounds, Reservation, Result};
use foldhash::HashSet;

use super::Aggregation;
use super::groups::GroupTable;
use super::runs::{Runs, key_ranges};
use crate::key::hash_rows;
use crate::pipeline::Sink;
use crate::spill::Writer;

/// A hash table of more groups than this has left the cache.
const GROUPS_IN_CACHE: usize = 1 << 16;

/// One key in two to this power is sampled, to estimate how many there are.
const SAMPLE_BITS: u32 = 8;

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
    passing: Passing,
    /// For the stretches and the partial results.
    pub(super) memory: Reservation,
    /// The bytes that the other workers know it to hold.
    pub(super) reported: usize,
    pub(super) writer: Option<Writer>,
}

/// Whether rows go round the table.
enum Passing {
    NotYet,
    Now {
        rows: usize,
        sampled_keys: HashSet<u64>,
    },
    /// It was tried, and keys turned out to repeat after all.
    NoLonger,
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
            passing: Passing::NotYet,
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
        if let Passing::Now { rows, sampled_keys } = &mut worker.passing {
            let hashes = hash_rows(keys, batch.rows);
            sampled_keys
                .extend(kernels::compress(&hashes, &kernels::test(&hashes, |hash| hash >> (64 - SAMPLE_BITS) == 0)));
            *rows += batch.rows;
            if *rows > GROUPS_IN_CACHE + 3 * (sampled_keys.len() << SAMPLE_BITS) {
                worker.passing = Passing::NoLonger;
            }
            let ends: Vec<u32> = (1..=batch.rows as u32).collect();
            let partial = worker.keep(&self.of_rows.of_runs(batch, keys.to_vec(), &ends)?)?;
            worker.partials.push(partial);
            return Ok(());
        }
        let table = &mut worker.table;
        table.add(batch)?;
        let hardly_repeat = table.is_hashed() && table.len() > GROUPS_IN_CACHE && table.rows_seen < 2 * table.len();
        if hardly_repeat && matches!(worker.passing, Passing::NotYet) {
            worker.passing = Passing::Now { rows: 0, sampled_keys: HashSet::default() };
        }
        Ok(())
    }
}

impl Worker {
    pub(super) fn bytes(&self) -> usize {
        self.table.bytes() + self.borders.bytes() + self.memory.bytes()
    }

    pub(super) fn keep(&mut self, batch: &Batch) -> Result<Batch> {
        self.memory.grow(batch.bytes())?;
        batch.detached()
    }
}
