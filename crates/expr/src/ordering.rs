//! Keys that order and equate as SQL's values do. Only intervals need them, at whatever depth they lie: a month equals
//! thirty days, though the two are stored apart.

use std::cmp::Ordering;
use std::ops::Range;

use dunnart_vector::calendar::MICROS_PER_DAY;
use dunnart_vector::{Buffer, Data, DataType, Interval, Ints, Mask, Storage, Strings, Value, Vector, Width};

use crate::call::type_bounds;
use crate::coerce::replaced;
use crate::compare::keys;
use crate::unit::DAYS_PER_MONTH;

/// The type with an integer in place of each interval.
pub(crate) fn key_type(ty: &DataType) -> DataType {
    replaced(ty, &DataType::Interval, &DataType::Int128)
}

/// The values as their [`key_type`].
pub(crate) fn ordering_keys(values: &Vector, ty: &DataType) -> Vector {
    if !ty.includes(&DataType::Interval) {
        return values.clone();
    }
    let keys = match (values.flatten().data(), ty, ty.element()) {
        (Data::List { spans, elements }, _, Some(element)) => {
            Vector::list(spans.clone(), ordering_keys(elements, &element))
        }
        (Data::Struct(members), DataType::Struct(fields), _) => {
            let members = members.iter().zip(fields.iter()).map(|(member, field)| ordering_keys(member, &field.ty));
            Vector::structure(members.collect(), values.len())
        }
        _ => Ints::narrow(dunnart_kernels::map(&values.ints().to(), length_in_micros)).into(),
    };
    keys.and_valid(values.validity().cloned())
}

/// Values in a form in which single rows are quick to compare. Nulls are equal, and come last.
pub(crate) struct Keys {
    form: Form,
    validity: Option<Mask>,
}

enum Form {
    Longs(Buffer<i64>),
    Strings(Strings),
    Values(Vec<Value>),
}

impl Keys {
    pub fn new(values: &Vector, ty: &DataType) -> Self {
        let form = match ty.storage() {
            Storage::Bytes => Form::Strings(values.strings()),
            Storage::Bool | Storage::Int | Storage::Float if type_bounds(ty).width() < Width::I128 => {
                Form::Longs(keys(values).to())
            }
            _ => Form::Values(ordering_keys(values, ty).values().collect()),
        };
        Self { form, validity: values.validity().cloned() }
    }

    /// The keys, if they are integers and none is null.
    #[inline]
    pub fn as_longs(&self) -> Option<&[i64]> {
        if let (Form::Longs(longs), None) = (&self.form, &self.validity) { Some(longs) } else { None }
    }

    /// The first of `rows` that equals a row of keys of the same type.
    #[inline]
    pub fn find(&self, mut rows: Range<usize>, other: &Keys, other_row: usize) -> Option<usize> {
        match (self.as_longs(), other.as_longs()) {
            (Some(longs), Some(others)) => rows.find(|&row| longs[row] == others[other_row]),
            _ => rows.find(|&row| self.compare(row, other, other_row).is_eq()),
        }
    }

    /// With a row of keys of the same type.
    #[inline]
    pub fn compare(&self, row: usize, other: &Keys, other_row: usize) -> Ordering {
        let is_null = |keys: &Keys, row| keys.validity.as_ref().is_some_and(|valid| !valid.get(row));
        match (is_null(self, row), is_null(other, other_row), &self.form, &other.form) {
            (false, false, Form::Longs(a), Form::Longs(b)) => a[row].cmp(&b[other_row]),
            (false, false, Form::Strings(a), Form::Strings(b)) => a.get(row).cmp(b.get(other_row)),
            (false, false, Form::Values(a), Form::Values(b)) => a[row].cmp(&b[other_row]),
            (null, other_null, ..) => null.cmp(&other_null),
        }
    }
}

#[inline]
pub(crate) fn length_in_micros(packed: i128) -> i128 {
    let Interval { months, days, micros } = Interval::unpack(packed);
    i128::from(i64::from(months) * DAYS_PER_MONTH + i64::from(days)) * i128::from(MICROS_PER_DAY) + i128::from(micros)
}
