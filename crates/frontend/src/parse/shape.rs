//! Keeps syntax trees shallow, so that whatever recurses over them later is safe.
//!
//! The parser makes `a OR b OR c ...` a tree as deep as the chain is long. Chains of associative operators are
//! balanced, which keeps the order of their terms. Any other deep tree is refused.

use std::mem;
use std::ops::ControlFlow;

use dunnart_vector::Result;
use sqlparser::ast::{self, BinaryOperator, SetExpr, SetOperator, VisitMut, VisitorMut};

use super::chain::unchain;
use crate::limits::{MAX_DEPTH, too_deep};

pub fn bound_depth(tree: &mut impl VisitMut) -> Result<()> {
    if tree.visit(&mut Balancer::default()).is_break() { Err(too_deep()) } else { Ok(()) }
}

/// Joins `terms`, of which there is at least one, as a tree of the least depth.
pub fn balanced<T>(mut terms: Vec<T>, join: impl Fn(Box<T>, Box<T>) -> T) -> T {
    while terms.len() > 1 {
        let mut rest = mem::take(&mut terms).into_iter();
        while let Some(left) = rest.next() {
            terms.push(match rest.next() {
                Some(right) => join(Box::new(left), Box::new(right)),
                None => left,
            });
        }
    }
    terms.remove(0)
}

/// Shorter chains are left as they are. Being well above any balanced depth, it also has each chain balanced once.
const LONG_CHAIN: usize = 32;

#[derive(Default)]
struct Balancer {
    depth: usize,
    /// What each open query added to `depth`.
    queries: Vec<usize>,
}

impl Balancer {
    fn descend(&mut self, levels: usize) -> ControlFlow<()> {
        self.depth += levels;
        if self.depth > MAX_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn ascend(&mut self, levels: usize) -> ControlFlow<()> {
        self.depth -= levels;
        ControlFlow::Continue(())
    }
}

impl VisitorMut for Balancer {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &mut ast::Expr) -> ControlFlow<()> {
        unchain(expr);
        balance_logic(expr);
        self.descend(1)
    }

    fn post_visit_expr(&mut self, _: &mut ast::Expr) -> ControlFlow<()> {
        self.ascend(1)
    }

    fn pre_visit_table_factor(&mut self, _: &mut ast::TableFactor) -> ControlFlow<()> {
        self.descend(1)
    }

    fn post_visit_table_factor(&mut self, _: &mut ast::TableFactor) -> ControlFlow<()> {
        self.ascend(1)
    }

    fn pre_visit_query(&mut self, query: &mut ast::Query) -> ControlFlow<()> {
        // Each CTE lies within the scope of those before it.
        if query.with.as_ref().is_some_and(|with| with.cte_tables.len() > MAX_DEPTH) {
            return ControlFlow::Break(());
        }
        let mut deepest = 0;
        let mut waiting = vec![(&mut *query.body, 1)];
        while let Some((body, depth)) = waiting.pop() {
            deepest = deepest.max(depth);
            balance_union(body);
            if let SetExpr::SetOperation { left, right, .. } = body {
                waiting.extend([(&mut **left, depth + 1), (&mut **right, depth + 1)]);
            }
        }
        self.queries.push(deepest);
        self.descend(deepest)
    }

    fn post_visit_query(&mut self, _: &mut ast::Query) -> ControlFlow<()> {
        let levels = self.queries.pop().unwrap_or_default();
        self.ascend(levels)
    }
}

fn balance_logic(expr: &mut ast::Expr) {
    let ast::Expr::BinaryOp { op: chained @ (BinaryOperator::And | BinaryOperator::Or), .. } = expr else { return };
    let chained = chained.clone();
    balance(
        expr,
        || ast::Expr::value(ast::Value::Null),
        |node| match node {
            ast::Expr::BinaryOp { left, op, right } if *op == chained => Some((left, right)),
            _ => None,
        },
        |left, right| ast::Expr::BinaryOp { left, op: chained.clone(), right },
    );
}

fn balance_union(body: &mut SetExpr) {
    let SetExpr::SetOperation { op: op @ SetOperator::Union, set_quantifier: chained, .. } = *body else { return };
    balance(
        body,
        || SetExpr::Values(ast::Values { explicit_row: false, value_keyword: false, rows: Vec::new() }),
        |node| match node {
            SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right }
                if *set_quantifier == chained =>
            {
                Some((left, right))
            }
            _ => None,
        },
        |left, right| SetExpr::SetOperation { left, op, set_quantifier: chained, right },
    );
}

/// Rebuilds the chain that leans left from `root`, if it is long. `link` gives the two sides of a node of the chain.
fn balance<T>(
    root: &mut T,
    blank: impl Fn() -> T,
    link: impl Fn(&mut T) -> Option<(&mut T, &mut T)>,
    join: impl Fn(Box<T>, Box<T>) -> T,
) {
    if (0..LONG_CHAIN).try_fold(&mut *root, |node, _| Some(link(node)?.0)).is_none() {
        return;
    }
    let mut terms = Vec::new();
    let mut rest = mem::replace(root, blank());
    while let Some((left, right)) = link(&mut rest) {
        terms.push(mem::replace(right, blank()));
        rest = mem::replace(left, blank());
    }
    terms.push(rest);
    terms.reverse();
    *root = balanced(terms, join);
}
