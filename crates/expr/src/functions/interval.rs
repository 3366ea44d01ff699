//! Intervals: making them, and arithmetic with dates, times and timestamps.

use dunnart_vector::DataType::{self, Date, Float64, Int32, Int64, Time, Timestamp, TimestampNs, TimestampTz};
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY};
use dunnart_vector::{Interval, Result, Vector};

use super::arithmetic::{Operator, check_divisor};
use super::signature::{Signature, Signature::Overloads};
use super::{Function, Shorthand};
use crate::Expr;
use crate::call::Call;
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
const TIME_APART: Signature = Overloads(&[(&[Timestamp, Timestamp], SPAN), (&[TimestampTz, TimestampTz], SPAN)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("+", Overloads(&[(&[Date, Int32], Date), (&[Date, Int64], Date)]), |call| Operator::Add.run(call))
        .fallible()
        .cheap(),
    Function::new("-", DAYS_APART, |call| Operator::Subtract.run(call)).fails_if(|expr| expr.ty == Date).cheap(),
    Function::new("+", MOVED, |call| add(call, 1)).aliases(&["date_add"]).fallible(),
    Function::new("-", MOVED, |call| add(call, -1)).fallible(),
    Function::new("+", Overloads(&[(&[Date, Time], Timestamp)]), |call| {
        call.checked(|[date, time]| Some(date * DAY + time))
    })
    .fallible(),
    Function::new("-", TIME_APART, |call| {
        call.checked(|[end, start]| pack([0, (end - start) / DAY, (end - start) % DAY]))
    }),
    Function::new("-", Overloads(&[(&[SPAN], SPAN)]), |call| call.checked(|[span]| times(span, -1))).fallible(),
    Function::new("*", Overloads(&[(&[SPAN, Int64], SPAN)]), |call| call.checked(|[span, n]| times(span, n)))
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
            exchanged("+", args, |left, right| is_point(right) && (!is_point(left) || (left, right) == (&Time, &Date)))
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

fn is_point(ty: &DataType) -> bool {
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

fn times(packed: i128, factor: i128) -> Option<i128> {
    pack(parts(Interval::unpack(packed)).map(|part| part * factor))
}

fn count(call: &Call, unit: Unit) -> Result<Vector> {
    call.checked(|[count]| times(unit.length().pack(), count))
}

/// Too large for any type where the float is not finite.
pub(super) fn whole(value: f64) -> i128 {
    if value.is_nan() { i128::MAX } else { value.round() as i128 }
}

fn amount(call: &Call, unit: Unit) -> Result<Vector> {
    let amounts = call.args[0].floats();
    call.checked_rows(|row| pack([0, 0, whole(amounts[row] * unit.length().micros as f64)]))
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

/// Months go first, and keep the day of the month where it exists.
fn add(call: &Call, sign: i128) -> Result<Vector> {
    let ticks_per_micro = if *call.ty == TimestampNs { 1000 } else { 1 };
    let ticks_per_day = DAY * ticks_per_micro;
    call.checked(|[start, interval]| {
        let [months, days, micros] = parts(Interval::unpack(interval)).map(|part| part * sign);
        let (day, time) = match call.types[0] {
            DataType::Interval => {
                let start = parts(Interval::unpack(start));
                return pack([start[0] + months, start[1] + days, start[2] + micros]);
            }
            Time => return Some((start + micros).rem_euclid(DAY)),
            Date => (start, 0),
            _ => (start.div_euclid(ticks_per_day), start.rem_euclid(ticks_per_day)),
        };
        let day = if months == 0 { day } else { Civil::from_days(day as i64).plus_months(months as i64).days().into() };
        Some((day + days) * ticks_per_day + time + micros * ticks_per_micro)
    })
}
