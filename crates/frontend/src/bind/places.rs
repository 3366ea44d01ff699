//! Expressions that are found by their value: the keys of a query, and its outputs.

use std::collections::HashMap;

use dunnart_expr::Expr;

#[derive(Default)]
pub struct Places {
    pub exprs: Vec<Expr>,
    /// Of the first of each.
    positions: HashMap<Expr, usize>,
}

impl Places {
    pub fn is_empty(&self) -> bool {
        self.exprs.is_empty()
    }

    pub fn contains(&self, expr: &Expr) -> bool {
        self.positions.contains_key(expr)
    }

    pub fn position(&self, expr: &Expr) -> Option<usize> {
        self.positions.get(expr).copied()
    }

    /// Where `expr` is. It is added if it is not there.
    pub fn add(&mut self, expr: &Expr) -> usize {
        self.position(expr).unwrap_or_else(|| {
            self.push(expr.clone());
            self.exprs.len() - 1
        })
    }

    /// Adds `expr` even if it is there.
    pub fn push(&mut self, expr: Expr) {
        self.positions.entry(expr.clone()).or_insert(self.exprs.len());
        self.exprs.push(expr);
    }
}
