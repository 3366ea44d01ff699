//! Turns grouping sets into a union of plain aggregations, each of which reads the smallest result that it can.
//!
//! ```text
//! Aggregate [sum(x)] in sets [[a, b], [a], []]         Share $1: Aggregate [sum(x)] by [a, b]
//!   Scan t                                       =>    Share $2: Aggregate [sum(sum)] by [a], of $1
//!                                                      Union of $1, $2 and Aggregate [sum(sum)], of $2
//! ```
//!
//! The results of a distinct aggregate cannot be combined, so with one every set reads the input itself. Likewise in a
//! correlated subquery, which cannot be shared.

use dunnart_expr::{AggregateCall, Expr};

use crate::exprs::{bigint, substitute};
use crate::tree::ids_of;
use crate::{Column, ColumnIds, GroupingSets, Plan, Query};

pub fn apply(query: &mut Query) {
    let mut lowering = Lowering { shared: Vec::new(), first: query.shared.len(), ids: &mut query.ids };
    for plan in query.shared.iter_mut().chain([&mut query.plan]) {
        plan.visit_up(&mut |node| {
            if !matches!(node, Plan::GroupingSets(_)) {
                return;
            }
            let can_share = node.outer_columns().is_empty() && !node.reads_previous();
            if let Plan::GroupingSets(grouping) = node.take() {
                *node = lowering.lower(*grouping, can_share);
            }
        });
    }
    query.shared.append(&mut lowering.shared);
    query.order_shared();
}

struct Lowering<'a> {
    /// The subplans that it adds to the query's, and the index of the first.
    shared: Vec<Plan>,
    first: usize,
    ids: &'a mut ColumnIds,
}

/// Rows that can be grouped further.
#[derive(Clone)]
struct Level {
    plan: Plan,
    /// `None` for a key that they no longer tell apart.
    keys: Vec<Option<Expr>>,
    aggregates: Vec<AggregateCall>,
}

impl Lowering<'_> {
    fn lower(
        &mut self,
        GroupingSets { mut input, mut keys, sets, set, aggregates }: GroupingSets,
        can_share: bool,
    ) -> Plan {
        for (column, key) in keys.iter_mut().filter(|(_, key)| key.is_volatile()) {
            *key = input.column_for(key, &column.name, self.ids).expr();
        }
        let rows = Level {
            plan: input,
            keys: keys.iter().map(|(_, key)| Some(key.clone())).collect(),
            aggregates: aggregates.iter().map(|(_, call)| call.clone()).collect(),
        };
        let columns: Vec<Column> = (keys.into_iter().map(|(column, _)| column))
            .chain(aggregates.into_iter().map(|(column, _)| column))
            .chain([set])
            .collect();
        let parents = (can_share && !rows.aggregates.iter().any(|call| call.distinct)).then(|| parents(&sets));
        let root = match &parents {
            Some(_) => self.group(rows, &sets.concat(), &columns),
            None => rows,
        };
        let root = if can_share { self.share(root) } else { root };

        let mut levels: Vec<Option<Level>> = vec![None; sets.len()];
        let mut finest_first: Vec<usize> = (0..sets.len()).collect();
        finest_first.sort_by_key(|&at| std::cmp::Reverse(sets[at].len()));
        for at in finest_first {
            let parent = parents.as_ref().and_then(|parents| levels[parents[at]?].as_ref()).unwrap_or(&root);
            // The parent has every key of the set.
            let is_done = parents.is_some() && parent.keys.iter().flatten().count() == sets[at].len();
            let parent = self.copy(parent);
            let level = if is_done { parent } else { self.group(parent, &sets[at], &columns) };
            let is_read = !is_done && parents.as_ref().is_some_and(|parents| parents.contains(&Some(at)));
            levels[at] = Some(if is_read { self.share(level) } else { level });
        }
        let branch = |(at, level): (usize, Level)| {
            let keys = level.keys.into_iter().zip(&columns);
            let keys = keys.map(|(key, column)| key.unwrap_or_else(|| Expr::null(column.ty.clone())));
            let results = level.aggregates.into_iter().map(|mut merger| merger.args.remove(0));
            let named: Vec<Column> = columns.iter().map(|column| self.ids.like(column)).collect();
            let sources = ids_of(&named);
            (
                level.plan.project(named.into_iter().zip(keys.chain(results).chain([bigint(at as u64)])).collect()),
                sources,
            )
        };
        Plan::Union { inputs: levels.into_iter().flatten().enumerate().map(branch).collect(), columns }
    }

    /// Groups by the keys of `set`. The results take their names from `columns`: those of the keys, then the rest.
    fn group(&mut self, level: Level, set: &[usize], columns: &[Column]) -> Level {
        let (key_names, names) = columns.split_at(level.keys.len());
        let mut is_in_set = vec![false; key_names.len()];
        set.iter().for_each(|&at| is_in_set[at] = true);
        let keys: Vec<Option<(Column, Expr)>> = (level.keys.into_iter().zip(key_names).zip(is_in_set))
            .map(|((key, name), is_in_set)| key.filter(|_| is_in_set).map(|key| (self.ids.like(name), key)))
            .collect();
        let aggregates: Vec<_> =
            names.iter().zip(level.aggregates).map(|(name, call)| (self.ids.like(name), call)).collect();
        Level {
            keys: keys.iter().map(|key| key.as_ref().map(|(column, _)| column.expr())).collect(),
            aggregates: aggregates.iter().map(|(column, call)| call.merger(column.expr())).collect(),
            plan: Plan::Aggregate {
                input: Box::new(level.plan),
                keys: keys.into_iter().flatten().collect(),
                aggregates,
            },
        }
    }

    fn share(&mut self, mut level: Level) -> Level {
        if !level.plan.is_bare() {
            let plan = level.plan.read_as_shared(self.first + self.shared.len(), self.ids);
            self.shared.push(plan);
        }
        level
    }

    fn copy(&mut self, level: &Level) -> Level {
        let mut copy = level.clone();
        let renamed = copy.plan.renumber(self.ids).into_iter().map(|(old, new)| (old, new.expr())).collect();
        for expr in copy.keys.iter_mut().flatten().chain(copy.aggregates.iter_mut().flat_map(AggregateCall::exprs_mut))
        {
            substitute(expr, &renamed);
        }
        copy
    }
}

/// For each set, the smallest of those with more keys that has all of its own.
fn parents(sets: &[Vec<usize>]) -> Vec<Option<usize>> {
    let parent = |set: &Vec<usize>| {
        let covers =
            |&at: &usize| sets[at].len() > set.len() && set.iter().all(|key| sets[at].binary_search(key).is_ok());
        (0..sets.len()).filter(covers).min_by_key(|&at| sets[at].len())
    };
    sets.iter().map(parent).collect()
}
