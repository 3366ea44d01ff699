//! Changes to a store. Each costs a search for every stretch of neighbouring rows, and not for every row.

use dunnart_vector::Result;

use super::{Leaf, Piece, Place, Segment, Span, Store};
use crate::rows::{RowKeys, Rows, Update};

const MOST_PIECES_IN_LEAF: usize = 128;

impl Store {
    /// Adds rows whose keys it does not have.
    pub fn insert(&mut self, rows: &Rows) -> Result<()> {
        let Some(all) = self.hold(rows)? else { return self.tidy() };
        let (keys, mut first, mut from) = (&rows.keys, 0, Place::START);
        while first < keys.len() {
            let place = self.seek(keys.get(first), from);
            let end = self.key(place).map_or(keys.len(), |next| keys.seek(first..keys.len(), next));
            assert!(end > first, "a row cannot be added twice");
            from = self.splice(place, 0, Some(all.part(first as u32..end as u32)));
            first = end;
        }
        self.tidy()
    }

    pub fn apply(&mut self, update: &Update) -> Result<()> {
        self.take_out(&update.removed.keys);
        let modified = self.hold(&update.modified)?;
        self.exchange(&update.modified.keys, modified);
        self.insert(&update.added)
    }

    /// Removes rows that it has.
    pub fn remove(&mut self, keys: &RowKeys) -> Result<()> {
        self.take_out(keys);
        self.tidy()
    }

    fn take_out(&mut self, keys: &RowKeys) {
        if keys.len() < self.len {
            self.exchange(keys, None);
        } else if !keys.is_empty() {
            self.clear();
        }
    }

    /// Takes out the rows with these keys. Those of `new`, if any, take their places.
    fn exchange(&mut self, keys: &RowKeys, new: Option<Span>) {
        let (mut first, mut from) = (0, Place::START);
        while (first as usize) < keys.len() {
            let place = self.seek(keys.get(first as usize), from);
            let count = self.count_matching(place, keys, first as usize);
            from = self.splice(place, count, new.map(|new| new.part(first..first + count)));
            first += count;
        }
    }

    /// Makes a segment of the rows, if there are any.
    fn hold(&mut self, rows: &Rows) -> Result<Option<Span>> {
        if rows.is_empty() {
            return Ok(None);
        }
        let rows = Rows::new(rows.keys.clone(), rows.values.detached()?);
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

    fn let_go(&mut self, segment: u32, rows: u32) {
        let own = &mut self.segments[segment as usize];
        own.live -= rows as usize;
        if own.live == 0 {
            let Segment { rows, bytes, .. } = std::mem::take(own);
            self.held_rows -= rows.len();
            self.held_bytes -= bytes;
            self.free.push(segment);
        }
    }

    /// Takes out `count` rows of the piece at `place`, and puts `new` there. No later row is before the place it gives.
    fn splice(&mut self, place: Place, count: u32, new: Option<Span>) -> Place {
        let piece_of = |span: Span| Piece { lead: self.keys_of(span).get(span.start as usize).lead(), span };
        let (leaf, replaced, pieces) = if place == self.end() {
            let (leaf, end) = self.leaves.last().map_or((0, 0), |last| (self.leaves.len() - 1, last.pieces.len()));
            (leaf, end..end, [None, new.map(piece_of), None])
        } else {
            let at = place.piece as usize;
            let old = self.leaves[place.leaf as usize].pieces[at];
            let before = (place.row > 0).then(|| Piece { span: old.span.part(0..place.row), ..old });
            let after = match place.row + count {
                0 => Some(old),
                end => (end < old.span.len).then(|| piece_of(old.span.part(end..old.span.len))),
            };
            let pieces = [before, new.map(piece_of), after];
            self.let_go(old.span.segment, count);
            (place.leaf as usize, at..at + 1, pieces)
        };
        if self.leaves.is_empty() {
            self.leaves.push(Leaf { lead: 0, rows: 0, pieces: Vec::new() });
        }
        let (own, added) = (&mut self.leaves[leaf], new.map_or(0, |new| new.len as usize));
        let (first, mut made) = (replaced.start, 0);
        self.pieces -= own.pieces.len();
        let mut listed = [Piece { lead: 0, span: Span { segment: 0, start: 0, len: 0 } }; 3];
        for piece in pieces.into_iter().flatten() {
            listed[made] = piece;
            made += 1;
        }
        own.pieces.splice(replaced, listed[..made].iter().copied());
        self.pieces += own.pieces.len();
        own.rows = own.rows + added - count as usize;
        self.len = self.len + added - count as usize;
        self.mend(leaf, (first + made).saturating_sub(2))
    }

    /// Drops a leaf that is empty, and halves one that is full. It gives the place of `piece`, or an earlier one.
    fn mend(&mut self, leaf: usize, piece: usize) -> Place {
        let (own, start) = (&mut self.leaves[leaf], Place { leaf: leaf as u32, ..Place::START });
        let Some(first) = own.pieces.first() else {
            self.leaves.remove(leaf);
            return start;
        };
        own.lead = first.lead;
        if own.pieces.len() <= MOST_PIECES_IN_LEAF {
            return Place { piece: piece as u32, ..start };
        }
        let pieces = own.pieces.split_off(MOST_PIECES_IN_LEAF / 2);
        let rows = pieces.iter().map(|piece| piece.span.len as usize).sum();
        own.rows -= rows;
        self.leaves.insert(leaf + 1, Leaf { lead: pieces[0].lead, rows, pieces });
        start
    }
}
