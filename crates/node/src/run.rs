//! The handle of one call, and what it reports.

use dunnart_engine as engine;
use napi::bindgen_prelude::{Either, Function};
use napi_derive::napi;

use crate::host::{Call, HostFunction, host};
use crate::promise::{Failure, attempt};
use crate::stored_rows::{StoredRows, unwrap_datasets};
use crate::transfers::{Transfer, sender};

#[napi(object, object_from_js = false)]
pub struct Progress {
    pub rows_scanned: f64,
    pub rows_to_scan: f64,
}

#[napi(object, object_from_js = false)]
pub struct SkippedRows {
    pub count: f64,
    pub rows: Vec<SkippedRow>,
}

#[napi(object, object_from_js = false)]
pub struct SkippedRow {
    pub file: String,
    pub line: f64,
    pub reason: String,
}

/// Cancels and watches one call of a session.
#[napi]
pub struct Run(pub(crate) engine::Run);

#[napi]
impl Run {
    /// `answer` gets each call to one of the `functions`, and `transfer` each request for a remote file. Neither may throw.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        functions: Vec<HostFunction>,
        answer: Function<Call, ()>,
        transfer: Function<Transfer, ()>,
    ) -> napi::Result<Self> {
        let run = if functions.is_empty() {
            engine::Run::default()
        } else {
            engine::Run::with_host(host(functions, &answer)?)
        };
        Ok(Self(run.with_transfers(sender(&transfer)?)))
    }

    /// Names a plan for this run alone.
    #[napi(catch_unwind)]
    pub fn supply(&self, name: String, plan: String, datasets: Vec<&StoredRows>) -> Either<(), Failure> {
        attempt(|| self.0.supply(name, &plan, unwrap_datasets(&datasets)))
    }

    #[napi(catch_unwind)]
    pub fn limit_threads(&self, most: u32) {
        self.0.limit_threads(most as usize);
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.cancel();
    }

    #[napi(catch_unwind)]
    pub fn progress(&self) -> Progress {
        let (scanned, to_scan) = self.0.progress();
        Progress { rows_scanned: scanned as f64, rows_to_scan: to_scan as f64 }
    }

    #[napi(catch_unwind)]
    pub fn doubts(&self) -> Vec<String> {
        self.0.doubts()
    }

    #[napi(catch_unwind)]
    pub fn skipped_rows(&self) -> SkippedRows {
        let (count, rows) = self.0.skipped_rows();
        let rows = rows.into_iter().map(|row| SkippedRow { file: row.file, line: row.line as f64, reason: row.reason });
        SkippedRows { count: count as f64, rows: rows.collect() }
    }
}

/// Nobody is left to want the result, as when a worker thread is terminated in mid-query.
impl Drop for Run {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
