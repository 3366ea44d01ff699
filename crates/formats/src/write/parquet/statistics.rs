//! The bounds of a chunk, by which readers skip it.

use dunnart_vector::{Data, DataType, Ints, Result, Vector};
use polars_parquet_format::Statistics;

use super::schema::Leaf;

/// Longer bounds are cut, as every reader loads those of all chunks.
const MAX_BOUND_BYTES: usize = 64;

/// `values` has no nulls.
pub fn statistics(leaf: &Leaf, values: &Vector, nulls: usize, distinct: Option<usize>) -> Result<Statistics> {
    let (min, max) = bounds(leaf, &values.flatten())?.unzip();
    let ((min_value, is_min_value_exact), (max_value, is_max_value_exact)) = (min.unzip(), max.unzip());
    Ok(Statistics {
        max: None,
        min: None,
        null_count: Some(nulls as i64),
        distinct_count: distinct.map(|count| count as i64),
        max_value,
        min_value,
        is_max_value_exact,
        is_min_value_exact,
    })
}

/// Its bytes, and whether it is one of the values.
type Bound = (Vec<u8>, bool);

fn bounds(leaf: &Leaf, values: &Vector) -> Result<Option<(Bound, Bound)>> {
    let both: Vector = match values.data() {
        _ if values.is_empty() || leaf.ty == DataType::Interval => return Ok(None),
        Data::Bool(bits) => return Ok(Some(((vec![bits.all().into()], true), (vec![bits.any().into()], true)))),
        Data::Int(ints) => {
            let bounds = ints.tightened().bounds();
            Ints::narrow(vec![bounds.min, bounds.max]).into()
        }
        // Bounds must leave NaN out, and readers that rank it highest then skip rows that they want.
        Data::Float(floats) if floats.iter().any(|value| value.is_nan()) => return Ok(None),
        Data::Float(floats) => {
            let widen = |(min, max): (f64, f64), &value: &f64| (min.min(value), max.max(value));
            let (min, max) = floats.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
            // The format asks for bounds that hold both zeros.
            vec![if min == 0.0 { -0.0 } else { min }, max + 0.0].into()
        }
        Data::Bytes(strings) => {
            let first = strings.get(0);
            let (min, max) = strings.iter().fold((first, first), |(min, max), value| match value.first() {
                // Most values are settled by their first byte.
                lead if min.first() < lead && lead < max.first() => (min, max),
                _ => (min.min(value), max.max(value)),
            });
            return Ok(ceiling(max, &leaf.ty).map(|max| (floor(min, &leaf.ty), max)));
        }
        _ => unreachable!("a leaf is not nested"),
    };
    let mut min = Vec::new();
    leaf.write_plain(&mut min, &both)?;
    let max = min.split_off(min.len() / 2);
    Ok(Some(((min, true), (max, true))))
}

fn floor(value: &[u8], ty: &DataType) -> Bound {
    let mut start = &value[..value.len().min(MAX_BOUND_BYTES)];
    if *ty == DataType::Text {
        start = start.utf8_chunks().next().map_or("", |chunk| chunk.valid()).as_bytes();
    }
    (start.to_vec(), start.len() == value.len())
}

/// A short value that is no less than `value`, if there is one.
fn ceiling(value: &[u8], ty: &DataType) -> Option<Bound> {
    let (mut start, false) = floor(value, ty) else { return Some((value.to_vec(), true)) };
    if *ty == DataType::Text {
        let mut text = String::from_utf8(start).ok()?;
        let raised = std::iter::from_fn(|| text.pop()).find_map(|last| char::from_u32(u32::from(last) + 1))?;
        text.push(raised);
        return Some((text.into_bytes(), false));
    }
    let raised = std::iter::from_fn(|| start.pop()).find_map(|last| last.checked_add(1))?;
    start.push(raised);
    Some((start, false))
}
