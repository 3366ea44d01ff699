//! Computes in one pass the windows that have the same partitions and order.
//!
//! ```text
//! Window [lag(x)] within [g] by [t]            Window [sum(x), lag(x)] within [g] by [t]
//!   Window [max(x)] within [h]           =>      Window [max(x)] within [h]
//!     Window [sum(x)] within [g] by [t]
//! ```
//!
//! Windows keep the order of their rows, so one may pass another, unless it is read there.

use crate::exprs::ColumnSet;
use crate::{ColumnIds, Plan, Window};

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    let Plan::Window(upper) = plan else { return };
    let Window { input, partition, order, calls, top: None } = &mut **upper else { return };
    let mut read: ColumnSet = calls.iter().flat_map(|(_, call)| call.exprs()).flat_map(|expr| expr.columns()).collect();
    let mut below = input;
    while let Plan::Window(lower) = below {
        let is_alike = lower.order == *order
            && lower.partition.iter().all(|key| partition.contains(key))
            && partition.iter().all(|key| lower.partition.contains(key));
        let made: ColumnSet = lower.calls.iter().map(|(column, _)| column.id).collect();
        if lower.top.is_some() {
            return;
        }
        if is_alike && made.is_disjoint(&read) {
            calls.splice(0..0, lower.calls.drain(..));
            *below = lower.input.take();
            return;
        }
        read.extend(below.exprs().into_iter().flat_map(|expr| expr.columns()));
        below = below.inputs_mut().remove(0);
    }
}
