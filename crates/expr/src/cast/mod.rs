//! Casts between types.

mod nested;
mod number;
mod rounding;
mod scalar;
mod temporal;
mod to_text;

use dunnart_vector::{Code, Data, DataType, Error, Field, Result, Storage, Vector};

use crate::call::{excerpt, type_bounds};
use crate::coerce::decimal_shape;
pub(crate) use number::{divide_rounded, power_of_ten};
pub(crate) use rounding::{Rounding, SMALL, to_long};
pub(crate) use temporal::where_some;
pub(crate) use to_text::{write_decimal, write_float};

fn is_number(ty: &DataType) -> bool {
    ty.is_numeric() || *ty == DataType::Boolean
}

/// Which field of `from` becomes the one at `at` of `to`. They are matched by name, but those of `row(...)` in order.
fn position(from: &[Field], to: &[Field], at: usize) -> Option<usize> {
    let named = |wanted: &Field| from.iter().position(|field| field.name.eq_ignore_ascii_case(&wanted.name));
    let is_row = || from.len() == to.len() && from.iter().zip(1..).all(|(field, nth)| *field.name == format!("v{nth}"));
    named(&to[at]).or_else(|| (to.iter().all(|field| named(field).is_none()) && is_row()).then_some(at))
}

/// The pairs of types that a cast of lists, maps or structs converts. `None` for other casts.
fn inner_casts(from: &DataType, to: &DataType) -> Option<Vec<(DataType, DataType)>> {
    match (from, to) {
        (DataType::List(_), DataType::List(_)) | (DataType::Map(..), DataType::Map(..)) => {
            Some(vec![(from.element()?, to.element()?)])
        }
        (DataType::Struct(from), DataType::Struct(to)) => {
            let pair = |at: usize| Some((from[position(from, to, at)?].ty.clone(), to[at].ty.clone()));
            Some((0..to.len()).filter_map(pair).collect())
        }
        _ => None,
    }
}

pub(crate) fn exists(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    if let Some(inner) = inner_casts(from, to) {
        return !inner.is_empty() && inner.iter().all(|(from, to)| exists(from, to));
    }
    match (from, to) {
        (Null, _) | (_, Text) => true,
        (Text, _) => *to != Null,
        (Date, _) if to.is_timestamp() => true,
        _ if from.is_timestamp() => to.is_timestamp() || matches!(to, Date | Time),
        _ => from == to || (is_number(from) && is_number(to)),
    }
}

pub(crate) fn can_fail(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    if let Some(inner) = inner_casts(from, to) {
        return inner.iter().any(|(from, to)| can_fail(from, to));
    }
    match (from, to) {
        _ if from == to => false,
        (Null, _) => false,
        _ if temporal::is_temporal(from, to) => temporal::can_fail(from, to),
        (Text, _) | (Float64, Float32) => true,
        (_, Text | Boolean | Float32 | Float64) => false,
        (Boolean, _) => decimal_shape(to).is_some_and(|(precision, scale)| precision == scale),
        (Float32 | Float64, _) => true,
        _ => !scalar::Scaling::between(from, to)
            .bounds(type_bounds(from))
            .is_some_and(|all| type_bounds(to).contains(all)),
    }
}

/// A value that does not convert is an error, or with `or_null` a null.
pub(crate) fn cast(vector: &Vector, from: &DataType, to: &DataType, or_null: bool) -> Result<Vector> {
    if from == to {
        return Ok(vector.clone());
    }
    let valid = vector.valid_rows();
    if *from == DataType::Null || !valid.any() {
        return Ok(Vector::nulls(to, vector.len()));
    }
    let is_nested = matches!(to.storage(), Storage::List | Storage::Struct);
    if is_nested && *from != DataType::Text {
        // Leaves behind whatever lies under a null row or between the lists.
        let converted = cast_members(&Vector::concat(&[&vector.filter(&valid)])?, from, to, or_null)?;
        return Ok(if vector.validity().is_some() {
            converted.spread(&valid).and_valid(Some(valid))
        } else {
            converted
        });
    }
    let converted = match is_nested {
        true => nested::parse(&vector.strings(), &valid, to, or_null)?,
        false => scalar::convert(&vector.clone().without_validity(), from, to)?,
    };
    let failure = converted.validity().filter(|_| !or_null).and_then(|converts| valid.and_not(converts).ones().next());
    let Some(row) = failure else { return Ok(converted.and_valid(vector.validity().cloned())) };
    let value = excerpt(&vector.value(row), from);
    let error = match from {
        DataType::Text => Error::new(Code::Conversion, format!("cannot read {value} as {to}")),
        _ => Error::new(Code::Conversion, format!("{value} is out of range for {to}")),
    };
    Err(error.with_hint("TRY_CAST gives null for a value that does not convert"))
}

fn cast_members(vector: &Vector, from: &DataType, to: &DataType, or_null: bool) -> Result<Vector> {
    match (vector.data(), from, to, from.element().zip(to.element())) {
        (Data::List { spans, elements }, _, _, Some((from, to))) => {
            Ok(Vector::list(spans.clone(), cast(elements, &from, &to, or_null)?))
        }
        (Data::Struct(members), DataType::Struct(from), DataType::Struct(to), _) => {
            let member = |(nth, field): (usize, &Field)| match position(from, to, nth) {
                Some(at) => cast(&members[at], &from[at].ty, &field.ty, or_null),
                None => Ok(Vector::nulls(&field.ty, vector.len())),
            };
            Ok(Vector::structure(to.iter().enumerate().map(member).collect::<Result<_>>()?, vector.len()))
        }
        _ => Err(Error::internal(format!("there is no cast from {from} to {to}"))),
    }
}
