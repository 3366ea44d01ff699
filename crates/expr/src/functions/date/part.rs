//! The parts of dates, times, timestamps and intervals. The infinities have none.

use dunnart_kernels as kernels;
use dunnart_vector::DataType::{self, Date, Float64, Int64, Text, Time, Timestamp, TimestampNs, TimestampTz};
use dunnart_vector::calendar::{
    Civil, JULIAN_EPOCH, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, MONTHS, NANOS_PER_MICRO,
};
use dunnart_vector::{Code, Error, Interval, Ints, Result, Strings, Value, Vector};

use super::{each_row, part_name, session_zone, unknown_part};
use crate::Expr;
use crate::call::Call;
use crate::functions::signature::{Resolution, Signature, Signature::*};
use crate::functions::{Function, Shorthand};
use crate::ordering::ordering_keys;
use crate::time::infinity::null_if_infinite;
use crate::time::{WEEKDAYS, day_of_year, is_point, iso_week, second_of_day, split, weekday};
use crate::unit::{DAYS_PER_MONTH, Unit};

const SPAN: DataType = DataType::Interval;

/// Takes the date of a timestamp. Dates repeat, so the evaluator can look its results up.
fn of_date(args: &[Expr], ty: DataType) -> Resolution {
    matches!(args, [arg] if is_point(&arg.ty) || arg.converts_to(&Date)).then(|| Ok((vec![Date], ty)))
}

macro_rules! of_any {
    ($($ty:expr),* => $result:expr) => {
        Overloads(&[
            (&[Timestamp], $result),
            (&[TimestampNs], $result),
            (&[Date], $result),
            (&[Time], $result),
            (&[SPAN], $result),
            $((&[$ty], $result)),*
        ])
    };
}

const OF_DAY: Signature = Computed(|args| of_date(args, Int64));
const OF_DAY_OR_SPAN: Signature =
    Computed(|args| of_date(args, Int64).or_else(|| Overloads(&[(&[SPAN], Int64)]).resolve(args)));
const OF_CLOCK: Signature = of_any!( => Int64);
const OF_INSTANT: Signature = of_any!(TimestampTz => Int64);
const OF_ZONE: Signature = Overloads(&[(&[Timestamp], Int64), (&[TimestampTz], Int64), (&[Time], Int64)]);

/// What `date_part` can ask for.
pub(in crate::functions) static PARTS: &[Function] = &[
    Function::new("millennium", OF_DAY_OR_SPAN, |call| {
        of_calendar(call, |at| ordinal(at.year, 1000), |span| span.months / 12_000)
    }),
    Function::new("century", OF_DAY_OR_SPAN, |call| {
        of_calendar(call, |at| ordinal(at.year, 100), |span| span.months / 1200)
    }),
    Function::new("decade", OF_DAY_OR_SPAN, |call| of_calendar(call, |at| at.year / 10, |span| span.months / 120)),
    Function::new("year", OF_DAY_OR_SPAN, |call| of_calendar(call, |at| at.year, |span| span.months / 12)),
    Function::new("quarter", OF_DAY_OR_SPAN, |call| {
        of_calendar(call, |at| (at.month + 2) / 3, |span| span.months % 12 / 3 + 1)
    }),
    Function::new("month", OF_DAY_OR_SPAN, |call| of_calendar(call, |at| at.month, |span| span.months % 12)),
    Function::new("day", OF_DAY_OR_SPAN, |call| of_calendar(call, |at| at.day, |span| span.days))
        .aliases(&["dayofmonth"]),
    Function::new("era", OF_DAY, |call| of_stored(call, |days| (Civil::from_days(days).year > 0).into())),
    Function::new("dayofweek", OF_DAY, |call| of_stored(call, |days| weekday(days + 1))).aliases(&["dow", "weekday"]),
    Function::new("isodow", OF_DAY, |call| of_stored(call, |days| weekday(days) + 1)),
    Function::new("dayofyear", OF_DAY, |call| of_stored(call, day_of_year)).aliases(&["doy"]),
    Function::new("week", OF_DAY, |call| of_stored(call, |days| iso_week(days).1)).aliases(&["weekofyear"]),
    Function::new("isoyear", OF_DAY, |call| of_stored(call, |days| iso_week(days).0)),
    Function::new("yearweek", OF_DAY, |call| of_stored(call, year_and_week)),
    Function::new("hour", OF_CLOCK, |call| of_seconds(call, |at| at / 3600, |micros| micros / MICROS_PER_HOUR)),
    Function::new("minute", OF_CLOCK, |call| {
        of_seconds(call, |at| at / 60 % 60, |micros| micros / MICROS_PER_MINUTE % 60)
    }),
    Function::new("second", OF_CLOCK, |call| of_seconds(call, |at| at % 60, |micros| micros / MICROS_PER_SECOND % 60)),
    Function::new("millisecond", OF_CLOCK, |call| of_clock(call, |micros| micros % MICROS_PER_MINUTE / 1000)),
    Function::new("microsecond", OF_CLOCK, |call| of_clock(call, |micros| micros % MICROS_PER_MINUTE)),
    Function::new("nanosecond", OF_CLOCK, nanosecond),
    Function::new("epoch", of_any!(TimestampTz => Float64), |call| null_if_infinite(call, epoch)),
    Function::new("julian", Overloads(&[(&[Timestamp], Float64), (&[Date], Float64)]), |call| {
        null_if_infinite(call, julian)
    }),
    Function::new("timezone", OF_ZONE, |call| of_offset(call, |seconds| seconds)).zoned(),
    Function::new("timezone_hour", OF_ZONE, |call| of_offset(call, |seconds| seconds / 3600)).zoned(),
    Function::new("timezone_minute", OF_ZONE, |call| of_offset(call, |seconds| seconds / 60 % 60)).zoned(),
];

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    Function::new("epoch_ms", OF_INSTANT, |call| since_epoch(call, 1_000_000)).fallible(),
    Function::new("epoch_us", OF_INSTANT, |call| since_epoch(call, 1000)).aliases(&["unix_micros"]).fallible(),
    Function::new("epoch_ns", OF_INSTANT, |call| since_epoch(call, 1)).fallible(),
    Function::new("last_day", Computed(|args| of_date(args, Date)), |call| null_if_infinite(call, last_day)).fallible(),
    Function::new("days_in_month", OF_DAY, |call| of_stored(call, |days| Civil::from_days(days).days_in_month())),
    Function::new("dayname", Computed(|args| of_date(args, Text)), |call| named(call, &WEEKDAYS, weekday)),
    Function::new("monthname", Computed(|args| of_date(args, Text)), |call| {
        named(call, &MONTHS, |days| Civil::from_days(days).month - 1)
    }),
];

pub(in crate::functions) static SHORTHANDS: &[Shorthand] = &[Shorthand {
    names: &["date_part", "datepart"],
    expand: |args| {
        let [parts, value] = args else { return None };
        Some(match parts.as_literal() {
            Some(Value::List(names)) => several_parts(names, value),
            _ => part_name(parts).and_then(|name| one_part(name, value)),
        })
    },
}];

fn one_part(name: &str, value: &Expr) -> Result<Expr> {
    let name = Unit::named(name).map_or(name, |unit| unit.name()).to_ascii_lowercase();
    match PARTS.iter().find(|part| part.name == name || part.aliases.contains(&&*name)) {
        Some(part) => Expr::call(part.name, vec![value.clone()]),
        None => Err(unknown_part(&name, PARTS.iter().map(|part| part.name))),
    }
}

/// A struct with a field for each.
fn several_parts(names: &[Value], value: &Expr) -> Result<Expr> {
    let mut fields: Vec<(std::sync::Arc<str>, Expr)> = Vec::new();
    for name in names.iter().map(|name| name.as_text().unwrap_or("NULL")) {
        if fields.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) {
            return Err(Error::new(Code::InvalidArgument, format!("date_part is asked for {name:?} twice")));
        }
        fields.push((name.into(), one_part(name, value)?));
    }
    if fields.is_empty() {
        return Err(Error::new(Code::InvalidArgument, "date_part needs at least one part"));
    }
    Expr::case(vec![(value.clone().is_null().negate(), Expr::pack(fields))], None)
}

#[inline]
fn of_stored(call: &Call, part: impl Fn(i64) -> i64 + Copy) -> Result<Vector> {
    null_if_infinite(call, |call| Ok(Ints::narrow(kernels::map(&call.longs(0), part)).into()))
}

fn of_span(call: &Call, part: impl Fn(Interval) -> i64) -> Result<Vector> {
    Ok(Ints::narrow(kernels::map(&call.args[0].ints().to(), |packed| part(Interval::unpack(packed)))).into())
}

fn of_calendar(call: &Call, of_day: impl Fn(Civil) -> i64 + Copy, of_interval: fn(Interval) -> i32) -> Result<Vector> {
    match call.types[0] {
        DataType::Interval => of_span(call, |span| of_interval(span).into()),
        _ => of_stored(call, move |days| of_day(Civil::from_days(days))),
    }
}

/// From the microseconds since midnight, or those of an interval.
fn of_clock(call: &Call, part: impl Fn(i64) -> i64 + Copy) -> Result<Vector> {
    match call.types[0] {
        DataType::Interval => of_span(call, |span| part(span.micros)),
        Date => of_stored(call, |_| 0),
        Time => of_stored(call, part),
        TimestampNs => of_stored(call, move |nanos| part(split(nanos.div_euclid(NANOS_PER_MICRO)).1)),
        _ => of_stored(call, move |micros| part(split(micros).1)),
    }
}

/// As [`of_clock`], with a quicker way for the commonest type: from the seconds since midnight.
fn of_seconds(call: &Call, quick: impl Fn(u32) -> u32 + Copy, part: impl Fn(i64) -> i64 + Copy) -> Result<Vector> {
    if call.types[0] != Timestamp {
        return of_clock(call, part);
    }
    let part = move |micros| quick(second_of_day(micros)) as i8;
    null_if_infinite(call, |call| Ok(Ints::narrow(kernels::map(&call.longs(0), part)).into()))
}

fn nanosecond(call: &Call) -> Result<Vector> {
    match call.types[0] {
        TimestampNs => of_stored(call, |nanos| nanos.rem_euclid(MICROS_PER_MINUTE * NANOS_PER_MICRO)),
        _ => of_clock(call, |micros| micros % MICROS_PER_MINUTE * NANOS_PER_MICRO),
    }
}

fn of_offset(call: &Call, part: fn(i64) -> i64) -> Result<Vector> {
    let zone = session_zone(call, 1)?;
    of_stored(call, move |instant| part(zone.offset(instant) / MICROS_PER_SECOND))
}

/// Centuries and millennia count from one, in both directions.
fn ordinal(year: i64, length: i64) -> i64 {
    if year > 0 { (year - 1) / length + 1 } else { year / length - 1 }
}

fn year_and_week(days: i64) -> i64 {
    let (year, week) = iso_week(days);
    100 * year + if year > 0 { week } else { -week }
}

fn epoch(call: &Call) -> Result<Vector> {
    const SECONDS_PER_DAY: f64 = (MICROS_PER_DAY / MICROS_PER_SECOND) as f64;
    let seconds = |micros: i64| micros as f64 / MICROS_PER_SECOND as f64;
    let of_interval = |packed: i128| {
        let Interval { months, days, micros } = Interval::unpack(packed);
        let days = f64::from(months / 12) * 365.25 + (i64::from(months % 12) * DAYS_PER_MONTH + i64::from(days)) as f64;
        days * SECONDS_PER_DAY + seconds(micros)
    };
    Ok(Vector::from(match call.types[0] {
        DataType::Interval => kernels::map(&call.args[0].ints().to(), of_interval),
        Date => kernels::map(&call.longs(0), |days| days as f64 * SECONDS_PER_DAY),
        TimestampNs => kernels::map(&call.longs(0), |nanos| seconds(nanos.div_euclid(NANOS_PER_MICRO))),
        _ => kernels::map(&call.longs(0), seconds),
    }))
}

/// As in DuckDB, its days start at midnight.
fn julian(call: &Call) -> Result<Vector> {
    let is_date = call.types[0] == Date;
    let julian = move |value: i64| {
        let (days, micros) = if is_date { (value, 0) } else { split(value) };
        (days + JULIAN_EPOCH) as f64 + micros as f64 / MICROS_PER_DAY as f64
    };
    Ok(kernels::map(&call.longs(0), julian).into())
}

/// In units of so many nanoseconds. As in DuckDB, a timestamp is rounded to milliseconds, and all else is cut.
fn since_epoch(call: &Call, unit: i64) -> Result<Vector> {
    null_if_infinite(call, |call| {
        if call.types[0] == SPAN {
            let micros = ordering_keys(&call.args[0], &SPAN).ints();
            return call.checked_rows(|row| Some(micros.get(row) * i128::from(NANOS_PER_MICRO) / i128::from(unit)));
        }
        let values = call.longs(0);
        match (&call.types[0], unit) {
            (Date, _) => each_row(call, |row| values[row].checked_mul(MICROS_PER_DAY * NANOS_PER_MICRO / unit)),
            (TimestampNs, 1) | (Time | Timestamp | TimestampTz, 1000) => Ok(call.args[0].clone()),
            (TimestampNs, _) => each_row(call, |row| Some(values[row].div_euclid(unit))),
            (_, 1) => each_row(call, |row| values[row].checked_mul(NANOS_PER_MICRO)),
            (Time, _) => each_row(call, |row| Some(values[row] / 1000)),
            _ => each_row(call, |row| Some(values[row] / 1000 + values[row] % 1000 / 500)),
        }
    })
}

fn last_day(call: &Call) -> Result<Vector> {
    let days = call.longs(0);
    each_row(call, |row| {
        let civil = Civil::from_days(days[row]);
        Some(days[row] + civil.days_in_month() - civil.day)
    })
}

fn named(call: &Call, names: &[&str], place: fn(i64) -> i64) -> Result<Vector> {
    let names = Vector::from(Strings::collect(names)?);
    null_if_infinite(call, |call| Ok(names.take(&kernels::map(&call.longs(0), |days| place(days) as u32))))
}
