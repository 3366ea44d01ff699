//! The first records of a file, as they would be under some syntax.

use std::borrow::Cow;
use std::ops::Range;

use dunnart_kernels::{self as kernels, Syntax};

use super::MAX_COLUMNS;

const MOST_LINES: usize = 64;

pub struct Line<'a> {
    pub span: Range<usize>,
    /// As written. One too many ends the list.
    pub fields: Vec<&'a [u8]>,
    /// Whether text follows a closing quote, or a quote is never closed.
    pub is_faulty: bool,
}

impl<'a> Line<'a> {
    /// Of the whole records in `head`, less comments, and with a run of blank lines as one. With `is_all`, the head is the whole file.
    pub fn first(head: &'a [u8], is_all: bool, syntax: &Syntax) -> Vec<Self> {
        let split = kernels::split(head, syntax);
        let ends =
            split.ends.iter().enumerate().flat_map(|(at, &word)| kernels::ones(word).map(move |lane| 64 * at + lane));
        let (mut lines, mut fields, mut line_start, mut start) = (Vec::<Self>::new(), Vec::new(), 0, 0);
        for end in ends {
            let (field, is_last) = (&head[start..end], head[end] == syntax.line_break);
            fields.push(if is_last { field.strip_suffix(b"\r").unwrap_or(field) } else { field });
            start = end + 1;
            if is_last || fields.len() > MAX_COLUMNS {
                let (span, fields) = (line_start..start, std::mem::take(&mut fields));
                let next_fault = split.faults.get(split.faults.partition_point(|&fault| (fault as usize) < line_start));
                let is_faulty = next_fault.is_some_and(|&fault| span.contains(&(fault as usize)));
                let line = Self { span, fields, is_faulty };
                match lines.last_mut() {
                    _ if Some(head[line_start]) == syntax.comment => {}
                    Some(before) if line.is_blank() && before.is_blank() => before.span.end = line.span.end,
                    _ => lines.push(line),
                }
                line_start = start;
                if !is_last || lines.len() == MOST_LINES {
                    return lines;
                }
            }
        }
        if is_all && line_start < head.len() {
            fields.push(&head[start..]);
            lines.push(Self { span: line_start..head.len(), fields, is_faulty: true });
        }
        lines
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// A field without its quotes and padding. Empty if the line lacks it.
    pub fn text(&self, field: usize, syntax: &Syntax) -> Cow<'a, [u8]> {
        let written = self.fields.get(field).copied().unwrap_or_default().trim_ascii();
        match within_quotes(written, syntax) {
            Some(inner) => unescaped(&written[inner], syntax),
            None => written.into(),
        }
    }

    /// How many fields have any text.
    pub fn filled(&self, syntax: &Syntax) -> usize {
        (0..self.width()).filter(|&field| !self.text(field, syntax).is_empty()).count()
    }

    /// Whether it has not even a separator.
    pub fn is_blank(&self) -> bool {
        matches!(self.fields[..], [only] if only.trim_ascii().is_empty())
    }
}

/// What lies between the quotes of a field, if it has them.
#[inline]
pub fn within_quotes(field: &[u8], syntax: &Syntax) -> Option<Range<usize>> {
    let quote = syntax.quote.filter(|quote| field.first() == Some(quote))?;
    Some(1..field.iter().rposition(|&byte| byte == quote)?.max(1))
}

/// What the text between quotes stands for. An escape before anything but a quote or itself is kept.
pub fn unescaped<'a>(text: &'a [u8], syntax: &Syntax) -> Cow<'a, [u8]> {
    let Some(quote) = syntax.quote else { return text.into() };
    let escape = syntax.escape.unwrap_or(quote);
    let (mut plain, mut rest) = (Vec::new(), text);
    while let Some(at) = memchr::memchr2(quote, escape, rest) {
        let escaped = rest.get(at + 1).filter(|&&next| next == quote || next == escape);
        plain.extend_from_slice(&rest[..at]);
        plain.push(*escaped.unwrap_or(&rest[at]));
        rest = &rest[at + 1 + usize::from(escaped.is_some())..];
    }
    if plain.is_empty() {
        return text.into();
    }
    plain.extend_from_slice(rest);
    plain.into()
}
