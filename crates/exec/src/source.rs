//! The source through which an operator that held its rows gives them back.

use std::sync::Arc;

use dunnart_vector::{Batch, Pending, Reservation, Result};

use crate::execution::Scope;
use crate::pipeline::{Reader, Source};

/// Makes each morsel whole when a worker gets to it, and gives it out in batches.
pub(crate) struct Morsels {
    count: usize,
    rows: usize,
    batch_rows: usize,
    make: Box<dyn Fn(usize) -> Result<Batch> + Send + Sync>,
}

impl Morsels {
    pub(crate) fn new(
        scope: &Scope,
        count: usize,
        rows: usize,
        make: impl Fn(usize) -> Result<Batch> + Send + Sync + 'static,
    ) -> Self {
        Self { count, rows, batch_rows: scope.batch_rows(), make: Box::new(make) }
    }

    pub(crate) fn of(scope: &Scope, held: Arc<Collected>) -> Self {
        Self::new(scope, held.batches.len(), held.rows(), move |morsel| Ok(held.batches[morsel].clone()))
    }
}

/// Batches in order, and the memory that they take.
#[derive(Debug)]
pub struct Collected {
    pub batches: Vec<Batch>,
    pub memory: Reservation,
}

impl Collected {
    /// The batches that several workers held, in the order in which they entered the sink. `memory` takes over theirs.
    pub(crate) fn in_sequence(parts: Vec<Collected>, memory: Reservation) -> Self {
        let mut all = Self { batches: Vec::new(), memory };
        for part in parts {
            all.batches.extend(part.batches);
            all.memory.absorb(part.memory);
        }
        all.batches.sort_by_key(|batch| batch.sequence);
        all
    }

    pub fn rows(&self) -> usize {
        self.batches.iter().map(|batch| batch.rows).sum()
    }
}

impl Source for Morsels {
    fn morsels(&self) -> usize {
        self.count
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn start(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(MorselReader { source: self, unmade: None, made: Batch::new(Vec::new(), 0), given: 0 })
    }
}

struct MorselReader {
    source: Arc<Morsels>,
    unmade: Option<usize>,
    made: Batch,
    given: usize,
}

impl Reader for MorselReader {
    fn open(&mut self, morsel: usize) -> Pending<'_, ()> {
        self.unmade = Some(morsel);
        Box::pin(async { Ok(()) })
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        if let Some(morsel) = self.unmade.take() {
            (self.made, self.given) = ((self.source.make)(morsel)?, 0);
        }
        let range = self.given..self.made.rows.min(self.given + self.source.batch_rows);
        self.given = range.end;
        Ok((!range.is_empty()).then(|| self.made.slice(range)))
    }
}
