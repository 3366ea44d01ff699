//! Deals a table's rows to a constituent for each key. Rows keep their row keys, and so their order.
//!
//! Order of the keys: of first appearance. A key that comes back has its old place and its old constituent, so every
//! key that was ever seen is remembered.

use std::sync::Arc;

use dunnart_exec::Settings;

use dunnart_expr::Expr;
use dunnart_vector::{Batch, Code, DataType, Error, Pending, Result, Value};

use super::deal::deal;
use super::{Likeness, Partitioned, constituent_field, id_column, listed};
use crate::compute::{Computation, column, key_exprs, types_of};
use crate::graph::Node;
use crate::key_index::{KeyIndex, Touched, first_rows};
use crate::operator::{Operator, Turn};
use crate::rows::{RowKeys, Rows, Update};
use crate::table::Shape;
use crate::{Aggregate, Kind, Reduction, Step, Table};

/// About what an empty constituent takes.
const CONSTITUENT_BYTES: usize = size_of::<Node>() + 64;

pub(crate) struct Partitioning<'a> {
    pub keys: &'a [usize],
    pub drop_keys: bool,
    /// Whether a key stays when it has no rows.
    pub preserve_empty: bool,
    /// Keys that come first, in this order. It has just the key columns, and is read once.
    pub initial_keys: Option<&'a Table>,
}

impl Table {
    pub fn partition_by(&self, keys: &[usize], drop_keys: bool) -> Result<Partitioned> {
        self.refuse_blink("partitionBy")?;
        self.partition(Partitioning { keys, drop_keys, preserve_empty: false, initial_keys: None })
    }

    /// As [`Self::partition_by`], with aggregates of each constituent after its id in the table of keys.
    pub fn partitioned_aggregate(
        &self,
        keys: &[usize],
        aggregates: &[Aggregate],
        preserve_empty: bool,
        initial_groups: Option<&Table>,
    ) -> Result<Partitioned> {
        self.refuse_blink("partitionedAggBy")?;
        let parts =
            self.partition(Partitioning { keys, drop_keys: false, preserve_empty, initial_keys: initial_groups })?;
        let (count, on) = (keys.len(), (0..keys.len()).map(|at| (at, at)).collect::<Vec<_>>());
        let brought: Vec<_> =
            aggregates.iter().zip(count..).map(|(aggregate, at)| (Arc::clone(&aggregate.name), at)).collect();
        let joined = parts.table.natural_join(&self.aggregate(keys, aggregates)?, &on, &brought)?;
        let fields = joined.fields();
        let (mut steps, mut outputs) =
            (Vec::new(), Vec::from_iter(fields.iter().map(|field| Arc::clone(&field.name)).zip(0..)));
        // A key with no rows has no aggregates, but it has a count.
        for (_, at) in aggregates.iter().zip(count + 1..).filter(|(own, _)| matches!(own.reduction, Reduction::Count)) {
            outputs[at].1 = fields.len() + steps.len();
            steps.push(Step::Expr(Expr::coalesce(vec![
                column(fields, at),
                Expr::literal(Value::Int(0), DataType::Int64),
            ])?));
        }
        Ok(Partitioned { table: joined.select(steps, outputs)?, ..parts })
    }

    pub(crate) fn partition(&self, how: Partitioning) -> Result<Partitioned> {
        let (key_fields, count) = (self.fields_at(how.keys), how.keys.len());
        if let Some(initial) = how.initial_keys.filter(|initial| {
            !initial.fields().iter().map(|field| &field.ty).eq(key_fields.iter().map(|field| &field.ty))
        }) {
            let message = format!(
                "the initial groups have ({}), but the keys are ({})",
                listed(initial.fields()),
                listed(&key_fields)
            );
            return Err(Error::new(Code::TypeMismatch, message));
        }
        let kept: Vec<usize> =
            (0..self.fields().len()).filter(|at| !(how.drop_keys && how.keys.contains(at))).collect();
        let parents: Vec<Table> = [self].into_iter().chain(how.initial_keys).cloned().collect();
        let only_appends = how.preserve_empty || self.kind().only_grows() && how.initial_keys.is_none();
        let fields = key_fields.iter().cloned().chain([constituent_field()]).collect();
        let shape = Shape::above(&parents, fields, if only_appends { Kind::AppendOnly } else { Kind::General })?;
        let exprs = key_exprs(&key_fields, &(0..count).collect::<Vec<_>>());
        let (fields, kind) = (self.fields_at(&kept), self.kind());
        let plan = Arc::new(Plan {
            key_columns: how.keys.to_vec(),
            keys: Computation::new(&exprs)?,
            key_types: types_of(&exprs).into(),
            constituent: Arc::new(shape.constituent(fields.clone(), kind)),
            kept,
            preserve_empty: how.preserve_empty,
        });
        let table = Table::new(Shape { holds_tables: true, ..shape }.run_by(move |_| Partition::new(&plan)), parents);
        Ok(Partitioned {
            table,
            keys: (0..count).collect(),
            column: count,
            has_unique_keys: true,
            likeness: Likeness { fields: fields.into(), kind },
        })
    }
}

struct Plan {
    key_columns: Vec<usize>,
    /// Of the key columns alone.
    keys: Computation,
    key_types: Arc<[DataType]>,
    kept: Vec<usize>,
    constituent: Arc<Shape>,
    preserve_empty: bool,
}

struct Partition {
    plan: Arc<Plan>,
    index: KeyIndex,
    touched: Touched,
    /// For each key, its constituent, and whether the table of keys has it.
    constituents: Vec<Arc<Node>>,
    is_listed: Vec<bool>,
}

impl Partition {
    fn new(plan: &Arc<Plan>) -> Self {
        let index = KeyIndex::new(Arc::clone(&plan.key_types));
        Self {
            plan: Arc::clone(plan),
            index,
            touched: Touched::default(),
            constituents: Vec::new(),
            is_listed: Vec::new(),
        }
    }

    /// The number of each key. A new one gets a constituent.
    async fn number(&mut self, settings: &Settings, keys: &Rows) -> Result<Vec<u32>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let numbers = self.index.number(settings, &self.plan.keys.run(settings, &keys.values).await?).await?;
        let _memory = settings
            .budget
            .reserve("constituents", (self.index.len() - self.constituents.len()) * CONSTITUENT_BYTES)?;
        self.constituents.resize_with(self.index.len(), || Node::new(Arc::clone(&self.plan.constituent), Vec::new()));
        self.is_listed.resize(self.index.len(), false);
        Ok(numbers)
    }

    /// Lists those of `touched` that are not yet, and which `is_due`. `places` has the place among them of each of `keys`.
    fn list(&mut self, touched: &[u32], keys: &Rows, places: &[u32], is_due: impl Fn(&Node) -> bool) -> Rows {
        let is_new = |&place: &usize| {
            !self.is_listed[touched[place] as usize] && is_due(&self.constituents[touched[place] as usize])
        };
        let new: Vec<usize> = (0..touched.len()).filter(is_new).collect();
        if new.is_empty() {
            return Rows::default();
        }
        let first_rows = first_rows(places, touched.len());
        let mut values = keys.values.take(&new.iter().map(|&place| first_rows[place]).collect::<Vec<_>>());
        let numbers = || new.iter().map(|&place| touched[place] as usize);
        values.columns.push(id_column(numbers().map(|number| &self.constituents[number])));
        numbers().for_each(|number| self.is_listed[number] = true);
        Rows::new(
            RowKeys::listed(numbers().map(|number| number as u64).collect()),
            Batch::new(values.columns, new.len()),
        )
    }

    async fn start(&mut self, turn: &Turn<'_>) -> Result<Rows> {
        if !turn.is_first || turn.parents.len() < 2 {
            return Ok(Rows::default());
        }
        let keys = turn.parent(1)?.all()?;
        turn.parents[1].node.unsubscribe(turn.node, 1);
        let (numbers, is_due) = (self.number(turn.settings(), &keys).await?, self.plan.preserve_empty);
        Ok(self.list(&(0..self.index.len() as u32).collect::<Vec<_>>(), &keys, &numbers, |_| is_due))
    }

    async fn update(&mut self, turn: &Turn<'_>) -> Result<Update> {
        let (plan, settings, initial) = (Arc::clone(&self.plan), turn.settings(), self.start(turn).await?);
        let input = turn.input(0)?;
        let input = input.moving(&plan.key_columns)?;
        let keys = [&input.removed, &input.modified, &input.added].map(|rows| rows.project(&plan.key_columns));
        let mut places = [Vec::new(), Vec::new(), Vec::new()];
        for (places, keys) in places.iter_mut().zip(&keys) {
            *places = self.number(settings, keys).await?;
        }
        let touched = self.touched.find(self.index.len(), &mut places);
        let constituents = touched.iter().map(|&number| Arc::clone(&self.constituents[number as usize])).collect();
        let places = places.map(Arc::new);
        deal(settings, input.project(&plan.kept), &places, constituents).await?;

        let has_rows = |node: &Node| !node.store.read().is_empty();
        let added = initial.union(&self.list(&touched, &keys[2], &places[2], has_rows))?;
        let is_gone = |&number: &u32| !plan.preserve_empty && !has_rows(&self.constituents[number as usize]);
        let gone: Vec<u64> = touched.iter().copied().filter(is_gone).map(u64::from).collect();
        gone.iter().for_each(|&number| self.is_listed[number as usize] = false);
        Ok(Update::new(turn.own().rows_at(&RowKeys::listed(gone))?, added))
    }
}

impl Operator for Partition {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(self.update(turn))
    }

    fn bytes(&self) -> usize {
        self.index.bytes() + self.touched.bytes() + self.constituents.len() * CONSTITUENT_BYTES
    }

    fn fail(&mut self, _: &Node, error: &Error) {
        self.constituents.iter().for_each(|constituent| constituent.fail(error));
    }
}
