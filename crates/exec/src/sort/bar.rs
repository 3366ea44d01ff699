//! The row that a later one must beat to be among the first `k`.

use dunnart_expr::{ColumnId, Comparison, Evaluator, Expr, Program};
use dunnart_vector::{Batch, Data, Mask, Result, Storage, Value};

use super::order::{Direction, Entry, leading_bytes};

/// Rows that tie in so many keys are let through.
const MOST_KEYS: usize = 4;

pub(super) struct Bar {
    test: Evaluator,
    /// If the first key is text: where it is, its direction, and the bar's first bytes.
    text: Option<(usize, Direction, Entry)>,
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
        let ids: Vec<ColumnId> = (0..exprs.len() as u32).map(ColumnId).collect();
        let test = Program::compile(&[wins.unwrap_or_else(|| Expr::boolean(false))], &ids)?.start();
        let text = keys.first().and_then(|&(at, direction)| {
            let is_text = matches!(row.columns[at].value(0), Value::Bytes(_));
            is_text.then(|| (at, direction, leading_bytes(&row.columns[at].strings(), 0, 0)))
        });
        Ok(Self { test, text })
    }

    /// Drops rows that do not beat it.
    pub(super) fn filter(&mut self, mut batch: Batch) -> Result<Batch> {
        // Most strings lose by their first bytes, which compare as one number.
        if let Some((at, direction, bar)) = self.text
            && let Data::Bytes(strings) = batch.columns[at].data()
        {
            let flip = if direction.descending { Entry::MAX } else { 0 };
            let near = Mask::from_fn(batch.rows, |row| leading_bytes(strings, row, 0) ^ flip <= bar ^ flip);
            batch = batch.filter(&batch.columns[at].validity().map(|valid| near.or(&valid.not())).unwrap_or(near));
        }
        Ok(if batch.rows == 0 { batch } else { batch.filter(&self.test.select(&batch.columns, batch.rows)?) })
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
