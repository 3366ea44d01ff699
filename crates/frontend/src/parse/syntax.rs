//! Small readings of syntax trees.

use dunnart_vector::{Code, Error, Position, Result};
use sqlparser::ast::{self, Spanned};
use sqlparser::tokenizer::Location;

use crate::refuse::unsupported;

/// Marks the names that come from the API. No SQL text is tokenized with this quote.
const EXACT: char = '[';

/// A name that matches only in its own case.
pub fn exact(name: &str) -> ast::Ident {
    ast::Ident::with_quote(EXACT, name)
}

pub fn is_exact(ident: &ast::Ident) -> bool {
    ident.quote_style == Some(EXACT)
}

/// Whether `ident` refers to `name`.
pub fn names(ident: &ast::Ident, name: &str) -> bool {
    if is_exact(ident) { ident.value == name } else { ident.value.eq_ignore_ascii_case(name) }
}

/// The name of a table or function, less the one schema that there is.
pub fn simple_name(name: &ast::ObjectName) -> Result<&ast::Ident> {
    use ast::ObjectNamePart::Identifier;
    match name.0.as_slice() {
        [Identifier(ident)] => Ok(ident),
        [Identifier(schema), Identifier(ident)] if names(schema, "main") => Ok(ident),
        _ => Err(locate(unsupported(format!("the qualified name {name}")), name)),
    }
}

/// The arguments of a call that takes neither names nor `*`.
pub fn plain_arguments(args: &[ast::FunctionArg]) -> Result<Vec<&ast::Expr>> {
    args.iter()
        .map(|arg| match arg {
            ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(expr)) => Ok(expr),
            ast::FunctionArg::Unnamed(_) => Err(Error::new(Code::InvalidQuery, "only count takes * as its argument")),
            named => Err(unsupported(format!("the named argument {named}"))),
        })
        .collect()
}

/// The name, in lower case, and the arguments of a call that has no other parts.
pub fn called(syntax: &ast::Expr) -> Option<(String, &[ast::FunctionArg])> {
    let ast::Expr::Function(function) = without_parentheses(syntax) else { return None };
    let ast::FunctionArguments::List(list) = &function.args else { return None };
    let is_plain = list.duplicate_treatment.is_none()
        && list.clauses.is_empty()
        && function.within_group.is_empty()
        && function.parameters == ast::FunctionArguments::None
        && (&function.filter, &function.over, &function.null_treatment) == (&None, &None, &None);
    let name = simple_name(&function.name).ok().filter(|_| is_plain)?;
    Some((name.value.to_lowercase(), &list.args))
}

pub fn without_parentheses(mut expr: &ast::Expr) -> &ast::Expr {
    while let ast::Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

/// The parts of `a`, or of `t.a.b`.
pub fn as_path(expr: &ast::Expr) -> Option<&[ast::Ident]> {
    match without_parentheses(expr) {
        ast::Expr::Identifier(ident) => Some(std::slice::from_ref(ident)),
        ast::Expr::CompoundIdentifier(path) => Some(path),
        _ => None,
    }
}

/// The terms of a chain of one operator, in order. Any other expression is its own one term.
pub fn terms<'a>(chain: &'a ast::Expr, operator: &ast::BinaryOperator) -> Vec<&'a ast::Expr> {
    let (mut found, mut waiting) = (Vec::new(), vec![chain]);
    while let Some(expr) = waiting.pop() {
        match without_parentheses(expr) {
            ast::Expr::BinaryOp { left, op, right } if op == operator => waiting.extend([&**right, &**left]),
            term => found.push(term),
        }
    }
    found
}

/// `None` for syntax that was not written as text.
pub fn position(Location { line, column }: Location) -> Option<Position> {
    (line > 0).then_some(Position { line: line as u32, column: column as u32 })
}

pub fn locate_at(error: Error, location: Location) -> Error {
    position(location).into_iter().fold(error, Error::at)
}

/// Points `error` at the start of `node`, unless it points somewhere already.
pub fn locate(error: Error, node: &impl Spanned) -> Error {
    // A span is a walk of the whole node, too costly to repeat at each level of a query that is too large.
    if error.position.is_some() || error.code == Code::LimitExceeded {
        return error;
    }
    locate_at(error, node.span().start)
}
