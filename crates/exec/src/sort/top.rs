//! Keeps the first `k` rows by some keys.
//!
//! Order: ties go to the earlier input row, whatever the number of threads. Memory: about `2k` rows for each worker.
//! If those do not fit, they are spilled and sorted.
//!
//! The scan beneath reads its most promising blocks first, and drops what is worse than the rows found so far.

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_plan::SortKey;
use dunnart_vector::{Batch, DataType, Ints, Result, Value, Vector};

use super::bar::Bar;
use super::order::{Direction, RowOrder};
use super::{SortColumns, sort_held, sort_spilled};
use crate::execution::Scope;
use crate::key::Cutoff;
use crate::pipeline::{Pipeline, Sink};
use crate::source::Collected;
use crate::spill::{Cost, Size, Spilled, Writer};

struct Top {
    /// With the number of the morsel as a last column and key. Within a morsel, rows stay in order by themselves.
    columns: Arc<SortColumns>,
    k: usize,
    cutoff: Option<Arc<Cutoff>>,
    scope: Scope,
    /// Of one worker's rows, if the others hold as many.
    cost: Cost,
}

struct Candidates {
    held: Collected,
    size: Size,
    /// Earlier candidates, for which there was no room.
    spilled: Option<Writer>,
    /// The `k`th best so far.
    bar: Option<Bar>,
}

pub(crate) async fn top(
    scope: &Scope,
    input: Pipeline,
    given: &[Expr],
    keys: &[SortKey],
    k: u64,
    cutoff: Option<Arc<Cutoff>>,
) -> Result<Pipeline> {
    let mut columns = SortColumns::new(given, keys);
    let input = input.evaluate(scope, &columns.exprs)?;
    columns.keys.push((columns.exprs.len(), Direction::default()));
    columns.exprs.push(Expr::literal(Value::Int(0), DataType::Int64));
    // Trimming joins the rows, orders them, and copies the best.
    let cost = Cost { purpose: "the top rows of a sort", copies: 3 * scope.threads(), per_row: 20 * scope.threads() };
    let count = usize::try_from(k).unwrap_or(usize::MAX);
    let sink = Arc::new(Top { columns: Arc::new(columns), k: count, cutoff, scope: scope.clone(), cost });
    let trimmer = Arc::clone(&sink);
    let trim = move |mut candidates| trimmer.trim(&mut candidates).map(|_| candidates);
    let workers: Vec<Candidates> = scope.map(input.run(scope, &sink).await?, trim).await?;
    if workers.iter().any(|worker| worker.spilled.is_some()) {
        let (mut all, own) = (Spilled::default(), scope.clone());
        let finish = move |mut worker: Candidates| worker.spill(&own)?.finish();
        scope.map(workers, finish).await?.into_iter().flatten().for_each(|rows| all.append(rows));
        return sort_spilled(scope, all, &sink.columns).limit(scope, 0, Some(k)).await;
    }
    let mut all = sink.start().held;
    for Candidates { held, .. } in workers {
        all.batches.extend(held.batches);
        all.memory.absorb(held.memory);
    }
    Pipeline::new(scope, sort_held(scope, all, &sink.columns).await?, Vec::new()).limit(scope, 0, Some(k)).await
}

impl Sink for Top {
    type Local = Candidates;

    const WANTS_BEST_FIRST: bool = true;

    fn start(&self) -> Candidates {
        let held = Collected { batches: Vec::new(), memory: self.scope.budget().reservation(self.cost.purpose) };
        Candidates { held, size: Size::default(), spilled: None, bar: None }
    }

    fn push(&self, candidates: &mut Candidates, mut batch: Batch) -> Result<()> {
        let morsel = Vector::from(Ints::repeat(batch.sequence.morsel.into(), 1));
        batch.columns.push(morsel.repeat(0, batch.rows));
        if let Some(bar) = &mut candidates.bar {
            batch = bar.filter(batch)?;
        }
        if batch.rows == 0 {
            return Ok(());
        }
        let is_reserved = candidates.held.memory.grow(batch.bytes()).is_ok();
        candidates.size = candidates.size + Size::of(&batch);
        candidates.held.batches.push(batch.detached()?);
        let fits = |size: Size| self.cost.fits(&self.scope, size, size.bytes * self.scope.threads());
        let is_full = !is_reserved || !fits(candidates.size);
        if (is_full || candidates.size.rows >= self.k.saturating_mul(2).max(256))
            && let Some(last) = self.trim(candidates)?
        {
            let SortColumns { exprs, keys, .. } = &*self.columns;
            candidates.bar = Some(Bar::new(&last, exprs, keys)?);
            self.cutoff.iter().for_each(|cutoff| cutoff.tighten(&last.columns[keys[0].0].value(0)));
        }
        // Unless trimming has made ample room, it would soon come again.
        if is_full && !(is_reserved && fits(candidates.size + candidates.size)) {
            candidates.spilled = Some(candidates.spill(&self.scope)?);
        }
        Ok(())
    }
}

impl Candidates {
    /// Gives the writer that then has all the rows.
    fn spill(&mut self, scope: &Scope) -> Result<Writer> {
        let mut writer = self.spilled.take().unwrap_or_else(|| Writer::new(scope));
        self.held.batches.drain(..).try_for_each(|batch| writer.push(&batch))?;
        self.size = Size::default();
        self.held.memory.resize(0).map(|()| writer)
    }
}

impl Top {
    /// Drops all but the best `k`, and gives the last of those if any were dropped.
    fn trim(&self, candidates: &mut Candidates) -> Result<Option<Batch>> {
        if candidates.size.rows <= self.k || self.k == 0 {
            candidates.held.batches.retain(|_| self.k > 0);
            return Ok(None);
        }
        let all = Batch::concat(&candidates.held.batches)?;
        let order = RowOrder::new(&all, &self.columns.keys);
        let mut entries = order.entries(0..all.rows);
        let last = *entries.select_nth_unstable_by(self.k - 1, |a, b| order.compare(a, b)).1;
        let mut rows = RowOrder::rows(&entries[..self.k]);
        rows.sort_unstable();
        let best = all.take(&rows).detached()?;
        candidates.held.memory.resize(best.bytes().min(candidates.held.memory.bytes()))?;
        (candidates.size, candidates.held.batches) = (Size::of(&best), vec![best]);
        Ok(Some(all.take(&RowOrder::rows(&[last]))))
    }
}
