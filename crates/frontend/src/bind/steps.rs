//! The steps of an API plan.

use std::collections::{HashMap, HashSet};

use dunnart_plan::{Column, JoinKind};
use dunnart_vector::{Code, Error, Result};

use super::Binder;
use super::asof::api_asof;
use super::block::{Block, Distinct, Item};
use super::from::DATASET;
use super::grouping::GroupBy;
use super::join::{gives_right, joined};
use super::order::limited;
use super::ordered::{Key, ascending, key_after, sorted};
use super::relation::{Named, Relation, named_column, position};
use super::share::Slot;
use crate::api::{Contents, Join, Operation, Select, Step};
use crate::refuse::{invalid, unsupported};
use crate::{Statement, TableName};

impl<'a> Binder<'a> {
    pub fn api_statement(&mut self, steps: &'a [Step]) -> Result<Statement> {
        if let [Step { operation: Operation::Sql(sql), .. }] = steps {
            return self.statement(sql).map_err(|error| error.in_step(0));
        }
        let relation = self.steps(steps)?;
        self.finish(relation).map(Statement::Query)
    }

    pub fn steps(&mut self, steps: &'a [Step]) -> Result<Relation> {
        Ok(self.step(steps, steps.len() - 1, &mut vec![None; steps.len()])?.0)
    }

    /// Gives the rows of a step, and the key by which they ascend, if any.
    fn step(&mut self, steps: &'a [Step], index: usize, slots: &mut [Option<Held>]) -> Result<(Relation, Option<Key>)> {
        if let Some((slot, key)) = &slots[index] {
            return Ok(keyed(self.read(slot)?, key.clone()));
        }
        let step = &steps[index];
        let bound = self.nested(|binder| {
            let inputs = step.inputs.iter().map(|&input| binder.step(steps, input, slots));
            let (inputs, keys): (Vec<_>, Vec<_>) = inputs.collect::<Result<_>>()?;
            binder.params = &step.params;
            let key = keys.first().and_then(Option::as_ref);
            let relation = binder.operation(&step.operation, inputs, key)?.into_table(None);
            let key = key_after(&step.order, keys, &relation.columns)?;
            Ok((relation, key))
        });
        let (relation, key) = bound.map_err(|error| error.in_step(index))?;
        // In SQL, the step of a pipeline is a CTE. A run need not know of it.
        let is_cte = matches!(step.operation, Operation::Border) && self.state.target.is_some();
        if step.readers <= 1 && !is_cte {
            return Ok((relation, key));
        }
        let (relation, slot) = self.share(relation, is_cte)?;
        if is_cte {
            self.state.step_slots.insert(self.state.slots.len() - 1);
        }
        slots[index] = slot.map(|slot| (slot, key.clone()));
        Ok(keyed(relation, key))
    }

    /// `key` is that of the first input.
    fn operation(
        &mut self,
        operation: &'a Operation,
        mut inputs: Vec<Relation>,
        key: Option<&Key>,
    ) -> Result<Relation> {
        let mut input = || inputs.remove(0);
        match operation {
            Operation::Sql(sql) => {
                self.streams = inputs.into_iter().map(|stream| self.slot(stream)).collect();
                self.sql_query(sql)
            }
            Operation::Table(name) => match self.looked_up(&TableName::parts(name)?)? {
                Some(remote) => Ok(remote),
                None => self.entry(&TableName::parse(name)?),
            },
            Operation::Remote(table) => self.remote(table),
            Operation::Border => Ok(input()),
            Operation::Position(name) => {
                let (plan, columns) = input().into_parts();
                let (plan, position) = self.positioned(plan);
                Ok(Relation::new(plan, columns.into_iter().chain([Column { name: name.as_str().into(), ..position }])))
            }
            Operation::Files(source) => self.files(source),
            Operation::Dataset(id) => self.scan(DATASET, self.catalog.dataset(*id)?),
            Operation::Select(select) => self.api_select(input(), select, key.is_some()),
            Operation::WithColumns(added) => {
                let input = input();
                let mut items = Item::all(&input.columns);
                let places: HashMap<&str, usize> =
                    input.columns.iter().map(|named| &*named.column.name).zip(0..).collect();
                let mut seen = HashSet::new();
                for (name, expr) in added {
                    match places.get(name.as_str()) {
                        _ if !seen.insert(name) => return Err(taken(name)),
                        Some(&place) => items[place] = Item::aliased(name, expr),
                        None => items.push(Item::aliased(name, expr)),
                    }
                }
                let restores_order = key.is_some() && added.iter().any(|(_, expr)| Contents::of(expr).has_subquery);
                self.api_block(input, Block { items, ..Block::default() }, restores_order)
            }
            Operation::Drop(names) => dropped(input(), names),
            Operation::Rename(names) => renamed(input(), names),
            Operation::Join(join) => self.api_join(input(), input(), join),
            Operation::JoinAsof(join) => api_asof(input(), input(), join),
            Operation::Nearest(nearest) => self.nearest(input(), input(), nearest),
            Operation::Transform(transform) => self.transform(inputs, transform),
            Operation::Sample { size, seed } => self.sample(input(), *size, *seed),
            Operation::Pivot(pivot) => self.api_pivot(input(), pivot),
            Operation::Unpivot(unpivot) => self.unpivot(input(), unpivot),
            Operation::Describe => self.describe(input()),
            Operation::Quantiles { columns, quantiles } => self.quantiles(input(), columns, quantiles),
            Operation::Limit { skip, fetch } => {
                let Relation { plan, columns } = input();
                Ok(Relation { plan: limited(plan, *skip, *fetch), columns })
            }
            Operation::Union => self.union(alike("a union", inputs)?),
            Operation::Intersect { all } => self.api_compared(JoinKind::Semi, alike("intersect", inputs)?, *all),
            Operation::Except { all } => self.api_compared(JoinKind::Anti, alike("except", inputs)?, *all),
            Operation::AssertSorted(key) => ascending(input(), key),
            Operation::Shift(shift) => self.shift(input(), key, shift),
            Operation::Windowed(windowed) => self.time_windows(input(), key, windowed),
            Operation::Pattern(pattern) => self.pattern(input(), pattern),
        }
    }

    pub fn api_select(&mut self, input: Relation, select: &'a Select, is_ordered: bool) -> Result<Relation> {
        let Select { items, filter, group_by, distinct, order_by } = select;
        let in_filter = Contents::of(filter);
        let keeps_order = is_ordered && group_by.is_none() && !distinct && order_by.is_none();
        let restores_order = keeps_order && (in_filter.has_subquery || Contents::of(items).has_subquery);
        let items = match items {
            Some(list) => self.select_list(list, &input.columns)?,
            None => Item::all(&input.columns),
        };
        let block = Block {
            items,
            filter: filter.as_ref().filter(|_| !in_filter.has_window),
            qualify: filter.as_ref().filter(|_| in_filter.has_window),
            group_by: group_by.as_deref().map_or(GroupBy::No, GroupBy::Keys),
            distinct: if *distinct { Distinct::Rows } else { Distinct::No },
            order_by: order_by.as_ref(),
            ..Block::default()
        };
        self.api_block(input, block, restores_order)
    }

    /// A subquery becomes a join, which gives rows in any order, so an ordered stream `restores_order` after it.
    fn api_block(&mut self, input: Relation, mut block: Block<'a>, restores_order: bool) -> Result<Relation> {
        if !restores_order {
            return self.block(input, block);
        }
        let (plan, position) = self.positioned(input.plan);
        block.items.push(Item::passing(&position));
        let Relation { plan, mut columns } = self.block(Relation { plan, columns: input.columns }, block)?;
        let position = columns.pop().map(|named| named.column);
        Ok(Relation { plan: sorted(plan, &position), columns })
    }

    fn api_compared(&mut self, kind: JoinKind, mut inputs: Vec<Relation>, all: bool) -> Result<Relation> {
        let (plan, columns) = self.matched(kind, [(); 2].map(|()| inputs.remove(0).into_parts()), all)?;
        let rows = Relation::new(plan, columns);
        if all { Ok(rows) } else { self.distinct_rows(rows) }
    }

    /// Gives the left columns, then the right ones without their keys.
    fn api_join(&mut self, left: Relation, right: Relation, join: &'a Join) -> Result<Relation> {
        let Join { how, keys, condition, suffix, maintained: _ } = join;
        let mut columns: Vec<Column> = left.columns.iter().map(|named| named.column.clone()).collect();
        let mut in_sight = columns.clone();
        let (mut predicate, mut computed, mut right_keys) = (Vec::new(), Vec::new(), Vec::new());
        for (left_name, right_name) in keys {
            let (place, other) = (position(&left.columns, left_name)?, position(&right.columns, right_name)?);
            let (key, other_key) = (&left.columns[place].column, &right.columns[other].column);
            columns[place] = self.equate(*how, key, other_key, &mut predicate, &mut computed)?;
            right_keys.push(other);
        }
        if let Some(condition) = condition {
            append_right(&mut in_sight, &right.columns, &right_keys, suffix)?;
            for conjunct in self.join_condition(in_sight.into_iter().map(Named::new).collect(), condition)?.0 {
                if !conjunct.attachments.is_empty() {
                    return Err(unsupported("a subquery or a JavaScript function in the `where` of a join")
                        .with_hint("compute it as a column of one side, or filter the result"));
                }
                predicate.push(conjunct.expr);
            }
        }
        if gives_right(*how) {
            append_right(&mut columns, &right.columns, &right_keys, suffix)?;
        }
        let (left, right, order) = self.positioned_sides(left.plan, right.plan, join);
        Ok(Relation::new(sorted(joined(*how, left, right, predicate).extend(computed), &order), columns))
    }
}

/// A step that is read more than once.
type Held = (Slot, Option<Key>);

/// Each read of a slot has ids of its own, so it finds its key by name.
fn keyed(relation: Relation, key: Option<Key>) -> (Relation, Option<Key>) {
    let key = key.and_then(|key| {
        let column = named_column(&relation.columns, &key.column.name).ok()?.clone();
        Some(Key { column, ..key })
    });
    (relation, key)
}

fn alike(operation: &str, inputs: Vec<Relation>) -> Result<Vec<Relation>> {
    let names = |input: &Relation| input.columns.iter().map(|named| named.column.name.clone()).collect();
    let first: Vec<_> = names(&inputs[0]);
    match inputs.iter().map(names).find(|other| *other != first) {
        Some(other) => Err(invalid(format!("{operation} needs the same columns, but has {first:?} and {other:?}"))
            .with_hint("`select` the same names, in the same order, from each side")),
        None => Ok(inputs),
    }
}

/// Adds the columns of a join's `right` side to those of its left, but for the ones at the positions `dropped`.
pub fn append_right(columns: &mut Vec<Column>, right: &[Named], dropped: &[usize], suffix: &str) -> Result<()> {
    let width = columns.len();
    for (_, Named { column, .. }) in right.iter().enumerate().filter(|(index, _)| !dropped.contains(index)) {
        let clashes = columns[..width].iter().any(|left| left.name == column.name);
        let name = if clashes { format!("{}{suffix}", column.name).into() } else { column.name.clone() };
        if columns.iter().any(|column| column.name == name) {
            return Err(taken(&name).with_hint("choose another `suffix`, or rename the column before the join"));
        }
        columns.push(Column { name, ..column.clone() });
    }
    Ok(())
}

pub fn taken(name: &str) -> Error {
    Error::new(Code::AlreadyExists, format!("there is already a column named {name:?}"))
}

fn dropped(mut input: Relation, names: &[String]) -> Result<Relation> {
    names.iter().try_for_each(|name| position(&input.columns, name).map(drop))?;
    input.columns.retain(|named| !names.iter().any(|name| **name == *named.column.name));
    if input.columns.is_empty() {
        return Err(invalid("drop would leave no column"));
    }
    Ok(input)
}

/// All names change at once, so two can be exchanged.
fn renamed(mut input: Relation, names: &[(String, String)]) -> Result<Relation> {
    let positions = names.iter().map(|(old, _)| position(&input.columns, old)).collect::<Result<Vec<_>>>()?;
    for (position, (_, new)) in positions.into_iter().zip(names) {
        input.columns[position].column.name = new.as_str().into();
    }
    let is_repeated = |name: &str| input.columns.iter().filter(|named| *named.column.name == *name).count() > 1;
    match names.iter().find(|(_, new)| is_repeated(new)) {
        Some((_, new)) => Err(taken(new)),
        None => Ok(input),
    }
}
