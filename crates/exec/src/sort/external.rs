//! Sorts rows that do not fit in memory. A sample cuts them into ranges of keys on disk, and each range is sorted when
//! its turn comes. The cut keeps the order of the rows, so the sort is stable.

use std::sync::Arc;

use dunnart_vector::{Batch, Mask, Pending, Result};

use super::order::{Direction, RowOrder};
use super::{COST, SortColumns, sort_held};
use crate::execution::Scope;
use crate::key::equal_rows;
use crate::pipeline::Pipeline;
use crate::positional_ids;
use crate::spill::{Cut, Spilled};

/// For each range, so many batches are sampled.
const SAMPLED_BATCHES: usize = 4;

pub(super) fn sort_spilled(scope: &Scope, rows: Spilled, columns: &Arc<SortColumns>) -> Pipeline {
    let (scope, columns) = (scope.clone(), Arc::clone(columns));
    Pipeline::deferred(rows.rows(), move || sort_now(scope.clone(), rows.clone(), Arc::clone(&columns)))
}

fn sort_now(scope: Scope, rows: Spilled, columns: Arc<SortColumns>) -> Pending<'static, Pipeline> {
    Box::pin(async move {
        if COST.fits(&scope, rows.size(), 0) {
            let sorted = sort_held(&scope, rows.load(&scope, COST).await?, &columns).await?;
            return Ok(Pipeline::new(&scope, sorted, Vec::new()));
        }
        let borders = Borders::choose(&scope, &rows, &columns.keys).await?;
        let cut = Cut::new(2 * borders.values.rows + 1, move |batch| borders.targets(batch));
        let parts = cut.spilled(&scope, rows).await?.into_iter().enumerate().filter(|(_, part)| part.rows() > 0);
        let sorted = |(at, part): (usize, Spilled)| {
            if at % 2 == 0 {
                return sort_spilled(&scope, part, &columns);
            }
            let [held, given] = [columns.exprs.len(), columns.given.len()].map(positional_ids);
            part.pipeline(&scope).giving(held).arrange(&scope, given)
        };
        Ok(parts.map(sorted).fold(Pipeline::empty(Vec::new()), Pipeline::chain))
    })
}

/// Distinct keys, in order. The rows that equal one are a part of their own, which needs no sorting however large it is.
struct Borders {
    /// Where the keys are in the rows, and where in `values`.
    positions: Vec<usize>,
    keys: Vec<(usize, Direction)>,
    values: Batch,
}

impl Borders {
    async fn choose(scope: &Scope, rows: &Spilled, keys: &[(usize, Direction)]) -> Result<Self> {
        let ranges = COST.parts(scope, rows.size());
        let positions: Vec<usize> = keys.iter().map(|(at, _)| *at).collect();
        let keys: Vec<_> = keys.iter().map(|(_, direction)| *direction).enumerate().collect();
        let samples = rows.sample(scope, &positions, ranges * SAMPLED_BATCHES).await?;

        let order = RowOrder::new(&samples, &keys);
        let sorted = order.sorted_rows(order.entries(0..samples.rows));
        let chosen: Vec<_> = (1..ranges).map(|border| sorted[border * sorted.len() / ranges]).collect();
        let values = samples.take(&chosen);
        let (earlier, later) = (values.slice(0..values.rows - 1), values.slice(1..values.rows));
        let same = earlier.columns.iter().zip(&later.columns).map(|(earlier, later)| equal_rows(earlier, later));
        let repeats = same.fold(Mask::filled(true, later.rows), |all, same| all.and(&same));
        let values = values.filter(&Mask::concat([&Mask::filled(true, 1), &repeats.not()])).detached()?;
        Ok(Self { positions, keys, values })
    }

    /// Part `2n + 1` has the rows that equal border `n`, and part `2n` those just before it.
    fn targets(&self, batch: &Batch) -> Result<Vec<u32>> {
        // Ties go by position, so a row that equals a border falls between its two copies.
        let all = Batch::concat(&[self.values.clone(), batch.project(&self.positions), self.values.clone()])?;
        let (order, count) = (RowOrder::new(&all, &self.keys), self.values.rows);
        let copies = order.entries(0..count).into_iter().zip(order.entries(all.rows - count..all.rows));
        let borders: Vec<_> = copies.flat_map(<[_; 2]>::from).collect();
        Ok(order.places(&order.entries(count..all.rows - count), &borders))
    }
}
