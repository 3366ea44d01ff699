//! Values that binding itself needs: a `LIMIT`, the arguments of a table function, the columns of a pivot.
//!
//! Where they depend on data, binding stops with a [`Statement::Question`](crate::Statement::Question). The engine runs
//! that and binds again from the start, and this time the catalog has the answer.

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_plan::Plan;
use dunnart_vector::{Error, Result, Value};
use sqlparser::ast;

use super::Binder;
use super::attachment::{Attachment, attach};
use super::relation::Relation;
use super::scope::Clause;
use crate::limits::{MAX_QUESTIONS, too_many};
use crate::parse::locate;
use crate::refuse::unsupported;

impl<'a> Binder<'a> {
    /// The values of the first column of `query`, which stands in `place`.
    pub fn ask(&mut self, query: Relation, place: &str) -> Result<Arc<[Value]>> {
        let mut read = query.plan.walk().flat_map(Plan::exprs).flat_map(Expr::columns);
        if read.any(|id| self.is_outer(id)) || query.plan.reads_previous() {
            return Err(unsupported(format!("a column of an enclosing or recursive query in {place}")));
        }
        drop(read);
        self.state.questions += 1;
        if self.state.questions > MAX_QUESTIONS {
            return Err(too_many(MAX_QUESTIONS, "pivots, limits and table functions that depend on the data"));
        }
        if let Some(answer) = self.remote_answer(self.state.questions - 1, &query.columns[0].column.ty) {
            return answer;
        }
        if let Some(answer) = self.catalog.answer(self.state.questions - 1) {
            return Ok(answer);
        }
        self.state.question = Some(self.finish(query)?);
        Err(Error::internal("a question has no answer yet"))
    }

    /// Binds an expression whose value must be known before the query runs.
    pub fn constant(&mut self, syntax: &'a ast::Expr, place: &'static str) -> Result<Expr> {
        let (expr, frame) = self.within(Vec::new(), Clause::Rows(place), |binder| binder.expr(syntax))?;
        self.settled(expr, frame.attachments, place).map_err(|error| locate(error, syntax))
    }

    /// `expr` as an expression that reads no column.
    pub fn settled(&mut self, expr: Expr, attachments: Vec<Attachment>, place: &str) -> Result<Expr> {
        if expr.columns().next().is_none() {
            return Ok(expr);
        }
        let column = self.column("value", expr.ty.clone());
        let plan = attach(Plan::one_row(), attachments).project(vec![(column.clone(), expr)]);
        let answer = self.ask(Relation::new(plan, [column.clone()]), place)?;
        Ok(Expr::literal(answer.first().cloned().unwrap_or(Value::Null), column.ty))
    }
}
