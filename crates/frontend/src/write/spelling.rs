//! How each function is written in each dialect. The files in `spellings/` are lists of such entries:
//!
//! ```text
//! floor ceil (decimal) -> any
//!   duckdb, postgres: {name}({0})
//!   spark: {name}({0}) ::
//! ```
//!
//! The head has names, a [pattern](super::pattern) for each argument and perhaps one for the result. A last `...`
//! repeats the pattern before it, or alone takes anything. After `if` stand facts that must hold for the call of an
//! aggregate: `distinct`, `ordered`, `filtered`, `window` and `ignoring` (nulls).
//!
//! Of the entries that suit a call, the first that names the dialect, or `all`, gives its [template](super::template).
//! A template of `-` refuses, as does having none. The tests run each entry on each engine, with calls that they make
//! from its head or with those on its line of `try:`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Dialect;
use super::pattern::{fits, is_of_kind};
use super::template::Call;

const FILES: &[&str] = &[
    include_str!("spellings/casts.txt"),
    include_str!("spellings/numbers.txt"),
    include_str!("spellings/text.txt"),
    include_str!("spellings/dates.txt"),
    include_str!("spellings/nested.txt"),
    include_str!("spellings/aggregates.txt"),
];

#[derive(Clone)]
struct Entry {
    parameters: Vec<&'static str>,
    repeats: bool,
    result: &'static str,
    facts: Vec<&'static str>,
    /// Each after the dialects that it is for.
    templates: Vec<(&'static str, &'static str)>,
}

static ENTRIES: LazyLock<HashMap<&'static str, Vec<Entry>>> = LazyLock::new(|| {
    let mut entries = HashMap::<_, Vec<_>>::new();
    let lines = FILES.iter().flat_map(|file| file.lines());
    let mut lines = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with('#')).peekable();
    while let Some(head) = lines.next() {
        let (names, rest) = head.split_once(" (").expect("a head has names and then parentheses");
        let (parameters, rest) = rest.split_once(')').expect("a head closes its parentheses");
        let (result, facts) = rest.split_once(" if ").unwrap_or((rest, ""));
        let body = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' ')));
        let entry = Entry {
            parameters: parameters.split(", ").filter(|it| !matches!(*it, "" | "...")).collect(),
            repeats: parameters.ends_with("..."),
            result: result.strip_prefix(" -> ").unwrap_or("any"),
            facts: facts.split_whitespace().collect(),
            templates: body.filter_map(|line| line.trim_start().split_once(": ")).collect(),
        };
        names.split(' ').for_each(|name| entries.entry(name).or_default().push(entry.clone()));
    }
    entries
});

pub fn template(dialect: Dialect, call: &Call) -> Option<&'static str> {
    let label = match dialect {
        Dialect::DuckDb => "duckdb",
        Dialect::Spark => "spark",
        Dialect::Postgres => "postgres",
    };
    let is_for_dialect = |(labels, _): &&(&str, &str)| labels.split(", ").any(|it| it == label || it == "all");
    let mut suitable = ENTRIES.get(call.name)?.iter().filter(|entry| entry.suits(call));
    suitable.find_map(|entry| entry.templates.iter().find(is_for_dialect)).map(|it| it.1).filter(|it| *it != "-")
}

impl Entry {
    fn suits(&self, call: &Call) -> bool {
        let (wanted, given) = (self.parameters.len(), call.args.len());
        let pattern = |at: usize| self.parameters.get(at).or(self.parameters.last()).copied().unwrap_or("any");
        (given == wanted || (self.repeats && given > wanted))
            && call.args.iter().enumerate().all(|(at, arg)| fits(pattern(at), arg))
            && self.result.split('|').any(|kind| is_of_kind(kind, call.ty))
            && self.facts.iter().all(|fact| call.clauses.is_some_and(|clauses| clauses.has(fact)))
    }
}
