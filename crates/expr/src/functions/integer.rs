//! Functions of whole numbers: their bits, divisors and products.

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{self, Int8, Int16, Int32, Int64, Int128};
use dunnart_vector::{Ints, Result, Value, Vector, Width, with_width};

use super::signature::{Resolution, Signature, Signature::*};
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::{Call, type_bounds};

const TWO_INTEGERS: Signature = Overloads(&[(&[Int64, Int64], Int64), (&[Int128, Int128], Int128)]);

/// An operator on the bits of two integers, at the width of the wider.
macro_rules! bitwise {
    ($name:literal, $operator:tt) => {
        Function::new($name, Computed(alike), |call| {
            let (left, right) = (call.args[0].ints(), call.args[1].ints());
            Ok(with_width!(left.width().max(right.width()), T => {
                Ints::narrow(kernels::zip(&left.to::<T>(), &right.to::<T>(), |a, b| a $operator b)).into()
            }))
        })
        .cheap()
    };
}

pub(super) static FUNCTIONS: &[Function] = &[
    bitwise!("&", &),
    bitwise!("|", |),
    bitwise!("xor", ^),
    Function::new("<<", Computed(alike), shift_left).fallible(),
    Function::new(">>", Computed(alike), shift_right),
    Function::new("bit_count", Computed(of_one_integer), bit_count),
    Function::new("gcd", TWO_INTEGERS, |call| call.checked(|[a, b]| gcd(a, b).try_into().ok()))
        .aliases(&["greatest_common_divisor"])
        .fallible(),
    Function::new("lcm", TWO_INTEGERS, |call| {
        call.checked(|[a, b]| (a.unsigned_abs() / gcd(a, b).max(1)).checked_mul(b.unsigned_abs())?.try_into().ok())
    })
    .aliases(&["least_common_multiple"])
    .fallible(),
    Function::new("factorial", Overloads(&[(&[Int32], Int128)]), |call| {
        call.checked(|[n]| (n >= 0).then(|| (2..=n).try_fold(1_i128, i128::checked_mul))?)
    })
    .aliases(&["!"])
    .fallible(),
    Function::new("binom", Overloads(&[(&[Int32, Int32], Int128)]), |call| call.checked(|[n, k]| choices(n, k)))
        .fallible(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["~"],
    expand: |args| {
        let ty = of_one_integer(args)?.ok()?.0.remove(0);
        let bounds = type_bounds(&ty);
        let all_ones = Expr::literal(Value::Int(if bounds.min < 0 { -1 } else { bounds.max }), ty.clone());
        Some(Expr::call("xor", vec![args[0].clone(), all_ones]).and_then(|flipped| flipped.cast(&ty)))
    },
}];

fn integer_type(ty: DataType) -> Option<DataType> {
    if ty == DataType::Null { Some(Int64) } else { ty.is_integer().then_some(ty) }
}

fn alike(args: &[Expr]) -> Resolution {
    integer_type(super::arithmetic::numbers(args)?).map(|ty| Ok((vec![ty.clone(); 2], ty)))
}

fn of_one_integer(args: &[Expr]) -> Resolution {
    let [value] = args else { return None };
    integer_type(value.ty.clone()).map(|ty| Ok((vec![ty.clone()], if ty == Int128 { Int16 } else { Int8 })))
}

fn bits(ty: &DataType) -> u32 {
    type_bounds(ty).span().count_ones()
}

/// Neither side may be negative, and no bit may be lost.
fn shift_left(call: &Call) -> Result<Vector> {
    let (values, counts) = (call.args[0].ints().tightened(), call.args[1].ints().tightened());
    let shifted = |value: i128, count: i128| match (value, count) {
        (0, 0..) => Some(0),
        (1.., 0..127) => value.checked_mul(1 << count),
        _ => None,
    };
    let fits = |largest: i128| largest <= type_bounds(call.ty).max.min(i64::MAX.into());
    if values.bounds().min.min(counts.bounds().min) >= 0
        && shifted(values.bounds().max, counts.bounds().max).is_some_and(fits)
    {
        return Ok(Ints::narrow(kernels::zip(&values.to::<i64>(), &counts.to::<i64>(), |a, b| a << (b & 63))).into());
    }
    call.checked(|[value, count]| shifted(value, count))
}

/// As in DuckDB, a count outside the bits of the type gives zero.
fn shift_right(call: &Call) -> Result<Vector> {
    let (values, counts, bits) = (call.args[0].ints(), call.args[1].ints(), bits(call.ty));
    if bits > 64 || values.width().max(counts.width()) == Width::I128 {
        return call.checked(|[value, count]| Some(if (0..bits.into()).contains(&count) { value >> count } else { 0 }));
    }
    let shifted = move |value: i64, count: i64| if (count as u64) < bits.into() { value >> (count & 63) } else { 0 };
    Ok(Ints::narrow(kernels::zip(&values.to(), &counts.to(), shifted)).into())
}

fn bit_count(call: &Call) -> Result<Vector> {
    let counts = match bits(&call.types[0]) {
        bits @ ..=64 => kernels::map(&call.longs(0), move |value| (value << (64 - bits)).count_ones() as i16),
        _ => kernels::map(&call.args[0].ints().to::<i128>(), |value| value.count_ones() as i16),
    };
    Ok(Ints::narrow(counts).into())
}

/// By Euclid's method until both fit a word, and then by shifts, which are cheaper than division.
fn gcd(a: i128, b: i128) -> u128 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 && (a | b) >> 64 != 0 {
        (a, b) = (b, a % b);
    }
    if a == 0 || b == 0 {
        return a | b;
    }
    let (mut a, mut b) = (a.min(b) as u64, a.max(b) as u64 % a.min(b) as u64);
    let twos = (a | b).trailing_zeros();
    a >>= a.trailing_zeros();
    while b != 0 {
        b >>= b.trailing_zeros();
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    u128::from(a) << twos
}

fn choices(n: i128, k: i128) -> Option<i128> {
    if n < 0 || k < 0 || k > n {
        return (n >= 0 && k >= 0).then_some(0);
    }
    (1..=k.min(n - k)).try_fold(1_i128, |ways, nth| {
        match i64::try_from(ways).ok().and_then(|it| it.checked_mul((n - nth + 1) as i64)) {
            Some(product) => Some((product / nth as i64).into()),
            None => {
                // Dividing first keeps the product within the result.
                let common = gcd(ways, nth) as i128;
                (ways / common).checked_mul((n - nth + 1) / (nth / common))
            }
        }
    })
}
