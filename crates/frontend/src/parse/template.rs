//! SQL from a tagged template. Its values come in as tokens of their own, never as text.

use std::ops::ControlFlow;

use dunnart_vector::{Code, Error, Result};
use sqlparser::ast;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::respell::word;
use super::{bodies, copy, exact, parse_tokens, shape, tokens};
use crate::literal;
use crate::refuse::invalid;
use crate::request::Body;
use crate::wire::Interpolated;

/// The name of the stream at `position` among those of a template. No SQL text can spell it.
fn stream_name(position: usize) -> ast::Ident {
    exact(&format!("stream{}", position + 1))
}

/// The position that [`stream_name`] made `name` for.
pub fn stream_position(name: &ast::Ident) -> Option<usize> {
    let number: usize = name.value.strip_prefix("stream").filter(|_| super::is_exact(name))?.parse().ok()?;
    number.checked_sub(1)
}

pub fn statements(parts: &[String], values: &[Interpolated]) -> Result<Vec<Body>> {
    let mut tokens = read(parts, values.len())?;
    let (mut params, mut streams) = (Vec::new(), 0..);
    let places = tokens.iter_mut().filter(|next| matches!(next.token, Token::Placeholder(_)));
    for (place, value) in places.zip(values) {
        place.token = match value {
            Interpolated::Literal(value) => {
                params.push(literal::from_wire(value)?);
                Token::Placeholder(format!("${}", params.len()))
            }
            Interpolated::Stream(_) => word(&stream_name(streams.next().unwrap_or_default())),
        };
    }
    bodies(parse_tokens(tokens, copy::commands)?, params.into())
}

pub fn expression(parts: &[String], args: Vec<ast::Expr>) -> Result<ast::Expr> {
    let mut tree = parse_tokens(read(parts, args.len())?, |parser| parser.parse_expr())?;
    let mut args: Vec<Option<ast::Expr>> = args.into_iter().map(Some).collect();
    let _: ControlFlow<()> = ast::visit_expressions_mut(&mut tree, |expr| {
        if let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(name), .. }) = expr
            && let Some(arg) = name[1..].parse().ok().and_then(|number: usize| args.get_mut(number - 1)?.take())
        {
            *expr = ast::Expr::Nested(Box::new(arg));
        }
        ControlFlow::Continue(())
    });
    if args.iter().any(Option::is_some) {
        return Err(invalid("a value in the template stands where no expression can"));
    }
    shape::bound_depth(&mut tree)?;
    Ok(tree)
}

/// The tokens of `parts`, with the placeholders `$1`, `$2` and so on between them.
fn read(parts: &[String], values: usize) -> Result<Vec<TokenWithSpan>> {
    if parts.len() != values + 1 {
        return Err(Error::new(Code::InvalidArgument, "a template has one more part than it has values"));
    }
    let mut text = parts[0].clone();
    for (number, part) in (1..).zip(&parts[1..]) {
        text.extend([&format!(" ${number} "), part.as_str()]);
    }
    let all = tokens::split(&text)?;
    let placeholders =
        |tokens: &[TokenWithSpan]| tokens.iter().filter(|next| matches!(next.token, Token::Placeholder(_))).count();
    let hidden = || {
        invalid("a value in the template is within quotes or a comment")
            .with_hint("a value is a parameter, never text: leave the quotes out, and join texts with ||")
    };
    for part in parts {
        if placeholders(&tokens::split(part).map_err(|_| hidden())?) > 0 {
            return Err(invalid("a template cannot hold a parameter such as $1 or ?").with_hint("write ${value}"));
        }
    }
    if placeholders(&all) != values {
        return Err(hidden());
    }
    tokens::prepare(all, values)
}
