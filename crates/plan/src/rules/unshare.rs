//! Runs a shared subplan once for each reader, where that is expected to be much less work.
//!
//! ```text
//! Share $1                       Join semi on [a.k = b.k] build=left
//!   Join (makes many rows)         Scan a where (keeps few rows)
//! Join semi on [a.k = k]    =>     Join (now filtered by the keys of a)
//!   Scan a where ...
//!   Read $1
//! ```
//!
//! A copy takes its reader's filters and join keys, which a shared subplan cannot. Only planning both ways tells what
//! that is worth. A subplan that could give other rows the second time, as a float sum may in its last bits, stays.

use dunnart_expr::{AggregateFunction, Expr};
use dunnart_vector::Result;

use crate::{Plan, Query};

/// Estimates are rough, so the copies must be expected to take at most this share of the work.
const WORTHWHILE: f64 = 0.6;

/// About what it takes to plan a node, in nanoseconds. Another try must cost little beside running the query.
const PLANNING: f64 = 30_000.0;

/// `plan` finishes a query's joins, and gives the work that it is then expected to take.
pub fn cheapest(mut query: Query, plan: impl Fn(&mut Query) -> Result<f64>) -> Result<Query> {
    // Within a recursion, a copy would run in every round.
    if query.shared.is_empty() || query.nodes().any(|node| matches!(node, Plan::Recursive(_))) {
        return plan(&mut query).map(|_| query);
    }
    while let Some(index) = readers(&query).iter().position(|&count| count == 1) {
        inline(&mut query, index);
    }
    let mut best = query.clone();
    let mut least_work = plan(&mut best)?;
    let mut spent = 0.0;
    for index in (0..query.shared.len()).rev() {
        let (Some(shared), nodes) = (query.shared.get(index), query.nodes().count()) else { continue };
        let cost = PLANNING * (nodes + shared.walk().count() * readers(&query)[index]) as f64;
        if spent + cost > least_work / 10.0 || !is_repeatable(shared) {
            continue;
        }
        spent += cost;
        let mut copied = query.clone();
        inline(&mut copied, index);
        let mut planned = copied.clone();
        let work = plan(&mut planned)?;
        if work < least_work * WORTHWHILE {
            (query, best, least_work) = (copied, planned, work);
        }
    }
    Ok(best)
}

fn readers(query: &Query) -> Vec<usize> {
    let mut counts = vec![0; query.shared.len()];
    for node in query.nodes() {
        if let Plan::Shared { index, .. } = node {
            counts[*index] += 1;
        }
    }
    counts
}

fn inline(query: &mut Query, inlined: usize) {
    let shared = query.shared[inlined].take();
    for plan in query.shared.iter_mut().chain([&mut query.plan]) {
        plan.visit_up(&mut |node| {
            if let Plan::Shared { index, columns } = node
                && *index == inlined
            {
                let mut copy = shared.clone();
                let renamed = copy.renumber(&mut query.ids);
                *node = copy.project(columns.drain(..).map(|(column, id)| (column, renamed[&id].expr())).collect());
            }
        });
    }
    query.order_shared();
}

fn is_repeatable(plan: &Plan) -> bool {
    use AggregateFunction::{Count, CountRows, Max, Min, Sum, SumCounts};
    plan.walk().all(|node| {
        let is_exact = match node {
            Plan::Aggregate { aggregates, .. } => aggregates.iter().all(|(_, call)| {
                matches!(call.function, Count | CountRows | SumCounts | Sum | Min | Max) && !call.ty.is_float()
            }),
            Plan::Scan(_) | Plan::Values { .. } | Plan::Shared { .. } | Plan::Union { .. } => true,
            Plan::Filter { .. } | Plan::Project { .. } | Plan::Join(_) | Plan::Explode(_) => true,
            _ => false,
        };
        is_exact && !node.exprs().into_iter().any(Expr::is_volatile)
    })
}
