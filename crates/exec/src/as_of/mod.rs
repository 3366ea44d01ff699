//! As-of joins: each left row takes the right row with its keys that is nearest in time, in one direction.
//!
//! The right side is put in time order, unless it came so, which makes a row's number a stand-in for its time. Its rows
//! are then listed by key. An ordinary join finds the key of each left row, and two searches its match: one for the
//! row at which its time falls, and one for that row's neighbour in its key's list. Each search goes on from where the
//! last one ended, so input in time order takes a single pass. Other input is bisected, a batch at a time.
//!
//! Order: that of the left side. Of right rows with equal times, the last in the input wins.
//! Memory: the right side's rows, and 12 bytes more for each. What does not fit is spilled.

mod by_key;
pub(crate) mod search;
mod spilled;
mod timeline;

use std::sync::Arc;
use std::task::{Context, Poll};

use dunnart_expr::Comparison;
use dunnart_kernels as kernels;
use dunnart_plan::{JoinKind, Side};
use dunnart_vector::{Batch, DataType, Mask, Reservation, Result, Vector};

use self::by_key::RowsByKey;
pub(crate) use self::search::{bisect_each, count_before};
use self::timeline::Timeline;
use crate::execution::Scope;
use crate::join::{Build, Columns, Joiner, Shape};
use crate::key::{JoinIndex, NONE};
use crate::pipeline::{Pipeline, Stage};
use crate::source::Collected;
use crate::spill::{Cost, Held};
use crate::{positional, positional_ids};

const PURPOSE: &str = "the right side of an as-of join";

/// Rows that are out of order are copied as they are sorted, and again as they are joined end to end.
const COST: Cost = Cost { purpose: PURPOSE, copies: 3, per_row: 32 };

/// A join, apart from its rows. The time of each side is the one column that is `tested`.
pub(crate) struct AsOfJoining {
    pub(crate) left: Columns,
    pub(crate) right: Columns,
    pub(crate) nulls_match: Vec<bool>,
    pub(crate) comparison: Comparison,
    pub(crate) keep_unmatched: bool,
}

/// A join whose right side is ready.
pub(crate) struct AsOfJoiner {
    timeline: Timeline,
    by_key: RowsByKey,
    given: Batch,
    given_types: Vec<DataType>,
    comparison: Comparison,
    keep_unmatched: bool,
    _memory: Reservation,
}

impl AsOfJoining {
    /// The rows of the right side that have a time.
    pub(crate) async fn hold(&self, scope: &Scope, right: Pipeline) -> Result<Held> {
        let columns = positional(&self.right.types);
        let ids = positional_ids(columns.len());
        let has_time = columns[self.right.tested[0]].clone().is_null().negate();
        right.giving(ids.clone()).filter(scope, &[has_time], ids)?.hold(scope, COST).await
    }

    /// Also gives the distinct keys of the right side, each with its number, as the build side of a join.
    pub(crate) async fn build(&self, scope: &Scope, right: Collected) -> Result<(AsOfJoiner, Build)> {
        let Self { right: ref columns, ref nulls_match, comparison, keep_unmatched, .. } = *self;
        let time = columns.tested[0];
        let (rows, mut memory) = timeline::in_time_order(scope, right, &columns.types, time).await?;
        memory.grow(rows.rows * 12)?;
        let types_at = |at: &[usize]| at.iter().map(|&at| columns.types[at].clone()).collect::<Vec<_>>();
        let timeline = scope.timed(|| Timeline::new(&rows.columns[time]));
        let mut types = types_at(&columns.keys);
        let (by_key, keys) = RowsByKey::build(scope, rows.project(&columns.keys), &types).await?;

        types.push(DataType::Int32);
        let key_count = columns.keys.len();
        let numbered = Columns { types, keys: (0..key_count).collect(), given: vec![key_count], tested: Vec::new() };
        let keys = Collected { memory: scope.budget().reserve(PURPOSE, keys.bytes())?, batches: vec![keys] };
        let keys = Build::new(scope, keys, numbered, nulls_match, true).await?;
        memory.expect(0);
        let (given, given_types) = (rows.project(&columns.given), types_at(&columns.given));
        Ok((AsOfJoiner { timeline, by_key, given, given_types, comparison, keep_unmatched, _memory: memory }, keys))
    }
}

impl AsOfJoiner {
    /// Gives the left side's columns, then the right's.
    pub(crate) fn probe_with(
        self,
        scope: &Scope,
        keys: Build,
        (left, mut columns): (Pipeline, Columns),
    ) -> Result<Pipeline> {
        let cursors = scope.budget().reserve(PURPOSE, scope.threads() * self.by_key.key_count() * size_of::<u32>())?;
        let kind = if self.keep_unmatched { JoinKind::Left } else { JoinKind::Inner };
        columns.given.append(&mut columns.tested);
        let numbered = Joiner::new(scope, Shape::new(&kind, Side::Right), keys, columns, None)?.probe_with(scope, left);
        let joiner = Arc::new(self);
        Ok(numbered.then(scope, move || {
            let _held = &cursors;
            Probe { cursors: vec![0; joiner.by_key.key_count()], joiner: Arc::clone(&joiner), output: None }
        }))
    }
}

/// Its input ends in two columns: each row's time, and the number of its key.
struct Probe {
    joiner: Arc<AsOfJoiner>,
    /// Where the last search in each key's rows ended.
    cursors: Vec<u32>,
    output: Option<Batch>,
}

impl Probe {
    /// The right row for each left row, or `NONE`.
    fn matches(&mut self, times: &Vector, keys: &Vector) -> Vec<u32> {
        let AsOfJoiner { timeline, by_key, comparison, .. } = &*self.joiner;
        let borders = timeline.rows_before(times, matches!(comparison, Comparison::Ge | Comparison::Lt));
        let keys = keys.ints().to_positions();
        let places = by_key.places(&keys, borders, &mut self.cursors);
        let halves = keys.iter().zip(places).map(|(&key, place)| by_key.split(key, place));
        if matches!(comparison, Comparison::Ge | Comparison::Gt) {
            return halves.map(|(earlier, _)| earlier.last().copied().unwrap_or(NONE)).collect();
        }
        let last_of_first_time = |(_, later): (_, &[u32])| match *later {
            [] => NONE,
            [first, second, ..] if timeline.is_tie(first, second) => {
                later[later.partition_point(|&row| timeline.is_tie(first, row)) - 1]
            }
            [first, ..] => first,
        };
        halves.map(last_of_first_time).collect()
    }
}

impl Stage for Probe {
    fn push(&mut self, mut batch: Batch) -> Result<()> {
        let [times, keys] = <[Vector; 2]>::try_from(batch.columns.split_off(batch.columns.len() - 2)).expect("two");
        let known = Mask::both(times.validity(), keys.validity());
        if known.as_ref().is_some_and(|known| !known.any()) {
            batch.columns.extend(self.joiner.given_types.iter().map(|ty| Vector::nulls(ty, batch.rows)));
            self.output = self.joiner.keep_unmatched.then_some(batch);
            return Ok(());
        }
        let mut rows = self.matches(&times, &keys);
        let found = JoinIndex::found(&rows);
        let matched = known.map_or_else(|| found.clone(), |known| known.and(&found));
        let AsOfJoiner { given, keep_unmatched, .. } = &*self.joiner;
        if *keep_unmatched {
            found.not().ones().for_each(|at| rows[at] = 0);
            batch
                .columns
                .extend(given.columns.iter().map(|column| column.take(&rows).and_valid(Some(matched.clone()))));
        } else {
            batch = batch.filter(&matched);
            batch.columns.extend(given.take(&kernels::compress(&rows, matched.words())).columns);
        }
        self.output = Some(batch);
        Ok(())
    }

    fn poll_next(&mut self, _: &mut Context<'_>) -> Poll<Result<Option<Batch>>> {
        Poll::Ready(Ok(self.output.take()))
    }
}
