//! Functions of a list and a lambda. PostgreSQL has no lambdas, and gets a subquery over the elements.

use dunnart_expr::{AggregateCall, ColumnId, Expr, HigherOrder, Lambda};
use dunnart_plan::Column;
use dunnart_vector::{DataType, Result};

use super::block::{Block, Computed, Scope};
use super::expr::Written;
use super::template::{Call, Clauses};
use super::{Dialect, Writer};

impl Writer<'_> {
    pub(super) fn lambda(&mut self, scope: &Scope, lambda: &Lambda, call: &Expr) -> Result<String> {
        let dialect = self.dialect;
        dialect.check_type(&call.args[0].ty).and(dialect.check_type(&call.ty))?;
        let mut args = self.exprs(scope, &call.args)?;
        let (captured, list) = (args.split_off(1 + usize::from(lambda.has_initial)), args.remove(0));
        let [element, index, total] = ["x", "i", "total"].map(|stem| self.names.variables.numbered(stem));
        let shift = i32::from(lambda.first_index.unwrap_or(0)) - i32::from(dialect != Dialect::Spark);
        let own = [element.to_string(), format!("CAST({index} + ({shift}) AS BIGINT)"), total.to_string()];
        let mut inner = Scope::default();
        for (id, sql) in (0..).zip(own.into_iter().chain(captured)) {
            let column = Column { id: ColumnId(id), name: "".into(), ty: DataType::Null };
            inner.define(&column, Computed::operand(sql));
        }
        // What it reads of its own scope is no obstacle to moving the whole call.
        let fixed = self.tally.fixed;
        let body = self.expr(&inner, &lambda.body)?;
        self.tally.fixed = fixed;

        let is_filter = lambda.function == HigherOrder::Filter;
        let parameters = if lambda.first_index.is_some() { format!("{element}, {index}") } else { element.to_string() };
        let sql = match (dialect, lambda.function, args.pop()) {
            (Dialect::DuckDb, HigherOrder::Fold, Some(first)) if lambda.first_index.is_none() => {
                format!("list_reduce({list}, lambda {total}, {element}: {body}, {first})")
            }
            (Dialect::DuckDb, HigherOrder::Fold, None)
                if lambda.first_index.is_none() && call.args[0].ty.element().as_ref() == Some(&call.ty) =>
            {
                format!("list_reduce({list}, lambda {total}, {element}: {body})")
            }
            (Dialect::Spark, HigherOrder::Fold, Some(first)) if lambda.first_index.is_none() => {
                format!("aggregate({list}, {first}, ({total}, {element}) -> {body})")
            }
            (_, HigherOrder::Fold, _) => return Err(dialect.refusal("this form of list_reduce")),
            (Dialect::DuckDb, ..) => {
                format!("list_{}({list}, lambda {parameters}: {body})", if is_filter { "filter" } else { "transform" })
            }
            (Dialect::Spark, ..) => {
                let parameters = if lambda.first_index.is_some() { format!("({parameters})") } else { parameters };
                format!("{}({list}, {parameters} -> {body})", if is_filter { "filter" } else { "transform" })
            }
            (Dialect::Postgres, ..) => {
                let (value, filter) =
                    if is_filter { (&*element, format!(" WHERE {body}")) } else { (&*body, String::new()) };
                let (whole, alias) = (self.names.variables.numbered("list"), self.names.relations.numbered("t"));
                let rows = format!("unnest({whole}) WITH ORDINALITY AS {alias}({element}, {index}){filter}");
                let made = format!("ARRAY(SELECT {value} FROM {rows} ORDER BY {index})");
                self.with_value(&whole, &list, &format!("CASE WHEN {whole} IS NOT NULL THEN {made} END"))
            }
        };
        if !matches!(lambda.function, HigherOrder::Exists | HigherOrder::Forall) {
            return Ok(sql);
        }
        let written = Written { sql, is_fixed: false, is_random: call.is_volatile() };
        let truths = [self.stand_in(written, &DataType::List(DataType::Boolean.into()))];
        self.spelt(scope, &Call::new(lambda.function.name(), &truths, &call.ty))
    }

    /// `body`, in which `variable` stands for `value`. That is worked out once.
    pub(super) fn with_value(&mut self, variable: &str, value: &str, body: &str) -> String {
        match self.dialect {
            Dialect::DuckDb => format!("list_transform([{value}], lambda {variable}: {body})[1]"),
            Dialect::Spark => format!("transform(array({value}), {variable} -> {body})[0]"),
            // Without the offset, it would copy the value into each place that reads it.
            Dialect::Postgres => {
                format!(
                    "(SELECT {body} FROM (SELECT {value} AS {variable} OFFSET 0) AS {})",
                    self.names.relations.numbered("t")
                )
            }
        }
    }

    /// PostgreSQL's subquery for `aggregate` over the elements of `list`, in place of its argument.
    pub(super) fn of_elements(&mut self, scope: &Scope, list: &Expr, aggregate: &AggregateCall) -> Result<String> {
        let (list, element) = (self.expr(scope, list)?, self.names.variables.numbered("x"));
        let args = vec![self.stand_in(Written::name(element.to_string()), &aggregate.args[0].ty)];
        let call = AggregateCall { args, filter: None, ..aggregate.clone() };
        let sql = self.aggregate_call(&Block::default(), &call, Clauses::default())?;
        Ok(format!("(SELECT {sql} FROM unnest({list}) AS {element})"))
    }
}
