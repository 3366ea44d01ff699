//! Checks an uncorrelated scalar subquery for a second row by itself, so that its value joins like any table of one row.
//!
//! ```text
//! Filter a.week = b.week           Filter a.week = b.week
//!   Join single             =>       Join inner
//!     Scan a                           Scan a
//!     Scan b                           Join single
//!                                        Values rows=1
//!                                        Scan b
//! ```
//!
//! A second row is then an error even if no row asks for the value, as in DuckDB. So this runs with rewriting off, too.

use crate::facts::gives_exactly_one_row;
use crate::{ColumnIds, JoinKind, Plan};

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    let Plan::Join(join) = plan else { return };
    if join.kind != JoinKind::Single || join.exprs().next().is_some() || gives_exactly_one_row(&join.left) {
        return;
    }
    join.kind = JoinKind::Inner;
    if !gives_exactly_one_row(&join.right) {
        join.right.replace_with(|right| Plan::join(JoinKind::Single, Plan::one_row(), right, Vec::new()));
    }
}
