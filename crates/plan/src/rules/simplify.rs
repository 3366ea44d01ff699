//! Folds constants, and puts conditions in the forms that other rules and the scan look for.
//!
//! ```text
//! 5 < x AND NOT (y >= 2 + 1)                    =>  x > 5 AND y < 3
//! x = 1 OR x = 3 OR x = 2                       =>  x IN (1, 2, 3)
//! (a.k = b.k AND x < 1) OR (a.k = b.k AND y)    =>  a.k = b.k AND (x < 1 OR y)
//! ```
//!
//! A constant that fails to evaluate is left alone, as no row may ever reach it. A common factor that can fail stays
//! in its branches, behind whatever guards it there.

use dunnart_expr::{Comparison, Expr, Kind};
use dunnart_vector::Value;
use foldhash::HashMap;

use crate::exprs::{compare, conjuncts, needs_guard};
use crate::{ColumnIds, Plan};

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    for expr in plan.exprs_mut().into_iter().filter(|expr| !expr.args.is_empty()) {
        *expr = simplify(std::mem::replace(expr, Expr::boolean(true)));
    }
}

pub fn simplify(mut expr: Expr) -> Expr {
    if expr.args.is_empty() {
        return expr;
    }
    expr.args = expr.args.into_iter().map(simplify).collect();
    let mut expr = expr.folded();
    match &expr.kind {
        Kind::Compare(_) if expr.args.iter().any(is_null) => Expr::null(expr.ty),
        Kind::Compare(comparison) if expr.args[0].as_literal().is_some() => {
            expr.kind = Kind::Compare(comparison.flipped());
            expr.args.swap(0, 1);
            expr
        }
        Kind::In(values) if values.len() == 1 => one_of(expr.args.remove(0), values.to_vec()),
        Kind::Not => negation(expr.args.remove(0)),
        Kind::And => and(expr.args),
        Kind::Or => or(expr.args),
        Kind::Case => case(expr),
        Kind::Coalesce => coalesce(expr),
        _ => expr,
    }
}

fn is(expr: &Expr, truth: bool) -> bool {
    expr.as_literal() == Some(&Value::Bool(truth))
}

fn is_null(expr: &Expr) -> bool {
    expr.as_literal().is_some_and(Value::is_null)
}

fn negation(mut test: Expr) -> Expr {
    match test.kind {
        Kind::Not => test.args.remove(0),
        Kind::Compare(comparison) => Expr { kind: Kind::Compare(comparison.negated()), ..test },
        Kind::And => or(test.args.into_iter().map(negation).collect()),
        Kind::Or => and(test.args.into_iter().map(negation).collect()),
        _ => test.negate(),
    }
}

fn and(mut args: Vec<Expr>) -> Expr {
    args.retain(|arg| !is(arg, true));
    if args.iter().any(|arg| is(arg, false)) { Expr::boolean(false) } else { Expr::and(args) }
}

fn or(mut args: Vec<Expr>) -> Expr {
    args.retain(|arg| !is(arg, false));
    if args.iter().any(|arg| is(arg, true)) {
        return Expr::boolean(true);
    }
    let flat = Expr::or(args);
    if flat.kind != Kind::Or {
        return flat;
    }
    let is_common = |factor: &&Expr| flat.args.iter().all(|branch| conjuncts(branch).contains(factor));
    let mut factors: Vec<_> =
        conjuncts(&flat.args[0]).iter().filter(is_common).filter(|factor| is_movable(factor)).cloned().collect();
    if factors.is_empty() {
        return Expr::or(merge_equalities(flat.args));
    }
    let rest = |branch| Expr::and(conjuncts(branch).iter().filter(|part| !factors.contains(part)).cloned().collect());
    factors.push(or(flat.args.iter().map(rest).collect()));
    and(factors)
}

/// An equality may move for all its arithmetic, as a join could have no key otherwise.
fn is_movable(factor: &Expr) -> bool {
    !needs_guard(factor) && (factor.kind == Kind::Compare(Comparison::Eq) || !factor.can_fail())
}

/// Gathers the constants that one expression is tested against, at the place of its first test.
fn merge_equalities(branches: Vec<Expr>) -> Vec<Expr> {
    let mut merged: Vec<(Expr, Vec<Value>)> = Vec::new();
    let mut places = HashMap::default();
    for mut branch in branches {
        let values = match (&branch.kind, branch.args.get(1).and_then(Expr::as_literal)) {
            (Kind::Compare(Comparison::Eq), Some(value)) if !branch.is_volatile() => vec![value.clone()],
            (Kind::In(values), _) if !branch.is_volatile() => values.to_vec(),
            _ => {
                merged.push((branch, Vec::new()));
                continue;
            }
        };
        let place = *places.entry(branch.args.swap_remove(0)).or_insert_with_key(|tested| {
            merged.push((tested.clone(), Vec::new()));
            merged.len() - 1
        });
        merged[place].1.extend(values);
    }
    merged.into_iter().map(|(expr, values)| if values.is_empty() { expr } else { one_of(expr, values) }).collect()
}

fn one_of(tested: Expr, mut values: Vec<Value>) -> Expr {
    values.sort_unstable();
    values.dedup();
    let fits = |value: &Value| value.as_int().zip(tested.ty.bounds()).is_none_or(|(value, range)| range.holds(value));
    match values.as_slice() {
        [only] if fits(only) => {
            let literal = Expr::literal(only.clone(), tested.ty.clone());
            compare(Comparison::Eq, tested, literal)
        }
        _ => Expr::new(Kind::In(values.into()), vec![tested], dunnart_vector::DataType::Boolean),
    }
}

fn case(expr: Expr) -> Expr {
    let mut parts = expr.args.into_iter();
    let mut kept = Vec::new();
    while let Some(first) = parts.next() {
        match parts.next() {
            None => kept.push(first),
            Some(then) if is(&first, true) => {
                kept.push(then);
                break;
            }
            Some(_) if first.as_literal().is_some() => {}
            Some(then) => kept.extend([first, then]),
        }
    }
    if kept.len() == 1 { kept.remove(0) } else { Expr { args: kept, ..expr } }
}

fn coalesce(mut expr: Expr) -> Expr {
    expr.args.retain(|arg| !is_null(arg));
    if let Some(last) = expr.args.iter().position(|arg| arg.as_literal().is_some()) {
        expr.args.truncate(last + 1);
    }
    if expr.args.len() > 1 { expr } else { expr.args.pop().unwrap_or(Expr::null(expr.ty)) }
}
