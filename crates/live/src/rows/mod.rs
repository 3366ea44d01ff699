//! Rows with their keys, and the changes that operators pass to each other.

mod keys;
mod ordering;
mod update;

use std::ops::Range;

use dunnart_vector::{Batch, Code, DataType, Error, Mask, Result, Vector};

pub use keys::RowKeys;
pub(crate) use keys::{Key, count_leading};
pub(crate) use ordering::{Arranged, Ordering, sorted_positions};
pub use update::Update;

/// Positions within one batch are 32 bits wide, with room for sums of two.
const MOST_ROWS: usize = 1 << 30;

/// Rows in the order of their keys. Until they reach a listener, no rows may also have no columns.
#[derive(Clone, Debug)]
pub struct Rows {
    pub keys: RowKeys,
    pub values: Batch,
}

impl Default for Rows {
    fn default() -> Self {
        Self { keys: RowKeys::run(0, 0), values: no_values() }
    }
}

pub(crate) fn no_values() -> Batch {
    Batch::new(Vec::new(), 0)
}

pub(crate) fn check_row_count(rows: usize) -> Result<()> {
    if rows <= MOST_ROWS {
        return Ok(());
    }
    Err(Error::new(Code::LimitExceeded, format!("a table cannot take {rows} rows at once: the limit is {MOST_ROWS}")))
}

/// The rows of all `batches`, with no copy if only one has any.
pub(crate) fn joined<'a>(batches: impl IntoIterator<Item = &'a Batch>) -> Result<Batch> {
    let batches: Vec<&Batch> = batches.into_iter().filter(|batch| batch.rows > 0).collect();
    let rows = batches.iter().map(|batch| batch.rows).sum();
    check_row_count(rows)?;
    let column = |at: usize| Vector::concat(&batches.iter().map(|batch| &batch.columns[at]).collect::<Vec<_>>());
    Ok(match batches[..] {
        [] => no_values(),
        [only] => only.clone(),
        [first, ..] => Batch::new((0..first.columns.len()).map(column).collect::<Result<_>>()?, rows),
    })
}

/// The values at the rows that are set, and nulls at the others. No values need have no column.
pub(crate) fn scattered(values: Option<&Vector>, rows: &Mask, ty: &DataType) -> Vector {
    let Some(values) = values.filter(|values| !values.is_empty()) else { return Vector::nulls(ty, rows.len()) };
    if values.len() == rows.len() {
        return values.clone();
    }
    let mut positions = vec![0; rows.len()];
    rows.ones().zip(0..).for_each(|(row, position)| positions[row] = position);
    values.take(&positions).and_valid(Some(rows.clone()))
}

impl Rows {
    pub(crate) fn new(keys: RowKeys, values: Batch) -> Self {
        debug_assert_eq!(keys.len(), values.rows);
        Self { keys, values }
    }

    /// With consecutive keys from `first`.
    pub(crate) fn numbered(first: u64, values: Batch) -> Self {
        Self::new(RowKeys::run(first, values.rows), values)
    }

    pub fn len(&self) -> usize {
        self.values.rows
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The same keys, with these columns.
    pub(crate) fn with_columns(&self, columns: Vec<Vector>) -> Self {
        Self::new(self.keys.clone(), Batch::new(columns, self.len()))
    }

    pub(crate) fn project(&self, columns: &[usize]) -> Self {
        if self.is_empty() { Self::default() } else { Self::new(self.keys.clone(), self.values.project(columns)) }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        if range.is_empty() {
            return Self::default();
        }
        Self::new(self.keys.slice(range.clone()), self.values.slice(range))
    }

    pub(crate) fn take(&self, positions: &[u32]) -> Self {
        if positions.is_empty() {
            return Self::default();
        }
        Self::new(self.keys.take(positions), self.values.take(positions))
    }

    pub(crate) fn filter(&self, keep: &Mask) -> Self {
        match keep.count() {
            0 => Self::default(),
            count if count == self.len() => self.clone(),
            _ => Self::new(self.keys.take(&keep.positions()), self.values.filter(keep)),
        }
    }

    /// The parts one after another, each with some bytes ahead of its keys.
    pub(crate) fn stacked(parts: &[(&[u8], &Rows)]) -> Result<Self> {
        let values = joined(parts.iter().map(|(_, rows)| &rows.values))?;
        let keys: Vec<_> = parts.iter().map(|(lead, rows)| (*lead, &rows.keys)).collect();
        Ok(Self::new(RowKeys::stacked(&keys)?, values))
    }

    /// These rows and others, which have other keys.
    pub(crate) fn union(&self, other: &Rows) -> Result<Self> {
        let all = Self::stacked(&[(&[], self), (&[], other)])?;
        let in_order = self.is_empty() || other.is_empty() || self.keys.last() < other.keys.get(0);
        Ok(if in_order { all } else { all.take(&all.keys.order()) })
    }
}
