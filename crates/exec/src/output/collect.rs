//! Holds all the rows of a pipeline, or none.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dunnart_vector::{Batch, Budget, Code, Error, Result};

use crate::execution::Scope;
use crate::pipeline::{Pipeline, Sink};
use crate::source::Collected;

/// A morsel's batches are joined while they are still in the cache, up to so many or this size.
const JOINED_BATCHES: usize = 4;
const JOINED_BYTES: usize = 4 << 20;

/// How many batches may wait with the pages that they came from.
const MOST_PINNING: usize = 16;

struct Collect {
    joined_rows: usize,
    budget: Budget,
    purpose: &'static str,
    /// Of all workers.
    bytes: AtomicUsize,
}

struct Collector {
    held: Collected,
    /// The latest batches of the present morsel, and their rows and bytes.
    pending: (Vec<Batch>, usize, usize),
}

impl Collector {
    fn join_pending(&mut self) -> Result<()> {
        match &std::mem::take(&mut self.pending).0[..] {
            [] => {}
            [only] => self.held.batches.push(only.detached()?),
            several => {
                // One flat batch makes all of them flat.
                let joined = Batch::concat(several)?;
                self.held.memory.grow(joined.bytes().saturating_sub(several.iter().map(Batch::bytes).sum()))?;
                self.held.batches.push(joined);
            }
        }
        Ok(())
    }
}

impl Sink for Collect {
    type Local = Collector;

    fn start(&self) -> Collector {
        let held = Collected { batches: Vec::new(), memory: self.budget.reservation(self.purpose) };
        Collector { held, pending: Default::default() }
    }

    fn push(&self, local: &mut Collector, batch: Batch) -> Result<()> {
        let bytes = batch.bytes();
        local.held.memory.grow(bytes)?;
        self.bytes.fetch_add(bytes, Relaxed);
        let flat_bytes = batch.flat_bytes();
        if local.pending.2.saturating_add(flat_bytes) > JOINED_BYTES {
            local.join_pending()?;
        }
        let (batches, rows, size) = &mut local.pending;
        (*rows, *size) = (*rows + batch.rows, *size + flat_bytes);
        // A thin batch may pin far more than it holds, and many could be waiting.
        batches.push(if batch.rows * MOST_PINNING < self.joined_rows { batch.detached()? } else { batch });
        if *rows >= self.joined_rows { local.join_pending() } else { Ok(()) }
    }

    fn end_morsel(&self, local: &mut Collector, _: u64) -> Result<()> {
        local.join_pending()
    }
}

impl Collect {
    /// Once these rows have taken much of the budget they are to blame, whichever operator finds it empty.
    fn explained(&self, error: Error) -> Error {
        let [held, limit] = [self.bytes.load(Relaxed), self.budget.limit()].map(|bytes| bytes as f64 / 1e6);
        if error.code != Code::OutOfMemory || held < limit / 3.0 {
            return error;
        }
        let message = format!(
            "out of memory for {}: it has taken {held:.1} of {limit:.1} MB, and is not yet whole",
            self.purpose
        );
        Error::new(Code::OutOfMemory, message).with_hint("raise `memoryLimit`, or keep fewer rows or columns")
    }
}

struct Discard;

impl Sink for Discard {
    type Local = ();

    fn start(&self) {}

    fn push(&self, (): &mut (), _: Batch) -> Result<()> {
        Ok(())
    }
}

impl Pipeline {
    pub(crate) async fn discard(self, scope: &Scope) -> Result<()> {
        self.run(scope, &Arc::new(Discard)).await.map(drop)
    }

    /// `purpose` is what an out-of-memory error will name.
    pub(crate) async fn collect(self, scope: &Scope, purpose: &'static str) -> Result<Collected> {
        let (joined_rows, budget) = (JOINED_BATCHES * scope.batch_rows(), scope.budget().clone());
        let sink = Arc::new(Collect { joined_rows, budget, purpose, bytes: AtomicUsize::new(0) });
        let locals = self.run(scope, &sink).await.map_err(|error| sink.explained(error))?;
        // A worker that was told to stop has not ended its morsel.
        let finish = |mut local: Collector| local.join_pending().map(|()| local.held);
        let parts = locals.into_iter().map(finish).collect::<Result<_>>()?;
        Ok(Collected::in_sequence(parts, scope.budget().reservation(purpose)))
    }
}
