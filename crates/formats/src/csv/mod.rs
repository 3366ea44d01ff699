//! CSV and its kin as a table.
//!
//! Opening works out each file's [layout](layout) from its first lines, and the types from a sample. A scan then splits
//! each chunk into a [grid](grid) of field borders, and parses only the cells that it asks for.

mod detect;
mod doubts;
mod grid;
mod layout;
mod lines;
mod open;
mod reader;

use dunnart_vector::DataType;
pub use open::{Detected, open_csv};

use crate::implied::PathColumns;
use crate::text::{Encoding, MAX_COLUMNS, Spelling};

/// What is `None` is detected.
#[derive(Clone, Debug, Default)]
pub struct CsvOptions {
    pub separator: Option<u8>,
    /// `Some(None)` turns quoting off, and likewise escaping.
    pub quote: Option<Option<u8>>,
    pub escape: Option<Option<u8>>,
    pub comment: Option<u8>,
    pub has_header: Option<bool>,
    /// Lines before the header.
    pub skip: Option<usize>,
    /// Whether spaces around text are dropped.
    pub trim: Option<bool>,
    /// In place of the header's.
    pub names: Vec<String>,
    /// By name, or with none by position.
    pub types: Vec<(Option<String>, DataType)>,
    /// Whether the names of `types` are also those of a file that has no header.
    pub types_give_names: bool,
    pub all_text: bool,
    /// Unquoted text that is null, beside the empty one.
    pub null_values: Vec<String>,
    pub encoding: Encoding,
    pub spelling: Spelling,
    /// How many rows types are inferred from.
    pub sample_rows: Option<usize>,
    /// Whether rows that lack fields get nulls.
    pub null_padding: bool,
    /// Whether rows of nothing but separators are left out.
    pub skip_empty_rows: Option<bool>,
    /// Whether bad rows are left out, and noted in the journal.
    pub ignore_errors: bool,
    pub path_columns: PathColumns,
}
