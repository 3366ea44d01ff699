//! The many spellings of a sample. Each becomes the call `<sample>(size, 'rows' or 'percent'[, seed])`.
//!
//! After `TABLESAMPLE` the call stands for the size. That of `USING SAMPLE` becomes the last item of `FROM`.

use dunnart_vector::{Code, Error, Result};
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::Token;

use super::clauses::starts_clause;
use super::tree::{Node, starts_with};
use crate::parse::{Marker, locate_at};
use crate::refuse::invalid;

pub fn samples(nodes: Vec<Node>) -> Result<Vec<Node>> {
    let starts_sample = |rest: &[Node]| starts_with(rest, &["using", "sample"]) || starts_with(rest, &["tablesample"]);
    if !(0..nodes.len()).any(|at| starts_sample(&nodes[at..])) {
        return Ok(nodes);
    }
    let (mut respelt, mut at) = (Vec::new(), 0);
    // The clause at hand, and where the last `FROM` ended if another has followed it.
    let (mut clause, mut end_of_from) = (Keyword::NoKeyword, None);
    while let Some(node) = nodes.get(at) {
        if starts_clause(&nodes, at) {
            let ended = (clause == Keyword::FROM).then_some(respelt.len());
            clause = node.keyword();
            let starts_query = matches!(clause, Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT);
            end_of_from = ended.or(end_of_from).filter(|_| clause != Keyword::FROM && !starts_query);
        }
        if !starts_sample(&nodes[at..]) {
            respelt.push(node.clone());
            at += 1;
            continue;
        }
        let mut rest = &nodes[at + if node.is("using") { 2 } else { 1 }..];
        let call = sample(&mut rest).ok_or_else(|| {
            let error = Error::new(Code::Syntax, "cannot parse the SQL: expected the size of a sample");
            locate_at(error.with_hint("write 100 ROWS, or 10 PERCENT REPEATABLE (seed)"), node.span.start)
        })?;
        if node.is("using") {
            if end_of_from.is_none() && clause != Keyword::FROM {
                return Err(locate_at(invalid("USING SAMPLE needs a FROM clause"), node.span.start));
            }
            let place = end_of_from.unwrap_or(respelt.len());
            respelt.splice(place..place, [Node::comma(node.span)].into_iter().chain(call));
        } else {
            respelt.extend([node.clone(), Node::parentheses(call, node.span)]);
        }
        at = nodes.len() - rest.len();
    }
    Ok(respelt)
}

/// Every method draws each row on its own, so which is named makes no difference.
fn is_method(node: &Node) -> bool {
    ["bernoulli", "system", "reservoir"].iter().any(|method| node.is(method))
}

fn sample(rest: &mut &[Node]) -> Option<Vec<Node>> {
    take(rest, is_method);
    let mut args = match take(rest, Node::is_parentheses) {
        Some(parentheses) => {
            let mut inner = &parentheses.inner[..];
            size(&mut inner).filter(|_| inner.is_empty())?
        }
        None => size(rest)?,
    };
    take(rest, |node| node.is("repeatable"));
    match take(rest, Node::is_parentheses).map(|options| &options.inner[..]) {
        None => {}
        Some([method]) if is_method(method) => {}
        Some([seed]) => args.push(seed.clone()),
        Some([method, comma, seed]) if is_method(method) && comma.token == Token::Comma => args.push(seed.clone()),
        Some(_) => return None,
    }
    Some(Node::call(Node::marker(Marker::Sample, args[0].span), args.into_iter().map(|arg| vec![arg])))
}

fn size(rest: &mut &[Node]) -> Option<Vec<Node>> {
    let count = take(rest, Node::is_literal)?;
    let is_percent = take(rest, |unit| unit.token == Token::Mod || unit.is("percent")).is_some();
    take(rest, |unit| !is_percent && unit.is("rows"));
    let unit = Token::SingleQuotedString(if is_percent { "percent" } else { "rows" }.to_owned());
    Some(vec![count.clone(), Node::new(unit, count.span)])
}

fn take<'n>(rest: &mut &'n [Node], is_wanted: impl Fn(&Node) -> bool) -> Option<&'n Node> {
    let (first, after) = rest.split_first().filter(|(first, _)| is_wanted(first))?;
    *rest = after;
    Some(first)
}
