//! `functions()`: the reference of all functions, as a table.

use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::{Reference, function_names, reference, window_function_names};
use dunnart_vector::DataType::{Boolean, List, Text};
use dunnart_vector::{BlockReader, Budget, Field, Pending, Result, Rows, Table, Value, Vector};

use super::{Arguments, wrong_arguments};

type Detail = fn(&Reference) -> Value;

#[derive(Clone, Debug)]
struct Functions {
    fields: Vec<Field>,
    columns: Vec<Vector>,
}

/// A name of the registry that has no entry gets a row of nulls.
pub(super) fn table(args: Arguments) -> Result<Arc<dyn Table>> {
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
    Ok(Arc::new(Functions { fields, columns }))
}

impl Table for Functions {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn block_count(&self) -> usize {
        1
    }

    fn block_rows(&self, _block: usize) -> usize {
        self.columns[0].len()
    }

    fn open<'a>(&'a self, _: &'a [usize], _: &'a [usize], _: &'a Budget) -> Pending<'a, Box<dyn BlockReader>> {
        Box::pin(async { Ok(Box::new(self.clone()) as _) })
    }
}

impl BlockReader for Functions {
    fn read(&mut self, _block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        Ok(self.columns[column].slice(range).select(rows))
    }
}
