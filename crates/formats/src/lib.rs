//! File formats as tables, over a store of bytes.

mod csv;
mod implied;
mod parquet;
mod partition;
mod scratch;
mod store;
mod text;
mod widen;

pub use csv::{CsvOptions, Detected, open_csv};
pub use implied::PathColumns;
pub use parquet::ParquetTable;
pub use store::{Entry, LocalStore, NewFile, Object, Store, Transaction, Version};
pub use text::{Blocks, DateOrder, Encoding, Feed, Journal, Origin, Purpose, SkippedRow, Spelling, TextTable};
