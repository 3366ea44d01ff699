//! The proleptic Gregorian calendar, over the whole range of `DATE`.

use crate::DataType;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
pub const NANOS_PER_MICRO: i64 = 1000;
pub const NANOS_PER_SECOND: i64 = MICROS_PER_SECOND * NANOS_PER_MICRO;
pub const NANOS_PER_DAY: i64 = MICROS_PER_DAY * NANOS_PER_MICRO;

/// The Julian day of 1970-01-01.
pub const JULIAN_EPOCH: i64 = 2_440_588;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The calendar repeats every 400 years.
const DAYS_PER_CYCLE: i64 = 146_097;

/// From 0000-03-01 to 1970-01-01. Years that start in March end with their leap day, which keeps the sums regular.
const DAYS_BEFORE_EPOCH: i64 = 719_468;

/// The greatest stored value of a date or a timestamp stands for infinity, and its negative for the opposite.
#[inline]
fn infinity(ty: &DataType) -> Option<i64> {
    if *ty == DataType::Date { Some(i32::MAX.into()) } else { ty.is_timestamp().then_some(i64::MAX) }
}

#[inline]
pub fn infinity_name(value: i128, ty: &DataType) -> Option<&'static str> {
    let greatest = i128::from(infinity(ty)?);
    (value >= greatest || value <= -greatest).then_some(if value > 0 { "infinity" } else { "-infinity" })
}

/// Reads `infinity`, `-infinity` or `epoch`, as a date or a timestamp.
pub fn parse_special(text: &[u8], ty: &DataType) -> Option<i64> {
    let (infinity, (sign, word)) = (infinity(ty)?, text.strip_prefix(b"-").map_or((1, text), |word| (-1, word)));
    let is_infinite = word.eq_ignore_ascii_case(b"infinity") || word.eq_ignore_ascii_case(b"inf");
    if is_infinite { Some(sign * infinity) } else { text.eq_ignore_ascii_case(b"epoch").then_some(0) }
}

/// A day as people write it. The year before 1 is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Civil {
    /// From days since 1970-01-01.
    #[inline]
    pub fn from_days(days: i64) -> Self {
        // Counted in quarter days, centuries and the years within one have whole lengths.
        let quarters = 4 * (days + DAYS_BEFORE_EPOCH) + 3;
        let century = quarters.div_euclid(DAYS_PER_CYCLE);
        let quarters = quarters.rem_euclid(DAYS_PER_CYCLE) as u32 | 3;
        let (year, day_of_year) = (100 * century + i64::from(quarters / 1461), quarters % 1461 / 4);
        // From March on, every five months hold 153 days.
        let fifths = 5 * day_of_year + 2;
        let (month, day) = (i64::from(fifths / 153 + 3), i64::from(fifths % 153 / 5 + 1));
        let carry = i64::from(month > 12);
        Self { year: year + carry, month: month - 12 * carry, day }
    }

    /// Days since 1970-01-01.
    #[inline]
    pub fn days(self) -> i64 {
        let borrow = i64::from(self.month < 3);
        let (year, month) = (self.year - borrow, self.month - 3 + 12 * borrow);
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        365 * year + leap_days + (153 * month + 2) / 5 + self.day - 1 - DAYS_BEFORE_EPOCH
    }

    /// Days since 1970-01-01, if the day exists and a `DATE` holds it.
    #[inline]
    pub fn checked_days(self) -> Option<i32> {
        let is_plausible = i32::try_from(self.year).is_ok() && (1..=12).contains(&self.month);
        let exists = is_plausible && (1..=self.days_in_month()).contains(&self.day);
        exists.then(|| self.days().try_into().ok())?
    }

    #[inline]
    pub fn days_in_month(self) -> i64 {
        // Without branches, which the months of real data would defeat. Long and short alternate, anew from August.
        let is_leap = (self.year % 4 == 0) & ((self.year % 100 != 0) | (self.year % 400 == 0));
        30 + ((self.month + self.month / 8) & 1) - i64::from(self.month == 2) * (2 - i64::from(is_leap))
    }

    /// The same day of a later or earlier month, or that month's last.
    #[inline]
    pub fn plus_months(self, months: i64) -> Self {
        let months = 12 * self.year + self.month - 1 + months;
        let moved = Self { year: months.div_euclid(12), month: months.rem_euclid(12) + 1, day: self.day };
        Self { day: self.day.min(moved.days_in_month()), ..moved }
    }
}
