//! Runs optimized plans: the scheduler, pipelines, the scan, the key index, operators and stored tables.

mod aggregate;
mod as_of;
mod execution;
mod explode;
mod host;
mod join;
mod key;
mod lower;
mod output;
mod pipeline;
mod pool;
mod position;
mod range_join;
mod recursive;
mod scan;
mod sort;
mod source;
mod spill;
mod stored;
mod transform;
mod window;

use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::Query;
use dunnart_vector::{Batch, DataType, Result};

use crate::execution::Scope;
pub use crate::execution::{Execution, Settings};
use crate::lower::lower_query;
pub use crate::output::BatchStream;
use crate::pool::Busy;
pub use crate::pool::{Task, catching, spawn};
pub use crate::source::Collected;
pub use crate::stored::StoredTable;

/// What operators are made of, for crates that have operators of their own.
pub mod parts {
    pub use crate::as_of::search::{bisect_each, count_before};
    pub use crate::execution::ranges;
    pub use crate::key::{GroupIndex, equal_rows, order_by_target};
    pub use crate::pool::{Busy, give_way};
    pub use crate::sort::Direction;
}

/// Runs a query to its end, and gives its output in order.
pub async fn collect(execution: &Arc<Execution>, query: &Query) -> Result<Collected> {
    collect_rest(execution, query, |batch| Ok(Some(batch))).await
}

/// As [`collect`], but a worker offers each batch as soon as it is made. Only those that come back are held.
pub async fn collect_rest(
    execution: &Arc<Execution>,
    query: &Query,
    offer: impl Fn(Batch) -> Result<Option<Batch>> + Send + Sync + 'static,
) -> Result<Collected> {
    let _busy = Busy::new(execution.settings.threads);
    lower_query(execution, query).await?.collect_rest(&Scope::unmetered(execution), "the result", Box::new(offer)).await
}

/// Runs a query to its end for the sake of its [notes](Execution::note), and keeps none of its output.
pub async fn drain(execution: &Arc<Execution>, query: &Query) -> Result<()> {
    let _busy = Busy::new(execution.settings.threads);
    lower_query(execution, query).await?.discard(&Scope::unmetered(execution)).await
}

/// Runs a query, and keeps its output as a table.
pub async fn store(execution: &Arc<Execution>, query: &Query) -> Result<StoredTable> {
    let _busy = Busy::new(execution.settings.threads);
    stored::load(&Scope::unmetered(execution), lower_query(execution, query).await?, query.fields().into()).await
}

/// Starts a query whose output is pulled a batch at a time.
pub fn stream(execution: Arc<Execution>, query: Query) -> BatchStream {
    BatchStream::start(execution, query)
}

/// Where `item` is among `items`. It is added if it is not there.
fn place<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|own| *own == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

/// Ids for columns that are known by their positions.
fn positional_ids(count: usize) -> Vec<ColumnId> {
    (0..count as u32).map(ColumnId).collect()
}

/// A column of each type, whose id is its position.
fn positional<'t>(types: impl IntoIterator<Item = &'t DataType>) -> Vec<Expr> {
    (0..).zip(types).map(|(at, ty)| Expr::column(ColumnId(at), ty.clone())).collect()
}
