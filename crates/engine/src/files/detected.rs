//! What was detected in a text file, as a table.

use std::sync::Arc;

use dunnart_vector::DataType::{self, List, Struct, Text};
use dunnart_vector::{Batch, Budget, Field, Result, Table, Value, Vector};

use crate::import::GivenTable;

type Cell = (DataType, Value);

pub(super) fn text(text: Option<&str>) -> Cell {
    (Text, text.map_or(Value::Null, Value::text))
}

/// One row, whose columns are named after the options that would set them.
pub(super) fn table(mut row: Vec<(&str, Cell)>, columns: &[Field], budget: &Budget) -> Result<Arc<dyn Table>> {
    let column = |field: &Field| Value::Struct([Value::text(&field.name), Value::text(&field.ty.to_string())].into());
    let column_type = Struct([Field::new("name", Text), Field::new("type", Text)].into());
    row.push(("columns", (List(Arc::new(column_type)), Value::List(columns.iter().map(column).collect()))));
    let vectors = row.iter().map(|(_, (ty, value))| Vector::from_values(ty, std::slice::from_ref(value)));
    let batch = Batch::new(vectors.collect::<Result<_>>()?, 1);
    let fields = row.into_iter().map(|(name, (ty, _))| Field::new(name, ty)).collect();
    Ok(Arc::new(GivenTable::new(fields, &[batch], budget)?))
}
