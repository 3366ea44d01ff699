//! What a top-k tells the scans beneath it as it runs: the worst first key that can still be among its rows.

use std::cmp::Reverse;

use dunnart_kernels::{self as kernels, Lane};
use dunnart_plan::SortKey;
use dunnart_vector::{Ints, Mask, Storage, Value, Vector, Zone, float_key, with_lanes};
use parking_lot::Mutex;

use crate::sort::TextBar;

pub(crate) struct Cutoff {
    descending: bool,
    /// Until some worker holds enough rows it is null, and everything passes.
    worst: Mutex<Standing>,
}

/// How good a key is. Lower is better. A float is held as its order key.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Ascending(Value),
    Descending(Reverse<Value>),
    Null,
}

impl Cutoff {
    /// `None` unless the key is a number or a string, and its nulls come last.
    pub(crate) fn new(key: &SortKey) -> Option<Self> {
        let suits = matches!(key.expr.ty.storage(), Storage::Int | Storage::Float | Storage::Bytes) && !key.nulls_first;
        suits.then(|| Self { descending: key.descending, worst: Mutex::new(Standing::Null) })
    }

    /// Enough rows are known that are no worse than `value`.
    pub(crate) fn tighten(&self, value: &Value) {
        let mut worst = self.worst.lock();
        *worst = self.standing(value).min(worst.clone());
    }

    /// How good the best row of a block may be.
    pub(crate) fn promise(&self, zone: &Zone) -> Standing {
        zone.bounds.as_ref().map_or(Standing::Null, |(min, max)| self.standing(if self.descending { max } else { min }))
    }

    pub(super) fn admits(&self, zone: &Zone) -> bool {
        self.promise(zone) <= *self.worst.lock()
    }

    pub(super) fn test(&self, column: &Vector) -> Mask {
        let (Standing::Ascending(worst) | Standing::Descending(Reverse(worst))) = self.worst.lock().clone() else {
            return Mask::filled(true, column.len());
        };
        let passed = match (TextBar::new(&worst, self.descending), worst.as_int().zip(column.order_keys())) {
            (Some(bar), _) => bar.reached_by(column),
            (_, Some((worst, keys))) => self.test_numbers(&keys, worst),
            _ => Mask::filled(true, column.len()),
        };
        column.validity().map(|valid| passed.and(valid)).unwrap_or(passed)
    }

    fn test_numbers(&self, keys: &Ints, worst: i128) -> Mask {
        let bounds = keys.bounds();
        let (low, high) =
            if self.descending { (worst.max(bounds.min), bounds.max) } else { (bounds.min, worst.min(bounds.max)) };
        if low > high {
            return Mask::filled(false, keys.len());
        }
        let passed = with_lanes!(keys, keys => kernels::test_range(keys, Lane::from_i128(low), Lane::from_i128(high)));
        Mask::from_words(passed, keys.len())
    }

    fn standing(&self, value: &Value) -> Standing {
        let key = match value {
            Value::Null => return Standing::Null,
            Value::Float(value) => Value::Int(float_key(*value).into()),
            _ => value.clone(),
        };
        if self.descending { Standing::Descending(Reverse(key)) } else { Standing::Ascending(key) }
    }
}
