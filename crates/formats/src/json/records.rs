//! Walks the records of a chunk, and says what is wrong with those that are not JSON.

use dunnart_vector::{Budget, Code, Error, Result, Spans};

use super::JsonLayout;
use super::fault::{Expected, Fault, Scanned};
use super::scanner::{Document, Kind, MAX_NESTING, Scanner};
use crate::text::{Flaw, Origin, TextChunk, excerpt};

/// Files that were joined keep their byte order marks.
const MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Records {
    pub document: Document,
    layout: JsonLayout,
    is_last: bool,
}

impl Records {
    pub fn new(chunk: &TextChunk, layout: JsonLayout, budget: &Budget) -> Result<Self> {
        let document = Document::new(chunk.bytes.clone(), layout != JsonLayout::Lines, budget)?;
        Ok(Self { document, layout, is_last: chunk.is_last })
    }

    /// Calls `pass` at the start of each record from `at` on. It checks the record, and gives its end.
    #[inline]
    pub fn walk(&self, mut at: usize, mut pass: impl FnMut(usize) -> Scanned) -> Scanned<()> {
        let scanner = self.document.scanner();
        let (len, is_array) = (scanner.bytes.len(), self.layout == JsonLayout::Array);
        loop {
            at = scanner.space(at);
            match scanner.byte(at) {
                _ if at == len => return if is_array && self.is_last { Expected::Value.at(at) } else { Ok(()) },
                b'\n' => at += 1,
                0xef if scanner.bytes[at..].starts_with(MARK) => at += MARK.len(),
                b']' if is_array => {
                    let end = scanner.space(at + 1);
                    return if end == len && self.is_last { Ok(()) } else { Expected::End.at(end) };
                }
                _ if is_array => {
                    at = scanner.space(pass(at)?);
                    match scanner.byte(at) {
                        b',' => at += 1,
                        b']' => {}
                        _ => return Expected::NextElement.at(at),
                    }
                }
                first => {
                    at = pass(at)?;
                    if !matches!(first, b'{' | b'[') && at < len && !scanner.byte(at).is_ascii_whitespace() {
                        return Expected::End.at(at);
                    }
                }
            }
        }
    }

    /// The good records, and the faults of the others in order. A bad line is left out whole. In the other layouts
    /// nothing tells where to go on after malformed text, so the fault that stopped the walk is given apart.
    pub fn sift(&self, only_objects: bool) -> (Spans, Vec<Fault>, Option<Fault>) {
        let scanner = self.document.scanner();
        let (mut starts, mut ends, mut faults) = (Vec::new(), Vec::new(), Vec::<Fault>::new());
        let mut from = 0;
        let fatal = loop {
            let walked = self.walk(from, |at| {
                let end = scanner.value(at, 0)?;
                if only_objects && !matches!(Kind::of(scanner.byte(at)), Kind::Object | Kind::Null) {
                    faults.push(Fault { at, expected: Expected::Object });
                } else {
                    starts.push(at as u32);
                    ends.push(end as u32);
                }
                Ok(end)
            });
            let fault = match walked {
                Err(fault) if self.layout == JsonLayout::Lines => fault,
                walked => break walked.err(),
            };
            let (before, after) = scanner.bytes.split_at(fault.at);
            let line = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
            starts.truncate(starts.partition_point(|&start| (start as usize) < line));
            ends.truncate(starts.len());
            faults.truncate(faults.partition_point(|earlier| earlier.at < line));
            faults.push(fault);
            from = fault.at + memchr::memchr(b'\n', after).unwrap_or(after.len());
        };
        (Spans::new(starts, ends), faults, fatal)
    }

    pub fn flaw(&self, fault: Fault) -> Flaw {
        // What ends too soon is at fault on its last line.
        let text = &self.document.bytes;
        let offset = if fault.at == text.len() { text.trim_ascii_end().len() } else { fault.at };
        let reason = match fault.expected {
            Expected::LessNesting => format!("the JSON is nested more than {MAX_NESTING} levels deep"),
            expected => {
                let what = if expected == Expected::Object { "" } else { "malformed JSON: " };
                format!("{what}expected {}, but found {}", expected.name(), found(&self.document.scanner(), fault.at))
            }
        };
        Flaw { offset, reason }
    }

    pub fn error(&self, fault: Fault, chunk: &TextChunk, origin: &Origin) -> Error {
        let Flaw { offset, reason } = self.flaw(fault);
        let error = |code| origin.error(code, chunk.line_at(offset, b'\n'), &reason);
        match (fault.expected, self.layout) {
            (Expected::LessNesting, _) => error(Code::LimitExceeded),
            (Expected::Object, _) => error(Code::Conversion)
                .with_hint("set `records` to false to read each as one value, or drop such rows with `ignoreErrors`"),
            (_, JsonLayout::Lines) => error(Code::CorruptFile).with_hint(
                "each line is taken to be a record: set `format` to 'unstructured' if records span lines, or drop bad \
                 lines with `ignoreErrors`",
            ),
            (Expected::End, JsonLayout::Array) => error(Code::CorruptFile)
                .with_hint("the file is taken to be one array: set `format` to 'unstructured' if it holds several"),
            _ => error(Code::CorruptFile),
        }
    }
}

fn found(scanner: &Scanner, at: usize) -> String {
    const MOST_BYTES: usize = 100;
    let rest = &scanner.bytes[at..scanner.bytes.len().min(at + MOST_BYTES)];
    match rest {
        [] => "the end of the text".into(),
        [b'\n', ..] | [b'\r', b'\n', ..] => "the end of the line".into(),
        _ => excerpt(rest.split(|&byte| byte == b'\n').next().unwrap_or_default()),
    }
}

pub fn not_an_array(origin: &Origin) -> Error {
    origin.error(Code::CorruptFile, 1, "the text does not start with '['").with_hint("leave `format` out")
}
