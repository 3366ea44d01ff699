//! Ordered streams: the column by which the rows of an API step ascend, and `shift`, which needs one.

use std::sync::Arc;

use dunnart_expr::{Frame, WindowCall, common_type};
use dunnart_plan::{Column, Plan, SortKey, Window};
use dunnart_vector::{DataType, Result};

use super::Binder;
use super::order::sort_key;
use super::relation::{Named, Relation, named_column, position};
use crate::api::{Join, Order, Shift};
use crate::literal;
use crate::refuse::invalid;
use crate::wire::JoinSide;

/// The column by which a stream ascends.
#[derive(Clone)]
pub struct Key {
    pub column: Column,
    /// Whether the user said so, which makes it an error to lose the column.
    pub is_asserted: bool,
}

/// The key of a step's `output`, given those of its inputs. A column that passes through a step keeps its id.
pub fn key_after(order: &Order, mut inputs: Vec<Option<Key>>, output: &[Named]) -> Result<Option<Key>> {
    let columns = output.iter().map(|named| &named.column);
    let by = |name: &str, is_asserted| {
        columns.clone().find(|column| *column.name == *name).map(|column| Key { column: column.clone(), is_asserted })
    };
    let (input, join) = match order {
        Order::Lost => return Ok(None),
        Order::By { name, is_asserted } => return Ok(by(name, *is_asserted)),
        Order::OfNamesake => return Ok(inputs.swap_remove(0).and_then(|key| by(&key.column.name, key.is_asserted))),
        Order::OfInput => (inputs.swap_remove(0), &[][..]),
        Order::OfRight { keys } => (inputs.swap_remove(1), keys.as_slice()),
    };
    let Some(Key { column: Column { id, name, .. }, is_asserted }) = input else { return Ok(None) };
    // A join gives a right key under the name of its left partner.
    let partner = join.iter().find(|(_, right)| **right == *name).map(|(left, _)| left);
    let is_heir = |column: &&Column| column.id == id || partner.is_some_and(|left| **left == *column.name);
    // Among copies of the key, that which keeps the name stays the key.
    match columns.filter(is_heir).min_by_key(|column| column.name != name) {
        None if is_asserted => {
            Err(invalid(format!("the stream is sorted by {name:?}, which cannot be dropped or replaced"))
                .with_hint("keep it and give a new column another name, or assert the order after this step"))
        }
        heir => Ok(heir.map(|column| Key { column: column.clone(), is_asserted })),
    }
}

pub fn ascending(Relation { plan, columns }: Relation, name: &str) -> Result<Relation> {
    let key = named_column(&columns, name)?.expr();
    Ok(Relation { plan: Plan::Ascending { input: Box::new(plan), key, name: name.into() }, columns })
}

pub fn sorted<'c>(input: Plan, keys: impl IntoIterator<Item = &'c Column>) -> Plan {
    let keys: Vec<SortKey> = keys.into_iter().map(|key| sort_key(key, false)).collect();
    if keys.is_empty() { input } else { input.sort(keys) }
}

impl Binder<'_> {
    /// Adds a column that ascends with the order of the rows.
    pub fn positioned(&mut self, input: Plan) -> (Plan, Column) {
        let column = self.column("position", DataType::Int64);
        (Plan::Position { input: Box::new(input), column: column.clone() }, column)
    }

    /// The sides of `join`, and what to sort its result by. Several matches of one row keep their order too.
    pub fn positioned_sides(&mut self, left: Plan, right: Plan, join: &Join) -> (Plan, Plan, Vec<Column>) {
        let Some(side) = join.maintained else { return (left, right, Vec::new()) };
        let (left, own) = self.positioned(left);
        if !super::join::gives_right(join.how) {
            return (left, right, vec![own]);
        }
        let (right, other) = self.positioned(right);
        (left, right, if side == JoinSide::Left { vec![own, other] } else { vec![other, own] })
    }

    /// Adds a column for each of `calls`, over the rows that are equal in `partition`.
    pub fn windowed_by(
        &mut self,
        input: Plan,
        partition: &[Column],
        order: Option<&Column>,
        calls: Vec<(Arc<str>, WindowCall)>,
    ) -> (Plan, Vec<Column>) {
        let calls: Vec<_> = calls.into_iter().map(|(name, call)| (self.column(name, call.ty.clone()), call)).collect();
        let columns = calls.iter().map(|(column, _)| column.clone()).collect();
        let partition = partition.iter().map(|key| key.expr().ordering_key()).collect();
        let order = order.into_iter().map(|key| sort_key(key, false)).collect();
        (Plan::Window(Box::new(Window { input, partition, order, calls, top: None })), columns)
    }

    pub fn shift(&mut self, mut input: Relation, key: Option<&Key>, shift: &Shift) -> Result<Relation> {
        let unordered = || invalid("shift needs an ordered stream").with_hint("call assertSorted or orderBy before it");
        let key = key.ok_or_else(unordered)?;
        let by = named_columns(&input.columns, &shift.by)?;
        let stays = |column: &Column| column.name == key.column.name || by.contains(column);
        let moved: Vec<usize> = match &shift.columns {
            Some(names) => names.iter().map(|name| position(&input.columns, name)).collect::<Result<_>>()?,
            None => (0..input.columns.len()).filter(|&index| !stays(&input.columns[index].column)).collect(),
        };
        if let Some(fixed) = moved.iter().map(|&index| &input.columns[index].column).find(|column| stays(column)) {
            return Err(invalid(format!("shift cannot move {:?}, which orders or divides the rows", fixed.name))
                .with_hint("shift a copy of it, made by withColumns"));
        }
        if moved.is_empty() {
            return Err(invalid("shift has no column to move but the stream's key and `by`"));
        }
        for (name, _) in &shift.fills {
            if !moved.contains(&position(&input.columns, name)?) {
                return Err(invalid(format!("fillValue names {name:?}, which is not shifted")));
            }
        }
        let calls = moved.iter().map(|&index| shifted(&input.columns[index].column, shift)).collect::<Result<_>>()?;
        let (plan, columns) = self.windowed_by(input.plan, &by, None, calls);
        for (index, column) in moved.into_iter().zip(columns) {
            input.columns[index].column = column;
        }
        Ok(Relation { plan, columns: input.columns })
    }
}

pub fn named_columns(columns: &[Named], names: &[String]) -> Result<Vec<Column>> {
    names.iter().map(|name| named_column(columns, name).cloned()).collect()
}

/// The column is widened to hold its fill, which would otherwise be rounded.
fn shifted(column: &Column, shift: &Shift) -> Result<(Arc<str>, WindowCall)> {
    let fill = shift.fills.iter().find(|(name, _)| **name == *column.name).map_or(&shift.fill, |(_, fill)| fill);
    let ty = common_type(&[&column.expr(), fill]).map_err(|error| {
        error
            .with_hint(format!("fillValue does not fit {:?}: give an object with a value for each column", column.name))
    })?;
    let args = vec![column.expr().cast(&ty)?, literal::integer(shift.count.unsigned_abs().into()), fill.clone()];
    let call = WindowCall::bind(if shift.count < 0 { "lead" } else { "lag" }, args, false, Frame::PARTITION)?;
    Ok((Arc::clone(&column.name), call))
}
