//! From pages to vectors. Each decoder is a cursor that only moves forward, and decodes only the rows asked of it.

mod chunk;
mod dictionary;
mod flat;
mod nested;
mod plain;
mod transcode;
mod values;

use std::sync::Arc;

use dunnart_kernels::{self as kernels, Malformed};
use dunnart_vector::{Data, DataType, Error, Ints, Mask, Result, Spans, Strings, Vector};

pub use flat::FlatColumn;
pub use nested::NestedColumn;
pub use plain::single_value;

use crate::failure::corrupt;

fn malformed(_: Malformed) -> Error {
    corrupt("the values of a page are malformed, or fewer than it says")
}

/// Puts `values` into the slots that are `valid`, and nulls into the others.
fn with_nulls(values: Vector, valid: Mask, ty: &DataType) -> Vector {
    if values.len() == valid.len() {
        return values;
    }
    if values.is_empty() {
        return Vector::nulls(ty, valid.len());
    }
    // A null slot repeats a neighbour, so that it does not widen the bounds.
    let mut seen = 0;
    let positions = valid.to_bytes().into_iter().map(|bit| {
        seen += bit as u32;
        seen.saturating_sub(1)
    });
    values.take(&positions.collect::<Vec<_>>()).and_valid(Some(valid))
}

/// The parts of a range that several pages gave.
fn joined(parts: Vec<Vector>, ty: &DataType) -> Result<Vector> {
    let parts = match <[Vector; 1]>::try_from(parts) {
        Ok([whole]) => return Ok(whole),
        Err(parts) if parts.is_empty() => return Ok(Vector::empty(ty)),
        Err(parts) => parts,
    };
    let all: Vec<&Vector> = parts.iter().collect();
    match joined_codes(&parts).or_else(|| joined_stretches(&parts)) {
        Some(values) => Ok(values.and_valid(Vector::concat_validity(&all))),
        None => Vector::concat(&all),
    }
}

/// If all parts are codes, and so of the chunk's one dictionary. However large, it is in memory anyway.
fn joined_codes(parts: &[Vector]) -> Option<Vector> {
    let Data::Dictionary { entries, .. } = parts[0].data() else { return None };
    let codes =
        parts.iter().map(|part| if let Data::Dictionary { codes, .. } = part.data() { Some(codes) } else { None });
    Some(Vector::dictionary(Ints::concat(&codes.collect::<Option<Vec<_>>>()?), Arc::clone(entries)))
}

/// If all parts are strings that fill most of a stretch of their page, which one copy then moves.
fn joined_stretches(parts: &[Vector]) -> Option<Vector> {
    let mut stretches = Vec::new();
    for part in parts {
        let Data::Bytes(strings) = part.data() else { return None };
        let stretch = kernels::bounds(strings.spans.starts())?.0..kernels::bounds(strings.spans.ends())?.1;
        stretches.push((strings, Some(stretch).filter(|stretch| stretch.len() <= 2 * strings.spans.total())?));
    }
    let total = u32::try_from(stretches.iter().map(|(_, stretch)| stretch.len()).sum::<usize>()).ok()?;
    let (mut starts, mut ends, mut bytes) = (Vec::new(), Vec::new(), Vec::with_capacity(total as usize));
    for (strings, stretch) in stretches {
        let shift = (bytes.len() as u32).wrapping_sub(stretch.start);
        starts.extend(strings.spans.starts().iter().map(|start| start.wrapping_add(shift)));
        ends.extend(strings.spans.ends().iter().map(|end| end.wrapping_add(shift)));
        bytes.extend_from_slice(&strings.bytes[stretch.start as usize..stretch.end as usize]);
    }
    Some(Strings::new(Spans::new(starts, ends), bytes).into())
}
