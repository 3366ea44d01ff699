//! Functions that put the elements of lists in another order, or choose some of them.

use std::cmp::Ordering;
use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{self, Boolean, Int64};
use dunnart_vector::{Code, Error, Ints, Result, Value, Vector};

use super::list::{between, element_type, list_of, of_one_list, pick};
use super::signature::{Resolution, Signature::Computed, unchanged};
use super::{Function, Shorthand};
use crate::call::Call;
use crate::lists::{DenseLists, parts, spans_for};
use crate::merge::merge;
use crate::ordering::Keys;
use crate::{Expr, common_type};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("list_reverse", Computed(|args| of_one_list(args, Clone::clone)), reverse)
        .aliases(&["array_reverse", "reverse"]),
    Function::new("list_sort", Computed(|args| with_order(args, Clone::clone)), sort).aliases(&["array_sort"]),
    Function::new("list_grade_up", Computed(|args| with_order(args, |_| list_of(Int64))), grade_up)
        .aliases(&["array_grade_up", "grade_up"]),
    Function::new("list_select", Computed(|args| with_rest(args, &[list_of(Int64)])), select)
        .aliases(&["array_select"])
        .fallible(),
    Function::new("list_where", Computed(|args| with_rest(args, &[list_of(Boolean)])), select_where)
        .aliases(&["array_where"])
        .fallible(),
    Function::new("list_slice", Computed(|args| with_rest(args, &[Int64, Int64, Int64])), stepped)
        .aliases(&["array_slice"])
        .fallible(),
    Function::new("list_resize", Computed(with_filler), resize).aliases(&["array_resize"]).sees_nulls().fallible(),
    Function::new("array_compact", Computed(|args| of_one_list(args, Clone::clone)), |call| {
        DenseLists::new(&call.args[0]).map(|lists| lists.filter(&lists.elements.valid_rows()))
    }),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["list_reverse_sort", "array_reverse_sort"],
        expand: |args| {
            let (list, nulls) = args.split_first()?;
            Some(Expr::call("list_sort", [&[list.clone(), Expr::text("DESC")], nulls].concat()))
        },
    },
    Shorthand {
        names: &["sort_array"],
        expand: |args| {
            let order = match args {
                [_] => ["ASC", "NULLS FIRST"],
                [_, ascends] if *ascends == Expr::boolean(true) => ["ASC", "NULLS FIRST"],
                [_, ascends] if *ascends == Expr::boolean(false) => ["DESC", "NULLS LAST"],
                _ => return None,
            };
            Some(Expr::call("list_sort", [&args[..1], &order.map(Expr::text)].concat()))
        },
    },
];

/// A list and these parameters, and a list like it.
fn with_rest(args: &[Expr], parameters: &[DataType]) -> Resolution {
    let (list, rest) = args.split_first()?;
    let suit = rest.len() == parameters.len() && rest.iter().zip(parameters).all(|(arg, ty)| arg.converts_to(ty));
    let ty = list_of(element_type(list).filter(|_| suit)?);
    Some(Ok(([std::slice::from_ref(&ty), parameters].concat(), ty)))
}

fn with_filler(args: &[Expr]) -> Resolution {
    let [list, length, filler] = args else { return with_rest(args, &[Int64]) };
    let element = common_type(&[&Expr::null(element_type(list).filter(|_| length.converts_to(&Int64))?), filler]);
    Some(element.map(|element| (vec![list_of(element.clone()), Int64, element.clone()], list_of(element))))
}

fn with_order(args: &[Expr], result: fn(&DataType) -> DataType) -> Resolution {
    let (list, settings) = args.split_first().filter(|(_, settings)| settings.len() <= 2)?;
    element_type(list)?;
    let settings: Vec<_> =
        settings.iter().map(|setting| setting.as_literal().cloned().unwrap_or(Value::Null)).collect();
    unchanged(args, result(&list.ty)).map(|resolved| sort_order(&settings).and(resolved))
}

/// Whether it descends, and whether nulls come first.
fn sort_order(settings: &[Value]) -> Result<(bool, bool)> {
    let choice = |at: usize, [usual, other]: [&str; 2]| match settings.get(at).map_or(Some(usual), Value::as_text) {
        Some(word) if word.eq_ignore_ascii_case(usual) => Ok(false),
        Some(word) if word.eq_ignore_ascii_case(other) => Ok(true),
        _ => Err(Error::new(Code::InvalidArgument, format!("list_sort expects the constant '{usual}' or '{other}'"))),
    };
    Ok((choice(0, ["ASC", "DESC"])?, choice(1, ["NULLS LAST", "NULLS FIRST"])?))
}

/// The positions of all elements, after `arrange` has had those of each list.
pub(super) fn arranged(lists: &DenseLists, mut arrange: impl FnMut(&mut [u32])) -> Vec<u32> {
    let mut positions: Vec<u32> = (0..lists.elements.len() as u32).collect();
    lists.spans.iter().for_each(|span| arrange(&mut positions[span]));
    positions
}

fn reverse(call: &Call) -> Result<Vector> {
    let lists = DenseLists::new(&call.args[0])?;
    let elements = lists.elements.take(&arranged(&lists, <[u32]>::reverse));
    Ok(Vector::list(lists.spans, elements))
}

/// The lists, and the positions of their elements in sorted order. Ties keep their order.
fn sorted(call: &Call) -> Result<(DenseLists, Vec<u32>)> {
    let (descends, nulls_first) = sort_order(&(1..call.args.len()).map(|at| call.setting(at)).collect::<Vec<_>>())?;
    let lists = DenseLists::new(&call.args[0])?;
    let keys = Keys::new(&lists.elements, &call.element_type(0));
    let order = |&a: &u32, &b: &u32| -> Ordering {
        let (a, b) = (a as usize, b as usize);
        let is_reversed = if lists.elements.is_valid(a) && lists.elements.is_valid(b) { descends } else { nulls_first };
        if is_reversed { keys.compare(b, &keys, a) } else { keys.compare(a, &keys, b) }
    };
    let positions = match keys.as_longs() {
        Some(longs) if !descends => arranged(&lists, |positions| positions.sort_by_key(|&at| longs[at as usize])),
        _ => arranged(&lists, |positions| positions.sort_by(order)),
    };
    Ok((lists, positions))
}

fn sort(call: &Call) -> Result<Vector> {
    sorted(call).map(|(lists, positions)| Vector::list(lists.spans, lists.elements.take(&positions)))
}

fn grade_up(call: &Call) -> Result<Vector> {
    let (lists, positions) = sorted(call)?;
    let indexes = Ints::narrow(kernels::gather(&lists.indexes(1), &positions));
    Ok(Vector::list(lists.spans, Vector::from(indexes)))
}

/// The second argument, which may have no null element.
fn choices(call: &Call) -> Result<DenseLists> {
    let lists = DenseLists::new(&call.args[1])?;
    match lists.elements.validity().and_then(|valid| lists.any(&valid.not()).ones().next()) {
        Some(row) => Err(call.invalid(row, "a null in the second list")),
        None => Ok(lists),
    }
}

/// For each of the `choices`, the element of its row's list at an index from one, or null.
fn at_indexes(call: &Call, choices: &DenseLists, indexes: &[i64]) -> Vector {
    let (spans, elements) = parts(&call.args[0]);
    let positions = choices
        .parents()
        .into_iter()
        .zip(indexes)
        .map(|(row, &index)| spans.get(row as usize).nth(usize::try_from(index.checked_sub(1)?).ok()?));
    pick(&elements, positions, &call.element_type(0))
}

fn select(call: &Call) -> Result<Vector> {
    let choices = choices(call)?;
    let chosen = at_indexes(call, &choices, &choices.elements.ints().to());
    Ok(Vector::list(choices.spans, chosen))
}

fn select_where(call: &Call) -> Result<Vector> {
    let choices = choices(call)?;
    let elements = at_indexes(call, &choices, &choices.indexes(1));
    Ok(DenseLists { spans: choices.spans, elements }.filter(&choices.elements.bools()))
}

/// A negative step goes from the first index down to the second.
fn stepped(call: &Call) -> Result<Vector> {
    let ((spans, elements), [firsts, lasts, steps]) = (parts(&call.args[0]), [1, 2, 3].map(|at| call.longs(at)));
    if let Some(row) = steps.iter().position(|&step| step == 0) {
        return Err(call.invalid(row, "a step of zero"));
    }
    let stride = |row: usize| steps[row].unsigned_abs() as usize;
    let range = |row: usize| {
        let (span, [low, high]) = (spans.get(row), if steps[row] < 0 { [&lasts, &firsts] } else { [&firsts, &lasts] });
        let Range { start, end } = between(low[row], high[row], span.len() as i64);
        span.start as u32 + start as u32..span.start as u32 + end as u32
    };
    let kept = spans_for((0..call.rows).map(|row| range(row).len().div_ceil(stride(row))))?;
    let mut positions = Vec::with_capacity(kept.total());
    for row in 0..call.rows {
        match steps[row] {
            ..0 => positions.extend(range(row).rev().step_by(stride(row))),
            _ => positions.extend(range(row).step_by(stride(row))),
        }
    }
    Ok(Vector::list(kept, elements.take(&positions)))
}

/// A null length is zero, and what is added is null unless there is a filler.
fn resize(call: &Call) -> Result<Vector> {
    let lengths = call.longs(1);
    let length = |row: usize| if call.args[..2].iter().all(|arg| arg.is_valid(row)) { lengths[row] } else { 0 };
    if let Some(row) = (0..call.rows).find(|&row| length(row) < 0) {
        return Err(call.invalid(row, "a negative length"));
    }
    let spans = spans_for((0..call.rows).map(|row| length(row) as usize))?;
    let resized = DenseLists { elements: Vector::nulls(&DataType::Null, spans.total()), spans };
    let indexes = resized.indexes(1);
    let mut elements = at_indexes(call, &resized, &indexes);
    if let Some(filler) = call.args.get(2).filter(|_| !indexes.is_empty()) {
        let (own, rows) = (parts(&call.args[0]).0, resized.parents());
        let is_added =
            dunnart_vector::Mask::from_fn(rows.len(), |at| indexes[at] as usize > own.get(rows[at] as usize).len());
        elements = merge(&[(is_added.not(), elements), (is_added, filler.take(&rows))])?;
    }
    Ok(Vector::list(resized.spans, elements).and_valid(call.args[0].validity().cloned()))
}
