//! A column of values.

use std::ops::Range;
use std::sync::Arc;

use dunnart_kernels as kernels;
use polars_buffer::Buffer;

use crate::{Bounds, Ints, Mask, Rows, Spans, Strings, Value, float_key};

/// Immutable, and cheap to clone and slice. It does not know its SQL type: plans do.
#[derive(Clone, Debug)]
pub struct Vector {
    data: Data,
    /// The only word on which rows are null, whatever the form of `data`. `None` if no row is.
    validity: Option<Mask>,
    len: usize,
}

/// The first six forms are flat. A null slot holds some value of the form, which means nothing.
#[derive(Clone, Debug)]
pub enum Data {
    Bool(Mask),
    Int(Ints),
    Float(Buffer<f64>),
    Bytes(Strings),
    List {
        spans: Spans,
        elements: Arc<Vector>,
    },
    Struct(Arc<[Vector]>),
    /// One flat row, repeated.
    Constant(Arc<Vector>),
    /// Row `i` is `entries[codes[i]]`. Entries are flat, and may be repeated, unused or null. Work on them is cached by
    /// the identity of the `Arc`, so batches from one source should share it.
    Dictionary {
        codes: Ints,
        entries: Arc<Vector>,
    },
}

impl From<Mask> for Vector {
    fn from(values: Mask) -> Self {
        Self { len: values.len(), data: Data::Bool(values), validity: None }
    }
}

impl From<Ints> for Vector {
    fn from(values: Ints) -> Self {
        Self { len: values.len(), data: Data::Int(values), validity: None }
    }
}

impl From<Buffer<f64>> for Vector {
    fn from(values: Buffer<f64>) -> Self {
        Self { len: values.len(), data: Data::Float(values), validity: None }
    }
}

impl From<Vec<f64>> for Vector {
    fn from(values: Vec<f64>) -> Self {
        Buffer::from(values).into()
    }
}

impl From<Strings> for Vector {
    fn from(values: Strings) -> Self {
        Self { len: values.len(), data: Data::Bytes(values), validity: None }
    }
}

impl Vector {
    pub fn list(spans: Spans, elements: impl Into<Arc<Vector>>) -> Self {
        Self { len: spans.len(), data: Data::List { spans, elements: elements.into() }, validity: None }
    }

    pub fn structure(fields: Vec<Vector>, len: usize) -> Self {
        assert!(fields.iter().all(|field| field.len == len));
        Self { data: Data::Struct(fields.into()), validity: None, len }
    }

    /// Every code, even in a slot that will be null, must be the position of an entry.
    pub fn dictionary(codes: Ints, entries: Arc<Vector>) -> Self {
        if !entries.is_flat() {
            return entries.take(&codes.to_positions());
        }
        let validity = entries.validity.as_ref().map(|valid| valid.take(&codes.to_positions()));
        Self { len: codes.len(), data: Data::Dictionary { codes, entries }, validity: None }.and_valid(validity)
    }

    /// One of the rows, `len` times.
    pub fn repeat(&self, row: usize, len: usize) -> Self {
        let validity = (!self.is_valid(row)).then(|| Mask::filled(false, len));
        let value = match &self.data {
            Data::Constant(value) => Arc::clone(value),
            Data::Int(values) => Arc::new(Ints::repeat(values.get(row), 1).into()),
            Data::Dictionary { codes, entries } => {
                return entries.repeat(codes.get(row) as usize, len).and_valid(validity);
            }
            _ => Arc::new(self.slice(row..row + 1).without_validity()),
        };
        Self { data: Data::Constant(value), validity: None, len }.and_valid(validity)
    }

    /// Also makes null the rows that `validity` does not have.
    pub fn and_valid(mut self, validity: Option<Mask>) -> Self {
        if let Some(validity) = validity {
            assert_eq!(validity.len(), self.len);
            self.validity = Mask::both(self.validity.as_ref(), Some(&validity)).filter(|valid| !valid.all());
        }
        self
    }

    /// Shows what lies in the null slots.
    pub fn without_validity(self) -> Self {
        Self { validity: None, ..self }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// `Some` only if a row is null.
    #[inline]
    pub fn validity(&self) -> Option<&Mask> {
        self.validity.as_ref()
    }

    #[inline]
    pub fn is_valid(&self, row: usize) -> bool {
        self.validity.as_ref().is_none_or(|valid| valid.get(row))
    }

    /// The rows that are not null.
    pub fn valid_rows(&self) -> Mask {
        self.validity.clone().unwrap_or_else(|| Mask::filled(true, self.len))
    }

    pub fn is_flat(&self) -> bool {
        !matches!(self.data, Data::Constant(_) | Data::Dictionary { .. })
    }

    /// The vector that holds the values: a constant's row, a dictionary's entries, or else this one.
    pub fn entries(&self) -> &Vector {
        match &self.data {
            Data::Constant(entries) | Data::Dictionary { entries, .. } => entries,
            _ => self,
        }
    }

    /// The same rows in a flat form. The children of lists and structs stay as they are.
    pub fn flatten(&self) -> Vector {
        let flat = match &self.data {
            Data::Constant(value) => match &value.data {
                Data::Int(value) => Ints::repeat(value.get(0), self.len).into(),
                Data::Bool(value) => Mask::filled(value.get(0), self.len).into(),
                _ => value.take(&vec![0; self.len]),
            },
            Data::Dictionary { codes, entries } => match &entries.data {
                Data::Int(values) => values.look_up(codes).into(),
                _ => (**entries).clone().without_validity().take(&codes.to_positions()),
            },
            _ => return self.clone(),
        };
        Self { validity: self.validity.clone(), ..flat }
    }

    /// The values, flattened. This and its kin panic on another storage, which the plan's types rule out.
    pub fn ints(&self) -> Ints {
        if let Data::Int(values) = self.flatten().data { values } else { panic!("expected integers") }
    }

    pub fn bools(&self) -> Mask {
        if let Data::Bool(values) = self.flatten().data { values } else { panic!("expected booleans") }
    }

    pub fn floats(&self) -> Buffer<f64> {
        if let Data::Float(values) = self.flatten().data { values } else { panic!("expected floats") }
    }

    pub fn strings(&self) -> Strings {
        if let Data::Bytes(values) = self.flatten().data { values } else { panic!("expected strings") }
    }

    /// Integers that order and equate as the values do, for the storages that have such.
    pub fn order_keys(&self) -> Option<Ints> {
        match self.entries().data() {
            Data::Int(_) => Some(self.ints()),
            Data::Bool(_) => Some(Ints::new(self.bools().to_bytes(), Bounds::new(0, 1))),
            Data::Float(_) => {
                Some(Ints::new(kernels::map(&self.floats(), float_key), Bounds::new(i64::MIN.into(), i64::MAX.into())))
            }
            _ => None,
        }
    }

    /// The rows that are true, and so not null.
    pub fn truths(&self) -> Mask {
        let values = self.bools();
        self.validity.as_ref().map_or_else(|| values.clone(), |valid| values.and(valid))
    }

    pub fn value(&self, row: usize) -> Value {
        if !self.is_valid(row) {
            return Value::Null;
        }
        match &self.data {
            Data::Bool(values) => Value::Bool(values.get(row)),
            Data::Int(values) => Value::Int(values.get(row)),
            Data::Float(values) => Value::Float(values[row]),
            Data::Bytes(values) => Value::Bytes(values.get(row).into()),
            Data::List { spans, elements } => Value::List(spans.get(row).map(|at| elements.value(at)).collect()),
            Data::Struct(fields) => Value::Struct(fields.iter().map(|field| field.value(row)).collect()),
            Data::Constant(value) => value.value(0),
            Data::Dictionary { codes, entries } => entries.value(codes.get(row) as usize),
        }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.len).map(|row| self.value(row))
    }

    pub fn slice(&self, range: Range<usize>) -> Vector {
        assert!(range.end <= self.len);
        if range.len() == self.len { self.clone() } else { self.choose(range.len(), &range) }
    }

    /// The rows at `positions`, in that order.
    pub fn take(&self, positions: &[u32]) -> Vector {
        self.choose(positions.len(), &positions)
    }

    /// The rows that `spans` cover, one span after another.
    pub fn take_spans(&self, spans: &Spans) -> Vector {
        spans.as_one_range().map_or_else(|| self.take(&spans.covered()), |range| self.slice(range))
    }

    /// Moves its rows, of which there is at least one, to those set in `rows`. The others mean nothing.
    pub fn spread(&self, rows: &Mask) -> Vector {
        let mut positions = vec![0; rows.len()];
        rows.ones().zip(0..).for_each(|(row, position)| positions[row] = position);
        self.take(&positions)
    }

    pub fn filter(&self, keep: &Mask) -> Vector {
        assert_eq!(keep.len(), self.len);
        let count = keep.count();
        if count == self.len { self.clone() } else { self.choose(count, &keep) }
    }

    /// Leaves out the rows that are null.
    pub fn without_nulls(&self) -> Vector {
        self.validity.as_ref().map_or_else(|| self.clone(), |valid| self.filter(valid))
    }

    pub fn select(&self, rows: Rows<'_>) -> Vector {
        match rows {
            Rows::All => self.clone(),
            Rows::Masked(keep) => self.filter(keep),
            Rows::Listed(positions) => self.take(positions),
        }
    }

    fn choose(&self, len: usize, choice: &dyn Choice) -> Vector {
        let data = match &self.data {
            Data::Bool(values) => Data::Bool(choice.mask(values)),
            Data::Int(values) => Data::Int(choice.ints(values)),
            Data::Float(values) => Data::Float(choice.floats(values)),
            Data::Bytes(values) => Data::Bytes(Strings::new(choice.spans(&values.spans), values.bytes.clone())),
            Data::List { spans, elements } => Data::List { spans: choice.spans(spans), elements: Arc::clone(elements) },
            Data::Struct(fields) => Data::Struct(fields.iter().map(|field| field.choose(len, choice)).collect()),
            Data::Constant(value) => Data::Constant(Arc::clone(value)),
            Data::Dictionary { codes, entries } => {
                Data::Dictionary { codes: choice.ints(codes), entries: Arc::clone(entries) }
            }
        };
        Self { data, validity: None, len }.and_valid(self.validity.as_ref().map(|valid| choice.mask(valid)))
    }
}

/// A way to choose rows, for each of the buffers that vectors are made of.
trait Choice {
    fn mask(&self, mask: &Mask) -> Mask;
    fn ints(&self, ints: &Ints) -> Ints;
    fn spans(&self, spans: &Spans) -> Spans;
    fn floats(&self, floats: &Buffer<f64>) -> Buffer<f64>;
}

macro_rules! choice {
    ($chooser:ty, $method:ident, $floats:expr) => {
        impl Choice for $chooser {
            fn mask(&self, mask: &Mask) -> Mask {
                mask.$method(Self::clone(self))
            }

            fn ints(&self, ints: &Ints) -> Ints {
                ints.$method(Self::clone(self))
            }

            fn spans(&self, spans: &Spans) -> Spans {
                spans.$method(Self::clone(self))
            }

            fn floats(&self, floats: &Buffer<f64>) -> Buffer<f64> {
                let choose: fn(&Buffer<f64>, Self) -> Buffer<f64> = $floats;
                choose(floats, Self::clone(self))
            }
        }
    };
}
choice!(Range<usize>, slice, |floats, range| floats.clone().sliced(range));
choice!(&[u32], take, |floats, positions| kernels::gather(floats, positions).into());
choice!(&Mask, filter, |floats, keep| kernels::compress(floats, keep.words()).into());
