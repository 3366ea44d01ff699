//! Cutting a moment back to the start of its unit, or of its bucket.

use dunnart_vector::DataType::{self, Date, Text, Time, Timestamp, TimestampTz};
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY};
use dunnart_vector::{Interval, Result, Vector};

use super::{Step, each_row, floor_to, month_start, session_zone, total_months, with_step};
use crate::call::Call;
use crate::functions::Function;
use crate::functions::interval::{Intervals, moved, negated};
use crate::functions::signature::{Signature, Signature::*};
use crate::time::infinity::{finite_rows, keeping_infinite};
use crate::time::{TimeZone, ZoneNames, iso_new_year, iso_week, new_year, split, timestamp, weekday};
use crate::unit::Unit;

const SPAN: DataType = DataType::Interval;
const TRUNCATION: Signature =
    Overloads(&[(&[Text, Timestamp], Timestamp), (&[Text, TimestampTz], TimestampTz), (&[Text, SPAN], SPAN)]);
const BUCKETS: Signature = Overloads(&[
    (&[SPAN, Timestamp], Timestamp),
    (&[SPAN, Timestamp, Timestamp], Timestamp),
    (&[SPAN, Timestamp, SPAN], Timestamp),
    (&[SPAN, Date], Date),
    (&[SPAN, Date, Date], Date),
    (&[SPAN, Date, SPAN], Date),
    (&[SPAN, TimestampTz], TimestampTz),
    (&[SPAN, TimestampTz, TimestampTz], TimestampTz),
    (&[SPAN, TimestampTz, SPAN], TimestampTz),
    (&[SPAN, TimestampTz, Text], TimestampTz),
    (&[SPAN, Time], Time),
    (&[SPAN, Time, Time], Time),
    (&[SPAN, Time, SPAN], Time),
]);

pub(in crate::functions) static FUNCTIONS: &[Function] = &[
    Function::new("date_trunc", Computed(|args| with_step(args, TRUNCATION, true)), |call| {
        keeping_infinite(call, 1, truncate)
    })
    .aliases(&["datetrunc"])
    .fallible()
    .zoned(),
    Function::new("time_bucket", BUCKETS, |call| keeping_infinite(call, 1, bucket)).fallible(),
];

impl Step {
    /// For a step of whole days: the first day of the one that holds this day.
    #[inline]
    fn start(self, days: i64) -> i64 {
        let Self::Unit(unit) = self else { return iso_new_year(iso_week(days).0) };
        match (unit, i64::from(unit.length().months)) {
            (Unit::Week, _) => days - weekday(days),
            (_, 0) => days,
            (_, months @ ..12) => month_start(total_months(days).div_euclid(months) * months),
            (_, months) => new_year(Civil::from_days(days).year / (months / 12) * (months / 12)),
        }
    }
}

fn truncate(call: &Call) -> Result<Vector> {
    let (step, zone) = (Step::of(call)?, session_zone(call, 2)?);
    if *call.ty == SPAN {
        let (spans, unit) =
            (Intervals::new(&call.args[1]), if let Step::Unit(unit) = step { unit } else { Unit::Year });
        return call.checked_rows(|row| Some(truncate_interval(spans.get(row), unit.length()).pack()));
    }
    let values = call.longs(1);
    let values = values.as_slice();
    match step.micros() {
        _ if call.types[1] == Date => each_row(call, |row| timestamp(step.start(values[row]), 0)),
        Some(length) if zone.is_utc() => each_row(call, |row| floor_to(values[row], length)),
        // An hour that happens twice stays two hours.
        Some(length) => each_row(call, |row| {
            let offset = zone.offset(values[row]);
            zone.instant_near(floor_to(values[row].checked_add(offset)?, length)?, offset)
        }),
        None => each_row(call, |row| zone.instant(timestamp(step.start(split(zone.local(values[row])?).0), 0)?)),
    }
}

fn truncate_interval(Interval { months, days, micros }: Interval, unit: Interval) -> Interval {
    match unit {
        Interval { months: 0, days: 0, .. } => Interval { months, days, micros: micros - micros % unit.micros },
        Interval { months: 0, .. } => Interval { months, days: days - days % unit.days, micros: 0 },
        _ => Interval { months: months - months % unit.months, days: 0, micros: 0 },
    }
}

/// Buckets of months start from January 2000, and others from the Monday of its first week.
const ORIGIN_MONTH: i64 = 12 * 2000;
const ORIGIN: i64 = 10_959 * MICROS_PER_DAY;

#[inline]
fn bucket_start(width: Interval, moment: i64, origin: Option<i64>) -> Option<i64> {
    if width.months == 0 {
        let length = timestamp(width.days.into(), width.micros)?;
        let origin = origin.unwrap_or(ORIGIN);
        return floor_to(moment.checked_sub(origin)?, length)?.checked_add(origin);
    }
    let (months, origin) = (total_months(split(moment).0), origin.map_or(ORIGIN_MONTH, |at| total_months(split(at).0)));
    timestamp(month_start(months - (months - origin).rem_euclid(width.months.into())), 0)
}

/// The third argument is an origin, an offset or a zone. As in DuckDB, without a zone the buckets are those of UTC.
fn bucket(call: &Call) -> Result<Vector> {
    let widths = Intervals::new(&call.args[0]);
    let is_unfit = |Interval { months, days, micros }| match months {
        0 => timestamp(days.into(), micros).is_none_or(|length| length <= 0),
        _ => months < 0 || days != 0 || micros != 0,
    };
    if let Some(row) = (0..widths.distinct_rows()).find(|&row| is_unfit(widths.get(row))) {
        return Err(call.invalid(row, "a width that is not positive, or that mixes months with days or time,"));
    }
    let scale = if *call.ty == Date { MICROS_PER_DAY } else { 1 };
    let values = call.longs(1);
    let moment = |row: usize| values[row].checked_mul(scale);
    let stored = |micros: i64| match call.ty {
        Date => split(micros).0,
        Time => split(micros).1,
        _ => micros,
    };
    match call.types.get(2) {
        None => each_row(call, |row| bucket_start(widths.get(row), moment(row)?, None).map(stored)),
        Some(DataType::Interval) => {
            let offsets = Intervals::new(&call.args[2]);
            each_row(call, |row| {
                let shifted = moved(moment(row)?, negated(offsets.get(row))?)?;
                moved(bucket_start(widths.get(row), shifted, None)?, offsets.get(row)).map(stored)
            })
        }
        Some(Text) => {
            let zones = ZoneNames::new(&call.args[2])?;
            each_row(call, |row| local_bucket_start(widths.get(row), values[row], zones.get(row)))
        }
        Some(ty) => {
            let (origins, finite) = (call.longs(2), finite_rows(&call.args[2], ty));
            let origin =
                |row: usize| if finite.as_ref().is_none_or(|finite| finite.get(row)) { origins[row] } else { 0 };
            let starts = each_row(call, |row| {
                bucket_start(widths.get(row), moment(row)?, Some(origin(row).checked_mul(scale)?)).map(stored)
            });
            Ok(starts?.and_valid(finite))
        }
    }
}

/// Days and months follow the zone's calendar. Hours are all equally long, from its midnight at the origin.
fn local_bucket_start(width: Interval, instant: i64, zone: TimeZone) -> Option<i64> {
    if width.micros != 0 {
        return bucket_start(width, instant, Some(zone.instant(ORIGIN)?));
    }
    zone.instant(bucket_start(width, zone.local(instant)?, None)?)
}
