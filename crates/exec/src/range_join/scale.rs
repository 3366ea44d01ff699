//! Turns the values of both sides into integers. That of a build value compares with any other as the values do.

use dunnart_vector::{Batch, Buffer, Ints, Reservation, Result, Strings, Vector};

use crate::execution::Scope;
use crate::key::as_ints;
use crate::sort::{Direction, fits_long_codes, order_codes, sorted_rows};

pub(super) enum Scale {
    AsThemselves,
    /// The build side's values in order. A value's code follows from its rank among them.
    Wide(Buffer<i128>),
    Strings(Strings, Vec<u32>),
}

impl Scale {
    pub(super) async fn new(scope: &Scope, values: &Vector, memory: &mut Reservation) -> Result<Self> {
        let ints = as_ints(values);
        if ints.as_ref().is_some_and(|ints| fits_long_codes(ints.bounds())) {
            return Ok(Self::AsThemselves);
        }
        memory.grow(values.len() * size_of::<i128>())?;
        let all = Batch::new(vec![values.clone().without_validity()], values.len());
        let order = sorted_rows(scope, &all, &[(0, Direction::default())]).await?;
        Ok(ints
            .map_or_else(|| Self::Strings(values.strings(), order.clone()), |ints| Self::Wide(ints.take(&order).to())))
    }

    pub(super) fn codes(&self, values: &Vector, direction: Direction) -> Vec<i64> {
        let ranks: Vec<i64> = match self {
            Self::AsThemselves => return order_codes(values, direction),
            Self::Wide(sorted) => {
                let values = values.order_keys().expect("both sides have one storage").to::<i128>();
                values.iter().map(|value| rank(sorted, |own| own.cmp(value))).collect()
            }
            Self::Strings(own, order) => {
                values.strings().iter().map(|value| rank(order, |&row| own.get(row as usize).cmp(value))).collect()
            }
        };
        order_codes(&Vector::from(Ints::narrow(ranks)).and_valid(values.validity().cloned()), direction)
    }
}

/// Odd for a value that is among `sorted`, and even for one that falls between two.
fn rank<T>(sorted: &[T], compare: impl Fn(&T) -> std::cmp::Ordering) -> i64 {
    let less = sorted.partition_point(|own| compare(own).is_lt());
    2 * less as i64 + i64::from(sorted.get(less).is_some_and(|own| compare(own).is_eq()))
}
