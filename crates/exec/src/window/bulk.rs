//! Passes over all the rows of some partitions. They go a stretch at a time, so that a huge partition is shared among
//! the workers and an abort is seen.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dunnart_vector::{Batch, Buffer, Data, DataType, Ints, Reservation, Result, Vector, with_lanes};

use super::PURPOSE;
use crate::execution::{Scope, ranges};
use crate::key::{GroupIndex, settled, shared, tabulate};
use crate::output::concat_columns;
use crate::pool::give_way;
use crate::source::Collected;

pub(super) fn stretch_rows(scope: &Scope) -> usize {
    8 * scope.batch_rows()
}

pub(super) fn stretches(scope: &Scope, rows: usize) -> Vec<Range<usize>> {
    ranges(rows, stretch_rows(scope)).collect()
}

/// A column of at least one row, of which `make` gives any stretch.
pub(super) async fn by_stretch(
    scope: &Scope,
    rows: usize,
    memory: &mut Reservation,
    make: impl Fn(Range<usize>) -> Result<Vector> + Send + Sync + 'static,
) -> Result<Vector> {
    let parts = scope.map(stretches(scope, rows), make).await?;
    let held = scope.budget().reserve(PURPOSE, parts.iter().map(Vector::bytes).sum())?;
    joined(scope, parts, held, memory).await
}

/// At least one part, end to end. `held` is the memory that they take, and `memory` gets that of the whole.
pub(super) async fn joined(
    scope: &Scope,
    parts: Vec<Vector>,
    held: Reservation,
    memory: &mut Reservation,
) -> Result<Vector> {
    let batch = |part: Vector| Batch { rows: part.len(), columns: vec![part], sequence: Default::default() };
    let held = Collected { batches: parts.into_iter().map(batch).collect(), memory: held };
    // The type only stands for the column, as there are rows.
    let (mut whole, taken) = concat_columns(scope, held, &[DataType::Null]).await?;
    memory.absorb(taken);
    Ok(whole.columns.remove(0))
}

/// As [`Vector::take`].
pub(super) async fn take_all(
    scope: &Scope,
    column: Vector,
    rows: Buffer<u32>,
    memory: &mut Reservation,
) -> Result<Vector> {
    async fn gather<T: Copy + Send + Sync + 'static>(
        scope: &Scope,
        values: Buffer<T>,
        rows: Buffer<u32>,
        memory: &mut Reservation,
    ) -> Result<Vec<T>> {
        memory.grow(rows.len() * size_of::<T>())?;
        tabulate(scope, rows.len(), move |range| dunnart_kernels::gather(&values, &rows[range]).into_iter()).await
    }
    let is_plain = column.validity().is_none() && rows.len() > stretch_rows(scope);
    Ok(match column.data() {
        Data::Float(values) if is_plain => gather(scope, values.clone(), rows, memory).await?.into(),
        Data::Int(ints) if is_plain => {
            with_lanes!(ints, values => Ints::new(gather(scope, values.clone(), rows, memory).await?, ints.bounds()))
                .into()
        }
        _ => by_stretch(scope, rows.len(), memory, move |range| Ok(column.take(&rows[range]))).await?,
    })
}

/// Where each number lies in `order`, which has each once.
pub(super) async fn inverse(scope: &Scope, order: Buffer<u32>) -> Result<Vec<u32>> {
    let places = shared(scope, order.len(), 0_u32).await?;
    let (target, stretches) = (Arc::clone(&places), stretches(scope, order.len()));
    let place = move |range: Range<usize>| {
        let target = target.as_slice();
        (range.start as u32..).zip(&order[range]).for_each(|(place, &row)| target[row as usize].store(place, Relaxed));
        Ok(())
    };
    scope.map(stretches, place).await?;
    Ok(settled(places))
}

/// Numbers the distinct rows of `keys` in order of first appearance, and says how many there are.
pub(super) async fn number_rows(scope: &Scope, keys: &Batch, types: Arc<[DataType]>) -> Result<(Vec<u32>, usize)> {
    let (mut index, mut numbers) = (GroupIndex::new(types, keys.rows), Vec::with_capacity(keys.rows));
    let mut memory = scope.budget().reservation(PURPOSE);
    for rows in ranges(keys.rows, scope.batch_rows()) {
        numbers.extend(scope.timed(|| index.slots(&keys.slice(rows)))?);
        memory.resize(index.bytes())?;
        scope.execution.check()?;
        give_way().await;
    }
    Ok((numbers, index.len()))
}
