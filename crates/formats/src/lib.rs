//! File formats as tables, over a store of bytes.

mod csv;
mod failure;
mod implied;
mod ipc;
mod json;
mod parquet;
mod partition;
mod scratch;
mod store;
mod text;
mod whole;
mod widen;
mod write;

pub use csv::{CsvOptions, Detected, open_csv};
pub use implied::PathColumns;
pub use ipc::ArrowTable;
pub use json::{DetectedJson, JsonLayout, JsonOptions, open_json};
pub use parquet::ParquetTable;
pub use partition::{partition_folder, partition_key, respelt_folder};
pub use store::has_extension;
pub use store::{
    Allowed, ConfinedStore, Entry, HeldStore, LocalStore, NewFile, Object, RemoteStore, Store, Stores, Transaction,
    Transport, Version,
};
pub use text::{
    Blocks, DateOrder, Encoding, Feed, Journal, Origin, Purpose, SkippedRow, Spelling, TextTable, TimeZone,
};
pub use whole::WholeFiles;
pub use write::{ArrowEncoder, ArrowOptions, Codec, Encoder, Group, ParquetEncoder, ParquetOptions};
