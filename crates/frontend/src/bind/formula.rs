//! The operators of live formulas, whose meaning follows the types of their operands.
//!
//! An instant counts in nanoseconds, `+` joins text, null equals null, and arithmetic on a list applies to each element.

use dunnart_expr::{Comparison, Expr, HigherOrder};
use dunnart_vector::{Code, DataType, Error, Result, Value};
use sqlparser::ast;

use super::Binder;
use crate::literal;

/// What the name of such a call starts with.
pub const PREFIX: &str = "formula ";

impl<'a> Binder<'a> {
    pub fn formula_call(&mut self, name: &str, args: &[&'a ast::Expr]) -> Result<Expr> {
        if let ("condition", &[test]) = (name, args) {
            return condition(self.expr(test)?);
        }
        let &[left, right] = args else {
            return Err(Error::new(Code::TypeMismatch, format!("{name} takes 2 arguments, not {}", args.len())));
        };
        if let "randomint" | "randomdouble" = name {
            return self.random_between(left, right, name == "randomint");
        }
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        let comparison = match name {
            "<" => Comparison::Lt,
            "<=" => Comparison::Le,
            ">" => Comparison::Gt,
            ">=" => Comparison::Ge,
            "==" => return equal(left, right),
            "!=" => return equal(left, right).map(Expr::negate),
            "[]" => return element(left, right),
            _ => return self.formula_arithmetic(name, left, right),
        };
        let (left, right) = on_one_clock(left, right)?;
        Expr::compare(comparison, left, right)
    }

    fn formula_arithmetic(&mut self, operator: &str, left: Expr, right: Expr) -> Result<Expr> {
        let is_list = |expr: &Expr| matches!(expr.ty, DataType::List(_));
        if is_list(&left) == is_list(&right) {
            return arithmetic(operator, left, right);
        }
        let is_first = is_list(&left);
        let (list, other) = if is_first { (left, right) } else { (right, left) };
        let parameter = self.column("element", DataType::Null).id;
        let mut body = |values: &[Expr]| match (values[0].clone(), other.clone()) {
            (element, other) if is_first => self.formula_arithmetic(operator, element, other),
            (element, other) => self.formula_arithmetic(operator, other, element),
        };
        Expr::lambda_call(HigherOrder::Transform, list, None, &[parameter], 0, &mut body)
    }

    /// From `low` up to `high`, which is left out.
    fn random_between(&mut self, low: &'a ast::Expr, high: &'a ast::Expr, is_whole: bool) -> Result<Expr> {
        let ty = if is_whole { DataType::Int32 } else { DataType::Float64 };
        let mut bound = |syntax| self.reusable(syntax)?.coerce(&ty)?.cast(&DataType::Float64);
        let (low, high) = (bound(low)?, bound(high)?);
        let is_empty = Expr::compare(Comparison::Ge, self.copy(&low)?, self.copy(&high)?)?;
        let greatest = Expr::call("nextafter", vec![self.copy(&high)?, self.copy(&low)?])?;
        let span = Expr::call("-", vec![high, self.copy(&low)?])?;
        let drawn = Expr::call("+", vec![low, Expr::call("*", vec![Expr::call("random", Vec::new())?, span])?])?;
        // The sum may have been rounded up to `high`.
        let drawn = Expr::call("least", vec![drawn, greatest])?;
        let drawn = if is_whole { Expr::call("floor", vec![drawn])?.cast(&ty)? } else { drawn };
        let refusal = Expr::call("error", vec![literal::text("a random number needs a low bound below its high one")])?;
        Expr::case(vec![(is_empty, refusal)], Some(drawn))
    }
}

fn is_instant(expr: &Expr) -> bool {
    matches!(expr.ty, DataType::Timestamp | DataType::TimestampNs | DataType::TimestampTz)
}

fn nanos(instant: Expr) -> Result<Expr> {
    Expr::call("epoch_ns", vec![instant])
}

fn arithmetic(operator: &str, left: Expr, right: Expr) -> Result<Expr> {
    let instant = |left, right| Expr::call("make_timestamp_ns", vec![Expr::call(operator, vec![left, right])?]);
    match operator {
        "+" if left.ty == DataType::Text || right.ty == DataType::Text => {
            Expr::call("||", vec![left.cast(&DataType::Text)?, right.cast(&DataType::Text)?])
        }
        // SQL would read the text as a number or an interval.
        _ if left.ty == DataType::Text || right.ty == DataType::Text => {
            Err(Error::new(Code::TypeMismatch, format!("{operator} does not apply to text")))
        }
        "+" | "-" if is_instant(&left) && right.ty.is_integer() => instant(nanos(left)?, right.cast(&DataType::Int64)?),
        "+" if left.ty.is_integer() && is_instant(&right) => instant(left.cast(&DataType::Int64)?, nanos(right)?),
        "-" if is_instant(&left) && is_instant(&right) => Expr::call("-", vec![nanos(left)?, nanos(right)?]),
        _ => Expr::call(operator, vec![promoted(left)?, promoted(right)?]),
    }
}

/// As in Java, arithmetic is on at least 32 bits.
fn promoted(operand: Expr) -> Result<Expr> {
    use DataType::*;
    if matches!(operand.ty, Int8 | Int16 | UInt8 | UInt16) { operand.cast(&Int32) } else { Ok(operand) }
}

/// SQL would take a number or text for one.
fn condition(test: Expr) -> Result<Expr> {
    if matches!(test.ty, DataType::Boolean | DataType::Null) {
        return test.cast(&DataType::Boolean);
    }
    Err(Error::new(Code::TypeMismatch, format!("a condition must be BOOLEAN, not {}", test.ty)))
}

/// SQL would read a timestamp in the session's zone to compare it with an instant. Here it is in UTC.
fn on_one_clock(left: Expr, right: Expr) -> Result<(Expr, Expr)> {
    if is_instant(&left) && is_instant(&right) && left.ty != right.ty {
        return Ok((nanos(left)?, nanos(right)?));
    }
    Ok((left, right))
}

fn equal(left: Expr, right: Expr) -> Result<Expr> {
    let (left, right) = on_one_clock(left, right)?;
    Expr::same(left, right)
}

/// It counts from zero, and is null outside the list.
fn element(list: Expr, index: Expr) -> Result<Expr> {
    let from_one = Expr::call("+", vec![index.coerce(&DataType::Int64)?, literal::integer(1)])?;
    // SQL counts a negative index from the end, and has no element at zero.
    let zero = Expr::literal(Value::Int(0), DataType::Int64);
    Expr::call("list_extract", vec![list, Expr::call("greatest", vec![from_one, zero])?])
}
