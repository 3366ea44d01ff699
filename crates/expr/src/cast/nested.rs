//! Reads lists, structs and maps from text, as they are written when cast to it: `[1, 2]`, `{'a': 1}` and `{a=1}`.

use dunnart_vector::{DataType, Field, Mask, Result, Spans, Storage, Strings, Vector};

use super::cast;
use crate::functions::has_distinct_keys;
use crate::lists::DenseLists;
use crate::texts::written;

/// Text that does not have the shape becomes null. An item that does not convert is an error, or with `or_null` a null.
pub(super) fn parse(strings: &Strings, valid: &Mask, to: &DataType, or_null: bool) -> Result<Vector> {
    let texts = strings.iter().enumerate().map(|(row, text)| if valid.get(row) { text.trim_ascii() } else { &[] });
    let mut fits = Vec::with_capacity(strings.len());
    if let DataType::Struct(fields) = to {
        let mut columns = vec![Vec::with_capacity(strings.len()); fields.len()];
        for (row, text) in texts.enumerate() {
            columns.iter_mut().for_each(|column| column.push(NULL));
            fits.push(split_struct(text, fields, |at, item| columns[at][row] = item).is_some());
        }
        let members = fields.iter().zip(&columns).map(|(field, items)| convert(items, &field.ty, or_null));
        let structs = Vector::structure(members.collect::<Result<_>>()?, fits.len());
        return Ok(structs.and_valid(Some(Mask::test(&fits, |fits| fits))));
    }
    let (mut keys, mut items, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
    for text in texts {
        let before = items.len();
        let split = match to {
            DataType::Map(..) => split(text, *b"{}", |entry| {
                let (key, value) = split_pair(entry, b'=')?;
                keys.push(key);
                items.push(value);
                Some(())
            }),
            _ => split(text, *b"[]", |item| {
                items.push(item);
                Some(())
            }),
        };
        if split.is_none() {
            keys.truncate(before);
            items.truncate(before);
        }
        fits.push(split.is_some());
        offsets.push(items.len() as u32);
    }
    let (spans, fits) = (Spans::from_offsets(offsets), Mask::test(&fits, |fits| fits));
    let DataType::Map(key, value) = to else {
        let elements = convert(&items, &to.element().expect("a list has elements"), or_null)?;
        return Ok(Vector::list(spans, elements).and_valid(Some(fits)));
    };
    let keys = DenseLists { spans, elements: convert(&keys, key, or_null)? };
    let fits = fits.and(&has_distinct_keys(&keys, key));
    let entries = Vector::structure(vec![keys.elements, convert(&items, value, or_null)?], items.len());
    Ok(Vector::list(keys.spans, entries).and_valid(Some(fits)))
}

const NULL: &[u8] = b"NULL";

/// The fields are named within braces, or else all in order within parentheses.
fn split_struct<'a>(text: &'a [u8], fields: &[Field], mut set: impl FnMut(usize, &'a [u8])) -> Option<()> {
    if text.starts_with(b"(") {
        let mut positions = 0..fields.len();
        return split(text, *b"()", |item| positions.next().map(|at| set(at, item)));
    }
    let mut name = Vec::new();
    split(text, *b"{}", |member| {
        let (key, value) = split_pair(member, b':')?;
        name.clear();
        unquote(&mut name, key);
        fields.iter().position(|field| field.name.as_bytes() == name).map(|at| set(at, value))
    })
}

/// Where the first `wanted` lies outside quotes and brackets, or else the end. `None` if they are not closed.
fn find_outside(text: &[u8], wanted: u8) -> Option<usize> {
    let (mut quote, mut depth, mut bytes) = (None, 0_usize, text.iter().enumerate());
    while let Some((at, &byte)) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) if quote.is_some() || matches!(text.get(at + 1), Some(b'"' | b'\'')) => _ = bytes.next(),
            (_, Some(closer)) => quote = quote.filter(|_| byte != closer),
            (b'"' | b'\'', None) => quote = Some(byte),
            (b'[' | b'{' | b'(', None) => depth += 1,
            (b']' | b'}' | b')', None) => depth = depth.saturating_sub(1),
            _ if byte == wanted && depth == 0 => return Some(at),
            _ => {}
        }
    }
    (quote.is_none() && depth == 0).then_some(text.len())
}

fn split<'a>(text: &'a [u8], [opener, closer]: [u8; 2], mut take: impl FnMut(&'a [u8]) -> Option<()>) -> Option<()> {
    let mut rest =
        Some(text.strip_prefix(&[opener])?.strip_suffix(&[closer])?.trim_ascii()).filter(|it| !it.is_empty());
    while let Some(items) = rest {
        let end = find_outside(items, b',')?;
        take(items[..end].trim_ascii())?;
        rest = items.get(end + 1..);
    }
    Some(())
}

fn split_pair(pair: &[u8], between: u8) -> Option<(&[u8], &[u8])> {
    let at = find_outside(pair, between)?;
    Some((pair[..at].trim_ascii(), pair.get(at + 1..)?.trim_ascii()))
}

/// What stands within brackets keeps its quotes.
fn unquote(out: &mut Vec<u8>, item: &[u8]) {
    let (mut quote, mut depth, mut bytes) = (None, 0_usize, item.iter().copied().peekable());
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'[' | b'{' | b'(', None) => depth += 1,
            (b']' | b'}' | b')', None) => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            (b'\\', _) if let Some(escaped) = bytes.next_if(|next| quote.is_some() || b"\"'".contains(next)) => {
                out.push(escaped);
                continue;
            }
            (b'"' | b'\'', _) if quote.is_none_or(|closer| closer == byte) => {
                quote = quote.xor(Some(byte));
                continue;
            }
            _ => {}
        }
        out.push(byte);
    }
}

fn convert(items: &[&[u8]], ty: &DataType, or_null: bool) -> Result<Vector> {
    let is_nested = matches!(ty.storage(), Storage::List | Storage::Struct);
    let texts = written(items.len(), items.iter().map(|item| item.len()).sum(), |at, out| {
        match items[at] {
            bracketed @ [b'[' | b'{' | b'(', ..] if is_nested => out.extend_from_slice(bracketed),
            item => unquote(out, item),
        }
        Ok(())
    });
    let present = Mask::from_fn(items.len(), |at| !items[at].eq_ignore_ascii_case(NULL));
    cast(&texts?.and_valid(Some(present)), &DataType::Text, ty, or_null)
}
