//! From API expressions to SQL syntax.

use std::mem;

use dunnart_expr::Expr;
use dunnart_vector::Result;
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{self, BinaryOperator, FunctionArg, FunctionArgExpr, UnaryOperator};

use super::over::put_over;
use super::wire::{self, ExprId};
use super::{bad_argument, column, sort_key};
use crate::limits::Meter;
use crate::literal;
use crate::parse::{self, balanced, exact};

pub struct Translator<'a> {
    exprs: &'a [wire::Expr],
    params: Vec<Expr>,
    meter: Meter,
}

impl<'a> Translator<'a> {
    pub fn new(exprs: &'a [wire::Expr]) -> Self {
        Self { exprs, params: Vec::new(), meter: Meter::default() }
    }

    /// The values of the placeholders made since the last call.
    pub fn take_params(&mut self) -> Vec<Expr> {
        mem::take(&mut self.params)
    }

    pub fn item(&mut self, id: ExprId) -> Result<ast::SelectItem> {
        let expr = self.expr(id)?;
        Ok(match self.get(id)? {
            wire::Expr::Alias { name, .. } => ast::SelectItem::ExprWithAlias { expr, alias: exact(name) },
            wire::Expr::Aliases { names, .. } => {
                ast::SelectItem::ExprWithAliases { expr, aliases: names.iter().map(|name| exact(name)).collect() }
            }
            _ => ast::SelectItem::UnnamedExpr(expr),
        })
    }

    pub fn named(&mut self, columns: Vec<(String, ExprId)>) -> Result<Vec<(String, ast::Expr)>> {
        columns.into_iter().map(|(name, id)| Ok((name, self.expr(id)?))).collect()
    }

    pub fn expr(&mut self, id: ExprId) -> Result<ast::Expr> {
        self.meter.descend()?;
        let expr = match self.get(id)? {
            wire::Expr::Col { name } => column(name),
            wire::Expr::Lit { value } => {
                self.params.push(literal::from_wire(value)?);
                ast::Expr::value(ast::Value::Placeholder(format!("${}", self.params.len())))
            }
            wire::Expr::Call(call) if !call.is_plain() => self.qualified_call(call)?,
            wire::Expr::Call(wire::Call { name, .. }) if name == "and" || name == "or" => self.chain(id, name)?,
            wire::Expr::Call(wire::Call { name, args, .. }) => operator_or_call(name, self.list(args)?),
            wire::Expr::Over { input, window } => {
                let mut expr = self.expr(*input)?;
                if put_over(&mut expr, &mut || self.window(window))? == 0 {
                    return Err(bad_argument("`over` needs an aggregate or a window function that has no window yet")
                        .with_hint("write, for example, col('x').sum().over(...)"));
                }
                expr
            }
            wire::Expr::Cast { input, to, or_null } => ast::Expr::Cast {
                kind: if *or_null { ast::CastKind::TryCast } else { ast::CastKind::Cast },
                expr: self.boxed(*input)?,
                data_type: parse::data_type(to)?,
                format: None,
            },
            wire::Expr::Case { branches, otherwise } => ast::Expr::Case {
                case_token: AttachedToken::empty(),
                end_token: AttachedToken::empty(),
                operand: None,
                conditions: branches.iter().map(|&branch| self.branch(branch)).collect::<Result<_>>()?,
                else_result: self.optional(*otherwise)?,
            },
            wire::Expr::In { input, list } => ast::Expr::In {
                expr: self.boxed(*input)?,
                target: ast::InTarget::List(self.list(list)?),
                negated: false,
                global: false,
            },
            wire::Expr::Between { input, low, high } => ast::Expr::Between {
                expr: self.boxed(*input)?,
                negated: false,
                low: self.boxed(*low)?,
                high: self.boxed(*high)?,
            },
            wire::Expr::Alias { input, .. } | wire::Expr::Aliases { input, .. } => self.expr(*input)?,
            wire::Expr::Struct { fields } => {
                let field = |(name, id): &(String, ExprId)| {
                    Ok(ast::DictionaryField { key: exact(name), value: self.boxed(*id)? })
                };
                ast::Expr::Dictionary(fields.iter().map(field).collect::<Result<_>>()?)
            }
            wire::Expr::Lambda { params, body } => {
                let param = |id| ast::LambdaFunctionParameter { name: exact(&parameter_name(id)), data_type: None };
                ast::Expr::Lambda(ast::LambdaFunction {
                    params: ast::OneOrManyWithParens::Many(params.iter().map(param).collect()),
                    body: self.boxed(*body)?,
                    syntax: ast::LambdaSyntax::LambdaKeyword,
                })
            }
            wire::Expr::Param { id } => ast::Expr::value(ast::Value::Placeholder(parameter_name(id))),
            wire::Expr::Host { id, args, returns } => self.host_call(*id, args.as_deref(), returns)?,
            wire::Expr::Template { parts, args } => {
                self.meter.charge(parts.iter().map(String::len).sum::<usize>() / 4)?;
                parse::template::expression(parts, self.list(args)?)?
            }
            wire::Expr::Sql { text } => {
                self.meter.charge(text.len() / 4)?;
                parse::expression(text)?
            }
        };
        self.meter.ascend();
        Ok(expr)
    }

    pub fn sort_keys(&mut self, keys: &[wire::SortKey]) -> Result<Vec<ast::OrderByExpr>> {
        keys.iter().map(|key| Ok(sort_key(self.expr(key.expr)?, key.descending, key.nulls_first))).collect()
    }

    pub fn get(&self, id: ExprId) -> Result<&'a wire::Expr> {
        self.exprs.get(id).ok_or_else(|| bad_argument(format!("the plan has no expression {id}")))
    }

    fn boxed(&mut self, id: ExprId) -> Result<Box<ast::Expr>> {
        self.expr(id).map(Box::new)
    }

    fn optional(&mut self, id: Option<ExprId>) -> Result<Option<Box<ast::Expr>>> {
        id.map(|id| self.boxed(id)).transpose()
    }

    fn list(&mut self, ids: &[ExprId]) -> Result<Vec<ast::Expr>> {
        ids.iter().map(|&id| self.expr(id)).collect()
    }

    fn branch(&mut self, (when, then): (ExprId, ExprId)) -> Result<ast::CaseWhen> {
        Ok(ast::CaseWhen { condition: self.expr(when)?, result: self.expr(then)? })
    }

    fn qualified_call(&mut self, call: &wire::Call) -> Result<ast::Expr> {
        let wire::Call { name, args, distinct, filter, order, ignore_nulls } = call;
        let (args, order) = (unnamed(self.list(args)?), self.sort_keys(order)?);
        let args = ast::FunctionArguments::List(ast::FunctionArgumentList {
            duplicate_treatment: distinct.then_some(ast::DuplicateTreatment::Distinct),
            args,
            clauses: Vec::from_iter((!order.is_empty()).then_some(ast::FunctionArgumentClause::OrderBy(order))),
        });
        let null_treatment = ignore_nulls.then_some(ast::NullTreatment::IgnoreNulls);
        Ok(ast::Expr::Function(ast::Function {
            filter: self.optional(*filter)?,
            null_treatment,
            ..function(name, args)
        }))
    }

    fn window(&mut self, wire::Window { partition, order, frame }: &wire::Window) -> Result<ast::WindowSpec> {
        Ok(ast::WindowSpec {
            window_name: None,
            partition_by: self.list(partition)?,
            order_by: self.sort_keys(order)?,
            window_frame: frame.as_ref().map(|frame| self.frame(frame)).transpose()?,
        })
    }

    fn frame(&mut self, frame: &wire::Frame) -> Result<ast::WindowFrame> {
        let units = match frame.unit {
            wire::FrameUnit::Rows => ast::WindowFrameUnits::Rows,
            wire::FrameUnit::Range => ast::WindowFrameUnits::Range,
            wire::FrameUnit::Groups => ast::WindowFrameUnits::Groups,
        };
        let mut bound = |bound| match bound {
            wire::FrameBound::Preceding { offset } => self.optional(offset).map(ast::WindowFrameBound::Preceding),
            wire::FrameBound::Current => Ok(ast::WindowFrameBound::CurrentRow),
            wire::FrameBound::Following { offset } => self.optional(offset).map(ast::WindowFrameBound::Following),
        };
        Ok(ast::WindowFrame { units, start_bound: bound(frame.start)?, end_bound: Some(bound(frame.end)?) })
    }

    /// Writes `function(CAST(id AS returns))(args)`, with `*` for every column.
    fn host_call(&mut self, id: u32, args: Option<&[ExprId]>, returns: &str) -> Result<ast::Expr> {
        let argument = |&id: &ExprId| {
            let arg = FunctionArgExpr::Expr(self.expr(id)?);
            Ok(match self.get(id)? {
                wire::Expr::Alias { name, .. } => {
                    FunctionArg::Named { name: exact(name), arg, operator: ast::FunctionArgOperator::Assignment }
                }
                _ => FunctionArg::Unnamed(arg),
            })
        };
        let args = match args {
            Some(args) => args.iter().map(argument).collect::<Result<_>>()?,
            None => vec![FunctionArg::Unnamed(FunctionArgExpr::Wildcard)],
        };
        let typed_id = ast::Expr::Cast {
            kind: ast::CastKind::Cast,
            expr: Box::new(ast::Expr::value(ast::Value::Number(id.to_string(), false))),
            data_type: parse::data_type(returns)?,
            format: None,
        };
        let parameters = arguments(vec![FunctionArg::Unnamed(FunctionArgExpr::Expr(typed_id))]);
        Ok(ast::Expr::Function(ast::Function { parameters, ..function("function", arguments(args)) }))
    }

    /// `and` or `or`, with those of its arguments that are the same merged into it.
    fn chain(&mut self, root: ExprId, chained: &str) -> Result<ast::Expr> {
        let (mut terms, mut waiting) = (Vec::new(), vec![root]);
        while let Some(id) = waiting.pop() {
            match self.get(id)? {
                wire::Expr::Call(call) if call.is_plain() && call.name == chained => {
                    self.meter.charge(call.args.len())?;
                    waiting.extend(call.args.iter().rev());
                }
                _ => terms.push(self.expr(id)?),
            }
        }
        // The neutral term gives a chain of none its value, and a chain of one its type.
        if terms.len() < 2 {
            terms.push(ast::Expr::value(ast::Value::Boolean(chained == "and")));
        }
        let op = if chained == "and" { BinaryOperator::And } else { BinaryOperator::Or };
        Ok(balanced(terms, |left, right| ast::Expr::BinaryOp { left, op: op.clone(), right }))
    }
}

fn parameter_name(id: &u32) -> String {
    format!("x{id}")
}

fn operator_or_call(name: &str, mut args: Vec<ast::Expr>) -> ast::Expr {
    let count = args.len();
    let mut next = || Box::new(args.remove(0));
    match (name, count, binary_operator(name)) {
        (_, 2, Some(op)) => ast::Expr::BinaryOp { left: next(), op, right: next() },
        ("-", 1, _) => ast::Expr::UnaryOp { op: UnaryOperator::Minus, expr: next() },
        ("not", 1, _) => ast::Expr::UnaryOp { op: UnaryOperator::Not, expr: next() },
        ("is null", 1, _) => ast::Expr::IsNull(next()),
        ("is not null", 1, _) => ast::Expr::IsNotNull(next()),
        ("is distinct from", 2, _) => ast::Expr::IsDistinctFrom(next(), next()),
        ("is not distinct from", 2, _) => ast::Expr::IsNotDistinctFrom(next(), next()),
        _ => call(name, args),
    }
}

fn binary_operator(name: &str) -> Option<BinaryOperator> {
    Some(match name {
        "+" => BinaryOperator::Plus,
        "-" => BinaryOperator::Minus,
        "*" => BinaryOperator::Multiply,
        "/" => BinaryOperator::Divide,
        "//" => BinaryOperator::DuckIntegerDivide,
        "%" => BinaryOperator::Modulo,
        "||" => BinaryOperator::StringConcat,
        "=" => BinaryOperator::Eq,
        "<>" => BinaryOperator::NotEq,
        "<" => BinaryOperator::Lt,
        "<=" => BinaryOperator::LtEq,
        ">" => BinaryOperator::Gt,
        ">=" => BinaryOperator::GtEq,
        _ => return None,
    })
}

pub fn call(name: &str, args: Vec<ast::Expr>) -> ast::Expr {
    ast::Expr::Function(function(name, arguments(unnamed(args))))
}

fn unnamed(args: Vec<ast::Expr>) -> Vec<FunctionArg> {
    args.into_iter().map(|arg| FunctionArg::Unnamed(FunctionArgExpr::Expr(arg))).collect()
}

fn arguments(args: Vec<FunctionArg>) -> ast::FunctionArguments {
    ast::FunctionArguments::List(ast::FunctionArgumentList { duplicate_treatment: None, args, clauses: Vec::new() })
}

fn function(name: &str, args: ast::FunctionArguments) -> ast::Function {
    ast::Function {
        name: exact(name).into(),
        uses_odbc_syntax: false,
        parameters: ast::FunctionArguments::None,
        args,
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    }
}
