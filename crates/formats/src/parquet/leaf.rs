//! A stored column: how its values lie in pages, their SQL type, and the step from one to the other.

use dunnart_kernels as kernels;
use dunnart_vector::calendar::{JULIAN_EPOCH, MICROS_PER_DAY, NANOS_PER_DAY};
use dunnart_vector::{Bounds, Code, DataType, Error, Interval, Ints, Result, Strings, StringsBuilder, Vector};
use uuid::Uuid;

use super::footer::{Annotation, Element, Int96, Levels, Unit};
use crate::failure::corrupt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Physical {
    Boolean,
    Int32,
    Int64,
    Float,
    Double,
    /// Each value follows its length.
    Bytes,
    /// So many bytes each.
    Fixed(usize),
}

impl Physical {
    /// The bytes that a plain value takes, if all take the same.
    pub fn size(self) -> Option<usize> {
        match self {
            Self::Int32 | Self::Float => Some(4),
            Self::Int64 | Self::Double => Some(8),
            Self::Fixed(size) => Some(size),
            Self::Boolean | Self::Bytes => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Conversion {
    None,
    Unsigned,
    MillisToMicros,
    /// For times, which have no type in nanoseconds.
    NanosToMicros,
    BigEndian,
    /// A decimal of more than 38 digits becomes a double, as in DuckDB.
    HugeDecimal {
        scale: i32,
    },
    /// Nanoseconds of the day, then the Julian day.
    Int96(Int96),
    Interval,
    Float16,
    Uuid,
}

#[derive(Clone, Debug)]
pub struct Leaf {
    pub physical: Physical,
    pub ty: DataType,
    pub levels: Levels,
    conversion: Conversion,
    range: Option<Bounds>,
}

impl Leaf {
    pub fn new(element: &Element, levels: Levels, int96: Int96) -> Result<Self> {
        const INT96: i32 = 3;
        let physical = match element.physical {
            Some(0) => Physical::Boolean,
            Some(1) => Physical::Int32,
            Some(2) => Physical::Int64,
            Some(INT96) => Physical::Fixed(12),
            Some(4) => Physical::Float,
            Some(5) => Physical::Double,
            Some(6) => Physical::Bytes,
            Some(7) if element.length > 0 => Physical::Fixed(element.length as usize),
            _ => return Err(corrupt(format!("column {:?} has no valid type", element.name))),
        };
        let (ty, conversion) = match element.physical {
            Some(INT96) if int96 == Int96::Nanos => (DataType::TimestampNs, Conversion::Int96(int96)),
            Some(INT96) => (DataType::Timestamp, Conversion::Int96(int96)),
            _ => meaning(physical, element.annotation)
                .ok_or_else(|| corrupt(format!("column {:?} is not a valid decimal", element.name)))?,
        };
        Ok(Self { physical, range: ty.bounds(), ty, levels, conversion })
    }

    pub fn is_required(&self) -> bool {
        self.levels.valid == 0
    }

    /// Whether the format gives the values an order, and it is SQL's.
    pub fn is_ordered(&self) -> bool {
        !matches!(self.conversion, Conversion::Int96(_) | Conversion::Interval)
    }

    pub fn is_int96(&self) -> bool {
        matches!(self.conversion, Conversion::Int96(_))
    }

    pub fn is_in_bytes(&self) -> bool {
        matches!(self.physical, Physical::Bytes | Physical::Fixed(_))
    }

    pub fn is_decimal_in_bytes(&self) -> bool {
        matches!(self.conversion, Conversion::BigEndian | Conversion::HugeDecimal { .. })
    }

    pub fn orders_as_signed(&self) -> bool {
        !self.is_in_bytes() && self.conversion != Conversion::Unsigned
    }

    /// Whether stored strings must be checked to be UTF-8.
    pub fn holds_text(&self) -> bool {
        self.ty == DataType::Text && self.conversion == Conversion::None
    }

    /// The SQL values of a flat vector of stored ones, none of them null.
    pub fn interpret(&self, stored: Vector) -> Result<Vector> {
        let values = self.convert(stored).ok_or_else(|| self.misfit())??;
        match (values.data(), self.range) {
            (dunnart_vector::Data::Int(ints), Some(range)) if !range.contains(ints.bounds()) => Err(self.misfit()),
            _ => Ok(values),
        }
    }

    fn misfit(&self) -> Error {
        corrupt(format!("a value does not fit the type {}", self.ty))
    }

    fn too_fine(&self) -> Error {
        let error = Error::new(Code::Conversion, format!("a value has nanoseconds, which {} cannot hold", self.ty));
        error.with_hint("leave the column out, or write it in microseconds or as a 64-bit timestamp")
    }

    fn convert(&self, stored: Vector) -> Option<Result<Vector>> {
        let from_ints = |convert: fn(i64) -> i128| Ints::narrow(kernels::map(&stored.ints().to::<i64>(), convert));
        Some(Ok(match self.conversion {
            Conversion::None => stored,
            Conversion::Unsigned if stored.ints().bounds().min >= 0 => stored,
            Conversion::Unsigned if self.physical == Physical::Int32 => from_ints(|bits| (bits as u32).into()).into(),
            Conversion::Unsigned => from_ints(|bits| (bits as u64).into()).into(),
            Conversion::MillisToMicros => from_ints(|millis| i128::from(millis) * 1000).into(),
            Conversion::NanosToMicros if stored.ints().to::<i64>().iter().any(|nanos| nanos % 1000 != 0) => {
                return Some(Err(self.too_fine()));
            }
            Conversion::NanosToMicros => from_ints(|nanos| (nanos / 1000).into()).into(),
            Conversion::BigEndian => match self.physical {
                Physical::Fixed(size @ ..=8) => short_big_endians(&stored.strings(), size),
                _ => ints_of(&stored.strings(), big_endian)?,
            },
            Conversion::Int96(Int96::Micros) => {
                return Some(ints_of(&stored.strings(), int96_micros).ok_or_else(|| self.too_fine()));
            }
            Conversion::Int96(Int96::Nanos) => ints_of(&stored.strings(), int96_nanos)?,
            Conversion::Interval => ints_of(&stored.strings(), interval)?,
            Conversion::HugeDecimal { scale } => floats_of(&stored.strings(), |bytes| approximate(bytes, scale)),
            Conversion::Float16 => floats_of(&stored.strings(), float16),
            Conversion::Uuid => return Some(uuids(&stored.strings())),
        }))
    }
}

/// An annotation that does not go with the physical type is ignored. `None` for a decimal that cannot be.
fn meaning(physical: Physical, annotation: Option<Annotation>) -> Option<(DataType, Conversion)> {
    use {Annotation as A, DataType as T, Physical as P};
    let to_micros = |unit| match unit {
        Unit::Millis => Conversion::MillisToMicros,
        Unit::Micros => Conversion::None,
        Unit::Nanos => Conversion::NanosToMicros,
    };
    let ty = match (physical, annotation) {
        (P::Int32 | P::Int64 | P::Bytes | P::Fixed(_), Some(A::Decimal { precision, scale })) => {
            let in_bytes = matches!(physical, P::Bytes | P::Fixed(_));
            let ty = T::Decimal { precision: precision as u8, scale: scale as u8 };
            return match precision {
                _ if !(0..=precision).contains(&scale) => None,
                1..=38 => Some((ty, if in_bytes { Conversion::BigEndian } else { Conversion::None })),
                39.. if in_bytes => Some((T::Float64, Conversion::HugeDecimal { scale })),
                _ => None,
            };
        }
        (P::Int32 | P::Int64, Some(A::Integer { bits: bits @ (8 | 16 | 32 | 64), signed })) => {
            let at = bits.ilog2() as usize - 3;
            if !signed {
                return Some(([T::UInt8, T::UInt16, T::UInt32, T::UInt64][at].clone(), Conversion::Unsigned));
            }
            [T::Int8, T::Int16, T::Int32, T::Int64][at].clone()
        }
        (P::Int32 | P::Int64, Some(A::Time(unit))) => return Some((T::Time, to_micros(unit))),
        (P::Int64, Some(A::Timestamp { unit: Unit::Nanos, .. })) => T::TimestampNs,
        (P::Int64, Some(A::Timestamp { unit, instant })) => {
            return Some((if instant { T::TimestampTz } else { T::Timestamp }, to_micros(unit)));
        }
        (P::Fixed(2), Some(A::Float16)) => return Some((T::Float32, Conversion::Float16)),
        (P::Fixed(12), Some(A::Interval)) => return Some((T::Interval, Conversion::Interval)),
        (P::Fixed(16), Some(A::Uuid)) => return Some((T::Text, Conversion::Uuid)),
        (P::Int32, Some(A::Null)) => T::Null,
        (P::Int32, Some(A::Date)) => T::Date,
        (P::Bytes, Some(A::Text)) => T::Text,
        (P::Boolean, _) => T::Boolean,
        (P::Int32, _) => T::Int32,
        (P::Int64, _) => T::Int64,
        (P::Float, _) => T::Float32,
        (P::Double, _) => T::Float64,
        (P::Bytes | P::Fixed(_), _) => T::Binary,
    };
    Some((ty, Conversion::None))
}

fn ints_of(stored: &Strings, convert: impl Fn(&[u8]) -> Option<i128>) -> Option<Vector> {
    let mut values = Vec::with_capacity(stored.len());
    for bytes in stored.iter() {
        values.push(convert(bytes)?);
    }
    Some(Ints::narrow(values).into())
}

fn floats_of(stored: &Strings, convert: impl Fn(&[u8]) -> f64) -> Vector {
    stored.iter().map(convert).collect::<Vec<_>>().into()
}

/// One load for each value, whatever its size.
fn short_big_endians(stored: &Strings, size: usize) -> Vector {
    let bytes = stored.bytes.as_slice();
    let value =
        |&start: &u32| (kernels::bit_field(bytes, 8 * start as usize, 64).swap_bytes() as i64) >> (64 - 8 * size);
    Ints::narrow(stored.spans.starts().iter().map(value).collect::<Vec<_>>()).into()
}

fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = bytes.first().map_or(0, |&first| (first as i8) >> 7);
    let (excess, low) = bytes.split_at(bytes.len().saturating_sub(16));
    let value = low.iter().fold(i128::from(sign), |value, &byte| value << 8 | i128::from(byte));
    (excess.iter().all(|&byte| byte == sign as u8) && (value < 0) == (sign < 0)).then_some(value)
}

fn approximate(bytes: &[u8], scale: i32) -> f64 {
    let sign = bytes.first().map_or(0.0, |&first| f64::from((first as i8) >> 7));
    bytes.iter().fold(sign, |value, &byte| value * 256.0 + f64::from(byte)) / 10_f64.powi(scale)
}

/// The days since 1970, and the nanoseconds of the day.
fn int96(bytes: &[u8]) -> Option<(i64, i64)> {
    Some((
        i64::from(i32::from_le_bytes(*bytes.last_chunk()?)) - JULIAN_EPOCH,
        i64::from_le_bytes(*bytes.first_chunk()?),
    ))
}

/// `None` if digits would be lost.
fn int96_micros(bytes: &[u8]) -> Option<i128> {
    let (days, nanos) = int96(bytes).filter(|(_, nanos)| nanos % 1000 == 0)?;
    // Spark's arithmetic wraps when it writes the most distant years, and only wrapping again undoes that.
    Some(days.wrapping_mul(MICROS_PER_DAY).wrapping_add(nanos / 1000).into())
}

fn int96_nanos(bytes: &[u8]) -> Option<i128> {
    int96(bytes).map(|(days, nanos)| i128::from(days) * i128::from(NANOS_PER_DAY) + i128::from(nanos))
}

fn interval(bytes: &[u8]) -> Option<i128> {
    let &[months, days, millis] = bytes.as_chunks().0 else { return None };
    let micros = i64::from(u32::from_le_bytes(millis)) * 1000;
    Some(Interval { months: i32::from_le_bytes(months), days: i32::from_le_bytes(days), micros }.pack())
}

fn float16(bytes: &[u8]) -> f64 {
    let (exponent, fraction) = (i32::from(bytes[1] >> 2 & 31), f64::from(u16::from_le_bytes([bytes[0], bytes[1] & 3])));
    let magnitude = match exponent {
        0 => fraction * 2_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    if bytes[1] < 128 { magnitude } else { -magnitude }
}

fn uuids(stored: &Strings) -> Result<Vector> {
    let (mut texts, mut text) = (StringsBuilder::with_capacity(stored.len(), stored.len() * 36), Uuid::encode_buffer());
    for bytes in stored.iter() {
        let id = Uuid::from_slice(bytes).expect("the leaf has sixteen bytes a value");
        texts.push(id.hyphenated().encode_lower(&mut text).as_bytes());
    }
    Ok(texts.finish()?.into())
}
