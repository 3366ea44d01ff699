//! Key columns by their values, whatever their width or encoding.

use dunnart_kernels as kernels;
use dunnart_vector::{Data, Ints, Mask, Vector, with_width};

use super::Interner;

/// As [`Vector::order_keys`], but a float's get their true bounds, since keys are packed by those.
pub(crate) fn as_ints(column: &Vector) -> Option<Ints> {
    let is_float = matches!(column.entries().data(), Data::Float(_));
    column.order_keys().map(|keys| if is_float { keys.tightened() } else { keys })
}

/// Numbers that equate as the strings do, if both columns are dictionaries with few entries.
fn string_ids(left: &Vector, right: &Vector) -> Option<(Ints, Ints)> {
    let are_few = (left.entries().len() + right.entries().len()) * 16 <= left.len();
    let mut interner = (are_few && matches!(left.entries().data(), Data::Bytes(_))).then(Interner::default)?;
    interner.intern(left).ok().zip(interner.intern(right).ok())
}

/// Where the two hold the same value, null being the same as null.
pub fn equal_rows(left: &Vector, right: &Vector) -> Mask {
    let rows = left.len();
    let ints = as_ints(left).zip(as_ints(right)).or_else(|| string_ids(left, right));
    let equal = match (ints, left.entries().data()) {
        (Some((left, right)), _) => with_width!(left.width().max(right.width()), T => {
            Mask::from_words(kernels::test_pairs(&left.to::<T>(), &right.to::<T>(), |a, b| a == b), rows)
        }),
        (.., Data::Bytes(_)) => {
            let (left, right) = (left.strings(), right.strings());
            Mask::from_fn(rows, |row| left.get(row) == right.get(row))
        }
        _ => return Mask::from_fn(rows, |row| left.value(row) == right.value(row)),
    };
    if left.validity().is_none() && right.validity().is_none() {
        return equal;
    }
    let valid = |side: &Vector| side.validity().cloned().unwrap_or_else(|| Mask::filled(true, rows));
    let (left, right) = (valid(left), valid(right));
    equal.and(&left.and(&right)).or(&left.or(&right).not())
}
