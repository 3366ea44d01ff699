//! Cuts a result by the values of some columns.
//!
//! The query is sorted by them, which keeps the order of ties and spills if it must. So one file is open at a time,
//! and a partition gets whole row groups, however many partitions there are and however their rows are mixed.

use std::ops::Range;

use dunnart_formats::partition_folder;
use dunnart_plan::{Query, SortKey};
use dunnart_vector::{Batch, Code, DataType, Error, Field, Result, Storage, Value};

use super::options::{Layout, invalid};

pub struct Partitions {
    /// Each with its position in the result.
    keys: Vec<(usize, Field)>,
    /// The positions of the columns that the files hold.
    pub stored: Vec<usize>,
}

impl Partitions {
    pub fn new(query: &Query, layout: &Layout) -> Result<Self> {
        let mut keys = Vec::<(usize, Field)>::new();
        for name in &layout.partition_by {
            let at = column_named(name, query.output.iter().map(|column| &*column.name))?;
            let ty = &query.output[at].ty;
            if keys.iter().any(|(other, _)| *other == at) {
                return Err(invalid(format!("the column {name:?} is listed twice to partition by")));
            }
            if matches!(ty.storage(), Storage::List | Storage::Struct)
                || [DataType::Binary, DataType::Interval].contains(ty)
            {
                let error = Error::new(Code::TypeMismatch, format!("cannot partition by {name:?}, which is {ty}"));
                return Err(error.with_hint("cast it to VARCHAR"));
            }
            keys.push((at, query.output[at].field()));
        }
        let is_stored = |at: &usize| layout.stores_partition_columns || keys.iter().all(|(key, _)| key != at);
        let stored: Vec<_> = (0..query.output.len()).filter(is_stored).collect();
        if stored.is_empty() {
            let error = invalid("no column would be left for the files to hold");
            return Err(error.with_hint("partition by fewer columns, or set `writePartitionColumns`"));
        }
        Ok(Self { keys, stored })
    }

    pub fn sorted(&self, query: Query) -> Query {
        if self.keys.is_empty() {
            return query;
        }
        let keys = self.keys.iter().map(|(at, _)| SortKey::ascending(query.output[*at].expr())).collect();
        Query { plan: query.plan.sort(keys), ..query }
    }

    pub fn stored_fields(&self, query: &Query) -> Vec<Field> {
        self.stored.iter().map(|&at| query.output[at].field()).collect()
    }

    /// The key of the row at `start`, and the rows from there on that have it.
    pub fn run_at(&self, batch: &Batch, start: usize) -> (Vec<Value>, Range<usize>) {
        let key = |row: usize| self.keys.iter().map(|(at, _)| batch.columns[*at].value(row)).collect::<Vec<_>>();
        let (own, mut last, mut end) = (key(start), start, batch.rows);
        while end - last > 1 {
            let middle = last.midpoint(end);
            *(if key(middle) == own { &mut last } else { &mut end }) = middle;
        }
        (own, start..end)
    }

    /// A folder for each value of a key. Those that it lacks are null.
    pub fn folders(&self, key: &[Value]) -> Result<String> {
        let values = key.iter().chain(std::iter::repeat(&Value::Null));
        self.keys.iter().zip(values).map(|((_, field), value)| Ok(partition_folder(field, value)? + "/")).collect()
    }
}

/// A name in another case will do, if none is exact.
pub fn column_named<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    let exact = names.clone().position(|own| own == name);
    exact.or_else(|| names.clone().position(|own| own.eq_ignore_ascii_case(name))).ok_or_else(|| {
        Error::new(Code::UnknownColumn, format!("there is no column {name:?} to write")).with_nearest(name, names)
    })
}
