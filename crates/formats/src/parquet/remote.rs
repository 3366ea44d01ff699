//! What is fetched of remote files, and when: whole chunks of the scanned columns, some row groups ahead.

use std::ops::Range;

use dunnart_vector::Result;
use futures::future::join_all;

use super::files::Files;
use super::pages::{dictionary_header, dictionary_size};
use crate::store::Entry;

/// Estimates look at the dictionaries of at most so many columns.
const MOST_DICTIONARIES: usize = 32;

impl Files {
    /// Where a block has the leaves that `columns` are made from.
    pub fn chunks(&self, block: usize, columns: &[usize]) -> (Entry, Vec<Range<u64>>) {
        let (file, group) = self.locate(block);
        let (schema, mut leaves) = (&file.footer.schema, Vec::new());
        for (column, own) in columns.iter().filter_map(|&column| Some((column, file.column(column)?))) {
            schema.columns[own].part(&schema.fields[own].ty, &self.fields[column].ty, &mut leaves);
        }
        let chunks = leaves.into_iter().map(|leaf| &file.footer.groups[group].chunks[leaf]);
        let ranges = chunks.filter(|chunk| !chunk.out_of_reach).map(|chunk| chunk.start..chunk.start + chunk.size);
        (file.entry.clone(), ranges.collect())
    }

    /// The optimizer cannot wait, so the sizes of dictionaries that it may ask for are learnt now, in one round trip.
    pub async fn measure_dictionaries(&self) -> Result<()> {
        let typical = self.files.iter().max_by_key(|file| file.footer.rows);
        let Some(file) = typical.filter(|file| file.entry.remote.is_some()) else { return Ok(()) };
        let leaves = (0..self.fields.len()).filter_map(|column| file.leaf(column)).take(MOST_DICTIONARIES);
        let unknown = leaves.filter(|&leaf| file.footer.summary(leaf).dictionary.get().is_none());
        let measure = |leaf: usize| async move {
            let summary = file.footer.summary(leaf);
            let chunk = &file.footer.groups[summary.typical_group].chunks[leaf];
            if !chunk.out_of_reach {
                let object = self.store.fetch(&file.entry, &[dictionary_header(chunk)]).await?;
                summary.dictionary.get_or_init(|| dictionary_size(&*object, chunk));
            }
            Ok(())
        };
        join_all(unknown.map(measure)).await.into_iter().collect()
    }
}
