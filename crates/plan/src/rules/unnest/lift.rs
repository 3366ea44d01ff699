//! Lifts the conditions that read the outer row through each kind of node.

use dunnart_expr::{Comparison, Expr};
use dunnart_vector::DataType;

use super::outer::{Lifted, Outer};
use crate::exprs::{
    Substitution, bigint, columns_of, compare, conjuncts, needs_guard, or_else, reads_any, same, substitute,
    substituted,
};
use crate::rules::push_limits::combined;
use crate::tree::ids_of;
use crate::{Column, Join, JoinKey, JoinKind, Plan, SortKey};

impl Outer<'_> {
    pub fn lift(&mut self, mut plan: Plan) -> Lifted {
        if !self.is_read_by(&plan) {
            return Lifted { plan, conditions: Vec::new() };
        }
        match &mut plan {
            Plan::Scan(scan) => {
                let predicate = std::mem::take(&mut scan.predicate);
                self.filter(Lifted { plan, conditions: Vec::new() }, predicate)
            }
            Plan::Filter { input, predicate } => {
                let input = self.lift(input.take());
                self.filter(input, std::mem::take(predicate))
            }
            Plan::Values { columns, rows } => {
                let branch = |row: Vec<Expr>| {
                    let named: Vec<_> = columns.iter().map(|column| self.ids.like(column)).collect();
                    let sources = ids_of(&named);
                    (Plan::one_row().project(named.into_iter().zip(row).collect()), sources)
                };
                let inputs = rows.drain(..).map(branch).collect();
                self.lift(Plan::Union { inputs, columns: std::mem::take(columns) })
            }
            Plan::Aggregate { keys, .. } if keys.is_empty() => {
                // A join of the domain with this aggregation is the case that `one_row` takes, in its turn.
                let (domain, stand_ins) = self.domain(&plan.outer_columns());
                plan.substitute(&stand_ins);
                Lifted { plan: Plan::join(JoinKind::Inner, domain.plan, plan, Vec::new()), ..domain }
            }
            Plan::Limit { input, skip, fetch } => self.limit(input.take(), *skip, *fetch),
            Plan::Union { .. } => self.union(plan),
            Plan::Join(join) if join.kind == JoinKind::Full => self.full_join(plan),
            Plan::Join(join) => {
                join.dissolve_keys();
                let conditions = self.join(join);
                Lifted { plan, conditions }
            }
            Plan::Explode(explode) if !explode.predicate.is_empty() => {
                let predicate = std::mem::take(&mut explode.predicate);
                self.lift(plan.filter(predicate))
            }
            Plan::AsOf(_) => self.as_of(plan),
            _ => self.through(plan),
        }
    }

    fn is_read_by(&self, plan: &Plan) -> bool {
        plan.walk().flat_map(Plan::exprs).any(|expr| reads_any(expr, &self.read))
    }

    fn filter(&self, Lifted { plan, mut conditions }: Lifted, predicate: Vec<Expr>) -> Lifted {
        let applied = self.split(&mut conditions, predicate);
        Lifted { plan: plan.filter(applied), conditions }
    }

    /// Adds to `conditions` the conjuncts that read the outer row, and those that they may guard. Returns the rest.
    fn split(&self, conditions: &mut Vec<Expr>, predicate: Vec<Expr>) -> Vec<Expr> {
        let mut rest = Vec::new();
        for conjunct in predicate.iter().flat_map(conjuncts).cloned() {
            let is_lifted = reads_any(&conjunct, &self.read) || !conditions.is_empty() && needs_guard(&conjunct);
            if is_lifted { conditions.push(conjunct) } else { rest.push(conjunct) }
        }
        rest
    }

    /// For a projection, a sort, an explode, a function that adds columns, and the nodes that work on groups of rows.
    pub fn through(&mut self, mut plan: Plan) -> Lifted {
        let wanted = columns_of(plan.exprs());
        let mut input = self.lift(plan.inputs_mut().remove(0).take());
        let works_on_groups = matches!(plan, Plan::Aggregate { .. } | Plan::Window(_));
        // What is computed here must not fail on a row that the lifted conditions would have kept from it.
        let mut computed = plan.exprs().into_iter().chain(input.conditions.iter().filter(|_| works_on_groups));
        let can_fail = matches!(plan, Plan::Host(_)) || computed.any(needs_guard);
        if can_fail && input.conditions.iter().any(|test| reads_any(test, &self.read)) {
            self.join_domain(&mut input, &self.among(&wanted));
        }
        let (carried, stand_ins) = if works_on_groups {
            self.partition(&mut input, &wanted)
        } else {
            let stand_ins = self.bind(&mut input, &wanted);
            let tested = columns_of(&input.conditions);
            (input.plan.columns().into_iter().filter(|column| tested.contains(&column.id)).collect(), stand_ins)
        };
        plan.substitute_own(&stand_ins);
        match &mut plan {
            Plan::Project { columns, .. } | Plan::Aggregate { keys: columns, .. } => {
                for column in carried {
                    if columns.iter().all(|(given, _)| given.id != column.id) {
                        columns.push(column.passed());
                    }
                }
            }
            Plan::Window(window) => window.partition.extend(carried.iter().map(Column::expr)),
            _ => {}
        }
        *plan.inputs_mut().remove(0) = input.plan;
        Lifted { plan, conditions: input.conditions }
    }

    /// A limit for each outer row is a filter on the rows' numbers within their parts.
    fn limit(&mut self, input: Plan, skip: u64, fetch: Option<u64>) -> Lifted {
        let (input, order) = match input {
            Plan::Project { input, columns } => return self.lift(Plan::Limit { input, skip, fetch }.project(columns)),
            Plan::Limit { input, skip: inner_skip, fetch: inner_fetch } => {
                let (skip, fetch) = combined((inner_skip, inner_fetch), (skip, fetch));
                return self.limit(*input, skip, fetch);
            }
            Plan::Sort { input, keys, top: None } => (input, keys),
            unordered => (Box::new(unordered), Vec::new()),
        };
        let column = self.ids.column("position", DataType::Int64);
        let bound = |comparison, rows: u64| compare(comparison, column.expr(), bigint(rows.min(i64::MAX as u64)));
        let after = (skip > 0).then(|| bound(Comparison::Gt, skip));
        let within = fetch.map(|fetch| bound(Comparison::Le, skip.saturating_add(fetch)));
        // Numbering leaves the rows where they are, but `list` and its kin must meet them sorted.
        let is_sorted = !order.is_empty() && fetch.is_none_or(|fetch| fetch > 1);
        let keys = vec![SortKey::ascending(column.expr())];
        let kept = input.number(column, Vec::new(), order).filter(after.into_iter().chain(within).collect());
        self.lift(if is_sorted { kept.sort(keys) } else { kept })
    }

    fn union(&mut self, mut plan: Plan) -> Lifted {
        let outer = self.among(&plan.outer_columns());
        let labels: Vec<_> = outer.iter().map(|column| self.ids.like(column)).collect();
        if let Plan::Union { inputs, columns } = &mut plan {
            for (input, sources) in inputs {
                let (labelled, own_labels) = self.label(input.take(), &outer);
                *input = labelled;
                sources.extend(ids_of(&own_labels));
            }
            columns.extend(labels.iter().cloned());
        }
        Lifted { plan, conditions: all_same(&outer, &labels) }
    }

    /// Either side may be the padded one, so both must say which outer row they are for.
    fn full_join(&mut self, mut plan: Plan) -> Lifted {
        let outer = self.among(&plan.outer_columns());
        let mut labels = Vec::new();
        if let Plan::Join(join) = &mut plan {
            join.dissolve_keys();
            let (left, left_labels) = self.label(join.left.take(), &outer);
            let (right, right_labels) = self.label(join.right.take(), &outer);
            let stand_ins: Substitution = outer.iter().zip(&left_labels).map(|(of, own)| (of.id, own.expr())).collect();
            let predicate = join.predicate.drain(..).map(|conjunct| substituted(conjunct, &stand_ins));
            join.predicate = all_same(&left_labels, &right_labels).into_iter().chain(predicate).collect();
            (join.left, join.right) = (left, right);
            let either = |(left, right): (&Column, &Column)| (self.ids.like(left), or_else(left.expr(), right.expr()));
            labels = left_labels.iter().zip(&right_labels).map(either).collect();
        }
        let conditions =
            outer.iter().zip(&labels).map(|(outer, (label, _))| same(outer.expr(), label.expr())).collect();
        Lifted { plan: plan.extend(labels), conditions }
    }

    /// A condition on the right side decides which row is nearest, so the outer row becomes one more key.
    fn as_of(&mut self, mut plan: Plan) -> Lifted {
        let outer = self.among(&plan.outer_columns());
        let mut conditions = Vec::new();
        if let Plan::AsOf(join) = &mut plan {
            let (left, left_labels) = self.label(join.left.take(), &outer);
            let (right, right_labels) = self.label(join.right.take(), &outer);
            (join.left, join.right) = (left, right);
            let stand_ins = |labels: &[Column]| outer.iter().zip(labels).map(|(of, own)| (of.id, own.expr())).collect();
            let (for_left, for_right) = (stand_ins(&left_labels), stand_ins(&right_labels));
            let keys = join.keys.iter_mut().map(|key| (&mut key.left, &mut key.right));
            for (left, right) in keys.chain([(&mut join.left_time, &mut join.right_time)]) {
                substitute(left, &for_left);
                substitute(right, &for_right);
            }
            let key = |(left, right): (&Column, &Column)| JoinKey {
                left: left.expr(),
                right: right.expr(),
                nulls_match: true,
            };
            join.keys.extend(left_labels.iter().zip(&right_labels).map(key));
            conditions = all_same(&outer, &left_labels);
        }
        Lifted { plan, conditions }
    }

    /// Returns the lifted conditions.
    fn join(&mut self, join: &mut Join) -> Vec<Expr> {
        let mut wanted = join.right.outer_columns();
        let is_lateral = !wanted.is_disjoint(&join.left.column_set());
        let mut left = self.lift(join.left.take());
        if join.kind == JoinKind::Inner && !is_lateral {
            let right = self.lift(join.right.take());
            left.conditions.extend(right.conditions);
            join.predicate = self.split(&mut left.conditions, std::mem::take(&mut join.predicate));
            join.right = right.plan;
        } else {
            // The right side comes to read the left in place of the outer row, and is unnested in its turn.
            wanted.extend(columns_of(join.exprs()));
            let stand_ins = self.bind(&mut left, &wanted);
            join.right.substitute(&stand_ins);
            let tests = join.keys.iter_mut().map(|key| &mut key.left).chain(&mut join.predicate);
            tests.for_each(|test| substitute(test, &stand_ins));
        }
        join.left = left.plan;
        left.conditions
    }
}

fn all_same(left: &[Column], right: &[Column]) -> Vec<Expr> {
    left.iter().zip(right).map(|(left, right)| same(left.expr(), right.expr())).collect()
}
