//! Keeps a shared subplan from making rows that none of its readers wants.
//!
//! ```text
//! Share $1                                    Share $1
//!   Aggregate [sum(x)] by [g, year]             Aggregate [sum(x)] by [g, year]
//!     Scan t                             =>       Scan t where year IN (2001, 2002)
//! Join                                        Join (as before)
//!   Filter year = 2001, of $1
//!   Filter year = 2002, of $1
//! ```
//!
//! Every reader must ask something of the same columns: one that does not wants all their values.

use dunnart_expr::Expr;

use super::implied_by_or::asked_of;
use super::push_filters;
use super::simplify::simplify;
use crate::exprs::{ColumnSet, Substitution, columns_of, substituted};
use crate::{Plan, Query};

pub fn apply(query: &mut Query) {
    if query.shared.is_empty() {
        return;
    }
    // For each subplan, the predicate of each of its readers, in the subplan's own columns.
    let mut wanted = vec![Vec::new(); query.shared.len()];
    note_readers(&query.plan, &[], &mut wanted);
    for (index, plan) in query.shared.iter_mut().enumerate().rev() {
        let readers = std::mem::take(&mut wanted[index]);
        let mut tested: Vec<ColumnSet> = readers.iter().take(1).flatten().map(|test| columns_of([test])).collect();
        tested.dedup();
        let branches: Vec<Expr> = readers.into_iter().map(Expr::and).collect();
        let implied: Vec<Expr> =
            tested.iter().filter_map(|columns| asked_of(&branches, columns)).map(simplify).collect();
        if !implied.is_empty() {
            push_filters::add(plan, implied);
        }
        note_readers(plan, &[], &mut wanted);
    }
}

/// `predicate` is that of a filter right above `plan`.
fn note_readers(plan: &Plan, predicate: &[Expr], wanted: &mut [Vec<Vec<Expr>>]) {
    match plan {
        Plan::Shared { index, columns } => {
            let sources: Substitution =
                columns.iter().map(|(column, source)| (column.id, Expr::column(*source, column.ty.clone()))).collect();
            wanted[*index].push(predicate.iter().map(|test| substituted(test.clone(), &sources)).collect());
        }
        Plan::Filter { input, predicate } => note_readers(input, predicate, wanted),
        _ => plan.inputs().into_iter().for_each(|input| note_readers(input, &[], wanted)),
    }
}
