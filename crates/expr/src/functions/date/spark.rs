//! Spark's functions of dates, where DuckDB gives their names no other meaning. Spark's timestamps are instants.

use dunnart_vector::DataType::{self, Date, Int64, Text, Timestamp, TimestampTz};
use dunnart_vector::{Result, Vector};

use super::each_row;
use super::zone::now;
use crate::Expr;
use crate::call::Call;
use crate::functions::signature::Signature::*;
use crate::functions::{Function, Shorthand};
use crate::time::infinity::{keeping_infinite, null_if_infinite};
use crate::time::{WEEKDAYS, is_point, weekday};

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    Function::new(
        "next_day",
        Computed(|args| {
            matches!(args, [day, name] if is_moment(day) && name.converts_to(&Text))
                .then(|| Ok((vec![Date, Text], Date)))
        }),
        |call| keeping_infinite(call, 0, next_day),
    )
    .fallible(),
    Function::new("unix_date", Overloads(&[(&[Date], DataType::Int32)]), |call| {
        null_if_infinite(call, |call| Ok(call.args[0].clone()))
    }),
    Function::new("unix_seconds", Overloads(&[(&[TimestampTz], Int64)]), |call| floored(call, 1_000_000)),
    Function::new("unix_millis", Overloads(&[(&[TimestampTz], Int64)]), |call| floored(call, 1000)),
];

pub(in crate::functions) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["to_date"],
        expand: |args| match args {
            [value] => is_moment(value).then(|| value.clone().cast(&Date)),
            _ => Some(instant(args)?.and_then(|instant| instant.cast(&Date))),
        },
    },
    Shorthand { names: &["to_timestamp"], expand: |args| instant(args.get(..1).filter(|_| args.len() == 1)?) },
    Shorthand {
        names: &["try_to_timestamp"],
        expand: |args| matches!(args, [value] if is_moment(value)).then(|| args[0].clone().try_cast(&TimestampTz)),
    },
    Shorthand {
        names: &["unix_timestamp", "to_unix_timestamp"],
        expand: |args| {
            let instant = if args.is_empty() { Ok(now()) } else { instant(args)? };
            Some(instant.and_then(|instant| Expr::call("unix_seconds", vec![instant])))
        },
    },
    Shorthand {
        names: &["from_unixtime"],
        expand: |args| {
            let [seconds, pattern @ ..] = args else { return None };
            let pattern = pattern.first().cloned().unwrap_or_else(|| Expr::text("yyyy-MM-dd HH:mm:ss"));
            let instant = (args.len() <= 2).then(|| Expr::call("timestamp_seconds", vec![seconds.clone()]).ok())??;
            Some(Expr::call("date_format", vec![instant, pattern]))
        },
    },
    Shorthand {
        names: &["add_months"],
        expand: |args| {
            on_date(args, |date, months| {
                Expr::call("+", vec![date, Expr::call("to_months", vec![months])?])?.cast(&Date)
            })
        },
    },
    Shorthand {
        names: &["date_add", "dateadd"],
        expand: |args| on_date(args, |date, days| Expr::call("+", vec![date, days])),
    },
    Shorthand { names: &["date_sub"], expand: |args| on_date(args, |date, days| Expr::call("-", vec![date, days])) },
    Shorthand {
        names: &["datediff", "date_diff"],
        expand: |args| {
            let [end, start] = args else { return None };
            let days = || Expr::call("-", vec![end.clone().cast(&Date)?, start.clone().cast(&Date)?]);
            (is_moment(end) && is_moment(start)).then(days)
        },
    },
    Shorthand { names: &["from_utc_timestamp"], expand: |args| shifted(args, true) },
    Shorthand { names: &["to_utc_timestamp"], expand: |args| shifted(args, false) },
    Shorthand {
        names: &["convert_timezone"],
        expand: |args| {
            let [from, to, moment] = args else { return None };
            is_moment(moment).then(|| in_zone(to.clone(), in_zone(from.clone(), moment.clone().cast(&Timestamp)?)?))
        },
    },
];

fn is_moment(arg: &Expr) -> bool {
    is_point(&arg.ty) || matches!(arg.ty, Text | DataType::Null)
}

/// From a moment, or from text and perhaps its pattern.
fn instant(args: &[Expr]) -> Option<Result<Expr>> {
    match args {
        [value, _] if value.ty == Text => Some(Expr::call("to_timestamp", args.to_vec())),
        [value] | [value, _] => is_moment(value).then(|| value.clone().cast(&TimestampTz)),
        _ => None,
    }
}

/// For a function of a date and a count.
fn on_date(args: &[Expr], apply: fn(Expr, Expr) -> Result<Expr>) -> Option<Result<Expr>> {
    let [date, count] = args else { return None };
    (is_moment(date) && count.converts_to(&Int64))
        .then(|| apply(date.clone().cast(&Date)?, count.clone().cast(&Int64)?))
}

fn in_zone(zone: Expr, moment: Expr) -> Result<Expr> {
    Expr::call("timezone", vec![zone, moment])
}

/// Moves a moment by the offset of a zone, and keeps its type.
fn shifted(args: &[Expr], is_from_utc: bool) -> Option<Result<Expr>> {
    let [moment, zone] = args else { return None };
    let is_instant = moment.ty == TimestampTz;
    let utc = Expr::text("UTC");
    let (first, second) = if is_instant == is_from_utc { (zone.clone(), utc) } else { (utc, zone.clone()) };
    is_moment(moment).then(|| {
        in_zone(second, in_zone(first, moment.clone().cast(if is_instant { &TimestampTz } else { &Timestamp })?)?)
    })
}

fn floored(call: &Call, unit: i64) -> Result<Vector> {
    null_if_infinite(call, |call| {
        let micros = call.longs(0);
        each_row(call, |row| Some(micros[row].div_euclid(unit)))
    })
}

/// A weekday is named in full, or by its first two or three letters.
fn next_day(call: &Call) -> Result<Vector> {
    let (days, names) = (call.longs(0), call.strings(1));
    let wanted = |row: usize| {
        let name = names.get(row);
        let is_meant = |day: &&str| {
            [2, 3, day.len()].contains(&name.len()) && day.as_bytes()[..name.len()].eq_ignore_ascii_case(name)
        };
        WEEKDAYS.iter().position(is_meant).ok_or_else(|| call.invalid(row, "an unknown day of the week"))
    };
    let wanted = (0..call.rows).map(wanted).collect::<Result<Vec<_>>>()?;
    each_row(call, |row| Some(days[row] + 7 - (weekday(days[row]) - wanted[row] as i64).rem_euclid(7)))
}
