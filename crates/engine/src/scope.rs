//! All that one request can read, gathered before it is bound.

use std::sync::Arc;

use dunnart_frontend::{Entry, FileSource, NamedFunction, Request, Signature, Statement};
use dunnart_plan::Query;
use dunnart_vector::{DataType, Error, HostFunction, Result, Table, Value};
use foldhash::HashMap;

use crate::catalog::{Relation, Snapshot};
use crate::threads::off_workers;
use crate::{Dataset, Rows, Run, Session, files, functions};

#[derive(Clone)]
pub(crate) struct Scope {
    snapshot: Snapshot,
    supplied: Vec<(String, Relation)>,
    datasets: Vec<Dataset>,
    /// A failure waits here for the binder, which knows where the query names the file.
    files: HashMap<FileSource, Result<Arc<dyn Table>>>,
    /// To the questions of the binder, in their order.
    answers: Vec<Arc<[Value]>>,
    run: Run,
    session: Session,
}

impl Scope {
    pub fn new(session: &Session, snapshot: Snapshot, datasets: &[Dataset], run: &Run) -> Self {
        let datasets = datasets.iter().map(Dataset::pinned).collect();
        Self {
            snapshot,
            supplied: run.supplied(),
            datasets,
            files: HashMap::default(),
            answers: Vec::new(),
            run: run.clone(),
            session: session.clone(),
        }
    }

    pub async fn bind(mut self, request: &Request) -> Result<Statement> {
        self.open_files(request).await?;
        let clock = self.session.clock()?;
        loop {
            match clock.govern(|| request.bind(&self))? {
                Statement::Question(question) => self.answer(question).await?,
                statement => return Ok(statement),
            }
        }
    }

    pub async fn open_files(&mut self, request: &Request) -> Result<()> {
        self.open(request.files(self)).await
    }

    pub async fn open(&mut self, sources: Vec<FileSource>) -> Result<()> {
        if !sources.is_empty() {
            let (session, run) = (self.session.clone(), self.run.clone());
            let open = move |source: FileSource| (source.clone(), files::open(&source, &session, &run));
            let open_each = || sources.into_iter().map(open).collect();
            self.files = self.run.unless_cancelled(off_workers(open_each)).await?;
        }
        Ok(())
    }

    pub async fn answer(&mut self, question: Query) -> Result<()> {
        let rows = self.session.rows(&self.session.optimize(question)?, &self.run).await?;
        self.learn(&rows);
        Ok(())
    }

    /// Takes the answer to the next question.
    pub fn learn(&mut self, rows: &Rows) {
        let values = rows.batches.iter().flat_map(|batch| (0..batch.rows).map(|row| batch.columns[0].value(row)));
        self.answers.push(values.collect());
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn relation(&self, name: &str) -> Option<&Relation> {
        let supplied = || self.supplied.iter().find(|(own, _)| own == name).map(|(_, relation)| relation);
        self.snapshot.get(name).or_else(supplied)
    }
}

impl dunnart_frontend::Catalog for Scope {
    fn entry(&self, name: &str) -> Option<Entry> {
        Some(match self.relation(name)? {
            Relation::Table { rows, .. } => Entry::Table(rows.clone()),
            Relation::Stream { request, .. } => Entry::Stream(request.clone()),
        })
    }

    fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.snapshot.iter().map(|(name, _)| name.to_string()).collect();
        names.sort_unstable();
        names
    }

    fn has_schema(&self, name: &str) -> bool {
        self.snapshot.has_schema(name)
    }

    fn required_columns(&self, name: &str) -> Vec<usize> {
        let Some(Relation::Table { columns, .. }) = self.snapshot.get(name) else { return Vec::new() };
        (0..columns.len()).filter(|&at| columns[at].not_null).collect()
    }

    fn answer(&self, question: usize) -> Option<Arc<[Value]>> {
        self.answers.get(question).cloned()
    }

    fn file(&self, source: &FileSource) -> Result<Arc<dyn Table>> {
        self.files.get(source).ok_or_else(|| Error::internal(format!("{:?} was not fetched", source.paths)))?.clone()
    }

    fn dataset(&self, id: u32) -> Result<Arc<dyn Table>> {
        let supplied = self.supplied.iter().map(|(_, relation)| relation);
        let relations = self.snapshot.iter().map(|(_, relation)| relation).chain(supplied);
        let registered = relations.flat_map(|relation| match relation {
            Relation::Stream { datasets, .. } => &datasets[..],
            Relation::Table { .. } => &[],
        });
        let dataset = self.datasets.iter().chain(registered).find(|dataset| dataset.id() == id);
        dataset.ok_or_else(|| Error::internal(format!("dataset {id} did not come with its plan")))?.table()
    }

    fn table_function(&self, name: &str, args: &[(Value, DataType)]) -> Result<Arc<dyn Table>> {
        functions::call(name, args, &self.session.0.budget, self.session.options().faults)
    }

    fn function(&self, id: u32, signature: Signature) -> Result<Arc<dyn HostFunction>> {
        let function = self.run.host().and_then(|host| host.function(id, signature, &self.session.0.budget));
        function.ok_or_else(|| Error::internal(format!("function {id} did not come with its plan")))
    }

    fn function_named(&self, name: &str) -> Option<NamedFunction> {
        self.run.host()?.named(name)
    }
}
