//! The tables of `WITH`, recursive or not.

use std::ops::ControlFlow;

use dunnart_plan::{Column, Plan, Recursive};
use dunnart_vector::{Code, DataType, Error, Result};
use sqlparser::ast::{self, SetExpr, SetOperator, SetQuantifier};

use super::Binder;
use super::from::with_column_names;
use super::query::check_clauses;
use super::relation::Relation;
use super::set::check_widths;
use super::share::Slot;
use crate::parse::{locate_at, names};
use crate::refuse::{invalid, refuse, take_apart, unsupported};

/// A CTE is bound where it is first read, but sees what its definition saw.
pub struct Cte<'a> {
    syntax: &'a ast::Cte,
    may_recurse: bool,
    /// How many frames were open at its definition.
    frames: usize,
    state: State,
}

#[derive(Clone)]
enum State {
    Unbound,
    Shared(Slot),
    /// Its recursive step is being bound, in which its name means the rows of the last round.
    Stepping {
        id: u32,
        columns: Vec<Column>,
    },
}

impl<'a> Binder<'a> {
    pub fn define(&mut self, with: &'a ast::With) -> Result<()> {
        let ast::With { cte_tables, recursive, with_token: _ } = with;
        let first = self.ctes.len();
        for syntax in cte_tables {
            let name = &syntax.alias.name;
            if self.ctes[first..].iter().any(|cte| names(name, &cte.syntax.alias.name.value)) {
                let error = Error::new(Code::AlreadyExists, format!("WITH defines {:?} twice", name.value));
                return Err(locate_at(error, name.span.start));
            }
            self.ctes.push(Cte { syntax, may_recurse: *recursive, frames: self.frames.len(), state: State::Unbound });
        }
        Ok(())
    }

    pub fn cte_names(&self) -> impl Iterator<Item = &str> {
        self.ctes.iter().map(|cte| cte.syntax.alias.name.value.as_str())
    }

    pub fn read_cte(&mut self, name: &ast::Ident) -> Result<Option<Relation>> {
        let Some(index) = self.ctes.iter().rposition(|cte| names(name, &cte.syntax.alias.name.value)) else {
            return Ok(None);
        };
        let Cte { syntax, may_recurse, frames, ref state } = self.ctes[index];
        match state.clone() {
            State::Unbound => {}
            State::Shared(slot) => return self.read(&slot).map(Some),
            State::Stepping { id, columns } => {
                self.state.meter.charge(columns.len())?;
                let columns: Vec<Column> = columns.iter().map(|column| self.state.ids.like(column)).collect();
                return Ok(Some(Relation::new(Plan::Previous { id, columns: columns.clone() }, columns)));
            }
        }
        take_apart!(syntax => ast::Cte { alias, query, materialized, closing_paren_token: _ } refusing from);
        let later = self.ctes.split_off(index);
        let (relation, is_correlated) = self.within_outer(frames, |binder| {
            binder.noting_outer_reads(|binder| match may_recurse && mentions(query, &alias.name) {
                true => binder.nested(|binder| binder.recursive(syntax, query)),
                false => with_column_names(binder.query(query)?, alias),
            })
        })?;
        self.ctes.extend(later);
        let is_inlined = *materialized == Some(ast::CteAsMaterialized::NotMaterialized);
        if is_correlated || is_inlined || relation.plan.reads_previous() {
            return Ok(Some(relation));
        }
        let (relation, slot) = self.share(relation, materialized.is_some())?;
        self.ctes[index].state = slot.map_or(State::Unbound, State::Shared);
        Ok(Some(relation))
    }

    fn recursive(&mut self, syntax: &'a ast::Cte, query: &'a ast::Query) -> Result<Relation> {
        let ast::Query { with, body, order_by, limit_clause, fetch, .. } = query;
        check_clauses(query)?;
        let is_ordered_or_limited = order_by.is_some() || limit_clause.is_some() || fetch.is_some();
        let (seed, quantifier, step) = match &**body {
            SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right } => {
                (left, set_quantifier, right)
            }
            SetExpr::Query(inner) if with.is_none() && !is_ordered_or_limited => return self.recursive(syntax, inner),
            // Its name then means what it meant before.
            _ => return with_column_names(self.query(query)?, &syntax.alias),
        };
        if is_ordered_or_limited {
            return Err(invalid("a recursive query takes neither ORDER BY nor LIMIT")
                .with_hint("put them in the query that reads it"));
        }
        let is_by_name = !matches!(quantifier, SetQuantifier::All | SetQuantifier::None | SetQuantifier::Distinct);
        refuse(&is_by_name, "a recursive UNION BY NAME")?;
        let (distinct, outer_ctes) = (*quantifier != SetQuantifier::All, self.ctes.len());

        let (relation, is_correlated) = self.noting_outer_reads(|binder| {
            with.iter().try_for_each(|with| binder.define(with))?;
            let seed = with_column_names(binder.body(seed, None)?, &syntax.alias)?.into_parts();
            let seed = binder.stored(seed)?;
            let columns: Vec<Column> = seed.1.iter().map(|column| binder.state.ids.like(column)).collect();
            let id = columns[0].id.0;

            // The tables of its own `WITH` are defined anew, as they can read it too.
            binder.ctes.truncate(outer_ctes);
            let state = State::Stepping { id, columns: columns.clone() };
            binder.ctes.push(Cte { syntax, may_recurse: true, frames: binder.frames.len(), state });
            with.iter().try_for_each(|with| binder.define(with))?;
            let step = binder.body(step, None)?;
            binder.ctes.truncate(outer_ctes);
            binder.iterated(id, columns, seed, step, distinct)
        })?;
        if is_correlated {
            return Err(unsupported("a recursive query that reads a column of an enclosing query")
                .with_hint("start it from all of the outer rows at once, and join to its result"));
        }
        Ok(relation)
    }

    /// The step's columns are cast to the types of the seed's.
    fn iterated(
        &mut self,
        id: u32,
        columns: Vec<Column>,
        seed: (Plan, Vec<Column>),
        step: Relation,
        distinct: bool,
    ) -> Result<Relation> {
        if !step.plan.walk().any(|node| matches!(node, Plan::Previous { id: own, .. } if *own == id)) {
            let both = self.union(vec![Relation::new(seed.0, seed.1), step])?;
            return if distinct { self.distinct_rows(both) } else { Ok(both) };
        }
        let step = step.into_parts();
        check_widths(columns.len(), step.1.len())?;
        let types: Vec<DataType> = columns.iter().map(|column| column.ty.clone()).collect();
        let [seed, step] = [seed, self.converted(step, &types)?]
            .map(|(plan, columns)| (plan, columns.iter().map(|column| column.id).collect()));
        let recursive =
            Recursive { id, columns: columns.clone(), seed, step, distinct, enough: None, counted: Vec::new() };
        Ok(Relation::new(Plan::Recursive(Box::new(recursive)), columns))
    }
}

/// Whether `query` has a table called `name` anywhere.
fn mentions(query: &ast::Query, name: &ast::Ident) -> bool {
    let search = ast::visit_relations(query, |table| match &table.0[..] {
        [ast::ObjectNamePart::Identifier(table)] if names(table, &name.value) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    search.is_break()
}
