//! One date, time or timestamp, in the usual spellings.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{NaiveTime, Timelike};
use dunnart_vector::calendar::{Civil, MONTHS, NANOS_PER_SECOND};

/// How `01/02/2024` is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    /// Since 1970.
    pub days: i32,
    /// Since midnight. `None` for a bare date.
    pub nanos: Option<i64>,
    /// Seconds ahead of UTC, if that is written.
    pub offset: Option<i64>,
}

impl Moment {
    /// With no `order`, only a date that starts with its year or names its month is read. A year of two digits is read
    /// only if `has_short_years`, as from 1969 to 2068.
    pub fn parse(text: &[u8], order: Option<DateOrder>, has_short_years: bool) -> Option<Self> {
        let mut cursor = Cursor(text);
        let days = cursor.date(order, has_short_years)?;
        if cursor.0.is_empty() {
            return Some(Self { days, nanos: None, offset: None });
        }
        cursor.one_of(b"Tt ,")?;
        cursor.skip_spaces();
        let nanos = Some(cursor.clock()?);
        cursor.skip_spaces();
        let offset = if cursor.0.is_empty() { None } else { Some(cursor.offset()?) };
        cursor.0.is_empty().then_some(Self { days, nanos, offset })
    }

    /// By a pattern of `strftime`.
    pub fn parse_as(text: &[u8], format: &str) -> Option<Self> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, str::from_utf8(text).ok()?, StrftimeItems::new(format)).ok()?;
        if parsed.day().is_none() && parsed.ordinal().is_none() {
            parsed.set_day(1).ok()?;
        }
        let nanos = |time: NaiveTime| {
            i64::from(time.num_seconds_from_midnight()) * NANOS_PER_SECOND + i64::from(time.nanosecond())
        };
        let time = if parsed.hour_mod_12().is_some() { Some(parsed.to_naive_time().ok()?) } else { None };
        let days = parsed.to_naive_date().ok()?.to_epoch_days();
        Some(Self { days, nanos: time.map(nanos), offset: parsed.offset().map(i64::from) })
    }

    /// Nanoseconds since 1970, in UTC if there is an offset.
    pub fn instant(self) -> i128 {
        let seconds = i128::from(self.days) * 86_400 - i128::from(self.offset.unwrap_or(0));
        seconds * i128::from(NANOS_PER_SECOND) + i128::from(self.nanos.unwrap_or(0))
    }
}

/// Nanoseconds since midnight.
pub fn parse_time(text: &[u8]) -> Option<i64> {
    let mut cursor = Cursor(text);
    cursor.clock().filter(|_| cursor.0.is_empty())
}

/// The text that is still to be read.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn one_of(&mut self, choices: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| choices.iter().any(|choice| choice == *first))?;
        self.0 = rest;
        Some(first)
    }

    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.0) = self.0.split_at(self.0.iter().take_while(|byte| belongs(byte)).count());
        run
    }

    fn skip_spaces(&mut self) {
        self.0 = self.0.trim_ascii_start();
    }

    /// A number of up to nine digits, and how many it has.
    fn number(&mut self) -> Option<(i64, usize)> {
        let digits = Some(self.run(u8::is_ascii_digit)).filter(|digits| (1..=9).contains(&digits.len()))?;
        Some((digits.iter().fold(0, |number, digit| 10 * number + i64::from(digit - b'0')), digits.len()))
    }

    fn digits(&mut self, counts: std::ops::RangeInclusive<usize>) -> Option<i64> {
        self.number().filter(|(_, count)| counts.contains(count)).map(|(number, _)| number)
    }

    fn month_name(&mut self) -> Option<i64> {
        let word = Some(self.run(u8::is_ascii_alphabetic)).filter(|word| word.len() >= 3)?;
        let is_named =
            |month: &&str| month.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        Some(MONTHS.iter().position(is_named)? as i64 + 1)
    }

    /// What stands between the parts of a date that names its month.
    fn gap(&mut self) -> Option<()> {
        (1..=2).contains(&self.run(|byte| b" -/.,".contains(byte)).len()).then_some(())
    }

    fn date(&mut self, order: Option<DateOrder>, has_short_years: bool) -> Option<i32> {
        let year = |cursor: &mut Self| match cursor.number()? {
            (year, 4) => Some(year),
            (year, 2) if has_short_years => Some(year + if year < 69 { 2000 } else { 1900 }),
            _ => None,
        };
        if self.0.first()?.is_ascii_alphabetic() {
            let (month, _, day, _) = (self.month_name()?, self.gap()?, self.digits(1..=2)?, self.gap()?);
            return Civil { year: year(self)?, month, day }.checked_days();
        }
        let (first, length) = self.number()?;
        if length <= 2 && self.0.get(1..3)?.iter().any(u8::is_ascii_alphabetic) {
            let (_, month, _) = (self.gap()?, self.month_name()?, self.gap()?);
            return Civil { year: year(self)?, month, day: first }.checked_days();
        }
        let separator = self.one_of(b"-/.")?;
        let (second, _) = (self.digits(1..=2)?, self.one_of(&[separator])?);
        match (length, order) {
            (4, _) => Civil { year: first, month: second, day: self.digits(1..=2)? },
            (1 | 2, Some(DateOrder::DayFirst)) => Civil { year: year(self)?, month: second, day: first },
            (1 | 2, Some(DateOrder::MonthFirst)) => Civil { year: year(self)?, month: first, day: second },
            _ => return None,
        }
        .checked_days()
    }

    /// `H:MM[:SS[.F]] [AM|PM]`, in nanoseconds.
    fn clock(&mut self) -> Option<i64> {
        let (mut hours, _, minutes) = (self.digits(1..=2)?, self.one_of(b":")?, self.digits(2..=2)?);
        let (mut seconds, mut nanos) = (0, 0);
        if self.one_of(b":").is_some() {
            seconds = self.digits(2..=2)?;
            if self.one_of(b".,").is_some() {
                nanos = self.number().map(|(fraction, length)| fraction * 10_i64.pow(9 - length as u32))?;
            }
        }
        if let [half @ (b'A' | b'a' | b'P' | b'p'), b'M' | b'm', rest @ ..] = self.0.trim_ascii_start() {
            hours = Some(hours).filter(|hours| (1..=12).contains(hours))? % 12 + 12 * i64::from(half | 0x20 == b'p');
            self.0 = rest;
        }
        let exists = hours < 24 && minutes < 60 && seconds < 60;
        exists.then_some((3600 * hours + 60 * minutes + seconds) * NANOS_PER_SECOND + nanos)
    }

    /// `Z`, `UTC`, `+01`, `+0130` or `+01:30`, in seconds.
    fn offset(&mut self) -> Option<i64> {
        let Some(sign) = self.one_of(b"+-") else {
            return matches!(self.run(u8::is_ascii_alphabetic), b"Z" | b"z" | b"UTC" | b"GMT").then_some(0);
        };
        let (hours, minutes) = match self.number()? {
            (both, 4) => (both / 100, both % 100),
            (hours, 2) => (hours, if self.one_of(b":").is_some() { self.digits(2..=2)? } else { 0 }),
            _ => return None,
        };
        (hours < 24 && minutes < 60).then_some((3600 * hours + 60 * minutes) * if sign == b'-' { -1 } else { 1 })
    }
}
