//! The rows of a recursive query, a round at a time.
//!
//! Order: by round. Memory: all rows and, if duplicates are dropped, an index of them.

use std::sync::Arc;

use dunnart_expr::{ColumnId, Evaluator, Expr, Program};
use dunnart_plan::Column;
use dunnart_vector::{Batch, Mask, Reservation, Result};
use parking_lot::Mutex;

use crate::execution::Scope;
use crate::key::GroupIndex;
use crate::pipeline::Pipeline;
use crate::pool::give_way;
use crate::source::{Collected, Morsels};

const PURPOSE: &str = "a recursive query";

/// So many thin batches are joined at once.
const MOST_THIN: usize = 256;

/// The rows of the last round.
#[derive(Clone, Default)]
pub(crate) struct Previous(Arc<Mutex<Arc<[Batch]>>>);

impl Previous {
    /// Each run of it gives the rows of the round that is then the last.
    pub(crate) fn pipeline(&self, scope: &Scope) -> Pipeline {
        let count = |batches: &[Batch]| batches.iter().map(|batch| batch.rows).sum();
        let (own, scope, rows) = (self.clone(), scope.clone(), count(&self.0.lock()));
        Pipeline::deferred(rows, move || {
            let batches = Arc::clone(&own.0.lock());
            let source = Morsels::new(&scope, batches.len(), count(&batches), move |at| Ok(batches[at].clone()));
            std::future::ready(Ok(Pipeline::new(&scope, source, Vec::new())))
        })
    }
}

pub(crate) struct Rounds {
    pub(crate) previous: Previous,
    all: Collected,
    /// The latest rows, which go to `all` once they are worth a batch.
    thin: Vec<Batch>,
    seen: Option<Seen>,
}

/// The distinct rows so far.
struct Seen {
    keys: Evaluator,
    index: GroupIndex,
    memory: Reservation,
}

impl Rounds {
    pub(crate) fn new(scope: &Scope, columns: &[Column], distinct: bool) -> Result<Self> {
        let keys: Vec<Expr> = columns.iter().map(|column| column.expr().ordering_key()).collect();
        let ids: Vec<ColumnId> = columns.iter().map(|column| column.id).collect();
        let seen = Seen {
            keys: Program::compile(&keys, &ids)?.start(),
            index: GroupIndex::new(keys.iter().map(|key| key.ty.clone()).collect(), 0),
            memory: scope.budget().reservation(PURPOSE),
        };
        let all = Collected { batches: Vec::new(), memory: scope.budget().reservation(PURPOSE) };
        Ok(Self { previous: Previous::default(), all, thin: Vec::new(), seen: distinct.then_some(seen) })
    }

    /// Runs a round, and says whether it gave any rows.
    pub(crate) async fn add(&mut self, scope: &Scope, round: Pipeline) -> Result<bool> {
        let (mut fresh, mut thin) = (Vec::new(), Vec::new());
        for batch in round.collect(scope, PURPOSE).await?.batches {
            let batch = if let Some(seen) = &mut self.seen { seen.unseen(&batch)? } else { batch };
            if batch.rows > 0 {
                thin.push(batch);
                fresh.extend(thickened(scope, &mut thin, false)?);
            }
            scope.execution.check()?;
            give_way().await;
        }
        fresh.extend(thickened(scope, &mut thin, true)?);
        for batch in &fresh {
            self.thin.push(batch.clone());
            self.keep(scope, false)?;
        }
        let goes_on = !fresh.is_empty();
        *self.previous.0.lock() = fresh.into();
        Ok(goes_on)
    }

    /// How many rows of the last round meet `predicate`.
    pub(crate) async fn count_last(&self, scope: &Scope, columns: Vec<ColumnId>, predicate: &[Expr]) -> Result<u64> {
        let passing = self.previous.pipeline(scope).giving(columns).filter(scope, predicate, Vec::new())?;
        Ok(passing.collect(scope, PURPOSE).await?.batches.iter().map(|batch| batch.rows as u64).sum())
    }

    pub(crate) fn finish(mut self, scope: &Scope) -> Result<Pipeline> {
        self.keep(scope, true)?;
        Ok(Pipeline::new(scope, Morsels::of(scope, Arc::new(self.all)), Vec::new()))
    }

    fn keep(&mut self, scope: &Scope, is_last: bool) -> Result<()> {
        if let Some(batch) = thickened(scope, &mut self.thin, is_last)? {
            self.all.memory.grow(batch.bytes()).map_err(|error| error.with_hint("does the recursion ever end?"))?;
            self.all.batches.push(batch);
        }
        Ok(())
    }
}

/// Takes the batches as one, once they have enough rows or no more will come.
fn thickened(scope: &Scope, thin: &mut Vec<Batch>, is_last: bool) -> Result<Option<Batch>> {
    let rows: usize = thin.iter().map(|batch| batch.rows).sum();
    match thin.len() {
        count if !is_last && count < MOST_THIN && rows < scope.batch_rows() / 4 => Ok(None),
        0 | 1 => Ok(thin.pop()),
        _ => Batch::concat(&std::mem::take(thin)).map(Some),
    }
}

impl Seen {
    fn unseen(&mut self, batch: &Batch) -> Result<Batch> {
        let mut next = self.index.len() as u32;
        let slots = self.index.slots(&Batch::new(self.keys.run(&batch.columns, batch.rows)?, batch.rows))?;
        self.memory.resize(self.index.bytes())?;
        // Groups are numbered as they appear.
        Ok(batch.filter(&Mask::from_fn(batch.rows, |row| {
            let is_new = slots[row] == next;
            next += u32::from(is_new);
            is_new
        })))
    }
}
