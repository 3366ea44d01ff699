//! Finding rows in a store by their keys.

use std::ops::Range;

use dunnart_kernels as kernels;

use super::{Leaf, Piece, Place, Span, Store};
use crate::rows::{Key, RowKeys, count_leading};

/// From about this many rows on, a search misses the cache at most steps.
const LARGE_STORE_ROWS: usize = 1 << 18;

/// How many stretches show whether keys are scattered.
const SAMPLE: usize = 8;

/// How many searches go in step.
const TOGETHER: usize = 64;

const PIECES_IN_LINE: usize = 64 / size_of::<Piece>();

/// Keys that are those of the rows from `place` on, within one piece, or else that all belong just before it.
pub(super) struct Stretch {
    pub place: Place,
    pub keys: Range<u32>,
}

/// A search for one key within a piece.
struct Search<'a> {
    keys: &'a RowKeys,
    key: Key<'a>,
    lead: u128,
    /// Those that may still be the first that is not below the key.
    rows: Range<usize>,
    /// Of the rows on either side of those.
    leads: [u128; 2],
}

impl Search<'_> {
    /// Where the key would be if keys were evenly spread. That takes a few steps, or else they are not, and it bisects.
    fn guess(&self, step: usize) -> usize {
        const EVEN_STEPS: usize = 6;
        let ([low, high], Range { start, end }) = (self.leads, self.rows.clone());
        if step >= EVEN_STEPS || high <= low {
            return start.midpoint(end - 1);
        }
        let excess_bits = (u128::BITS - u32::BITS).saturating_sub((high - low).leading_zeros());
        let [part, whole] = [self.lead.clamp(low, high), high].map(|lead| ((lead - low) >> excess_bits) as u64);
        start + (part * (end - start) as u64 / (whole + 1)) as usize
    }

    fn probe(&mut self, row: usize) {
        let found = self.keys.get(row);
        let lead = found.lead();
        let is_below = lead < self.lead || lead == self.lead && found < self.key;
        self.leads[usize::from(!is_below)] = lead;
        self.rows = std::hint::select_unpredictable(is_below, row + 1..self.rows.end, self.rows.start..row);
    }
}

impl Store {
    /// The first row from `from` on whose key is not below `key`. It is quickest when that row is near.
    #[inline]
    pub fn seek(&self, key: Key<'_>, from: Place) -> Place {
        if from == self.end() {
            return from;
        }
        let span = self.rest_of_piece(from);
        let is_near = from.row > 0 && key <= self.keys_of(span).get(span.rows().end - 1);
        let place = if is_near { from } else { self.piece_for(key, self.leaf_for(key, from)) };
        let span = if is_near { span } else { self.rest_of_piece(place) };
        self.advanced(place, self.keys_of(span).seek(span.rows(), key) as u32 - span.start)
    }

    /// The first row whose key is above `key`.
    pub fn seek_past(&self, key: Key<'_>) -> Place {
        let place = self.seek(key, Place::START);
        if self.key(place) == Some(key) { self.advanced(place, 1) } else { place }
    }

    /// The rows whose keys start with `prefix`.
    pub fn under(&self, prefix: &[u8]) -> Range<Place> {
        let start = self.seek(Key::first_under(prefix), Place::START);
        let Some(last) = prefix.iter().rposition(|&byte| byte < u8::MAX) else { return start..self.end() };
        let mut next = prefix[..=last].to_vec();
        next[last] += 1;
        start..self.seek(Key::first_under(&next), start)
    }

    #[inline]
    fn rest_of_piece(&self, place: Place) -> Span {
        let span = self.span(place);
        span.part(place.row..span.len)
    }

    #[inline]
    fn starts_by(&self, piece: &Piece, key: Key<'_>, lead: u128) -> bool {
        piece.lead < lead || piece.lead == lead && self.keys_of(piece.span).get(piece.span.start as usize) <= key
    }

    /// The start of the last leaf after `from` that does not start above `key`, or else `from`, which is a row.
    fn leaf_for(&self, key: Key<'_>, from: Place) -> Place {
        let (lead, leaves) = (key.lead(), &self.leaves[from.leaf as usize + 1..]);
        let starts_by =
            |leaf: &Leaf| leaf.lead < lead || leaf.lead == lead && self.starts_by(&leaf.pieces[0], key, lead);
        match count_leading(leaves.len(), |at| starts_by(&leaves[at])) {
            0 => from,
            passed => Place { leaf: from.leaf + passed as u32, ..Place::START },
        }
    }

    /// As [`Self::leaf_for`], of the pieces in the leaf of `from`.
    fn piece_for(&self, key: Key<'_>, from: Place) -> Place {
        let (lead, pieces) = (key.lead(), &self.leaves[from.leaf as usize].pieces[from.piece as usize + 1..]);
        match count_leading(pieces.len(), |at| self.starts_by(&pieces[at], key, lead)) {
            0 => from,
            passed => Place { piece: from.piece + passed as u32, row: 0, ..from },
        }
    }

    /// As [`Self::seek`] for each key. The searches take each step together, which keeps many cache misses in flight.
    fn seek_together(&self, keys: &RowKeys, which: Range<usize>, mut from: Place) -> Vec<Place> {
        let enter = |at| {
            let before = from.leaf;
            from = self.leaf_for(keys.get(at), from);
            let pieces = if from.leaf == before { &[] } else { &self.leaves[from.leaf as usize].pieces[..] };
            (0..pieces.len()).step_by(PIECES_IN_LINE).for_each(|piece| kernels::prefetch(pieces, piece));
            (keys.get(at), from)
        };
        let entries: Vec<_> = which.map(enter).collect();
        let open = |(key, entry)| {
            let from = self.piece_for(key, entry);
            let span = self.rest_of_piece(from);
            let leads = [from, self.advanced(from, span.len)].map(|place| self.lead_of_piece(place));
            (from, span.start, Search { keys: self.keys_of(span), key, lead: key.lead(), rows: span.rows(), leads })
        };
        let mut all: Vec<_> = entries.into_iter().map(open).collect();
        let mut probes = Vec::with_capacity(all.len());
        for step in 0.. {
            let open = all.iter().enumerate().filter(|(_, (.., search))| !search.rows.is_empty());
            probes.extend(open.map(|(at, (.., search))| (at, search.guess(step))));
            if probes.is_empty() {
                break;
            }
            probes.iter().for_each(|&(at, row)| all[at].2.keys.prefetch(row));
            probes.drain(..).for_each(|(at, row)| all[at].2.probe(row));
        }
        all.into_iter().map(|(place, first, search)| self.advanced(place, search.rows.start as u32 - first)).collect()
    }

    fn lead_of_piece(&self, place: Place) -> u128 {
        self.leaves.get(place.leaf as usize).map_or(u128::MAX, |leaf| leaf.pieces[place.piece as usize].lead)
    }

    /// Where keys are, which ascend. Either all `are_there`, or none is.
    pub(super) fn find(&self, keys: &RowKeys, are_there: bool) -> Vec<Stretch> {
        let (mut stretches, mut first, mut place) = (Vec::new(), 0, Place::START);
        let (mut found, mut found_from) = (Vec::new(), 0);
        let may_scatter = self.len >= LARGE_STORE_ROWS && keys.len() * TOGETHER < self.len;
        while first < keys.len() {
            let is_scattered = may_scatter && stretches.len() >= SAMPLE && first < 4 * stretches.len();
            if is_scattered && first >= found_from + found.len() && place < self.end() {
                (found, found_from) = (self.seek_together(keys, first..keys.len().min(first + TOGETHER), place), first);
            }
            place = found.get(first - found_from).copied().unwrap_or_else(|| self.seek(keys.get(first), place));
            let end = if are_there {
                let span = self.rest_of_piece(place);
                let (own, most) = (self.keys_of(span), span.rows().len().min(keys.len() - first));
                first + count_leading(most, |at| own.get(span.start as usize + at) == keys.get(first + at))
            } else {
                self.key(place).map_or(keys.len(), |next| keys.seek(first..keys.len(), next))
            };
            assert!(end > first, "a row is added once, and changes only while it is there");
            stretches.push(Stretch { place, keys: first as u32..end as u32 });
            if are_there {
                place = self.advanced(place, (end - first) as u32);
            }
            first = end;
        }
        stretches
    }

    /// The rows with these keys, which ascend, and all of which it has.
    pub fn places_of(&self, keys: &RowKeys) -> impl Iterator<Item = Range<Place>> {
        self.find(keys, true).into_iter().map(|Stretch { place, keys }| place..self.advanced(place, keys.len() as u32))
    }
}
