//! Turns the key columns of a join's rows into one word each.

use dunnart_kernels::{self as kernels, Lane};
use dunnart_vector::{Bounds, Ints, Result, Vector, Width, with_lanes};

use super::hash::{hash_rows_from, seed};
use super::{BUILD_CHUNK, as_ints};
use crate::execution::{Scope, ranges};

/// The word of a row that can match nothing.
pub(super) const NO_KEY: u64 = u64::MAX;

/// Chosen from the build side, and used for both.
#[derive(Clone)]
pub(super) enum Packing {
    /// Each column's distance from its least value, side by side. Equal words mean equal keys.
    Exact(Vec<Bounds>),
    /// A hash, so a match must be checked. Says for each column whether null matches null.
    Hashed { nulls_match: Vec<bool>, seed: u64 },
}

impl Packing {
    pub(super) async fn choose(scope: &Scope, keys: &[Vector], nulls_match: &[bool]) -> Result<Self> {
        let mut all = Vec::new();
        for (key, &nulls_match) in keys.iter().zip(nulls_match) {
            let has_null_key = nulls_match && key.validity().is_some();
            all.extend(exact_bounds(scope, key).await?.filter(|_| !has_null_key));
        }
        let fit = all.len() == keys.len() && all.iter().copied().map(bits).sum::<u32>() < 64;
        Ok(if fit { Self::Exact(all) } else { Self::Hashed { nulls_match: nulls_match.to_vec(), seed: seed() } })
    }

    /// The greatest word.
    pub(super) fn span(&self) -> u64 {
        let Self::Exact(bounds) = self else { return NO_KEY - 1 };
        bounds.iter().fold(0, |span, bounds| span << bits(*bounds) | bounds.span() as u64)
    }

    pub(super) fn words(&self, keys: &[Vector], rows: usize) -> Vec<u64> {
        let mut words = match self {
            Self::Hashed { seed, .. } => kernels::map(&hash_rows_from(*seed, keys, rows), |hash| hash >> 1),
            Self::Exact(bounds) => {
                let mut words = vec![0; rows];
                for (key, &bounds) in keys.iter().zip(bounds) {
                    append_field(&mut words, &as_ints(key).expect("both sides have one storage"), bounds);
                }
                words
            }
        };
        let keeps_nulls = |at: usize| matches!(self, Self::Hashed { nulls_match, .. } if nulls_match[at]);
        let validities =
            keys.iter().enumerate().filter(|(at, _)| !keeps_nulls(*at)).filter_map(|(_, key)| key.validity());
        validities.for_each(|valid| valid.not().ones().for_each(|row| words[row] = NO_KEY));
        words
    }
}

/// The bounds of a column whose values are integers of up to 64 bits.
pub(super) async fn exact_bounds(scope: &Scope, key: &Vector) -> Result<Option<Bounds>> {
    if as_ints(&key.slice(0..0)).is_none() {
        return Ok(None);
    }
    let measure = |part: Vector| {
        let present = as_ints(&part.without_nulls());
        Ok(present.filter(|values| !values.is_empty()).map(|values| with_lanes!(values, values => Bounds::of(values))))
    };
    let parts = ranges(key.len(), 8 * BUILD_CHUNK).map(|range| key.slice(range)).collect();
    let bounds = scope.map(parts, measure).await?.into_iter().flatten().reduce(Bounds::union).unwrap_or_default();
    Ok((bounds.width() <= Width::I64).then_some(bounds))
}

fn bits(bounds: Bounds) -> u32 {
    u128::BITS - bounds.span().leading_zeros()
}

/// Shifts each word up, and puts the value's distance below it. A value out of bounds gives `NO_KEY`.
fn append_field(words: &mut [u64], values: &Ints, bounds: Bounds) {
    let (least, span, bits) = (bounds.min as i64, bounds.span() as u64, bits(bounds));
    with_lanes!(values, values => kernels::update(words, values, move |word, value| {
        // The least and greatest fit 64 bits, so no other such value wraps into the span.
        let distance = value.to_i64().wrapping_sub(least) as u64;
        let fits = size_of_val(&value) <= 8 || i128::from(value.to_i64()) == value.to_i128();
        if fits & (distance <= span) & (word != NO_KEY) { word << bits | distance } else { NO_KEY }
    }));
}
