//! A plan together with the names by which a query sees its columns.

use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dunnart_expr::ColumnId;
use dunnart_plan::{Column, Plan};
use dunnart_vector::{Code, DataType, Error, Result};
use sqlparser::ast::Ident;

use super::name_index::NameIndex;
use crate::parse::{exact, is_exact, locate_at, names};

pub struct Relation {
    /// It may give more columns than are named.
    pub plan: Plan,
    pub columns: Vec<Named>,
}

#[derive(Clone)]
pub struct Named {
    pub table: Option<Arc<str>>,
    /// That of a table which is read under its own name.
    pub schema: Option<Arc<str>>,
    pub column: Column,
    /// Reached only through its table's name, as is a column that `USING` has merged with another.
    pub hidden: bool,
    /// A second name that it answers to.
    pub synonym: Option<Arc<str>>,
}

impl Named {
    pub fn new(column: Column) -> Self {
        Self { table: None, schema: None, column, hidden: false, synonym: None }
    }

    pub fn is_in(&self, table: &Ident) -> bool {
        self.table.as_deref().is_some_and(|name| names(table, name))
    }

    pub fn answers_to(&self, table: Option<&Ident>, name: &Ident) -> bool {
        let is_called =
            names(name, &self.column.name) || self.synonym.as_deref().is_some_and(|other| names(name, other));
        is_called && table.map_or(!self.hidden, |table| self.is_in(table))
    }
}

impl Relation {
    pub fn new(plan: Plan, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { plan, columns: columns.into_iter().map(Named::new).collect() }
    }

    pub fn into_parts(self) -> (Plan, Vec<Column>) {
        (self.plan, self.columns.into_iter().filter(|named| !named.hidden).map(|named| named.column).collect())
    }

    /// The same rows as a table of its own, whose columns have distinct names.
    pub fn into_table(self, table: Option<&str>) -> Self {
        let table: Option<Arc<str>> = table.map(Arc::from);
        let (plan, mut columns) = self.into_parts();
        suffix_duplicates(&mut columns, str::to_owned);
        let columns = columns.into_iter().map(|column| Named { table: table.clone(), ..Named::new(column) });
        Self { plan, columns: columns.collect() }
    }
}

/// Turns `a, a, a` into `a, a_1, a_2`. Names are the same if `key` makes them so.
pub fn suffix_duplicates(columns: &mut [Column], key: fn(&str) -> String) {
    let mut taken: HashSet<String> = columns.iter().map(|column| key(&column.name)).collect();
    if taken.len() == columns.len() {
        return;
    }
    let mut counts: HashMap<String, usize> = HashMap::new();
    for column in columns {
        let count = counts.entry(key(&column.name)).or_default();
        let stem = Arc::clone(&column.name);
        while *count > 0 {
            column.name = format!("{stem}_{count}").into();
            if taken.insert(key(&column.name)) {
                break;
            }
            *count += 1;
        }
        *count += 1;
    }
}

/// The position of the one column that answers to `name`, if any does.
pub fn find(columns: &[Named], table: Option<&Ident>, name: &Ident) -> Result<Option<usize>> {
    only(columns, (0..columns.len()).filter(|&index| columns[index].answers_to(table, name)), name)
}

/// Finds among one list of columns. Once it has been asked often it indexes them, so that wide queries stay linear.
#[derive(Default)]
pub struct Finder {
    searches: Cell<usize>,
    by_name: OnceCell<NameIndex>,
    ids: OnceCell<HashSet<ColumnId>>,
}

impl Finder {
    pub fn has(&self, columns: &[Named], id: ColumnId) -> bool {
        self.ids.get_or_init(|| columns.iter().map(|named| named.column.id).collect()).contains(&id)
    }

    /// The position of the one column that is called `name` and `is_wanted`, if any is.
    fn find(&self, columns: &[Named], name: &Ident, is_wanted: impl Fn(&Named) -> bool) -> Result<Option<usize>> {
        const SEARCHES_WITHOUT_INDEX: usize = 64;
        let is_wanted = |index: &usize| is_wanted(&columns[*index]);
        if self.searches.replace(self.searches.get() + 1) < SEARCHES_WITHOUT_INDEX {
            return only(columns, (0..columns.len()).filter(is_wanted), name);
        }
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = NameIndex::default();
            for (index, Named { column, synonym, .. }) in columns.iter().enumerate() {
                let synonym = synonym.iter().filter(|synonym| !synonym.eq_ignore_ascii_case(&column.name));
                for name in synonym.chain([&column.name]) {
                    by_name.add(name, index);
                }
            }
            by_name
        });
        only(columns, by_name.alike(name).filter(is_wanted), name)
    }

    /// The column that `path` starts with, and the names of the fields that follow it.
    pub fn path<'c, 'p>(&self, columns: &'c [Named], path: &'p [Ident]) -> Result<Option<(&'c Column, &'p [Ident])>> {
        // `schema.table.column`, then `table.column`, then `column`.
        for at in (0..path.len().min(3)).rev() {
            let (qualifiers, name, fields) = (&path[..at], &path[at], &path[at + 1..]);
            let is_in_schema =
                |named: &Named| at < 2 || named.schema.as_deref().is_some_and(|own| names(&path[0], own));
            let found =
                self.find(columns, name, |named| named.answers_to(qualifiers.last(), name) && is_in_schema(named))?;
            if let Some(Named { column, .. }) = found.map(|index| &columns[index])
                && (at > 0 || fields.is_empty() || matches!(column.ty, DataType::Struct(_)))
            {
                return Ok(Some((column, fields)));
            }
        }
        Ok(None)
    }
}

/// The one of the columns at the positions `found`, all of which answer to `name`.
fn only(columns: &[Named], mut found: impl Iterator<Item = usize>, name: &Ident) -> Result<Option<usize>> {
    let (first, second) = match (found.next(), found.next()) {
        (Some(first), Some(second)) => (first, second),
        (only, _) => return Ok(only),
    };
    // A table from the API or a file may hold both `a` and `A`.
    let all: Vec<usize> = [first, second].into_iter().chain(found).collect();
    let in_one_table = all.iter().all(|&index| {
        (&columns[index].schema, &columns[index].table) == (&columns[first].schema, &columns[first].table)
    });
    let mut exact = all.into_iter().filter(|&index| *columns[index].column.name == name.value);
    if let (true, Some(index), None) = (in_one_table, exact.next(), exact.next()) {
        return Ok(Some(index));
    }
    let spelt = |index: usize| match &columns[index] {
        Named { table: Some(table), column, .. } => format!("{table}.{}", column.name),
        Named { column, .. } => column.name.to_string(),
    };
    let error = Error::new(Code::AmbiguousName, format!("the column name {:?} is ambiguous", name.value));
    let hint = match (spelt(first), spelt(second)) {
        (first, second) if first == second => "give each table an alias of its own".to_owned(),
        (first, second) => format!("write {first} or {second}"),
    };
    Err(locate_at(error.with_hint(hint), name.span.start))
}

/// As [`find`], for a column that must be there.
pub fn require(columns: &[Named], table: Option<&Ident>, name: &Ident) -> Result<usize> {
    find(columns, table, name)?.ok_or_else(|| unknown_column(name, columns.iter().map(|named| &*named.column.name)))
}

/// As [`require`], for a name from the API.
pub fn position(columns: &[Named], name: &str) -> Result<usize> {
    require(columns, None, &exact(name))
}

pub fn named_column<'c>(columns: &'c [Named], name: &str) -> Result<&'c Column> {
    Ok(&columns[position(columns, name)?].column)
}

pub fn unknown_column<'a>(name: &Ident, candidates: impl Iterator<Item = &'a str> + Clone) -> Error {
    const LISTED: usize = 12;
    let mut error = Error::new(Code::UnknownColumn, format!("there is no column named {:?}", name.value));
    let listed: Vec<&str> = candidates.clone().take(LISTED + 1).collect();
    if (1..=LISTED).contains(&listed.len()) {
        error = error.with_hint(format!("the columns are: {}", listed.join(", ")));
    }
    let error = error.with_nearest(&name.value, candidates);
    if is_exact(name) { error } else { locate_at(error, name.span.start) }
}

pub fn unknown_table<'a>(name: &Ident, candidates: impl IntoIterator<Item = &'a str>) -> Error {
    let error = Error::new(Code::UnknownTable, format!("there is no table named {:?}", name.value));
    locate_at(error.with_nearest(&name.value, candidates), name.span.start)
}
