//! Lists and structs as strings that are in the same order, so that they sort as fast as strings do.

use dunnart_vector::{Data, Ints, Mask, Result, Spans, Strings, StringsBuilder, Vector};

use crate::key::as_ints;

/// They can be compared only with each other, as the bytes of a number depend on the bounds of its column.
pub(super) fn ordered_bytes(column: &Vector) -> Result<Strings> {
    let (layer, mut strings) = (Layer::new(column), StringsBuilder::with_capacity(column.len(), 0));
    (0..column.len()).for_each(|row| strings.push_with(|bytes| layer.write(row, bytes)));
    strings.finish()
}

struct Layer {
    form: Form,
    validity: Option<Mask>,
}

enum Form {
    /// With how many bytes a value's distance from the least takes.
    Ints(Ints, usize),
    Strings(Strings),
    List(Spans, Box<Layer>),
    Struct(Vec<Layer>),
}

impl Layer {
    fn new(column: &Vector) -> Self {
        let form = match (as_ints(column), column.flatten().data()) {
            (Some(values), _) => {
                let bytes = 16 - values.bounds().span().leading_zeros() as usize / 8;
                Form::Ints(values, bytes)
            }
            (_, Data::List { spans, elements }) => Form::List(spans.clone(), Box::new(Self::new(elements))),
            (_, Data::Struct(fields)) => Form::Struct(fields.iter().map(Self::new).collect()),
            _ => Form::Strings(column.strings()),
        };
        Self { form, validity: column.validity().cloned() }
    }

    /// No value's bytes are the start of another's, so those of the next value can follow.
    fn write(&self, row: usize, out: &mut Vec<u8>) {
        if let Some(valid) = &self.validity {
            // Within a value, nulls come last.
            out.push((!valid.get(row)).into());
            if !valid.get(row) {
                return;
            }
        }
        match &self.form {
            Form::Ints(values, bytes) => {
                out.extend_from_slice(&values.get(row).abs_diff(values.bounds().min).to_be_bytes()[16 - bytes..]);
            }
            Form::Strings(strings) => {
                // Two zeros end the string, and a zero within it is followed by a one.
                for part in strings.get(row).split_inclusive(|&byte| byte == 0) {
                    out.extend_from_slice(part);
                    out.extend(part.ends_with(&[0]).then_some(1));
                }
                out.extend([0, 0]);
            }
            Form::List(spans, elements) => {
                for element in spans.get(row) {
                    out.push(1);
                    elements.write(element, out);
                }
                out.push(0);
            }
            Form::Struct(fields) => fields.iter().for_each(|field| field.write(row, out)),
        }
    }
}
