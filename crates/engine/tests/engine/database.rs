//! A session, as the `sqllogictest` crate sees it.

use async_trait::async_trait;
use dunnart_engine::{Options, Run, Session};
use dunnart_vector::{Code, DataType, Error, Value};
use sqllogictest::{AsyncDB, DBOutput, DefaultColumnType};

/// Settings that must not change any answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Default,
    Unoptimized,
    /// A few rows then span several batches and workers.
    TinyBatches,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Default, Self::Unoptimized, Self::TinyBatches];

    pub fn label(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Unoptimized => "unoptimized",
            Self::TinyBatches => "tiny-batches",
        }
    }

    fn options(self) -> Options {
        let options = Options { threads: 2, validate: true, ..Options::default() };
        match self {
            Self::Default => options,
            Self::Unoptimized => Options { optimize: false, ..options },
            Self::TinyBatches => Options { threads: 7, batch_rows: Some(2), ..options },
        }
    }
}

#[derive(Clone)]
pub struct Database(Session);

impl Database {
    pub fn new(mode: Mode) -> Self {
        Self(Session::new(mode.options()))
    }
}

#[async_trait]
impl AsyncDB for Database {
    type Error = Error;
    type ColumnType = DefaultColumnType;

    async fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>, Error> {
        let result = self.0.script(sql, &Run::default()).await.inspect_err(|error| {
            // Otherwise a bug could pass for the error that a case expects.
            assert!(error.code != Code::Internal, "{error}\n[SQL] {sql}");
        })?;
        if result.fields.is_empty() {
            return Ok(DBOutput::StatementComplete(0));
        }
        let mut rows = Vec::new();
        for batch in &result.batches {
            for row in 0..batch.rows {
                let cells = batch.columns.iter().zip(&result.fields);
                rows.push(cells.map(|(column, field)| cell(&column.value(row), &field.ty)).collect());
            }
        }
        Ok(DBOutput::Rows { types: vec![DefaultColumnType::Any; result.fields.len()], rows })
    }

    async fn shutdown(&mut self) {}
}

fn cell(value: &Value, ty: &DataType) -> String {
    let text = if value.is_null() { "NULL".into() } else { value.display(ty).to_string() };
    if text.is_empty() { "(empty)".into() } else { text }
}
