//! Our regular expressions for Java and PostgreSQL, as far as they can be made to match the same.

use dunnart_expr::Expr;
use dunnart_vector::Value;

use super::Dialect;
use crate::literal;

/// `None` for flags, named groups, Unicode classes and whatever else the three do not share.
pub fn pattern(ours: &str, dialect: Dialect) -> Option<String> {
    let (mut made, mut chars, mut is_in_class) = (String::new(), ours.chars().peekable(), false);
    while let Some(next) = chars.next() {
        match (next, is_in_class) {
            ('\\', _) => {
                let escaped = chars.next()?;
                let members = match escaped.to_ascii_lowercase() {
                    'd' => "0-9",
                    'w' => "0-9A-Za-z_",
                    's' => r"\t\n\f\r ",
                    _ if (escaped.is_ascii_punctuation() && !"<>".contains(escaped)) || "tnfr".contains(escaped) => {
                        made.extend(['\\', escaped]);
                        continue;
                    }
                    _ => return None,
                };
                made += &match (escaped.is_uppercase(), is_in_class) {
                    (false, true) => members.to_owned(),
                    (false, false) => format!("[{members}]"),
                    (true, false) => format!("[^{members}]"),
                    (true, true) => return None,
                };
            }
            ('[', false) => {
                made.push('[');
                made.extend(chars.next_if_eq(&'^'));
                is_in_class = true;
                chars.peek().filter(|first| **first != ']')?;
            }
            ('[', true) => return None,
            ('&' | '-' | '~', true) if chars.peek() == Some(&next) => return None,
            (']', true) => {
                made.push(']');
                is_in_class = false;
            }
            ('.', false) => made += r"[^\n]",
            // Java's `$` also matches before a last line break.
            ('$', false) if dialect == Dialect::Spark => made += r"\z",
            ('(', false) if chars.next_if_eq(&'?').is_some() => made += chars.next_if_eq(&':').map(|_| "(?:")?,
            // Java takes a second quantifier to forbid going back.
            ('*' | '+' | '?' | '}', false) if chars.peek() == Some(&'+') => return None,
            _ => made.push(next),
        }
    }
    Some(made)
}

/// Their form of a replacement in which `\1` is a group.
pub fn replacement(ours: &str, dialect: Dialect) -> Option<String> {
    let (mut made, mut chars, is_java) = (String::new(), ours.chars(), dialect == Dialect::Spark);
    while let Some(next) = chars.next() {
        match next {
            '\\' => match chars.next()? {
                '\\' => made += r"\\",
                '0' if !is_java => made += r"\&",
                group @ '0'..='9' => made.extend([if is_java { '$' } else { '\\' }, group]),
                _ => return None,
            },
            '$' | '0'..='9' if is_java => made.extend(['\\', next]),
            _ => made.push(next),
        }
    }
    Some(made)
}

/// Whether the first match at any place is also the longest, which is the one that PostgreSQL takes. It is so if there
/// is no choice but that of one greedy quantifier.
pub fn has_one_choice(pattern: &str) -> bool {
    !pattern.contains('|') && pattern.matches(['*', '+', '?', '{']).count() <= 1
}

/// Engines differ on an empty match beside another.
pub fn never_matches_empty(pattern: &str) -> bool {
    let test = Expr::call("regexp_matches", vec![literal::text(""), literal::text(pattern)]);
    test.is_ok_and(|test| test.as_literal() == Some(&Value::Bool(false)))
}
