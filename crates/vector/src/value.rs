//! Single values, for literals, bounds and tests. Loops over data work on vectors instead.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// One value, in the [`Storage`](crate::Storage) of its type.
///
/// Values of one type compare as SQL sorts them: nulls last, NaN above every number, and the two zeros equal.
#[derive(Clone, Debug)]
pub enum Value {
    Bool(bool),
    Int(i128),
    Float(f64),
    Bytes(Arc<[u8]>),
    List(Arc<[Value]>),
    Struct(Arc<[Value]>),
    Null,
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Bytes(text.as_bytes().into())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Bytes(bytes) = self { std::str::from_utf8(bytes).ok() } else { None }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Bool(_) => 0,
            Self::Int(_) => 1,
            Self::Float(_) => 2,
            Self::Bytes(_) => 3,
            Self::List(_) => 4,
            Self::Struct(_) => 5,
            Self::Null => 6,
        }
    }
}

/// An integer that orders and equates as SQL does the float.
#[inline]
pub fn float_key(value: f64) -> i64 {
    // Adding zero turns -0.0 into 0.0.
    let bits = if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// As [`float_key`], but it keeps the two zeros apart, so that the least or greatest key is that of one of the values.
#[inline]
pub fn signed_float_key(value: f64) -> i64 {
    float_key(value) - i64::from(value.to_bits() == (-0.0_f64).to_bits())
}

/// The inverse of [`float_key`].
#[inline]
pub fn float_of_key(key: i64) -> f64 {
    f64::from_bits((key ^ ((key >> 63) & i64::MAX)) as u64)
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => float_key(*a).cmp(&float_key(*b)),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) | (Self::Struct(a), Self::Struct(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Float(value) => float_key(*value).hash(state),
            Self::Bytes(bytes) => bytes.hash(state),
            Self::List(values) | Self::Struct(values) => values.hash(state),
            Self::Null => {}
        }
    }
}

/// A span of calendar time. Its three parts are kept apart, since months and days vary in length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

impl Interval {
    /// The stored integer. Its order is not SQL's, in which a month equals 30 days.
    pub fn pack(self) -> i128 {
        i128::from(self.months) << 96 | i128::from(self.days as u32) << 64 | i128::from(self.micros as u64)
    }

    pub fn unpack(packed: i128) -> Self {
        Self { months: (packed >> 96) as i32, days: (packed >> 64) as i32, micros: packed as i64 }
    }
}
