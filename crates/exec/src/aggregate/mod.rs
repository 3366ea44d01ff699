//! Aggregation. Each worker reduces its rows to partial results, in whichever way suits the keys that it sees:
//!
//! - Clustered keys are summed by runs, with no index. A stretch of keys that no other batch overlaps is final.
//! - Other keys go through a [`GroupIndex`](crate::key::GroupIndex), which is emptied when it outgrows the cache.
//! - Keys that hardly repeat are passed on as they are.
//!
//! Partial results are then cut into partitions, by range or by hash, and each partition is merged on its own.
//!
//! Order: none. Memory: a row for each group and worker, and at most a few times that for scattered keys.
//! What does not fit is spilled.

mod groups;
mod habit;
mod merge;
mod runs;
mod spilled;
mod worker;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use dunnart_expr::{AggregateCall, ColumnId, Expr};
use dunnart_vector::{DataType, Result};

use crate::execution::Scope;
use crate::pipeline::Pipeline;
use crate::place;
use crate::spill::Cut;

/// Aggregates over batches whose first columns are the keys.
struct Reduction {
    key_types: Arc<[DataType]>,
    /// Each with the position of its argument.
    calls: Vec<(AggregateCall, Option<usize>)>,
}

impl Reduction {
    /// What combines the results of this one.
    fn merger(&self) -> Self {
        let merger = |(at, (call, _)): (usize, &(AggregateCall, _))| {
            (call.merger(Expr::column(ColumnId(0), call.ty.clone())), Some(self.key_types.len() + at))
        };
        Self { key_types: Arc::clone(&self.key_types), calls: self.calls.iter().enumerate().map(merger).collect() }
    }
}

struct Aggregation {
    of_rows: Arc<Reduction>,
    of_partials: Arc<Reduction>,
    /// The key by which runs are found: the first that any worker saw ascend.
    lead: OnceLock<usize>,
    /// About how many rows a worker will see at most, but no more than there is room to expect.
    expected_rows: usize,
    scope: Scope,
    /// The bytes of all workers.
    held: AtomicUsize,
    /// Set once any worker has spilled.
    cut: OnceLock<Arc<Cut>>,
}

/// Gives the keys, then the aggregates.
pub(crate) async fn aggregate(
    scope: &Scope,
    input: Pipeline,
    keys: &[Expr],
    calls: &[&AggregateCall],
) -> Result<Pipeline> {
    let mut exprs = keys.to_vec();
    let mut place = |argument: &Expr| place(&mut exprs, argument.clone());
    let calls = calls.iter().map(|&call| (call.clone(), call.args.first().map(&mut place))).collect();
    let of_rows = Reduction { key_types: keys.iter().map(|key| key.ty.clone()).collect(), calls };
    let aggregation = Arc::new(Aggregation {
        of_partials: Arc::new(of_rows.merger()),
        of_rows: Arc::new(of_rows),
        lead: OnceLock::new(),
        expected_rows: input.source_rows().min(scope.room(0) / 64) / scope.threads(),
        scope: scope.clone(),
        held: AtomicUsize::new(0),
        cut: OnceLock::new(),
    });
    let workers = input.gather_thin(scope).evaluate(scope, &exprs)?.run(scope, &aggregation).await?;
    match aggregation.cut.get().cloned() {
        Some(cut) => aggregation.merge_spilled(&cut, workers).await,
        None => merge::merge(scope, aggregation, workers).await,
    }
}
