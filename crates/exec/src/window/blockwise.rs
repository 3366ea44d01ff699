//! Partitions that do not fit in memory. Their rows are sorted on disk, and computed a block at a time.
//!
//! That works for a call that looks a fixed number of rows away, if a block is given so many rows on either side. It
//! also works for one that adds up from the start of the partition: what it came to in one block is merged into the
//! results of the next.

use std::sync::Arc;

use dunnart_expr::{
    AggregateCall, AggregateFunction, ColumnId, Exclude, Expr, FrameBound, FrameUnit, Grouping, Program, WindowCall,
    WindowFunction,
};
use dunnart_plan::SortKey;
use dunnart_vector::{Batch, DataType, Mask, Result, Vector};

use super::aggregate::has_bounded_state;
use super::spec::Spec;
use super::{PURPOSE, deal};
use crate::execution::Scope;
use crate::key::equal_rows;
use crate::pipeline::Pipeline;
use crate::sort::{Direction, sort};
use crate::source::Collected;
use crate::spill::{Held, Size, Spilled, Writer};
use crate::{place, positional_ids};

pub(super) struct Blockwise {
    spec: Arc<Spec>,
    /// The calls that look at most `margin` rows away.
    nearby: Vec<WindowCall>,
    margin: usize,
    /// Rankings and primitive aggregates. The first is `row_number`.
    running: Vec<WindowCall>,
    /// Gives the window's results from those two kinds.
    formulas: Program,
}

impl Blockwise {
    /// `None` if some call needs all of its partition at once.
    pub(super) fn new(spec: &Arc<Spec>) -> Option<Self> {
        let nearby: Vec<WindowCall> = spec.calls.iter().filter(|call| reach(call).is_some()).cloned().collect();
        let mut running = vec![WindowCall::row_number()];
        let mut formulas = Vec::new();
        for call in &spec.calls {
            let mut column = |call: WindowCall| {
                let ty = call.ty.clone();
                let at = nearby.iter().position(|own| *own == call);
                Expr::column(ColumnId(at.unwrap_or_else(|| nearby.len() + place(&mut running, call)) as u32), ty)
            };
            let parts = match &call.function {
                WindowFunction::Aggregate(aggregate) if !nearby.contains(call) => {
                    aggregate.decompose(&mut |part| column(WindowCall::aggregate(part, call.frame.clone())))
                }
                _ => None,
            };
            formulas.push(parts.unwrap_or_else(|| column(call.clone())));
        }
        let ids = positional_ids(nearby.len() + running.len());
        let margin = nearby.iter().filter_map(reach).fold(1, usize::max);
        running.iter().all(|call| merger(call).is_some()).then_some(())?;
        Some(Self {
            spec: Arc::clone(spec),
            nearby,
            margin,
            running,
            formulas: Program::compile(&formulas, &ids).ok()?,
        })
    }

    /// The given columns of each row and then its results, in no order.
    pub(super) async fn compute(&self, scope: &Scope, rows: Spilled) -> Result<Pipeline> {
        let (spec, cost) = (&self.spec, self.spec.cost());
        let columns = spec.columns();
        let key = |(at, Direction { descending, nulls_first }): (usize, Direction)| SortKey {
            expr: columns[at].clone(),
            descending,
            nulls_first,
        };
        let keys: Vec<SortKey> =
            spec.partition.iter().map(|&at| (at, Direction::default())).chain(spec.order.clone()).map(key).collect();
        let mut sorted = rows.pipeline(scope).giving(positional_ids(columns.len()));
        if !keys.is_empty() {
            sorted = sort(scope, sorted, &columns, &keys).await?;
        }
        Ok(match sorted.hold(scope, cost).await? {
            Held::InMemory(rows) => Held::InMemory(deal::compute(scope, spec, rows).await?).pipeline(scope),
            Held::Spilled(rows) => {
                let blocks = rows.split(|size| cost.fits(scope, [size; 4].into_iter().sum::<Size>(), 0));
                self.compute_blocks(scope, blocks).await?.pipeline(scope)
            }
        })
    }

    async fn compute_blocks(&self, scope: &Scope, blocks: Vec<Spilled>) -> Result<Spilled> {
        let (count, mut output) = (blocks.len(), Writer::new(scope));
        // The rows that are left over start with `start` that are done, of which the last had the `carried` results.
        let (mut left_over, mut start, mut carried, mut rows_done) = (Vec::new(), 0, None::<Batch>, 0);
        for (turn, block) in (1..).zip(blocks) {
            left_over.extend(block.load(scope, self.spec.cost()).await?.batches);
            let all = Batch::concat(&std::mem::take(&mut left_over))?;
            let _held = scope.budget().reserve(PURPOSE, all.bytes())?;
            let end = if turn == count { all.rows } else { self.last_border(&all, start) };
            if end > start {
                let mut results = self.results(scope, &self.nearby, all.clone(), 0).await?.slice(start..end);
                let mut running = self.results(scope, &self.running, all.slice(start..end), rows_done).await?;
                if let Some(carried) = &carried {
                    let before = all.take(&vec![start as u32 - 1; end - start]);
                    running = self.merged(
                        &running,
                        carried,
                        same_in(&self.spec.partition, &before, &all.slice(start..end)).count(),
                    )?;
                }
                carried = Some(running.slice(running.rows - 1..running.rows));
                results.columns.extend(running.columns);
                let mut given = all.project(&self.spec.given).slice(start..end);
                given.columns.extend(self.formulas.start().run(&results.columns, results.rows)?);
                output.push(&given)?;
                rows_done += given.rows;
            }
            start = end.min(self.margin);
            left_over.push(all.slice(end - start..all.rows));
        }
        Ok(output.finish()?.remove(0))
    }

    /// Up to where the rows from `start` on can be computed, when more are to come. Peers stay together.
    fn last_border(&self, all: &Batch, start: usize) -> usize {
        let end = all.rows.saturating_sub(self.margin).max(start);
        if end == start || !self.spec.with_calls(&self.running, 0).needs_peers() {
            return end;
        }
        let keys: Vec<usize> =
            self.spec.partition.iter().copied().chain(self.spec.order.iter().map(|(at, _)| *at)).collect();
        let changes = same_in(&keys, &all.slice(start..end), &all.slice(start + 1..end + 1)).not();
        changes.ones().last().map_or(start, |at| start + at + 1)
    }

    async fn results(&self, scope: &Scope, calls: &[WindowCall], rows: Batch, first_position: usize) -> Result<Batch> {
        if calls.is_empty() {
            return Ok(rows.project(&[]));
        }
        let held = Collected { batches: vec![rows], memory: scope.budget().reservation(PURPOSE) };
        Ok(deal::compute(scope, &Arc::new(self.spec.with_calls(calls, first_position)), held).await?.batches.remove(0))
    }

    /// Merges the `carried` results into those of the first `count` rows, whose partition began in an earlier block.
    fn merged(&self, results: &Batch, carried: &Batch, count: usize) -> Result<Batch> {
        let (all, len) = ((0..results.rows as u32).collect::<Vec<_>>(), results.rows);
        let merge = |(at, call): (usize, &WindowCall)| {
            let carried = &carried.columns[if call.function == WindowFunction::Rank { 0 } else { at }];
            let mut accumulator = merger(call).expect("it was checked").accumulator();
            accumulator.update(&Grouping::Slots(&all), len, Some(&results.columns[at]))?;
            if count > 0 {
                accumulator.update(&Grouping::Slots(&all[..count]), len, Some(&carried.repeat(0, count)))?;
            }
            accumulator.finish(len)
        };
        Ok(Batch::new(self.running.iter().enumerate().map(merge).collect::<Result<Vec<Vector>>>()?, len))
    }
}

/// Where the rows of two batches agree in some columns.
fn same_in(columns: &[usize], a: &Batch, b: &Batch) -> Mask {
    columns.iter().fold(Mask::filled(true, a.rows), |all, &at| all.and(&equal_rows(&a.columns[at], &b.columns[at])))
}

/// How many rows away it looks, if that is fixed.
fn reach(call: &WindowCall) -> Option<usize> {
    let rows = |offset: &Expr| usize::try_from(offset.as_literal()?.as_int()?.unsigned_abs()).ok();
    let of_bound = |bound: &FrameBound| if *bound == FrameBound::CurrentRow { Some(0) } else { rows(bound.expr()?) };
    let frame = &call.frame;
    match &call.function {
        WindowFunction::Shift { offset, ignore_nulls: false, .. } => rows(offset),
        _ if frame.unit != FrameUnit::Rows || matches!(frame.exclude, Exclude::Group | Exclude::Ties) => None,
        _ => Some(of_bound(&frame.start)?.max(of_bound(&frame.end)?)),
    }
}

/// For a call that adds up from the start of its partition: what merges the results of two stretches.
fn merger(call: &WindowCall) -> Option<AggregateCall> {
    let (frame, partial) = (&call.frame, Expr::column(ColumnId(0), call.ty.clone()));
    let runs = frame.start == FrameBound::UnboundedPreceding
        && frame.end == FrameBound::CurrentRow
        && frame.exclude == Exclude::NoOthers;
    match &call.function {
        WindowFunction::Aggregate(own) => {
            (runs && !own.distinct && has_bounded_state(own)).then(|| own.merger(partial))
        }
        _ => call
            .is_ranking()
            .then(|| AggregateCall::plain(AggregateFunction::SumCounts, vec![partial], DataType::Int64)),
    }
}
