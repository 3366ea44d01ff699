//! One key as integers that ascend in its sort order.

use dunnart_kernels::{self as kernels, Lane};
use dunnart_vector::{Bounds, Data, Int, Vector, with_lanes};

use super::Direction;

/// Nulls get the outermost codes, and values that `T` cannot hold the next. A string counts by its first eight bytes,
/// and a nested value not at all, so only numbers keep all their differences.
pub(crate) fn order_codes<T: Int>(column: &Vector, direction: Direction) -> Vec<T> {
    let (least, greatest) = (T::LEAST.plus(T::from_i64(1)), T::GREATEST.minus(T::from_i64(1)));
    let (sign, shift) =
        if direction.descending { (T::from_i64(-1), T::from_i64(-1)) } else { (T::from_i64(1), T::default()) };
    let code = move |value: T| value.clamp(least, greatest).times(sign).plus(shift);
    let mut codes = match (column.order_keys(), column.entries().data()) {
        (Some(ints), _) if ints.bounds().width() <= T::WIDTH => {
            with_lanes!(ints, values => kernels::map(values, move |value| code(value.cast())))
        }
        (Some(ints), _) => kernels::map(&ints.to::<i128>(), |value| {
            code(T::from_i128(value.clamp(least.to_i128(), greatest.to_i128())))
        }),
        (None, Data::Bytes(_)) => {
            let leading =
                |bytes: &[u8]| u64::from_be_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
            column.strings().iter().map(|bytes| code(T::from_i64(leading(bytes) as i64 ^ i64::MIN))).collect()
        }
        (None, _) => vec![T::default(); column.len()],
    };
    let null = if direction.nulls_first { T::LEAST } else { T::GREATEST };
    column.validity().into_iter().for_each(|valid| valid.not().ones().for_each(|row| codes[row] = null));
    codes
}

/// Whether these values have 64-bit codes that no other value shares.
pub(crate) fn fits_long_codes(bounds: Bounds) -> bool {
    Bounds::new((i64::MIN + 2).into(), (i64::MAX - 2).into()).contains(bounds)
}
