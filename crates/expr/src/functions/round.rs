//! Functions that round numbers.

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{self, Float64, Int32};
use dunnart_vector::{Code, Error, Result, Vector};

use super::Function;
use super::arithmetic::possible_bounds;
use super::math::{ONE_FLOAT, vectorized};
use super::signature::{Resolution, Signature::Computed};
use crate::Expr;
use crate::call::{Call, constant};
use crate::cast::{Rounding, power_of_ten};
use crate::coerce::{decimal, decimal_shape};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("round", Computed(to_places), |call| round(call, Rounding::Nearest)).fails_if(may_carry),
    Function::new("round_even", Computed(to_places), |call| round(call, Rounding::Even))
        .aliases(&["roundbankers", "bround"])
        .fails_if(may_carry),
    Function::new("trunc", Computed(to_places), |call| round(call, Rounding::TowardZero)),
    Function::new("floor", Computed(to_whole), |call| round(call, Rounding::Down)),
    Function::new("ceil", Computed(to_whole), |call| round(call, Rounding::Up)).aliases(&["ceiling"]),
    Function::new("even", ONE_FLOAT, |call| {
        vectorized(call, |value| ((value.abs().ceil() / 2.0).ceil() * 2.0).copysign(value))
    }),
];

fn to_whole(args: &[Expr]) -> Resolution {
    match args {
        [arg] if arg.ty.is_integer() => ONE_FLOAT.resolve(args),
        [_] => to_places(args),
        _ => None,
    }
}

/// A number, and perhaps how many decimal places to keep.
fn to_places(args: &[Expr]) -> Resolution {
    let (value, places) = match args {
        [value] => (value, Some(0)),
        [value, places] if places.ty.is_integer() || places.ty == DataType::Null => {
            (value, places.as_literal().map(|places| places.as_int().unwrap_or(0)))
        }
        _ => return None,
    };
    let ty = match (&value.ty, places) {
        (DataType::Decimal { precision, scale }, Some(places)) => {
            decimal(*precision, places.clamp(0, (*scale).into()) as u8)
        }
        (DataType::Decimal { .. }, None) => {
            let error =
                Error::new(Code::InvalidArgument, "a decimal can only be rounded to a constant number of places");
            return Some(Err(error.with_hint("cast it to DOUBLE first")));
        }
        (DataType::Null, _) => Float64,
        (ty, _) => ty.is_numeric().then(|| ty.clone())?,
    };
    Some(Ok(([value.ty.clone(), Int32][..args.len()].to_vec(), ty)))
}

/// Rounding to tens or more may need another digit.
fn may_carry(expr: &Expr) -> bool {
    !expr.ty.is_float() && expr.args.get(1).is_some_and(|places| possible_bounds(places).min < 0)
}

fn round(call: &Call, rounding: Rounding) -> Result<Vector> {
    let fixed = call.args.get(1).map_or(Some(0), |places| constant(places)?.as_int().map(|places| places as i64));
    let places = || fixed.map_or_else(|| call.longs(1), |places| vec![places; call.rows].into());
    let Some(((_, scale), (_, kept))) = decimal_shape(&call.types[0]).zip(decimal_shape(call.ty)) else {
        let values = call.args[0].floats();
        return Ok(call.floats(match fixed {
            Some(0) => rounding.floats(&values),
            Some(places @ 1..) => {
                let unit = float_unit(places);
                let whole = rounding.floats(&kernels::map(&values, move |value| value * unit));
                kernels::zip(&values, &whole, move |value, whole| finite_or(whole / unit, value))
            }
            _ => round_floats(&values, &places(), rounding),
        }));
    };
    match fixed {
        Some(places) if places >= scale.into() => return Ok(call.args[0].clone()),
        Some(0..) => return Ok(rounding.quotients(&call.args[0].ints(), power_of_ten(scale - kept)).into()),
        _ => {}
    }
    let (values, places) = (call.args[0].ints().to::<i128>(), places());
    call.checked_rows(|row| match u8::try_from((i64::from(scale) - places[row]).max(0)) {
        Ok(dropped @ ..=DataType::MAX_PRECISION) => {
            rounding.divide(values[row], power_of_ten(dropped)).checked_mul(power_of_ten(dropped - (scale - kept)))
        }
        _ => Some(0),
    })
}

fn float_unit(places: i64) -> f64 {
    match places.unsigned_abs() {
        small @ ..=18 => 10_i64.pow(small as u32) as f64,
        large => 10_f64.powf(large as f64),
    }
}

#[inline]
fn finite_or(value: f64, otherwise: f64) -> f64 {
    if value.is_finite() { value } else { otherwise }
}

/// Negative places round to tens, hundreds and so on.
fn round_floats(values: &[f64], places: &[i64], rounding: Rounding) -> Vec<f64> {
    let units: Vec<f64> = places.iter().copied().map(float_unit).collect();
    let scaled =
        (0..values.len()).map(|at| if places[at] < 0 { values[at] / units[at] } else { values[at] * units[at] });
    let whole = rounding.floats(&scaled.collect::<Vec<_>>());
    let restored = (0..values.len()).map(|at| match places[at] {
        ..0 if values[at].is_finite() => finite_or(whole[at] * units[at], 0.0),
        _ => finite_or(whole[at] / units[at], values[at]),
    });
    restored.collect()
}
