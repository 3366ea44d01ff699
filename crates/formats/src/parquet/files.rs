//! The files of one table, with their row groups numbered from end to end.

use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Code, DataType, Error, Field, Result, Rows, Value, Vector, Zone};
use futures::executor::block_on;
use futures::{StreamExt, TryStreamExt, stream};

use super::footer::{Footer, Int96, footer_of};
use super::leaf::Leaf;
use super::reader::Reader;
use crate::failure::failed;
use crate::implied::{Implied, PathColumns};
use crate::store::{Entry, FILES_AT_ONCE, Store, list_all};
use crate::widen::{Union, widen};

#[derive(Clone)]
pub struct Files {
    pub store: Arc<dyn Store>,
    pub fields: Arc<[Field]>,
    /// Only those that have rows.
    pub files: Vec<File>,
    pub blocks: usize,
    pub rows: usize,
    pub implied: Implied,
}

#[derive(Clone)]
pub struct File {
    pub entry: Entry,
    pub footer: Arc<Footer>,
    pub first_block: usize,
    /// Where the file has each of the table's stored columns. `None` if it has just those.
    columns: Option<Vec<Option<usize>>>,
}

impl Files {
    pub fn open(store: Arc<dyn Store>, patterns: &[&str], path_columns: &PathColumns) -> Result<Self> {
        let entries = list_all(&*store, patterns, "parquet")?;
        let mut files = Self::of(Arc::clone(&store), &entries, Int96::Micros)?;
        if files.starts_with_nanos() {
            files = Self::of(store, &entries, Int96::Nanos)?;
        }
        block_on(files.measure_dictionaries())?;
        let mut paths: Vec<_> = files.files.iter().map(|file| file.entry.path.as_str()).collect();
        if paths.is_empty() {
            // With no rows at all, the folders still name columns.
            paths.extend(entries.iter().map(|entry| entry.path.as_str()));
        }
        let holds = |file: usize, column| files.files.get(file).is_none_or(|file| file.column(column).is_some());
        files.implied = Implied::new(path_columns, &files.fields, &paths, &holds)?;
        files.fields = files.fields.iter().chain(files.implied.fields()).cloned().collect();
        Ok(files)
    }

    fn of(store: Arc<dyn Store>, entries: &[Entry], int96: Int96) -> Result<Self> {
        let read = async |entry: &Entry| match footer_of(&*store, entry, int96).await {
            Ok(footer) => Ok((footer, entry.clone())),
            Err(error) => Err(failed(error, &entry.path, None)),
        };
        let found: Vec<_> = block_on(stream::iter(entries).map(read).buffered(FILES_AT_ONCE).try_collect())?;
        if found.is_empty() {
            return Err(Error::new(Code::InvalidArgument, "the list of files is empty"));
        }
        let schemas: Vec<_> = found.iter().map(|(footer, entry)| (&footer.schema.fields, &*entry.path)).collect();
        let Union { fields, places } = Union::of(&schemas)?;
        let (mut files, mut blocks, mut rows) = (Vec::new(), 0, 0);
        for ((footer, entry), columns) in found.into_iter().zip(places).filter(|((footer, _), _)| footer.rows > 0) {
            let first_block = blocks;
            (blocks, rows) = (blocks + footer.groups.len(), rows + footer.rows);
            files.push(File { entry, footer, first_block, columns });
        }
        Ok(Self { store, implied: Implied::default(), fields, files, blocks, rows })
    }

    /// Whether an `INT96` in the first rows has digits past microseconds. No footer tells, and no type has both those
    /// digits and the distant years that other writers use.
    fn starts_with_nanos(&self) -> bool {
        const ROWS: usize = 8192;
        const MEMORY: usize = 256 << 20;
        let Some(file) = self.files.first() else { return false };
        let (schema, rows) = (&file.footer.schema, file.footer.groups[0].rows.min(ROWS));
        let has_int96 = |own: usize| schema.leaves[schema.columns[own].leaves.clone()].iter().any(Leaf::is_int96);
        let loses_digits = |column| {
            let values = Reader::new(Arc::new(self.clone()), &Budget::new(MEMORY)).read(0, column, 0..rows, Rows::All);
            values.is_err_and(|error| error.code == Code::Conversion)
        };
        let mut columns = (0..self.fields.len()).filter(|&column| file.column(column).is_some_and(has_int96));
        *file.footer.starts_with_nanos.get_or_init(|| columns.any(loses_digits))
    }

    /// The one value, all through a block, of a column that its file does not store.
    pub fn implied_value(&self, block: usize, column: usize) -> &Value {
        self.implied.value(self.file_of(block), column).unwrap_or(&Value::Null)
    }

    fn file_of(&self, block: usize) -> usize {
        self.files.partition_point(|file| file.first_block <= block) - 1
    }

    /// The file of a block, and which of its row groups that is.
    pub fn locate(&self, block: usize) -> (&File, usize) {
        let file = &self.files[self.file_of(block)];
        (file, block - file.first_block)
    }
}

impl File {
    pub fn widened_zone(&self, leaf: usize, zone: &Zone, ty: &DataType) -> Option<Zone> {
        let bounds = match &zone.bounds {
            Some(bounds) => Some(self.widened(leaf, bounds, ty)?),
            None => None,
        };
        Some(Zone { bounds, may_have_nulls: zone.may_have_nulls })
    }

    /// Where the file has a column of the table.
    pub fn column(&self, column: usize) -> Option<usize> {
        match &self.columns {
            Some(columns) => *columns.get(column)?,
            None => (column < self.footer.schema.fields.len()).then_some(column),
        }
    }

    /// The leaf that holds a flat column of the table.
    pub fn leaf(&self, column: usize) -> Option<usize> {
        self.footer.flat_leaf(self.column(column)?)
    }

    /// Bounds of a leaf's values, as values of the table's type. Widening keeps their order.
    pub fn widened(&self, leaf: usize, bounds: &(Value, Value), ty: &DataType) -> Option<(Value, Value)> {
        let own = &self.footer.schema.leaves[leaf].ty;
        if own == ty {
            return Some(bounds.clone());
        }
        let both = widen(Vector::from_values(own, &<[Value; 2]>::from(bounds.clone())).ok()?, own, ty).ok()?;
        Some((both.value(0), both.value(1)))
    }
}
