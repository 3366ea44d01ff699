//! The row that a later one must beat to be among the first `k`.

use std::cmp::Ordering;
use std::sync::Arc;

use dunnart_expr::{ColumnId, Comparison, Evaluator, Expr, Program};
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Data, Mask, Result, Storage, Value, Vector};

use super::order::Direction;
use crate::positional_ids;

/// Rows that tie in so many keys are let through.
const MOST_KEYS: usize = 4;

pub(super) struct Bar {
    test: Evaluator,
    /// If the first key is text, with where it is.
    text: Option<(usize, TextBar)>,
}

impl Bar {
    /// `row` has a value for each of `exprs`.
    pub(super) fn new(row: &Batch, exprs: &[Expr], keys: &[(usize, Direction)]) -> Result<Self> {
        let is_flat = |(at, _): &&(usize, _)| !matches!(exprs[*at].ty.storage(), Storage::List | Storage::Struct);
        let tested = keys.iter().take(MOST_KEYS).take_while(is_flat).count();
        // A row that ties in all keys loses, as it came later.
        let mut wins = (tested < keys.len()).then(|| Expr::boolean(true));
        for &(at, direction) in keys[..tested].iter().rev() {
            let key = Expr::column(ColumnId(at as u32), exprs[at].ty.clone());
            wins = Some(beats(key, row.columns[at].value(0), direction, wins)?);
        }
        let ids = positional_ids(exprs.len());
        let test = Program::compile(&[wins.unwrap_or_else(|| Expr::boolean(false))], &ids)?.start();
        let text = |&(at, direction): &(usize, Direction)| {
            Some((at, TextBar::new(&row.columns[at].value(0), direction.descending)?))
        };
        let text = keys.first().and_then(text);
        Ok(Self { test, text })
    }

    /// Drops rows that do not beat it.
    pub(super) fn filter(&mut self, mut batch: Batch) -> Result<Batch> {
        if let Some((at, bar)) = &self.text {
            let near = bar.reached_by(&batch.columns[*at]);
            batch = batch.filter(&batch.columns[*at].validity().map(|valid| near.or(&valid.not())).unwrap_or(near));
        }
        Ok(if batch.rows == 0 { batch } else { batch.filter(&self.test.select(&batch.columns, batch.rows)?) })
    }
}

/// A string that others must not come after.
pub(crate) struct TextBar {
    bytes: Arc<[u8]>,
    descending: bool,
}

impl TextBar {
    /// `None` unless the value is a string.
    pub(crate) fn new(value: &Value, descending: bool) -> Option<Self> {
        if let Value::Bytes(bytes) = value { Some(Self { bytes: Arc::clone(bytes), descending }) } else { None }
    }

    /// The rows that come before it or equal it, and perhaps some nulls.
    pub(crate) fn reached_by(&self, column: &Vector) -> Mask {
        if let Data::Dictionary { codes, entries } = column.data()
            && entries.len() < column.len()
        {
            return self.reached_by(entries).take(&codes.to_positions());
        }
        let (strings, loses) = (column.strings(), if self.descending { Ordering::Less } else { Ordering::Greater });
        let (bytes, bar) = (strings.bytes.as_slice(), &*self.bytes);
        // Most strings lose by their first bytes, which compare as one number.
        let lead = kernels::first_bytes(bar, 0..bar.len());
        let reaches = move |start: u32, end: u32| {
            let span = start as usize..end as usize;
            kernels::first_bytes(bytes, span.clone()).cmp(&lead).then_with(|| bytes[span].cmp(bar)) != loses
        };
        Mask::from_words(kernels::test_pairs(strings.spans.starts(), strings.spans.ends(), reaches), column.len())
    }
}

/// Whether `key` comes before `value`, or equals it and `on_tie` holds.
fn beats(key: Expr, value: Value, direction: Direction, on_tie: Option<Expr>) -> Result<Expr> {
    if value.is_null() {
        let on_tie = on_tie.unwrap_or_else(|| Expr::boolean(false));
        return Ok(match direction.nulls_first {
            true => Expr::and(vec![key.is_null(), on_tie]),
            false => Expr::or(vec![key.is_null().negate(), on_tie]),
        });
    }
    let compare = |comparison: Comparison| {
        let comparison = if direction.descending { comparison.flipped() } else { comparison };
        Expr::compare(comparison, key.clone(), Expr::literal(value.clone(), key.ty.clone()))
    };
    let before = compare(Comparison::Lt)?;
    let wins = match on_tie {
        Some(on_tie) => Expr::and(vec![compare(Comparison::Le)?, Expr::or(vec![before, on_tie])]),
        None => before,
    };
    Ok(if direction.nulls_first { Expr::or(vec![wins, key.is_null()]) } else { wins })
}
