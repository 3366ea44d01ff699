//! Aggregates the relations that hold the arguments before they are joined to those that hold the group keys.
//!
//! ```text
//! Aggregate [count(o.id)] by [c.name]          Aggregate [sum_counts(partial)] by [c.name]
//!   Join left where c.id = o.cid         =>      Join left where c.id = o.cid
//!     Scan c                                       Scan c
//!     Scan o                                       Aggregate [count(o.id) AS partial] by [o.cid]
//!                                                    Scan o
//! ```
//!
//! The lower aggregation groups by every column that is read above it, so a partial result joins just as each of its
//! rows would have. It is used only where it is estimated to save work.
//!
//! It also sees rows that the join would have dropped, so no argument may need a guard. Below a left join, an argument
//! must be null for a padded row, as its partial result will be: `sum(coalesce(o.x, 1))` cannot go there.

use dunnart_expr::{AggregateCall, Expr};

use super::join_order::{Region, Relation};
use super::lower_aggregates::plainest;
use super::single_row_groups;
use crate::estimate::Estimate;
use crate::exprs::{ColumnSet, bigint, columns_of, is_null_with, needs_guard, or_else, reads_any, reads_only};
use crate::{Column, ColumnIds, JoinKind, Plan};

/// Estimates are rough, so the plan with more steps must be expected to take at most this share of the work.
const WORTHWHILE: f64 = 0.85;

type Keys = [(Column, Expr)];
type Aggregates = [(Column, AggregateCall)];

/// Orders the joins of `region` and aggregates them, early if that is cheaper.
pub fn cheapest(region: Region, keys: &Keys, aggregates: &Aggregates, ids: &mut ColumnIds) -> (Plan, Estimate) {
    let holds_key = |relation: &Relation| keys.iter().any(|(_, key)| reads_any(key, &relation.plan.column_set()));
    let grouped: Vec<usize> = (0..region.relations.len()).filter(|&at| holds_key(&region.relations[at])).collect();
    // The keys of small relations add few groups, and may stand for far fewer than the columns that join them do.
    let rows = |at: &&usize| region.relations[**at].estimate.rows;
    let largest = grouped.iter().max_by(|a, b| rows(a).total_cmp(&rows(b))).map(std::slice::from_ref);
    let mut parts: Vec<_> = [&grouped[..]]
        .into_iter()
        .chain(largest)
        .filter_map(|late| lower_part(&region, late, keys, aggregates))
        .collect();
    parts.dedup();
    let splits: Vec<_> = parts.iter().filter_map(|part| split(&region, part, keys, aggregates, ids)).collect();
    let late = aggregate(region, keys, aggregates, ids);
    let early = splits.into_iter().map(|(upper, mergers)| aggregate(upper, keys, &mergers, ids));
    let early = early.min_by(|a, b| a.1.work.total_cmp(&b.1.work));
    early.filter(|early| early.1.work < late.1.work * WORTHWHILE).unwrap_or(late)
}

fn aggregate(region: Region, keys: &Keys, aggregates: &Aggregates, ids: &mut ColumnIds) -> (Plan, Estimate) {
    let (input, joined) = region.order();
    let mut plan = Plan::Aggregate { input: Box::new(input), keys: keys.to_vec(), aggregates: aggregates.to_vec() };
    single_row_groups::apply(&mut plan, ids);
    let estimate = Estimate::of(&plan, vec![joined], &[]);
    (plan, estimate)
}

/// Says of each relation whether it goes below: those of the arguments, and all that can be reached from them without
/// passing one that is `late`.
fn lower_part(region: &Region, late: &[usize], keys: &Keys, aggregates: &Aggregates) -> Option<Vec<bool>> {
    let args = || aggregates.iter().flat_map(|(_, call)| &call.args);
    let attachments = || region.relations.iter().filter_map(|relation| relation.attachment.as_ref());
    let has_guards = region.conditions.iter().any(|condition| condition.guards != 0)
        || attachments().any(|attachment| attachment.guards != 0 || attachment.kind.mark().is_some());
    if keys.is_empty() || has_guards || args().any(needs_guard) || keys.iter().any(|(_, key)| key.is_volatile()) {
        return None;
    }
    let columns: Vec<_> = region.relations.iter().map(|relation| relation.plan.column_set()).collect();
    let mut part: Vec<_> = columns.iter().map(|own| args().any(|arg| reads_any(arg, own))).collect();
    if !part.contains(&true) {
        let gives_rows =
            |&index: &usize| region.relations[index].attachment.as_ref().is_none_or(|a| a.kind.gives_right());
        let rows = |index: usize| region.relations[index].estimate.rows;
        part[(0..columns.len()).filter(gives_rows).max_by(|&a, &b| rows(a).total_cmp(&rows(b)))?] = true;
    }
    if (0..part.len()).any(|index| part[index] && region.relations[index].attachment.is_some()) {
        return (part.iter().filter(|is_below| **is_below).count() == 1).then_some(part);
    }
    loop {
        let below = union_of(&columns, &part);
        let joins_in = |&index: &usize| match &region.relations[index].attachment {
            Some(attachment) => {
                let both = &below | &columns[index];
                attachment.exprs().all(|expr| reads_only(expr, &both))
            }
            None => region.conditions.iter().any(|c| reads_any(&c.test, &below) && reads_any(&c.test, &columns[index])),
        };
        match (0..part.len()).filter(|&index| !part[index] && !late.contains(&index)).find(joins_in) {
            Some(index) => part[index] = true,
            None => return part.contains(&false).then_some(part),
        }
    }
}

fn union_of(columns: &[ColumnSet], chosen: &[bool]) -> ColumnSet {
    columns.iter().zip(chosen).filter(|(_, is_chosen)| **is_chosen).flat_map(|(own, _)| own).copied().collect()
}

/// The region with `part` replaced by its aggregation, and the aggregates that finish the job above it.
fn split(
    region: &Region,
    part: &[bool],
    keys: &Keys,
    aggregates: &Aggregates,
    ids: &mut ColumnIds,
) -> Option<(Region, Vec<(Column, AggregateCall)>)> {
    let (mut lower, mut upper) = (Region::default(), Region::default());
    for (relation, is_below) in region.relations.iter().zip(part) {
        if *is_below { &mut lower } else { &mut upper }.relations.push(relation.clone());
    }
    let attachment = if let [lone] = &mut lower.relations[..] { lone.attachment.take() } else { None };
    let below: ColumnSet = lower.relations.iter().flat_map(|relation| relation.plan.column_set()).collect();
    let is_padded = attachment.is_some();
    let pads_with_nulls = aggregates.iter().flat_map(|(_, call)| &call.args).all(|arg| is_null_with(arg, &below));
    if attachment.as_ref().is_some_and(|attachment| attachment.kind != JoinKind::Left || !pads_with_nulls) {
        return None;
    }
    (lower.conditions, upper.conditions) =
        region.conditions.iter().cloned().partition(|condition| !is_padded && reads_only(&condition.test, &below));

    let attachments = upper.relations.iter().filter_map(|relation| relation.attachment.as_ref()).chain(&attachment);
    let tests = upper.conditions.iter().map(|condition| &condition.test).chain(attachments.flat_map(|a| a.exprs()));
    let read_above = columns_of(tests.chain(keys.iter().map(|(_, key)| key)));
    let (input, joined) = lower.order();
    let lower_keys = input.columns().into_iter().filter(|column| read_above.contains(&column.id));
    let lower_keys: Vec<_> = lower_keys.map(Column::passed).collect();

    let (mut partials, mut mergers) = (Vec::new(), Vec::new());
    for (column, call) in aggregates {
        let partial = ids.column("partial", call.ty.clone());
        // A padded row is one row.
        let result =
            if is_padded && call.args.is_empty() { or_else(partial.expr(), bigint(1)) } else { partial.expr() };
        mergers.push((column.clone(), call.merger(result)));
        partials.push((partial, plainest(call.clone(), &input)));
    }
    let estimate = joined.grouped(&lower_keys, &partials);
    // Without keys it would make a row even from none.
    if lower_keys.is_empty() || estimate.rows > joined.rows * WORTHWHILE {
        return None;
    }
    let plan = Plan::Aggregate { input: Box::new(input), keys: lower_keys, aggregates: partials };
    // A region starts with a relation that is not attached.
    let place = if is_padded { upper.relations.len() } else { 0 };
    upper.relations.insert(place, Relation { plan, estimate, attachment });
    Some((upper, mergers))
}
