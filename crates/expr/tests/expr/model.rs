//! What expressions mean, a row at a time.

use dunnart_expr::{Comparison, Expr, Kind};
use dunnart_vector::{DataType, Value};

/// `None` where the row raises an error. Columns are numbered by their position in `row`.
pub fn evaluate(expr: &Expr, row: &[Value]) -> Option<Value> {
    let value = |arg: &Expr| evaluate(arg, row);
    match &expr.kind {
        Kind::Column(id) => Some(row[id.0 as usize].clone()),
        Kind::Literal(literal) => Some(literal.clone()),
        Kind::And | Kind::Or => {
            let (decisive, mut result) = (Value::Bool(expr.kind == Kind::Or), Value::Bool(expr.kind == Kind::And));
            for arg in &expr.args {
                match value(arg)? {
                    Value::Null => result = Value::Null,
                    found if found == decisive => return Some(found),
                    _ => {}
                }
            }
            Some(result)
        }
        Kind::Case => {
            let (otherwise, branches) = expr.args.split_last()?;
            for branch in branches.chunks(2) {
                if value(&branch[0])? == Value::Bool(true) {
                    return value(&branch[1]);
                }
            }
            value(otherwise)
        }
        Kind::Coalesce => {
            expr.args.iter().map(value).find(|found| *found != Some(Value::Null)).unwrap_or(Some(Value::Null))
        }
        _ => apply(expr, &expr.args.iter().map(value).collect::<Option<Vec<_>>>()?),
    }
}

fn apply(expr: &Expr, args: &[Value]) -> Option<Value> {
    Some(match &expr.kind {
        Kind::Same => Value::Bool(args[0] == args[1]),
        Kind::IsNull => Value::Bool(args[0].is_null()),
        _ if args.contains(&Value::Null) => Value::Null,
        Kind::Not => Value::Bool(args[0] == Value::Bool(false)),
        Kind::In(members) => Value::Bool(members.contains(&args[0])),
        Kind::Compare(comparison) => Value::Bool(match comparison {
            Comparison::Eq => args[0] == args[1],
            Comparison::Ne => args[0] != args[1],
            Comparison::Lt => args[0] < args[1],
            Comparison::Le => args[0] <= args[1],
            Comparison::Gt => args[0] > args[1],
            Comparison::Ge => args[0] >= args[1],
        }),
        Kind::Cast { or_null } => cast(&args[0], &expr.args[0].ty, &expr.ty).or(or_null.then_some(Value::Null))?,
        Kind::Call(function) => call(function.name, args, &expr.ty)?,
        other => panic!("{other:?} takes its arguments lazily"),
    })
}

fn within(value: i128, ty: &DataType) -> Option<Value> {
    ty.bounds()?.holds(value).then_some(Value::Int(value))
}

fn cast(value: &Value, from: &DataType, to: &DataType) -> Option<Value> {
    let unit = |ty: &DataType| if let DataType::Decimal { scale, .. } = ty { 10_i128.pow((*scale).into()) } else { 1 };
    let value = value.as_int().or_else(|| value.as_text()?.parse().ok())?;
    if unit(to) >= unit(from) {
        return within(value.checked_mul(unit(to) / unit(from))?, to);
    }
    let divisor = unit(from) / unit(to);
    within(value.signum() * ((value.abs() + divisor / 2) / divisor), to)
}

fn call(name: &str, args: &[Value], ty: &DataType) -> Option<Value> {
    let characters = |at: usize| args[at].as_text().unwrap().chars().collect::<Vec<_>>();
    match (name, args) {
        ("+", [Value::Int(a), Value::Int(b)]) => within(a.checked_add(*b)?, ty),
        ("-", [Value::Int(a), Value::Int(b)]) => within(a.checked_sub(*b)?, ty),
        ("*", [Value::Int(a), Value::Int(b)]) => within(a.checked_mul(*b)?, ty),
        ("%", [Value::Int(a), Value::Int(b)]) => within(a.checked_rem(*b)?, ty),
        ("-", [Value::Int(a)]) => within(a.checked_neg()?, ty),
        ("+", [Value::Float(a), Value::Float(b)]) => Some(Value::Float(a + b)),
        ("length", _) => Some(Value::Int(characters(0).len() as i128)),
        ("like", _) => Some(Value::Bool(like(&characters(0), &characters(1)))),
        ("||", _) => Some(Value::text(&[characters(0), characters(1)].concat().into_iter().collect::<String>())),
        ("substring", [_, Value::Int(start), Value::Int(count)]) => Some(Value::text(
            &characters(0).into_iter().skip(*start as usize - 1).take(*count as usize).collect::<String>(),
        )),
        _ => panic!("the model has no {name}"),
    }
}

fn like(text: &[char], pattern: &[char]) -> bool {
    match pattern {
        [] => text.is_empty(),
        ['%', rest @ ..] => (0..=text.len()).any(|skipped| like(&text[skipped..], rest)),
        [wanted, rest @ ..] => {
            text.first().is_some_and(|first| *wanted == '_' || first == wanted) && like(&text[1..], rest)
        }
    }
}
