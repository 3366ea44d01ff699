//! The leaves of a plan: tables, files, series and rows of values.

use std::collections::HashSet;
use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_plan::{Column, Scan};
use dunnart_vector::{DataType, Error, Result, Value};

use super::block::{Block, Scope};
use super::select::Output;
use super::{Dialect, Origin, RemoteTable, Writer};
use crate::{FileFormat, FileSource};

impl Writer<'_> {
    pub(super) fn scan(&mut self, scan: &Scan) -> Result<Block> {
        let origin = scan.columns.first().and_then(|(column, _)| self.outline.origins.get(&column.id));
        let (from, source) = match origin {
            Some(Origin::Remote(RemoteTable { query: Some(query), .. })) => self.aliased(format!("(\n{query}\n)")),
            Some(Origin::Remote(table)) => self.table(table.parts())?,
            Some(Origin::Series { args, includes_end }) => return self.series(args, *includes_end, &scan.columns[0].0),
            _ if self.target.remote => return Err(self.dialect.not_there(&scan.name)),
            Some(Origin::Local(parts)) => self.table(parts)?,
            Some(Origin::Files(files)) => self.files(files).map(|sql| self.aliased(sql))?,
            None => return Err(self.unnamed(&scan.name)),
        };
        let star: Vec<_> = scan.table.fields().iter().map(|field| field.name.clone()).collect();
        let mut seen = HashSet::new();
        if let Some(twin) =
            star.iter().find(|name| self.dialect != Dialect::Postgres && !seen.insert(name.to_lowercase()))
        {
            return Err(self
                .dialect
                .refusal(format!("a table with the column {twin:?}, and the same in another case,")));
        }
        Ok(Block::reading(from, &source, star.clone(), scan.columns.iter().map(|(column, at)| (column, &star[*at]))))
    }

    fn unnamed(&self, name: &str) -> Error {
        self.dialect.refusal(format!("the source {name:?}")).with_hint("register it, and it is written by that name")
    }

    /// An item of `FROM`, and the SQL that names it.
    fn aliased(&mut self, sql: String) -> (String, Arc<str>) {
        let alias = self.names.relations.numbered("t");
        (format!("{sql} AS {alias}"), alias)
    }

    fn table(&mut self, parts: &[String]) -> Result<(String, Arc<str>)> {
        let path = parts.iter().map(|part| self.dialect.name(part)).collect::<Result<Vec<_>>>()?.join(".");
        let name = parts.last().map_or("", String::as_str);
        Ok(match self.names.alias_of(name) {
            Some(alias) => {
                let alias = self.dialect.name(&alias)?;
                (format!("{path} AS {alias}"), alias.into())
            }
            None => (path, self.dialect.name(name)?.into()),
        })
    }

    /// Only Parquet states its own types. Another engine would guess those of text in its own way.
    fn files(&self, files: &FileSource) -> Result<String> {
        let is_plain = files.format == FileFormat::Parquet && files.options.is_empty() && files.feed.is_none();
        match (self.dialect, &files.paths[..]) {
            (Dialect::DuckDb, paths) if is_plain => {
                let paths = paths.iter().map(|path| self.dialect.text(path)).collect::<Result<Vec<_>>>()?;
                Ok(format!("read_parquet([{}])", paths.join(", ")))
            }
            (Dialect::Spark, [path]) if is_plain => Ok(format!("parquet.{}", self.dialect.name(path)?)),
            _ => Err(self.unnamed(&files.name())),
        }
    }

    fn series(&mut self, args: &[i128], includes_end: bool, column: &Column) -> Result<Block> {
        let (start, end, step) = match *args {
            [end] => (0, end, 1),
            [start, end] => (start, end, 1),
            [start, end, step, ..] => (start, end, step),
            [] => return self.values(std::slice::from_ref(column), &[]),
        };
        let is_inclusive = self.dialect == Dialect::Postgres;
        let end = end + step.signum() * (i128::from(includes_end) - i128::from(is_inclusive));
        let args = [start, end, step].map(|arg| self.dialect.literal(&Value::Int(arg), &DataType::Int64));
        let args = args.into_iter().collect::<Result<Vec<_>>>()?.join(", ");
        self.with_column_names(
            format!("{}({args})", if is_inclusive { "generate_series" } else { "range" }),
            std::slice::from_ref(column),
        )
    }

    fn with_column_names(&mut self, sql: String, columns: &[Column]) -> Result<Block> {
        let star: Vec<_> = Output::distinct(columns).into_iter().map(|output| output.name).collect();
        let (from, alias) = self.aliased(sql);
        Ok(Block::reading(
            format!("{from}({})", self.name_list(&star)?),
            &alias,
            star.clone(),
            columns.iter().zip(&star),
        ))
    }

    pub(super) fn name_list(&self, names: &[Arc<str>]) -> Result<String> {
        Ok(names.iter().map(|name| self.dialect.name(name)).collect::<Result<Vec<_>>>()?.join(", "))
    }

    pub(super) fn values(&mut self, columns: &[Column], rows: &[Vec<Expr>]) -> Result<Block> {
        if rows.len() <= 1 {
            let nulls = || columns.iter().map(|column| Expr::null(column.ty.clone())).collect();
            let row = columns.iter().cloned().zip(rows.first().cloned().unwrap_or_else(nulls));
            let filter = if rows.is_empty() { vec!["FALSE".to_owned()] } else { Vec::new() };
            return self.project(Block { filter, ..Block::default() }, &row.collect::<Vec<_>>());
        }
        let mut texts = Vec::new();
        for row in rows {
            texts.push(if row.is_empty() { "1".to_owned() } else { self.exprs(&Scope::default(), row)?.join(", ") });
        }
        // Spark's `VALUES` takes only what it can work out while planning.
        let sql = match self.dialect != Dialect::Spark || rows.iter().flatten().all(|it| it.as_literal().is_some()) {
            true => format!("(VALUES ({}))", texts.join("), (")),
            false => format!("(SELECT {})", texts.join(" UNION ALL SELECT ")),
        };
        let filler = [self.column("one", DataType::Int32)];
        self.with_column_names(sql, if columns.is_empty() { &filler } else { columns })
    }
}
