//! An update graph within a session, and what each of its cycles has to tell the host.

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_live::{Graph, Listener, Table};
use dunnart_vector::Result;

use super::{Changes, Handle};
use crate::{Rows, Session, Source};

/// It has no timer: the host says when a cycle runs. Cheap to clone.
#[derive(Clone)]
pub struct LiveGraph {
    pub(super) session: Session,
    pub(super) settings: Arc<Settings>,
    pub(super) graph: Graph,
}

pub struct Event {
    pub listener: u32,
    pub is_replay: bool,
    pub changes: Result<Changes>,
}

impl LiveGraph {
    pub fn new(session: Session) -> Self {
        let settings = Arc::new(session.settings());
        Self { session, graph: Graph::new(Arc::clone(&settings)), settings }
    }

    /// Whether a cycle could change anything.
    pub fn is_due(&self) -> bool {
        self.graph.is_due()
    }

    /// Its events have this `id`, and end when it is dropped.
    pub fn listen(&self, table: &Handle, id: u32, replay: bool) -> Result<Listener> {
        self.graph.listen(&table.table, id, replay)
    }

    /// Runs a cycle at `now`, in nanoseconds since 1970, of the rows that were fed before this call. Without `now`, only
    /// new tables and listeners catch up.
    pub fn advance(self, now: Option<i64>) -> impl Future<Output = Result<Vec<Event>>> {
        let cycle = now.map(|now| self.graph.step(now));
        async move {
            match cycle {
                Some(cycle) => cycle.await?,
                None => self.graph.settle().await?,
            }
            let event = |dunnart_live::Event { listener, is_replay, update }| {
                let changes = update.map(|update| Changes::new(update, self.settings.budget.clone()));
                Event { listener, is_replay, changes }
            };
            Ok(self.graph.events().into_iter().map(event).collect())
        }
    }

    /// A static table of the result of a query, which runs in `session`.
    pub async fn load(self, session: Session, source: Source) -> Result<Handle> {
        let Rows { fields, batches, memory } = session.all_rows(source).await?;
        // The table reserves the same rows again.
        drop(memory);
        Ok(Table::from_batches(&self.settings, fields, batches)?.into())
    }

    pub fn close(&self) {
        self.graph.close();
    }
}
