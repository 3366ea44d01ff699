//! `DESCRIBE`, `SUMMARIZE` and `SHOW TABLES`.

use dunnart_expr::Expr;
use dunnart_plan::Plan;
use dunnart_vector::{DataType, Result};
use sqlparser::ast;

use super::Binder;
use super::relation::{Named, Relation};
use crate::name::{DEFAULT_SCHEMA, TableName};
use crate::parse::{locate, simple_name};
use crate::refuse::unsupported;
use crate::{literal, unknown_schema};

impl Binder<'_> {
    fn texts(&mut self, names: &[&str], rows: Vec<Vec<Expr>>) -> Relation {
        let columns: Vec<_> = names.iter().map(|&name| self.column(name, DataType::Text)).collect();
        Relation::new(Plan::Values { columns: columns.clone(), rows }, columns)
    }

    /// A row for each column of `input`, which is not run.
    pub fn description(&mut self, input: Relation) -> Relation {
        let required = match &input.plan {
            Plan::Scan(scan) => {
                let positions = self.catalog.required_columns(&scan.name);
                scan.columns.iter().filter(|(_, at)| positions.contains(at)).map(|(column, _)| column.id).collect()
            }
            _ => Vec::new(),
        };
        let row = |Named { column, .. }: &Named| {
            let takes_null = if required.contains(&column.id) { "NO" } else { "YES" };
            let known = [&column.name, column.ty.to_string().as_str(), takes_null].map(literal::text);
            known.into_iter().chain(std::iter::repeat_n(Expr::null(DataType::Text), 3)).collect()
        };
        let rows = input.columns.iter().filter(|named| !named.hidden).map(row).collect();
        self.texts(&["column_name", "column_type", "null", "key", "default", "extra"], rows)
    }

    /// `from` is empty, or has the schema in the place of a table.
    pub fn tables(&mut self, from: &[ast::TableWithJoins]) -> Result<Relation> {
        let schema = match from {
            [] => DEFAULT_SCHEMA,
            [
                ast::TableWithJoins { relation: ast::TableFactor::Table { name, args: None, alias: None, .. }, joins },
            ] if joins.is_empty() => {
                let schema = &simple_name(name)?.value;
                if !self.catalog.has_schema(schema) {
                    return Err(locate(unknown_schema(schema), name));
                }
                schema
            }
            _ => return Err(unsupported("SHOW TABLES from anything but a schema")),
        };
        let all = self.catalog.names().iter().map(|name| TableName::parse(name)).collect::<Result<Vec<_>>>()?;
        let rows = all.iter().filter(|table| table.is_in(schema)).map(|table| vec![literal::text(&table.name)]);
        Ok(self.texts(&["name"], rows.collect()))
    }

    /// A row of statistics for each column, from one pass over `input`.
    pub fn summarized(&mut self, input: Relation) -> Result<Relation> {
        let (mut aggregates, mut rows) = (Vec::new(), Vec::new());
        let (input, columns) = input.into_parts();
        let count = self.summary("count", Vec::new(), &mut aggregates)?;
        for column in columns {
            let mut of = |name, rest: Option<Expr>| {
                self.summary(name, [column.expr()].into_iter().chain(rest).collect(), &mut aggregates)
            };
            let mut row = vec![
                ("column_name".into(), literal::text(&column.name)),
                ("column_type".into(), literal::text(&column.ty.to_string())),
                ("min".into(), of("min", None)?.cast(&DataType::Text)?),
                ("max".into(), of("max", None)?.cast(&DataType::Text)?),
                ("approx_unique".into(), of("approx_count_distinct", None)?),
            ];
            let quartiles = [("q25", "0.25"), ("q50", "0.5"), ("q75", "0.75")];
            let quartiles = quartiles.map(|(title, fraction)| (title, "approx_quantile", Some(fraction)));
            for (title, name, fraction) in
                [("avg", "avg", None), ("std", "stddev_samp", None)].into_iter().chain(quartiles)
            {
                let fraction = fraction.map(literal::number).transpose()?;
                let value = if column.ty.is_numeric() { of(name, fraction)? } else { literal::null() };
                row.push((title.into(), value.cast(&DataType::Text)?));
            }
            let nulls = Expr::call("-", vec![count.clone(), of("count", None)?])?;
            let some = Expr::call("nullif", vec![count.clone(), literal::integer(0)])?;
            let percentage = Expr::call("*", vec![Expr::call("/", vec![nulls, some])?, literal::integer(100)])?;
            row.push(("count".into(), count.clone()));
            row.push(("null_percentage".into(), percentage.cast(&DataType::Decimal { precision: 9, scale: 2 })?));
            rows.push(row);
        }
        self.summary_rows(input, aggregates, rows)
    }
}
