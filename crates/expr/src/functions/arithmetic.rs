//! `+`, `-`, `*`, `/`, `//` and `%` on numbers.
//!
//! Exact arithmetic works out the bounds of its result first. While those stay within the SQL type, no row can
//! overflow, so the loop is unchecked and no wider than the result needs.

use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, Code, Data, DataType, Error, Int, Ints, Lane, Result, Value, Vector, Width, with_width};

use super::signature::{Resolution, Signature::Computed, unchanged};
use super::{Function, Shorthand};
use crate::call::{Call, constant, type_bounds};
use crate::cast::{SMALL, to_long};
use crate::coerce::{decimal, decimal_shape};
use crate::compare::{in_range, keys};
use crate::{Expr, common_type};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("+", Computed(additive), |call| Operator::Add.run(call))
        .aliases(&["add"])
        .fails_if(|expr| Operator::Add.can_fail(expr))
        .cheap(),
    Function::new("-", Computed(additive), |call| Operator::Subtract.run(call))
        .aliases(&["subtract"])
        .fails_if(|expr| Operator::Subtract.can_fail(expr))
        .cheap(),
    Function::new("*", Computed(multiplicative), |call| Operator::Multiply.run(call))
        .aliases(&["multiply"])
        .fails_if(|expr| Operator::Multiply.can_fail(expr))
        .cheap(),
    Function::new("-", Computed(same_number), negate).fails_if(negation_can_fail).cheap(),
    Function::new("/", Computed(|args| all(args, float_type(&numbers(args)?))), divide).cheap(),
    Function::new("//", Computed(whole_division), divide_whole).aliases(&["divide"]).fails_if(division_can_fail),
    Function::new("%", Computed(|args| all(args, numbers(args)?)), remainder)
        .aliases(&["mod"])
        .fails_if(remainder_can_fail),
    Function::new("pmod", Computed(|args| all(args, numbers(args)?)), positive_remainder).fails_if(remainder_can_fail),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand { names: &["+"], expand: |args| same_number(args).map(|_| Ok(args[0].clone())) },
    Shorthand {
        names: &["try_divide"],
        expand: |args| {
            numbers(args)?;
            let divisor = Expr::call("nullif", vec![args[1].clone(), super::integer(0)]);
            Some(divisor.and_then(|divisor| Expr::call("/", vec![args[0].clone(), divisor])))
        },
    },
];

/// The common type of two numbers. As in DuckDB, integers that need a third type to hold both take at least a `BIGINT`.
pub(super) fn numbers(args: &[Expr]) -> Option<DataType> {
    let [left, right] = args else { return None };
    let is_number = |arg: &Expr| arg.ty.is_numeric() || arg.ty == DataType::Null;
    let ty = (is_number(left) && is_number(right)).then(|| common_type(&[left, right]).ok())??;
    let is_third = matches!(ty, DataType::Int16 | DataType::Int32) && ty != left.ty && ty != right.ty;
    Some(if ty == DataType::Null || is_third { DataType::Int64 } else { ty })
}

fn all(args: &[Expr], ty: DataType) -> Resolution {
    Some(Ok((vec![ty.clone(); args.len()], ty)))
}

fn float_type(ty: &DataType) -> DataType {
    if ty.is_float() { ty.clone() } else { DataType::Float64 }
}

/// One number, and a result of its type.
pub(super) fn same_number(args: &[Expr]) -> Resolution {
    match args {
        [arg] if arg.ty == DataType::Null => all(args, DataType::Int64),
        [arg] if arg.ty.is_numeric() => unchanged(args, arg.ty.clone()),
        _ => None,
    }
}

fn additive(args: &[Expr]) -> Resolution {
    match numbers(args)? {
        DataType::Decimal { precision, scale } => {
            let parameter = |arg: &Expr| match decimal_shape(&arg.ty) {
                Some((_, own)) if own == scale => arg.ty.clone(),
                _ => decimal(precision, scale),
            };
            Some(Ok((args.iter().map(parameter).collect(), decimal(precision + 1, scale))))
        }
        ty if ty.is_float() => all(args, ty),
        ty => unchanged(args, ty),
    }
}

fn multiplicative(args: &[Expr]) -> Resolution {
    /// DuckDB keeps a product of decimals that fit 64 bits within 64 bits, and raises an error where it does not fit.
    const LONG_PRECISION: u8 = 18;
    let DataType::Decimal { .. } = numbers(args)? else { return additive(args) };
    let [left, right] = [0, 1].map(|at| decimal_shape(&args[at].ty).unwrap_or((0, 0)));
    let (precision, scale) = (left.0 + right.0, left.1 + right.1);
    if scale > DataType::MAX_PRECISION {
        let message = format!("the product of {} and {} needs {scale} decimal places", args[0].ty, args[1].ty);
        let error = Error::new(Code::Overflow, message);
        return Some(Err(error.with_hint("cast one side to fewer places, or to DOUBLE")));
    }
    let stays_long = left.0.max(right.0) <= LONG_PRECISION && scale < LONG_PRECISION;
    unchanged(args, decimal(if stays_long { precision.min(LONG_PRECISION) } else { precision }, scale))
}

fn whole_division(args: &[Expr]) -> Resolution {
    let ty = numbers(args)?;
    all(args, if ty.is_integer() { ty } else { float_type(&ty) })
}

/// What the type of an exact expression, or its literal value, says of its stored integers.
pub(super) fn possible_bounds(expr: &Expr) -> Bounds {
    expr.as_literal().and_then(Value::as_int).map_or_else(|| type_bounds(&expr.ty), |value| Bounds::new(value, value))
}

pub(super) fn negation_can_fail(expr: &Expr) -> bool {
    expr.ty.is_integer()
}

/// By zero, or of the least integer by minus one.
fn division_can_fail(expr: &Expr) -> bool {
    expr.ty.is_float() || possible_bounds(&expr.args[1]).overlaps(Bounds::new(-1, 0))
}

fn remainder_can_fail(expr: &Expr) -> bool {
    !expr.ty.is_float() && division_can_fail(expr)
}

enum Operand {
    Constant(i128),
    Each(Ints),
}

impl Operand {
    fn of(vector: &Vector) -> Self {
        constant(vector).and_then(|value| value.as_int()).map_or_else(|| Self::Each(vector.ints()), Self::Constant)
    }

    fn bounds(&self) -> Bounds {
        match self {
            Self::Constant(value) => Bounds::new(*value, *value),
            Self::Each(values) => values.bounds(),
        }
    }

    fn tightened(self) -> Self {
        if let Self::Each(values) = &self { Self::Each(values.tightened()) } else { self }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
}

impl Operator {
    fn checked(self, left: i128, right: i128) -> Option<i128> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
        }
    }

    /// The bounds of the result, if `ty` holds them. Its extremes are at the corners.
    fn bounds(self, left: Bounds, right: Bounds, ty: &DataType) -> Option<Bounds> {
        let corner = |left, right| self.checked(left, right).map(|value| Bounds::new(value, value));
        let side = |left| Some(corner(left, right.min)?.union(corner(left, right.max)?));
        Some(side(left.min)?.union(side(left.max)?)).filter(|bounds| type_bounds(ty).contains(*bounds))
    }

    fn can_fail(self, expr: &Expr) -> bool {
        let (left, right) = (possible_bounds(&expr.args[0]), possible_bounds(&expr.args[1]));
        !expr.ty.is_float() && self.bounds(left, right, &expr.ty).is_none()
    }

    pub fn run(self, call: &Call) -> Result<Vector> {
        if call.ty.is_float() {
            return Ok(match self {
                Self::Add => floats(call, |a, b| a + b),
                Self::Subtract => floats(call, |a, b| a - b),
                Self::Multiply => floats(call, |a, b| a * b),
            });
        }
        match self.unchecked(Operand::of(&call.args[0]), Operand::of(&call.args[1]), call.ty, call.rows) {
            Some(result) => Ok(result.into()),
            None => call.checked(|[left, right]| self.checked(left, right)),
        }
    }

    /// `None` if the bounds allow an overflow.
    fn unchecked(self, mut left: Operand, mut right: Operand, ty: &DataType, rows: usize) -> Option<Ints> {
        let mut bounds = self.bounds(left.bounds(), right.bounds(), ty);
        // Bounds loosen with each step. Looking at the values costs far less than a checked or 128-bit loop.
        if bounds.is_none_or(|bounds| bounds.width() == Width::I128) {
            (left, right) = (left.tightened(), right.tightened());
            bounds = self.bounds(left.bounds(), right.bounds(), ty);
        }
        Some(self.wrapping(&left, &right, bounds?, rows))
    }

    /// An operand wider than the result is cut down to it, which wrapping arithmetic makes harmless.
    fn wrapping(self, left: &Operand, right: &Operand, bounds: Bounds, rows: usize) -> Ints {
        with_width!(bounds.width(), T => Ints::new(self.lanes::<T>(left, right, rows), bounds))
    }

    fn lanes<T: Int>(self, left: &Operand, right: &Operand, rows: usize) -> Vec<T> {
        use Operand::{Constant, Each};
        match (self, left, right) {
            (Self::Add, Each(left), Each(right)) => kernels::zip(&left.to(), &right.to(), T::plus),
            (Self::Subtract, Each(left), Each(right)) => kernels::zip(&left.to(), &right.to(), T::minus),
            (Self::Multiply, Each(left), Each(right))
                if T::WIDTH == Width::I64 && left.width().max(right.width()) <= Width::I32 =>
            {
                // Widening as part of the multiplication saves a pass over each side.
                kernels::zip(&left.to::<i32>(), &right.to::<i32>(), |a, b| a.cast::<T>().times(b.cast()))
            }
            (Self::Multiply, Each(left), Each(right)) => kernels::zip(&left.to(), &right.to(), T::times),
            (Self::Subtract, Each(_), Constant(right)) => Self::Add.lanes(left, &Constant(right.wrapping_neg()), rows),
            (_, Each(values), Constant(constant)) | (_, Constant(constant), Each(values)) => {
                let (values, constant) = (values.to::<T>(), T::from_i128(*constant));
                match self {
                    Self::Add => kernels::map(&values, move |value| constant.plus(value)),
                    Self::Subtract => kernels::map(&values, move |value| constant.minus(value)),
                    Self::Multiply => kernels::map(&values, move |value| constant.times(value)),
                }
            }
            (_, Constant(left), Constant(_)) => self.lanes(&Each(Ints::repeat(*left, rows)), right, rows),
        }
    }
}

/// Each value times `factor`, where the products are known to lie within `bounds`.
pub(crate) fn scaled(values: &Ints, factor: i128, bounds: Bounds) -> Ints {
    Operator::Multiply.wrapping(&Operand::Each(values.clone()), &Operand::Constant(factor), bounds, values.len())
}

/// How far each value lies above `base`, which is near them.
pub(crate) fn shifted(values: &Ints, base: i128) -> Ints {
    let bounds = Bounds::new(values.bounds().min - base, values.bounds().max - base);
    Operator::Subtract.wrapping(&Operand::Each(values.clone()), &Operand::Constant(base), bounds, values.len())
}

pub(super) fn floats(call: &Call, apply: impl Fn(f64, f64) -> f64) -> Vector {
    call.floats(kernels::zip(&call.args[0].floats(), &call.args[1].floats(), apply))
}

fn negate(call: &Call) -> Result<Vector> {
    if let Data::Float(_) = call.args[0].entries().data() {
        return Ok(kernels::map(&call.args[0].floats(), |value| -value).into());
    }
    match Operator::Subtract.unchecked(Operand::Constant(0), Operand::of(&call.args[0]), call.ty, call.rows) {
        Some(result) => Ok(result.into()),
        None => call.checked(|[value]| value.checked_neg()),
    }
}

fn divide(call: &Call) -> Result<Vector> {
    Ok(floats(call, |a, b| a / b))
}

/// Fails if the second argument has a zero.
pub(super) fn check_divisor(call: &Call) -> Result<()> {
    let zeros = in_range(&keys(&call.args[1]), Bounds::new(0, 0));
    let first = zeros.ones().next();
    first.map_or(Ok(()), |row| {
        Err(call.invalid(row, "division by zero").with_hint("nullif(divisor, 0) gives null instead"))
    })
}

fn divide_whole(call: &Call) -> Result<Vector> {
    check_divisor(call)?;
    if call.ty.is_float() { divide(call) } else { exact_division(call, |_, _, quotient| quotient, i128::checked_div) }
}

fn remainder(call: &Call) -> Result<Vector> {
    if call.ty.is_float() {
        return Ok(floats(call, |a, b| a % b));
    }
    check_divisor(call)?;
    exact_division(call, |a, b, quotient| a - quotient * b, i128::checked_rem)
}

/// As in Spark, a negative remainder is taken again after the divisor is added to it.
fn positive_remainder(call: &Call) -> Result<Vector> {
    if call.ty.is_float() {
        return Ok(floats(call, |a, b| if a % b < 0.0 { (a % b + b) % b } else { a % b }));
    }
    check_divisor(call)?;
    let narrow = |a: i64, b: i64, quotient: i64| a - quotient * b + if a < quotient * b { b.max(0) } else { 0 };
    exact_division(call, narrow, |a, b| a.checked_rem(b).map(|rest| rest + if rest < 0 { b.max(0) } else { 0 }))
}

/// `narrow` is given the two sides and their quotient, cut toward zero.
fn exact_division(
    call: &Call,
    narrow: impl Fn(i64, i64, i64) -> i64,
    wide: fn(i128, i128) -> Option<i128>,
) -> Result<Vector> {
    let (left, right) = (call.args[0].ints(), call.args[1].ints());
    // No result is larger than the dividend, so one whose negation fits cannot overflow.
    let largest = type_bounds(call.ty).max.min(i64::MAX.into()).to_i64();
    if left.bounds().magnitude() > largest as u128 || right.bounds().width() == Width::I128 {
        return call.checked(|[left, right]| wide(left, right));
    }
    let is_small = left.bounds().magnitude().max(right.bounds().magnitude()) < SMALL;
    let (left, right) = (left.to::<i64>(), right.to::<i64>());
    let results = match is_small {
        true => kernels::zip(&left, &right, |a, b| narrow(a, b, to_long((a as f64 / b as f64).trunc()))),
        false => kernels::zip(&left, &right, |a, b| narrow(a, b, a / b)),
    };
    Ok(Ints::narrow(results).into())
}
