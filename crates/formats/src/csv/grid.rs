//! Where each field of a chunk lies, and the text of chosen cells.

use std::borrow::Cow;
use std::ops::Range;

use dunnart_kernels::{self as kernels, Syntax};
use dunnart_vector::{Budget, Buffer, Mask, Reservation, Result, Rows, Spans, Strings, StringsBuilder, Vector};

use super::CsvOptions;
use super::layout::Layout;
use super::lines::{unescaped, within_quotes};
use crate::text::{Flaw, excerpt};

pub struct Grid {
    bytes: Buffer<u8>,
    syntax: Syntax,
    width: usize,
    /// Where each field ends.
    ends: Vec<u32>,
    /// For each row, the place of its first field in `ends`, and where that starts.
    firsts: Vec<u32>,
    starts: Vec<u32>,
    /// The place of each row's last field, if any row lacks some.
    lasts: Vec<u32>,
    has_quotes: bool,
    has_escapes: bool,
    /// Where the first line of nothing but separators starts, whether or not it is a row.
    pub first_empty: Option<usize>,
    _memory: Reservation,
}

impl Grid {
    /// `bytes` are whole records. Those that are flawed are left out, and unless that is allowed, all after the first.
    pub fn new(bytes: Buffer<u8>, layout: &Layout, options: &CsvOptions, budget: &Budget) -> Result<(Self, Vec<Flaw>)> {
        let (syntax, width) = (layout.syntax, layout.names.len());
        let split = kernels::split(&bytes, &syntax);
        let _memory =
            budget.reserve("the fields of a file", 4 * kernels::count_ones(&split.ends) + 12 * split.records)?;
        let (ends, has_quotes, has_escapes) = (kernels::positions(&split.ends), split.has_quotes, split.has_escapes);
        let (firsts, starts, lasts) = Default::default();
        let mut grid = Self {
            bytes,
            syntax,
            width,
            ends,
            firsts,
            starts,
            lasts,
            has_quotes,
            has_escapes,
            first_empty: None,
            _memory,
        };
        let needs_a_look =
            !split.faults.is_empty() || syntax.comment.is_some() || options.skip_empty_rows == Some(true);
        if !needs_a_look && grid.take_as_regular(split.records, layout) {
            return Ok((grid, Vec::new()));
        }
        let flaws = grid.take_singly(&split.faults, layout, options);
        Ok((grid, flaws))
    }

    /// Whether every record is a row, as nearly always.
    fn take_as_regular(&mut self, records: usize, layout: &Layout) -> bool {
        if self.width == 0 || self.ends.len() != records * self.width {
            return false;
        }
        let (width, line_break) = (self.width as u32, self.syntax.line_break);
        self.firsts = (0..records as u32).map(|row| row * width).collect();
        let ends = kernels::gather(self.ends.get(self.width - 1..).unwrap_or_default(), &self.firsts);
        self.starts = [&[0], &kernels::map(&ends, |end| end + 1)[..]].concat();
        self.starts.pop();
        let others = kernels::test(&kernels::gather(&self.bytes, &ends), move |byte| byte != line_break);
        let short =
            kernels::positions(&kernels::test_pairs(&self.starts, &ends, move |start, end| end - start <= width));
        let line = |&row: &u32| self.starts[row as usize] as usize..ends[row as usize] as usize;
        let is_regular = kernels::count_ones(&others) == 0 && !short.iter().any(|row| self.is_empty_row(line(row)));
        let is_empty = |field: usize| {
            let spans = self.spans(field, &self.firsts, &self.starts);
            spans.0 == spans.1
        };
        is_regular && (0..self.width).filter(|&field| layout.names[field].is_none()).all(is_empty)
    }

    /// In a file of one column, a blank line is a null.
    fn is_empty_row(&self, line: Range<usize>) -> bool {
        self.width > 1 && self.bytes[line].iter().all(|&byte| byte == self.syntax.separator || byte == b'\r')
    }

    fn take_singly(&mut self, mut faults: &[u32], layout: &Layout, options: &CsvOptions) -> Vec<Flaw> {
        let (bytes, width, mut flaws) = (&self.bytes[..], self.width, Vec::new());
        let unnamed: Vec<usize> = (0..width).filter(|&field| layout.names[field].is_none()).collect();
        let needed = layout.names.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let (mut first, mut start, mut has_short_rows) = (0, 0, false);
        (self.firsts, self.starts) = Default::default();
        for ends in self.ends.split_inclusive(|&end| bytes[end as usize] == self.syntax.line_break) {
            let (found, end) = (ends.len(), ends[ends.len() - 1] as usize);
            let (place, offset) = (first, start);
            (first, start) = (first + found, end + 1);
            let field = |at: usize| {
                bytes[if at == 0 { offset } else { ends[at - 1] as usize + 1 }..ends[at] as usize].trim_ascii()
            };
            let is_faulty = faults.first().is_some_and(|&fault| fault as usize <= end);
            faults = &faults[faults.iter().take_while(|&&fault| fault as usize <= end).count()..];
            let is_ragged = found > width || found < needed && !options.null_padding;
            let may_be_empty = is_ragged || found == 1 && width != 1 || options.skip_empty_rows == Some(true);
            if Some(bytes[offset]) == self.syntax.comment || may_be_empty && (0..found).all(|at| field(at).is_empty()) {
                continue;
            }
            if self.is_empty_row(offset..end) {
                self.first_empty.get_or_insert(offset);
                if layout.drops_empty_rows {
                    continue;
                }
            }
            let stray = unnamed.iter().copied().find(|&at| at < found && !field(at).is_empty());
            let reason = match stray {
                _ if is_faulty => "text follows a closing quote".into(),
                _ if is_ragged => {
                    format!("expected {} fields, but found {found}", if found > width { width } else { needed })
                }
                Some(at) => format!("field {} has no column, but holds {}", at + 1, excerpt(field(at))),
                None => {
                    self.starts.push(offset as u32);
                    self.firsts.push(place as u32);
                    self.lasts.push(first as u32 - 1);
                    has_short_rows |= found < width;
                    continue;
                }
            };
            flaws.push(Flaw { offset, reason });
            if !options.ignore_errors {
                break;
            }
        }
        if !has_short_rows {
            self.lasts = Vec::new();
        }
        flaws
    }

    pub fn rows(&self) -> usize {
        self.firsts.len()
    }

    /// Where a row starts in the chunk.
    pub fn offset(&self, row: usize) -> usize {
        self.starts[row] as usize
    }

    pub fn keep(&mut self, rows: &Mask) {
        self.firsts = kernels::compress(&self.firsts, rows.words());
        self.starts = kernels::compress(&self.starts, rows.words());
        if !self.lasts.is_empty() {
            self.lasts = kernels::compress(&self.lasts, rows.words());
        }
    }

    /// The text of a field in some rows, as spans of the chunk unless one has escapes. Only what is unquoted is null.
    /// A cell that is merely empty is made null only if `is_text`, as parsing does that anyway.
    pub fn cells(
        &self,
        field: usize,
        range: Range<usize>,
        rows: Rows<'_>,
        nulls: &[String],
        is_text: bool,
    ) -> Result<Vector> {
        let row_starts = if field == 0 { chosen(&self.starts[range.clone()], rows) } else { Cow::default() };
        let firsts = chosen(&self.firsts[range.clone()], rows);
        let (mut starts, mut ends) = if self.lasts.is_empty() {
            self.spans(field, &firsts, &row_starts)
        } else {
            self.spans_of_short_rows(field, &firsts, &chosen(&self.lasts[range], rows), &row_starts)
        };
        let bytes = &self.bytes[..];
        if self.syntax.padded {
            for (start, end) in starts.iter_mut().zip(&mut ends) {
                let text = bytes[*start as usize..*end as usize].trim_ascii_start();
                *start = *end - text.len() as u32;
                *end = *start + text.trim_ascii_end().len() as u32;
            }
        }
        let is_value = |row: usize| {
            let text = &bytes[starts[row] as usize..ends[row] as usize];
            !text.is_empty() && nulls.iter().all(|null| null.as_bytes() != text)
        };
        let valid = match nulls {
            [] => is_text
                .then(|| Mask::from_words(kernels::test_pairs(&starts, &ends, |start, end| start < end), ends.len())),
            _ => Some(Mask::from_fn(ends.len(), is_value)),
        };
        Ok(Vector::from(self.unquoted(starts, ends)?).and_valid(valid))
    }

    fn spans(&self, field: usize, firsts: &[u32], row_starts: &[u32]) -> (Vec<u32>, Vec<u32>) {
        if firsts.is_empty() {
            return Default::default();
        }
        let (starts, mut ends) = match field.checked_sub(1) {
            Some(before) => {
                let marks = kernels::gather_pairs(&self.ends[before..], firsts);
                (kernels::map(&marks, |[before, _]| before + 1), kernels::map(&marks, |[_, end]| end))
            }
            None => (row_starts.to_vec(), kernels::gather(&self.ends, firsts)),
        };
        if field + 1 == self.width {
            let bytes = &self.bytes[..];
            for (end, &start) in ends.iter_mut().zip(&starts) {
                *end -= u32::from(*end > start && bytes[*end as usize - 1] == b'\r');
            }
        }
        (starts, ends)
    }

    /// A field that a row lacks is empty.
    fn spans_of_short_rows(
        &self,
        field: usize,
        firsts: &[u32],
        lasts: &[u32],
        row_starts: &[u32],
    ) -> (Vec<u32>, Vec<u32>) {
        let span = |(row, (&first, &last)): (usize, (&u32, &u32))| {
            let (place, last) = (first as usize + field, last as usize);
            if place > last {
                return (self.ends[last], self.ends[last]);
            }
            let (start, end) = (if field == 0 { row_starts[row] } else { self.ends[place - 1] + 1 }, self.ends[place]);
            (start, end - u32::from(place == last && self.bytes[start as usize..end as usize].ends_with(b"\r")))
        };
        firsts.iter().zip(lasts).enumerate().map(span).unzip()
    }

    fn unquoted(&self, mut starts: Vec<u32>, mut ends: Vec<u32>) -> Result<Strings> {
        let (bytes, mut quoted) = (&self.bytes[..], Vec::new());
        // Most columns of a file with quotes have none. An empty field has its end for its first byte.
        if self.has_quotes && self.syntax.quote.is_some_and(|quote| kernels::gather(bytes, &starts).contains(&quote)) {
            for (row, (start, end)) in starts.iter_mut().zip(&mut ends).enumerate() {
                let Some(inner) = within_quotes(&bytes[*start as usize..*end as usize], &self.syntax) else { continue };
                (*start, *end) = (*start + inner.start as u32, *start + inner.end as u32);
                if self.has_escapes {
                    quoted.push(row);
                }
            }
        }
        let strings = Strings::new(Spans::new(starts, ends), self.bytes.clone());
        if quoted.iter().all(|&row| unescaped(strings.get(row), &self.syntax).len() == strings.get(row).len()) {
            return Ok(strings);
        }
        let mut copies = StringsBuilder::with_capacity(strings.len(), strings.spans.total());
        let mut quoted = quoted.into_iter().peekable();
        for (row, text) in strings.iter().enumerate() {
            copies.push(&if quoted.next_if_eq(&row).is_some() { unescaped(text, &self.syntax) } else { text.into() });
        }
        copies.finish()
    }
}

fn chosen<'a>(all: &'a [u32], rows: Rows<'_>) -> Cow<'a, [u32]> {
    match rows {
        Rows::All => all.into(),
        Rows::Masked(mask) => kernels::compress(all, mask.words()).into(),
        Rows::Listed(positions) => kernels::gather(all, positions).into(),
    }
}
