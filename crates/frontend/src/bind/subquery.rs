//! Subqueries within expressions.
//!
//! Each becomes a join over the input of its clause, and the expression reads the column that the join adds. The right
//! side of that join reads outer columns by their ids, and the optimizer unnests it.

use std::mem;

use dunnart_expr::{AggregateCall, ColumnId, Comparison, Expr};
use dunnart_plan::{Column, JoinKey, JoinKind, Plan};
use dunnart_vector::{DataType, Result, Value};
use sqlparser::ast;

use super::Binder;
use super::attachment::{Attachment, attach};
use super::scope::Clause;
use crate::literal;
use crate::parse::{terms, without_parentheses};
use crate::refuse::invalid;

/// A conjunct, with what it needs attached.
pub struct Staged {
    pub attachments: Vec<Attachment>,
    pub expr: Expr,
}

/// A subquery sees only the rows that passed the conjuncts before it, which may be its guards.
pub fn filtered(mut plan: Plan, conjuncts: Vec<Staged>) -> Plan {
    let mut predicate = Vec::new();
    for Staged { attachments, expr } in conjuncts {
        if !attachments.is_empty() {
            plan = attach(plan.filter(mem::take(&mut predicate)), attachments);
        }
        predicate.push(expr);
    }
    plan.filter(predicate)
}

/// A bound subquery that is not yet attached.
struct Subquery {
    plan: Plan,
    columns: Vec<Column>,
    reads: Vec<ColumnId>,
}

impl<'a> Binder<'a> {
    pub fn conjuncts(&mut self, condition: Option<&'a ast::Expr>, clause: Clause) -> Result<Vec<Staged>> {
        let terms = condition.map(|condition| terms(condition, &ast::BinaryOperator::And)).unwrap_or_default();
        let staged = |term| {
            let expr = self.in_clause(clause, |binder| binder.conjunct(term))?;
            Ok(Staged { attachments: mem::take(&mut self.frame().attachments), expr })
        };
        terms.into_iter().map(staged).collect()
    }

    /// In a conjunct null is as good as false, so there `(a, b) IN (...)` need only look for an equal row.
    fn conjunct(&mut self, term: &'a ast::Expr) -> Result<Expr> {
        if let Some(tests) = self.for_each_match(term, |binder| binder.condition(term))? {
            return Ok(Expr::and(tests));
        }
        if let ast::Expr::In { expr, target: ast::InTarget::Subquery(query), negated: false, global: false } = term
            && let ast::Expr::Tuple(row) = without_parentheses(expr)
        {
            let row = self.reusable_exprs(row)?;
            return self.has_row(&row, query, false);
        }
        self.condition(term)
    }

    fn subquery(&mut self, query: &'a ast::Query, width: Option<usize>) -> Result<Subquery> {
        let reads_before = self.frame().reads.len();
        let (plan, columns) = self.query(query)?.into_parts();
        if let Some(width) = width.filter(|&width| width != columns.len()) {
            return Err(invalid(format!("the subquery gives {} columns, where {width} is needed", columns.len())));
        }
        Ok(Subquery { plan, columns, reads: self.frame().reads[reads_before..].to_vec() })
    }

    fn attach_subquery(&mut self, kind: JoinKind, Subquery { plan, reads, .. }: Subquery, key: Option<JoinKey>) {
        self.frame().attachments.push(Attachment::subquery(kind, plan, key, reads));
    }

    /// Binds an operand that will be written out more than once. A volatile one is computed first, and so only once.
    pub fn reusable(&mut self, syntax: &'a ast::Expr) -> Result<Expr> {
        let expr = self.expr(syntax)?;
        if !expr.is_volatile() {
            return Ok(expr);
        }
        let column = self.column("operand", expr.ty.clone());
        self.frame().attachments.push(Attachment::computed(column.clone(), expr));
        Ok(column.expr())
    }

    fn reusable_exprs(&mut self, syntax: &'a [ast::Expr]) -> Result<Vec<Expr>> {
        syntax.iter().map(|syntax| self.reusable(syntax)).collect()
    }

    pub fn scalar_subquery(&mut self, query: &'a ast::Query) -> Result<Expr> {
        let subquery = self.subquery(query, Some(1))?;
        let value = subquery.columns[0].expr();
        self.attach_subquery(JoinKind::Single, subquery, None);
        Ok(value)
    }

    /// `ARRAY(query)`: its values as a list, in its order.
    pub fn list_subquery(&mut self, query: &'a ast::Query) -> Result<Expr> {
        let mut subquery = self.subquery(query, Some(1))?;
        let mut call = AggregateCall::bind("list", vec![subquery.columns[0].expr()], false, None)?;
        // Unnesting a correlated query does not keep the order of its rows.
        let sorted = if let Plan::Limit { input, .. } = &subquery.plan { input } else { &subquery.plan };
        if let Plan::Sort { keys, .. } = sorted {
            call = call.ordered_by(keys.clone())?;
        }
        let list = self.column("list", call.ty.clone());
        let aggregates = vec![(list.clone(), call)];
        subquery.plan = Plan::Aggregate { input: Box::new(subquery.plan), keys: Vec::new(), aggregates };
        self.attach_subquery(JoinKind::Single, subquery, None);
        Expr::coalesce(vec![list.expr(), Expr::literal(Value::List([].into()), list.ty)])
    }

    pub fn exists(&mut self, query: &'a ast::Query) -> Result<Expr> {
        let subquery = self.subquery(query, None)?;
        Ok(self.mark(subquery))
    }

    fn mark(&mut self, subquery: Subquery) -> Expr {
        let mark = self.column("exists", DataType::Boolean);
        self.attach_subquery(JoinKind::Mark(mark.clone()), subquery, None);
        mark.expr()
    }

    pub fn in_subquery(&mut self, operand: &'a ast::Expr, query: &'a ast::Query) -> Result<Expr> {
        if let ast::Expr::Tuple(row) = without_parentheses(operand) {
            let row = self.reusable_exprs(row)?;
            let (surely, perhaps) = (self.has_row(&row, query, false)?, self.has_row(&row, query, true)?);
            return Ok(Expr::or(vec![surely, null_if_true(perhaps)]));
        }
        let operand = self.expr(operand)?;
        let subquery = self.subquery(query, Some(1))?;
        let (left, right) = Expr::comparable(operand, subquery.columns[0].expr())?;
        let mark = self.column("in", DataType::Boolean);
        self.attach_subquery(
            JoinKind::MarkIn(mark.clone()),
            subquery,
            Some(JoinKey { left, right, nulls_match: false }),
        );
        Ok(mark.expr())
    }

    /// Whether `query` has a row that equals `row` or, with `or_unknown`, one that does not differ from it.
    fn has_row(&mut self, row: &[Expr], query: &'a ast::Query, or_unknown: bool) -> Result<Expr> {
        let mut subquery = self.subquery(query, Some(row.len()))?;
        let mut predicate = Vec::new();
        for (value, column) in row.iter().zip(&subquery.columns) {
            let equal = Expr::compare(Comparison::Eq, self.copy(value)?, column.expr())?;
            predicate.push(if or_unknown { Expr::coalesce(vec![equal, Expr::boolean(true)])? } else { equal });
        }
        subquery.reads.extend(row.iter().flat_map(Expr::columns));
        subquery.plan = subquery.plan.filter(predicate);
        Ok(self.mark(subquery))
    }

    /// `operand < ANY (query)` and the like. Unless the test is `=`, the least and greatest value decide it.
    pub fn any_of(&mut self, operand: &'a ast::Expr, comparison: Comparison, query: &'a ast::Query) -> Result<Expr> {
        let extremes: &[&str] = match comparison {
            Comparison::Eq => return self.in_subquery(operand, query),
            Comparison::Ne => &["min", "max"],
            Comparison::Lt | Comparison::Le => &["max"],
            Comparison::Gt | Comparison::Ge => &["min"],
        };
        let operand = self.reusable(operand)?;
        let mut subquery = self.subquery(query, Some(1))?;
        let (operand, value) = Expr::comparable(operand, subquery.columns[0].expr())?;
        let mut aggregates = Vec::new();
        let mut summary = |binder: &mut Self, name, args| binder.summary(name, args, &mut aggregates);
        let (rows, values) = (summary(self, "count", Vec::new())?, summary(self, "count", vec![value.clone()])?);
        let mut outcomes = Vec::new();
        for extreme in extremes {
            outcomes.push(Expr::compare(
                comparison,
                self.copy(&operand)?,
                summary(self, extreme, vec![value.clone()])?,
            )?);
        }
        outcomes.push(null_if_true(Expr::compare(Comparison::Lt, values, rows.clone())?));
        subquery.plan = Plan::Aggregate { input: Box::new(subquery.plan), keys: Vec::new(), aggregates };
        self.attach_subquery(JoinKind::Single, subquery, None);
        Ok(Expr::and(vec![Expr::compare(Comparison::Gt, rows, literal::integer(0))?, Expr::or(outcomes)]))
    }
}

/// Null where `test` is true, and false where it is false.
fn null_if_true(test: Expr) -> Expr {
    Expr::and(vec![test, Expr::null(DataType::Boolean)])
}
