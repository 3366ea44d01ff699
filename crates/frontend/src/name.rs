//! The names of tables and views.

use std::fmt::{self, Display, Formatter};

use dunnart_vector::{Code, Error, Result};
use sqlparser::ast;

use crate::Catalog;
use crate::parse::locate;

/// The schema of a name that gives none.
pub const DEFAULT_SCHEMA: &str = "main";

/// It prints as the text that [`TableName::parse`] reads, which is how a [`Catalog`] is told it.
#[derive(Clone, Debug)]
pub struct TableName {
    pub schema: String,
    pub name: String,
}

impl TableName {
    /// Reads `orders` or `shop.orders`. Only a part with a dot in it needs double quotes.
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_parts(&Self::parts(text)?).ok_or_else(|| malformed(text))
    }

    /// Of a name that may have any number of them, as one of another engine does.
    pub(crate) fn parts(text: &str) -> Result<Vec<String>> {
        let (mut parts, mut part, mut is_quoted) = (Vec::new(), String::new(), false);
        let mut chars = text.chars().peekable();
        while let Some(next) = chars.next() {
            match next {
                '"' if is_quoted && chars.next_if_eq(&'"').is_some() => part.push('"'),
                '"' if is_quoted || part.is_empty() => is_quoted = !is_quoted,
                '.' if !is_quoted => parts.push(std::mem::take(&mut part)),
                other => part.push(other),
            }
        }
        parts.push(part);
        if is_quoted || parts.iter().any(String::is_empty) { Err(malformed(text)) } else { Ok(parts) }
    }

    pub(crate) fn parts_of(syntax: &ast::ObjectName) -> Option<Vec<String>> {
        syntax.0.iter().map(|part| Some(part.as_ident()?.value.clone())).collect()
    }

    pub(crate) fn of(syntax: &ast::ObjectName) -> Result<Self> {
        let parts = Self::parts_of(syntax);
        parts.and_then(|parts| Self::from_parts(&parts)).ok_or_else(|| locate(malformed(&syntax.to_string()), syntax))
    }

    /// There is one database, which answers to both of DuckDB's names for those in memory.
    pub(crate) fn from_parts(parts: &[impl AsRef<str>]) -> Option<Self> {
        let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
        let is_database = |part: &str| part.eq_ignore_ascii_case("memory") || part.eq_ignore_ascii_case("temp");
        let (schema, name) = match parts[..] {
            _ if parts.contains(&"") => return None,
            [name] => (DEFAULT_SCHEMA, name),
            [database, name] if is_database(database) => (DEFAULT_SCHEMA, name),
            [schema, name] => (schema, name),
            [database, schema, name] if is_database(database) => (schema, name),
            _ => return None,
        };
        Some(Self { schema: schema.to_owned(), name: name.to_owned() })
    }

    /// What a name without a schema means within `view`: another table of its schema, before one of the default schema.
    pub(crate) fn seen_from(self, view: Option<&Self>, catalog: &dyn Catalog) -> Self {
        let view = view.filter(|view| view.name.to_lowercase() != self.name.to_lowercase());
        let neighbour = view.map(|view| Self { schema: view.schema.clone(), name: self.name.clone() });
        neighbour.filter(|neighbour| catalog.entry(&neighbour.to_string()).is_some()).unwrap_or(self)
    }

    /// Without the default schema, which another engine calls by another name.
    pub(crate) fn written_parts(&self) -> Vec<String> {
        (!self.is_in(DEFAULT_SCHEMA)).then(|| self.schema.clone()).into_iter().chain([self.name.clone()]).collect()
    }

    pub fn is_in(&self, schema: &str) -> bool {
        self.schema.to_lowercase() == schema.to_lowercase()
    }
}

pub fn unknown_schema(name: &str) -> Error {
    Error::new(Code::UnknownTable, format!("there is no schema named {name:?}"))
        .with_hint("make one with CREATE SCHEMA")
}

fn malformed(text: &str) -> Error {
    Error::new(Code::UnknownTable, format!("{text:?} is not the name of a table"))
        .with_hint("write table or schema.table, with double quotes around a part that holds a dot")
}

impl Display for TableName {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let spelt = |part: &str| match part.contains(['.', '"']) {
            true => format!("\"{}\"", part.replace('"', "\"\"")),
            false => part.to_owned(),
        };
        if !self.is_in(DEFAULT_SCHEMA) {
            write!(f, "{}.", spelt(&self.schema))?;
        }
        f.write_str(&spelt(&self.name))
    }
}
