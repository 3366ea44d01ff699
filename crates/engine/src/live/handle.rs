//! What the host holds of a live table, and the rows that it feeds to one.

use dunnart_expr::Clock;
use dunnart_live::{Feed, Kind, Partitioned, Table};
use dunnart_vector::{Batch, Code, Error, Field, Result, Value};

use crate::Imported;

/// A table lives as long as a handle on it, or on a table that derives from it. Cheap to clone.
#[derive(Clone)]
pub struct Handle {
    pub(super) table: Table,
    /// The partitioned table whose constituents the rows name, if they do.
    pub(super) partitioned: Option<Partitioned>,
    pub(super) inlet: Option<Inlet>,
}

#[derive(Clone)]
pub(super) struct Inlet {
    pub feed: Feed,
    /// The columns by which rows are deleted.
    pub keys: Vec<Field>,
    /// In whose zone text is read as instants.
    pub clock: Clock,
}

pub struct Partitioning {
    pub key_columns: Vec<String>,
    pub constituent_column: String,
    pub constituent_fields: Vec<Field>,
    pub constituent_kind: Kind,
    pub has_unique_keys: bool,
}

impl From<Table> for Handle {
    fn from(table: Table) -> Self {
        Self { table, partitioned: None, inlet: None }
    }
}

impl From<Partitioned> for Handle {
    fn from(partitioned: Partitioned) -> Self {
        Self { table: partitioned.table().clone(), partitioned: Some(partitioned), inlet: None }
    }
}

impl Handle {
    pub fn fields(&self) -> &[Field] {
        self.table.fields()
    }

    pub fn kind(&self) -> Kind {
        self.table.kind()
    }

    pub fn partitioning(&self) -> Option<Partitioning> {
        let partitioned = self.partitioned.as_ref()?;
        let name = |&at: &usize| partitioned.table().fields()[at].name.to_string();
        Some(Partitioning {
            key_columns: partitioned.key_columns().iter().map(name).collect(),
            constituent_column: name(&partitioned.constituent_column()),
            constituent_fields: partitioned.constituent_fields().to_vec(),
            constituent_kind: partitioned.stand_in().kind(),
            has_unique_keys: partitioned.has_unique_keys(),
        })
    }

    /// Queues all of `rows` for one cycle, or none of them.
    pub fn add(&self, rows: Imported) -> Result<()> {
        let Inlet { feed, clock, .. } = self.inlet()?;
        whole(rows, feed.table().fields(), *clock)?.map_or(Ok(()), |rows| feed.add(rows))
    }

    pub fn delete(&self, keys: Imported) -> Result<()> {
        let Inlet { feed, keys: fields, clock } = self.inlet()?;
        whole(keys, fields, *clock)?.map_or(Ok(()), |keys| feed.delete(keys))
    }

    pub fn fail(&self, error: Error) -> Result<()> {
        self.inlet().map(|inlet| inlet.feed.fail(error))
    }

    pub fn queued_rows(&self) -> usize {
        self.inlet.as_ref().map_or(0, |inlet| inlet.feed.queued_rows())
    }

    pub(super) fn as_partitioned(&self) -> Result<&Partitioned> {
        self.partitioned.as_ref().ok_or_else(|| {
            Error::new(Code::InvalidArgument, "the table has no column of tables")
                .with_hint("derive it from the `table` of a partitioned table")
        })
    }

    fn inlet(&self) -> Result<&Inlet> {
        self.inlet.as_ref().ok_or_else(|| Error::internal("the table takes no rows"))
    }
}

fn whole(rows: Imported, fields: &[Field], clock: Clock) -> Result<Option<Batch>> {
    let (_, mut batches) = clock.govern(|| rows.conformed(Some(fields)))?;
    if batches.len() > 1 { Batch::concat(&batches).map(Some) } else { Ok(batches.pop()) }
}

/// The values of `rows` in the types of `fields`, a row after another.
pub(super) fn values(rows: Imported, fields: &[Field], clock: Clock) -> Result<Vec<Value>> {
    let Some(Batch { columns, rows, .. }) = whole(rows, fields, clock)? else { return Ok(Vec::new()) };
    Ok((0..rows).flat_map(|row| columns.iter().map(move |column| column.value(row))).collect())
}

pub(super) fn position(fields: &[Field], name: &str) -> Result<usize> {
    fields.iter().position(|field| *field.name == *name).ok_or_else(|| {
        Error::new(Code::UnknownColumn, format!("unknown column {name:?}"))
            .with_nearest(name, fields.iter().map(|field| &*field.name))
    })
}

pub(super) fn positions(fields: &[Field], names: &[String]) -> Result<Vec<usize>> {
    names.iter().map(|name| position(fields, name)).collect()
}

pub(super) fn picked(fields: &[Field], positions: &[usize]) -> Vec<Field> {
    positions.iter().map(|&at| fields[at].clone()).collect()
}

pub(super) fn tables<'h>(handles: impl IntoIterator<Item = &'h Handle>) -> Vec<Table> {
    handles.into_iter().map(|handle| handle.table.clone()).collect()
}
