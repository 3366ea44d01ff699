//! What happened to a table in one cycle.

use std::borrow::Cow;

use dunnart_exec::parts::equal_rows;
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Data, Mask, Result, Vector};

use super::{Rows, no_values};

/// To apply it, remove rows first. A row that changes its place is removed and added; one that is only displaced by
/// others is not reported.
#[derive(Clone, Debug)]
pub struct Update {
    /// With the values that they had.
    pub removed: Rows,
    pub added: Rows,
    pub modified: Rows,
    /// The values that the modified rows had.
    pub previous: Batch,
    /// For each column, whether it may differ in the modified rows.
    pub modified_columns: Vec<bool>,
}

impl Default for Update {
    fn default() -> Self {
        Self::new(Rows::default(), Rows::default())
    }
}

impl Update {
    pub(crate) fn new(removed: Rows, added: Rows) -> Self {
        Self { removed, added, modified: Rows::default(), previous: no_values(), modified_columns: Vec::new() }
    }

    pub(crate) fn adding(added: Rows) -> Self {
        Self::new(Rows::default(), added)
    }

    /// Also modifies rows, if any of `columns` is set.
    pub(crate) fn modifying(self, modified: Rows, previous: Batch, columns: Vec<bool>) -> Self {
        if modified.is_empty() || !columns.contains(&true) {
            return self;
        }
        Self { modified, previous, modified_columns: columns, ..self }
    }

    /// As [`Self::modifying`], but only for the rows and columns that really differ.
    pub(crate) fn modifying_where_different(self, rows: Rows, previous: Batch, mut columns: Vec<bool>) -> Self {
        if rows.is_empty() {
            return self;
        }
        let mut changed = Mask::filled(false, rows.len());
        for (at, differs) in columns.iter_mut().enumerate().filter(|(_, may_differ)| **may_differ) {
            let own = differences(&rows.values.columns[at], &previous.columns[at]);
            (*differs, changed) = (own.any(), changed.or(&own));
        }
        self.modifying(rows.filter(&changed), previous.filter(&changed), columns)
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty() && self.modified.is_empty()
    }

    /// Whether any of these columns may differ in a modified row.
    pub(crate) fn modifies(&self, columns: impl IntoIterator<Item = usize>) -> bool {
        !self.modified.is_empty() && columns.into_iter().any(|at| self.modified_columns[at])
    }

    /// The modified rows as they were.
    pub(crate) fn previous_rows(&self) -> Rows {
        Rows::new(self.modified.keys.clone(), self.previous.clone())
    }

    /// The same change, with the rows in which any of `columns` differs removed and added instead of modified.
    pub(crate) fn moving(&self, columns: &[usize]) -> Result<Cow<'_, Self>> {
        let modified = columns.iter().filter(|&&at| self.modifies([at]));
        let moved = modified.map(|&at| differences(&self.modified.values.columns[at], &self.previous.columns[at]));
        let Some(moved) = moved.reduce(|a, b| a.or(&b)).filter(Mask::any) else { return Ok(Cow::Borrowed(self)) };
        let (removed, added) = (self.previous_rows().filter(&moved), self.modified.filter(&moved));
        let stayed = moved.not();
        Ok(Cow::Owned(Self::new(self.removed.union(&removed)?, self.added.union(&added)?).modifying(
            self.modified.filter(&stayed),
            self.previous.filter(&stayed),
            self.modified_columns.clone(),
        )))
    }

    pub(crate) fn project(&self, columns: &[usize]) -> Self {
        let flags = columns.iter().map(|&at| self.modifies([at])).collect();
        let projected = Self::new(self.removed.project(columns), self.added.project(columns));
        projected.modifying(self.modified.project(columns), self.previous_rows().project(columns).values, flags)
    }
}

/// Where a reader could tell the two apart. Unlike SQL, it tells the two zeros apart too.
fn differences(new: &Vector, old: &Vector) -> Mask {
    let (new_valid, old_valid) = (new.validity(), old.validity());
    let valid = |valid: Option<&Mask>| valid.cloned().unwrap_or_else(|| Mask::filled(true, new.len()));
    let values = match new.entries().data() {
        Data::Bool(_) | Data::Int(_) | Data::Bytes(_) => return equal_rows(new, old).not(),
        Data::Float(_) => {
            let words = kernels::test_pairs(&new.floats(), &old.floats(), |a, b| a.to_bits() != b.to_bits());
            Mask::from_words(words, new.len())
        }
        _ => nested_differences(&new.flatten(), &old.flatten()),
    };
    let (new_valid, old_valid) = (valid(new_valid), valid(old_valid));
    values.and(&new_valid).or(&new_valid.combine(&old_valid, |a, b| a ^ b))
}

fn nested_differences(new: &Vector, old: &Vector) -> Mask {
    match (new.data(), old.data()) {
        (Data::Struct(new_fields), Data::Struct(old_fields)) => {
            let each = new_fields.iter().zip(old_fields.iter()).map(|(new, old)| differences(new, old));
            each.fold(Mask::filled(false, new.len()), |all, field| all.or(&field))
        }
        (Data::List { spans, elements }, Data::List { spans: old_spans, elements: old_elements }) => {
            let pairs = || spans.iter().zip(old_spans.iter());
            let alike = pairs().filter(|(new, old)| new.len() == old.len()).flat_map(|(new, old)| new.zip(old));
            let (new_at, old_at): (Vec<u32>, Vec<u32>) = alike.map(|(new, old)| (new as u32, old as u32)).unzip();
            let (differing, mut next) = (differences(&elements.take(&new_at), &old_elements.take(&old_at)), 0);
            let differs = |(new, old): (std::ops::Range<usize>, std::ops::Range<usize>)| {
                new.len() != old.len() || {
                    next += new.len();
                    (next - new.len()..next).any(|at| differing.get(at))
                }
            };
            pairs().map(differs).collect()
        }
        _ => unreachable!("the two have one type, which is nested"),
    }
}
