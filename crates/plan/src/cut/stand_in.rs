//! Tables that hold the place of rows which are elsewhere, or not yet made.

use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Error, Field, Pending, Table};

use crate::{Column, Plan, Query, Scan};

/// Only `explain` ever estimates by it.
const NOMINAL_ROWS: usize = 1000;

/// It is known by its address.
#[derive(Debug)]
pub struct StandIn {
    fields: Vec<Field>,
    rows: usize,
}

impl StandIn {
    pub fn table(fields: Vec<Field>, rows: usize) -> Arc<dyn Table> {
        Arc::new(Self { fields, rows })
    }

    pub(super) fn of(columns: &[Column]) -> Arc<dyn Table> {
        Self::table(columns.iter().map(Column::field).collect(), NOMINAL_ROWS)
    }

    pub(super) fn scan(name: &str, table: Arc<dyn Table>, columns: Vec<Column>) -> Plan {
        Scan { name: name.into(), table, columns: columns.into_iter().zip(0..).collect(), predicate: Vec::new() }.into()
    }
}

impl Table for StandIn {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn block_count(&self) -> usize {
        1
    }

    fn block_rows(&self, _: usize) -> usize {
        self.rows
    }

    fn open<'a>(&'a self, _: &'a [usize], _: &'a [usize], _: &'a Budget) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async { Err(Error::internal("a stand-in was read in place of its rows")) })
    }
}

impl Query {
    /// Scans the second of each pair in place of the first, which has the same columns.
    pub fn reading(mut self, tables: &[[Arc<dyn Table>; 2]]) -> Self {
        self.rewrite_nodes(|node, _| {
            if let Plan::Scan(scan) = node
                && let Some([_, real]) = tables.iter().find(|[stand_in, _]| Arc::ptr_eq(stand_in, &scan.table))
            {
                scan.table = Arc::clone(real);
            }
        });
        self
    }
}
