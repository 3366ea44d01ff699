//! Statements that move rows: `INSERT` and `COPY`.

use dunnart_expr::Expr;
use dunnart_vector::{DataType, Error, Field, Result};
use sqlparser::ast;

use super::Binder;
use super::relation::{Relation, unknown_column};
use super::statement::listed_twice;
use crate::copy::Load;
use crate::parse::{Sql, locate, names, simple_name};
use crate::refuse::{invalid, take_apart, unsupported};
use crate::{Entry, FileTarget, Statement, TableName};

impl<'a> Binder<'a> {
    pub fn insert(&mut self, insert: &'a ast::Insert) -> Result<Statement> {
        take_apart! {
            insert => ast::Insert { table, columns, source, insert_token: _, into: _ }
            refusing optimizer_hints, or as "INSERT OR", ignore, table_alias, by_name, overwrite, assignments,
                partitioned, after_columns, overriding, has_table_keyword as "INSERT INTO TABLE", on as "ON CONFLICT",
                returning, output, replace_into, priority, insert_alias, settings, format_clause,
                multi_table_insert_type, multi_table_into_clauses, multi_table_when_clauses, multi_table_else_clause
        }
        let ast::TableObject::TableName(name) = table else { return Err(unsupported(format!("INSERT INTO {table}"))) };
        let source = source.as_ref().ok_or_else(|| unsupported("DEFAULT VALUES"))?;
        self.insertion("INSERT", name, columns, |binder, types| binder.query_into(source, Some(types)))
    }

    pub fn load(&mut self, load: &Load) -> Result<Statement> {
        self.insertion("COPY", &load.table, &load.columns, |binder, _| {
            binder.files(&load.source(binder.catalog).ok_or_else(|| Error::internal("the table of COPY has gone"))?)
        })
    }

    pub fn unload(&mut self, sql: &'a Sql, target: &FileTarget) -> Result<Statement> {
        let relation = self.sql_query(sql)?;
        Ok(Statement::Copy { query: self.finish(relation)?, target: target.clone() })
    }

    /// `rows` is told the types that its columns will be cast to.
    fn insertion(
        &mut self,
        verb: &str,
        name: &ast::ObjectName,
        columns: &[ast::ObjectName],
        rows: impl FnOnce(&mut Self, &[DataType]) -> Result<Relation>,
    ) -> Result<Statement> {
        let target = TableName::of(name)?.to_string();
        let Entry::Table(table) = self.find_entry(&target).map_err(|error| locate(error, name))? else {
            return Err(locate(
                invalid(format!("cannot insert into {target:?}: it is a view or a registered stream")),
                name,
            ));
        };
        let fields = table.fields();
        let targets = insert_targets(fields, columns)?;
        let types: Vec<DataType> = targets.iter().map(|&target| fields[target].ty.clone()).collect();
        let (plan, given) = rows(self, &types)?.into_parts();
        if given.len() != targets.len() {
            return Err(invalid(format!(
                "{verb} is given {} columns, where {} are needed",
                given.len(),
                targets.len()
            )));
        }
        let mut row: Vec<_> = fields.iter().map(|field| (field.name.clone(), Expr::null(field.ty.clone()))).collect();
        for (column, target) in given.iter().zip(targets) {
            row[target].1 = column.expr().cast(&fields[target].ty)?;
        }
        let (plan, columns) = self.project(plan, row);
        Ok(Statement::Insert { table: target, query: self.finish(Relation::new(plan, columns))? })
    }
}

/// The position in the table of each column that `INSERT` is given.
pub fn insert_targets(fields: &[Field], listed: &[ast::ObjectName]) -> Result<Vec<usize>> {
    if listed.is_empty() {
        return Ok((0..fields.len()).collect());
    }
    let mut targets = Vec::new();
    for name in listed {
        let name = simple_name(name)?;
        let target = fields.iter().position(|field| names(name, &field.name));
        let target = target.ok_or_else(|| unknown_column(name, fields.iter().map(|field| &*field.name)))?;
        if targets.contains(&target) {
            return Err(listed_twice(name));
        }
        targets.push(target);
    }
    Ok(targets)
}
