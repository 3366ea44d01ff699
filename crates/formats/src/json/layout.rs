//! How a file sets its records apart, and so where it may be cut.

use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Budget, Result};

use super::scanner::{Document, Scanner};
use crate::text::{Framing, Origin, Text, TextFile, count_lines};

/// The layout is told from so much of a file.
const HEAD_BYTES: usize = 16 << 10;
const MOST_BORDER_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonLayout {
    /// No record has a line break.
    Lines,
    /// The file is one array, whose elements are the records.
    Array,
    /// Records follow one another, with any space within and between them.
    Concatenated,
}

pub struct Frames {
    layout: JsonLayout,
    /// The last byte of the first record and the first few of the second. Other borders are likely to look the same.
    border: Vec<u8>,
}

impl Frames {
    pub async fn detect(
        origin: &Origin,
        mut text: Text,
        given: Option<JsonLayout>,
        budget: &Budget,
    ) -> Result<(TextFile, JsonLayout)> {
        let mut head = Vec::new();
        text.extend(&mut head, HEAD_BYTES).await?;
        head.truncate(HEAD_BYTES);
        let head = Document::new(head.into(), true, budget)?;
        let scanner = head.scanner();
        let first = scanner.space(0);
        let given = given.filter(|&given| given != JsonLayout::Array || first < scanner.bytes.len());
        let layout = given.unwrap_or_else(|| layout_of(&scanner, first));
        let start = match (layout, scanner.bytes.get(first)) {
            (JsonLayout::Array, Some(b'[')) => first + 1,
            (JsonLayout::Array, _) => return Err(super::records::not_an_array(origin)),
            _ => 0,
        };
        let border = || {
            let end = scanner.value(scanner.space(start), 0).ok()?;
            let last = if layout == JsonLayout::Array { scanner.space(end) } else { end - 1 };
            let bytes = scanner.bytes[last..].iter().take(MOST_BORDER_BYTES);
            Some(bytes.take_while(|&&byte| byte != b':').copied().collect())
        };
        let framing = Arc::new(Self { layout, border: border().unwrap_or_default() });
        let first_line = 1 + count_lines(&scanner.bytes[..start], b'\n');
        Ok((TextFile { origin: origin.clone(), packing: text.packing, framing, start, first_line }, layout))
    }
}

fn layout_of(scanner: &Scanner, first: usize) -> JsonLayout {
    let bytes = scanner.bytes;
    let is_followed = |end| scanner.space(end) < bytes.len();
    if scanner.byte(first) == b'[' && !scanner.value(first, 0).is_ok_and(is_followed) {
        return JsonLayout::Array;
    }
    let mut at = first;
    while let Ok(end) = scanner.value(at, 0) {
        let next = scanner.space(end);
        let shares_line = scanner.byte(next) == b'{' && !bytes[end..next].contains(&b'\n');
        if shares_line || bytes[at..end].contains(&b'\n') {
            return JsonLayout::Concatenated;
        }
        at = next;
    }
    // The value here is malformed, or cut off by the end of the head. After a bad line, the next starts a record.
    let reach = scanner.value(at, 0).unwrap_or_else(|fault| fault.at).min(bytes.len());
    let mut breaks = memchr::memchr_iter(b'\n', &bytes[at..reach]).map(|found| at + found);
    let goes_on = at == first && breaks.any(|found| found + 1 < reach && !b"{\r\n".contains(&bytes[found + 1]));
    if goes_on { JsonLayout::Concatenated } else { JsonLayout::Lines }
}

impl Framing for Frames {
    fn line_break(&self) -> u8 {
        b'\n'
    }

    fn whole_records(&self, bytes: &[u8]) -> usize {
        match self.layout {
            JsonLayout::Lines => memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1),
            JsonLayout::Array => last_at_top(bytes, &kernels::test(bytes, |byte| byte == b',')),
            JsonLayout::Concatenated => {
                last_at_top(bytes, &kernels::test(bytes, |byte| (byte | 0x20 == b'}') | (byte == b'\n')))
            }
        }
    }

    fn likely_border(&self, bytes: &[u8]) -> Option<usize> {
        let border = if self.layout == JsonLayout::Lines { b"\n" } else { &self.border[..] };
        memchr::memmem::find(bytes, border).filter(|_| !border.is_empty()).map(|at| at + 1)
    }

    fn checks_its_end(&self) -> bool {
        true
    }

    fn why_unfinished(&self) -> &'static str {
        if self.layout == JsonLayout::Lines { "has no line break after it" } else { "is never closed" }
    }
}

/// The end of the last of the `candidates` that lies in no string and leaves no bracket open, or zero.
fn last_at_top(bytes: &[u8], candidates: &[u64]) -> usize {
    let mut opening = kernels::test(bytes, |byte| byte | 0x20 == b'{');
    let mut closing = kernels::test(bytes, |byte| byte | 0x20 == b'}');
    let mut quoted = kernels::test(bytes, |byte| byte == b'"');
    let mut escaped = usize::MAX;
    for at in memchr::memchr_iter(b'\\', bytes) {
        if at != escaped && at + 1 < bytes.len() {
            escaped = at + 1;
            quoted[escaped / 64] &= !(1 << (escaped % 64));
        }
    }
    let (mut depth, mut is_inside) = (0, 0_u64);
    for ((quoted, opening), closing) in quoted.iter_mut().zip(&mut opening).zip(&mut closing) {
        *quoted = kernels::parity(*quoted) ^ is_inside.wrapping_neg();
        (is_inside, *opening, *closing) = (*quoted >> 63, *opening & !*quoted, *closing & !*quoted);
        depth += i64::from(opening.count_ones()) - i64::from(closing.count_ones());
    }
    for word in (0..quoted.len()).rev() {
        let mut marks = opening[word] | closing[word] | candidates[word] & !quoted[word];
        while let Some(bit) = marks.checked_ilog2() {
            if depth == 0 && candidates[word] >> bit & 1 == 1 {
                return 64 * word + bit as usize + 1;
            }
            depth += (closing[word] >> bit & 1) as i64 - (opening[word] >> bit & 1) as i64;
            marks ^= 1 << bit;
        }
    }
    0
}
