//! Holds all the rows of a pipeline, or none.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dunnart_vector::{Batch, Budget, Code, Error, Result};

use crate::execution::Scope;
use crate::pipeline::{Pipeline, Sink};
use crate::source::Collected;

struct Collect {
    budget: Budget,
    purpose: &'static str,
    /// Of all workers.
    bytes: AtomicUsize,
}

impl Sink for Collect {
    type Local = Collected;

    fn start(&self) -> Collected {
        Collected { batches: Vec::new(), memory: self.budget.reservation(self.purpose) }
    }

    fn push(&self, local: &mut Collected, batch: Batch) -> Result<()> {
        let bytes = batch.bytes();
        local.memory.grow(bytes)?;
        self.bytes.fetch_add(bytes, Relaxed);
        local.batches.push(batch.detached()?);
        Ok(())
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
        let sink = Arc::new(Collect { budget: scope.budget().clone(), purpose, bytes: AtomicUsize::new(0) });
        let locals = self.run(scope, &sink).await.map_err(|error| sink.explained(error))?;
        Ok(Collected::in_sequence(locals, scope.budget().reservation(purpose)))
    }
}
