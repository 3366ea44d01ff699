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
use dunnart_vector::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_SECOND, NANOS_PER_DAY, NANOS_PER_MICRO};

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

/// Near it, floats are a unit apart, so that their low bits are integers.
const PIVOT: f64 = (3_u64 << 51) as f64;

/// The low bits of the floor of a quotient. It divides as floats, which vectorizes, so `value` has at most 51 bits.
#[inline(always)]
fn small_quotient(value: i64, divisor: i64) -> i32 {
    let value = f64::from_bits(PIVOT.to_bits().wrapping_add_signed(value)) - PIVOT;
    ((value / divisor as f64).floor() + PIVOT).to_bits() as i32
}

/// Without the twos that a day has as factors, a timestamp has 51 bits; then a quotient that is not whole is over a
/// ten-millionth from one that is, and rounding moves it by a tenth of that.
#[inline(always)]
pub(crate) fn day_of(micros: i64) -> i32 {
    const TWOS: u32 = MICROS_PER_DAY.trailing_zeros();
    small_quotient(micros >> TWOS, MICROS_PER_DAY >> TWOS)
}

/// The whole seconds since midnight.
#[inline(always)]
pub(crate) fn second_of_day(micros: i64) -> u32 {
    small_quotient(micros.wrapping_sub(i64::from(day_of(micros)).wrapping_mul(MICROS_PER_DAY)), MICROS_PER_SECOND)
        as u32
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
