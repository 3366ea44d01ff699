//! Rewrites the `IN` tests that a hash join cannot answer alone: those whose set differs from row to row.
//!
//! ```text
//! Join mark-in(m) on [x = y]      Join inner
//!   Scan a                          Scan a
//!   Scan b where b.k = a.k    =>    Project [CASE WHEN best IS NULL THEN false WHEN best = 2 THEN true END AS m]
//!                                     Aggregate [max(CASE WHEN x = y THEN 2 WHEN (x = y) IS NULL THEN 1 END) AS best]
//!                                       Scan b where b.k = a.k
//! ```
//!
//! Unnesting does the rest. Where neither side can be null the test is a plain `EXISTS`; elsewhere that would give
//! false for unknown.

use dunnart_expr::{AggregateCall, AggregateFunction, Comparison, Expr};
use dunnart_vector::DataType;

use crate::exprs::{bigint, compare, if_else, only_if, reads_only};
use crate::facts::never_null;
use crate::{ColumnIds, Join, JoinKind, Plan};

pub fn apply(plan: &mut Plan, ids: &mut ColumnIds) {
    let Plan::Join(join) = plan else { return };
    let JoinKind::MarkIn(mark) = join.kind.clone() else { return };
    join.dissolve_keys();
    if is_two_valued(join) {
        join.kind = JoinKind::Mark(mark);
        return join.dissolve_keys();
    }
    if has_fixed_set(join) {
        return;
    }
    let mut key = join.keys.remove(0);
    if key.left.is_volatile() {
        key.left = join.left.column_for(&key.left, "tested", ids).expr();
    }
    let test = key.into_test();
    let rank = if_else(test.clone(), bigint(2), only_if(test.is_null(), bigint(1)));
    let best = ids.column("best", DataType::Int64);
    let (function, ty) = (AggregateFunction::Max, best.ty.clone());
    let call = AggregateCall::plain(function, vec![rank], ty);
    let is_found = only_if(compare(Comparison::Eq, best.expr(), bigint(2)), Expr::boolean(true));
    let verdict = if_else(best.expr().is_null(), Expr::boolean(false), is_found);
    let input = Box::new(join.right.take().filter(std::mem::take(&mut join.predicate)));
    let ranked = Plan::Aggregate { input, keys: Vec::new(), aggregates: vec![(best, call)] };
    join.right = ranked.project(vec![(mark, verdict)]);
    join.kind = JoinKind::Inner;
}

/// Whether the `IN` of this join is never unknown.
pub fn is_two_valued(join: &Join) -> bool {
    never_null(&join.keys[0].left, &join.left) && never_null(&join.keys[0].right, &join.right)
}

/// Whether the `IN` of this join tests every row against the same values.
pub fn has_fixed_set(join: &Join) -> bool {
    join.predicate.is_empty()
        && reads_only(&join.keys[0].right, &join.right.column_set())
        && join.right.outer_columns().is_empty()
}
