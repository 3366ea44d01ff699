//! Conversions of whole vectors to scalar types. A value that does not convert becomes null.

use dunnart_kernels::{self as kernels, Lane};
use dunnart_vector::{Bounds, DataType, Ints, Mask, Result, Storage, Strings, Value, Vector, Width, with_lanes};

use super::number::{
    divide_rounded, parse_boolean, parse_float, parse_integer, parse_plain, parse_scaled, power_of_ten,
};
use super::temporal;
use super::to_text::to_text;
use super::{Rounding, SMALL, to_long};
use crate::call::type_bounds;
use crate::compare::{in_range, keys};
use crate::functions::scaled;

pub(super) fn convert(vector: &Vector, from: &DataType, to: &DataType) -> Result<Vector> {
    Ok(match (from.storage(), to.storage()) {
        _ if temporal::is_temporal(from, to) => temporal::convert(vector, from, to)?,
        _ if *to == DataType::Text => to_text(vector, from)?,
        (Storage::Bytes, _) => parse(&vector.strings(), to)?,
        (Storage::Float, Storage::Bool) => Mask::test(&vector.floats(), |value| value != 0.0).into(),
        (Storage::Float, Storage::Float) if *to == DataType::Float64 => vector.clone(),
        (Storage::Float, Storage::Float) => {
            let values = vector.floats();
            let fits = Mask::test(&values, |value| (value as f32).is_finite() == value.is_finite());
            Vector::from(kernels::map(&values, |value| f64::from(value as f32))).and_valid(Some(fits))
        }
        (Storage::Float, _) => float_to_exact(&vector.floats(), to),
        (_, Storage::Bool) => in_range(&keys(vector), Bounds::new(0, 0)).not().into(),
        (_, Storage::Float) => exact_to_float(&keys(vector), scale(from), to).into(),
        _ => Scaling::between(from, to).convert(&keys(vector), to),
    })
}

fn scale(ty: &DataType) -> u8 {
    if let DataType::Decimal { scale, .. } = ty { *scale } else { 0 }
}

/// How the stored integers of one type become those of another.
#[derive(Clone, Copy)]
pub(super) enum Scaling {
    Times(i128),
    Rounded(i128),
}

impl Scaling {
    pub fn between(from: &DataType, to: &DataType) -> Self {
        // The size of one step, in a unit that all comparable types share.
        let step = |ty: &DataType| power_of_ten(DataType::MAX_PRECISION - scale(ty));
        if step(from) >= step(to) { Self::Times(step(from) / step(to)) } else { Self::Rounded(step(to) / step(from)) }
    }

    #[inline]
    fn apply(self, value: i128) -> Option<i128> {
        match self {
            Self::Times(factor) => value.checked_mul(factor),
            Self::Rounded(divisor) => Some(divide_rounded(value, divisor)),
        }
    }

    /// Only for a scaling that keeps order.
    pub fn bounds(self, bounds: Bounds) -> Option<Bounds> {
        Some(Bounds::new(self.apply(bounds.min)?, self.apply(bounds.max)?))
    }

    fn convert(self, values: &Ints, to: &DataType) -> Vector {
        match (self, self.bounds(values.bounds()).filter(|bounds| type_bounds(to).contains(*bounds))) {
            (Self::Times(1), Some(_)) => values.clone().into(),
            (Self::Times(factor), Some(bounds)) => scaled(values, factor, bounds).into(),
            (Self::Rounded(divisor), Some(_)) => Rounding::Nearest.quotients(values, divisor).into(),
            (Self::Times(1), None) => within(values, to),
            _ => exact(values.to::<i128>().iter().map(|&value| self.apply(value)), to),
        }
    }
}

/// As [`exact`], for values that all exist.
fn within(values: &Ints, ty: &DataType) -> Vector {
    let values = values.tightened();
    match type_bounds(ty).contains(values.bounds()) {
        true => values.into(),
        false => exact(values.to::<i128>().iter().copied().map(Some), ty),
    }
}

/// A vector of the values that exist and that `ty` holds.
fn exact(values: impl Iterator<Item = Option<i128>>, ty: &DataType) -> Vector {
    let allowed = type_bounds(ty);
    let values = values.map(|value| value.filter(|&value| allowed.holds(value)));
    let (values, validity) = unzip_options(values);
    Vector::from(Ints::narrow(values)).and_valid(Some(validity))
}

fn unzip_options<T: Default>(values: impl Iterator<Item = Option<T>>) -> (Vec<T>, Mask) {
    let (valid, values): (Vec<bool>, _) = values.map(|value| (value.is_some(), value.unwrap_or_default())).unzip();
    (values, Mask::test(&valid, |valid| valid))
}

/// As in DuckDB, halves go to the even integer, but away from zero in a decimal.
fn float_to_exact(values: &[f64], to: &DataType) -> Vector {
    let (unit, is_integer) = (power_of_ten(scale(to)) as f64, to.is_integer());
    let rounded = match is_integer {
        true => Rounding::Even.floats(values),
        false => Rounding::Nearest.floats(&kernels::map(values, move |value| value * unit)),
    };
    if Mask::test(&rounded, |value| value.abs() < SMALL as f64).all() {
        return within(&Ints::narrow(kernels::map(&rounded, to_long)), to);
    }
    exact(rounded.iter().map(|&value| (value.abs() < i128::MAX as f64).then_some(value as i128)), to)
}

fn exact_to_float(values: &Ints, scale: u8, to: &DataType) -> Vec<f64> {
    const EXACT_IN_FLOAT: u128 = 1 << f64::MANTISSA_DIGITS;
    let (whole_unit, unit) = (power_of_ten(scale), power_of_ten(scale) as f64);
    let floats = match values.bounds().width() {
        Width::I8 | Width::I16 | Width::I32 | Width::I64 if scale == 0 => {
            with_lanes!(values, lanes => kernels::map(lanes, |value| value.to_i64() as f64))
        }
        Width::I8 | Width::I16 | Width::I32 => kernels::map(&values.to::<i32>(), move |value| f64::from(value) / unit),
        Width::I64 if values.bounds().magnitude() <= EXACT_IN_FLOAT => {
            kernels::map(&values.to::<i64>(), move |value| value as f64 / unit)
        }
        _ => {
            // Converting a long value whole would round it twice.
            let convert = |&value: &i128| match value.unsigned_abs() {
                ..=EXACT_IN_FLOAT => value as f64 / unit,
                _ => (value / whole_unit) as f64 + (value % whole_unit) as f64 / unit,
            };
            values.to::<i128>().iter().map(convert).collect()
        }
    };
    if *to == DataType::Float32 { kernels::map(&floats, |value| f64::from(value as f32)) } else { floats }
}

fn parse(strings: &Strings, to: &DataType) -> Result<Vector> {
    let texts = strings.iter().map(trimmed);
    let floats = |(values, validity): (Vec<f64>, Mask)| Vector::from(values).and_valid(Some(validity));
    Ok(match to {
        DataType::Binary => {
            let value = |text| unescape(text).map_or(Value::Null, |bytes| Value::Bytes(bytes.into()));
            Vector::from_values(to, &strings.iter().map(value).collect::<Vec<_>>())?
        }
        DataType::Boolean => {
            let (values, validity) = unzip_options(texts.map(parse_boolean));
            Vector::from(Mask::test(&values, |value| value)).and_valid(Some(validity))
        }
        DataType::Float32 => floats(unzip_options(texts.map(|text| parse_float::<f32>(text).map(f64::from)))),
        DataType::Float64 => {
            let float = |bytes: &[u8]| fast_float2::parse(bytes).ok().or_else(|| parse_float(trimmed(bytes)));
            floats(unzip_options(strings.iter().map(float)))
        }
        _ if to.is_numeric() => parse_exact(strings, to),
        _ => exact(texts.map(|text| parse_stored(text, to)), to),
    })
}

fn trimmed(bytes: &[u8]) -> &str {
    crate::texts::text(bytes.trim_ascii())
}

fn parse_exact(strings: &Strings, to: &DataType) -> Vector {
    /// No plain number has this many digits.
    const UNUSUAL: i64 = i64::MIN;
    let scale = scale(to);
    let plain: Vec<i64> = strings.iter().map(|bytes| parse_plain(bytes, scale).unwrap_or(UNUSUAL)).collect();
    if !plain.contains(&UNUSUAL) {
        return within(&Ints::narrow(plain), to);
    }
    let value = |(bytes, plain): (&[u8], i64)| match plain {
        UNUSUAL => parse_stored(trimmed(bytes), to),
        _ => Some(plain.into()),
    };
    exact(strings.iter().zip(plain).map(value), to)
}

fn parse_stored(text: &str, ty: &DataType) -> Option<i128> {
    match ty {
        DataType::Decimal { scale, .. } => parse_scaled(text, *scale),
        _ => parse_integer(text),
    }
}

/// Reads ASCII in which any byte may be written as `\xNN`.
fn unescape(mut text: &[u8]) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [] => return Some(bytes),
            [b'\\', b'x', high, low, rest @ ..] => (digit(*high)? << 4 | digit(*low)?, rest),
            [b'\\' | 0x80.., ..] => return None,
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}
