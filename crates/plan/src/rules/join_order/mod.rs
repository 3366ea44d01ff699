//! Chooses the order of joins, and the side on which each one builds.
//!
//! ```text
//! Join inner where b.j = c.j               Join inner where a.k = b.k build=right
//!   Join inner where a.k = b.k               Scan a
//!     Scan a                          =>     Join inner where b.j = c.j build=right
//!     Scan b                                   Scan b
//!   Scan c where c.x = 1                       Scan c where c.x = 1
//! ```
//!
//! Neighbouring joins are taken apart into a *region* of relations and conditions (`region.rs`). Its graph says which
//! sets of relations can be joined (`graph.rs`) and how many rows they make (`sizes.rs`). A search finds the tree with
//! the least work (`search.rs`), counting what each build side's keys spare the scans of the other side (`price.rs`).
//!
//! A join that keeps or drops the rows of its left side (left, semi, anti, mark) moves freely among inner joins once
//! the relations that its condition reads are there, but nothing moves into or out of its right side. A full join or a
//! volatile condition would give other rows elsewhere, so those stay as they are.

mod graph;
mod price;
mod region;
mod search;
mod sizes;

use super::aggregate_early;
use crate::estimate::Estimate;
use crate::{ColumnIds, JoinKind, Plan, Query, Side};
pub use region::{Region, Relation};

/// Returns the work that the query is expected to take.
pub fn apply(query: &mut Query) -> f64 {
    let mut planner = Planner { shared: Vec::new(), ids: &mut query.ids };
    for plan in &mut query.shared {
        let estimate = planner.order(plan);
        planner.shared.push(estimate);
    }
    planner.order(&mut query.plan).work + planner.shared.iter().map(Estimate::work_if_held).sum::<f64>()
}

/// How many rows `plan`, a node of `query`, is expected to give.
pub fn estimated_rows(query: &Query, plan: &Plan) -> f64 {
    let mut planner = Planner { shared: Vec::new(), ids: &mut query.ids.clone() };
    for shared in &query.shared {
        let estimate = planner.order(&mut shared.clone());
        planner.shared.push(estimate);
    }
    planner.order(&mut plan.clone()).rows
}

struct Planner<'a> {
    shared: Vec<Estimate>,
    ids: &'a mut ColumnIds,
}

impl Planner<'_> {
    fn order(&mut self, plan: &mut Plan) -> Estimate {
        if Region::starts_at(plan) {
            let estimate;
            (*plan, estimate) = self.region(plan.take()).order();
            return estimate;
        }
        if let Plan::Aggregate { input, keys, aggregates } = plan
            && Region::starts_at(input)
        {
            let region = self.region(input.take());
            let estimate;
            (*plan, estimate) = aggregate_early::cheapest(region, keys, aggregates, self.ids);
            return estimate;
        }
        let inputs: Vec<_> = plan.inputs_mut().into_iter().map(|input| self.order(input)).collect();
        if let Plan::Join(join) = plan {
            let may_choose = !matches!(join.kind, JoinKind::MarkIn(_));
            join.build = if may_choose && inputs[0].rows < inputs[1].rows { Side::Left } else { Side::Right };
        }
        Estimate::of(plan, inputs, &self.shared)
    }

    fn region(&mut self, plan: Plan) -> Region {
        Region::of(plan, &mut |leaf| self.order(leaf))
    }
}
