//! Answers "is there a row with this key and a different, lesser or greater value?" from each key's extremes.
//!
//! ```text
//! Join semi where a.k = b.k AND b.v <> a.v        Join semi where a.k = b.k AND (least <> a.v OR greatest <> a.v)
//!   Scan a                                   =>     Scan a
//!   Scan b                                          Aggregate [min(b.v) AS least, max(b.v) AS greatest] by [b.k]
//!                                                     Scan b
//! ```
//!
//! Each left row then meets one row, not all that share its key. It would be wrong with a second inequality, which
//! another row than the extreme one might meet.

use dunnart_expr::{AggregateCall, AggregateFunction, Comparison, Expr, Kind};

use crate::exprs::{columns_of, compare, equated, needs_guard, reads_any, sides};
use crate::facts::matches_at_most_once;
use crate::{Column, ColumnIds, JoinKind, Plan};

pub fn apply(plan: &mut Plan, ids: &mut ColumnIds) {
    let Plan::Join(join) = plan else { return };
    if !matches!(join.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_)) || !join.keys.is_empty() {
        return;
    }
    let right = join.right.column_set();
    let is_key = |test| equated(test).and_then(|pair| sides(pair, &right)).is_some_and(|(own, _)| own.args.is_empty());
    let (keyed, others): (Vec<&Expr>, Vec<_>) =
        join.predicate.iter().partition(|test| is_key(test) || !reads_any(test, &right));
    let [test] = others[..] else { return };
    let Kind::Compare(comparison) = test.kind else { return };
    let Some((value, bound)) = sides((&test.args[0], &test.args[1]), &right) else { return };
    let comparison = if *value == test.args[0] { comparison } else { comparison.flipped() };
    let functions: &[_] = match comparison {
        Comparison::Eq => return,
        Comparison::Ne => &[(AggregateFunction::Min, "least"), (AggregateFunction::Max, "greatest")],
        Comparison::Lt | Comparison::Le => &[(AggregateFunction::Min, "least")],
        Comparison::Gt | Comparison::Ge => &[(AggregateFunction::Max, "greatest")],
    };
    if join.predicate.iter().any(needs_guard) || matches_at_most_once(join) {
        return;
    }

    let extreme = |&(function, name)| {
        let (args, ty) = (vec![value.clone()], value.ty.clone());
        (ids.column(name, ty.clone()), AggregateCall::plain(function, args, ty))
    };
    let aggregates: Vec<_> = functions.iter().map(extreme).collect();
    let tests = aggregates.iter().map(|(extreme, _)| compare(comparison, extreme.expr(), bound.clone()));
    let key_columns = columns_of(keyed.iter().copied());
    let keys = join.right.columns().into_iter().filter(|column| key_columns.contains(&column.id));
    let keys = keys.map(Column::passed).collect();
    join.predicate = keyed.into_iter().cloned().chain([Expr::or(tests.collect())]).collect();
    join.right.replace_with(|input| Plan::Aggregate { input: Box::new(input), keys, aggregates });
}
