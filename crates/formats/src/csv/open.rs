//! Makes one table of CSV files: matches their columns by name, and infers the types that were not declared.

use std::collections::HashMap;
use std::sync::Arc;

use dunnart_vector::{Budget, Code, DataType, Error, Field, Result, Rows};

use super::grid::Grid;
use super::layout::Layout;
use super::reader::{CsvParser, Shape};
use super::{CsvOptions, doubts};
use crate::implied::Implied;
use crate::text::{
    Chunks, DateOrder, Guess, Journal, Origin, Purpose, Reading, Text, TextFile, TextTable, TypedColumn, pause,
};

/// Unless told otherwise, a sample ends at so many rows or bytes, and takes in so many files of one layout.
const SAMPLE_ROWS: usize = 10_000;
const SAMPLE_BYTES: usize = 1 << 20;
const SAMPLE_FILES: usize = 32;
/// A column that is empty all through the sample is watched for this long.
const PATIENT_BYTES: usize = 8 << 20;
const SAMPLE_CHUNK_BYTES: usize = 256 << 10;

/// How the first file was found to be laid out, and how the columns are read.
#[derive(Clone, Debug)]
pub struct Detected {
    pub separator: u8,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub has_header: bool,
    pub skip: u64,
    pub trim: bool,
    pub encoding: &'static str,
    pub compression: Option<&'static str>,
    /// `None` unless a column shows it.
    pub decimal_point: Option<u8>,
    pub date_order: Option<DateOrder>,
}

/// Looks at the start of every file, and reads a sample. `journal` is what earlier attempts at the query learnt.
pub async fn open_csv(
    origins: &[Origin],
    mut options: CsvOptions,
    journal: &Arc<Journal>,
    budget: &Budget,
) -> Result<(TextTable, Detected)> {
    let Matched { files, shapes, names } = Matched::of(origins, &options).await?;
    let layout = Arc::clone(&shapes[0].layout);
    options.spelling.doubts_points = layout.syntax.separator == b';';
    let declared = declared_types(&names, &options)?;
    let guess = |(name, ty): (&Arc<str>, &Option<DataType>)| match ty {
        Some(DataType::Text) => Guess::TEXT,
        _ => journal.guess(name),
    };
    let guesses = names.iter().zip(&declared).map(guess).collect();
    let mut sample = Sample { names: &names, declared: &declared, journal, guesses, rows: 0, bytes: 0, first: None };
    let wanted_rows = if journal.wants_all() { Some(usize::MAX) } else { options.sample_rows };
    sample.take(&files, &shapes, wanted_rows, &options, budget).await?;

    let Sample { guesses, rows, bytes, first, .. } = sample;
    let choices = Guess::choose(&guesses.iter().copied().zip(declared).collect::<Vec<_>>(), &options.spelling);
    let column = |((name, guess), choice): ((Arc<str>, _), _)| TypedColumn {
        suspicion: journal.suspicion(&name),
        name,
        guess,
        choice,
    };
    let columns: Vec<_> = names.into_iter().zip(guesses).zip(choices).map(column).collect();
    let settled = || columns.iter().filter(|column| column.choice.rival.is_none()).map(|column| &column.choice.reading);
    let detected = Detected {
        separator: layout.syntax.separator,
        quote: layout.syntax.quote,
        escape: layout.syntax.escape,
        has_header: layout.has_header,
        skip: layout.skipped_lines,
        trim: layout.syntax.padded,
        encoding: files[0].packing.encoding.name(),
        compression: files[0].packing.compression,
        decimal_point: settled()
            .find(|reading| reading.ty.is_numeric() && !reading.ty.is_integer())
            .map(|reading| reading.marks.point),
        date_order: settled().find_map(|reading| reading.order),
    };
    let fields: Vec<_> =
        columns.iter().map(|column| Field::new(Arc::clone(&column.name), column.ty().clone())).collect();
    let paths: Vec<_> = files.iter().map(|file| file.origin.name()).collect();
    let implied =
        Implied::new(&options.path_columns, &fields, &paths, &|file, column| shapes[file].fields[column].is_some())?;
    let journal = Arc::clone(journal);
    let parser = CsvParser { options, files: Arc::clone(&files), shapes, columns, journal, sample: first };
    let row_bytes = bytes as f64 / rows.max(1) as f64;
    Ok((TextTable::new(files, fields, implied, Arc::new(parser), row_bytes), detected))
}

/// The files that are not empty, and all their columns.
struct Matched {
    files: Arc<[TextFile]>,
    shapes: Vec<Arc<Shape>>,
    names: Vec<Arc<str>>,
}

impl Matched {
    async fn of(origins: &[Origin], options: &CsvOptions) -> Result<Self> {
        let (mut files, mut layouts) = (Vec::new(), Vec::<Arc<Layout>>::new());
        let (is_header_given, mut options) = (options.has_header.is_some(), options.clone());
        for origin in origins {
            let (mut text, mut head) = (Text::open(origin, options.encoding, Purpose::Peek).await?, Vec::new());
            let before = layouts.last().filter(|before| before.has_header);
            text.extend(&mut head, before.map_or(0, |before| before.prefix.len())).await?;
            let layout = match before.filter(|before| head.starts_with(&before.prefix)) {
                Some(same) => Arc::clone(same),
                None => Layout::detect(origin, &mut text, head, &options).await?,
            };
            if layout.names.is_empty() {
                continue;
            }
            if layout.has_header && layouts.first().is_some_and(|first| !first.has_header) {
                let error =
                    origin.error(Code::TypeMismatch, 1, "this file seems to have a header, but the first does not");
                return Err(error.with_hint("set `hasHeader`"));
            }
            if !is_header_given && layouts.last().is_some_and(|before| layout.may_continue(before)) {
                let reason = "this file seems to have no header, but those before it do";
                let error = origin.error(Code::TypeMismatch, layout.skipped_lines + 1, reason);
                return Err(error.with_hint("read it separately, or set `hasHeader` if this line is its header"));
            }
            options.has_header = options.has_header.or(layout.has_header.then_some(true));
            files.push(layout.file(origin, &text));
            layouts.push(layout);
            pause().await;
        }
        if files.is_empty() {
            let name = origins.first().map_or("", Origin::name);
            let error = Error::new(Code::CorruptFile, format!("{name:?} is empty, so it has no columns")).in_file(name);
            return Err(error.with_hint("name them in `schema`"));
        }
        let (mut names, mut places) = (Vec::new(), HashMap::new());
        let mut distinct = layouts.clone();
        distinct.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let mut place = |name: &Arc<str>| {
            *places.entry(name.to_lowercase()).or_insert_with(|| {
                names.push(Arc::clone(name));
                names.len() - 1
            })
        };
        let placed: Vec<Vec<_>> = distinct
            .iter()
            .map(|layout| layout.names.iter().map(|name| name.as_ref().map(&mut place)).collect())
            .collect();
        let mut shapes = Vec::new();
        for (run, columns) in layouts.chunk_by(Arc::ptr_eq).zip(placed) {
            let mut fields = vec![None; names.len()];
            for (field, column) in columns.into_iter().enumerate() {
                column.into_iter().for_each(|column| fields[column] = Some(field));
            }
            shapes.extend(std::iter::repeat_n(Arc::new(Shape { layout: Arc::clone(&run[0]), fields }), run.len()));
        }
        Ok(Self { files: files.into(), shapes, names })
    }
}

fn declared_types(names: &[Arc<str>], options: &CsvOptions) -> Result<Vec<Option<DataType>>> {
    let places: HashMap<_, _> = names.iter().enumerate().map(|(at, name)| (name.to_lowercase(), at)).collect();
    let mut types = vec![options.all_text.then_some(DataType::Text); names.len()];
    for (at, (name, ty)) in options.types.iter().enumerate() {
        if !Reading::can_give(ty) {
            let error = Error::new(Code::Unsupported, format!("reading a field as {ty} is not supported"));
            return Err(error.with_hint("read it as VARCHAR, and cast"));
        }
        let column = match name {
            Some(name) => *places.get(&name.to_lowercase()).ok_or_else(|| {
                Error::new(
                    Code::UnknownColumn,
                    format!("a type is given for {name:?}, but the file has no such column"),
                )
                .with_nearest(name, names.iter().map(|name| &**name))
            })?,
            None if at < names.len() => at,
            None => {
                let message = format!("{} types are given for {} columns", options.types.len(), names.len());
                return Err(Error::new(Code::InvalidArgument, message));
            }
        };
        types[column] = Some(ty.clone());
    }
    Ok(types)
}

struct Sample<'a> {
    names: &'a [Arc<str>],
    declared: &'a [Option<DataType>],
    journal: &'a Journal,
    guesses: Vec<Guess>,
    rows: usize,
    bytes: usize,
    /// The first chunk.
    first: Option<Grid>,
}

impl Sample<'_> {
    /// Reads from the first files, and from any later one that brings a column.
    async fn take(
        &mut self,
        files: &Arc<[TextFile]>,
        shapes: &[Arc<Shape>],
        wanted_rows: Option<usize>,
        options: &CsvOptions,
        budget: &Budget,
    ) -> Result<()> {
        // Bad rows are for the scan to report.
        let options = CsvOptions { ignore_errors: true, ..options.clone() };
        let is_short = |sample: &Self| match wanted_rows {
            Some(rows) => sample.rows < rows,
            None => sample.rows < SAMPLE_ROWS && sample.bytes < SAMPLE_BYTES,
        };
        let mut is_met = vec![false; self.guesses.len()];
        for (file, shape) in shapes.iter().enumerate() {
            let is_early = file < SAMPLE_FILES || wanted_rows.is_some();
            if !is_early && Arc::ptr_eq(shape, &shapes[file - 1]) {
                continue;
            }
            let held: Vec<_> =
                shape.fields.iter().enumerate().filter_map(|(column, field)| Some((column, (*field)?))).collect();
            let mut is_new =
                held.iter().fold(false, |is_new, &(column, _)| is_new | !std::mem::replace(&mut is_met[column], true));
            // The last column of a file with no header is as a rule the nothing after a last separator.
            let watched = &held[..held.len().saturating_sub((!shape.layout.has_header).into())];
            let chunks = Chunks::new(files, vec![file], SAMPLE_CHUNK_BYTES, Purpose::Peek, budget);
            for number in 0.. {
                let wants_all = is_new || is_early && is_short(self);
                let is_patient = is_early && self.bytes < PATIENT_BYTES;
                if !(wants_all || is_patient && watched.iter().any(|&(column, _)| self.guesses[column] == Guess::OPEN))
                {
                    break;
                }
                let Some(chunk) = chunks.take(number).await? else { break };
                let (grid, _) = Grid::new(chunk.bytes.clone(), &shape.layout, &options, budget)?;
                for &(column, field) in &held {
                    let (before, declared) = (self.guesses[column], self.declared[column].as_ref());
                    if before == Guess::OPEN || wants_all && before != Guess::TEXT {
                        let cells = grid.cells(field, 0..grid.rows(), Rows::All, &options.null_values, false)?;
                        self.guesses[column] = before.observe_as(declared, &cells, &options.spelling);
                        let name = &self.names[column];
                        if self.guesses[column] == Guess::TEXT
                            && declared.is_none()
                            && let Some((row, doubt)) = doubts::of_text(name, before, &cells, &options.spelling)
                        {
                            self.journal.suspect(name, files[file].remark(&chunk, grid.offset(row), &doubt));
                        }
                    }
                }
                (self.rows, self.bytes) = (self.rows + grid.rows(), self.bytes + chunk.bytes.len());
                is_new &= grid.rows() == 0;
                pause().await;
                if file == 0 && number == 0 {
                    self.first = Some(grid);
                }
            }
        }
        Ok(())
    }
}
