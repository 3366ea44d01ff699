//! Calls of aggregates.

use std::collections::{HashMap, HashSet};
use std::mem;

use dunnart_expr::{AggregateCall, ColumnId, Expr, SortKey};
use dunnart_plan::Column;
use dunnart_vector::{DataType, Result};

use super::Binder;
use super::block::Variation;
use super::call::Call;
use super::scope::Clause;
use crate::refuse::invalid;

/// The aggregates of one query, each once.
#[derive(Default)]
pub struct Aggregates {
    pub calls: Vec<(Column, AggregateCall)>,
    known: HashMap<AggregateCall, Column>,
    ids: HashSet<ColumnId>,
}

impl Aggregates {
    pub fn gives(&self, id: ColumnId) -> bool {
        self.ids.contains(&id)
    }

    fn add(&mut self, column: Column, call: AggregateCall) {
        if !call.exprs().any(Expr::is_volatile) {
            self.known.insert(call.clone(), column.clone());
        }
        self.ids.insert(column.id);
        self.calls.push((column, call));
    }
}

impl<'a> Binder<'a> {
    /// An aggregate belongs to the innermost query whose columns it reads, which need not be the one that holds it.
    pub fn aggregate(&mut self, syntax: &Call<'a>) -> Result<Expr> {
        let (name, innermost) = (syntax.name.as_str(), self.frames.len() - 1);
        if syntax.ignores_nulls {
            return Err(invalid(format!("{name} takes IGNORE NULLS only as a window function"))
                .with_hint("write FILTER (WHERE x IS NOT NULL)"));
        }
        let reads_before: Vec<usize> = self.frames.iter().map(|frame| frame.reads.len()).collect();
        let others = mem::take(&mut self.frame().attachments);
        let place = Clause::Rows("the argument of another aggregate");
        let call = self.in_clause(place, |binder| binder.aggregate_call(name, syntax))?;
        let attachments = mem::replace(&mut self.frame().attachments, others);

        let owner_of = |id| self.frames.iter().rposition(|frame| frame.has_column(id)).unwrap_or(innermost);
        let owner = call.exprs().flat_map(Expr::columns).map(owner_of).max().unwrap_or(innermost);
        if let Clause::Rows(place) = self.frames[owner].clause {
            let error = invalid(format!("the aggregate {name} cannot be used in {place}"));
            return Err(if place == "WHERE" { error.with_hint("filter groups with HAVING") } else { error });
        }
        let column = match self.frames[owner].aggregates.known.get(&call) {
            Some(column) => column.clone(),
            None => {
                let column = self.column(name, call.ty.clone());
                self.frames[owner].aggregates.add(column.clone(), call);
                column
            }
        };
        let frame = &mut self.frames[owner];
        frame.before_grouping.extend(attachments);
        if owner < innermost {
            frame.reads.truncate(reads_before[owner]);
            frame.reads.push(column.id);
        }
        Ok(column.expr())
    }

    /// Binds `syntax` as a call of the aggregate `name`, for a group or for a window.
    pub fn aggregate_call(&mut self, name: &str, syntax: &Call<'a>) -> Result<AggregateCall> {
        let mut conditions = Vec::new();
        if let Some(Variation::Cell(test)) = &self.frame().variation {
            conditions.push(test.clone());
        }
        if let Some(filter) = syntax.filter {
            conditions.push(self.expr(filter)?.cast(&DataType::Boolean)?);
        }
        let first_of_args = self.frame().attachments.len();
        let mut args = self.exprs(syntax.plain_arguments()?)?;
        let order = self.order_keys(syntax.order)?;
        if syntax.ignores_nulls {
            conditions.extend(args.first().map(|value| value.clone().is_null().negate()));
        }
        let filter = (!conditions.is_empty()).then(|| Expr::and(conditions));
        filter.iter().try_for_each(|filter| self.guard_by_filter(filter, first_of_args))?;
        let reads_its_key = name == "mode" || name.starts_with("percentile_") || name.starts_with("quantile");
        if syntax.is_within_group && reads_its_key {
            let [SortKey { expr: key, .. }] = &order[..] else {
                return Err(invalid(format!("{name} takes one key in WITHIN GROUP")));
            };
            args.insert(0, self.copy(key)?);
        }
        let call = AggregateCall::bind(name, args, syntax.distinct, filter)?;
        if order.is_empty() { Ok(call) } else { call.ordered_by(order) }
    }
}
