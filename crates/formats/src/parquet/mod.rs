//! Parquet files as a table, with a block for each row group.
//!
//! A file is trusted in nothing but which rows may be skipped. Widths and bounds come from decoded values, and no
//! memory is set aside for a count until it has been checked against the bytes that are there or the budget.

mod codec;
mod decode;
mod estimate;
mod files;
mod footer;
mod leaf;
mod pages;
mod reader;
mod remote;
mod thrift;

use std::fmt;
use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Field, Page, Pending, Result, Statistics, Table, Vector, Zone};

pub(crate) use self::codec::decompress;
use self::files::Files;
use self::reader::Reader;
use crate::implied::PathColumns;
use crate::store::{Fetches, LocalStore, Store};

/// The files as they were when it was opened. One that has changed since is an error to read.
pub struct ParquetTable {
    files: Arc<Files>,
    /// Only in the copy that one scan of remote files reads.
    fetches: Option<Fetches>,
}

impl ParquetTable {
    /// Lists the files and reads their footers, and so blocks. Each pattern is a file, a folder or a glob.
    ///
    /// Columns are matched by name and their types widened. A file that lacks one gives nulls for it.
    pub fn open(patterns: &[impl AsRef<str>]) -> Result<Self> {
        Self::open_in(Arc::new(LocalStore), patterns, &PathColumns::default())
    }

    pub fn open_in(store: Arc<dyn Store>, patterns: &[impl AsRef<str>], path_columns: &PathColumns) -> Result<Self> {
        let patterns: Vec<_> = patterns.iter().map(AsRef::as_ref).collect();
        Ok(Self { files: Arc::new(Files::open(store, &patterns, path_columns)?), fetches: None })
    }
}

impl fmt::Debug for ParquetTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files.files.iter().map(|file| &file.entry.path)).finish()
    }
}

impl Table for ParquetTable {
    fn fields(&self) -> &[Field] {
        &self.files.fields
    }

    fn block_count(&self) -> usize {
        self.files.blocks
    }

    fn block_rows(&self, block: usize) -> usize {
        let (file, group) = self.files.locate(block);
        file.footer.groups[group].rows
    }

    fn row_count(&self) -> usize {
        self.files.rows
    }

    fn is_encoded(&self) -> bool {
        true
    }

    fn zone(&self, block: usize, column: usize) -> Option<Zone> {
        let (file, group) = self.files.locate(block);
        let Some(own) = file.column(column) else {
            return Some(Zone::of(self.files.implied_value(block, column)));
        };
        let leaf = file.footer.flat_leaf(own)?;
        file.widened_zone(leaf, &file.footer.zone(group, leaf)?, &self.files.fields[column].ty)
    }

    fn pages(&self, block: usize, column: usize) -> Pending<'_, Vec<Page>> {
        Box::pin(async move {
            let ((file, group), ty) = (self.files.locate(block), &self.files.fields[column].ty);
            let Some(leaf) = file.column(column).and_then(|own| file.footer.flat_leaf(own)) else { return Ok(vec![]) };
            let pages = file.footer.pages(&*self.files.store, &file.entry, group, leaf)?;
            let widened =
                |Page { end, zone }| Page { end, zone: zone.and_then(|own| file.widened_zone(leaf, &own, ty)) };
            Ok(pages.into_iter().map(widened).collect())
        })
    }

    fn statistics(&self, column: usize) -> Statistics {
        estimate::statistics(&self.files, column)
    }

    fn sample(&self, columns: &[usize]) -> Option<Vec<Vector>> {
        estimate::sample(&self.files, columns)
    }

    fn narrowed(&self, fields: Arc<[Field]>) -> Option<Arc<dyn Table>> {
        Some(Arc::new(Self { files: Arc::new(Files { fields, ..Files::clone(&self.files) }), fetches: None }))
    }

    fn reading_ahead(&self, blocks: &dyn Fn() -> Vec<usize>, columns: &[usize]) -> Option<Arc<dyn Table>> {
        let is_remote = self.files.files.iter().any(|file| file.entry.remote.is_some());
        let (files, columns) = is_remote.then(|| (Arc::clone(&self.files), columns.to_vec()))?;
        let fetches = Fetches::new(&self.files.store, blocks(), move |block| files.chunks(block, &columns));
        Some(Arc::new(Self { files: Arc::clone(&self.files), fetches: Some(fetches) }))
    }

    fn open<'a>(
        &'a self,
        blocks: &'a [usize],
        _: &'a [usize],
        budget: &'a Budget,
    ) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async move {
            let mut reader = Reader::new(Arc::clone(&self.files), budget);
            if let (&[block], Some(fetches)) = (blocks, &self.fetches) {
                reader = reader.with(block, fetches.take(block).await?);
            }
            Ok(Box::new(reader) as Box<dyn BlockReader>)
        })
    }
}
