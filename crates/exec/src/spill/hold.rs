//! Holds all the rows of a pipeline, in order: in memory if they fit, and otherwise on disk.

use std::sync::Arc;

use dunnart_vector::{Batch, Reservation, Result};
use parking_lot::Mutex;

use super::{Cost, Size, Spilled, Writer};
use crate::execution::Scope;
use crate::pipeline::{Pipeline, Sink};
use crate::source::{Collected, Morsels};

pub(crate) enum Held {
    InMemory(Collected),
    Spilled(Spilled),
}

impl Held {
    /// Its columns have no ids until [`Pipeline::giving`] names them.
    pub(crate) fn pipeline(self, scope: &Scope) -> Pipeline {
        match self {
            Self::InMemory(mut rows) => {
                rows.memory.expect(0);
                Pipeline::new(scope, Morsels::of(scope, Arc::new(rows)), Vec::new())
            }
            Self::Spilled(rows) => rows.pipeline(scope),
        }
    }
}

pub(crate) struct Hold {
    scope: Scope,
    cost: Cost,
    /// The size of all rows so far, or `None` once they have not fit.
    size: Mutex<Option<Size>>,
}

pub(crate) struct Holder {
    batches: Vec<Batch>,
    bytes: usize,
    /// For all that the operator will need, so that other queries do not count on it.
    memory: Reservation,
    writer: Writer,
}

impl Holder {
    fn spill(&mut self) -> Result<()> {
        self.batches.drain(..).try_for_each(|batch| self.writer.push(&batch))?;
        self.memory.resize(0)
    }
}

impl Hold {
    pub(crate) fn new(scope: &Scope, cost: Cost) -> Self {
        Self { scope: scope.clone(), cost, size: Mutex::new(Some(Size::default())) }
    }

    pub(crate) async fn finish(&self, holders: Vec<Holder>) -> Result<Held> {
        let scope = &self.scope;
        if self.size.lock().is_none() {
            let finish = |mut holder: Holder| holder.spill().and_then(|()| holder.writer.finish());
            return Ok(Held::Spilled(Spilled::in_sequence(scope.map(holders, finish).await?.into_iter().flatten())));
        }
        let shrunk = |Holder { batches, bytes, mut memory, .. }| {
            memory.expect(memory.bytes().saturating_sub(bytes));
            memory.resize(bytes).map(|()| Collected { batches, memory })
        };
        let parts = holders.into_iter().map(shrunk).collect::<Result<_>>()?;
        Ok(Held::InMemory(Collected::in_sequence(parts, scope.budget().reservation(self.cost.purpose))))
    }

    fn admits(&self, more: Size, memory: &mut Reservation) -> bool {
        let mut size = self.size.lock();
        let fits = |before: &Size| {
            self.cost.fits(&self.scope, *before + more, self.cost.of(*before))
                && memory.grow(self.cost.of(more)).is_ok()
        };
        *size = size.filter(fits).map(|before| before + more);
        size.is_some()
    }
}

impl Sink for Hold {
    type Local = Holder;

    fn start(&self) -> Holder {
        let memory = self.scope.budget().reservation(self.cost.purpose);
        Holder { batches: Vec::new(), bytes: 0, memory, writer: Writer::new(&self.scope) }
    }

    fn push(&self, holder: &mut Holder, batch: Batch) -> Result<()> {
        if self.admits(Size::of(&batch), &mut holder.memory) {
            holder.bytes += batch.bytes();
            holder.batches.push(batch.detached()?);
            return Ok(());
        }
        holder.spill()?;
        holder.writer.push(&batch)
    }
}

impl Pipeline {
    /// For an operator whose work on the rows will have this `cost`.
    pub(crate) async fn hold(self, scope: &Scope, cost: Cost) -> Result<Held> {
        let sink = Arc::new(Hold::new(scope, cost));
        sink.finish(self.run(scope, &sink).await?).await
    }
}
