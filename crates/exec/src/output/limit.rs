//! Keeps a stretch of the rows, and stops the pipeline once it has them.
//!
//! Order: that of the input, whatever the number of threads.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Context, Poll};

use dunnart_vector::{Batch, Result};
use parking_lot::Mutex;

use crate::execution::Scope;
use crate::pipeline::{Flow, Pipeline, Sink};
use crate::spill::{Cost, Held, Hold, Holder};

const COST: Cost = Cost { purpose: "a limit", copies: 1, per_row: 0 };

/// A limit that reaches further streams its rows instead of holding them.
const MOST_HELD_BATCHES: u64 = 16;

/// Memory: the skipped and the kept rows, and at most as many again for each worker. What does not fit is spilled.
struct Limit {
    hold: Hold,
    wanted: u64,
    /// All rows so far, and those of each morsel.
    seen: Mutex<(u64, BTreeMap<u64, u64>)>,
}

impl Sink for Limit {
    type Local = Holder;

    fn start(&self) -> Holder {
        self.hold.start()
    }

    fn poll_ready(&self, morsel: u64, _: &mut Context<'_>) -> Poll<Flow> {
        let (total, by_morsel) = &*self.seen.lock();
        let later: u64 = by_morsel.range(morsel + 1..).map(|(_, rows)| rows).sum();
        Poll::Ready(Flow::until(total - later >= self.wanted))
    }

    fn push(&self, local: &mut Holder, batch: Batch) -> Result<()> {
        let batch = batch.slice(0..self.wanted.min(batch.rows as u64) as usize);
        let mut seen = self.seen.lock();
        seen.0 += batch.rows as u64;
        *seen.1.entry(batch.sequence.morsel).or_default() += batch.rows as u64;
        drop(seen);
        self.hold.push(local, batch)
    }
}

impl Pipeline {
    pub(crate) async fn limit(mut self, scope: &Scope, skip: u64, fetch: Option<u64>) -> Result<Pipeline> {
        let (mut window, columns) = (Window::new(skip, fetch), self.columns.clone());
        if window.end <= MOST_HELD_BATCHES * scope.batch_rows() as u64 {
            let sink = Arc::new(Limit { hold: Hold::new(scope, COST), wanted: window.end, seen: Mutex::default() });
            match sink.hold.finish(self.run(scope, &sink).await?).await? {
                Held::InMemory(mut held) => {
                    held.batches =
                        held.batches.iter().map(|batch| window.cut(batch)).filter(|batch| batch.rows > 0).collect();
                    return Ok(Held::InMemory(held).pipeline(scope).giving(columns));
                }
                Held::Spilled(rows) => self = rows.pipeline(scope),
            }
        }
        let cut = move |batch| (window.cut(&batch), Flow::until(window.passed >= window.end));
        Ok(self.in_turn(scope, cut).giving(columns))
    }
}

/// The rows to keep, and how many have gone by.
#[derive(Clone, Copy)]
struct Window {
    start: u64,
    end: u64,
    passed: u64,
}

impl Window {
    fn new(skip: u64, fetch: Option<u64>) -> Self {
        Self { start: skip, end: skip.saturating_add(fetch.unwrap_or(u64::MAX)), passed: 0 }
    }

    fn cut(&mut self, batch: &Batch) -> Batch {
        let within = |row: u64| row.saturating_sub(self.passed).min(batch.rows as u64) as usize;
        let kept = within(self.start)..within(self.end);
        self.passed += batch.rows as u64;
        batch.slice(kept)
    }
}
