//! Aggregates by key. Each is the engine's own formula over primitive aggregates, whose states follow the rows.
//!
//! Order: of first appearance. A group that loses its last row goes, and if it comes back it has its old place, unless
//! so many had gone that they were forgotten. Over a blink table, rows never leave.

mod exact;
mod growing;
mod plan;
mod ranked;
mod state;
mod totals;

use std::sync::Arc;

use dunnart_exec::Settings;
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Mask, Pending, Result, Vector};

use self::plan::Plan;
use self::state::{Change, Side, State};
use super::{Operator, Turn};
use crate::key_index::{KeyIndex, Touched, first_rows};
use crate::rows::{RowKeys, Rows, Update};
use crate::{Kind, Table};

/// What is made of the values of a column. Types and nulls are as in SQL.
#[derive(Clone, Copy, Debug)]
pub enum Reduction {
    /// Of rows.
    Count,
    Sum(usize),
    Avg(usize),
    Min(usize),
    Max(usize),
    First(usize),
    Last(usize),
    /// Of a sample.
    Std(usize),
    /// A list of the values, in order.
    Group(usize),
}

#[derive(Clone, Debug)]
pub struct Aggregate {
    pub name: Arc<str>,
    pub reduction: Reduction,
}

impl Table {
    /// A row for each key that some row has: the key columns, then the aggregates.
    pub fn aggregate(&self, keys: &[usize], aggregates: &[Aggregate]) -> Result<Table> {
        if aggregates.iter().any(|aggregate| matches!(aggregate.reduction, Reduction::Group(_))) {
            self.refuse_blink("groupBy")?;
        }
        let (plan, fields) = Plan::new(self, keys, aggregates)?;
        let kind = if aggregates.is_empty() && !plan.retracts() { Kind::AppendOnly } else { Kind::General };
        let plan = Arc::new(plan);
        self.then(fields, kind, move |settings| Aggregation::new(&plan, settings))
    }
}

struct Aggregation {
    plan: Arc<Plan>,
    index: KeyIndex,
    touched: Touched,
    /// For each group, how many rows it has, and the number in its own row's key.
    sizes: Vec<u64>,
    numbers: Vec<u64>,
    next_number: u64,
    states: Vec<Box<dyn State>>,
}

/// The groups that a turn touched, in order.
struct Outcome {
    groups: Vec<u32>,
    existed: Mask,
    /// For each added row, the place of its group.
    added_to: Vec<u32>,
    /// A row for each group, and a column for each primitive.
    states: Batch,
}

impl Aggregation {
    fn new(plan: &Arc<Plan>, settings: &Settings) -> Self {
        Self {
            index: KeyIndex::new(Arc::clone(&plan.key_types)),
            touched: Touched::default(),
            sizes: Vec::new(),
            numbers: Vec::new(),
            next_number: 0,
            states: plan.primitives.iter().map(|primitive| primitive.start(plan.kind, settings)).collect(),
            plan: Arc::clone(plan),
        }
    }

    async fn groups_of(&mut self, settings: &Settings, rows: &Batch) -> Result<Vec<u32>> {
        if rows.rows == 0 {
            return Ok(Vec::new());
        }
        self.index.number(settings, &self.plan.keys.run(settings, rows).await?).await
    }

    /// Brings the states up to date. No modified row changes its group.
    async fn take_in(&mut self, settings: &Settings, input: &Update) -> Result<Outcome> {
        let (plan, none) = (Arc::clone(&self.plan), Rows::default());
        let removed = if plan.retracts() { &input.removed } else { &none };
        let matters = input.modifies(plan.arguments.inputs().iter().copied());
        let (previous, modified) = if matters { (&input.previous_rows(), &input.modified) } else { (&none, &none) };
        let mut places = [Vec::new(), Vec::new(), Vec::new()];
        for (places, rows) in places.iter_mut().zip([removed, modified, &input.added]) {
            *places = self.groups_of(settings, &rows.values).await?;
        }
        let (count, groups) = (self.index.len(), self.touched.find(self.index.len(), &mut places));
        self.sizes.resize(count, 0);
        let fresh = (count - self.numbers.len()) as u64;
        self.numbers.extend(self.next_number..self.next_number + fresh);
        self.next_number += fresh;

        let mut sizes = kernels::gather(&self.sizes, &groups);
        let existed = Mask::test(&sizes, |size| size > 0);
        places[0].iter().for_each(|&place| sizes[place as usize] -= 1);
        places[2].iter().for_each(|&place| sizes[place as usize] += 1);
        groups.iter().zip(&sizes).for_each(|(&group, &size)| self.sizes[group as usize] = size);

        let mut sides = Vec::new();
        for (rows, places) in
            [removed, previous, modified, &input.added].into_iter().zip([0, 1, 1, 2].map(|at| &places[at]))
        {
            let arguments =
                if rows.is_empty() { None } else { Some(plan.arguments.run(settings, &rows.values).await?) };
            sides.push(arguments.map(|arguments| (&rows.keys, places, arguments)));
        }
        let mut states = Vec::new();
        for (state, primitive) in self.states.iter_mut().zip(&plan.primitives).filter(|_| !groups.is_empty()) {
            let side = |at: usize| {
                let is_wanted = matches!(at, 0 | 3) || input.modifies(primitive.inputs.iter().copied());
                let (keys, places, arguments) = sides[at].as_ref().filter(|_| is_wanted)?;
                Some(Side { keys, places, values: &arguments.columns[primitive.arguments.clone()] })
            };
            let [gone, come] = [[0, 1], [2, 3]].map(|pair| pair.into_iter().filter_map(side).collect());
            states.push(state.apply(&Change { settings, count, groups: &groups, sizes: &sizes, gone, come }).await?);
        }
        let (states, [.., added_to]) = (Batch::new(states, groups.len()), places);
        Ok(Outcome { groups, existed, added_to, states })
    }

    async fn update(&mut self, turn: &Turn<'_>, input: &Update) -> Result<Update> {
        let Outcome { groups, existed, added_to, states } = self.take_in(turn.settings(), input).await?;
        let exists = Mask::test(&kernels::gather(&self.sizes, &groups), |size| size > 0);
        let numbers = kernels::gather(&self.numbers, &groups);
        let keys = |which: &Mask| RowKeys::listed(kernels::compress(&numbers, which.words()));
        let (plan, new, kept) = (&self.plan, exists.and_not(&existed), exists.and(&existed));
        let mut update = Update::new(turn.own().rows_at(&keys(&existed.and_not(&exists)))?, Rows::default());
        let completed = async |mut columns: Vec<Vector>, which: &Mask| -> Result<Rows> {
            columns.extend(plan.results.run(turn.settings(), &states.filter(which)).await?.columns);
            Ok(Rows::new(keys(which), Batch::new(columns, which.count())))
        };
        if new.any() {
            let first_rows = kernels::compress(&first_rows(&added_to, groups.len()), new.words());
            update.added =
                completed(input.added.values.project(&plan.key_columns).take(&first_rows).columns, &new).await?;
        }
        if !kept.any() || plan.primitives.is_empty() {
            return Ok(update);
        }
        let (previous, width) = (turn.own().values_at(&keys(&kept), None)?, plan.key_columns.len());
        let modified = completed(previous.columns[..width].to_vec(), &kept).await?;
        let may_differ = (0..previous.columns.len()).map(|at| at >= width).collect();
        Ok(update.modifying_where_different(modified, previous, may_differ))
    }

    /// Starts afresh from the parent's rows. The groups that have rows keep their order, and their keys.
    async fn forget_dead_groups(&mut self, turn: &Turn<'_>) -> Result<()> {
        let (settings, all) = (turn.settings(), turn.parent(0)?.all()?);
        let mut places = [self.groups_of(settings, &all.values).await?];
        let live = self.touched.find(self.index.len(), &mut places);
        let numbers = kernels::gather(&self.numbers, &live);
        *self = Self { numbers, next_number: self.next_number, ..Self::new(&self.plan, settings) };
        self.groups_of(settings, &all.values.take(&first_rows(&places[0], live.len()))).await?;
        self.take_in(settings, &Update::adding(all)).await.map(drop)
    }
}

impl Operator for Aggregation {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            let input = turn.input(0)?;
            let update = self.update(turn, &*input.moving(&self.plan.key_columns)?).await?;
            let rows = turn.parent(0)?.len();
            if self.plan.retracts() && self.index.is_stale(rows) {
                self.forget_dead_groups(turn).await?;
            }
            Ok(update)
        })
    }

    fn bytes(&self) -> usize {
        let states: usize = self.states.iter().map(|state| state.bytes()).sum();
        self.index.bytes() + self.touched.bytes() + 16 * self.sizes.capacity() + states
    }
}
