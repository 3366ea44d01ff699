//! Runs distinct aggregates as two levels of plain ones: the lower level removes the duplicates.
//!
//! ```text
//! Aggregate [count(DISTINCT x), sum(y)] by [g]    =>    Aggregate [count(x), sum(partial)] by [g]
//!                                                         Aggregate [sum(y) AS partial] by [g, x]
//! ```
//!
//! That would be wrong for two distinct arguments, as a value of one would come once for each value of the other. So
//! then each row is repeated for each argument, and in every copy the other arguments are null, which aggregates
//! ignore. The plain aggregates see only the first copy. An input that costs little to read again is instead read, and
//! grouped, once for each argument.

use dunnart_expr::{AggregateCall, Comparison, Expr};
use dunnart_vector::DataType;

use super::lower_aggregates::{any_value, without_filter};
use crate::exprs::{bigint, compare, only_if};
use crate::{Column, ColumnIds, JoinKind, Plan};

pub fn apply(plan: &mut Plan, ids: &mut ColumnIds) {
    let Plan::Aggregate { input, keys, aggregates } = plan else { return };
    let mut arguments: Vec<Expr> = Vec::new();
    for (_, call) in aggregates.iter().filter(|(_, call)| call.distinct) {
        if !arguments.contains(&call.args[0]) {
            arguments.push(call.args[0].clone());
        }
    }
    if arguments.is_empty() {
        return;
    }
    let is_read_again = arguments.len() > 1 && input.is_bare() && !keys.iter().any(|(_, key)| key.is_volatile());
    let copy = (arguments.len() > 1 && !is_read_again).then(|| repeat_rows(input, keys, arguments.len(), ids));
    let in_copy = |nth: usize| copy.as_ref().map(|copy| compare(Comparison::Eq, copy.expr(), bigint(nth as u64)));

    let mut parts = Vec::new();
    let mut values = Vec::new();
    for (nth, argument) in arguments.iter().enumerate() {
        let value = in_copy(nth).map_or_else(|| argument.clone(), |test| only_if(test, argument.clone()));
        let (column, key) = (ids.column("value", value.ty.clone()), value.clone().ordering_key());
        values.push(column.expr());
        parts.push(match key == value {
            true => Part { key: (column, key), partials: Vec::new() },
            false => Part { key: (ids.column("key", key.ty.clone()), key), partials: vec![(column, any_value(value))] },
        });
    }
    for (_, call) in aggregates.iter_mut() {
        if let Some(nth) = arguments.iter().position(|argument| call.distinct && *argument == call.args[0]) {
            *call = AggregateCall { args: vec![values[nth].clone()], distinct: false, ..call.clone() };
        } else {
            let partial = ids.column("partial", call.ty.clone());
            let own = without_filter(AggregateCall { filter: in_copy(0), ..call.clone() });
            parts[0].partials.push((partial.clone(), own));
            *call = call.merger(partial.expr());
        }
    }
    let lower_keys = keys.clone();
    keys.iter_mut().for_each(|(column, key)| *key = column.expr());
    input.replace_with(|input| match is_read_again {
        true => group_each(input, &lower_keys, &parts, ids),
        false => group(input, &lower_keys, &parts),
    });
}

/// What the lower level does for one distinct argument.
struct Part {
    key: (Column, Expr),
    partials: Vec<(Column, AggregateCall)>,
}

fn group(input: Plan, keys: &[(Column, Expr)], parts: &[Part]) -> Plan {
    let keys = keys.iter().chain(parts.iter().map(|part| &part.key)).cloned().collect();
    let aggregates = parts.iter().flat_map(|part| &part.partials).cloned().collect();
    Plan::Aggregate { input: Box::new(input), keys, aggregates }
}

/// The columns of [`group`], with the rows of each part in turn. Those of the other parts are null there.
fn group_each(input: Plan, keys: &[(Column, Expr)], parts: &[Part], ids: &mut ColumnIds) -> Plan {
    let columns = group(Plan::one_row(), keys, parts).columns();
    let branch = |part: &Part| {
        let mut branch = group(input.clone(), keys, std::slice::from_ref(part));
        let own = branch.column_set();
        let others = columns.iter().filter(|column| !own.contains(&column.id));
        branch = branch.extend(others.map(|column| (column.clone(), Expr::null(column.ty.clone()))).collect());
        let renamed = branch.renumber(ids);
        (branch, columns.iter().map(|column| renamed[&column.id].id).collect())
    };
    Plan::Union { inputs: parts.iter().map(branch).collect(), columns }
}

/// Returns the column that tells the copies of a row apart. They must agree on their keys, even on volatile ones.
fn repeat_rows(input: &mut Plan, keys: &mut [(Column, Expr)], copies: usize, ids: &mut ColumnIds) -> Column {
    for (column, key) in keys.iter_mut().filter(|(_, key)| key.is_volatile()) {
        *key = input.column_for(key, &column.name, ids).expr();
    }
    let copy = ids.column("copy", DataType::Int64);
    let rows = (0..copies as u64).map(|nth| vec![bigint(nth)]).collect();
    let numbers = Plan::Values { columns: vec![copy.clone()], rows };
    input.replace_with(|input| Plan::join(JoinKind::Inner, input, numbers, Vec::new()));
    copy
}
