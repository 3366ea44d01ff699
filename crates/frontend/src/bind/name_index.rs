//! Finding by name among many columns, so that wide queries bind in linear time.

use std::collections::HashMap;

use sqlparser::ast::Ident;

/// Positions, by names in lower case.
#[derive(Default)]
pub struct NameIndex(HashMap<String, Vec<usize>>);

impl NameIndex {
    pub fn of<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        let mut index = Self::default();
        names.enumerate().for_each(|(position, name)| index.add(name, position));
        index
    }

    pub fn add(&mut self, name: &str, position: usize) {
        self.0.entry(name.to_ascii_lowercase()).or_default().push(position);
    }

    /// The positions of the names that are `name` but for their case, in the order in which they were added.
    pub fn alike(&self, name: &Ident) -> impl DoubleEndedIterator<Item = usize> {
        self.0.get(&name.value.to_ascii_lowercase()).into_iter().flatten().copied()
    }
}
