//! Infers types. A guess is the set of readings that no value has ruled out, so it can only shrink, in any order.

use std::fmt::Debug;
use std::sync::Arc;

use chrono::format::StrftimeItems;
use dunnart_vector::{Code, DataType, Error, Result, Vector};

use super::moment::DateOrder::{self, DayFirst, MonthFirst};
use super::number::Marks;
use super::reading::Reading;

/// The narrowest come first. Text, which holds anything, is what is left when all are ruled out.
const CANDIDATES: [(DataType, Marks, Option<DateOrder>); 19] = {
    use DataType::*;
    [
        (Boolean, Marks::PLAIN, None),
        (Int64, Marks::PLAIN, None),
        (Int128, Marks::PLAIN, None),
        (Float64, Marks::PLAIN, None),
        (Int64, Marks::POINT, None),
        (Int64, Marks::COMMA, None),
        (Float64, Marks::POINT, None),
        (Float64, Marks::COMMA, None),
        (Time, Marks::PLAIN, None),
        (Date, Marks::PLAIN, None),
        (Timestamp, Marks::PLAIN, None),
        (TimestampNs, Marks::PLAIN, None),
        (TimestampTz, Marks::PLAIN, None),
        (Date, Marks::PLAIN, Some(DayFirst)),
        (Date, Marks::PLAIN, Some(MonthFirst)),
        (Timestamp, Marks::PLAIN, Some(DayFirst)),
        (Timestamp, Marks::PLAIN, Some(MonthFirst)),
        (TimestampTz, Marks::PLAIN, Some(DayFirst)),
        (TimestampTz, Marks::PLAIN, Some(MonthFirst)),
    ]
};

/// Sets of candidates, a bit for each.
const NUMBERS: u32 = 0b111_1111 << 1;
const DATES: u32 = 0b11_1111_1111 << 9;
const PLAIN_DOUBLE: u32 = 1 << 3;
const POINT: u32 = PLAIN_DOUBLE | 1 << 4 | 1 << 6;
const COMMA: u32 = 1 << 5 | 1 << 7;
const DAY_FIRST: u32 = 0b01_01_01 << 13;
const MONTH_FIRST: u32 = DAY_FIRST << 1;
/// Pairs of conventions that may read one text as different values.
const RIVALS: [[u32; 2]; 2] = [[POINT, COMMA], [DAY_FIRST, MONTH_FIRST]];

pub trait TimeZone: Debug + Send + Sync {
    /// The instant at which its clocks show `local`. Both are microseconds since 1970.
    fn instant(&self, local: i64) -> Option<i64>;
}

/// What the user has said of how values are spelt.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    pub decimal_point: Option<u8>,
    pub date_order: Option<DateOrder>,
    pub date_format: Option<Arc<str>>,
    pub timestamp_format: Option<Arc<str>>,
    /// That of an instant that is written with no offset. `None` is UTC.
    pub zone: Option<Arc<dyn TimeZone>>,
    /// Whether `1.234` may well be a thousand and more, as where fields are separated by semicolons.
    pub doubts_points: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guess(u32);

/// How a column is read. If there is a `rival`, nothing has yet told which of the two is right.
#[derive(Clone, Debug)]
pub struct Choice {
    pub reading: Reading,
    pub rival: Option<Reading>,
}

impl Spelling {
    /// A pattern of `strftime`, as DuckDB spells it.
    pub fn pattern(format: &str) -> Result<Arc<str>> {
        // The library's `%f` counts nanoseconds, where DuckDB's is a fraction.
        let pattern = format.replace(".%f", "%.f").replace(".%g", "%.f");
        if StrftimeItems::new(&pattern).parse().is_err() {
            let error = Error::new(Code::InvalidArgument, format!("{format:?} is not a pattern of strftime"));
            return Err(error.with_hint("write it as in '%d.%m.%Y %H:%M:%S'"));
        }
        Ok(pattern.into())
    }

    fn reading(&self, ty: DataType, marks: Marks, order: Option<DateOrder>, is_inferred: bool) -> Reading {
        let format = match ty {
            DataType::Date => self.date_format.clone(),
            _ if ty.is_timestamp() => self.timestamp_format.clone(),
            _ => None,
        };
        let zone = self.zone.clone().filter(|_| ty == DataType::TimestampTz);
        Reading { ty, marks, order, format, zone, is_inferred, has_short_years: self.date_order.is_some() }
    }

    /// For a format whose numbers have one spelling.
    pub(crate) fn plain_reading(&self, ty: DataType, is_inferred: bool) -> Reading {
        self.reading(ty, Marks::PLAIN, self.date_order, is_inferred)
    }

    fn candidate(&self, at: usize) -> Reading {
        let (ty, marks, order) = CANDIDATES[at].clone();
        self.reading(ty, marks, order, true)
    }

    /// The candidates that the user has not ruled out.
    fn allowed(&self) -> u32 {
        let points = self.decimal_point.map_or(0, |point| if point == b'.' { COMMA } else { POINT });
        let orders = self.date_order.map_or(0, |order| if order == DayFirst { MONTH_FIRST } else { DAY_FIRST });
        !(points | orders)
    }
}

impl Guess {
    /// No value has been seen.
    pub const OPEN: Self = Self((1 << CANDIDATES.len()) - 1);
    pub const TEXT: Self = Self(0);

    /// The guess once it has seen one more value.
    pub fn with(self, text: &[u8], spelling: &Spelling) -> Self {
        let text = text.trim_ascii();
        if text.is_empty() {
            return self;
        }
        let candidates = dunnart_kernels::ones((self.0 & spelling.allowed()).into());
        Self(candidates.filter(|&at| spelling.candidate(at).value(text).is_some()).fold(0, |set, at| set | 1 << at))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The guess once it has seen `cells`. Only values that the leading readings fail on are looked at singly.
    pub fn observe(mut self, cells: &Vector, spelling: &Spelling) -> Self {
        let strings = cells.strings();
        let mut values = (0..cells.len()).filter(|&row| cells.is_valid(row));
        while self == Self::OPEN {
            let Some(row) = values.next() else { return self };
            self = self.with(strings.get(row), spelling);
        }
        let misfit = |at: Option<usize>| Some((at?, spelling.candidate(at?).parse(cells).err()?));
        while let Some((at, row)) = self.leaders(spelling).into_iter().find_map(misfit) {
            self = Self(self.0 & !(1 << at)).with(strings.get(row), spelling);
        }
        self
    }

    /// As [`Self::observe`], for a column whose type is `declared`. Its values say only how that is spelt, and one that
    /// is wrong in any spelling says nothing.
    pub fn observe_as(self, declared: Option<&DataType>, cells: &Vector, spelling: &Spelling) -> Self {
        let Some(ty) = declared else { return self.observe(cells, spelling) };
        let family = Self(match ty {
            _ if *ty == DataType::Date || ty.is_timestamp() => DATES,
            _ if ty.is_numeric() => NUMBERS,
            _ => return Self::TEXT,
        });
        match self.observe(cells, spelling) {
            Self::OPEN => Self::OPEN,
            all if all.and(family) != Self::TEXT => all.and(family),
            _ => {
                let strings = cells.strings();
                let values = (0..cells.len()).filter(|&row| cells.is_valid(row)).map(|row| strings.get(row));
                values.fold(self.and(family), |guess, text| guess.unless_ended(text, spelling).unwrap_or(guess))
            }
        }
    }

    /// As [`Self::with`], or `None` if the value would leave nothing but text.
    pub fn unless_ended(self, text: &[u8], spelling: &Spelling) -> Option<Self> {
        Some(self.with(text, spelling)).filter(|&guess| guess != Self::TEXT)
    }

    /// The first candidate, and the first of the rival convention. What fits a given format is a date, digits or not.
    fn leaders(self, spelling: &Spelling) -> [Option<usize>; 2] {
        let has_format = spelling.date_format.is_some() || spelling.timestamp_format.is_some();
        let set = if has_format && self.0 & DATES != 0 { self.0 & DATES } else { self.0 };
        let first = |set: u32| (set != 0).then(|| set.trailing_zeros() as usize);
        let rivals =
            |at: usize| RIVALS.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|set| set >> at & 1 == 1)?]));
        [first(set), first(set).and_then(rivals).and_then(|rivals| first(set & rivals))]
    }

    /// How to read each column of one table, given its guess and any type that was declared for it. A column that could
    /// follow either of two conventions follows the one that the others are known to.
    pub fn choose(columns: &[(Self, Option<DataType>)], spelling: &Spelling) -> Vec<Choice> {
        let proven = columns.iter().fold(0, |proven, (guess, _)| match guess.leaders(spelling) {
            [Some(at), None] => proven | 1 << at,
            _ => proven,
        });
        let mut disproven = 0;
        for [a, b] in RIVALS {
            disproven |= if proven & b == 0 && proven & a != 0 { b } else { 0 };
            disproven |= if proven & a == 0 && proven & b != 0 { a } else { 0 };
        }
        let choose = |(guess, declared): &(Self, Option<DataType>)| {
            let leaders = match if *guess == Self::OPEN { [None; 2] } else { guess.leaders(spelling) } {
                [Some(at), rival @ Some(_)] if disproven >> at & 1 == 1 => [rival, None],
                [at, Some(rival)] if disproven >> rival & 1 == 1 => [at, None],
                [Some(at), _] if 1 << at == PLAIN_DOUBLE && !spelling.doubts_points => [Some(at), None],
                leaders => leaders,
            };
            let [reading, rival] = leaders.map(|at| at.map(|at| spelling.candidate(at)));
            let Some(ty) = declared else {
                let text = || spelling.reading(DataType::Text, Marks::PLAIN, None, true);
                return Choice { reading: reading.unwrap_or_else(text), rival };
            };
            // The values say only how the declared type is spelt.
            let of_type = |seen: Option<Reading>| {
                let marks = seen.as_ref().map_or(Marks::PLAIN, |seen| seen.marks);
                let marks = if spelling.decimal_point == Some(b',') { Marks::COMMA } else { marks };
                spelling.reading(ty.clone(), marks, spelling.date_order.or(seen.and_then(|seen| seen.order)), false)
            };
            let rival = rival.filter(|_| *ty != DataType::Text).map(|rival| of_type(Some(rival)));
            Choice { reading: of_type(reading), rival }
        };
        columns.iter().map(choose).collect()
    }
}
