//! Turns a sort under a limit into a top-k, which holds `skip + fetch` rows instead of all.
//!
//! ```text
//! Limit skip=5 fetch=10         Limit skip=5
//!   Sort [total DESC]      =>     TopK k=15 [total DESC]
//!     Scan orders                   Scan orders
//! ```
//!
//! The two must be adjacent: a filter between them could need rows beyond the first k.

use crate::facts::never_null;
use crate::{ColumnIds, Plan};

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    let Plan::Limit { input, skip, fetch } = plan else { return };
    let Plan::Sort { input: rows, keys, top: top @ None } = &mut **input else { return };
    let Some(k) = fetch.and_then(|fetch| skip.checked_add(fetch)) else { return };
    (*top, *fetch) = (Some(k), None);
    // Only where nulls come last can the scans beneath skip what is too poor to get in.
    keys.iter_mut().for_each(|key| key.nulls_first = key.nulls_first && !never_null(&key.expr, rows));
    if *skip == 0 {
        *plan = input.take();
    }
}
