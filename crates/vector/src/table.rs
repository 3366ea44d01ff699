//! What a scan needs from a table. Stored tables, files and generators differ only behind these traits.

use std::fmt::Debug;
use std::future::Future;
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;

use crate::{Budget, Field, Mask, Result, Value, Vector};

/// Work that may have to wait. The pipeline that awaits it parks, and its worker moves on.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// Rows in order, cut into blocks that can be skipped and read independently.
pub trait Table: Debug + Send + Sync {
    fn fields(&self) -> &[Field];

    fn block_count(&self) -> usize;

    /// Only an estimate in a table that is read by a [`Pass`], and so is the sum.
    fn block_rows(&self, block: usize) -> usize;

    fn row_count(&self) -> usize {
        (0..self.block_count()).map(|block| self.block_rows(block)).sum()
    }

    /// Whether a scan must decompress or parse even the rows that it drops.
    fn is_encoded(&self) -> bool {
        false
    }

    /// Good for skipping a block. It may be a file's word, so no width or index may rely on it.
    fn zone(&self, _block: usize, _column: usize) -> Option<Zone> {
        None
    }

    /// The zones of the parts of a block, in order and up to its last row. Empty where there are none.
    fn pages(&self, _block: usize, _column: usize) -> Pending<'_, Vec<Page>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    fn statistics(&self, _column: usize) -> Statistics {
        Statistics::default()
    }

    /// A few thousand rows of `columns` for estimates, or `None` where they would cost too much.
    fn sample(&self, _columns: &[usize]) -> Option<Vec<Vector>> {
        None
    }

    /// The same table with its columns typed as `fields`, which differ only in that structs lack some members.
    /// `None` if that would spare no work.
    fn narrowed(&self, _fields: Arc<[Field]>) -> Option<Arc<dyn Table>> {
        None
    }

    /// For a table such as a text file, whose rows are found only by reading it: starts to read the blocks that are
    /// `wanted`, in chunks that suit batches of `batch_rows`. No other `columns` will be read. Such a table is never
    /// asked to [`open`](Self::open).
    fn pass(
        &self,
        _wanted: &dyn Fn(usize) -> bool,
        _columns: &[usize],
        _batch_rows: usize,
        _budget: &Budget,
    ) -> Option<Box<dyn Pass>> {
        None
    }

    /// For a table whose bytes are far away: a copy for one scan, which will open `blocks` one at a time and in about
    /// that order, so that their `columns` can be asked for early.
    fn reading_ahead(&self, _blocks: &dyn Fn() -> Vec<usize>, _columns: &[usize]) -> Option<Arc<dyn Table>> {
        None
    }

    /// Opens ascending `blocks`, of which no other `columns` will be read.
    fn open<'a>(
        &'a self,
        blocks: &'a [usize],
        columns: &'a [usize],
        budget: &'a Budget,
    ) -> Pending<'a, Box<dyn BlockReader>>;
}

/// One reading of a table from start to end, which all workers share.
pub trait Pass: Send + Sync {
    /// How many chunks there are. It is known at the latest when one past the end has been opened.
    fn chunk_count(&self) -> Option<usize>;

    /// Chunks are opened at most once, and roughly in order. `None` past the end.
    fn open(&self, chunk: usize) -> Pending<'_, Option<Chunk>>;
}

/// Rows of a [`Pass`], which are read as a block with the chunk's number.
pub struct Chunk {
    pub rows: usize,
    pub reader: Box<dyn BlockReader>,
}

/// Which rows of a range to read. Positions count from the start of the range.
#[derive(Clone, Copy, Debug)]
pub enum Rows<'a> {
    All,
    /// Used while many rows are left.
    Masked(&'a Mask),
    /// Ascending. Used when few rows are left.
    Listed(&'a [u32]),
}

/// Reads the columns of opened blocks.
///
/// A scan walks the blocks in order, in ranges of a few thousand rows that start at multiples of 64. It reads each
/// column at most once in a range, and not at all where no row is left.
pub trait BlockReader: Send {
    /// The chosen `rows` of `range`, which counts from the start of `block`.
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector>;
}

/// The span of a block's values in one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    /// No value that is not null lies outside these, in the order of [`Value`]. So a block that may hold NaN has NaN
    /// for its greatest. `None` if every value is null.
    pub bounds: Option<(Value, Value)>,
    pub may_have_nulls: bool,
}

impl Zone {
    /// Of a block in which every row has this value.
    pub fn of(value: &Value) -> Self {
        Self { bounds: (!value.is_null()).then(|| (value.clone(), value.clone())), may_have_nulls: value.is_null() }
    }
}

/// A stretch of one column of a block, from the end of the page before it.
#[derive(Clone, Debug)]
pub struct Page {
    pub end: usize,
    pub zone: Option<Zone>,
}

/// What is known of a whole column.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// An estimate of the distinct values.
    pub distinct: Option<f64>,
    /// An estimate of the least and greatest value.
    pub bounds: Option<(Value, Value)>,
    /// An estimate of the share of nulls.
    pub null_share: f64,
    /// Proven: no value is null.
    pub never_null: bool,
    /// Proven: no value is null, and none comes twice.
    pub unique: bool,
}
