//! Drops rows that cannot be among the first `k` of their partition, before anything is sorted.
//!
//! Each worker keeps the `k` best first keys of each partition, as integer codes. A row whose code is worse than all of
//! them is out. Codes may be coarser than keys, which only lets more rows through.

use std::sync::Arc;

use dunnart_expr::WindowFunction;
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Mask, Reservation, Result};

use super::PURPOSE;
use super::bulk::stretch_rows;
use super::spec::Spec;
use crate::execution::Scope;
use crate::key::GroupIndex;
use crate::pipeline::{Pipeline, Sink};
use crate::sort::{Direction, order_codes};
use crate::spill::{Held, Hold, Holder};

/// Keeping more codes in order costs more than a sort.
const MOST_KEPT: u64 = 1024;

/// So many codes are worth keeping however few rows there have been.
const FEW_CODES: usize = 1 << 21;

/// Holds the rows for which `function` may be at most `k`.
pub(super) async fn hold_top(
    scope: &Scope,
    input: Pipeline,
    spec: &Arc<Spec>,
    (function, k): (&WindowFunction, u64),
) -> Result<Held> {
    let (own, spec_of_sieve, function) = (scope.clone(), Arc::clone(spec), function.clone());
    let expected_rows = input.source_rows() / scope.threads();
    let start = Box::new(move || Sieve::new(&own, &spec_of_sieve, (&function, k), expected_rows));
    let sink = Arc::new(Sifting { hold: Hold::new(scope, spec.cost()), start });
    let (workers, finisher) = (input.run(scope, &sink).await?, Arc::clone(&sink));
    let finish = move |mut worker| finisher.empty_sieve(&mut worker).map(|()| worker.1);
    sink.hold.finish(scope.map(workers, finish).await?).await
}

struct Sifting {
    hold: Hold,
    start: Box<dyn Fn() -> Option<Sieve> + Send + Sync>,
}

/// Its sieve, for as long as that pays, and the rows that are past it.
type Worker = (Option<Sieve>, Holder);

impl Sifting {
    fn empty_sieve(&self, (sieve, holder): &mut Worker) -> Result<()> {
        let left = sieve.take().map(Sieve::finish).transpose()?;
        left.into_iter().flatten().try_for_each(|batch| self.hold.push(holder, batch))
    }
}

impl Sink for Sifting {
    type Local = Worker;

    fn start(&self) -> Worker {
        ((self.start)(), self.hold.start())
    }

    fn push(&self, worker: &mut Worker, batch: Batch) -> Result<()> {
        let Some(sieve) = &mut worker.0 else { return self.hold.push(&mut worker.1, batch) };
        if sieve.offer(batch)? { Ok(()) } else { self.empty_sieve(worker) }
    }
}

struct Sieve {
    k: usize,
    partition: Vec<usize>,
    key: Option<(usize, Direction)>,
    /// Whether equal keys count once.
    is_dense: bool,
    /// Whether a row loses to an earlier one with the same code.
    ties_lose: bool,
    index: GroupIndex,
    /// `k` ascending codes for each partition, and apart from those, the last of each.
    best: Vec<i64>,
    bars: Vec<i64>,
    held: Vec<Candidates>,
    held_rows: usize,
    held_bytes: usize,
    /// The held rows are sifted again when there are this many.
    next_sifting: usize,
    rows_seen: usize,
    memory: Reservation,
}

struct Candidates {
    batch: Batch,
    slots: Vec<u32>,
    codes: Vec<i64>,
}

impl Candidates {
    fn filter(&self, keep: &Mask) -> Self {
        let (slots, codes) =
            (kernels::compress(&self.slots, keep.words()), kernels::compress(&self.codes, keep.words()));
        Self { batch: self.batch.filter(keep), slots, codes }
    }

    fn passing(&self, bars: &[i64], passes: impl Fn(i64, i64) -> bool) -> Mask {
        Mask::from_words(kernels::test_pairs(&self.codes, &kernels::gather(bars, &self.slots), passes), self.batch.rows)
    }

    fn bytes(&self) -> usize {
        self.batch.bytes() + self.batch.rows * (size_of::<u32>() + size_of::<i64>())
    }
}

impl Sieve {
    fn new(scope: &Scope, spec: &Spec, (function, k): (&WindowFunction, u64), expected_rows: usize) -> Option<Self> {
        let codes_are_keys = match spec.order[..] {
            [] => true,
            [(key, _)] => spec.exprs[key].ty.bounds().is_some() || spec.exprs[key].ty.is_float(),
            _ => false,
        };
        (1..=MOST_KEPT).contains(&k).then(|| Self {
            k: k as usize,
            partition: spec.partition.clone(),
            key: spec.order.first().copied(),
            is_dense: *function == WindowFunction::DenseRank,
            ties_lose: *function == WindowFunction::RowNumber && codes_are_keys,
            index: GroupIndex::new(spec.partition_types(), expected_rows),
            best: Vec::new(),
            bars: Vec::new(),
            held: Vec::new(),
            held_rows: 0,
            held_bytes: 0,
            next_sifting: stretch_rows(scope),
            rows_seen: 0,
            memory: scope.budget().reservation(PURPOSE),
        })
    }

    /// Takes in a batch, and says whether it is worth going on.
    fn offer(&mut self, batch: Batch) -> Result<bool> {
        let slots = match self.partition.is_empty() {
            true => vec![0; batch.rows],
            false => self.index.slots(&batch.project(&self.partition))?,
        };
        let codes = match self.key {
            Some((key, direction)) => order_codes(&batch.columns[key], direction),
            None => vec![0; batch.rows],
        };
        self.rows_seen += batch.rows;
        self.bars.resize(self.index.len().max(1), i64::MAX);
        let (all, ties_lose) = (Candidates { batch, slots, codes }, self.ties_lose);
        // The outermost codes stand for many keys, and for a bar that is not yet set.
        let may_tie = move |code: i64| !ties_lose | (code >= i64::MAX - 1) | (code == i64::MIN + 1);
        let mut passed = all.filter(&all.passing(&self.bars, |code, bar| (code < bar) | (code == bar) & may_tie(code)));
        let needed = self.index.bytes() + self.bars.len() * (self.k + 1) * 8 + self.held_bytes + passed.bytes();
        let has_room = needed <= self.memory.budget().limit() / 16 && self.memory.resize(needed).is_ok();
        let goes_on = has_room && self.bars.len() * self.k <= FEW_CODES.max(self.rows_seen);
        if goes_on {
            self.raise_bars(&passed);
            passed = passed.filter(&passed.passing(&self.bars, |code, bar| code <= bar));
        }
        self.hold(passed)?;
        if self.held_rows >= self.next_sifting {
            self.sift()?;
            self.next_sifting = self.next_sifting.max(2 * self.held_rows);
        }
        Ok(goes_on)
    }

    /// The rows that are left.
    fn finish(mut self) -> Result<Vec<Batch>> {
        self.sift()?;
        Ok(self.held.into_iter().map(|held| held.batch).collect())
    }

    fn raise_bars(&mut self, passed: &Candidates) {
        self.best.resize(self.bars.len() * self.k, i64::MAX);
        let enter = |(&slot, &code): (&u32, &i64)| {
            if code >= self.bars[slot as usize] {
                return;
            }
            let best = &mut self.best[slot as usize * self.k..][..self.k];
            let place = best.partition_point(|&own| own < code);
            if !self.is_dense || best[place] != code {
                best.copy_within(place..self.k - 1, place + 1);
                best[place] = code;
                self.bars[slot as usize] = best[self.k - 1];
            }
        };
        // Where later rows are better, as when the latest are wanted, they spare the earlier ones their turn.
        let rows = passed.slots.iter().zip(&passed.codes);
        if passed.codes.last() < passed.codes.first() { rows.rev().for_each(enter) } else { rows.for_each(enter) }
    }

    fn hold(&mut self, mut candidates: Candidates) -> Result<()> {
        if candidates.batch.rows > 0 {
            candidates.batch = candidates.batch.detached()?;
            self.held_rows += candidates.batch.rows;
            self.held_bytes += candidates.bytes();
            self.held.push(candidates);
        }
        Ok(())
    }

    fn sift(&mut self) -> Result<()> {
        (self.held_rows, self.held_bytes) = (0, 0);
        for held in std::mem::take(&mut self.held) {
            self.hold(held.filter(&held.passing(&self.bars, |code, bar| code <= bar)))?;
        }
        Ok(())
    }
}
