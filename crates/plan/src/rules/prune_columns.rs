//! Drops the columns that nothing reads, and the nodes that only make such columns.
//!
//! ```text
//! Project [x]                          Project [x]
//!   Join left where a.k = b.k    =>      Scan a [x]
//!     Scan a [k, x, y]
//!     Aggregate [sum(z)] by [b.k]
//! ```
//!
//! Group keys stay, as they decide the number of rows. So does a left join, unless no row can match twice.

use dunnart_expr::Expr;

use crate::exprs::{ColumnSet, columns_of};
use crate::facts::matches_at_most_once;
use crate::{Column, HostMode, JoinKind, Plan, Query};

pub fn apply(query: &mut Query) {
    let mut read = query.output.iter().map(|column| column.id).collect();
    for plan in query.shared.iter_mut().chain([&mut query.plan]).rev() {
        prune(plan, &mut read);
    }
    query.order_shared();
}

/// Ids are unique and every reader is visited before what it reads, so one growing set serves the whole query.
fn prune(plan: &mut Plan, read: &mut ColumnSet) {
    while let Some(input) = idle_input(plan, read) {
        *plan = input;
    }
    let is_read = |column: &Column| read.contains(&column.id);
    match plan {
        Plan::Project { columns, .. } => columns.retain(|(column, _)| is_read(column)),
        Plan::Aggregate { aggregates, .. } => aggregates.retain(|(column, _)| is_read(column)),
        Plan::Window(window) => window.calls.retain(|(column, _)| is_read(column)),
        Plan::Values { columns, rows } => {
            rows.iter_mut().for_each(|row| keep_beside(row, columns, read));
            columns.retain(is_read);
        }
        Plan::Union { inputs, columns } => {
            inputs.iter_mut().for_each(|(_, sources)| keep_beside(sources, columns, read));
            columns.retain(is_read);
        }
        Plan::Shared { columns, .. } => {
            columns.retain(|(column, _)| is_read(column));
            read.extend(columns.iter().map(|(_, source)| source));
        }
        Plan::Explode(explode) => {
            let tested = columns_of(&explode.predicate);
            explode.position.take_if(|position| !is_read(position) && !tested.contains(&position.id));
        }
        _ => {}
    }
    plan.sources_mut().into_iter().for_each(|sources| read.extend(&*sources));
    read.extend(plan.exprs().into_iter().flat_map(Expr::columns));
    if let Plan::Scan(scan) = plan {
        scan.columns.retain(|(column, _)| read.contains(&column.id));
    }
    // The right side of a join comes first, as it may still read the left.
    plan.inputs_mut().into_iter().rev().for_each(|input| prune(input, read));
}

/// What can take the place of a node that adds only columns that are not read.
fn idle_input(plan: &mut Plan, read: &ColumnSet) -> Option<Plan> {
    let is_idle = |column: &Column| !read.contains(&column.id);
    match plan {
        Plan::Position { input, column } if is_idle(column) => Some(input.take()),
        Plan::Window(window) if window.calls.iter().all(|(column, _)| is_idle(column)) => Some(window.input.take()),
        Plan::Aggregate { keys, aggregates, .. } => {
            (keys.is_empty() && aggregates.iter().all(|(column, _)| is_idle(column))).then(Plan::one_row)
        }
        Plan::Join(join) => {
            let is_idle = match &join.kind {
                JoinKind::Left => join.right.column_set().is_disjoint(read) && matches_at_most_once(join),
                kind => kind.mark().is_some_and(is_idle),
            };
            is_idle.then(|| join.left.take())
        }
        Plan::AsOf(join) if join.keep_unmatched && join.right.column_set().is_disjoint(read) => Some(join.left.take()),
        Plan::Host(host) if host.mode == HostMode::Append && host.columns.iter().all(is_idle) => {
            Some(host.inputs[0].0.take())
        }
        _ => None,
    }
}

/// Keeps the items that stand at the positions of columns that are read.
fn keep_beside<T>(items: &mut Vec<T>, columns: &[Column], read: &ColumnSet) {
    let mut columns = columns.iter();
    items.retain(|_| columns.next().is_some_and(|column| read.contains(&column.id)));
}
