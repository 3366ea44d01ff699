//! The functions of dates, times and timestamps.
//!
//! Those of the calendar take a `DATE` or a `TIMESTAMP`, and leave it to a cast to bring an instant into the session's
//! zone. Those that need more of the zone are [`zoned`](super::Function::zoned).

pub(super) mod format;
pub(super) mod make;
pub(super) mod part;
pub(super) mod span;
pub(super) mod spark;
pub(super) mod truncate;
pub(super) mod zone;

use dunnart_vector::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use dunnart_vector::{Code, DataType, Error, Ints, Result, Value, Vector};

use super::signature::{Resolution, Signature};
use crate::Expr;
use crate::call::{Call, type_bounds};
use crate::time::TimeZone;
use crate::unit::Unit;

/// Computes a stored value of up to 64 bits for each row. `None`, or one that the type does not hold, is an overflow.
#[inline]
pub(super) fn each_row(call: &Call, compute: impl Fn(usize) -> Option<i64>) -> Result<Vector> {
    let mut values = vec![0; call.rows];
    for (row, value) in values.iter_mut().enumerate() {
        *value = compute(row).ok_or_else(|| call.overflow(row))?;
    }
    let (values, allowed) = (Ints::narrow(values), type_bounds(call.ty));
    if allowed.contains(values.bounds()) {
        return Ok(values.into());
    }
    Err(call.overflow((0..call.rows).find(|&row| !allowed.holds(values.get(row))).unwrap_or(0)))
}

/// The zone that a `zoned` function is given after its `arity` arguments.
pub(super) fn session_zone(call: &Call, arity: usize) -> Result<TimeZone> {
    call.args.get(arity).map_or(Ok(TimeZone::UTC), |name| TimeZone::named(name.slice(0..1).strings().get(0)))
}

fn part_name(expr: &Expr) -> Result<&str> {
    let name = expr.as_literal().and_then(Value::as_text);
    name.ok_or_else(|| Error::new(Code::InvalidArgument, "the part of a date must be constant text, such as 'month'"))
}

fn unknown_part(name: &str, known: impl Iterator<Item = &'static str>) -> Error {
    Error::new(Code::InvalidArgument, format!("{name:?} is not a part of a date")).with_nearest(name, known)
}

/// What can be cut to, or counted.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Unit(Unit),
    IsoYear,
}

impl Step {
    /// The name of a part stands for the unit in which it changes.
    fn named(name: &str) -> Result<Self> {
        Ok(Self::Unit(match &*name.to_ascii_lowercase() {
            "isoyear" => return Ok(Self::IsoYear),
            "dow" | "dayofweek" | "weekday" | "isodow" | "doy" | "dayofyear" | "julian" => Unit::Day,
            "yearweek" => Unit::Week,
            "epoch" => Unit::Second,
            _ => Unit::named(name).ok_or_else(|| unknown_part(name, Unit::names()))?,
        }))
    }

    fn of(call: &Call) -> Result<Self> {
        Self::named(call.setting(0).as_text().unwrap_or_default())
    }

    /// Its length, if it is less than a day.
    fn micros(self) -> Option<i64> {
        if let Self::Unit(unit) = self { Some(unit.length().micros).filter(|micros| *micros > 0) } else { None }
    }
}

/// For a function whose first argument names a [`Step`]. Whole days need only the date, which repeats, so that the
/// evaluator can look its results up: with `by_date`, timestamps are then cast to it.
fn with_step(args: &[Expr], signature: Signature, by_date: bool) -> Resolution {
    Some(signature.resolve(args)?.and_then(|(mut parameters, ty)| {
        if Step::named(part_name(&args[0])?)?.micros().is_none() {
            if parameters[1] == DataType::Time {
                return Err(Error::new(Code::InvalidArgument, "a time of day has no unit longer than an hour"));
            }
            if by_date && parameters[1] == DataType::Timestamp {
                parameters[1..].fill(DataType::Date);
            }
        }
        Ok((parameters, ty))
    }))
}

/// `value - value mod divisor`, rounding down. The common divisors are constants here, which spares a division.
#[inline]
fn floor_to(value: i64, divisor: i64) -> Option<i64> {
    value.checked_sub(match divisor {
        MICROS_PER_SECOND => value.rem_euclid(MICROS_PER_SECOND),
        MICROS_PER_MINUTE => value.rem_euclid(MICROS_PER_MINUTE),
        MICROS_PER_HOUR => value.rem_euclid(MICROS_PER_HOUR),
        MICROS_PER_DAY => value.rem_euclid(MICROS_PER_DAY),
        _ => value.rem_euclid(divisor),
    })
}

/// Since the start of year 0.
#[inline]
fn total_months(days: i64) -> i64 {
    let civil = Civil::from_days(days);
    12 * civil.year + civil.month - 1
}

/// The first day of a month, counted as by [`total_months`].
#[inline]
fn month_start(months: i64) -> i64 {
    Civil { year: months.div_euclid(12), month: months.rem_euclid(12) + 1, day: 1 }.days()
}
