//! What formulas are built with, and those for averages and quantiles.

use dunnart_vector::DataType::{self, Binary, Float64, Int64, Int128, List, Timestamp};
use dunnart_vector::{Code, Error, Field, Result, Value};

use super::AggregateCall;
use super::AggregateFunction::{self, *};
use crate::coerce::decimal;
use crate::functions::quantile::{self, Rule};
use crate::functions::{no_overload, summary};
use crate::{Expr, Function, Kind};

pub(super) struct Builder<'a> {
    pub call: &'a AggregateCall,
    /// Gives the column that will hold the result of a primitive.
    pub primitive: &'a mut dyn FnMut(AggregateCall) -> Expr,
}

impl Builder<'_> {
    pub fn arg(&self, at: usize) -> Expr {
        self.call.args[at].clone()
    }

    /// A primitive over the rows that the call sees.
    pub fn over_rows(&self, function: AggregateFunction, arg: Expr, ty: DataType) -> AggregateCall {
        let (distinct, filter) = (self.call.distinct, self.call.filter.clone());
        AggregateCall { distinct, filter, ..AggregateCall::plain(function, vec![arg], ty) }
    }

    pub fn part(&mut self, function: AggregateFunction, arg: Expr, ty: DataType) -> Expr {
        let call = self.over_rows(function, arg, ty);
        (self.primitive)(call)
    }

    fn sum(&mut self, arg: Expr) -> Expr {
        let ty = sum_type(&arg.ty);
        self.part(Sum, arg, ty)
    }

    pub fn average(&mut self, arg: Expr) -> Result<Expr> {
        Expr::call("/", vec![self.sum(arg.clone()), self.part(Count, arg, Int64)])
    }

    pub fn collected(&mut self, arg: Expr) -> Expr {
        let ty = List(arg.ty.clone().into());
        self.part(Collect, arg, ty)
    }

    /// For an aggregate whose parts could not each remove the same duplicates: itself, over a list of distinct values.
    fn of_distinct_values(&mut self) -> Result<Expr> {
        let name = Expr::text(self.call.function.name());
        Expr::call("list_aggregate", vec![self.collected(self.arg(0)), name])
    }
}

pub(super) fn sum_type(arg: &DataType) -> DataType {
    match arg {
        DataType::Decimal { scale, .. } => decimal(DataType::MAX_PRECISION, *scale),
        _ if arg.is_float() => Float64,
        _ => Int128,
    }
}

pub(super) fn float(value: f64) -> Expr {
    Expr::literal(Value::Float(value), Float64)
}

pub(super) fn bigint(value: i128) -> Expr {
    Expr::literal(Value::Int(value), Int64)
}

/// A call of a function that has no name in SQL.
pub(super) fn apply(function: &'static Function, args: Vec<Expr>, ty: DataType) -> Expr {
    Expr::new(Kind::Call(function), args, ty)
}

/// Null if any of the `needed` is, so that a primitive passes over the row.
pub(super) fn given(value: Expr, needed: impl IntoIterator<Item = Expr>) -> Expr {
    let (ty, args): (_, Vec<_>) = (value.ty.clone(), std::iter::once(value).chain(needed).collect());
    if let [value] = &args[..] { value.clone() } else { apply(&summary::GIVEN, args, ty) }
}

/// The same stored integers, as another type.
fn reinterpreted(value: Expr, ty: DataType) -> Expr {
    apply(&summary::STORED, vec![value], ty)
}

pub(super) fn count_if(of: &mut Builder) -> Result<Expr> {
    Ok(of.sum(of.arg(0).cast(&DataType::Int8)?))
}

pub(super) fn of_intervals(of: &mut Builder, is_mean: bool) -> Result<Expr> {
    const PARTS: [&str; 3] = ["months", "days", "micros"];
    if of.call.distinct {
        return of.of_distinct_values();
    }
    let ty = DataType::Struct(PARTS.iter().map(|name| Field::new(*name, Int64)).collect());
    let parts = apply(&summary::INTERVAL_PARTS, vec![of.arg(0)], ty);
    let mut args = PARTS.iter().map(|name| Ok(of.sum(parts.clone().field(name)?))).collect::<Result<Vec<_>>>()?;
    args.push(if is_mean { of.part(Count, of.arg(0), Int64) } else { bigint(1) });
    Ok(apply(&summary::INTERVAL_SHARE, args, DataType::Interval))
}

pub(super) fn mean_moment(of: &mut Builder) -> Result<Expr> {
    let ticks = reinterpreted(of.arg(0), Int64);
    Ok(apply(&summary::NEAREST_SHARE, vec![of.sum(ticks.clone()), of.part(Count, ticks, Int64)], of.arg(0).ty))
}

pub(super) fn weighted_average(of: &mut Builder) -> Result<Expr> {
    if of.call.distinct {
        let error = Error::new(Code::Unsupported, "weighted_avg does not take DISTINCT");
        return Err(error.with_hint("select distinct pairs first"));
    }
    let [value, weight] = [of.arg(0).cast(&Float64)?, of.arg(1).cast(&Float64)?];
    let weighted = of.sum(Expr::call("*", vec![value.clone(), weight.clone()])?);
    Expr::call("/", vec![weighted, of.sum(given(weight, [value]))])
}

pub(super) fn geometric_mean(of: &mut Builder) -> Result<Expr> {
    Expr::call("exp", vec![of.average(Expr::call("ln", vec![of.arg(0)])?)?])
}

/// The last step of a quantile: a value of type `ty` for the fraction, or a list with one for each of several.
fn quantile_of(of: &Builder, function: &'static Function, state: Expr, ty: DataType) -> Expr {
    let fractions = of.call.settings.first().cloned().unwrap_or_else(|| float(0.5));
    let ty = if fractions.ty == Float64 { ty } else { List(ty.into()) };
    apply(function, vec![state, fractions, Expr::boolean(!of.call.order.is_empty())], ty)
}

/// The type of what lies between two values.
fn interpolated_type(ty: DataType) -> DataType {
    if ty.is_integer() { Float64 } else { ty }
}

pub(super) fn exact_quantile(of: &mut Builder, rule: Rule) -> Expr {
    let (values, ty) = (of.collected(of.arg(0)), of.arg(0).ty);
    quantile_of(of, rule.function(), values, if rule == Rule::Continuous { interpolated_type(ty) } else { ty })
}

pub(super) fn approximate_quantile(of: &mut Builder) -> Result<Expr> {
    let ty = of.arg(0).ty;
    let is_moment = ty.is_timestamp() || matches!(ty, DataType::Date | DataType::Time);
    if !is_moment && !ty.is_numeric() && ty != DataType::Null {
        return Err(no_overload("approx_quantile", &[of.arg(0), of.call.settings[0].clone()]));
    }
    let number = if is_moment { reinterpreted(of.arg(0), Int64) } else { of.arg(0) };
    let number_type = if number.ty == DataType::Null { Float64 } else { number.ty.clone() };
    let sketch = of.part(Sketch, number.cast(&Float64)?, Binary);
    let estimate = quantile_of(of, &quantile::APPROXIMATE, sketch, Float64);
    let is_one = estimate.ty == Float64;
    let shaped = |ty: DataType| if is_one { ty } else { List(ty.into()) };
    let estimate = estimate.cast(&shaped(number_type))?;
    Ok(if is_moment { reinterpreted(estimate, shaped(ty)) } else { estimate })
}

/// The median distance from the median.
pub(super) fn median_deviation(of: &mut Builder) -> Result<Expr> {
    let ty = interpolated_type(of.arg(0).ty);
    let arg = of.arg(0).cast(if ty == DataType::TimestampNs { &Timestamp } else { &ty })?;
    let (ty, values) = (arg.ty.clone(), of.collected(arg));
    let median = quantile_of(of, Rule::Continuous.function(), values.clone(), ty.clone());
    let distance_type = if ty.is_numeric() { ty.clone() } else { Timestamp };
    let distances = apply(&quantile::DISTANCES, vec![values, median], List(distance_type.clone().into()));
    let deviation = quantile_of(of, Rule::Continuous.function(), distances, distance_type);
    if ty.is_numeric() {
        Ok(deviation)
    } else {
        Expr::call("-", vec![deviation, Expr::literal(Value::Int(0), Timestamp)])
    }
}

pub(super) fn approximate_distinct(of: &mut Builder) -> Result<Expr> {
    let arg = of.arg(0);
    let is_plain = arg.ty == DataType::Text || arg.ty.is_numeric() || arg.ty.is_timestamp() || arg.ty == DataType::Date;
    let arg = if is_plain { arg } else { given(Expr::call("hash", vec![arg.clone()])?, [arg]) };
    let call = AggregateCall { distinct: false, ..of.over_rows(DistinctSketch, arg, Binary) };
    Ok(apply(&summary::DISTINCT_ESTIMATE, vec![(of.primitive)(call)], Int64))
}
