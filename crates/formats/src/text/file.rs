//! A text whose layout is known, and the chunks that it is cut into.

use std::sync::Arc;

use dunnart_vector::{Buffer, Code, Error, Result};

use super::origin::{Origin, Packing};

pub const MAX_RECORD_BYTES: usize = 32 << 20;

/// Where the records of a format end.
pub trait Framing: Send + Sync {
    /// The byte that lines are counted by. It is added to a text that does not end with it.
    fn line_break(&self) -> u8;

    /// The length of the whole records in `bytes`, which start with a record.
    fn whole_records(&self, bytes: &[u8]) -> usize;

    /// Where the first record that starts within `bytes` is likely to.
    fn likely_border(&self, bytes: &[u8]) -> Option<usize> {
        memchr::memchr(self.line_break(), bytes).map(|at| at + 1)
    }

    /// Whether the last chunk takes all that is left, whole or not, for the parser to judge.
    fn checks_its_end(&self) -> bool {
        false
    }

    /// Why a record may never end: it completes "the record that starts here ...".
    fn why_unfinished(&self) -> &'static str;
}

/// A text whose start has been looked at.
#[derive(Clone)]
pub struct TextFile {
    pub origin: Origin,
    pub packing: Packing,
    pub framing: Arc<dyn Framing>,
    /// Where in the text the records start, and the number of that line.
    pub start: usize,
    pub first_line: u64,
}

impl TextFile {
    /// The bytes from the first record on, where they can be read in any order.
    pub(super) fn plain_bytes(&self) -> Option<u64> {
        let Origin::Stored(_, entry) = &self.origin else { return None };
        self.packing.is_plain().then(|| entry.version.size.saturating_sub((self.packing.mark + self.start) as u64))
    }

    /// Says something of the line that an `offset` within one of its chunks is on.
    pub fn remark(&self, chunk: &TextChunk, offset: usize, text: &str) -> String {
        format!("{}:{}: {text}", self.origin.name(), chunk.line_at(offset, self.framing.line_break()))
    }

    pub fn too_long(origin: &Origin, line: u64, why: &str) -> Error {
        let reason = format!("the record that starts here is longer than {} MiB, or {why}", MAX_RECORD_BYTES >> 20);
        origin.error(Code::LimitExceeded, line, &reason)
    }
}

/// Whole records, in valid UTF-8. There may be none.
pub struct TextChunk {
    /// A position among all the table's files.
    pub file: usize,
    pub bytes: Buffer<u8>,
    pub first_line: u64,
    /// How many bytes the file's chunks before it have.
    pub offset: u64,
    pub is_last: bool,
}

impl TextChunk {
    pub fn line_at(&self, offset: usize, line_break: u8) -> u64 {
        self.first_line + count_lines(&self.bytes[..offset], line_break)
    }
}

pub fn count_lines(bytes: &[u8], line_break: u8) -> u64 {
    bytecount::count(bytes, line_break) as u64
}

/// Fails at the first line that is not UTF-8.
pub fn check_encoding(bytes: &[u8], file: &TextFile, first_line: u64) -> Result<()> {
    let Err(fault) = simdutf8::compat::from_utf8(bytes) else { return Ok(()) };
    let line = first_line + count_lines(&bytes[..fault.valid_up_to()], file.framing.line_break());
    let error = file.origin.error(Code::Conversion, line, &format!("the text is not {}", file.packing.encoding.name()));
    Err(error.with_hint("set `encoding` to that of the file, such as 'windows-1252'"))
}
