//! The formats of `strftime` for Spark's `date_format` and PostgreSQL's `to_char`.

use super::Dialect;

/// Ours, Spark's and PostgreSQL's. An empty one has no like.
const FIELDS: &[[&str; 3]] = &[
    ["Y", "yyyy", "YYYY"],
    ["y", "yy", "YY"],
    ["m", "MM", "MM"],
    ["-m", "M", "FMMM"],
    ["d", "dd", "DD"],
    ["-d", "d", "FMDD"],
    ["j", "DDD", "DDD"],
    ["H", "HH", "HH24"],
    ["-H", "H", "FMHH24"],
    ["I", "hh", "HH12"],
    ["-I", "h", "FMHH12"],
    ["p", "a", "AM"],
    ["M", "mm", "MI"],
    ["S", "ss", "SS"],
    ["g", "SSS", "MS"],
    ["f", "SSSSSS", "US"],
    ["a", "EEE", "Dy"],
    ["A", "EEEE", "FMDay"],
    ["b", "MMM", "Mon"],
    ["B", "MMMM", "FMMonth"],
    ["G", "", "IYYY"],
    ["V", "", "IW"],
    ["u", "", "ID"],
];

pub fn of_moments(ours: &str, dialect: Dialect) -> Option<String> {
    let is_spark = dialect == Dialect::Spark;
    let (mut made, mut rest) = (String::new(), ours);
    loop {
        let (words, after) = rest.split_once('%').map_or((rest, None), |(words, after)| (words, Some(after)));
        if words.chars().all(|it| "-/:., ".contains(it)) {
            made += words;
        } else if words.contains(['\'', '"', '\\']) {
            return None;
        } else {
            made += &if is_spark { format!("'{words}'") } else { format!("\"{words}\"") };
        }
        let Some(after) = after else { return Some(made) };
        let field = FIELDS.iter().find(|field| after.starts_with(field[0]))?;
        let theirs = Some(field[if is_spark { 1 } else { 2 }]).filter(|it| !it.is_empty())?;
        // Two fields of one letter would be read as one.
        if made.ends_with(theirs.chars().next()?) {
            return None;
        }
        made += theirs;
        rest = &after[field[0].len()..];
    }
}
