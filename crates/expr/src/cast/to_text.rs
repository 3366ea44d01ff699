//! Casts to text. The common values of the common types are written here, and the rest by [`Value::display`].

use std::io::Write;

use dunnart_vector::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_SECOND};
use dunnart_vector::{DataType, Ints, Result, Strings, Value, Vector, Width};

use super::cast;
use crate::coerce::replaced;
use crate::lists::DenseLists;
use crate::texts::{append, written};

pub(super) fn to_text(vector: &Vector, ty: &DataType) -> Result<Vector> {
    let rows = vector.len();
    let longs = |expected: usize, write: &dyn Fn(&mut Vec<u8>, i64) -> bool| {
        let values = vector.ints().to::<i64>();
        written(rows, expected * rows, |row, out| {
            if !write(out, values[row]) {
                write_any(out, &Value::Int(values[row].into()), ty);
            }
            Ok(())
        })
    };
    let is_long = || vector.ints().bounds().width() < Width::I128;
    match *ty {
        DataType::Boolean => {
            let words = Vector::from(Strings::collect(["false", "true"])?);
            Ok(Vector::dictionary(Ints::narrow(vector.bools().to_bytes()), words.into()))
        }
        DataType::Float64 => {
            let values = vector.floats();
            written(rows, 16 * rows, |row, out| {
                write_float(out, values[row]);
                Ok(())
            })
        }
        _ if ty.is_integer() && is_long() => {
            let values = vector.ints().to::<i64>();
            let values = values.as_slice();
            written(rows, 10 * rows, |row, out| {
                write_decimal(out, values[row], 0);
                Ok(())
            })
        }
        DataType::Decimal { precision, scale: scale @ ..=18 } if precision > scale && is_long() => {
            longs(12, &|out, value| {
                write_decimal(out, value, scale.into());
                true
            })
        }
        DataType::Date => longs(10, &write_date),
        DataType::Time => longs(12, &|out, micros| (0..=MICROS_PER_DAY).contains(&micros) && write_time(out, micros)),
        DataType::Timestamp => longs(26, &|out, micros| {
            write_date(out, micros.div_euclid(MICROS_PER_DAY)) && {
                out.push(b' ');
                write_time(out, micros.rem_euclid(MICROS_PER_DAY))
            }
        }),
        DataType::List(ref element) if element.is_numeric() => list_of_numbers(vector, element),
        // Only a cast knows the session's zone.
        _ if ty.includes(&DataType::TimestampTz) => {
            let shown = replaced(ty, &DataType::TimestampTz, &DataType::Text);
            to_text(&cast(vector, ty, &shown, false)?, &shown)
        }
        _ => written(rows, 16 * rows, |row, out| {
            write_any(out, &vector.value(row), ty);
            Ok(())
        }),
    }
}

/// Numbers never need quotes.
fn list_of_numbers(vector: &Vector, element: &DataType) -> Result<Vector> {
    let DenseLists { spans, elements } = DenseLists::new(vector)?;
    let texts = to_text(&elements, element)?.strings();
    written(spans.len(), texts.spans.total() + 2 * (texts.len() + spans.len()), |row, out| {
        out.push(b'[');
        for (nth, at) in spans.get(row).enumerate() {
            if nth > 0 {
                out.extend_from_slice(b", ");
            }
            match elements.is_valid(at) {
                true => append(out, &texts.bytes, texts.spans.get(at)),
                false => out.extend_from_slice(b"NULL"),
            }
        }
        out.push(b']');
        Ok(())
    })
}

fn write_any(out: &mut Vec<u8>, value: &Value, ty: &DataType) {
    write!(out, "{}", value.display(ty)).expect("writing to memory cannot fail");
}

#[inline]
pub(crate) fn write_float(out: &mut Vec<u8>, value: f64) {
    match value.abs() {
        0.0 | 1e-4..1e16 => out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes()),
        _ => write_any(out, &Value::Float(value), &DataType::Float64),
    }
}

/// The eight digits of a number below a hundred million, all worked out at once in the bytes of one word.
#[inline]
fn eight_digits(value: u64) -> [u8; 8] {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    (tens | (pairs - 10 * tens) << 8 | u64::from_le_bytes([b'0'; 8])).to_le_bytes()
}

/// Writes `value` divided by ten to the `scale`, which is at most 18.
#[inline(always)]
pub(crate) fn write_decimal(out: &mut Vec<u8>, value: i64, scale: usize) {
    if value < 0 {
        out.push(b'-');
    }
    let magnitude = value.unsigned_abs();
    if scale == 0 && magnitude < GROUP {
        let digits = u64::from_le_bytes(eight_digits(magnitude));
        // The last digit counts even if it is a zero.
        let zeros = (digits ^ u64::from_le_bytes(*b"0000000 ")).trailing_zeros() as usize / 8;
        let end = out.len() + 8 - zeros;
        out.extend_from_slice(&(digits >> (8 * zeros)).to_le_bytes());
        return out.truncate(end);
    }
    write_long_decimal(out, magnitude, scale);
}

const GROUP: u64 = 100_000_000;

fn write_long_decimal(out: &mut Vec<u8>, magnitude: u64, scale: usize) {
    const END: usize = 24;
    let count = magnitude.checked_ilog10().unwrap_or(0) as usize + 1;
    let mut digits = [b'0'; 64];
    digits[16..END].copy_from_slice(&eight_digits(magnitude % GROUP));
    if magnitude >= GROUP {
        digits[8..16].copy_from_slice(&eight_digits(magnitude / GROUP % GROUP));
        digits[..8].copy_from_slice(&eight_digits(magnitude / GROUP / GROUP));
    }
    append(out, &digits, END - count.max(scale + 1)..END - scale);
    if scale > 0 {
        out.push(b'.');
        append(out, &digits, END - scale..END);
    }
}

/// Writes nothing, and gives false, for a year that does not have four digits.
#[inline]
fn write_date(out: &mut Vec<u8>, days: i64) -> bool {
    let Civil { year: year @ 1..=9999, month, day } = Civil::from_days(days) else { return false };
    let [y1, y2, y3, y4, m1, m2, d1, d2] = eight_digits((year * 10_000 + month * 100 + day) as u64);
    out.extend_from_slice(&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]);
    true
}

#[inline]
fn write_time(out: &mut Vec<u8>, micros: i64) -> bool {
    let (seconds, fraction) = ((micros / MICROS_PER_SECOND) as u64, (micros % MICROS_PER_SECOND) as u64);
    let [_, _, h1, h2, m1, m2, s1, s2] = eight_digits(seconds / 3600 * 10_000 + seconds / 60 % 60 * 100 + seconds % 60);
    out.extend_from_slice(&[h1, h2, b':', m1, m2, b':', s1, s2]);
    if fraction > 0 {
        // The point takes the place of the second of two leading zeros.
        let digits = u64::from_le_bytes(eight_digits(fraction));
        let zeros = (digits ^ u64::from_le_bytes([b'0'; 8])).leading_zeros() as usize / 8;
        out.extend_from_slice(&(digits >> 16 << 8 | u64::from(b'.')).to_le_bytes());
        out.truncate(out.len() - 1 - zeros);
    }
    true
}
