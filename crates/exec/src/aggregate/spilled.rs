//! Groups that do not fit in memory. Workers write their partial results to hash partitions on disk and start afresh.
//! Each partition is merged when its turn comes.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_vector::Result;

use super::Aggregation;
use super::merge::merge_partials;
use super::worker::Worker;
use crate::pipeline::Pipeline;
use crate::source::Collected;
use crate::spill::{Cost, Cut, HashKeys, Partitioner, Spilled, Writer};

/// Partial results are copied once, as they are cut into pieces that stay in the cache.
const MERGING: Cost = Cost { purpose: "an aggregation", copies: 2, per_row: 0 };

/// The strings of one table are reached by 32-bit offsets.
const MOST_TABLE_BYTES: usize = 3 << 30;

impl Aggregation {
    /// Spills what `worker` holds, if the workers together hold too much.
    pub(super) fn relieve(&self, worker: &mut Worker) -> Result<()> {
        // One group can be cut no further.
        if self.of_rows.key_types.is_empty() || worker.bytes() == worker.reported {
            return Ok(());
        }
        let (own, all) = (worker.bytes(), self.report(worker));
        let is_full = MERGING.copies * all > self.scope.room(all) && 2 * self.scope.threads() * own >= all;
        if is_full {
            self.spill(worker, true)?;
        } else if worker.table.bytes() > MOST_TABLE_BYTES {
            let groups = worker.table.take().finish()?;
            let groups = worker.keep(&groups)?;
            worker.partials.push(groups);
        } else if self.cut.get().is_some() {
            // They are bound for the disk in any case, and now they are still in the cache.
            self.spill(worker, false)?;
        }
        self.report(worker);
        Ok(())
    }

    /// Gives what all workers hold.
    fn report(&self, worker: &mut Worker) -> usize {
        let own = worker.bytes();
        let change = own.wrapping_sub(std::mem::replace(&mut worker.reported, own));
        self.held.fetch_add(change, Relaxed).wrapping_add(change)
    }

    fn keys(&self) -> HashKeys {
        HashKeys::grouping(0..self.of_rows.key_types.len())
    }

    fn spill(&self, worker: &mut Worker, with_tables: bool) -> Result<()> {
        let cut = self.cut.get_or_init(|| Cut::by_hash(&self.keys(), self.scope.most_parts(), 0));
        let writer = worker.writer.get_or_insert_with(|| Writer::cutting(&self.scope, cut));
        let stretches = worker.stretches.drain(..).map(|(_, groups)| groups);
        stretches.chain(worker.partials.drain(..)).try_for_each(|groups| writer.push(&groups))?;
        worker.memory.resize(0)?;
        for table in
            [&mut worker.table, &mut worker.borders].into_iter().filter(|table| with_tables && table.rows_seen > 0)
        {
            let groups = table.take().finish()?;
            let _held = self.scope.budget().reserve(MERGING.purpose, groups.bytes()).ok();
            writer.push(&groups)?;
        }
        Ok(())
    }

    /// The groups of workers of which some have spilled by `cut`.
    pub(super) async fn merge_spilled(self: Arc<Self>, cut: &Cut, workers: Vec<Worker>) -> Result<Pipeline> {
        let (scope, keys, own) = (self.scope.clone(), self.keys(), Arc::clone(&self));
        let finish = move |mut worker: Worker| own.spill(&mut worker, true).map(|()| worker.writer);
        let parts = cut.gather(&scope, scope.map(workers, finish).await?.into_iter().flatten().collect()).await?;
        let merge = move |partials: Spilled, _| {
            let aggregation = Arc::clone(&self);
            async move {
                let Collected { batches, memory } = partials.load(&aggregation.scope, MERGING).await?;
                merge_partials(aggregation, Vec::new(), batches, memory).await
            }
        };
        Ok(Partitioner::new(&scope, MERGING, keys, merge).run(parts))
    }
}
