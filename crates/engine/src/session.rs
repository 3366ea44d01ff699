//! A catalog and a memory budget, and the ways to run a query against them.

use std::sync::Arc;

use dunnart_exec::{Execution, Settings};
use dunnart_expr::Clock;
use dunnart_frontend::{FileTarget, Request, Statement, parse_fields};
use dunnart_plan::{ExplainMode, Query};
use dunnart_vector::{Batch, Budget, Code, Error, Field, Reservation, Result};
use parking_lot::Mutex;

use crate::catalog::{Catalog, Relation};
use crate::dataset::Datasets;
use crate::export::{self, Conversion, Cursor, Form, Output};
use crate::import::{GivenTable, Imported};
use crate::scope::Scope;
use crate::{Dataset, Options, Run, explain};

/// Cheap to clone. Its `async` methods recurse as deep as a query nests, so run them with [`launch`](crate::launch).
#[derive(Clone)]
pub struct Session(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    options: Mutex<Options>,
    pub catalog: Catalog,
    pub budget: Budget,
    pub datasets: Datasets,
}

/// An API plan, with the tables and datasets as they were when it was handed in.
#[derive(Clone)]
pub struct Source {
    pub(crate) json: String,
    pub(crate) scope: Scope,
    pub(crate) run: Run,
}

/// A whole result, as the engine's own vectors.
#[derive(Default)]
pub struct Rows {
    pub fields: Vec<Field>,
    pub batches: Vec<Batch>,
    pub(crate) memory: Option<Reservation>,
}

impl Session {
    pub fn new(options: Options) -> Self {
        dunnart_profile::register_aggregates();
        let budget = Budget::new(options.memory_limit);
        Self(Arc::new(Shared {
            options: options.into(),
            catalog: Catalog::default(),
            budget,
            datasets: Datasets::default(),
        }))
    }

    pub fn options(&self) -> Options {
        self.0.options.lock().clone()
    }

    /// Runs that have begun keep their threads, but a lower memory limit binds them too.
    pub fn configure(&self, options: Options) {
        self.0.budget.set_limit(options.memory_limit);
        *self.0.options.lock() = options;
    }

    /// `json` is a [`wire::Plan`](dunnart_frontend::wire::Plan), and `datasets` are those that it names.
    pub fn source(&self, json: String, datasets: &[Dataset], run: &Run) -> Source {
        let scope = Scope::new(self, self.0.catalog.snapshot(), datasets, run);
        Source { json, scope, run: run.clone() }
    }

    /// Keeps the host's rows. A `schema` has names, and types as SQL spells them.
    pub fn load(&self, rows: Imported, schema: Option<&[(String, String)]>) -> Result<Dataset> {
        let declared = schema.map(parse_fields).transpose()?;
        let (fields, batches) = self.clock()?.govern(|| rows.conformed(declared.as_deref()))?;
        if fields.is_empty() {
            return Err(Error::new(Code::InvalidArgument, "the data has no columns").with_hint("pass a `schema`"));
        }
        let table = GivenTable::new(fields, &batches, &self.0.budget)?;
        Ok(self.0.datasets.add(table.bytes(), Arc::new(table)))
    }

    /// Names a plan, in place of whatever had the name.
    pub fn register(&self, name: String, json: &str, datasets: Vec<Dataset>) -> Result<()> {
        assert!(!(self.options().faults && name == "panic"), "a test asked for it");
        self.0.catalog.register(&name, Relation::of_plan(json, datasets)?)
    }

    /// Frees every table and dataset.
    pub fn close(&self) {
        self.0.catalog.clear();
        self.0.datasets.dispose_all();
    }

    pub async fn schema(self, source: Source) -> Result<Vec<Field>> {
        Ok(match source.bind().await? {
            Statement::Query(query) => query.fields(),
            _ => explain::as_query("").fields(),
        })
    }

    /// The schema of a plan that only names rows in memory, which is known sooner than a worker could be told to look.
    pub fn stored_schema(&self, source: &Source) -> Result<Option<Vec<Field>>> {
        let request = Request::from_json(&source.json)?;
        if !request.names_stored_rows(&source.scope) {
            return Ok(None);
        }
        Ok(if let Statement::Query(query) = request.bind(&source.scope)? { Some(query.fields()) } else { None })
    }

    pub async fn explain(self, source: Source, mode: ExplainMode, analyze: bool) -> Result<String> {
        let (session, run) = (&self, &source.run);
        self.attempt(&source, |query| async move { session.describe(&query, run, mode, analyze).await }).await
    }

    pub async fn collect(self, source: Source, form: Form) -> Result<Output> {
        let (fields, chunks) = self.converted(&source, form).await?;
        Ok(Output { fields: form.fields(&fields), chunks })
    }

    /// Pieces of text which, with commas between and brackets around, are a JSON array of the rows.
    pub async fn json(self, source: Source) -> Result<Vec<String>> {
        Ok(self.converted(&source, export::Json).await?.1.into_iter().flatten().collect())
    }

    pub async fn compute(self, source: Source) -> Result<Dataset> {
        let (session, run) = (&self, &source.run);
        let store = |query| async move { dunnart_exec::store(&session.begin(run, false)?, &query).await };
        let table = self.attempt(&source, store).await?;
        Ok(self.0.datasets.add(table.bytes(), Arc::new(table)))
    }

    /// `target` is the JSON of a [`FileTarget`]. Gives the path of each file.
    pub async fn write(self, source: Source, target: String) -> Result<Output> {
        let (target, run) = (FileTarget::from_json(&target)?, &source.run);
        let write = || async {
            let query = match source.clone().bind().await? {
                Statement::Query(query) => query,
                statement => self.query(statement, run).await?,
            };
            self.copy(query, &target, run).await
        };
        self.export(run.restarting(write).await?, Form::Arrow, run).await
    }

    pub async fn open(self, source: Source) -> Result<Cursor> {
        let (session, run) = (&self, &source.run);
        let open = |query: Query| async move {
            let (fields, budget) = (query.fields(), session.0.budget.clone());
            let cursor = Cursor::new(fields, dunnart_exec::stream(session.begin(run, false)?, query), budget);
            // Until its first rows are out, a query of text may start again.
            if run.files().has_text() { cursor.primed().await } else { Ok(cursor) }
        };
        self.attempt(&source, open).await
    }

    pub(crate) async fn all_rows(&self, source: Source) -> Result<Rows> {
        let run = &source.run;
        self.attempt(&source, |query| async move { self.rows(&query, run).await }).await
    }

    async fn converted<C: Conversion>(&self, source: &Source, conversion: C) -> Result<(Vec<Field>, Vec<C::Chunk>)> {
        let convert = |query: Query| async move {
            let execution = self.begin(&source.run, false)?;
            Ok((query.fields(), export::of_query(&query, conversion, &execution, &self.0.budget).await?))
        };
        self.attempt(source, convert).await
    }

    /// Hands the optimized query to `work`, and again if text turns out to need wider types.
    async fn attempt<T, F: Future<Output = Result<T>>>(&self, source: &Source, work: impl Fn(Query) -> F) -> Result<T> {
        source
            .run
            .restarting(|| async { work(self.query(source.clone().bind().await?, &source.run).await?).await })
            .await
    }

    /// The optimized query that gives the rows of a query or of an `EXPLAIN`.
    pub(crate) async fn query(&self, statement: Statement, run: &Run) -> Result<Query> {
        match statement {
            Statement::Query(query) => self.optimize(query),
            Statement::Explain { query, analyze } => {
                Ok(explain::as_query(&self.describe(&self.optimize(query)?, run, ExplainMode::Text, analyze).await?))
            }
            _ => Err(Error::internal("a statement was bound where only a query can stand")),
        }
    }

    pub(crate) fn optimize(&self, query: Query) -> Result<Query> {
        let Options { optimize, validate, .. } = self.options();
        self.clock()?.govern(|| dunnart_plan::optimize(query, &dunnart_plan::Options { rewrite: optimize, validate }))
    }

    /// The time zone, and this moment.
    pub(crate) fn clock(&self) -> Result<Clock> {
        Clock::new(self.options().time_zone.as_deref())
    }

    pub(crate) fn begin(&self, run: &Run, analyze: bool) -> Result<Arc<Execution>> {
        run.begin(Settings { analyze, ..self.settings() })
    }

    pub(crate) fn settings(&self) -> Settings {
        let Options { threads, batch_rows, temp_dir, spill_bytes, .. } = self.options();
        let defaults = Settings::new(threads, self.0.budget.clone());
        let batch_rows = batch_rows.unwrap_or(defaults.batch_rows);
        let spill_bytes = spill_bytes.unwrap_or(defaults.spill_bytes);
        Settings { batch_rows, temp_dir, spill_bytes, ..defaults }
    }

    pub(crate) async fn rows(&self, query: &Query, run: &Run) -> Result<Rows> {
        let collected = dunnart_exec::collect(&self.begin(run, false)?, query).await?;
        Ok(Rows { fields: query.fields(), batches: collected.batches, memory: Some(collected.memory) })
    }

    pub(crate) async fn export(&self, rows: Rows, form: Form, run: &Run) -> Result<Output> {
        export::whole(rows, form, run.execution(), &self.0.budget).await
    }

    async fn describe(&self, query: &Query, run: &Run, mode: ExplainMode, analyze: bool) -> Result<String> {
        if !analyze {
            return Ok(dunnart_plan::explain_as(query, mode, &|_| None));
        }
        let execution = self.begin(run, true)?;
        dunnart_exec::drain(&execution, query).await?;
        Ok(dunnart_plan::explain_as(query, mode, &|plan| execution.note(plan)))
    }
}

impl Source {
    async fn bind(self) -> Result<Statement> {
        if let Some(last) = self.run.placed(|placed| placed.last.clone()) {
            return Ok(Statement::Query(last));
        }
        self.scope.bind(&Request::from_json(&self.json)?).await
    }
}
