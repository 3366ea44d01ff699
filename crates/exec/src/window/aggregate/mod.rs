//! Aggregates over frames. Each is a formula over primitives, and each primitive is computed in the best way that its
//! nature allows:
//!
//! - Counts and exact sums are differences of running [totals].
//! - Whatever else has a state of bounded size is merged from a [tree] of partial results. Nothing is subtracted, so a
//!   sum of floats owes nothing to values outside its frame.
//! - Quantiles, distinct counts and sums, and the [tally] behind `mode` [slide] from one frame to the next.
//! - The rest, such as lists, are computed [afresh] for each distinct frame. So is anything over a whole partition.

mod afresh;
mod ranks;
mod slide;
mod tally;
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
use crate::{place, positional_ids};

/// One worker's way to a primitive's value in each of some frames.
type Reducer = Box<dyn FnMut(&Frames) -> Result<Vector> + Send>;

/// A primitive that is ready for any frame.
struct Primitive {
    start: Box<dyn Fn() -> Reducer + Send + Sync>,
    /// `None` if any frame takes next to no time.
    effort: Option<Effort>,
}

/// About how many rows it goes through for each of some frames, taken in turn.
type Effort = Arc<dyn Fn(&Frames) -> Vec<u32> + Send + Sync>;

impl Primitive {
    /// For one that is quick for any frame.
    fn stateless(reduce: impl Fn(&Frames) -> Result<Vector> + Send + Sync + 'static) -> Self {
        let reduce = Arc::new(reduce);
        let start = move || {
            let reduce = Arc::clone(&reduce);
            Box::new(move |frames: &Frames| reduce(frames)) as Reducer
        };
        Self { start: Box::new(start), effort: None }
    }

    /// For one whose time goes to the rows that enter and leave the frame.
    fn sliding(start: impl Fn() -> Reducer + Send + Sync + 'static) -> Self {
        Self { start: Box::new(start), effort: Some(Arc::new(Frames::movement)) }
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
        for part in &calls {
            primitives.push(match part.function {
                AggregateFunction::Tally if *frame != Frame::PARTITION => {
                    tally::reduce(scope, sorted, (call, part), memory).await?
                }
                _ => prepare(scope, sorted, part, frame, memory).await?,
            });
        }
        let formula = Program::compile(&[formula], &positional_ids(calls.len()))?;
        Ok(Self { framer: Arc::new(framer), primitives, formula, most_effort: 2 * stretch_rows(scope) })
    }

    pub(super) fn start(&self) -> Cursor {
        let mut reducers: Vec<Reducer> = self.primitives.iter().map(|primitive| (primitive.start)()).collect();
        let efforts: Vec<Effort> = self.primitives.iter().filter_map(|primitive| primitive.effort.clone()).collect();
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
            let count =
                efforts.iter().map(|effort| affordable(&effort(&frames), most_effort)).fold(frames.len(), usize::min);
            let frames = frames.slice(0..count);
            let partials = reducers.iter_mut().map(|reduce| reduce(&frames)).collect::<Result<Vec<_>>>()?;
            let values = formula.run(&partials, count)?.remove(0);
            if !efforts.is_empty() {
                last = Some((frames.get(count - 1).collect(), values.slice(count - 1..count)));
            }
            Ok(slots.as_ref().map_or_else(|| values.clone(), |slots| values.take(&slots[..rows_of(count)])))
        })
    }
}

/// How many of the frames take about `most` effort. At least one.
fn affordable(efforts: &[u32], most: usize) -> usize {
    let mut spent = 0;
    let exceeds = |&effort: &u32| {
        spent += effort as usize;
        spent > most
    };
    efforts.iter().position(exceeds).unwrap_or(efforts.len()).max(1)
}

/// Whether a primitive's partial results stay small, however many rows they stand for.
pub(super) fn has_bounded_state(primitive: &AggregateCall) -> bool {
    const MOST_KEPT: i128 = 64;
    let kept = || primitive.settings.last()?.as_literal()?.as_int();
    match primitive.function {
        AggregateFunction::Top => !primitive.distinct && kept().is_some_and(|kept| kept <= MOST_KEPT),
        function => !matches!(function, AggregateFunction::Collect | AggregateFunction::Tally),
    }
}

/// The argument of a primitive in each row, or null where its filter fails.
async fn read_argument(
    scope: &Scope,
    sorted: &Arc<Sorted>,
    (argument, filter): (&Expr, Option<&Expr>),
    memory: &mut Reservation,
) -> Result<Vector> {
    let filter = filter.map(|filter| sorted.read(filter, 0..sorted.rows)).transpose()?;
    Ok(sorted.read_all(scope, argument, memory).await?.and_valid(filter.map(|filter| filter.truths())))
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
    let mut values = read_argument(scope, sorted, (&argument, call.filter.as_ref()), memory).await?;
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
    if let Some(firsts) = firsts.clone().filter(|_| totals::sum_reach(call, &values).is_some()) {
        return Ok(slide::sum_distinct(&values, firsts));
    }
    if !has_bounded_state(call) || firsts.is_some() || *frame == Frame::PARTITION {
        return afresh::reduce(call.clone(), values, firsts, memory);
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
