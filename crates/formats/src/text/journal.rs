//! What one query learns of a text source while it reads. It outlasts a restart of the query.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use super::file::{TextChunk, TextFile, count_lines};
use super::guess::Guess;

/// After so many restarts all of the text is sampled, so that a query does not restart once for each column.
const MOST_HASTY_RESTARTS: usize = 2;
const MOST_EXAMPLES: usize = 100;
const MOST_DOUBTS: usize = 10;

#[derive(Debug, Default)]
pub struct Journal(Mutex<Entries>);

#[derive(Debug, Default)]
struct Entries {
    guesses: HashMap<Arc<str>, Guess>,
    wants_all: bool,
    may_lack_columns: bool,
    /// Whether opening the source again would give other types.
    has_news: bool,
    restarts: usize,
    /// By file and offset of the chunk, so that a second scan does not count them again.
    skipped: HashMap<(usize, u64), usize>,
    examples: BTreeMap<(usize, u64), SkippedRow>,
    /// By column: why it may not be meant as text. Of no interest unless the query reads it.
    suspicions: BTreeMap<Arc<str>, String>,
    /// By subject: what the user should know was read one way, but may be meant another.
    doubts: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct SkippedRow {
    pub file: String,
    pub line: u64,
    pub reason: String,
}

/// A record that is no row of the table.
pub struct Flaw {
    /// Within its chunk.
    pub offset: usize,
    pub reason: String,
}

impl Journal {
    /// Whether it is worth running the query again. If so, it is taken to be.
    pub fn restart(&self) -> bool {
        let mut entries = self.0.lock();
        entries.restarts += usize::from(entries.has_news);
        entries.wants_all |= entries.restarts > MOST_HASTY_RESTARTS;
        std::mem::take(&mut entries.has_news)
    }

    /// How many rows have been left out, and the first of them.
    pub fn skipped(&self) -> (usize, Vec<SkippedRow>) {
        let entries = self.0.lock();
        (entries.skipped.values().sum(), entries.examples.values().cloned().collect())
    }

    pub fn doubts(&self) -> Vec<String> {
        self.0.lock().doubts.values().cloned().collect()
    }

    /// A new attempt may cut its chunks elsewhere, and read them otherwise.
    pub fn forget_reports(&self) {
        let mut entries = self.0.lock();
        (entries.skipped, entries.examples, entries.doubts) = Default::default();
    }

    /// The query has stumbled over a type, perhaps before it read the column that is to blame.
    pub fn voice_suspicions(&self) {
        let suspicions = self.0.lock().suspicions.clone();
        suspicions.into_iter().for_each(|(column, message)| self.doubt(&column, || Some(message)));
    }

    /// Only the first on each subject is kept.
    pub(crate) fn doubt(&self, subject: &str, message: impl FnOnce() -> Option<String>) {
        let is_wanted = |entries: &Entries| entries.doubts.len() < MOST_DOUBTS && !entries.doubts.contains_key(subject);
        let is_new = is_wanted(&self.0.lock());
        if let Some(message) = is_new.then(message).flatten() {
            self.0.lock().doubts.entry(subject.into()).or_insert(message);
        }
    }

    pub(crate) fn suspect(&self, column: &Arc<str>, message: String) {
        self.0.lock().suspicions.entry(Arc::clone(column)).or_insert(message);
    }

    pub(crate) fn suspicion(&self, column: &str) -> Option<String> {
        self.0.lock().suspicions.get(column).cloned()
    }

    pub(crate) fn guess(&self, column: &str) -> Guess {
        self.0.lock().guesses.get(column).copied().unwrap_or(Guess::OPEN)
    }

    pub(crate) fn learn(&self, column: &Arc<str>, guess: Guess) {
        let mut entries = self.0.lock();
        let known = entries.guesses.entry(Arc::clone(column)).or_insert(Guess::OPEN);
        let is_news = known.and(guess) != *known;
        *known = known.and(guess);
        entries.has_news |= is_news;
    }

    pub(crate) fn wants_all(&self) -> bool {
        self.0.lock().wants_all
    }

    /// Asks that the next attempt sample all of the text.
    pub(crate) fn want_all(&self) {
        let mut entries = self.0.lock();
        entries.has_news |= !entries.wants_all;
        entries.wants_all = true;
    }

    /// Notes that the text past the sample could have other columns.
    pub(crate) fn may_lack_columns(&self) {
        self.0.lock().may_lack_columns = true;
    }

    /// The query names a column that is not there, so all of the text is sampled if that could find it.
    pub fn miss_column(&self) {
        if self.0.lock().may_lack_columns {
            self.want_all();
        }
    }

    /// Notes the rows that one chunk leaves out, which ascend.
    pub(crate) fn skip(&self, file: &TextFile, chunk: &TextChunk, flaws: Vec<Flaw>) {
        if flaws.is_empty() {
            return;
        }
        let mut entries = self.0.lock();
        entries.skipped.insert((chunk.file, chunk.offset), flaws.len());
        let (mut line, mut counted) = (chunk.first_line, 0);
        for Flaw { offset, reason } in flaws.into_iter().take(MOST_EXAMPLES) {
            let between = std::mem::replace(&mut counted, offset)..offset;
            line += count_lines(&chunk.bytes[between], file.framing.line_break());
            let row = SkippedRow { file: file.origin.name().into(), line, reason };
            entries.examples.insert((chunk.file, chunk.offset + offset as u64), row);
            if entries.examples.len() > MOST_EXAMPLES {
                entries.examples.pop_last();
            }
        }
    }
}
