//! JSON: an object a line, with or without an array around them.

use std::sync::Arc;

use dunnart_expr::{Clock, Program};
use dunnart_formats::{Encoder, Group};
use dunnart_vector::{DataType, Field, Result};

use super::text::{GROUP_SIZE, TextOptions};
use crate::export::json::{Style, object};

pub struct JsonOptions {
    pub text: TextOptions,
    pub is_array: bool,
}

pub struct JsonEncoder {
    options: JsonOptions,
    casts: Program,
    fields: Vec<Field>,
}

impl JsonEncoder {
    pub fn new(fields: &[Field], options: JsonOptions, clock: Clock) -> Result<Self> {
        let (casts, fields) = options.text.casts(fields, clock, written_as)?;
        Ok(Self { options, casts, fields })
    }
}

/// JSON has no form for these, so they get the one that SQL casts back.
fn written_as(ty: &DataType) -> DataType {
    let member = |field: &Field| Field::new(Arc::clone(&field.name), written_as(&field.ty));
    match ty {
        DataType::Date | DataType::Interval | DataType::Binary => DataType::Text,
        DataType::List(element) => DataType::List(written_as(element).into()),
        DataType::Map(_, value) => DataType::Map(DataType::Text.into(), written_as(value).into()),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(member).collect()),
        _ => ty.clone(),
    }
}

impl Encoder for JsonEncoder {
    type Note = ();

    fn group_size(&self) -> (usize, usize) {
        GROUP_SIZE
    }

    fn head(&self) -> Result<Vec<u8>> {
        self.options.text.compressed(if self.options.is_array { b"[".into() } else { Vec::new() })
    }

    fn part(&self, group: &Group, _: usize) -> Result<(Vec<u8>, ())> {
        let (mut out, mut casts) = (Vec::new(), self.casts.start());
        for batch in &group.batches {
            // Lists may pin far more elements than they hold.
            let write = object(&casts.run(&batch.detached()?.columns, batch.rows)?, &self.fields, Style::File);
            for row in 0..batch.rows {
                if self.options.is_array {
                    out.extend_from_slice(if group.starts_file && out.is_empty() { b"\n" } else { b",\n" });
                }
                write(&mut out, row);
                out.extend((!self.options.is_array).then_some(b'\n'));
            }
        }
        Ok((self.options.text.compressed(out)?, ()))
    }

    fn tail(&self, _: Vec<(u64, ())>) -> Result<Vec<u8>> {
        if self.options.is_array { self.options.text.compressed(b"\n]\n".into()) } else { Ok(Vec::new()) }
    }
}
