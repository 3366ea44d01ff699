//! SQL scripts, whose statements change the catalog.

use std::sync::Arc;

use dunnart_exec::StoredTable;
use dunnart_frontend::{Request, Statement, TableColumn, wire};
use dunnart_plan::Query;
use dunnart_vector::{Code, Error, Result, Table};

use crate::catalog::{Definition, Relation};
use crate::scope::Scope;
use crate::{Form, Output, Rows, Run, Session};

pub(crate) fn parameters(json: &str) -> Result<Vec<wire::Literal>> {
    wire::parse(json, "the parameters are malformed")
}

impl Session {
    /// Runs the statements of `sql` in turn, and gives the rows of the last. `params` is a JSON list of literals.
    pub async fn execute(self, sql: String, params: String, run: Run) -> Result<Output> {
        let rows = self.statements(&sql, &params, &run).await?;
        self.export(rows, Form::Arrow, &run).await
    }

    /// As [`execute`](Self::execute), for Rust callers: it gives vectors, and may be awaited on any thread.
    pub async fn script(&self, sql: &str, run: &Run) -> Result<Rows> {
        let (session, sql, run) = (self.clone(), sql.to_owned(), run.clone());
        dunnart_exec::spawn(dunnart_exec::catching(async move { session.statements(&sql, "[]", &run).await })).await
    }

    async fn statements(&self, sql: &str, params: &str, run: &Run) -> Result<Rows> {
        let mut rows = Rows::default();
        for (statement, request) in Request::from_script(sql, &parameters(params)?)?.into_iter().enumerate() {
            let definition = || Definition::View { sql: sql.into(), params: params.into(), statement };
            drop(rows);
            run.check()?;
            rows = run.restarting(|| self.statement(&request, definition, run)).await?;
        }
        Ok(rows)
    }

    async fn statement(&self, request: &Request, definition: impl Fn() -> Definition, run: &Run) -> Result<Rows> {
        let catalog = &self.0.catalog;
        let snapshot = catalog.snapshot();
        match Scope::new(self, snapshot.clone(), &[], run).bind(request).await? {
            Statement::CreateTable { name, if_exists, columns, query } => {
                if snapshot.admits(&name, if_exists)? {
                    let rows = match query {
                        Some(query) => self.store(&name, &columns, query, run).await?,
                        None => StoredTable::empty(columns.iter().map(|column| column.field.clone()).collect()),
                    };
                    catalog.create(
                        name,
                        if_exists,
                        Relation::Table { columns: columns.into(), rows: Arc::new(rows) },
                    )?;
                }
            }
            Statement::CreateView { name, if_exists, stream } => {
                let (definition, datasets) = (Arc::new(definition()), Arc::default());
                catalog.create(name, if_exists, Relation::Stream { request: stream, definition, datasets })?;
            }
            Statement::Insert { table, query } => {
                let Some(Relation::Table { columns, .. }) = snapshot.get(&table) else {
                    return Err(Error::internal(format!("an insert was bound to {table:?}, which is not a table")));
                };
                catalog.append(&table, columns, &self.store(&table, columns, query, run).await?)?;
            }
            Statement::Copy { query, target } => return self.copy(query, &target, run).await,
            Statement::Drop { names } => catalog.remove(&names),
            Statement::CreateSchema { name, if_exists } => catalog.create_schema(&name, if_exists)?,
            Statement::DropSchemas { names, cascade } => catalog.remove_schemas(&names, cascade)?,
            statement @ (Statement::Query(_) | Statement::Question(_) | Statement::Explain { .. }) => {
                return self.rows(&self.query(statement, run).await?, run).await;
            }
        }
        Ok(Rows::default())
    }

    /// The rows of `query`, once they are known to be fit for `table`.
    async fn store(&self, table: &str, columns: &[TableColumn], mut query: Query, run: &Run) -> Result<StoredTable> {
        for (output, column) in query.output.iter_mut().zip(columns) {
            output.name = column.field.name.clone();
        }
        let rows = dunnart_exec::store(&self.begin(run, false)?, &self.optimize(query)?).await?;
        let is_violated = |&(at, column): &(usize, &TableColumn)| {
            column.not_null && rows.row_count() > 0 && !rows.statistics(at).never_null
        };
        if let Some((_, column)) = columns.iter().enumerate().find(is_violated) {
            let message =
                format!("column {:?} of table {table:?} is NOT NULL, but would get a null", column.field.name);
            return Err(Error::new(Code::Constraint, message));
        }
        run.check()?;
        Ok(rows)
    }
}
