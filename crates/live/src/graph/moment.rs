//! Reading tables between cycles.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use dunnart_exec::parts::equal_rows;
use dunnart_vector::{Batch, Code, Error, Mask, Result, Value, Vector};
use futures::lock::OwnedMutexGuard;

use super::{Graph, fill, fill_static_ancestors};
use crate::partitioned::ids;
use crate::{Partitioned, Table};

/// A pause between cycles, so that all reads see the same one. No cycle starts until it is dropped.
pub struct Moment {
    _lock: Option<OwnedMutexGuard<()>>,
}

impl Moment {
    /// Fills the tables. They can then be read, as can their constituents.
    pub async fn of(tables: &[Table]) -> Result<Self> {
        tables.iter().try_for_each(|table| table.node.check_real())?;
        let nodes: Vec<_> = tables.iter().map(|table| Arc::clone(&table.node)).collect();
        let graph = Graph::common(tables)?;
        fill_static_ancestors(&nodes).await;
        let Some(graph) = graph else { return Ok(Self { _lock: None }) };
        let lock = graph.lock().await?;
        fill(&nodes).await;
        Ok(Self { _lock: Some(lock) })
    }

    /// Like every read, it gives the table's failure if it has one.
    pub fn len(&self, table: &Table) -> Result<usize> {
        Ok(table.node.rows()?.len())
    }

    /// Grows whenever the table changes.
    pub fn version(&self, table: &Table) -> u64 {
        table.node.version.load(SeqCst)
    }

    /// The rows at these positions, as far as there are any. Long stretches that arrived together are not copied.
    pub fn read(&self, table: &Table, positions: Range<usize>) -> Result<Vec<Batch>> {
        let store = table.node.rows()?;
        Ok(store.parts(store.places(positions))?.into_iter().map(|rows| rows.values).collect())
    }

    /// The constituent with these values in the key columns.
    pub fn constituent(&self, of: &Partitioned, key: &[Value]) -> Result<Option<Table>> {
        let (columns, fields) = (of.key_columns(), of.table().fields());
        if key.len() != columns.len() {
            let message = format!("the table has {} key columns, but {} values were given", columns.len(), key.len());
            return Err(Error::new(Code::InvalidArgument, message));
        }
        let mut found = Vec::new();
        for batch in self.read(of.table(), 0..usize::MAX)? {
            let mut matches = Mask::filled(true, batch.rows);
            for (&at, value) in columns.iter().zip(key) {
                let wanted = Vector::constant(&fields[at].ty, value, batch.rows)?;
                matches = matches.and(&equal_rows(&batch.columns[at], &wanted));
            }
            found.extend(ids(&batch.columns[of.constituent_column()].filter(&matches))?);
        }
        if found.len() > 1 {
            return Err(Error::new(Code::TooManyRows, format!("{} constituents have this key", found.len())));
        }
        found.first().map(|&id| of.constituent(id)).transpose()
    }

    /// In the order of their keys.
    pub fn constituents(&self, of: &Partitioned) -> Result<Vec<Table>> {
        let mut all = Vec::new();
        for batch in self.read(of.table(), 0..usize::MAX)? {
            all.extend(ids(&batch.columns[of.constituent_column()])?);
        }
        all.into_iter().map(|id| of.constituent(id)).collect()
    }
}
