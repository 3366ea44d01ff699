//! Functions that make, index, search and join lists.

use std::iter::{once, repeat, repeat_n};
use std::ops::Range;

use dunnart_vector::DataType::{self, Boolean, Int32, Int64, List, Text};
use dunnart_vector::{Field, Ints, Mask, Result, Spans, Value, Vector};

use super::signature::{Resolution, Signature::Computed, unchanged};
use super::substring::cut;
use super::{Function, Shorthand, integer};
use crate::call::Call;
use crate::lists::{DenseLists, compact_parts, parts, spans_for, take_ranges};
use crate::ordering::Keys;
use crate::texts::lengths;
use crate::{Expr, common_type};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("list_value", Computed(of_items), list_value)
        .aliases(&["list_pack", "array_value", "array"])
        .sees_nulls(),
    Function::new("list_extract", Computed(with_index), list_extract).aliases(&[
        "list_element",
        "array_extract",
        "element_at",
    ]),
    Function::new("list_slice", Computed(with_bounds), slice).aliases(&["array_slice"]),
    Function::new("len", Computed(|args| of_one_list(args, |_| Int64)), |call| Ok(lengths(&parts(&call.args[0]).0)))
        .aliases(&["length", "array_length", "cardinality", "size", "array_size"])
        .cheap(),
    Function::new("list_contains", Computed(|args| with_item(args, Boolean)), list_contains).aliases(&[
        "contains",
        "list_has",
        "array_contains",
        "array_has",
    ]),
    Function::new("list_position", Computed(|args| with_item(args, Int32)), list_position)
        .aliases(&["list_indexof", "array_position", "array_indexof"])
        .sees_nulls(),
    Function::new("||", Computed(of_lists), list_concat),
    Function::new("list_concat", Computed(of_lists), list_concat)
        .aliases(&["list_cat", "array_concat", "array_cat", "concat"])
        .sees_nulls(),
    Function::new("list_zip", Computed(side_by_side), zip).aliases(&["array_zip"]).sees_nulls(),
    Function::new("flatten", Computed(of_nested_list), flatten),
    Function::new("range", Computed(of_steps), |call| series(call, 0)).fallible(),
    Function::new("generate_series", Computed(of_steps), |call| series(call, 1)).fallible(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    // Brackets after text take a character, after a struct a field, and after a map a value.
    Shorthand {
        names: &["list_extract", "array_extract"],
        expand: |args| match args.first()?.ty {
            Text => Some(Expr::call("substring", [args, &[Expr::literal(Value::Int(1), Int64)]].concat())),
            DataType::Struct(_) => Some(Expr::call("struct_extract", args.to_vec())),
            DataType::Map(..) => Some(Expr::call("map_extract_value", args.to_vec())),
            _ => None,
        },
    },
    Shorthand { names: &["list_append", "array_append", "array_push_back"], expand: |args| extended(args, 1) },
    Shorthand { names: &["list_prepend", "array_prepend"], expand: |args| extended(args, 0) },
    Shorthand {
        names: &["array_push_front"],
        expand: |args| extended(&args.iter().rev().cloned().collect::<Vec<_>>(), 0),
    },
    Shorthand { names: &["array_pop_back"], expand: |args| sliced(args, 1, -2) },
    Shorthand { names: &["array_pop_front"], expand: |args| sliced(args, 2, -1) },
];

/// Concatenates two arguments, of which the one at `item` is an element.
fn extended(args: &[Expr], item: usize) -> Option<Result<Expr>> {
    let mut args = <[Expr; 2]>::try_from(args.to_vec()).ok()?;
    element_type(&args[1 - item])?;
    args[item] = Expr::call("list_value", vec![args[item].clone()]).ok()?;
    Some(Expr::call("list_concat", args.into()))
}

fn sliced(args: &[Expr], first: i32, last: i32) -> Option<Result<Expr>> {
    let [list] = args else { return None };
    element_type(list).map(|_| Expr::call("list_slice", vec![list.clone(), integer(first), integer(last)]))
}

pub(super) fn list_of(element: DataType) -> DataType {
    List(element.into())
}

/// A bare null passes for a list.
pub(super) fn element_type(list: &Expr) -> Option<DataType> {
    match &list.ty {
        List(element) => Some((**element).clone()),
        DataType::Null => Some(DataType::Null),
        _ => None,
    }
}

fn of_items(args: &[Expr]) -> Resolution {
    Some(common_type(&args.iter().collect::<Vec<_>>()).map(|ty| (vec![ty.clone(); args.len()], list_of(ty))))
}

pub(super) fn of_one_list(args: &[Expr], result: fn(&DataType) -> DataType) -> Resolution {
    let [list] = args else { return None };
    element_type(list).and_then(|_| unchanged(args, result(&list.ty)))
}

fn of_nested_list(args: &[Expr]) -> Resolution {
    let [list] = args else { return None };
    let inner = list_of(element_type(&Expr::null(element_type(list)?))?);
    Some(Ok((vec![list_of(inner.clone())], inner)))
}

pub(super) fn of_lists(args: &[Expr]) -> Resolution {
    let are_lists =
        args.iter().all(|arg| element_type(arg).is_some()) && args.iter().any(|arg| arg.ty != DataType::Null);
    are_lists.then(|| super::generic::alike(args))?
}

fn side_by_side(args: &[Expr]) -> Resolution {
    let elements = args.iter().map(element_type).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
    let fields = elements.iter().zip(1..).map(|(element, nth)| Field::new(format!("list_{nth}"), element.clone()));
    let ty = list_of(DataType::Struct(fields.collect()));
    Some(Ok((elements.into_iter().map(list_of).collect(), ty)))
}

fn all_convert(args: &[Expr], ty: &DataType) -> bool {
    args.iter().all(|arg| arg.converts_to(ty))
}

fn of_steps(args: &[Expr]) -> Resolution {
    ((1..=3).contains(&args.len()) && all_convert(args, &Int64)).then(|| Ok((vec![Int64; args.len()], list_of(Int64))))
}

fn with_index(args: &[Expr]) -> Resolution {
    let [list, index] = args else { return None };
    let element = element_type(list).filter(|_| index.converts_to(&Int64))?;
    Some(Ok((vec![list.ty.clone(), Int64], element)))
}

fn with_bounds(args: &[Expr]) -> Resolution {
    let [whole, _, _] = args else { return None };
    let suits = (whole.ty == Text || element_type(whole).is_some()) && all_convert(&args[1..], &Int64);
    suits.then(|| Ok((vec![whole.ty.clone(), Int64, Int64], whole.ty.clone())))
}

fn with_item(args: &[Expr], result: DataType) -> Resolution {
    let [list, item] = args else { return None };
    let ty = common_type(&[&Expr::null(element_type(list)?), item]);
    Some(ty.map(|ty| (vec![list_of(ty.clone()), ty], result)))
}

/// The position of an index that counts from one, or back from minus one.
pub(super) fn position(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { len as i64 + index } else { index - 1 }).ok().filter(|&at| at < len)
}

/// The element at each position, or null where there is none.
pub(super) fn pick(
    elements: &Vector,
    positions: impl ExactSizeIterator<Item = Option<usize>>,
    ty: &DataType,
) -> Vector {
    if elements.is_empty() {
        return Vector::nulls(ty, positions.len());
    }
    let positions: Vec<u32> = positions.map(|at| at.map_or(u32::MAX, |at| at as u32)).collect();
    let taken = elements.take(&dunnart_kernels::map(&positions, |at| if at == u32::MAX { 0 } else { at }));
    taken.and_valid(Some(Mask::test(&positions, |at| at != u32::MAX)))
}

/// For each row, where in `elements` its item first lies within its span. A null finds a null.
pub(super) fn search(spans: &Spans, elements: &Vector, items: &Vector, ty: &DataType) -> Vec<Option<usize>> {
    let (elements, items) = (Keys::new(elements, ty), Keys::new(items, ty));
    spans.iter().enumerate().map(|(row, span)| elements.find(span, &items, row)).collect()
}

fn list_value(call: &Call) -> Result<Vector> {
    let spans = Spans::from_lengths(repeat_n(call.args.len(), call.rows))?;
    if call.args.is_empty() {
        return Ok(Vector::list(spans, Vector::empty(&DataType::Null)));
    }
    let mut by_row = vec![0; call.rows * call.args.len()];
    for at in 0..call.args.len() {
        let places = by_row.iter_mut().skip(at).step_by(call.args.len());
        places.zip((at * call.rows) as u32..).for_each(|(place, from)| *place = from);
    }
    Ok(Vector::list(spans, Vector::concat(&call.args.iter().collect::<Vec<_>>())?.take(&by_row)))
}

fn list_extract(call: &Call) -> Result<Vector> {
    let ((spans, elements), indexes) = (parts(&call.args[0]), call.longs(1));
    let found = spans.iter().zip(indexes.iter()).map(|(span, &index)| Some(span.start + position(index, span.len())?));
    Ok(pick(&elements, found, call.ty))
}

/// The positions from one index to another, both included, and clipped to what there is.
#[inline]
pub(super) fn between(first: i64, last: i64, length: i64) -> Range<i64> {
    let from_one = |index: i64| if index < 0 { length + index + 1 } else { index };
    let start = from_one(first).clamp(1, length + 1) - 1;
    start..from_one(last).clamp(start, length)
}

/// It copies no elements.
fn slice(call: &Call) -> Result<Vector> {
    let (firsts, lasts) = (call.longs(1), call.longs(2));
    let kept = |row: usize, length: i64| between(firsts[row], lasts[row], length);
    if *call.ty == Text {
        return Ok(cut(call, |row, length| kept(row, length.get())));
    }
    let (spans, elements) = parts(&call.args[0]);
    let narrowed = spans.iter().enumerate().map(|(row, span)| {
        let kept = kept(row, span.len() as i64);
        (span.start as u32 + kept.start as u32, span.start as u32 + kept.end as u32)
    });
    let (starts, ends): (Vec<_>, Vec<_>) = narrowed.unzip();
    Ok(Vector::list(Spans::new(starts, ends), elements))
}

fn list_contains(call: &Call) -> Result<Vector> {
    let (spans, elements) = compact_parts(&call.args[0])?;
    Ok(Mask::test(&search(&spans, &elements, &call.args[1], &call.types[1]), |at| at.is_some()).into())
}

fn list_position(call: &Call) -> Result<Vector> {
    let (spans, elements) = compact_parts(&call.args[0])?;
    let found = search(&spans, &elements, &call.args[1], &call.types[1]);
    let indexes = found.iter().zip(spans.iter()).map(|(at, span)| at.map_or(1, |at| (at - span.start + 1) as i64));
    let validity = Mask::from_fn(call.rows, |row| found[row].is_some() && call.args[0].is_valid(row));
    Ok(Vector::from(Ints::narrow(indexes.collect::<Vec<_>>())).and_valid(Some(validity)))
}

/// Null lists are passed over.
pub(super) fn list_concat(call: &Call) -> Result<Vector> {
    let lists = DenseLists::new(&Vector::concat(&call.args.iter().collect::<Vec<_>>())?)?;
    let pieces = |row: usize| (row..lists.spans.len()).step_by(call.rows).map(|at| lists.spans.get(at));
    let spans = Spans::from_lengths((0..call.rows).map(|row| pieces(row).map(|span| span.len()).sum()))?;
    Ok(Vector::list(spans, take_ranges(&lists.elements, (0..call.rows).flat_map(pieces))))
}

/// As long as the longest list. The others, and null ones, are filled with nulls.
fn zip(call: &Call) -> Result<Vector> {
    let sides = call.args.iter().map(DenseLists::new).collect::<Result<Vec<_>>>()?;
    let longest = |row| sides.iter().map(|side| side.spans.get(row).len()).max().unwrap_or(0);
    let spans = spans_for((0..call.rows).map(longest))?;
    let fields = sides.iter().enumerate().map(|(at, side)| {
        let padded = |(own, all): (Range<usize>, Range<usize>)| own.map(Some).chain(repeat(None)).take(all.len());
        let positions: Vec<_> = side.spans.iter().zip(spans.iter()).flat_map(padded).collect();
        pick(&side.elements, positions.into_iter(), &call.element_type(at))
    });
    let elements = Vector::structure(fields.collect(), spans.total());
    Ok(Vector::list(spans, elements))
}

/// Null inner lists are passed over.
fn flatten(call: &Call) -> Result<Vector> {
    let outer = DenseLists::new(&call.args[0])?;
    let inner = DenseLists::new(&outer.elements)?;
    let end_of = |lists: u32| lists.checked_sub(1).map_or(0, |last| inner.spans.ends()[last as usize]);
    let offsets: Vec<u32> = once(0).chain(outer.spans.ends().iter().copied().map(end_of)).collect();
    Ok(Vector::list(Spans::from_offsets(offsets), inner.elements))
}

/// Of `(stop)`, `(start, stop)` or `(start, stop, step)`. A `reach` of one includes the stop.
fn series(call: &Call, reach: i128) -> Result<Vector> {
    let args: Vec<_> = (0..call.args.len()).map(|at| call.longs(at)).collect();
    let settings = |row: usize| match &args[..] {
        [stop] => (0, stop[row], 1),
        _ => (args[0][row], args[1][row], args.get(2).map_or(1, |steps| steps[row])),
    };
    let spans = spans_for((0..call.rows).map(settings).map(|(start, stop, step)| {
        let distance = (i128::from(stop) - i128::from(start)) * i128::from(step.signum()) + reach;
        let count = if step == 0 { 0 } else { (distance.max(0) as u128).div_ceil(step.unsigned_abs().into()) };
        usize::try_from(count).unwrap_or(usize::MAX)
    }))?;
    let mut values = Vec::with_capacity(spans.total());
    for (row, span) in spans.iter().enumerate() {
        let (start, _, step) = settings(row);
        values.extend((0..span.len() as i64).map(|nth| start.wrapping_add(step.wrapping_mul(nth))));
    }
    Ok(Vector::list(spans, Vector::from(Ints::narrow(values))))
}
