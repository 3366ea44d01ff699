//! SQL types, and how the values of each are held.

use std::fmt;
use std::sync::Arc;

use crate::Bounds;
use crate::calendar::MICROS_PER_DAY;

/// A SQL type. Plans carry these; a [`Vector`](crate::Vector) knows only its [`Storage`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    /// The type of a bare `NULL`, which casts to every other type.
    Null,
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Int128,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    /// Held as the `f64` of the same value.
    Float32,
    Float64,
    /// Held as the value times ten to the `scale`.
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// Days since 1970-01-01.
    Date,
    /// Microseconds since midnight.
    Time,
    /// Microseconds since 1970-01-01 00:00, in no time zone.
    Timestamp,
    /// Nanoseconds since 1970-01-01 00:00, in no time zone.
    TimestampNs,
    /// An instant: microseconds since 1970-01-01 00:00 UTC.
    TimestampTz,
    /// Held as [`Interval::pack`](crate::Interval::pack) gives it.
    Interval,
    /// Always valid UTF-8.
    Text,
    Binary,
    List(Arc<DataType>),
    Struct(Arc<[Field]>),
    /// Held as a list of two-field structs.
    Map(Arc<DataType>, Arc<DataType>),
}

/// The family of buffers that holds a type's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Bool,
    Int,
    Float,
    Bytes,
    List,
    Struct,
}

/// A named column of a table, or a member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Arc<str>,
    pub ty: DataType,
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, ty: DataType) -> Self {
        Self { name: name.into(), ty }
    }
}

impl DataType {
    pub const MAX_PRECISION: u8 = 38;

    pub fn storage(&self) -> Storage {
        match self {
            Self::Boolean => Storage::Bool,
            Self::Float32 | Self::Float64 => Storage::Float,
            Self::Text | Self::Binary => Storage::Bytes,
            Self::List(_) | Self::Map(..) => Storage::List,
            Self::Struct(_) => Storage::Struct,
            _ => Storage::Int,
        }
    }

    pub fn is_integer(&self) -> bool {
        use DataType::*;
        matches!(self, Int8 | Int16 | Int32 | Int64 | Int128 | UInt8 | UInt16 | UInt32 | UInt64)
    }

    pub fn is_float(&self) -> bool {
        self.storage() == Storage::Float
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Self::Decimal { .. })
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp | Self::TimestampNs | Self::TimestampTz)
    }

    /// Whether it is `part`, or has one at any depth.
    pub fn includes(&self, part: &DataType) -> bool {
        self == part
            || match self {
                Self::List(element) => element.includes(part),
                Self::Map(key, value) => key.includes(part) || value.includes(part),
                Self::Struct(fields) => fields.iter().any(|field| field.ty.includes(part)),
                _ => false,
            }
    }

    /// The least and greatest stored value of a type that is held as integers.
    pub fn bounds(&self) -> Option<Bounds> {
        let signed = |bits: u32| (i128::MIN >> (128 - bits), i128::MAX >> (128 - bits));
        let unsigned = |bits: u32| (0, (1 << bits) - 1);
        let (min, max) = match self {
            Self::Null => (0, 0),
            Self::Int8 => signed(8),
            Self::Int16 => signed(16),
            Self::Int32 | Self::Date => signed(32),
            Self::Int64 | Self::Timestamp | Self::TimestampNs | Self::TimestampTz => signed(64),
            Self::Int128 | Self::Interval => signed(128),
            Self::UInt8 => unsigned(8),
            Self::UInt16 => unsigned(16),
            Self::UInt32 => unsigned(32),
            Self::UInt64 => unsigned(64),
            Self::Time => (0, MICROS_PER_DAY.into()),
            Self::Decimal { precision, .. } => {
                let largest = 10_i128.pow(u32::from(*precision)) - 1;
                (-largest, largest)
            }
            _ => return None,
        };
        Some(Bounds::new(min, max))
    }

    /// The type of the elements of a list, or of the entries of a map.
    pub fn element(&self) -> Option<DataType> {
        match self {
            Self::List(element) => Some((**element).clone()),
            Self::Map(key, value) => {
                Some(Self::Struct([Field::new("key", (**key).clone()), Field::new("value", (**value).clone())].into()))
            }
            _ => None,
        }
    }
}

/// The type as SQL spells it.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "NULL",
            Self::Boolean => "BOOLEAN",
            Self::Int8 => "TINYINT",
            Self::Int16 => "SMALLINT",
            Self::Int32 => "INTEGER",
            Self::Int64 => "BIGINT",
            Self::Int128 => "HUGEINT",
            Self::UInt8 => "UTINYINT",
            Self::UInt16 => "USMALLINT",
            Self::UInt32 => "UINTEGER",
            Self::UInt64 => "UBIGINT",
            Self::Float32 => "FLOAT",
            Self::Float64 => "DOUBLE",
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::Timestamp => "TIMESTAMP",
            Self::TimestampNs => "TIMESTAMP_NS",
            Self::TimestampTz => "TIMESTAMP WITH TIME ZONE",
            Self::Interval => "INTERVAL",
            Self::Text => "VARCHAR",
            Self::Binary => "BLOB",
            Self::Decimal { precision, scale } => return write!(f, "DECIMAL({precision},{scale})"),
            Self::List(element) => return write!(f, "{element}[]"),
            Self::Map(key, value) => return write!(f, "MAP({key}, {value})"),
            Self::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|field| format!("{} {}", field.name, field.ty)).collect();
                return write!(f, "STRUCT({})", fields.join(", "));
            }
        })
    }
}
