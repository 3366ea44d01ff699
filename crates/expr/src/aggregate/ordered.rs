//! The formulas that choose or arrange values.
//!
//! Each packs a value with the keys that order it, so that primitives need not see rows in any order:
//!
//! ```text
//! first(x ORDER BY t)    =>    best({value: x, key1: t, key2: position}).value
//! list(x)                =>    arranged(collect({value: x, key1: position}))
//! ```

use dunnart_vector::DataType::{self, Float64, Int64, List, Text, UInt64};
use dunnart_vector::{Field, Result, Value};

use super::AggregateFunction::{Best, Collect, Tally, Top};
use super::formula::{Builder, apply, bigint, given};
use super::ranking::{Criterion, Ranking};
use super::tally::{COUNT, FIRST, VALUE};
use super::{AggregateCall, SortKey};
use crate::Expr;
use crate::functions::summary;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Least,
    Greatest,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    Kept,
    Skipped,
}

fn key(expr: Expr, end: End) -> SortKey {
    SortKey { expr, descending: end == End::Greatest, nulls_first: false }
}

/// The order in which the call sees its rows.
fn row_order(of: &Builder) -> Vec<SortKey> {
    of.call.order.iter().cloned().chain(of.call.position.clone().map(|position| key(position, End::Least))).collect()
}

/// A struct of the first argument and some keys, and how to rank such structs.
struct Ranked {
    row: Expr,
    ranking: Ranking,
}

impl Ranked {
    /// The struct is null where one of the arguments that are `needed` is.
    fn new(of: &Builder, keys: Vec<SortKey>, needed: &[usize]) -> Self {
        let mut fields = vec![("value".into(), of.arg(0))];
        let mut criteria = Vec::new();
        for SortKey { expr, descending, nulls_first } in keys {
            let field = fields.iter().position(|(_, known)| *known == expr).unwrap_or(fields.len());
            if field == fields.len() {
                fields.push((format!("key{field}").into(), expr));
            }
            criteria.push(Criterion { field: Some(field), descending, nulls_first });
        }
        Self { row: given(Expr::pack(fields), needed.iter().map(|&at| of.arg(at))), ranking: Ranking(criteria) }
    }

    /// The value of the first.
    fn best(self, of: &mut Builder) -> Result<Expr> {
        let (ty, settings) = (self.row.ty.clone(), vec![self.ranking.literal()]);
        let call = AggregateCall { settings, distinct: false, ..of.over_rows(Best, self.row, ty) };
        (of.primitive)(call).field("value")
    }

    /// The values of the first few, in order.
    fn top(self, of: &mut Builder, limit: Expr) -> Expr {
        let (ty, settings) = (List(self.row.ty.clone().into()), vec![self.ranking.literal(), limit.clone()]);
        let call = AggregateCall { settings, ..of.over_rows(Top, self.row, ty) };
        let rows = (of.primitive)(call);
        arranged(of, rows, &self.ranking, Some(limit))
    }
}

/// From a list of structs, the values of the first `limit` in order. Null for an empty list.
fn arranged(of: &Builder, rows: Expr, ranking: &Ranking, limit: Option<Expr>) -> Expr {
    let args = vec![rows, ranking.literal(), limit.unwrap_or_else(|| bigint(u32::MAX.into()))];
    apply(&summary::ARRANGED, args, List(of.arg(0).ty.into()))
}

fn needed(nulls: Nulls) -> &'static [usize] {
    if nulls == Nulls::Skipped { &[0] } else { &[] }
}

/// `first`, `last` and `any_value`.
pub(super) fn at_end(of: &mut Builder, end: End, nulls: Nulls) -> Result<Expr> {
    let mut keys = row_order(of);
    for key in keys.iter_mut().filter(|_| end == End::Greatest) {
        (key.descending, key.nulls_first) = (!key.descending, !key.nulls_first);
    }
    Ranked::new(of, keys, needed(nulls)).best(of)
}

/// `arg_min` and its kin. Rows are passed over where an argument that is `needed` is null.
pub(super) fn by_key(of: &mut Builder, end: End, needed: &[usize]) -> Result<Expr> {
    let limit = of.call.settings.first().cloned();
    let mut keys = vec![key(of.arg(1), end)];
    if of.call.distinct && limit.is_some() {
        // With their positions, all rows would be distinct.
        keys.extend(of.call.order.iter().cloned().chain([key(of.arg(0), End::Least)]));
    } else {
        keys.extend(row_order(of));
    }
    let ranked = Ranked::new(of, keys, needed);
    match limit {
        Some(limit) => Ok(ranked.top(of, limit)),
        None => ranked.best(of),
    }
}

/// `min(x, n)` and `max(x, n)`.
pub(super) fn extremes(of: &mut Builder, end: End) -> Result<Expr> {
    let limit = of.call.settings[0].clone();
    Ok(Ranked::new(of, vec![key(of.arg(0), end)], &[0]).top(of, limit))
}

fn tally(of: &mut Builder, nulls: Nulls, distinct: bool) -> Expr {
    let first = of.call.position.clone().filter(|_| !distinct).unwrap_or_else(|| bigint(0));
    let row = Expr::pack(vec![("value".into(), of.arg(0)), ("first".into(), first)]);
    let fields = [Field::new("value", of.arg(0).ty), Field::new("count", Int64), Field::new("first", Int64)];
    let row = given(row, needed(nulls).iter().map(|&at| of.arg(at)));
    let call = AggregateCall { distinct, ..of.over_rows(Tally, row, List(DataType::Struct(fields.into()).into())) };
    (of.primitive)(call)
}

/// The order of distinct values: that of the call, whose keys can only be the value, or else that of their coming.
fn tally_order(of: &Builder) -> Criterion {
    match of.call.order.first().filter(|key| key.expr == of.arg(0)) {
        Some(key) => Criterion { field: Some(VALUE), descending: key.descending, nulls_first: key.nulls_first },
        None => Criterion::ascending(FIRST),
    }
}

pub(super) fn list(of: &mut Builder, nulls: Nulls, distinct: bool) -> Result<Expr> {
    if distinct {
        let values = tally(of, nulls, false);
        return Ok(arranged(of, values, &Ranking(vec![tally_order(of)]), None));
    }
    let Ranked { row, ranking } = Ranked::new(of, row_order(of), needed(nulls));
    let ty = List(row.ty.clone().into());
    let rows = of.part(Collect, row, ty);
    Ok(arranged(of, rows, &ranking, None))
}

/// As Spark collects values.
pub(super) fn list_or_empty(of: &mut Builder, distinct: bool) -> Result<Expr> {
    let values = list(of, Nulls::Skipped, distinct)?;
    let empty = Expr::literal(Value::List([].into()), values.ty.clone());
    Expr::coalesce(vec![values, empty])
}

pub(super) fn joined(of: &mut Builder) -> Result<Expr> {
    let separator = of.call.settings.first().cloned().unwrap_or_else(|| Expr::text(","));
    let texts = list(of, Nulls::Skipped, of.call.distinct)?.cast(&List(Text.into()))?;
    Ok(apply(&summary::JOINED, vec![texts, separator], Text))
}

/// The most frequent values. Of those that tie, the one that came first goes first.
fn by_frequency(of: &mut Builder, limit: Expr) -> Expr {
    let most = Criterion { descending: true, ..Criterion::ascending(COUNT) };
    let criteria = if of.call.distinct { vec![tally_order(of)] } else { vec![most, tally_order(of)] };
    let values = tally(of, Nulls::Skipped, false);
    arranged(of, values, &Ranking(criteria), Some(limit))
}

pub(super) fn mode(of: &mut Builder) -> Result<Expr> {
    if of.call.order.first().is_some_and(|key| key.expr != of.arg(0)) {
        let values = list(of, Nulls::Skipped, false)?;
        return Expr::call("list_aggregate", vec![values, Expr::text("mode")]);
    }
    Expr::call("list_extract", vec![by_frequency(of, bigint(1)), bigint(1)])
}

pub(super) fn most_frequent(of: &mut Builder) -> Result<Expr> {
    let limit = of.call.settings[0].clone();
    Ok(by_frequency(of, limit))
}

pub(super) fn histogram(of: &mut Builder) -> Result<Expr> {
    let values = tally(of, Nulls::Skipped, of.call.distinct);
    let ty = DataType::Map(of.arg(0).ty.into(), UInt64.into());
    Ok(Expr { ty, ..arranged(of, values, &Ranking(vec![Criterion::ascending(VALUE)]), None) })
}

pub(super) fn entropy(of: &mut Builder) -> Result<Expr> {
    Ok(apply(&summary::ENTROPY, vec![tally(of, Nulls::Skipped, of.call.distinct)], Float64))
}
