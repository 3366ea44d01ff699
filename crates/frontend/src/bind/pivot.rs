//! `PIVOT`: an aggregation with a filtered aggregate for each value of some columns.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use dunnart_expr::{Expr, is_aggregate};
use dunnart_vector::{DataType, Error, Result};
use sqlparser::ast::{self, Expr as Syntax, SelectItem};

use super::Binder;
use super::attachment::attach;
use super::block::{Block, Item, Source, Variation};
use super::grouping::GroupBy;
use super::label::label;
use super::order::limited;
use super::ordered::{named_columns, sorted};
use super::relation::{Relation, named_column};
use super::scope::Clause;
use crate::api::Pivot;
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
            check_width(cells.len() * values.len() * using.len())?;
            let combined =
                |(names, tests): &Cell, (name, test): &Cell| ([&names[..], name].concat(), [&tests[..], test].concat());
            cells = cells.iter().flat_map(|cell| values.iter().map(move |value| combined(cell, value))).collect();
        }

        let mut items = Item::all(&input.columns);
        match &select.group_by {
            ast::GroupByExpr::Expressions(keys, _) if !keys.is_empty() => {
                if let Some(key) = keys.iter().find(|key| matches!(without_parentheses(key), Syntax::Value(_))) {
                    return Err(locate(invalid(format!("PIVOT groups by the names of columns, not by {key}")), key));
                }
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
        self.pivoted(input, items, order_by)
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
                None => {
                    let present = plan.clone().filter(vec![keys[0].expr().is_null().negate()]);
                    self.values_in_order(Relation::new(present, keys.clone()))?
                }
            };
            if keys.len() != 1 || values.columns.len() != 1 {
                return Err(invalid("a pivot on several columns at once needs its values listed")
                    .with_hint("write ON a, b for every pair of their values"));
            }
            rows.extend(self.found_values(values)?.into_iter().map(|value| (vec![value], None)));
        }
        let cell = |(values, alias): (Vec<Expr>, Option<&str>)| {
            if values.len() != keys.len() {
                return Err(invalid(format!("each value of the pivot needs {} members", keys.len())));
            }
            let named = |value| Ok(title(value)?.unwrap_or_else(|| "NULL".into()));
            let names = match alias {
                Some(alias) => vec![alias.to_owned()],
                None => values.iter().map(named).collect::<Result<_>>()?,
            };
            let tests = keys.iter().zip(values).map(|(key, value)| Expr::same(key.expr(), value));
            Ok((names, tests.collect::<Result<_>>()?))
        };
        let cells = rows.into_iter().map(cell).collect::<Result<_>>()?;
        Ok((Relation { plan, columns: frame.columns }, cells))
    }

    /// The API's pivot whose columns are not listed. Unlike SQL's, it has one for null.
    pub fn api_pivot(&mut self, input: Relation, Pivot { on, keys, cell }: &'a Pivot) -> Result<Relation> {
        let on = named_column(&input.columns, on)?;
        let mut items: Vec<_> = named_columns(&input.columns, keys)?.iter().map(Item::passing).collect();
        let values = self.values_in_order(Relation::new(input.plan.clone(), [on.clone()]))?;
        for value in self.found_values(values)? {
            let name = title(&value)?.unwrap_or_else(|| "null".into()).into();
            let source = Source::Varied(cell, Variation::Cell(Expr::same(on.expr(), value)?));
            items.push(Item { name, aliased: false, source });
        }
        self.pivoted(input, items, None)
    }

    /// Groups by the items that are no cells.
    fn pivoted(
        &mut self,
        input: Relation,
        items: Vec<Item<'a>>,
        order_by: Option<&'a ast::OrderBy>,
    ) -> Result<Relation> {
        if items.is_empty() {
            return Err(invalid("the pivot has no columns: there is neither a value to pivot on nor a group"));
        }
        self.block(input, Block { items, group_by: GroupBy::All, order_by, ..Block::default() })
    }

    /// The different values of the first column.
    fn values_in_order(&mut self, rows: Relation) -> Result<Relation> {
        let Relation { plan, columns } = self.distinct_rows(rows)?;
        Ok(Relation { plan: sorted(plan, [&columns[0].column]), columns })
    }

    /// Runs `query`, and gives its one column as literals.
    fn found_values(&mut self, query: Relation) -> Result<Vec<Expr>> {
        let ty = query.columns[0].column.ty.clone();
        let query = Relation { plan: limited(query.plan, 0, Some(MAX_PIVOT_COLUMNS as u64 + 1)), ..query };
        let values = self.ask(query, "a pivot whose values are not listed")?;
        check_width(values.len())?;
        Ok(values.iter().map(|value| Expr::literal(value.clone(), ty.clone())).collect())
    }
}

fn check_width(columns: usize) -> Result<()> {
    if columns > MAX_PIVOT_COLUMNS { Err(too_many(MAX_PIVOT_COLUMNS, "columns in one pivot")) } else { Ok(()) }
}

/// Null has none.
fn title(value: &Expr) -> Result<Option<String>> {
    Ok(value.clone().cast(&DataType::Text)?.evaluate_constant()?.as_text().map(str::to_owned))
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
