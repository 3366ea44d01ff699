//! Tokens, checked against the limits and with their placeholders numbered.

use std::collections::BTreeSet;

use dunnart_vector::{Code, Error, Result};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::dialect::Dunnart;
use super::locate_at;
use crate::limits::{MAX_DEPTH, MAX_SQL_BYTES, MAX_TOKENS, too_deep};
use crate::refuse::{invalid, unsupported};

/// The tokens of `text`, without white space and comments.
pub fn split(text: &str) -> Result<Vec<TokenWithSpan>> {
    let too_long = |limit: usize, unit: &str| {
        Error::new(Code::LimitExceeded, format!("the SQL text is longer than {limit} {unit}"))
            .with_hint("split it into several statements, or read the data from a file")
    };
    if text.len() > MAX_SQL_BYTES {
        return Err(too_long(MAX_SQL_BYTES, "bytes"));
    }
    let mut tokens = Tokenizer::new(&Dunnart, text).tokenize_with_location().map_err(|error| {
        let message = format!("cannot parse the SQL: {}", error.message.to_lowercase());
        locate_at(Error::new(Code::Syntax, message), error.location)
    })?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    // The tokenizer reads `0x1F` as it does `X'1F'`, which is one character longer.
    let is_hex_number = |next: &&TokenWithSpan| match &next.token {
        Token::HexStringLiteral(digits) => next.span.end.column == next.span.start.column + digits.len() as u64 + 2,
        _ => false,
    };
    if let Some(number) = tokens.iter().find(is_hex_number) {
        let error = unsupported("a hexadecimal number").with_hint("write it in decimal, or X'1F' for a BLOB");
        return Err(locate_at(error, number.span.start));
    }
    if tokens.len() > MAX_TOKENS {
        return Err(too_long(MAX_TOKENS, "tokens"));
    }
    Ok(tokens)
}

/// Checks `tokens`, whose placeholders take `params` values.
pub fn prepare(mut tokens: Vec<TokenWithSpan>, params: usize) -> Result<Vec<TokenWithSpan>> {
    check_brackets(&tokens)?;
    number_placeholders(&mut tokens, params)?;
    Ok(tokens)
}

/// Refuses deep brackets before the parser tries each reading of them. In `INT[][]` they nest by following each other.
fn check_brackets(tokens: &[TokenWithSpan]) -> Result<()> {
    let (mut open, mut in_a_row) = (0_usize, 0);
    for TokenWithSpan { token, span } in tokens {
        match token {
            Token::LParen | Token::LBracket | Token::LBrace => open += 1,
            Token::RParen | Token::RBracket | Token::RBrace => open = open.saturating_sub(1),
            _ => {}
        }
        in_a_row = match token {
            Token::LBracket => in_a_row + 1,
            Token::RBracket | Token::Number(..) => in_a_row,
            _ => 0,
        };
        if open.max(in_a_row) > MAX_DEPTH {
            return Err(locate_at(too_deep(), span.start));
        }
    }
    Ok(())
}

/// Spells each placeholder as `$n`, and checks that they use exactly the `given` values.
fn number_placeholders(tokens: &mut [TokenWithSpan], given: usize) -> Result<()> {
    let mut used = BTreeSet::new();
    for TokenWithSpan { token, span } in tokens {
        let Token::Placeholder(name) = token else { continue };
        let number = match name.as_str() {
            "?" => Ok(used.last().map_or(1, |last| last + 1)),
            _ => name[1..].parse().map_err(|_| unsupported(format!("the named parameter {name}"))),
        };
        let number: usize = number.map_err(|error| locate_at(error, span.start))?;
        if number == 0 || number > given {
            let error = invalid(format!("parameter ${number} has no value: {given} given"))
                .with_hint("parameters count from $1, and their values follow the SQL text as an array");
            return Err(locate_at(error, span.start));
        }
        used.insert(number);
        *name = format!("${number}");
    }
    match (1..=given).find(|number| !used.contains(number)) {
        Some(unused) => Err(invalid(format!("the SQL text does not use parameter ${unused}, of {given} given"))),
        None => Ok(()),
    }
}
