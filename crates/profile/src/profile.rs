//! The profile of a table.

use std::collections::BTreeMap;
use std::sync::Arc;

use dunnart_vector::{Code, Error, Result};

use crate::Column;
use crate::column::merge_named;

#[derive(Clone, Default)]
pub struct Profile {
    pub columns: BTreeMap<Arc<str>, Column>,
    /// The time that the data stands for, in milliseconds since 1970.
    pub dataset_timestamp: u64,
    pub creation_timestamp: u64,
    /// With the tags of a segment, if whylogs wrote it as one.
    pub metadata: BTreeMap<String, String>,
}

impl Profile {
    /// Where both have a key of metadata, `other` wins.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.dataset_timestamp = self.dataset_timestamp.min(other.dataset_timestamp);
        self.creation_timestamp = self.creation_timestamp.min(other.creation_timestamp);
        self.metadata.extend(other.metadata.clone());
        merge_named(&mut self.columns, &other.columns, Column::merge)
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.columns.get(name).ok_or_else(|| {
            let error = Error::new(Code::UnknownColumn, format!("the profile has no column {name:?}"));
            error.with_nearest(name, self.columns.keys().map(|known| &**known))
        })
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let metadata: usize = self.metadata.iter().map(|(key, value)| key.len() + value.len()).sum();
        metadata + self.columns.iter().map(|(name, column)| name.len() + column.bytes()).sum::<usize>()
    }
}
