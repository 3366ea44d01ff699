//! Tumbling, hopping, sliding and session windows.
//!
//! Each row is given the start of its window, once for each window that holds it. What is left is a `GROUP BY` or an
//! `OVER`, which [`Windowed::select`] holds as syntax.

use dunnart_expr::{AggregateCall, Comparison, Expr, Frame, WindowCall};
use dunnart_plan::{Column, Explode, JoinKind, Plan};
use dunnart_vector::{Code, DataType, Error, Result, Value};

use super::Binder;
use super::ordered::{Key, named_columns, sorted};
use super::relation::{Named, Relation, named_column};
use super::ticks::Ticks;
use crate::api::Windowed;
use crate::literal;
use crate::wire::Shape;

/// Hopping windows that one row may be in.
const MAX_OVERLAP: i128 = 10_000;

impl<'a> Binder<'a> {
    pub fn time_windows(&mut self, input: Relation, key: Option<&Key>, windowed: &'a Windowed) -> Result<Relation> {
        let Relation { mut plan, mut columns } = input;
        let time = named_column(&columns, &windowed.time)?.clone();
        let keys = named_columns(&columns, &windowed.keys)?;
        let ticks = Ticks(&time);
        if !windowed.on_event {
            plan = plan.filter(vec![time.expr().is_null().negate()]);
        }
        let keeps_order = windowed.on_event || self.depends_on_order(&columns, windowed)?;
        if keeps_order && key.is_none_or(|key| key.column.id != time.id) {
            plan = sorted(plan, [&time]);
        }
        let (plan, tick) = self.with_column(plan, Windowed::TICK, ticks.of_rows()?);
        let (plan, place) = match &windowed.shape {
            Shape::Tumbling { size } => {
                self.with_column(plan, Windowed::START, rounded_down(&tick, ticks.in_span("size", size, 1)?)?)
            }
            Shape::Hopping { size, hop } => {
                self.hops(plan, &tick, [ticks.in_span("size", size, 1)?, ticks.in_span("hop", hop, 1)?], keeps_order)?
            }
            Shape::Sliding { size_before } => {
                let reach = ticks.in_span("sizeBefore", size_before, 1)? - 1;
                self.with_column(plan, Windowed::REACH, literal::integer(reach))
            }
            Shape::Session { timeout } => self.sessions(plan, &keys, &tick, ticks.in_span("timeout", timeout, 0)?)?,
        };
        columns.extend([tick, place].map(hidden));

        let (plan, columns) = self.api_select(Relation { plan, columns }, &windowed.select, false)?.into_parts();
        let output = |(index, column): (usize, &Column)| {
            let value = match windowed.on_event {
                false if index == 0 => ticks.time_at(column.expr())?,
                // A row without a time is in no window.
                true if index > keys.len() => {
                    Expr::case(vec![(columns[0].expr().is_null().negate(), column.expr())], None)?
                }
                _ => column.expr(),
            };
            Ok((column.name.clone(), value))
        };
        let (plan, columns) = self.project(plan, columns.iter().enumerate().map(output).collect::<Result<_>>()?);
        Ok(Relation::new(plan, columns))
    }

    /// Whether an aggregate such as `first` is among those of the windows, which binding them on trial shows.
    fn depends_on_order(&mut self, columns: &[Named], windowed: &'a Windowed) -> Result<bool> {
        let start = hidden(self.column(Windowed::START, DataType::Int64));
        let trial = Relation { plan: Plan::one_row(), columns: columns.iter().cloned().chain([start]).collect() };
        Ok(self.api_select(trial, &windowed.select, false)?.plan.walk().any(|node| {
            matches!(node, Plan::Aggregate { aggregates, .. } if aggregates.iter().any(|(_, call)| call.needs_position()))
        }))
    }

    pub fn with_column(&mut self, input: Plan, name: &str, value: Expr) -> (Plan, Column) {
        let column = self.column(name, value.ty.clone());
        (input.extend(vec![(column.clone(), value)]), column)
    }

    /// A row for each window that holds it: the last that has started, and those some hops before that have not ended.
    fn hops(
        &mut self,
        input: Plan,
        tick: &Column,
        [size, hop]: [i128; 2],
        keeps_order: bool,
    ) -> Result<(Plan, Column)> {
        let overlap = (size + hop - 1) / hop;
        if overlap > MAX_OVERLAP {
            let message = format!("each row would be in {overlap} windows, and the limit is {MAX_OVERLAP}");
            return Err(Error::new(Code::LimitExceeded, message).with_hint("hop further, or use a sliding window"));
        }
        let (input, latest) = self.with_column(input, "latest", rounded_down(tick, hop)?);
        // Where the hop does not divide the size, the oldest window ends part of the way through the latest hop.
        let into_hop = Expr::call("-", vec![tick.expr(), latest.expr()])?;
        let is_early = Expr::compare(Comparison::Lt, into_hop, literal::integer(size % hop))?;
        let (input, is_early) = self.with_column(input, "is_early", is_early);

        let back = self.column("back", DataType::Int64);
        let distances = (0..overlap).map(|hops| Value::Int(hops * hop));
        // An explode keeps the order. Below a join, the optimizer can first aggregate the rows of each hop.
        let mut plan = if keeps_order {
            let list = Expr::literal(Value::List(distances.collect()), DataType::List(DataType::Int64.into()));
            let (element, predicate) = (back.clone(), Vec::new());
            Plan::Explode(Box::new(Explode { input, list, element, position: None, outer: false, predicate }))
        } else {
            let rows = distances.map(|distance| vec![Expr::literal(distance, DataType::Int64)]).collect();
            Plan::join(JoinKind::Inner, input, Plan::Values { columns: vec![back.clone()], rows }, Vec::new())
        };
        if size % hop != 0 {
            let is_younger = Expr::compare(Comparison::Lt, back.expr(), literal::integer((overlap - 1) * hop))?;
            plan = plan.filter(vec![Expr::or(vec![is_younger, is_early.expr()])]);
        }
        Ok(self.with_column(plan, Windowed::START, Expr::call("-", vec![latest.expr(), back.expr()])?))
    }

    /// A session starts at the latest row so far that is too long after the one before it.
    fn sessions(&mut self, input: Plan, keys: &[Column], tick: &Column, timeout: i128) -> Result<(Plan, Column)> {
        let before = WindowCall::bind("lag", vec![tick.expr()], false, Frame::PARTITION)?;
        let (plan, before) = self.windowed_by(input, keys, Some(tick), vec![("before".into(), before)]);
        let gap = Expr::call("-", vec![tick.expr().cast(&DataType::Int128)?, before[0].expr()])?;
        let goes_on = Expr::compare(Comparison::Le, gap, literal::integer(timeout))?;
        let opening = Expr::case(vec![(goes_on, Expr::null(tick.ty.clone()))], Some(tick.expr()))?;
        let latest =
            WindowCall::aggregate(AggregateCall::bind("max", vec![opening], false, None)?, Frame::implied(true));
        let (plan, mut start) = self.windowed_by(plan, keys, Some(tick), vec![(Windowed::START.into(), latest)]);
        Ok((plan, start.remove(0)))
    }
}

fn hidden(column: Column) -> Named {
    Named { table: Some(Windowed::TABLE.into()), hidden: true, ..Named::new(column) }
}

/// The greatest multiple of `step` that is at most `tick`. `//` alone would round a negative tick up.
fn rounded_down(tick: &Column, step: i128) -> Result<Expr> {
    let step = || literal::integer(step);
    let towards_zero = Expr::call("-", vec![tick.expr(), Expr::call("%", vec![tick.expr(), step()])?])?;
    let is_above = Expr::compare(Comparison::Gt, towards_zero.clone(), tick.expr())?;
    Expr::call("-", vec![towards_zero, Expr::case(vec![(is_above, step())], Some(literal::integer(0)))?])
}
