//! Which rows each fragment gets. Shares are consecutive, so that their results are in the order of the input.

use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Field, Page, Pass, Pending, Result, Rows, Statistics, Table, Vector, Zone};

/// By default there are enough fragments to keep a few workers busy, and more only where each is worth a task.
const FEWEST_FRAGMENTS: usize = 4;
const FRAGMENT_ROWS: usize = 8_000_000;
const MOST_FRAGMENTS: usize = 1024;
/// Of the rows that the driver sends with one task.
const FRAGMENT_BYTES: usize = 16 << 20;

/// An input that is dealt out.
pub(super) enum Pile<'a> {
    Blocks(&'a dyn Table),
    Rows { rows: usize, bytes: usize },
}

impl Pile<'_> {
    pub fn rows_in(&self, share: Range<usize>) -> usize {
        match self {
            Self::Blocks(table) => share.map(|block| table.block_rows(block)).sum(),
            Self::Rows { .. } => share.len(),
        }
    }

    /// Its rows, the pieces that they can be cut into, and the bytes that have to be sent.
    fn size(&self) -> [usize; 3] {
        match *self {
            Self::Blocks(table) => [table.row_count(), table.block_count(), 0],
            Self::Rows { rows, bytes } => [rows, rows, bytes],
        }
    }
}

/// For each pile, the block or row at which each share starts, and that at which the last ends.
pub(super) fn borders(piles: &[Pile], wanted: Option<usize>) -> Vec<Vec<usize>> {
    let [total, pieces, bytes] = [0, 1, 2].map(|at| piles.iter().map(|pile| pile.size()[at]).sum::<usize>());
    let by_size = || total.div_ceil(FRAGMENT_ROWS).max(bytes.div_ceil(FRAGMENT_BYTES));
    let parts = wanted.unwrap_or_else(|| by_size().clamp(FEWEST_FRAGMENTS, MOST_FRAGMENTS)).min(pieces).max(1);
    let mut before = 0;
    let of_pile = |pile: &Pile| {
        let [rows, pieces, _] = pile.size();
        let starts =
            (0..parts).map(|part| ((total as u128 * part as u128 / parts as u128) as usize).saturating_sub(before));
        let (mut block, mut passed) = (0, 0);
        let border = |start: usize| {
            let Pile::Blocks(table) = pile else { return start.min(rows) };
            // A block goes to the share in which its middle lies.
            while block < pieces && passed + table.block_rows(block) / 2 < start {
                passed += table.block_rows(block);
                block += 1;
            }
            block
        };
        let borders = starts.map(border).chain([pieces]).collect();
        before += rows;
        borders
    };
    piles.iter().map(of_pile).collect()
}

/// Some blocks of a table, numbered from zero.
#[derive(Debug)]
pub(super) struct Share {
    table: Arc<dyn Table>,
    blocks: Range<usize>,
}

impl Share {
    pub fn of(table: Arc<dyn Table>, blocks: Range<usize>) -> Arc<dyn Table> {
        Arc::new(Self { table, blocks })
    }

    fn in_table(&self, blocks: &[usize]) -> Vec<usize> {
        blocks.iter().map(|block| self.blocks.start + block).collect()
    }
}

impl Table for Share {
    fn fields(&self) -> &[Field] {
        self.table.fields()
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn block_rows(&self, block: usize) -> usize {
        self.table.block_rows(self.blocks.start + block)
    }

    fn zone(&self, block: usize, column: usize) -> Option<Zone> {
        self.table.zone(self.blocks.start + block, column)
    }

    fn pages(&self, block: usize, column: usize) -> Pending<'_, Vec<Page>> {
        self.table.pages(self.blocks.start + block, column)
    }

    fn statistics(&self, column: usize) -> Statistics {
        let whole = self.table.statistics(column);
        Statistics { distinct: whole.distinct.map(|distinct| distinct.min(self.row_count().max(1) as f64)), ..whole }
    }

    fn sample(&self, columns: &[usize]) -> Option<Vec<Vector>> {
        self.table.sample(columns)
    }

    fn narrowed(&self, fields: Arc<[Field]>) -> Option<Arc<dyn Table>> {
        Some(Self::of(self.table.narrowed(fields)?, self.blocks.clone()))
    }

    fn pass(
        &self,
        wanted: &dyn Fn(usize) -> bool,
        columns: &[usize],
        batch_rows: usize,
        budget: &Budget,
    ) -> Option<Box<dyn Pass>> {
        let is_wanted = |block| self.blocks.contains(&block) && wanted(block - self.blocks.start);
        self.table.pass(&is_wanted, columns, batch_rows, budget)
    }

    fn reading_ahead(&self, blocks: &dyn Fn() -> Vec<usize>, columns: &[usize]) -> Option<Arc<dyn Table>> {
        Some(Self::of(self.table.reading_ahead(&|| self.in_table(&blocks()), columns)?, self.blocks.clone()))
    }

    fn open<'a>(
        &'a self,
        blocks: &'a [usize],
        columns: &'a [usize],
        budget: &'a Budget,
    ) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async move {
            let reader = self.table.open(&self.in_table(blocks), columns, budget).await?;
            Ok(Box::new(ShareReader { reader, first: self.blocks.start }) as Box<dyn BlockReader>)
        })
    }
}

struct ShareReader {
    reader: Box<dyn BlockReader>,
    first: usize,
}

impl BlockReader for ShareReader {
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        self.reader.read(self.first + block, column, range, rows)
    }
}
