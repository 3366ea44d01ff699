//! The schemas, named tables and streams of a session.

use std::sync::Arc;

use dunnart_exec::StoredTable;
use dunnart_frontend::{DEFAULT_SCHEMA, IfExists, Request, TableColumn, TableName, unknown_schema};
use dunnart_vector::{Code, Error, Result};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::Dataset;
use crate::script::parameters;

#[derive(Clone)]
pub(crate) enum Relation {
    /// The address of `columns` is the table's identity: it outlasts inserts, but not a replacement.
    Table { columns: Arc<[TableColumn]>, rows: Arc<StoredTable> },
    /// A view or a registered stream, with the datasets that it keeps alive.
    Stream { request: Request, definition: Arc<Definition>, datasets: Arc<[Dataset]> },
}

impl Relation {
    /// `json` is a plan, and `datasets` are those that it names.
    pub fn of_plan(json: &str, datasets: Vec<Dataset>) -> Result<Self> {
        let definition = Arc::new(Definition::Plan(json.into()));
        Ok(Self::Stream { request: definition.request()?, definition, datasets: datasets.into() })
    }
}

/// The text that a stream was made of, from which another process can make it too.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) enum Definition {
    Plan(String),
    /// A script, the JSON of its parameters, and which of its statements creates the view.
    View {
        sql: String,
        params: String,
        statement: usize,
    },
}

impl Definition {
    pub fn request(&self) -> Result<Request> {
        match self {
            Self::Plan(json) => Request::from_json(json),
            Self::View { sql, params, statement } => Request::from_script(sql, &parameters(params)?)?[*statement]
                .view_query()
                .ok_or_else(|| Error::internal("the definition of a view creates none")),
        }
    }
}

/// The catalog at one moment. A query reads one snapshot throughout, whatever changes meanwhile.
#[derive(Clone, Default)]
pub(crate) struct Snapshot(Arc<Contents>);

#[derive(Clone, Default)]
struct Contents {
    relations: HashMap<String, (TableName, Relation)>,
    /// In lower case. The default one need not be among them.
    schemas: HashSet<String>,
}

/// The same for every spelling of a name. Text that is no name is the key of nothing.
fn key(name: &str) -> String {
    TableName::parse(name).map_or_else(|_| String::new(), |name| name.to_string().to_lowercase())
}

impl Snapshot {
    pub fn has_schema(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(DEFAULT_SCHEMA) || self.0.schemas.contains(&name.to_lowercase())
    }

    pub fn get(&self, name: &str) -> Option<&Relation> {
        self.0.relations.get(&key(name)).map(|(_, relation)| relation)
    }

    /// Each relation, under the name as it was written.
    pub fn iter(&self) -> impl Iterator<Item = &(TableName, Relation)> {
        self.0.relations.values()
    }

    /// Whether `CREATE` should go ahead.
    pub fn admits(&self, name: &str, if_exists: IfExists) -> Result<bool> {
        let TableName { schema, .. } = TableName::parse(name)?;
        if !self.has_schema(&schema) {
            return Err(unknown_schema(&schema));
        }
        match if_exists {
            IfExists::Fail if self.get(name).is_some() => {
                Err(Error::new(Code::AlreadyExists, format!("a table or view named {name:?} already exists"))
                    .with_hint("write CREATE OR REPLACE, or IF NOT EXISTS"))
            }
            IfExists::Keep => Ok(self.get(name).is_none()),
            IfExists::Fail | IfExists::Replace => Ok(true),
        }
    }
}

/// Each change is one step under the lock, after all work that can fail. That is what makes statements atomic.
#[derive(Default)]
pub(crate) struct Catalog(Mutex<Snapshot>);

impl Catalog {
    pub fn snapshot(&self) -> Snapshot {
        self.0.lock().clone()
    }

    pub fn create(&self, name: String, if_exists: IfExists, relation: Relation) -> Result<()> {
        let mut current = self.0.lock();
        if current.admits(&name, if_exists)? {
            if let (Some(Relation::Table { .. }), Relation::Stream { .. }) = (current.get(&name), &relation) {
                return Err(Error::new(
                    Code::AlreadyExists,
                    format!("{name:?} is a table, which a view cannot replace"),
                )
                .with_hint("DROP TABLE first, if its rows are not wanted"));
            }
            Arc::make_mut(&mut current.0).relations.insert(key(&name), (TableName::parse(&name)?, relation));
        }
        Ok(())
    }

    /// Replaces whatever has the name, and makes its schema if need be.
    pub fn register(&self, name: &str, relation: Relation) -> Result<()> {
        let table = TableName::parse(name)?;
        let mut current = self.0.lock();
        let contents = Arc::make_mut(&mut current.0);
        contents.schemas.insert(table.schema.to_lowercase());
        contents.relations.insert(key(name), (table, relation));
        Ok(())
    }

    pub fn create_schema(&self, name: &str, if_exists: IfExists) -> Result<()> {
        let mut current = self.0.lock();
        if current.has_schema(name) && if_exists == IfExists::Fail {
            return Err(Error::new(Code::AlreadyExists, format!("a schema named {name:?} already exists"))
                .with_hint("write CREATE SCHEMA IF NOT EXISTS"));
        }
        Arc::make_mut(&mut current.0).schemas.insert(name.to_lowercase());
        Ok(())
    }

    pub fn remove_schemas(&self, names: &[String], cascade: bool) -> Result<()> {
        let is_dropped = |table: &TableName| names.iter().any(|schema| table.is_in(schema));
        let mut current = self.0.lock();
        if let Some((table, _)) = current.iter().find(|(table, _)| !cascade && is_dropped(table)) {
            return Err(Error::new(
                Code::InvalidQuery,
                format!("the schema {:?} is not empty: it holds {table}", table.schema),
            )
            .with_hint("add CASCADE to drop its tables and views too"));
        }
        let contents = Arc::make_mut(&mut current.0);
        contents.relations.retain(|_, (table, _)| !is_dropped(table));
        contents.schemas.retain(|schema| names.iter().all(|name| name.to_lowercase() != *schema));
        Ok(())
    }

    /// Appends to the rows that the table has now, not to those that the statement saw, so no insert undoes another.
    pub fn append(&self, name: &str, identity: &Arc<[TableColumn]>, added: &StoredTable) -> Result<()> {
        match Arc::make_mut(&mut self.0.lock().0).relations.get_mut(&key(name)) {
            Some((_, Relation::Table { columns, rows })) if Arc::ptr_eq(columns, identity) => {
                *rows = Arc::new(rows.appended(added));
                Ok(())
            }
            _ => {
                Err(Error::new(Code::UnknownTable, format!("table {name:?} was dropped or replaced during the insert")))
            }
        }
    }

    pub fn remove(&self, names: &[String]) {
        let mut current = self.0.lock();
        for name in names {
            Arc::make_mut(&mut current.0).relations.remove(&key(name));
        }
    }

    pub fn clear(&self) {
        *self.0.lock() = Snapshot::default();
    }
}
