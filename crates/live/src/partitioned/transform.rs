//! Derives a table from each constituent, or from each pair of them.
//!
//! The derived tables are ordinary ones, which take their own turns. This operator only makes and drops them as keys
//! come and go. It is above all that they read, so it can fill a new one at once.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use dunnart_vector::{Batch, Code, Error, Pending, Result};
use foldhash::HashMap;

use super::recipe::Recipe;
use super::{Checks, Likeness, Partitioned, id_column, ids, listed};
use crate::Table;
use crate::graph::{Node, fill};
use crate::operator::{Operator, Turn};
use crate::rows::{Rows, Update};
use crate::table::Shape;

impl Partitioned {
    /// A table to build on as if it were any one constituent. It cannot be read.
    pub fn stand_in(&self) -> Table {
        let Likeness { fields, kind } = &self.likeness;
        Table::of(Node::stand_in(self.table.node.shape.constituent(fields.to_vec(), *kind)))
    }

    /// Repeats for each constituent, now and later, what led from its [stand-in](Self::stand_in) to `result`.
    pub fn transform(&self, stand_in: &Table, result: &Table) -> Result<Partitioned> {
        self.derive(&self.table, &[stand_in], result, Vec::new())
    }

    /// As [`Self::transform`], for the pairs of constituents with equal keys, in this table's order.
    pub fn transform_with(
        &self,
        other: &Partitioned,
        stand_ins: [&Table; 2],
        result: &Table,
        checks: &Checks,
    ) -> Result<Partitioned> {
        let on = self.pairing(other)?;
        let pairs = self.table.looking_up(&other.table, &on, other.column, false)?;
        self.derive(&pairs, &stand_ins, result, checks.guards(self, other, &on)?)
    }

    /// By name if both have the same names, and otherwise by position.
    fn pairing(&self, other: &Partitioned) -> Result<Vec<(usize, usize)>> {
        let (own, others) = (self.table.fields_at(&self.keys), other.table.fields_at(&other.keys));
        let by_name = own.iter().map(|field| others.iter().position(|other| other.name == field.name));
        let partners = by_name.collect::<Option<Vec<_>>>().unwrap_or_else(|| (0..own.len()).collect());
        if own.len() != others.len() || own.iter().zip(&partners).any(|(field, &at)| field.ty != others[at].ty) {
            let message = format!("cannot pair the keys ({}) with the keys ({})", listed(&own), listed(&others));
            return Err(
                Error::new(Code::TypeMismatch, message).with_hint("they must be as many, and of the same types")
            );
        }
        Ok(self.keys.iter().zip(partners).map(|(&own, at)| (own, other.keys[at])).collect())
    }

    /// `keys` is this table of keys, with the id of a second constituent after it if there are two stand-ins. The
    /// result fails when one of the `guards` does.
    fn derive(&self, keys: &Table, stand_ins: &[&Table], result: &Table, guards: Vec<Table>) -> Result<Partitioned> {
        let (recipe, shared) = Recipe::trace(stand_ins, result);
        let (width, inputs) = (self.table.fields().len(), [self.column, self.table.fields().len()]);
        let parents: Vec<Table> = [keys.clone()].into_iter().chain(shared).chain(guards).collect();
        let shape = Shape::above(&parents, self.table.fields().to_vec(), keys.kind())?;
        let shape = Shape { height: shape.height.max(result.node.shape.height + 1), holds_tables: true, ..shape };
        let likenesses = stand_ins.iter().map(|table| Likeness::of(table)).collect();
        let plan = Arc::new(Plan { recipe, inputs: inputs[..stand_ins.len()].to_vec(), likenesses, width });
        let shape =
            shape.checked()?.run_by(move |_| Transform { plan: Arc::clone(&plan), results: HashMap::default() });
        Ok(Self { table: Table::new(shape, parents), likeness: Likeness::of(result), ..self.clone() })
    }
}

struct Plan {
    recipe: Recipe,
    /// The columns that hold the ids of the constituents. The first gets those of the results.
    inputs: Vec<usize>,
    likenesses: Vec<Likeness>,
    /// How many columns are kept.
    width: usize,
}

/// The ids of a constituent, and of its partner or zero.
type Inputs = [u64; 2];

struct Transform {
    plan: Arc<Plan>,
    /// With how many rows of the table of keys have each.
    results: HashMap<Inputs, (Table, usize)>,
}

impl Transform {
    /// About what a result takes before it has rows.
    fn result_bytes(&self) -> usize {
        self.plan.recipe.len() * 2 * size_of::<Node>()
    }

    fn inputs(&self, keys: &Rows) -> Result<Vec<Inputs>> {
        let mut all = vec![[0; 2]; keys.len()];
        for (side, &at) in self.plan.inputs.iter().enumerate().filter(|_| !keys.is_empty()) {
            all.iter_mut().zip(ids(&keys.values.columns[at])?).for_each(|(inputs, id)| inputs[side] = id);
        }
        Ok(all)
    }

    /// Makes the results that these rows need, and gives those that are new.
    fn acquire(&mut self, turn: &Turn, keys: &Rows) -> Result<Vec<Arc<Node>>> {
        let mut new = Vec::new();
        for inputs in self.inputs(keys)? {
            match self.results.entry(inputs) {
                Entry::Occupied(known) => known.into_mut().1 += 1,
                Entry::Vacant(vacant) => {
                    let constituents =
                        self.plan.likenesses.iter().zip(inputs).map(|(like, id)| like.find(&turn.parents[0], id));
                    let result =
                        self.plan.recipe.follow(&constituents.collect::<Result<Vec<_>>>()?, &turn.parents[1..]);
                    new.push(Arc::clone(&vacant.insert((result, 1)).0.node));
                }
            }
        }
        Ok(new)
    }

    fn release(&mut self, keys: &Rows) -> Result<()> {
        for inputs in self.inputs(keys)? {
            if let Entry::Occupied(mut known) = self.results.entry(inputs) {
                known.get_mut().1 -= 1;
                if known.get().1 == 0 {
                    known.remove();
                }
            }
        }
        Ok(())
    }

    fn with_results(&self, keys: &Rows) -> Result<Rows> {
        if keys.is_empty() {
            return Ok(Rows::default());
        }
        let mut columns = keys.values.columns[..self.plan.width].to_vec();
        columns[self.plan.inputs[0]] = id_column(self.inputs(keys)?.iter().map(|inputs| &self.results[inputs].0.node));
        Ok(Rows::new(keys.keys.clone(), Batch::new(columns, keys.len())))
    }
}

impl Operator for Transform {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let keys = turn.input(0)?;
            let keys = keys.moving(&self.plan.inputs)?;
            let _memory = turn.settings().budget.reserve("constituents", keys.added.len() * self.result_bytes())?;
            fill(&self.acquire(turn, &keys.added)?).await;
            let update = Update::new(self.with_results(&keys.removed)?, self.with_results(&keys.added)?);
            let (modified, previous) = (self.with_results(&keys.modified)?, self.with_results(&keys.previous_rows())?);
            self.release(&keys.removed)?;
            Ok(update.modifying(
                modified,
                previous.values,
                (0..self.plan.width).map(|at| keys.modifies([at])).collect(),
            ))
        })
    }

    fn bytes(&self) -> usize {
        self.results.len() * self.result_bytes()
    }
}
