//! Operators. Each turns the updates of a table's parents into that table's own.

mod aggregate;
mod ends;
mod filter;
mod formulas;
mod join;
mod neighbour;
mod select;
mod sort;
mod ungroup;

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_vector::{Error, Pending, Result};
use parking_lot::RwLockReadGuard;

pub use self::aggregate::{Aggregate, Reduction};
pub use self::formulas::{ROW_POSITION, Step};
pub use self::join::AsOf;
pub use self::sort::SortColumn;
use crate::Table;
use crate::graph::{Cycle, Node, Port};
use crate::rows::Update;
use crate::store::Store;

pub(crate) trait Operator: Send {
    /// The table's update. The graph applies it.
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update>;

    /// The memory that it holds, apart from stores, which account for themselves.
    fn bytes(&self) -> usize {
        0
    }

    /// Its table has failed, and it is about to be dropped.
    fn fail(&mut self, _node: &Node, _error: &Error) {}
}

/// What an operator has to go by. Its parents have applied their updates, and its own table is as it was.
pub(crate) struct Turn<'a> {
    pub node: &'a Arc<Node>,
    pub parents: &'a [Table],
    /// Whether the table is being filled. A static table takes no other turn.
    pub is_first: bool,
    pub inbox: Vec<(Port, Arc<Update>)>,
}

impl Turn<'_> {
    /// The update of a parent. In the first turn, it adds all that the parent holds.
    pub fn input(&self, parent: Port) -> Result<Arc<Update>> {
        if self.is_first {
            return Ok(Arc::new(Update::adding(self.parent(parent)?.all()?)));
        }
        Ok(self
            .inbox
            .iter()
            .find(|(port, _)| *port == parent)
            .map(|(_, update)| Arc::clone(update))
            .unwrap_or_default())
    }

    pub fn parent(&self, parent: Port) -> Result<RwLockReadGuard<'_, Store>> {
        self.parents[parent].node.rows()
    }

    pub fn own(&self) -> RwLockReadGuard<'_, Store> {
        self.node.store.read()
    }

    pub fn settings(&self) -> &Settings {
        &self.node.shape.settings
    }

    /// A static table's rows need no keys, as nothing will ever refer to them.
    pub fn is_static(&self) -> bool {
        self.node.shape.graph.is_none()
    }

    pub fn cycle(&self) -> Cycle {
        self.node.shape.graph.as_ref().map(|graph| graph.cycle()).unwrap_or_default()
    }

    /// Asks for a turn in the next cycle, whatever the parents do.
    pub fn ask_for_next(&self) {
        self.node.shape.graph.iter().for_each(|graph| graph.wake(self.node));
    }
}
