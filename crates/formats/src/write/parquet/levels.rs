//! Takes a nested column apart into the values and levels of its leaves, and encodes levels and codes as runs.

use dunnart_vector::{Code, Data, DataType, Error, Mask, Result, Spans, Vector};
use polars_parquet::parquet::encoding::{bitpacked, uleb128};

/// The entries of a leaf. Those at the greatest definition level have a value.
#[derive(Clone, Default)]
pub struct Levels {
    pub repetition: Vec<u8>,
    pub definition: Vec<u8>,
    pub max_repetition: u8,
    pub max_definition: u8,
}

type Visit<'a> = dyn FnMut(&Levels, &Vector) -> Result<()> + 'a;

/// Calls `visit` for each leaf in turn, with its values that are not null.
pub fn shred(column: &Vector, ty: &DataType, visit: &mut Visit) -> Result<()> {
    let zeros = vec![0; column.len()];
    optional(column, ty, Levels { repetition: zeros.clone(), definition: zeros, ..Levels::default() }, visit)
}

/// Here and below, `vector` has a row for each entry that is defined so far.
fn optional(vector: &Vector, ty: &DataType, mut levels: Levels, visit: &mut Visit) -> Result<()> {
    levels.define(vector.validity());
    required(&vector.without_nulls(), ty, levels, visit)
}

fn required(vector: &Vector, ty: &DataType, levels: Levels, visit: &mut Visit) -> Result<()> {
    let members = |vector: &Vector| match vector.flatten().data() {
        Data::Struct(members) => members.to_vec(),
        _ => unreachable!("the vector is of its type"),
    };
    let elements = || match vector.flatten().data() {
        Data::List { spans, elements } => (elements.take_spans(spans), levels.repeated(spans)),
        _ => unreachable!("the vector is of its type"),
    };
    match ty {
        DataType::Struct(fields) => (members(vector).iter().zip(fields.iter()))
            .try_for_each(|(member, field)| optional(member, &field.ty, levels.clone(), visit)),
        DataType::List(element) => {
            let (elements, levels) = elements();
            optional(&elements, element, levels, visit)
        }
        DataType::Map(key, value) => {
            let (entries, levels) = elements();
            let pair = members(&entries);
            if entries.validity().or(pair[0].validity()).is_some() {
                return Err(Error::new(Code::Conversion, "cannot write a map that has a null key"));
            }
            required(&pair[0], key, levels.clone(), visit)?;
            optional(&pair[1], value, levels, visit)
        }
        _ => visit(&levels, vector),
    }
}

impl Levels {
    /// Goes down into the entries that are `valid`.
    fn define(&mut self, valid: Option<&Mask>) {
        let defined = self.max_definition;
        self.max_definition += 1;
        match valid {
            None => self.definition.iter_mut().for_each(|level| *level += u8::from(*level == defined)),
            Some(valid) => {
                let levels = self.definition.iter_mut().filter(|level| **level == defined);
                levels.zip(valid.to_bytes()).for_each(|(level, is_valid)| *level += is_valid as u8);
            }
        }
    }

    /// Goes down into lists. One that is empty keeps its entry.
    fn repeated(&self, spans: &Spans) -> Self {
        let (max_repetition, max_definition) = (self.max_repetition + 1, self.max_definition + 1);
        let (mut inner, mut spans) = (Self { max_repetition, max_definition, ..Self::default() }, spans.iter());
        for (&repetition, &definition) in self.repetition.iter().zip(&self.definition) {
            let count = if definition == self.max_definition { spans.next().map_or(0, |span| span.len()) } else { 0 };
            let end = inner.definition.len() + count.max(1);
            inner.repetition.push(repetition);
            inner.repetition.resize(end, max_repetition);
            inner.definition.resize(end, definition + u8::from(count > 0));
        }
        inner
    }
}

/// The bits that values up to `largest` take.
pub fn width(largest: usize) -> usize {
    largest.max(1).ilog2() as usize + 1
}

/// Appends `values` as runs of one value where those are long, and otherwise packed in eights.
pub fn write_runs<T: Copy + PartialEq + Into<u32>>(out: &mut Vec<u8>, values: &[T], width: usize) {
    let is_all = |eight: &[T; 8], value: T| eight.iter().fold(true, |so_far, &own| so_far & (own == value));
    let (eights, _) = values.as_chunks::<8>();
    // A run costs two headers, and breaks up what a reader unpacks at once.
    let least = 16_usize.div_ceil(width);
    let (mut packed_from, mut at) = (0, 0);
    while at < eights.len() {
        let value = eights[at][0];
        let run = eights[at..].iter().take_while(|eight| is_all(eight, value)).count();
        if run >= least {
            write_packed(out, &values[8 * packed_from..8 * at], width);
            write_varint(out, (8 * run) << 1);
            out.extend(&value.into().to_le_bytes()[..width.div_ceil(8)]);
            packed_from = at + run;
        }
        at += run.max(1);
    }
    write_packed(out, &values[8 * packed_from..], width);
}

fn write_packed<T: Copy + Into<u32>>(out: &mut Vec<u8>, values: &[T], width: usize) {
    const PACK: usize = 32;
    if values.is_empty() {
        return;
    }
    let eights = values.len().div_ceil(8);
    write_varint(out, eights << 1 | 1);
    let start = out.len();
    out.resize(start + values.len().next_multiple_of(PACK) * width / 8, 0);
    bitpacked::encode(&values.iter().map(|&value| value.into()).collect::<Vec<u32>>(), width, &mut out[start..]);
    out.truncate(start + eights * width);
}

fn write_varint(out: &mut Vec<u8>, value: usize) {
    let mut bytes = [0; 10];
    let length = uleb128::encode(value as u64, &mut bytes);
    out.extend(&bytes[..length]);
}
