//! What a window computes, in terms of the columns that it holds.

use std::sync::Arc;

use dunnart_expr::{ColumnId, Exclude, Expr, Frame, FrameUnit, WindowCall, WindowFunction};
use dunnart_plan::SortKey;
use dunnart_vector::{DataType, Result};
use foldhash::HashSet;

use super::PURPOSE;
use crate::sort::{Direction, place_keys};
use crate::spill::Cost;
use crate::{place, positional};

/// Stands for a row's place in the window's order.
pub(super) const POSITION: ColumnId = ColumnId(u32::MAX);

#[derive(Clone)]
pub(super) struct Spec {
    /// The columns that are held, as expressions over the input. The first `read` are those that the window reads.
    pub(super) exprs: Vec<Expr>,
    pub(super) read: usize,
    /// Those that come out, ahead of the results.
    pub(super) given: Vec<usize>,
    pub(super) partition: Vec<usize>,
    pub(super) order: Vec<(usize, Direction)>,
    /// Their column ids are positions among `exprs`.
    pub(super) calls: Vec<WindowCall>,
    /// That of the first row, where earlier rows were computed apart.
    pub(super) first_position: usize,
}

impl Spec {
    pub(super) fn new(given: &[Expr], partition: &[Expr], order: &[SortKey], calls: &[&WindowCall]) -> Result<Self> {
        let mut exprs = Vec::new();
        let partition = partition.iter().map(|key| place(&mut exprs, key.clone())).collect();
        let order = place_keys(&mut exprs, order);
        let calls = calls.iter().map(|&call| over_held(call.clone(), &mut exprs)).collect::<Result<_>>()?;
        let read = exprs.len();
        let given = given.iter().map(|expr| place(&mut exprs, expr.clone())).collect();
        Ok(Self { exprs, read, given, partition, order, calls, first_position: 0 })
    }

    /// For other calls over the same columns, of which it gives none.
    pub(super) fn with_calls(&self, calls: &[WindowCall], first_position: usize) -> Self {
        Self { given: Vec::new(), calls: calls.to_vec(), first_position, ..self.clone() }
    }

    /// The held columns, by the ids that the calls know them by.
    pub(super) fn columns(&self) -> Vec<Expr> {
        positional(self.exprs.iter().map(|expr| &expr.ty))
    }

    pub(super) fn cost(&self) -> Cost {
        Cost { purpose: PURPOSE, copies: 2, per_row: 32 + 16 * self.calls.len() }
    }

    pub(super) fn read_types(&self) -> Vec<DataType> {
        self.exprs[..self.read].iter().map(|expr| expr.ty.clone()).collect()
    }

    pub(super) fn partition_types(&self) -> Arc<[DataType]> {
        self.partition.iter().map(|&at| self.exprs[at].ty.clone()).collect()
    }

    pub(super) fn read_by_calls(&self) -> HashSet<usize> {
        self.calls.iter().flat_map(WindowCall::exprs).flat_map(Expr::columns).map(|id| id.0 as usize).collect()
    }

    pub(super) fn needs_peers(&self) -> bool {
        use WindowFunction::*;
        self.calls.iter().any(|call| {
            matches!(call.function, Rank | DenseRank | PercentRank | CumeDist)
                || call.frame.unit != FrameUnit::Rows
                || matches!(call.frame.exclude, Exclude::Group | Exclude::Ties)
        })
    }
}

/// Arguments are computed ahead, once. A frame's bounds follow from little but the order key, so they are left until
/// the rows are sorted.
fn over_held(mut call: WindowCall, held: &mut Vec<Expr>) -> Result<WindowCall> {
    if let WindowFunction::Aggregate(aggregate) = &mut call.function
        && let Some(filter) = &aggregate.filter
    {
        for arg in aggregate.args.iter_mut().filter(|arg| arg.can_fail()) {
            *arg = Expr::case(vec![(filter.clone(), arg.clone())], None)?;
        }
    }
    let mut arguments = WindowCall { frame: Frame::PARTITION, ..call.clone() };
    for argument in arguments.exprs_mut().filter(|argument| argument.as_literal().is_none()) {
        place(held, argument.clone());
    }
    call.exprs_mut().for_each(|expr| read_held(expr, held));
    if let WindowFunction::Aggregate(aggregate) = &mut call.function
        && aggregate.needs_position()
    {
        *aggregate = aggregate.clone().with_position(Expr::column(POSITION, DataType::Int64));
    }
    Ok(call)
}

fn read_held(expr: &mut Expr, held: &mut Vec<Expr>) {
    if expr.as_column().is_some() || expr.as_literal().is_none() && held.contains(expr) {
        *expr = Expr::column(ColumnId(place(held, expr.clone()) as u32), expr.ty.clone());
    } else {
        expr.args.iter_mut().for_each(|arg| read_held(arg, held));
    }
}
