//! `PIVOT` and `UNPIVOT`. Their lists become one select list, with markers between them.
//!
//! ```text
//! PIVOT t ON c IN (1 AS one) USING sum(v) GROUP BY g
//!     => FROM t SELECT <pivot>, <on>, c IN (SELECT <values>, 1 AS one), <using>, sum(v) GROUP BY g
//! t PIVOT (sum(v) FOR c IN (1))
//!     => t PIVOT (<pivot>() FOR <pivot> IN (SELECT <pivot>, <using>, sum(v), <on>, c IN (SELECT <values>, 1)))
//! UNPIVOT t ON a, b INTO NAME n VALUE v
//!     => FROM t SELECT <unpivot>, <on>, a, b, <name>, n, <values>, v
//! ```

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Span, Token};

use super::clauses::{is_query, starts_clause};
use super::tree::{Node, position, starts_with};
use crate::parse::Marker;

pub fn pivots(mut nodes: Vec<Node>) -> Vec<Node> {
    for at in 0..nodes.len() {
        let [verb, source, rest @ ..] = &mut nodes[at..] else { break };
        let marker = match verb.keyword() {
            Keyword::PIVOT => Marker::Pivot,
            Keyword::UNPIVOT => Marker::Unpivot,
            _ => continue,
        };
        let standard = position(&source.inner, &["for"]).filter(|_| source.is_parentheses());
        let is_source = source.is_word() || source.is_literal() || source.is_parentheses();
        let has_nulls_option = (source.is("include") || source.is("exclude")) && starts_with(rest, &["nulls"]);
        match standard {
            Some(start) if marker == Marker::Pivot => standard_pivot(&mut source.inner, start),
            None if is_source && !has_nulls_option && !source.is("from") && starts_query(&nodes[..at]) => {
                let statement = simplified(marker, nodes.split_off(at));
                nodes.extend(statement);
                break;
            }
            _ => {}
        }
    }
    nodes
}

/// Whether a query can start after `before`: at the start, after `CREATE ... AS`, `INSERT INTO t`, `EXPLAIN` or a CTE.
fn starts_query(before: &[Node]) -> bool {
    use Keyword::{CREATE, DESC, DESCRIBE, EXPLAIN, FROM, INSERT, SELECT, WITH};
    let leads_query = |first: &Node| {
        matches!(first.keyword(), CREATE | INSERT | WITH | EXPLAIN | DESCRIBE | DESC) || first.is("summarize")
    };
    before.first().is_none_or(leads_query) && !before.iter().rev().any(|node| matches!(node.keyword(), SELECT | FROM))
}

fn section(marker: Marker, span: Span) -> [Node; 3] {
    [Node::comma(span), Node::marker(marker, span), Node::comma(span)]
}

fn simplified(verb: Marker, mut nodes: Vec<Node>) -> Vec<Node> {
    let span = nodes[0].span;
    nodes[0] = Node::word("FROM", span);
    // Each join of the source has an `ON` or a `USING` of its own.
    let mut conditions = 0;
    let ends_source = |at: &usize| {
        let needs_condition = !nodes[..*at].iter().rev().take(3).any(|word| word.is("cross") || word.is("natural"));
        match nodes[*at].keyword() {
            Keyword::JOIN if needs_condition => conditions += 1,
            Keyword::ON | Keyword::USING if conditions == 0 => return true,
            Keyword::ON | Keyword::USING => conditions -= 1,
            _ => return starts_clause(&nodes, *at),
        }
        false
    };
    let mut lists = nodes.split_off((1..nodes.len()).find(ends_source).unwrap_or(nodes.len()));
    let rest = lists.split_off((0..lists.len()).find(|&at| starts_clause(&lists, at)).unwrap_or(lists.len()));
    nodes.extend([Node::word("SELECT", span), Node::marker(verb, span)]);
    let mut current = verb;
    let mut lists = lists.into_iter().peekable();
    while let Some(mut node) = lists.next() {
        current = match (node.keyword(), current) {
            (Keyword::ON, Marker::Pivot | Marker::Unpivot) => Marker::On,
            (Keyword::USING, _) => Marker::Using,
            (Keyword::INTO, _) if lists.next_if(|next| next.is("name")).is_some() => Marker::Name,
            (Keyword::VALUE | Keyword::VALUES, Marker::Name) if nodes.last().is_some_and(Node::is_word) => {
                Marker::Values
            }
            _ => {
                if current == Marker::On && nodes.last().is_some_and(|last| last.is("in")) {
                    listed_values(&mut node);
                }
                nodes.push(node);
                continue;
            }
        };
        nodes.extend(section(current, node.span));
    }
    nodes.extend(rest);
    nodes
}

/// The values after `IN` may have aliases, as the items of a select list do.
fn listed_values(list: &mut Node) {
    if list.is_parentheses() && !is_query(&list.inner) {
        let lead = [Node::word("SELECT", list.span), Node::marker(Marker::Values, list.span), Node::comma(list.span)];
        list.inner.splice(..0, lead);
    }
}

/// `start` is the position of `FOR`.
fn standard_pivot(nodes: &mut Vec<Node>, start: usize) {
    let span = nodes[start].span;
    let marker = Node::marker(Marker::Pivot, span);
    let mut columns = nodes.split_off(start + 1);
    nodes.truncate(start);
    let groups = columns.split_off(position(&columns, &["group", "by"]).unwrap_or(columns.len()));
    let mut select = vec![Node::word("SELECT", span), marker.clone()];
    select.extend(section(Marker::Using, span).into_iter().chain(nodes.drain(..)).chain(section(Marker::On, span)));
    let mut follows_list = false;
    for mut node in columns {
        select.extend((follows_list && node.token != Token::Comma).then(|| Node::comma(span)));
        follows_list = select.last().is_some_and(|last| last.is("in"));
        if follows_list {
            listed_values(&mut node);
        }
        select.push(node);
    }
    select.extend(groups);
    nodes.extend(Node::call(marker.clone(), []));
    nodes.extend([Node::word("FOR", span), marker, Node::word("IN", span), Node::parentheses(select, span)]);
}
