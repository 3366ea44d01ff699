//! The host's functions: within expressions, over whole batches, and as sources.

mod call;
mod guard;

use dunnart_plan::{Column, Host, HostMode, Plan};
use dunnart_vector::Result;

pub use self::call::HostCall;
use super::Binder;
use super::ordered::named_columns;
use super::relation::Relation;
use crate::Signature;
use crate::api::Transform;

impl Binder<'_> {
    pub fn transform(&mut self, inputs: Vec<Relation>, transform: &Transform) -> Result<Relation> {
        if !inputs.is_empty() {
            return self.host_node(inputs, transform);
        }
        // A source can be read only once, so all of its uses in a query share one run, however they come to it.
        if let Some(slot) = self.state.bound_sources.get(&transform.id).cloned() {
            return self.read(&slot);
        }
        let source = self.host_node(inputs, transform)?;
        let slot = self.slot(source);
        self.state.bound_sources.insert(transform.id, slot.clone());
        self.read(&slot)
    }

    fn host_node(&mut self, relations: Vec<Relation>, transform: &Transform) -> Result<Relation> {
        let Transform { id, sides, schema, stateful } = transform;
        let (mut inputs, mut fields) = (Vec::new(), Vec::new());
        for (input, side) in relations.into_iter().zip(sides) {
            let given = match &side.columns {
                Some(names) => named_columns(&input.columns, names)?,
                None => input.columns.iter().map(|named| named.column.clone()).collect(),
            };
            // A run has one instance of a function that keeps state, and all keys reach that one.
            named_columns(&input.columns, &side.by)?;
            fields.push(given.iter().map(Column::field).collect());
            inputs.push((input.plan, given.iter().map(Column::expr).collect()));
        }
        let mode = if *stateful || inputs.is_empty() { HostMode::Stateful } else { HostMode::Transform };
        let function = self.catalog.function(*id, Signature { inputs: fields, output: schema.clone() })?;
        let columns: Vec<_> = schema.iter().map(|field| self.column(field.name.clone(), field.ty.clone())).collect();
        Ok(Relation::new(Plan::Host(Box::new(Host { inputs, function, columns: columns.clone(), mode })), columns))
    }
}
