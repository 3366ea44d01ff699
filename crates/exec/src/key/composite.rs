//! Numbers the values that fit no word, by an index of their parts: the fields of structs, the elements of lists, or
//! the halves of wide integers.

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Data, DataType, Ints, Result, Spans, Storage, Strings, Vector};

use super::{GroupIndex, Interner};

pub(super) struct Composite {
    storage: Storage,
    parts: GroupIndex,
    /// A list is the string of its elements' numbers.
    lists: Interner,
}

impl Composite {
    pub(super) fn new(ty: &DataType, expected_rows: usize) -> Self {
        let parts = match ty {
            DataType::Struct(fields) => fields.iter().map(|field| field.ty.clone()).collect(),
            _ => ty.element().map_or_else(|| vec![DataType::Int64; 2], |element| vec![element]),
        };
        Self { storage: ty.storage(), parts: GroupIndex::new(parts.into(), expected_rows), lists: Interner::default() }
    }

    pub(super) fn len(&self) -> usize {
        if self.storage == Storage::List { self.lists.len() } else { self.parts.len() }
    }

    pub(super) fn bytes(&self) -> usize {
        self.parts.bytes() + self.lists.bytes()
    }

    /// Null slots get numbers too.
    pub(super) fn number(&mut self, column: &Vector) -> Result<Ints> {
        // The copy has just the elements of its lists, back to back.
        let parts = match Vector::concat(&[column])?.data() {
            Data::List { spans, elements } => {
                let numbers = self.parts.slots(&Batch::new(vec![Vector::clone(elements)], elements.len()))?;
                let spans = Spans::from_lengths(spans.iter().map(|span| span.len() * size_of::<u32>()))?;
                return self.lists.intern(&Strings::new(spans, bytemuck::cast_slice(&numbers).to_vec()).into());
            }
            Data::Struct(fields) => fields.to_vec(),
            _ => {
                let values = column.ints().to::<i128>();
                [64, 0].map(|shift| Ints::narrow(kernels::map(&values, |value| (value >> shift) as i64)).into()).into()
            }
        };
        Ok(Ints::from_positions(self.parts.slots(&Batch::new(parts, column.len()))?, self.len()))
    }

    /// The value of each number.
    pub(super) fn finish(self) -> Result<Vector> {
        let (count, parts) = (self.len(), self.parts.finish()?);
        Ok(match self.storage {
            Storage::Struct => Vector::structure(parts, count),
            Storage::List => {
                let lists = self.lists.finish()?;
                let spans = Spans::from_lengths(lists.iter().map(|list| list.len() / size_of::<u32>()))?;
                Vector::list(spans, parts[0].take(&bytemuck::pod_collect_to_vec(&lists.bytes)))
            }
            _ => {
                let whole = |high: i64, low: i64| i128::from(high) << 64 | i128::from(low as u64);
                Ints::narrow(kernels::zip(&parts[0].ints().to(), &parts[1].ints().to(), whole)).into()
            }
        })
    }
}
