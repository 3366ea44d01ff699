//! Joins of every kind, with the build on either side.
//!
//! Order: matches come in the order of the probe side. Memory: the build side's rows and their index. If those do not
//! fit, both sides are spilled, and matches come in no order.

mod build;
mod loops;
mod pairs;
mod probe;
mod spilled;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dunnart_expr::Program;
use dunnart_plan::{JoinKind, Side};
use dunnart_vector::{Batch, DataType, Mask, Reservation, Result, Vector};

pub(crate) use self::build::Build;
use self::probe::Probe;
use self::spilled::Part;
use crate::execution::Scope;
use crate::key::NONE;
use crate::pipeline::Pipeline;
use crate::range_join::Axes;
use crate::source::{Collected, Morsels};

/// What becomes of the rows of one side, apart from the pairs that they are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// They count only through their matches.
    Dropped,
    /// Those without a match come out, with nulls for the other side.
    KeepUnmatched,
    KeepMatched,
    /// All come out, and say whether they have a match.
    Marked,
}

impl Fate {
    /// Whether a row without a match leaves no trace.
    fn needs_match(self) -> bool {
        matches!(self, Self::Dropped | Self::KeepMatched)
    }
}

/// A kind of join, in terms of build and probe rather than left and right.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) gives_pairs: bool,
    pub(crate) probe: Fate,
    pub(crate) build: Fate,
    /// A row of the side that keeps its unmatched rows may have only one match.
    single: bool,
    /// A mark is null where a null on either side leaves the answer open.
    null_aware: bool,
}

impl Shape {
    pub(crate) fn new(kind: &JoinKind, build: Side) -> Self {
        let (gives_pairs, left) = match kind {
            JoinKind::Inner => (true, Fate::Dropped),
            JoinKind::Left | JoinKind::Full | JoinKind::Single => (true, Fate::KeepUnmatched),
            JoinKind::Semi => (false, Fate::KeepMatched),
            JoinKind::Anti => (false, Fate::KeepUnmatched),
            JoinKind::Mark(_) | JoinKind::MarkIn(_) => (false, Fate::Marked),
        };
        let right = if *kind == JoinKind::Full { Fate::KeepUnmatched } else { Fate::Dropped };
        let (probe, build) = if build == Side::Right { (left, right) } else { (right, left) };
        Self {
            gives_pairs,
            probe,
            build,
            single: *kind == JoinKind::Single,
            null_aware: matches!(kind, JoinKind::MarkIn(_)),
        }
    }

    fn first_match_settles_probe(&self) -> bool {
        !self.gives_pairs && self.build == Fate::Dropped
    }

    fn first_match_settles_build(&self) -> bool {
        !self.gives_pairs && self.probe == Fate::Dropped
    }

    /// Whether a probe row without a match leaves no trace, so that scans may drop it early.
    pub(crate) fn drops_unmatched_probes(&self) -> bool {
        self.probe.needs_match()
    }
}

/// Where the columns of one side's batches are.
#[derive(Clone, Debug)]
pub(crate) struct Columns {
    pub(crate) types: Vec<DataType>,
    pub(crate) keys: Vec<usize>,
    /// Those that come out: the probe side's, then the build side's, then any mark.
    pub(crate) given: Vec<usize>,
    /// Those that the predicate reads, in the same order of sides.
    pub(crate) tested: Vec<usize>,
}

impl Columns {
    fn nulls(&self, rows: usize) -> impl Iterator<Item = Vector> {
        self.given.iter().map(move |&at| Vector::nulls(&self.types[at], rows))
    }
}

/// A join, apart from its rows.
pub(crate) struct Joining {
    pub(crate) shape: Shape,
    pub(crate) build: Columns,
    pub(crate) probe: Columns,
    pub(crate) nulls_match: Vec<bool>,
    pub(crate) predicate: Option<Program>,
    pub(crate) axes: Option<Arc<Axes>>,
}

impl Joining {
    /// For all the rows of the build side, or for one part of them after another.
    pub(crate) async fn index(&self, scope: &Scope, rows: Collected) -> Result<Build> {
        let needs_pairs = self.shape.gives_pairs || self.predicate.is_some();
        let mut build = Build::new(scope, rows, self.build.clone(), &self.nulls_match, needs_pairs).await?;
        if let Some(axes) = &self.axes {
            build.index_ranges(scope, axes, self.shape.first_match_settles_build()).await?;
        }
        Ok(build)
    }

    pub(crate) fn joiner(&self, scope: &Scope, build: Build) -> Result<Joiner> {
        Joiner::new(scope, self.shape, build, self.probe.clone(), self.predicate.clone())
    }
}

/// A join whose build side is ready.
pub(crate) struct Joiner {
    shape: Shape,
    build: Build,
    probe: Columns,
    predicate: Option<Program>,
    batch_rows: usize,
    /// Which build rows have a match or, if pairs are never made, which slots. Empty if nothing depends on it.
    matched: Vec<AtomicBool>,
    /// `None` if `build` has all the rows of its side.
    part: Option<Part>,
    _memory: Reservation,
}

impl Joiner {
    pub(crate) fn new(
        scope: &Scope,
        shape: Shape,
        build: Build,
        probe: Columns,
        predicate: Option<Program>,
    ) -> Result<Self> {
        let flags = match (shape.build, &build.rows_by_slot) {
            (Fate::Dropped, _) => 0,
            (_, Some(_)) => build.rows,
            (_, None) => build.index.slot_count(),
        };
        let memory = scope.budget().reserve("a join's index", flags)?;
        let matched = (0..flags).map(|_| AtomicBool::new(false)).collect();
        Ok(Self {
            shape,
            build,
            probe,
            predicate,
            batch_rows: scope.batch_rows(),
            matched,
            part: None,
            _memory: memory,
        })
    }

    pub(crate) fn probe_with(self, scope: &Scope, probe: Pipeline) -> Pipeline {
        let joiner = Arc::new(self);
        let prober = Arc::clone(&joiner);
        let pairs = probe.gather_thin(scope).then(scope, move || Probe::new(Arc::clone(&prober)));
        if joiner.shape.build == Fate::Dropped {
            return pairs;
        }
        let (rows, step) = (joiner.build.rows, scope.batch_rows());
        let rest = move |morsel: usize| Ok(joiner.rest_of_build(morsel * step..rows.min((morsel + 1) * step)));
        pairs.chain(Pipeline::new(scope, Morsels::new(scope, rows.div_ceil(step), rows, rest), Vec::new()))
    }

    /// What some build rows give once every probe row has been seen.
    fn rest_of_build(&self, range: std::ops::Range<usize>) -> Batch {
        let is_matched = |at: usize| self.matched[at].load(Relaxed);
        let matched = if self.build.rows_by_slot.is_some() {
            Mask::from_fn(range.len(), |at| is_matched(range.start + at))
        } else {
            let slots = self.build.index.slots_within(&self.build.keys, range.clone());
            Mask::from_fn(range.len(), |at| slots[at] != NONE && is_matched(slots[at] as usize))
        };
        let own = self.build.columns.given.iter().map(|&at| self.build.values[at].slice(range.clone()));
        let mut rest = meet_fate(self.shape.build, Batch::new(own.collect(), range.len()), matched, None);
        rest.columns.splice(0..0, self.probe.nulls(rest.rows));
        rest
    }
}

/// The rows of one side that come out by themselves. `known` says where a mark is not null.
fn meet_fate(fate: Fate, mut own: Batch, matched: Mask, known: Option<Mask>) -> Batch {
    match fate {
        Fate::Dropped => own.slice(0..0),
        Fate::KeepUnmatched => own.filter(&matched.not()),
        Fate::KeepMatched => own.filter(&matched),
        Fate::Marked => {
            own.columns.push(Vector::from(matched).and_valid(known));
            own
        }
    }
}
