//! Gives each table what an `OR` over several tables asks of it alone.
//!
//! ```text
//! Join where (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y > 4)        Join where (as before)
//!   Scan a                                                    =>     Scan a where a.x IN (1, 3)
//!   Scan b                                                           Scan b where b.y = 2 OR b.y > 4
//! ```
//!
//! Every branch must ask something of the table: one that does not lets all its rows pass. Parts that can fail are
//! left out, as their guards may be about another table.

use dunnart_expr::{Expr, Kind};

use super::push_filters;
use super::simplify::simplify;
use crate::exprs::{ColumnSet, conjuncts, reads_only};
use crate::{ColumnIds, JoinKind, Plan};

pub fn apply(plan: &mut Plan, _: &mut ColumnIds) {
    let Plan::Join(join) = plan else { return };
    for or in join.predicate.iter().filter(|conjunct| conjunct.kind == Kind::Or) {
        if matches!(join.kind, JoinKind::Inner | JoinKind::Semi) {
            filter_tables(&mut join.left, or);
        }
        if join.kind != JoinKind::Full {
            filter_tables(&mut join.right, or);
        }
    }
}

fn filter_tables(plan: &mut Plan, or: &Expr) {
    match plan {
        Plan::Join(join) if join.kind != JoinKind::Full => {
            filter_tables(&mut join.left, or);
            if join.kind == JoinKind::Inner {
                filter_tables(&mut join.right, or);
            }
        }
        _ => {
            if let Some(implied) = asked_of(&or.args, &plan.column_set()) {
                push_filters::add(plan, vec![simplify(implied)]);
            }
        }
    }
}

/// What a row that meets one of `branches` must meet in `columns` alone.
pub fn asked_of(branches: &[Expr], columns: &ColumnSet) -> Option<Expr> {
    let is_usable = |part: &&Expr| reads_only(part, columns) && !part.can_fail() && !part.is_volatile();
    let branches = branches.iter().map(|branch| {
        let parts: Vec<_> = conjuncts(branch).iter().filter(is_usable).cloned().collect();
        (!parts.is_empty()).then(|| Expr::and(parts))
    });
    branches.collect::<Option<_>>().map(Expr::or)
}
