//! Functions of real numbers. Outside its domain, a function gives NaN or an infinity.

use std::f64::consts::{E, PI};

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{Boolean, Float32, Float64, Int8, Int64};
use dunnart_vector::{Ints, Mask, Result, Value, Vector};
use rand::RngExt;

use super::arithmetic::{floats, negation_can_fail, same_number};
use super::signature::{Signature, Signature::*, unchanged};
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::{Call, type_bounds};

const NO_ARGUMENTS: Signature = Overloads(&[(&[], Float64)]);
pub(super) const ONE_FLOAT: Signature = Overloads(&[(&[Float64], Float64)]);
const TWO_FLOATS: Signature = Overloads(&[(&[Float64, Float64], Float64)]);
const EITHER_FLOAT: Signature = Overloads(&[(&[Float64, Float64], Float64), (&[Float32, Float32], Float32)]);
const FLOAT_TEST: Signature = Overloads(&[(&[Float64], Boolean)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("abs", Computed(same_number), abs).aliases(&["@"]).fails_if(negation_can_fail).cheap(),
    Function::new("sign", Computed(|args| same_number(args).and(unchanged(args, Int8))), sign).cheap(),
    Function::new("sqrt", ONE_FLOAT, |call| vectorized(call, f64::sqrt)),
    Function::new("cbrt", ONE_FLOAT, |call| each(call, f64::cbrt)),
    Function::new("exp", ONE_FLOAT, |call| each(call, f64::exp)),
    Function::new("expm1", ONE_FLOAT, |call| each(call, f64::exp_m1)),
    Function::new("ln", ONE_FLOAT, |call| each(call, f64::ln)),
    Function::new("log1p", ONE_FLOAT, |call| each(call, f64::ln_1p)),
    Function::new("log2", ONE_FLOAT, |call| each(call, f64::log2)),
    Function::new("log10", ONE_FLOAT, |call| each(call, f64::log10)).aliases(&["log"]),
    Function::new("log", TWO_FLOATS, |call| Ok(floats(call, |base, value| value.log10() / base.log10()))),
    Function::new("pow", TWO_FLOATS, power).aliases(&["power", "**", "^"]),
    Function::new("hypot", TWO_FLOATS, |call| Ok(floats(call, f64::hypot))),
    Function::new("gamma", ONE_FLOAT, |call| each(call, |value| tgamma(value))),
    Function::new("lgamma", ONE_FLOAT, |call| each(call, libm::lgamma)),
    Function::new("sin", ONE_FLOAT, |call| each(call, f64::sin)),
    Function::new("cos", ONE_FLOAT, |call| each(call, f64::cos)),
    Function::new("tan", ONE_FLOAT, |call| each(call, f64::tan)),
    Function::new("cot", ONE_FLOAT, |call| each(call, |angle| 1.0 / angle.tan())),
    Function::new("asin", ONE_FLOAT, |call| each(call, f64::asin)),
    Function::new("acos", ONE_FLOAT, |call| each(call, f64::acos)),
    Function::new("atan", ONE_FLOAT, |call| each(call, f64::atan)),
    Function::new("atan2", TWO_FLOATS, |call| Ok(floats(call, f64::atan2))),
    Function::new("sinh", ONE_FLOAT, |call| each(call, f64::sinh)),
    Function::new("cosh", ONE_FLOAT, |call| each(call, f64::cosh)),
    Function::new("tanh", ONE_FLOAT, |call| each(call, f64::tanh)),
    Function::new("asinh", ONE_FLOAT, |call| each(call, libm::asinh)),
    Function::new("acosh", ONE_FLOAT, |call| {
        each(call, |value| match value {
            ..1.0 => f64::NAN,
            // The library's own formula for this range, with the system's faster logarithm.
            _ if value > 2.0 && value < 6e7 => (2.0 * value - 1.0 / (value + (value * value - 1.0).sqrt())).ln(),
            _ => libm::acosh(value),
        })
    }),
    Function::new("atanh", ONE_FLOAT, |call| each(call, libm::atanh)),
    Function::new("degrees", ONE_FLOAT, |call| vectorized(call, f64::to_degrees)),
    Function::new("radians", ONE_FLOAT, |call| vectorized(call, f64::to_radians)),
    Function::new("fdiv", TWO_FLOATS, |call| Ok(floats(call, |a, b| (a / b).floor()))),
    Function::new("fmod", TWO_FLOATS, |call| Ok(floats(call, |a, b| a - b * (a / b).floor()))),
    Function::new("nextafter", EITHER_FLOAT, |call| {
        Ok(match call.ty {
            Float32 => floats(call, |from, to| libm::nextafterf(from as f32, to as f32).into()),
            _ => floats(call, libm::nextafter),
        })
    }),
    Function::new("nanvl", TWO_FLOATS, unless_nan).sees_nulls(),
    Function::new("width_bucket", Overloads(&[(&[Float64, Float64, Float64, Int64], Int64)]), bucket).fallible(),
    Function::new("isnan", FLOAT_TEST, |call| Ok(Mask::test(&call.args[0].floats(), f64::is_nan).into())),
    Function::new("isinf", FLOAT_TEST, |call| Ok(Mask::test(&call.args[0].floats(), f64::is_infinite).into())),
    Function::new("isfinite", FLOAT_TEST, |call| Ok(Mask::test(&call.args[0].floats(), f64::is_finite).into())),
    Function::new("signbit", FLOAT_TEST, |call| Ok(Mask::test(&call.args[0].floats(), f64::is_sign_negative).into())),
    Function::new("random", NO_ARGUMENTS, |call| {
        Ok(rand::rng().random_iter().take(call.rows).collect::<Vec<f64>>().into())
    })
    .aliases(&["rand"])
    .volatile(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand { names: &["pi"], expand: |args| args.is_empty().then(|| Ok(Expr::literal(Value::Float(PI), Float64))) },
    Shorthand { names: &["e"], expand: |args| args.is_empty().then(|| Ok(Expr::literal(Value::Float(E), Float64))) },
];

// SAFETY: this is the signature that C gives the function, which is defined for every value and touches no memory of ours.
unsafe extern "C" {
    safe fn tgamma(value: f64) -> f64;
}

fn each(call: &Call, apply: fn(f64) -> f64) -> Result<Vector> {
    Ok(call.args[0].floats().iter().map(|&value| apply(value)).collect::<Vec<_>>().into())
}

/// For what the processor has an instruction.
pub(super) fn vectorized(call: &Call, apply: impl Fn(f64) -> f64) -> Result<Vector> {
    Ok(kernels::map(&call.args[0].floats(), apply).into())
}

fn power(call: &Call) -> Result<Vector> {
    match crate::call::constant(&call.args[1]) {
        Some(Value::Float(2.0)) => vectorized(call, |value| value * value),
        _ => Ok(floats(call, f64::powf)),
    }
}

fn abs(call: &Call) -> Result<Vector> {
    if call.ty.is_float() {
        return vectorized(call, f64::abs);
    }
    let values = call.args[0].ints();
    match values.bounds() {
        bounds if bounds.min >= 0 => Ok(call.args[0].clone()),
        bounds if bounds.magnitude() <= type_bounds(call.ty).max.min(i64::MAX.into()) as u128 => {
            Ok(Ints::narrow(kernels::map(&values.to::<i64>(), i64::wrapping_abs)).into())
        }
        _ => call.checked(|[value]| value.checked_abs()),
    }
}

fn sign(call: &Call) -> Result<Vector> {
    let signs = match call.types[0] {
        Float32 | Float64 => {
            kernels::map(&call.args[0].floats(), |value| i8::from(value > 0.0) - i8::from(value < 0.0))
        }
        _ => {
            dunnart_vector::with_lanes!(call.args[0].ints(), values => kernels::map(values, |it| i8::from(it > 0) - i8::from(it < 0)))
        }
    };
    Ok(Ints::narrow(signs).into())
}

fn unless_nan(call: &Call) -> Result<Vector> {
    let is_nan = Mask::test(&call.args[0].floats(), f64::is_nan).and(&call.args[0].valid_rows());
    crate::merge::merge(&[(is_nan.not(), call.args[0].clone()), (is_nan, call.args[1].clone())])
}

/// Bucket zero lies before the first bound, and the one after the last lies from the second on.
fn bucket(call: &Call) -> Result<Vector> {
    let ([values, firsts, lasts], counts) = ([0, 1, 2].map(|at| call.args[at].floats()), call.longs(3));
    let buckets = (0..call.rows).map(|row| {
        let (offset, width, count) = (values[row] - firsts[row], lasts[row] - firsts[row], counts[row]);
        match offset / width {
            _ if !(1..i64::MAX).contains(&count) || width == 0.0 || !width.is_finite() || offset.is_nan() => {
                Err(call.invalid(row, "NaN, no buckets, or bounds that are equal or infinite"))
            }
            ..0.0 => Ok(0),
            1.0.. => Ok(count + 1),
            _ => Ok(count.min((count as f64 * offset / width) as i64 + 1)),
        }
    });
    Ok(Ints::narrow(buckets.collect::<Result<Vec<_>>>()?).into())
}
