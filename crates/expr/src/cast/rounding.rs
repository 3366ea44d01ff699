//! Rounding, of floats and of exact quotients.

use dunnart_kernels as kernels;
use dunnart_vector::Ints;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    /// Halves go away from zero.
    Nearest,
    /// Halves go to the even neighbour.
    Even,
    Down,
    Up,
    TowardZero,
}

/// Below this, a quotient of integers rounds as its float does, and [`to_long`] is exact.
pub(crate) const SMALL: u128 = 1 << 51;

/// For a whole number below [`SMALL`]. Unlike `as`, it vectorizes.
#[inline]
pub(crate) fn to_long(whole: f64) -> i64 {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (whole + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

impl Rounding {
    pub fn floats(self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::Nearest => kernels::map(values, f64::round),
            Self::Even => kernels::map(values, f64::round_ties_even),
            Self::Down => kernels::map(values, f64::floor),
            Self::Up => kernels::map(values, f64::ceil),
            Self::TowardZero => kernels::map(values, f64::trunc),
        }
    }

    /// The divisor is positive.
    #[inline]
    pub fn divide(self, value: i128, divisor: i128) -> i128 {
        let (quotient, remainder) = (value / divisor, (value % divisor).abs());
        let goes_outward = match self {
            Self::Nearest => remainder >= divisor - remainder,
            Self::Even => remainder + (quotient & 1) > divisor - remainder,
            Self::Down => value < 0 && remainder > 0,
            Self::Up => value > 0 && remainder > 0,
            Self::TowardZero => false,
        };
        quotient + if goes_outward { value.signum() } else { 0 }
    }

    /// As [`Self::divide`], for each value.
    pub fn quotients(self, values: &Ints, divisor: i128) -> Ints {
        if values.bounds().magnitude().max(divisor as u128) >= SMALL {
            return Ints::narrow(values.to::<i128>().iter().map(|&it| self.divide(it, divisor)).collect::<Vec<_>>());
        }
        let divisor = divisor as f64;
        let quotients = kernels::map(&values.to::<i64>(), move |value| value as f64 / divisor);
        Ints::narrow(kernels::map(&self.floats(&quotients), to_long))
    }
}
