//! Window functions.
//!
//! The columns that the window reads are [dealt](deal) by the hash of their partition into hands that fit the cache.
//! Each hand is [sorted], its calls are [evaluated](evaluate), and the results go back the way that the rows came. The
//! other columns never move. Workers take a hand each, or share one that is large.
//!
//! Order: that of the input. Memory: all rows, or else [a part of them at a time](spilled).

mod aggregate;
mod blockwise;
mod bulk;
mod deal;
mod evaluate;
mod framer;
mod frames;
mod grouped;
mod pick;
mod ranking;
mod segments;
mod sieve;
mod sorted;
mod spec;
mod spilled;

use std::sync::Arc;

use dunnart_expr::{Expr, WindowCall, WindowFunction};
use dunnart_plan::Window;
use dunnart_vector::{Batch, Result};

use self::grouped::Grouped;
use self::spec::Spec;
use crate::execution::Scope;
use crate::pipeline::{Flow, Pipeline};
use crate::position::counting;
use crate::spill::{Cost, Held};

const PURPOSE: &str = "a window";

/// The values of `given` for each row, and then those of `calls`, which are some of the window's.
pub(crate) async fn window(
    scope: &Scope,
    input: Pipeline,
    given: &[Expr],
    (window, calls): (&Window, &[&WindowCall]),
) -> Result<Pipeline> {
    let spec = Arc::new(Spec::new(given, &window.partition, &window.order, calls)?);
    let mut input = input.evaluate(scope, &spec.exprs)?.gather_thin(scope);
    if spec.read == 0 && calls.iter().all(|call| call.function == WindowFunction::RowNumber) {
        let most = window.top.filter(|_| window.calls[0].1.function == WindowFunction::RowNumber);
        return Ok(count_off(scope, input, &spec, most.unwrap_or(u64::MAX)));
    }
    if let Some(grouped) = Grouped::new(&spec) {
        input = input.hold(scope, Cost { purpose: PURPOSE, copies: 1, per_row: 0 }).await?.pipeline(scope);
        if let Some(results) = grouped.compute(scope, &spec, input.clone()).await? {
            return Ok(results);
        }
    }
    let held = match window.top {
        Some(k) => sieve::hold_top(scope, input, &spec, (&window.calls[0].1.function, k)).await?,
        None => input.hold(scope, spec.cost()).await?,
    };
    match held {
        Held::InMemory(rows) => Ok(Held::InMemory(deal::compute(scope, &spec, rows).await?).pipeline(scope)),
        Held::Spilled(rows) => spilled::compute(scope, &spec, rows).await,
    }
}

/// `row_number() over ()` holds no rows, and stops once `most` have gone by.
fn count_off(scope: &Scope, input: Pipeline, spec: &Spec, most: u64) -> Pipeline {
    let (given, calls, mut passed) = (spec.given.clone(), spec.calls.len(), 0);
    input.in_turn(scope, move |batch: Batch| {
        let mut batch = batch.project(&given);
        batch.columns.extend(std::iter::repeat_n(counting(passed as i64 + 1, batch.rows), calls));
        passed += batch.rows as u64;
        (batch, Flow::until(passed >= most))
    })
}
