//! Tables that the host adds rows to.

use std::collections::VecDeque;
use std::sync::Arc;

use dunnart_vector::{Batch, Code, Error, Field, Pending, Reservation, Result, Value, Vector};
use parking_lot::Mutex;

use super::Retention;
use super::keyed::Keyed;
use super::retention::Keeper;
use crate::graph::Node;
use crate::operator::{Operator, Turn};
use crate::partitioned::Partitioning;
use crate::rows::{Update, joined};
use crate::{Graph, Kind, Partitioned, Table};

/// The way into a table. What it is given waits for the next cycle, and it never waits for the one under way.
#[derive(Clone)]
pub struct Feed {
    table: Table,
    queue: Queue,
    is_keyed: bool,
}

pub(super) enum Order {
    Add(Batch),
    Delete(Batch),
}

struct Queued {
    /// The number of the cycle that takes it.
    cycle: u64,
    order: Result<Order>,
    rows: usize,
    _memory: Reservation,
}

#[derive(Clone, Default)]
pub(super) struct Queue(Arc<Mutex<(VecDeque<Queued>, usize)>>);

impl Queue {
    /// What this turn is to do. An error comes a cycle after the rows before it.
    pub fn take(&self, turn: &Turn) -> Result<Vec<Order>> {
        let (queued, rows) = &mut *self.0.lock();
        let (cycle, mut orders) = (if turn.is_first { 0 } else { turn.cycle().number }, Vec::new());
        while let Some(next) =
            queued.pop_front_if(|next| next.cycle <= cycle && (next.order.is_ok() || orders.is_empty()))
        {
            *rows -= next.rows;
            orders.push(next.order?);
        }
        if !queued.is_empty() {
            turn.ask_for_next();
        }
        Ok(orders)
    }

    pub fn clear(&self) {
        *self.0.lock() = Default::default();
    }
}

impl Graph {
    pub fn feed(&self, fields: Vec<Field>, retention: Retention) -> Result<Feed> {
        let queue = Queue::default();
        let own = queue.clone();
        let appender = move |_: &_| Appender { queue: own.clone(), keeper: Keeper::new(retention) };
        Ok(Feed { table: self.source(fields, retention.kind()?, appender)?, queue, is_keyed: false })
    }

    /// A row replaces the one with the same values in `keys`, and is otherwise added at the end.
    pub fn keyed_feed(&self, fields: Vec<Field>, keys: Vec<usize>) -> Result<Feed> {
        let queue = Queue::default();
        let keyed = Keyed::builder(&fields, keys, queue.clone())?;
        Ok(Feed { table: self.source(fields, Kind::General, move |_| keyed())?, queue, is_keyed: true })
    }

    /// A constituent for each value of the column `key`, which keeps its rows by `retention`. The `known` keys are
    /// there from the start, and no key ever leaves. `names` are those of the key table's two columns.
    pub fn partitioned_feed(
        &self,
        fields: Vec<Field>,
        key: usize,
        known: &[Value],
        retention: Retention,
        names: [&str; 2],
    ) -> Result<(Feed, Partitioned)> {
        let field = fields[key].clone();
        let known = Batch::new(vec![Vector::from_values(&field.ty, known)?], known.len());
        let known = Table::from_batches(self.settings(), vec![field], vec![known])?;
        let feed = self.feed(fields, Retention::Blink)?;
        let how = Partitioning { keys: &[key], drop_keys: false, preserve_empty: true, initial_keys: Some(&known) };
        let mut routed = feed.table.partition(how)?;
        if retention != Retention::Blink {
            let stand_in = routed.stand_in();
            routed = routed.transform(&stand_in, &stand_in.retaining(retention, true)?)?;
        }
        let renamed = routed.table().select(Vec::new(), vec![(names[0].into(), 0), (names[1].into(), 1)])?;
        Ok((feed, routed.rewrap(renamed, vec![0], 1, true)?))
    }
}

impl Feed {
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The rows must have the types of the table.
    pub fn add(&self, rows: Batch) -> Result<()> {
        self.enqueue(rows.rows, rows.bytes(), Ok(Order::Add(rows)))
    }

    /// Takes the key columns, in the order of the keys. A key that no row has is passed over.
    pub fn delete(&self, keys: Batch) -> Result<()> {
        if !self.is_keyed {
            return Err(Error::new(Code::InvalidArgument, "rows can be deleted only from a table that has keys"));
        }
        self.enqueue(keys.rows, keys.bytes(), Ok(Order::Delete(keys)))
    }

    /// Fails the table, once the rows that it was given before have had their cycle.
    pub fn fail(&self, error: Error) {
        // A table that has failed, or whose graph is closed, has nothing more to be told.
        drop(self.enqueue(0, 0, Err(error)));
    }

    /// How many rows wait for a cycle.
    pub fn queued_rows(&self) -> usize {
        self.queue.0.lock().1
    }

    fn enqueue(&self, rows: usize, bytes: usize, order: Result<Order>) -> Result<()> {
        let graph = self.table.graph().expect("a feed is live");
        graph.check_open()?;
        self.table.failure().map_or(Ok(()), Err)?;
        if rows > 0 || order.is_err() {
            let budget = &graph.settings().budget;
            let purpose = "rows that wait for a cycle";
            let memory = if rows > 0 { budget.reserve(purpose, bytes)? } else { budget.reservation(purpose) };
            let (queued, total) = &mut *self.queue.0.lock();
            queued.push_back(Queued { cycle: graph.next_cycle(), order, rows, _memory: memory });
            *total += rows;
            graph.wake(&self.table.node);
        }
        Ok(())
    }
}

struct Appender {
    queue: Queue,
    keeper: Keeper,
}

impl Operator for Appender {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let orders = self.queue.take(turn)?;
            self.keeper.admit(turn, joined(orders.iter().map(|(Order::Add(rows) | Order::Delete(rows))| rows))?)
        })
    }

    fn fail(&mut self, _: &Node, _: &Error) {
        self.queue.clear();
    }
}
