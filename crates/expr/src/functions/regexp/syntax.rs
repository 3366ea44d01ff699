//! Patterns are written as for RE2, which DuckDB uses. This respells those parts that Rust's parser reads otherwise.

const MAX_REPEATS: u32 = 1000;

/// `None` if a count of repeats is too large.
pub(super) fn respelt(pattern: &str) -> Option<String> {
    let (mut result, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match character {
            '\\' => rest = respell_escape(&mut result, rest, in_class),
            '[' if !in_class => {
                // A bracket that comes first is a member.
                let opening = ["^]", "^", "]"].into_iter().find(|it| rest.starts_with(it)).unwrap_or("");
                result.extend(["[", &opening.replace(']', r"\]")]);
                (rest, in_class) = (&rest[opening.len()..], true);
            }
            '[' => match rest.strip_prefix(':').and_then(|named| named.split_once(":]")) {
                Some((name, after)) => {
                    result.extend(["[:", name, ":]"]);
                    rest = after;
                }
                None => result += r"\[",
            },
            // Doubled, these would be operations on sets.
            '&' | '~' if in_class => result.extend(['\\', character]),
            '-' if in_class && (result.ends_with('-') || rest.starts_with("--")) => result += r"\-",
            '{' if !in_class => match repeats(rest) {
                Some(most) if most > MAX_REPEATS => return None,
                Some(_) => result.push('{'),
                None => result += r"\{",
            },
            _ => {
                in_class &= character != ']';
                result.push(character);
            }
        }
    }
    Some(result)
}

/// The larger count of `2}`, `2,}` or `2,5}`. Anything else makes the brace before it a plain character.
fn repeats(after_brace: &str) -> Option<u32> {
    let length = after_brace.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b',').count();
    let counts = after_brace[length..].starts_with('}').then_some(&after_brace[..length])?;
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    let most = if most.is_empty() { least } else { most };
    (!least.is_empty() && !most.contains(',')).then(|| most.parse().unwrap_or(u32::MAX))
}

/// Reads what follows a backslash, and gives the rest. Classes such as `\w` mean only ASCII.
fn respell_escape<'a>(result: &mut String, escape: &'a str, in_class: bool) -> &'a str {
    let (letter, rest) = escape.split_at(escape.ceil_char_boundary(1));
    let class = match letter {
        "d" => "[0-9]",
        "D" => "[^0-9]",
        "w" => "[0-9A-Za-z_]",
        "W" => "[^0-9A-Za-z_]",
        "s" => r"[\t\n\f\r ]",
        "S" => r"[^\t\n\f\r ]",
        "b" if !in_class => r"(?-u:\b)",
        "B" if !in_class => r"(?-u:\B)",
        "<" | ">" => letter,
        "Q" if !in_class => {
            let (quoted, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
            regex_syntax::escape_into(quoted, result);
            return after;
        }
        _ => {
            let has_braces = matches!(letter, "p" | "P" | "x") && rest.starts_with('{');
            let (braces, after) = rest.split_at(has_braces.then(|| rest.find('}')).flatten().unwrap_or(0));
            result.extend(["\\", letter, braces]);
            return after;
        }
    };
    *result += class;
    rest
}
