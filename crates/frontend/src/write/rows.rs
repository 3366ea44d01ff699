//! The walk over a plan, and the nodes that work on each row or on their order.

use std::collections::{BTreeMap, HashMap, HashSet};

use dunnart_expr::{ColumnId, Comparison, Expr, Kind, WindowCall};
use dunnart_plan::{Column, Plan, SortKey};
use dunnart_vector::{Code, DataType, Error, Result, Storage};

use super::block::{Block, Computed, Key, Value};
use super::{Dialect, Writer, deeper};
use crate::literal;

/// The columns that the node itself reads, with repeats.
pub fn read_by(node: &Plan) -> Vec<ColumnId> {
    let mut read: Vec<_> = node.exprs().into_iter().flat_map(Expr::columns).collect();
    match node {
        Plan::Union { inputs, .. } => read.extend(inputs.iter().flat_map(|(_, ids)| ids)),
        Plan::Recursive(recursive) => read.extend(recursive.seed.1.iter().chain(&recursive.step.1)),
        Plan::Shared { columns, .. } => read.extend(columns.iter().map(|(_, id)| id)),
        _ => {}
    }
    read
}

/// `keys`, and after them those of the order of `block`, which settles their ties.
pub fn with_ties_settled(keys: &[SortKey], block: &Block) -> Vec<SortKey> {
    let earlier = block.order.iter().filter(|key| keys.iter().all(|own| own.expr.as_column() != Some(key.column.id)));
    let earlier =
        earlier.map(|it| SortKey { expr: it.column.expr(), descending: it.descending, nulls_first: it.nulls_first });
    keys.iter().cloned().chain(earlier).collect()
}

impl Writer<'_> {
    pub(super) fn plan(&mut self, plan: &Plan) -> Result<Block> {
        let block = deeper(|| self.node(plan))?;
        for id in read_by(plan) {
            self.reads.entry(id).and_modify(|count| *count = count.saturating_sub(1));
        }
        Ok(block)
    }

    fn node(&mut self, plan: &Plan) -> Result<Block> {
        match plan {
            Plan::Scan(scan) => self.scan(scan).and_then(|block| self.filter(block, &scan.predicate)),
            Plan::Values { columns, rows } => self.values(columns, rows),
            Plan::Filter { input, predicate } => self.plan(input).and_then(|block| self.filter(block, predicate)),
            Plan::Project { input, columns } => self.plan(input).and_then(|block| self.project(block, columns)),
            Plan::Join(join) => self.join(join),
            Plan::AsOf(join) => self.as_of(join),
            Plan::Explode(explode) => self.explode(explode),
            Plan::Host(host) => {
                let (name, engine) = (host.function.name(), self.dialect.title());
                Err(Error::new(
                    Code::Unsupported,
                    format!("the JavaScript function {name:?} cannot be written for {engine}"),
                )
                .with_hint("write it as an expression, or do this step here, on the collected rows"))
            }
            Plan::Aggregate { input, keys, aggregates } => self.aggregate(input, keys, None, aggregates),
            Plan::GroupingSets(it) => self.aggregate(&it.input, &it.keys, Some((&it.sets, &it.set)), &it.aggregates),
            Plan::Sort { input, keys, top } => {
                let block = self.plan(input).and_then(|block| self.sort(block, keys))?;
                Ok(Block { limit: top.map(|top| (0, Some(top))), ..block })
            }
            Plan::Limit { input, skip, fetch } => {
                let block = self.plan(input)?;
                self.limit(block, *skip, *fetch, || !input.outer_columns().is_empty())
            }
            Plan::Window(it) => {
                self.plan(&it.input).and_then(|block| self.window(block, &it.partition, &it.order, &it.calls))
            }
            Plan::Position { input, column } => self.plan(input).and_then(|block| self.number(block, column)),
            // A table there has no order to check, so the rows are given the one that is asserted.
            Plan::Ascending { input, key, .. } => {
                let key = SortKey::ascending(key.clone().ordering_key());
                self.plan(input).and_then(|block| self.sort(block, &[key]))
            }
            Plan::Recursive(recursive) => self.recursive(recursive),
            Plan::Previous { id, columns } => self.previous(*id, columns),
            Plan::Union { inputs, columns } => self.union(inputs, columns),
            Plan::Shared { index, columns } => self.read_shared(*index, columns),
        }
    }

    /// Whether `expr` can hold what `block` computes for the columns that it reads.
    fn can_hold(block: &Block, expr: &Expr) -> bool {
        let mut computed = expr.columns().filter_map(|id| block.scope.computed(id)).peekable();
        // Functions of lists are spelt with lambdas and subqueries, where an aggregate or a subquery cannot stand.
        let has_lists = || expr.walk().any(|part| matches!(part.ty.storage(), Storage::List | Storage::Struct));
        computed.peek().is_none() || (computed.all(|it| it.is_operand && !it.is_random) && !has_lists())
    }

    pub(super) fn filter(&mut self, block: Block, predicate: &[Expr]) -> Result<Block> {
        if predicate.is_empty() {
            return Ok(block);
        }
        let fits = !block.is_past_filter() && predicate.iter().all(|conjunct| Self::can_hold(&block, conjunct));
        let mut block = self.wrap_if(!fits, block)?;
        let mut guards = Vec::new();
        for conjunct in predicate {
            let (is_negated, test) =
                if conjunct.kind == Kind::Not { (true, &conjunct.args[0]) } else { (false, conjunct) };
            let quick = test.as_column().and_then(|id| block.scope.computed(id)?.as_conjunct.clone());
            let before = self.tally;
            let sql = match quick {
                Some(sql) if is_negated => format!("(NOT {sql})"),
                Some(sql) => sql,
                None => self.expr(&block.scope, conjunct)?,
            };
            // An engine takes conjuncts in any order. Those that join tables have to stay as it knows them.
            let is_of_one_table = !block.scope.is_joined
                && !block.computes_any([conjunct])
                && conjunct.columns().all(|id| block.scope.values.contains_key(&id));
            let needs_guards = is_of_one_table && !guards.is_empty() && conjunct.walk().any(is_partial);
            let guarded = needs_guards.then(|| format!("CASE WHEN {} THEN {sql} END", guards.join(" AND ")));
            block.filter.push(self.charged(guarded.unwrap_or_else(|| sql.clone()))?);
            if is_of_one_table && self.tally.random == before.random {
                guards.push(sql);
            }
        }
        Ok(Block { is_in_order: false, ..block })
    }

    pub(super) fn project(&mut self, block: Block, columns: &[(Column, Expr)]) -> Result<Block> {
        let mut passed = HashSet::new();
        let fits = columns.iter().all(|(_, expr)| match expr.as_column() {
            Some(id) => passed.insert(id) || block.scope.computed(id).is_none(),
            None => block.limit.is_none() && Self::can_hold(&block, expr),
        });
        let mut block = self.wrap_if(!fits, block)?;
        let (mut values, mut heirs) = (BTreeMap::new(), HashMap::new());
        for (column, expr) in columns {
            let value = match expr.as_column().and_then(|id| block.scope.values.get(&id)) {
                Some((source, value)) => {
                    heirs.entry(source.id).or_insert(column);
                    value.clone()
                }
                None => Value::Computed(self.computed(&block, expr)?),
            };
            values.insert(column.id, (column.clone(), value));
        }
        for key in &mut block.order {
            match heirs.get(&key.column.id) {
                Some(&heir) => key.column = heir.clone(),
                None => values.extend(block.scope.values.remove_entry(&key.column.id)),
            }
        }
        block.scope.values = values;
        Ok(block)
    }

    fn computed(&mut self, block: &Block, expr: &Expr) -> Result<Computed> {
        let written = self.written(&block.scope, expr)?;
        let has_aggregate = expr.columns().any(|id| block.scope.computed(id).is_some_and(|it| it.has_aggregate));
        Ok(Computed { sql: written.sql, has_aggregate, is_random: written.is_random, ..Computed::default() })
    }

    /// Adds `columns` to those of `block`.
    pub(super) fn extend(&mut self, block: Block, columns: &[(Column, Expr)]) -> Result<Block> {
        let fits = block.limit.is_none() && columns.iter().all(|(_, expr)| Self::can_hold(&block, expr));
        let mut block = self.wrap_if(!fits, block)?;
        for (column, expr) in columns {
            let computed = self.computed(&block, expr)?;
            block.scope.define(column, computed);
        }
        Ok(block)
    }

    /// Gives a column of `block` for each of `exprs`, and adds those that it lacks.
    pub(super) fn columns_for(&mut self, block: Block, name: &str, exprs: &[&Expr]) -> Result<(Block, Vec<Column>)> {
        let (mut columns, mut added) = (Vec::new(), Vec::new());
        for &expr in exprs {
            let known = expr.as_column().and_then(|id| block.scope.values.get(&id)).map(|(column, _)| column.clone());
            columns.push(known.unwrap_or_else(|| {
                added.push((self.column_for(name, expr), expr.clone()));
                added[added.len() - 1].0.clone()
            }));
        }
        Ok((if added.is_empty() { block } else { self.extend(block, &added)? }, columns))
    }

    /// The order is only noted here. It is stated where something depends on it.
    pub(super) fn sort(&mut self, block: Block, keys: &[SortKey]) -> Result<Block> {
        let block = self.wrap_if(block.limit.is_some(), block)?;
        let mut keys = with_ties_settled(keys, &block);
        let mut seen = HashSet::new();
        keys.retain(|key| key.expr.ty != DataType::Null && seen.insert(key.expr.clone()));
        let (block, columns) =
            self.columns_for(block, "sort_key", &keys.iter().map(|key| &key.expr).collect::<Vec<_>>())?;
        let key = |(column, key): (Column, &SortKey)| Key {
            column,
            descending: key.descending,
            nulls_first: key.nulls_first,
        };
        Ok(Block { order: columns.into_iter().zip(&keys).map(key).collect(), is_in_order: false, ..block })
    }

    pub(super) fn limit(
        &mut self,
        block: Block,
        skip: u64,
        fetch: Option<u64>,
        is_correlated: impl Fn() -> bool,
    ) -> Result<Block> {
        if self.dialect != Dialect::Spark || !is_correlated() {
            return Ok(Block { limit: Some((skip, fetch)), ..self.wrap_if(block.limit.is_some(), block)? });
        }
        // Where it has to cast the outer column, Spark applies one limit to the matches of all outer rows together.
        let number = self.column("row_number", DataType::Int64);
        self.expect_reads([number.id]);
        let block = self.window(block, &[], &[], &[(number.clone(), WindowCall::row_number())])?;
        let test = |comparison, bound: u64| Expr::compare(comparison, number.expr(), literal::integer(bound.into()));
        let first = (skip > 0).then(|| test(Comparison::Gt, skip));
        let last = fetch.map(|fetch| test(Comparison::Le, skip.saturating_add(fetch)));
        self.filter(block, &first.into_iter().chain(last).collect::<Result<Vec<_>>>()?)
    }

    /// Adds `column`, which ascends with the order of the rows.
    pub(super) fn number(&mut self, block: Block, column: &Column) -> Result<Block> {
        if self.dialect != Dialect::Spark || !block.order.is_empty() {
            return self.window(block, &[], &[], &[(column.clone(), WindowCall::row_number())]);
        }
        // A window without partitions would bring all rows to one executor.
        let mut block = self.wrap_if(block.is_past_filter(), block)?;
        let sql = "monotonically_increasing_id()".to_owned();
        block.scope.define(column, Computed { sql, is_random: true, ..Computed::default() });
        Ok(Block { has_windows: true, ..block })
    }

    /// Has one column stand for the order of `block`, in which no two rows then tie.
    pub(super) fn numbered(&mut self, block: Block) -> Result<(Block, Column)> {
        let column = self.column("row_order", DataType::Int64);
        self.expect_reads([column.id]);
        let mut block = self.number(block, &column)?;
        block.order = vec![Key::ascending(column.clone())];
        Ok((block, column))
    }
}

/// Whether it is a step that has no result for some ordinary values, and so is commonly guarded.
fn is_partial(expr: &Expr) -> bool {
    let is_guarded = match expr.kind {
        Kind::Cast { .. } => true,
        Kind::Call(function) => !matches!(function.name, "+" | "-" | "*"),
        _ => false,
    };
    is_guarded && expr.can_fail_itself()
}
