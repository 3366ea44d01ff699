//! What makes several rows of one: Spark's six generators and DuckDB's `unnest`.

use std::sync::Arc;

use dunnart_expr::{ColumnId, Expr};
use dunnart_plan::{Column, Explode, Plan};
use dunnart_vector::{Code, DataType, Error, Result};
use sqlparser::ast;

use super::Binder;
use crate::parse::{called, plain_arguments};
use crate::refuse::invalid;

#[derive(Clone, Copy)]
pub struct Generator {
    shape: Shape,
    /// Whether a null or empty list gives a row of nulls.
    pub outer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Elements,
    Positions,
    Fields,
}

impl Generator {
    /// `name` is in lower case.
    pub fn named(name: &str) -> Option<Self> {
        let inner = name.strip_suffix("_outer");
        let shape = match inner.unwrap_or(name) {
            "explode" => Shape::Elements,
            "posexplode" => Shape::Positions,
            "inline" => Shape::Fields,
            _ => return None,
        };
        Some(Self { shape, outer: inner.is_some() })
    }

    /// The generator that `syntax` is a plain call of, and its one argument.
    pub fn called(syntax: &ast::Expr) -> Option<(Self, &ast::Expr)> {
        let (name, args) = called(syntax)?;
        let [list] = plain_arguments(args).ok()?[..] else { return None };
        Some((Self::named(&name)?, list))
    }
}

/// Named values, each computed from an exploded row.
pub type Outputs = Vec<(Arc<str>, Expr)>;

/// An explode that has no input yet.
pub struct Explosion {
    pub list: Expr,
    pub element: Column,
    pub position: Option<Column>,
    pub outer: bool,
}

impl Explosion {
    pub fn over(self, input: Plan) -> Plan {
        let Self { list, element, position, outer } = self;
        Plan::Explode(Box::new(Explode { input, list, element, position, outer, predicate: Vec::new() }))
    }

    pub fn gives(&self, id: ColumnId) -> bool {
        self.element.id == id || self.position.as_ref().is_some_and(|position| position.id == id)
    }

    pub fn fields(&self) -> Result<Outputs> {
        let DataType::Struct(fields) = &self.element.ty else {
            let message = format!("inline needs a list of structs, but was given {}", self.list.ty);
            return Err(Error::new(Code::TypeMismatch, message).with_hint("use explode for any other list"));
        };
        fields.iter().map(|field| Ok((Arc::clone(&field.name), self.element.expr().field(&field.name)?))).collect()
    }
}

impl Binder<'_> {
    /// A bare null passes for a list.
    pub fn explosion(&mut self, name: &str, list: Expr, outer: bool) -> Result<Explosion> {
        let list = if list.ty == DataType::Null { Expr::null(DataType::List(DataType::Null.into())) } else { list };
        let DataType::List(element) = &list.ty else {
            return Err(Error::new(Code::TypeMismatch, format!("{name} needs a list, but was given {}", list.ty)));
        };
        Ok(Explosion { element: self.column(name, (**element).clone()), list, position: None, outer })
    }

    /// Has `explosion` count its elements from zero.
    pub fn position(&mut self, explosion: &mut Explosion) -> Expr {
        explosion.position.insert(self.column("pos", DataType::Int64)).expr()
    }

    /// `aliases` name all of the outputs, or none.
    pub fn generate(&mut self, generator: Generator, list: Expr, aliases: &[&str]) -> Result<(Explosion, Outputs)> {
        let Generator { shape, outer } = generator;
        let is_map = matches!(list.ty, DataType::Map(..));
        let list = if is_map { Expr::call("map_entries", vec![list])? } else { list };
        let mut explosion = self.explosion("explode", list, outer)?;
        let mut outputs = Outputs::new();
        if shape == Shape::Positions {
            outputs.push(("pos".into(), self.position(&mut explosion)));
        }
        if is_map || shape == Shape::Fields {
            explosion.element.name = "element".into();
            outputs.extend(explosion.fields()?);
        } else {
            explosion.element.name = aliases.last().copied().unwrap_or("col").into();
            outputs.push(("col".into(), explosion.element.expr()));
        }
        if !aliases.is_empty() && aliases.len() != outputs.len() {
            let names: Vec<&str> = outputs.iter().map(|(name, _)| &**name).collect();
            return Err(invalid(format!("the generator gives the columns {names:?}, but is named {aliases:?}"))
                .with_hint("give it one name for each column, or none"));
        }
        outputs.iter_mut().zip(aliases).for_each(|((name, _), &alias)| *name = alias.into());
        Ok((explosion, outputs))
    }

    /// Explodes the list of `rows`, which are alike in their names, for each row of `input`.
    pub fn with_rows(&mut self, input: Plan, rows: Vec<Outputs>) -> Result<(Plan, Vec<Column>)> {
        self.state.meter.charge(rows.iter().map(Vec::len).sum())?;
        if self.state.target.is_some() {
            return self.with_rows_by_number(input, &rows);
        }
        let list = Expr::call("list_value", rows.into_iter().map(Expr::pack).collect())?;
        let explosion = self.explosion("row", list, false)?;
        let fields = explosion.fields()?;
        Ok(self.extended(explosion.over(input), fields))
    }

    /// Adds `outputs` to the columns of `input`, unless they are among them.
    pub fn extended(&mut self, input: Plan, outputs: Outputs) -> (Plan, Vec<Column>) {
        let (mut columns, mut added) = (Vec::new(), Vec::new());
        for (name, expr) in outputs {
            columns.push(match expr.as_column() {
                Some(id) => Column { id, name, ty: expr.ty },
                None => {
                    let column = self.column(name, expr.ty.clone());
                    added.push((column.clone(), expr));
                    column
                }
            });
        }
        (input.extend(added), columns)
    }
}
