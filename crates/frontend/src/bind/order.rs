//! `ORDER BY`, `DISTINCT ON` and `LIMIT`.

use dunnart_expr::{Comparison, Expr};
use dunnart_plan::{Column, Plan, SortKey};
use dunnart_vector::{DataType, Result, Value};
use sqlparser::ast;

use super::Binder;
use super::block::Source;
use super::label::label;
use super::places::Places;
use crate::literal;
use crate::parse::{as_path, exact, locate, without_parentheses};
use crate::refuse::{invalid, refuse, take_apart, unsupported};

/// A sort key, as a position among the outputs of a block.
pub struct Ordering {
    output: usize,
    descending: bool,
    nulls_first: bool,
}

impl Ordering {
    fn new(output: usize, options: &ast::OrderByOptions) -> Result<Self> {
        direction(options).map(|(descending, nulls_first)| Self { output, descending, nulls_first })
    }

    pub fn keys(order: &[Self], outputs: &[Column]) -> Vec<SortKey> {
        let key = |&Self { output, descending, nulls_first }| SortKey {
            expr: outputs[output].expr().ordering_key(),
            descending,
            nulls_first,
        };
        order.iter().map(key).collect()
    }
}

/// Whether a key descends, and whether its nulls come first.
fn direction(ast::OrderByOptions { sort, nulls_first }: &ast::OrderByOptions) -> Result<(bool, bool)> {
    let descending = match sort {
        None | Some(ast::OrderBySort::Asc) => false,
        Some(ast::OrderBySort::Desc) => true,
        Some(ast::OrderBySort::Using(_)) => return Err(unsupported("ORDER BY ... USING")),
    };
    Ok((descending, nulls_first.unwrap_or(false)))
}

/// Nulls come last.
pub fn sort_key(column: &Column, descending: bool) -> SortKey {
    SortKey { expr: column.expr().ordering_key(), descending, nulls_first: false }
}

pub fn limited(input: Plan, skip: u64, fetch: Option<u64>) -> Plan {
    if skip == 0 && fetch.is_none() { input } else { Plan::Limit { input: Box::new(input), skip, fetch } }
}

impl<'a> Binder<'a> {
    /// Adds to `outputs` the keys that are not among them.
    pub fn order_by(&mut self, order_by: Option<&'a ast::OrderBy>, outputs: &mut Places) -> Result<Vec<Ordering>> {
        let Some(order_by) = order_by else { return Ok(Vec::new()) };
        take_apart!(order_by => ast::OrderBy { kind } refusing interpolate);
        match kind {
            ast::OrderByKind::All(options) => {
                (0..outputs.exprs.len()).map(|output| Ordering::new(output, options)).collect()
            }
            ast::OrderByKind::Expressions(keys) => {
                let mut order = Vec::new();
                for key in keys {
                    take_apart!(key => ast::OrderByExpr { expr, options } refusing with_fill);
                    let mut bind = |binder: &mut Self| Ordering::new(binder.sorted_output(expr, outputs)?, options);
                    match self.for_each_match(expr, &mut bind)? {
                        Some(keys) => order.extend(keys),
                        None => order.push(bind(self)?),
                    }
                }
                Ok(order)
            }
        }
    }

    /// The `ORDER BY` of a window or of an aggregate, where a number is only a number.
    pub fn order_keys(&mut self, keys: &'a [ast::OrderByExpr]) -> Result<Vec<SortKey>> {
        let bound = |key: &'a ast::OrderByExpr| {
            take_apart!(key => ast::OrderByExpr { expr, options } refusing with_fill);
            let (descending, nulls_first) = direction(options)?;
            Ok(SortKey { expr: self.expr(expr)?, descending, nulls_first })
        };
        keys.iter().map(bound).collect()
    }

    /// A bare name means an output before it means a column of the input.
    pub fn sorted_output(&mut self, key: &'a ast::Expr, outputs: &mut Places) -> Result<usize> {
        if let Some(index) = self.ordinal(key, "ORDER BY")? {
            return Ok(index);
        }
        if let ast::Expr::Value(value) = key
            && !matches!(value.value, ast::Value::Placeholder(_) | ast::Value::Null)
        {
            let error = invalid(format!("ORDER BY {key} has no effect"));
            return Err(locate(error.with_hint("a column's name takes double quotes, or none"), key));
        }
        let (params, frame) = (self.params, &*self.frame());
        let named = match as_path(key) {
            Some([name]) => {
                let aliases = || frame.items_called(name).filter(|&index| frame.items[index].aliased);
                let exact = aliases().rfind(|&index| *frame.items[index].name == name.value);
                exact.or_else(|| aliases().next_back()).or_else(|| only_output(frame.items_called(name), outputs))
            }
            Some(_) => None,
            // After a set operation, an expression is known only by the name that it gave its column.
            None => (frame.items_called(&exact(&label(key, params))))
                .find(|&index| matches!(frame.items[index].source, Source::Bound(_))),
        };
        named.map_or_else(|| Ok(outputs.add(&self.expr(key)?)), Ok)
    }

    /// The item that `key` names by its position, if it is an integer.
    pub fn ordinal(&mut self, key: &ast::Expr, clause: &str) -> Result<Option<usize>> {
        let (is_negative, number) = match without_parentheses(key) {
            ast::Expr::UnaryOp { op: ast::UnaryOperator::Minus, expr } => (true, &**expr),
            number => (false, number),
        };
        let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) = number else {
            return Ok(None);
        };
        let Ok(position) = digits.parse::<usize>() else { return Ok(None) };
        let width = self.frame().items.len();
        if is_negative || !(1..=width).contains(&position) {
            return Err(locate(invalid(format!("{clause} {key} is out of range: the columns are 1 to {width}")), key));
        }
        Ok(Some(position - 1))
    }

    /// Adds a column that counts, from one, the rows that are equal in `partition`.
    pub fn numbered<'c>(
        &mut self,
        input: Plan,
        partition: impl Iterator<Item = &'c Column>,
        order: Vec<SortKey>,
    ) -> (Plan, Column) {
        let partition = partition.map(|column| column.expr().ordering_key()).collect();
        let column = self.column("row_number", DataType::Int64);
        (input.number(column.clone(), partition, order), column)
    }

    pub fn first_of_each<'c>(
        &mut self,
        input: Plan,
        partition: impl Iterator<Item = &'c Column>,
        order: Vec<SortKey>,
    ) -> Result<Plan> {
        let (plan, number) = self.numbered(input, partition, order);
        Ok(plan.filter(vec![Expr::compare(Comparison::Eq, number.expr(), literal::integer(1))?]))
    }

    pub fn limit(
        &mut self,
        input: Plan,
        clause: Option<&'a ast::LimitClause>,
        fetch: Option<&'a ast::Fetch>,
    ) -> Result<Plan> {
        let (limit, offset) = match clause {
            None => (None, None),
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) => {
                refuse(limit_by, "LIMIT BY")?;
                (limit.as_ref(), offset.as_ref().map(|ast::Offset { value, rows: _ }| value))
            }
            Some(ast::LimitClause::OffsetCommaLimit { .. }) => return Err(unsupported("LIMIT offset, count")),
        };
        let count = match fetch {
            Some(_) if limit.is_some() => return Err(invalid("a query cannot have both LIMIT and FETCH")),
            Some(fetch) => {
                let ast::Fetch { quantity, with_ties, percent } = fetch;
                refuse(with_ties, "WITH TIES")
                    .map_err(|error| error.with_hint("write QUALIFY rank() OVER (...) <= n"))?;
                refuse(percent, "FETCH with a percentage")?;
                if quantity.is_some() { self.row_count(quantity.as_ref(), "FETCH")? } else { Some(1) }
            }
            None => self.row_count(limit, "LIMIT")?,
        };
        Ok(limited(input, self.row_count(offset, "OFFSET")?.unwrap_or(0), count))
    }

    /// A null count is the same as none.
    fn row_count(&mut self, count: Option<&'a ast::Expr>, clause: &'static str) -> Result<Option<u64>> {
        let Some(syntax) = count else { return Ok(None) };
        let value = self.constant(syntax, clause)?.cast(&DataType::Int64).and_then(|count| count.evaluate_constant());
        let count = value.and_then(|value| match value {
            Value::Int(count) => {
                u64::try_from(count).map(Some).map_err(|_| invalid(format!("{clause} cannot be negative")))
            }
            _ => Ok(None),
        });
        count.map_err(|error| locate(error, syntax))
    }
}

/// The first of the outputs that are `called` by one name, unless they differ.
fn only_output(mut called: impl Iterator<Item = usize>, Places { exprs, .. }: &Places) -> Option<usize> {
    called.next().filter(|&first| called.all(|other| exprs[other] == exprs[first]))
}
