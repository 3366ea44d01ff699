//! How far apart two moments are.

use dunnart_vector::DataType::{self, Boolean, Date, Float64, Int64, Text, Time, Timestamp, TimestampTz};
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY};
use dunnart_vector::{Interval, Result, Vector};

use super::{Step, each_row, floor_to, session_zone, total_months, with_step};
use crate::Expr;
use crate::call::Call;
use crate::functions::Function;
use crate::functions::interval::{intervals, negated};
use crate::functions::signature::{Resolution, Signature, Signature::*};
use crate::time::infinity::{finite_rows, null_if_infinite};
use crate::time::{TimeZone, iso_week, split};
use crate::unit::Unit;

const SPAN: DataType = DataType::Interval;
const COUNTED: Signature = Overloads(&[
    (&[Text, Timestamp, Timestamp], Int64),
    (&[Text, TimestampTz, TimestampTz], Int64),
    (&[Text, Time, Time], Int64),
]);
const APART: Signature = Overloads(&[(&[Timestamp, Timestamp], SPAN), (&[TimestampTz, TimestampTz], SPAN)]);

/// An instant and a timestamp meet as instants.
fn of_two(args: &[Expr], signature: Signature) -> Resolution {
    let has_instant = args.iter().any(|arg| arg.ty == TimestampTz);
    let widened = |ty: DataType| if has_instant && ty == Timestamp { TimestampTz } else { ty };
    Some(signature.resolve(args)?.map(|(parameters, ty)| (parameters.into_iter().map(widened).collect(), ty)))
}

const COUNTED_ALIKE: Signature = Computed(|args| of_two(args, COUNTED));

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    Function::new("date_diff", Computed(|args| with_step(args, COUNTED_ALIKE, true)), |call| {
        null_if_infinite(call, borders)
    })
    .aliases(&["datediff"])
    .fallible()
    .zoned(),
    Function::new("date_sub", Computed(|args| with_step(args, COUNTED_ALIKE, false)), |call| {
        null_if_infinite(call, wholes)
    })
    .aliases(&["datesub"])
    .fallible()
    .zoned(),
    Function::new("age", Computed(|args| of_two(args, APART)), |call| null_if_infinite(call, age)).fallible().zoned(),
    Function::new("-", Computed(|args| of_two(args, APART)), subtract).fallible().zoned(),
    Function::new(
        "months_between",
        Overloads(&[(&[Timestamp, Timestamp], Float64), (&[Timestamp, Timestamp, Boolean], Float64)]),
        |call| null_if_infinite(call, months_between),
    ),
];

/// How many borders of the unit lie between the two; but for weeks, how many times seven days.
fn borders(call: &Call) -> Result<Vector> {
    let (step, zone, starts, ends) = (Step::of(call)?, session_zone(call, 3)?, call.longs(1), call.longs(2));
    let (starts, ends) = (starts.as_slice(), ends.as_slice());
    if let Some(length) = step.micros() {
        let start_of = |moment: i64| {
            let offset = zone.offset(moment);
            floor_to(moment.checked_add(offset)?, length)?.checked_sub(offset)
        };
        return each_row(call, |row| Some(start_of(ends[row])?.checked_sub(start_of(starts[row])?)? / length));
    }
    let is_date = call.types[1] == Date;
    let day = |moment: i64| if is_date { Some(moment) } else { Some(split(zone.local(moment)?).0) };
    let year = |days| Civil::from_days(days).year;
    macro_rules! apart {
        ($count:expr) => {
            each_row(call, |row| Some(day(ends[row]).map($count)? - day(starts[row]).map($count)?))
        };
    }
    match step {
        Step::Unit(Unit::Day) => apart!(|days| days),
        Step::Unit(Unit::Week) => each_row(call, |row| Some((day(ends[row])? - day(starts[row])?) / 7)),
        Step::Unit(Unit::Month) => apart!(total_months),
        Step::Unit(Unit::Quarter) => apart!(|days| total_months(days).div_euclid(3)),
        Step::Unit(unit) => apart!(|days| year(days) / i64::from(unit.length().months / 12)),
        Step::IsoYear => apart!(|days| iso_week(days).0),
    }
}

/// How many whole units fit between the two.
fn wholes(call: &Call) -> Result<Vector> {
    let (step, zone, starts, ends) = (Step::of(call)?, session_zone(call, 3)?, call.longs(1), call.longs(2));
    let length = if let Step::Unit(unit) = step { unit } else { Unit::Year }.length();
    each_row(call, |row| {
        let (start, end, sign) =
            if starts[row] <= ends[row] { (starts[row], ends[row], 1) } else { (ends[row], starts[row], -1) };
        Some(
            sign * match length {
                Interval { months: 0, days: 0, micros } => end.checked_sub(start)? / micros,
                Interval { months: 0, days, .. } => i64::from(elapsed(start, end, zone)?.days / days),
                Interval { months, .. } => whole_months(zone.local(start)?, zone.local(end)?) / i64::from(months),
            },
        )
    })
}

/// A month is whole on its last day, even if that comes before the day on which it began.
fn whole_months(start: i64, end: i64) -> i64 {
    let ((start_day, start_time), (end_day, end_time)) = (split(start), split(end));
    let (from, to) = (Civil::from_days(start_day), Civil::from_days(end_day));
    let falls_short = (to.day, end_time) < (from.day.min(to.days_in_month()), start_time);
    (12 * (to.year - from.year) + to.month - from.month - i64::from(falls_short)).max(0)
}

/// Days of 24 hours, and the time that is left.
#[inline]
fn evenly_elapsed(start: i64, end: i64) -> Interval {
    let (micros, day) = (end.abs_diff(start), MICROS_PER_DAY as u64);
    Interval { months: 0, days: (micros / day) as i32, micros: (micros % day) as i64 }
}

/// Days by the zone's calendar, and the time that is left. `start` is not after `end`.
#[inline]
fn elapsed(start: i64, end: i64, zone: TimeZone) -> Option<Interval> {
    if let TimeZone::Fixed(_) = zone {
        return Some(evenly_elapsed(start, end));
    }
    let (local, offset) = (zone.local(start)?, zone.offset(start));
    let after = |days: i64| zone.instant_near(local.checked_add(days.checked_mul(MICROS_PER_DAY)?)?, offset);
    let most = end.checked_sub(start)? / MICROS_PER_DAY + 1;
    let days = (0..=most).rev().find(|&days| after(days).is_some_and(|reached| reached <= end))?;
    Some(Interval { months: 0, days: days as i32, micros: end - after(days)? })
}

/// `measure` is given the earlier moment first, and the sign is put right after.
fn signed_span(call: &Call, measure: impl Fn(i64, i64) -> Option<Interval>) -> Result<Vector> {
    let (ends, starts) = (call.longs(0), call.longs(1));
    let (ends, starts) = (ends.as_slice(), starts.as_slice());
    intervals(call, |row| {
        let span = measure(starts[row].min(ends[row]), starts[row].max(ends[row]))?;
        if starts[row] <= ends[row] { Some(span) } else { negated(span) }
    })
}

fn subtract(call: &Call) -> Result<Vector> {
    if let Some(finite) = (0..2).find_map(|at| finite_rows(&call.args[at], &call.types[at])) {
        return Err(call.invalid(finite.not().ones().next().unwrap_or(0), "an infinite timestamp"));
    }
    let zone = session_zone(call, 2)?;
    match zone {
        TimeZone::Fixed(_) => signed_span(call, |start, end| Some(evenly_elapsed(start, end))),
        _ => signed_span(call, |start, end| elapsed(start, end, zone)),
    }
}

/// Field by field. Days that are short are borrowed from the month of the earlier moment.
fn age(call: &Call) -> Result<Vector> {
    let zone = session_zone(call, 2)?;
    signed_span(call, |start, end| {
        let ((start_day, start_time), (end_day, end_time)) = (split(zone.local(start)?), split(zone.local(end)?));
        let (from, to) = (Civil::from_days(start_day), Civil::from_days(end_day));
        let (borrowed, micros) = split(end_time - start_time);
        let days = to.day - from.day + borrowed;
        let months = 12 * (to.year - from.year) + to.month - from.month - i64::from(days < 0);
        let days = if days < 0 { days + from.days_in_month() } else { days };
        // Within an hour that happens twice, the clock may show the later moment as the earlier.
        let is_reversed = months < 0;
        Some(if is_reversed {
            elapsed(start, end, zone)?
        } else {
            Interval { months: months as i32, days: days as i32, micros }
        })
    })
}

/// As in Spark: whole between the same or the last days of two months, and else in months of 31 days, to 8 places.
fn months_between(call: &Call) -> Result<Vector> {
    let (ends, starts, rounds) = (call.longs(0), call.longs(1), call.args.get(2).map(Vector::bools));
    let months = |row: usize| {
        let ((start_day, start_time), (end_day, end_time)) = (split(starts[row]), split(ends[row]));
        let (from, to) = (Civil::from_days(start_day), Civil::from_days(end_day));
        let whole = (12 * (to.year - from.year) + to.month - from.month) as f64;
        if from.day == to.day || (from.day == from.days_in_month() && to.day == to.days_in_month()) {
            return whole;
        }
        let seconds = (to.day - from.day) * 86_400 + end_time / 1_000_000 - start_time / 1_000_000;
        let months = whole + seconds as f64 / (31.0 * 86_400.0);
        if rounds.as_ref().is_none_or(|rounds| rounds.get(row)) { (months * 1e8).round() / 1e8 } else { months }
    };
    Ok((0..call.rows).map(months).collect::<Vec<_>>().into())
}
