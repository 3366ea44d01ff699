//! The functions that give the value of another row.

use std::ops::Range;

use dunnart_expr::Expr;
use dunnart_kernels as kernels;
use dunnart_vector::{Mask, Result, Vector};

use super::frames::{Counter, Frames};
use super::sorted::Sorted;
use crate::key::NONE;

/// The values that may be chosen. Under `IGNORE NULLS` rows are counted as if the nulls were not there.
pub(super) struct Choices {
    values: Vector,
    counter: Counter,
    /// The rows that count, unless all do.
    rows: Option<Vec<u32>>,
}

impl Choices {
    pub(super) fn new(values: Vector, ignore_nulls: bool) -> Self {
        let counted = values.validity().filter(|_| ignore_nulls);
        Self { counter: Counter::new(counted), rows: counted.map(Mask::positions), values }
    }

    /// `lead` if it looks `ahead`, or else `lag`.
    pub(super) fn shift(
        &self,
        sorted: &Sorted,
        (offset, default): (&Expr, &Expr),
        ahead: bool,
        rows: Range<usize>,
    ) -> Result<Vector> {
        let offset = sorted.read(offset, rows.clone())?;
        let limit = i64::from(u32::MAX);
        let sign = if ahead { 1 } else { -1 };
        let steps = kernels::map(&offset.ints().to::<i64>(), move |step| sign * step.clamp(-limit, limit));
        let partitions = self.counter.narrow(&sorted.partitions.around(rows.clone()));
        let before = self.counter.before(&(rows.start as u32..rows.end as u32 + 1).collect::<Vec<_>>());
        let choose = |(at, (&step, partition)): (usize, (&i64, Range<usize>))| {
            let target = if step > 0 { i64::from(before[at + 1]) - 1 + step } else { i64::from(before[at]) + step };
            if (partition.start as i64..partition.end as i64).contains(&target) { target as u32 } else { NONE }
        };
        let mut chosen = self.rows_of(steps.iter().zip(partitions.iter()).enumerate().map(choose).collect());
        if self.rows.is_some() {
            Mask::test(&steps, |step| step == 0).ones().for_each(|at| chosen[at] = (rows.start + at) as u32);
        }
        let mut values = self.take(&chosen);
        if !default.as_literal().is_some_and(|value| value.is_null()) {
            let outside = Mask::test(&chosen, |row| row == NONE);
            let defaults = sorted.read(default, rows.clone())?.filter(&outside);
            let mut sources: Vec<u32> = (0..rows.len() as u32).collect();
            outside.ones().zip(rows.len() as u32..).for_each(|(at, source)| sources[at] = source);
            values = Vector::concat(&[&values, &defaults])?.take(&sources);
        }
        Ok(values.and_valid(offset.validity().cloned()))
    }

    /// The `nth` row of each frame, counting from one.
    pub(super) fn nth(&self, frames: &Frames, nth: &Vector, from_end: bool) -> Vector {
        let mut skips = kernels::map(&nth.ints().to::<i64>(), |nth| nth.saturating_sub(1));
        let (mut chosen, mut pieces) = (vec![NONE; frames.len()], frames.pieces.clone());
        if from_end {
            pieces.reverse();
        }
        for piece in pieces {
            for ((chosen, skip), span) in chosen.iter_mut().zip(&mut skips).zip(self.counter.narrow(&piece).iter()) {
                let (start, end) = (span.start as i64, span.end as i64);
                if (0..end - start).contains(skip) {
                    *chosen = if from_end { end - 1 - *skip } else { start + *skip } as u32;
                }
                *skip = skip.saturating_sub(end - start);
            }
        }
        self.take(&self.rows_of(chosen)).and_valid(nth.validity().cloned())
    }

    /// From numbers among the rows that count.
    fn rows_of(&self, chosen: Vec<u32>) -> Vec<u32> {
        let Some(rows) = &self.rows else { return chosen };
        kernels::map(&chosen, |at| rows.get(at as usize).copied().unwrap_or(NONE))
    }

    fn take(&self, rows: &[u32]) -> Vector {
        take_or_null(&self.values, rows)
    }
}

/// As [`Vector::take`], with a null for `NONE`.
pub(super) fn take_or_null(values: &Vector, rows: &[u32]) -> Vector {
    let found = Mask::test(rows, |row| row != NONE);
    values.take(&kernels::map(rows, |row| if row == NONE { 0 } else { row })).and_valid(Some(found))
}
