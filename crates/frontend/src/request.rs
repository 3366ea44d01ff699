//! A parsed query or statement.

use std::sync::Arc;

use dunnart_vector::{Code, Error, Result};
use sqlparser::ast;

use crate::api::{self, Operation, Step};
use crate::copy::Load;
use crate::files::{self, Reads};
use crate::parse::{self, Sql};
use crate::{Catalog, Entry, FileSource, FileTarget, Statement, TableName, Target, Writing, bind, wire, write};

/// Parsed, but not yet checked against a catalog. Cheap to clone, and safe to make and drop on any thread.
#[derive(Clone, Debug)]
pub struct Request(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    body: Body,
    reads: Reads,
    /// The view that it creates, or is the query of.
    view: Option<TableName>,
}

#[derive(Debug)]
pub(crate) enum Body {
    Sql(Box<Sql>),
    /// `COPY (query) TO`.
    Unload(Box<Sql>, FileTarget),
    Load(Load),
    /// Never empty. The last step is the result.
    Steps(Vec<Step>),
}

impl Request {
    /// Parses the JSON of a [`wire::Plan`].
    pub fn from_json(json: &str) -> Result<Self> {
        Self::from_plan(wire::parse(json, "the plan is malformed")?)
    }

    /// Parses an API plan, which binds to a query or, if it is only such a `sql` node, to an `EXPLAIN`.
    pub fn from_plan(plan: wire::Plan) -> Result<Self> {
        Self::new(Body::Steps(api::translate(plan)?))
    }

    /// Parses one or more statements of any kind. Bind each only after those before it have run.
    pub fn from_script(text: &str, params: &[wire::Literal]) -> Result<Vec<Self>> {
        parse::script(text, params)?.into_iter().map(Self::new).collect()
    }

    /// The distinct file sources that binding will ask `catalog` for, those within registered streams included.
    pub fn files(&self, catalog: &dyn Catalog) -> Vec<FileSource> {
        files::reachable(self, catalog).files
    }

    /// The names, in parts, of the tables that it reads and `catalog` lacks.
    pub fn unknown_tables(&self, catalog: &dyn Catalog) -> Vec<Vec<String>> {
        files::reachable(self, catalog).unknown
    }

    /// Whether it does no more than name rows in memory. Then it binds at once, on any stack.
    pub fn names_stored_rows(&self, catalog: &dyn Catalog) -> bool {
        let is_dataset = |request: &Self| matches!(request.only_operation(), Some(Operation::Dataset(_)));
        let Some(Operation::Table(name)) = self.only_operation() else { return is_dataset(self) };
        catalog.entry(name).is_some_and(|entry| match entry {
            Entry::Table(_) => true,
            Entry::Stream(request) => is_dataset(&request),
        })
    }

    fn only_operation(&self) -> Option<&Operation> {
        let Body::Steps(steps) = self.body() else { return None };
        (steps.len() == 1).then(|| &steps[0].operation)
    }

    /// Binds a query, and writes it as SQL. Like [`Self::bind`], it wants a worker's stack.
    pub fn write(&self, catalog: &dyn Catalog, target: &Target) -> Result<Writing> {
        match bind::for_sql(self, catalog, target)? {
            (Statement::Query(query), outline) => write::query(&query, &outline, target, false).map(Writing::Done),
            (Statement::Question(query), outline) if target.remote => {
                write::query(&query, &outline, target, true).map(Writing::Done)
            }
            (Statement::Question(query), _) => Ok(Writing::Question(query)),
            _ => Err(Error::new(Code::Unsupported, "only a query can be written as SQL for another engine")
                .with_hint("in place of EXPLAIN, call explain() on the stream")),
        }
    }

    /// Resolves names and types. It recurses as deep as the request nests, so it wants a worker's stack.
    pub fn bind(&self, catalog: &dyn Catalog) -> Result<Statement> {
        bind::request(self, catalog)
    }

    pub(crate) fn new(body: Body) -> Result<Self> {
        let view = match &body {
            Body::Sql(sql) => match &sql.statement {
                ast::Statement::CreateView(create) => TableName::of(&create.name).ok(),
                _ => None,
            },
            _ => None,
        };
        Self::of_view(body, view)
    }

    pub(crate) fn of_view(body: Body, view: Option<TableName>) -> Result<Self> {
        Ok(Self(Arc::new(Parsed { reads: Reads::of(&body)?, body, view })))
    }

    pub(crate) fn view(&self) -> Option<&TableName> {
        self.0.view.as_ref()
    }

    pub(crate) fn body(&self) -> &Body {
        &self.0.body
    }

    pub(crate) fn reads(&self) -> &Reads {
        &self.0.reads
    }
}
