//! Reduces aggregates to primitives without filters, and computes equal primitives once.
//!
//! ```text
//! Aggregate [sum(x), avg(x), count(*) FILTER (ok)]    =>    Project [s, s / n, m]
//!                                                             Aggregate [sum(x) AS s, count(x) AS n,
//!                                                                        count(CASE WHEN ok THEN true END) AS m]
//! ```
//!
//! A filter can become a null argument only because every primitive ignores nulls. `count(x)` becomes `count(*)` only
//! where `x` is proven never to be null, which it is not on the padded side of an outer join.

use dunnart_expr::{AggregateCall, AggregateFunction, Expr};
use dunnart_vector::DataType;
use foldhash::HashMap;

use crate::exprs::only_if;
use crate::facts::never_null;
use crate::{Column, ColumnIds, Plan};

pub fn apply(plan: &mut Plan, ids: &mut ColumnIds) {
    let (input, keys, aggregates, set) = match plan {
        Plan::Aggregate { input, keys, aggregates } => (&mut **input, keys, aggregates, None),
        Plan::GroupingSets(sets) => (&mut sets.input, &mut sets.keys, &mut sets.aggregates, Some(&sets.set)),
        _ => return,
    };
    let mut primitives: Vec<(Column, AggregateCall)> = Vec::new();
    let mut known = HashMap::<AggregateCall, Expr>::default();
    let mut results: Vec<_> = keys.iter().map(|(key, _)| key).chain(set).cloned().map(Column::passed).collect();
    let mut position = None;
    for (column, mut call) in std::mem::take(aggregates) {
        if call.needs_position() {
            call = call.with_position(position.get_or_insert_with(|| add_position(input, ids)).clone());
        }
        // The parts of an average must see the same draw.
        for arg in call.exprs_mut().filter(|arg| arg.is_volatile()) {
            *arg = input.column_for(arg, "drawn", ids).expr();
        }
        let mut share = |call, own: Option<&Column>| {
            let result = known.entry(plainest(without_filter(call), input)).or_insert_with_key(|call| {
                let column = own.cloned().unwrap_or_else(|| ids.column(call.function.name(), call.ty.clone()));
                primitives.push((column.clone(), call.clone()));
                column.expr()
            });
            result.clone()
        };
        let result = call.decompose(&mut |part| share(part, None)).unwrap_or_else(|| share(call, Some(&column)));
        results.push((column, result));
    }
    *aggregates = primitives;
    if results.iter().any(|(column, result)| result.as_column() != Some(column.id)) {
        plan.replace_with(|plan| plan.project(results));
    }
}

fn add_position(input: &mut Plan, ids: &mut ColumnIds) -> Expr {
    let column = ids.column("position", DataType::Int64);
    input.replace_with(|input| Plan::Position { input: Box::new(input), column: column.clone() });
    column.expr()
}

/// Turns the filter into a null argument.
pub fn without_filter(mut call: AggregateCall) -> AggregateCall {
    let Some(filter) = call.filter.take() else { return call };
    if call.function == AggregateFunction::CountRows {
        call.function = AggregateFunction::Count;
        call.args = vec![Expr::boolean(true)];
    }
    call.args = call.args.into_iter().map(|arg| only_if(filter.clone(), arg)).collect();
    call
}

/// The cheapest primitive that gives the same on the rows of `input`.
pub fn plainest(mut call: AggregateCall, input: &Plan) -> AggregateCall {
    use AggregateFunction::{AnyValue, Count, CountRows, Max, Min};
    call.distinct &= !matches!(call.function, Min | Max | AnyValue | CountRows);
    if call.function == Count && !call.distinct && !call.args[0].can_fail() && never_null(&call.args[0], input) {
        call.function = CountRows;
        call.args.clear();
    }
    call
}

/// Gives one of the values of `expr`, for a group in which they are all equal.
pub fn any_value(expr: Expr) -> AggregateCall {
    let ty = expr.ty.clone();
    AggregateCall::plain(AggregateFunction::AnyValue, vec![expr], ty)
}
