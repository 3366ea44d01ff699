//! The files of `COPY`: those that a query is written to, and those that a table is filled from.

use dunnart_expr::Expr;
use dunnart_vector::{Code, DataType, Error, Field, Result, Storage};
use serde::Deserialize;
use serde_json::Value as Json;
use sqlparser::ast;

use crate::bind::insert_targets;
use crate::parse::{Files, locate, locate_at};
use crate::readers::constant;
use crate::{Catalog, Entry, FileFormat, FileSource, TableName, wire};

/// A file or a folder to write.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileTarget {
    pub format: FileFormat,
    pub path: String,
    /// As the user wrote them. Whoever writes the format checks them.
    pub options: Vec<(String, Json)>,
}

impl FileTarget {
    pub fn from_json(json: &str) -> Result<Self> {
        wire::parse(json, "the target of a write is malformed")
    }

    /// With no `FORMAT` and no known extension it is CSV, as in DuckDB.
    pub(crate) fn of(files: &Files, params: &[Expr]) -> Result<Self> {
        let invalid = |message: String| Error::new(Code::InvalidArgument, message);
        let Json::String(path) = constant(&files.path, params).map_err(|error| locate(error, &*files.path))? else {
            return Err(locate(invalid("the path of COPY must be text".into()), &*files.path));
        };
        let (mut format, mut options) = (FileFormat::of_path(&path), Vec::new());
        for (name, value) in &files.options {
            let here = |error| locate_at(error, name.span.start);
            let value = constant(value, params).map_err(here)?;
            if !name.value.eq_ignore_ascii_case("format") {
                options.push((name.value.to_lowercase(), value));
                continue;
            }
            let named = value.as_str().and_then(|name| FileFormat::of_path(&format!(".{name}")));
            let unknown = || here(invalid(format!("FORMAT must be parquet, csv, json or arrow, not {value}")));
            format = Some(named.ok_or_else(unknown)?);
        }
        Ok(Self { format: format.unwrap_or(FileFormat::Csv), path, options })
    }
}

/// `COPY table (columns) FROM 'path'`.
#[derive(Debug)]
pub struct Load {
    pub table: ast::ObjectName,
    pub columns: Vec<ast::ObjectName>,
    pub files: FileTarget,
}

impl Load {
    /// Text is read as the table's types, so that nothing is inferred and an error has its line. `None` if the table
    /// or a column is not there, which binding reports.
    pub fn source(&self, catalog: &dyn Catalog) -> Option<FileSource> {
        let Entry::Table(table) = catalog.entry(&TableName::of(&self.table).ok()?.to_string())? else { return None };
        let fields = insert_targets(table.fields(), &self.columns).ok()?.into_iter().map(|at| &table.fields()[at]);
        let FileTarget { format, path, mut options } = self.files.clone();
        match format {
            FileFormat::Csv => {
                let is_nested = |ty: &DataType| matches!(ty.storage(), Storage::List | Storage::Struct);
                let ty = |field: &Field| read_as(if is_nested(&field.ty) { &DataType::Text } else { &field.ty });
                options.push(("types".into(), fields.map(ty).collect()));
                options.iter_mut().filter(|(name, _)| name == "null").for_each(|(name, _)| *name = "nullstr".into());
            }
            FileFormat::Json => {
                // The layout is detected.
                options.retain(|(name, _)| name != "array");
                let column = |field: &Field| Json::from([field.name.to_string(), read_as(&field.ty)]);
                options.push(("columns".into(), fields.map(column).collect()));
            }
            _ => {}
        }
        // Columns go by position, which those of folders would upset.
        if !options.iter().any(|(name, _)| name == "hive_partitioning") {
            options.push(("hive_partitioning".into(), false.into()));
        }
        Some(FileSource { format, paths: vec![path], feed: None, options, sniffs: false })
    }
}

/// The type as SQL spells it, with text in place of what only a cast can read.
fn read_as(ty: &DataType) -> String {
    let member = |field: &Field| format!("{} {}", ast::Ident::with_quote('"', &*field.name), read_as(&field.ty));
    match ty {
        DataType::Null | DataType::Interval | DataType::Binary => DataType::Text.to_string(),
        DataType::List(element) => format!("{}[]", read_as(element)),
        DataType::Map(_, value) => format!("MAP(VARCHAR, {})", read_as(value)),
        DataType::Struct(fields) => format!("STRUCT({})", fields.iter().map(member).collect::<Vec<_>>().join(", ")),
        _ => ty.to_string(),
    }
}
