//! Operators, and other forms within expressions.

use sqlparser::ast::Ident;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::Token;

use super::Brackets;
use super::tree::{Node, position};
use crate::bind::takes_lambda;
use crate::parse::Marker;

/// Gives the parser as custom operators those that it would not know, or would misread.
pub fn operators(nodes: Vec<Node>, brackets: Option<Brackets>) -> Vec<Node> {
    let lead = brackets.and_then(|brackets| brackets.lead);
    let mut respelt: Vec<Node> = Vec::with_capacity(nodes.len());
    let mut nodes = nodes.into_iter().peekable();
    while let Some(mut node) = nodes.next() {
        let (last, next, span) = (respelt.last(), nodes.peek(), node.span);
        let touching = last.filter(|last| last.span.end == span.start).map(|last| &last.token);
        let negated = |plain, negated| if last.is_some_and(|last| last.is("not")) { (negated, 1) } else { (plain, 0) };
        // Each comes with how many of the tokens before it are part of it.
        let (name, merged) = match (touching, &node.token) {
            (Some(Token::Mul), Token::Mul) => ("**", 1),
            (Some(Token::DoubleTilde), Token::Tilde) => ("~~~", 1),
            (Some(Token::Lt), Token::Arrow) => ("<->", 1),
            (_, Token::Spaceship) => ("<=>", 0),
            (_, Token::CaretAt) => ("^@", 0),
            (_, Token::Overlap) => ("&&", 0),
            (_, Token::Arrow) if !is_lambda(&respelt, next, brackets) => ("->", 0),
            _ if node.is_literal() && star_of_pattern(&respelt).is_some() => {
                let test = respelt.split_off(star_of_pattern(&respelt).unwrap_or_default());
                respelt.extend(star_pattern(test.into_iter().skip(1).chain([node]).collect()));
                continue;
            }
            _ if node.is("glob") && last.is_some_and(ends_operand) && next.is_some_and(starts_operand) => {
                negated("~~~", "!~~~")
            }
            _ if node.is("in") && next.is_some_and(starts_operand) && !lead.is_some_and(|lead| lead.is("position")) => {
                negated("IN", "NOT IN")
            }
            _ if node.is("isnull") && last.is_some_and(ends_operand) && !next.is_some_and(Node::is_parentheses) => {
                respelt.extend([Node::word("IS", span), Node::word("NULL", span)]);
                continue;
            }
            _ => {
                respelt.push(node);
                continue;
            }
        };
        respelt.truncate(respelt.len() - merged);
        node.token = Token::CustomBinaryOperator(name.to_owned());
        respelt.push(node);
    }
    respelt
}

fn ends_operand(node: &Node) -> bool {
    use Keyword::{AND, AS, BY, DISTINCT, FROM, JOIN, OR, SELECT, WHERE};
    let is_value = node.is_word() || node.is_literal() || matches!(node.token, Token::LParen | Token::LBracket);
    is_value && !matches!(node.keyword(), SELECT | FROM | AS | BY | WHERE | AND | OR | DISTINCT | JOIN)
}

/// Parentheses are left out: they make a call of a name, and a list after `IN`.
fn starts_operand(node: &Node) -> bool {
    use Keyword::{AS, FROM, GROUP, ON, ORDER, WHERE};
    let is_value = node.is_word() || node.is_literal() || node.token == Token::LBracket;
    is_value && !matches!(node.keyword(), FROM | AS | WHERE | GROUP | ORDER | ON)
}

/// Whether the `->` after `before` makes a lambda. Otherwise it reads from JSON.
fn is_lambda(before: &[Node], next: Option<&Node>, brackets: Option<Brackets>) -> bool {
    let Some(Brackets { lead, opener: Token::LParen }) = brackets else { return false };
    let starts_argument = match before {
        [] => false,
        [.., earlier, _] => earlier.token == Token::Comma,
        [_] => true,
    };
    let is_expected =
        matches!(lead, Some(Node { token: Token::Word(name), .. }) if takes_lambda(&Ident::new(&name.value)));
    starts_argument && (is_expected || !next.is_some_and(Node::is_literal))
}

/// Where the `*` is, if `before` ends in `* [NOT] LIKE` or in another such test.
fn star_of_pattern(before: &[Node]) -> Option<usize> {
    let is_test = |node: &&Node| ["not", "like", "ilike", "glob", "similar", "to"].iter().any(|word| node.is(word));
    let words = before.iter().rev().take(3).take_while(is_test).count();
    let star = before.len().checked_sub(words + 1).filter(|_| words > 0 && !before[before.len() - 1].is("not"))?;
    (before[star].token == Token::Mul).then_some(star)
}

/// `COLUMNS(lambda name: name LIKE 'pattern')`.
fn star_pattern(test: Vec<Node>) -> Vec<Node> {
    let name = Node::marker(Marker::Parameter, test[0].span);
    let body = [name.clone()].into_iter().chain(test).collect();
    Node::call(Node::word("COLUMNS", name.span), [lambda(vec![name], body)])
}

fn lambda(parameters: Vec<Node>, body: Vec<Node>) -> Vec<Node> {
    let span = parameters[0].span;
    let colon = Node::new(Token::Colon, span);
    [Node::word("LAMBDA", span)].into_iter().chain(parameters).chain([colon]).chain(body).collect()
}

/// `[x + 1 FOR x IN xs IF x > 0]` becomes `list_apply(list_filter(xs, lambda x: x > 0), lambda x: x + 1)`.
pub fn comprehensions(nodes: Vec<Node>) -> Vec<Node> {
    let mut respelt = Vec::with_capacity(nodes.len());
    for node in nodes {
        let start = position(&node.inner, &["for"]).filter(|_| node.token == Token::LBracket);
        match start.and_then(|start| Some((start, start + position(&node.inner[start..], &["in"])?))) {
            Some((start, source)) if source > start + 1 => respelt.extend(comprehension(node.inner, start, source)),
            _ => respelt.push(node),
        }
    }
    respelt
}

/// `start` and `source` are the positions of `FOR` and `IN`.
fn comprehension(mut value: Vec<Node>, start: usize, source: usize) -> Vec<Node> {
    let span = value[start].span;
    let mut list = value.split_off(source + 1);
    let parameters = value[start + 1..source].to_vec();
    value.truncate(start);
    let call = |name, list, parameters: &[Node], body| {
        Node::call(Node::word(name, span), [list, lambda(parameters.to_vec(), body)])
    };
    let Some(at) = position(&list, &["if"]).filter(|&at| at > 0) else {
        return call("list_apply", list, &parameters, value);
    };
    let condition = list.split_off(at + 1);
    list.truncate(at);
    if parameters.len() == 1 {
        return call("list_apply", call("list_filter", list, &parameters, condition), &parameters, value);
    }
    // The index must count the elements that are left out too, so each gives a list of one value, or of none.
    let word = |text| [Node::word(text, span)];
    let list_of = |items: Vec<Vec<Node>>| Node::call(Node::word("list_value", span), items);
    let choice = word("CASE").into_iter().chain(word("WHEN")).chain(condition).chain(word("THEN"));
    let choice = choice.chain(list_of(vec![value])).chain(word("END"));
    Node::call(Node::word("flatten", span), [call("list_apply", list, &parameters, choice.collect())])
}
