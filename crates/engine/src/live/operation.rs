//! Makes the table that a call describes. Its rows are computed later.

use std::iter::once;

use dunnart_expr::Comparison;
use dunnart_frontend::parse_fields;
use dunnart_live::{Aggregate, AsOf, Checks, Feed, Partitioned, Reduction, Retention, SortColumn, Table};
use dunnart_vector::{DataType, Error, Field, Result};
use serde::de::DeserializeOwned;

use super::LiveGraph;
use super::formula::Formulas;
use super::handle::{Handle, Inlet, picked, position, positions, tables, values};
use super::wire::{self, Inequality, Named, Operation, Pair};
use crate::{Imported, Run};

/// Binding recurses as deep as a formula nests, and the host's own stack may be small. Only what is used is mapped.
const STACK_BYTES: usize = 256 << 20;

impl LiveGraph {
    /// `json` is an operation on `inputs`, `run` has the functions that it may call, and `rows` are its known keys.
    pub fn make(&self, json: &str, inputs: &[Handle], run: &Run, rows: Imported) -> Result<Handle> {
        stacker::grow(STACK_BYTES, || match inputs.split_first() {
            None => self.source(parsed(json)?, rows),
            Some((first, others)) => self.derived(parsed(json)?, first, others, run),
        })
    }

    /// The value of a formula that reads no column.
    pub fn integer(&self, json: &str) -> Result<i64> {
        Formulas::new(&self.session, &Run::default(), &[]).integer(parsed(json)?)
    }

    fn source(&self, operation: Operation, rows: Imported) -> Result<Handle> {
        let clock = self.session.clock()?;
        let fed = |handle: Handle, feed: Feed, keys| Handle { inlet: Some(Inlet { feed, keys, clock }), ..handle };
        Ok(match operation {
            Operation::Empty { rows } => Table::empty(&self.settings, rows)?.into(),
            Operation::Time { period, start, blink } => {
                self.graph.time_table(parsed(&period)?, start.as_deref().map(parsed).transpose()?, blink)?.into()
            }
            Operation::Input { schema, retention } => {
                let feed = self.graph.feed(parse_fields(&schema)?, retention.into())?;
                fed(feed.table().clone().into(), feed, Vec::new())
            }
            Operation::KeyedInput { schema, keys } => {
                let fields = parse_fields(&schema)?;
                let keys = positions(&fields, &keys)?;
                let key_fields = picked(&fields, &keys);
                let feed = self.graph.keyed_feed(fields, keys)?;
                fed(feed.table().clone().into(), feed, key_fields)
            }
            Operation::PartitionedInput { schema, retention, key, names } => {
                let fields = parse_fields(&schema)?;
                let key = position(&fields, &key)?;
                let known = values(rows, &fields[key..=key], clock)?;
                let (feed, partitioned) =
                    self.graph.partitioned_feed(fields, key, &known, retention.into(), [&names.0, &names.1])?;
                fed(partitioned.into(), feed, Vec::new())
            }
            _ => return Err(Error::internal("an operation lacks its input")),
        })
    }

    /// The result of an operation on rows still names the constituents that its input did.
    fn derived(&self, operation: Operation, input: &Handle, others: &[Handle], run: &Run) -> Result<Handle> {
        let (table, fields) = (&input.table, input.fields());
        let formulas = || Formulas::new(&self.session, run, fields);
        let right = || &others[0].table;
        let pairs = |on: &[Pair]| pairs(fields, right().fields(), on);
        let table = match operation {
            Operation::Select { formulas: definitions, keep } => {
                let (steps, outputs) = formulas().select(definitions, keep)?;
                table.select(steps, outputs)?
            }
            Operation::Where { condition } => table.filter(formulas().condition(condition)?)?,
            Operation::WhereIn { on, negated } => table.where_in(right(), &pairs(&on)?, negated)?,
            Operation::NaturalJoin { on, brought } => {
                table.natural_join(right(), &pairs(&on)?, &named(right().fields(), brought)?)?
            }
            Operation::AsOfJoin { on, stamp, comparison, brought } => {
                let (left, stamp) = pairs(&[stamp])?[0];
                let stamp = AsOf { left, right: stamp, comparison: comparison.into() };
                table.as_of_join(right(), &pairs(&on)?, stamp, &named(right().fields(), brought)?)?
            }
            Operation::Head { rows } => table.head(rows)?,
            Operation::Tail { rows } => table.tail(rows)?,
            Operation::Sort { by } => {
                let key = |(name, descending): (String, bool)| {
                    Ok(SortColumn { column: position(fields, &name)?, descending, nulls_first: false })
                };
                table.sort(&by.into_iter().map(key).collect::<Result<Vec<_>>>()?)?
            }
            Operation::Aggregate { keys, aggregates } => {
                table.aggregate(&positions(fields, &keys)?, &resolved(fields, aggregates)?)?
            }
            Operation::Ungroup { columns, null_fill } => {
                let lists = || Ok((0..fields.len()).filter(|&at| matches!(fields[at].ty, DataType::List(_))).collect());
                table.ungroup(&columns.map_or_else(lists, |names| positions(fields, &names))?, null_fill)?
            }
            Operation::Merge => Table::merge(&tables(once(input).chain(others)))?,
            Operation::BlinkToAppendOnly => table.blink_to_append_only()?,
            Operation::AddOnlyToBlink => table.add_only_to_blink()?,
            Operation::RemoveBlink => table.remove_blink()?,
            Operation::Ring { capacity, initialize } => table.ring(capacity, initialize)?,
            operation => return of_partitions(operation, input, others),
        };
        Ok(Handle { table, partitioned: input.partitioned.clone(), inlet: None })
    }
}

fn of_partitions(operation: Operation, input: &Handle, others: &[Handle]) -> Result<Handle> {
    let (table, fields) = (&input.table, input.fields());
    Ok(match (operation, others) {
        (Operation::PartitionBy { keys, drop_keys }, _) => {
            table.partition_by(&positions(fields, &keys)?, drop_keys)?.into()
        }
        (Operation::PartitionedAggregate { keys, aggregates, preserve_empty }, groups) => {
            let (keys, aggregates) = (positions(fields, &keys)?, resolved(fields, aggregates)?);
            let groups = groups.first().map(|groups| &groups.table);
            table.partitioned_aggregate(&keys, &aggregates, preserve_empty, groups)?.into()
        }
        (Operation::FromConstituents, _) => Partitioned::from_tables(&tables(once(input).chain(others)))?.into(),
        (Operation::Rewrap { keys, column, unique_keys }, _) => {
            let origin = input.as_partitioned()?;
            origin.rewrap(table.clone(), positions(fields, &keys)?, position(fields, &column)?, unique_keys)?.into()
        }
        (Operation::Keys, _) => input.as_partitioned()?.keys()?.into(),
        (Operation::MergeConstituents, _) => input.as_partitioned()?.merge()?.into(),
        (Operation::StandIn, _) => input.as_partitioned()?.stand_in().into(),
        (Operation::Transform, [stand_in, result]) => {
            input.as_partitioned()?.transform(&stand_in.table, &result.table)?.into()
        }
        (Operation::PairedTransform { matching_keys, join_keys }, [other, left, right, result]) => {
            let join_keys = join_keys.map(|on| pairs(left.fields(), right.fields(), &on)).transpose()?;
            let (stand_ins, checks) = ([&left.table, &right.table], Checks { matching_keys, join_keys });
            input.as_partitioned()?.transform_with(other.as_partitioned()?, stand_ins, &result.table, &checks)?.into()
        }
        _ => return Err(Error::internal("an operation has the wrong inputs")),
    })
}

fn parsed<T: DeserializeOwned>(json: &str) -> Result<T> {
    dunnart_frontend::wire::parse(json, "the call is malformed")
}

fn pairs(left: &[Field], right: &[Field], on: &[Pair]) -> Result<Vec<(usize, usize)>> {
    on.iter().map(|names| Ok((position(left, &names.0)?, position(right, &names.1)?))).collect()
}

fn named(fields: &[Field], columns: Vec<Pair>) -> Result<Named> {
    columns.into_iter().map(|(name, column)| Ok((name.into(), position(fields, &column)?))).collect()
}

fn resolved(fields: &[Field], aggregates: Vec<wire::Aggregate>) -> Result<Vec<Aggregate>> {
    let resolve = |wire::Aggregate { name, of }| {
        let at = |column: String| position(fields, &column);
        let reduction = match of {
            wire::Reduction::Count => Reduction::Count,
            wire::Reduction::Sum(column) => Reduction::Sum(at(column)?),
            wire::Reduction::Avg(column) => Reduction::Avg(at(column)?),
            wire::Reduction::Min(column) => Reduction::Min(at(column)?),
            wire::Reduction::Max(column) => Reduction::Max(at(column)?),
            wire::Reduction::First(column) => Reduction::First(at(column)?),
            wire::Reduction::Last(column) => Reduction::Last(at(column)?),
            wire::Reduction::Std(column) => Reduction::Std(at(column)?),
            wire::Reduction::Group(column) => Reduction::Group(at(column)?),
        };
        Ok(Aggregate { name: name.into(), reduction })
    };
    aggregates.into_iter().map(resolve).collect()
}

impl From<wire::Retention> for Retention {
    fn from(retention: wire::Retention) -> Self {
        match retention {
            wire::Retention::Append => Self::All,
            wire::Retention::Blink => Self::Blink,
            wire::Retention::Ring(capacity) => Self::Ring(capacity),
        }
    }
}

impl From<Inequality> for Comparison {
    fn from(inequality: Inequality) -> Self {
        match inequality {
            Inequality::Lt => Self::Lt,
            Inequality::Le => Self::Le,
            Inequality::Gt => Self::Gt,
            Inequality::Ge => Self::Ge,
        }
    }
}
