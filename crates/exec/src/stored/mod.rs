//! Tables in memory: rows in the order given, in blocks whose columns are narrow integers or dictionaries where they can be.

mod block;
mod dictionary;
mod distinct;
mod load;
mod narrowed;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use dunnart_vector::{
    Batch, BlockReader, Budget, Field, Pending, Result, Rows, Statistics, Table, Value, Vector, Zone,
};

use self::block::Block;
use self::distinct::DistinctSketch;
pub(crate) use self::load::load;
use self::narrowed::narrow;
use crate::execution::spread_over;

/// How many rows an estimate is based on.
const SAMPLE_ROWS: usize = 4096;

/// Immutable, and cheap to clone.
#[derive(Clone)]
pub struct StoredTable {
    fields: Arc<[Field]>,
    /// As the blocks hold them. Their structs may have more members than those of `fields`.
    held_fields: Arc<[Field]>,
    blocks: Arc<[Arc<Block>]>,
    /// A table that is appended to is summed up only when a query asks.
    summaries: Arc<[OnceLock<Summary>]>,
}

struct Summary {
    statistics: Statistics,
    sample: Option<Vector>,
}

impl StoredTable {
    pub fn empty(fields: Vec<Field>) -> Self {
        Self::new(fields.into(), Vec::new())
    }

    fn new(fields: Arc<[Field]>, blocks: Vec<Arc<Block>>) -> Self {
        let summaries = fields.iter().map(|_| OnceLock::new()).collect();
        Self { summaries, held_fields: Arc::clone(&fields), fields, blocks: blocks.into() }
    }

    /// These rows, then those of `other`, which has the same types. Both tables stay as they are.
    pub fn appended(&self, other: &StoredTable) -> StoredTable {
        let mut blocks = self.blocks.to_vec();
        for block in other.blocks.iter() {
            blocks.push(Arc::clone(block));
            // Joining neighbours of like size keeps many small inserts from making as many blocks, at little copying.
            while let [.., before, last] = &blocks[..]
                && before.rows.rows < 2 * last.rows.rows
                && before.rows.rows + last.rows.rows <= load::SMALL_BLOCK_ROWS
                && let Ok(joined) = Block::new(&[before.rows.clone(), last.rows.clone()], last.memory.budget())
            {
                blocks.splice(blocks.len() - 2.., [Arc::new(joined)]);
            }
        }
        Self::new(Arc::clone(&self.fields), blocks)
    }

    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(|block| block.memory.bytes()).sum()
    }

    fn narrow(&self, column: usize, values: Vector) -> Vector {
        narrow(values, &self.held_fields[column].ty, &self.fields[column].ty)
    }

    fn summary(&self, column: usize) -> &Summary {
        self.summaries[column]
            .get_or_init(|| Summary { statistics: self.sum_up(column), sample: self.draw_sample(column).ok() })
    }

    fn sum_up(&self, column: usize) -> Statistics {
        let (rows, facts) = (self.row_count(), || self.blocks.iter().map(|block| &block.facts[column]));
        let nulls: usize = facts().map(|facts| facts.nulls).sum();
        let bounds: Vec<&(Value, Value)> = facts().filter_map(|facts| facts.zone.as_ref()?.bounds.as_ref()).collect();
        let unique = facts().all(|facts| facts.ascends_strictly) && bounds.windows(2).all(|pair| pair[0].1 < pair[1].0);
        let distinct = DistinctSketch::estimate(facts().map(|facts| &facts.distinct)).min((rows - nulls) as f64);
        let (least, greatest) = (bounds.iter().map(|(min, _)| min).min(), bounds.iter().map(|(_, max)| max).max());
        Statistics {
            distinct: Some(if unique { rows as f64 } else { distinct }),
            bounds: least.cloned().zip(greatest.cloned()),
            null_share: nulls as f64 / rows.max(1) as f64,
            never_null: nulls == 0,
            unique,
        }
    }

    fn draw_sample(&self, column: usize) -> Result<Vector> {
        let rows = self.row_count();
        let (mut chosen, mut first) = (spread_over(rows, rows.min(SAMPLE_ROWS)).peekable(), 0);
        let mut parts = Vec::new();
        for block in self.blocks.iter() {
            let within = std::iter::from_fn(|| chosen.next_if(|row| row - first < block.rows.rows));
            parts.push(block.rows.columns[column].take(&within.map(|row| (row - first) as u32).collect::<Vec<_>>()));
            first += block.rows.rows;
        }
        if parts.is_empty() {
            Ok(Vector::empty(&self.held_fields[column].ty))
        } else {
            Vector::concat(&parts.iter().collect::<Vec<_>>())
        }
    }
}

impl std::fmt::Debug for StoredTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StoredTable").field("fields", &self.fields).field("rows", &self.row_count()).finish()
    }
}

impl Table for StoredTable {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn block_rows(&self, block: usize) -> usize {
        self.blocks[block].rows.rows
    }

    fn zone(&self, block: usize, column: usize) -> Option<Zone> {
        self.blocks[block].facts[column].zone.clone()
    }

    fn statistics(&self, column: usize) -> Statistics {
        self.summary(column).statistics.clone()
    }

    fn sample(&self, columns: &[usize]) -> Option<Vec<Vector>> {
        columns.iter().map(|&column| Some(self.narrow(column, self.summary(column).sample.clone()?))).collect()
    }

    fn narrowed(&self, fields: Arc<[Field]>) -> Option<Arc<dyn Table>> {
        Some(Arc::new(Self { fields, ..self.clone() }))
    }

    fn open<'a>(&'a self, _: &'a [usize], _: &'a [usize], _: &'a Budget) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async { Ok(Box::new(StoredReader(self.clone())) as _) })
    }
}

struct StoredReader(StoredTable);

impl BlockReader for StoredReader {
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        let Batch { columns, .. } = &self.0.blocks[block].rows;
        Ok(self.0.narrow(column, columns[column].slice(range)).select(rows))
    }
}
