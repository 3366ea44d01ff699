//! Moves limits down, to where they stop work sooner or meet a sort.
//!
//! ```text
//! Limit skip=1 fetch=2            Project [x + 1]
//!   Project [x + 1]                 Limit skip=1 fetch=2
//!     Union                   =>      Union
//!       Scan a                          Limit fetch=3
//!       Scan b                            Scan a
//!                                       Limit fetch=3
//!                                         Scan b
//! ```
//!
//! The right side of an `EXISTS` without a condition needs one row. No limit passes a filter, a join, an explode or an
//! aggregate: those may need any number of rows to make one. A recursion is told when it has made enough, as it may
//! have no other end.

use dunnart_expr::Expr;

use crate::Plan;

pub fn apply(plan: &mut Plan) {
    match plan {
        Plan::Limit { input, skip, fetch } => *plan = limit(input.take(), *skip, *fetch),
        Plan::Join(join) if join.exprs().next().is_none() && !join.kind.gives_right() => {
            apply(&mut join.left);
            join.right.replace_with(|right| limit(right, 0, Some(1)));
        }
        _ => plan.inputs_mut().into_iter().for_each(apply),
    }
}

fn limit(mut plan: Plan, skip: u64, fetch: Option<u64>) -> Plan {
    if let Some(input) = plan.extended_input() {
        input.replace_with(|input| limit(input, skip, fetch));
        plan.inputs_mut().into_iter().skip(1).for_each(apply);
        return plan;
    }
    match (&mut plan, fetch) {
        (_, Some(0)) => return Plan::Values { columns: plan.columns(), rows: Vec::new() },
        (Plan::Project { input, .. }, _) => {
            input.replace_with(|input| limit(input, skip, fetch));
            return plan;
        }
        (Plan::Limit { input, skip: inner_skip, fetch: inner_fetch }, _) => {
            let (skip, fetch) = combined((*inner_skip, *inner_fetch), (skip, fetch));
            return limit(input.take(), skip, fetch);
        }
        (Plan::Recursive(recursive), Some(fetch)) => {
            recursive.enough = Some(skip.saturating_add(fetch));
            apply(&mut plan);
        }
        (Plan::Filter { input, predicate }, Some(fetch)) => {
            if let Plan::Recursive(recursive) = &mut **input
                && !predicate.iter().any(Expr::is_volatile)
            {
                (recursive.enough, recursive.counted) = (Some(skip.saturating_add(fetch)), predicate.clone());
            }
            apply(&mut plan);
        }
        (Plan::Union { inputs, .. }, Some(fetch)) => {
            for (input, _) in inputs {
                input.replace_with(|input| limit(input, 0, Some(skip.saturating_add(fetch))));
            }
        }
        _ => apply(&mut plan),
    }
    if skip == 0 && fetch.is_none() { plan } else { Plan::Limit { input: Box::new(plan), skip, fetch } }
}

/// The rows that a limit skips and fetches.
type Window = (u64, Option<u64>);

/// One limit that does as two in a row.
pub fn combined((inner_skip, inner_fetch): Window, (skip, fetch): Window) -> Window {
    let left_over = inner_fetch.map(|rows| rows.saturating_sub(skip));
    (inner_skip.saturating_add(skip), left_over.into_iter().chain(fetch).min())
}
