//! The checked arguments of the stream methods that SQL syntax cannot hold.

use std::collections::HashSet;

use dunnart_expr::Comparison;
use dunnart_vector::{Field, Result};
use sqlparser::ast;

use super::bad_argument;
use super::wire::{HostInput, SampleSize};
use crate::parse_fields;

/// A left name and a right one.
pub type Pair = (String, String);

#[derive(Debug)]
pub struct JoinAsof {
    pub keys: Vec<Pair>,
    pub times: Pair,
    pub comparison: Comparison,
    pub keep_unmatched: bool,
    pub suffix: String,
}

/// A host function over whole batches. With no sides it is a source.
#[derive(Debug)]
pub struct Transform {
    pub id: u32,
    pub sides: Vec<HostInput>,
    pub schema: Vec<Field>,
    pub stateful: bool,
}

#[derive(Debug)]
pub struct Pivot {
    pub on: String,
    pub keys: Vec<String>,
    /// The aggregate of each column, yet without its filter.
    pub cell: ast::Expr,
}

#[derive(Debug)]
pub struct Unpivot {
    pub columns: Vec<String>,
    pub name: String,
    pub value: String,
    pub keep_nulls: bool,
}

#[derive(Debug)]
pub struct Nearest {
    pub vectors: Pair,
    pub k: u32,
    pub suffix: String,
}

impl Transform {
    pub fn new(id: u32, sides: Vec<HostInput>, schema: Vec<Pair>, stateful: bool) -> Result<Self> {
        match &sides[..] {
            [] | [_] => {}
            [first, second] if stateful && first.by.len() == second.by.len() => {}
            _ => return Err(bad_argument("cogroup takes two streams, grouped by equally many keys")),
        }
        each_once("the schema", schema.iter().map(|(name, _)| name))?;
        Ok(Self { id, sides, schema: parse_fields(&schema)?, stateful })
    }
}

/// Checks that `what` names at least one column, and none twice.
pub fn each_once<'a>(what: &str, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(bad_argument(format!("{what} names {name:?} twice"))),
        None if seen.is_empty() => Err(bad_argument(format!("{what} needs at least one column"))),
        None => Ok(()),
    }
}

/// `option` is `On` or `By`.
pub fn pairs(option: &str, left: Vec<String>, right: Vec<String>) -> Result<Vec<Pair>> {
    if left.len() != right.len() {
        let lengths = format!("{} and {}", left.len(), right.len());
        return Err(bad_argument(format!("left{option} and right{option} differ in length: {lengths}")));
    }
    Ok(left.into_iter().zip(right).collect())
}

pub fn asof_comparison(symbol: &str) -> Result<Comparison> {
    let mut allowed = [Comparison::Ge, Comparison::Gt, Comparison::Le, Comparison::Lt].into_iter();
    let found = allowed.find(|comparison| comparison.symbol() == symbol);
    found.ok_or_else(|| bad_argument(format!("an as-of join compares by >=, >, <= or <, not by {symbol:?}")))
}

pub fn sample_size(size: SampleSize) -> Result<SampleSize> {
    match size {
        SampleSize::Fraction(share) if !(0.0..=1.0).contains(&share) => {
            Err(bad_argument(format!("the fraction to sample is from 0 to 1, not {share}")))
        }
        size => Ok(size),
    }
}

pub fn quantiles(quantiles: Vec<f64>) -> Result<Vec<f64>> {
    match quantiles.iter().find(|quantile| !(0.0..=1.0).contains(*quantile)) {
        Some(outside) => Err(bad_argument(format!("a quantile is from 0 to 1, not {outside}"))),
        None if quantiles.is_empty() => Err(bad_argument("approximateQuantile needs at least one quantile")),
        None => Ok(quantiles),
    }
}
