//! Hands a table's updates to the host.

use std::sync::Arc;

use dunnart_vector::{Batch, Error, Pending, Result, Vector};

use super::{Graph, Node};
use crate::operator::{Operator, Turn};
use crate::rows::Update;
use crate::table::Shape;
use crate::{Kind, Table};

pub struct Event {
    pub listener: u32,
    /// Whether the added rows are what the table held when the listener began.
    pub is_replay: bool,
    /// An error is the table's failure, and the listener's last event.
    pub update: Result<Arc<Update>>,
}

/// Listens, and keeps its table alive, until it is dropped.
pub struct Listener {
    _reader: Table,
}

impl Graph {
    /// Listens from the next [`Graph::settle`] or [`Graph::step`] on. The events, which carry `id`, are in
    /// [`Graph::events`].
    pub fn listen(&self, table: &Table, id: u32, replay: bool) -> Result<Listener> {
        table.node.check_real()?;
        table.graph().into_iter().try_for_each(|graph| self.check_same(graph))?;
        let nothing = Batch::new(table.fields().iter().map(|field| Vector::empty(&field.ty)).collect(), 0);
        let (graph, height) = (Some(self.clone()), table.node.shape.height + 1);
        let shape = Shape { graph, height, ..Shape::source(self.settings(), Vec::new(), Kind::General) };
        let shape = shape.run_by(move |_| Relay { id, replay, nothing: nothing.clone() });
        Ok(Listener { _reader: Table::new(shape, vec![table.clone()]) })
    }
}

struct Relay {
    id: u32,
    replay: bool,
    /// No rows, of the table's columns.
    nothing: Batch,
}

impl Relay {
    fn send(&self, node: &Node, is_replay: bool, update: Result<Arc<Update>>) {
        let graph = node.shape.graph.as_ref().expect("a listener has a graph");
        graph.0.events.lock()[0].push(Event { listener: self.id, is_replay, update });
    }

    fn with_all_columns(&self, mut update: Update) -> Update {
        let Update { removed, added, modified, previous, modified_columns } = &mut update;
        let parts = [&mut removed.values, &mut added.values, &mut modified.values, previous];
        parts.into_iter().filter(|part| part.rows == 0).for_each(|part| *part = self.nothing.clone());
        modified_columns.resize(self.nothing.columns.len(), false);
        update
    }
}

impl Operator for Relay {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            if !turn.is_first || self.replay {
                let update = self.with_all_columns(Update::clone(&*turn.input(0)?));
                self.send(turn.node, turn.is_first, Ok(Arc::new(update)));
            }
            Ok(Update::default())
        })
    }

    fn fail(&mut self, node: &Node, error: &Error) {
        self.send(node, false, Err(error.clone()));
    }
}
