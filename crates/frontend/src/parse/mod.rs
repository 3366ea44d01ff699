//! From SQL text to syntax trees of bounded depth.

mod chain;
mod copy;
mod dialect;
mod marker;
mod respell;
mod shape;
mod syntax;
pub mod template;
mod tokens;

use std::sync::Arc;

use dunnart_expr::Expr;
use dunnart_vector::{Code, Error, Position, Result};
use sqlparser::ast::{self, VisitMut};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

pub use copy::Files;
pub use marker::Marker;
pub use shape::balanced;
pub use syntax::*;

use self::copy::Command;
use crate::copy::Load;
use crate::limits::{MAX_DEPTH, too_deep, with_stack};
use crate::request::Body;
use crate::{FileTarget, literal, wire};

/// One statement, with the values of its placeholders.
#[derive(Debug)]
pub struct Sql {
    pub statement: ast::Statement,
    pub params: Arc<[Expr]>,
}

fn bodies(commands: Vec<Command>, params: Arc<[Expr]>) -> Result<Vec<Body>> {
    if commands.is_empty() {
        return Err(Error::new(Code::Syntax, "the SQL text holds no statement"));
    }
    let sql = |statement: Box<_>| Box::new(Sql { statement: *statement, params: Arc::clone(&params) });
    let body = |command| match command {
        Command::Other(statement) => Ok(Body::Sql(sql(statement))),
        Command::CopyTo(query, files) => Ok(Body::Unload(sql(query), FileTarget::of(&files, &params)?)),
        Command::CopyFrom(table, columns, files) => {
            let columns = columns.into_iter().map(ast::ObjectName::from).collect();
            Ok(Body::Load(Load { table, columns, files: FileTarget::of(&files, &params)? }))
        }
    };
    commands.into_iter().map(body).collect()
}

/// One or more statements. They number their placeholders together.
pub fn script(text: &str, params: &[wire::Literal]) -> Result<Vec<Body>> {
    let commands = parse(text, params.len(), copy::commands)?;
    bodies(commands, params.iter().map(literal::from_wire).collect::<Result<_>>()?)
}

pub fn query(text: &str) -> Result<Box<ast::Query>> {
    parse(text, 0, |parser| parser.parse_query())
}

pub fn expression(text: &str) -> Result<ast::Expr> {
    parse(text, 0, |parser| parser.parse_expr())
}

pub fn select_list(text: &str) -> Result<Vec<ast::SelectItem>> {
    parse(text, 0, |parser| parser.parse_projection())
}

pub fn data_type(text: &str) -> Result<ast::DataType> {
    parse(text, 0, |parser| parser.parse_data_type())
}

type Rule<T> = fn(&mut Parser) -> Result<T, ParserError>;

fn parse<T: VisitMut>(text: &str, params: usize, rule: Rule<T>) -> Result<T> {
    parse_tokens(tokens::prepare(tokens::split(text)?, params)?, rule)
}

fn parse_tokens<T: VisitMut>(tokens: Vec<TokenWithSpan>, rule: Rule<T>) -> Result<T> {
    let end = tokens.last().and_then(|token| position(token.span.end));
    with_stack(tokens.len(), || {
        let tokens = respell::respelt(tokens)?;
        let mut parser = parser(tokens);
        let parsed = rule(&mut parser).and_then(|tree| parser.expect_token(&Token::EOF).map(|_| tree));
        let mut tree = parsed.map_err(|error| innermost(syntax_error(error, end), &parser.into_tokens(), end))?;
        shape::bound_depth(&mut tree)?;
        Ok(tree)
    })
}

fn parser(tokens: Vec<TokenWithSpan>) -> Parser<'static> {
    Parser::new(&dialect::Dunnart).with_recursion_limit(MAX_DEPTH).with_tokens_with_locations(tokens)
}

/// After an error in a subquery of `FROM`, the parser tries it as a join, and reports why it is not that. Parsing the
/// subquery alone finds the true fault, which lies further on.
fn innermost(mut error: Error, tokens: &[TokenWithSpan], end: Option<Position>) -> Error {
    const MOST_LEVELS: usize = 8;
    let place = |error: &Error| error.position.map(|at| (at.line, at.column));
    for _ in 0..MOST_LEVELS {
        let Some(at) = tokens.iter().position(|token| position(token.span.start) == error.position) else { break };
        let starts_query = |pair: &[TokenWithSpan]| match (&pair[0].token, &pair[1].token) {
            (Token::LParen, Token::Word(word)) => {
                matches!(word.keyword, Keyword::SELECT | Keyword::WITH | Keyword::FROM)
            }
            _ => false,
        };
        let Some(open) = tokens[..=at].windows(2).rposition(starts_query) else { break };
        let mut parser = parser(tokens[open + 1..].to_vec());
        match parser
            .parse_query()
            .and_then(|_| parser.expect_token(&Token::RParen))
            .map_err(|own| syntax_error(own, end))
        {
            Err(own) if place(&own) > place(&error) || place(&own) == place(&error) && own.message != error.message => {
                error = own
            }
            _ => break,
        }
    }
    error
}

/// The parser gives its position only as the end of its message, and none at the `end` of the text.
fn syntax_error(error: ParserError, end: Option<Position>) -> Error {
    let (ParserError::ParserError(text) | ParserError::TokenizerError(text)) = error else { return too_deep() };
    let located = text.rsplit_once(" at Line: ").and_then(|(message, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some((message, Some(Position { line: line.parse().ok()?, column: column.parse().ok()? })))
    });
    let (message, position) = located.unwrap_or((&text, end));
    let message = message.replacen("Expected: ", "expected ", 1).replacen("found: ", "found ", 1);
    let message = message.replace("expected EOF", "expected the end").replace("found EOF", "found the end");
    let error = Error::new(Code::Syntax, format!("cannot parse the SQL: {message}"));
    position.into_iter().fold(error, Error::at)
}
