//! `GROUP BY` and `DISTINCT`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dunnart_expr::{AggregateCall, AggregateFunction, ColumnId, Expr};
use dunnart_plan::{Column, GroupingSets, Plan};
use dunnart_vector::Result;
use sqlparser::ast;

use super::Binder;
use super::attachment::Attachment;
use super::block::Source;
use super::generation::too_early;
use super::grouping_sets::Sets;
use super::relation::{Named, Relation};
use super::scope::Clause;
use crate::parse::as_path;
use crate::refuse::invalid;

#[derive(Clone, Copy, Default)]
pub enum GroupBy<'a> {
    #[default]
    No,
    /// With no keys, all rows are one group.
    Keys(&'a [ast::Expr]),
    /// By each item that holds no aggregate.
    All,
}

/// An aggregation, and for each of its keys the column that holds the key's value.
pub struct Groups {
    pub plan: Plan,
    keys: HashMap<Expr, Column>,
    /// The names of the columns of its input.
    input: HashMap<ColumnId, Arc<str>>,
}

impl Groups {
    pub fn column_of(&self, expr: &Expr) -> Option<&Column> {
        self.keys.get(expr)
    }

    /// Has `expr`, which was bound against the input of the aggregation, read its keys instead.
    pub fn adapt(&self, expr: &mut Expr) -> Result<()> {
        // A literal stays one: some functions need that of their arguments.
        if let Some(column) = self.column_of(expr).filter(|_| expr.as_literal().is_none()) {
            *expr = column.expr();
            return Ok(());
        }
        match expr.as_column().map(|id| self.input.get(&id)) {
            Some(Some(name)) => {
                Err(invalid(format!("the column {name:?} must be in GROUP BY, or within an aggregate"))
                    .with_hint(format!("group by it too, or write any_value({name}) if any of its values will do")))
            }
            Some(None) => Ok(()),
            None => expr.args.iter_mut().try_for_each(|arg| self.adapt(arg)),
        }
    }

    pub fn adapt_attachment(&self, attachment: &mut Attachment) -> Result<()> {
        attachment.replace_reads(&mut |read| self.adapt(read))?;
        attachment.operands_mut().into_iter().try_for_each(|operand| self.adapt(operand))
    }
}

impl<'a> Binder<'a> {
    /// Binds one key, and gives its position among the keys.
    pub fn group_key(&mut self, syntax: &'a ast::Expr) -> Result<usize> {
        let item = self.grouped_item(syntax)?;
        let key = self.in_clause(Clause::Rows("GROUP BY"), |binder| match item {
            Some(index) => binder.item(index),
            None => binder.expr(syntax),
        })?;
        Ok(self.add_key(&key, item, 0))
    }

    /// The item that a key names by its position, or by an alias that no column hides.
    fn grouped_item(&mut self, key: &ast::Expr) -> Result<Option<usize>> {
        let frame = self.frame();
        match as_path(key) {
            Some(path @ [name]) if frame.finder.path(&frame.columns, path)?.is_none() => Ok(frame.aliased(name)),
            _ => self.ordinal(key, "GROUP BY"),
        }
    }

    /// The attachments from `first_attachment` on are the key's.
    fn add_key(&mut self, key: &Expr, item: Option<usize>, first_attachment: usize) -> usize {
        let frame = self.frame();
        frame.before_grouping.extend(frame.attachments.drain(first_attachment..));
        // Binding the item again would give a subquery in it other ids, which the key would not match.
        if let Some(index) = item {
            frame.items[index].source = Source::Bound(key.clone());
        }
        frame.keys.add(key)
    }

    /// Binds an item of the select list, and groups by it if `GROUP BY ALL` says so.
    pub fn output(&mut self, index: usize, group_by: GroupBy) -> Result<Expr> {
        let first_attachment = self.frame().attachments.len();
        let expr = self.item(index)?;
        if let GroupBy::All = group_by {
            let frame = self.frame();
            if frame.generation.is_read_by(&expr) {
                return Err(too_early("GROUP BY"));
            }
            let attached = frame.attachments[first_attachment..].iter().flat_map(Attachment::inputs);
            let read: Vec<ColumnId> = expr.columns().chain(attached).collect();
            let has_aggregate = read.iter().any(|&id| frame.aggregates.gives(id) || frame.windows.gives(id));
            if !has_aggregate && (!read.is_empty() || expr.is_volatile()) {
                self.add_key(&expr, Some(index), first_attachment);
            }
        }
        Ok(expr)
    }

    /// Keys take their names from `named`, where they are among those columns. With `sets`, no two are the same.
    pub fn group(
        &mut self,
        input: Plan,
        exprs: Vec<Expr>,
        sets: Option<Sets>,
        mut aggregates: Vec<(Column, AggregateCall)>,
        named: &[Named],
    ) -> Result<Groups> {
        // The optimizer writes out a column of each key and aggregate for each set, and for each distinct argument.
        let arguments: HashSet<_> =
            aggregates.iter().filter(|(_, call)| call.distinct).map(|(_, call)| &call.args).collect();
        let copies = sets.as_ref().map_or(1, |sets| sets.members.len()) * arguments.len().max(1);
        self.state.meter.charge((copies - 1) * (exprs.len() + aggregates.len()))?;
        let names: HashMap<_, _> =
            named.iter().rev().map(|named| (named.column.id, named.column.name.clone())).collect();
        let (mut keys, mut values, mut computed) = (Vec::new(), HashMap::new(), Vec::new());
        for expr in exprs {
            if values.contains_key(&expr) {
                continue;
            }
            let name = expr.as_column().and_then(|id| names.get(&id)).map_or_else(|| "key".into(), Arc::clone);
            let key = expr.clone().ordering_key();
            let column = match key.as_column().filter(|&id| sets.is_none() && !self.is_outer(id)) {
                Some(id) => Column { id, name: Arc::clone(&name), ty: key.ty.clone() },
                None => self.column(Arc::clone(&name), key.ty.clone()),
            };
            let mut value = if key == expr { column.clone() } else { self.any_value(name, &expr, &mut aggregates) };
            if let Some(sets) = sets.as_ref().filter(|_| key != expr) {
                let holding = (0..sets.members.len()).filter(|&set| sets.members[set].contains(&keys.len()));
                let unless_left_out = Expr::case(vec![(sets.is_among(holding)?, value.expr())], None)?;
                value = self.state.ids.like(&value);
                computed.push((value.clone(), unless_left_out));
            }
            keys.push((column, key));
            values.insert(expr, value);
        }
        let plan = match sets {
            None => Plan::Aggregate { input: Box::new(input), keys, aggregates },
            Some(Sets { members: sets, column: set }) => {
                Plan::GroupingSets(Box::new(GroupingSets { input, keys, sets, set, aggregates })).extend(computed)
            }
        };
        Ok(Groups { plan, keys: values, input: names })
    }

    pub fn any_value(&mut self, name: Arc<str>, of: &Expr, into: &mut Vec<(Column, AggregateCall)>) -> Column {
        let column = self.column(name, of.ty.clone());
        into.push((column.clone(), AggregateCall::plain(AggregateFunction::AnyValue, vec![of.clone()], of.ty.clone())));
        column
    }

    pub fn distinct_rows(&mut self, rows: Relation) -> Result<Relation> {
        let (plan, columns) = rows.into_parts();
        let width = columns.len();
        self.distinct(plan, columns, width).map(|(plan, columns)| Relation::new(plan, columns))
    }

    /// One row for each value of the first `width` columns. The rest come from some row with that value.
    pub fn distinct(&mut self, input: Plan, mut columns: Vec<Column>, width: usize) -> Result<(Plan, Vec<Column>)> {
        let (keys, rest) = columns.split_at_mut(width);
        let mut aggregates = Vec::new();
        for column in rest {
            *column = self.any_value(Arc::clone(&column.name), &column.expr(), &mut aggregates);
        }
        let named: Vec<Named> = keys.iter().cloned().map(Named::new).collect();
        let groups = self.group(input, keys.iter().map(Column::expr).collect(), None, aggregates, &named)?;
        for column in keys {
            column.id = groups.column_of(&column.expr()).map_or(column.id, |value| value.id);
        }
        Ok((groups.plan, columns))
    }
}
