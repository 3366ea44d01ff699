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

type Offer = Box<dyn Fn(Batch) -> Result<Option<Batch>> + Send + Sync>;

struct Collect {
    offer: Offer,
    joined_rows: usize,
    budget: Budget,
    purpose: &'static str,
    /// Of all workers.
    bytes: AtomicUsize,
}

struct Collector {
    held: Collected,
    pending: Pending,
}

/// The latest batches of the present morsel.
#[derive(Default)]
struct Pending {
    batches: Vec<Batch>,
    rows: usize,
    reserved_bytes: usize,
    flat_bytes: usize,
}

impl Sink for Collect {
    type Local = Collector;

    fn start(&self) -> Collector {
        let held = Collected { batches: Vec::new(), memory: self.budget.reservation(self.purpose) };
        Collector { held, pending: Pending::default() }
    }

    fn push(&self, local: &mut Collector, batch: Batch) -> Result<()> {
        let bytes = batch.bytes();
        local.held.memory.grow(bytes)?;
        self.bytes.fetch_add(bytes, Relaxed);
        let flat_bytes = batch.flat_bytes();
        if local.pending.flat_bytes.saturating_add(flat_bytes) > JOINED_BYTES {
            self.join_pending(local)?;
        }
        let pending = &mut local.pending;
        pending.rows += batch.rows;
        pending.reserved_bytes += bytes;
        pending.flat_bytes += flat_bytes;
        // A thin batch may pin far more than it holds, and many could be waiting.
        pending.batches.push(if batch.rows * MOST_PINNING < self.joined_rows { batch.detached()? } else { batch });
        if pending.rows >= self.joined_rows { self.join_pending(local) } else { Ok(()) }
    }

    fn end_morsel(&self, local: &mut Collector, _: u64) -> Result<()> {
        self.join_pending(local)
    }
}

impl Collect {
    fn join_pending(&self, Collector { held, pending }: &mut Collector) -> Result<()> {
        let Pending { batches, reserved_bytes, .. } = std::mem::take(pending);
        // One flat batch makes all of them flat, so the joined one may take more than they did.
        let (joined, may_grow) = match &batches[..] {
            [] => return Ok(()),
            [only] => (only.detached()?, false),
            several => (Batch::concat(several)?, true),
        };
        drop(batches);
        let Some(kept) = (self.offer)(joined)? else { return held.memory.resize(held.memory.bytes() - reserved_bytes) };
        if may_grow {
            held.memory.grow(kept.bytes().saturating_sub(reserved_bytes))?;
        }
        held.batches.push(kept);
        Ok(())
    }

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
        self.collect_rest(scope, purpose, Box::new(|batch| Ok(Some(batch)))).await
    }

    /// Holds the batches that `offer` gives back.
    pub(crate) async fn collect_rest(self, scope: &Scope, purpose: &'static str, offer: Offer) -> Result<Collected> {
        let (joined_rows, budget) = (JOINED_BATCHES * scope.batch_rows(), scope.budget().clone());
        let sink = Arc::new(Collect { offer, joined_rows, budget, purpose, bytes: AtomicUsize::new(0) });
        let locals = self.run(scope, &sink).await.map_err(|error| sink.explained(error))?;
        // A worker that was told to stop has not ended its morsel.
        let finish = |mut local: Collector| sink.join_pending(&mut local).map(|()| local.held);
        let parts = locals.into_iter().map(finish).collect::<Result<_>>()?;
        Ok(Collected::in_sequence(parts, scope.budget().reservation(purpose)))
    }
}
