//! What users are told about each function: its entry in the reference, or what to write in place of one that we lack.
//!
//! In the files beside this one, `# Family` starts a family, and lines of `>` introduce it. An entry is its usage with
//! its aliases, then a sentence, then an example that follows `SELECT`:
//!
//! ```text
//! lower(text) | lcase
//!   The text in lower case.
//!   lower('ÀB') => àb
//! ```
//!
//! `~>` in place of `=>` marks an example that DuckDB does not answer alike.

use std::sync::LazyLock;

const FILES: &[&str] = &[
    include_str!("values.txt"),
    include_str!("numbers.txt"),
    include_str!("text.txt"),
    include_str!("json.txt"),
    include_str!("dates.txt"),
    include_str!("nested.txt"),
    include_str!("aggregates.txt"),
    include_str!("windows.txt"),
];

pub struct Reference {
    pub family: &'static str,
    /// What holds for the whole family.
    pub introduction: String,
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    pub usage: &'static str,
    pub description: &'static str,
    pub example: &'static str,
    /// As text, with the rows joined by commas.
    pub result: &'static str,
    pub as_in_duckdb: bool,
}

/// In the order of the manual.
pub fn reference() -> &'static [Reference] {
    static ALL: LazyLock<Vec<Reference>> = LazyLock::new(|| {
        let (mut entries, mut family, mut introduction) = (Vec::new(), "", Vec::new());
        let mut lines = FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty());
        while let Some(line) = lines.next() {
            if let Some(heading) = line.strip_prefix("# ") {
                (family, introduction) = (heading, Vec::new());
            } else if let Some(prose) = line.strip_prefix('>').filter(|it| it.is_empty() || it.starts_with(' ')) {
                introduction.push(prose.trim());
            } else {
                let rest = [(); 2].map(|()| lines.next().unwrap_or_default().trim_start());
                entries.push(Reference::new(family, introduction.join("\n"), line, rest));
            }
        }
        entries
    });
    &ALL
}

impl Reference {
    fn new(family: &'static str, introduction: String, head: &'static str, rest: [&'static str; 2]) -> Self {
        let [description, example] = rest;
        let (usage, aliases) =
            head.split_once(" | ").filter(|(usage, _)| usage.contains(['(', ' '])).unwrap_or((head, ""));
        // An operator stands between its operands, or before its only one.
        let name = match usage.split_once('(') {
            Some((name, _)) => name,
            None => usage.split(' ').nth(1).unwrap_or(usage),
        };
        let (same, own) = (example.rsplit_once(" =>"), example.rsplit_once(" ~>"));
        let (example, result) = own.or(same).unwrap_or((example, ""));
        Self {
            family,
            introduction,
            name,
            aliases: aliases.split(", ").filter(|alias| !alias.is_empty()).collect(),
            usage,
            description,
            example,
            result: result.strip_prefix(' ').unwrap_or(result),
            as_in_duckdb: own.is_none(),
        }
    }
}

/// For a name, in lower case, that another system has.
pub(crate) fn substitute_for(name: &str) -> Option<&'static str> {
    let mut lines = include_str!("absent.txt").lines().filter_map(|line| line.split_once(": "));
    lines.find(|(names, _)| names.split(", ").any(|absent| absent == name)).map(|(_, hint)| hint)
}
