//! Writes JSON, without white space: from a tape, and from values of any type.

use std::io::Write;

use dunnart_vector::{DataType, Mask, Result, Strings, Vector};

use super::tape::{Id, Kind, Tape, plain_length};
use crate::cast::{cast, write_float};
use crate::lists::{DenseLists, member};
use crate::texts::{append, check_text_size, written};

pub(super) fn write_string(out: &mut Vec<u8>, mut rest: &[u8]) {
    out.push(b'"');
    loop {
        let plain;
        (plain, rest) = rest.split_at(plain_length(rest));
        out.extend_from_slice(plain);
        let Some((&special, after)) = rest.split_first() else { return out.push(b'"') };
        match b"\"\\\x08\x0c\n\r\t".iter().position(|&known| known == special) {
            Some(at) => out.extend_from_slice(&[b'\\', b"\"\\bfnrt"[at]]),
            None => out.extend(format!("\\u{special:04X}").bytes()),
        }
        rest = after;
    }
}

/// As JavaScript does, but a whole number keeps its `.0`.
fn write_number(out: &mut Vec<u8>, value: f64) {
    match value.abs() {
        0.0 | 1e-4..1e16 => return write_float(out, value),
        1e-6..1e-4 => write!(out, "{value}"),
        1e16..1e21 => write!(out, "{value}.0"),
        f64::INFINITY => write!(out, "{}Infinity", if value < 0.0 { "-" } else { "" }),
        _ => write!(out, "{value:e}"),
    }
    .expect("writing to memory cannot fail");
}

impl Tape<'_> {
    /// Fractions and escapes come out in one form, however they were written.
    pub fn write(&self, out: &mut Vec<u8>, root: Id) {
        // Of each open container: its end, its closing bracket, and how many keys and values it has had.
        let mut open: Vec<(Id, u8, usize)> = Vec::new();
        for id in root..self.after(root) {
            if let Some((_, closer, count)) = open.last_mut() {
                out.extend((*count > 0).then_some(if *closer == b'}' && *count % 2 == 1 { b':' } else { b',' }));
                *count += 1;
            }
            let span = self.span(id);
            match self.kind(id) {
                Kind::Array | Kind::Object => {
                    out.push(self.bytes[span.start]);
                    open.push((self.after(id), self.bytes[span.end - 1], 0));
                }
                Kind::Escaped => write_string(out, &self.string(id)),
                Kind::Fraction if let Some(value) = self.finite(id) => write_number(out, value),
                _ => append(out, self.bytes, span),
            }
            while let Some((_, closer, _)) = open.pop_if(|(end, ..)| *end == id + 1) {
                out.push(closer);
            }
        }
    }

    fn finite(&self, id: Id) -> Option<f64> {
        fast_float2::parse::<f64, _>(&self.bytes[self.span(id)]).ok().filter(|value| value.is_finite())
    }

    /// The JSON of each value.
    pub fn json(&self, values: &[Option<Id>]) -> Result<Vector> {
        self.each(values, |out, id| self.write(out, id))
    }

    /// As [`Self::json`], but a string comes without its quotes, and `null` is null.
    pub fn texts(&self, values: &[Option<Id>]) -> Result<Vector> {
        self.texts_with(values, write_number)
    }

    /// As [`Self::texts`], with a way to write the fractions that are not within an array or an object.
    pub fn texts_with(&self, values: &[Option<Id>], fraction: fn(&mut Vec<u8>, f64)) -> Result<Vector> {
        let values: Vec<_> = values.iter().map(|id| id.filter(|&id| self.kind(id) != Kind::Null)).collect();
        self.each(&values, |out, id| match (self.kind(id), self.span(id)) {
            (Kind::String, span) => append(out, self.bytes, span.start + 1..span.end - 1),
            (Kind::Escaped, _) => out.extend_from_slice(&self.string(id)),
            (Kind::Fraction, _) if let Some(value) = self.finite(id) => fraction(out, value),
            _ => self.write(out, id),
        })
    }

    fn each(&self, values: &[Option<Id>], write: impl Fn(&mut Vec<u8>, Id)) -> Result<Vector> {
        let expected = values.iter().flatten().map(|&id| self.span(id).len()).sum();
        check_text_size(expected)?;
        let texts = written(values.len(), expected, |at, out| {
            values[at].into_iter().for_each(|id| write(out, id));
            Ok(())
        });
        Ok(texts?.and_valid(Some(present(values))))
    }
}

pub(super) fn present(values: &[Option<Id>]) -> Mask {
    Mask::test(values, |id| id.is_some())
}

/// The JSON of each of some values, where a null is written as `null`.
pub(super) struct Encoded(Strings, Option<Mask>);

impl From<&Vector> for Encoded {
    fn from(json: &Vector) -> Self {
        Self(json.strings(), json.validity().cloned())
    }
}

impl Encoded {
    fn new(values: &Vector, ty: &DataType) -> Result<Self> {
        Ok(Self::from(&encode(values, ty)?))
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>, row: usize) {
        match &self.1 {
            Some(valid) if !valid.get(row) => out.extend_from_slice(b"null"),
            _ => append(out, &self.0.bytes, self.0.spans.get(row)),
        }
    }
}

/// An array or an object for each row. `members` gives its values, each with its key if it has one, and their row.
pub(super) fn containers<'a, Members: Iterator<Item = (Option<(&'a Encoded, usize)>, &'a Encoded, usize)>>(
    rows: usize,
    [opener, closer]: [u8; 2],
    members: impl Fn(usize) -> Members,
) -> Result<Vector> {
    written(rows, 32 * rows, |row, out| {
        out.push(opener);
        for (nth, (key, values, at)) in members(row).enumerate() {
            out.extend((nth > 0).then_some(b','));
            if let Some((keys, at)) = key {
                keys.write(out, at);
                out.push(b':');
            }
            values.write(out, at);
        }
        out.push(closer);
        Ok(())
    })
}

/// Nulls stay null. What JSON has no form for is written as a string of its text.
pub(super) fn encode(values: &Vector, ty: &DataType) -> Result<Vector> {
    /// A double holds so many decimal digits exactly.
    const EXACT_DIGITS: u8 = 15;
    let rows = values.len();
    let as_strings = |values: &Vector, ty: &DataType| {
        let texts = cast(values, ty, &DataType::Text, false)?.strings();
        written(texts.len(), texts.spans.total() + 2 * texts.len(), |row, out| {
            write_string(out, texts.get(row));
            Ok(())
        })
    };
    let json = match ty {
        DataType::List(element) => {
            let lists = DenseLists::new(values)?;
            let elements = &Encoded::new(&lists.elements, element)?;
            containers(rows, *b"[]", |row| lists.spans.get(row).map(move |at| (None, elements, at)))?
        }
        DataType::Map(key, value) => {
            let maps = DenseLists::new(values)?;
            let keys = &Encoded::from(&as_strings(&member(&maps.elements, 0), key)?);
            let values = &Encoded::new(&member(&maps.elements, 1), value)?;
            containers(rows, *b"{}", |row| maps.spans.get(row).map(move |at| (Some((keys, at)), values, at)))?
        }
        DataType::Struct(fields) => {
            let names = Strings::collect(fields.iter().map(|field| field.name.as_bytes()))?;
            let keys = &Encoded::new(&names.into(), &DataType::Text)?;
            let members = fields.iter().enumerate().map(|(at, field)| Encoded::new(&member(values, at), &field.ty));
            let members = members.collect::<Result<Vec<_>>>()?;
            containers(rows, *b"{}", |row| members.iter().enumerate().map(move |(at, it)| (Some((keys, at)), it, row)))?
        }
        DataType::Float32 | DataType::Float64 | DataType::Decimal { precision: ..=EXACT_DIGITS, .. } => {
            let numbers = cast(values, ty, &DataType::Float64, false)?.floats();
            written(rows, 8 * rows, |row, out| {
                write_number(out, numbers[row]);
                Ok(())
            })?
        }
        // With a place before the point, so that a zero is written there.
        &DataType::Decimal { precision, scale } => {
            cast(values, &DataType::Decimal { precision: precision + 1, scale }, &DataType::Text, false)?
        }
        _ if ty.is_integer() || *ty == DataType::Boolean => cast(values, ty, &DataType::Text, false)?,
        _ => as_strings(values, ty)?,
    };
    Ok(json.and_valid(values.validity().cloned()))
}
