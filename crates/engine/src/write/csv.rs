//! CSV. Each column of a batch is cast to text and quoted as a whole, and the cells are then woven into lines.

use dunnart_expr::{Clock, Program};
use dunnart_formats::{Encoder, Group};
use dunnart_vector::{Data, DataType, Field, Result, Storage, Strings, StringsBuilder, Vector};
use serde_json::Value as Json;

use super::options::invalid;
use super::partitions::column_named;
use super::text::{GROUP_SIZE, TextOptions};
use crate::files::{GivenOptions, mark};

/// What readers try as separators.
const USUAL_SEPARATORS: &[u8] = b",;|\t";
/// A short cell is copied with what follows it, in one move of this size.
const MOVE: usize = 32;

pub struct CsvOptions {
    text: TextOptions,
    has_header: bool,
    separator: u8,
    quote: u8,
    escape: u8,
    new_line: &'static [u8],
    null: String,
    /// Names, or `*` for all.
    force_quote: Vec<String>,
    is_spreadsheet_safe: bool,
}

impl CsvOptions {
    /// `name` is the file's, in lower case.
    pub fn new(given: &mut GivenOptions, text: TextOptions, name: &str) -> Result<Self> {
        let mut one = |names| given.take(names, "one ASCII character", |value| mark(value)?);
        let separator = one(&["sep", "delim", "delimiter", "separator"])?.unwrap_or(match name.rsplit('.').next() {
            Some("tsv") => b'\t',
            Some("psv" | "tbl") => b'|',
            _ => b',',
        });
        let quote = one(&["quote"])?.unwrap_or(b'"');
        let escape = one(&["escape"])?.unwrap_or(quote);
        let new_line = |value: &Json| match value.as_str()? {
            "\n" | "\\n" => Some(&b"\n"[..]),
            "\r\n" | "\\r\\n" => Some(&b"\r\n"[..]),
            _ => None,
        };
        let null = given.text(&["nullstr", "null", "null_value"])?.unwrap_or_default().to_owned();
        if [quote, escape].contains(&separator) {
            return Err(invalid("the separator must differ from the quote and the escape"));
        }
        if null.bytes().any(|byte| [separator, quote, b'\r', b'\n'].contains(&byte)) {
            return Err(invalid("the text for null cannot hold the separator, the quote or a line break"));
        }
        Ok(Self {
            text,
            has_header: given.flag(&["header", "has_header"])?.unwrap_or(true),
            separator,
            quote,
            escape,
            new_line: given.take(&["new_line"], r"'\n' or '\r\n'", new_line)?.unwrap_or(b"\n"),
            null,
            force_quote: given.texts(&["force_quote"])?,
            is_spreadsheet_safe: given.flag(&["spreadsheet_safe"])?.unwrap_or(false),
        })
    }

    /// Where `is_ambiguous`, a reader might take another character for the separator.
    fn special_bytes(&self, is_ambiguous: bool) -> [bool; 256] {
        let others = if is_ambiguous || self.is_spreadsheet_safe { USUAL_SEPARATORS } else { &[] };
        // Some readers take `#` for the start of a comment.
        let own = [self.separator, self.quote, self.escape, b'\r', b'\n', b'#'];
        std::array::from_fn(|byte| own.iter().chain(others).any(|&special| usize::from(special) == byte))
    }
}

/// Which values of a column get quotes.
#[derive(Clone, Copy)]
struct Quoting {
    is_forced: bool,
    /// No value of the type could need them.
    is_needless: bool,
    defuses_formulas: bool,
}

pub struct CsvEncoder {
    options: CsvOptions,
    fields: Vec<Field>,
    casts: Program,
    quoting: Vec<Quoting>,
    special: [bool; 256],
}

impl CsvEncoder {
    pub fn new(fields: Vec<Field>, options: CsvOptions, clock: Clock) -> Result<Self> {
        let (casts, _) = options.text.casts(&fields, clock, |_| DataType::Text)?;
        let is_in_numbers = |mark: u8| mark.is_ascii_alphanumeric() || b".-+: ()".contains(&mark);
        let numbers_are_safe = options.null.is_empty()
            && ![options.separator, options.quote, options.escape].into_iter().any(is_in_numbers)
            && (&options.text.date_format, &options.text.timestamp_format) == (&None, &None);
        let quoting = |field: &Field| Quoting {
            is_forced: options.force_quote == ["*"],
            is_needless: numbers_are_safe
                && matches!(field.ty.storage(), Storage::Bool | Storage::Int | Storage::Float),
            defuses_formulas: options.is_spreadsheet_safe && field.ty.storage() == Storage::Bytes,
        };
        let mut quoting: Vec<_> = fields.iter().map(quoting).collect();
        for name in options.force_quote.iter().filter(|_| options.force_quote != ["*"]) {
            quoting[column_named(name, fields.iter().map(|field| &*field.name))?].is_forced = true;
        }
        Ok(Self { special: options.special_bytes(fields.len() == 1), options, fields, casts, quoting })
    }

    /// The text of a column as it will stand between the separators.
    fn cells(&self, texts: &Vector, quoting: Quoting, special: &[bool; 256]) -> Result<Strings> {
        if let (Data::Dictionary { codes, entries }, None) = (texts.data(), texts.validity())
            && entries.len() < texts.len()
        {
            return Ok(self.cells(entries, quoting, special)?.take(&codes.to_positions()));
        }
        let (values, null) = (texts.strings(), self.options.null.as_bytes());
        if quoting.is_needless && !quoting.is_forced && texts.validity().is_none() {
            return Ok(values);
        }
        let needs_quotes = |value: &[u8]| match value {
            // Readers may trim spaces, detect single quotes, and drop a byte order mark.
            [] | [b' ' | b'\t' | b'\'', ..] | [.., b' ' | b'\t'] | [0xEF, 0xBB, 0xBF, ..] => true,
            _ => value == null || value.iter().fold(false, |found, &byte| found | special[usize::from(byte)]),
        };
        let mut cells = StringsBuilder::with_capacity(values.len() + 1, values.spans.total() + 2 * values.len() + MOVE);
        for (row, value) in values.iter().enumerate() {
            if !texts.is_valid(row) {
                cells.push(null);
            } else if quoting.defuses_formulas && looks_like_formula(value) {
                cells.push_with(|out| self.write_quoted(out, &[b"'", value].concat()));
            } else if quoting.is_forced || !quoting.is_needless && needs_quotes(value) {
                cells.push_with(|out| self.write_quoted(out, value));
            } else {
                cells.push(value);
            }
        }
        // Without it, the few cells of a dictionary would all be too near the end for a whole move.
        cells.push(&[0; MOVE]);
        Ok(cells.finish()?.slice(0..values.len()))
    }

    fn write_quoted(&self, out: &mut Vec<u8>, value: &[u8]) {
        let CsvOptions { quote, escape, .. } = self.options;
        out.push(quote);
        let mut from = 0;
        for at in memchr::memchr2_iter(quote, escape, value) {
            out.extend_from_slice(&value[from..at]);
            out.push(escape);
            from = at;
        }
        out.extend_from_slice(&value[from..]);
        out.push(quote);
    }

    fn write_lines(&self, out: &mut Vec<u8>, columns: &[Strings], rows: usize) {
        let CsvOptions { separator, new_line, .. } = self.options;
        let size: usize = columns.iter().map(|cells| cells.spans.total() + rows).sum();
        let (mut at, end) = (out.len(), out.len() + size + rows * (new_line.len() - 1));
        out.resize(end + MOVE, 0);
        let lines = &mut out[..];
        let columns: Vec<_> =
            columns.iter().map(|cells| (cells.spans.starts(), cells.spans.ends(), cells.bytes.as_slice())).collect();
        for row in 0..rows {
            for (starts, ends, bytes) in &columns {
                let (start, length) = (starts[row] as usize, (ends[row] - starts[row]) as usize);
                match (bytes[start..].first_chunk::<MOVE>(), lines[at..].first_chunk_mut()) {
                    (Some(more), Some(target)) if length <= MOVE => *target = *more,
                    _ => lines[at..at + length].copy_from_slice(&bytes[start..start + length]),
                }
                lines[at + length] = separator;
                at += length + 1;
            }
            (lines[at - 1], lines[at]) = (new_line[0], b'\n');
            at += new_line.len() - 1;
        }
        out.truncate(end);
    }
}

/// A spreadsheet would run it, or might once it has trimmed it. Some take the full-width signs too.
fn looks_like_formula(value: &[u8]) -> bool {
    let signs = ["=", "+", "-", "@", "＝", "＋", "－", "＠"];
    matches!(value, [b'\t' | b'\r' | b'\n', ..])
        || signs.iter().any(|sign| value.trim_ascii_start().starts_with(sign.as_bytes()))
}

impl Encoder for CsvEncoder {
    type Note = ();

    fn group_size(&self) -> (usize, usize) {
        GROUP_SIZE
    }

    fn head(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        if self.options.has_header {
            let special = self.options.special_bytes(true);
            let name = |Field { name, .. }: &Field| {
                // Or it would be taken for a value, or for the line that names the separator.
                let is_forced = name.trim_start_matches(['+', '-']).starts_with(|first: char| first.is_ascii_digit())
                    || name.to_lowercase().starts_with("sep=");
                let quoting =
                    Quoting { is_forced, is_needless: false, defuses_formulas: self.options.is_spreadsheet_safe };
                self.cells(&Strings::collect([&**name])?.into(), quoting, &special)
            };
            self.write_lines(&mut out, &self.fields.iter().map(name).collect::<Result<Vec<_>>>()?, 1);
        }
        self.options.text.compressed(out)
    }

    fn part(&self, group: &Group, _: usize) -> Result<(Vec<u8>, ())> {
        let (mut out, mut casts) = (Vec::new(), self.casts.start());
        for batch in &group.batches {
            let texts = casts.run(&batch.columns, batch.rows)?;
            let cells =
                texts.iter().zip(&self.quoting).map(|(texts, &quoting)| self.cells(texts, quoting, &self.special));
            self.write_lines(&mut out, &cells.collect::<Result<Vec<_>>>()?, batch.rows);
        }
        Ok((self.options.text.compressed(out)?, ()))
    }

    fn tail(&self, _: Vec<(u64, ())>) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }
}
