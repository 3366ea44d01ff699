//! Results as Arrow buffers that their receiver owns alone, and so may write to.

mod buffers;
pub(crate) mod json;
mod text;

use std::sync::Arc;

use dunnart_exec::{BatchStream, Execution};
use dunnart_vector::arrow::to_arrow;
use dunnart_vector::{Batch, Budget, Data, DataType, Field, Result, Vector};
use futures::FutureExt;

pub use buffers::{ArrayData, OwnedBytes};

use crate::Rows;

/// Every buffer costs its receiver an object and a finalizer, so batches are gathered up to one of these sizes.
const CHUNK_ROWS: usize = 32 * 1024;
const CHUNK_BYTES: usize = 4 << 20;

/// So many rows are not worth copying to make a larger chunk.
const LONE_ROWS: usize = 12 * 1024;

pub struct Output {
    pub fields: Arc<[Field]>,
    pub chunks: Vec<Chunk>,
}

pub struct Chunk {
    pub rows: usize,
    pub columns: Vec<ArrayData>,
}

/// The batches that will make one chunk.
#[derive(Default)]
struct Gathered {
    batches: Vec<Batch>,
    rows: usize,
    bytes: usize,
}

impl Gathered {
    fn push(&mut self, batch: Batch) {
        self.rows += batch.rows;
        // A constant or a dictionary may take far more once each row has its own copy.
        self.bytes = self.bytes.saturating_add(batch.flat_bytes());
        self.batches.push(batch);
    }

    fn is_full(&self) -> bool {
        self.rows >= CHUNK_ROWS || self.bytes >= CHUNK_BYTES
    }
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

    fn fields(self, fields: &[Field]) -> Arc<[Field]> {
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
        let array = to_arrow(&vector, ty)?;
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

pub(crate) async fn whole(
    rows: Rows,
    form: Form,
    execution: Option<Arc<Execution>>,
    budget: &Budget,
) -> Result<Output> {
    let fields = form.fields(&rows.fields);
    let convert = move |batches, fields: &[Field]| {
        let chunk = form.chunk(batches, fields)?;
        Ok((chunk.columns.iter().map(ArrayData::bytes).sum(), chunk))
    };
    Ok(Output { fields, chunks: in_chunks(rows, execution, budget, convert).await? })
}

/// Pieces of text which, with commas between and brackets around, are an array of objects.
pub(crate) async fn json(rows: Rows, execution: Option<Arc<Execution>>, budget: &Budget) -> Result<Vec<String>> {
    let convert = |batches: Vec<Batch>, fields: &[Field]| {
        // Lists may pin far more elements than they hold, and joining lets go of those.
        let pieces = json::objects(&Batch::concat(&batches)?, fields);
        Ok((pieces.iter().map(String::len).sum(), pieces))
    };
    Ok(in_chunks(rows, execution, budget, convert).await?.into_iter().flatten().collect())
}

/// Converts chunks in parallel. Their sizes count against `budget` until all are made, as they can be far wider than
/// vectors.
async fn in_chunks<T: Send + 'static>(
    Rows { fields, batches, memory }: Rows,
    execution: Option<Arc<Execution>>,
    budget: &Budget,
    convert: impl Fn(Vec<Batch>, &[Field]) -> Result<(usize, T)> + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let mut groups: Vec<Gathered> = Vec::new();
    for batch in batches.into_iter().filter(|batch| batch.rows > 0) {
        if groups.last().is_none_or(|group| group.is_full() || group.rows.max(batch.rows) >= LONE_ROWS) {
            groups.push(Gathered::default());
        }
        groups.last_mut().expect("there is a group with room").push(batch);
    }
    // Each batch is freed as its chunk is made, so the two need not both fit.
    drop(memory);

    let budget = budget.clone();
    let convert = move |group: Gathered| {
        let mut memory = budget.reserve("the result", group.bytes)?;
        let (bytes, chunk) = convert(group.batches, &fields)?;
        memory.resize(bytes)?;
        Ok((chunk, memory))
    };
    let chunks = match execution {
        Some(execution) if groups.len() > 1 => execution.map(groups, convert).await?,
        _ => groups.into_iter().map(convert).collect::<Result<_>>()?,
    };
    Ok(chunks.into_iter().map(|(chunk, _)| chunk).collect())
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
