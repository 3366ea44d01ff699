//! Counts and exact sums, as differences of running totals.

use std::ops::{Add, Range};

use dunnart_expr::{AggregateCall, AggregateFunction};
use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, Int, Ints, Mask, Reservation, Result, Vector};

use super::Primitive;
use crate::execution::Scope;
use crate::key::running_totals;
use crate::window::frames::{Counter, Frames};

pub(super) fn count(values: &Vector) -> Primitive {
    let counter = Counter::new(values.validity());
    Primitive::stateless(move |frames| Ok(counts_as_column(&counter.count(frames))))
}

pub(super) fn counts_as_column(counts: &[u32]) -> Vector {
    Ints::narrow(kernels::map(counts, |count| count as i32)).into()
}

/// Makes the result of a frame null if the frame has no value.
pub(super) fn null_if_empty(values: &Vector, reduce: impl Fn(&Frames) -> Vector + Send + Sync + 'static) -> Primitive {
    let counter = Counter::new(values.validity());
    let reduce = move |frames: &Frames| {
        Ok(reduce(frames).and_valid(Some(Mask::test(&counter.count(frames), |count| count > 0))))
    };
    Primitive::stateless(reduce)
}

/// What no total of the values exceeds. `None` unless it is a sum of exact numbers whose bounds rule out an overflow.
pub(super) fn sum_reach(call: &AggregateCall, values: &Vector) -> Option<i128> {
    let range = call.ty.bounds().filter(|_| call.function == AggregateFunction::Sum && call.ty.is_numeric())?;
    let reach = values.ints().bounds().magnitude().saturating_mul(values.len() as u128);
    i128::try_from(reach).ok().filter(|&reach| reach <= range.max)
}

/// `None` unless it has a [reach](sum_reach).
pub(super) async fn sum(
    scope: &Scope,
    call: &AggregateCall,
    values: &Vector,
    memory: &mut Reservation,
) -> Result<Option<Primitive>> {
    Ok(match sum_reach(call, values) {
        Some(reach) if Bounds::new(0, reach).width() <= i64::WIDTH => Some(sum_as::<i64>(scope, values, memory).await?),
        Some(_) => Some(sum_as::<i128>(scope, values, memory).await?),
        None => None,
    })
}

async fn sum_as<T: Int + Add<Output = T>>(
    scope: &Scope,
    values: &Vector,
    memory: &mut Reservation,
) -> Result<Primitive> {
    memory.grow(values.len() * size_of::<T>())?;
    let (ints, validity) = (values.ints(), values.validity().cloned());
    let terms = move |range: Range<usize>| {
        let rows = range.start..range.end.min(ints.len());
        let mut terms = ints.slice(rows.clone()).to::<T>().to_vec();
        validity
            .iter()
            .for_each(|valid| valid.slice(rows.clone()).not().ones().for_each(|at| terms[at] = T::default()));
        terms.resize(range.len(), T::default());
        terms
    };
    let totals = running_totals(scope, values.len() + 1, terms).await?;
    Ok(null_if_empty(values, move |frames| {
        let mut sums = vec![T::default(); frames.len()];
        for piece in &frames.pieces {
            kernels::update(&mut sums, &kernels::gather(&totals, piece.ends()), T::plus);
            kernels::update(&mut sums, &kernels::gather(&totals, piece.starts()), T::minus);
        }
        Ints::narrow(sums).into()
    }))
}
