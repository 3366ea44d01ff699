//! How one file holds its table: the syntax, where the rows start, and what each field is called.

use std::collections::HashSet;
use std::sync::Arc;

use dunnart_kernels::{self as kernels, Syntax};
use dunnart_vector::{Code, Result};

use super::detect::{Trial, Verdict, line_break};
use super::lines::Line;
use super::{CsvOptions, MAX_COLUMNS};
use crate::text::{Framing, MAX_RECORD_BYTES, Origin, Text, TextFile, check_encoding, count_lines};

const HEAD_BYTES: usize = 8 << 10;
const HEAD_LINES: usize = 8;
const UNCLOSED: &str = "has a quote that is never closed";

pub struct Layout {
    pub syntax: Syntax,
    pub has_header: bool,
    /// Whether the types of its fields show that the first line is a header.
    pub header_is_evident: bool,
    pub skipped_lines: u64,
    pub drops_empty_rows: bool,
    /// All that comes before the first row. Another file that starts so has the same layout.
    pub prefix: Vec<u8>,
    /// For each field. One with no name is no column, and has to be empty.
    pub names: Vec<Option<Arc<str>>>,
}

impl Framing for Layout {
    fn line_break(&self) -> u8 {
        self.syntax.line_break
    }

    fn whole_records(&self, bytes: &[u8]) -> usize {
        /// Enough for a quoted field or two.
        const LOOK_BACK: usize = 256;
        let line_break = self.syntax.line_break;
        let whole_lines = |bytes: &[u8]| memchr::memrchr(line_break, bytes).map_or(0, |at| at + 1);
        let lines = &bytes[..whole_lines(bytes)];
        let Some(last_quote) = self.syntax.quote.and_then(|quote| memchr::memrchr(quote, lines)) else {
            return lines.len();
        };
        // A line starts either a record or within quotes. If the last quote's line ends a record both ways, so do all
        // after it, and what comes before need not be looked at.
        let end = last_quote + 1 + memchr::memchr(line_break, &lines[last_quote..]).expect("the lines are whole");
        let near = &lines[whole_lines(&lines[..last_quote.saturating_sub(LOOK_BACK)])..end];
        let is_whole = |text: &[u8]| kernels::split(text, &self.syntax).whole == text.len();
        if is_whole(near) && is_whole(&[&lines[last_quote..=last_quote], near].concat()) {
            return lines.len();
        }
        kernels::split(lines, &self.syntax).whole
    }

    fn why_unfinished(&self) -> &'static str {
        UNCLOSED
    }
}

impl Layout {
    /// `head` is what has been read of `text` so far. The layout of a file with no lines has no fields.
    pub async fn detect(
        origin: &Origin,
        text: &mut Text,
        mut head: Vec<u8>,
        options: &CsvOptions,
    ) -> Result<Arc<Self>> {
        let mut wanted = HEAD_BYTES;
        loop {
            let is_all = text.extend(&mut head, wanted).await?;
            let is_last_try = is_all || head.len() > MAX_RECORD_BYTES;
            let line_break = line_break(&head);
            if is_all && head.last().is_some_and(|&last| last != line_break) {
                head.push(line_break);
            }
            if memchr::memchr_iter(0, &head[..head.len().min(64)]).count() * 4 > head.len().min(64) {
                let error = origin.error(Code::Conversion, 1, "the text is full of zero bytes");
                return Err(error.with_hint("if it is UTF-16, set `encoding` to 'utf-16le' or 'utf-16be'"));
            }
            let lines = memchr::memchr_iter(line_break, &head).take(options.skip.unwrap_or(0));
            let skipped = lines.last().map_or(0, |at| at + 1);
            let (stated, skipped) = match head[skipped..] {
                [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, b'\r', b'\n', ..] => {
                    (Some(separator), skipped + 7)
                }
                [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, b'\r' | b'\n', ..] => {
                    (Some(separator), skipped + 6)
                }
                _ => (None, skipped),
            };
            let trial = Trial::best(&head[skipped..], is_all, line_break, options.separator.or(stated), options);
            let line_at = |offset: usize| 1 + count_lines(&head[..skipped + offset], line_break);
            if let Some(line) = trial.lines.first().filter(|line| line.width() > MAX_COLUMNS) {
                let reason = format!("a row may have at most {MAX_COLUMNS} fields");
                return Err(origin.error(Code::LimitExceeded, line_at(line.span.start), &reason));
            }
            if trial.lines.len() < HEAD_LINES && !is_last_try {
                wanted = (4 * head.len()).min(MAX_RECORD_BYTES + 1);
                continue;
            }
            if trial.lines.is_empty() && !is_all {
                return Err(TextFile::too_long(origin, line_at(trial.start), UNCLOSED));
            }
            let verdict = trial.verdict(0);
            let has_header = has_header(&trial, verdict, options);
            let header = trial.lines.first().filter(|_| has_header);
            let start = skipped + header.map_or(trial.start, |header| header.span.end);
            let skipped_lines = line_at(header.map_or(trial.start, |header| header.span.start)) - 1;
            // A spreadsheet saves its empty rows as separators, just as a database does a row of nulls.
            let is_from_spreadsheet = text.packing.mark > 0
                || skipped_lines > 0
                || trial.syntax.separator == b';'
                || trial.lines.first().is_some_and(|first| head[..skipped + first.span.end].ends_with(b"\r\n"));
            let layout = Arc::new(Self {
                syntax: trial.syntax,
                has_header,
                header_is_evident: verdict == Verdict::Header,
                skipped_lines,
                drops_empty_rows: options.skip_empty_rows.unwrap_or(is_from_spreadsheet),
                prefix: head[..start].to_vec(),
                names: names(&trial, header, options),
            });
            check_encoding(&layout.prefix, &layout.file(origin, text), 1)?;
            if let Some(header) = header.filter(|header| header.is_faulty) {
                return Err(origin.error(
                    Code::CorruptFile,
                    line_at(header.span.start),
                    "a quote in the header is out of place",
                ));
            }
            if options.names.len() > layout.names.len() {
                let reason = format!("{} names are given for {} fields", options.names.len(), layout.names.len());
                return Err(origin.error(Code::InvalidArgument, layout.skipped_lines + 1, &reason));
            }
            return Ok(layout);
        }
    }

    /// Whether what was taken for its header may be a row of the table `before` it, as in a file that was split.
    pub fn may_continue(self: &Arc<Self>, before: &Arc<Self>) -> bool {
        let names =
            |layout: &Self| layout.names.iter().flatten().map(|name| name.to_lowercase()).collect::<HashSet<_>>();
        self.has_header
            && !self.header_is_evident
            && !Arc::ptr_eq(self, before)
            && self.names.len() == before.names.len()
            && names(self).is_disjoint(&names(before))
    }

    pub fn file(self: &Arc<Self>, origin: &Origin, text: &Text) -> TextFile {
        TextFile {
            origin: origin.clone(),
            packing: text.packing,
            framing: Arc::clone(self) as _,
            start: self.prefix.len(),
            first_line: 1 + count_lines(&self.prefix, self.syntax.line_break),
        }
    }
}

fn has_header(trial: &Trial, verdict: Verdict, options: &CsvOptions) -> bool {
    let Some(first) = trial.lines.first() else { return false };
    let given: HashSet<&[u8]> = options
        .names
        .iter()
        .chain(options.types.iter().filter_map(|(name, _)| name.as_ref()))
        .map(String::as_bytes)
        .collect();
    options.has_header.unwrap_or_else(|| {
        let has_given_name = (0..first.width()).any(|field| given.contains(&*first.text(field, &trial.syntax)));
        match verdict {
            Verdict::Header => true,
            Verdict::Data => has_given_name,
            Verdict::Unknown => has_given_name || options.names.is_empty() && !options.types_give_names,
        }
    })
}

fn names(trial: &Trial, header: Option<&Line>, options: &CsvOptions) -> Vec<Option<Arc<str>>> {
    let rows = &trial.lines[header.is_some().into()..];
    let mut given: Vec<&str> = options.names.iter().map(String::as_str).collect();
    if header.is_none() && options.types_give_names {
        given = options.types.iter().filter_map(|(name, _)| name.as_deref()).collect();
    }
    let has_spare_field = header.is_some() && !rows.is_empty() && rows.iter().all(|row| trial.has_spare_field(row));
    let width = match options.null_padding {
        _ if trial.lines.is_empty() => given.len(),
        true => trial.lines.iter().map(Line::width).max().unwrap_or(0).max(given.len()),
        false => trial.width() + usize::from(has_spare_field),
    };
    let mut taken = HashSet::new();
    let name = |field: usize| {
        let written =
            header.map(|header| String::from_utf8_lossy(header.text(field, &trial.syntax).trim_ascii()).into_owned());
        let name = given.get(field).map(|name| (*name).to_owned()).or(written.filter(|name| !name.is_empty()));
        let is_empty = || rows.iter().all(|row| row.fields.get(field).is_none_or(|text| text.trim_ascii().is_empty()));
        if name.is_none() && (header.is_some() || !given.is_empty()) && is_empty() {
            return None;
        }
        let name = name.unwrap_or_else(|| format!("column{field}"));
        // A second try starts from the field's own number, so that many equal names do not take quadratic time.
        let numbered = [1].into_iter().chain(field..).map(|number| format!("{name}_{number}"));
        [name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.to_lowercase())).map(Into::into)
    };
    (0..width).map(name).collect()
}
