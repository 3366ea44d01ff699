//! What a run learns of its text files as it reads them: wider types, for which it starts again, bad rows, and doubts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dunnart_formats::{Journal, SkippedRow};
use dunnart_frontend::FileSource;
use dunnart_vector::{Code, Result};
use parking_lot::Mutex;

use crate::Run;

#[derive(Default)]
pub(crate) struct FileLog {
    /// Those of the statement that is running.
    journals: Mutex<Vec<(FileSource, Arc<Journal>)>>,
    /// Those of the statements before it.
    closed: Mutex<Vec<Arc<Journal>>>,
    has_delivered: AtomicBool,
}

impl FileLog {
    pub(super) fn journal(&self, source: &FileSource) -> Arc<Journal> {
        let mut journals = self.journals.lock();
        let at = journals.iter().position(|(own, _)| own == source).unwrap_or_else(|| {
            journals.push((source.clone(), Arc::default()));
            journals.len() - 1
        });
        Arc::clone(&journals[at].1)
    }

    /// Whether the statement has opened any text, and so may have to start again.
    pub fn has_text(&self) -> bool {
        !self.journals.lock().is_empty()
    }

    /// Rows that a reader has had cannot be taken back.
    pub fn note_delivery(&self, has_delivered: bool) {
        self.has_delivered.fetch_or(has_delivered, Relaxed);
    }

    fn all(&self) -> Vec<Arc<Journal>> {
        let mut journals = self.closed.lock().clone();
        journals.extend(self.journals.lock().iter().map(|(_, journal)| Arc::clone(journal)));
        journals
    }

    /// Whether another attempt would read the same text with other types.
    fn restart(&self) -> bool {
        let journals = self.journals.lock();
        !self.has_delivered.load(Relaxed)
            && journals.iter().all(|(source, _)| source.feed.is_none_or(|feed| feed.is_repeatable))
            && journals.iter().filter(|(_, journal)| journal.restart()).count() > 0
    }
}

impl Run {
    /// Makes attempts at one statement until its text fits the types inferred for it. An attempt that fails must
    /// leave no trace, so there is no other once a function of the host's has been called.
    pub(crate) async fn restarting<T, F: Future<Output = Result<T>>>(&self, attempt: impl Fn() -> F) -> Result<T> {
        let (files, calls) = (self.files(), || self.host().map(|host| host.calls()));
        files.closed.lock().extend(files.journals.lock().drain(..).map(|(_, journal)| journal));
        let calls_before = calls();
        loop {
            let outcome = attempt().await;
            if outcome.as_ref().is_err_and(|error| error.code == Code::UnknownColumn) {
                files.journals.lock().iter().for_each(|(_, journal)| journal.miss_column());
            }
            if outcome.as_ref().is_err_and(|error| matches!(error.code, Code::TypeMismatch | Code::Conversion)) {
                files.journals.lock().iter().for_each(|(_, journal)| journal.voice_suspicions());
            }
            if outcome.is_ok() || self.check().is_err() || calls() != calls_before || !files.restart() {
                return outcome;
            }
            files.journals.lock().iter().for_each(|(_, journal)| journal.forget_reports());
        }
    }

    /// How many bad rows have been left out on request, and the first few of each source.
    pub fn skipped_rows(&self) -> (usize, Vec<SkippedRow>) {
        let (counts, rows): (Vec<_>, Vec<_>) = self.files().all().iter().map(|journal| journal.skipped()).unzip();
        (counts.into_iter().sum(), rows.concat())
    }

    /// What was read as it stands, but may be meant otherwise.
    pub fn doubts(&self) -> Vec<String> {
        self.files().all().iter().flat_map(|journal| journal.doubts()).collect()
    }
}
