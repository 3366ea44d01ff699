//! Rows as JSON objects.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use dunnart_vector::{Batch, Data, DataType, Field, Vector};

use super::text;

/// Appends the value in a row.
type Writer = Box<dyn Fn(&mut Vec<u8>, usize)>;

/// Who reads the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    JavaScript,
    /// Other engines, which want decimals as numbers, floats with a point, and maps, whose keys are text, as objects.
    File,
}

const INFALLIBLE: &str = "writing to memory cannot fail";

/// The receiver copies each piece without a pause.
const PIECE_BYTES: usize = 1 << 20;

/// Pieces of whole objects, with commas between the objects of a piece and no brackets around.
pub(super) fn objects(batch: &Batch, fields: &[Field]) -> Vec<String> {
    let write = object(&batch.columns, fields, Style::JavaScript);
    let (mut pieces, mut out) = (Vec::new(), Vec::new());
    for row in 0..batch.rows {
        write(&mut out, row);
        if out.len() < PIECE_BYTES && row + 1 < batch.rows {
            out.push(b',');
        } else {
            pieces.push(str::from_utf8(&out).expect("text is UTF-8, and all else is ASCII").to_owned());
            out.clear();
        }
    }
    pieces
}

fn separated(out: &mut Vec<u8>, rows: std::ops::Range<usize>, write: &Writer) {
    for row in rows.clone() {
        if row > rows.start {
            out.push(b',');
        }
        write(out, row);
    }
}

pub(crate) fn object(members: &[Vector], fields: &[Field], style: Style) -> Writer {
    let member = |(at, (vector, field)): (usize, (&Vector, &Field))| {
        let mut key = if at == 0 { Vec::new() } else { vec![b','] };
        string(&mut key, field.name.as_bytes());
        key.push(b':');
        (key, nullable(vector, &field.ty, style))
    };
    let members: Vec<_> = members.iter().zip(fields).enumerate().map(member).collect();
    Box::new(move |out, row| {
        out.push(b'{');
        for (key, write) in &members {
            out.extend_from_slice(key);
            write(out, row);
        }
        out.push(b'}');
    })
}

fn nullable(vector: &Vector, ty: &DataType, style: Style) -> Writer {
    let write = present(&vector.flatten(), ty.clone(), style);
    let Some(valid) = vector.validity().cloned() else { return write };
    Box::new(move |out, row| if valid.get(row) { write(out, row) } else { out.extend_from_slice(b"null") })
}

fn present(vector: &Vector, ty: DataType, style: Style) -> Writer {
    let is_number = ty.is_integer() || ty.is_numeric() && style == Style::File;
    match (vector.data().clone(), &ty) {
        (Data::Bool(values), _) => {
            Box::new(move |out, row| out.extend_from_slice(if values.get(row) { b"true" } else { b"false" }))
        }
        (Data::Int(values), _) if is_number => Box::new(move |out, row| text::write(out, values.get(row), &ty)),
        (Data::Int(values), _) => Box::new(move |out, row| quoted(out, |out| text::write(out, values.get(row), &ty))),
        (Data::Float(values), _) if style == Style::File => Box::new(move |out, row| match values[row] {
            value if value.is_finite() => out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes()),
            value => float(out, value),
        }),
        (Data::Float(values), _) => Box::new(move |out, row| float(out, values[row])),
        (Data::Bytes(values), DataType::Text) => Box::new(move |out, row| string(out, values.get(row))),
        (Data::Bytes(values), _) => {
            Box::new(move |out, row| quoted(out, |out| out.extend(BASE64_STANDARD.encode(values.get(row)).bytes())))
        }
        (Data::List { spans, elements }, DataType::Map(key, value)) if style == Style::File => {
            let Data::Struct(pair) = elements.flatten().data().clone() else { unreachable!("a map has entries") };
            let (key, value) = (nullable(&pair[0], key, style), nullable(&pair[1], value, style));
            let entry: Writer = Box::new(move |out, at| {
                key(out, at);
                out.push(b':');
                value(out, at);
            });
            Box::new(move |out, row| {
                out.push(b'{');
                separated(out, spans.get(row), &entry);
                out.push(b'}');
            })
        }
        (Data::List { spans, elements }, _) => {
            let element = nullable(&elements, &ty.element().expect("a list has elements"), style);
            Box::new(move |out, row| {
                out.push(b'[');
                separated(out, spans.get(row), &element);
                out.push(b']');
            })
        }
        (Data::Struct(members), DataType::Struct(fields)) => object(&members, fields, style),
        _ => unreachable!("the vector is flat, and of its type"),
    }
}

fn quoted(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    write(out);
    out.push(b'"');
}

fn string(out: &mut Vec<u8>, bytes: &[u8]) {
    if bytes.iter().fold(true, |is_plain, &byte| is_plain & (byte >= b' ') & (byte != b'"') & (byte != b'\\')) {
        return quoted(out, |out| out.extend_from_slice(bytes));
    }
    serde_json::to_writer(out, &String::from_utf8_lossy(bytes)).expect(INFALLIBLE);
}

/// As JavaScript prints a number, but for the sign of zero.
fn float(out: &mut Vec<u8>, value: f64) {
    match value.abs() {
        f64::INFINITY => write!(out, "\"{}Infinity\"", if value < 0.0 { "-" } else { "" }),
        0.0 | 1e-6..1e21 => write!(out, "{value}"),
        ..1e-6 => write!(out, "{value:e}"),
        1e21.. => write!(out, "{}", format!("{value:e}").replace('e', "e+")),
        _ => write!(out, "\"NaN\""),
    }
    .expect(INFALLIBLE);
}
