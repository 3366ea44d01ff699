//! Holds all the rows of a pipeline, or none.

use std::sync::Arc;

use dunnart_vector::{Batch, Budget, Result};

use crate::execution::Scope;
use crate::pipeline::{Pipeline, Sink};
use crate::source::Collected;

pub(super) struct Collect {
    pub(super) budget: Budget,
    pub(super) purpose: &'static str,
}

impl Sink for Collect {
    type Local = Collected;

    fn start(&self) -> Collected {
        Collected { batches: Vec::new(), memory: self.budget.reservation(self.purpose) }
    }

    fn push(&self, local: &mut Collected, batch: Batch) -> Result<()> {
        local.memory.grow(batch.bytes())?;
        local.batches.push(batch.detached()?);
        Ok(())
    }
}

impl Collect {
    pub(super) fn merge(&self, locals: Vec<Collected>) -> Collected {
        Collected::in_sequence(locals, self.budget.reservation(self.purpose))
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
        let sink = Arc::new(Collect { budget: scope.budget().clone(), purpose });
        Ok(sink.merge(self.run(scope, &sink).await?))
    }
}
