//! Changes to a store. Each costs a search for every stretch of neighbouring rows, and not for every row.

use std::ops::Range;

use dunnart_vector::Result;

use super::search::Stretch;
use super::{Leaf, Piece, Place, Segment, Span, Store};
use crate::rows::{RowKeys, Rows, Update};

const MOST_PIECES_IN_LEAF: usize = 64;

impl Store {
    /// Adds rows whose keys it does not have.
    pub fn insert(&mut self, rows: &Rows) -> Result<()> {
        let new = self.hold(rows)?;
        self.edit(&rows.keys, false, new);
        self.tidy()
    }

    pub fn apply(&mut self, update: &Update) -> Result<()> {
        self.take_out(&update.removed.keys);
        let modified = self.hold(&update.modified)?;
        self.edit(&update.modified.keys, true, modified);
        self.insert(&update.added)
    }

    /// Removes rows that it has.
    pub fn remove(&mut self, keys: &RowKeys) -> Result<()> {
        self.take_out(keys);
        self.tidy()
    }

    fn take_out(&mut self, keys: &RowKeys) {
        if keys.len() < self.len {
            self.edit(keys, true, None);
        } else if !keys.is_empty() {
            self.clear();
        }
    }

    /// Makes a segment of the rows, if there are any.
    fn hold(&mut self, rows: &Rows) -> Result<Option<Span>> {
        if rows.is_empty() {
            return Ok(None);
        }
        let values = if self.detaches { rows.values.detached()? } else { rows.values.clone() };
        let rows = Rows::new(rows.keys.simplified(), values);
        let (len, bytes) = (rows.len(), size_of::<Segment>() + rows.keys.bytes() + rows.values.bytes());
        let segment = self.free.pop().unwrap_or_else(|| {
            self.segments.push(Segment::default());
            self.segments.len() as u32 - 1
        });
        self.segments[segment as usize] = Segment { rows, live: len, bytes };
        self.held_rows += len;
        self.held_bytes += bytes;
        Ok(Some(Span { segment, start: 0, len: len as u32 }))
    }

    fn let_go(&mut self, segment: u32, rows: usize) {
        let own = &mut self.segments[segment as usize];
        own.live -= rows;
        if own.live == 0 {
            let Segment { rows, bytes, .. } = std::mem::take(own);
            self.held_rows -= rows.len();
            self.held_bytes -= bytes;
            self.free.push(segment);
        }
    }

    /// Takes out the rows with these keys, if they `are_there`, and puts those of `new`, if any, in their places.
    fn edit(&mut self, keys: &RowKeys, are_there: bool, new: Option<Span>) {
        let mut stretches = self.find(keys, are_there);
        let end = self.end();
        if let Some(Stretch { place, .. }) = stretches.last_mut().filter(|last| last.place == end) {
            self.leaves.extend(self.leaves.is_empty().then(Leaf::default));
            let leaf = self.leaves.len() - 1;
            *place = Place { leaf: leaf as u32, piece: self.leaves[leaf].pieces.len() as u32, row: 0 };
        }
        let (mut first_unsound, mut old) = (None, Vec::new());
        for stretches in stretches.chunk_by(|a, b| a.place.leaf == b.place.leaf) {
            let leaf = stretches[0].place.leaf as usize;
            self.edit_leaf(stretches, are_there, new, &mut old);
            if !(1..=MOST_PIECES_IN_LEAF).contains(&self.leaves[leaf].pieces.len()) {
                first_unsound.get_or_insert(leaf);
            }
        }
        first_unsound.into_iter().for_each(|leaf| self.mend_from(leaf));
    }

    /// `old` is room to work in.
    fn edit_leaf(&mut self, stretches: &[Stretch], are_there: bool, new: Option<Span>, old: &mut Vec<Piece>) {
        let Place { leaf, piece: first, .. } = stretches[0].place;
        let Leaf { mut pieces, mut rows, .. } = std::mem::take(&mut self.leaves[leaf as usize]);
        (self.pieces, self.len) = (self.pieces - pieces.len(), self.len - rows);
        old.clear();
        old.extend(pieces.drain(first as usize..));
        // The first old piece that is not yet dealt with, and how many of its rows are.
        let (mut next, mut done) = (0, 0);
        for Stretch { place, keys } in stretches {
            self.carry_over(&mut pieces, old, (next, done)..((place.piece - first) as usize, place.row));
            (next, done) = ((place.piece - first) as usize, place.row);
            if are_there {
                self.let_go(old[next].span.segment, keys.len());
                (rows, done) = (rows - keys.len(), done + keys.len() as u32);
            }
            if let Some(new) = new {
                pieces.push(self.piece_of(new.part(keys.clone())));
                rows += keys.len();
            }
        }
        self.carry_over(&mut pieces, old, (next, done)..(old.len(), 0));
        (self.pieces, self.len) = (self.pieces + pieces.len(), self.len + rows);
        self.leaves[leaf as usize] = Leaf { lead: pieces.first().map_or(0, |first| first.lead), rows, pieces };
    }

    /// Appends the rows of `old` between two points, each a piece and a row of it.
    fn carry_over(&self, pieces: &mut Vec<Piece>, old: &[Piece], between: Range<(usize, u32)>) {
        let Range { start: (first, start), end: (last, end) } = between;
        let part = |at: usize, rows: Range<u32>| match rows.start {
            _ if rows.is_empty() => None,
            0 => Some(Piece { span: old[at].span.part(rows), ..old[at] }),
            _ => Some(self.piece_of(old[at].span.part(rows))),
        };
        if first == last {
            return pieces.extend(part(first, start..end));
        }
        pieces.extend(part(first, start..old[first].span.len));
        pieces.extend_from_slice(&old[first + 1..last]);
        pieces.extend(part(last, 0..end));
    }

    fn piece_of(&self, span: Span) -> Piece {
        Piece { lead: self.keys_of(span).get(span.start as usize).lead(), span }
    }

    /// Drops the leaves that are empty, and cuts up those that are too full.
    fn mend_from(&mut self, first: usize) {
        for leaf in self.leaves.split_off(first) {
            if (1..=MOST_PIECES_IN_LEAF).contains(&leaf.pieces.len()) {
                self.leaves.push(leaf);
                continue;
            }
            self.leaves.extend(leaf.pieces.chunks(MOST_PIECES_IN_LEAF * 5 / 8).map(|pieces| Leaf {
                lead: pieces[0].lead,
                rows: pieces.iter().map(|piece| piece.span.len as usize).sum(),
                pieces: pieces.to_vec(),
            }));
        }
    }
}
