//! Vectors as Arrow arrays.

use dunnart_kernels as kernels;
use polars_arrow::array::{
    Array, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, PrimitiveArray, StructArray, Utf8Array,
};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType, PhysicalType, PrimitiveType};
use polars_arrow::offset::OffsetsBuffer;
use polars_arrow::types::{NativeType, months_days_ns};
use polars_buffer::Buffer;

use super::to_arrow_type;
use crate::{Code, Data, DataType, Error, Int, Interval, Ints, Mask, Result, Spans, Strings, StringsBuilder, Vector};

/// With so many rows for each entry, it pays to prepare a dictionary for copying.
const LEAST_REPEATS: usize = 4;

/// An array of [`to_arrow_type`], whose bitmaps and offsets start at zero at every depth.
///
/// Numbers that already have their type's width share the vector's buffer, as do strings that fill theirs in order.
/// Everything else is a fresh copy.
pub fn to_arrow(vector: &Vector, ty: &DataType) -> Result<Box<dyn Array>> {
    export(vector, ty, to_arrow_type(ty))
}

fn export(vector: &Vector, ty: &DataType, arrow: ArrowDataType) -> Result<Box<dyn Array>> {
    if *ty == DataType::Null {
        return Ok(NullArray::new(arrow, vector.len()).boxed());
    }
    let validity = vector.validity().map(bitmap);
    if let Data::Bytes(_) = vector.entries().data() {
        let (offsets, bytes) = back_to_back(vector)?;
        return Ok(match ty {
            DataType::Text => Utf8Array::try_new(arrow, offsets, bytes, validity).map_err(rejected)?.boxed(),
            _ => BinaryArray::new(arrow, offsets, bytes, validity).boxed(),
        });
    }
    let vector = vector.flatten();
    Ok(match vector.data() {
        Data::Bool(values) => BooleanArray::new(arrow, bitmap(values), validity).boxed(),
        Data::Int(_) => integers(&vector, arrow)?.with_validity(validity),
        Data::Float(values) if *ty == DataType::Float32 => {
            PrimitiveArray::new(arrow, kernels::map(values, |value| value as f32).into(), validity).boxed()
        }
        Data::Float(values) => PrimitiveArray::new(arrow, values.clone(), validity).boxed(),
        Data::List { spans, elements } => {
            let spans = emptied_at_nulls(spans, vector.validity());
            let offsets = offsets(&spans)?;
            let elements = elements.take_spans(&spans);
            let (ArrowDataType::List(field) | ArrowDataType::Map(field, _), Some(element)) = (&arrow, ty.element())
            else {
                return Err(rejected(format!("a list is not a {ty}")));
            };
            let elements = export(&elements, &element, field.dtype.clone())?;
            match ty {
                DataType::Map(..) => MapArray::new(arrow, offsets, elements, validity).boxed(),
                _ => ListArray::new(arrow, offsets, elements, validity).boxed(),
            }
        }
        Data::Struct(members) => {
            let (DataType::Struct(fields), ArrowDataType::Struct(arrow_fields)) = (ty, &arrow) else {
                return Err(rejected(format!("a struct is not a {ty}")));
            };
            // What lies under a null struct means nothing, and need not even be valid.
            let members = members.iter().zip(fields.iter()).zip(arrow_fields).map(|((member, field), arrow)| {
                export(&member.clone().and_valid(vector.validity().cloned()), &field.ty, arrow.dtype.clone())
            });
            let members = members.collect::<Result<_>>()?;
            StructArray::new(arrow, vector.len(), members, validity).boxed()
        }
        Data::Bytes(_) | Data::Constant(_) | Data::Dictionary { .. } => unreachable!("it is flat, and not of strings"),
    })
}

fn integers(vector: &Vector, arrow: ArrowDataType) -> Result<Box<dyn Array>> {
    fn array<Signed: Int, T: NativeType>(vector: &Vector, arrow: ArrowDataType) -> Box<dyn Array> {
        let values: Buffer<T> = vector.ints().to::<Signed>().try_transmute().expect("both have one layout");
        PrimitiveArray::new(arrow, values, None).boxed()
    }
    let PhysicalType::Primitive(primitive) = arrow.to_physical_type() else {
        return Err(rejected(format!("integers are not {arrow:?}")));
    };
    Ok(match primitive {
        PrimitiveType::Int8 => array::<i8, i8>(vector, arrow),
        PrimitiveType::Int16 => array::<i16, i16>(vector, arrow),
        PrimitiveType::Int32 => array::<i32, i32>(vector, arrow),
        PrimitiveType::Int64 => array::<i64, i64>(vector, arrow),
        PrimitiveType::Int128 => array::<i128, i128>(vector, arrow),
        PrimitiveType::UInt8 => array::<i8, u8>(vector, arrow),
        PrimitiveType::UInt16 => array::<i16, u16>(vector, arrow),
        PrimitiveType::UInt32 => array::<i32, u32>(vector, arrow),
        PrimitiveType::UInt64 => array::<i64, u64>(vector, arrow),
        PrimitiveType::MonthDayNano => {
            let intervals = vector.values().map(|value| {
                let Interval { months, days, micros } = Interval::unpack(value.as_int().unwrap_or(0));
                let too_long = || {
                    Error::new(Code::Overflow, "an interval of more than 292 years in hours does not fit in a result")
                        .with_hint("cast it to VARCHAR")
                };
                Ok(months_days_ns(months, days, micros.checked_mul(1000).ok_or_else(too_long)?))
            });
            PrimitiveArray::new(arrow, intervals.collect::<Result<_>>()?, None).boxed()
        }
        _ => return Err(rejected(format!("integers are not {arrow:?}"))),
    })
}

pub(super) fn bitmap(mask: &Mask) -> Bitmap {
    Bitmap::from_u8_vec(bytemuck::cast_slice(mask.words()).to_vec(), mask.len())
}

fn emptied_at_nulls(spans: &Spans, validity: Option<&Mask>) -> Spans {
    let Some(valid) = validity else { return spans.clone() };
    let mut ends = spans.starts().to_vec();
    kernels::blend(&mut ends, spans.ends(), &valid.to_bytes());
    if ends == spans.ends() { spans.clone() } else { Spans::new(spans.starts().to_vec(), ends) }
}

/// Copies the strings, unless they fill their buffer in order.
fn back_to_back(vector: &Vector) -> Result<(OffsetsBuffer<i32>, Buffer<u8>)> {
    if let Data::Dictionary { codes, entries } = vector.data()
        && entries.len() * LEAST_REPEATS <= codes.len()
    {
        return from_parts(expanded(codes, &entries.strings(), vector.validity())?);
    }
    let flat = vector.strings();
    let strings = Strings::new(emptied_at_nulls(&flat.spans, vector.validity()), flat.bytes);
    if strings.spans.as_one_range() == Some(0..strings.bytes.len()) {
        return Ok((offsets(&strings.spans)?, strings.bytes));
    }
    let total = strings.spans.total();
    check_offset(total)?;
    let mut copy = StringsBuilder::with_capacity(strings.len(), total + kernels::SHORT_SPAN);
    copy.extend(&strings);
    from_parts(copy.into_parts())
}

fn expanded(codes: &Ints, entries: &Strings, validity: Option<&Mask>) -> Result<(Vec<u32>, Vec<u8>)> {
    let mut codes = codes.to_positions();
    if let Some(valid) = validity {
        let mut emptied = vec![entries.len() as u32; codes.len()];
        kernels::blend(&mut emptied, &codes, &valid.to_bytes());
        codes = emptied.into();
    }
    let entries: Vec<&[u8]> = entries.iter().chain(validity.map(|_| &[][..])).collect();
    let offsets = kernels::expanded_offsets(&entries, &codes, i32::MAX as u32).ok_or_else(too_long)?;
    let bytes = kernels::expand(&entries, &codes, &offsets);
    Ok((offsets, bytes))
}

fn from_parts((offsets, bytes): (Vec<u32>, Vec<u8>)) -> Result<(OffsetsBuffer<i32>, Buffer<u8>)> {
    Ok((bytemuck::cast_vec::<u32, i32>(offsets).try_into().map_err(rejected)?, bytes.into()))
}

/// The offsets of the spans, once they lie back to back.
fn offsets(spans: &Spans) -> Result<OffsetsBuffer<i32>> {
    check_offset(spans.total())?;
    let mut offsets = Vec::with_capacity(spans.len() + 1);
    offsets.push(0);
    match spans.as_one_range() {
        Some(range) => offsets.extend(spans.ends().iter().map(|end| (end - range.start as u32) as i32)),
        None => offsets.extend(spans.iter().scan(0, |total, span| {
            *total += span.len() as i32;
            Some(*total)
        })),
    }
    offsets.try_into().map_err(rejected)
}

fn check_offset(total: usize) -> Result<()> {
    i32::try_from(total).map(drop).map_err(|_| too_long())
}

fn too_long() -> Error {
    let message = "one column of a batch holds more than 2 GiB of text or list elements";
    Error::new(Code::LimitExceeded, message).with_hint("select shorter values")
}

fn rejected(reason: impl std::fmt::Display) -> Error {
    Error::internal(format!("cannot make an Arrow array: {reason}"))
}
