//! Reduces values to the distinct ones and their counts, in whichever way suits their form.

use dunnart_kernels as kernels;
use dunnart_vector::{Data, Int, Ints, Lane, Vector, with_lanes};

/// Counting in an array pays while it has at most this many places for each value.
const PLACES_PER_VALUE: usize = 4;

/// Flat values without nulls, of which each may stand for several rows.
pub(super) struct Weighted {
    pub values: Vector,
    /// `None` if all are one.
    pub weights: Option<Vec<u32>>,
}

impl Weighted {
    /// Of a dictionary, it has each entry that is used, once. `values` has a row, and no null.
    pub fn new(values: &Vector) -> Self {
        match values.data() {
            Data::Constant(value) => Self { values: (**value).clone(), weights: Some(vec![values.len() as u32]) },
            Data::Dictionary { codes, entries } if entries.len() <= PLACES_PER_VALUE * values.len() => {
                let (used, weights) = count_from(codes, 0, entries.len());
                Self { values: entries.take(&used), weights: Some(weights) }
            }
            _ => Self { values: values.flatten(), weights: None },
        }
    }
}

/// Which of the `places` values from `least` on occur, as distances from it, and how often.
fn count_from(values: &Ints, least: i128, places: usize) -> (Vec<u32>, Vec<u32>) {
    fn count<T: Lane>(values: &[T], least: i128, counts: &mut [u32]) {
        let least = least as i64;
        values.iter().for_each(|value| counts[value.to_i64().wrapping_sub(least) as usize] += 1);
    }
    let mut counts = vec![0; places];
    with_lanes!(values, values => count(values, least, &mut counts));
    let occurs = kernels::test(&counts, |count| count > 0);
    (kernels::positions(&occurs), kernels::compress(&counts, &occurs))
}

/// Distinct values in ascending order, and how many rows have each.
pub(super) struct Tally<T> {
    pub values: Vec<T>,
    pub counts: Vec<u32>,
}

impl<T: Int> Tally<T> {
    /// `T` holds every value.
    pub fn of_integers(values: &Ints, weights: Option<&[u32]>) -> Self {
        let bounds = values.bounds();
        if weights.is_some() || bounds.span() >= (PLACES_PER_VALUE * values.len()) as u128 {
            return Self::by_sorting(values.to::<T>().to_vec(), weights);
        }
        let (distances, counts) = count_from(values, bounds.min, bounds.span() as usize + 1);
        let least = T::from_i128(bounds.min);
        Self { values: kernels::map(&distances, |distance| least.plus(T::from_i64(distance.into()))), counts }
    }

    /// There is at least one value.
    pub fn by_sorting(mut values: Vec<T>, weights: Option<&[u32]>) -> Self {
        let Some(weights) = weights else {
            values.sort_unstable();
            return Self::of_runs(values, |_| 1);
        };
        let mut pairs: Vec<_> = values.into_iter().zip(weights.iter().copied()).collect();
        pairs.sort_unstable_by_key(|&(value, _)| value);
        Self::of_runs(pairs.iter().map(|&(value, _)| value).collect(), |at| pairs[at].1)
    }

    fn of_runs(mut values: Vec<T>, weight: impl Fn(usize) -> u32) -> Self {
        let (mut counts, mut last, mut previous) = (vec![0; values.len()], 0, values[0]);
        for at in 0..values.len() {
            let value = values[at];
            last += usize::from(value != previous);
            (values[last], previous) = (value, value);
            counts[last] += weight(at);
        }
        values.truncate(last + 1);
        counts.truncate(last + 1);
        Self { values, counts }
    }
}
