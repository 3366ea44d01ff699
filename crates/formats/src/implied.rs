//! Columns that files do not hold, but that follow from their paths: Hive partitions, and the file's own name.

use std::collections::BTreeSet;
use std::path::Path;

use dunnart_vector::{Code, DataType, Error, Field, Result, Statistics, Value, Vector};

use crate::partition::partition_columns;
use crate::store::uncompressed_name;

/// Which columns to take from the paths of files.
#[derive(Clone, Debug)]
pub struct PathColumns {
    pub partitions: bool,
    /// A column for the name of each row's file, less its folder and extension.
    pub name: Option<String>,
    /// A column for its whole path.
    pub path: Option<String>,
}

impl Default for PathColumns {
    fn default() -> Self {
        Self { partitions: true, name: None, path: None }
    }
}

/// They come after the table's stored columns.
#[derive(Clone, Default)]
pub struct Implied {
    first: usize,
    /// With a value for each file.
    columns: Vec<(Field, Vec<Value>)>,
}

impl Implied {
    /// `holds` says whether a file has one of the `stored` columns.
    pub fn new(
        wanted: &PathColumns,
        stored: &[Field],
        paths: &[&str],
        holds: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Self> {
        let mut implied = Self { first: stored.len(), columns: Vec::new() };
        let partitions = if wanted.partitions { partition_columns(paths.iter().copied()) } else { Vec::new() };
        for (field, values) in partitions {
            // Some writers store the column in the files as well, and there it has its true type.
            let Some(column) = stored.iter().position(|own| own.name.eq_ignore_ascii_case(&field.name)) else {
                implied.columns.push((field, values));
                continue;
            };
            if let Some(file) = (0..paths.len()).find(|&file| !holds(file, column) && !values[file].is_null()) {
                let (name, path) = (field.name, paths[file]);
                let message = format!("column {name:?} is in a folder name of {path:?}, but stored in other files");
                return Err(Error::new(Code::TypeMismatch, message)
                    .with_hint("read the files separately")
                    .in_file(path));
            }
        }
        let stem =
            |path: &str| uncompressed_name(Path::new(path)).file_stem().unwrap_or_default().to_string_lossy().into();
        for (name, text) in [(&wanted.name, stem as fn(&str) -> String), (&wanted.path, str::to_owned)] {
            let Some(name) = name else { continue };
            if stored.iter().chain(implied.fields()).any(|field| field.name.eq_ignore_ascii_case(name)) {
                let error = Error::new(Code::InvalidArgument, format!("the files already have a column {name:?}"));
                return Err(error.with_hint("choose another `nameColumn`"));
            }
            let values = paths.iter().map(|path| Value::text(&text(path))).collect();
            implied.columns.push((Field::new(name.as_str(), DataType::Text), values));
        }
        Ok(implied)
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.columns.iter().map(|(field, _)| field)
    }

    /// This and the others give `None` for a stored column.
    pub fn value(&self, file: usize, column: usize) -> Option<&Value> {
        self.column(column).map(|(_, values)| &values[file])
    }

    pub fn vector(&self, file: usize, column: usize, len: usize) -> Option<Result<Vector>> {
        self.column(column).map(|(field, values)| Vector::constant(&field.ty, &values[file], len))
    }

    pub fn statistics(&self, column: usize) -> Option<Statistics> {
        let values: BTreeSet<&Value> = self.column(column)?.1.iter().collect();
        let (distinct, never_null) = (Some(values.len().max(1) as f64), !values.contains(&Value::Null));
        Some(Statistics { distinct, never_null, ..Statistics::default() })
    }

    fn column(&self, column: usize) -> Option<&(Field, Vec<Value>)> {
        self.columns.get(column.checked_sub(self.first)?)
    }
}
