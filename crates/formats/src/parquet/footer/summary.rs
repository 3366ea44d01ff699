//! What a footer's statistics say of one flat column. They skip row groups and feed estimates, and do nothing else.

use std::sync::OnceLock;

use dunnart_vector::{Storage, Value, Zone};

use super::{Chunk, Footer};
use crate::parquet::decode::single_value;
use crate::parquet::leaf::Leaf;
use crate::parquet::pages::DictionarySize;

#[derive(Debug)]
pub struct Summary {
    /// For each row group, as stated: good for estimates, while [`Footer::zone`] has those that may skip rows.
    pub zones: Vec<Option<Zone>>,
    /// The least and greatest value stated, leaving NaN aside. `None` unless every row group with values states them.
    pub bounds: Option<(Value, Value)>,
    pub nulls: usize,
    /// The row group with the most rows, which stands for the others in estimates.
    pub typical_group: usize,
    /// The size of that group's dictionary, which takes a read to learn.
    pub dictionary: OnceLock<Option<DictionarySize>>,
}

impl Summary {
    pub(super) fn new(footer: &Footer, at: usize) -> Self {
        let leaf = &footer.schema.leaves[at];
        let (mut zones, mut overall, mut complete, mut all_nulls) = (Vec::new(), None::<(Value, Value)>, true, 0);
        for group in &footer.groups {
            let chunk = &group.chunks[at];
            let stated_nulls = chunk.statistics.nulls.and_then(|nulls| usize::try_from(nulls).ok());
            let nulls = if leaf.is_required() { Some(0) } else { stated_nulls };
            all_nulls += nulls.unwrap_or(0).min(group.rows);
            let may_have_nulls = nulls != Some(0);
            let order_is_known = footer.known_orders.get(at).copied().unwrap_or(true);
            let Some((min, max)) = stated_bounds(&footer.bytes, chunk, leaf).filter(|_| order_is_known) else {
                let only_nulls = nulls == Some(group.rows);
                complete &= only_nulls;
                zones.push(only_nulls.then_some(Zone { bounds: None, may_have_nulls }));
                continue;
            };
            overall = Some(match overall {
                Some((least, greatest)) => (least.min(min.clone()), greatest.max(max.clone())),
                None => (min.clone(), max.clone()),
            });
            zones.push(Some(zone_of((min, max), may_have_nulls, chunk.statistics.nans, leaf)));
        }
        Self {
            zones,
            bounds: overall.filter(|_| complete),
            nulls: all_nulls,
            typical_group: (0..footer.groups.len()).max_by_key(|&group| footer.groups[group].rows).unwrap_or(0),
            dictionary: OnceLock::new(),
        }
    }
}

impl Footer {
    pub fn zone(&self, group: usize, leaf: usize) -> Option<Zone> {
        let stated = self.summary(leaf).zones[group].as_ref()?;
        self.writer.believed(stated, &self.groups[group].chunks[leaf], &self.schema.leaves[leaf])
    }
}

pub(super) fn zone_of((min, max): (Value, Value), may_have_nulls: bool, nans: Option<i64>, leaf: &Leaf) -> Zone {
    // Writers leave NaN out of the bounds, though it sorts above every number.
    let may_have_nan = leaf.ty.storage() == Storage::Float && nans != Some(0);
    Zone { bounds: Some((min, if may_have_nan { Value::Float(f64::NAN) } else { max })), may_have_nulls }
}

fn stated_bounds(footer: &[u8], chunk: &Chunk, leaf: &Leaf) -> Option<(Value, Value)> {
    let places = match &chunk.statistics.bounds {
        _ if !leaf.is_ordered() => return None,
        [None, None] if leaf.orders_as_signed() => &chunk.statistics.legacy_bounds,
        places => places,
    };
    let [min, max] = places.clone().map(|place| place.map(|place| &footer[place.start as usize..place.end as usize]));
    bounds_of([min?, max?], leaf)
}

/// Truncated strings are still bounds, as a writer rounds the greater one up.
pub(super) fn bounds_of(stated: [&[u8]; 2], leaf: &Leaf) -> Option<(Value, Value)> {
    let is_number = |value: &Value| !matches!(value, Value::Float(float) if float.is_nan());
    let [min, max] = stated.map(|bytes| single_value(bytes, leaf).filter(is_number));
    min.zip(max).filter(|(min, max)| min <= max)
}
