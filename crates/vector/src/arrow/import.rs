//! Arrow arrays as vectors. Foreign numbers come this way, and in tests whatever Polars has read.

use dunnart_kernels as kernels;
use polars_arrow::array::{
    Array, BinaryArray, BinaryViewArray, BooleanArray, FixedSizeBinaryArray, FixedSizeListArray, ListArray, MapArray,
    PrimitiveArray, StructArray, Utf8Array, Utf8ViewArray,
};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType as Arrow, IntervalUnit, TimeUnit};
use polars_arrow::offset::{Offset, OffsetsBuffer};
use polars_arrow::types::{NativeType, months_days_ns};
use polars_buffer::Buffer;

use super::from_arrow_type;
use super::types::unsupported;
use crate::spans::check_size;
use crate::{Code, DataType, Error, Int, Interval, Ints, Mask, Result, Spans, Strings, Vector};

/// A vector of [`from_arrow_type`], which may share the array's buffers.
///
/// As in DuckDB, nanoseconds are rounded down where the SQL type counts microseconds.
pub fn from_arrow(array: &dyn Array) -> Result<Vector> {
    let vector: Vector = match array.dtype().to_storage() {
        Arrow::Null => return Ok(Vector::nulls(&DataType::Null, array.len())),
        Arrow::Boolean => mask(of::<BooleanArray>(array).values()).into(),
        Arrow::Float32 => kernels::map(&values::<f32>(array), f64::from).into(),
        Arrow::Float64 => values::<f64>(array).into(),
        Arrow::Utf8 => strings(&of::<Utf8Array<i32>>(array).to_binary())?,
        Arrow::LargeUtf8 => strings(&of::<Utf8Array<i64>>(array).to_binary())?,
        Arrow::Binary => strings(of::<BinaryArray<i32>>(array))?,
        Arrow::LargeBinary => strings(of::<BinaryArray<i64>>(array))?,
        Arrow::Utf8View => views(&of::<Utf8ViewArray>(array).to_binview())?,
        Arrow::BinaryView => views(of(array))?,
        &Arrow::FixedSizeBinary(size) => {
            let spans = Spans::from_lengths(std::iter::repeat_n(size, array.len()))?;
            Strings::new(spans, of::<FixedSizeBinaryArray>(array).values().clone()).into()
        }
        Arrow::List(_) => list(of::<ListArray<i32>>(array))?,
        Arrow::LargeList(_) => list(of::<ListArray<i64>>(array))?,
        &Arrow::FixedSizeList(_, size) => {
            let elements = from_arrow(&**of::<FixedSizeListArray>(array).values())?;
            Vector::list(Spans::from_lengths(std::iter::repeat_n(size, array.len()))?, elements)
        }
        Arrow::Map(..) => {
            let map = of::<MapArray>(array);
            Vector::list(spans(map.offsets())?, from_arrow(&**map.field())?)
        }
        Arrow::Struct(_) => {
            let members = of::<StructArray>(array).values().iter().map(|member| from_arrow(&**member));
            Vector::structure(members.collect::<Result<_>>()?, array.len())
        }
        _ => within_type(integers(array)?, &from_arrow_type(array.dtype())?)?.into(),
    };
    Ok(vector.and_valid(array.validity().map(mask)))
}

fn integers(array: &dyn Array) -> Result<Ints> {
    let micros = |count: i64, unit: TimeUnit| match unit {
        TimeUnit::Second => i128::from(count) * 1_000_000,
        TimeUnit::Millisecond => i128::from(count) * 1000,
        TimeUnit::Microsecond => i128::from(count),
        TimeUnit::Nanosecond => i128::from(count.div_euclid(1000)),
    };
    Ok(match *array.dtype().to_storage() {
        Arrow::Int8 => converted(array, |value: i8| value),
        Arrow::Int16 => converted(array, |value: i16| value),
        Arrow::Int32 | Arrow::Date32 => converted(array, |value: i32| value),
        Arrow::Int64 | Arrow::Timestamp(TimeUnit::Nanosecond, None) | Arrow::Timestamp(TimeUnit::Microsecond, _) => {
            converted(array, |value: i64| value)
        }
        Arrow::Int128 | Arrow::Decimal(..) => converted(array, |value: i128| value),
        Arrow::UInt8 => converted::<u8, _>(array, i16::from),
        Arrow::UInt16 => converted::<u16, _>(array, i32::from),
        Arrow::UInt32 => converted::<u32, _>(array, i64::from),
        Arrow::UInt64 => converted::<u64, _>(array, i128::from),
        Arrow::Time32(unit) => converted(array, |count: i32| micros(count.into(), unit)),
        Arrow::Time64(unit) | Arrow::Timestamp(unit, _) => converted(array, |count| micros(count, unit)),
        Arrow::Duration(unit) => {
            let lengths = within_type(converted(array, |count| micros(count, unit)), &DataType::Int64)?.to::<i64>();
            Ints::narrow(kernels::map(&lengths, |micros| Interval { micros, ..Interval::default() }.pack()))
        }
        Arrow::Interval(IntervalUnit::MonthDayNano) => converted(array, |months_days_ns(months, days, nanos)| {
            Interval { months, days, micros: nanos.div_euclid(1000) }.pack()
        }),
        _ => return Err(unsupported(array.dtype())),
    })
}

/// Null slots are given a real value, so that what they held does not widen the bounds.
fn converted<A: NativeType, B: Int>(array: &dyn Array, convert: impl Fn(A) -> B) -> Ints {
    let array = of::<PrimitiveArray<A>>(array);
    if array.null_count() == 0 {
        return Ints::narrow(kernels::map(array.values(), convert));
    }
    let filler = array.iter().flatten().next().copied().unwrap_or_default();
    Ints::narrow(array.iter().map(|value| convert(value.copied().unwrap_or(filler))).collect::<Vec<_>>())
}

fn within_type(values: Ints, ty: &DataType) -> Result<Ints> {
    match ty.bounds() {
        Some(range) if !range.contains(values.bounds()) => {
            Err(Error::new(Code::Overflow, format!("a value of an Arrow array does not fit {ty}")))
        }
        _ => Ok(values),
    }
}

fn of<A: Array>(array: &dyn Array) -> &A {
    array.as_any().downcast_ref().expect("an array's type tells its layout")
}

fn values<T: NativeType>(array: &dyn Array) -> Buffer<T> {
    of::<PrimitiveArray<T>>(array).values().clone()
}

fn mask(bitmap: &Bitmap) -> Mask {
    let mut chunks = bitmap.chunks::<u64>();
    let mut words: Vec<u64> = chunks.by_ref().collect();
    words.push(chunks.remainder());
    Mask::from_words(words, bitmap.len())
}

fn spans<O: Offset>(offsets: &OffsetsBuffer<O>) -> Result<Spans> {
    check_size(offsets.last().to_usize())?;
    Ok(Spans::from_offsets(offsets.iter().map(|offset| offset.to_usize() as u32).collect::<Vec<_>>()))
}

fn strings<O: Offset>(array: &BinaryArray<O>) -> Result<Vector> {
    Ok(Strings::new(spans(array.offsets())?, array.values().clone()).into())
}

fn views(array: &BinaryViewArray) -> Result<Vector> {
    check_size(array.total_bytes_len())?;
    Ok(Strings::collect(array.iter().map(Option::unwrap_or_default))?.into())
}

fn list<O: Offset>(array: &ListArray<O>) -> Result<Vector> {
    Ok(Vector::list(spans(array.offsets())?, from_arrow(&**array.values())?))
}
