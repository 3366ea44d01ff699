//! The rules, a file each. `optimizer.rs` has their order.

pub mod aggregate_early;
pub mod dependent_keys;
pub mod distinct_aggregates;
pub mod exists_as_extremes;
pub mod fuse_list_filter;
pub mod grouping_sets;
pub mod implied_by_equality;
pub mod implied_by_or;
pub mod join_keys;
pub mod join_order;
pub mod lower_aggregates;
pub mod lower_in;
pub mod mark_to_semi;
pub mod merge_projections;
pub mod merge_windows;
pub mod outer_to_inner;
pub mod prune_columns;
pub mod prune_members;
pub mod push_filters;
pub mod push_limits;
pub mod simplify;
pub mod single_row_groups;
pub mod single_to_left;
pub mod top_k;
pub mod unnest;
pub mod window_top;
