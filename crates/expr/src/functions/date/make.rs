//! Dates and times from numbers.

use dunnart_vector::DataType::{self, Date, Float64, Int32, Int64, Text, Time, Timestamp, TimestampNs, TimestampTz};
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use dunnart_vector::{Result, Vector};

use super::each_row;
use crate::Expr;
use crate::call::Call;
use crate::functions::signature::{Resolution, Signature::*};
use crate::functions::{Function, Shorthand};
use crate::time::{TimeZone, ZoneNames, timestamp};

const FIELDS: &[DataType] = &[Int64, Int64, Int64, Int64, Int64, Float64];

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    Function::new("make_date", Overloads(&[(&[Int64, Int64, Int64], Date)]), make).fallible(),
    Function::new("make_time", Overloads(&[(&[Int64, Int64, Float64], Time)]), make).fallible(),
    Function::new("make_timestamp", Overloads(&[(FIELDS, Timestamp)]), make).fallible(),
    Function::new("make_timestamptz", Overloads(&[(FIELDS, TimestampTz)]), make).fallible().zoned(),
    Function::new(
        "make_timestamptz",
        Overloads(&[(&[Int64, Int64, Int64, Int64, Int64, Float64, Text], TimestampTz)]),
        make,
    )
    .fallible(),
    Function::new("make_date", Overloads(&[(&[Int32], Date)]), as_stored).aliases(&["date_from_unix_date"]).cheap(),
    Function::new("make_timestamp", Overloads(&[(&[Int64], Timestamp)]), as_stored).cheap(),
    Function::new("make_timestamp_ns", Overloads(&[(&[Int64], TimestampNs)]), as_stored).cheap(),
    Function::new("make_timestamptz", Overloads(&[(&[Int64], TimestampTz)]), as_stored)
        .aliases(&["timestamp_micros"])
        .cheap(),
    Function::new("epoch_ms", Overloads(&[(&[Int64], Timestamp)]), from_millis)
        .aliases(&["make_timestamp_ms"])
        .fallible(),
    Function::new("timestamp_millis", Overloads(&[(&[Int64], TimestampTz)]), from_millis).fallible(),
    Function::new("to_timestamp", Computed(of_seconds), from_seconds).aliases(&["timestamp_seconds"]).fallible(),
];

pub(in crate::functions) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["make_date"],
    expand: |args| {
        let [fields @ Expr { ty: DataType::Struct(_), .. }] = args else { return None };
        let fields: Result<_> = ["year", "month", "day"].into_iter().map(|name| fields.clone().field(name)).collect();
        Some(fields.and_then(|fields| Expr::call("make_date", fields)))
    },
}];

/// Text that is no number is left to Spark's function of the same name.
fn of_seconds(args: &[Expr]) -> Resolution {
    let is_number = |arg: &Expr| arg.ty != Text || arg.clone().cast(&Float64).is_ok_and(|it| it.as_literal().is_some());
    Overloads(&[(&[Float64], TimestampTz)]).resolve(args).filter(|_| is_number(&args[0]))
}

fn as_stored(call: &Call) -> Result<Vector> {
    Ok(call.args[0].clone())
}

fn from_millis(call: &Call) -> Result<Vector> {
    let millis = call.longs(0);
    each_row(call, |row| millis[row].checked_mul(1000))
}

fn from_seconds(call: &Call) -> Result<Vector> {
    let micros =
        dunnart_kernels::map(&call.args[0].floats(), |seconds| (seconds * MICROS_PER_SECOND as f64).round_ties_even());
    each_row(call, |row| (micros[row].abs() < i64::MAX as f64).then_some(micros[row] as i64))
}

/// From a year, month and day; an hour, minute and second; or all six, and perhaps a zone.
fn make(call: &Call) -> Result<Vector> {
    let of_type = |ty| (0..call.args.len()).filter(move |&at| call.types[at] == ty);
    let wholes: Vec<_> = of_type(Int64).map(|at| call.longs(at)).collect();
    let (date, time) = wholes.split_at(if *call.ty == Time { 0 } else { 3 });
    let seconds = of_type(Float64).next().map(|at| call.args[at].floats());
    let zones = of_type(Text).next().map(|at| ZoneNames::new(&call.args[at])).transpose()?;
    each_row(call, |row| {
        let days = match date {
            [year, month, day] => Civil { year: year[row], month: month[row], day: day[row] }.checked_days()?.into(),
            _ => 0,
        };
        let ([hour, minute], Some(seconds)) = (time, &seconds) else { return Some(days) };
        let exists =
            (0..=24).contains(&hour[row]) && (0..60).contains(&minute[row]) && (0.0..=60.0).contains(&seconds[row]);
        let micros = exists.then(|| hour[row] * MICROS_PER_HOUR + minute[row] * MICROS_PER_MINUTE)?;
        let micros = micros + (seconds[row] * MICROS_PER_SECOND as f64 + 0.5) as i64;
        let local = timestamp(days, Some(micros).filter(|micros| *micros <= MICROS_PER_DAY)?)?;
        zones.as_ref().map_or(TimeZone::UTC, |zones| zones.get(row)).instant(local)
    })
}
