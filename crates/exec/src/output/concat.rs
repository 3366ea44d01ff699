//! Joins held batches end to end.

use std::ops::Range;

use dunnart_vector::{Batch, Bounds, Code, Data, DataType, Error, Ints, Reservation, Result, Vector, with_width};

use crate::execution::Scope;
use crate::key::tabulate;
use crate::source::Collected;

/// From this many rows on, a column of numbers is worth copying on several workers.
const MANY_ROWS: usize = 1 << 18;

/// Copies the batches into one, so that any row can be reached by a 32-bit position.
pub(crate) async fn concat_columns(scope: &Scope, held: Collected, types: &[DataType]) -> Result<(Batch, Reservation)> {
    let rows = held.rows();
    let Collected { mut batches, mut memory } = held;
    if rows >= i32::MAX as usize {
        let message = format!("cannot sort or build a join on {rows} rows: the most is {}", i32::MAX - 1);
        return Err(Error::new(Code::LimitExceeded, message));
    }
    if batches.len() <= 1 {
        return Ok((batches.pop().unwrap_or_else(|| Batch::new(types.iter().map(Vector::empty).collect(), 0)), memory));
    }
    let mut columns = vec![Vec::new(); types.len()];
    for batch in batches {
        columns.iter_mut().zip(batch.columns).for_each(|(parts, part)| parts.push(part));
    }
    let (budget, purpose) = (scope.budget().clone(), memory.purpose());
    for parts in columns.iter_mut().filter(|_| rows >= MANY_ROWS) {
        let ints = parts.iter().map(|part| match part.data() {
            Data::Int(values) => Some(values.clone()),
            // Floats travel as their bits.
            Data::Float(values) => Some(Ints::new::<i64>(
                values.clone().try_transmute().ok()?,
                Bounds::new(i64::MIN.into(), i64::MAX.into()),
            )),
            _ => None,
        });
        if let Some(ints) = ints.collect::<Option<Vec<_>>>() {
            let _copy = budget.reserve(purpose, Vector::concat_bytes(parts))?;
            let ints = concat_ints(scope, ints, rows).await?;
            let values: Vector = match parts[0].data() {
                Data::Float(_) => ints.to::<i64>().try_transmute::<f64>().expect("they have one layout").into(),
                _ => ints.into(),
            };
            *parts = vec![values.and_valid(Vector::concat_validity(&parts.iter().collect::<Vec<_>>()))];
        }
    }
    let concat = move |mut parts: Vec<Vector>| {
        let memory = budget.reserve(purpose, Vector::concat_bytes(&parts))?;
        Ok((
            if parts.len() == 1 { parts.remove(0) } else { Vector::concat(&parts.iter().collect::<Vec<_>>())? },
            memory,
        ))
    };
    let (columns, reservations): (Vec<_>, Vec<_>) = scope.map(columns, concat).await?.into_iter().unzip();
    memory.resize(0)?;
    reservations.into_iter().for_each(|copy| memory.absorb(copy));
    Ok((Batch::new(columns, rows), memory))
}

async fn concat_ints(scope: &Scope, parts: Vec<Ints>, rows: usize) -> Result<Ints> {
    let bounds = parts.iter().map(Ints::bounds).reduce(Bounds::union).unwrap_or_default();
    let starts: Vec<usize> =
        parts.iter().scan(0, |next, part| Some(std::mem::replace(next, *next + part.len()))).collect();
    let within = move |range: Range<usize>| {
        let touched = starts.partition_point(|&start| start <= range.start) - 1
            ..starts.partition_point(|&start| start < range.end);
        let cut = |at: usize| {
            parts[at].slice(range.start.saturating_sub(starts[at])..parts[at].len().min(range.end - starts[at]))
        };
        Ints::concat(&touched.map(cut).collect::<Vec<_>>().iter().collect::<Vec<_>>())
    };
    with_width!(bounds.width(), T => {
        Ok(Ints::new(tabulate(scope, rows, move |range| within(range).to::<T>().to_vec().into_iter()).await?, bounds))
    })
}
