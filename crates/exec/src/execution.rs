//! One run of a query: its settings, its cancellation, and how its phases spread over the pool.

use std::path::Path;
use std::pin::pin;
use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use dunnart_plan::Plan;
use dunnart_vector::{Budget, Code, Error, Pending, Result};
use foldhash::HashMap;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{Either, Shared, select};
use parking_lot::Mutex;

use crate::pool::{catching, give_way, spawn};
use crate::spill::SpillFile;

#[derive(Clone, Debug)]
pub struct Settings {
    /// How many workers may run the query at once.
    pub threads: usize,
    /// About how many rows a batch holds.
    pub batch_rows: usize,
    pub budget: Budget,
    /// Where rows go that do not fit the budget.
    pub temp_dir: Arc<Path>,
    /// An operator spills past this many bytes, even if the budget has room.
    pub spill_bytes: usize,
    /// Whether to count the rows and time of each node.
    pub analyze: bool,
}

impl Settings {
    pub fn new(threads: usize, budget: Budget) -> Self {
        let temp_dir = std::env::temp_dir().into();
        Self { threads, batch_rows: 8192, budget, temp_dir, spill_bytes: usize::MAX, analyze: false }
    }
}

#[derive(Debug)]
pub struct Execution {
    pub(crate) settings: Settings,
    cancelled: AtomicBool,
    /// What cancelled it, unless that was its user.
    failure: OnceLock<Error>,
    /// Dropping the sender wakes the workers that wait for something outside the engine.
    alarm: (Mutex<Option<oneshot::Sender<()>>>, Shared<oneshot::Receiver<()>>),
    pub(crate) rows_scanned: AtomicU64,
    pub(crate) rows_to_scan: AtomicU64,
    /// Open while any rows are in it.
    pub(crate) spill_file: Mutex<Weak<SpillFile>>,
    /// By the address of the plan node.
    meters: Mutex<HashMap<usize, Arc<Meter>>>,
}

#[derive(Debug, Default)]
struct Meter {
    rows: AtomicU64,
    nanos: AtomicU64,
    spilled_bytes: AtomicU64,
}

impl Execution {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (sender, receiver) = oneshot::channel();
        Arc::new(Self {
            settings: Settings { threads: settings.threads.max(1), batch_rows: settings.batch_rows.max(1), ..settings },
            cancelled: AtomicBool::new(false),
            failure: OnceLock::new(),
            alarm: (Mutex::new(Some(sender)), receiver.shared()),
            rows_scanned: AtomicU64::new(0),
            rows_to_scan: AtomicU64::new(0),
            spill_file: Mutex::default(),
            meters: Mutex::default(),
        })
    }

    /// Every worker stops at its next batch.
    pub fn cancel(&self) {
        self.cancelled.store(true, Release);
        let sender = self.alarm.0.lock().take();
        drop(sender);
    }

    /// The other workers stop with the same error, so it is reported whichever pipeline they are in.
    fn fail(&self, error: &Error) {
        if error.code != Code::Aborted {
            self.failure.get_or_init(|| error.clone());
        }
        self.cancel();
    }

    fn reason_to_stop(&self) -> Error {
        self.failure.get().cloned().unwrap_or_else(|| Error::new(Code::Aborted, "the query was aborted"))
    }

    /// Gives up on `work` as soon as the run is cancelled.
    pub(crate) fn unless_cancelled<'a, T: Send + 'a>(&'a self, work: Pending<'a, T>) -> Pending<'a, T> {
        // Work that is ready at once leaves the alarm alone, as all workers share its lock.
        Box::pin(async move {
            match select(work, pin!(async { self.alarm.1.clone().await })).await {
                Either::Left((result, _)) => result,
                Either::Right(_) => Err(self.reason_to_stop()),
            }
        })
    }

    /// Fails once the run is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Acquire) { Err(self.reason_to_stop()) } else { Ok(()) }
    }

    /// The rows scanned or skipped so far, and those of all the query's tables.
    pub fn progress(&self) -> (u64, u64) {
        (self.rows_scanned.load(Relaxed), self.rows_to_scan.load(Relaxed))
    }

    /// The rows that a node gave, the time that all workers spent in it and what it wrote to disk, after an analyzed run.
    pub fn note(&self, node: &Plan) -> Option<String> {
        let meters = self.meters.lock();
        let meter = meters.get(&std::ptr::from_ref(node).addr())?;
        let [rows, nanos, spilled] = [&meter.rows, &meter.nanos, &meter.spilled_bytes].map(|count| count.load(Relaxed));
        let spilled = if spilled > 0 { format!(" spilled={:.1}MB", spilled as f64 / 1e6) } else { String::new() };
        Some(format!("rows={rows} time={:.2}ms{spilled}", nanos as f64 / 1e6))
    }

    /// Applies `apply` to the items in parallel, and gives the results in order.
    pub async fn map<T, U>(
        self: &Arc<Self>,
        items: Vec<T>,
        apply: impl Fn(T) -> Result<U> + Send + Sync + 'static,
    ) -> Result<Vec<U>>
    where
        T: Send + 'static,
        U: Send + 'static,
    {
        Scope::unmetered(self).map(items, apply).await
    }
}

/// An execution, as seen by one node of the plan.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub(crate) execution: Arc<Execution>,
    meter: Option<Arc<Meter>>,
    is_alone: bool,
}

impl Scope {
    pub(crate) fn new(execution: &Arc<Execution>, node: &Plan) -> Self {
        let meter = || Arc::clone(execution.meters.lock().entry(std::ptr::from_ref(node).addr()).or_default());
        Self { execution: Arc::clone(execution), meter: execution.settings.analyze.then(meter), is_alone: false }
    }

    pub(crate) fn unmetered(execution: &Arc<Execution>) -> Self {
        Self { execution: Arc::clone(execution), meter: None, is_alone: false }
    }

    /// For one worker's share of a phase, while the others are busy with theirs.
    pub(crate) fn alone(&self) -> Self {
        Self { is_alone: true, ..self.clone() }
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.execution.settings.budget
    }

    pub(crate) fn batch_rows(&self) -> usize {
        self.execution.settings.batch_rows
    }

    pub(crate) fn threads(&self) -> usize {
        if self.is_alone { 1 } else { self.execution.settings.threads }
    }

    pub(crate) fn count_rows(&self, rows: usize) {
        if let Some(meter) = &self.meter {
            meter.rows.fetch_add(rows as u64, Relaxed);
        }
    }

    pub(crate) fn count_spilled(&self, bytes: usize) {
        if let Some(meter) = &self.meter {
            meter.spilled_bytes.fetch_add(bytes as u64, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn timed<R>(&self, work: impl FnOnce() -> R) -> R {
        let started = self.meter.as_ref().map(|meter| (meter, Instant::now()));
        let result = work();
        if let Some((meter, since)) = started {
            meter.nanos.fetch_add(since.elapsed().as_nanos() as u64, Relaxed);
        }
        result
    }

    /// Runs the workers side by side, the first on this task. If one fails the others are cancelled, and all have
    /// stopped when this returns.
    pub(crate) async fn together<T, F>(&self, workers: Vec<F>) -> Result<Vec<T>>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let mut workers = workers.into_iter().map(|worker| {
            let execution = Arc::clone(&self.execution);
            async move { catching(worker).await.inspect_err(|error| execution.fail(error)) }
        });
        let Some(own) = workers.next() else { return Ok(Vec::new()) };
        let others: Vec<_> = workers.map(spawn).collect();
        let mut results = vec![own.await];
        for other in others {
            results.push(other.await);
        }
        // The cause of a failure, not the cancellations that followed from it.
        let cause = results.iter().find_map(|result| result.as_ref().err().filter(|error| error.code != Code::Aborted));
        cause.cloned().map_or_else(|| results.into_iter().collect(), Err)
    }

    /// As [`Execution::map`].
    pub(crate) async fn map<T, U>(
        &self,
        items: Vec<T>,
        apply: impl Fn(T) -> Result<U> + Send + Sync + 'static,
    ) -> Result<Vec<U>>
    where
        T: Send + 'static,
        U: Send + 'static,
    {
        let workers = self.threads().min(items.len());
        let shared = Arc::new((Mutex::new(items.into_iter().enumerate()), apply));
        let worker = |_| {
            let (scope, shared) = (self.clone(), Arc::clone(&shared));
            async move {
                let mut done = Vec::new();
                loop {
                    scope.execution.check()?;
                    let Some((at, item)) = shared.0.lock().next() else { return Ok(done) };
                    done.push((at, scope.timed(|| shared.1(item))?));
                    give_way().await;
                }
            }
        };
        let workers = (0..workers).map(worker).collect();
        let mut done: Vec<_> = self.together(workers).await?.into_iter().flatten().collect();
        done.sort_by_key(|(at, _)| *at);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }
}

/// Cuts `0..len` into ranges of at most `size`.
pub fn ranges(len: usize, size: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// A sample of `0..len`: one from each of `count` equal stretches, at a place that varies so that no period fools it.
pub(crate) fn spread_over(len: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |turn| turn * len / count + (turn.wrapping_mul(0x9e37_79b9) >> 7) % (len / count))
}
