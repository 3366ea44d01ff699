//! Rows on their way out of live tables: those of one moment, and those that a cycle changed.

use std::sync::Arc;

use dunnart_live::{Moment, Table, Update};
use dunnart_vector::{Batch, Budget, DataType, Field, Result};

use super::handle::{picked, positions, tables, values};
use super::{Handle, LiveGraph};
use crate::import::GivenTable;
use crate::{Dataset, Form, Imported, Output, Rows, Session, export};

/// Which rows to read. It is cut to the table's size.
pub struct Window {
    pub skip: usize,
    pub count: usize,
    /// Whether `skip` counts back from the last row.
    pub from_end: bool,
    pub columns: Option<Vec<String>>,
}

impl LiveGraph {
    /// Gives the size of the table, the position of the first row that was read, and the rows.
    pub async fn read(self, handle: Handle, window: Window, form: Form) -> Result<(usize, usize, Output)> {
        let (table, all) = (&handle.table, handle.fields());
        let columns = window.columns.map_or_else(|| Ok((0..all.len()).collect()), |names| positions(all, &names))?;
        let (size, start, batches) = {
            let moment = Moment::of(std::slice::from_ref(table)).await?;
            let size = moment.len(table)?;
            let (near, far) = (window.skip.min(size), window.skip.saturating_add(window.count).min(size));
            let range = if window.from_end { size - far..size - near } else { near..far };
            (size, range.start, moment.read(table, range)?)
        };
        let batches = batches.iter().map(|batch| batch.project(&columns)).collect();
        let rows = Rows { fields: picked(all, &columns), batches, memory: None };
        Ok((size, start, export::whole(rows, form, None, &self.settings.budget).await?))
    }

    /// For each table, a number that grows when it changes, or else its failure.
    pub async fn versions(handles: Vec<Handle>) -> Result<Vec<Result<u64>>> {
        let tables = tables(&handles);
        let moment = Moment::of(&tables).await?;
        Ok(tables.iter().map(|table| moment.len(table).map(|_| moment.version(table))).collect())
    }

    /// With a `key`, the constituent that has it, if any. Otherwise all of them.
    pub async fn constituents(self, handle: Handle, key: Option<Imported>) -> Result<Vec<Handle>> {
        let partitioned = handle.as_partitioned()?;
        let fields = picked(handle.fields(), partitioned.key_columns());
        let key = key.map(|key| values(key, &fields, self.session.clock()?)).transpose()?;
        let moment = Moment::of(std::slice::from_ref(&handle.table)).await?;
        let found = match key {
            Some(key) => Vec::from_iter(moment.constituent(partitioned, &key)?),
            None => moment.constituents(partitioned)?,
        };
        Ok(found.into_iter().map(Handle::from).collect())
    }
}

impl Session {
    /// The rows that each table has after one and the same cycle.
    pub async fn snapshots(self, handles: Vec<Handle>) -> Result<Vec<Dataset>> {
        let tables = tables(&handles);
        let moment = Moment::of(&tables).await?;
        let keep = |table: &Table| {
            let rows = GivenTable::new(table.fields().to_vec(), &moment.read(table, 0..usize::MAX)?, &self.0.budget)?;
            Ok(self.0.datasets.add(rows.bytes(), Arc::new(rows)))
        };
        tables.iter().map(keep).collect()
    }
}

#[derive(Clone, Copy)]
pub enum Part {
    Added,
    Removed,
    Modified,
    /// The modified rows as they were.
    Previous,
}

/// What one cycle did to one table. Nothing is converted until it is asked for.
pub struct Changes {
    update: Arc<Update>,
    budget: Budget,
}

impl Changes {
    pub(super) fn new(update: Arc<Update>, budget: Budget) -> Self {
        Self { update, budget }
    }

    pub fn count(&self, part: Part) -> usize {
        self.batch(part).rows
    }

    pub fn bytes(&self) -> usize {
        [Part::Added, Part::Removed, Part::Modified, Part::Previous].map(|part| self.batch(part).bytes()).iter().sum()
    }

    /// Whether each column may differ in the modified rows.
    pub fn modified_columns(&self) -> &[bool] {
        &self.update.modified_columns
    }

    /// `fields` are those of the table.
    pub fn rows(&self, part: Part, fields: &[Field]) -> Result<Output> {
        self.output(fields, self.batch(part).clone())
    }

    /// One column of bytes, which tell rows apart and sort in the table's order.
    pub fn keys(&self, part: Part) -> Result<Output> {
        let rows = self.of(part);
        let keys = Batch::new(vec![rows.keys.to_vector()?], rows.values.rows);
        self.output(&[Field::new("key", DataType::Binary)], keys)
    }

    fn output(&self, fields: &[Field], batch: Batch) -> Result<Output> {
        if batch.rows == 0 {
            return Ok(Output { fields: fields.into(), chunks: Vec::new() });
        }
        Output::of(fields, vec![batch], &self.budget)
    }

    fn of(&self, part: Part) -> &dunnart_live::Rows {
        match part {
            Part::Added => &self.update.added,
            Part::Removed => &self.update.removed,
            Part::Modified | Part::Previous => &self.update.modified,
        }
    }

    fn batch(&self, part: Part) -> &Batch {
        if let Part::Previous = part { &self.update.previous } else { &self.of(part).values }
    }
}
