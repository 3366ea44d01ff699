//! The update graph: which tables take a turn in a cycle, and in what order.
//!
//! A cycle starts at the sources that are due. A table that changes sends its update to those that read it, which puts
//! them on the agenda, so tables that nothing reaches cost nothing. The agenda is worked off from the lowest tables up,
//! those of one height in parallel, so each table takes one turn, after all of its parents.

mod fill;
mod listener;
mod moment;
mod node;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use dunnart_exec::Settings;
use dunnart_exec::parts::Busy;
use dunnart_vector::{Code, Error, Result};
use futures::lock::OwnedMutexGuard;
use parking_lot::Mutex;

pub(crate) use self::fill::fill;
use self::fill::{fill_static_ancestors, take_turns};
pub use self::listener::{Event, Listener};
pub use self::moment::Moment;
pub(crate) use self::node::{Node, Port};
use crate::Table;

/// Live tables that change together, a cycle at a time. It has no timer: its host calls [`Graph::step`].
#[derive(Clone)]
pub struct Graph(Arc<State>);

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

struct State {
    settings: Arc<Settings>,
    /// Held for a cycle, and for a read.
    lock: Arc<futures::lock::Mutex<()>>,
    is_closed: AtomicBool,
    /// How many cycles have been asked for.
    steps: AtomicU64,
    cycle: Mutex<Cycle>,
    unfilled: Mutex<Vec<Weak<Node>>>,
    /// Tables that take a turn in the next cycle, whatever their parents do.
    due: Mutex<Vec<Weak<Node>>>,
    /// By height.
    agenda: Mutex<BTreeMap<u32, Vec<Weak<Node>>>>,
    /// Those of the cycle under way, and those of finished ones.
    events: Mutex<[Vec<Event>; 2]>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cycle {
    /// Counted from one.
    pub number: u64,
    /// In nanoseconds since 1970.
    pub now: i64,
}

impl Graph {
    pub fn new(settings: Arc<Settings>) -> Self {
        let (lock, is_closed, steps, cycle, unfilled, due, agenda, events) = Default::default();
        Self(Arc::new(State { settings, lock, is_closed, steps, cycle, unfilled, due, agenda, events }))
    }

    /// Runs a cycle at `now`, in nanoseconds since 1970. It takes the rows that were fed before this call and no
    /// others, so what a thread feeds between two calls enters together. Once started, it must be run to its end.
    ///
    /// # Errors
    /// Only if the graph is closed. An operator's error is the [failure](Table::failure) of its table.
    pub fn step(&self, now: i64) -> impl Future<Output = Result<()>> + Send + use<> {
        let (graph, number) = (self.clone(), self.0.steps.fetch_add(1, SeqCst) + 1);
        async move {
            let _busy = Busy::new(graph.settings().threads);
            let _lock = graph.lock_filled().await?;
            *graph.0.cycle.lock() = Cycle { number, now };
            let due = std::mem::take(&mut *graph.0.due.lock());
            for node in due.iter().filter_map(Weak::upgrade) {
                node.is_due.store(false, SeqCst);
                graph.schedule(&node);
            }
            while let Some(nodes) = graph.next_level() {
                take_turns(nodes).await;
            }
            graph.finish()
        }
    }

    /// Fills the tables that were made since the last cycle, and starts their listeners, without a cycle.
    pub async fn settle(&self) -> Result<()> {
        let _lock = self.lock_filled().await?;
        self.finish()
    }

    /// Whether a step could do anything.
    pub fn is_due(&self) -> bool {
        !self.0.due.lock().is_empty() || !self.0.unfilled.lock().is_empty()
    }

    /// Takes what finished cycles have sent to listeners.
    pub fn events(&self) -> Vec<Event> {
        std::mem::take(&mut self.0.events.lock()[1])
    }

    /// Ends the cycle under way at its next table, and refuses all later cycles and reads.
    pub fn close(&self) {
        self.0.is_closed.store(true, SeqCst);
    }

    pub(crate) fn check_open(&self) -> Result<()> {
        if self.0.is_closed.load(SeqCst) { Err(Error::new(Code::Closed, "the update graph is closed")) } else { Ok(()) }
    }

    pub(crate) fn settings(&self) -> &Arc<Settings> {
        &self.0.settings
    }

    pub(crate) fn cycle(&self) -> Cycle {
        *self.0.cycle.lock()
    }

    /// The number of the first cycle that has not been asked for.
    pub(crate) fn next_cycle(&self) -> u64 {
        self.0.steps.load(SeqCst) + 1
    }

    /// The graph of those of the tables that are live.
    pub(crate) fn common(tables: &[Table]) -> Result<Option<Graph>> {
        let mut graphs = tables.iter().filter_map(Table::graph);
        let Some(first) = graphs.next() else { return Ok(None) };
        graphs.try_for_each(|other| first.check_same(other))?;
        Ok(Some(first.clone()))
    }

    fn check_same(&self, other: &Graph) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(Error::new(Code::InvalidArgument, "live tables of different update graphs cannot be used together")
            .with_hint("make their sources on one graph"))
    }

    /// Has a new table filled before the next cycle.
    pub(crate) fn expect(&self, node: &Arc<Node>) {
        let is_wanted = |node: &Weak<Node>| node.strong_count() > 0;
        push_pruning(&mut self.0.unfilled.lock(), Arc::downgrade(node), is_wanted);
    }

    /// Gives a table a turn in the next cycle.
    pub(crate) fn wake(&self, node: &Arc<Node>) {
        if !node.is_due.swap(true, SeqCst) {
            self.0.due.lock().push(Arc::downgrade(node));
        }
    }

    /// Gives a table a turn in this cycle.
    fn schedule(&self, node: &Arc<Node>) {
        if !node.is_scheduled.swap(true, SeqCst) {
            self.0.agenda.lock().entry(node.shape.height).or_default().push(Arc::downgrade(node));
        }
    }

    fn next_level(&self) -> Option<Vec<Arc<Node>>> {
        let (_, nodes) = self.0.agenda.lock().pop_first()?;
        Some(nodes.iter().filter_map(Weak::upgrade).collect())
    }

    async fn lock(&self) -> Result<OwnedMutexGuard<()>> {
        let lock = Arc::clone(&self.0.lock).lock_owned().await;
        self.check_open().map(|()| lock)
    }

    async fn lock_filled(&self) -> Result<OwnedMutexGuard<()>> {
        let listed = self.0.unfilled.lock().clone();
        let nodes: Vec<Arc<Node>> = listed.iter().filter_map(Weak::upgrade).collect();
        fill_static_ancestors(&nodes).await;
        let lock = self.lock().await?;
        fill(&nodes).await;
        self.0.unfilled.lock().retain(|node| node.upgrade().is_some_and(|node| !node.is_filled()));
        Ok(lock)
    }

    fn finish(&self) -> Result<()> {
        let [under_way, finished] = &mut *self.0.events.lock();
        finished.append(under_way);
        self.check_open()
    }
}

/// Drops what is no longer wanted whenever the list would grow.
fn push_pruning<T>(list: &mut Vec<T>, item: T, is_wanted: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(is_wanted);
        list.reserve(list.len());
    }
    list.push(item);
}
