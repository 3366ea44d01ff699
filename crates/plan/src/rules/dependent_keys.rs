//! Stops grouping by keys that the other keys determine.
//!
//! ```text
//! Aggregate [sum(x)] by [id, name, address]    =>    Aggregate [sum(x), any_value(name), any_value(address)] by [id]
//! ```
//!
//! The dependency must be proven, by a unique column or an equality. It pays where it spares hashing strings, or
//! leaves one key, which can be indexed directly or summed by runs. Small keys that are packed together cost less as
//! keys than as aggregates.

use dunnart_expr::Expr;
use dunnart_vector::Storage;

use super::lower_aggregates::any_value;
use crate::facts::Dependencies;
use crate::{ColumnIds, Plan};

/// Each key is tested against all the others, which for more would take longer than it could save.
const MOST_KEYS: usize = 256;

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    let Plan::Aggregate { input, keys, aggregates } = plan else { return };
    if !(2..=MOST_KEYS).contains(&keys.len()) {
        return;
    }
    let dependencies = Dependencies::of(input);
    let is_wide = |key: &Expr| matches!(key.ty.storage(), Storage::Bytes | Storage::List | Storage::Struct);
    let mut widest_first: Vec<_> = (0..keys.len()).rev().collect();
    widest_first.sort_by_key(|&key| !is_wide(&keys[key].1));

    let mut kept: Vec<_> = (0..keys.len()).collect();
    let mut spares_wide_key = false;
    for candidate in widest_first {
        let Some(id) = keys[candidate].1.as_column().filter(|_| kept.len() > 1) else { continue };
        let others = kept.iter().filter(|&&key| key != candidate).filter_map(|&key| keys[key].1.as_column());
        if dependencies.determined_by(others).contains(&id) {
            kept.retain(|&key| key != candidate);
            spares_wide_key |= is_wide(&keys[candidate].1);
        }
    }
    if !spares_wide_key && kept.len() > 1 {
        return;
    }
    for (position, (column, key)) in std::mem::take(keys).into_iter().enumerate() {
        if kept.contains(&position) { keys.push((column, key)) } else { aggregates.push((column, any_value(key))) }
    }
}
