//! Calls of functions, and the forms of SQL that are calls in another spelling.

use std::sync::Arc;

use dunnart_expr::{Expr, function_names, is_aggregate, is_window_function};
use dunnart_vector::{Code, DataType, Error, Result};
use sqlparser::ast::{self, DateTimeField, Expr as Syntax, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::Binder;
use super::block::Variation;
use super::generation::misplaced;
use super::generator::Generator;
use super::lambda::higher_order;
use crate::literal;
use crate::parse::{as_path, is_exact, plain_arguments, simple_name};
use crate::refuse::{invalid, take_apart, unsupported};

/// Whether SQL has a function called `name`, which a function of the host cannot replace.
pub fn is_built_in(name: &str) -> bool {
    let name = name.to_lowercase();
    matches!(name.as_str(), "struct_pack" | "row" | "unnest" | "grouping" | "grouping_id" | "columns")
        || is_window_function(&name)
        || Generator::named(&name).is_some()
        || higher_order(&ast::Ident::new(&name)).is_some()
        || function_names().contains(&name.as_str())
}

/// The parts of a call, but for its `OVER`.
pub struct Call<'a> {
    /// In lower case.
    pub name: String,
    args: &'a [FunctionArg],
    pub distinct: bool,
    pub filter: Option<&'a Syntax>,
    pub order: &'a [ast::OrderByExpr],
    pub is_within_group: bool,
    pub ignores_nulls: bool,
}

impl<'a> Call<'a> {
    fn new(name: String, function: &'a ast::Function, list: Option<&'a ast::FunctionArgumentList>) -> Result<Self> {
        let ignores = |treatment: &ast::NullTreatment| *treatment == ast::NullTreatment::IgnoreNulls;
        let mut call = Self {
            name,
            args: &[],
            distinct: false,
            filter: function.filter.as_deref(),
            order: &function.within_group,
            is_within_group: !function.within_group.is_empty(),
            ignores_nulls: function.null_treatment.as_ref().is_some_and(ignores),
        };
        let Some(ast::FunctionArgumentList { duplicate_treatment, args, clauses }) = list else { return Ok(call) };
        (call.args, call.distinct) = (args, *duplicate_treatment == Some(ast::DuplicateTreatment::Distinct));
        for clause in clauses {
            match clause {
                ast::FunctionArgumentClause::OrderBy(_) if call.is_within_group => {
                    return Err(invalid("a call cannot have both ORDER BY and WITHIN GROUP"));
                }
                ast::FunctionArgumentClause::OrderBy(keys) => call.order = keys,
                ast::FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => call.ignores_nulls = ignores(treatment),
                other => return Err(unsupported(format!("{other} within a call"))),
            }
        }
        Ok(call)
    }

    /// `count(*)` has none.
    pub fn plain_arguments(&self) -> Result<Vec<&'a Syntax>> {
        match self.args {
            [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)] if self.name == "count" && !self.distinct => {
                Ok(Vec::new())
            }
            args => plain_arguments(args),
        }
    }
}

impl<'a> Binder<'a> {
    pub fn function(&mut self, function: &'a ast::Function) -> Result<Expr> {
        take_apart! {
            function => ast::Function { name, parameters, args, over, filter: _, within_group: _, null_treatment: _ }
            refusing uses_odbc_syntax as "ODBC syntax"
        }
        let ident = simple_name(name)?;
        let name = ident.value.to_lowercase();
        let call = match (parameters, args) {
            (FunctionArguments::None, FunctionArguments::None) => Call::new(name, function, None)?,
            (FunctionArguments::None, FunctionArguments::List(list)) => Call::new(name, function, Some(list))?,
            (FunctionArguments::None, FunctionArguments::Subquery(query)) => return self.list_subquery(query),
            (FunctionArguments::List(parameters), FunctionArguments::List(list)) if is_exact(ident) => {
                return self.api_host_call(&parameters.args, &list.args);
            }
            _ => return Err(unsupported(format!("this form of {name}(...)"))),
        };
        let name = call.name.as_str();
        match over {
            Some(over) => return self.window(&call, over),
            None if is_aggregate(name) => return self.aggregate(&call),
            None if is_window_function(name) => {
                return Err(invalid(format!("{name} is a window function, and needs OVER"))
                    .with_hint(format!("write {name}(...) OVER (ORDER BY ...)")));
            }
            None => {}
        }
        let value = self.scalar_call(ident, &call)?;
        if call.distinct || call.filter.is_some() || !call.order.is_empty() || call.ignores_nulls {
            let parts = "neither DISTINCT nor FILTER nor ORDER BY nor IGNORE NULLS";
            return Err(invalid(format!("{name} is not an aggregate, so it takes {parts}")));
        }
        Ok(value)
    }

    fn scalar_call(&mut self, ident: &ast::Ident, call: &Call<'a>) -> Result<Expr> {
        let named = |args: &'a [FunctionArg]| args.iter().map(named_argument).collect::<Result<Vec<_>>>();
        match (call.name.as_str(), call.args) {
            ("struct_pack", fields) => self.pack(named(fields)?),
            (name @ ("struct_insert" | "struct_update"), [_, fields @ ..]) => {
                let value = self.expr(plain_arguments(&call.args[..1])?[0])?;
                Expr::call(name, vec![value, self.pack(named(fields)?)?])
            }
            ("row", _) => self.row(call.plain_arguments()?),
            ("nullif", [_, _]) => {
                // It reads its first argument twice.
                let args = call.plain_arguments()?;
                let value = self.reusable(args[0])?;
                Expr::call("nullif", vec![self.copy(&value)?, self.expr(args[1])?])
            }
            ("unnest", args) => self.unnest(args),
            ("grouping" | "grouping_id", _) => self.grouping(&call.plain_arguments()?),
            ("columns", _) => match &self.frame().variation {
                Some(Variation::Column(column)) => Ok(column.clone()),
                _ => Err(unsupported("COLUMNS outside a select list, a filter, ORDER BY or UNPIVOT")),
            },
            (name, _) => self.plain_call(ident, name, &call.plain_arguments()?),
        }
    }

    /// `name` is `ident` in lower case.
    fn plain_call(&mut self, ident: &ast::Ident, name: &str, args: &[&'a Syntax]) -> Result<Expr> {
        if let Some(function) = higher_order(ident) {
            self.lambda_call(name, function, args)
        } else if let Some(operator) = name.strip_prefix(super::formula::PREFIX).filter(|_| is_exact(ident)) {
            self.formula_call(operator, args)
        } else if Generator::named(name).is_some() {
            Err(misplaced(name))
        } else if let Some(function) = self.catalog.function_named(name).filter(|_| !is_built_in(name)) {
            self.named_host_call(name, function, args)
        } else {
            self.call(name, args.iter().copied())
        }
    }

    pub fn special_form(&mut self, syntax: &'a Syntax) -> Result<Expr> {
        const NO_UNIT: ast::CeilFloorKind = ast::CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        match syntax {
            Syntax::Interval(interval) => self.interval(interval),
            Syntax::Extract { field, expr, syntax: _ } => {
                Expr::call("date_part", vec![literal::text(&unit_name(field)), self.expr(expr)?])
            }
            Syntax::Ceil { expr, field } if *field == NO_UNIT => self.call("ceil", [&**expr]),
            Syntax::Floor { expr, field } if *field == NO_UNIT => self.call("floor", [&**expr]),
            Syntax::Position { expr, r#in } => self.call("strpos", [&**r#in, expr]),
            Syntax::Substring { expr, substring_from, substring_for, special: _, shorthand: _ } => {
                let mut args = self.exprs([&**expr].into_iter().chain(substring_from.as_deref()))?;
                if let Some(length) = substring_for {
                    args.extend(substring_from.is_none().then(|| literal::integer(1)));
                    args.push(self.expr(length)?);
                }
                Expr::call("substring", args)
            }
            Syntax::Trim { trim_where, trim_what, expr, trim_characters } => {
                let characters = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                self.call(trim_name(trim_where.as_ref()), [&**expr].into_iter().chain(characters))
            }
            Syntax::Array(ast::Array { elem, named: _ }) => self.call("list_value", elem),
            Syntax::Dictionary(fields) => self.pack(fields.iter().map(|field| (&field.key, &*field.value)).collect()),
            Syntax::Tuple(items) => self.row(items),
            Syntax::Map(ast::Map { entries }) => {
                let keys = self.call("list_value", entries.iter().map(|entry| &*entry.key))?;
                Expr::call("map", vec![keys, self.call("list_value", entries.iter().map(|entry| &*entry.value))?])
            }
            Syntax::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                self.call("overlay", [&**expr, overlay_what, overlay_from].into_iter().chain(overlay_for.as_deref()))
            }
            Syntax::AtTimeZone { timestamp, time_zone } => self.call("timezone", [&**time_zone, timestamp]),
            Syntax::Collate { .. } => Err(unsupported("COLLATE").with_hint("compare or sort by lower(text)")),
            Syntax::GroupingSets(_) | Syntax::Cube(_) | Syntax::Rollup(_) => {
                Err(invalid("GROUPING SETS, ROLLUP and CUBE can only be elements of GROUP BY"))
            }
            Syntax::Lambda(_) => {
                Err(invalid("a lambda can only be given to a function such as list_filter or list_transform"))
            }
            other => Err(unsupported(format!("the expression {other}"))),
        }
    }

    fn pack(&mut self, syntax: Vec<(&ast::Ident, &'a Syntax)>) -> Result<Expr> {
        let mut fields: Vec<(Arc<str>, Expr)> = Vec::new();
        for (name, value) in syntax {
            if fields.iter().any(|(known, _)| known.eq_ignore_ascii_case(&name.value)) {
                return Err(Error::new(
                    Code::AlreadyExists,
                    format!("the struct has two fields named {:?}", name.value),
                ));
            }
            fields.push((name.value.as_str().into(), self.expr(value)?));
        }
        if fields.is_empty() {
            return Err(invalid("a struct needs at least one field"));
        }
        Ok(Expr::pack(fields))
    }

    /// A struct whose fields are named by their positions.
    fn row(&mut self, items: impl IntoIterator<Item = &'a Syntax>) -> Result<Expr> {
        let items: Vec<&Syntax> = items.into_iter().collect();
        let names: Vec<ast::Ident> =
            (1..=items.len()).map(|position| ast::Ident::new(format!("v{position}"))).collect();
        self.pack(names.iter().zip(items).collect())
    }

    /// The precision in `DAY (3)` only says how many digits the count may have, which DuckDB does not check either.
    fn interval(&mut self, interval: &'a ast::Interval) -> Result<Expr> {
        take_apart! {
            interval => ast::Interval { value, leading_field, leading_precision: _ }
            refusing last_field as "an interval from one unit TO another",
                fractional_seconds_precision as "the precision of an interval's seconds"
        }
        let count = self.expr(value)?;
        let Some(unit) = leading_field else { return count.cast(&DataType::Interval) };
        let function = match unit_name(unit).trim_end_matches('s') {
            "century" => "to_centuries".to_owned(),
            "millennium" | "millenium" => "to_millennia".to_owned(),
            unit => format!("to_{unit}s"),
        };
        let count = match function.as_str() {
            "to_seconds" | "to_milliseconds" => count.cast(&DataType::Float64)?,
            _ => {
                let count = if count.ty.is_integer() {
                    count
                } else {
                    Expr::call("trunc", vec![count.cast(&DataType::Float64)?])?
                };
                let is_clock = matches!(function.as_str(), "to_hours" | "to_minutes" | "to_microseconds");
                count.cast(if is_clock { &DataType::Int64 } else { &DataType::Int32 })?
            }
        };
        Expr::call(&function, vec![count])
    }
}

pub fn trim_name(side: Option<&ast::TrimWhereField>) -> &'static str {
    match side {
        None | Some(ast::TrimWhereField::Both) => "trim",
        Some(ast::TrimWhereField::Leading) => "ltrim",
        Some(ast::TrimWhereField::Trailing) => "rtrim",
    }
}

pub fn unit_name(unit: &DateTimeField) -> String {
    match unit {
        DateTimeField::Custom(name) => name.value.to_lowercase(),
        unit => unit.to_string().to_lowercase(),
    }
}

/// `name := value`, or a column, which brings its own name.
fn named_argument(arg: &FunctionArg) -> Result<(&ast::Ident, &Syntax)> {
    let named = match arg {
        FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), operator: _ } => Some((name, value)),
        FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => as_path(value).and_then(<[_]>::last).zip(Some(value)),
        _ => None,
    };
    named.ok_or_else(|| invalid(format!("the field {arg} needs a name")).with_hint(format!("write: name := {arg}")))
}
