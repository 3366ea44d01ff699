//! Aggregates over frames. Each is a formula over primitives, and each primitive is computed in the best way that its
//! nature allows:
//!
//! - Counts and exact sums are differences of running [totals].
//! - Whatever else has a state of bounded size is merged from a [tree] of partial results. Nothing is subtracted, so a
//!   sum of floats owes nothing to values outside its frame.
//! - Quantiles and distinct counts [slide] from one frame to the next.
//! - The rest, such as lists, are computed [afresh] for each distinct frame. So is anything over a whole partition.

mod afresh;
mod ranks;
mod slide;
mod totals;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::{AggregateCall, AggregateFunction, ColumnId, Exclude, Expr, Frame, FrameBound, Program};
use dunnart_vector::{Batch, Mask, Reservation, Result, Vector};

use super::bulk::{number_rows, stretch_rows};
use super::evaluate::Cursor;
use super::framer::Framer;
use super::frames::Frames;
use super::sorted::Sorted;
use crate::execution::Scope;
use crate::place;

/// One worker's way to a primitive's value in each of some frames.
type Reducer = Box<dyn FnMut(&Frames) -> Result<Vector> + Send>;

/// A primitive that is ready for any frame.
struct Primitive {
    start: Box<dyn Fn() -> Reducer + Send + Sync>,
    effort: Effort,
}

/// What the time for a frame depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effort {
    Nothing,
    /// The rows in which it differs from the frame before.
    Movement,
    Rows,
}

impl Primitive {
    fn stateless(effort: Effort, reduce: impl Fn(&Frames) -> Result<Vector> + Send + Sync + 'static) -> Self {
        let reduce = Arc::new(reduce);
        let start = move || {
            let reduce = Arc::clone(&reduce);
            Box::new(move |frames: &Frames| reduce(frames)) as Reducer
        };
        Self { start: Box::new(start), effort }
    }
}

pub(super) struct FrameAggregate {
    framer: Arc<Framer>,
    primitives: Vec<Primitive>,
    formula: Program,
    /// About how many rows to go through before giving way.
    most_effort: usize,
}

impl FrameAggregate {
    pub(super) async fn new(
        scope: &Scope,
        sorted: &Arc<Sorted>,
        call: &AggregateCall,
        (frame, framer): (&Frame, Framer),
        memory: &mut Reservation,
    ) -> Result<Self> {
        let mut calls = Vec::new();
        let mut column = |call: AggregateCall| {
            let ty = call.ty.clone();
            Expr::column(ColumnId(place(&mut calls, call) as u32), ty)
        };
        let slides = call.quantiles().is_some() && *frame != Frame::PARTITION;
        let formula = if slides { None } else { call.decompose(&mut column) };
        let formula = formula.unwrap_or_else(|| column(call.clone()));
        let mut primitives = Vec::new();
        for call in &calls {
            primitives.push(prepare(scope, sorted, call, frame, memory).await?);
        }
        let formula = Program::compile(&[formula], &(0..calls.len() as u32).map(ColumnId).collect::<Vec<_>>())?;
        Ok(Self { framer: Arc::new(framer), primitives, formula, most_effort: 2 * stretch_rows(scope) })
    }

    pub(super) fn start(&self) -> Cursor {
        let mut reducers: Vec<Reducer> = self.primitives.iter().map(|primitive| (primitive.start)()).collect();
        let effort = self.primitives.iter().map(|primitive| primitive.effort).max().unwrap_or(Effort::Nothing);
        let (framer, mut formula, most_effort) = (Arc::clone(&self.framer), self.formula.start(), self.most_effort);
        // The last frame that took some effort, as many more rows may share it.
        let mut last: Option<(Vec<Range<usize>>, Vector)> = None;
        Box::new(move |rows| {
            let (frames, slots) = framer.frames(rows)?.distinct();
            let rows_of = |count: usize| {
                slots.as_ref().map_or(count, |slots| slots.partition_point(|&slot| (slot as usize) < count))
            };
            if let Some((_, value)) = last.as_ref().filter(|(frame, _)| frames.get(0).eq(frame.iter().cloned())) {
                return Ok(value.repeat(0, rows_of(1)));
            }
            let count = affordable(&frames, effort, most_effort);
            let frames = frames.slice(0..count);
            let partials = reducers.iter_mut().map(|reduce| reduce(&frames)).collect::<Result<Vec<_>>>()?;
            let values = formula.run(&partials, count)?.remove(0);
            if effort == Effort::Rows {
                last = Some((frames.get(count - 1).collect(), values.slice(count - 1..count)));
            }
            Ok(slots.as_ref().map_or_else(|| values.clone(), |slots| values.take(&slots[..rows_of(count)])))
        })
    }
}

/// How many of the frames take about `most` effort. At least one.
fn affordable(frames: &Frames, effort: Effort, most: usize) -> usize {
    let moved = |(a, b): (Range<usize>, Range<usize>)| a.start.abs_diff(b.start) + a.end.abs_diff(b.end);
    let mut spent = 0;
    let exceeds = |&frame: &usize| {
        spent += match effort {
            Effort::Rows => frames.get(frame).map(|piece| piece.len()).sum::<usize>(),
            _ => frames.get(frame).zip(frames.get(frame.saturating_sub(1))).map(moved).sum(),
        };
        spent > most
    };
    if effort == Effort::Nothing {
        frames.len()
    } else {
        (0..frames.len()).find(exceeds).unwrap_or(frames.len()).max(1)
    }
}

/// Whether a primitive's partial results stay small, however many rows they stand for.
pub(super) fn has_bounded_state(primitive: &AggregateCall) -> bool {
    !matches!(primitive.function, AggregateFunction::Collect | AggregateFunction::Tally | AggregateFunction::Top)
}

async fn prepare(
    scope: &Scope,
    sorted: &Arc<Sorted>,
    call: &AggregateCall,
    frame: &Frame,
    memory: &mut Reservation,
) -> Result<Primitive> {
    use AggregateFunction::{AnyValue, Count, CountRows, Max, Min};
    let argument = call.args.first().cloned().unwrap_or_else(|| Expr::boolean(true));
    let filter = call.filter.as_ref().map(|filter| sorted.read(filter, 0..sorted.rows)).transpose()?;
    let mut values = sorted.read_all(scope, &argument, memory).await?.and_valid(filter.map(|filter| filter.truths()));
    let key = argument.clone().ordering_key();
    let keys = if key == argument { values.clone() } else { sorted.read_all(scope, &key, memory).await? };

    let is_choice = matches!(call.function, Min | Max | AnyValue);
    let mut firsts = None;
    if call.distinct && !is_choice && call.function != CountRows {
        memory.grow(sorted.rows * size_of::<u32>() * (2 + scope.threads()))?;
        let found = first_occurrences(scope, sorted, (keys.clone().and_valid(values.validity().cloned()), key)).await?;
        if frame.start == FrameBound::UnboundedPreceding && frame.exclude == Exclude::NoOthers {
            // A frame that has any row of a value has its first.
            values = values.and_valid(Some(Mask::from_fn(found.len(), |row| found[row] as usize == row)));
        } else {
            firsts = Some(Arc::<[u32]>::from(found));
        }
    }

    if let Some(quantiles) = call.quantiles() {
        return slide::quantiles(scope, quantiles, (values, keys), firsts, memory).await;
    }
    if matches!(call.function, Count | CountRows) {
        return Ok(firsts.map_or_else(|| totals::count(&values), |firsts| slide::count_distinct(&values, firsts)));
    }
    if !has_bounded_state(call) || firsts.is_some() || *frame == Frame::PARTITION {
        return Ok(afresh::reduce(call.clone(), values, firsts));
    }
    match totals::sum(scope, call, &values, memory).await? {
        Some(sum) => Ok(sum),
        None => tree::reduce(scope, call, (values, keys), memory).await,
    }
}

/// For each row, the first of its partition that has the same key.
async fn first_occurrences(scope: &Scope, sorted: &Sorted, (keys, key): (Vector, Expr)) -> Result<Vec<u32>> {
    let keys = Batch::new(vec![keys], sorted.rows);
    let (mut numbers, count) = number_rows(scope, &keys, [key.ty].into()).await?;
    let mut latest = vec![None; count];
    for partition in sorted.partitions.borders.windows(2) {
        for row in partition[0]..partition[1] {
            let first = &mut latest[numbers[row as usize] as usize];
            numbers[row as usize] = *first.insert(first.filter(|&first| first >= partition[0]).unwrap_or(row));
        }
    }
    Ok(numbers)
}
