//! The host's rows as a table. They are kept as they came, as encoding them would hold up the host's thread.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use dunnart_exec::parts::ranges;
use dunnart_vector::{
    Batch, BlockReader, Budget, Data, Field, Pending, Reservation, Result, Rows, Statistics, Table, Value, Vector, Zone,
};

const MOST_BLOCK_ROWS: usize = 1 << 16;
const SAMPLE_ROWS: usize = 4096;

#[derive(Clone)]
pub(crate) struct GivenTable {
    fields: Arc<[Field]>,
    blocks: Arc<[Batch]>,
    memory: Arc<Reservation>,
}

impl GivenTable {
    pub fn new(fields: Vec<Field>, batches: &[Batch], budget: &Budget) -> Result<Self> {
        let memory = budget.reserve("a table in memory", batches.iter().map(Batch::bytes).sum())?;
        let blocks = batches.iter().flat_map(|batch| ranges(batch.rows, MOST_BLOCK_ROWS).map(|rows| batch.slice(rows)));
        Ok(Self { fields: fields.into(), blocks: blocks.collect(), memory: Arc::new(memory) })
    }

    pub fn bytes(&self) -> usize {
        self.memory.bytes()
    }
}

impl fmt::Debug for GivenTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GivenTable").field("fields", &self.fields).field("rows", &self.row_count()).finish()
    }
}

impl Table for GivenTable {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn block_rows(&self, block: usize) -> usize {
        self.blocks[block].rows
    }

    fn zone(&self, block: usize, column: usize) -> Option<Zone> {
        let vector = &self.blocks[block].columns[column];
        let Data::Int(values) = vector.data() else { return None };
        let bounds = (Value::Int(values.bounds().min), Value::Int(values.bounds().max));
        Some(Zone { bounds: Some(bounds), may_have_nulls: vector.validity().is_some() })
    }

    fn statistics(&self, column: usize) -> Statistics {
        let masks = self.blocks.iter().filter_map(|block| block.columns[column].validity());
        let nulls: usize = masks.map(|valid| valid.len() - valid.count()).sum();
        let bounds = (0..self.blocks.len()).filter_map(|block| self.zone(block, column)?.bounds);
        Statistics {
            bounds: bounds.reduce(|(least, greatest), (min, max)| (least.min(min), greatest.max(max))),
            null_share: nulls as f64 / self.row_count().max(1) as f64,
            never_null: nulls == 0,
            ..Statistics::default()
        }
    }

    fn sample(&self, columns: &[usize]) -> Option<Vec<Vector>> {
        // An odd step does not fall in with the commonest periods in data.
        let step = (self.row_count() / SAMPLE_ROWS) | 1;
        let draw = |block: &Batch| block.project(columns).take(&Vec::from_iter((0..block.rows as u32).step_by(step)));
        let drawn: Vec<Batch> = self.blocks.iter().map(draw).collect();
        (!drawn.is_empty()).then(|| Batch::concat(&drawn).ok()).flatten().map(|sample| sample.columns)
    }

    fn open<'a>(&'a self, _: &'a [usize], _: &'a [usize], _: &'a Budget) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async { Ok(Box::new(self.clone()) as _) })
    }
}

impl BlockReader for GivenTable {
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        Ok(self.blocks[block].columns[column].slice(range).select(rows))
    }
}
