//! Reads the columns of one chunk.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{BlockReader, Budget, Chunk, Code, Error, Field, Mask, Reservation, Result, Rows, Spans, Vector};

use super::JsonLayout;
use super::convert::{Converter, Failure, Misfit, placed};
use super::fault::Expected;
use super::members::{Cells, Members};
use super::node::{Keys, Node};
use super::records::Records;
use super::scanner::Kind;
use crate::text::{Flaw, Journal, Parser, TextChunk, TextFile, excerpt};

pub struct Columns {
    pub keys: Keys,
    /// If not, the records are the values of the one column.
    pub are_keys: bool,
    /// For each, whether the user gave its type.
    pub declared: Vec<bool>,
}

#[derive(Clone)]
pub struct JsonParser {
    pub files: Arc<[TextFile]>,
    /// One for each file.
    pub layouts: Arc<[JsonLayout]>,
    pub columns: Arc<Columns>,
    /// Their structs may lack members.
    pub fields: Vec<Field>,
    pub ignores_errors: bool,
    pub journal: Arc<Journal>,
}

impl Parser for JsonParser {
    fn parse(self: Arc<Self>, chunk: TextChunk, columns: &[usize], budget: &Budget) -> Result<Chunk> {
        let records = Records::new(&chunk, self.layouts[chunk.file], budget)?;
        let memory = budget.reservation("a chunk of JSON");
        let mut reader = Reader { parser: self, chunk, records, values: Values::Members(Vec::new()), memory };
        Ok(Chunk { rows: reader.split(columns)?, reader: Box::new(reader) })
    }

    fn narrowed(&self, fields: &[Field]) -> Option<Arc<dyn Parser>> {
        Some(Arc::new(Self { fields: fields[..self.fields.len()].to_vec(), ..self.clone() }))
    }

    fn sample(&self, _: usize) -> Option<Vector> {
        None
    }
}

enum Values {
    /// For each column.
    Members(Vec<Cells>),
    Records(Spans),
}

struct Reader {
    parser: Arc<JsonParser>,
    chunk: TextChunk,
    records: Records,
    values: Values,
    memory: Reservation,
}

impl Reader {
    /// Finds the values of `columns`, and gives the number of rows.
    fn split(&mut self, columns: &[usize]) -> Result<usize> {
        let (Columns { keys, are_keys, declared }, scanner) = (&*self.parser.columns, self.records.document.scanner());
        let is_wanted = |key: &[u8]| keys.place(key).is_some_and(|at| columns.binary_search(&at).is_ok());
        let (mut members, mut rows) = (Members::new(scanner, &is_wanted), 0);
        let mut add = |at: usize| {
            rows += 1;
            if scanner.byte(at) == b'{' { members.add(at, rows - 1) } else { Expected::Object.at(at) }
        };
        let drops_misfits = self.parser.ignores_errors && declared.contains(&true);
        // One walk does for a chunk of nothing but good objects.
        if !*are_keys || drops_misfits || self.records.walk(0, &mut add).is_err() {
            let good = self.good_records()?;
            rows = good.len();
            if !are_keys {
                self.memory.resize(good.bytes())?;
                self.values = Values::Records(good);
                return Ok(rows);
            }
            members = Members::of(scanner, &good, &is_wanted);
        }
        if self.chunk.offset == 0 {
            self.note_other_case(&members, columns);
        }
        let cells = placed(members, keys, !columns.is_empty()).map_err(|misfit| self.error(&misfit, false))?;
        self.note_strays(&cells, columns, rows);
        self.memory.resize(cells.iter().map(Cells::bytes).sum())?;
        self.values = Values::Members(cells);
        Ok(rows)
    }

    /// Keys are matched exactly, so one in another letter case leaves its column null.
    fn note_other_case(&self, members: &Members, columns: &[usize]) {
        let JsonParser { columns: all, journal, files, .. } = &*self.parser;
        let names = columns.iter().filter_map(|&column| Some(&all.keys.nodes.get(column)?.0));
        let absent: HashMap<_, _> =
            names.filter(|name| !members.has(name.as_bytes())).map(|name| (name.to_lowercase(), name)).collect();
        for (key, first) in members.keys().filter(|_| !absent.is_empty()) {
            let key = String::from_utf8_lossy(key);
            if let Some(name) = absent.get(&key.to_lowercase()) {
                let doubt = format!("key {key:?} is not read as column {name:?}, as letter case counts in JSON");
                journal.doubt(name, || Some(files[self.chunk.file].remark(&self.chunk, first, &doubt)));
            }
        }
    }

    /// One string among numbers makes their column JSON text, which sorts and compares as numbers do not.
    fn note_strays(&self, cells: &[Cells], columns: &[usize], rows: usize) {
        let JsonParser { columns: all, journal, files, .. } = &*self.parser;
        for &column in columns {
            let Some((name, Node::Json)) = all.keys.nodes.get(column).filter(|_| !all.declared[column]) else {
                continue;
            };
            journal.doubt(name, || {
                let values = cells[column].spans(0..rows);
                let kinds = self.records.document.kinds(&values);
                let count = |kind: Kind| kinds.iter().filter(|&&own| own == kind).count();
                let first = kinds.iter().position(|&kind| kind == Kind::String);
                let stray = values.get(first.filter(|_| count(Kind::Number) >= count(Kind::String))?);
                let shown = excerpt(&self.chunk.bytes[stray.start + 1..stray.end - 1]);
                let doubt = format!(
                    "column {name:?} is read as text because of the string {shown} among its numbers: use `try_cast`, \
                     or set the column's type in `types`, with `ignoreErrors` to leave such rows out"
                );
                Some(files[self.chunk.file].remark(&self.chunk, stray.start, &doubt))
            });
        }
    }

    /// The others are an error, or are reported.
    fn good_records(&self) -> Result<Spans> {
        let (parser, origin) = (&self.parser, &self.parser.files[self.chunk.file].origin);
        let (mut good, faults, fatal) = self.records.sift(parser.columns.are_keys);
        if let Some(fault) = faults.first().copied().filter(|_| !parser.ignores_errors).or(fatal) {
            return Err(self.records.error(fault, &self.chunk, origin));
        }
        let mut flaws: Vec<_> = faults.into_iter().map(|fault| self.records.flaw(fault)).collect();
        if parser.ignores_errors {
            good = self.without_misfits(good, &mut flaws)?;
        }
        flaws.sort_by_key(|flaw| flaw.offset);
        parser.journal.skip(&parser.files[self.chunk.file], &self.chunk, flaws);
        Ok(good)
    }

    /// Leaves out the records with a value that does not fit its declared type, whichever columns the query reads.
    fn without_misfits(&self, records: Spans, flaws: &mut Vec<Flaw>) -> Result<Spans> {
        let (Columns { keys, are_keys, declared }, document) = (&*self.parser.columns, &self.records.document);
        let is_wanted = |key: &[u8]| keys.place(key).is_some_and(|at| declared[at]);
        let members = Members::of(document.scanner(), &records, &is_wanted);
        let cells = placed(members, keys, false).unwrap_or_default();
        let mut fits = vec![true; records.len()];
        for column in (0..declared.len()).filter(|&column| declared[column]) {
            let ((name, node), mut unchecked) = (&keys.nodes[column], Vec::new());
            let values = if *are_keys { cells[column].spans(0..records.len()) } else { records.clone() };
            unchecked.push(0..records.len());
            // Halving finds every misfit, and reads each row only a few times however many there are.
            while let Some(rows) = unchecked.pop() {
                let mut converter = Converter::new(document, self.memory.budget());
                let Err(failure) = converter.vector(&values.slice(rows.clone()), node, &node.ty()) else { continue };
                let middle = rows.start.midpoint(rows.end);
                match failure.within(|| format!(".{name}")) {
                    Failure::Other(error) => return Err(error),
                    Failure::Misfit(_) if rows.len() > 1 => unchecked.extend([rows.start..middle, middle..rows.end]),
                    Failure::Misfit(misfit) if std::mem::take(&mut fits[rows.start]) => {
                        flaws.push(Flaw { offset: misfit.start, reason: misfit.reason(document) });
                    }
                    Failure::Misfit(_) => {}
                }
            }
        }
        Ok(records.filter(&Mask::test(&fits, |fits| fits)))
    }

    fn error(&self, misfit: &Misfit, is_declared: bool) -> Error {
        let (line, reason) = (self.chunk.line_at(misfit.start, b'\n'), misfit.reason(&self.records.document));
        let error = self.parser.files[self.chunk.file].origin.error(Code::Conversion, line, &reason);
        if is_declared {
            return error.with_hint("declare another type, or drop such rows with `ignoreErrors`");
        }
        self.parser.journal.want_all();
        error.with_hint(
            "the columns were inferred from the first rows, and the query could not start again: give a `schema`, or \
             raise `sampleSize`",
        )
    }
}

impl BlockReader for Reader {
    fn read(&mut self, _: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        let values = match &self.values {
            Values::Members(cells) => cells[column].spans(range),
            Values::Records(records) => records.slice(range),
        };
        let values = values.select(rows);
        let (columns, Field { name, ty }) = (&self.parser.columns, &self.parser.fields[column]);
        let mut converter = Converter::new(&self.records.document, self.memory.budget());
        converter.vector(&values, &columns.keys.nodes[column].1, ty).map_err(|failure| {
            match failure.within(|| format!(".{name}")) {
                Failure::Misfit(misfit) => self.error(&misfit, columns.declared[column]),
                Failure::Other(error) => error,
            }
        })
    }
}
