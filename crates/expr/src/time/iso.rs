//! Reads dates, times, timestamps and intervals as casts do: in ISO 8601, loosely.

use dunnart_vector::Interval;
use dunnart_vector::calendar::{
    Civil, MICROS_PER_DAY, MICROS_PER_SECOND, NANOS_PER_DAY, NANOS_PER_MICRO, NANOS_PER_SECOND,
};

use super::cursor::Cursor;
use super::{Reading, TimeZone};
use crate::cast::divide_rounded;
use crate::unit::{DAYS_PER_MONTH, Unit};

impl Cursor<'_> {
    #[inline]
    fn date(&mut self) -> Option<i32> {
        // ISO 8601 writes a plus before a year past 9999, and so do our results.
        let sign = if !self.eat_byte(b'+') && self.eat_byte(b'-') { -1 } else { 1 };
        let year = sign * self.number(7)?;
        let separator = [b'-', b'/', b' '].into_iter().find(|&separator| self.eat_byte(separator))?;
        let month = self.number(2)?;
        let day = self.eat_byte(separator).then(|| self.number(2))??;
        let year = if self.eat(" (BC)") { 1 - year } else { year };
        Civil { year, month, day }.checked_days()
    }

    /// `H:M[:S[.F]]` as seconds and nanoseconds, with any number of hours.
    #[inline]
    fn clock(&mut self) -> Option<(i64, i64)> {
        let hours = self.number(9)?;
        let minutes = self.eat_byte(b':').then(|| self.number(2))??;
        let seconds = if self.eat_byte(b':') { self.number(2)? } else { 0 };
        let mut nanos = 0;
        if self.eat_byte(b'.') {
            nanos = self.fraction(9).unwrap_or(0);
            self.take(u8::is_ascii_digit);
        }
        (minutes < 60 && seconds < 60).then_some((3600 * hours + 60 * minutes + seconds, nanos))
    }

    /// A time of day, and its offset or zone. Nothing may follow.
    #[inline]
    fn time_to_end(&mut self, days: i64) -> Option<Reading> {
        let (seconds, nanos) = self.clock()?;
        let nanos =
            seconds.checked_mul(NANOS_PER_SECOND)?.checked_add(nanos).filter(|nanos| *nanos <= NANOS_PER_DAY)?;
        self.skip_spaces();
        let zone = match self.0.first() {
            None => None,
            Some(b'+' | b'-') => Some(TimeZone::Fixed(self.offset(2)?)),
            Some(_) => Some(self.zone()?),
        };
        self.is_done().then_some(Reading { days, nanos, zone })
    }

    /// A decimal number in millionths, so that a fraction can spill into the next smaller part.
    fn count(&mut self) -> Option<i128> {
        let sign = if self.eat_byte(b'-') { -1 } else { 1 };
        let digits = self.take(u8::is_ascii_digit);
        let whole = if digits.is_empty() { None } else { Some(str::from_utf8(digits).ok()?.parse::<i64>().ok()?) };
        let nanos = if self.eat_byte(b'.') { self.fraction(9) } else { None };
        self.take(u8::is_ascii_digit);
        whole.or(nanos)?;
        Some(sign * (i128::from(whole.unwrap_or(0)) * ONE + divide_rounded(nanos.unwrap_or(0).into(), 1000)))
    }
}

#[inline]
pub(crate) fn parse_moment(text: &[u8]) -> Option<Reading> {
    let mut cursor = Cursor(text);
    let days = cursor.date()?.into();
    if cursor.is_done() {
        return Some(Reading { days, ..Reading::default() });
    }
    (cursor.eat("T") | cursor.skip_spaces()).then(|| cursor.time_to_end(days))?
}

pub(crate) fn parse_time(text: &[u8]) -> Option<Reading> {
    Cursor(text).time_to_end(0).or_else(|| parse_moment(text))
}

const ONE: i128 = 1_000_000;

/// An interval that is being added up.
#[derive(Default)]
struct Total {
    months: i128,
    days: i128,
    micros: i128,
}

impl Total {
    fn add(&mut self, millionths: i128, unit: Unit) {
        let length = unit.length();
        let exact_months = millionths * i128::from(length.months);
        let spilled = if unit <= Unit::Quarter { exact_months % ONE * i128::from(DAYS_PER_MONTH) } else { 0 };
        let exact_days = millionths * i128::from(length.days) + spilled;
        let spilled = exact_days % ONE * i128::from(MICROS_PER_DAY);
        self.months += if unit <= Unit::Quarter { exact_months / ONE } else { divide_rounded(exact_months, ONE) };
        self.days += exact_days / ONE;
        self.micros += divide_rounded(millionths * i128::from(length.micros) + spilled, ONE);
    }

    fn signed(self, sign: i128) -> Option<Interval> {
        let (months, days) = ((sign * self.months).try_into().ok()?, (sign * self.days).try_into().ok()?);
        Some(Interval { months, days, micros: (sign * self.micros).try_into().ok()? })
    }
}

pub(crate) fn parse_interval(text: &[u8]) -> Option<Interval> {
    let mut cursor = Cursor(text);
    let sign = if cursor.eat_byte(b'-') { -1 } else { 1 };
    if cursor.eat("P") { iso_duration(cursor)?.signed(sign) } else { interval_in_words(Cursor(text)) }
}

/// Reads what follows the `P` of `P1Y2M3DT4H5M6.5S`.
fn iso_duration(mut cursor: Cursor) -> Option<Total> {
    const OF_DATE: &[(&str, Unit)] = &[("Y", Unit::Year), ("M", Unit::Month), ("W", Unit::Week), ("D", Unit::Day)];
    const OF_TIME: &[(&str, Unit)] = &[("H", Unit::Hour), ("M", Unit::Minute), ("S", Unit::Second)];
    let (mut total, mut units) = (Total::default(), OF_DATE);
    loop {
        if cursor.eat("T") {
            units = OF_TIME;
        }
        let count = cursor.count()?;
        total.add(count, units.iter().find(|(letter, _)| cursor.eat(letter))?.1);
        if cursor.is_done() {
            return Some(total);
        }
    }
}

/// Reads `1 year 2.5 days 03:00:00`, with an optional `ago`. A bare number counts seconds.
fn interval_in_words(mut cursor: Cursor) -> Option<Interval> {
    let mut total = Total::default();
    cursor.eat_byte(b'@');
    cursor.skip_spaces();
    loop {
        let mut ahead = cursor;
        let sign = if ahead.eat_byte(b'-') { -1 } else { 1 };
        if let Some((seconds, nanos)) = ahead.clock() {
            total.micros += sign * i128::from(seconds * MICROS_PER_SECOND + nanos / NANOS_PER_MICRO);
            cursor = ahead;
        } else {
            let count = cursor.count()?;
            cursor.skip_spaces();
            let is_bare = cursor.is_done();
            let name = str::from_utf8(cursor.take(u8::is_ascii_alphabetic)).ok()?;
            total.add(count, if is_bare { Unit::Second } else { Unit::named(name)? });
        }
        cursor.skip_spaces();
        let is_past = cursor.eat("ago");
        if is_past || cursor.is_done() {
            return cursor.is_done().then(|| total.signed(if is_past { -1 } else { 1 }))?;
        }
    }
}
