//! Results as Arrow buffers that their receiver owns alone, and so may write to.

mod buffers;
mod chunker;
pub(crate) mod json;
mod text;

use std::sync::Arc;

use dunnart_exec::{BatchStream, Execution};
use dunnart_vector::arrow::to_arrow;
use dunnart_vector::{Batch, Budget, Data, DataType, Field, Result, Vector};
use futures::FutureExt;

pub use buffers::{ArrayData, OwnedBytes};
use chunker::Gathered;
pub(crate) use chunker::{Conversion, of_query};

use crate::Rows;

pub struct Output {
    pub fields: Arc<[Field]>,
    pub chunks: Vec<Chunk>,
}

pub struct Chunk {
    pub rows: usize,
    pub columns: Vec<ArrayData>,
}

fn joined(batches: Vec<Batch>) -> Result<Batch> {
    match <[Batch; 1]>::try_from(batches) {
        Ok([batch]) => Ok(batch),
        Err(batches) => Batch::concat(&batches),
    }
}

/// What the receiver will do with a result.
#[derive(Clone, Copy)]
pub enum Form {
    Arrow,
    /// Make objects on its one thread. So the workers format what it wants as text, and repeated text stays coded.
    Rows {
        decimals_as_text: bool,
        times_as_text: bool,
    },
}

impl Form {
    fn is_formatted(self, ty: &DataType) -> bool {
        use DataType::*;
        match (self, ty) {
            (Self::Rows { decimals_as_text, .. }, Decimal { .. }) => decimals_as_text,
            (Self::Rows { times_as_text, .. }, Date | Timestamp | TimestampNs | TimestampTz) => times_as_text,
            (Self::Rows { .. }, Time) => true,
            _ => false,
        }
    }

    pub(crate) fn fields(self, fields: &[Field]) -> Arc<[Field]> {
        let ty = |field: &Field| if self.is_formatted(&field.ty) { DataType::Text } else { field.ty.clone() };
        fields.iter().map(|field| Field::new(Arc::clone(&field.name), ty(field))).collect()
    }

    fn chunk(self, batches: Vec<Batch>, fields: &[Field]) -> Result<Chunk> {
        let Batch { columns, rows, .. } = joined(batches)?;
        let columns = columns.into_iter().zip(fields).map(|(vector, field)| self.array(vector, &field.ty));
        Ok(Chunk { rows, columns: columns.collect::<Result<_>>()? })
    }

    fn array(self, vector: Vector, ty: &DataType) -> Result<ArrayData> {
        if self.is_formatted(ty) {
            return self.array(text::column(&vector, ty)?, &DataType::Text);
        }
        if let (Self::Rows { .. }, DataType::Text, Data::Dictionary { codes, entries }) = (self, ty, vector.data())
            && entries.len() < vector.len()
        {
            let codes = Vector::from(codes.clone()).and_valid(vector.validity().cloned());
            let children = vec![Self::Arrow.array((**entries).clone(), ty)?];
            return Ok(ArrayData { children, ..self.array(codes, &DataType::Int32)? });
        }
        // Text is laid out as bytes are, and was checked on its way in.
        let array = to_arrow(&vector, if *ty == DataType::Text { &DataType::Binary } else { ty })?;
        // The array may share the vector's buffer, which could otherwise not be taken over.
        drop(vector);
        ArrayData::take(array)
    }
}

impl Output {
    pub(crate) fn of(fields: &[Field], batches: Vec<Batch>, budget: &Budget) -> Result<Self> {
        let _memory =
            budget.reserve("the result", batches.iter().map(Batch::flat_bytes).fold(0, usize::saturating_add))?;
        Ok(Self { fields: fields.into(), chunks: vec![Form::Arrow.chunk(batches, fields)?] })
    }
}

impl Conversion for Form {
    type Chunk = Chunk;

    fn convert(self, batches: Vec<Batch>, fields: &[Field]) -> Result<(usize, Chunk)> {
        let chunk = self.chunk(batches, fields)?;
        Ok((chunk.columns.iter().map(ArrayData::bytes).sum(), chunk))
    }
}

/// Pieces of text which, with commas between and brackets around, are an array of objects.
#[derive(Clone, Copy)]
pub(crate) struct Json;

impl Conversion for Json {
    type Chunk = Vec<String>;

    fn convert(self, batches: Vec<Batch>, fields: &[Field]) -> Result<(usize, Vec<String>)> {
        // Lists may pin far more elements than they hold, and joining lets go of those.
        let pieces = json::objects(&Batch::concat(&batches)?, fields);
        Ok((pieces.iter().map(String::len).sum(), pieces))
    }
}

pub(crate) async fn whole(
    rows: Rows,
    form: Form,
    execution: Option<Arc<Execution>>,
    budget: &Budget,
) -> Result<Output> {
    let fields = form.fields(&rows.fields);
    Ok(Output { fields, chunks: chunker::of_rows(rows, form, execution.as_ref(), budget).await? })
}

/// A result that is pulled a chunk at a time. Dropping it stops the query.
pub struct Cursor {
    fields: Arc<[Field]>,
    stream: BatchStream,
    budget: Budget,
    finished: bool,
    /// What was fetched before it was asked for.
    first: Option<Output>,
}

impl Cursor {
    pub(crate) fn new(fields: Vec<Field>, stream: BatchStream, budget: Budget) -> Self {
        Self { fields: fields.into(), stream, budget, finished: false, first: None }
    }

    /// Waits for the first rows, or for the query to fail before it has any.
    pub(crate) async fn primed(mut self) -> Result<Self> {
        self.first = self.next().await?;
        Ok(self)
    }

    /// Waits for some rows, and adds those that are ready behind them.
    pub async fn next(&mut self) -> Result<Option<Output>> {
        if self.first.is_some() {
            return Ok(self.first.take());
        }
        let mut gathered = Gathered::default();
        while !self.finished && !gathered.is_full() {
            let next =
                if gathered.rows == 0 { Some(self.stream.next().await) } else { self.stream.next().now_or_never() };
            match next.transpose()? {
                Some(Some(batch)) => gathered.push(batch),
                Some(None) => self.finished = true,
                None => break,
            }
        }
        if gathered.rows == 0 {
            return Ok(None);
        }
        Output::of(&self.fields, gathered.batches, &self.budget).map(Some)
    }
}
