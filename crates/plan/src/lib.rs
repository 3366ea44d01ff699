//! The logical plan, estimates and optimizer rules.
//!
//! [`optimize`] takes a [`Query`] as the binder made it and runs the rules of `rules/` over it, in the order that
//! `optimizer.rs` lists. A rule may rely on what `facts.rs` proves. What `estimate/` guesses only ever chooses between
//! plans that give the same rows.

mod columns;
mod cut;
mod estimate;
mod explain;
mod exprs;
mod facts;
mod optimizer;
mod plan;
mod rules;
mod tree;
mod validate;

pub use cut::{Cut, Cutting, Input, Reach, Stage, StandIn, Step, Work, cut, too_large};
pub use dunnart_expr::SortKey;
pub use explain::{ExplainMode, explain, explain_as};
pub use optimizer::{Options, optimize};
pub use plan::{
    AsOf, Column, ColumnIds, Explode, GroupingSets, Host, HostMode, Join, JoinKey, JoinKind, Plan, Query, Recursive,
    Scan, Side, Window,
};
pub use rules::join_order::estimated_rows;
