//! Every accumulator under every shape of grouping, against sums and extremes taken a value at a time.

use dunnart_expr::{AggregateCall, AggregateFunction, ColumnId, Expr, Grouping, Program};
use dunnart_vector::DataType::{self, *};
use dunnart_vector::{Code, Mask, Result, Value, Vector};

use crate::random::Random;

fn bind(name: &str, ty: &DataType) -> AggregateCall {
    let args = if name == "count_star" { vec![] } else { vec![Expr::column(ColumnId(0), ty.clone())] };
    match name {
        // The primitive, which needs no position.
        "any_value" => AggregateCall::plain(AggregateFunction::AnyValue, args, ty.clone()),
        _ => AggregateCall::bind(name, args, false, None).unwrap(),
    }
}

fn expected(name: &str, rows: &[Value]) -> Value {
    let mut values = rows.iter().filter(|value| !value.is_null()).cloned();
    let add = |a, b| match (a, b) {
        (Value::Float(a), Value::Float(b)) => Value::Float(a + b),
        (a, b) => Value::Int(a.as_int().unwrap() + b.as_int().unwrap()),
    };
    let result = match name {
        "count_star" => Some(Value::Int(rows.len() as i128)),
        "count" => Some(Value::Int(values.count() as i128)),
        "sum" => values.reduce(add),
        "min" => values.min(),
        "max" => values.max(),
        "median" => Some(sorted(Value::List(values.collect()))),
        _ => values.next(),
    };
    result.unwrap_or(Value::Null)
}

/// Collected values come in any order.
fn sorted(value: Value) -> Value {
    let Value::List(values) = value else { return value };
    let mut values = values.to_vec();
    values.sort();
    Value::List(values.into())
}

fn check(name: &str, ty: &DataType, seed: u64) {
    let mut random = Random::new(seed);
    let mut call = bind(name, ty);
    call.clone().decompose(&mut |primitive| {
        call = primitive;
        Expr::null(call.ty.clone())
    });
    let mut accumulator = call.accumulator();
    let mut groups: Vec<Vec<Value>> = Vec::new();
    for _ in 0..1 + random.below(5) {
        let (rows, shape, first) = (random.pick(&[1, 9, 64, 200]), random.below(4), groups.len());
        let (mut count, rarity) = (first, random.pick(&[1, 4, 30]));
        let slot = |row| {
            let is_new = count == 0 || (shape > 0 && random.below(rarity) == 0) || (shape == 1 && row == 0);
            count += usize::from(is_new);
            if shape == 0 {
                0
            } else if is_new || shape == 1 {
                count as u32 - 1
            } else {
                random.below(count) as u32
            }
        };
        let slots: Vec<u32> = (0..rows).map(slot).collect();
        let ends: Vec<u32> =
            (1..=rows).filter(|&end| slots.get(end) != slots.get(end - 1)).map(|end| end as u32).collect();
        let masks: Vec<_> = (0..count as u32).map(|group| (group, Mask::test(&slots, |slot| slot == group))).collect();
        let runs = Grouping::Runs { ends: &ends, first: first as u32 };
        let grouping = [Grouping::One { rows }, runs, Grouping::Few(&masks), Grouping::Slots(&slots)][shape];
        let values = random.values(ty, rows);
        let arg = (name != "count_star").then(|| random.vector(ty, &values));
        accumulator.update(&grouping, count, arg.as_ref()).unwrap();
        groups.resize(count, Vec::new());
        slots.iter().zip(values).for_each(|(&slot, value)| groups[slot as usize].push(value));
    }
    let results: Vec<_> = accumulator.finish(groups.len()).unwrap().values().map(sorted).collect();
    assert_eq!(
        results,
        groups.iter().map(|rows| expected(name, rows)).collect::<Vec<_>>(),
        "{name}({ty}), seed {seed}"
    );
}

#[test]
fn every_accumulator_agrees_with_the_model() {
    for ty in [Int8, Int64, Int128, Decimal { precision: 15, scale: 2 }, Float64, Boolean, Text] {
        for name in ["count_star", "count", "sum", "min", "max", "any_value", "median"] {
            if (name != "sum" || ty.is_numeric()) && (name != "median" || !ty.is_integer()) {
                (0..100).for_each(|seed| check(name, &ty, seed));
            }
        }
    }
}

fn aggregate(name: &str, ty: &DataType, parts: &[&[Value]]) -> Result<Value> {
    let parts = parts.iter().map(|part| Ok(vec![Vector::from_values(ty, part)?]));
    in_parts(&bind(name, ty), &parts.collect::<Result<Vec<_>>>()?, |rows| Grouping::One { rows: rows.len() })
}

/// As a query does it: decomposed, accumulated in parts, merged, and put together. Each part is some columns.
pub fn in_parts(call: &AggregateCall, parts: &[Vec<Vector>], group: fn(&[u32]) -> Grouping) -> Result<Value> {
    let run = |expr: &Expr, columns: &[Vector]| {
        let ids: Vec<_> = (0..columns.len() as u32).map(ColumnId).collect();
        Result::<_>::Ok(
            Program::compile(std::slice::from_ref(expr), &ids)?.start().run(columns, columns[0].len())?.remove(0),
        )
    };
    let finish = |call: &AggregateCall, columns: &[Vector]| {
        let (mut accumulator, arg) = (call.accumulator(), run(&call.args[0], columns)?);
        accumulator.update(&group(&vec![0; arg.len()]), 1, Some(&arg))?;
        accumulator.finish(1)
    };
    let mut primitives = Vec::new();
    let mut column = |primitive: AggregateCall| {
        primitives.push(primitive.clone());
        Expr::column(ColumnId(primitives.len() as u32 - 1), primitive.ty)
    };
    let formula = call.decompose(&mut column).unwrap_or_else(|| column(call.clone()));
    let merged = primitives.iter().map(|primitive| {
        let partials = parts.iter().map(|part| Ok(finish(primitive, part)?.value(0))).collect::<Result<Vec<_>>>()?;
        let merger = primitive.merger(Expr::column(ColumnId(0), primitive.ty.clone()));
        finish(&merger, &[Vector::from_values(&primitive.ty, &partials)?])
    });
    Ok(run(&formula, &merged.collect::<Result<Vec<_>>>()?)?.value(0))
}

#[test]
fn no_values_count_zero_and_are_otherwise_null() {
    for parts in [&[][..], &[&[][..], &[Value::Null]]] {
        assert_eq!(aggregate("count", &Float64, parts).unwrap(), Value::Int(0));
        for name in ["sum", "min", "max", "any_value", "avg", "var_pop", "stddev", "median"] {
            assert_eq!(aggregate(name, &Float64, parts).unwrap(), Value::Null, "{name}");
        }
    }
}

#[test]
fn a_sum_is_checked_against_its_type() {
    let sum = |ty, value| aggregate("sum", &ty, &[&[Value::Int(value), Value::Int(value)]]);
    assert_eq!(sum(Int64, i64::MAX.into()).unwrap(), Value::Int(2 * i128::from(i64::MAX)));
    assert_eq!(sum(Decimal { precision: 38, scale: 0 }, 6 * 10_i128.pow(37)).unwrap_err().code, Code::Overflow);
    assert_eq!(sum(Int128, i128::MAX).unwrap_err().code, Code::Overflow);
}

#[test]
fn a_variance_survives_a_large_mean() {
    let values = [4.0, 6.0, 14.0, 16.0].map(|value| Value::Float(1e12 + value));
    let parts = [&values[..2], &[], &values[2..]];
    assert_eq!(aggregate("avg", &Float64, &parts).unwrap(), Value::Float(1e12 + 10.0));
    assert_eq!(aggregate("var_pop", &Float64, &parts).unwrap(), Value::Float(104.0 / 4.0));
    assert_eq!(aggregate("stddev", &Float64, &parts).unwrap(), Value::Float((104.0_f64 / 3.0).sqrt()));
    assert_eq!(aggregate("var_samp", &Float64, &[&values[..1]]).unwrap(), Value::Null);
}

#[test]
fn intervals_order_by_their_length() {
    let span = |months, days| Value::Int(dunnart_vector::Interval { months, days, micros: 0 }.pack());
    assert_eq!(aggregate("max", &Interval, &[&[span(1, 0), span(0, 31), span(0, -1)]]).unwrap(), span(0, 31));
    let lists = [span(1, 0), span(0, 31), span(0, -1)].map(|span| Value::List([span].into()));
    assert_eq!(aggregate("max", &List(Interval.into()), &[&lists]).unwrap(), lists[1]);
    assert_eq!(aggregate("min", &List(Interval.into()), &[&lists]).unwrap(), lists[2]);
}
