//! Runs the rules in order.

use dunnart_vector::{Error, Result};

use crate::rules::*;
use crate::validate::validate;
use crate::{ColumnIds, Plan, Query, explain};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without it, only what execution requires is done.
    pub rewrite: bool,
    /// Checks the plan after every rule, as debug builds always do.
    pub validate: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum When {
    /// Execution requires it.
    Always,
    Rewriting,
    /// Skipped for a query without joins, which it could not improve.
    RewritingJoins,
    /// Likewise for a query without an explode.
    RewritingExplodes,
    /// A recursion may have no other end than the limit that is pushed into it.
    RewritingOrRecursing,
}

enum Rule {
    Query(fn(&mut Query)),
    /// Runs on the root of the query and of each shared subplan.
    Tree(fn(&mut Plan)),
    /// Runs on every node, inputs first.
    Node(fn(&mut Plan, &mut ColumnIds)),
}

type Rules = [(&'static str, When, Rule)];

/// These leave only what the executor can run.
const LOWERING: &Rules = &[
    ("simplify", When::Rewriting, Rule::Node(simplify::apply)),
    ("lower_aggregates", When::Always, Rule::Node(lower_aggregates::apply)),
    ("grouping_sets", When::Always, Rule::Query(grouping_sets::apply)),
    ("distinct_aggregates", When::Always, Rule::Node(distinct_aggregates::apply)),
    ("prune_columns", When::RewritingJoins, Rule::Query(prune_columns::apply)),
    // Filters go down before unnesting too, so that a subquery's domain holds only values that are asked about.
    ("push_filters", When::Rewriting, Rule::Tree(push_filters::apply)),
    ("lower_in", When::Always, Rule::Node(lower_in::apply)),
    ("unnest", When::Always, Rule::Query(unnest::apply)),
    ("lone_subquery", When::Always, Rule::Node(lone_subquery::apply)),
    ("prune_columns", When::RewritingExplodes, Rule::Query(prune_columns::apply)),
    ("merge_projections", When::RewritingExplodes, Rule::Query(merge_projections::apply)),
    ("fuse_list_filter", When::RewritingExplodes, Rule::Node(fuse_list_filter::apply)),
];

/// These ready the joins for ordering. They run again for each subplan that is tried unshared.
const GATHERING: &Rules = &[
    ("single_to_left", When::RewritingJoins, Rule::Node(single_to_left::apply)),
    ("merge_projections", When::RewritingJoins, Rule::Query(merge_projections::apply)),
    ("outer_to_inner", When::RewritingJoins, Rule::Tree(outer_to_inner::apply)),
    ("push_filters", When::RewritingJoins, Rule::Tree(push_filters::apply)),
    ("filter_shared", When::Rewriting, Rule::Query(filter_shared::apply)),
    ("prune_columns", When::RewritingJoins, Rule::Query(prune_columns::apply)),
    ("merge_projections", When::RewritingJoins, Rule::Query(merge_projections::apply)),
    ("implied_by_or", When::RewritingJoins, Rule::Node(implied_by_or::apply)),
    ("exists_as_extremes", When::RewritingJoins, Rule::Node(exists_as_extremes::apply)),
];

const FINISHING: &Rules = &[
    ("single_row_groups", When::Rewriting, Rule::Node(single_row_groups::apply)),
    ("dependent_keys", When::Rewriting, Rule::Node(dependent_keys::apply)),
    ("tally_by_grouping", When::Rewriting, Rule::Node(tally_by_grouping::apply)),
    ("share_scans", When::RewritingJoins, Rule::Query(share_scans::apply)),
    ("push_limits", When::RewritingOrRecursing, Rule::Tree(push_limits::apply)),
    ("top_k", When::Rewriting, Rule::Node(top_k::apply)),
    ("prune_columns", When::Rewriting, Rule::Query(prune_columns::apply)),
    ("merge_projections", When::Rewriting, Rule::Query(merge_projections::apply)),
    ("project_late", When::Rewriting, Rule::Node(project_late::apply)),
    ("merge_windows", When::Rewriting, Rule::Node(merge_windows::apply)),
    ("window_top", When::Rewriting, Rule::Node(window_top::apply)),
    ("prune_members", When::Rewriting, Rule::Query(prune_members::apply)),
    ("join_keys", When::Always, Rule::Node(join_keys::apply)),
];

/// Turns a bound query into one that the executor can run, and with `rewrite`, into one that it runs quickly.
pub fn optimize(mut query: Query, options: &Options) -> Result<Query> {
    let check = |query: &Query, step: &str, executable: bool| {
        if !options.validate && !cfg!(debug_assertions) {
            return Ok(());
        }
        validate(query, executable).map_err(|fault| {
            Error::internal(format!("the plan is invalid after {step}: {fault}\n{}", explain(query, &|_| None)))
        })
    };
    check(&query, "binding", false)?;
    let has_joins = query.nodes().any(|node| matches!(node, Plan::Join(_)));
    let has_explodes = query.nodes().any(|node| matches!(node, Plan::Explode(_)));
    let has_recursion = query.nodes().any(|node| matches!(node, Plan::Recursive(_)));
    let applies = |when: When| match when {
        When::Always => true,
        When::Rewriting => options.rewrite,
        When::RewritingJoins => options.rewrite && has_joins,
        When::RewritingExplodes => options.rewrite && has_explodes,
        When::RewritingOrRecursing => options.rewrite || has_recursion,
    };
    let run = |rules: &Rules, query: &mut Query| {
        rules.iter().filter(|(_, when, _)| applies(*when)).try_for_each(|(name, _, rule)| {
            rule.run(query);
            check(query, name, false)
        })
    };
    run(LOWERING, &mut query)?;
    if applies(When::RewritingJoins) {
        query = unshare::cheapest(query, |query| {
            run(GATHERING, query)?;
            let work = join_order::apply(query);
            check(query, "join_order", false).map(|()| work)
        })?;
    } else {
        run(GATHERING, &mut query)?;
    }
    run(FINISHING, &mut query)?;
    check(&query, "the last rule", true)?;
    Ok(query)
}

impl Rule {
    fn run(&self, query: &mut Query) {
        match self {
            Rule::Query(apply) => apply(query),
            Rule::Tree(apply) => query.shared.iter_mut().chain([&mut query.plan]).for_each(apply),
            Rule::Node(apply) => query.rewrite_nodes(apply),
        }
    }
}
