//! Any aggregate, over the elements of each list.

use dunnart_vector::DataType::{self, Int64, Text};
use dunnart_vector::{Code, Error, Ints, Result, Value, Vector};

use super::list::{element_type, list_of};
use super::signature::{Resolution, Signature::Computed};
use super::{Function, Shorthand, integer};
use crate::call::Call;
use crate::lists::DenseLists;
use crate::{AggregateCall, ColumnId, Expr, Grouping, Program};

pub(super) static FUNCTIONS: &[Function] = &[Function::new("list_aggregate", Computed(with_name), aggregate_each)
    .aliases(&["list_aggr", "array_aggregate", "array_aggr"])
    .fallible()];

macro_rules! shorthands {
    ($($name:literal $(| $alias:literal)?),*) => {
        &[
            $(Shorthand { names: &[concat!("list_", $name) $(, $alias)?], expand: |args| named($name, args) },)*
            Shorthand { names: &["list_first"], expand: |args| element_at(args, 1) },
            Shorthand { names: &["list_last"], expand: |args| element_at(args, -1) },
        ]
    };
}

pub(super) static SHORTHANDS: &[Shorthand] = shorthands![
    "sum",
    "min" | "array_min",
    "max" | "array_max",
    "count",
    "avg",
    "median",
    "any_value",
    "bool_and",
    "bool_or",
    "var_samp",
    "var_pop",
    "stddev_samp",
    "stddev_pop",
    "approx_count_distinct",
    "bit_and",
    "bit_or",
    "bit_xor",
    "entropy",
    "histogram",
    "kurtosis",
    "kurtosis_pop",
    "mad",
    "mode",
    "product",
    "sem",
    "skewness",
    "string_agg"
];

fn named(name: &str, args: &[Expr]) -> Option<Result<Expr>> {
    let [list] = args else { return None };
    element_type(list).map(|_| Expr::call("list_aggregate", vec![list.clone(), Expr::text(name)]))
}

fn element_at(args: &[Expr], index: i32) -> Option<Result<Expr>> {
    let [list] = args else { return None };
    element_type(list)
        .map(|element| Expr::call("list_extract", vec![list.clone().cast(&list_of(element))?, integer(index)]))
}

const ELEMENT: ColumnId = ColumnId(0);
const POSITION: ColumnId = ColumnId(1);

/// `rest` is the name of the aggregate, and then its constant arguments.
fn bind(element: DataType, rest: &[Expr]) -> Result<AggregateCall> {
    let is_constant = rest.iter().all(|arg| arg.as_literal().is_some());
    let name = rest[0].as_literal().and_then(Value::as_text).filter(|_| is_constant).ok_or_else(|| {
        let message = "list_aggregate needs the name of an aggregate as constant text, and constants after it";
        Error::new(Code::InvalidArgument, message)
    })?;
    let call = AggregateCall::bind(name, [&[Expr::column(ELEMENT, element)], &rest[1..]].concat(), false, None)?;
    Ok(if call.needs_position() { call.with_position(Expr::column(POSITION, Int64)) } else { call })
}

fn with_name(args: &[Expr]) -> Resolution {
    let [list, _, ..] = args else { return None };
    let element = element_type(list)?;
    Some(bind(element.clone(), &args[1..]).map(|call| {
        // A cast to text may need the session's zone, which is known only now.
        let element = if call.args.first().is_some_and(|arg| arg.ty == Text) { Text } else { element };
        (std::iter::once(list_of(element)).chain(args[1..].iter().map(|arg| arg.ty.clone())).collect(), call.ty)
    }))
}

/// Each list that has elements is a run of rows. All empty lists share a last group, which gets none.
fn aggregate_each(call: &Call) -> Result<Vector> {
    let rest: Vec<_> = (1..call.args.len()).map(|at| Expr::literal(call.setting(at), call.types[at].clone())).collect();
    let (aggregate, mut primitives) = (bind(call.element_type(0), &rest)?, Vec::new());
    let mut column = |primitive: AggregateCall| {
        primitives.push(primitive.clone());
        Expr::column(ColumnId(primitives.len() as u32 - 1), primitive.ty)
    };
    let formula = aggregate.decompose(&mut column).unwrap_or_else(|| column(aggregate.clone()));

    let DenseLists { spans, elements } = DenseLists::new(&call.args[0])?;
    let ends: Vec<u32> = spans.iter().filter(|span| !span.is_empty()).map(|span| span.end as u32).collect();
    let rows = elements.len();
    let positions = aggregate.position.is_some().then(|| Ints::from_positions((0..rows as u32).collect(), rows).into());
    let inputs: Vec<Vector> = std::iter::once(elements).chain(positions).collect();
    let accumulate = |primitive: &AggregateCall| {
        let mut accumulator = primitive.accumulator();
        if !ends.is_empty() {
            let mut arguments = Program::compile(&primitive.args, &[ELEMENT, POSITION][..inputs.len()])?.start();
            let args = arguments.run(&inputs, rows)?;
            accumulator.update(&Grouping::Runs { ends: &ends, first: 0 }, ends.len(), args.first())?;
        }
        accumulator.finish(ends.len() + 1)
    };
    let states = primitives.iter().map(accumulate).collect::<Result<Vec<_>>>()?;
    let ids: Vec<_> = (0..states.len() as u32).map(ColumnId).collect();
    let results = Program::compile(&[formula], &ids)?.start().run(&states, ends.len() + 1)?;
    let mut runs = 0..;
    let groups = spans.iter().filter_map(|span| if span.is_empty() { Some(ends.len() as u32) } else { runs.next() });
    Ok(results[0].take(&groups.collect::<Vec<_>>()))
}
