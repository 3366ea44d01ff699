//! SQL types as a tree of groups and leaves, and values as a leaf stores them.

use dunnart_vector::{Code, Data, DataType, Error, Field, Interval, Result, Vector};
use polars_parquet_format::{
    ConvertedType as Converted, DecimalType, FieldRepetitionType as Repetition, IntType, LogicalType as Logical,
    SchemaElement, TimeType, TimeUnit, TimestampType, Type,
};

use crate::write::unfit;

/// Readers, ours among them, refuse what is much deeper.
const MAX_DEPTH: usize = 96;

pub struct Schema {
    pub elements: Vec<SchemaElement>,
    /// The leaves of each column.
    pub columns: Vec<Vec<Leaf>>,
}

pub struct Leaf {
    pub path: Vec<String>,
    pub ty: DataType,
    pub physical: Type,
}

impl Schema {
    pub fn new(fields: &[Field]) -> Result<Self> {
        let root = SchemaElement { num_children: Some(fields.len() as i32), ..element("schema", None) };
        let mut schema = Self { elements: vec![root], columns: Vec::new() };
        for field in fields {
            schema.columns.push(Vec::new());
            schema.add(&[], &field.name, &field.ty, Repetition::OPTIONAL)?;
        }
        Ok(schema)
    }

    fn add(&mut self, parents: &[String], name: &str, ty: &DataType, repetition: Repetition) -> Result<()> {
        let mut path = [parents, &[name.to_owned()]].concat();
        if path.len() > MAX_DEPTH {
            let message = format!("cannot write column {:?}: it is more than {MAX_DEPTH} levels deep", path[0]);
            return Err(Error::new(Code::LimitExceeded, message));
        }
        let own = element(name, Some(repetition));
        let mut repeat = |converted, logical, inner: &str, children| {
            let (converted_type, logical_type) = (Some(converted), Some(logical));
            self.elements.extend([
                SchemaElement { num_children: Some(1), converted_type, logical_type, ..own.clone() },
                SchemaElement { num_children: Some(children), ..element(inner, Some(Repetition::REPEATED)) },
            ]);
            path.push(inner.to_owned());
        };
        match ty {
            DataType::List(element) => {
                repeat(Converted::LIST, Logical::LIST(Default::default()), "list", 1);
                self.add(&path, "element", element, Repetition::OPTIONAL)
            }
            DataType::Map(key, value) => {
                repeat(Converted::MAP, Logical::MAP(Default::default()), "key_value", 2);
                self.add(&path, "key", key, Repetition::REQUIRED)?;
                self.add(&path, "value", value, Repetition::OPTIONAL)
            }
            DataType::Struct(fields) if fields.is_empty() => Err(unfit(&path[0], "a struct has no members")),
            DataType::Struct(fields) => {
                self.elements.push(SchemaElement { num_children: Some(fields.len() as i32), ..own });
                fields.iter().try_for_each(|field| self.add(&path, &field.name, &field.ty, Repetition::OPTIONAL))
            }
            _ => {
                let (physical, leaf) = leaf_element(ty, own);
                self.elements.push(leaf);
                self.columns.last_mut().expect("a column is begun").push(Leaf { path, ty: ty.clone(), physical });
                Ok(())
            }
        }
    }
}

fn element(name: &str, repetition: Option<Repetition>) -> SchemaElement {
    SchemaElement::new(None, None, repetition, name.to_owned(), None, None, None, None, None, None)
}

/// Old readers know only the converted type, which takes every timestamp for an instant.
fn leaf_element(ty: &DataType, mut element: SchemaElement) -> (Type, SchemaElement) {
    let integer = |physical, converted, bit_width, is_signed| {
        (physical, Some(converted), Some(Logical::INTEGER(IntType { bit_width, is_signed })))
    };
    let timestamp = |converted, is_adjusted_to_u_t_c, unit| {
        (Type::INT64, converted, Some(Logical::TIMESTAMP(TimestampType { is_adjusted_to_u_t_c, unit })))
    };
    let micros = TimeUnit::MICROS(Default::default());
    let mut decimal = |precision: u8, scale: u8| {
        let physical = match precision {
            ..=9 => Type::INT32,
            10..=18 => Type::INT64,
            _ => Type::FIXED_LEN_BYTE_ARRAY,
        };
        let (precision, scale) = (precision.into(), scale.into());
        (element.precision, element.scale) = (Some(precision), Some(scale));
        (physical, Some(Converted::DECIMAL), Some(Logical::DECIMAL(DecimalType { scale, precision })))
    };
    let (physical, converted_type, logical_type) = match *ty {
        DataType::Boolean => (Type::BOOLEAN, None, None),
        DataType::Int8 => integer(Type::INT32, Converted::INT_8, 8, true),
        DataType::Int16 => integer(Type::INT32, Converted::INT_16, 16, true),
        DataType::Int32 => (Type::INT32, None, None),
        DataType::Int64 => (Type::INT64, None, None),
        DataType::Int128 => decimal(DataType::MAX_PRECISION, 0),
        DataType::UInt8 => integer(Type::INT32, Converted::UINT_8, 8, false),
        DataType::UInt16 => integer(Type::INT32, Converted::UINT_16, 16, false),
        DataType::UInt32 => integer(Type::INT32, Converted::UINT_32, 32, false),
        DataType::UInt64 => integer(Type::INT64, Converted::UINT_64, 64, false),
        DataType::Float32 => (Type::FLOAT, None, None),
        DataType::Float64 => (Type::DOUBLE, None, None),
        DataType::Decimal { precision, scale } => decimal(precision, scale),
        DataType::Date => (Type::INT32, Some(Converted::DATE), Some(Logical::DATE(Default::default()))),
        DataType::Time => {
            (Type::INT64, None, Some(Logical::TIME(TimeType { is_adjusted_to_u_t_c: false, unit: micros })))
        }
        DataType::Timestamp => timestamp(None, false, micros),
        DataType::TimestampNs => timestamp(None, false, TimeUnit::NANOS(Default::default())),
        DataType::TimestampTz => timestamp(Some(Converted::TIMESTAMP_MICROS), true, micros),
        DataType::Interval => (Type::FIXED_LEN_BYTE_ARRAY, Some(Converted::INTERVAL), None),
        DataType::Text => (Type::BYTE_ARRAY, Some(Converted::UTF8), Some(Logical::STRING(Default::default()))),
        DataType::Binary => (Type::BYTE_ARRAY, None, None),
        _ => (Type::INT32, None, Some(Logical::UNKNOWN(Default::default()))),
    };
    let type_length =
        (physical == Type::FIXED_LEN_BYTE_ARRAY).then_some(if *ty == DataType::Interval { 12 } else { 16 });
    (physical, SchemaElement { type_: Some(physical), type_length, converted_type, logical_type, ..element })
}

impl Leaf {
    /// Appends values, none of them null, in the plain encoding.
    pub fn write_plain(&self, out: &mut Vec<u8>, values: &Vector) -> Result<()> {
        match (values.flatten().data(), self.physical) {
            (Data::Bool(bits), _) => out.extend(&bytemuck::cast_slice::<_, u8>(bits.words())[..bits.len().div_ceil(8)]),
            (Data::Int(values), Type::INT32) => out.extend_from_slice(bytemuck::cast_slice(&values.to::<i32>())),
            (Data::Int(values), Type::INT64) => out.extend_from_slice(bytemuck::cast_slice(&values.to::<i64>())),
            (Data::Int(values), _) if self.ty == DataType::Interval => {
                for &packed in values.to::<i128>().iter() {
                    out.extend(self.interval(Interval::unpack(packed))?.iter().flat_map(|part| part.to_le_bytes()));
                }
            }
            (Data::Int(values), _) => out.extend(values.to::<i128>().iter().flat_map(|value| value.to_be_bytes())),
            (Data::Float(values), Type::FLOAT) => out.extend(values.iter().flat_map(|&x| (x as f32).to_le_bytes())),
            (Data::Float(values), _) => out.extend_from_slice(bytemuck::cast_slice(values)),
            (Data::Bytes(values), _) => {
                out.reserve(4 * values.len() + values.spans.total());
                for value in values.iter() {
                    out.extend_from_slice(&(value.len() as u32).to_le_bytes());
                    out.extend_from_slice(value);
                }
            }
            _ => unreachable!("a leaf is not nested"),
        }
        Ok(())
    }

    fn interval(&self, Interval { months, days, micros }: Interval) -> Result<[u32; 3]> {
        match [months.into(), days.into(), micros / 1000].map(u32::try_from) {
            [Ok(months), Ok(days), Ok(millis)] if micros % 1000 == 0 => Ok([months, days, millis]),
            _ => {
                let reason = "Parquet has no interval that is negative, finer than a millisecond, or over 1193 hours";
                Err(unfit(&self.path[0], reason).with_hint("cast it to VARCHAR, or write Arrow"))
            }
        }
    }
}
