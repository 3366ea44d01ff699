//! Calls that take a lambda: DuckDB's `list_filter` and its kin, and Spark's five.

use dunnart_expr::{ColumnId, Expr, HigherOrder};
use dunnart_vector::{DataType, Result};
use sqlparser::ast::{self, Ident, LambdaFunction};

use super::Binder;
use crate::parse::{is_exact, names, without_parentheses};
use crate::refuse::{invalid, take_apart, unsupported};

/// A parameter of a lambda whose body is being bound.
pub struct Parameter<'a> {
    name: &'a Ident,
    value: Expr,
}

pub fn as_lambda(syntax: &ast::Expr) -> Option<&LambdaFunction> {
    if let ast::Expr::Lambda(lambda) = without_parentheses(syntax) { Some(lambda) } else { None }
}

/// The function called `name`, and the index that it gives the first element: 0 by Spark's name, 1 by DuckDB's.
///
/// Both have a `filter`. It is Spark's in the API, and DuckDB's in SQL.
pub fn higher_order(name: &Ident) -> Option<(HigherOrder, u8)> {
    let sparks = match name.value.to_lowercase().as_str() {
        "filter" if is_exact(name) => HigherOrder::Filter,
        "transform" => HigherOrder::Transform,
        "exists" => HigherOrder::Exists,
        "forall" => HigherOrder::Forall,
        "aggregate" => HigherOrder::Fold,
        other => return Some((HigherOrder::named(other)?, 1)),
    };
    Some((sparks, 0))
}

/// Whether an arrow among the arguments of `name` makes a lambda.
pub fn takes_lambda(name: &Ident) -> bool {
    higher_order(name).is_some() || names(name, "columns")
}

impl<'a> Binder<'a> {
    pub fn lambda_call(
        &mut self,
        name: &str,
        (function, first_index): (HigherOrder, u8),
        args: &[&'a ast::Expr],
    ) -> Result<Expr> {
        let lambdas: Vec<_> = args.iter().map(|arg| as_lambda(arg)).collect();
        let (initial, lambda, finish) = match (function, first_index, &lambdas[..]) {
            (HigherOrder::Fold, 0, &[None, None, Some(step)]) => (Some(args[1]), step, None),
            (HigherOrder::Fold, 0, &[None, None, Some(step), Some(finish)]) => (Some(args[1]), step, Some(finish)),
            (HigherOrder::Fold, 0, _) => {
                return Err(invalid(format!("{name} takes a list, an initial value, a lambda and perhaps another")));
            }
            (HigherOrder::Fold, _, &[None, Some(step), None]) => (Some(args[2]), step, None),
            (_, _, &[None, Some(lambda)]) => (None, lambda, None),
            _ => return Err(invalid(format!("{name} takes a list, and then a lambda"))),
        };
        // A last lambda reads the list again, to see whether it is null.
        let list = if finish.is_some() { self.reusable(args[0])? } else { self.expr(args[0])? };
        self.state.meter.charge(finish.map_or(0, |_| list.walk().count()))?;
        let initial = initial.map(|initial| self.expr(initial)).transpose()?;
        let ids = self.parameter_ids(lambda)?;
        let mut body = |values: &[Expr]| self.lambda_body(lambda, values);
        let call = Expr::lambda_call(function, list, initial, &ids, first_index, &mut body)?;
        let Some(finish) = finish else { return Ok(call) };
        let [id] = self.parameter_ids(finish)?[..] else {
            return Err(invalid(format!("the last lambda of {name} takes one parameter")));
        };
        call.finished(id, &mut |values| self.lambda_body(finish, values))
    }

    fn parameter_ids(&mut self, lambda: &LambdaFunction) -> Result<Vec<ColumnId>> {
        let mut ids = Vec::new();
        for (position, parameter) in lambda.params.iter().enumerate() {
            take_apart!(parameter => ast::LambdaFunctionParameter { name } refusing data_type as "a typed parameter");
            if lambda.params[..position].iter().any(|earlier| names(name, &earlier.name.value)) {
                return Err(invalid(format!("the lambda has two parameters named {:?}", name.value)));
            }
            ids.push(self.column(name.value.as_str(), DataType::Null).id);
        }
        Ok(ids)
    }

    /// What is joined, aggregated or exploded is so once for each row, and cannot follow the elements.
    pub fn lambda_body(&mut self, lambda: &'a LambdaFunction, values: &[Expr]) -> Result<Expr> {
        let frame = self.frame();
        let (outer, attached) = (frame.parameters.len(), frame.attached());
        let (aggregates, windows) = (frame.aggregates.calls.len(), frame.windows.count());
        let own = lambda.params.iter().zip(values);
        frame
            .parameters
            .extend(own.map(|(parameter, value)| Parameter { name: &parameter.name, value: value.clone() }));
        let body = self.expr(&lambda.body)?;
        let frame = self.frame();
        frame.parameters.truncate(outer);
        if frame.attached() != attached {
            let what = "a subquery, a JavaScript function or a volatile operand of a comparison within a lambda";
            return Err(unsupported(what).with_hint("compute it as a column first, or explode the list"));
        }
        let aggregated = frame.aggregates.calls[aggregates..].iter().flat_map(|(_, call)| call.exprs());
        let windowed = (frame.windows.count() > windows).then(|| frame.windows.exprs()).into_iter().flatten();
        let mut read = aggregated.chain(windowed).chain(frame.generation.lists()).flat_map(Expr::columns);
        if read.any(|id| values.iter().any(|value| value.as_column() == Some(id))) {
            return Err(invalid("neither an aggregate nor unnest nor a window can read the parameter of a lambda"));
        }
        Ok(body)
    }

    /// The parameter that SQL text calls `name`. It hides any column.
    pub fn parameter_named(&self, name: &Ident) -> Option<Expr> {
        self.parameter(|own| !is_exact(own) && !is_exact(name) && names(name, &own.value))
    }

    /// The parameter of an API lambda. It is read as a placeholder, so that no column's name can meet it.
    pub fn parameter_at(&self, placeholder: &str) -> Option<Expr> {
        self.parameter(|own| is_exact(own) && own.value == placeholder)
    }

    fn parameter(&self, is_called: impl Fn(&Ident) -> bool) -> Option<Expr> {
        let mut parameters = self.frames.iter().flat_map(|frame| &frame.parameters);
        parameters.rfind(|parameter| is_called(parameter.name)).map(|parameter| parameter.value.clone())
    }
}
