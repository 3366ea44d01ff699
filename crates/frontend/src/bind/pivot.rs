//! `PIVOT`: an aggregation with a filtered aggregate for each value of some columns.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use dunnart_expr::{Expr, is_aggregate};
use dunnart_plan::Plan;
use dunnart_vector::{DataType, Error, Result};
use sqlparser::ast::{self, Expr as Syntax, SelectItem};

use super::Binder;
use super::block::{Block, Item, Source, Variation};
use super::grouping::GroupBy;
use super::label::label;
use super::order::{limited, sort_key};
use super::relation::Relation;
use super::scope::Clause;
use super::subquery::attach;
use crate::limits::{MAX_PIVOT_COLUMNS, too_many};
use crate::literal;
use crate::parse::{self, Marker, as_path, locate, simple_name, without_parentheses};
use crate::refuse::{invalid, unsupported};

/// An expression, and its alias.
pub type Aliased<'a> = (&'a Syntax, Option<&'a str>);

/// The items that follow `marker` in the list of a respelt `PIVOT` or `UNPIVOT`, up to the next marker.
pub fn section(select: &ast::Select, marker: Marker) -> Result<Vec<Aliased<'_>>> {
    let from_marker = select.projection.iter().skip_while(|item| Marker::of_item(item) != Some(marker));
    let items = from_marker.skip(1).take_while(|item| Marker::of_item(item).is_none());
    items
        .map(|item| match item {
            SelectItem::UnnamedExpr(expr) => Ok((expr, None)),
            SelectItem::ExprWithAlias { expr, alias } => Ok((expr, Some(alias.value.as_str()))),
            other => Err(unsupported(format!("{other} in PIVOT or UNPIVOT")).with_hint("write COLUMNS(*) for *")),
        })
        .collect()
}

/// The members of `(a, b)`, or else just the expression.
pub fn tuple(syntax: &Syntax) -> &[Syntax] {
    if let Syntax::Tuple(members) = syntax { members } else { std::slice::from_ref(syntax) }
}

/// A value of the pivot's columns: its name, and the test of the rows that have it.
type Cell = (Vec<String>, Vec<Expr>);

impl<'a> Binder<'a> {
    pub fn pivot(
        &mut self,
        mut input: Relation,
        select: &'a ast::Select,
        order_by: Option<&'a ast::OrderBy>,
    ) -> Result<Relation> {
        static COUNT: LazyLock<Result<Syntax>> = LazyLock::new(|| parse::expression("count(*)"));
        let (on, mut using) = (section(select, Marker::On)?, section(select, Marker::Using)?);
        if using.is_empty() {
            using.push((COUNT.as_ref().map_err(Error::clone)?, None));
        }
        let (mut mentioned, mut cells) = (HashSet::new(), vec![Cell::default()]);
        for &(aggregate, _) in &using {
            if !note_names(aggregate, &mut mentioned) {
                return Err(locate(invalid(format!("PIVOT needs an aggregate, which {aggregate} is not")), aggregate));
            }
        }
        for (syntax, alias) in on {
            let (keys, listed) = match syntax {
                _ if alias.is_some() => return Err(locate(invalid("what PIVOT is ON takes no alias"), syntax)),
                Syntax::In { expr, target: ast::InTarget::Subquery(listed), negated: false, .. } => {
                    (&**expr, Some(&**listed))
                }
                keys => (keys, None),
            };
            note_names(keys, &mut mentioned);
            let values;
            (input, values) = self.pivot_values(input, tuple(keys), listed).map_err(|error| locate(error, keys))?;
            if cells.len() * values.len() * using.len() > MAX_PIVOT_COLUMNS {
                return Err(too_many(MAX_PIVOT_COLUMNS, "columns in one pivot"));
            }
            let combined =
                |(names, tests): &Cell, (name, test): &Cell| ([&names[..], name].concat(), [&tests[..], test].concat());
            cells = cells.iter().flat_map(|cell| values.iter().map(move |value| combined(cell, value))).collect();
        }

        let mut items = Item::all(&input.columns);
        match &select.group_by {
            ast::GroupByExpr::Expressions(keys, _) if !keys.is_empty() => {
                let key =
                    |key| Item { name: self.name_of(key, &input.columns), aliased: false, source: Source::Syntax(key) };
                items = keys.iter().map(key).collect();
            }
            _ => items.retain(|item| !mentioned.contains(&item.name.to_ascii_lowercase())),
        }
        for (names, tests) in cells {
            for &(aggregate, alias) in &using {
                let needs_name = using.len() > 1 || names.is_empty();
                let own = alias.map(str::to_owned).or_else(|| needs_name.then(|| label(aggregate, self.params)));
                let name = names.iter().cloned().chain(own).collect::<Vec<_>>().join("_").into();
                let source = Source::Varied(aggregate, Variation::Cell(Expr::and(tests.clone())));
                items.push(Item { name, aliased: false, source });
            }
        }
        if items.is_empty() {
            return Err(invalid("the pivot has no columns: there is neither a value to pivot on nor a group"));
        }
        self.block(input, Block { items, group_by: GroupBy::All, order_by, ..Block::default() })
    }

    /// Adds `keys` to the plan of `input`, and gives their values: those `listed`, or else all that are there.
    fn pivot_values(
        &mut self,
        input: Relation,
        keys: &'a [Syntax],
        listed: Option<&'a ast::Query>,
    ) -> Result<(Relation, Vec<Cell>)> {
        let (exprs, frame) = self.within(input.columns, Clause::Rows("PIVOT"), |binder| binder.exprs(keys))?;
        let outputs = exprs.into_iter().map(|key| ("pivot".into(), key)).collect();
        let (plan, keys) = self.extended(attach(input.plan, frame.attachments), outputs);
        let written = listed.and_then(|query| query.body.as_select()).map(|select| section(select, Marker::Values));
        let mut rows = Vec::new();
        for (row, alias) in written.transpose()?.unwrap_or_default() {
            let values = tuple(row).iter().map(|value| match as_path(value) {
                Some([word]) => Ok(literal::text(&word.value)),
                _ => self.constant(value, "the values of a pivot"),
            });
            rows.push((values.collect::<Result<Vec<_>>>()?, alias));
        }
        if rows.is_empty() {
            let values = match listed {
                Some(query) => self.query(query)?,
                None => self.values_in_order(Relation::new(plan.clone(), keys.clone()))?,
            };
            let ([_], [named]) = (&keys[..], &values.columns[..]) else {
                return Err(invalid("a pivot on several columns at once needs its values listed")
                    .with_hint("write ON a, b for every pair of their values"));
            };
            let ty = named.column.ty.clone();
            let values = Relation { plan: limited(values.plan, 0, Some(MAX_PIVOT_COLUMNS as u64 + 1)), ..values };
            let answer = self.ask(values, "a pivot whose values are not listed")?;
            rows.extend(answer.iter().map(|value| (vec![Expr::literal(value.clone(), ty.clone())], None)));
        }
        let cell = |(values, alias): (Vec<Expr>, Option<&str>)| {
            if values.len() != keys.len() {
                return Err(invalid(format!("each value of the pivot needs {} members", keys.len())));
            }
            let names = alias.map_or_else(|| values.iter().map(title).collect(), |alias| Ok(vec![alias.to_owned()]))?;
            let tests = keys.iter().zip(values).map(|(key, value)| Expr::same(key.expr(), value));
            Ok((names, tests.collect::<Result<_>>()?))
        };
        let cells = rows.into_iter().map(cell).collect::<Result<_>>()?;
        Ok((Relation { plan, columns: frame.columns }, cells))
    }

    /// The different values of the first column, but for null.
    fn values_in_order(&mut self, rows: Relation) -> Result<Relation> {
        let Relation { plan, columns } = self.distinct_rows(rows)?;
        let value = &columns[0].column;
        let input = Box::new(plan.filter(vec![value.expr().is_null().negate()]));
        Ok(Relation { plan: Plan::Sort { input, keys: vec![sort_key(value, false)], top: None }, columns })
    }
}

fn title(value: &Expr) -> Result<String> {
    Ok(value.clone().cast(&DataType::Text)?.evaluate_constant()?.as_text().unwrap_or("NULL").to_owned())
}

/// Adds the names in `syntax` to `names`, in lower case, and tells whether it calls an aggregate.
fn note_names(syntax: &Syntax, names: &mut HashSet<String>) -> bool {
    let mut has_aggregate = false;
    let _: ControlFlow<()> = ast::visit_expressions(syntax, |expr| {
        names.extend(as_path(expr).into_iter().flatten().map(|part| part.value.to_ascii_lowercase()));
        if let Syntax::Function(function) = without_parentheses(expr) {
            has_aggregate |= simple_name(&function.name).is_ok_and(|name| is_aggregate(&name.value));
        }
        ControlFlow::Continue(())
    });
    has_aggregate
}
