//! Gives the aggregates and window functions within an expression their `OVER`.

use std::ops::ControlFlow;

use dunnart_expr::{is_aggregate, is_window_function};
use dunnart_vector::{Error, Result};
use sqlparser::ast::{self, Visit, VisitMut, Visitor, VisitorMut};

use crate::parse::simple_name;

/// Has each outermost call in `expr` that can take a window, and has none, take what `window` makes. Counts them.
pub fn put_over(expr: &mut ast::Expr, window: &mut dyn FnMut() -> Result<ast::WindowSpec>) -> Result<usize> {
    let mut putting = Putting { window, enclosing: 0, count: 0 };
    match VisitMut::visit(expr, &mut putting) {
        ControlFlow::Continue(()) => Ok(putting.count),
        ControlFlow::Break(error) => Err(error),
    }
}

fn reads_many_rows(expr: &mut ast::Expr) -> Option<&mut ast::Function> {
    let ast::Expr::Function(function) = expr else { return None };
    let name = simple_name(&function.name).ok()?.value.to_lowercase();
    (is_aggregate(&name) || is_window_function(&name)).then_some(function)
}

struct Putting<'w> {
    window: &'w mut dyn FnMut() -> Result<ast::WindowSpec>,
    /// The subqueries and calls of many rows around the expression at hand.
    enclosing: usize,
    count: usize,
}

impl VisitorMut for Putting<'_> {
    type Break = Error;

    fn pre_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<Error> {
        self.enclosing += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<Error> {
        self.enclosing -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut ast::Expr) -> ControlFlow<Error> {
        self.enclosing += usize::from(reads_many_rows(expr).is_some());
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut ast::Expr) -> ControlFlow<Error> {
        let Some(function) = reads_many_rows(expr) else { return ControlFlow::Continue(()) };
        self.enclosing -= 1;
        if self.enclosing == 0 && function.over.is_none() {
            match (self.window)() {
                Ok(window) => function.over = Some(ast::WindowType::WindowSpec(window)),
                Err(error) => return ControlFlow::Break(error),
            }
            self.count += 1;
        }
        ControlFlow::Continue(())
    }
}

/// What some syntax holds.
#[derive(Default)]
pub struct Contents {
    /// Other than those of its subqueries.
    pub has_window: bool,
    pub has_subquery: bool,
    queries_open: usize,
}

impl Contents {
    pub fn of(syntax: &impl Visit) -> Self {
        let mut contents = Self::default();
        let _ = syntax.visit(&mut contents);
        contents
    }
}

impl Visitor for Contents {
    type Break = ();

    fn pre_visit_query(&mut self, _: &ast::Query) -> ControlFlow<()> {
        self.has_subquery = true;
        self.queries_open += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &ast::Query) -> ControlFlow<()> {
        self.queries_open -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &ast::Expr) -> ControlFlow<()> {
        self.has_window |= self.queries_open == 0 && matches!(expr, ast::Expr::Function(call) if call.over.is_some());
        ControlFlow::Continue(())
    }
}
