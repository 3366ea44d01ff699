//! Arrow IPC files and streams as a table, with a block for each record batch.
//!
//! The library parses the metadata. Its reader of arrays allocates on a count's word and panics on some schemas, so the
//! buffers go through [`ForeignArray`](dunnart_vector::arrow::ForeignArray) instead, which trusts nothing.

mod batch;
mod file;
mod reader;
mod schema;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Field, Pending, Result, Statistics, Table, Value, Zone};
use parking_lot::Mutex;
use polars_arrow::io::ipc::format::ipc::planus;

use self::file::File;
use self::reader::{Dictionary, Reader};
use crate::failure::{corrupt, failed};
use crate::implied::{Implied, PathColumns};
use crate::store::{Entry, Fetches, ReadAhead, Store, list_all};
use crate::widen::Union;

/// Only the copy that one scan of remote files reads has fetches.
pub struct ArrowTable(Arc<Files>, Option<Fetches>);

struct Files {
    store: Arc<dyn Store>,
    fields: Vec<Field>,
    /// Each with where it has the table's stored columns.
    files: Vec<(File, Vec<Option<usize>>)>,
    /// A file, and one of its batches.
    blocks: Vec<(usize, usize)>,
    implied: Implied,
    dictionaries: Mutex<HashMap<i64, Arc<Dictionary>>>,
}

impl ArrowTable {
    /// Lists the files and reads the metadata of their batches, and so blocks. Columns are matched by name.
    pub fn open(store: Arc<dyn Store>, patterns: &[String], path_columns: &PathColumns) -> Result<Self> {
        let mut found = Vec::new();
        let entries: Arc<[_]> = list_all(&*store, patterns, "arrow")?.into();
        let own = Arc::clone(&entries);
        let ends =
            ReadAhead::new(&store, own.len(), ReadAhead::EAGER, move |at| (own[at].clone(), File::ends(&own[at])));
        for (at, entry) in entries.iter().enumerate() {
            let (path, object) = (&entry.path, futures::executor::block_on(ends.take(at))?);
            found.push(File::open(&*store, entry.clone(), object).map_err(|error| failed(error, path, None))?);
        }
        let Union { fields, places } =
            Union::of(&found.iter().map(|file| (&file.schema.fields, &*file.entry.path)).collect::<Vec<_>>())?;
        let places = places.into_iter().map(|own| own.unwrap_or_else(|| (0..fields.len()).map(Some).collect()));
        let (files, mut fields): (Vec<(File, Vec<_>)>, _) = (found.into_iter().zip(places).collect(), fields.to_vec());
        let paths: Vec<_> = files.iter().map(|(file, _)| file.entry.path.as_str()).collect();
        let implied = Implied::new(path_columns, &fields, &paths, &|file, column| files[file].1[column].is_some())?;
        fields.extend(implied.fields().cloned());
        let blocks = (0..files.len()).flat_map(|at| (0..files[at].0.batches.len()).map(move |batch| (at, batch)));
        let blocks = blocks.collect();
        Ok(Self(Arc::new(Files { store, fields, files, blocks, implied, dictionaries: Mutex::default() }), None))
    }
}

impl Files {
    /// Where a block has the buffers of `columns`.
    fn buffers(&self, block: usize, columns: &[usize]) -> (Entry, Vec<Range<u64>>) {
        let ((at, batch), mut ranges) = (self.blocks[block], Vec::new());
        let (file, places) = &self.files[at];
        for own in columns.iter().filter_map(|&column| *places.get(column)?) {
            file.batches[batch].0.add_ranges(own, &mut ranges);
        }
        (file.entry.clone(), ranges)
    }

    /// The one value, all through a block, of a column that its file does not store.
    fn implied_value(&self, block: usize, column: usize) -> &Value {
        self.implied.value(self.blocks[block].0, column).unwrap_or(&Value::Null)
    }
}

impl fmt::Debug for ArrowTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.files.iter().map(|(file, _)| &file.entry.path)).finish()
    }
}

impl Table for ArrowTable {
    fn fields(&self) -> &[Field] {
        &self.0.fields
    }

    fn block_count(&self) -> usize {
        self.0.blocks.len()
    }

    fn block_rows(&self, block: usize) -> usize {
        let (file, batch) = self.0.blocks[block];
        self.0.files[file].0.batches[batch].0.rows
    }

    fn zone(&self, block: usize, column: usize) -> Option<Zone> {
        let (_, places) = &self.0.files[self.0.blocks[block].0];
        places.get(column).is_none_or(Option::is_none).then(|| Zone::of(self.0.implied_value(block, column)))
    }

    fn statistics(&self, column: usize) -> Statistics {
        self.0.implied.statistics(column).unwrap_or_default()
    }

    fn reading_ahead(&self, blocks: &dyn Fn() -> Vec<usize>, columns: &[usize]) -> Option<Arc<dyn Table>> {
        let is_remote = self.0.files.iter().any(|(file, _)| file.entry.remote.is_some());
        let (files, columns) = is_remote.then(|| (Arc::clone(&self.0), columns.to_vec()))?;
        let fetches = Fetches::new(&self.0.store, blocks(), move |block| files.buffers(block, &columns));
        Some(Arc::new(Self(Arc::clone(&self.0), Some(fetches))))
    }

    fn open<'a>(
        &'a self,
        blocks: &'a [usize],
        columns: &'a [usize],
        budget: &'a Budget,
    ) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async {
            Ok(Box::new(Reader::open(&self.0, self.1.as_ref(), blocks, columns, budget).await?) as Box<dyn BlockReader>)
        })
    }
}

/// The outcome of following an offset within a FlatBuffer.
trait Flat<T> {
    fn flat(self) -> Result<T>;
}

impl<T> Flat<T> for planus::Result<T> {
    fn flat(self) -> Result<T> {
        self.map_err(|_| corrupt("its metadata is malformed"))
    }
}
