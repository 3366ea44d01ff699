//! Writes dates and times by a pattern.

use dunnart_vector::calendar::{Civil, MICROS_PER_SECOND, MONTHS};
use dunnart_vector::{DataType, Result, Strings, StringsBuilder};

use super::pattern::{Field, Item};
use super::{Pattern, Reading, TimeZone, WEEKDAYS, day_of_year, iso_week, weekday};

/// What the items of a pattern ask of one value.
struct Parts {
    days: i64,
    civil: Civil,
    /// Since midnight.
    seconds: u32,
    nanos: u32,
    offset: i64,
}

impl Pattern {
    /// An instant is shown as it is in `zone`. With `eras`, years are written as casts do: 0 is `0001 (BC)`.
    pub fn write_all(&self, values: &[i64], ty: &DataType, zone: TimeZone, eras: bool) -> Result<Strings> {
        const USUAL_ITEM_BYTES: usize = 2;
        let size = values.len().saturating_mul(USUAL_ITEM_BYTES * self.items.len());
        StringsBuilder::default().check_room(size / USUAL_ITEM_BYTES)?;
        let (mut texts, zone) =
            (StringsBuilder::with_capacity(values.len(), size), (*ty == DataType::TimestampTz).then_some(zone));
        for &value in values {
            let offset = zone.map_or(0, |zone| zone.offset(value));
            let Reading { days, nanos, .. } = Reading::of(value.saturating_add(offset), ty);
            let (seconds, nanos) = ((nanos as u64 / 1_000_000_000) as u32, (nanos as u64 % 1_000_000_000) as u32);
            let mut parts = Parts { days, civil: Civil::from_days(days), seconds, nanos, offset };
            let is_ancient = eras && parts.civil.year < 1;
            if is_ancient {
                parts.civil.year = 1 - parts.civil.year;
            }
            texts.push_with(|out| {
                let is_laid_out = !is_ancient && (0..10_000).contains(&parts.civil.year);
                if is_laid_out {
                    self.layout.write(out, parts.civil, seconds);
                }
                for &item in &self.items[if is_laid_out { self.layout.items } else { 0 }..] {
                    write(out, item, &parts, zone);
                    if is_ancient && item == Item::Number(Field::Day, 2) {
                        out.extend_from_slice(b" (BC)");
                    }
                }
            });
        }
        texts.finish()
    }
}

#[inline]
fn write(out: &mut Vec<u8>, item: Item, parts: &Parts, zone: Option<TimeZone>) {
    let mut name = |name: &str, is_short| match name.as_bytes() {
        [a, b, c, ..] if is_short => out.extend([a, b, c]),
        whole => out.extend_from_slice(whole),
    };
    match item {
        Item::MonthName { is_short } => name(MONTHS[parts.civil.month as usize - 1], is_short),
        Item::WeekdayName { is_short } => name(WEEKDAYS[weekday(parts.days) as usize], is_short),
        Item::Meridiem => name(if parts.seconds < 12 * 3600 { "AM" } else { "PM" }, false),
        Item::Byte(byte) => out.push(byte),
        Item::Number(field, width) => padded(out, parts.get(field), width),
        Item::Fraction(digits) => out.extend_from_slice(&nine_digits(parts.nanos)[..digits.into()]),
        Item::AnyFraction if parts.nanos == 0 => {}
        Item::AnyFraction => {
            out.push(b'.');
            out.extend_from_slice(&nine_digits(parts.nanos));
            while out.pop_if(|digit| *digit == b'0').is_some() {}
        }
        Item::Offset(style) if style.has_z && parts.offset == 0 => out.push(b'Z'),
        Item::Offset(style) => {
            write_offset(out, parts.offset, if style.has_colon { b":" } else { b"" }, style.has_minutes)
        }
        Item::ZoneName => zone.into_iter().for_each(|zone| zone.write_name(out)),
    }
}

impl Parts {
    #[inline]
    fn get(&self, field: Field) -> i64 {
        let (Civil { year, month, day }, days) = (self.civil, self.days);
        match field {
            Field::Year => year,
            Field::ShortYear => year.abs() % 100,
            Field::IsoYear => iso_week(days).0,
            Field::Quarter => (month + 2) / 3,
            Field::Month => month,
            Field::Day => day,
            Field::DayOfYear => day_of_year(days),
            Field::Weekday => weekday(days + 1),
            Field::IsoWeekday => weekday(days) + 1,
            Field::IsoWeek => iso_week(days).1,
            Field::SundayWeek => (day_of_year(days) + 6 - weekday(days + 1)) / 7,
            Field::MondayWeek => (day_of_year(days) + 6 - weekday(days)) / 7,
            Field::Hour => (self.seconds / 3600).into(),
            Field::DialHour => ((self.seconds / 3600 + 11) % 12 + 1).into(),
            Field::Minute => (self.seconds / 60 % 60).into(),
            Field::Second => (self.seconds % 60).into(),
        }
    }
}

#[inline]
pub(super) fn two_digits(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

#[inline]
fn nine_digits(value: u32) -> [u8; 9] {
    let [[b, c], [d, e], [f, g], [h, i]] = [1_000_000, 10_000, 100, 1].map(|unit| two_digits(value / unit % 100));
    [b'0' + (value / 100_000_000) as u8, b, c, d, e, f, g, h, i]
}

/// A negative number is not padded.
#[inline]
fn padded(out: &mut Vec<u8>, value: i64, width: u8) {
    match (value, width) {
        (0..100, 2) => out.extend_from_slice(&two_digits(value as u32)),
        (0..10_000, 4) => {
            out.extend_from_slice([two_digits(value as u32 / 100), two_digits(value as u32 % 100)].as_flattened())
        }
        _ => {
            out.extend((value < 0).then_some(b'-'));
            let size = value.unsigned_abs() as u32;
            let digits =
                (size.checked_ilog10().unwrap_or(0) as usize + 1).max(if value < 0 { 1 } else { width.into() });
            out.extend_from_slice(&nine_digits(size)[9 - digits..]);
        }
    }
}

/// Seconds are shown only where there are some, and so are minutes unless they are asked for.
pub(super) fn write_offset(out: &mut Vec<u8>, micros: i64, separator: &[u8], has_minutes: bool) {
    let seconds = (micros / MICROS_PER_SECOND).unsigned_abs() as u32;
    out.push(if micros < 0 { b'-' } else { b'+' });
    out.extend(two_digits(seconds / 3600));
    for (value, is_shown) in
        [(seconds / 60 % 60, has_minutes || !seconds.is_multiple_of(3600)), (seconds % 60, !seconds.is_multiple_of(60))]
    {
        if is_shown {
            out.extend(separator.iter().copied().chain(two_digits(value)));
        }
    }
}
