//! Reads dates and times by a pattern.

use dunnart_vector::calendar::{Civil, MONTHS};

use super::cursor::Cursor;
use super::pattern::{Field, Item};
use super::{Pattern, Reading, TimeZone, WEEKDAYS, iso_new_year, new_year, weekday};

const FIELDS: usize = Field::Second as usize + 1;

/// The most digits of each field, and its least and greatest value.
const LIMITS: [(u8, i16, i16); FIELDS] = {
    use Field::*;
    let mut limits = [(2, 0, 59); FIELDS];
    limits[Year as usize] = (4, 0, 9999);
    limits[IsoYear as usize] = (4, 0, 9999);
    limits[ShortYear as usize] = (2, 0, 99);
    limits[Quarter as usize] = (2, 1, 4);
    limits[Month as usize] = (2, 1, 12);
    limits[Day as usize] = (2, 1, 31);
    limits[DayOfYear as usize] = (3, 1, 366);
    limits[Weekday as usize] = (1, 0, 6);
    limits[IsoWeekday as usize] = (1, 1, 7);
    limits[IsoWeek as usize] = (2, 1, 53);
    limits[SundayWeek as usize] = (2, 0, 53);
    limits[MondayWeek as usize] = (2, 0, 53);
    limits[Hour as usize] = (2, 0, 23);
    limits[DialHour as usize] = (2, 1, 12);
    limits
};

/// What a text has told of each field. Negative where it has not.
struct Told([i16; FIELDS]);

impl Told {
    #[inline]
    fn get(&self, field: Field) -> Option<i64> {
        Some(self.0[field as usize].into()).filter(|value| *value >= 0)
    }

    /// A month or a day of the month outweighs every other way to name a day.
    #[inline]
    fn days(&self, pattern: &Pattern) -> Option<i64> {
        use Field::*;
        let short = || self.get(ShortYear).map(|year| pattern.pivot_year + (year - pattern.pivot_year).rem_euclid(100));
        let year = self.get(Year).or_else(short).unwrap_or(pattern.default_year);
        if self.get(Month).or(self.get(Day)).is_some() {
            let civil = Civil { year, month: self.get(Month).unwrap_or(1), day: self.get(Day).unwrap_or(1) };
            return civil.checked_days().map(i64::from);
        }
        // How far the day is into a week that starts so many days before Monday.
        let into_week = |lead: i64| self.get(IsoWeekday).or(self.get(Weekday)).map_or(0, |day| (day + 6 + lead) % 7);
        if self.get(IsoYear).or(self.get(IsoWeek)).is_some() {
            let start = iso_new_year(self.get(IsoYear).unwrap_or(year));
            return Some(start + 7 * (self.get(IsoWeek).unwrap_or(1) - 1) + into_week(0));
        }
        let start = new_year(year);
        if let Some((week, lead)) = self.get(MondayWeek).zip(Some(0)).or(self.get(SundayWeek).zip(Some(1))) {
            let first = start + (7 - weekday(start + lead)) % 7;
            return Some(first + 7 * (week - 1) + into_week(lead));
        }
        Some(start + self.get(DayOfYear).unwrap_or(1) - 1).filter(|&day| day < new_year(year + 1))
    }
}

impl Cursor<'_> {
    /// The place of the name that comes next.
    fn name(&mut self, names: &[&str], is_short: bool) -> Option<usize> {
        names.iter().position(|name| self.eat(if is_short { &name[..3] } else { name }))
    }
}

impl Pattern {
    /// `None` if the text does not match, or names a day that there is not. A space matches any run of them.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<Reading> {
        let laid_out = (self.layout.items == self.items.len()).then(|| self.read_laid_out(text));
        laid_out.flatten().or_else(|| self.read_items(text))
    }

    /// Reads the commonest texts quickly: those that end where the digits with fixed places do.
    #[inline]
    pub fn read_laid_out(&self, text: &[u8]) -> Option<Reading> {
        self.layout.read(text, self.default_year)
    }

    fn read_items(&self, text: &[u8]) -> Option<Reading> {
        let (mut cursor, mut told) = (Cursor(text.trim_ascii_start()), Told([-1; FIELDS]));
        let (mut nanos, mut zone, mut is_afternoon, mut is_in_spaces) = (0, None, None, true);
        for &item in &self.items {
            let was_in_spaces = std::mem::replace(&mut is_in_spaces, false);
            match item {
                Item::Byte(byte) if byte.is_ascii_whitespace() => {
                    (cursor.skip_spaces() || was_in_spaces).then_some(())?;
                    is_in_spaces = true;
                }
                Item::Byte(byte) => cursor.eat_byte(byte).then_some(())?,
                Item::Number(field, _) => {
                    let (digits, least, greatest) = LIMITS[field as usize];
                    let value = cursor.number(digits.into())? as i16;
                    told.0[field as usize] = (least..=greatest).contains(&value).then_some(value)?;
                }
                Item::Fraction(digits) => nanos = cursor.fraction(digits.into())?,
                Item::AnyFraction => nanos = if cursor.eat_byte(b'.') { cursor.fraction(9)? } else { 0 },
                Item::MonthName { is_short } => {
                    told.0[Field::Month as usize] = cursor.name(&MONTHS, is_short)? as i16 + 1
                }
                Item::WeekdayName { is_short } => {
                    told.0[Field::IsoWeekday as usize] = cursor.name(&WEEKDAYS, is_short)? as i16 + 1;
                }
                Item::Meridiem => is_afternoon = Some(cursor.name(&["AM", "PM"], false)? == 1),
                Item::Offset(style) if style.has_z && cursor.eat("Z") => zone = Some(TimeZone::UTC),
                Item::Offset(_) => zone = Some(TimeZone::Fixed(cursor.offset(2)?)),
                Item::ZoneName => zone = zone.or(Some(cursor.zone()?)),
            }
        }
        let hour = match (told.get(Field::DialHour).or(told.get(Field::Hour)).unwrap_or(0), is_afternoon) {
            (hour, None) => hour,
            (hour, Some(is_afternoon)) => (hour <= 12).then_some(hour % 12 + 12 * i64::from(is_afternoon))?,
        };
        let seconds = 3600 * hour + 60 * told.get(Field::Minute).unwrap_or(0) + told.get(Field::Second).unwrap_or(0);
        let reading = Reading { days: told.days(self)?, nanos: 1_000_000_000 * seconds + nanos, zone };
        cursor.0.trim_ascii_start().is_empty().then_some(reading)
    }
}
