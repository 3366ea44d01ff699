//! Formats of dates and times. DuckDB's specifiers and Java's letters both become the same items.

use dunnart_vector::{Code, DataType, Error, Result};

use super::layout::Layout;

pub(crate) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    Year,
    /// Without its century.
    ShortYear,
    IsoYear,
    Quarter,
    Month,
    Day,
    DayOfYear,
    /// From 0 for Sunday.
    Weekday,
    /// From 1 for Monday.
    IsoWeekday,
    IsoWeek,
    /// The days before the first Sunday of a year are in week 0.
    SundayWeek,
    MondayWeek,
    Hour,
    /// From 1 to 12.
    DialHour,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Item {
    Byte(u8),
    /// Padded with zeros to a width.
    Number(Field, u8),
    /// So many digits of a second.
    Fraction(u8),
    /// A point and as many digits as it takes, unless the second is whole.
    AnyFraction,
    MonthName {
        is_short: bool,
    },
    WeekdayName {
        is_short: bool,
    },
    /// `AM` or `PM`.
    Meridiem,
    Offset(OffsetStyle),
    ZoneName,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct OffsetStyle {
    pub has_colon: bool,
    /// Even if they are zero.
    pub has_minutes: bool,
    /// Whether UTC is `Z`.
    pub has_z: bool,
}

pub(crate) struct Pattern {
    pub(super) items: Vec<Item>,
    pub(super) layout: Layout,
    /// The year of a text that names none.
    pub(super) default_year: i64,
    /// The first of the hundred years that two digits can name.
    pub(super) pivot_year: i64,
}

use Field::*;
use Item::*;

const DATE: &[Item] = &[Number(Year, 4), Byte(b'-'), Number(Month, 2), Byte(b'-'), Number(Day, 2)];
const TIME: &[Item] = &[Number(Hour, 2), Byte(b':'), Number(Minute, 2), Byte(b':'), Number(Second, 2)];
const SQL_OFFSET: Item = Offset(OffsetStyle { has_colon: true, has_minutes: false, has_z: false });

fn invalid(message: String) -> Error {
    Error::new(Code::InvalidArgument, message)
}

impl Pattern {
    fn of(items: Vec<Item>) -> Self {
        Self { layout: Layout::of(&items), items, default_year: 1900, pivot_year: 1969 }
    }

    /// How a cast writes a value of this type.
    pub fn of_cast(ty: &DataType) -> Self {
        Self::of(match ty {
            DataType::Date => DATE.to_vec(),
            DataType::Time => [TIME, &[AnyFraction]].concat(),
            DataType::TimestampTz => [DATE, &[Byte(b' ')], TIME, &[AnyFraction, SQL_OFFSET]].concat(),
            _ => [DATE, &[Byte(b' ')], TIME, &[AnyFraction]].concat(),
        })
    }

    /// As `strftime` takes it: `%Y-%m-%d`.
    pub fn from_specifiers(format: &str) -> Result<Self> {
        let (mut items, mut rest) = (Vec::new(), format);
        while let Some((plain, after)) = rest.split_once('%') {
            let specifier;
            (specifier, rest) = after.split_at(after.ceil_char_boundary(if after.starts_with('-') { 2 } else { 1 }));
            items.extend(plain.bytes().map(Byte));
            match specifier {
                "x" => items.extend(DATE),
                "X" | "T" => items.extend(TIME),
                "c" => items.extend([DATE, &[Byte(b' ')], TIME].concat()),
                _ => items.push(specified(specifier).ok_or_else(|| {
                    invalid(format!("the format {format:?} has the unknown specifier \"%{specifier}\""))
                        .with_hint("a date and time is '%Y-%m-%d %H:%M:%S', and a percent sign is '%%'")
                })?),
            }
        }
        items.extend(rest.bytes().map(Byte));
        Ok(Self::of(items))
    }

    /// As Spark takes it: `yyyy-MM-dd`.
    pub fn from_letters(format: &str) -> Result<Self> {
        let (mut items, mut rest, mut is_quoted) = (Vec::new(), format.as_bytes(), false);
        while let [first, later @ ..] = rest {
            let mut length = 1;
            match first {
                b'\'' if later.first() == Some(&b'\'') => {
                    items.push(Byte(b'\''));
                    length = 2;
                }
                b'\'' => is_quoted = !is_quoted,
                _ if is_quoted || !(first.is_ascii_alphabetic() || b"[]{}#".contains(first)) => {
                    items.push(Byte(*first))
                }
                _ => {
                    length += later.iter().take_while(|byte| *byte == first).count();
                    items.push(lettered(*first, length).ok_or_else(|| {
                        let letters = String::from_utf8_lossy(&rest[..length]);
                        invalid(format!("the pattern {format:?} has {letters:?}, which is not supported")).with_hint(
                            "a date and time is 'yyyy-MM-dd HH:mm:ss', and other letters go in single quotes",
                        )
                    })?);
                }
            }
            rest = &rest[length..];
        }
        if is_quoted {
            return Err(invalid(format!("the pattern {format:?} has a quote that is not closed")));
        }
        Ok(Self { default_year: 1970, pivot_year: 2000, ..Self::of(items) })
    }

    pub fn tells_zone(&self) -> bool {
        self.items.iter().any(|item| matches!(item, Offset(_) | ZoneName))
    }

    pub fn tells_nanoseconds(&self) -> bool {
        self.items.iter().any(|item| matches!(item, Fraction(7..)))
    }
}

fn specified(specifier: &str) -> Option<Item> {
    if let Some(padded @ ("d" | "m" | "y" | "H" | "I" | "M" | "S" | "j")) = specifier.strip_prefix('-')
        && let Some(Number(field, _)) = specified(padded)
    {
        return Some(Number(field, 1));
    }
    Some(match specifier {
        "Y" => Number(Year, 4),
        "y" => Number(ShortYear, 2),
        "G" => Number(IsoYear, 4),
        "m" => Number(Month, 2),
        "d" => Number(Day, 2),
        "j" => Number(DayOfYear, 3),
        "w" => Number(Weekday, 1),
        "u" => Number(IsoWeekday, 1),
        "V" => Number(IsoWeek, 2),
        "U" => Number(SundayWeek, 2),
        "W" => Number(MondayWeek, 2),
        "H" => Number(Hour, 2),
        "I" => Number(DialHour, 2),
        "M" => Number(Minute, 2),
        "S" => Number(Second, 2),
        "g" => Fraction(3),
        "f" => Fraction(6),
        "n" => Fraction(9),
        "b" | "h" | "B" => MonthName { is_short: specifier != "B" },
        "a" | "A" => WeekdayName { is_short: specifier == "a" },
        "p" => Meridiem,
        "z" => SQL_OFFSET,
        "Z" => ZoneName,
        "%" => Byte(b'%'),
        _ => return None,
    })
}

fn lettered(letter: u8, count: usize) -> Option<Item> {
    let width = u8::try_from(count).ok()?;
    Some(match (letter, width) {
        (b'y', 2) => Number(ShortYear, 2),
        (b'y', ..=6) => Number(Year, width),
        (b'Q' | b'q', ..=2) => Number(Quarter, width),
        (b'M' | b'L', ..=2) => Number(Month, width),
        (b'M' | b'L', ..=4) => MonthName { is_short: width == 3 },
        (b'd', ..=2) => Number(Day, width),
        (b'D', ..=3) => Number(DayOfYear, width),
        (b'E', ..=4) => WeekdayName { is_short: width < 4 },
        (b'H', ..=2) => Number(Hour, width),
        (b'h', ..=2) => Number(DialHour, width),
        (b'm', ..=2) => Number(Minute, width),
        (b's', ..=2) => Number(Second, width),
        (b'S', ..=9) => Fraction(width),
        (b'a', 1) => Meridiem,
        (b'V', 2) => ZoneName,
        (b'X' | b'x', ..=3) => {
            Offset(OffsetStyle { has_colon: width == 3, has_minutes: width > 1, has_z: letter == b'X' })
        }
        (b'Z', ..=3 | 5) => Offset(OffsetStyle { has_colon: width == 5, has_minutes: true, has_z: width == 5 }),
        _ => return None,
    })
}
