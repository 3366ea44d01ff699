//! `COPY`, of whose options the parser's own rule knows only those of Postgres.

use std::ops::ControlFlow;

use sqlparser::ast::{self, VisitMut, VisitorMut};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{IsOptional, Parser, ParserError};
use sqlparser::tokenizer::Token;

type Parsed<T> = Result<T, ParserError>;

/// One statement of a script.
pub enum Command {
    Other(Box<ast::Statement>),
    CopyTo(Box<ast::Statement>, Files),
    CopyFrom(ast::ObjectName, Vec<ast::Ident>, Files),
}

pub struct Files {
    pub path: Box<ast::Expr>,
    pub options: Vec<(ast::Ident, ast::Expr)>,
}

impl VisitMut for Command {
    fn visit<V: VisitorMut>(&mut self, visitor: &mut V) -> ControlFlow<V::Break> {
        if let Self::Other(statement) | Self::CopyTo(statement, _) = self {
            statement.visit(visitor)?;
        }
        let (Self::CopyTo(_, files) | Self::CopyFrom(_, _, files)) = self else { return ControlFlow::Continue(()) };
        files.path.visit(visitor)?;
        files.options.iter_mut().try_for_each(|(_, value)| value.visit(visitor))
    }
}

pub fn commands(parser: &mut Parser) -> Parsed<Vec<Command>> {
    let (mut commands, mut is_open) = (Vec::new(), false);
    loop {
        match parser.peek_token_ref().token {
            Token::EOF => return Ok(commands),
            Token::SemiColon => is_open = !parser.consume_token(&Token::SemiColon),
            _ if is_open => return parser.expected("end of statement", parser.peek_token()),
            _ => {
                let is_copy = parser.parse_keyword(Keyword::COPY);
                commands.push(if is_copy { copy(parser)? } else { Command::Other(parser.parse_statement()?.into()) });
                is_open = true;
            }
        }
    }
}

/// `COPY t TO` has been respelt with a query.
fn copy(parser: &mut Parser) -> Parsed<Command> {
    if parser.consume_token(&Token::LParen) {
        let query = parser.parse_query()?;
        parser.expect_token(&Token::RParen)?;
        parser.expect_keyword_is(Keyword::TO)?;
        return Ok(Command::CopyTo(ast::Statement::Query(query).into(), files(parser)?));
    }
    let table = parser.parse_object_name(false)?;
    let columns = parser.parse_parenthesized_column_list(IsOptional::Optional, false)?;
    if !parser.parse_keyword(Keyword::FROM) {
        return parser.expected("TO or FROM", parser.peek_token());
    }
    Ok(Command::CopyFrom(table, columns, files(parser)?))
}

fn files(parser: &mut Parser) -> Parsed<Files> {
    if !matches!(parser.peek_token_ref().token, Token::SingleQuotedString(_) | Token::Placeholder(_)) {
        return parser.expected("a path in single quotes", parser.peek_token());
    }
    let (path, mut options) = (Box::new(ast::Expr::Value(parser.parse_value()?)), Vec::new());
    _ = parser.parse_keyword(Keyword::WITH);
    if parser.consume_token(&Token::LParen) {
        options = listed(parser, |parser| {
            let name = parser.parse_identifier()?;
            _ = parser.consume_token(&Token::Eq);
            Ok((name, value(parser)?))
        })?;
    }
    Ok(Files { path, options })
}

fn value(parser: &mut Parser) -> Parsed<ast::Expr> {
    if matches!(parser.peek_token_ref().token, Token::Comma | Token::RParen) {
        Ok(ast::Expr::value(ast::Value::Boolean(true)))
    } else if parser.consume_token(&Token::LParen) {
        Ok(ast::Expr::Array(ast::Array { elem: listed(parser, item)?, named: false }))
    } else {
        item(parser)
    }
}

/// A word stands for itself, whether or not it is a keyword.
fn item(parser: &mut Parser) -> Parsed<ast::Expr> {
    match &parser.peek_token_ref().token {
        Token::Mul => Ok(ast::Expr::Identifier(ast::Ident::new(parser.next_token().to_string()))),
        Token::Word(word) if !matches!(word.keyword, Keyword::TRUE | Keyword::FALSE) => {
            parser.parse_identifier().map(ast::Expr::Identifier)
        }
        _ => parser.parse_expr(),
    }
}

/// Up to and with the closing parenthesis.
fn listed<T>(parser: &mut Parser, one: impl Fn(&mut Parser) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut items = Vec::new();
    while !parser.consume_token(&Token::RParen) {
        items.push(one(parser)?);
        if parser.peek_token_ref().token != Token::RParen {
            parser.expect_token(&Token::Comma)?;
        }
    }
    Ok(items)
}
