//! Computes the calls of a window for some whole partitions.

use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::{WindowCall, WindowFunction};
use dunnart_vector::{Reservation, Result, Vector};

use super::PURPOSE;
use super::aggregate::FrameAggregate;
use super::bulk::{joined, stretch_rows};
use super::framer::Framer;
use super::pick::Choices;
use super::ranking::rank;
use super::sorted::Sorted;
use crate::execution::{Scope, ranges};
use crate::pool::give_way;
use crate::sort::Direction;

/// Gives the results of some rows, or of at least the first where all would take long. It may carry state from one
/// call to the next, and is quickest when each goes on where the last one ended.
pub(super) type Cursor = Box<dyn FnMut(Range<usize>) -> Result<Vector> + Send>;

/// The result of each row, in the window's order. `direction` is that of its first key.
pub(super) async fn evaluate(
    scope: &Scope,
    sorted: &Arc<Sorted>,
    (call, direction): (&WindowCall, Direction),
    memory: &mut Reservation,
) -> Result<Vector> {
    let mut scratch = scope.budget().reservation(PURPOSE);
    let start = prepare(scope, sorted, call, direction, &mut scratch).await?;
    let share = sorted.rows.div_ceil(scope.threads()).max(stretch_rows(scope));
    let workers = ranges(sorted.rows, share).map(|rows| run(scope.clone(), start(), rows)).collect();
    let (mut parts, mut held) = (Vec::new(), scope.budget().reservation(PURPOSE));
    for (own, memory) in scope.together(workers).await? {
        parts.extend(own);
        held.absorb(memory);
    }
    drop((start, scratch));
    joined(scope, parts, held, memory).await
}

async fn run(scope: Scope, mut cursor: Cursor, mut rows: Range<usize>) -> Result<(Vec<Vector>, Reservation)> {
    let (mut parts, mut memory) = (Vec::new(), scope.budget().reservation(PURPOSE));
    while !rows.is_empty() {
        scope.execution.check()?;
        let part = scope.timed(|| cursor(rows.start..rows.end.min(rows.start + scope.batch_rows())))?;
        memory.grow(part.bytes())?;
        rows.start += part.len();
        parts.push(part);
        give_way().await;
    }
    Ok((parts, memory))
}

type Start = Box<dyn Fn() -> Cursor + Send + Sync>;

/// Builds what all workers share, and gives the way to start each.
async fn prepare(
    scope: &Scope,
    sorted: &Arc<Sorted>,
    call: &WindowCall,
    direction: Direction,
    memory: &mut Reservation,
) -> Result<Start> {
    let framer = Framer::new(scope, sorted, (&call.frame, direction), memory).await?;
    let sorted = Arc::clone(sorted);
    Ok(match call.function.clone() {
        WindowFunction::Aggregate(aggregate) => {
            let aggregate = FrameAggregate::new(scope, &sorted, &aggregate, (&call.frame, framer), memory).await?;
            Box::new(move || aggregate.start())
        }
        WindowFunction::Shift { value, offset, default, ahead, ignore_nulls } => {
            let choices = Choices::new(sorted.read(&value, 0..sorted.rows)?, ignore_nulls);
            stateless(move |rows| choices.shift(&sorted, (&offset, &default), ahead, rows))
        }
        WindowFunction::Nth { value, nth, from_end, ignore_nulls } => {
            let choices = Choices::new(sorted.read(&value, 0..sorted.rows)?, ignore_nulls);
            stateless(move |rows| Ok(choices.nth(&framer.frames(rows.clone())?, &sorted.read(&nth, rows)?, from_end)))
        }
        ranking => stateless(move |rows| rank(&sorted, &ranking, rows)),
    })
}

fn stateless(compute: impl Fn(Range<usize>) -> Result<Vector> + Send + Sync + 'static) -> Start {
    let compute = Arc::new(compute);
    Box::new(move || {
        let compute = Arc::clone(&compute);
        Box::new(move |rows| compute(rows))
    })
}
