//! `GROUP BY`, and calls of aggregates.

use std::collections::BTreeMap;

use dunnart_expr::{AggregateCall, AggregateFunction, Expr, WindowCall};
use dunnart_plan::{Column, Plan, SortKey};
use dunnart_vector::{DataType, Result};

use super::block::{Block, Computed};
use super::rows::with_ties_settled;
use super::select::Output;
use super::template::{Call, Clauses};
use super::{Dialect, Writer};
use crate::literal;

/// The keys of each grouping set, and the column that tells which a row is of.
type Sets<'p> = (&'p [Vec<usize>], &'p Column);

/// The order in which `call` sees the rows of `block`, as far as that matters.
fn order_of(call: &AggregateCall, block: &Block) -> Vec<SortKey> {
    let keys = own_order(call);
    if call.needs_position() { with_ties_settled(&keys, block) } else { keys }
}

pub fn own_order(call: &AggregateCall) -> Vec<SortKey> {
    call.order.iter().cloned().chain(call.position.clone().map(SortKey::ascending)).collect()
}

impl Writer<'_> {
    pub(super) fn aggregate(
        &mut self,
        input: &Plan,
        keys: &[(Column, Expr)],
        sets: Option<Sets>,
        aggregates: &[(Column, AggregateCall)],
    ) -> Result<Block> {
        let (before, block) = (self.tally.random, self.plan(input)?);
        let (mut block, key_columns) = match sets {
            None => self.columns_for(block, "key", &keys.iter().map(|(_, key)| key).collect::<Vec<_>>())?,
            // A set may hold one of two keys that are the same column under two names.
            Some(_) => {
                let copies: Vec<_> =
                    keys.iter().map(|(it, key)| (self.column_for(&it.name, key), key.clone())).collect();
                (self.extend(block, &copies)?, copies.into_iter().map(|(column, _)| column).collect())
            }
        };
        let mut aggregates = aggregates.to_vec();
        block = self.steadied(block, aggregates.iter_mut().flat_map(|(_, call)| call.exprs_mut()).collect())?;
        let key_exprs: Vec<_> = key_columns.iter().map(Column::expr).collect();

        // Spark's aggregates take no order, so each row is told its place in it.
        let mut ranks = Vec::new();
        for (_, call) in &aggregates {
            let order = order_of(call, &block);
            let rank =
                (self.dialect == Dialect::Spark && !order.is_empty()).then(|| self.column("rank", DataType::Int64));
            if let Some(rank) = &rank {
                self.expect_reads([rank.id]);
                let partition = if sets.is_none() { &key_exprs[..] } else { &[] };
                block = self.window(block, partition, &order, &[(rank.clone(), WindowCall::row_number())])?;
            }
            ranks.push(rank);
        }
        let read = key_exprs.iter().chain(aggregates.iter().flat_map(|(_, call)| call.exprs()));
        let reads_order = aggregates.iter().any(|(_, call)| call.needs_position());
        if !reads_order && block.limit.is_none() {
            block.order.clear();
        }
        let is_late = block.is_past_filter() || block.computes_any(read) || block.computes_order();
        let mut block = self.wrap_if(is_late, block)?;

        let mut values = BTreeMap::new();
        for ((column, _), key) in keys.iter().zip(&key_columns) {
            values
                .extend(block.scope.values.get(&key.id).map(|(_, value)| (column.id, (column.clone(), value.clone()))));
        }
        let mut calls = Vec::new();
        for ((column, call), rank) in aggregates.iter().zip(ranks) {
            let rank = rank.map(|rank| self.expr(&block.scope, &rank.expr())).transpose()?;
            let clauses = Clauses { order: self.keys_of(&block, &order_of(call, &block))?, rank, ..Clauses::default() };
            calls.push((column, self.aggregate_call(&block, call, clauses)?));
        }
        let group_by = self.exprs(&block.scope, &key_exprs)?;
        block.scope.values = values;
        for (column, sql) in calls {
            block.scope.define(column, Computed { has_aggregate: true, ..Computed::operand(sql) });
        }
        let block = Block { group_by: Some(group_by), star: None, order: Vec::new(), is_in_order: false, ..block };
        match sets {
            Some(sets) => self.in_sets(block, keys, sets, self.tally.random > before),
            None => Ok(block),
        }
    }

    /// Turns a grouping by all `keys` into one by each of the sets.
    fn in_sets(
        &mut self,
        mut block: Block,
        keys: &[(Column, Expr)],
        (sets, number): Sets,
        is_random: bool,
    ) -> Result<Block> {
        let key_names = block.group_by.take().unwrap_or_default();
        block.scope.define(number, Computed { has_aggregate: true, ..Computed::operand(set_number(sets, &key_names)) });
        let grouped = |sets: &[&Vec<usize>]| {
            let set = |set: &&Vec<usize>| {
                format!("({})", set.iter().map(|&at| &*key_names[at]).collect::<Vec<_>>().join(", "))
            };
            let group_by = format!("GROUPING SETS ({})", sets.iter().map(set).collect::<Vec<_>>().join(", "));
            Block { group_by: Some(vec![group_by]), ..block.clone() }
        };
        // Over no rows, Spark gives no row for an empty set. So each of those is an aggregation of its own.
        let is_apart = |set: &Vec<usize>| set.is_empty() && self.dialect == Dialect::Spark;
        let (totals, others): (Vec<_>, Vec<_>) = sets.iter().partition(|set| is_apart(set));
        if totals.is_empty() {
            return Ok(grouped(&others));
        }
        if is_random {
            return Err(self.dialect.refusal("a grand total of random values, beside other grouping sets,"));
        }
        let mut total = Block { group_by: Some(Vec::new()), ..block.clone() };
        let position = literal::integer(sets.iter().position(Vec::is_empty).unwrap_or_default() as i128);
        let nulls = keys.iter().map(|(key, _)| (key, Expr::null(key.ty.clone())));
        for (column, value) in nulls.chain([(number, position.cast(&number.ty)?)]) {
            total.scope.define(column, Computed::operand(self.expr(&block.scope, &value)?));
        }
        let outputs =
            Output::distinct(&block.scope.values.values().map(|(column, _)| column.clone()).collect::<Vec<_>>());
        let parts = (!others.is_empty()).then(|| grouped(&others)).into_iter().chain(vec![total; totals.len()]);
        let parts = parts.map(|part| self.select(part, &outputs, false)).collect::<Result<Vec<_>>>()?;
        Ok(self.subquery_source(&parts.join(" UNION ALL "), &outputs))
    }

    /// Makes columns of the arguments that cannot stand in a call: a spelling may repeat a random one, and SQL gives an
    /// aggregate of outer columns to the outer query.
    pub(super) fn steadied(&mut self, block: Block, mut args: Vec<&mut Expr>) -> Result<Block> {
        args.retain(|arg| arg.is_volatile() || arg.columns().any(|id| !block.scope.values.contains_key(&id)));
        let (block, columns) = self.columns_for(block, "value", &args.iter().map(|arg| &**arg).collect::<Vec<_>>())?;
        args.into_iter().zip(columns).for_each(|(arg, column)| *arg = column.expr());
        Ok(block)
    }

    pub(super) fn aggregate_call(
        &mut self,
        block: &Block,
        call: &AggregateCall,
        mut clauses: Clauses,
    ) -> Result<String> {
        clauses.distinct = call.distinct;
        clauses.filter = call.filter.as_ref().map(|filter| self.expr(&block.scope, filter)).transpose()?;
        let args: Vec<_> = call.args.iter().chain(&call.settings).cloned().collect();
        // The primitive takes any value, where the function of its name takes the first.
        let name = if call.function == AggregateFunction::AnyValue { "some_value" } else { call.function.name() };
        self.spelt(&block.scope, &Call { clauses: Some(&clauses), ..Call::new(name, &args, &call.ty) })
    }
}

/// The position among `sets` of the first that has just the keys by which a row is grouped.
fn set_number(sets: &[Vec<usize>], keys: &[String]) -> String {
    if keys.is_empty() {
        return "CAST(0 AS BIGINT)".to_owned();
    }
    let branch = |(number, set): (usize, &Vec<usize>)| {
        let test = |(at, key)| format!("grouping({key}) = {}", u8::from(!set.contains(&at)));
        format!("WHEN {} THEN {number}", keys.iter().enumerate().map(test).collect::<Vec<_>>().join(" AND "))
    };
    format!("CAST(CASE {} END AS BIGINT)", sets.iter().enumerate().map(branch).collect::<Vec<_>>().join(" "))
}
