//! Forms of SQL that the parser lacks, spelt in tokens that it accepts.
//!
//! Each rule sees the tokens within one pair of brackets. Where the parser's tree has no place for a form, the rule
//! leaves a [`Marker`](super::Marker) for the binder.

mod clauses;
mod operators;
mod reshape;
mod sample;
mod tree;

use std::mem;

use dunnart_vector::Result;
use sqlparser::ast::Ident;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use self::tree::Node;

pub fn word(name: &Ident) -> Token {
    Token::make_word(&name.value, name.quote_style)
}

pub fn respelt(tokens: Vec<TokenWithSpan>) -> Result<Vec<TokenWithSpan>> {
    let (mut all, mut statement) = (Vec::with_capacity(tokens.len()), Vec::new());
    let mut nodes = tree::nest(tokens).into_iter();
    loop {
        match nodes.next() {
            Some(node) if node.token != Token::SemiColon => statement.push(node),
            end => {
                tree::flatten(level(mem::take(&mut statement), None)?, &mut all);
                let Some(end) = end else { return Ok(all) };
                tree::flatten(vec![end], &mut all);
            }
        }
    }
}

/// What the rules know of the brackets around their tokens.
#[derive(Clone, Copy)]
struct Brackets<'a> {
    opener: &'a Token,
    /// What stands before them: for a call, its name.
    lead: Option<&'a Node>,
}

/// Turns `COPY t (a, b) TO` into `COPY (SELECT a, b FROM t) TO`. Only a query is respelt, and not the options.
fn copy(mut nodes: Vec<Node>) -> Result<Vec<Node>> {
    let span = nodes[0].span;
    if let Some(to @ 2..) = nodes.iter().position(|node| node.is("to") || node.is("from"))
        && nodes[to].is("to")
        && !nodes[1].is_parentheses()
    {
        let mut table: Vec<_> = nodes.drain(1..to).collect();
        let columns = table.pop_if(|last| last.is_parentheses());
        let columns = columns.map_or_else(|| vec![Node::new(Token::Mul, span)], |list| list.inner);
        let query = [vec![Node::word("SELECT", span)], columns, vec![Node::word("FROM", span)], table];
        nodes.insert(1, Node::parentheses(query.concat(), span));
    }
    if let Some(query) = nodes.get_mut(1).filter(|query| query.is_parentheses()) {
        query.inner = level(mem::take(&mut query.inner), Some(Brackets { opener: &Token::LParen, lead: None }))?;
    }
    Ok(nodes)
}

fn level(mut nodes: Vec<Node>, brackets: Option<Brackets>) -> Result<Vec<Node>> {
    if brackets.is_none() && nodes.first().is_some_and(|verb| verb.is("copy")) {
        return copy(nodes);
    }
    if brackets.is_none_or(|brackets| *brackets.opener == Token::LParen) {
        let lead = brackets.and_then(|brackets| brackets.lead);
        if lead.is_some_and(|lead| ["rollup", "cube", "sets"].iter().any(|word| lead.is(word))) {
            nodes = clauses::whole_keys(nodes);
        }
        match brackets {
            Some(_) => clauses::leading_select(&mut nodes),
            None => clauses::created_columns(&mut nodes),
        }
        nodes = clauses::inspection(reshape::pivots(nodes));
        nodes = clauses::prefix_aliases(sample::samples(nodes)?);
        clauses::keywords(&mut nodes)?;
        clauses::frame_exclusion(&mut nodes);
        clauses::null_treatment(&mut nodes);
        nodes = clauses::implied_selects(clauses::view_aliases(nodes));
    }
    // The parser would take `{d: 1}` and `{ts: 1}` for ODBC's literals.
    if brackets.is_some_and(|brackets| *brackets.opener == Token::LBrace)
        && let [Node { token: Token::Word(key), .. }, Node { token: Token::Colon, .. }, ..] = &mut nodes[..]
        && ["d", "t", "ts", "fn"].iter().any(|own| key.quote_style.is_none() && key.value.eq_ignore_ascii_case(own))
    {
        nodes[0].token = Token::make_word(&key.value, Some('"'));
    }
    let mut nodes = operators::operators(operators::comprehensions(nodes), brackets);
    for at in 0..nodes.len() {
        let inner = mem::take(&mut nodes[at].inner);
        if !inner.is_empty() {
            let brackets = Brackets { opener: &nodes[at].token, lead: nodes[..at].last() };
            nodes[at].inner = level(inner, Some(brackets))?;
        }
    }
    Ok(nodes)
}
