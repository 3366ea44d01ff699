//! Reads the columns of one row group after another.

use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, DataType, Result, Rows, Vector};

use super::decode::{FlatColumn, NestedColumn};
use super::files::Files;
use super::pages::Pages;
use crate::failure::failed;
use crate::store::Object;
use crate::widen::widen;

/// A column's chunk is not touched until its first row is asked for.
pub struct Reader {
    files: Arc<Files>,
    budget: Budget,
    /// The open file, known by its first block.
    open_file: Option<(usize, Arc<dyn Object>)>,
    block: usize,
    /// The columns of `block` that have been read from, by their position in the file.
    cursors: Vec<(usize, Cursor)>,
}

enum Cursor {
    Flat(Box<FlatColumn>),
    /// With the type of the part that is read.
    Nested(Box<NestedColumn>, DataType),
}

impl Reader {
    pub fn new(files: Arc<Files>, budget: &Budget) -> Self {
        Self { files, budget: budget.clone(), open_file: None, block: 0, cursors: Vec::new() }
    }

    /// Reads the file of `block` through `object`.
    pub fn with(self, block: usize, object: Box<dyn Object>) -> Self {
        Self { open_file: Some((self.files.locate(block).0.first_block, object.into())), ..self }
    }

    /// `column` is a position in the file, and `ty` its type in the table.
    fn decode(
        &mut self,
        block: usize,
        column: usize,
        ty: &DataType,
        range: Range<usize>,
        rows: Rows<'_>,
    ) -> Result<Vector> {
        if block != self.block {
            self.cursors.clear();
            self.block = block;
        }
        let known = self.cursors.iter().position(|(at, _)| *at == column);
        if known.is_none() {
            let cursor = self.start(column, ty)?;
            self.cursors.push((column, cursor));
        }
        let at = known.unwrap_or(self.cursors.len() - 1);
        let schema = &self.files.locate(block).0.footer.schema;
        match &mut self.cursors[at].1 {
            Cursor::Flat(cursor) => {
                let leaf = &schema.leaves[schema.columns[column].leaves.start];
                widen(cursor.read(range, rows, leaf)?, &schema.fields[column].ty, ty)
            }
            Cursor::Nested(cursor, own) => widen(cursor.read(range, rows, &schema.leaves)?, own, ty),
        }
    }

    fn start(&mut self, column: usize, ty: &DataType) -> Result<Cursor> {
        let (file, group) = self.files.locate(self.block);
        let object = match &self.open_file {
            Some((first_block, object)) if *first_block == file.first_block => object,
            _ => &self.open_file.insert((file.first_block, self.files.store.open(&file.entry)?.into())).1,
        };
        let pages = |leaf: usize| Pages::new(Arc::clone(object), &file.footer.groups[group].chunks[leaf]);
        Ok(match file.footer.flat_leaf(column) {
            Some(leaf) => Cursor::Flat(Box::new(FlatColumn::new(pages(leaf)?, &self.budget))),
            None => {
                let (schema, mut leaves) = (&file.footer.schema, Vec::new());
                let (node, own) = schema.columns[column].part(&schema.fields[column].ty, ty, &mut leaves);
                let leaves = leaves.into_iter().map(|leaf| Ok((leaf, pages(leaf)?))).collect::<Result<_>>()?;
                Cursor::Nested(Box::new(NestedColumn::new(node, leaves, &self.budget)), own)
            }
        })
    }
}

impl BlockReader for Reader {
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        let file = self.files.locate(block).0;
        let Some(own) = file.column(column) else {
            let value = self.files.implied_value(block, column);
            return Ok(Vector::constant(&self.files.fields[column].ty, value, range.len())?.select(rows));
        };
        let ty = self.files.fields[column].ty.clone();
        self.decode(block, own, &ty, range, rows).map_err(|error| {
            failed(error, &self.files.locate(block).0.entry.path, Some(&self.files.fields[column].name))
        })
    }
}
