//! One binder for SQL and API plans.
//!
//! A [`Request`] is parsed first, with no catalog. It then lists the files that it names, so that their footers can be
//! fetched off the workers, and is bound to a [`Statement`]. API expressions are translated to SQL syntax trees while
//! parsing, so the two ways of writing a query cannot come to differ in meaning.

mod api;
mod bind;
mod catalog;
mod copy;
mod files;
mod limits;
mod literal;
mod name;
mod parse;
mod readers;
mod refuse;
mod request;
mod statement;
mod write;

pub use api::wire;
pub use bind::{is_built_in, parse_fields, parse_type};
pub use catalog::{Catalog, Entry, NamedFunction, Signature};
pub use copy::FileTarget;
pub use name::{DEFAULT_SCHEMA, TableName, unknown_schema};
pub use readers::{FeedIds, FileFormat, FileSource};
pub use request::Request;
pub use statement::{IfExists, Statement, TableColumn};
pub use write::{Dialect, RemoteTable, Target, Writing, WrittenSql};
