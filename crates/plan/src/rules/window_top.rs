//! Tells a ranking how many rows of each partition are wanted, so that it need neither hold nor sort the rest.
//!
//! ```text
//! Filter n <= 3                                  Filter n <= 3
//!   Window [rank() AS n] within [g] by [x]  =>     Window [rank() AS n] within [g] by [x] top=3
//! ```
//!
//! Every function of the window must be a ranking: any other may read the rows that come later.

use dunnart_expr::{Comparison, Expr, Kind};

use crate::{Column, ColumnIds, Plan};

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    let Plan::Filter { input, predicate } = plan else { return };
    let Plan::Window(window) = &mut **input else { return };
    if !window.calls.iter().all(|(_, call)| call.is_ranking()) {
        return;
    }
    let most = |column| predicate.iter().filter_map(|test| greatest_passing(test, column)).min();
    let tops = window.calls.iter().enumerate().filter_map(|(at, (column, _))| Some((most(column)?, at)));
    if let Some((top, at)) = tops.min() {
        window.calls.swap(0, at);
        window.top = u64::try_from(top.max(0)).ok();
    }
}

fn greatest_passing(test: &Expr, column: &Column) -> Option<i128> {
    test.args.first()?.as_column().filter(|id| *id == column.id)?;
    match &test.kind {
        Kind::Compare(Comparison::Le | Comparison::Eq) => test.args[1].as_literal()?.as_int(),
        Kind::Compare(Comparison::Lt) => Some(test.args[1].as_literal()?.as_int()?.saturating_sub(1)),
        Kind::In(values) => values.last()?.as_int(),
        _ => None,
    }
}
