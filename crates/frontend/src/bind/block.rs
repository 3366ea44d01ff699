//! One `SELECT` over an input, whether SQL or the API asked for it.
//!
//! Its expressions are bound first, all against the input, which gathers the aggregates and subqueries within them.
//! Then the plan is stacked up: filter, aggregate, `HAVING`, windows, `QUALIFY`, explode, projection, `DISTINCT`, sort.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_plan::{Column, Plan};
use dunnart_vector::Result;
use sqlparser::ast;

use super::Binder;
use super::attachment::attach;
use super::generator::Generator;
use super::grouping::GroupBy;
use super::order::Ordering;
use super::places::Places;
use super::relation::{Named, Relation};
use super::scope::{Clause, Frame};
use super::subquery::{Staged, filtered};
use crate::parse::locate;
use crate::refuse::invalid;

#[derive(Default)]
pub struct Block<'a> {
    pub items: Vec<Item<'a>>,
    pub filter: Option<&'a ast::Expr>,
    pub group_by: GroupBy<'a>,
    pub having: Option<&'a ast::Expr>,
    pub named_windows: &'a [ast::NamedWindowDefinition],
    pub qualify: Option<&'a ast::Expr>,
    pub distinct: Distinct<'a>,
    pub order_by: Option<&'a ast::OrderBy>,
}

#[derive(Clone, Copy, Default)]
pub enum Distinct<'a> {
    #[default]
    No,
    Rows,
    On(&'a [ast::Expr]),
}

/// One column of the select list.
#[derive(Clone)]
pub struct Item<'a> {
    pub name: Arc<str>,
    pub aliased: bool,
    pub source: Source<'a>,
}

#[derive(Clone)]
pub enum Source<'a> {
    Syntax(&'a ast::Expr),
    /// One of several items that share their syntax.
    Varied(&'a ast::Expr, Variation),
    Bound(Expr),
    /// Stands for all of its columns, until the frame takes the items.
    Generator {
        generator: Generator,
        list: &'a ast::Expr,
        aliases: Vec<&'a str>,
    },
}

#[derive(Clone)]
pub enum Variation {
    /// What `COLUMNS(...)` stands for.
    Column(Expr),
    /// The rows that the aggregates of one column of a pivot see.
    Cell(Expr),
}

impl<'a> Source<'a> {
    pub fn new(syntax: &'a ast::Expr, aliases: Vec<&'a str>) -> Self {
        Generator::called(syntax).map_or(Self::Syntax(syntax), |(generator, list)| Self::Generator {
            generator,
            list,
            aliases,
        })
    }
}

impl<'a> Item<'a> {
    pub fn aliased(name: &'a str, syntax: &'a ast::Expr) -> Self {
        Self { name: name.into(), aliased: true, source: Source::new(syntax, vec![name]) }
    }

    pub fn passing(column: &Column) -> Self {
        Self { name: Arc::clone(&column.name), aliased: false, source: Source::Bound(column.expr()) }
    }

    /// The items of `SELECT *`.
    pub fn all(columns: &[Named]) -> Vec<Self> {
        columns.iter().filter(|named| !named.hidden).map(|named| Self::passing(&named.column)).collect()
    }
}

/// The bound expressions of a block.
struct Parts {
    filter: Vec<Staged>,
    having: Vec<Staged>,
    qualify: Vec<Staged>,
    /// The items, and after them whatever else is sorted by.
    outputs: Vec<Expr>,
    order: Vec<Ordering>,
    /// Positions in `outputs`.
    distinct_on: Vec<usize>,
}

impl<'a> Binder<'a> {
    pub fn block(&mut self, input: Relation, mut block: Block<'a>) -> Result<Relation> {
        let (mut parts, mut frame) = self.within(input.columns, Clause::Output, |binder| binder.parts(&mut block))?;
        let mut plan = filtered(input.plan, mem::take(&mut parts.filter));
        let is_grouped = matches!(block.group_by, GroupBy::Keys(_)) || block.having.is_some();
        if is_grouped || !frame.keys.is_empty() || !frame.aggregates.calls.is_empty() {
            plan = self.grouped(plan, &mut frame, &mut parts)?;
        }
        let plan = filtered(frame.windows.over(filtered(plan, parts.having)), parts.qualify);
        let plan = attach(self.exploded(plan, frame.generation)?, frame.attachments);
        let name =
            |index: usize| frame.items.get(index).map_or_else(|| "sort_key".into(), |item| Arc::clone(&item.name));
        let outputs = parts.outputs.into_iter().enumerate().map(|(index, expr)| (name(index), expr));
        let (mut plan, mut columns) = self.project(plan, outputs.collect());

        let width = frame.items.len();
        match block.distinct {
            Distinct::No => {}
            Distinct::Rows => (plan, columns) = self.distinct(plan, columns, width)?,
            Distinct::On(_) => {
                let partition = parts.distinct_on.iter().map(|&index| &columns[index]);
                plan = self.first_of_each(plan, partition, Ordering::keys(&parts.order, &columns))?;
            }
        }
        if !parts.order.is_empty() {
            plan = plan.sort(Ordering::keys(&parts.order, &columns));
        }
        columns.truncate(width);
        Ok(Relation::new(plan, columns))
    }

    fn parts(&mut self, block: &mut Block<'a>) -> Result<Parts> {
        self.frame().windows.named = block.named_windows;
        self.set_items(mem::take(&mut block.items))?;
        let width = self.frame().items.len();
        let filter = self.conjuncts(block.filter, Clause::Rows("WHERE"))?;
        if let GroupBy::Keys(elements) = block.group_by {
            self.grouping_elements(elements)?;
        }
        let having = self.conjuncts(block.having, Clause::Having)?;
        let qualify = self.conjuncts(block.qualify, Clause::Qualify)?;
        let mut outputs = Places::default();
        for index in 0..width {
            outputs.push(self.output(index, block.group_by)?);
        }
        let order = self.order_by(block.order_by, &mut outputs)?;
        let on = if let Distinct::On(on) = block.distinct { on } else { &[] };
        let distinct_on = on.iter().map(|key| self.sorted_output(key, &mut outputs)).collect::<Result<_>>()?;
        if let Some(condition) = block.qualify.filter(|_| self.frame().windows.count() == 0) {
            let error = invalid("QUALIFY needs a window function, in itself or in the select list");
            return Err(locate(error.with_hint("filter rows with WHERE, and groups with HAVING"), condition));
        }
        Ok(Parts { filter, having, qualify, outputs: outputs.exprs, order, distinct_on })
    }

    /// Aggregates `input`, and has everything that comes after read the groups.
    fn grouped(&mut self, input: Plan, frame: &mut Frame, parts: &mut Parts) -> Result<Plan> {
        let input = attach(input, mem::take(&mut frame.before_grouping));
        let (keys, aggregates) = (mem::take(&mut frame.keys.exprs), mem::take(&mut frame.aggregates.calls));
        let groups = self.group(input, keys, frame.sets.clone(), aggregates, &frame.columns)?;
        for conjunct in parts.having.iter_mut().chain(&mut parts.qualify) {
            conjunct.attachments.iter_mut().try_for_each(|later| groups.adapt_attachment(later))?;
            groups.adapt(&mut conjunct.expr)?;
        }
        let attachments = frame.windows.attachments.iter_mut().chain(&mut frame.generation.attachments);
        attachments.chain(&mut frame.attachments).try_for_each(|later| groups.adapt_attachment(later))?;
        let lists = frame.generation.explosions.iter_mut().map(|explosion| &mut explosion.list);
        frame.windows.exprs_mut().chain(lists).try_for_each(|later| groups.adapt(later))?;
        for (index, output) in parts.outputs.iter_mut().enumerate() {
            // Even a literal that `GROUP BY` names is null in the sets that lack it.
            let is_named = frame.items.get(index).is_some_and(|item| matches!(item.source, Source::Bound(_)));
            match groups.column_of(output).filter(|_| is_named && frame.sets.is_some()) {
                Some(key) => *output = key.expr(),
                None => groups.adapt(output)?,
            }
        }
        Ok(groups.plan)
    }

    /// A column of `input` keeps its id, and if all are such, no node is added. Only one output can keep it: a grouping
    /// set may hold one of two equal columns, and lack the other.
    pub fn project(&mut self, input: Plan, outputs: Vec<(Arc<str>, Expr)>) -> (Plan, Vec<Column>) {
        let (mut columns, mut made, mut passed) = (Vec::new(), Vec::new(), HashSet::new());
        for (name, expr) in outputs {
            let kept = expr.as_column().filter(|&id| !self.is_outer(id) && passed.insert(id));
            let ty = expr.ty.clone();
            let column = match kept {
                Some(id) => Column { id, name, ty },
                None => self.column(name, ty),
            };
            made.push((column.clone(), expr));
            columns.push(column);
        }
        (if passed.len() == made.len() { input } else { input.project(made) }, columns)
    }
}
