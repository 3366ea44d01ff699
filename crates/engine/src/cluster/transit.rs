//! Rows between driver and workers: an Arrow IPC stream, whose columns go by position. Both sides know their types.

use std::ops::Range;
use std::sync::Arc;

use dunnart_formats::{ArrowEncoder, ArrowOptions, ArrowTable, Codec, Encoder, Group, HeldStore, PathColumns};
use dunnart_vector::arrow::{from_arrow_type, to_arrow_type};
use dunnart_vector::{Batch, Budget, DataType, Error, Field, Result, Rows as Chosen, Table};

use crate::import::GivenTable;
use crate::{Rows, Run};

/// Only the rows in `range` are written.
pub(super) async fn encode(rows: &Rows, range: Range<usize>, run: &Run) -> Result<Vec<u8>> {
    let fields = rows.fields.iter().enumerate().map(|(at, field)| Field::new(format!("c{at}"), field.ty.clone()));
    let encoder =
        ArrowEncoder::new(fields.collect(), &ArrowOptions { codec: Codec::None, level: None, is_stream: true })?;
    let (mut bytes, mut first) = (encoder.head()?, 0);
    for batch in &rows.batches {
        let [start, end] = [range.start, range.end].map(|row| row.saturating_sub(first).min(batch.rows));
        first += batch.rows;
        if start < end {
            let group = Group { batches: vec![batch.slice(start..end)], rows: end - start, starts_file: false };
            bytes.append(&mut encoder.part(&group, 0)?.0);
            pause(run).await?;
        }
    }
    bytes.append(&mut encoder.tail(Vec::new())?);
    Ok(bytes)
}

pub(super) async fn decode(bytes: Vec<u8>, fields: &[Field], budget: &Budget, run: &Run) -> Result<Rows> {
    let store = Arc::new(HeldStore::of(bytes.into(), budget)?);
    let table = ArrowTable::open(store, &["the rows of a fragment".into()], &PathColumns::default())?;
    // A `HUGEINT` comes back as a decimal, whose vectors are the same.
    let is_alike =
        |(sent, own): (&Field, &Field)| from_arrow_type(&to_arrow_type(&own.ty)).is_ok_and(|ty| ty == sent.ty);
    if table.fields().len() != fields.len() || !table.fields().iter().zip(fields).all(is_alike) {
        let types = |fields: &[Field]| DataType::Struct(fields.into());
        return Err(Error::internal(format!("rows came as {}, not as {}", types(table.fields()), types(fields))));
    }
    let (columns, mut batches) = (Vec::from_iter(0..fields.len()), Vec::new());
    let mut memory = budget.reservation("the rows of fragments");
    for block in 0..table.block_count() {
        let (mut reader, rows) = (table.open(&[block], &columns, budget).await?, table.block_rows(block));
        let vectors = columns.iter().map(|&column| reader.read(block, column, 0..rows, Chosen::All));
        let batch = Batch::new(vectors.collect::<Result<_>>()?, rows);
        memory.grow(batch.bytes())?;
        batches.push(batch);
        pause(run).await?;
    }
    Ok(Rows { fields: fields.to_vec(), batches, memory: Some(memory) })
}

/// The rows of `pieces`, one after another.
pub(super) fn table(fields: &[Field], pieces: Vec<Rows>, budget: &Budget) -> Result<Arc<dyn Table>> {
    let batches: Vec<_> = pieces.into_iter().flat_map(|rows| rows.batches).collect();
    Ok(Arc::new(GivenTable::new(fields.to_vec(), &batches, budget)?))
}

async fn pause(run: &Run) -> Result<()> {
    dunnart_exec::parts::give_way().await;
    run.check()
}
