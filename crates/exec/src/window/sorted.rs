//! Whole partitions, in the order of their window.

use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr, Program};
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Buffer, Ints, Mask, Reservation, Result, Vector};

use super::PURPOSE;
use super::bulk::{by_stretch, number_rows, stretches, take_all};
use super::segments::Segments;
use super::spec::{POSITION, Spec};
use crate::execution::Scope;
use crate::key::{equal_rows, order_by_target};
use crate::lower::also_read;
use crate::position::counting;
use crate::sort::{Direction, is_sorted, sorted_rows};

pub(super) struct Sorted {
    pub(super) rows: usize,
    first_position: usize,
    /// Those that the calls read.
    columns: Vec<Option<Vector>>,
    pub(super) partitions: Segments,
    /// Empty if no call asks for them.
    pub(super) peers: Segments,
    _memory: Reservation,
}

impl Sorted {
    /// Also gives the row of `batch` at each place, unless no row has moved.
    pub(super) async fn new(scope: &Scope, spec: &Spec, batch: Batch) -> Result<(Self, Option<Buffer<u32>>)> {
        let rows = batch.rows;
        let mut memory = scope.budget().reserve(PURPOSE, rows * 3 * size_of::<u32>())?;
        let (order, partitions) = arrange(scope, spec, &batch).await?;
        let (mut columns, read) = (vec![None; batch.columns.len()], spec.read_by_calls());
        let keys: Vec<usize> = spec.order.iter().map(|(at, _)| *at).filter(|_| spec.needs_peers()).collect();
        for (at, column) in batch.columns.into_iter().enumerate() {
            if read.contains(&at) || keys.contains(&at) {
                columns[at] = Some(match &order {
                    Some(order) => take_all(scope, column, order.clone(), &mut memory).await?,
                    None => column,
                });
            }
        }
        let keys: Vec<Vector> = keys.iter().filter_map(|&at| columns[at].clone()).collect();
        let peers = if keys.is_empty() { partitions.clone() } else { find_peers(scope, &partitions, keys).await? };
        Ok((Self { rows, first_position: spec.first_position, columns, partitions, peers, _memory: memory }, order))
    }

    /// The value of an expression of the [`Spec`] in some rows.
    pub(super) fn read(&self, expr: &Expr, rows: Range<usize>) -> Result<Vector> {
        let column = |id: ColumnId| match id {
            POSITION => counting((self.first_position + rows.start) as i64, rows.len()),
            _ => self.columns[id.0 as usize].as_ref().expect("the calls read it").slice(rows.clone()),
        };
        if let Some(id) = expr.as_column() {
            return Ok(column(id));
        }
        if let Some(value) = expr.as_literal() {
            return Vector::constant(&expr.ty, value, rows.len());
        }
        let ids = also_read(&[], [expr]);
        let columns: Vec<Vector> = ids.iter().copied().map(column).collect();
        Ok(Program::compile(std::slice::from_ref(expr), &ids)?.start().run(&columns, rows.len())?.remove(0))
    }

    pub(super) async fn read_all(
        self: &Arc<Self>,
        scope: &Scope,
        expr: &Expr,
        memory: &mut Reservation,
    ) -> Result<Vector> {
        if expr.args.is_empty() {
            return self.read(expr, 0..self.rows);
        }
        let (sorted, expr) = (Arc::clone(self), expr.clone());
        by_stretch(scope, self.rows, memory, move |rows| sorted.read(&expr, rows)).await
    }
}

/// Partitions are numbered through the key index, so their values are never compared.
async fn arrange(scope: &Scope, spec: &Spec, batch: &Batch) -> Result<(Option<Buffer<u32>>, Segments)> {
    let is_ordered = is_ordered(scope, batch, &spec.order).await?;
    let (mut keyed, mut keys, mut starts) = (batch.clone(), spec.order.clone(), vec![0]);
    if !spec.partition.is_empty() {
        let (numbers, count) = number_rows(scope, &batch.project(&spec.partition), spec.partition_types()).await?;
        starts = vec![0; count];
        numbers.iter().for_each(|&number| starts[number as usize] += 1);
        kernels::running_totals(&mut starts);
        if is_ordered && kernels::ascends(&numbers) {
            return Ok((None, Segments::new(starts, batch.rows)));
        }
        if is_ordered && stretches(scope, batch.rows).len() <= 4 {
            return Ok((Some(order_by_target(&numbers, count).0.into()), Segments::new(starts, batch.rows)));
        }
        keys.insert(0, (keyed.columns.len(), Direction::default()));
        keyed.columns.push(Ints::from_positions(numbers, count).into());
    } else if is_ordered {
        return Ok((None, Segments::new(starts, batch.rows)));
    }
    Ok((Some(sorted_rows(scope, &keyed, &keys).await?.into()), Segments::new(starts, batch.rows)))
}

async fn is_ordered(scope: &Scope, batch: &Batch, keys: &[(usize, Direction)]) -> Result<bool> {
    /// Shuffled rows give themselves away within this many.
    const GLANCE: usize = 64;
    if keys.is_empty() {
        return Ok(true);
    }
    let (rows, batch, keys) = (batch.rows, batch.clone(), keys.to_vec());
    let ascends = move |rows: Range<usize>| Ok(is_sorted(&batch.slice(rows.start.saturating_sub(1)..rows.end), &keys));
    Ok(ascends(0..rows.min(GLANCE))? && !scope.map(stretches(scope, rows), ascends).await?.contains(&false))
}

async fn find_peers(scope: &Scope, partitions: &Segments, keys: Vec<Vector>) -> Result<Segments> {
    let (rows, partitions) = (keys[0].len(), partitions.clone());
    let starts = move |rows: Range<usize>| {
        let later = rows.start.max(1)..rows.end;
        let firsts = &partitions.borders[partitions.starting_in(later.clone())];
        let mut starts = Mask::from_positions(&kernels::map(firsts, |row| row - later.start as u32), later.len());
        for key in &keys {
            starts =
                starts.or(&equal_rows(&key.slice(later.start - 1..later.end - 1), &key.slice(later.clone())).not());
        }
        let mut starts = kernels::map(&starts.positions(), |row| row + later.start as u32);
        starts.splice(0..0, (rows.start == 0).then_some(0));
        Ok(starts)
    };
    Ok(Segments::new(scope.map(stretches(scope, rows), starts).await?.concat(), rows))
}
