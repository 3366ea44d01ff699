//! `UNPIVOT`: a row for each of some columns, with its name and its value.

use std::collections::HashSet;
use std::sync::Arc;

use dunnart_expr::{Expr, common_type};
use dunnart_vector::Result;
use sqlparser::ast;

use super::Binder;
use super::attachment::attach;
use super::block::Variation;
use super::columns::selector;
use super::pivot::{Aliased, section, tuple};
use super::relation::Relation;
use super::scope::Clause;
use crate::literal;
use crate::parse::{Marker, as_path, locate};
use crate::refuse::invalid;

/// What the rows are made of, and what their columns are called.
pub struct Stack<'s> {
    /// Each with a value for each of `value_names`.
    pub rows: Vec<(Arc<str>, Vec<Expr>)>,
    pub name: &'s str,
    pub value_names: Vec<&'s str>,
    pub keep_nulls: bool,
}

fn new_name(syntax: &ast::Expr) -> Result<&str> {
    match (as_path(syntax), syntax) {
        (Some([name]), _) => Ok(&name.value),
        (_, ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(name), .. })) => Ok(name),
        _ => Err(locate(invalid(format!("UNPIVOT needs a name for a new column, not {syntax}")), syntax)),
    }
}

impl<'a> Binder<'a> {
    /// `UNPIVOT t ON ...`, as it is respelt.
    pub fn unpivot_statement(&mut self, input: Relation, select: &'a ast::Select) -> Result<Relation> {
        let names = |marker, default| -> Result<Vec<&str>> {
            let given = section(select, marker)?;
            if given.is_empty() {
                Ok(vec![default])
            } else {
                given.into_iter().flat_map(|(names, _)| tuple(names)).map(new_name).collect()
            }
        };
        let [name] = names(Marker::Name, "name")?[..] else { return Err(invalid("UNPIVOT takes one NAME")) };
        let stack = Stack { rows: Vec::new(), name, value_names: names(Marker::Values, "value")?, keep_nulls: false };
        self.unpivot_on(input, section(select, Marker::On)?, stack)
    }

    /// `t UNPIVOT (value FOR name IN (columns))`.
    pub fn unpivot_clause(
        &mut self,
        input: Relation,
        (value, name): (&ast::Expr, &ast::Ident),
        columns: &'a [ast::ExprWithAlias],
        keep_nulls: bool,
    ) -> Result<Relation> {
        let value_names = tuple(value).iter().map(new_name).collect::<Result<_>>()?;
        let on = columns.iter().map(|column| (&column.expr, column.alias.as_ref().map(|alias| alias.value.as_str())));
        self.unpivot_on(input, on.collect(), Stack { rows: Vec::new(), name: &name.value, value_names, keep_nulls })
    }

    fn unpivot_on(&mut self, input: Relation, on: Vec<Aliased<'a>>, mut stack: Stack) -> Result<Relation> {
        let columns = input.columns.clone();
        let ((), frame) = self.within(input.columns, Clause::Rows("UNPIVOT"), |binder| {
            for (syntax, alias) in on {
                let Some(selector) = selector(syntax)? else {
                    let values = binder.exprs(tuple(syntax))?;
                    let name_of = |value: &Expr| {
                        let read = value.columns().next();
                        columns.iter().find(|named| Some(named.column.id) == read).map(|named| &*named.column.name)
                    };
                    let name = values.iter().map(name_of).collect::<Option<Vec<_>>>().map(|names| names.join("_"));
                    let unnamed =
                        || locate(invalid(format!("UNPIVOT needs a column or an alias for {syntax}")), syntax);
                    stack.rows.push((alias.or(name.as_deref()).ok_or_else(unnamed)?.into(), values));
                    continue;
                };
                let matches = binder.matches(&selector, &columns)?;
                for (name, column) in &matches.columns {
                    binder.frame().variation = Some(Variation::Column(column.clone()));
                    stack.rows.push((matches.renamed(name, alias.unwrap_or("\\0"))?, binder.exprs(tuple(syntax))?));
                }
            }
            Ok(())
        })?;
        self.stacked(Relation { plan: attach(input.plan, frame.attachments), columns }, stack)
    }

    /// The columns that the values read make way for the new ones. A row with a null value is left out.
    pub fn stacked(
        &mut self,
        input: Relation,
        Stack { rows, name, value_names, keep_nulls }: Stack,
    ) -> Result<Relation> {
        if rows.is_empty() || rows.iter().any(|(_, values)| values.len() != value_names.len()) {
            return Err(invalid(format!("UNPIVOT needs columns to be ON, {} at a time", value_names.len())));
        }
        let read: HashSet<_> = rows.iter().flat_map(|(_, values)| values).flat_map(Expr::columns).collect();
        let type_of = |at: usize| common_type(&rows.iter().map(|(_, values)| &values[at]).collect::<Vec<_>>());
        let types = (0..value_names.len()).map(type_of).collect::<Result<Vec<_>>>()?;
        let row = |(title, values): (Arc<str>, Vec<Expr>)| {
            let values = values.into_iter().zip(&types).map(|(value, ty)| value.cast(ty));
            let fields = [Ok(literal::text(&title))].into_iter().chain(values).enumerate();
            fields
                .map(|(at, value)| Ok((if at == 0 { "name".into() } else { format!("value{at}").into() }, value?)))
                .collect()
        };
        let rows = rows.into_iter().map(row).collect::<Result<_>>()?;
        let (plan, mut columns) = input.into_parts();
        let (plan, mut added) = self.with_rows(plan, rows)?;
        let present = added[1..].iter().filter(|_| !keep_nulls).map(|value| value.expr().is_null().negate()).collect();
        added
            .iter_mut()
            .zip([name].into_iter().chain(value_names))
            .for_each(|(column, name)| column.name = name.into());
        columns.retain(|column| !read.contains(&column.id));
        Ok(Relation::new(plan.filter(present), columns.into_iter().chain(added)))
    }
}
