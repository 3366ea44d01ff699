//! The N-API binding. It converts arguments and results, and decides nothing.

mod cluster;
mod cursor;
mod host;
mod input;
pub mod live;
mod output;
mod pieces;
mod profile;
mod promise;
mod run;
mod session;
mod stored_rows;
mod to_sql;
mod transfers;

use napi_derive::module_init;

pub use cluster::{Division, Tasks};
pub use cursor::Cursor;
pub use host::{Call, HostFunction, Reply, check_function};
pub use input::{Importer, InputArray, InputBatch};
pub use output::{ArrayData, Chunk, Column, Output};
pub use pieces::{Chunks, Texts};
pub use profile::{DriftAlgorithm, Histograms, Profile, Score, read_profile};
pub use promise::{Failure, Position};
pub use run::{Progress, Run};
pub use session::{ExplainMode, RowForm, Session, SessionOptions};
pub use stored_rows::StoredRows;
pub use to_sql::{Reads, WrittenSql};
pub use transfers::{Answer, Transfer, TransferStart};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Every panic is caught and reaches the caller as an error, so none needs to be printed.
#[module_init]
fn silence_panics() {
    std::panic::set_hook(Box::new(|_| {}));
}
