//! The side of a join that is held whole.

use std::sync::Arc;

use dunnart_vector::{Batch, Data, Ints, Reservation, Result, Vector};

use super::Columns;
use crate::execution::Scope;
use crate::key::{JoinIndex, JoinRows, KeyFilter, tabulate};
use crate::output::concat_columns;
use crate::range_join::{Axes, FEW_ROWS, RangeIndex};
use crate::source::Collected;
use crate::spill::Cost;

pub(crate) struct Build {
    pub(super) columns: Columns,
    pub(super) values: Vec<Arc<Vector>>,
    pub(super) keys: Arc<[Vector]>,
    pub(crate) rows: usize,
    pub(super) index: Arc<JoinIndex>,
    /// `None` if the join only asks whether a key is there.
    pub(super) rows_by_slot: Option<JoinRows>,
    /// If the predicate has inequalities that are worth an index.
    pub(super) ranges: Option<RangeIndex>,
    _memory: Reservation,
}

impl Build {
    /// The rows are copied once, as they are joined end to end. Most indexes take less than this, and none twice as much.
    pub(crate) const COST: Cost = Cost { purpose: "the smaller side of a join", copies: 2, per_row: 40 };

    /// Indexes the rows. `needs_pairs` says whether the join gives or tests pairs of rows.
    pub(crate) async fn new(
        scope: &Scope,
        held: Collected,
        columns: Columns,
        nulls_match: &[bool],
        needs_pairs: bool,
    ) -> Result<Self> {
        let (batch, mut memory) = concat_columns(scope, held, &columns.types).await?;
        let keys: Arc<[Vector]> = batch.project(&columns.keys).columns.into();
        let (index, rows_by_slot) = JoinIndex::build(scope, &keys, batch.rows, nulls_match, needs_pairs).await?;
        memory.expect(0);
        let values = batch.columns.into_iter().map(Arc::new).collect();
        Ok(Self { columns, values, keys, rows: batch.rows, index, rows_by_slot, ranges: None, _memory: memory })
    }

    /// With `retires_rows`, one match settles a build row.
    pub(super) async fn index_ranges(&mut self, scope: &Scope, axes: &Arc<Axes>, retires_rows: bool) -> Result<()> {
        if !self.rows_by_slot.as_ref().is_some_and(|rows| rows.has_more_than(FEW_ROWS)) {
            return Ok(());
        }
        let (index, keys) = (Arc::clone(&self.index), Arc::clone(&self.keys));
        let slots = tabulate(scope, self.rows, move |rows| index.slots_within(&keys, rows).into_iter()).await?;
        let tested = self.columns.tested.iter().map(|&at| Vector::clone(&self.values[at])).collect();
        self.ranges = RangeIndex::new(scope, axes, (Batch::new(tested, self.rows), slots), retires_rows).await?;
        Ok(())
    }

    pub(crate) async fn key_filter(&self, scope: &Scope, key: usize, scanned_rows: usize) -> Result<Option<KeyFilter>> {
        KeyFilter::build(scope, &self.index, &self.keys, key, scanned_rows).await
    }

    /// Strings leave as dictionaries over the build's rows, so that later work on them is done once for each row here.
    pub(super) fn take(&self, columns: &[usize], rows: &[u32]) -> Vec<Vector> {
        let mut codes = None;
        let take = |&at: &usize| {
            let column: &Arc<Vector> = &self.values[at];
            match column.data() {
                _ if self.rows == 1 => column.repeat(0, rows.len()),
                Data::Bytes(_) => {
                    let codes = codes.get_or_insert_with(|| Ints::from_positions(rows.to_vec(), self.rows));
                    Vector::dictionary(codes.clone(), Arc::clone(column))
                }
                _ => column.take(rows),
            }
        };
        columns.iter().map(take).collect()
    }
}
