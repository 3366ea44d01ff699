//! Combines the workers' partial results.

use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Bounds, Data, Reservation, Result, Vector};
use parking_lot::Mutex;

use super::Aggregation;
use super::groups::GroupTable;
use super::worker::Worker;
use crate::execution::{Scope, ranges};
use crate::key::{hash_rows, order_by_target};
use crate::pipeline::{Pipeline, Sink};
use crate::source::Morsels;

/// About how many rows a partition gets, so that its table stays in the cache.
const PARTITION_ROWS: usize = 1 << 14;
/// Likewise for groups that are large, as lists are.
const PARTITION_BYTES: usize = 1 << 20;
const MOST_PARTITIONS: usize = 512;

/// About how many rows are cut into partitions at a time.
const CHUNK_ROWS: usize = 1 << 16;
/// Batches of larger groups are cut one by one, since joining them would copy their lists.
const LARGE_GROUP_BYTES: usize = 256;

pub(super) async fn merge(scope: &Scope, aggregation: Arc<Aggregation>, mut workers: Vec<Worker>) -> Result<Pipeline> {
    let mut memory = scope.budget().reservation("an aggregation");
    if workers.is_empty() {
        workers.push(aggregation.start());
    }
    let (mut tables, mut stretches, mut unclustered, mut partials) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for mut worker in workers {
        tables.extend([worker.table, worker.borders].into_iter().filter(|table| table.rows_seen > 0));
        stretches.extend(worker.stretches);
        unclustered
            .extend(aggregation.lead.get().map(|&lead| worker.unclustered.swap_remove(lead)).unwrap_or_default());
        partials.extend(worker.partials);
        memory.absorb(worker.memory);
    }
    if tables.is_empty() {
        // Without keys, no rows still make a group.
        tables.push(aggregation.start().table);
    }
    let mut finals = separate(stretches, unclustered, &mut partials);
    let mut finished = scope.map(tables, GroupTable::finish).await?;
    memory.grow(finished.iter().map(Batch::bytes).sum())?;
    if finished.len() == 1 && partials.is_empty() {
        let groups = finished.remove(0);
        finals.extend(ranges(groups.rows, 4 * scope.batch_rows()).map(|range| groups.slice(range)));
    }
    partials.extend(finished);
    merge_partials(aggregation, finals, partials, memory).await
}

/// The groups of `finals` as they are, then those of `partials`. `memory` is reserved for both.
pub(super) async fn merge_partials(
    aggregation: Arc<Aggregation>,
    finals: Vec<Batch>,
    partials: Vec<Batch>,
    mut memory: Reservation,
) -> Result<Pipeline> {
    let scope = &aggregation.scope.clone();
    let partial_rows: usize = partials.iter().map(|batch| batch.rows).sum();
    let keys = aggregation.of_rows.key_types.len();
    let by_bytes = if keys == 0 { 0 } else { partials.iter().map(Batch::bytes).sum::<usize>() / PARTITION_BYTES };
    let count = partial_rows.div_ceil(PARTITION_ROWS).max(by_bytes.min(partial_rows)).min(MOST_PARTITIONS);
    let partitions = partition(scope, partials, count, keys).await?;
    memory.expect(0);
    let rows = partial_rows + finals.iter().map(|batch| batch.rows).sum::<usize>();
    let partitions: Vec<_> = partitions.into_iter().map(Mutex::new).collect();
    let groups = Morsels::new(scope, finals.len() + count, rows, move |morsel| {
        let Some(partition) = morsel.checked_sub(finals.len()) else { return Ok(finals[morsel].clone()) };
        let parts = std::mem::take(&mut *partitions[partition].lock());
        let mut table = GroupTable::new(&aggregation.of_partials, 4 * partial_rows / count, memory.budget());
        // Most partitions go in at once, so that their table never has to grow.
        for batch in chunks(parts, 2 * PARTITION_ROWS) {
            let mut batch = concat(&batch)?;
            // The bounds of a partition's keys are still those of all keys.
            if let Data::Int(values) = batch.columns[0].data() {
                batch.columns[0] = Vector::from(values.tightened()).and_valid(batch.columns[0].validity().cloned());
            }
            table.add(&batch)?;
        }
        table.finish()
    });
    Ok(Pipeline::new(scope, groups, Vec::new()))
}

/// Gives the stretches whose keys occur nowhere else, in key order, and adds the others to `partials`.
///
/// A stretch holds only keys strictly within its range, so ranges may touch.
fn separate(stretches: Vec<(Bounds, Batch)>, unclustered: Vec<Bounds>, partials: &mut Vec<Batch>) -> Vec<Batch> {
    let mut all: Vec<(Bounds, Option<Batch>)> = unclustered.into_iter().map(|range| (range, None)).collect();
    all.extend(stretches.into_iter().map(|(range, batch)| (range, Some(batch))));
    all.sort_by_key(|(range, _)| (range.min, range.max));
    let (mut finals, mut reached) = (Vec::new(), i128::MIN);
    let mut all = all.into_iter().peekable();
    while let Some((range, batch)) = all.next() {
        let alone = reached <= range.min && all.peek().is_none_or(|(next, _)| range.max <= next.min);
        if alone { &mut finals } else { &mut *partials }.extend(batch);
        reached = reached.max(range.max);
    }
    finals
}

/// Cuts the rows into `count` partitions, so that equal keys meet in one.
async fn partition(scope: &Scope, batches: Vec<Batch>, count: usize, keys: usize) -> Result<Vec<Vec<Batch>>> {
    if count <= 1 {
        return Ok(vec![batches]);
    }
    let rows: usize = batches.iter().map(|batch| batch.rows).sum();
    let (budget, dense) = (scope.budget().clone(), dense_range(&batches, keys, rows));
    let cut = move |chunk: Vec<Batch>| {
        let _copy = budget.reserve("an aggregation", chunk.iter().map(Batch::bytes).sum())?;
        let batch = concat(&chunk)?;
        let targets = match dense {
            Some(bounds) => targets_by_range(&batch.columns[0], bounds, count),
            None => targets_by_hash(&batch.columns[..keys], count),
        };
        let (order, ranges) = order_by_target(&targets, count);
        let sorted = batch.take(&order);
        Ok(ranges.into_iter().map(|range| sorted.slice(range)).collect::<Vec<_>>())
    };
    let chunks = if batches.iter().map(Batch::bytes).sum::<usize>() > LARGE_GROUP_BYTES * rows {
        batches.into_iter().map(|batch| vec![batch]).collect()
    } else {
        chunks(batches, rows.div_ceil(2 * scope.threads()).min(CHUNK_ROWS))
    };
    let mut partitions = vec![Vec::new(); count];
    for parts in scope.map(chunks, cut).await? {
        partitions.iter_mut().zip(parts).for_each(|(partition, part)| partition.push(part));
    }
    Ok(partitions)
}

/// The range of the only key, if the rows fill much of it. Partitions of such a range merge in direct arrays.
fn dense_range(batches: &[Batch], keys: usize, rows: usize) -> Option<Bounds> {
    let range = |batch: &Batch| match (batch.columns[0].data(), batch.columns[0].validity()) {
        (Data::Int(values), None) if keys == 1 => Some(values.bounds()),
        _ => None,
    };
    let whole = batches.iter().map(range).reduce(|all, range| Some(all?.union(range?)))??;
    (whole.span() < (4 * rows as u128).min(u32::MAX.into())).then_some(whole)
}

fn targets_by_range(key: &Vector, bounds: Bounds, count: usize) -> Vec<u32> {
    // The low 32 bits of the keys are enough to tell their distances.
    let (least, scale) = (bounds.min as u32, ((count as u64) << 32) / (bounds.span() as u64 + 1));
    kernels::map(&key.ints().to_positions(), move |key| ((u64::from(key.wrapping_sub(least)) * scale) >> 32) as u32)
}

fn targets_by_hash(keys: &[Vector], count: usize) -> Vec<u32> {
    // Low bits, since the tables that merge a partition place keys by the high ones.
    let target = move |hash: u64| ((u64::from((hash >> 8) as u32) * count as u64) >> 32) as u32;
    kernels::map(&hash_rows(keys, keys[0].len()), target)
}

/// Regroups batches into chunks of at most `rows` rows.
fn chunks(batches: Vec<Batch>, rows: usize) -> Vec<Vec<Batch>> {
    let (mut chunks, mut room) = (Vec::<Vec<Batch>>::new(), 0);
    for piece in batches.iter().flat_map(|batch| ranges(batch.rows, rows).map(|range| batch.slice(range))) {
        if piece.rows > room {
            chunks.push(Vec::new());
            room = rows;
        }
        room -= piece.rows;
        chunks.last_mut().expect("one was just added").push(piece);
    }
    chunks
}

fn concat(chunk: &[Batch]) -> Result<Batch> {
    if let [only] = chunk { Ok(only.clone()) } else { Batch::concat(chunk) }
}
