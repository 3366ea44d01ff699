//! Stores the rows of a pipeline. Workers encode whole blocks as they go.

use std::sync::Arc;

use dunnart_vector::{Batch, Budget, Field, Reservation, Result, Sequence};

use super::StoredTable;
use super::block::Block;
use super::dictionary::share_dictionaries;
use crate::execution::Scope;
use crate::pipeline::{Pipeline, Sink};

const BLOCK_ROWS: usize = 1 << 16;

/// A morsel that leaves fewer rows than this shares a block with its neighbours.
pub(super) const SMALL_BLOCK_ROWS: usize = 1 << 14;

struct Load(Budget);

enum Piece {
    Block(Box<Block>),
    Loose(Vec<Batch>),
}

struct Loader {
    pieces: Vec<(Sequence, Piece)>,
    /// Rows of the present morsel that are in no piece yet.
    pending: Vec<Batch>,
    loose_memory: Reservation,
}

fn rows(batches: &[Batch]) -> usize {
    batches.iter().map(|batch| batch.rows).sum()
}

impl Sink for Load {
    type Local = Loader;

    fn start(&self) -> Loader {
        Loader { pieces: Vec::new(), pending: Vec::new(), loose_memory: self.0.reservation("a table in memory") }
    }

    fn push(&self, loader: &mut Loader, batch: Batch) -> Result<()> {
        loader.pending.push(batch);
        if rows(&loader.pending) >= BLOCK_ROWS { self.end_morsel(loader, 0) } else { Ok(()) }
    }

    fn end_morsel(&self, loader: &mut Loader, _: u64) -> Result<()> {
        let batches = std::mem::take(&mut loader.pending);
        let piece = match rows(&batches) {
            0 => return Ok(()),
            SMALL_BLOCK_ROWS.. => Piece::Block(Box::new(Block::new(&batches, &self.0)?)),
            _ => {
                loader.loose_memory.grow(batches.iter().map(Batch::bytes).sum())?;
                Piece::Loose(vec![Batch::concat(&batches)?])
            }
        };
        loader.pieces.push((batches[0].sequence, piece));
        Ok(())
    }
}

pub(crate) async fn load(scope: &Scope, input: Pipeline, fields: Arc<[Field]>) -> Result<StoredTable> {
    let budget = scope.budget().clone();
    let mut loaders = input.run(scope, &Arc::new(Load(budget.clone()))).await?;
    let mut unordered: Vec<_> = loaders.iter_mut().flat_map(|loader| loader.pieces.drain(..)).collect();
    unordered.sort_by_key(|(sequence, _)| *sequence);
    let mut pieces = Vec::new();
    for (_, piece) in unordered {
        match (pieces.last_mut(), piece) {
            (Some(Piece::Loose(batches)), Piece::Loose(more)) if rows(batches) < BLOCK_ROWS => batches.extend(more),
            (_, piece) => pieces.push(piece),
        }
    }
    let encode = move |piece| match piece {
        Piece::Block(block) => Ok(*block),
        Piece::Loose(batches) => Block::new(&batches, &budget),
    };
    let blocks = share_dictionaries(scope, scope.map(pieces, encode).await?).await?;
    let table = StoredTable::new(fields, blocks.into_iter().map(Arc::new).collect());
    let summed = table.clone();
    scope.map((0..table.fields.len()).collect(), move |column| Ok(_ = summed.summary(column))).await?;
    Ok(table)
}
