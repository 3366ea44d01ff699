//! Any aggregate whose partial results merge. Each level of a tree has the results of pairs from the level below.
//!
//! A span is its odd ends, and a span of half the length one level up. Neighbouring frames soon come to the same span,
//! which is then worked out once. So frames that only move forward take constant time each, and others logarithmic.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::{AggregateCall, AggregateFunction, ColumnId, Expr, Grouping};
use dunnart_kernels as kernels;
use dunnart_vector::{
    Buffer, DataType, Ints, Mask, Reservation, Result, Spans, Vector, Width, float_of_key, signed_float_key,
};

use super::Primitive;
use super::ranks::Ranks;
use super::totals::null_if_empty;
use crate::execution::Scope;
use crate::key::tabulate;
use crate::window::bulk::by_stretch;
use crate::window::frames::Frames;

/// `keys` order as the values do.
pub(super) async fn reduce(
    scope: &Scope,
    call: &AggregateCall,
    (values, keys): (Vector, Vector),
    memory: &mut Reservation,
) -> Result<Primitive> {
    // The greatest is the least, with all bits flipped.
    let flip = -i64::from(call.function == AggregateFunction::Max);
    let is_long = call.ty.bounds().is_some() && call.ty != DataType::Interval;
    match call.function {
        AggregateFunction::Sum if call.ty.is_float() => {
            let floats = values.floats();
            let tree = Numbers::new(
                scope,
                &values,
                -0.0,
                |a, b| a + b,
                move |rows: Range<usize>| floats[rows].to_vec(),
                memory,
            )
            .await?;
            Ok(null_if_empty(&values, move |frames| tree.reduce(frames).into()))
        }
        AggregateFunction::Min | AggregateFunction::Max if is_long && values.ints().bounds().width() <= Width::I64 => {
            let (ints, bounds) = (values.ints(), values.ints().bounds());
            let leaves =
                move |rows: Range<usize>| kernels::map(&ints.slice(rows).to::<i64>(), move |value| value ^ flip);
            let tree = Numbers::new(scope, &values, i64::MAX, i64::min, leaves, memory).await?;
            let within = move |least: i64| (least ^ flip).max(bounds.min as i64).min(bounds.max as i64);
            Ok(null_if_empty(&values, move |frames| Ints::narrow(kernels::map(&tree.reduce(frames), within)).into()))
        }
        AggregateFunction::Min | AggregateFunction::Max if call.ty.is_float() => {
            let floats = values.floats();
            let leaves =
                move |rows: Range<usize>| kernels::map(&floats[rows], move |value| signed_float_key(value) ^ flip);
            let tree = Numbers::new(scope, &values, i64::MAX, i64::min, leaves, memory).await?;
            Ok(null_if_empty(&values, move |frames| {
                kernels::map(&tree.reduce(frames), move |least| float_of_key(least ^ flip)).into()
            }))
        }
        AggregateFunction::Min | AggregateFunction::Max => {
            let Ranks { of_rows, rows } = Ranks::new(scope, keys, memory).await?;
            let leaves = move |rows: Range<usize>| kernels::map(&of_rows[rows], move |rank| i64::from(rank) ^ flip);
            let tree = Numbers::new(scope, &values, i64::MAX, i64::min, leaves, memory).await?;
            let (own, row) =
                (values.clone(), move |least: i64| rows.get((least ^ flip) as usize).copied().unwrap_or(0));
            Ok(null_if_empty(&values, move |frames| own.take(&kernels::map(&tree.reduce(frames), &row))))
        }
        _ => {
            let tree = Partials::new(scope, call, values, memory).await?;
            Ok(Primitive::stateless(move |frames| tree.reduce(frames)))
        }
    }
}

/// The spans at each level, from the lowest up to one at which all are empty. With those of each comes, for each span
/// of the level below, which one lies within it.
fn climb(spans: &Spans) -> Vec<(Spans, Option<Vec<u32>>)> {
    let mut levels = vec![(spans.clone(), None)];
    while let Some((spans, _)) = levels.last().filter(|(spans, _)| spans.starts() != spans.ends()) {
        let starts = kernels::map(spans.starts(), |start| start.div_ceil(2));
        let ends = kernels::zip(&starts, spans.ends(), |start, end| start.max(end / 2));
        let (mut halves, slots) = Frames { pieces: vec![Spans::new(starts, ends)] }.distinct();
        levels.push((halves.pieces.remove(0), slots));
    }
    levels
}

/// A tree of plain numbers.
struct Numbers<T, F> {
    levels: Vec<Buffer<T>>,
    /// What merging leaves unchanged. Nulls count as this.
    nothing: T,
    merge: F,
}

impl<T: Copy + Send + Sync + 'static, F: Fn(T, T) -> T + Copy + Send + Sync + 'static> Numbers<T, F> {
    async fn new(
        scope: &Scope,
        values: &Vector,
        nothing: T,
        merge: F,
        leaves: impl Fn(Range<usize>) -> Vec<T> + Send + Sync + 'static,
        memory: &mut Reservation,
    ) -> Result<Self> {
        memory.grow(2 * values.len() * size_of::<T>())?;
        let validity = values.validity().cloned();
        let leaves = move |rows: Range<usize>| {
            let mut leaves = leaves(rows.clone());
            validity
                .iter()
                .for_each(|valid| valid.slice(rows.clone()).not().ones().for_each(|at| leaves[at] = nothing));
            leaves.into_iter()
        };
        let mut levels: Vec<Buffer<T>> = vec![tabulate(scope, values.len(), leaves).await?.into()];
        while let Some(below) = levels.last().filter(|below| below.len() > 1).cloned() {
            let len = below.len() / 2;
            let pairs = move |range: Range<usize>| {
                kernels::map(&below.as_chunks::<2>().0[range], |[a, b]| merge(a, b)).into_iter()
            };
            levels.push(tabulate(scope, len, pairs).await?.into());
        }
        Ok(Self { levels, nothing, merge })
    }

    fn reduce(&self, frames: &Frames) -> Vec<T> {
        let each = frames.pieces.iter().map(|piece| self.reduce_spans(piece));
        each.reduce(|all, more| kernels::zip(&all, &more, self.merge)).expect("a frame has a piece")
    }

    fn reduce_spans(&self, spans: &Spans) -> Vec<T> {
        let (nothing, merge, climbed) = (self.nothing, self.merge, climb(spans));
        let mut results = vec![nothing; climbed[climbed.len() - 1].0.len()];
        for (pair, nodes) in climbed.windows(2).zip(&self.levels).rev() {
            let [(spans, _), (_, slots)] = pair else { unreachable!("they come in twos") };
            results = slots.as_ref().map(|slots| kernels::gather(&results, slots)).unwrap_or(results);
            let (nodes, last) = (nodes.as_slice(), nodes.len() - 1);
            for (result, Range { start, end }) in results.iter_mut().zip(spans.iter()) {
                let odd = |border: usize, node: usize| {
                    select_unpredictable((start < end) & (border % 2 == 1), nodes[node.min(last)], nothing)
                };
                *result = merge(merge(odd(start, start), *result), odd(end, end.wrapping_sub(1)));
            }
        }
        results
    }
}

/// A tree of any primitive's partial results, merged by its accumulator.
struct Partials {
    levels: Vec<Vector>,
    merger: Arc<AggregateCall>,
}

impl Partials {
    async fn new(scope: &Scope, call: &AggregateCall, values: Vector, memory: &mut Reservation) -> Result<Self> {
        let merger = Arc::new(call.merger(Expr::column(ColumnId(0), call.ty.clone())));
        let (mut levels, mut below, mut reducer, mut step) = (Vec::new(), values, Arc::new(call.clone()), 1);
        while below.len() >= step {
            let len = below.len() / step;
            let runs = move |range: Range<usize>| {
                let ends: Vec<u32> = (1..=range.len()).map(|run| (run * step) as u32).collect();
                let (mut accumulator, rows) =
                    (reducer.accumulator(), below.slice(range.start * step..range.end * step));
                accumulator.update(&Grouping::Runs { ends: &ends, first: 0 }, ends.len(), Some(&rows))?;
                accumulator.finish(ends.len())
            };
            below = by_stretch(scope, len, memory, runs).await?;
            levels.push(below.clone());
            (reducer, step) = (Arc::clone(&merger), 2);
        }
        Ok(Self { levels, merger })
    }

    fn reduce(&self, frames: &Frames) -> Result<Vector> {
        let mut each = frames.pieces.iter().map(|piece| self.reduce_spans(piece)).collect::<Result<Vec<_>>>()?;
        let (first, all) = (each.remove(0), (0..frames.len() as u32).collect::<Vec<_>>());
        if each.is_empty() { Ok(first) } else { self.merge(&first, each.into_iter().map(|more| (all.clone(), more))) }
    }

    fn reduce_spans(&self, spans: &Spans) -> Result<Vector> {
        let climbed = climb(spans);
        let mut results = self.merge(&Vector::nulls(&self.merger.ty, climbed[climbed.len() - 1].0.len()), [])?;
        for (pair, nodes) in climbed.windows(2).zip(&self.levels).rev() {
            let [(spans, _), (_, slots)] = pair else { unreachable!("they come in twos") };
            results = slots.as_ref().map(|slots| results.take(slots)).unwrap_or(results);
            let filled = kernels::test_pairs(spans.starts(), spans.ends(), |start, end| start < end);
            let filled = Mask::from_words(filled, spans.len());
            let odd = |borders: &[u32], back: u32| {
                let chosen = Mask::test(borders, |border| border % 2 == 1).and(&filled).positions();
                let nodes = nodes.take(&kernels::map(&chosen, |at| borders[at as usize] - back));
                (chosen, nodes)
            };
            results = self.merge(&results, [odd(spans.starts(), 0), odd(spans.ends(), 1)])?;
        }
        Ok(results)
    }

    /// Merges more partial results into some of `results`.
    fn merge(&self, results: &Vector, more: impl IntoIterator<Item = (Vec<u32>, Vector)>) -> Result<Vector> {
        let (mut accumulator, len) = (self.merger.accumulator(), results.len());
        accumulator.update(&Grouping::Slots(&(0..len as u32).collect::<Vec<_>>()), len, Some(results))?;
        for (slots, partials) in more.into_iter().filter(|(slots, _)| !slots.is_empty()) {
            accumulator.update(&Grouping::Slots(&slots), len, Some(&partials))?;
        }
        accumulator.finish(len)
    }
}
