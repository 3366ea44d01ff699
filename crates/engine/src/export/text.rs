//! The text that stands for a decimal or a time in rows and in JSON: exact digits, and ISO 8601.

use dunnart_vector::calendar::{Civil, MICROS_PER_SECOND, infinity_name};
use dunnart_vector::{DataType, Interval, Ints, Result, StringsBuilder, Vector};

const SECONDS_PER_DAY: i64 = 86_400;

/// Appends a value that is held as an integer.
pub(super) fn write(out: &mut Vec<u8>, value: i128, ty: &DataType) {
    if let Some(name) = infinity_name(value, ty) {
        return out.extend_from_slice(name.as_bytes());
    }
    match *ty {
        DataType::Decimal { scale: scale @ 1.., .. } => {
            sign(out, value < 0);
            padded(out, value.unsigned_abs(), usize::from(scale) + 1);
            out.insert(out.len() - usize::from(scale), b'.');
        }
        DataType::Date => date(out, value as i64),
        DataType::Time => clock(out, value as i64, 6),
        DataType::Timestamp => timestamp(out, value as i64, 6),
        DataType::TimestampNs => timestamp(out, value as i64, 9),
        DataType::TimestampTz => {
            timestamp(out, value as i64, 6);
            out.push(b'Z');
        }
        DataType::Interval => interval(out, Interval::unpack(value)),
        _ => {
            sign(out, value < 0);
            padded(out, value.unsigned_abs(), 0);
        }
    }
}

/// A whole column. Where its values must repeat it is a dictionary, so that each string is made once.
pub(super) fn column(vector: &Vector, ty: &DataType) -> Result<Vector> {
    let values = vector.ints().tightened();
    let bounds = values.bounds();
    let texts = |values: &mut dyn Iterator<Item = i128>| {
        let mut builder = StringsBuilder::default();
        values.for_each(|value| builder.push_with(|out| write(out, value, ty)));
        builder.finish().map(Vector::from)
    };
    let each = (0..values.len()).map(|row| values.get(row));
    let column = if bounds.span() < values.len() as u128 / 2 {
        let entries = texts(&mut (bounds.min..=bounds.max))?;
        let codes = Ints::from_positions(each.map(|value| (value - bounds.min) as u32).collect(), entries.len());
        Vector::dictionary(codes, entries.into())
    } else {
        texts(&mut { each })?
    };
    Ok(column.and_valid(vector.validity().cloned()))
}

fn sign(out: &mut Vec<u8>, is_negative: bool) {
    if is_negative {
        out.push(b'-');
    }
}

fn padded(out: &mut Vec<u8>, value: u128, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(value) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(value),
    };
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits.as_bytes());
}

fn two_digits(out: &mut Vec<u8>, mark: &[u8], value: i64) {
    out.extend_from_slice(mark);
    out.extend([b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]);
}

fn date(out: &mut Vec<u8>, days: i64) {
    let Civil { year, month, day } = Civil::from_days(days);
    let is_plain = (0..=9999).contains(&year);
    if !is_plain {
        out.push(if year < 0 { b'-' } else { b'+' });
    }
    padded(out, year.unsigned_abs().into(), if is_plain { 4 } else { 6 });
    two_digits(out, b"-", month);
    two_digits(out, b"-", day);
}

fn fraction(out: &mut Vec<u8>, ticks: u64, places: u32) {
    if ticks > 0 {
        out.push(b'.');
        padded(out, ticks.into(), places as usize);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

/// `ticks` count from midnight, and have so many decimal `places`.
fn clock(out: &mut Vec<u8>, ticks: i64, places: u32) {
    let seconds = ticks / 10_i64.pow(places);
    two_digits(out, b"", seconds / 3600);
    two_digits(out, b":", seconds / 60 % 60);
    two_digits(out, b":", seconds % 60);
    fraction(out, (ticks % 10_i64.pow(places)) as u64, places);
}

fn timestamp(out: &mut Vec<u8>, ticks: i64, places: u32) {
    let per_day = SECONDS_PER_DAY * 10_i64.pow(places);
    date(out, ticks.div_euclid(per_day));
    out.push(b'T');
    clock(out, ticks.rem_euclid(per_day), places);
}

/// Each part has its own sign, as the parts of an interval may differ in it.
fn interval(out: &mut Vec<u8>, Interval { months, days, micros }: Interval) {
    fn part(out: &mut Vec<u8>, count: i64, unit: u8) {
        if count != 0 {
            write(out, count.into(), &DataType::Int64);
            out.push(unit);
        }
    }
    out.push(b'P');
    part(out, (months / 12).into(), b'Y');
    part(out, (months % 12).into(), b'M');
    part(out, days.into(), b'D');
    if micros == 0 && (months != 0 || days != 0) {
        return;
    }
    let (minutes, rest) = (micros / (60 * MICROS_PER_SECOND), micros % (60 * MICROS_PER_SECOND));
    out.push(b'T');
    part(out, minutes / 60, b'H');
    part(out, minutes % 60, b'M');
    if rest != 0 || minutes == 0 {
        sign(out, rest < 0);
        padded(out, (rest / MICROS_PER_SECOND).unsigned_abs().into(), 0);
        fraction(out, (rest % MICROS_PER_SECOND).unsigned_abs(), 6);
        out.push(b'S');
    }
}
