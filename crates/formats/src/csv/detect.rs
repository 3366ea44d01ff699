//! Works out the syntax of a file, and where its table starts, by trying the usual ones on its first lines.

use std::cmp::Reverse;

use dunnart_kernels::Syntax;

use super::CsvOptions;
use super::lines::{Line, within_quotes};
use crate::text::Guess;

/// Of two that fit equally well the later wins, as it is less likely to be part of the data.
const SEPARATORS: [u8; 4] = *b",|;\t";

/// How much of a table is compared with its first line.
const ROWS_SEEN: usize = 16;
const COLUMNS_SEEN: usize = 128;

/// The first lines of a file under one syntax.
pub struct Trial<'a> {
    pub syntax: Syntax,
    /// From the table's first line on, and less those that are blank.
    pub lines: Vec<Line<'a>>,
    /// Where what stands above the table ends.
    pub start: usize,
    options: &'a CsvOptions,
}

/// What the types of its fields say of a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Header,
    Data,
    /// All is text.
    Unknown,
}

pub fn line_break(head: &[u8]) -> u8 {
    let lone_returns = memchr::memchr_iter(b'\r', head).filter(|at| head.get(at + 1) != Some(&b'\n')).count();
    let ends_first = memchr::memchr2(b'\r', b'\n', head).is_some_and(|at| head[at] == b'\r');
    let has_pairs = || memchr::memmem::find(head, b"\r\n").is_some();
    if lone_returns > 0 && ends_first && !has_pairs() { b'\r' } else { b'\n' }
}

impl<'a> Trial<'a> {
    pub fn best(head: &'a [u8], is_all: bool, line_break: u8, separator: Option<u8>, options: &'a CsvOptions) -> Self {
        let has = |byte: u8| memchr::memchr(byte, head).is_some();
        let attempt = |separator: u8| {
            let (quote, escape) = (options.quote.unwrap_or(Some(b'"')), options.escape.flatten());
            let escape = escape.filter(|&escape| Some(escape) != quote);
            let syntax = Syntax { separator, line_break, quote, escape, comment: options.comment, padded: false };
            let run = |syntax| Self::padded_if_need_be(head, is_all, syntax, options);
            let mut others = Vec::new();
            if options.escape.is_none() && memchr::memmem::find(head, b"\\\"").is_some() {
                others.push(Syntax { escape: Some(b'\\'), ..syntax });
            }
            // Only tab-separated text commonly has no quoting. Elsewhere a stray quote is a fault to report.
            if options.quote.is_none() && separator == b'\t' && has(b'"') {
                others.push(Syntax { quote: None, ..syntax });
            }
            let single = (options.quote.is_none() && has(b'\'')).then(|| run(Syntax { quote: Some(b'\''), ..syntax }));
            let trials = others.into_iter().map(run).chain(single.filter(Self::uses_quotes));
            trials.fold(run(syntax), |best, trial| {
                let is_quoted_alone = trial.syntax.quote == Some(b'\'') && !best.uses_quotes();
                if trial.fit() > best.fit() || is_quoted_alone && trial.fit() == best.fit() { trial } else { best }
            })
        };
        if let Some(separator) = separator {
            return attempt(separator);
        }
        let trials = SEPARATORS.into_iter().filter(|&separator| has(separator)).map(attempt);
        let mut trials: Vec<_> = trials.filter(|trial| trial.width() > 1).collect();
        let best = trials.iter().map(Self::fit).max();
        trials.retain(|trial| Some(trial.fit()) == best);
        if trials.len() > 1 {
            let typed_share = |trial: &Self| 100 * trial.typed_columns() / trial.width().min(COLUMNS_SEEN);
            trials.sort_by_cached_key(|trial| (Reverse(trial.start), typed_share(trial)));
        }
        trials.pop().unwrap_or_else(|| attempt(b','))
    }

    fn padded_if_need_be(head: &'a [u8], is_all: bool, syntax: Syntax, options: &'a CsvOptions) -> Self {
        let run = |padded| Self::new(head, is_all, Syntax { padded, ..syntax }, options);
        let trial = run(options.trim == Some(true));
        if options.trim.is_none() && syntax.separator != b' ' && trial.is_padded() { run(true) } else { trial }
    }

    fn new(head: &'a [u8], is_all: bool, syntax: Syntax, options: &'a CsvOptions) -> Self {
        let mut trial = Self { syntax, lines: Line::first(head, is_all, &syntax), start: 0, options };
        let above = if options.skip.is_some() { 0 } else { trial.title_lines() };
        let above = above + trial.lines[above..].iter().take_while(|line| line.is_blank()).count();
        trial.start = trial.lines.drain(..above).next_back().map_or(0, |last| last.span.end);
        trial.lines.retain(|line| !line.is_blank());
        trial
    }

    pub fn width(&self) -> usize {
        self.lines.first().map_or(0, Line::width)
    }

    /// The share of the lines, in thousandths, that are as wide as the first and soundly quoted.
    fn fit(&self) -> usize {
        let fits = |line: &&Line| !line.is_faulty && (line.width() == self.width() || self.has_spare_field(line));
        1000 * self.lines.iter().filter(fits).count() / self.lines.len().max(1)
    }

    /// Whether a line ends in a separator that the first does not.
    pub fn has_spare_field(&self, line: &Line) -> bool {
        line.width() == self.width() + 1 && line.fields[self.width()].trim_ascii().is_empty()
    }

    /// Whether most lines have a quoted field, and none a faulty one.
    fn uses_quotes(&self) -> bool {
        let is_quoted = |field: &&[u8]| field.trim_ascii().first().copied() == self.syntax.quote;
        let quoted = self.lines.iter().filter(|line| line.fields.iter().any(is_quoted)).count();
        2 * quoted >= self.lines.len().max(1) && !self.lines.iter().any(|line| line.is_faulty)
    }

    /// Whether spaces were put around fields to make them easier to read: in the first line, and in most others.
    fn is_padded(&self) -> bool {
        let is_padded = |line: &&Line| line.fields.iter().any(|field| field.starts_with(b" ") || field.ends_with(b" "));
        let count = self.lines.iter().filter(is_padded).count();
        let is_enough =
            count == self.lines.len() || 3 * count >= 2 * self.lines.len() && self.verdict(0) != Verdict::Data;
        self.lines.first().filter(is_padded).is_some() && is_enough
    }

    /// How many lines stand above the table. Only a header can show that they are no part of it.
    fn title_lines(&self) -> usize {
        let filled: Vec<usize> = self.lines.iter().map(|line| line.filled(&self.syntax)).collect();
        let empty = filled.iter().take_while(|&&count| count == 0).count();
        let widths = || self.lines.iter().zip(&filled).filter(|(_, filled)| **filled > 0).map(|(line, _)| line.width());
        let Some(width) = widths().max_by_key(|&width| (widths().filter(|&own| own == width).count(), width)) else {
            return 0;
        };
        // With no header, a row of nulls is a row.
        let untitled =
            if self.options.has_header != Some(false) && self.verdict(empty) != Verdict::Data { empty } else { 0 };
        let fullest =
            self.lines.iter().zip(&filled).filter(|(line, _)| line.width() == width).map(|(_, &count)| count).max();
        let fullest = fullest.unwrap_or(0);
        // A header may leave one column unnamed, such as that of row numbers, and may lack a last separator.
        let is_full = |at: &usize| {
            let is_wide =
                self.lines[*at].width() == width || self.lines[*at].width() + 1 == width && filled[*at] >= fullest;
            is_wide && (filled[*at] >= fullest || filled[*at] > 1 && 2 * filled[*at] > fullest)
        };
        let Some(header) = (0..filled.len()).find(is_full).filter(|&header| header > empty) else { return untitled };
        let is_set_apart = filled[header - 1] == 0;
        let is_terse = fullest > 2 && filled[..header].iter().all(|&count| count <= 1);
        let is_title = match self.verdict(header) {
            _ if self.options.has_header == Some(false) => false,
            Verdict::Header => is_set_apart || filled[..header].iter().all(|&count| count < fullest),
            Verdict::Unknown => is_set_apart || is_terse,
            Verdict::Data => false,
        };
        if is_title { header } else { untitled }
    }

    /// What the lines after the one numbered `first` hold in each column.
    fn guesses(&self, first: usize) -> impl Iterator<Item = Guess> {
        let width = self.lines.get(first).map_or(0, Line::width);
        (0..width.min(COLUMNS_SEEN)).map(move |field| {
            let below = self.lines[first + 1..].iter().filter(|line| line.width() >= width).take(ROWS_SEEN);
            below.fold(Guess::OPEN, |guess, line| self.seen(guess, line, field))
        })
    }

    fn seen(&self, guess: Guess, line: &Line, field: usize) -> Guess {
        let text = line.text(field, &self.syntax);
        let is_null = self.options.null_values.iter().any(|null| null.as_bytes() == &*text);
        if is_null { guess } else { guess.with(&text, &self.options.spelling) }
    }

    fn typed_columns(&self) -> usize {
        self.guesses(0).filter(|&guess| guess != Guess::TEXT).count()
    }

    fn below(&self, at: usize) -> impl Iterator<Item = &Line<'a>> {
        self.lines[at + 1..].iter().take(ROWS_SEEN)
    }

    /// Whether a line has words and then years in a row, as in `country,2023,2024`, with no such years below it.
    fn names_years(&self, at: usize) -> bool {
        let year = |line: &Line, field: usize| {
            let text = line.text(field, &self.syntax);
            str::from_utf8(&text).ok()?.parse::<i16>().ok().filter(|year| (1800..=2200).contains(year))
        };
        let line = &self.lines[at];
        let years = (0..line.width().min(COLUMNS_SEEN)).filter_map(|field| Some((field, year(line, field)?)));
        let (fields, years): (Vec<_>, Vec<_>) = years.unzip();
        let steps = |sign: i16| years.windows(2).all(|pair| (1..=10).contains(&(sign * (pair[1] - pair[0]))));
        let is_like = |other: &Line| fields.iter().all(|&field| year(other, field).is_some());
        let has_other_values = || {
            let is_value = |field| self.seen(Guess::OPEN, line, field) != Guess::TEXT;
            (0..fields[0]).any(|field| is_value(field) && !line.text(field, &self.syntax).is_empty())
        };
        years.len() > 1 && (steps(1) || steps(-1)) && !self.below(at).any(is_like) && !has_other_values()
    }

    /// Whether a field has quotes that it does not need, and those below it have none. We write a name such as `1` so.
    fn is_marked_as_name(&self, at: usize, field: usize) -> bool {
        let is_quoted =
            |line: &Line| line.fields.get(field).and_then(|text| within_quotes(text, &self.syntax)).is_some();
        let line = &self.lines[at];
        is_quoted(line)
            && !line.fields[field].iter().any(|byte| SEPARATORS.contains(byte))
            && self.below(at).next().is_some()
            && !self.below(at).any(is_quoted)
    }

    pub fn verdict(&self, at: usize) -> Verdict {
        let Some(line) = self.lines.get(at) else { return Verdict::Unknown };
        if self.names_years(at) {
            return Verdict::Header;
        }
        let (mut has_like, mut has_words, mut has_values) = (false, false, false);
        for (field, below) in self.guesses(at).enumerate() {
            let own = self.seen(Guess::OPEN, line, field);
            if own == Guess::OPEN {
                continue;
            }
            let is_word = own == Guess::TEXT && !line.text(field, &self.syntax).iter().all(u8::is_ascii_digit);
            let is_typed = below != Guess::OPEN && below != Guess::TEXT;
            if is_typed && is_word || !is_word && self.is_marked_as_name(at, field) {
                return Verdict::Header;
            }
            has_like |= is_typed && own.and(below) != Guess::TEXT;
            (has_words, has_values) = (has_words || is_word, has_values || !is_word);
        }
        let is_alone = at + 1 == self.lines.len();
        if has_like || has_values && (!has_words || is_alone) { Verdict::Data } else { Verdict::Unknown }
    }
}
