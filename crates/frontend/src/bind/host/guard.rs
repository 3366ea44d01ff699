//! Keeps a host function, or a subquery that can fail, from the rows that never reach its place in an expression.
//!
//! In `CASE WHEN kind = 'n' THEN parse(text) END` the call is made below the `CASE`, where every row passes. So it takes
//! the conditions that lead to it along, and the function is handed only the rows that meet them.

use std::collections::HashSet;
use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr, Kind};
use dunnart_vector::{Batch, Code, DataType, Error, HostFunction, HostInstance, Mask, Pending, Result, Vector};

use crate::bind::Binder;
use crate::bind::attachment::Attachment;
use crate::limits::Meter;
use crate::refuse::unsupported;

impl Binder<'_> {
    /// Guards the calls that the arguments of `expr` read. The attachments from `first` on were made for it.
    pub fn guard_calls(&mut self, expr: &Expr, first: usize) -> Result<()> {
        let attachments = self.frames.last_mut().and_then(|frame| frame.attachments.get_mut(first..));
        let is_conditional = matches!(expr.kind, Kind::Case | Kind::And | Kind::Or | Kind::Coalesce);
        let Some(attachments) = attachments.filter(|_| is_conditional) else { return Ok(()) };
        if !attachments.iter_mut().any(|attachment| attachment.guard_mut().is_some()) {
            return Ok(());
        }
        // A call belongs to the first argument that reads it, at any remove.
        let mut is_placed = vec![false; attachments.len()];
        for (index, arg) in expr.args.iter().enumerate() {
            self.state.meter.charge(attachments.len())?;
            let mut read: HashSet<ColumnId> = arg.columns().collect();
            for (attachment, is_placed) in attachments.iter_mut().zip(&mut is_placed).rev() {
                if *is_placed || !attachment.outputs().iter().any(|id| read.contains(id)) {
                    continue;
                }
                *is_placed = true;
                read.extend(attachment.inputs());
                if attachment.guard_mut().is_some() {
                    guard(attachment, way_to(expr, index)?, &mut self.state.meter)?;
                }
            }
        }
        Ok(())
    }

    /// Guards every call from the attachment `first` on by the `FILTER` of their aggregate.
    pub fn guard_by_filter(&mut self, filter: &Expr, first: usize) -> Result<()> {
        let attachments = self.frames.last_mut().map_or(&mut [][..], |frame| &mut frame.attachments[first..]);
        attachments.iter_mut().try_for_each(|attachment| guard(attachment, vec![filter.clone()], &mut self.state.meter))
    }
}

/// Puts `conjuncts` before those that `attachment` has. They are evaluated again, so they must give the same answer.
fn guard(attachment: &mut Attachment, conjuncts: Vec<Expr>, meter: &mut Meter) -> Result<()> {
    let arguments = attachment.host_call().map(|call| call.args.len());
    let Some(guard) = attachment.guard_mut() else { return Ok(()) };
    meter.charge(conjuncts.iter().flat_map(Expr::walk).count() * (1 + arguments.unwrap_or(0)))?;
    match (conjuncts.iter().any(Expr::is_volatile), arguments) {
        (true, Some(_)) => Err(unsupported("a JavaScript function behind a volatile condition")
            .with_hint("compute the condition as a column first")),
        (true, None) => Ok(()),
        (false, _) => {
            guard.retain(|known| !conjuncts.contains(known));
            guard.splice(..0, conjuncts);
            Ok(())
        }
    }
}

/// The conjuncts that hold for the rows on which the argument `index` of `expr` is evaluated.
fn way_to(expr: &Expr, index: usize) -> Result<Vec<Expr>> {
    let is_not = |value| move |test: &Expr| Expr::same(test.clone(), Expr::boolean(value)).map(Expr::negate);
    let earlier = &expr.args[..index];
    match expr.kind {
        Kind::And => earlier.iter().map(is_not(false)).collect(),
        Kind::Or => earlier.iter().map(is_not(true)).collect(),
        Kind::Coalesce => Ok(earlier.iter().map(|value| value.clone().is_null()).collect()),
        _ => {
            let branches = earlier.chunks_exact(2);
            let own = branches.remainder().iter().cloned().map(Ok);
            branches.map(|branch| &branch[0]).map(is_not(true)).chain(own).collect()
        }
    }
}

/// Takes one more column, the last, and calls `function` on the rows where that is true.
#[derive(Debug)]
pub struct Guarded {
    pub function: Arc<dyn HostFunction>,
    pub returns: DataType,
}

struct GuardedInstance {
    instance: Box<dyn HostInstance>,
    returns: DataType,
}

impl HostFunction for Guarded {
    fn name(&self) -> &str {
        self.function.name()
    }

    fn start(&self) -> Box<dyn HostInstance> {
        Box::new(GuardedInstance { instance: self.function.start(), returns: self.returns.clone() })
    }
}

impl HostInstance for GuardedInstance {
    fn call(&mut self, side: usize, mut batch: Batch) -> Pending<'static, Option<Batch>> {
        let reached = batch.columns.pop().map_or_else(|| Mask::filled(true, batch.rows), |guard| guard.truths());
        if !reached.any() {
            let nulls = Batch::new(vec![Vector::nulls(&self.returns, batch.rows)], batch.rows);
            return Box::pin(std::future::ready(Ok(Some(nulls))));
        }
        let pending = self.instance.call(side, batch.filter(&reached));
        Box::pin(async move { pending.await?.map(|results| spread(&results, &reached)).transpose() })
    }

    fn finish(&mut self) -> Pending<'static, Option<Batch>> {
        self.instance.finish()
    }
}

/// Puts `results` at the rows that were `reached`, and null at the rest.
fn spread(results: &Batch, reached: &Mask) -> Result<Batch> {
    if results.rows != reached.count() {
        let message = format!("a function gave {} values for {} rows", results.rows, reached.count());
        return Err(Error::new(Code::InvalidArgument, message));
    }
    let columns = results.columns.iter().map(|column| column.spread(reached).and_valid(Some(reached.clone())));
    Ok(Batch::new(columns.collect(), reached.len()))
}
