//! The name of a column that has no alias, as DuckDB gives it: `count_star()`, `sum(x)`, `(a + 1)`.

use std::fmt::{self, Display, Formatter};

use dunnart_expr::{Exclude, Expr};
use sqlparser::ast::{self, BinaryOperator, Expr as Syntax, FunctionArg, FunctionArgExpr, UnaryOperator};

use super::call::{trim_name, unit_name};
use super::window::Spec;
use crate::literal;
use crate::parse::{as_path, simple_name, terms};

pub fn label(syntax: &Syntax, params: &[Expr]) -> String {
    label_among(syntax, params, &[])
}

/// Named `windows` are written out.
pub fn label_among(syntax: &Syntax, params: &[Expr], windows: &[ast::NamedWindowDefinition]) -> String {
    Label { syntax, params, windows }.to_string()
}

#[derive(Clone, Copy)]
struct Label<'a> {
    syntax: &'a Syntax,
    params: &'a [Expr],
    windows: &'a [ast::NamedWindowDefinition],
}

fn separated<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Whether a name needs no quotes.
fn is_plain(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_column(syntax: &Syntax) -> bool {
    as_path(syntax).is_some()
}

impl<'a> Label<'a> {
    fn of(self, syntax: &'a Syntax) -> Self {
        Self { syntax, ..self }
    }

    fn list(self, items: impl IntoIterator<Item = &'a Syntax>) -> String {
        separated(items.into_iter().map(|item| self.of(item)), ", ")
    }

    fn function(self, function: &'a ast::Function, f: &mut Formatter) -> fmt::Result {
        let ast::FunctionArguments::List(list) = &function.args else { return function.fmt(f) };
        let args = list.args.iter().filter_map(|arg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => None,
            FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) => Some(self.of(arg).to_string()),
            other => Some(other.to_string()),
        });
        let mut args = separated(args, ", ");
        for clause in &list.clauses {
            if let ast::FunctionArgumentClause::OrderBy(keys) = clause {
                args += &format!(" ORDER BY {}", self.keys(keys));
            }
        }
        if !function.within_group.is_empty() {
            args += &format!(" ORDER BY {}", self.keys(&function.within_group));
        }
        let ignores = ast::NullTreatment::IgnoreNulls;
        if list.clauses.contains(&ast::FunctionArgumentClause::IgnoreOrRespectNulls(ignores)) {
            args += " IGNORE NULLS";
        }
        let distinct =
            if list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct) { "DISTINCT " } else { "" };
        match simple_name(&function.name).map_or(String::new(), |name| name.value.to_lowercase()).as_str() {
            "count" if args.is_empty() && function.over.is_none() => f.write_str("count_star()")?,
            "coalesce" | "ifnull" => write!(f, "COALESCE({args})")?,
            "grouping" | "grouping_id" => write!(f, "GROUPING({args})")?,
            keyword @ ("nullif" | "if" | "row" | "left" | "right" | "replace" | "first" | "last" | "range") => {
                write!(f, "\"{keyword}\"({args})")?
            }
            name => write!(f, "{}({distinct}{args})", name.replace("percentile_", "quantile_"))?,
        }
        function.filter.iter().try_for_each(|filter| write!(f, " FILTER (WHERE {})", self.of(filter)))?;
        match function.over.as_ref().map(|over| Spec::of(over, self.windows)) {
            // Within it no name is written out, as one could stand in its own definition.
            Some(Ok(spec)) => write!(f, " OVER ({})", Self { windows: &[], ..self }.window(&spec)),
            _ => Ok(()),
        }
    }

    fn keys(self, keys: &'a [ast::OrderByExpr]) -> String {
        separated(keys.iter().map(|key| format!("{}{}", self.of(&key.expr), key.options)), ", ")
    }

    fn window(self, spec: &Spec<'a>) -> String {
        use ast::WindowFrameBound::{CurrentRow, Following, Preceding};
        let mut parts = Vec::new();
        parts.extend((!spec.partition.is_empty()).then(|| format!("PARTITION BY {}", self.list(spec.partition))));
        parts.extend((!spec.order.is_empty()).then(|| format!("ORDER BY {}", self.keys(spec.order))));
        if let Some(ast::WindowFrame { units, start_bound: start, end_bound }) = spec.frame {
            match (units, start, end_bound.as_ref().unwrap_or(&CurrentRow)) {
                (ast::WindowFrameUnits::Range, Preceding(None), CurrentRow) if spec.exclude.is_none() => {}
                (_, Preceding(None), end @ Following(None)) => parts.push(format!("ROWS BETWEEN {start} AND {end}")),
                (_, _, end) => parts.push(format!("{units} BETWEEN {start} AND {end}")),
            }
        }
        parts.extend(spec.exclude.map(|exclude| match exclude {
            Exclude::CurrentRow => "EXCLUDE CURRENT ROW".to_owned(),
            other => format!("EXCLUDE {other:?}").to_uppercase(),
        }));
        parts.join(" ")
    }

    fn case(self, operand: Option<&'a Syntax>, arms: &'a [ast::CaseWhen], f: &mut Formatter) -> fmt::Result {
        f.write_str("CASE ")?;
        for arm in arms {
            let (when, then) = (self.of(&arm.condition), self.of(&arm.result));
            match operand {
                Some(operand) => write!(f, " WHEN (({} = {when})) THEN ({then})", self.of(operand))?,
                None => write!(f, " WHEN ({when}) THEN ({then})")?,
            }
        }
        Ok(())
    }
}

impl Display for Label<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let of = |syntax| self.of(syntax);
        let not = |negated: &bool| if *negated { ("(NOT ", ")") } else { ("", "") };
        match self.syntax {
            Syntax::Identifier(name) if name.quote_style == Some('"') && !is_plain(&name.value) => name.fmt(f),
            Syntax::Identifier(name) => f.write_str(&name.value),
            Syntax::CompoundIdentifier(path) => f.write_str(&separated(path.iter().map(|part| &part.value), ".")),
            Syntax::Nested(inner) => of(inner).fmt(f),
            // The API's literals have no place in any text, and are shown by value.
            Syntax::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(name), span })
                if span.start.line == 0 =>
            {
                let value = literal::parameter(name, self.params).map(|value| value.display(&|_| String::new()));
                f.write_str(value.as_deref().unwrap_or(name))
            }
            Syntax::UnaryOp { op: UnaryOperator::Not, expr } => write!(f, "(NOT {})", of(expr)),
            Syntax::UnaryOp { op: op @ (UnaryOperator::Minus | UnaryOperator::Plus), expr }
                if matches!(**expr, Syntax::Value(_)) =>
            {
                write!(f, "{op}{}", of(expr))
            }
            Syntax::UnaryOp { op, expr } => write!(f, "({op}({}))", of(expr)),
            Syntax::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
                write!(f, "({})", separated(terms(self.syntax, op).into_iter().map(of), &format!(" {op} ")))
            }
            Syntax::BinaryOp { left, op: BinaryOperator::NotEq, right } => write!(f, "({} != {})", of(left), of(right)),
            Syntax::BinaryOp { left, op: BinaryOperator::Custom(name), right } if name.ends_with("IN") => {
                let (open, close) = not(&(name != "IN"));
                write!(f, "{open}contains({}, {}){close}", of(right), of(left))
            }
            Syntax::AtTimeZone { timestamp, time_zone } => write!(f, "timezone({}, {})", of(time_zone), of(timestamp)),
            Syntax::BinaryOp { left, op, right } => write!(f, "({} {op} {})", of(left), of(right)),
            Syntax::IsNull(operand) => write!(f, "({} IS NULL)", of(operand)),
            Syntax::IsNotNull(operand) => write!(f, "({} IS NOT NULL)", of(operand)),
            Syntax::IsDistinctFrom(left, right) => write!(f, "({} IS DISTINCT FROM {})", of(left), of(right)),
            Syntax::IsNotDistinctFrom(left, right) => write!(f, "({} IS NOT DISTINCT FROM {})", of(left), of(right)),
            Syntax::Between { expr, negated, low, high } => {
                let (open, close) = not(negated);
                write!(f, "{open}({} BETWEEN {} AND {}){close}", of(expr), of(low), of(high))
            }
            Syntax::In { expr, target: ast::InTarget::List(items), negated, .. } => {
                let (open, close) = not(negated);
                write!(f, "{open}({} IN ({})){close}", of(expr), self.list(items))
            }
            Syntax::In { expr, target: ast::InTarget::Subquery(query), negated, .. } => {
                let (open, close) = not(negated);
                write!(f, "{open}({} = ANY({query})){close}", of(expr))
            }
            Syntax::Exists { subquery, negated } => {
                let (open, close) = not(negated);
                write!(f, "{open}EXISTS({subquery}){close}")
            }
            Syntax::Like { negated, expr, pattern, escape_char: None, .. } => {
                write!(f, "({} {}~~ {})", of(expr), if *negated { "!" } else { "" }, of(pattern))
            }
            Syntax::ILike { negated, expr, pattern, escape_char: None, .. } => {
                write!(f, "({} {}~~* {})", of(expr), if *negated { "!" } else { "" }, of(pattern))
            }
            Syntax::Cast { kind, expr, data_type, .. } => {
                let prefix = if *kind == ast::CastKind::TryCast { "TRY_" } else { "" };
                write!(
                    f,
                    "{prefix}CAST({} AS {})",
                    of(expr),
                    data_type.to_string().replace(',', ", ").replace("  ", " ")
                )
            }
            Syntax::TypedString(typed) => {
                // DuckDB spells in lower case the types that are not words of its grammar.
                let ty = typed.data_type.to_string();
                write!(f, "CAST({} AS {})", typed.value, if ty == "DATE" { "date" } else { &ty })
            }
            // The operand is repeated in each arm, which for one that nests could be exponentially often.
            Syntax::Case { operand, conditions, else_result, .. } if operand.as_deref().is_none_or(is_column) => {
                self.case(operand.as_deref(), conditions, f)?;
                match else_result {
                    Some(rest) => write!(f, " ELSE {} END", of(rest)),
                    None => f.write_str(" ELSE NULL END"),
                }
            }
            Syntax::Function(function) => self.function(function, f),
            Syntax::Extract { field, expr, .. } => {
                write!(f, "date_part('{}', {})", unit_name(field).to_uppercase(), of(expr))
            }
            Syntax::Ceil { expr, .. } => write!(f, "ceil({})", of(expr)),
            Syntax::Floor { expr, .. } => write!(f, "floor({})", of(expr)),
            Syntax::Position { expr, r#in } => write!(f, "\"position\"({}, {})", of(r#in), of(expr)),
            Syntax::Substring { expr, substring_from, substring_for, shorthand, .. } => {
                let args = [&**expr].into_iter().chain(substring_from.as_deref()).chain(substring_for.as_deref());
                write!(f, "{}({})", if *shorthand { "substr" } else { "\"substring\"" }, self.list(args))
            }
            Syntax::Trim { trim_where, trim_what, expr, trim_characters } => {
                let args = [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten());
                match trim_name(trim_where.as_ref()) {
                    "trim" => write!(f, "\"trim\"({})", self.list(args)),
                    name => write!(f, "{name}({})", self.list(args)),
                }
            }
            Syntax::Array(list) => write!(f, "list_value({})", self.list(&list.elem)),
            Syntax::Lambda(lambda) => {
                let params = separated(lambda.params.iter().map(|param| &param.name.value), ", ");
                write!(f, "(lambda {params}: {})", of(&lambda.body))
            }
            Syntax::Tuple(items) => write!(f, "\"row\"({})", self.list(items)),
            Syntax::Dictionary(fields) => {
                let fields = fields.iter().map(|field| format!("{} := {}", field.key.value, of(&field.value)));
                write!(f, "struct_pack({})", separated(fields, ", "))
            }
            other => other.fmt(f),
        }
    }
}
