//! Computes what a top-k only carries for the rows that it keeps.
//!
//! ```text
//! TopK k=10 [n DESC]                       Project [CAST(id AS VARCHAR) AS name, n]
//!   Project [CAST(id AS VARCHAR), n]  =>     TopK k=10 [n DESC]
//! ```
//!
//! A key that is volatile must stay one column, or the row would show another draw than it was ranked by.

use crate::exprs::{definitions, inlined};
use crate::{ColumnIds, Plan};

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    let Plan::Sort { input, keys, top: Some(_) } = plan else { return };
    let Plan::Project { input: beneath, columns } = &mut **input else { return };
    let definitions = definitions(columns);
    let Some(exprs) = keys.iter().map(|key| inlined(&key.expr, &definitions)).collect::<Option<Vec<_>>>() else {
        return;
    };
    // What is computed for a key anyway costs less to carry than what it is computed from.
    if columns.iter().all(|(_, expr)| expr.as_column().is_some() || exprs.contains(expr)) {
        return;
    }
    keys.iter_mut().zip(exprs).for_each(|(key, expr)| key.expr = expr);
    let columns = std::mem::take(columns);
    **input = beneath.take();
    plan.replace_with(|top| top.project(columns));
}
