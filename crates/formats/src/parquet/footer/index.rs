//! The page indexes of a flat column: where each page starts, and its bounds. They skip rows, and do nothing else.

use std::ops::Range;

use dunnart_kernels::Malformed;
use dunnart_vector::{Page, Result, Zone};

use super::Footer;
use super::summary::{bounds_of, zone_of};
use crate::parquet::thrift::{Parsed, Thrift};
use crate::store::{Entry, Store};

/// A larger index is left unread.
const MAX_INDEX_BYTES: u64 = 4 << 20;
/// Fewer rows are decoded sooner than their indexes are read.
const FEWEST_ROWS: usize = 256;

impl Footer {
    /// None, unless the chunk has both indexes and they make sense.
    pub fn pages(&self, store: &dyn Store, entry: &Entry, group: usize, leaf: usize) -> Result<Vec<Page>> {
        let (rows, places) = (self.groups[group].rows, self.groups[group].chunks[leaf].indexes);
        let places = places.map(|(start, len)| start..start.saturating_add(len.into()));
        let is_there = |place: &Range<u64>| {
            (1..=MAX_INDEX_BYTES).contains(&(place.end - place.start)) && place.end <= self.page_bytes
        };
        let is_ordered = self.schema.leaves[leaf].is_ordered() && self.known_orders.get(leaf) == Some(&true);
        // A remote chunk is fetched whole, so a round trip for its index would cost more than it spares.
        if rows < FEWEST_ROWS || !is_ordered || entry.remote.is_some() || !places.iter().all(is_there) {
            return Ok(Vec::new());
        }
        let file = store.open(entry)?;
        let [offsets, bounds] = places.map(|place| {
            let mut bytes = vec![0; (place.end - place.start) as usize];
            file.read_at(place.start, &mut bytes).map(|()| bytes)
        });
        Ok(self.indexed_pages(&offsets?, &bounds?, group, leaf).unwrap_or_default())
    }

    fn indexed_pages(&self, offsets: &[u8], index: &[u8], group: usize, leaf: usize) -> Parsed<Vec<Page>> {
        let mut edges = first_rows(offsets)?;
        edges.push(self.groups[group].rows);
        let (mut only_nulls, mut least, mut greatest, mut nulls) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        Thrift::new(index).fields(&mut |thrift, id| {
            match id {
                // In a list, a boolean is a byte that is one for true.
                1 => only_nulls = thrift.list(|thrift| Ok(thrift.int::<i8>()? == 1))?,
                2 => least = thrift.list(Thrift::binary)?,
                3 => greatest = thrift.list(Thrift::binary)?,
                5 => nulls = thrift.list(Thrift::int::<i64>)?,
                _ => {}
            }
            Ok(())
        })?;
        let ascends = edges[0] == 0 && edges.is_sorted_by(|a, b| a < b);
        if !ascends || [only_nulls.len(), least.len(), greatest.len()] != [edges.len() - 1; 3] {
            return Err(Malformed);
        }
        let (nans, leaf) = (self.groups[group].chunks[leaf].statistics.nans, &self.schema.leaves[leaf]);
        let zone = |page: usize| {
            if only_nulls[page] {
                // Some writers say so of a page whose statistics they lack, such as one with a NaN.
                let rows = (edges[page + 1] - edges[page]) as i64;
                let is_borne_out =
                    !leaf.is_required() && nulls.get(page) == Some(&rows) && !self.writer.overcounts_nulls();
                return is_borne_out.then_some(Zone { bounds: None, may_have_nulls: true });
            }
            let may_have_nulls = !leaf.is_required() && nulls.get(page) != Some(&0);
            Some(zone_of(bounds_of([least[page], greatest[page]], leaf)?, may_have_nulls, nans, leaf))
        };
        Ok((0..least.len()).map(|page| Page { end: edges[page + 1], zone: zone(page) }).collect())
    }
}

fn first_rows(index: &[u8]) -> Parsed<Vec<usize>> {
    let first_row = |thrift: &mut Thrift| {
        let mut row = None;
        thrift.fields(&mut |thrift, id| if id == 3 { thrift.int().map(|first| row = Some(first)) } else { Ok(()) })?;
        row.ok_or(Malformed)
    };
    let mut rows = Vec::new();
    Thrift::new(index)
        .fields(&mut |thrift, id| if id == 1 { thrift.list(first_row).map(|all| rows = all) } else { Ok(()) })?;
    Ok(rows)
}
