//! Batches as bytes. Integers keep their narrow widths, and only the strings and elements that rows use are written.
//!
//! Only this process reads them back, so they are in its byte order and are not checked.

use std::sync::Arc;

use bytemuck::Pod;
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Bounds, Data, Ints, Mask, Result, Spans, Strings, Vector, with_width};

const BOOL: u8 = 0;
const INT: u8 = 1;
const FLOAT: u8 = 2;
const BYTES: u8 = 3;
const LIST: u8 = 4;
const STRUCT: u8 = 5;
const CONSTANT: u8 = 6;
const DICTIONARY: u8 = 7;

/// A dictionary of strings is written as one if it has at least this many rows for each entry.
const ROWS_PER_ENTRY: usize = 2;

pub(super) fn encode(batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
    Encoder(out).vectors(&batch.columns)
}

pub(super) fn decode(bytes: &[u8], rows: usize) -> Batch {
    Batch::new(Decoder(bytes).vectors(rows), rows)
}

struct Encoder<'a>(&'a mut Vec<u8>);

impl Encoder<'_> {
    fn values<T: Pod>(&mut self, values: &[T]) {
        self.0.extend_from_slice(bytemuck::cast_slice(values));
    }

    fn vectors(&mut self, vectors: &[Vector]) -> Result<()> {
        self.values(&[vectors.len()]);
        vectors.iter().try_for_each(|vector| self.vector(vector))
    }

    fn vector(&mut self, vector: &Vector) -> Result<()> {
        self.0.push(vector.validity().is_some().into());
        if let Some(valid) = vector.validity() {
            self.values(valid.words());
        }
        self.data(vector)
    }

    fn data(&mut self, vector: &Vector) -> Result<()> {
        match vector.data() {
            Data::Bool(values) => {
                self.0.push(BOOL);
                self.values(values.words());
            }
            Data::Int(values) => {
                self.0.push(INT);
                self.ints(values);
            }
            Data::Float(values) => {
                self.0.push(FLOAT);
                self.values(values);
            }
            Data::Bytes(strings) => {
                self.0.push(BYTES);
                self.lengths(&strings.spans);
                match strings.spans.as_one_range() {
                    Some(range) => self.values(&strings.bytes[range]),
                    None => strings.iter().for_each(|value| self.values(value)),
                }
            }
            Data::List { .. } => {
                let compact = Vector::concat(&[vector])?;
                let Data::List { spans, elements } = compact.data() else { unreachable!("a list stays a list") };
                self.0.push(LIST);
                self.lengths(spans);
                self.vector(elements)?;
            }
            Data::Struct(fields) => {
                self.0.push(STRUCT);
                self.vectors(fields)?;
            }
            Data::Constant(value) => {
                self.0.push(CONSTANT);
                self.vector(value)?;
            }
            Data::Dictionary { codes, entries }
                if matches!(entries.data(), Data::Bytes(_)) && entries.len() * ROWS_PER_ENTRY <= codes.len() =>
            {
                self.0.push(DICTIONARY);
                self.ints(codes);
                self.values(&[entries.len()]);
                self.vector(entries)?;
            }
            Data::Dictionary { .. } => self.data(&vector.flatten())?,
        }
        Ok(())
    }

    fn ints(&mut self, ints: &Ints) {
        let bounds = ints.bounds();
        self.values(&[bounds.min, bounds.max]);
        with_width!(bounds.width(), T => self.values(&ints.to::<T>()));
    }

    fn lengths(&mut self, spans: &Spans) {
        self.ints(&Ints::narrow(kernels::zip(spans.starts(), spans.ends(), |start, end| (end - start) as i32)));
    }
}

struct Decoder<'a>(&'a [u8]);

impl Decoder<'_> {
    fn bytes(&mut self, len: usize) -> &[u8] {
        self.0.split_off(..len).expect("it was written")
    }

    fn value<T: Pod>(&mut self) -> T {
        bytemuck::pod_read_unaligned(self.bytes(size_of::<T>()))
    }

    fn values<T: Pod>(&mut self, count: usize) -> Vec<T> {
        self.bytes(count * size_of::<T>()).chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }

    fn vectors(&mut self, rows: usize) -> Vec<Vector> {
        (0..self.value::<usize>()).map(|_| self.vector(rows)).collect()
    }

    fn vector(&mut self, rows: usize) -> Vector {
        let validity = (self.value::<u8>() == 1).then(|| self.mask(rows));
        let values: Vector = match self.value::<u8>() {
            BOOL => self.mask(rows).into(),
            INT => self.ints(rows).into(),
            FLOAT => self.values::<f64>(rows).into(),
            BYTES => {
                let spans = self.spans(rows);
                let bytes = self.bytes(spans.total()).to_vec();
                Strings::new(spans, bytes).into()
            }
            LIST => {
                let spans = self.spans(rows);
                let elements = self.vector(spans.total());
                Vector::list(spans, elements)
            }
            STRUCT => Vector::structure(self.vectors(rows), rows),
            CONSTANT => self.vector(1).repeat(0, rows),
            DICTIONARY => {
                let (codes, entries) = (self.ints(rows), self.value::<usize>());
                Vector::dictionary(codes, Arc::new(self.vector(entries)))
            }
            form => unreachable!("no form {form} is written"),
        };
        values.and_valid(validity)
    }

    fn mask(&mut self, rows: usize) -> Mask {
        Mask::from_words(self.values(rows.div_ceil(64)), rows)
    }

    fn ints(&mut self, rows: usize) -> Ints {
        let bounds = Bounds::new(self.value(), self.value());
        with_width!(bounds.width(), T => Ints::new(self.values::<T>(rows), bounds))
    }

    fn spans(&mut self, rows: usize) -> Spans {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.extend_from_slice(&self.ints(rows).to_positions());
        offsets.push(0);
        kernels::running_totals(&mut offsets);
        Spans::from_offsets(offsets)
    }
}
