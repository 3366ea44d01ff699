//! Values as text, as `CAST(... AS VARCHAR)` gives them.

use std::fmt::{self, Display, Formatter, LowerExp, Write};

use crate::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_SECOND, infinity_name};
use crate::{DataType, Interval, Value};

impl Value {
    pub fn display<'a>(&'a self, ty: &'a DataType) -> impl Display + 'a {
        fmt::from_fn(move |f| match (self, ty) {
            (Value::Null, _) => f.write_str("NULL"),
            (Value::Bool(value), _) => write!(f, "{value}"),
            (Value::Int(value), _) => integer(f, *value, ty),
            (Value::Float(value), DataType::Float32) => float(f, *value as f32),
            (Value::Float(value), _) => float(f, *value),
            (Value::Bytes(bytes), DataType::Binary) => binary(f, bytes),
            (Value::Bytes(bytes), _) => f.write_str(&String::from_utf8_lossy(bytes)),
            (Value::List(items), DataType::List(element)) => {
                write!(f, "[{}]", joined(items.iter().map(|item| member(item, element))))
            }
            (Value::List(entries), DataType::Map(key, value)) => {
                let entry = |entry: &Value| match entry {
                    Value::Struct(pair) => format!("{}={}", member(&pair[0], key), member(&pair[1], value)),
                    _ => "NULL".to_owned(),
                };
                write!(f, "{{{}}}", joined(entries.iter().map(entry)))
            }
            (Value::Struct(values), DataType::Struct(fields)) => {
                let pairs = fields.iter().zip(values.iter());
                let members =
                    pairs.map(|(field, value)| format!("{}: {}", quoted(&field.name), member(value, &field.ty)));
                write!(f, "{{{}}}", joined(members))
            }
            (nested, _) => write!(f, "{nested:?}"),
        })
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

/// A value within a list, struct or map: quoted where it could be taken for punctuation, an escape or a null.
fn member(value: &Value, ty: &DataType) -> String {
    let text = value.display(ty).to_string();
    let is_scalar = !matches!(value, Value::Null | Value::List(_) | Value::Struct(_));
    let is_unclear = text.is_empty()
        || text.trim_ascii() != text
        || text.eq_ignore_ascii_case("null")
        || text.contains(['"', '\'', '(', ')', ',', ':', '=', '[', ']', '{', '}', '\\']);
    if is_scalar && is_unclear { quoted(&text) } else { text }
}

fn integer(f: &mut Formatter, value: i128, ty: &DataType) -> fmt::Result {
    if let Some(name) = infinity_name(value, ty) {
        return f.write_str(name);
    }
    match *ty {
        DataType::Decimal { precision, scale } if scale > 0 => {
            let unit = 10_u128.pow(scale.into());
            let (whole, fraction) = (value.unsigned_abs() / unit, value.unsigned_abs() % unit);
            if value < 0 {
                f.write_char('-')?;
            }
            if precision > scale {
                write!(f, "{whole}")?;
            }
            write!(f, ".{fraction:0width$}", width = scale.into())
        }
        DataType::Date => date(f, value as i64),
        DataType::Time => clock(f, value as u64, 6),
        DataType::Timestamp => timestamp(f, value as i64, 6),
        DataType::TimestampNs => timestamp(f, value as i64, 9),
        DataType::TimestampTz => timestamp(f, value as i64, 6).and_then(|()| f.write_str("+00")),
        DataType::Interval => interval(f, Interval::unpack(value)),
        _ => write!(f, "{value}"),
    }
}

/// The shortest digits that read back as the same float, with an exponent only for the very large and very small.
fn float(f: &mut Formatter, value: impl Display + LowerExp) -> fmt::Result {
    let scientific = format!("{value:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else { return f.write_str(&scientific.to_lowercase()) };
    let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
    if !(-4..16).contains(&exponent) {
        return write!(f, "{digits}e{exponent:+03}");
    }
    let plain = value.to_string();
    write!(f, "{plain}{}", if plain.contains('.') { "" } else { ".0" })
}

fn binary(f: &mut Formatter, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|&byte| match byte {
        b' '..=b'~' if !b"\\'\"".contains(&byte) => f.write_char(byte.into()),
        _ => write!(f, "\\x{byte:02X}"),
    })
}

fn date(f: &mut Formatter, days: i64) -> fmt::Result {
    let Civil { year, month, day } = Civil::from_days(days);
    let (year, era) = if year > 0 { (year, "") } else { (1 - year, " (BC)") };
    write!(f, "{year:04}-{month:02}-{day:02}{era}")
}

/// Hours, minutes and seconds of `ticks`, which have `digits` decimal places.
fn clock(f: &mut Formatter, ticks: u64, digits: u32) -> fmt::Result {
    let (seconds, fraction) = (ticks / 10_u64.pow(digits), ticks % 10_u64.pow(digits));
    write!(f, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    if fraction > 0 {
        f.write_str(format!(".{fraction:0width$}", width = digits as usize).trim_end_matches('0'))?;
    }
    Ok(())
}

fn timestamp(f: &mut Formatter, ticks: i64, digits: u32) -> fmt::Result {
    let per_day = MICROS_PER_DAY / MICROS_PER_SECOND * 10_i64.pow(digits);
    date(f, ticks.div_euclid(per_day))?;
    f.write_char(' ')?;
    clock(f, ticks.rem_euclid(per_day) as u64, digits)
}

fn interval(f: &mut Formatter, Interval { months, days, micros }: Interval) -> fmt::Result {
    let mut separator = "";
    for (count, unit) in [(months / 12, "year"), (months % 12, "month"), (days, "day")] {
        if count != 0 {
            write!(f, "{separator}{count} {unit}{}", if count.unsigned_abs() == 1 { "" } else { "s" })?;
            separator = " ";
        }
    }
    if micros == 0 && !separator.is_empty() {
        return Ok(());
    }
    write!(f, "{separator}{}", if micros < 0 { "-" } else { "" })?;
    clock(f, micros.unsigned_abs(), 6)
}
