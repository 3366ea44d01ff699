//! A step that must see all rows in order, between operators that run on all workers.
//!
//! Order: that of the input. Memory: that of a [`Queue`].

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dunnart_vector::{Batch, Pending, Result};
use futures::lock::Mutex;

use super::queue::Queue;
use crate::execution::Scope;
use crate::pipeline::{Flow, Pipeline, Reader, Source, UNKNOWN_MORSELS};

impl Pipeline {
    /// Gives what `step` makes of each batch, until it is done. The result can be run only once, and its columns have
    /// no ids until [`Pipeline::giving`] names them.
    pub(crate) fn in_turn(self, scope: &Scope, step: impl FnMut(Batch) -> (Batch, Flow) + Send + 'static) -> Self {
        let rows = self.source_rows();
        let turns =
            Turns { input: Some(self), queue: None, step: Box::new(step), count: 0, unclaimed: BTreeMap::new() };
        let source = InTurn { scope: scope.clone(), rows, morsels: UNKNOWN_MORSELS.into(), turns: Mutex::new(turns) };
        Pipeline::new(scope, source, Vec::new())
    }
}

/// Each batch that the step gives is a morsel.
struct InTurn {
    scope: Scope,
    rows: usize,
    morsels: AtomicUsize,
    turns: Mutex<Turns>,
}

struct Turns {
    /// It starts to fill the queue when the first morsel is wanted.
    input: Option<Pipeline>,
    queue: Option<Arc<Queue>>,
    step: Box<dyn FnMut(Batch) -> (Batch, Flow) + Send>,
    /// How many morsels have been made, and those that no worker has yet come for.
    count: usize,
    unclaimed: BTreeMap<usize, Batch>,
}

impl InTurn {
    /// A worker makes the morsels before its own too, as those who claimed them may never come.
    async fn morsel(&self, morsel: usize) -> Result<Option<Batch>> {
        let turns = &mut *self.turns.lock().await;
        if let Some(input) = turns.input.take() {
            turns.queue = Some(Queue::fill(self.scope.clone(), async { Ok(input) }));
        }
        while let Some(queue) = turns.queue.as_ref().filter(|_| turns.count <= morsel) {
            let next = poll_fn(|context| queue.poll_batch(context)).await?;
            let (batch, flow) = next.map_or_else(|| (Batch::new(Vec::new(), 0), Flow::Done), &mut turns.step);
            if batch.rows > 0 {
                turns.unclaimed.insert(turns.count, batch);
                turns.count += 1;
            }
            if flow == Flow::Done {
                turns.close();
                self.morsels.store(turns.count, Relaxed);
            }
        }
        Ok(turns.unclaimed.remove(&morsel))
    }
}

impl Turns {
    fn close(&mut self) {
        self.queue.take().inspect(|queue| queue.close());
    }
}

impl Drop for Turns {
    fn drop(&mut self) {
        self.close();
    }
}

impl Source for InTurn {
    fn rewind(&self) {
        assert!(self.turns.try_lock().is_some_and(|turns| turns.input.is_some()), "its rows go by only once");
    }

    fn morsels(&self) -> usize {
        self.morsels.load(Relaxed)
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn start(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(TurnReader { source: self, batch: None })
    }
}

struct TurnReader {
    source: Arc<InTurn>,
    batch: Option<Batch>,
}

impl Reader for TurnReader {
    fn open(&mut self, morsel: usize) -> Pending<'_, ()> {
        Box::pin(async move {
            self.batch = self.source.morsel(morsel).await?;
            Ok(())
        })
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        Ok(self.batch.take())
    }
}
