//! Unnests a subquery that is built on exactly one row: an aggregation without keys, or a `SELECT` without `FROM`.
//!
//! The aggregation is grouped and left-joined. An outer row without a group gets what the aggregates give for no rows,
//! and only then are the subquery's projections and its `HAVING` computed.

use dunnart_expr::Expr;

use super::outer::Outer;
use crate::exprs::{Substitution, inlined, only_if, or_else, substituted};
use crate::{Column, JoinKind, Plan};

pub struct OneRow<'a> {
    aggregation: Option<&'a Plan>,
    columns: Vec<Column>,
    /// The subquery's columns in terms of the aggregates, unless they are aggregates themselves.
    values: Substitution,
    /// Whether the subquery keeps its row.
    conditions: Vec<Expr>,
}

impl<'a> OneRow<'a> {
    pub fn of(plan: &'a Plan) -> Option<Self> {
        let start = |aggregation, values| Self { aggregation, columns: Vec::new(), values, conditions: Vec::new() };
        let mut row = match plan {
            Plan::Aggregate { keys, .. } if keys.is_empty() => start(Some(plan), Substitution::default()),
            Plan::Values { columns, rows } if rows.len() == 1 => {
                start(None, columns.iter().map(|column| column.id).zip(rows[0].iter().cloned()).collect())
            }
            Plan::Sort { input, top: None, .. } | Plan::Limit { input, skip: 0, fetch: Some(1..) } => Self::of(input)?,
            Plan::Filter { input, predicate } => {
                let mut row = Self::of(input)?;
                for conjunct in predicate {
                    row.conditions.push(inlined(conjunct, &row.values)?);
                }
                row
            }
            Plan::Project { input, columns } => {
                let row = Self::of(input)?;
                let values = columns.iter().map(|(column, expr)| Some((column.id, inlined(expr, &row.values)?)));
                Self { values: values.collect::<Option<_>>()?, ..row }
            }
            _ => return None,
        };
        row.columns = plan.columns();
        (!row.conditions.iter().any(Expr::is_volatile)).then_some(row)
    }

    pub fn join(mut self, mut outer: Outer, kind: JoinKind, predicate: Vec<Expr>) -> Plan {
        let mut results = Substitution::default();
        let plan = match self.aggregation.cloned() {
            Some(mut aggregation) => {
                if let Plan::Aggregate { aggregates, .. } = &mut aggregation {
                    for (column, call) in aggregates {
                        let old = std::mem::replace(column, outer.ids.like(column));
                        // An aggregate that has a value for no rows is never null.
                        let result = match call.of_no_rows() {
                            Ok(value) if !value.is_null() => {
                                or_else(column.expr(), Expr::literal(value, call.ty.clone()))
                            }
                            _ => column.expr(),
                        };
                        results.insert(old.id, result);
                    }
                }
                let mut groups = outer.through(aggregation);
                super::unnest(&mut groups.plan, outer.shared, outer.ids);
                Plan::join(JoinKind::Left, outer.plan, groups.plan, groups.conditions)
            }
            None => outer.plan,
        };

        self.conditions.extend(predicate.into_iter().map(|conjunct| substituted(conjunct, &self.values)));
        let conditions: Vec<_> = self.conditions.into_iter().map(|test| substituted(test, &results)).collect();
        let value = |column: &Column| substituted(substituted(column.expr(), &self.values), &results);
        let values = self.columns.iter().map(|column| (column.clone(), value(column)));
        let exists = || or_else(Expr::and(conditions.clone()), Expr::boolean(false));
        match kind {
            JoinKind::Semi => plan.filter(conditions),
            JoinKind::Anti => plan.filter(vec![exists().negate()]),
            JoinKind::Mark(mark) | JoinKind::MarkIn(mark) => plan.extend(vec![(mark, exists())]),
            _ if kind == JoinKind::Inner || conditions.is_empty() => plan.filter(conditions).extend(values.collect()),
            _ => {
                let padded = values.map(|(column, value)| (column, only_if(Expr::and(conditions.clone()), value)));
                plan.extend(padded.collect())
            }
        }
    }
}
