//! The times of the right side, in order.

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_kernels as kernels;
use dunnart_plan::SortKey;
use dunnart_vector::{Batch, Buffer, DataType, Reservation, Result, Vector, Width};

use super::search::{are_close, bisect_each, count_before};
use super::{PURPOSE, positional};
use crate::execution::Scope;
use crate::key::as_ints;
use crate::output::concat_columns;
use crate::pipeline::Pipeline;
use crate::sort::{Direction, are_sorted, sort};
use crate::source::{Collected, Morsels};

/// The rows in a stable order by their time, which is never null.
pub(super) async fn in_time_order(
    scope: &Scope,
    mut held: Collected,
    types: &[DataType],
    time: usize,
) -> Result<(Batch, Reservation)> {
    if !are_sorted(scope, &held.batches, &[(time, Direction::default())]).await? {
        let columns = positional(types);
        let ids = columns.iter().filter_map(Expr::as_column).collect();
        let unsorted = Pipeline::new(scope, Morsels::of(scope, Arc::new(held)), ids);
        let key = SortKey { expr: columns[time].clone(), descending: false, nulls_first: false };
        let sorted = sort(scope, unsorted, &columns, &[key]).await?;
        held = sorted.collect(scope, PURPOSE).await?;
    }
    concat_columns(scope, held, types).await
}

pub(super) struct Timeline {
    times: Vector,
    /// The same as integers, if they fit.
    longs: Option<Buffer<i64>>,
}

fn longs(times: &Vector) -> Option<Buffer<i64>> {
    as_ints(times).filter(|times| times.bounds().width() <= Width::I64).map(|times| times.to())
}

impl Timeline {
    pub(super) fn new(times: &Vector) -> Self {
        Self { times: times.clone(), longs: longs(times) }
    }

    pub(super) fn is_tie(&self, a: u32, b: u32) -> bool {
        match &self.longs {
            Some(times) => times[a as usize] == times[b as usize],
            None => self.times.value(a as usize) == self.times.value(b as usize),
        }
    }

    /// How many rows lie before each of `times`, or `with_ties`, not after it. A null gets any answer.
    pub(super) fn rows_before(&self, times: &Vector, with_ties: bool) -> Vec<u32> {
        match self.longs.as_ref().zip(longs(times)) {
            Some((own, times)) if with_ties => search_each(own, &times, |own, time| own <= time),
            Some((own, times)) => search_each(own, &times, |own, time| own < time),
            None => {
                let rows_before = |time| {
                    let (mut low, mut high) = (0, self.times.len());
                    while low < high {
                        let middle = low.midpoint(high);
                        let order = self.times.value(middle).cmp(&time);
                        if order.is_lt() || with_ties && order.is_eq() { low = middle + 1 } else { high = middle }
                    }
                    low as u32
                };
                times.values().map(rows_before).collect()
            }
        }
    }
}

fn search_each(own: &[i64], times: &[i64], is_before: impl Fn(i64, i64) -> bool) -> Vec<u32> {
    const SAMPLE: usize = 32;
    let bisect = |rows| bisect_each(own, vec![0..own.len() as u32; rows], |row, &own| is_before(own, times[row]));
    if !are_close(&bisect(times.len().min(SAMPLE))) {
        return bisect(times.len());
    }
    // Each search waits for the one before it, so several stretches of the batch are searched side by side.
    const STRETCHES: usize = 4;
    let (mut counts, len) = (vec![0; times.len()], times.len().div_ceil(STRETCHES));
    let targets = &mut counts[..];
    kernels::simd! {
        let mut hints = [0; STRETCHES];
        for step in 0..len {
            for (stretch, hint) in hints.iter_mut().enumerate() {
                let row = (stretch * len + step).min(times.len() - 1);
                let time = times[row];
                *hint = count_before(own, *hint, |&own| is_before(own, time));
                targets[row] = *hint as u32;
            }
        }
    }
    counts
}
