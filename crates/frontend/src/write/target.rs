//! What SQL is wanted, and what the binder notes for it that plans do not hold.

use std::collections::{BTreeSet, HashMap};

use dunnart_expr::ColumnId;
use dunnart_vector::Result;
use serde::Deserialize;

use super::Dialect;
use crate::{FileSource, wire};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub dialect: Dialect,
    /// Whether the SQL is about to run on an engine, which has none of the tables and files that are here.
    #[serde(default)]
    pub remote: bool,
    /// The engine's tables for the [names that the catalog lacks](crate::Request::unknown_tables).
    #[serde(default)]
    pub tables: Vec<RemoteTable>,
    /// What the engine gave for each question so far.
    #[serde(default)]
    pub answers: Vec<Vec<Option<String>>>,
    /// A last step of a pipeline. It has no plan, since its columns depend on the data.
    pub pivot: Option<OpenPivot>,
}

/// DuckDB's `PIVOT`: a row for each group of `keys`, in their order, with a column for each value of `on`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpenPivot {
    pub on: String,
    pub value: String,
    pub keys: Vec<String>,
}

/// A table of which only the place and the columns are known.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoteTable {
    /// What the request calls it, in parts.
    #[serde(default)]
    pub name: Vec<String>,
    /// What the engine calls it, if that differs.
    pub table: Option<Vec<String>>,
    /// In place of a table, a query in the engine's own SQL.
    pub query: Option<String>,
    /// Pairs of a name and a type as our SQL spells it.
    pub schema: Vec<(String, String)>,
}

impl Target {
    pub fn from_json(json: &str) -> Result<Self> {
        wire::parse(json, "the options for SQL are malformed")
    }
}

impl RemoteTable {
    pub(crate) fn parts(&self) -> &[String] {
        self.table.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Of each scan, by the id of its first column.
    pub origins: HashMap<ColumnId, Origin>,
    /// The shared subplans that end the steps of a pipeline.
    pub steps: BTreeSet<usize>,
}

#[derive(Debug)]
pub enum Origin {
    Remote(RemoteTable),
    /// A table or a source that is here, by its name in the catalog.
    Local(Vec<String>),
    Files(FileSource),
    /// `range` or `generate_series`, with the one to three arguments that it was given. It has none if one is null.
    Series {
        args: Vec<i128>,
        includes_end: bool,
    },
}
