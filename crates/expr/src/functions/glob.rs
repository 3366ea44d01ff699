//! `GLOB`: patterns of `*`, `?` and `[a-z]`.

use dunnart_vector::DataType::{Boolean, Text};
use dunnart_vector::Mask;

use super::Function;
use super::signature::Signature::Overloads;
use crate::texts::{character_length, text};

pub(super) static FUNCTIONS: &[Function] = &[Function::new("glob", Overloads(&[(&[Text, Text], Boolean)]), |call| {
    let (texts, patterns) = (call.strings(0), call.strings(1));
    Ok(Mask::from_fn(call.rows, |row| matches(texts.get(row), patterns.get(row))).into())
})
.aliases(&["~~~"])];

/// On a mismatch only the latest `*` takes more, since whatever an earlier one could take, it can too.
fn matches<'a>(mut whole: &'a [u8], mut pattern: &'a [u8]) -> bool {
    let mut latest_star: Option<(&[u8], &[u8])> = None;
    loop {
        match pattern {
            [b'*'] => return true,
            [b'*', rest @ ..] => (latest_star, pattern) = (Some((whole, rest)), rest),
            [] if whole.is_empty() => return true,
            _ => {
                let retry = || {
                    let (skipped, rest) = latest_star?;
                    let mut after = skipped.get(character_length(*skipped.first()?)..)?;
                    if let Some(literal) = rest.first().filter(|first| !b"?[\\".contains(first)) {
                        after = &after[memchr::memchr(*literal, after)?..];
                    }
                    latest_star = Some((after, rest));
                    latest_star
                };
                let Some(next) = step(whole, pattern).or_else(retry) else { return false };
                (whole, pattern) = next;
            }
        }
    }
}

/// What is left of both, if the first item of the pattern matches.
#[inline]
fn step<'a>(whole: &'a [u8], pattern: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let first = *whole.first()?;
    match pattern {
        [b'?', rest @ ..] => Some((whole.get(character_length(first)..)?, rest)),
        [b'[', class @ ..] => {
            let (character, after) = whole.split_at_checked(character_length(first))?;
            Some((after, after_class(text(class), text(character).chars().next()?)?.as_bytes()))
        }
        [b'\\'] | [] => None,
        [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte == first).then(|| (&whole[1..], rest)),
    }
}

/// The pattern after the closing bracket, if the class admits the character. A bracket that comes first is a member.
fn after_class(class: &str, character: char) -> Option<&str> {
    let members = class.strip_prefix('!').unwrap_or(class);
    let (is_negated, mut is_member) = (members.len() < class.len(), false);
    let mut rest = members.chars();
    loop {
        let is_first = rest.as_str().len() == members.len();
        let low = rest.next()?;
        if low == ']' && !is_first {
            return (is_member != is_negated).then_some(rest.as_str());
        }
        let high = if rest.as_str().starts_with('-') { rest.nth(1)? } else { low };
        is_member |= (low..=high).contains(&character);
    }
}
