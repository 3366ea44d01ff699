//! Partitioned tables: a table of keys, with a column that holds the id of a constituent for each.
//!
//! The table of keys is an ordinary one, so filtering, sorting and pairing constituents are ordinary operations on it.
//! It is at least as high in the graph as its constituents, so whoever reads it finds them settled, new ones too.

mod checks;
mod deal;
mod merge;
mod partition;
mod recipe;
mod transform;

use std::sync::Arc;

use dunnart_vector::{Batch, Code, DataType, Error, Field, Ints, Pending, Result, Vector};

pub use self::checks::Checks;
pub(crate) use self::partition::Partitioning;
use crate::graph::Node;
use crate::operator::{Operator, Turn};
use crate::rows::{Rows, Update};
use crate::table::Shape;
use crate::{Graph, Kind, Table};

const CONSTITUENT_COLUMN: &str = "__CONSTITUENT__";

#[derive(Clone)]
pub struct Partitioned {
    table: Table,
    keys: Arc<[usize]>,
    column: usize,
    has_unique_keys: bool,
    likeness: Likeness,
}

/// What all constituents have in common.
#[derive(Clone)]
struct Likeness {
    fields: Arc<[Field]>,
    kind: Kind,
}

impl Likeness {
    fn of(table: &Table) -> Self {
        Self { fields: table.fields().into(), kind: table.kind() }
    }

    /// A constituent of this table of keys. Its ids are plain numbers, which a formula could have changed.
    fn find(&self, keys: &Table, id: u64) -> Result<Table> {
        let own = &keys.node.shape;
        let belongs = |node: &Arc<Node>| {
            let Shape { fields, kind, graph, height, .. } = &*node.shape;
            let settles_first = |graph: &Graph| own.graph.as_ref() == Some(graph) && *height <= own.height;
            **fields == *self.fields && self.kind.or(*kind) == self.kind && graph.as_ref().is_none_or(settles_first)
        };
        let node = Node::constituent(id).filter(belongs).ok_or_else(|| {
            Error::new(Code::InvalidArgument, "a table of keys names a table that is not among its constituents")
                .with_hint("leave the constituent column as it is")
        })?;
        let owner = node.shape.graph.as_ref().map(|_| Arc::new(keys.clone()));
        Ok(Table { node, _owner: owner })
    }
}

impl Partitioned {
    /// With no keys, and these constituents for good.
    pub fn from_tables(tables: &[Table]) -> Result<Self> {
        let Some(first) = tables.first() else {
            return Err(Error::new(Code::InvalidArgument, "at least one table is needed"));
        };
        if let Some((at, other)) = tables.iter().enumerate().find(|(_, table)| table.fields() != first.fields()) {
            let [first, other] = [first, other].map(|table| listed(table.fields()));
            let message = format!(
                "the tables must have the same columns, but table 1 has ({first}) and table {} has ({other})",
                at + 1
            );
            return Err(Error::new(Code::TypeMismatch, message));
        }
        let shape = Shape::above(tables, vec![constituent_field()], Kind::Static)?;
        let table =
            Table::new(Shape { holds_tables: true, ..shape }.run_by(|_| Listing(Arc::default())), tables.to_vec());
        let kind = tables.iter().map(Table::kind).fold(first.kind(), Kind::or);
        Ok(Self {
            table,
            keys: Arc::default(),
            column: 0,
            has_unique_keys: false,
            likeness: Likeness { kind, ..Likeness::of(first) },
        })
    }

    /// The constituents of a table that was derived from [this one's](Self::table), and has their ids in `column`.
    pub fn rewrap(&self, table: Table, keys: Vec<usize>, column: usize, unique_keys: bool) -> Result<Self> {
        let Field { name, ty } = &table.fields()[column];
        if *ty != DataType::Int64 {
            return Err(Error::new(Code::TypeMismatch, format!("the column {name:?} does not hold tables")));
        }
        Ok(Self { table, keys: keys.into(), column, has_unique_keys: unique_keys, ..self.clone() })
    }

    /// The table of keys. Its constituent column holds each one's [`Table::id`].
    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn key_columns(&self) -> &[usize] {
        &self.keys
    }

    pub fn constituent_column(&self) -> usize {
        self.column
    }

    pub fn constituent_fields(&self) -> &[Field] {
        &self.likeness.fields
    }

    pub fn has_unique_keys(&self) -> bool {
        self.has_unique_keys
    }

    pub(crate) fn constituent(&self, id: u64) -> Result<Table> {
        self.likeness.find(&self.table, id)
    }

    /// The distinct keys.
    pub fn keys(&self) -> Result<Table> {
        if self.has_unique_keys {
            self.table.project(self.keys.to_vec())
        } else {
            self.table.aggregate(&self.keys, &[])
        }
    }
}

fn constituent_field() -> Field {
    Field::new(CONSTITUENT_COLUMN, DataType::Int64)
}

fn listed(fields: &[Field]) -> String {
    fields.iter().map(|field| format!("{} {}", field.name, field.ty)).collect::<Vec<_>>().join(", ")
}

fn id_column<'a>(constituents: impl IntoIterator<Item = &'a Arc<Node>>) -> Vector {
    Ints::narrow(constituents.into_iter().map(|node| node.enrol() as i64).collect::<Vec<_>>()).into()
}

/// Those of a constituent column.
pub(crate) fn ids(column: &Vector) -> Result<Vec<u64>> {
    if column.validity().is_some() {
        return Err(Error::new(Code::InvalidArgument, "a constituent cannot be null"));
    }
    Ok(column.ints().to::<i64>().iter().map(|&id| id as u64).collect())
}

/// Lists its parents, and holds them.
struct Listing(Arc<[Table]>);

impl Operator for Listing {
    fn turn<'a>(&'a mut self, turn: &'a Turn) -> Pending<'a, Update> {
        Box::pin(async move {
            if !turn.is_first {
                return Ok(Update::default());
            }
            self.0 = turn.parents.into();
            let ids = id_column(self.0.iter().map(|table| &table.node));
            Ok(Update::adding(Rows::numbered(0, Batch::new(vec![ids], self.0.len()))))
        })
    }
}
