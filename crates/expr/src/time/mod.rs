//! What the functions and casts of dates and times share.

mod cursor;
pub(crate) mod infinity;
mod iso;
mod layout;
mod pattern;
mod read;
mod write;
mod zone;

use dunnart_vector::DataType;
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MICRO};

pub(crate) use iso::{parse_interval, parse_moment, parse_time};
pub(crate) use pattern::{Pattern, WEEKDAYS};
pub(crate) use zone::{TimeZone, ZoneNames};

/// A date or a timestamp.
pub(crate) fn is_point(ty: &DataType) -> bool {
    *ty == DataType::Date || ty.is_timestamp()
}

/// From 0 for Monday.
#[inline]
pub(crate) fn weekday(days: i64) -> i64 {
    (days + 3).rem_euclid(7)
}

#[inline]
pub(crate) fn new_year(year: i64) -> i64 {
    Civil { year, month: 1, day: 1 }.days()
}

/// From 1.
#[inline]
pub(crate) fn day_of_year(days: i64) -> i64 {
    days - new_year(Civil::from_days(days).year) + 1
}

/// The ISO year and week. A week belongs to the year that its Thursday is in.
#[inline]
pub(crate) fn iso_week(days: i64) -> (i64, i64) {
    let thursday = days - weekday(days) + 3;
    (Civil::from_days(thursday).year, (day_of_year(thursday) + 6) / 7)
}

/// The Monday on which an ISO year starts.
pub(crate) fn iso_new_year(year: i64) -> i64 {
    let fourth = new_year(year) + 3;
    fourth - weekday(fourth)
}

/// A timestamp as its day and the microseconds since midnight.
#[inline]
pub(crate) fn split(micros: i64) -> (i64, i64) {
    (micros.div_euclid(MICROS_PER_DAY), micros.rem_euclid(MICROS_PER_DAY))
}

#[inline]
pub(crate) fn timestamp(days: i64, micros: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(micros)).try_into().ok()
}

/// A day and a time as a calendar and a clock show them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    pub days: i64,
    /// Since midnight.
    pub nanos: i64,
    /// Where it was read, if that is told.
    pub zone: Option<TimeZone>,
}

impl Reading {
    /// Of a stored value that is not an instant, or an instant's local time.
    #[inline]
    pub fn of(value: i64, ty: &DataType) -> Self {
        let (days, nanos) = match ty {
            DataType::Date => (value, 0),
            DataType::Time => (0, value * NANOS_PER_MICRO),
            DataType::TimestampNs => (value.div_euclid(NANOS_PER_DAY), value.rem_euclid(NANOS_PER_DAY)),
            _ => (split(value).0, split(value).1 * NANOS_PER_MICRO),
        };
        Self { days, nanos, zone: None }
    }

    /// As a stored value. Only an instant heeds the zone, which is `home` unless it was told.
    #[inline]
    pub fn stored(self, ty: &DataType, home: TimeZone) -> Option<i64> {
        let micros = || timestamp(self.days, self.nanos / NANOS_PER_MICRO);
        match ty {
            DataType::Date => Some(self.days),
            DataType::Time => Some(self.nanos / NANOS_PER_MICRO),
            DataType::TimestampNs => {
                (i128::from(self.days) * i128::from(NANOS_PER_DAY) + i128::from(self.nanos)).try_into().ok()
            }
            DataType::TimestampTz => self.zone.unwrap_or(home).instant(micros()?),
            _ => micros(),
        }
    }
}
