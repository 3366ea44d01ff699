//! The settings of a session.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use dunnart_formats::Allowed;

#[derive(Clone, Debug)]
pub struct Options {
    /// How many workers one query may use.
    pub threads: usize,
    /// The bytes that queries and stored tables may hold together.
    pub memory_limit: usize,
    /// Where queries put the rows that do not fit.
    pub temp_dir: Arc<Path>,
    /// The name of the session's time zone. `None` is UTC.
    pub time_zone: Option<String>,
    /// If given, queries reach no other local files.
    pub allowed: Option<Arc<Allowed>>,
    /// For tests: off, plans run nearly as they were written.
    pub optimize: bool,
    /// For tests: checks the plan after every rule.
    pub validate: bool,
    /// For tests: small batches make a few rows cross batch borders.
    pub batch_rows: Option<usize>,
    /// For tests: an operator spills past this many bytes, so that a few rows do.
    pub spill_bytes: Option<usize>,
    /// For tests: offers the table function `panic()`.
    pub faults: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, NonZero::get),
            memory_limit: usize::MAX / 2,
            temp_dir: std::env::temp_dir().into(),
            time_zone: None,
            allowed: None,
            optimize: true,
            validate: cfg!(debug_assertions),
            batch_rows: None,
            spill_bytes: None,
            faults: false,
        }
    }
}
