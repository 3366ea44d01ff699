//! Intervals: making them, and arithmetic with dates, times and timestamps.

use dunnart_vector::DataType::{self, Date, Float64, Int32, Int64, Time, Timestamp, TimestampNs, TimestampTz};
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MICRO};
use dunnart_vector::{Buffer, Data, Interval, Ints, Mask, Result, Vector};

use super::arithmetic::{Operator, check_divisor};
use super::date::{each_row, session_zone};
use super::signature::{Signature, Signature::Overloads};
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::{Call, type_bounds};
use crate::time::infinity::{finite_rows, keeping_infinite};
use crate::time::{TimeZone, split, timestamp};
use crate::unit::{DAYS_PER_MONTH, Unit};

const SPAN: DataType = DataType::Interval;
const COUNT: Signature = Overloads(&[(&[Int64], SPAN)]);
const AMOUNT: Signature = Overloads(&[(&[Float64], SPAN)]);
const MOVED: Signature = Overloads(&[
    (&[Timestamp, SPAN], Timestamp),
    (&[Date, SPAN], Timestamp),
    (&[TimestampTz, SPAN], TimestampTz),
    (&[TimestampNs, SPAN], TimestampNs),
    (&[Time, SPAN], Time),
    (&[SPAN, SPAN], SPAN),
]);
const DAYS_APART: Signature = Overloads(&[(&[Date, Date], Int64), (&[Date, Int32], Date), (&[Date, Int64], Date)]);
const OF_POINT: Signature =
    Overloads(&[(&[Timestamp], DataType::Boolean), (&[Date], DataType::Boolean), (&[TimestampTz], DataType::Boolean)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("+", Overloads(&[(&[Date, Int32], Date), (&[Date, Int64], Date)]), |call| {
        keeping_infinite(call, 0, |call| Operator::Add.run(call))
    })
    .fallible()
    .cheap(),
    Function::new("-", DAYS_APART, |call| match call.ty {
        Date => keeping_infinite(call, 0, |call| Operator::Subtract.run(call)),
        _ => Operator::Subtract.run(call),
    })
    .fails_if(|expr| expr.ty == Date)
    .cheap(),
    Function::new("+", MOVED, |call| keeping_infinite(call, 0, |call| add(call, false)))
        .aliases(&["date_add"])
        .fallible()
        .zoned(),
    Function::new("-", MOVED, |call| keeping_infinite(call, 0, |call| add(call, true))).fallible().zoned(),
    Function::new("+", Overloads(&[(&[Date, Time], Timestamp)]), |call| {
        keeping_infinite(call, 0, |call| {
            let (dates, times) = (call.longs(0), call.longs(1));
            each_row(call, |row| timestamp(dates[row], times[row]))
        })
    })
    .fallible(),
    Function::new("isfinite", OF_POINT, |call| Ok(finite(call).into())),
    Function::new("isinf", OF_POINT, |call| Ok(finite(call).not().into())),
    Function::new("normalized_interval", Overloads(&[(&[SPAN], SPAN)]), normalize).fallible(),
    Function::new("-", Overloads(&[(&[SPAN], SPAN)]), |call| each_interval(call, negated)).fallible(),
    Function::new("*", Overloads(&[(&[SPAN, Int64], SPAN)]), |call| {
        let (spans, factors) = (Intervals::new(&call.args[0]), call.longs(1));
        intervals(call, |row| times(spans.get(row), factors[row]))
    })
    .fallible(),
    Function::new("*", Overloads(&[(&[SPAN, Float64], SPAN)]), |call| stretch(call, |part, by| part * by)).fallible(),
    Function::new("/", Overloads(&[(&[SPAN, Float64], SPAN)]), |call| {
        check_divisor(call).and_then(|()| stretch(call, |part, by| part / by))
    })
    .fallible(),
    Function::new("to_millennia", COUNT, |call| count(call, Unit::Millennium)).fallible(),
    Function::new("to_centuries", COUNT, |call| count(call, Unit::Century)).fallible(),
    Function::new("to_decades", COUNT, |call| count(call, Unit::Decade)).fallible(),
    Function::new("to_years", COUNT, |call| count(call, Unit::Year)).fallible(),
    Function::new("to_quarters", COUNT, |call| count(call, Unit::Quarter)).fallible(),
    Function::new("to_months", COUNT, |call| count(call, Unit::Month)).fallible(),
    Function::new("to_weeks", COUNT, |call| count(call, Unit::Week)).fallible(),
    Function::new("to_days", COUNT, |call| count(call, Unit::Day)).fallible(),
    Function::new("to_hours", COUNT, |call| count(call, Unit::Hour)).fallible(),
    Function::new("to_minutes", COUNT, |call| count(call, Unit::Minute)).fallible(),
    Function::new("to_seconds", AMOUNT, |call| amount(call, Unit::Second)).fallible(),
    Function::new("to_milliseconds", AMOUNT, |call| amount(call, Unit::Millisecond)).fallible(),
    Function::new("to_microseconds", COUNT, |call| count(call, Unit::Microsecond)).fallible(),
];

pub(super) static SHORTHANDS: &[Shorthand] = &[
    Shorthand {
        names: &["+"],
        expand: |args| {
            exchanged("+", args, |left, right| {
                is_point_or_time(right) && (!is_point_or_time(left) || (left, right) == (&Time, &Date))
            })
        },
    },
    Shorthand { names: &["*"], expand: |args| exchanged("*", args, |left, right| left.is_numeric() && *right == SPAN) },
];

/// The same operation with its arguments the other way round, if their types are `backward`.
fn exchanged(name: &str, args: &[Expr], backward: fn(&DataType, &DataType) -> bool) -> Option<Result<Expr>> {
    let [left, right] = args else { return None };
    backward(&left.ty, &right.ty).then(|| Expr::call(name, vec![right.clone(), left.clone()]).ok().map(Ok))?
}

const DAY: i128 = MICROS_PER_DAY as i128;

fn is_point_or_time(ty: &DataType) -> bool {
    matches!(ty, Date | Time | Timestamp | TimestampTz | TimestampNs)
}

fn parts(interval: Interval) -> [i128; 3] {
    [interval.months.into(), interval.days.into(), interval.micros.into()]
}

pub(super) fn pack([months, days, micros]: [i128; 3]) -> Option<i128> {
    Some(
        Interval { months: months.try_into().ok()?, days: days.try_into().ok()?, micros: micros.try_into().ok()? }
            .pack(),
    )
}

/// Computes an interval for each row. `None` is an overflow. Packed intervals have no bounds that are worth finding.
#[inline]
pub(super) fn intervals(call: &Call, compute: impl Fn(usize) -> Option<Interval>) -> Result<Vector> {
    let mut packed = vec![0; call.rows];
    for (row, packed) in packed.iter_mut().enumerate() {
        let Some(span) = compute(row) else { return Err(call.overflow(row)) };
        *packed = span.pack();
    }
    Ok(Ints::new(packed, type_bounds(&SPAN)).into())
}

fn each_interval(call: &Call, change: impl Fn(Interval) -> Option<Interval>) -> Result<Vector> {
    let spans = Intervals::new(&call.args[0]);
    intervals(call, |row| change(spans.get(row)))
}

#[inline]
fn times(Interval { months, days, micros }: Interval, factor: i64) -> Option<Interval> {
    let scaled = |part: i32| i64::from(part).checked_mul(factor)?.try_into().ok();
    Some(Interval { months: scaled(months)?, days: scaled(days)?, micros: micros.checked_mul(factor)? })
}

fn count(call: &Call, unit: Unit) -> Result<Vector> {
    let (counts, length) = (call.longs(0), unit.length());
    let counts = counts.as_slice();
    intervals(call, |row| times(length, counts[row]))
}

/// Too large for any type where the float is not finite.
fn whole(value: f64) -> i128 {
    if value.is_nan() { i128::MAX } else { value.round() as i128 }
}

fn amount(call: &Call, unit: Unit) -> Result<Vector> {
    const LIMIT: f64 = -(i64::MIN as f64);
    let length = unit.length().micros as f64;
    let micros = dunnart_kernels::map(&call.args[0].floats(), move |amount| (amount * length).round());
    intervals(call, |row| {
        (-LIMIT..LIMIT).contains(&micros[row]).then(|| Interval { months: 0, days: 0, micros: micros[row] as i64 })
    })
}

/// Scales each part. A fraction of a month spills into days, and one of a day into the time.
fn stretch(call: &Call, scale: fn(f64, f64) -> f64) -> Result<Vector> {
    let (intervals, factors) = (call.args[0].ints(), call.args[1].floats());
    call.checked_rows(|row| {
        let [months, days, micros] =
            parts(Interval::unpack(intervals.get(row))).map(|part| scale(part as f64, factors[row]));
        // Rounding keeps a third of a month from being a hair under ten days.
        let spilled = (months.fract() * DAYS_PER_MONTH as f64 * 1e6).round() / 1e6;
        let rest = whole((days.fract() + spilled.fract()) * DAY as f64);
        let days = whole(days.trunc() + spilled.trunc()).checked_add(rest / DAY)?;
        pack([whole(months.trunc()), days, whole(micros).checked_add(rest % DAY)?])
    })
}

fn finite(call: &Call) -> Mask {
    finite_rows(&call.args[0], &call.types[0]).unwrap_or_else(|| Mask::filled(true, call.rows))
}

/// Carries time into days, and days into months, so that only the months can be negative.
fn normalize(call: &Call) -> Result<Vector> {
    each_interval(call, |span| {
        let (carried, micros) = split(span.micros);
        let days = i64::from(span.days) + carried;
        let months = (i64::from(span.months) + days.div_euclid(DAYS_PER_MONTH)).try_into().ok()?;
        Some(Interval { months, days: days.rem_euclid(DAYS_PER_MONTH) as i32, micros })
    })
}

/// A column of intervals, which most often is a constant.
pub(super) struct Intervals(Buffer<i128>);

impl Intervals {
    pub fn new(spans: &Vector) -> Self {
        Self(if let Data::Constant(only) = spans.data() { only } else { spans }.ints().to())
    }

    /// The rows from this on are like the one before.
    pub fn distinct_rows(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Interval {
        Interval::unpack(self.0[row.min(self.0.len() - 1)])
    }
}

#[inline]
pub(super) fn negated(Interval { months, days, micros }: Interval) -> Option<Interval> {
    Some(Interval { months: months.checked_neg()?, days: days.checked_neg()?, micros: micros.checked_neg()? })
}

/// Months go first, and keep the day of the month where it exists.
#[inline]
fn moved_day(day: i64, span: Interval) -> i64 {
    i64::from(span.days)
        + if span.months == 0 { day } else { Civil::from_days(day).plus_months(span.months.into()).days() }
}

#[inline]
pub(super) fn moved(moment: i64, span: Interval) -> Option<i64> {
    let (day, time) = if span.months == 0 { (0, moment) } else { split(moment) };
    timestamp(moved_day(day, span), time)?.checked_add(span.micros)
}

/// Months and days keep the time that the zone's clocks show. As in DuckDB, going back takes the time off first.
#[inline]
pub(super) fn moved_in(zone: TimeZone, instant: i64, span: Interval) -> Option<i64> {
    let (before, after) =
        if span.months < 0 || span.days < 0 || span.micros < 0 { (span.micros, 0) } else { (0, span.micros) };
    let mut instant = instant.checked_add(before)?;
    if span.months != 0 {
        instant =
            zone.instant(moved(zone.local(instant)?, Interval { months: span.months, ..Interval::default() })?)?;
    }
    if span.days != 0 {
        let offset = zone.offset(instant);
        instant = zone.instant_near(timestamp(span.days.into(), instant.checked_add(offset)?)?, offset)?;
    }
    instant.checked_add(after)
}

fn add(call: &Call, subtracts: bool) -> Result<Vector> {
    if *call.ty == SPAN {
        return call.checked(|[a, b]| {
            let (a, b) = (parts(Interval::unpack(a)), parts(Interval::unpack(b)));
            pack(std::array::from_fn(|at| if subtracts { a[at] - b[at] } else { a[at] + b[at] }))
        });
    }
    let (starts, spans, zone) = (call.longs(0), Intervals::new(&call.args[1]), session_zone(call, 2)?);
    let span = |row: usize| if subtracts { negated(spans.get(row)) } else { Some(spans.get(row)) };
    // Where every row moves equally far, and the bounds show that none overflows, there is nothing to check.
    if let (Timestamp | TimestampTz, 1, true) = (&call.types[0], spans.distinct_rows(), zone.is_utc())
        && let Some(step) = span(0).filter(|span| span.months == 0).and_then(|span| moved(0, span))
        && call.args[0].entries().ints().bounds().magnitude() + u128::from(step.unsigned_abs()) < i64::MAX as u128
    {
        return Ok(Ints::narrow(dunnart_kernels::map(&starts, move |start| start + step)).into());
    }
    match call.types[0] {
        Time => each_row(call, |row| Some(split(starts[row] + span(row)?.micros % MICROS_PER_DAY).1)),
        Date => each_row(call, |row| timestamp(moved_day(starts[row], span(row)?), span(row)?.micros)),
        TimestampTz => each_row(call, |row| moved_in(zone, starts[row], span(row)?)),
        TimestampNs => each_row(call, |row| {
            let (day, time) = (starts[row].div_euclid(NANOS_PER_DAY), starts[row].rem_euclid(NANOS_PER_DAY));
            timestamp(moved_day(day, span(row)?), span(row)?.micros)?.checked_mul(NANOS_PER_MICRO)?.checked_add(time)
        }),
        _ => each_row(call, |row| moved(starts[row], span(row)?)),
    }
}
