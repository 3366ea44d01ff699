//! Plans that may be read more than once: CTEs, registered streams and API steps.
//!
//! Such a plan is bound once, into a slot, and each use reads the slot under new column ids. Only when the whole query
//! is bound are the uses known. A slot with one is then put in its place, and the rest become shared subplans.

use std::mem;

use dunnart_expr::Expr;
use dunnart_plan::{Column, Plan, Query};
use dunnart_vector::Result;

use super::Binder;
use super::relation::Relation;
use crate::limits::{MAX_PLAN_DEPTH, too_deep};

#[derive(Clone)]
pub struct Slot {
    index: usize,
    columns: Vec<Column>,
}

impl Binder<'_> {
    /// Gives the first use of `relation`, which reads no outer column, and the slot for later ones.
    ///
    /// Unless it is `forced`, a bare plan gets no slot: running it again costs less than holding its rows, and lets
    /// each reader push its own filters into it.
    pub fn share(&mut self, relation: Relation, forced: bool) -> Result<(Relation, Option<Slot>)> {
        if !forced && relation.plan.is_bare() {
            return Ok((relation, None));
        }
        let slot = self.slot(relation);
        Ok((self.read(&slot)?, Some(slot)))
    }

    pub fn slot(&mut self, relation: Relation) -> Slot {
        let (plan, columns) = relation.into_parts();
        self.state.slots.push(plan);
        Slot { index: self.state.slots.len() - 1, columns }
    }

    pub fn read(&mut self, slot: &Slot) -> Result<Relation> {
        self.state.meter.charge(slot.columns.len())?;
        let named: Vec<Column> = slot.columns.iter().map(|own| self.column(own.name.clone(), own.ty.clone())).collect();
        let columns = named.iter().cloned().zip(slot.columns.iter().map(|own| own.id)).collect();
        Ok(Relation::new(Plan::Shared { index: slot.index, columns }, named))
    }

    pub fn finish(&mut self, relation: Relation) -> Result<Query> {
        let (mut plan, output) = relation.into_table(None).into_parts();
        let slots = mem::take(&mut self.state.slots);
        let mut uses = vec![0_usize; slots.len()];
        count_uses(&plan, &mut uses);
        for (index, slot) in slots.iter().enumerate().rev() {
            if uses[index] > 0 {
                count_uses(slot, &mut uses);
            }
        }
        let (mut places, mut shared) = (Vec::new(), Vec::new());
        for (mut slot, uses) in slots.into_iter().zip(uses) {
            if uses > 0 {
                resolve(&mut slot, &mut places);
            }
            let is_step = uses > 0 && self.state.step_slots.contains(&places.len());
            self.state.outline.steps.extend(is_step.then_some(shared.len()));
            places.push(if uses > 1 || is_step {
                shared.push(slot);
                Place::Shared(shared.len() - 1)
            } else {
                Place::Inline(slot)
            });
        }
        resolve(&mut plan, &mut places);
        shared.iter().chain([&plan]).try_for_each(check_depth)?;
        Ok(Query { plan, output, shared, ids: mem::take(&mut self.state.ids) })
    }
}

/// Where the plan of a slot goes.
enum Place {
    Inline(Plan),
    Shared(usize),
}

fn count_uses(plan: &Plan, uses: &mut [usize]) {
    for node in plan.walk() {
        if let Plan::Shared { index, .. } = node {
            uses[*index] += 1;
        }
    }
}

/// Turns each read of a slot into the slot's plan, or into a read of its shared subplan.
fn resolve(plan: &mut Plan, places: &mut [Place]) {
    let mut waiting = vec![plan];
    while let Some(node) = waiting.pop() {
        let Plan::Shared { index, columns } = node else {
            waiting.extend(node.inputs_mut());
            continue;
        };
        match &mut places[*index] {
            Place::Shared(place) => *index = *place,
            Place::Inline(slot) => {
                let renamed = columns.drain(..).map(|(column, id)| (column.clone(), Expr::column(id, column.ty)));
                let renamed = renamed.collect();
                *node = mem::replace(slot, Plan::one_row()).project(renamed);
            }
        }
    }
}

fn check_depth(plan: &Plan) -> Result<()> {
    let mut waiting = vec![(plan, 1)];
    while let Some((node, depth)) = waiting.pop() {
        if depth > MAX_PLAN_DEPTH {
            return Err(too_deep());
        }
        waiting.extend(node.inputs().into_iter().map(|input| (input, depth + 1)));
    }
    Ok(())
}
