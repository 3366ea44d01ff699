//! Catalog and session: a plan goes in, batches come out.
//!
//! A [`Session`] takes a snapshot of its catalog, fetches the footers of the files that a request names on a thread
//! apart, and then binds, optimizes, runs and exports on the workers. It knows nothing of Node.

mod catalog;
mod cluster;
mod dataset;
mod explain;
mod export;
mod files;
mod functions;
mod host;
mod import;
pub mod live;
mod options;
mod profile;
mod run;
mod scope;
mod script;
mod session;
mod threads;
mod to_sql;
mod write;

pub use cluster::{Division, Tasks};
pub use dataset::Dataset;
pub use dunnart_formats::Allowed;
pub use dunnart_plan::ExplainMode;
pub use dunnart_vector::arrow::ForeignArray;
pub use dunnart_vector::{Code, DataType, Error, Field, Result};
pub use export::{ArrayData, Chunk, Cursor, Form, Output, OwnedBytes};
pub use files::{Answer, Transfer};
pub use host::{Call, Function, Host, Reply};
pub use import::{ForeignBatch, Imported};
pub use options::Options;
pub use profile::summarize;
pub use run::Run;
pub use session::{Rows, Session, Source};
pub use threads::launch;
