//! States of groups that only gain rows. They keep one value for each group, however many rows it has.

use dunnart_expr::{AggregateCall, ColumnId, Expr, Grouping};
use dunnart_vector::{Data, DataType, Pending, Result, Value, Vector};

use super::state::{Change, State};
use crate::key_index::first_rows;

/// A value for each group.
struct Values {
    ty: DataType,
    values: Vec<Value>,
    /// About what a value holds beside itself, by the last that were set.
    extra_bytes: usize,
}

impl Values {
    fn new(ty: DataType) -> Self {
        Self { ty, values: Vec::new(), extra_bytes: 0 }
    }

    /// How many of the change's groups it has. They come first, as groups are numbered in order of appearance.
    fn known(&self, change: &Change) -> usize {
        change.groups.partition_point(|&group| (group as usize) < self.values.len())
    }

    fn get(&self, groups: &[u32]) -> Result<Vector> {
        Vector::from_values(
            &self.ty,
            &groups.iter().map(|&group| self.values[group as usize].clone()).collect::<Vec<_>>(),
        )
    }

    fn set(&mut self, count: usize, groups: &[u32], values: &Vector) {
        self.values.resize(count, Value::Null);
        groups.iter().zip(values.values()).for_each(|(&group, value)| self.values[group as usize] = value);
        if !matches!(values.entries().data(), Data::Bool(_) | Data::Int(_) | Data::Float(_)) && !groups.is_empty() {
            self.extra_bytes = size_of::<Value>() + values.flat_bytes() / groups.len();
        }
    }

    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>() + self.values.len() * self.extra_bytes
    }
}

/// Has the engine's accumulator sum up the rows of each turn, and merge that with what came before.
pub(super) struct Folded {
    call: AggregateCall,
    merger: AggregateCall,
    states: Values,
}

impl Folded {
    pub fn new(call: &AggregateCall) -> Self {
        let merger = call.merger(Expr::column(ColumnId(0), call.ty.clone()));
        Self { call: call.clone(), merger, states: Values::new(call.ty.clone()) }
    }

    fn fold(&mut self, change: &Change) -> Result<Vector> {
        let (added, count, known) = (&change.come[0], change.groups.len(), self.states.known(change));
        let grouping =
            if count == 1 { Grouping::One { rows: added.places.len() } } else { Grouping::Slots(added.places) };
        let mut accumulator = self.call.accumulator();
        accumulator.update(&grouping, count, added.values.first())?;
        let mut states = accumulator.finish(count)?;
        if known > 0 {
            let (mut merger, places): (_, Vec<u32>) = (self.merger.accumulator(), (0..count as u32).collect());
            merger.update(
                &Grouping::Slots(&places[..known]),
                known,
                Some(&self.states.get(&change.groups[..known])?),
            )?;
            merger.update(&Grouping::Slots(&places), count, Some(&states))?;
            states = merger.finish(count)?;
        }
        self.states.set(change.count, change.groups, &states);
        Ok(states)
    }
}

impl State for Folded {
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector> {
        Box::pin(async move { self.fold(change) })
    }

    fn bytes(&self) -> usize {
        self.states.bytes()
    }
}

/// The first or last value, where rows arrive in order.
pub(super) struct Outermost {
    is_last: bool,
    firsts: Values,
}

impl Outermost {
    pub fn new(is_last: bool, ty: DataType) -> Self {
        Self { is_last, firsts: Values::new(ty) }
    }

    fn pick(&mut self, change: &Change) -> Result<Vector> {
        let (added, groups) = (&change.come[0], change.groups);
        if self.is_last {
            let mut rows = vec![0; groups.len()];
            added.places.iter().zip(0..).for_each(|(&place, row)| rows[place as usize] = row);
            return Ok(added.values[0].take(&rows));
        }
        let known = self.firsts.known(change);
        if known < groups.len() {
            let new = added.values[0].take(&first_rows(added.places, groups.len())[known..]);
            self.firsts.set(change.count, &groups[known..], &new);
        }
        self.firsts.get(groups)
    }
}

impl State for Outermost {
    fn apply<'a>(&'a mut self, change: &'a Change) -> Pending<'a, Vector> {
        Box::pin(async move { self.pick(change) })
    }

    fn bytes(&self) -> usize {
        self.firsts.bytes()
    }
}
