//! Types as SQL spells them.

use std::sync::Arc;

use dunnart_vector::{Code, DataType, Error, Field, Result};
use sqlparser::ast::{self, ArrayElemTypeDef, DataType as Syntax, ExactNumberInfo, TimezoneInfo};

use crate::limits::MAX_TYPE_DEPTH;
use crate::parse;
use crate::refuse::{invalid, take_apart, unsupported};

/// The type that SQL spells as `text`.
pub fn parse_type(text: &str) -> Result<DataType> {
    data_type(&parse::data_type(text)?)
}

/// From pairs of a name and a type as SQL spells it.
pub fn parse_fields(schema: &[(String, String)]) -> Result<Vec<Field>> {
    schema.iter().map(|(name, ty)| Ok(Field::new(name.as_str(), parse_type(ty)?))).collect()
}

pub fn data_type(syntax: &Syntax) -> Result<DataType> {
    type_at(syntax, 0)
}

/// The length of a text type is accepted and has no effect, as in DuckDB.
fn type_at(syntax: &Syntax, depth: usize) -> Result<DataType> {
    use Syntax::*;
    if depth > MAX_TYPE_DEPTH {
        return Err(Error::new(Code::LimitExceeded, format!("a type may nest at most {MAX_TYPE_DEPTH} levels")));
    }
    let inner = |syntax| type_at(syntax, depth + 1).map(Arc::new);
    let unknown = || unsupported(format!("the type {syntax}"));
    Ok(match syntax {
        Bool | Boolean => DataType::Boolean,
        TinyInt(None) => DataType::Int8,
        SmallInt(None) | Int2(None) | Int16 => DataType::Int16,
        Int(None) | Integer(None) | Int4(None) | Int32 | Signed => DataType::Int32,
        BigInt(None) | Int8(None) | Int64 => DataType::Int64,
        HugeInt | Int128 => DataType::Int128,
        UTinyInt | UInt8 => DataType::UInt8,
        USmallInt | UInt16 => DataType::UInt16,
        UInt32 => DataType::UInt32,
        UBigInt | UInt64 => DataType::UInt64,
        Real | Float4 | Float(ExactNumberInfo::None | ExactNumberInfo::Precision(1..=24)) => DataType::Float32,
        Double(ExactNumberInfo::None) | DoublePrecision | Float8 | Float(ExactNumberInfo::Precision(25..=53)) => {
            DataType::Float64
        }
        Decimal(digits) | Numeric(digits) | Dec(digits) => decimal(digits)?,
        Varchar(_) | Char(_) | Character(_) | CharacterVarying(_) | CharVarying(_) | Nvarchar(_) | Text | String(_) => {
            DataType::Text
        }
        // JSON is kept as its text.
        JSON => DataType::Text,
        Blob(None) | Bytea | Binary(None) | Varbinary(None) => DataType::Binary,
        Date => DataType::Date,
        Time(None, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => DataType::Time,
        Datetime(None) | Timestamp(None | Some(6), TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => {
            DataType::Timestamp
        }
        Timestamp(Some(9), TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => DataType::TimestampNs,
        Timestamp(None | Some(6), TimezoneInfo::WithTimeZone | TimezoneInfo::Tz) => DataType::TimestampTz,
        Interval { fields: None, precision: None } => DataType::Interval,
        Array(ArrayElemTypeDef::SquareBracket(element, None) | ArrayElemTypeDef::Qualified(element, None)) => {
            DataType::List(inner(element)?)
        }
        Map(key, value, _) => DataType::Map(inner(key)?, inner(value)?),
        Struct(fields, _) if !fields.is_empty() => {
            DataType::Struct(fields.iter().map(|syntax| field(syntax, depth + 1)).collect::<Result<_>>()?)
        }
        Custom(name, modifiers) if modifiers.is_empty() => match name.to_string().to_lowercase().as_str() {
            "\"null\"" => DataType::Null,
            "int1" => DataType::Int8,
            "short" => DataType::Int16,
            "long" => DataType::Int64,
            "uinteger" => DataType::UInt32,
            "logical" => DataType::Boolean,
            "bpchar" => DataType::Text,
            "timestamp_us" => DataType::Timestamp,
            "timestamp_ns" => DataType::TimestampNs,
            _ => return Err(unknown()),
        },
        _ => return Err(unknown()),
    })
}

fn decimal(digits: &ExactNumberInfo) -> Result<DataType> {
    let (precision, scale) = match *digits {
        ExactNumberInfo::None => (18, 3),
        ExactNumberInfo::Precision(precision) => (precision, 0),
        ExactNumberInfo::PrecisionAndScale(precision, scale) => (precision, scale),
    };
    match (u8::try_from(precision), u8::try_from(scale)) {
        (Ok(precision @ 1..=DataType::MAX_PRECISION), Ok(scale)) if scale <= precision => {
            Ok(DataType::Decimal { precision, scale })
        }
        _ => Err(Error::new(Code::InvalidArgument, format!("there is no type DECIMAL({precision},{scale})"))
            .with_hint("the precision is 1 to 38, and the scale 0 to the precision")),
    }
}

fn field(syntax: &ast::StructField, depth: usize) -> Result<Field> {
    take_apart!(syntax => ast::StructField { field_name, field_type } refusing options);
    let name = field_name.as_ref().ok_or_else(|| invalid("each field of a STRUCT needs a name"))?;
    Ok(Field::new(name.value.as_str(), type_at(field_type, depth)?))
}
