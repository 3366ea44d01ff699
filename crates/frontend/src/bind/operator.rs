//! Operators, and the tests that are built of them.

use dunnart_expr::{Comparison, Expr, HigherOrder};
use dunnart_vector::{Code, DataType, Error, Result, Value};
use sqlparser::ast::{self, BinaryOperator, Expr as Syntax, UnaryOperator};

use super::Binder;
use crate::literal;
use crate::parse::without_parentheses;
use crate::refuse::{invalid, unsupported};

impl<'a> Binder<'a> {
    pub fn unary(&mut self, operator: UnaryOperator, operand: &'a Syntax) -> Result<Expr> {
        match (operator, operand) {
            (
                UnaryOperator::Minus,
                Syntax::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, false), .. }),
            ) => literal::number(&format!("-{digits}")),
            (UnaryOperator::Minus, _) => self.call("-", [operand]),
            (UnaryOperator::Plus, _) => self.call("+", [operand]),
            (UnaryOperator::BitwiseNot, _) => self.call("~", [operand]),
            (UnaryOperator::PGAbs, _) => self.call("abs", [operand]),
            (UnaryOperator::PGPostfixFactorial, _) => self.call("factorial", [operand]),
            (UnaryOperator::Not, _) => self.condition(operand).map(Expr::negate),
            _ => Err(unsupported(format!("the operator {operator}"))),
        }
    }

    pub fn binary(&mut self, left: &'a Syntax, operator: &BinaryOperator, right: &'a Syntax) -> Result<Expr> {
        use BinaryOperator::*;
        if let Some(comparison) = comparison(operator) {
            return Expr::compare(comparison, self.expr(left)?, self.expr(right)?);
        }
        let spelling = operator.to_string();
        let (name, negated) = match operator {
            Plus | Minus | Multiply | Divide | DuckIntegerDivide | Modulo | StringConcat => (&*spelling, false),
            BitwiseAnd | BitwiseOr | PGBitwiseShiftLeft | PGBitwiseShiftRight => (&*spelling, false),
            Arrow | LongArrow | AtArrow | ArrowAt => (&*spelling, false),
            // The parser's name for `^`.
            BitwiseXor => ("pow", false),
            PGLikeMatch => ("like", false),
            PGNotLikeMatch => ("like", true),
            PGILikeMatch => ("ilike", false),
            PGNotILikeMatch => ("ilike", true),
            PGRegexMatch => ("regexp_matches", false),
            PGRegexNotMatch => ("regexp_matches", true),
            PGRegexIMatch | PGRegexNotIMatch => {
                let args = vec![self.expr(left)?, self.expr(right)?, literal::text("i")];
                return Expr::call("regexp_matches", args).map(not_if(*operator == PGRegexNotIMatch));
            }
            Custom(name) => match name.as_str() {
                "IN" | "NOT IN" => return self.call("contains", [right, left]).map(not_if(name != "IN")),
                "**" => ("pow", false),
                "!~~~" => ("~~~", true),
                "~~~" | "->" | "<->" | "<=>" | "^@" | "&&" => (name.as_str(), false),
                _ => return Err(unsupported(format!("the operator {operator}"))),
            },
            Xor => return Err(unsupported("the operator XOR").with_hint("write xor(a, b), or a <> b for booleans")),
            _ => return Err(unsupported(format!("the operator {operator}"))),
        };
        self.call(name, [left, right]).map(not_if(negated))
    }

    pub fn is(&mut self, operand: &'a Syntax, value: bool) -> Result<Expr> {
        Expr::same(self.condition(operand)?, Expr::boolean(value))
    }

    pub fn between(&mut self, operand: &'a Syntax, low: &'a Syntax, high: &'a Syntax) -> Result<Expr> {
        let operand = self.reusable(operand)?;
        let above = Expr::compare(Comparison::Ge, self.copy(&operand)?, self.expr(low)?)?;
        Ok(Expr::and(vec![above, Expr::compare(Comparison::Le, operand, self.expr(high)?)?]))
    }

    pub fn in_list(&mut self, operand: &'a Syntax, items: &'a [Syntax]) -> Result<Expr> {
        let (operand, items) = (self.reusable(operand)?, self.exprs(items)?);
        let copies = items.iter().filter(|item| item.as_literal().is_none()).count();
        self.state.meter.charge(copies * operand.walk().count())?;
        Expr::in_list(operand, items)
    }

    /// `operand < ANY (among)`, of a subquery or of a list. A null list is as an empty one.
    pub fn any(&mut self, operand: &'a Syntax, comparison: Comparison, among: &'a Syntax) -> Result<Expr> {
        if let Syntax::Subquery(query) = without_parentheses(among) {
            return self.any_of(operand, comparison, query);
        }
        let (operand, list) = (self.reusable(operand)?, self.reusable(among)?);
        let Some(ty) = list.ty.element() else {
            let message = format!("ANY and ALL take a subquery or a list, not {}", list.ty);
            return Err(Error::new(Code::TypeMismatch, message));
        };
        if let Some(Value::List(values)) = list.as_literal()
            && comparison == Comparison::Eq
        {
            return Expr::in_list(
                operand,
                values.iter().map(|value| Expr::literal(value.clone(), ty.clone())).collect(),
            );
        }
        let (is_given, element) = (self.copy(&list)?.is_null().negate(), self.column("element", DataType::Null).id);
        let mut test = |values: &[Expr]| Expr::compare(comparison, operand.clone(), values[0].clone());
        Ok(Expr::and(vec![is_given, Expr::lambda_call(HigherOrder::Exists, list, None, &[element], 0, &mut test)?]))
    }
}

pub fn not_if(negated: bool) -> impl Fn(Expr) -> Expr {
    move |test| if negated { test.negate() } else { test }
}

fn comparison(operator: &BinaryOperator) -> Option<Comparison> {
    Some(match operator {
        BinaryOperator::Eq => Comparison::Eq,
        BinaryOperator::NotEq => Comparison::Ne,
        BinaryOperator::Lt => Comparison::Lt,
        BinaryOperator::LtEq => Comparison::Le,
        BinaryOperator::Gt => Comparison::Gt,
        BinaryOperator::GtEq => Comparison::Ge,
        _ => return None,
    })
}

pub fn quantified(operator: &BinaryOperator) -> Result<Comparison> {
    comparison(operator).ok_or_else(|| invalid(format!("ANY and ALL follow a comparison, not {operator}")))
}
