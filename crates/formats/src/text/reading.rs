//! Turns a column of text into values of one type. Kernels read the commonest spellings, and the rest is read singly.

use std::sync::Arc;

use dunnart_kernels::{self as kernels, Texts, UNREAD};
use dunnart_vector::calendar::{MICROS_PER_DAY, MICROS_PER_SECOND, parse_special};
use dunnart_vector::{Bounds, DataType, Ints, Mask, Storage, Strings, Value, Vector};

use super::guess::TimeZone;
use super::moment::{DateOrder, Moment, parse_time};
use super::number::{Marks, Number, is_identifier, respelt};

/// A type, and how its values are spelt.
#[derive(Clone, Debug)]
pub struct Reading {
    pub ty: DataType,
    pub marks: Marks,
    pub order: Option<DateOrder>,
    /// A pattern of `strftime`, in place of the usual spellings.
    pub format: Option<Arc<str>>,
    pub zone: Option<Arc<dyn TimeZone>>,
    /// Nobody asked for the type, so it takes only values that lose nothing by it.
    pub is_inferred: bool,
    pub has_short_years: bool,
}

impl Reading {
    pub fn can_give(ty: &DataType) -> bool {
        use DataType::*;
        !matches!(ty, Null | Interval | Binary | List(_) | Struct(_) | Map(..))
    }

    /// `cells` are flat text. Unless the type is text too, a blank one is null.
    ///
    /// Fails with the first row that does not fit.
    pub fn parse(&self, cells: &Vector) -> Result<Vector, usize> {
        let column = Cells { strings: cells.strings(), cells };
        let Strings { spans, bytes } = &column.strings;
        let texts = Texts { bytes, starts: spans.starts(), ends: spans.ends() };
        match self.ty.storage() {
            Storage::Bool => {
                let mut values = vec![false; cells.len()];
                let valid = column.mend(&mut values, Mask::filled(true, cells.len()), |text| self.boolean(text))?;
                Ok(Vector::from(Mask::test(&values, |value| value)).and_valid(valid))
            }
            Storage::Float => {
                let is_double = self.ty == DataType::Float64;
                let mut values = if is_double { texts.floats(self.marks.point) } else { vec![f64::NAN; cells.len()] };
                let unread = Mask::test(&values, f64::is_nan);
                let valid = column.mend(&mut values, unread, |text| self.float(text))?;
                Ok(Vector::from(values).and_valid(valid))
            }
            Storage::Int => self.integers(&column, texts),
            _ => Ok(cells.clone()),
        }
    }

    /// One value, from text that is trimmed and not empty.
    pub fn value(&self, text: &[u8]) -> Option<Value> {
        match self.ty.storage() {
            Storage::Bool => self.boolean(text).map(Value::Bool),
            Storage::Float => self.float(text).map(Value::Float),
            Storage::Int => self.stored(text).map(Value::Int),
            _ => Some(Value::Bytes(text.into())),
        }
    }

    fn integers(&self, column: &Cells, texts: Texts) -> Result<Vector, usize> {
        let mut values = match self.ty {
            _ if self.format.is_some() => vec![UNREAD; texts.ends.len()],
            DataType::Decimal { scale, .. } => texts.decimals(self.marks.point, scale),
            DataType::Date => texts.dates(),
            DataType::Time => {
                kernels::map(&texts.clocks(), |at| if at == UNREAD { at } else { at * MICROS_PER_SECOND })
            }
            DataType::Timestamp | DataType::TimestampTz => timestamps(texts, self.ty == DataType::TimestampTz),
            DataType::TimestampNs => vec![UNREAD; texts.ends.len()],
            _ => texts.integers(),
        };
        let Bounds { min: least, max: greatest } =
            self.ty.bounds().expect("a type that is held as integers has a range");
        let (low, high) = (least.max((UNREAD + 1).into()) as i64, greatest.min(i64::MAX.into()) as i64);
        let bounds = Bounds::of(&values);
        if column.cells.validity().is_none() && Bounds::new(low.into(), high.into()).contains(bounds) {
            return Ok(Ints::new(values, bounds).with_width(bounds.width()).into());
        }
        let unread = Mask::from_words(kernels::test_range(&values, low, high), values.len()).not();
        if greatest > i128::from(i64::MAX) {
            let mut values: Vec<i128> = kernels::convert(&values);
            let valid = column.mend(&mut values, unread, |text| self.stored(text))?;
            return Ok(Vector::from(Ints::narrow(values)).and_valid(valid));
        }
        let valid = column.mend(&mut values, unread, |text| Some(self.stored(text)? as i64))?;
        Ok(Vector::from(Ints::narrow(values)).and_valid(valid))
    }

    fn boolean(&self, text: &[u8]) -> Option<bool> {
        const PAIRS: [[&str; 2]; 5] = [["false", "true"], ["no", "yes"], ["f", "t"], ["n", "y"], ["0", "1"]];
        // Single letters, and Norway, are more often something else.
        let pairs = if self.is_inferred { &PAIRS[..if text == b"NO" { 1 } else { 2 }] } else { &PAIRS };
        Some(pairs.as_flattened().iter().position(|word| word.as_bytes().eq_ignore_ascii_case(text))? % 2 == 1)
    }

    fn number<'a>(&self, text: &'a [u8]) -> Option<Number<'a>> {
        let text = respelt(text);
        if self.is_inferred && is_identifier(&text) { None } else { Number::of(text, self.marks) }
    }

    fn float(&self, text: &[u8]) -> Option<f64> {
        let number = self.number(text)?;
        match self.ty {
            // By way of a double, it would be rounded twice.
            DataType::Float32 => number.float::<f32>(),
            _ if self.is_inferred => number.unrounded_float(),
            _ => number.float::<f64>(),
        }
    }

    /// The integer that holds a value.
    fn stored(&self, text: &[u8]) -> Option<i128> {
        self.stored_from_digits(text)
            .or_else(|| parse_special(text, &self.ty).filter(|_| !self.is_inferred).map(i128::from))
    }

    fn stored_from_digits(&self, text: &[u8]) -> Option<i128> {
        let micros = |nanos: i128| (!self.is_inferred || nanos % 1000 == 0).then(|| nanos.div_euclid(1000));
        let moment = || match &self.format {
            Some(format) => Moment::parse_as(text, format),
            None => Moment::parse(text, self.order, self.has_short_years),
        };
        let local = || moment().filter(|moment| !self.is_inferred || moment.offset.is_none());
        let value = match self.ty {
            DataType::Decimal { scale, .. } => self.number(text)?.scaled(scale)?,
            DataType::Date => moment().filter(|moment| !self.is_inferred || moment.nanos.is_none())?.days.into(),
            DataType::Time => micros(parse_time(text)?.into())?,
            DataType::Timestamp => micros(local()?.instant())?,
            DataType::TimestampNs => local()?.instant(),
            DataType::TimestampTz => {
                let moment = moment().filter(|moment| !self.is_inferred || moment.offset.is_some())?;
                match self.zone.as_ref().filter(|_| moment.offset.is_none()) {
                    Some(zone) => zone.instant(micros(moment.instant())?.try_into().ok()?)?.into(),
                    None => micros(moment.instant())?,
                }
            }
            _ if self.is_inferred => self.number(text)?.integer()?,
            _ => self.number(text)?.whole()?,
        };
        self.ty.bounds()?.holds(value).then_some(value)
    }
}

/// Reads `2024-03-01 10:00:00`, with a `T` or up to six digits of a fraction, and with a last `Z` if `is_instant`.
fn timestamps(texts: Texts, is_instant: bool) -> Vec<i64> {
    let at = |offset: u32| kernels::zip(texts.starts, texts.ends, move |start, end| end.min(start + offset));
    let (date_ends, clock_starts, clock_ends) = (at(10), at(11), at(19));
    let mut values = Texts { ends: &date_ends, ..texts }.dates();
    let seconds = Texts { starts: &clock_starts, ends: &clock_ends, ..texts }.clocks();
    for (((value, seconds), &start), &end) in values.iter_mut().zip(seconds).zip(texts.starts).zip(texts.ends) {
        let text = &texts.bytes[start as usize..end as usize];
        let micros = || {
            let text = if is_instant { text.strip_suffix(b"Z")? } else { text };
            let fraction = match text.get(19..).filter(|_| matches!(text[10], b' ' | b'T'))? {
                [] => 0,
                [b'.', digits @ ..] if (1..=6).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) => {
                    let fraction = digits.iter().fold(0, |number, digit| 10 * number + i64::from(digit - b'0'));
                    fraction * [100_000, 10_000, 1000, 100, 10, 1][digits.len() - 1]
                }
                _ => return None,
            };
            (*value != UNREAD && seconds != UNREAD)
                .then(|| *value * MICROS_PER_DAY + seconds * MICROS_PER_SECOND + fraction)
        };
        *value = micros().unwrap_or(UNREAD);
    }
    values
}

struct Cells<'a> {
    cells: &'a Vector,
    strings: Strings,
}

impl Cells<'_> {
    /// Reads singly the values that are `unread`, and gives the rows that are not null.
    fn mend<T: Copy + Default>(
        &self,
        values: &mut [T],
        unread: Mask,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<Mask>, usize> {
        let (valid, mut blanks) = (self.cells.validity(), Vec::new());
        for row in valid.map_or_else(|| unread.clone(), |valid| unread.and(valid)).ones() {
            match self.strings.get(row).trim_ascii() {
                [] => blanks.push(row as u32),
                text => values[row] = parse(text).ok_or(row)?,
            }
        }
        let filled = (!blanks.is_empty()).then(|| Mask::from_positions(&blanks, values.len()).not());
        let valid = Mask::both(valid, filled.as_ref());
        if let Some(valid) = &valid {
            // Null slots hold a real value, so that they do not widen the bounds.
            let filler = valid.ones().next().map_or_else(T::default, |row| values[row]);
            valid.not().ones().for_each(|row| values[row] = filler);
        }
        Ok(valid)
    }
}
