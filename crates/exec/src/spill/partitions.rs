//! Runs an operator on one hash partition of its rows after another, cutting again those that do not fit.

use std::sync::Arc;

use dunnart_vector::{Pending, Result};

use super::{Cost, Cut, HashKeys, Spilled};
use crate::execution::Scope;
use crate::pipeline::Pipeline;

/// Past this depth, a cut that gains nothing is not tried again.
const LAST_RETRY: u64 = 8;

type Operator = dyn Fn(Spilled, Spilled) -> Pending<'static, Pipeline> + Send + Sync;

/// The operator holds some rows, and may stream others past them, as a join does.
pub(crate) struct Partitioner {
    scope: Scope,
    cost: Cost,
    held_keys: HashKeys,
    streamed_keys: HashKeys,
    operator: Box<Operator>,
}

impl Partitioner {
    /// `operator` gets the held and the streamed rows of a partition, not both empty, once the output of the one before
    /// has gone by. The held rows fit, unless nearly all of them have one key.
    pub(crate) fn new<F: Future<Output = Result<Pipeline>> + Send + 'static>(
        scope: &Scope,
        cost: Cost,
        held_keys: HashKeys,
        operator: impl Fn(Spilled, Spilled) -> F + Send + Sync + 'static,
    ) -> Self {
        let operator: Box<Operator> = Box::new(move |held, streamed| Box::pin(operator(held, streamed)));
        Self { scope: scope.clone(), cost, held_keys, streamed_keys: HashKeys::default(), operator }
    }

    /// The output of all partitions, for rows that are whole or have been cut [by hash](Cut::by_hash) at depth zero.
    /// The operator gets the rows of each in their order.
    pub(crate) fn run(self, held: Vec<Spilled>) -> Pipeline {
        let bytes = if held.len() == 1 { usize::MAX } else { held.iter().map(|part| part.size().bytes).sum() };
        Arc::new(self).each(held, Vec::new(), 1, bytes)
    }

    /// As [`Self::run`], with rows to stream. They lose their order.
    pub(crate) async fn run_with(mut self, held: Spilled, streamed: Pipeline, keys: HashKeys) -> Result<Pipeline> {
        let (scope, size) = (&self.scope, held.size());
        let parts = if keys.is_empty() { 1 } else { self.cost.parts(scope, size) };
        let streamed = Cut::by_hash(&keys, parts, 0).pipeline(scope, streamed).await?;
        let held =
            if parts == 1 { vec![held] } else { Cut::by_hash(&self.held_keys, parts, 0).spilled(scope, held).await? };
        self.streamed_keys = keys;
        Ok(Arc::new(self).each(held, streamed, 1, size.bytes))
    }

    /// `whole` is the bytes of the held rows that these parts were cut from.
    fn each(self: Arc<Self>, held: Vec<Spilled>, mut streamed: Vec<Spilled>, depth: u64, whole: usize) -> Pipeline {
        streamed.resize(held.len(), Spilled::default());
        let parts = held.into_iter().zip(streamed).filter(|(held, streamed)| held.rows() + streamed.rows() > 0);
        let later = |(held, streamed): (Spilled, Spilled)| {
            let (own, rows) = (Arc::clone(&self), held.rows().max(streamed.rows()));
            Pipeline::deferred(rows, move || Arc::clone(&own).one(held.clone(), streamed.clone(), depth, whole))
        };
        parts.map(later).fold(Pipeline::empty(Vec::new()), Pipeline::chain)
    }

    fn one(self: Arc<Self>, held: Spilled, streamed: Spilled, depth: u64, whole: usize) -> Pending<'static, Pipeline> {
        Box::pin(async move {
            let (scope, size) = (&self.scope, held.size());
            let is_done = self.held_keys.is_empty() || size.rows <= 1 || self.cost.fits(scope, size, 0);
            // If the last cut took next to nothing off, a few large keys may merely have fallen in one part.
            let is_stuck = !is_done && size.bytes >= whole - whole / 16;
            if is_done || is_stuck && (depth > LAST_RETRY || self.held_keys.are_one(scope, &held).await?) {
                return (self.operator)(held, streamed).await;
            }
            let parts = self.cost.parts(scope, size);
            let held = Cut::by_hash(&self.held_keys, parts, depth).spilled(scope, held).await?;
            let streamed = Cut::by_hash(&self.streamed_keys, parts, depth).spilled(scope, streamed).await?;
            Ok(self.each(held, streamed, depth + 1, size.bytes))
        })
    }
}
