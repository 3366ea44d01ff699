//! Expressions other than calls and subqueries.

use dunnart_expr::{Comparison, Expr};
use dunnart_vector::{Code, DataType, Error, Result, Value};
use sqlparser::ast::{self, BinaryOperator, Expr as Syntax};

use super::Binder;
use super::attachment::only_if;
use super::operator::{not_if, quantified};
use super::types::data_type;
use crate::literal;
use crate::parse::{locate, terms};
use crate::refuse::{refuse, take_apart, unsupported};

impl<'a> Binder<'a> {
    pub fn expr(&mut self, syntax: &'a Syntax) -> Result<Expr> {
        let bound = self.nested(|binder| {
            let first_attachment = binder.frame().attachments.len();
            let expr = binder.dispatch(syntax)?;
            binder.guard_calls(&expr, first_attachment)?;
            Ok(if may_be_bare_number(syntax) { expr } else { expr.keeping_type() })
        });
        bound.map_err(|error| locate(error, syntax))
    }

    pub fn exprs(&mut self, syntax: impl IntoIterator<Item = &'a Syntax>) -> Result<Vec<Expr>> {
        syntax.into_iter().map(|syntax| self.expr(syntax)).collect()
    }

    pub fn condition(&mut self, syntax: &'a Syntax) -> Result<Expr> {
        self.expr(syntax)?.cast(&DataType::Boolean).map_err(|error| locate(error, syntax))
    }

    pub fn call(&mut self, name: &str, args: impl IntoIterator<Item = &'a Syntax>) -> Result<Expr> {
        Expr::call(name, self.exprs(args)?)
    }

    fn dispatch(&mut self, syntax: &'a Syntax) -> Result<Expr> {
        match syntax {
            Syntax::Identifier(name) => self.reference(std::slice::from_ref(name)),
            Syntax::CompoundIdentifier(path) => self.reference(path),
            Syntax::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain),
            Syntax::Value(value) => self.value(&value.value),
            Syntax::TypedString(typed) => {
                take_apart!(typed => ast::TypedString { data_type: ty, value } refusing uses_odbc_syntax as "ODBC syntax");
                self.value(&value.value)?.cast(&data_type(ty)?)
            }
            Syntax::Nested(inner) => self.expr(inner),
            Syntax::UnaryOp { op, expr } => self.unary(*op, expr),
            Syntax::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
                let args = terms(syntax, op).into_iter().map(|term| self.condition(term)).collect::<Result<_>>()?;
                Ok(if *op == BinaryOperator::And { Expr::and(args) } else { Expr::or(args) })
            }
            Syntax::BinaryOp { left, op, right } => self.binary(left, op, right),

            Syntax::IsNull(operand) | Syntax::IsUnknown(operand) => Ok(self.expr(operand)?.is_null()),
            Syntax::IsNotNull(operand) | Syntax::IsNotUnknown(operand) => Ok(self.expr(operand)?.is_null().negate()),
            Syntax::IsTrue(operand) => self.is(operand, true),
            Syntax::IsFalse(operand) => self.is(operand, false),
            Syntax::IsNotTrue(operand) => self.is(operand, true).map(Expr::negate),
            Syntax::IsNotFalse(operand) => self.is(operand, false).map(Expr::negate),
            Syntax::IsNotDistinctFrom(left, right) => Expr::same(self.expr(left)?, self.expr(right)?),
            Syntax::IsDistinctFrom(left, right) => Expr::same(self.expr(left)?, self.expr(right)?).map(Expr::negate),
            Syntax::Between { expr, negated, low, high } => self.between(expr, low, high).map(not_if(*negated)),
            Syntax::In { expr, target, negated, global } => {
                refuse(global, "GLOBAL IN")?;
                let test = match target {
                    ast::InTarget::List(items) => self.in_list(expr, items),
                    ast::InTarget::Subquery(query) => self.in_subquery(expr, query),
                    _ => Err(unsupported("IN without a list or a subquery")),
                };
                test.map(not_if(*negated))
            }
            Syntax::Like { negated, any, expr, pattern, escape_char }
            | Syntax::ILike { negated, any, expr, pattern, escape_char } => {
                refuse(any, "LIKE ANY")?;
                let name = if matches!(syntax, Syntax::Like { .. }) { "like" } else { "ilike" };
                self.call(name, [&**expr, pattern].into_iter().chain(escape_char.as_deref())).map(not_if(*negated))
            }
            Syntax::SimilarTo { negated, expr, pattern, escape_char } => {
                refuse(escape_char, "SIMILAR TO with ESCAPE")?;
                self.call("regexp_full_match", [&**expr, pattern]).map(not_if(*negated))
            }

            Syntax::Subquery(query) => self.scalar_subquery(query),
            Syntax::Exists { subquery, negated } => self.exists(subquery).map(not_if(*negated)),
            Syntax::AnyOp { left, compare_op, right, is_some: _ } => self.any(left, quantified(compare_op)?, right),
            Syntax::AllOp { left, compare_op, right } => {
                self.any(left, quantified(compare_op)?.negated(), right).map(Expr::negate)
            }

            Syntax::Cast { kind, expr, data_type: ty, format } => {
                refuse(format, "CAST with FORMAT")?;
                if *ty == ast::DataType::JSON {
                    return as_json(self.expr(expr)?, matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast));
                }
                let (operand, ty) = (self.expr(expr)?, data_type(ty)?);
                match kind {
                    ast::CastKind::Cast | ast::CastKind::DoubleColon => operand.cast(&ty),
                    ast::CastKind::TryCast | ast::CastKind::SafeCast => operand.try_cast(&ty),
                }
            }
            Syntax::Case { operand, conditions, else_result, case_token: _, end_token: _ } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Syntax::Function(function) => self.function(function),
            _ => self.special_form(syntax),
        }
    }

    fn value(&mut self, value: &ast::Value) -> Result<Expr> {
        match value {
            ast::Value::Number(digits, false) => literal::number(digits),
            ast::Value::SingleQuotedString(text)
            | ast::Value::EscapedStringLiteral(text)
            | ast::Value::NationalStringLiteral(text)
            | ast::Value::DollarQuotedString(ast::DollarQuotedString { value: text, .. }) => Ok(literal::text(text)),
            ast::Value::HexStringLiteral(digits) => binary(digits),
            ast::Value::Boolean(value) => Ok(Expr::boolean(*value)),
            ast::Value::Null => Ok(literal::null()),
            ast::Value::Placeholder(placeholder) => match self.parameter_at(placeholder) {
                Some(parameter) => Ok(parameter),
                None => literal::parameter(placeholder, self.params).cloned(),
            },
            other => Err(unsupported(format!("the literal {other}"))),
        }
    }

    fn case(
        &mut self,
        operand: Option<&'a Syntax>,
        arms: &'a [ast::CaseWhen],
        rest: Option<&'a Syntax>,
    ) -> Result<Expr> {
        let operand = operand.map(|operand| self.reusable(operand)).transpose()?;
        let mut branches = Vec::new();
        for ast::CaseWhen { condition, result } in arms {
            let when = match &operand {
                Some(operand) => Expr::compare(Comparison::Eq, self.copy(operand)?, self.expr(condition)?)?,
                None => self.condition(condition)?,
            };
            branches.push((when, self.expr(result)?));
        }
        Expr::case(branches, rest.map(|rest| self.expr(rest)).transpose()?)
    }

    /// `t.a[1].b`, whose leading names are resolved together.
    fn access(&mut self, root: &'a Syntax, mut chain: &'a [ast::AccessExpr]) -> Result<Expr> {
        let mut expr = if let Syntax::Identifier(first) = root {
            let mut path = vec![first.clone()];
            while let [ast::AccessExpr::Dot(Syntax::Identifier(next)), rest @ ..] = chain {
                path.push(next.clone());
                chain = rest;
            }
            self.reference(&path)?
        } else {
            self.expr(root)?
        };
        for step in chain {
            expr = match step {
                ast::AccessExpr::Dot(Syntax::Identifier(field)) => expr.field(&field.value)?,
                ast::AccessExpr::Dot(other) => return Err(unsupported(format!("the member .{other}"))),
                ast::AccessExpr::Subscript(ast::Subscript::Index { index }) => {
                    let name = if matches!(expr.ty, DataType::Map(..)) { "map_extract_value" } else { "list_extract" };
                    Expr::call(name, vec![expr, self.expr(index)?])?
                }
                ast::AccessExpr::Subscript(ast::Subscript::Slice { lower_bound, upper_bound, stride }) => {
                    let step = stride.as_ref().map(|step| self.expr(step)).transpose()?;
                    let is_reversed =
                        step.as_ref().and_then(Expr::as_literal).and_then(Value::as_int).is_some_and(|step| step < 0);
                    let (first, last) = if is_reversed { (-1, 1) } else { (1, -1) };
                    let mut bound = |given: &'a Option<Syntax>, end| {
                        given.as_ref().map_or(Ok(literal::integer(end)), |given| self.expr(given))
                    };
                    let args = [expr, bound(lower_bound, first)?, bound(upper_bound, last)?];
                    Expr::call("list_slice", args.into_iter().chain(step).collect())?
                }
            };
        }
        Ok(expr)
    }
}

/// JSON is kept as text, so only a cast checks it.
fn as_json(value: Expr, or_null: bool) -> Result<Expr> {
    if value.ty != DataType::Text {
        return Expr::call("to_json", vec![value]);
    }
    let value = if or_null { only_if(&Expr::call("json_valid", vec![value.clone()])?, &value) } else { value };
    Expr::call("json", vec![value])
}

fn binary(hex: &str) -> Result<Expr> {
    let byte = |pair: &[u8]| match pair {
        &[high, low] => Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8),
        _ => None,
    };
    let bytes = hex.as_bytes().chunks(2).map(byte).collect::<Option<_>>();
    let bytes =
        bytes.ok_or_else(|| Error::new(Code::Syntax, format!("X'{hex}' is not pairs of hexadecimal digits")))?;
    Ok(Expr::literal(Value::Bytes(bytes), DataType::Binary))
}

/// A name may be an alias of one.
fn may_be_bare_number(syntax: &Syntax) -> bool {
    match syntax {
        Syntax::UnaryOp { op: ast::UnaryOperator::Minus, expr } => matches!(**expr, Syntax::Value(_)),
        _ => matches!(syntax, Syntax::Value(_) | Syntax::Nested(_) | Syntax::Identifier(_)),
    }
}
