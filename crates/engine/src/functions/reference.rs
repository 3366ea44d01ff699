//! `functions()`: the reference of all functions, as a table.

use std::sync::Arc;

use dunnart_expr::{Reference, function_names, reference, window_function_names};
use dunnart_vector::DataType::{Boolean, List, Text};
use dunnart_vector::{Batch, Budget, Field, Result, Table, Value, Vector};

use super::{Arguments, wrong_arguments};
use crate::import::GivenTable;

type Detail = fn(&Reference) -> Value;

/// A name of the registry that has no entry gets a row of nulls.
pub(super) fn table(args: Arguments, budget: &Budget) -> Result<Arc<dyn Table>> {
    if !args.is_empty() {
        return Err(wrong_arguments("functions", args, "write functions()"));
    }
    let has_entry = |name: &&str| reference().iter().any(|entry| entry.name == *name || entry.aliases.contains(name));
    let mut names: Vec<&str> = reference().iter().map(|entry| entry.name).collect();
    names.extend(function_names().into_iter().chain(window_function_names()).filter(|name| !has_entry(name)));
    let details: [(_, _, Detail); 8] = [
        ("aliases", List(Text.into()), |entry| Value::List(entry.aliases.iter().copied().map(Value::text).collect())),
        ("family", Text, |entry| Value::text(entry.family)),
        ("usage", Text, |entry| Value::text(entry.usage)),
        ("description", Text, |entry| Value::text(entry.description)),
        ("example", Text, |entry| Value::text(entry.example)),
        ("result", Text, |entry| Value::text(entry.result)),
        ("as_in_duckdb", Boolean, |entry| Value::Bool(entry.as_in_duckdb)),
        ("family_notes", Text, |entry| Value::text(&entry.introduction)),
    ];
    let mut fields = vec![Field::new("name", Text)];
    let mut columns = vec![Vector::from_values(&Text, &names.iter().copied().map(Value::text).collect::<Vec<_>>())?];
    for (name, ty, detail) in details {
        let values: Vec<_> = (0..names.len()).map(|row| reference().get(row).map_or(Value::Null, detail)).collect();
        columns.push(Vector::from_values(&ty, &values)?);
        fields.push(Field::new(name, ty));
    }
    Ok(Arc::new(GivenTable::new(fields, &[Batch::new(columns, names.len())], budget)?))
}
