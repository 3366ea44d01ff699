//! The pairs that the index proposes for one probe batch, a bounded number at a time.

use std::ops::Range;

use dunnart_vector::Spans;

use super::RangeIndex;

/// How many searches ahead to ask for the memory that one will need.
const LOOKAHEAD: usize = 8;

pub(crate) struct Candidates {
    searches: Vec<Search>,
    /// How many searches have had their turn, and how many pairs each may give if one match would settle its row.
    done: usize,
    quota: usize,
}

struct Search {
    row: u32,
    /// Those that are left to look at.
    places: Range<u32>,
    floor: i64,
}

impl Candidates {
    pub(super) fn new(rows: Vec<u32>, places: Spans, floors: Vec<i64>) -> Self {
        let spans = places.starts().iter().zip(places.ends());
        let searches = rows.into_iter().zip(spans).zip(floors).map(|((row, (&start, &end)), floor)| Search {
            row,
            places: start..end,
            floor,
        });
        Self { searches: searches.collect(), done: 0, quota: 1 }
    }

    /// The probe and the build row of up to about `most` more pairs, or `None` when there are no more.
    ///
    /// If one match settles a row of either side, the function for that side says whether it has had one. Its pairs
    /// are then left out, so that they never add up to all pairs.
    pub(crate) fn next(
        &mut self,
        index: &RangeIndex,
        most: usize,
        probe_is_settled: Option<impl Fn(u32) -> bool>,
        build_is_settled: Option<impl Fn(u32) -> bool>,
    ) -> Option<(Vec<u32>, Vec<u32>)> {
        if self.done == self.searches.len() {
            let is_settled = probe_is_settled.as_ref()?;
            self.searches.retain(|search| !search.places.is_empty() && !is_settled(search.row));
            (self.done, self.quota) = (0, self.quota.saturating_mul(4));
            self.searches.first()?;
        }
        let (mut probe, mut build) = (Vec::with_capacity(most), Vec::with_capacity(most));
        while self.done < self.searches.len() && build.len() < most {
            if let Some((peaks, soon)) = index.peaks.as_ref().zip(self.searches.get(self.done + LOOKAHEAD)) {
                let last = (soon.places.end as usize).saturating_sub(1);
                peaks.prefetch(last);
                dunnart_kernels::prefetch(&index.rows, last);
            }
            let search = &mut self.searches[self.done];
            let limit =
                if probe_is_settled.is_some() { most.min(build.len().saturating_add(self.quota)) } else { most };
            search.extend(index, &mut build, limit, build_is_settled.as_ref());
            probe.resize(build.len(), search.row);
            self.done += usize::from(search.places.is_empty() || probe_is_settled.is_some());
        }
        Some((probe, build))
    }
}

impl Search {
    /// Adds build rows until there are about `limit`.
    #[inline]
    fn extend(
        &mut self,
        index: &RangeIndex,
        rows: &mut Vec<u32>,
        limit: usize,
        is_settled: Option<&impl Fn(u32) -> bool>,
    ) {
        let (start, end) = (self.places.start as usize, self.places.end as usize);
        let Some(peaks) = &index.peaks else {
            let count = (end - start).min(limit - rows.len());
            rows.extend_from_slice(&index.rows[start..start + count]);
            self.places.start += count as u32;
            return;
        };
        // From the greatest `x` down: of intervals that start by some point, the last are likeliest to reach it.
        let mut places = start..end;
        while !places.is_empty() && rows.len() < limit {
            for place in peaks.step_back(&mut places, self.floor) {
                if is_settled.is_some_and(|is_settled| is_settled(index.rows[place])) {
                    peaks.retire(place);
                } else {
                    rows.push(index.rows[place]);
                }
            }
        }
        self.places.end = places.end as u32;
    }
}
