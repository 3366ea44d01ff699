//! Which arguments an aggregate takes.

use dunnart_vector::{Code, DataType, Error, Result, Value};

use crate::Expr;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parameter {
    Any,
    /// Any value, which will be written as text.
    Printed,
    Boolean,
    Integer,
    /// A boolean counts as 0 or 1.
    Number,
    /// As [`Self::Number`], made a `DOUBLE`.
    Float,
    Interval,
    /// A time or timestamp. A date becomes its midnight.
    Moment,
    /// A number or a moment, so that there are values between any two.
    Measure,
    /// A constant from 0 to 1, or a list of them. A negative one counts from the greatest value.
    Fractions,
    /// How many values to keep: a constant.
    Limit,
    /// Constant text, which may be left out.
    Separator,
    /// A constant that other engines need to estimate what is exact here. It may be left out.
    Accuracy,
}

/// As in DuckDB.
const LARGEST_LIMIT: i128 = 999_999;

/// The converted arguments, and the settings. `None` if they do not suit.
pub(super) fn accept(name: &str, parameters: &[Parameter], given: &[Expr]) -> Result<Option<(Vec<Expr>, Vec<Expr>)>> {
    use Parameter::*;
    let is_optional = |parameter: &Parameter| matches!(parameter, Separator | Accuracy);
    if !parameters.get(given.len()..).is_some_and(|missing| missing.iter().all(is_optional)) {
        return Ok(None);
    }
    let (mut args, mut settings) = (Vec::new(), Vec::new());
    for (parameter, arg) in parameters.iter().zip(given) {
        let Some(ty) = parameter.type_for(arg) else { return Ok(None) };
        let arg = arg.clone().cast(&ty)?;
        match parameter {
            Fractions | Limit | Separator | Accuracy => settings.push(parameter.setting(name, arg)?),
            _ => args.push(arg),
        }
    }
    Ok(Some((args, settings)))
}

impl Parameter {
    fn type_for(self, arg: &Expr) -> Option<DataType> {
        use DataType::*;
        let (ty, is_untyped) = (&arg.ty, arg.ty == Null);
        let is_fraction = |ty: &DataType| ty.is_numeric() || *ty == Null;
        match self {
            // The session's time zone is known only while binding.
            Self::Printed if ty.includes(&TimestampTz) => Some(Text),
            Self::Any | Self::Printed => Some(ty.clone()),
            Self::Boolean => arg.converts_to(&Boolean).then_some(Boolean),
            Self::Integer if is_untyped => Some(Int64),
            Self::Integer => ty.is_integer().then(|| ty.clone()),
            Self::Number if is_untyped || *ty == Boolean => Some(Int8),
            Self::Number => ty.is_numeric().then(|| ty.clone()),
            Self::Float | Self::Accuracy => Self::Number.type_for(arg).map(|_| Float64),
            Self::Interval => (*ty == Interval).then_some(Interval),
            Self::Moment if *ty == Date => Some(Timestamp),
            Self::Moment => (ty.is_timestamp() || *ty == Time).then(|| ty.clone()),
            Self::Measure if is_untyped => Some(Float64),
            Self::Measure if ty.is_numeric() => Some(ty.clone()),
            Self::Measure => Self::Moment.type_for(arg),
            Self::Fractions => match ty {
                List(element) => is_fraction(element).then(|| List(Float64.into())),
                _ => is_fraction(ty).then_some(Float64),
            },
            Self::Limit => arg.converts_to(&Int64).then_some(Int64),
            Self::Separator => arg.converts_to(&Text).then_some(Text),
        }
    }

    fn setting(self, name: &str, arg: Expr) -> Result<Expr> {
        let is_constant = arg.columns().next().is_none() && !arg.is_volatile();
        let value = is_constant.then(|| arg.evaluate_constant()).transpose()?;
        let is_fraction = |value: &Value| matches!(value, Value::Float(-1.0..=1.0));
        let (suits, wanted): (&dyn Fn(&Value) -> bool, _) = match self {
            Self::Fractions => (
                &|value| if let Value::List(all) = value { all.iter().all(is_fraction) } else { is_fraction(value) },
                "a constant fraction from 0 to 1, or a list of them",
            ),
            Self::Limit => {
                (&|value| matches!(value, Value::Int(1..=LARGEST_LIMIT)), "a constant count from 1 to 999999")
            }
            Self::Separator => (&|_| true, "a constant separator"),
            _ => (&|_| true, "a constant accuracy"),
        };
        let value =
            value.filter(suits).ok_or_else(|| Error::new(Code::InvalidArgument, format!("{name} needs {wanted}")))?;
        Ok(Expr::literal(value, arg.ty))
    }
}
