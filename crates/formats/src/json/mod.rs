//! JSON as a table.
//!
//! Opening finds how each file [lays out](layout) its records, and the [shape](shape) of a sample. A scan checks all of
//! a chunk in one walk, which notes where the [members](members) that it wants lie. They are then [converted](convert)
//! a column at a time, and what is nested a level at a time.

mod convert;
mod fault;
mod layout;
mod members;
mod node;
mod open;
mod reader;
mod records;
mod scanner;
mod shape;

use dunnart_vector::DataType;
pub use layout::JsonLayout;
pub use open::{DetectedJson, open_json};

use crate::implied::PathColumns;
use crate::text::{Encoding, Spelling};

/// What is `None` is detected.
#[derive(Clone, Debug, Default)]
pub struct JsonOptions {
    pub layout: Option<JsonLayout>,
    /// Whether records are objects whose keys are the columns. If not, they are the values of one column.
    pub records: Option<bool>,
    /// By name. A column with no type is JSON text.
    pub types: Vec<(String, Option<DataType>)>,
    /// Whether `types` are all the columns that are wanted.
    pub types_are_all: bool,
    /// What lies so deep is JSON text. A record lies at depth 0.
    pub depth: Option<usize>,
    /// An object with more keys than this may be a map.
    pub map_threshold: Option<usize>,
    pub encoding: Encoding,
    pub spelling: Spelling,
    /// How many rows types are inferred from.
    pub sample_rows: Option<usize>,
    /// Whether bad rows are left out, and noted in the journal.
    pub ignore_errors: bool,
    pub path_columns: PathColumns,
}
