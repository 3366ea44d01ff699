//! Calls with `OVER`, and their frames.

use dunnart_expr::{AggregateCall, Exclude, Expr, Frame, FrameBound, FrameUnit, Kind, WindowCall, WindowFunction};
use dunnart_plan::{Column, SortKey};
use dunnart_vector::{Code, DataType, Result, Value};

use super::aggregate::own_order;
use super::block::{Block, Computed};
use super::rows::with_ties_settled;
use super::template::{Call, Clauses};
use super::{Dialect, Writer};
use crate::literal;

impl Writer<'_> {
    pub(super) fn window(
        &mut self,
        mut block: Block,
        partition: &[Expr],
        order: &[SortKey],
        calls: &[(Column, WindowCall)],
    ) -> Result<Block> {
        for (column, call) in calls {
            let mut call = call.clone();
            let mut args: Vec<_> = call.exprs_mut().collect();
            args.retain(|arg| arg.is_volatile());
            block = self.steadied(block, args)?;
            let read = partition.iter().chain(order.iter().map(|key| &key.expr)).chain(call.exprs());
            let is_late = block.group_by.is_some() || block.limit.is_some();
            block = self.wrap_if(is_late || block.computes_any(read) || block.computes_order(), block)?;
            block = match self.window_call(&block, partition, order, &call) {
                Ok(sql) => {
                    block.scope.define(column, Computed::operand(sql));
                    Block { has_windows: true, is_in_order: false, ..block }
                }
                Err(refusal) if refusal.code == Code::Unsupported && self.dialect == Dialect::Postgres => {
                    self.in_two_steps(block, partition, order, column, &call)?.ok_or(refusal)?
                }
                Err(error) => return Err(error),
            };
        }
        Ok(block)
    }

    fn window_call(
        &mut self,
        block: &Block,
        partition: &[Expr],
        order: &[SortKey],
        call: &WindowCall,
    ) -> Result<String> {
        // Over a whole partition, the aggregate's own order may as well be the window's.
        if let WindowFunction::Aggregate(it) = &call.function
            && !it.order.is_empty()
            && it.quantiles().is_none()
            && !it.distinct
            && is_whole(&call.frame)
        {
            let function = WindowFunction::Aggregate(AggregateCall { order: Vec::new(), ..it.clone() });
            let order = [own_order(it), order.to_vec()].concat();
            return self.window_call(block, partition, &order, &WindowCall { function, ..call.clone() });
        }
        let mut clauses = Clauses { over: Some(self.over(block, partition, order, call)?), ..Clauses::default() };
        let (name, args) = match &call.function {
            WindowFunction::Aggregate(aggregate) => {
                clauses.order = self.keys_of(block, &own_order(aggregate))?;
                return self.aggregate_call(block, aggregate, clauses);
            }
            WindowFunction::RowNumber => ("row_number", vec![]),
            WindowFunction::Rank => ("rank", vec![]),
            WindowFunction::DenseRank => ("dense_rank", vec![]),
            WindowFunction::PercentRank => ("percent_rank", vec![]),
            WindowFunction::CumeDist => ("cume_dist", vec![]),
            WindowFunction::Ntile(buckets) => ("ntile", vec![buckets]),
            WindowFunction::Shift { value, offset, default, ahead, ignore_nulls } => {
                clauses.ignores_nulls = *ignore_nulls;
                (if *ahead { "lead" } else { "lag" }, vec![value, offset, default])
            }
            WindowFunction::Nth { value, nth, from_end, ignore_nulls } => {
                clauses.ignores_nulls = *ignore_nulls;
                match (from_end, nth.as_literal()) {
                    (true, _) => ("last_value", vec![value]),
                    (false, Some(Value::Int(1))) => ("first_value", vec![value]),
                    (false, _) => ("nth_value", vec![value, nth]),
                }
            }
        };
        let args: Vec<_> = args.into_iter().cloned().collect();
        self.spelt(&block.scope, &Call { clauses: Some(&clauses), ..Call::new(name, &args, &call.ty) })
    }

    fn over(&mut self, block: &Block, partition: &[Expr], order: &[SortKey], call: &WindowCall) -> Result<String> {
        use WindowFunction::{Aggregate, Nth, Ntile, RowNumber, Shift};
        let mut frame = call.frame.clone();
        let (has_frame, minds_ties) = match &call.function {
            Aggregate(aggregate) => {
                (true, aggregate.needs_position() || !is_whole(&frame) && frame.unit == FrameUnit::Rows)
            }
            Nth { .. } => (true, true),
            other => (false, matches!(other, RowNumber | Ntile(_) | Shift { .. })),
        };
        let mut keys = if minds_ties { with_ties_settled(order, block) } else { order.to_vec() };
        // More keys would make other rows peers.
        if has_frame && keys.len() > order.len() && (frame.unit != FrameUnit::Rows || tells_peers(&frame)) {
            let is_first = matches!(&call.function, Nth { nth, from_end: false, ignore_nulls: false, .. } if nth.as_literal() == Some(&Value::Int(1)));
            if !is_first || frame != Frame::implied(true) {
                return Err(self
                    .dialect
                    .refusal("a frame of peers whose result depends on an earlier sort")
                    .with_hint("use a ROWS frame, or add the keys of that sort to the window's ORDER BY"));
            }
            frame.unit = FrameUnit::Rows;
        }
        if let (Some(measured), [key]) = (&frame.key, &mut keys[..]) {
            key.expr = measured.clone();
        }
        let (partition, mut keys) = (self.exprs(&block.scope, partition)?, self.keys_of(block, &keys)?);
        let needs_order = self.dialect == Dialect::Spark || frame.unit == FrameUnit::Groups;
        if keys.is_empty() && needs_order && !(has_frame && is_whole(&frame) && matches!(call.function, Aggregate(_))) {
            keys.push("(0 + 0)".to_owned());
        }
        let mut parts = Vec::new();
        parts.extend((!partition.is_empty()).then(|| format!("PARTITION BY {}", partition.join(", "))));
        parts.extend((!keys.is_empty()).then(|| format!("ORDER BY {}", keys.join(", "))));
        if has_frame && frame != Frame::implied(!keys.is_empty()) {
            parts.push(self.frame(block, &frame)?);
        }
        Ok(parts.join(" "))
    }

    fn frame(&mut self, block: &Block, frame: &Frame) -> Result<String> {
        let unit = match frame.unit {
            FrameUnit::Rows => "ROWS",
            FrameUnit::Range => "RANGE",
            FrameUnit::Groups => "GROUPS",
        };
        let exclude = match frame.exclude {
            Exclude::NoOthers => "",
            Exclude::CurrentRow => " EXCLUDE CURRENT ROW",
            Exclude::Group => " EXCLUDE GROUP",
            Exclude::Ties => " EXCLUDE TIES",
        };
        if self.dialect == Dialect::Spark && (frame.unit == FrameUnit::Groups || !exclude.is_empty()) {
            return Err(self.dialect.refusal(format!("a {unit} frame{}", exclude.replacen(' ', " with ", 1))));
        }
        let (start, end) = (self.bound_of(block, frame, &frame.start)?, self.bound_of(block, frame, &frame.end)?);
        Ok(format!("{unit} BETWEEN {start} AND {end}{exclude}"))
    }

    fn bound_of(&mut self, block: &Block, frame: &Frame, bound: &FrameBound) -> Result<String> {
        let (value, word) = match bound {
            FrameBound::UnboundedPreceding => return Ok("UNBOUNDED PRECEDING".to_owned()),
            FrameBound::CurrentRow => return Ok("CURRENT ROW".to_owned()),
            FrameBound::UnboundedFollowing => return Ok("UNBOUNDED FOLLOWING".to_owned()),
            FrameBound::Preceding(value) => (value, "PRECEDING"),
            FrameBound::Following(value) => (value, "FOLLOWING"),
        };
        let offset = match &frame.key {
            Some(key) => distance(value, key).ok_or_else(|| self.dialect.refusal("a RANGE frame over this key"))?,
            None => value.clone(),
        };
        let sql = match offset.as_literal() {
            Some(value) if !value.is_null() => self.dialect.bare_literal(value, &offset.ty)?,
            _ if self.dialect == Dialect::DuckDb => self.expr(&block.scope, &offset)?,
            _ => return Err(self.dialect.refusal("a frame whose offset is not a constant")),
        };
        Ok(format!("{sql} {word}"))
    }

    /// For what PostgreSQL has only as a plain aggregate, or only without `IGNORE NULLS`.
    fn in_two_steps(
        &mut self,
        block: Block,
        partition: &[Expr],
        order: &[SortKey],
        column: &Column,
        call: &WindowCall,
    ) -> Result<Option<Block>> {
        let over = |name, value: &Expr, filter| {
            AggregateCall::bind(name, vec![value.clone()], false, filter)
                .map(|it| WindowCall::aggregate(it, call.frame.clone()))
        };
        let (first, value) = match &call.function {
            WindowFunction::Nth { value, from_end: true, ignore_nulls: true, .. } if is_running(&call.frame) => {
                (over("count", value, None)?, value)
            }
            WindowFunction::Nth { value, ignore_nulls: true, .. } => {
                (over("list", value, Some(value.clone().is_null().negate()))?, value)
            }
            WindowFunction::Shift { value, offset, ahead, ignore_nulls: true, .. }
                if offset.as_literal().and_then(Value::as_int) > Some(0) =>
            {
                let next = literal::integer(1);
                let frame = match ahead {
                    true => Frame { start: FrameBound::Following(next), ..Frame::PARTITION },
                    false => Frame { end: FrameBound::Preceding(next), ..Frame::PARTITION },
                };
                (WindowCall { frame, ..over("list", value, Some(value.clone().is_null().negate()))? }, value)
            }
            WindowFunction::Aggregate(it) if it.args.len() == 1 && it.order.is_empty() && !it.needs_position() => {
                // The order of the list is nothing to such an aggregate, but that of the frame may be.
                (over("list", &it.args[0], it.filter.clone())?, &it.args[0])
            }
            _ => return Ok(None),
        };
        let Ok(sql) = self.window_call(&block, partition, order, &first) else { return Ok(None) };
        let (mut block, held) = (block, self.column("frame", first.ty.clone()));
        self.expect_reads([held.id]);
        block.scope.define(&held, Computed::operand(sql));
        let mut block = self.wrap(block)?;
        let sql = match &call.function {
            // The rows from one value up to the next have the same count of values so far.
            WindowFunction::Nth { .. } if held.ty == DataType::Int64 => {
                let run: Vec<_> = partition.iter().cloned().chain([held.expr()]).collect();
                let (run, value) = (self.exprs(&block.scope, &run)?.join(", "), self.expr(&block.scope, value)?);
                block.has_windows = true;
                format!("first_value({value}) OVER (PARTITION BY {run} ORDER BY {value} IS NULL)")
            }
            WindowFunction::Nth { nth, from_end, .. } => {
                let index = if *from_end { literal::integer(-1) } else { nth.clone() };
                self.expr(&block.scope, &Expr::call("list_extract", vec![held.expr(), index])?)?
            }
            WindowFunction::Shift { offset, default, ahead, .. } => {
                let index = if *ahead { offset.clone() } else { Expr::call("-", vec![offset.clone()])? };
                let found = Expr::call("list_extract", vec![held.expr(), index])?;
                self.expr(&block.scope, &Expr::coalesce(vec![found, default.clone()])?)?
            }
            WindowFunction::Aggregate(aggregate) => self.of_elements(&block.scope, &held.expr(), aggregate)?,
            _ => return Ok(None),
        };
        block.scope.define(column, Computed { sql, ..Computed::default() });
        Ok(Some(Block { is_in_order: false, ..block }))
    }
}

fn is_whole(frame: &Frame) -> bool {
    *frame == Frame::PARTITION
}

fn is_running(frame: &Frame) -> bool {
    *frame == Frame { end: FrameBound::CurrentRow, ..Frame::PARTITION }
}

fn tells_peers(frame: &Frame) -> bool {
    matches!(frame.exclude, Exclude::Group | Exclude::Ties)
}

/// The offset of a `RANGE` frame, from the `value` at which the binder has it end.
fn distance(mut value: &Expr, key: &Expr) -> Option<Expr> {
    while let Kind::Cast { .. } = value.kind {
        value = &value.args[0];
    }
    let (Kind::Call(function), [_, offset]) = (&value.kind, &value.args[..]) else { return None };
    let offset = matches!(function.name, "+" | "-").then(|| offset.clone())?;
    if key.ty.is_numeric() { offset.cast(&key.ty).ok() } else { Some(offset) }
}
