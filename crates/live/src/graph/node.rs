//! A table within the graph: its rows, its operator, and who reads it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use dunnart_exec::catching;
use dunnart_vector::{Code, Error, Reservation, Result};
use foldhash::HashMap;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::push_pruning;
use crate::Table;
use crate::operator::{Operator, Turn};
use crate::rows::{RowKeys, Update};
use crate::store::Store;
use crate::table::Shape;

/// The constituents that exist, by the ids that tables of keys hold.
static CONSTITUENTS: LazyLock<Mutex<HashMap<u64, Weak<Node>>>> = LazyLock::new(Mutex::default);

static LAST_ID: AtomicU64 = AtomicU64::new(0);

/// Tells apart the tables that one table reads. A parent's is its position among the parents.
pub(crate) type Port = usize;

pub(crate) struct Node {
    pub id: u64,
    pub shape: Arc<Shape>,
    /// Whether it is, or reads, a stand-in for constituents. It is then never filled.
    pub is_template: bool,
    pub store: RwLock<Store>,
    pub failure: OnceLock<Error>,
    pub version: AtomicU64,
    pub(super) is_due: AtomicBool,
    pub(super) is_scheduled: AtomicBool,
    is_filled: AtomicBool,
    is_constituent: AtomicBool,
    parents: Mutex<Arc<[Table]>>,
    readers: Mutex<Vec<(Weak<Node>, Port)>>,
    inbox: Mutex<Vec<(Port, Result<Arc<Update>>)>>,
    work: futures::lock::Mutex<Option<Work>>,
}

struct Work {
    operator: Box<dyn Operator>,
    memory: Reservation,
}

impl Node {
    pub fn new(shape: Arc<Shape>, parents: Vec<Table>) -> Arc<Self> {
        Self::with(parents.iter().any(|parent| parent.node.is_template), shape, parents)
    }

    pub fn stand_in(shape: Shape) -> Arc<Self> {
        Self::with(true, Arc::new(shape), Vec::new())
    }

    fn with(is_template: bool, shape: Arc<Shape>, parents: Vec<Table>) -> Arc<Self> {
        let (budget, is_live) = (&shape.settings.budget, shape.graph.is_some());
        let parents_keep_rows =
            is_live && !parents.is_empty() && parents.iter().all(|parent| parent.kind().only_grows());
        Arc::new(Self {
            id: LAST_ID.fetch_add(1, SeqCst) + 1,
            is_template,
            store: RwLock::new(if parents_keep_rows { Store::sharing(budget) } else { Store::new(budget) }),
            failure: OnceLock::new(),
            version: AtomicU64::new(0),
            is_due: false.into(),
            is_scheduled: false.into(),
            is_filled: (shape.build.is_none() && !is_template).into(),
            is_constituent: false.into(),
            parents: Mutex::new(parents.into()),
            readers: Mutex::default(),
            inbox: Mutex::default(),
            work: futures::lock::Mutex::new(None),
            shape,
        })
    }

    pub fn parents(&self) -> Arc<[Table]> {
        Arc::clone(&self.parents.lock())
    }

    pub fn is_filled(&self) -> bool {
        self.is_filled.load(SeqCst)
    }

    pub fn check_real(&self) -> Result<()> {
        if !self.is_template {
            return Ok(());
        }
        Err(Error::new(Code::InvalidArgument, "the table that a transform's function is given has no rows to read")
            .with_hint("only build tables on it, and read the constituents of the result"))
    }

    /// Its rows, or its failure.
    pub fn rows(&self) -> Result<RwLockReadGuard<'_, Store>> {
        self.failure.get().map_or_else(|| Ok(self.store.read()), |error| Err(error.clone()))
    }

    /// Its id, by which it can be [found](Self::constituent) from now on.
    pub fn enrol(self: &Arc<Self>) -> u64 {
        if !self.is_constituent.swap(true, SeqCst) {
            CONSTITUENTS.lock().insert(self.id, Arc::downgrade(self));
        }
        self.id
    }

    pub fn constituent(id: u64) -> Option<Arc<Node>> {
        CONSTITUENTS.lock().get(&id)?.upgrade()
    }

    /// Sends later updates to `reader`. This table must have had its turn in the cycle under way.
    pub fn subscribe(&self, reader: &Arc<Node>, port: Port) {
        if self.shape.graph.is_some() {
            let is_wanted = |(reader, _): &(Weak<Node>, Port)| reader.strong_count() > 0;
            push_pruning(&mut self.readers.lock(), (Arc::downgrade(reader), port), is_wanted);
        }
    }

    pub fn unsubscribe(&self, reader: &Arc<Node>, port: Port) {
        self.readers.lock().retain(|(own, own_port)| !(own.as_ptr() == Arc::as_ptr(reader) && *own_port == port));
    }

    pub(super) async fn take_turn(self: &Arc<Self>) {
        let mut work = self.work.lock().await;
        self.is_scheduled.store(false, SeqCst);
        let (inbox, is_first) = (std::mem::take(&mut *self.inbox.lock()), !self.is_filled());
        let (shape, parents) = (&self.shape, self.parents());
        if let (true, Some(build)) = (is_first, &shape.build) {
            let memory = shape.settings.budget.reservation("the state of a live table");
            *work = Some(Work { operator: build(&shape.settings), memory });
            parents.iter().enumerate().for_each(|(port, parent)| parent.node.subscribe(self, port));
        }
        // Two readers may have set out to fill one static table.
        let Some(Work { operator, memory }) = work.as_mut().filter(|_| is_first || shape.graph.is_some()) else {
            return;
        };
        let turn = async {
            shape.graph.iter().try_for_each(super::Graph::check_open)?;
            parents.iter().filter(|_| is_first).try_for_each(|parent| parent.node.rows().map(drop))?;
            let inbox = inbox.into_iter().map(|(port, update)| Ok((port, update?))).collect::<Result<_>>()?;
            let update = operator.turn(&Turn { node: self, parents: &parents, is_first, inbox }).await?;
            memory.resize(operator.bytes())?;
            self.publish(update)
        };
        if let Err(error) = catching(turn).await {
            operator.fail(self, &error);
            self.fail(&error);
            *work = None;
        } else if shape.graph.is_none() {
            *work = work.take().filter(|_| shape.holds_tables);
            *self.parents.lock() = self.holders(&parents).into();
        }
        self.is_filled.store(true, SeqCst);
    }

    /// All that a static table still needs of its parents: those that own constituents which it may name.
    fn holders(&self, parents: &[Table]) -> Vec<Table> {
        let inherited = |parent: &Table| match parent.node.shape.holds_tables {
            true => vec![parent.clone()],
            false => parent.node.parents().to_vec(),
        };
        let mut holders: Vec<Table> = parents.iter().filter(|_| !self.shape.holds_tables).flat_map(inherited).collect();
        holders.sort_by_key(Table::id);
        holders.dedup_by_key(|holder| holder.id());
        holders
    }

    /// Applies an update to its rows, and sends it to its readers.
    pub fn publish(&self, mut update: Update) -> Result<()> {
        if update.is_empty() {
            return Ok(());
        }
        if self.shape.graph.is_none() {
            update.added.keys = RowKeys::run(0, update.added.len());
        }
        self.store.write().apply(&update)?;
        self.send(Ok(Arc::new(update)));
        Ok(())
    }

    pub fn fail(&self, error: &Error) {
        if self.failure.set(error.clone()).is_ok() {
            self.store.write().clear();
            self.send(Err(error.clone()));
            self.readers.lock().clear();
            let parents = std::mem::take(&mut *self.parents.lock());
            drop(parents);
        }
    }

    fn send(&self, news: Result<Arc<Update>>) {
        self.version.fetch_add(1, SeqCst);
        let Some(graph) = &self.shape.graph else { return };
        self.readers.lock().retain(|(reader, port)| {
            let reader = reader.upgrade().filter(|reader| reader.failure.get().is_none());
            reader.is_some_and(|reader| {
                reader.inbox.lock().push((*port, news.clone()));
                graph.schedule(&reader);
                true
            })
        });
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if *self.is_constituent.get_mut() {
            CONSTITUENTS.lock().remove(&self.id);
        }
    }
}
