//! Whole queries, their CTEs, and `VALUES`.

use dunnart_expr::{Expr, common_type};
use dunnart_plan::{Column, Plan};
use dunnart_vector::{DataType, Result};
use sqlparser::ast;

use super::Binder;
use super::attachment::{Attachment, attach};
use super::block::{Block, Item};
use super::relation::Relation;
use super::scope::Clause;
use crate::literal;
use crate::parse::{as_path, locate, locate_at, names};
use crate::refuse::{invalid, take_apart, unsupported};

/// Refuses the clauses of other dialects.
pub fn check_clauses(query: &ast::Query) -> Result<()> {
    take_apart! {
        query => ast::Query { with: _, body: _, order_by: _, limit_clause: _, fetch: _ }
        refusing locks as "FOR UPDATE", for_clause, settings, format_clause, pipe_operators
    }
    Ok(())
}

impl<'a> Binder<'a> {
    pub fn query(&mut self, query: &'a ast::Query) -> Result<Relation> {
        self.query_into(query, None)
    }

    /// If `query` is a list of `VALUES` to insert, each value is cast straight to its own of the `types`.
    pub fn query_into(&mut self, query: &'a ast::Query, types: Option<&[DataType]>) -> Result<Relation> {
        check_clauses(query)?;
        let ast::Query { with, body, order_by, limit_clause, fetch, .. } = query;
        self.nested(|binder| {
            let outer_ctes = binder.ctes.len();
            if let Some(with) = with {
                binder.define(with)?;
            }
            let relation = match &**body {
                ast::SetExpr::Select(select) => binder.select(select, order_by.as_ref())?,
                body => {
                    let relation = binder.body(body, types)?;
                    let items = Item::all(&relation.columns);
                    binder.block(relation, Block { items, order_by: order_by.as_ref(), ..Block::default() })?
                }
            };
            let plan = binder.limit(relation.plan, limit_clause.as_ref(), fetch.as_ref())?;
            binder.ctes.truncate(outer_ctes);
            Ok(Relation { plan, columns: relation.columns })
        })
    }

    pub fn body(&mut self, body: &'a ast::SetExpr, types: Option<&[DataType]>) -> Result<Relation> {
        match body {
            ast::SetExpr::Select(select) => self.select(select, None),
            ast::SetExpr::Query(query) => self.query(query),
            ast::SetExpr::SetOperation { left, op, set_quantifier, right } => {
                self.nested(|binder| binder.set_operation(left, *op, *set_quantifier, right))
            }
            ast::SetExpr::Values(values) => self.values(values, types),
            ast::SetExpr::Table(_) => Err(unsupported("TABLE as a query")),
            ast::SetExpr::Insert(_) | ast::SetExpr::Update(_) | ast::SetExpr::Delete(_) | ast::SetExpr::Merge(_) => {
                Err(unsupported("a statement within a query"))
            }
        }
    }

    fn values(&mut self, values: &'a ast::Values, types: Option<&[DataType]>) -> Result<Relation> {
        let ast::Values { rows: syntax, explicit_row: _, value_keyword: _ } = values;
        let width = types.map_or_else(|| syntax.first().map_or(0, |row| row.content.len()), <[DataType]>::len);
        let (mut rows, mut attachments) = (Vec::new(), Vec::new());
        for ast::Parens { content, opening_token, .. } in syntax {
            if content.len() != width {
                let error = invalid(format!("a row of VALUES has {} values, where {width} are needed", content.len()));
                return Err(locate_at(error, opening_token.0.span.start));
            }
            let (row, frame) = self.within(Vec::new(), Clause::Rows("VALUES"), |binder| {
                let cells = content.iter().enumerate();
                cells
                    .map(|(index, cell)| binder.cell(cell, types.map(|types| &types[index])))
                    .collect::<Result<Vec<_>>>()
            })?;
            rows.push(row);
            attachments.push(frame.attachments);
        }
        let mut columns = Vec::new();
        for index in 0..width {
            let ty = common_type(&rows.iter().map(|row| &row[index]).collect::<Vec<_>>())?;
            columns.push(self.column(format!("col{index}"), ty));
        }
        let typed =
            |row: Vec<Expr>| row.into_iter().zip(&columns).map(|(cell, column)| cell.cast(&column.ty)).collect();
        let rows: Vec<Vec<Expr>> = rows.into_iter().map(typed).collect::<Result<_>>()?;
        let plan = if rows.iter().flatten().all(|cell| cell.columns().next().is_none()) {
            Plan::Values { columns: columns.clone(), rows }
        } else {
            self.row_by_row(rows, attachments, &columns)
        };
        Ok(Relation::new(plan, columns))
    }

    fn cell(&mut self, syntax: &'a ast::Expr, inserted_as: Option<&DataType>) -> Result<Expr> {
        let Some(ty) = inserted_as else { return self.expr(syntax) };
        // No column has a default other than null.
        let is_default =
            matches!(as_path(syntax), Some([word]) if word.quote_style.is_none() && names(word, "default"));
        let value = if is_default { literal::null() } else { self.expr(syntax)? };
        value.cast(ty).map_err(|error| locate(error, syntax))
    }

    /// `VALUES` that read subqueries or outer columns, as a union of one projection per row.
    fn row_by_row(&mut self, rows: Vec<Vec<Expr>>, attachments: Vec<Vec<Attachment>>, columns: &[Column]) -> Plan {
        let inputs = rows.into_iter().zip(attachments).map(|(row, attachments)| {
            let cells = columns.iter().map(|column| column.name.clone()).zip(row).collect();
            let (plan, cells) = self.project(attach(Plan::one_row(), attachments), cells);
            (plan, cells.iter().map(|cell| cell.id).collect())
        });
        Plan::Union { inputs: inputs.collect(), columns: columns.to_vec() }
    }
}
