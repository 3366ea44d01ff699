//! The names that the writer makes up, none of which hides one of the user's.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dunnart_plan::Plan;

use super::dialect::MOST_NAME_BYTES;
use super::{Origin, Outline};

/// Names that differ by more than case, and that every dialect takes.
#[derive(Default)]
pub struct Distinct {
    taken: HashSet<String>,
    /// The last number that each stem was given.
    counts: HashMap<String, usize>,
}

impl Distinct {
    fn claim(&mut self, name: &str) -> bool {
        self.taken.insert(name.to_lowercase())
    }

    /// `wanted` itself if it is free, or else with a number.
    pub fn like(&mut self, wanted: &str) -> Arc<str> {
        const SUFFIX_BYTES: usize = 8;
        let wanted = if wanted.is_empty() || wanted.contains('\0') { "column" } else { wanted };
        if wanted.len() <= MOST_NAME_BYTES && self.claim(wanted) {
            return wanted.into();
        }
        let end = (0..=MOST_NAME_BYTES - SUFFIX_BYTES).rfind(|&end| wanted.is_char_boundary(end));
        self.numbered(&format!("{}_", &wanted[..end.unwrap_or_default()]))
    }

    pub fn numbered(&mut self, stem: &str) -> Arc<str> {
        loop {
            let count = self.counts.entry(stem.to_owned()).or_default();
            *count += 1;
            let name = format!("{stem}{count}");
            if self.claim(&name) {
                return name.into();
            }
        }
    }
}

pub struct Names {
    /// Of tables, CTEs and subqueries. Each is used once, so it reaches its rows from any depth.
    pub relations: Distinct,
    /// The tables and CTEs that have been read under their own names.
    read: HashSet<String>,
    /// Of the parameters of lambdas.
    pub variables: Distinct,
}

impl Names {
    pub fn new<'p>(nodes: impl Iterator<Item = &'p Plan>, outline: &Outline) -> Self {
        let mut names = Self { relations: Distinct::default(), read: HashSet::new(), variables: Distinct::default() };
        for origin in outline.origins.values() {
            let parts = match origin {
                Origin::Remote(table) => table.parts(),
                Origin::Local(parts) => parts,
                Origin::Files(_) | Origin::Series { .. } => &[],
            };
            parts.iter().for_each(|part| _ = names.relations.claim(part));
        }
        // Before a dot, the name of a column could be taken for a struct.
        for node in nodes {
            node.each_own_column(&mut |column| {
                names.variables.claim(&column.name);
                names.relations.claim(&column.name);
                names.read.insert(column.name.to_lowercase());
            });
        }
        names
    }

    /// The alias for one more reading of the table or CTE `name`. The first needs none.
    pub fn alias_of(&mut self, name: &str) -> Option<Arc<str>> {
        (!self.read.insert(name.to_lowercase())).then(|| self.relations.like(name))
    }
}
