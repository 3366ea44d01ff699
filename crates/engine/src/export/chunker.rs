//! Gathers the batches of a whole result into chunks, and converts those in parallel.

use std::sync::Arc;

use dunnart_exec::Execution;
use dunnart_plan::Query;
use dunnart_vector::{Batch, Budget, Field, Reservation, Result, Sequence};
use parking_lot::Mutex;

use crate::Rows;

/// Every buffer costs its receiver an object and a finalizer, so batches are gathered up to one of these sizes.
const CHUNK_ROWS: usize = 32 * 1024;
const CHUNK_BYTES: usize = 4 << 20;

/// So many rows are not worth copying to make a larger chunk.
const LONE_ROWS: usize = 12 * 1024;

/// Chunks are wider than batches. Once one part in so many of the budget is in use, they wait for the query's end.
const EARLY_SHARE: usize = 4;

/// What a chunk becomes.
pub(crate) trait Conversion: Copy + Send + Sync + 'static {
    type Chunk: Send + 'static;

    /// Gives the chunk's size in bytes too.
    fn convert(self, batches: Vec<Batch>, fields: &[Field]) -> Result<(usize, Self::Chunk)>;
}

/// The batches that will make one chunk.
#[derive(Default)]
pub(super) struct Gathered {
    pub batches: Vec<Batch>,
    pub rows: usize,
    bytes: usize,
}

impl Gathered {
    pub fn push(&mut self, batch: Batch) {
        self.rows += batch.rows;
        // A constant or a dictionary may take far more once each row has its own copy.
        self.bytes = self.bytes.saturating_add(batch.flat_bytes());
        self.batches.push(batch);
    }

    pub fn is_full(&self) -> bool {
        self.rows >= CHUNK_ROWS || self.bytes >= CHUNK_BYTES
    }
}

/// It counts against the budget until all are made.
struct Made<T> {
    chunk: T,
    _memory: Reservation,
}

struct Chunker<C: Conversion> {
    conversion: C,
    fields: Vec<Field>,
    budget: Budget,
    early: Mutex<Vec<(Sequence, Made<C::Chunk>)>>,
}

/// The chunks of rows that are all there.
pub(super) async fn of_rows<C: Conversion>(
    Rows { fields, batches, memory }: Rows,
    conversion: C,
    execution: Option<&Arc<Execution>>,
    budget: &Budget,
) -> Result<Vec<C::Chunk>> {
    // Each batch is freed as its chunk is made, so the two need not both fit.
    drop(memory);
    Chunker::new(conversion, fields, budget).finish(batches, execution).await
}

/// Runs a query. Its large batches are converted as they come, while they are still in the cache.
pub(crate) async fn of_query<C: Conversion>(
    query: &Query,
    conversion: C,
    execution: &Arc<Execution>,
    budget: &Budget,
) -> Result<Vec<C::Chunk>> {
    let chunker = Chunker::new(conversion, query.fields(), budget);
    let taker = Arc::clone(&chunker);
    let batches = dunnart_exec::collect_rest(execution, query, move |batch| taker.offer(batch)).await?.batches;
    chunker.finish(batches, Some(execution)).await
}

impl<C: Conversion> Chunker<C> {
    fn new(conversion: C, fields: Vec<Field>, budget: &Budget) -> Arc<Self> {
        Arc::new(Self { conversion, fields, budget: budget.clone(), early: Mutex::default() })
    }

    fn make(&self, group: Gathered) -> Result<Made<C::Chunk>> {
        let mut memory = self.budget.reserve("the result", group.bytes)?;
        let (bytes, chunk) = self.conversion.convert(group.batches, &self.fields)?;
        memory.resize(bytes)?;
        Ok(Made { chunk, _memory: memory })
    }

    /// Gives the batch back if it is to wait.
    fn offer(&self, batch: Batch) -> Result<Option<Batch>> {
        if batch.rows < LONE_ROWS {
            return Ok(Some(batch));
        }
        let (sequence, mut group) = (batch.sequence, Gathered::default());
        group.push(batch);
        if self.budget.used().saturating_add(group.bytes) > self.budget.limit() / EARLY_SHARE {
            return Ok(group.batches.pop());
        }
        let made = self.make(group)?;
        self.early.lock().push((sequence, made));
        Ok(None)
    }

    /// Converts the batches that waited, and gives all chunks in order.
    async fn finish(self: Arc<Self>, batches: Vec<Batch>, execution: Option<&Arc<Execution>>) -> Result<Vec<C::Chunk>> {
        let mut early = std::mem::take(&mut *self.early.lock());
        early.sort_by_key(|(sequence, _)| *sequence);

        // A place is the number of early chunks that come before.
        let mut groups: Vec<(usize, Gathered)> = Vec::new();
        for batch in batches.into_iter().filter(|batch| batch.rows > 0) {
            let place = early.partition_point(|(sequence, _)| *sequence < batch.sequence);
            let has_room = |group: &Gathered| !group.is_full() && group.rows.max(batch.rows) < LONE_ROWS;
            if !groups.last().is_some_and(|(own, group)| *own == place && has_room(group)) {
                groups.push((place, Gathered::default()));
            }
            groups.last_mut().expect("there is a group with room").1.push(batch);
        }

        let make = move |(place, group)| Ok((place, self.make(group)?));
        let mut all = match execution {
            Some(execution) if groups.len() > 1 => execution.map(groups, make).await?,
            _ => groups.into_iter().map(make).collect::<Result<_>>()?,
        };
        all.extend(early.into_iter().map(|(_, made)| made).enumerate());
        all.sort_by_key(|(place, _)| *place);
        Ok(all.into_iter().map(|(_, made)| made.chunk).collect())
    }
}
