//! Rows on their way between operators.

use std::ops::Range;

use crate::{Mask, Result, Vector};

/// Where a batch stands in the input order, whichever worker made it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sequence {
    pub morsel: u64,
    pub batch: u64,
}

/// Columns of equal length. Every row is live: there is no selection vector.
#[derive(Clone, Debug)]
pub struct Batch {
    pub columns: Vec<Vector>,
    /// Stated apart, as there may be no columns.
    pub rows: usize,
    /// Set as the batch enters a sink.
    pub sequence: Sequence,
}

impl Batch {
    /// Below one row kept in this many, gathering by position beats compressing by mask.
    pub const SPARSE: usize = 8;

    pub fn new(columns: Vec<Vector>, rows: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Self { columns, rows, sequence: Sequence::default() }
    }

    /// The rows of all `batches`, of which there is at least one, at the place of the first.
    pub fn concat(batches: &[Batch]) -> Result<Batch> {
        let column = |at: usize| Vector::concat(&batches.iter().map(|batch| &batch.columns[at]).collect::<Vec<_>>());
        let columns = (0..batches[0].columns.len()).map(column).collect::<Result<_>>()?;
        Ok(Self { columns, rows: batches.iter().map(|batch| batch.rows).sum(), sequence: batches[0].sequence })
    }

    pub fn slice(&self, range: Range<usize>) -> Batch {
        self.with_each(range.len(), |column| column.slice(range.clone()))
    }

    pub fn take(&self, positions: &[u32]) -> Batch {
        self.with_each(positions.len(), |column| column.take(positions))
    }

    pub fn filter(&self, keep: &Mask) -> Batch {
        let count = keep.count();
        if count * Self::SPARSE < self.rows {
            return self.take(&keep.positions());
        }
        self.with_each(count, |column| column.filter(keep))
    }

    /// The columns at `positions`.
    pub fn project(&self, positions: &[usize]) -> Batch {
        Self { columns: positions.iter().map(|&at| self.columns[at].clone()).collect(), ..*self }
    }

    /// See [`Vector::detached`].
    pub fn detached(&self) -> Result<Batch> {
        Ok(Self { columns: self.columns.iter().map(Vector::detached).collect::<Result<_>>()?, ..*self })
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|column| size_of::<Vector>() + column.bytes()).sum()
    }

    /// See [`Vector::flat_bytes`].
    pub fn flat_bytes(&self) -> usize {
        self.columns.iter().map(Vector::flat_bytes).fold(0, usize::saturating_add)
    }

    fn with_each(&self, rows: usize, apply: impl Fn(&Vector) -> Vector) -> Batch {
        Self { columns: self.columns.iter().map(apply).collect(), rows, sequence: self.sequence }
    }
}
