//! Puts the batches of a running pipeline back in order, for one reader. Workers that get ahead of it park.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use dunnart_vector::{Batch, Reservation, Result};
use parking_lot::Mutex;

use crate::execution::{Execution, Scope};
use crate::pipeline::{Flow, Pipeline, Sink};
use crate::pool::{Busy, catching, spawn};

const MOST_QUEUED_BYTES: usize = 16 << 20;
const PURPOSE: &str = "rows that wait to be read";

pub(super) struct Queue {
    execution: Arc<Execution>,
    capacity: usize,
    state: Mutex<State>,
}

struct State {
    /// The morsel that the reader has reached.
    head: u64,
    morsels: BTreeMap<u64, Morsel>,
    /// Of the rows that wait.
    bytes: usize,
    memory: Reservation,
    outcome: Option<Result<()>>,
    closed: bool,
    waiting: Vec<Waker>,
}

#[derive(Default)]
struct Morsel {
    batches: VecDeque<(Batch, usize)>,
    ended: bool,
}

impl Queue {
    /// Starts to fill a queue from a pipeline, once that is ready.
    pub(super) fn fill(scope: Scope, pipeline: impl Future<Output = Result<Pipeline>> + Send + 'static) -> Arc<Self> {
        let memory = scope.budget().reservation(PURPOSE);
        let state = State {
            head: 0,
            morsels: BTreeMap::new(),
            bytes: 0,
            memory,
            outcome: None,
            closed: false,
            waiting: Vec::new(),
        };
        let capacity = MOST_QUEUED_BYTES.min(scope.budget().limit() / 8);
        let queue = Arc::new(Self { execution: Arc::clone(&scope.execution), capacity, state: Mutex::new(state) });
        let sink = Arc::clone(&queue);
        spawn(async move {
            let _busy = Busy::new(scope.threads());
            let outcome = catching(async { pipeline.await?.run(&scope, &sink).await }).await;
            sink.change(|state| {
                if outcome.is_err() {
                    state.morsels.clear();
                    sink.account_for(state, 0);
                }
                state.outcome = Some(outcome.map(drop));
            });
        })
        .detach();
        queue
    }

    /// No more rows will be read, so the pipeline may stop.
    pub(super) fn close(&self) {
        self.change(|state| state.closed = true);
    }

    /// Past its capacity it has only the batch that each worker had in hand. It never fails, as that would free nothing.
    fn account_for(&self, state: &mut State, bytes: usize) {
        state.bytes = bytes;
        let _ = state.memory.resize(bytes.min(self.capacity));
    }

    fn change<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.lock();
        let result = change(&mut state);
        state.waiting.drain(..).for_each(Waker::wake);
        result
    }

    pub(super) fn poll_batch(&self, context: &mut Context<'_>) -> Poll<Result<Option<Batch>>> {
        let mut state = self.state.lock();
        // Workers look again once the lock is free: there may be room, or a new head.
        state.waiting.drain(..).filter(|waker| !waker.will_wake(context.waker())).for_each(Waker::wake);
        while self.execution.check().is_ok() {
            let head = state.head;
            let Some(morsel) = state.morsels.get_mut(&head) else { break };
            if let Some((batch, bytes)) = morsel.batches.pop_front() {
                let left = state.bytes - bytes;
                self.account_for(&mut state, left);
                return Poll::Ready(Ok(Some(batch)));
            }
            if !morsel.ended {
                break;
            }
            state.morsels.remove(&head);
            state.head += 1;
        }
        match &state.outcome {
            Some(outcome) => Poll::Ready(outcome.clone().and_then(|()| self.execution.check()).map(|()| None)),
            None => {
                state.waiting.push(context.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl Sink for Queue {
    type Local = ();

    fn start(&self) {}

    fn poll_ready(&self, morsel: u64, context: &mut Context<'_>) -> Poll<Flow> {
        let mut state = self.state.lock();
        if state.closed {
            return Poll::Ready(Flow::Done);
        }
        let reader_waits_for_it =
            morsel == state.head && state.morsels.get(&morsel).is_none_or(|own| own.batches.is_empty());
        if state.bytes < self.capacity || reader_waits_for_it {
            return Poll::Ready(Flow::NeedMore);
        }
        state.waiting.push(context.waker().clone());
        Poll::Pending
    }

    fn push(&self, (): &mut (), batch: Batch) -> Result<()> {
        let bytes = batch.bytes();
        let batch = batch.detached()?;
        self.change(|state| {
            self.account_for(state, state.bytes + bytes);
            state.morsels.entry(batch.sequence.morsel).or_default().batches.push_back((batch, bytes));
            Ok(())
        })
    }

    fn end_morsel(&self, (): &mut (), morsel: u64) -> Result<()> {
        self.change(|state| state.morsels.entry(morsel).or_default().ended = true);
        Ok(())
    }
}
