//! `patternRecognize`, as a join for each event after the first.
//!
//! Rows are numbered in order of time among those of equal keys, so the rows that may go on with a match are a band of
//! numbers: after its last row, and up to the last that is within the span of its first.
//!
//! Of two partial matches that start at one row, and agree in all that later conditions read, the one that ends
//! earlier can go on wherever the other can. So only it is kept, and no match is lost. Where a condition reads no
//! earlier event, and no later one reads its row, that leaves the very next row to meet it: an as-of join.

use std::collections::HashSet;

use dunnart_expr::{AggregateCall, ColumnId, Comparison, Exclude, Expr, Frame, FrameBound, FrameUnit, WindowCall};
use dunnart_plan::{AsOf, Column, Join, JoinKey, JoinKind, Plan, Side};
use dunnart_vector::Result;

use super::Binder;
use super::attachment::Attachment;
use super::ordered::{named_columns, sorted};
use super::relation::{Named, Relation, named_column};
use super::scope::Clause;
use super::share::Slot;
use super::subquery::{Staged, filtered};
use super::ticks::Ticks;
use crate::api::Pattern;
use crate::literal;

/// Where a row stands.
#[derive(Clone)]
struct Place {
    /// Tells it from every other row.
    id: Column,
    time: Column,
    keys: Vec<Column>,
    number: Column,
    /// The number of the last row within the span after it.
    reach: Column,
}

struct Event {
    /// The rows that meet the conjuncts that read no earlier event.
    candidates: Plan,
    place: Place,
    columns: Vec<Column>,
    dependent: Vec<Staged>,
    /// The columns of earlier events that those read.
    reads: HashSet<ColumnId>,
}

/// Matches of the first few events.
struct Partial {
    plan: Plan,
    first: Place,
    last_number: Column,
    last_time: Column,
    /// The columns of its events that later conditions may read.
    held: Vec<Column>,
}

impl<'a> Binder<'a> {
    pub fn pattern(&mut self, input: Relation, pattern: &'a Pattern) -> Result<Relation> {
        let rows = self.placed_rows(input, pattern)?;
        let mut events = self.events(&rows, pattern)?;
        let Event { candidates, place, columns, .. } = events.remove(0);
        let (last_number, last_time) = (place.number.clone(), place.time.clone());
        let mut partial = Partial { plan: candidates, first: place, last_number, last_time, held: columns };
        while !events.is_empty() {
            let event = events.remove(0);
            let is_needed = |column: &Column| events.iter().any(|later| later.reads.contains(&column.id));
            let is_choice_free = event.dependent.is_empty() && !event.columns.iter().any(is_needed);
            partial.held.extend(event.columns.iter().cloned());
            partial.held.retain(is_needed);
            partial = if is_choice_free { with_next(partial, event)? } else { self.with_any(partial, event)? };
        }

        let Partial { plan, first, last_time, .. } = partial;
        let plan = sorted(plan, [&first.time, &first.id]);
        let (plan, number) = self.windowed_by(plan, &[], None, vec![("number".into(), WindowCall::row_number())]);
        let outputs = Pattern::OUTPUTS.into_iter().zip([&number[0], &first.time, &last_time]);
        let outputs = outputs.chain(pattern.keys.iter().map(String::as_str).zip(&first.keys));
        Ok(Relation::new(plan, outputs.map(|(name, column)| Column { name: name.into(), ..column.clone() })))
    }

    /// The rows that have a time. After their own columns come `id`, `number` and `reach`.
    fn placed_rows(&mut self, input: Relation, pattern: &Pattern) -> Result<Slot> {
        let time = named_column(&input.columns, &pattern.time)?.clone();
        let keys = named_columns(&input.columns, &pattern.keys)?;
        let (plan, mut columns) = input.into_parts();
        let (plan, id) = self.positioned(plan.filter(vec![time.expr().is_null().negate()]));
        let (plan, tick) = self.with_column(plan, "tick", Ticks(&time).of_rows()?);
        let span = FrameBound::Following(literal::integer(Ticks(&time).in_span("maxSpan", &pattern.max_span, 0)?));
        let order = [(tick.expr(), false)];
        let frame = Frame::bind(FrameUnit::Range, FrameBound::UnboundedPreceding, span, Exclude::NoOthers, &order)?;
        let reach = WindowCall::aggregate(AggregateCall::bind("count", Vec::new(), false, None)?, frame);
        let calls = vec![("number".into(), WindowCall::row_number()), ("reach".into(), reach)];
        let (plan, numbers) = self.windowed_by(plan, &keys, Some(&tick), calls);
        columns.extend([id].into_iter().chain(numbers));
        Ok(self.slot(Relation::new(plan, columns)))
    }

    /// A condition sees its own row under plain names, and each earlier one under the name of its event.
    fn events(&mut self, rows: &Slot, pattern: &'a Pattern) -> Result<Vec<Event>> {
        let (mut events, mut earlier) = (Vec::new(), Vec::<Named>::new());
        for (name, condition) in &pattern.events {
            let Relation { plan, columns: mut own } = self.read(rows)?;
            let [id, number, reach] = [3, 2, 1].map(|back| own[own.len() - back].column.clone());
            own.truncate(own.len() - 3);
            own.iter_mut().for_each(|named| named.table = Some(name.as_str().into()));
            let (time, keys) = (named_column(&own, &pattern.time)?.clone(), named_columns(&own, &pattern.keys)?);

            let clause = Clause::Rows("the condition of an event");
            let in_sight = own.iter().chain(&earlier).cloned().collect();
            let (conjuncts, _) =
                self.within(in_sight, clause, |binder| binder.conjuncts(condition.as_ref(), clause))?;
            let earlier_ids: HashSet<ColumnId> = earlier.iter().map(|named| named.column.id).collect();
            let (mut local, mut dependent, mut reads) = (Vec::new(), Vec::new(), HashSet::new());
            for conjunct in conjuncts {
                let inputs = conjunct.expr.columns().chain(conjunct.attachments.iter().flat_map(Attachment::inputs));
                let read: Vec<ColumnId> = inputs.filter(|id| earlier_ids.contains(id)).collect();
                // One that can fail stays behind those before it, which may be its guards.
                let is_guarded =
                    !dependent.is_empty() && (conjunct.expr.can_fail() || !conjunct.attachments.is_empty());
                if read.is_empty() && !is_guarded { &mut local } else { &mut dependent }.push(conjunct);
                reads.extend(read);
            }
            let columns = own.iter().map(|named| named.column.clone()).collect();
            let place = Place { id, time, keys, number, reach };
            events.push(Event { candidates: filtered(plan, local), place, columns, dependent, reads });
            earlier.extend(own.into_iter().map(|named| Named { hidden: true, ..named }));
        }
        Ok(events)
    }

    /// Goes on with every row in the band that meets the condition, and keeps the earliest of the matches that agree.
    fn with_any(&mut self, partial: Partial, event: Event) -> Result<Partial> {
        let Partial { plan, mut first, last_number, held, .. } = partial;
        let Event { candidates, place, dependent, .. } = event;
        let predicate = vec![
            Expr::compare(Comparison::Gt, place.number.expr(), last_number.expr())?,
            Expr::compare(Comparison::Le, place.number.expr(), first.reach.expr())?,
        ];
        let keys = equal_keys(&first, &place);
        let pairs = Join { kind: JoinKind::Inner, left: plan, right: candidates, keys, predicate, build: Side::Right };

        let (mut last_number, mut last_time, mut aggregates) = (place.number, place.time, Vec::new());
        for column in [&mut last_number, &mut last_time] {
            self.summary("min", vec![column.expr()], &mut aggregates)?;
            *column = aggregates[aggregates.len() - 1].0.clone();
        }
        // The conditions read the held columns by their ids, which plain keys keep.
        let mut groups = vec![first.id.clone()];
        groups.extend(held.iter().cloned());
        for column in [&mut first.time, &mut first.reach].into_iter().chain(&mut first.keys) {
            *column = self.any_value(column.name.clone(), &column.expr(), &mut aggregates);
        }
        let keys = groups.into_iter().map(Column::passed).collect();
        let plan = Plan::Aggregate { input: Box::new(filtered(pairs.into(), dependent)), keys, aggregates };
        Ok(Partial { plan, first, last_number, last_time, held })
    }
}

/// Goes on with the next candidate, if that is within the span.
fn with_next(partial: Partial, Event { candidates, place, .. }: Event) -> Result<Partial> {
    let next = AsOf {
        left: partial.plan,
        right: candidates,
        keys: equal_keys(&partial.first, &place),
        left_time: partial.last_number.expr(),
        right_time: place.number.expr(),
        comparison: Comparison::Lt,
        keep_unmatched: false,
    };
    let in_span = Expr::compare(Comparison::Le, place.number.expr(), partial.first.reach.expr())?;
    let plan = Plan::AsOf(Box::new(next)).filter(vec![in_span]);
    Ok(Partial { plan, last_number: place.number, last_time: place.time, ..partial })
}

fn equal_keys(left: &Place, right: &Place) -> Vec<JoinKey> {
    let key = |column: &Column| column.expr().ordering_key();
    let pairs = left.keys.iter().zip(&right.keys);
    pairs.map(|(left, right)| JoinKey { left: key(left), right: key(right), nulls_match: true }).collect()
}
