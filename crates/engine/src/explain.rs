//! `EXPLAIN` as rows.

use dunnart_expr::Expr;
use dunnart_plan::{ColumnIds, Plan, Query};
use dunnart_vector::DataType;

/// A query that gives a row for each line of `text`. It can then be collected, streamed or stored like any other.
pub(crate) fn as_query(text: &str) -> Query {
    let mut ids = ColumnIds::default();
    let output = vec![ids.column("plan", DataType::Text)];
    let rows = text.lines().map(|line| vec![Expr::text(line)]).collect();
    Query { plan: Plan::Values { columns: output.clone(), rows }, output, shared: Vec::new(), ids }
}
