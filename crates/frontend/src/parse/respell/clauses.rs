//! Clauses of queries and of calls.

use dunnart_vector::Result;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Span, Token};

use super::tree::{Node, position, starts_with};
use super::word;
use crate::parse::{Marker, exact, locate_at};
use crate::refuse::unsupported;

/// Turns `ASOF ... JOIN` into `GLOBAL ... JOIN`, the one prefix that the parser takes before every kind of join,
/// `exists(list, lambda)` into the call of a plain name, `FILTER (p)` into `FILTER (WHERE p)`, and `IN (FROM t)` into
/// `IN (SELECT * FROM (FROM t))`.
pub fn keywords(nodes: &mut [Node]) -> Result<()> {
    for at in 0..nodes.len() {
        let follows_call = at > 1 && nodes[at - 1].is_parentheses() && nodes[at - 2].keyword() != Keyword::ON;
        let follows_word = at > 0 && nodes[at - 1].is_word();
        let [own, rest @ ..] = &mut nodes[at..] else { continue };
        let arguments = rest.first().filter(|next| next.is_parentheses()).map(|next| &next.inner[..]);
        let refused = match own.keyword() {
            Keyword::GLOBAL if starts_join(rest) => Some("GLOBAL JOIN"),
            Keyword::USING if starts_with(rest, &["key"]) => Some("USING KEY"),
            Keyword::LIMIT if is_percentage(rest) => Some("LIMIT with a percentage"),
            _ if at == 0 && own.token == Token::Mul && starts_with(rest, &["columns"]) => Some("*COLUMNS"),
            _ => (own.is("positional") && starts_with(rest, &["join"])).then_some("POSITIONAL JOIN"),
        };
        if let Some(what) = refused {
            return Err(locate_at(unsupported(what), own.span.start));
        }
        match (own.keyword(), arguments) {
            (Keyword::ASOF, _) if starts_join(rest) => own.token = Token::make_keyword("GLOBAL"),
            (Keyword::EXISTS, Some(inner)) if !is_query(inner) => own.token = Token::make_word("exists", Some('"')),
            (Keyword::FILTER, Some(inner)) if follows_call && !starts_with(inner, &["where"]) => {
                rest[0].inner.insert(0, Node::word("WHERE", own.span));
            }
            (keyword @ (Keyword::IN | Keyword::ANY | Keyword::SOME | Keyword::ALL), Some([first, _, ..]))
                if (keyword == Keyword::IN || !follows_word)
                    && ["from", "values", "table"].iter().any(|verb| first.is(verb)) =>
            {
                let query = Node::parentheses(std::mem::take(&mut rest[0].inner), own.span);
                rest[0].inner = select_all_from(own.span).into_iter().chain([query]).collect();
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_percentage(count: &[Node]) -> bool {
    match count {
        [_, unit, rest @ ..] => {
            unit.is("percent") || (unit.token == Token::Mod && rest.first().is_none_or(|next| next.is("offset")))
        }
        _ => false,
    }
}

fn starts_join(nodes: &[Node]) -> bool {
    use Keyword::{ANTI, CROSS, FULL, INNER, JOIN, LEFT, NATURAL, OUTER, RIGHT, SEMI};
    let mut words = nodes.iter().map(Node::keyword).take(4);
    words.find(|word| !matches!(word, NATURAL | INNER | CROSS | LEFT | RIGHT | FULL | OUTER | SEMI | ANTI))
        == Some(JOIN)
}

pub fn is_query(nodes: &[Node]) -> bool {
    use Keyword::{FROM, PIVOT, SELECT, TABLE, UNPIVOT, VALUES, WITH};
    match nodes.first() {
        Some(first) if first.is_parentheses() => is_query(&first.inner),
        Some(first) => matches!(first.keyword(), SELECT | WITH | FROM | VALUES | PIVOT | UNPIVOT | TABLE),
        None => false,
    }
}

/// Within an expression, the parser takes a set operation only if it starts with `SELECT`.
pub fn leading_select(nodes: &mut Vec<Node>) {
    if let [first, operator, ..] = &nodes[..]
        && first.is_parentheses()
        && matches!(operator.keyword(), Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT)
    {
        nodes.splice(..0, select_all_from(first.span));
    }
}

fn select_all_from(span: Span) -> [Node; 3] {
    [Node::word("SELECT", span), Node::new(Token::Mul, span), Node::word("FROM", span)]
}

/// In `ROLLUP ((a + 1) * 2)` the parser would end the key with its first parentheses. So it gets a pair of its own.
pub fn whole_keys(keys: Vec<Node>) -> Vec<Node> {
    let mut respelt = Vec::with_capacity(keys.len());
    for key in keys.split_inclusive(|node| node.token == Token::Comma) {
        let (key, comma) = key.split_at(key.iter().position(|node| node.token == Token::Comma).unwrap_or(key.len()));
        match key {
            [first, _, ..] if first.is_parentheses() => respelt.push(Node::parentheses(key.to_vec(), first.span)),
            key => respelt.extend_from_slice(key),
        }
        respelt.extend_from_slice(comma);
    }
    respelt
}

/// `DESCRIBE t` becomes `SELECT <describe> FROM t`, and so can stand wherever a query can. So do its kin.
pub fn inspection(mut nodes: Vec<Node>) -> Vec<Node> {
    let [verb, subject, ..] = &nodes[..] else { return nodes };
    let span = verb.span;
    let select = |marker| vec![Node::word("SELECT", span), Node::marker(marker, span)];
    if starts_with(&nodes, &["show", "tables"]) {
        // `SHOW TABLES FROM shop` then has the schema where a table would be.
        return select(Marker::Tables).into_iter().chain(nodes.drain(2..)).collect();
    }
    if !(subject.is_word() || subject.is_parentheses() || subject.is_literal()) {
        return nodes;
    }
    let marker = match verb.keyword() {
        Keyword::TABLE => return [Node::word("FROM", span)].into_iter().chain(nodes.drain(1..)).collect(),
        Keyword::DESCRIBE | Keyword::DESC => Marker::Describe,
        Keyword::SHOW if nodes.len() == 2 || is_query(&nodes[1..]) => Marker::Describe,
        _ if verb.is("summarize") => Marker::Summarize,
        _ => return nodes,
    };
    let mut subject = nodes.split_off(if subject.is("table") { 2 } else { 1 });
    if is_query(&subject) {
        subject = vec![Node::parentheses(subject, span)];
    }
    select(marker).into_iter().chain([Node::word("FROM", span)]).chain(subject).collect()
}

/// `CREATE TABLE t (a, b) AS query` becomes `CREATE TABLE t AS SELECT * FROM (query) AS t (a, b)`.
pub fn created_columns(nodes: &mut Vec<Node>) {
    let Some(at) = nodes.iter().position(Node::is_parentheses) else { return };
    let are_names = nodes[at].inner.split(|node| node.token == Token::Comma).all(|column| column.len() == 1);
    let is_table = starts_with(nodes, &["create"]) && position(&nodes[..at], &["table"]).is_some();
    if is_table && are_names && position(nodes, &["as"]) == Some(at + 1) {
        let span = nodes[at].span;
        let query = Node::parentheses(nodes.split_off(at + 2), span);
        let alias = [Node::word("AS", span), nodes[at - 1].clone(), nodes.remove(at)];
        nodes.extend(select_all_from(span).into_iter().chain([query]).chain(alias));
    }
}

/// Whether the node at `at` starts a clause of a query.
pub fn starts_clause(nodes: &[Node], at: usize) -> bool {
    use Keyword::*;
    let before = at.checked_sub(1).map(|before| &nodes[before]);
    let is_name = before.is_some_and(|before| before.token == Token::Period || before.keyword() == AS);
    match nodes[at].keyword() {
        FROM => !(at > 1 && nodes[at - 1].is("distinct") && matches!(nodes[at - 2].keyword(), IS | NOT)),
        GROUP | ORDER => starts_with(&nodes[at + 1..], &["by"]),
        SELECT => true,
        WHERE | HAVING | WINDOW | QUALIFY | LIMIT | OFFSET | FETCH | UNION | INTERSECT | EXCEPT => !is_name,
        _ => false,
    }
}

/// `SELECT total: a + b FROM s: sales` becomes `SELECT a + b AS total FROM sales AS s`.
pub fn prefix_aliases(nodes: Vec<Node>) -> Vec<Node> {
    if !nodes.iter().any(|node| node.token == Token::Colon) {
        return nodes;
    }
    let (mut clause, mut alias, mut respelt) = (Keyword::NoKeyword, None::<&Node>, Vec::new());
    let named = |alias: Option<&Node>| alias.map(|alias| [Node::word("AS", alias.span), alias.clone()]);
    let mut at = 0;
    while let Some(node) = nodes.get(at) {
        let is_new_clause = starts_clause(&nodes, at);
        let ends_table = clause == Keyword::FROM
            && node.is_word()
            && at > 0
            && !matches!(nodes[at - 1].token, Token::Period | Token::Colon);
        if is_new_clause || ends_table || node.token == Token::Comma {
            respelt.extend(named(alias.take()).into_iter().flatten());
        }
        clause = if is_new_clause { node.keyword() } else { clause };
        let has_colon = node.is_word() && nodes.get(at + 1).is_some_and(|next| next.token == Token::Colon);
        if has_colon && alias.is_none() && matches!(clause, Keyword::SELECT | Keyword::FROM) {
            alias = Some(node);
            at += 1;
        } else {
            respelt.push(node.clone());
        }
        at += 1;
    }
    respelt.extend(named(alias).into_iter().flatten());
    respelt
}

/// The `EXCLUDE` that ends a window's frame becomes the last key of its `ORDER BY`.
pub fn frame_exclusion(nodes: &mut Vec<Node>) {
    let ends_with =
        |words: &[&str]| nodes.len().checked_sub(words.len()).filter(|&at| starts_with(&nodes[at..], words));
    let forms: [(&[&str], _); 4] = [
        (&["exclude", "current", "row"], Some(Marker::ExcludeCurrentRow)),
        (&["exclude", "group"], Some(Marker::ExcludeGroup)),
        (&["exclude", "ties"], Some(Marker::ExcludeTies)),
        (&["exclude", "no", "others"], None),
    ];
    let Some((end, marker)) = forms.into_iter().find_map(|(words, marker)| Some((ends_with(words)?, marker))) else {
        return;
    };
    let is_unit = |node: &Node| matches!(node.keyword(), Keyword::ROWS | Keyword::RANGE | Keyword::GROUPS);
    let Some(frame) = nodes[..end].iter().rposition(is_unit) else { return };
    let span = nodes[end].span;
    nodes.truncate(end);
    let Some(marker) = marker else { return };
    let lead = match position(nodes, &["order", "by"]) {
        Some(_) => vec![Node::comma(span)],
        None => vec![Node::word("ORDER", span), Node::word("BY", span)],
    };
    nodes.splice(frame..frame, lead.into_iter().chain([Node::marker(marker, span)]));
}

/// `lag(f(x) IGNORE NULLS)` becomes `lag((f(x)) IGNORE NULLS)`, or the parser would give the words to `f`. It also wants
/// them before an `ORDER BY`.
pub fn null_treatment(nodes: &mut Vec<Node>) {
    let [.., _, verb, last] = &nodes[..] else { return };
    if !last.is("nulls") || !(verb.is("ignore") || verb.is("respect")) {
        return;
    }
    let words = nodes.split_off(nodes.len() - 2);
    let order = nodes.split_off(position(nodes, &["order", "by"]).unwrap_or(nodes.len()));
    let start = nodes.iter().rposition(|node| node.token == Token::Comma).map(|comma| comma + 1);
    let argument = nodes.split_off(start.unwrap_or(usize::from(starts_with(nodes, &["distinct"]))));
    nodes.push(Node::parentheses(argument, words[0].span));
    nodes.extend(words.into_iter().chain(order));
}

/// Gives an [`exact`] alias, which stands for none, to a `LATERAL VIEW f(x) v` that is followed by a clause whose first
/// word the parser would take for one.
pub fn view_aliases(nodes: Vec<Node>) -> Vec<Node> {
    use Keyword::{EXCEPT, FETCH, INTERSECT, LIMIT, OFFSET, ORDER, QUALIFY, SELECT, UNION, VIEW, WINDOW};
    let mut completed: Vec<Node> = Vec::with_capacity(nodes.len());
    for next in nodes {
        if let ORDER | LIMIT | OFFSET | FETCH | UNION | INTERSECT | EXCEPT | SELECT | WINDOW | QUALIFY = next.keyword()
            && let [.., view, _, arguments, name] = &completed[..]
            && (view.keyword() == VIEW
                || view.is("outer") && completed.iter().nth_back(4).is_some_and(|n| n.is("view")))
            && arguments.is_parentheses()
            && !name.is("as")
        {
            completed.push(Node::new(word(&exact("")), next.span));
        }
        completed.push(next);
    }
    completed
}

/// Turns `FROM t WHERE` into `FROM t SELECT * WHERE`, which is how the parser wants it.
pub fn implied_selects(nodes: Vec<Node>) -> Vec<Node> {
    #[derive(Clone, Copy, PartialEq)]
    enum Seen {
        Nothing,
        From,
        Verb,
    }
    use Keyword::*;
    // The `FROM` of `IS DISTINCT FROM` starts no query.
    let is_test = |before: &Node| matches!(before.keyword(), IS | NOT);
    let (mut seen, mut completed) = (Seen::Nothing, Vec::with_capacity(nodes.len()));
    for next in nodes {
        seen = match next.keyword() {
            UNION | INTERSECT | EXCEPT => Seen::Nothing,
            SELECT | DELETE | UPDATE => Seen::Verb,
            DISTINCT if seen == Seen::Nothing && completed.last().is_some_and(is_test) => Seen::Verb,
            FROM if seen == Seen::Nothing => Seen::From,
            WHERE | GROUP | HAVING | WINDOW | QUALIFY if seen == Seen::From => {
                completed.extend([Node::word("SELECT", next.span), Node::new(Token::Mul, next.span)]);
                Seen::Verb
            }
            _ => seen,
        };
        completed.push(next);
    }
    completed
}
