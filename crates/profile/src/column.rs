//! The metrics of one column, and how they merge.

use std::collections::BTreeMap;
use std::sync::Arc;

use dunnart_vector::Result;
use serde::Deserialize;

use crate::sketch::{Cardinality, Distribution, Items};
use crate::total;

/// The places in [`Column::counts`].
#[derive(Clone, Copy)]
pub(crate) enum Count {
    Rows,
    /// NaN too.
    Null,
    Nan,
    Infinite,
    True,
}

/// What a value counts as: the places in [`Column::types`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Integral,
    Fractional,
    Boolean,
    String,
    Object,
    Tensor,
}

/// The least and the greatest of no integers.
pub(crate) const NO_INTS: (i64, i64) = (i64::MAX, -i64::MAX);

/// Among the counts of conditions, the values that were tested.
pub(crate) const TESTED: &str = "total";

/// A column has only the metrics that were chosen for it.
#[derive(Clone, Default)]
pub struct Column {
    pub(crate) counts: Option<[u64; 5]>,
    pub(crate) types: Option<[u64; 6]>,
    pub(crate) ints: Option<(i64, i64)>,
    pub(crate) distribution: Option<Distribution>,
    pub(crate) cardinality: Option<Cardinality>,
    pub(crate) items: Option<Items>,
    pub(crate) conditions: BTreeMap<Arc<str>, u64>,
    /// For each range of Unicode, the metrics of how many such characters a string has. These have no ranges.
    pub(crate) ranges: BTreeMap<Arc<str>, Column>,
}

impl Column {
    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        merge_optional(&mut self.counts, &other.counts, add_each)?;
        merge_optional(&mut self.types, &other.types, add_each)?;
        other.ints.inspect(|&(min, max)| widen(self.ints.get_or_insert(NO_INTS), min, max));
        merge_optional(&mut self.distribution, &other.distribution, Distribution::merge)?;
        merge_optional(&mut self.cardinality, &other.cardinality, Cardinality::merge)?;
        merge_optional(&mut self.items, &other.items, Items::merge)?;
        merge_named(&mut self.conditions, &other.conditions, add)?;
        merge_named(&mut self.ranges, &other.ranges, Self::merge)
    }

    /// The value at each fraction from 0 to 1. `None` if it has no numbers.
    pub fn quantiles(&self, fractions: &[f64]) -> Option<Vec<f64>> {
        let ranks = self.distribution.as_ref()?.ranks()?;
        Some(fractions.iter().map(|&fraction| ranks.quantile(fraction)).collect())
    }

    /// Between what the number of distinct values lies, at one to three standard deviations.
    pub fn distinct_bounds(&self, deviations: u32) -> Option<(f64, f64)> {
        self.cardinality.as_ref().map(|cardinality| cardinality.bounds(deviations))
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.distribution.as_ref().map_or(0, Distribution::bytes)
            + self.cardinality.as_ref().map_or(0, Cardinality::bytes)
            + self.items.as_ref().map_or(0, Items::bytes)
            + self.conditions.len() * size_of::<(Arc<str>, u64)>()
            + self.ranges.values().map(Self::bytes).sum::<usize>()
    }
}

pub(crate) fn widen(ints: &mut (i64, i64), min: i64, max: i64) {
    // The greatest of no integers is not the least there is.
    *ints = match (*ints, (min, max)) {
        (NO_INTS, only) | (only, NO_INTS) => only,
        ((own_min, own_max), _) => (own_min.min(min), own_max.max(max)),
    };
}

fn add(own: &mut u64, other: &u64) -> Result<()> {
    total(*own, *other).map(|sum| *own = sum)
}

fn add_each<const N: usize>(own: &mut [u64; N], other: &[u64; N]) -> Result<()> {
    own.iter_mut().zip(other).try_for_each(|(own, other)| add(own, other))
}

type Merge<T> = fn(&mut T, &T) -> Result<()>;

fn merge_optional<T: Clone>(own: &mut Option<T>, other: &Option<T>, merge: Merge<T>) -> Result<()> {
    match (own.as_mut(), other) {
        (Some(own), Some(other)) => merge(own, other)?,
        (None, _) => own.clone_from(other),
        (_, None) => {}
    }
    Ok(())
}

/// What only one side has is carried over.
pub(crate) fn merge_named<T: Clone>(
    own: &mut BTreeMap<Arc<str>, T>,
    other: &BTreeMap<Arc<str>, T>,
    merge: Merge<T>,
) -> Result<()> {
    for (name, other) in other {
        match own.get_mut(name) {
            Some(own) => merge(own, other)?,
            None => drop(own.insert(Arc::clone(name), other.clone())),
        }
    }
    Ok(())
}
