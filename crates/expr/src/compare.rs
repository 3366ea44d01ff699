//! Comparisons of two vectors of one storage.

use std::cmp::Ordering;

use dunnart_kernels as kernels;
use dunnart_vector::{Bounds, Data, Ints, Lane, Mask, Value, Vector, float_key, with_lanes, with_width};

use crate::Comparison;
use crate::call::constant;

impl Comparison {
    pub(crate) fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Eq => ordering.is_eq(),
            Self::Ne => ordering.is_ne(),
            Self::Lt => ordering.is_lt(),
            Self::Le => ordering.is_le(),
            Self::Gt => ordering.is_gt(),
            Self::Ge => ordering.is_ge(),
        }
    }

    /// The integers that compare so with `value`. `None` for `<>`, and where there are none.
    pub(crate) fn range(self, value: i128) -> Option<Bounds> {
        Some(match self {
            Self::Eq => Bounds::new(value, value),
            Self::Ne => return None,
            Self::Lt => Bounds::new(i128::MIN, value.checked_sub(1)?),
            Self::Le => Bounds::new(i128::MIN, value),
            Self::Gt => Bounds::new(value.checked_add(1)?, i128::MAX),
            Self::Ge => Bounds::new(value, i128::MAX),
        })
    }
}

/// What it gives for a null slot means nothing.
pub(crate) fn compare(comparison: Comparison, left: &Vector, right: &Vector) -> Mask {
    let rows = left.len();
    match (constant(left), constant(right), left.entries().data()) {
        _ if comparison == Comparison::Ne => compare(Comparison::Eq, left, right).not(),
        (Some(_), None, _) => compare(comparison.flipped(), right, left),
        (_, Some(value @ (Value::Int(_) | Value::Float(_))), _) => match comparison.range(scalar_key(&value)) {
            Some(range) => in_range(&keys(left), range),
            None => Mask::filled(false, rows),
        },
        (_, _, Data::Int(_) | Data::Float(_) | Data::Bool(_)) => compare_ints(comparison, &keys(left), &keys(right)),
        (_, Some(Value::Bytes(value)), _) => {
            let left = left.strings();
            match comparison {
                Comparison::Eq => Mask::from_fn(rows, |row| left.get(row) == &*value),
                _ => Mask::from_fn(rows, |row| comparison.holds(left.get(row).cmp(&value))),
            }
        }
        (_, _, Data::Bytes(_)) => {
            let (left, right) = (left.strings(), right.strings());
            Mask::from_fn(rows, |row| comparison.holds(left.get(row).cmp(right.get(row))))
        }
        _ => Mask::from_fn(rows, |row| comparison.holds(left.value(row).cmp(&right.value(row)))),
    }
}

/// `IS NOT DISTINCT FROM`.
pub(crate) fn same(left: &Vector, right: &Vector) -> Mask {
    let (left_valid, right_valid) = (left.valid_rows(), right.valid_rows());
    let equal = compare(Comparison::Eq, left, right).and(&left_valid).and(&right_valid);
    equal.or(&left_valid.or(&right_valid).not())
}

/// Integers that order as the numbers or booleans do.
pub(crate) fn keys(vector: &Vector) -> Ints {
    vector.order_keys().expect("expected numbers or booleans")
}

/// As [`keys`], for one value.
pub(crate) fn scalar_key(value: &Value) -> i128 {
    match *value {
        Value::Float(value) => float_key(value).into(),
        Value::Bool(value) => value.into(),
        _ => value.as_int().unwrap_or_default(),
    }
}

/// Reads no value where the bounds decide.
pub(crate) fn in_range(values: &Ints, range: Bounds) -> Mask {
    let bounds = values.bounds();
    let (low, high) = (range.min.max(bounds.min), range.max.min(bounds.max));
    if low > high || range.contains(bounds) {
        return Mask::filled(low <= high, values.len());
    }
    let words = with_lanes!(values, lanes => kernels::test_range(lanes, Lane::from_i128(low), Lane::from_i128(high)));
    Mask::from_words(words, values.len())
}

fn compare_ints(comparison: Comparison, left: &Ints, right: &Ints) -> Mask {
    let width = left.width().max(right.width());
    let words = match comparison {
        Comparison::Eq => {
            with_width!(width, T => kernels::test_pairs(&left.to::<T>(), &right.to::<T>(), |a, b| a == b))
        }
        Comparison::Lt => with_width!(width, T => kernels::test_pairs(&left.to::<T>(), &right.to::<T>(), |a, b| a < b)),
        Comparison::Gt => return compare_ints(Comparison::Lt, right, left),
        Comparison::Ne | Comparison::Le | Comparison::Ge => {
            return compare_ints(comparison.negated(), left, right).not();
        }
    };
    Mask::from_words(words, left.len())
}
