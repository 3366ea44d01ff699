//! A tree of joins, taken apart into relations and conditions.

use dunnart_expr::Expr;

use super::graph::Graph;
use super::search;
use crate::estimate::Estimate;
use crate::exprs::{conjuncts, needs_guard};
use crate::facts::gives_exactly_one_row;
use crate::{Join, JoinKey, JoinKind, Plan, Side};

/// Relations of one region, a bit each.
pub type Set = u128;

pub fn only(relation: usize) -> Set {
    1 << relation
}

pub fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

#[derive(Clone, Default)]
pub struct Region {
    pub relations: Vec<Relation>,
    /// In the order in which the query applies them.
    pub conditions: Vec<Condition>,
}

/// An input of the region, with its own joins ordered already.
#[derive(Clone)]
pub struct Relation {
    pub plan: Plan,
    pub estimate: Estimate,
    /// Set for the right side of any join but an inner one.
    pub attachment: Option<Attachment>,
}

/// The join by which a relation must be added to others.
#[derive(Clone)]
pub struct Attachment {
    pub kind: JoinKind,
    pub keys: Vec<JoinKey>,
    pub predicate: Vec<Expr>,
    /// If the join can fail, the relations that were on its left: it may see no row that they would have dropped.
    pub guards: Set,
}

#[derive(Clone)]
pub struct Condition {
    pub test: Expr,
    /// If it needs a guard, the relations beneath it: the earlier conditions on those must be applied first.
    pub guards: Set,
}

impl Attachment {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.keys.iter().flat_map(|key| [&key.left, &key.right]).chain(&self.predicate)
    }

    pub fn join(self, left: Plan, right: Plan, build: Side) -> Plan {
        Join { kind: self.kind, left, right, keys: self.keys, predicate: self.predicate, build }.into()
    }
}

impl Region {
    pub fn starts_at(plan: &Plan) -> bool {
        let may_move = || !plan.exprs().into_iter().any(Expr::is_volatile);
        match plan {
            Plan::Join(join) => join.kind != JoinKind::Full && !gives_exactly_one_row(plan) && may_move(),
            Plan::Filter { input, .. } => may_move() && Self::starts_at(input),
            _ => false,
        }
    }

    /// `order` orders the joins within a relation, and estimates it.
    pub fn of(plan: Plan, order: &mut dyn FnMut(&mut Plan) -> Estimate) -> Region {
        let mut region = Region::default();
        region.add(plan, Set::BITS as usize, order);
        region
    }

    /// Adds `plan`, so that the region has at most `most` relations. Returns those that it added.
    fn add(&mut self, plan: Plan, most: usize, order: &mut dyn FnMut(&mut Plan) -> Estimate) -> Set {
        let opens = most - self.relations.len() >= 2 && Self::starts_at(&plan);
        let (added, predicate) = match plan {
            Plan::Filter { input, predicate } if opens => (self.add(*input, most, order), predicate),
            Plan::Join(mut join) if opens => {
                join.dissolve_keys();
                let can_fail = join.kind == JoinKind::Single || join.exprs().any(needs_guard);
                let Join { kind, left, right, keys, predicate, .. } = *join;
                let left = self.add(left, most - 1, order);
                if kind != JoinKind::Inner {
                    let attachment = Attachment { kind, keys, predicate, guards: if can_fail { left } else { 0 } };
                    return left | self.add_relation(right, Some(attachment), order);
                }
                (left | self.add(right, most, order), predicate)
            }
            leaf => return self.add_relation(leaf, None, order),
        };
        for test in predicate.iter().flat_map(conjuncts) {
            self.conditions.push(Condition { guards: if needs_guard(test) { added } else { 0 }, test: test.clone() });
        }
        added
    }

    fn add_relation(
        &mut self,
        mut plan: Plan,
        attachment: Option<Attachment>,
        order: &mut dyn FnMut(&mut Plan) -> Estimate,
    ) -> Set {
        let estimate = order(&mut plan);
        self.relations.push(Relation { plan, estimate, attachment });
        only(self.relations.len() - 1)
    }

    /// Joins the relations in the cheapest way.
    pub fn order(self) -> (Plan, Estimate) {
        let graph = Graph::of(self);
        let (trees, best) = search::cheapest(&graph);
        let estimate = graph.estimate(&trees[best]);
        (graph.into_plan(&trees, best), estimate)
    }
}
