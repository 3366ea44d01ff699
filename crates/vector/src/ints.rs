//! Integers whose width follows their range. Decimals, dates and timestamps are these too.

use std::ops::Range;

use dunnart_kernels::{self as kernels, Lane};
use polars_buffer::Buffer;

use crate::Mask;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    I8,
    I16,
    I32,
    I64,
    I128,
}

impl Width {
    pub fn bytes(self) -> usize {
        1 << self as usize
    }
}

/// A closed range of integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub min: i128,
    pub max: i128,
}

impl Bounds {
    pub fn new(min: i128, max: i128) -> Self {
        Self { min, max }
    }

    pub fn of<T: Lane>(values: &[T]) -> Self {
        kernels::bounds(values).map_or_else(Self::default, |(min, max)| Self::new(min.to_i128(), max.to_i128()))
    }

    /// The narrowest width that holds the range.
    pub fn width(self) -> Width {
        match (self.max.max(!self.min) as u128).leading_zeros() {
            121.. => Width::I8,
            113.. => Width::I16,
            97.. => Width::I32,
            65.. => Width::I64,
            _ => Width::I128,
        }
    }

    /// `max - min`, which is one less than the number of values in the range.
    pub fn span(self) -> u128 {
        self.max.abs_diff(self.min)
    }

    /// The largest absolute value.
    pub fn magnitude(self) -> u128 {
        self.min.unsigned_abs().max(self.max.unsigned_abs())
    }

    pub fn union(self, other: Bounds) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    #[inline]
    pub fn holds(self, value: i128) -> bool {
        self.min <= value && value <= self.max
    }

    pub fn contains(self, other: Bounds) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    pub fn overlaps(self, other: Bounds) -> bool {
        self.min <= other.max && other.min <= self.max
    }
}

#[derive(Clone, Debug)]
pub enum Lanes {
    I8(Buffer<i8>),
    I16(Buffer<i16>),
    I32(Buffer<i32>),
    I64(Buffer<i64>),
    I128(Buffer<i128>),
}

/// A [`Lane`] that can be put into [`Lanes`] and found there.
pub trait Int: Lane {
    const WIDTH: Width;

    fn wrap(values: Buffer<Self>) -> Lanes;
    fn unwrap(lanes: &Lanes) -> Option<&Buffer<Self>>;
}

macro_rules! ints {
    ($($int:ty => $width:ident),*) => {$(
        impl Int for $int {
            const WIDTH: Width = Width::$width;

            fn wrap(values: Buffer<Self>) -> Lanes {
                Lanes::$width(values)
            }

            fn unwrap(lanes: &Lanes) -> Option<&Buffer<Self>> {
                if let Lanes::$width(values) = lanes { Some(values) } else { None }
            }
        }
    )*};
}
ints!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, i128 => I128);

/// Runs an expression on the `&Buffer` of some [`Ints`], whatever its width: `with_lanes!(ints, values => values.len())`.
#[macro_export]
macro_rules! with_lanes {
    ($ints:expr, $values:ident => $body:expr) => {
        match $ints.lanes() {
            $crate::Lanes::I8($values) => $body,
            $crate::Lanes::I16($values) => $body,
            $crate::Lanes::I32($values) => $body,
            $crate::Lanes::I64($values) => $body,
            $crate::Lanes::I128($values) => $body,
        }
    };
}

/// Runs an expression with a name for the integer type of a [`Width`]: `with_width!(width, T => size_of::<T>())`.
#[macro_export]
macro_rules! with_width {
    ($width:expr, $int:ident => $body:expr) => {
        $crate::with_width!($width, $int, $body, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128)
    };
    ($width:expr, $int:ident, $body:expr, $($variant:ident $primitive:ty),*) => {
        match $width {$(
            $crate::Width::$variant => {
                type $int = $primitive;
                $body
            }
        )*}
    };
}

/// Every slot, null or not, lies within the bounds, and the bounds fit the width. Neither need be tight.
#[derive(Clone, Debug)]
pub struct Ints {
    lanes: Lanes,
    bounds: Bounds,
}

impl Ints {
    /// For values whose bounds are already known.
    pub fn new<T: Int>(values: impl Into<Buffer<T>>, bounds: Bounds) -> Self {
        let values = values.into();
        assert!(bounds.width() <= T::WIDTH, "the bounds do not fit the width");
        debug_assert!(values.is_empty() || bounds.contains(Bounds::of(&values)));
        Self { lanes: T::wrap(values), bounds }
    }

    /// Finds the bounds, and narrows to them.
    pub fn narrow<T: Int>(values: impl Into<Buffer<T>>) -> Self {
        let values = values.into();
        let bounds = Bounds::of(&values);
        Self::new(values, bounds).with_width(bounds.width())
    }

    pub fn repeat(value: i128, len: usize) -> Self {
        let bounds = Bounds::new(value, value);
        with_width!(bounds.width(), T => Self::new(vec![T::from_i128(value); len], bounds))
    }

    /// Positions that are all below `limit`, such as the codes of a dictionary of that size.
    pub fn from_positions(positions: Vec<u32>, limit: usize) -> Self {
        let bounds = Bounds::new(0, limit.saturating_sub(1) as i128);
        match bounds.width() {
            width @ (Width::I64 | Width::I128) => {
                Self::new(kernels::map(&positions, i64::from), bounds).with_width(width)
            }
            width => Self::new(bytemuck::cast_vec::<u32, i32>(positions), bounds).with_width(width),
        }
    }

    #[inline]
    pub fn lanes(&self) -> &Lanes {
        &self.lanes
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub fn width(&self) -> Width {
        fn of<T: Int>(_: &Buffer<T>) -> Width {
            T::WIDTH
        }
        with_lanes!(self, values => of(values))
    }

    pub fn len(&self) -> usize {
        with_lanes!(self, values => values.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: usize) -> i128 {
        with_lanes!(self, values => values[row].to_i128())
    }

    /// The values as `T`, with no copy if they already are. A value that does not fit wraps.
    pub fn to<T: Int>(&self) -> Buffer<T> {
        T::unwrap(&self.lanes).cloned().unwrap_or_else(|| with_lanes!(self, values => kernels::convert(values).into()))
    }

    /// The values as positions, for codes and others that are known to fit.
    pub fn to_positions(&self) -> Buffer<u32> {
        self.to::<i32>().try_transmute().expect("i32 and u32 have one layout")
    }

    pub fn with_width(&self, width: Width) -> Self {
        with_width!(width, T => Self::new(self.to::<T>(), self.bounds))
    }

    /// The same values with exact bounds, at the narrowest width.
    pub fn tightened(&self) -> Self {
        with_lanes!(self, values => Self::narrow(values.clone()))
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        with_lanes!(self, values => self.holding(values.clone().sliced(range)))
    }

    pub fn take(&self, positions: &[u32]) -> Self {
        with_lanes!(self, values => self.holding(kernels::gather(values, positions).into()))
    }

    /// As [`Self::take`], for the codes of a dictionary of these values.
    pub fn look_up(&self, codes: &Ints) -> Self {
        with_lanes!(self, values => {
            let found = match &codes.lanes {
                Lanes::I8(codes) => kernels::look_up(values, codes),
                Lanes::I16(codes) => kernels::look_up(values, codes),
                _ => kernels::look_up(values, &codes.to::<i32>()),
            };
            self.holding(found.expect("every code has an entry").into())
        })
    }

    pub fn filter(&self, keep: &Mask) -> Self {
        with_lanes!(self, values => self.holding(kernels::compress(values, keep.words()).into()))
    }

    pub fn concat(parts: &[&Ints]) -> Self {
        let filled = || parts.iter().filter(|part| !part.is_empty());
        let bounds = filled().map(|part| part.bounds).reduce(Bounds::union).unwrap_or_default();
        with_width!(bounds.width(), T => {
            let mut values = Vec::<T>::with_capacity(filled().map(|part| part.len()).sum());
            filled().for_each(|part| values.extend_from_slice(&part.to()));
            Self::new(values, bounds)
        })
    }

    fn holding<T: Int>(&self, values: Buffer<T>) -> Self {
        Self { lanes: T::wrap(values), bounds: self.bounds }
    }
}
