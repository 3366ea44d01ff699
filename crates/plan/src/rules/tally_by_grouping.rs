//! Counts the values behind `mode` and its kin by grouping on them, which is parallel however few the groups are.
//!
//! ```text
//! Aggregate [tally({x, position})] by [g]   =>   Aggregate [collect({x, count, first})] by [g]
//!                                                  Aggregate [count(*), min(position) AS first] by [g, x]
//! ```
//!
//! A second tally would be of another value, and so would make a list for each of the many lower groups.

use dunnart_expr::AggregateFunction::{Collect, Count, Min, Tally};
use dunnart_expr::{AggregateCall, Comparison, Expr};
use dunnart_vector::DataType;

use crate::exprs::{bigint, compare, only_if};
use crate::{ColumnIds, Plan};

pub fn apply(plan: &mut Plan, ids: &mut ColumnIds) {
    let Plan::Aggregate { input, keys, aggregates } = plan else { return };
    let tallies: Vec<usize> = (0..aggregates.len()).filter(|&at| aggregates[at].1.function == Tally).collect();
    let [tally] = tallies[..] else { return };
    // One that merges takes lists, which have no fields.
    let row = aggregates[tally].1.args[0].clone();
    let (Ok(value), Ok(position)) = (row.clone().field("value"), row.clone().field("first")) else { return };
    if !matches!(row.ty, DataType::Struct(_)) || value.clone().ordering_key() != value {
        return;
    }
    let key = ids.column("value", value.ty.clone());
    let [count, first] = ["count", "first"].map(|name| ids.column(name, DataType::Int64));
    let mut partials = vec![
        (count.clone(), AggregateCall::plain(Count, vec![row], DataType::Int64)),
        (first.clone(), AggregateCall::plain(Min, vec![position], DataType::Int64)),
    ];
    let entry = Expr::pack([&key, &count, &first].map(|column| (column.name.clone(), column.expr())).into());
    let entry = only_if(compare(Comparison::Gt, count.expr(), bigint(0)), entry);
    for (at, (_, call)) in aggregates.iter_mut().enumerate() {
        if at == tally {
            *call = AggregateCall::plain(Collect, vec![entry.clone()], call.ty.clone());
        } else {
            let partial = ids.column("partial", call.ty.clone());
            let merger = call.merger(partial.expr());
            partials.push((partial, std::mem::replace(call, merger)));
        }
    }
    let lower_keys = keys.iter().cloned().chain([(key, value)]).collect();
    keys.iter_mut().for_each(|(column, key)| *key = column.expr());
    input.replace_with(|input| Plan::Aggregate { input: Box::new(input), keys: lower_keys, aggregates: partials });
}
