//! Finding rows in a store by their keys.

use std::ops::Range;

use super::{Leaf, Piece, Place, Span, Store};
use crate::rows::{Key, RowKeys, count_leading};

/// From about this many rows on, a search misses the cache at most steps.
const LARGE_STORE_ROWS: usize = 1 << 18;

/// How many stretches show whether keys are scattered.
const SAMPLE: usize = 8;

/// How many searches go in step.
const TOGETHER: usize = 64;

/// Keys that are those of the rows from `place` on, within one piece, or else that all belong just before it.
pub(super) struct Stretch {
    pub place: Place,
    pub keys: Range<u32>,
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
        let place = if is_near { from } else { self.piece_for(key, from) };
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

    /// The start of the last piece after `from` that does not start above `key`, or else `from`, which is a row.
    fn piece_for(&self, key: Key<'_>, from: Place) -> Place {
        let lead = key.lead();
        let starts_by = |piece: &Piece| {
            piece.lead < lead || piece.lead == lead && self.keys_of(piece.span).get(piece.span.start as usize) <= key
        };
        let leaf_starts_by = |leaf: &Leaf| leaf.lead < lead || leaf.lead == lead && starts_by(&leaf.pieces[0]);
        let (leaves, mut place) = (&self.leaves[from.leaf as usize + 1..], from);
        if let passed @ 1.. = count_leading(leaves.len(), |at| leaf_starts_by(&leaves[at])) {
            place = Place { leaf: from.leaf + passed as u32, ..Place::START };
        }
        let pieces = &self.leaves[place.leaf as usize].pieces[place.piece as usize + 1..];
        if let passed @ 1.. = count_leading(pieces.len(), |at| starts_by(&pieces[at])) {
            place = Place { piece: place.piece + passed as u32, row: 0, ..place };
        }
        place
    }

    /// As [`Self::seek`] for each key. The bisections take each step together, which keeps many cache misses in flight.
    fn seek_together(&self, keys: &RowKeys, which: Range<usize>, mut from: Place) -> Vec<Place> {
        let open = |at| {
            from = self.piece_for(keys.get(at), from);
            let span = self.rest_of_piece(from);
            (from, self.keys_of(span), span.rows(), span.start)
        };
        let mut searches: Vec<_> = which.clone().map(open).collect();
        while searches.iter().any(|(_, _, rows, _)| !rows.is_empty()) {
            searches.iter().for_each(|(_, own, rows, _)| own.prefetch(rows.start.midpoint(rows.end)));
            for ((_, own, rows, _), at) in
                searches.iter_mut().zip(which.clone()).filter(|(search, _)| !search.2.is_empty())
            {
                let middle = rows.start.midpoint(rows.end);
                *rows = std::hint::select_unpredictable(
                    own.get(middle) < keys.get(at),
                    middle + 1..rows.end,
                    rows.start..middle,
                );
            }
        }
        searches.into_iter().map(|(place, _, rows, first)| self.advanced(place, rows.start as u32 - first)).collect()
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
