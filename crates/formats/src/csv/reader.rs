//! Reads the columns of one chunk.

use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Chunk, Code, DataType, Mask, Result, Rows, Vector};

use super::grid::Grid;
use super::layout::Layout;
use super::{CsvOptions, doubts};
use crate::text::{Flaw, Guess, Journal, Parser, TextChunk, TextFile, TypedColumn};

/// A layout, with the field in which it has each of the table's columns.
pub struct Shape {
    pub layout: Arc<Layout>,
    pub fields: Vec<Option<usize>>,
}

pub struct CsvParser {
    pub options: CsvOptions,
    pub files: Arc<[TextFile]>,
    /// One for each file.
    pub shapes: Vec<Arc<Shape>>,
    pub columns: Vec<TypedColumn>,
    pub journal: Arc<Journal>,
    /// The first rows of the first file.
    pub sample: Option<Grid>,
}

impl CsvParser {
    fn cells(&self, grid: &Grid, field: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        grid.cells(field, range, rows, &self.options.null_values, *self.columns[column].ty() == DataType::Text)
    }

    /// Leaves out the rows with a value that does not fit its declared type, whichever columns the query reads.
    fn drop_misfits(&self, grid: &mut Grid, shape: &Shape, flaws: &mut Vec<Flaw>) -> Result<()> {
        for (at, (column, field)) in self.columns.iter().zip(&shape.fields).enumerate() {
            let reading = &column.choice.reading;
            let Some(field) = field.filter(|_| !reading.is_inferred) else { continue };
            let cells = self.cells(grid, field, at, 0..grid.rows(), Rows::All)?;
            if reading.parse(&cells).is_ok() {
                continue;
            }
            let strings = cells.strings();
            let fits = |row: usize| {
                let text = strings.get(row).trim_ascii();
                let fits = !cells.is_valid(row) || text.is_empty() || column.admits(text, &self.options.spelling);
                if !fits {
                    flaws.push(Flaw { offset: grid.offset(row), reason: column.cannot_read(text) });
                }
                fits
            };
            let fitting = Mask::from_fn(cells.len(), fits);
            grid.keep(&fitting);
        }
        flaws.sort_by_key(|flaw| flaw.offset);
        Ok(())
    }

    fn note_doubts(&self, chunk: &TextChunk, grid: &Grid, columns: &[usize]) {
        let (file, layout) = (&self.files[chunk.file], &self.shapes[chunk.file].layout);
        for column in columns.iter().filter_map(|&column| self.columns.get(column)) {
            if let Some(suspicion) = &column.suspicion {
                self.journal.doubt(&column.name, || Some(suspicion.clone()));
            }
        }
        if let Some(offset) = grid.first_empty.filter(|_| self.options.skip_empty_rows.is_none()) {
            let doubt = doubts::of_empty_row(layout.drops_empty_rows);
            self.journal.doubt(&doubt, || Some(file.remark(chunk, offset, &doubt)));
        }
        // The last chunk of a stream has no rows, so it is not known which row is the last.
        if let Some(last) = grid.rows().checked_sub(1).map(|row| grid.offset(row))
            && let Some(doubt) = doubts::of_total(&chunk.bytes, last, layout.syntax.separator)
        {
            self.journal.doubt(&doubt, || Some(file.remark(chunk, last, &doubt)));
        }
    }
}

impl Parser for CsvParser {
    fn parse(self: Arc<Self>, chunk: TextChunk, columns: &[usize], budget: &Budget) -> Result<Chunk> {
        let shape = &self.shapes[chunk.file];
        let (mut grid, mut flaws) = Grid::new(chunk.bytes.clone(), &shape.layout, &self.options, budget)?;
        if self.options.ignore_errors {
            self.drop_misfits(&mut grid, shape, &mut flaws)?;
        } else if let Some(Flaw { offset, reason }) = flaws.first() {
            let syntax = shape.layout.syntax;
            let error = self.files[chunk.file].origin.error(
                Code::CorruptFile,
                chunk.line_at(*offset, syntax.line_break),
                reason,
            );
            return Err(error.with_hint(format!(
                "fields are taken to be separated by {:?}: set `sep`, `quote` or `skip` if the file is laid out \
                 otherwise, fill short rows with `nullPadding`, or drop bad rows with `ignoreErrors`",
                char::from(syntax.separator),
            )));
        }
        self.note_doubts(&chunk, &grid, columns);
        self.journal.skip(&self.files[chunk.file], &chunk, flaws);
        Ok(Chunk { rows: grid.rows(), reader: Box::new(Reader { parser: self, chunk, grid }) })
    }

    fn sample(&self, column: usize) -> Option<Vector> {
        let (grid, field) = (self.sample.as_ref()?, (*self.shapes[0].fields.get(column)?)?);
        self.columns[column]
            .choice
            .reading
            .parse(&self.cells(grid, field, column, 0..grid.rows(), Rows::All).ok()?)
            .ok()
    }
}

struct Reader {
    parser: Arc<CsvParser>,
    chunk: TextChunk,
    grid: Grid,
}

impl BlockReader for Reader {
    fn read(&mut self, _: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        let (parser, shape) = (&self.parser, &self.parser.shapes[self.chunk.file]);
        let typed = &parser.columns[column];
        let Some(field) = shape.fields[column] else { return Ok(Vector::nulls(typed.ty(), range.len()).select(rows)) };
        let cells = parser.cells(&self.grid, field, column, range.clone(), rows)?;
        let (file, spelling) = (&parser.files[self.chunk.file], &parser.options.spelling);
        let offset = |cell: usize| {
            let row = match rows {
                Rows::All => cell,
                Rows::Masked(mask) => mask.positions()[cell] as usize,
                Rows::Listed(positions) => positions[cell] as usize,
            };
            self.grid.offset(range.start + row)
        };
        if typed.guess == Guess::OPEN && typed.choice.reading.is_inferred {
            let doubt = || doubts::of_unseen(&typed.name, &cells, spelling);
            parser
                .journal
                .doubt(&typed.name, || doubt().map(|(cell, text)| file.remark(&self.chunk, offset(cell), &text)));
        }
        typed.parse(&cells, spelling, &parser.journal).map_err(|misfit| {
            if misfit.makes_text
                && let Some((cell, doubt)) = doubts::of_text(&typed.name, typed.guess, &cells, spelling)
            {
                parser.journal.suspect(&typed.name, file.remark(&self.chunk, offset(cell), &doubt));
            }
            misfit.error(&file.origin, self.chunk.line_at(offset(misfit.row), shape.layout.syntax.line_break))
        })
    }
}
