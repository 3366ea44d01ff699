//! Takes a batch of a column into its metrics.

mod number;
mod tally;
mod text;

use std::ops::RangeInclusive;
use std::sync::Arc;

use dunnart_vector::{DataType, Mask, Vector};

use self::tally::Weighted;
pub(crate) use self::text::{LENGTH, OTHER};
use crate::Column;
use crate::column::{Count, Kind, TESTED};

/// Code points, by name.
pub(crate) type Ranges = Arc<[(Arc<str>, RangeInclusive<u32>)]>;

/// What one column of a profile takes from the fields of a row.
pub(crate) struct Feed {
    pub field: usize,
    pub ty: DataType,
    /// Each with the field that says where it holds.
    pub conditions: Vec<(Arc<str>, usize)>,
    pub ranges: Ranges,
}

pub(crate) fn kind(ty: &DataType) -> Kind {
    match ty {
        DataType::Boolean => Kind::Boolean,
        DataType::Text => Kind::String,
        DataType::List(element) if element.is_numeric() || kind(element) == Kind::Tensor => Kind::Tensor,
        _ if ty.is_integer() => Kind::Integral,
        _ if ty.is_numeric() => Kind::Fractional,
        _ => Kind::Object,
    }
}

impl Feed {
    pub fn add(&self, fields: &[Vector], column: &mut Column) {
        let (values, kind) = (&fields[self.field], kind(&self.ty));
        let mut present = values.validity().cloned();
        if self.ty.is_float() && Mask::test(&values.entries().floats(), f64::is_nan).any() {
            let numbers = Mask::test(&values.floats(), |value| !value.is_nan());
            let nans = present.as_ref().map_or_else(|| numbers.not(), |valid| valid.and_not(&numbers));
            column.count(Count::Nan, nans.count());
            present = Mask::both(present.as_ref(), Some(&numbers));
        }
        let count = present.as_ref().map_or(values.len(), Mask::count);
        column.count_values(kind, count);
        column.count(Count::Rows, values.len() - count);
        column.count(Count::Null, values.len() - count);
        self.count_conditions(fields, present.as_ref(), count, column);
        if count == 0 || matches!(kind, Kind::Object | Kind::Tensor) {
            return;
        }
        let values = present.map_or_else(|| values.clone(), |present| values.filter(&present));
        if kind == Kind::Boolean {
            return number::add_booleans(column, &values.bools());
        }
        let Weighted { values, weights } = Weighted::new(&values);
        let weights = weights.as_deref();
        match self.ty {
            DataType::Text => text::add(column, &values.strings(), weights, &self.ranges),
            DataType::Decimal { scale, .. } => number::add_decimals(column, &values.ints(), weights, scale),
            _ if kind == Kind::Integral => number::add_integers(column, &values.ints(), weights),
            _ => number::add_floats(column, &values.floats(), weights),
        }
    }

    /// A missing value is not tested.
    fn count_conditions(&self, fields: &[Vector], present: Option<&Mask>, count: usize, column: &mut Column) {
        let matches = self.conditions.iter().map(|(name, field)| {
            let holds = fields[*field].truths();
            (&**name, present.map_or_else(|| holds.count(), |present| holds.and(present).count()))
        });
        for (name, more) in matches.chain([(TESTED, count)]) {
            if let Some(count) = column.conditions.get_mut(name) {
                *count += more as u64;
            }
        }
    }
}

impl Column {
    fn count(&mut self, what: Count, more: usize) {
        self.counts.get_or_insert_default()[what as usize] += more as u64;
    }

    fn count_values(&mut self, kind: Kind, more: usize) {
        self.count(Count::Rows, more);
        self.types.get_or_insert_default()[kind as usize] += more as u64;
    }
}
