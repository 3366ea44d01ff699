//! What a top-k tells the scans beneath it as it runs: the worst first key that can still be among its rows.

use dunnart_kernels::{self as kernels, Lane};
use dunnart_plan::SortKey;
use dunnart_vector::{Mask, Storage, Value, Vector, Zone, float_key, with_lanes};
use parking_lot::Mutex;

pub(crate) struct Cutoff {
    descending: bool,
    /// As an order key. `None` until some worker holds enough rows, and everything passes.
    worst: Mutex<Option<i128>>,
}

impl Cutoff {
    /// `None` unless the key is a number whose nulls come last.
    pub(crate) fn new(key: &SortKey) -> Option<Self> {
        let suits = matches!(key.expr.ty.storage(), Storage::Int | Storage::Float) && !key.nulls_first;
        suits.then(|| Self { descending: key.descending, worst: Mutex::new(None) })
    }

    /// Enough rows are known that are no worse than `value`.
    pub(crate) fn tighten(&self, value: &Value) {
        let mut worst = self.worst.lock();
        *worst = worst.iter().copied().chain(order_key(value)).min_by_key(|&key| self.rank(key));
    }

    /// How good the best row of a block may be. Lower is better.
    pub(crate) fn promise(&self, zone: &Zone) -> i128 {
        let best = zone.bounds.as_ref().and_then(|(min, max)| order_key(if self.descending { max } else { min }));
        best.map_or(i128::MAX, |key| self.rank(key))
    }

    pub(super) fn admits(&self, zone: &Zone) -> bool {
        self.worst.lock().is_none_or(|worst| self.promise(zone) <= self.rank(worst))
    }

    pub(super) fn test(&self, column: &Vector) -> Mask {
        let worst = *self.worst.lock();
        let Some((worst, keys)) = worst.zip(column.order_keys()) else { return Mask::filled(true, column.len()) };
        let bounds = keys.bounds();
        let (low, high) =
            if self.descending { (worst.max(bounds.min), bounds.max) } else { (bounds.min, worst.min(bounds.max)) };
        if low > high {
            return Mask::filled(false, column.len());
        }
        let passed = with_lanes!(keys, keys => kernels::test_range(keys, Lane::from_i128(low), Lane::from_i128(high)));
        let passed = Mask::from_words(passed, column.len());
        column.validity().map(|valid| passed.and(valid)).unwrap_or(passed)
    }

    fn rank(&self, key: i128) -> i128 {
        if self.descending { !key } else { key }
    }
}

fn order_key(value: &Value) -> Option<i128> {
    if let Value::Float(value) = value { Some(float_key(*value).into()) } else { value.as_int() }
}
