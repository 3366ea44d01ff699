//! The caller's handle on work in progress.

use std::sync::Arc;

use dunnart_exec::{Execution, Settings};
use dunnart_vector::{Code, Error, Result};
use futures::future::{AbortHandle, abortable};
use parking_lot::Mutex;

use crate::catalog::Relation;
use crate::cluster::Placed;
use crate::files::{FileLog, Transfer, Transfers};
use crate::{Dataset, Host};

/// Cancels and watches one call of a session. That may take several executions in turn, as a script does.
#[derive(Clone, Default)]
pub struct Run(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    cancelled: bool,
    most_threads: Option<usize>,
    execution: Option<Arc<Execution>>,
    /// What the run waits for while it has no execution.
    waits: Vec<AbortHandle>,
    files: Arc<FileLog>,
    host: Option<Arc<Host>>,
    transfers: Transfers,
    supplied: Vec<(String, Relation)>,
    placed: Placed,
}

impl Run {
    pub fn with_host(host: Host) -> Self {
        Self(Arc::new(Mutex::new(State { host: Some(Arc::new(host)), ..State::default() })))
    }

    /// Lets the run reach remote files. `send` must not block.
    pub fn with_transfers(self, send: impl Fn(Transfer) + Send + Sync + 'static) -> Self {
        self.0.lock().transfers = Transfers::new(send);
        self
    }

    /// Names a plan for this run alone. The name must be spelt just so, and be none of the catalog's.
    pub fn supply(&self, name: String, json: &str, datasets: Vec<Dataset>) -> Result<()> {
        let stream = Relation::of_plan(json, datasets)?;
        self.0.lock().supplied.push((name, stream));
        Ok(())
    }

    /// Holds the run to fewer threads than its session allows.
    pub fn limit_threads(&self, most: usize) {
        self.0.lock().most_threads = Some(most);
    }

    pub fn cancel(&self) {
        let mut state = self.0.lock();
        state.cancelled = true;
        if let Some(execution) = &state.execution {
            execution.cancel();
        }
        state.waits.iter().for_each(AbortHandle::abort);
    }

    /// The rows that the latest execution has scanned, and those that it has to.
    pub fn progress(&self) -> (u64, u64) {
        self.execution().map_or((0, 0), |execution| execution.progress())
    }

    pub(crate) fn execution(&self) -> Option<Arc<Execution>> {
        self.0.lock().execution.clone()
    }

    pub(crate) fn supplied(&self) -> Vec<(String, Relation)> {
        self.0.lock().supplied.clone()
    }

    pub(crate) fn placed<T>(&self, work: impl FnOnce(&mut Placed) -> T) -> T {
        work(&mut self.0.lock().placed)
    }

    pub(crate) fn host(&self) -> Option<Arc<Host>> {
        self.0.lock().host.clone()
    }

    pub(crate) fn transfers(&self) -> Transfers {
        self.0.lock().transfers.clone()
    }

    pub(crate) fn files(&self) -> Arc<FileLog> {
        Arc::clone(&self.0.lock().files)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.lock().cancelled { Err(cancelled()) } else { Ok(()) }
    }

    /// Gives up on `work` as soon as the run is cancelled.
    pub(crate) async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (work, handle) = abortable(work);
        self.0.lock().waits.push(handle);
        self.check()?;
        work.await.map_err(|_| cancelled())?
    }

    pub(crate) fn begin(&self, settings: Settings) -> Result<Arc<Execution>> {
        let threads = settings.threads.min(self.0.lock().most_threads.unwrap_or(usize::MAX));
        let execution = Execution::new(Settings { threads, ..settings });
        self.0.lock().execution = Some(Arc::clone(&execution));
        // After the line above, so that a cancel reaches either this check or the execution.
        self.check()?;
        Ok(execution)
    }
}

fn cancelled() -> Error {
    Error::new(Code::Aborted, "the query was cancelled")
}
