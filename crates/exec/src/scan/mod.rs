//! The scan, which does the filtering: it skips blocks by their zones, tests the cheapest and most selective
//! conditions first, and reads the other columns only for the rows that are left.
//!
//! Order: that of the table. Memory: a range of a block for each worker, and what the table's reader holds.

mod condition;
mod pages;
mod reader;
mod zone;

use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::Scan;
use dunnart_vector::{Pass, Result, Table, Zone};
use foldhash::HashMap;
use parking_lot::Mutex;

use self::condition::Condition;
use self::reader::ScanReader;
use crate::execution::Scope;
use crate::key::KeyFilter;
use crate::pipeline::{Reader, Source, UNKNOWN_MORSELS};
use crate::place;

pub(crate) struct ScanSource {
    scope: Scope,
    table: Arc<dyn Table>,
    /// If there is one, the morsels are its chunks and not the table's blocks.
    pass: Mutex<Option<Arc<dyn Pass>>>,
    /// If there is one, blocks are opened through it.
    ahead: Mutex<Option<Arc<dyn Table>>>,
    /// The table's position for each column that is read. The scan refers to columns by their place here.
    columns: Vec<usize>,
    outputs: Vec<usize>,
    conditions: Vec<Condition>,
    /// What zones are held against, with the table's position for each column.
    predicate: Vec<Expr>,
    key_filters: Vec<(ColumnId, Arc<KeyFilter>)>,
    positions: HashMap<ColumnId, usize>,
}

impl ScanSource {
    pub(crate) fn new(
        scope: &Scope,
        scan: &Scan,
        outputs: &[ColumnId],
        key_filters: &[(ColumnId, Arc<KeyFilter>)],
    ) -> Result<Self> {
        let positions: HashMap<_, _> = scan.columns.iter().map(|(column, position)| (column.id, *position)).collect();
        let mut columns = Vec::new();
        let mut place = |id: ColumnId| place(&mut columns, positions[&id]);
        let outputs = outputs.iter().map(|&id| place(id)).collect();
        let conditions = Condition::all(&scan.predicate, key_filters, &mut place)?;
        Ok(Self {
            scope: scope.clone(),
            pass: Mutex::default(),
            ahead: Mutex::default(),
            table: Arc::clone(&scan.table),
            columns,
            outputs,
            conditions,
            predicate: scan.predicate.clone(),
            key_filters: key_filters.to_vec(),
            positions,
        })
    }

    fn read_ahead(&self, order: impl Iterator<Item = usize> + Clone) {
        let wanted = || order.clone().filter(|&block| self.may_have_rows(block)).collect();
        *self.ahead.lock() = self.table.reading_ahead(&wanted, &self.columns);
    }

    fn may_have_rows(&self, block: usize) -> bool {
        self.admits(&|column| self.table.zone(block, column))
    }

    /// Whether rows that have these zones, by the table's positions, may pass.
    fn admits(&self, zone: &dyn Fn(usize) -> Option<Zone>) -> bool {
        let zone = |id| zone(self.positions[&id]);
        self.predicate.iter().all(|conjunct| zone::may_hold(conjunct, &zone))
            && self.key_filters.iter().all(|(id, filter)| zone(*id).is_none_or(|zone| filter.admits(&zone)))
    }
}

impl Source for ScanSource {
    fn rewind(&self) {
        let wanted = |block| self.may_have_rows(block);
        let pass = self.table.pass(&wanted, &self.columns, self.scope.batch_rows(), self.scope.budget());
        *self.pass.lock() = pass.map(Arc::from);
        self.read_ahead(0..self.table.block_count());
    }

    fn morsels(&self) -> usize {
        let pass = self.pass.lock();
        pass.as_ref().map_or_else(|| self.table.block_count(), |pass| pass.chunk_count().unwrap_or(UNKNOWN_MORSELS))
    }

    fn best_first(&self) -> Option<Vec<usize>> {
        let (id, cutoff) = self.key_filters.iter().find_map(|(id, filter)| Some((id, filter.cutoff()?)))?;
        let promise = |block| Some((cutoff.promise(&self.table.zone(block, self.positions[id])?), block));
        let mut blocks: Vec<_> = (0..self.table.block_count()).map(promise).collect::<Option<_>>()?;
        blocks.sort_unstable();
        self.read_ahead(blocks.iter().map(|(_, block)| *block));
        self.pass.lock().is_none().then(|| blocks.into_iter().map(|(_, block)| block).collect())
    }

    fn rows(&self) -> usize {
        self.table.row_count()
    }

    fn start(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(ScanReader::new(self))
    }
}
