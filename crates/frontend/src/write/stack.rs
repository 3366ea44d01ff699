//! Plans that are read by name, and those that stack the rows of others.

use std::collections::HashMap;
use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr, Kind};
use dunnart_plan::{Column, Plan, Recursive};
use dunnart_vector::{DataType, Error, Result, Value};

use super::block::{Block, Key};
use super::select::Output;
use super::target::OpenPivot;
use super::{Dialect, Writer};

/// A CTE.
#[derive(Clone)]
pub struct Held {
    name: Arc<str>,
    /// Those that its readers list, and then the keys of its order that are not among them.
    outputs: Vec<Output>,
    order: Vec<Key>,
    is_in_order: bool,
}

impl Writer<'_> {
    /// Writes each shared subplan. `nodes` has all that read one.
    pub(super) fn ctes<'p>(&mut self, shared: &[Plan], nodes: impl Iterator<Item = &'p Plan>) -> Result<Vec<String>> {
        let (mut listed, mut readers) = (HashMap::new(), vec![0; shared.len()]);
        for node in nodes {
            if let Plan::Shared { index, columns } = node {
                listed.insert(*index, columns);
                readers[*index] += 1;
            }
        }
        let (mut ctes, mut steps) = (Vec::new(), 0..);
        for (index, plan) in shared.iter().enumerate() {
            let is_step = self.outline.steps.contains(&index);
            let name = match is_step {
                true => self.names.relations.like(&format!("step{}", steps.next().unwrap_or_default())),
                false => self.names.relations.numbered("shared"),
            };
            let block = self.plan(plan)?;
            let own = listed.get(&index).into_iter().copied().flatten();
            let mut columns: Vec<_> = own.map(|(column, id)| Column { id: *id, ..column.clone() }).collect();
            for key in &block.order {
                if columns.iter().all(|column| column.id != key.column.id) {
                    columns.push(key.column.clone());
                }
            }
            let (outputs, order) = (Output::distinct(&columns), block.order.clone());
            let sql = self.select(block, &outputs, is_step)?;
            let is_random = || plan.walk().flat_map(Plan::exprs).any(Expr::is_volatile);
            let is_forced = self.dialect == Dialect::DuckDb && readers[index] > 1 && is_random();
            ctes.push(format!("{name} AS {}({sql})", if is_forced { "MATERIALIZED " } else { "" }));
            self.shared.push(Held { name, outputs, order, is_in_order: is_step && readers[index] == 1 });
        }
        Ok(ctes)
    }

    /// A CTE for `query`, and the statement that pivots it. Within a CTE, a `PIVOT` would not see the others.
    pub(super) fn pivot_step(&mut self, query: &str, pivot: &OpenPivot) -> Result<(String, String)> {
        if self.dialect != Dialect::DuckDb {
            return Err(self.dialect.refusal("a pivot whose values are not listed"));
        }
        let name = self.names.relations.like(&format!("step{}", self.outline.steps.len()));
        let keys = pivot.keys.iter().map(|key| self.dialect.name(key)).collect::<Result<Vec<_>>>()?;
        let (on, value) = (self.dialect.name(&pivot.on)?, self.dialect.name(&pivot.value)?);
        let groups = format!("GROUP BY {} ORDER BY {} NULLS LAST", keys.join(", "), keys.join(" NULLS LAST, "));
        Ok((format!("{name} AS ({query})"), format!("PIVOT {name} ON {on} USING max({value}) {groups}")))
    }

    pub(super) fn read_shared(&mut self, index: usize, columns: &[(Column, ColumnId)]) -> Result<Block> {
        let held = self.shared[index].clone();
        Ok(self.read(&held, columns.iter().map(|(column, _)| column.clone()).collect()))
    }

    /// `columns` line up with the first of those that it holds.
    fn read(&mut self, held: &Held, mut columns: Vec<Column>) -> Block {
        for Output { column, .. } in &held.outputs[columns.len()..] {
            columns.push(self.column(&column.name, column.ty.clone()));
        }
        let (from, source) = match self.names.alias_of(&held.name) {
            Some(alias) => (format!("{} AS {alias}", held.name), alias),
            None => (held.name.to_string(), held.name.clone()),
        };
        let star: Vec<_> = held.outputs.iter().map(|output| output.name.clone()).collect();
        let order = held.order.iter().filter_map(|key| {
            let at = held.outputs.iter().position(|output| output.column.id == key.column.id)?;
            Some(Key { column: columns[at].clone(), ..key.clone() })
        });
        let block = Block::reading(from, &source, star.clone(), columns.iter().zip(&star));
        Block { order: order.collect(), is_in_order: held.is_in_order, ..block }
    }

    pub(super) fn union(&mut self, inputs: &[(Plan, Vec<ColumnId>)], columns: &[Column]) -> Result<Block> {
        let blocks = inputs.iter().map(|(input, _)| self.plan(input)).collect::<Result<Vec<_>>>()?;
        let (mut columns, width) = (columns.to_vec(), columns.len());
        let is_ordered = blocks.iter().any(|block| !block.order.is_empty());
        if is_ordered {
            columns.extend(["part", "row_order"].map(|name| self.column(name, DataType::Int64)));
        }
        let (outputs, mut parts) = (Output::distinct(&columns), Vec::new());
        for (mut block, (_, ids)) in blocks.into_iter().zip(inputs) {
            let mut row = sources(ids, &columns);
            if is_ordered {
                let number;
                (block, number) = self.numbered(block)?;
                row.extend([Expr::literal(Value::Int(parts.len() as i128), DataType::Int64), number.expr()]);
            }
            parts.push(self.part(block, row, &outputs)?);
        }
        let block = self.subquery_source(&parts.join(" UNION ALL "), &outputs);
        Ok(Block { order: columns.drain(width..).map(Key::ascending).collect(), ..block })
    }

    /// One side of a union.
    fn part(&mut self, block: Block, row: Vec<Expr>, outputs: &[Output]) -> Result<String> {
        let own = |it: &Output| Output { column: self.column(&it.name, it.column.ty.clone()), name: it.name.clone() };
        let outputs: Vec<_> = outputs.iter().map(own).collect();
        let columns: Vec<_> = outputs.iter().map(|output| output.column.clone()).zip(row).collect();
        let block = self.project(block, &columns)?;
        let is_limited = block.limit.is_some();
        let sql = self.select(block, &outputs, false)?;
        Ok(if is_limited { format!("({sql})") } else { sql })
    }

    pub(super) fn subquery_source(&mut self, sql: &str, outputs: &[Output]) -> Block {
        let (alias, star) = (self.names.relations.numbered("t"), outputs.iter().map(|it| it.name.clone()).collect());
        Block::reading(format!("({sql}) AS {alias}"), &alias, star, outputs.iter().map(|it| (&it.column, &it.name)))
    }

    pub(super) fn recursive(&mut self, recursive: &Recursive) -> Result<Block> {
        if recursive.distinct && self.dialect == Dialect::Spark {
            return Err(self.dialect.refusal("a recursive UNION without ALL"));
        }
        let (name, outputs) = (self.names.relations.numbered("rounds"), Output::distinct(&recursive.columns));
        // The last `SELECT` reads it under its own name.
        self.names.alias_of(&name);
        let held = Held { name: name.clone(), outputs: outputs.clone(), order: Vec::new(), is_in_order: false };
        self.rounds.insert(recursive.id, held);
        let mut parts = Vec::new();
        for (plan, ids) in [&recursive.seed, &recursive.step] {
            let block = self.plan(plan)?;
            // The two sides must have the very same types, down to the precision of a decimal.
            let typed = |it: Expr| match (it.ty.is_numeric() && !it.ty.is_float()) || it.ty == DataType::Text {
                true => Expr::new(Kind::Cast { or_null: false }, vec![it.clone()], it.ty),
                false => it,
            };
            parts.push(self.part(
                block,
                sources(ids, &recursive.columns).into_iter().map(typed).collect(),
                &outputs,
            )?);
        }
        let body = parts.join(if recursive.distinct { " UNION " } else { " UNION ALL " });
        Ok(self.subquery_source(&format!("WITH RECURSIVE {name} AS ({body}) SELECT * FROM {name}"), &outputs))
    }

    pub(super) fn previous(&mut self, id: u32, columns: &[Column]) -> Result<Block> {
        let held =
            self.rounds.get(&id).cloned().ok_or_else(|| Error::internal("a round is read outside its recursion"))?;
        Ok(self.read(&held, columns.to_vec()))
    }
}

fn sources(ids: &[ColumnId], columns: &[Column]) -> Vec<Expr> {
    ids.iter().zip(columns).map(|(id, column)| Expr::column(*id, column.ty.clone())).collect()
}
