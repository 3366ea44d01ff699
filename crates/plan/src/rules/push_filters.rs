//! Moves each conjunct as far down as it can go: into a scan, or into the join that brings its tables together.
//!
//! ```text
//! Filter a.k = b.k AND a.x > 1          Join inner where a.k = b.k
//!   Join inner                    =>      Scan a where a.x > 1
//!     Scan a                              Scan b
//!     Scan b
//! ```
//!
//! No filter passes a limit, enters the padded side of an outer join from above, or enters the kept side from the
//! join's own condition. One that can fail stays behind the conjuncts before it, which may be its guard:
//! `kind = 'n' AND CAST(s AS INT) > 1`. One that is volatile passes no node that changes the number of rows.
//!
//! A window lets pass only what keeps or drops whole partitions.
//!
//! An explode takes in the conjuncts on its elements. None enters the right side of an as-of join, where it would let a
//! row match that is not the nearest, nor passes a function that may make any rows of those it gets.

use dunnart_expr::{Expr, Kind};
use dunnart_vector::Value;
use foldhash::HashSet;

use super::simplify::simplify;
use super::{implied_by_equality, left_to_anti, mark_to_semi};
use crate::exprs::{
    ColumnSet, Substitution, definitions, equality_is_identity, inlined, needs_guard, reads_any, reads_only,
    rejects_nulls, substituted,
};
use crate::{Column, HostMode, Join, JoinKind, Plan};

pub fn apply(plan: &mut Plan) {
    add(plan, Vec::new());
}

/// Filters `plan` by `conjuncts`, and pushes down the filters that it has.
pub fn add(plan: &mut Plan, conjuncts: Vec<Expr>) {
    let mut conjuncts = tidy(conjuncts);
    if conjuncts.iter().any(|conjunct| conjunct.as_literal().is_some()) {
        *plan = Plan::Values { columns: plan.columns(), rows: Vec::new() };
        return;
    }
    let stay = match plan {
        Plan::Filter { input, predicate } => {
            predicate.append(&mut conjuncts);
            let conjuncts = std::mem::take(predicate);
            *plan = input.take();
            return add(plan, conjuncts);
        }
        Plan::Scan(scan) => {
            scan.predicate.append(&mut conjuncts);
            scan.predicate = tidy(std::mem::take(&mut scan.predicate));
            return;
        }
        Plan::Sort { input, top: None, .. } | Plan::Ascending { input, .. } => return add(input, conjuncts),
        Plan::Position { input, column } => beneath(input, &ColumnSet::from_iter([column.id]), true, conjuncts),
        Plan::Window(window) => {
            let keys = window.partition.iter().filter(|key| equality_is_identity(&key.ty));
            let keys: ColumnSet = keys.filter_map(Expr::as_column).collect();
            through(&mut window.input, &[], conjuncts, |test| reads_only(test, &keys) && !test.is_volatile())
        }
        Plan::Project { input, columns } => through(input, columns, conjuncts, |_| true),
        Plan::Aggregate { input, keys, aggregates } if !keys.is_empty() => {
            let results: ColumnSet = aggregates.iter().map(|(column, _)| column.id).collect();
            through(input, keys, conjuncts, |test| !reads_any(test, &results) && !test.is_volatile())
        }
        Plan::Union { inputs, columns } => {
            for (input, sources) in inputs {
                let pairs = columns.iter().zip(sources.iter());
                let renames: Substitution =
                    pairs.map(|(to, from)| (to.id, Expr::column(*from, to.ty.clone()))).collect();
                add(input, conjuncts.iter().map(|conjunct| substituted(conjunct.clone(), &renames)).collect());
            }
            return;
        }
        Plan::Join(join) => {
            join.dissolve_keys();
            let mark = mark_to_semi::absorb(join, &mut conjuncts).map(|mark| vec![mark]);
            let known = mark.or_else(|| left_to_anti::absorb(join, &mut conjuncts)).unwrap_or_default();
            let stay = into_join(join, conjuncts);
            return plan.replace_with(|join| join.filter(stay).extend(known));
        }
        Plan::Explode(explode) => {
            explode.predicate.append(&mut conjuncts);
            let conjuncts = tidy(std::mem::take(&mut explode.predicate));
            let made: ColumnSet = explode.made().map(|column| column.id).collect();
            explode.predicate = beneath(&mut explode.input, &made, explode.outer, conjuncts);
            let drops_padding = explode.predicate.iter().any(|test| rejects_nulls(test, &made));
            explode.outer &= !drops_padding;
            return;
        }
        Plan::AsOf(join) => {
            apply(&mut join.right);
            beneath(&mut join.left, &join.right.column_set(), join.keep_unmatched, conjuncts)
        }
        Plan::Host(host) if host.mode == HostMode::Append => {
            beneath(&mut host.inputs[0].0, &host.columns.iter().map(|column| column.id).collect(), true, conjuncts)
        }
        _ => {
            plan.inputs_mut().into_iter().for_each(apply);
            conjuncts
        }
    };
    plan.replace_with(|plan| plan.filter(stay));
}

/// Splits `AND`s, and drops repeats and what is always true.
fn tidy(conjuncts: Vec<Expr>) -> Vec<Expr> {
    let mut flat = Vec::with_capacity(conjuncts.len());
    for conjunct in conjuncts {
        match conjunct.kind {
            Kind::And => flat.extend(tidy(conjunct.args)),
            Kind::Literal(Value::Bool(true)) => {}
            _ => flat.push(conjunct),
        }
    }
    if flat.len() < 2 {
        return flat;
    }
    let mut seen = HashSet::default();
    let is_new: Vec<_> = flat.iter().map(|conjunct| seen.insert(conjunct) || conjunct.is_volatile()).collect();
    flat.into_iter().zip(is_new).filter_map(|(conjunct, is_new)| is_new.then_some(conjunct)).collect()
}

/// Pushes what `may_pass` below a node that defines `columns`. Returns the rest.
fn through(
    input: &mut Plan,
    columns: &[(Column, Expr)],
    conjuncts: Vec<Expr>,
    may_pass: impl Fn(&Expr) -> bool,
) -> Vec<Expr> {
    let definitions = if conjuncts.is_empty() { Substitution::default() } else { definitions(columns) };
    let (mut passed, mut stay) = (Vec::new(), Vec::new());
    for conjunct in conjuncts {
        let keeps_guards = stay.is_empty() || !conjunct.can_fail() && !conjunct.is_volatile();
        match inlined(&conjunct, &definitions).filter(|_| keeps_guards && may_pass(&conjunct)) {
            Some(inlined) => passed.push(simplify(inlined)),
            None => stay.push(conjunct),
        }
    }
    add(input, passed);
    stay
}

/// Pushes what does not read the columns that a node has `added` into its input. Returns the rest.
fn beneath(input: &mut Plan, added: &ColumnSet, keeps_every_row: bool, conjuncts: Vec<Expr>) -> Vec<Expr> {
    let (mut passed, mut stay) = (Vec::new(), Vec::new());
    for conjunct in conjuncts {
        let is_free = !needs_guard(&conjunct) || stay.is_empty() && keeps_every_row && !conjunct.is_volatile();
        if is_free && !reads_any(&conjunct, added) { passed.push(conjunct) } else { stay.push(conjunct) }
    }
    add(input, passed);
    stay
}

/// Returns the conjuncts that must stay above the join.
fn into_join(join: &mut Join, mut above: Vec<Expr>) -> Vec<Expr> {
    let mut own = std::mem::take(&mut join.predicate);
    if join.kind == JoinKind::Inner {
        own.append(&mut above);
    }
    let mut own = tidy(own);
    let is_symmetric = matches!(join.kind, JoinKind::Inner | JoinKind::Semi);
    if is_symmetric {
        implied_by_equality::among(&mut own);
    }
    let left = join.left.column_set();
    let mut right = join.right.column_set();
    right.extend(join.kind.mark().map(|mark| mark.id));

    let (mut to_left, mut to_right, mut stay) = (Vec::new(), Vec::new(), Vec::new());
    for conjunct in own {
        let is_free = !needs_guard(&conjunct) || join.predicate.is_empty() && !conjunct.is_volatile();
        if is_free && is_symmetric && !reads_any(&conjunct, &right) {
            to_left.push(conjunct);
        } else if is_free && join.kind != JoinKind::Full && !reads_any(&conjunct, &left) {
            to_right.push(conjunct);
        } else {
            join.predicate.push(conjunct);
        }
    }
    let drops_rows = matches!(join.kind, JoinKind::Semi | JoinKind::Anti);
    for conjunct in above {
        let is_free = !needs_guard(&conjunct) || stay.is_empty() && !drops_rows && !conjunct.is_volatile();
        if is_free && join.kind != JoinKind::Full && !reads_any(&conjunct, &right) {
            to_left.push(conjunct);
        } else {
            stay.push(conjunct);
        }
    }

    if is_symmetric {
        to_left.extend(implied_by_equality::across(join, &join.right));
    }
    add(&mut join.left, to_left);
    if !matches!(join.kind, JoinKind::Full | JoinKind::MarkIn(_)) {
        to_right.extend(implied_by_equality::across(join, &join.left));
    }
    add(&mut join.right, to_right);
    stay
}
