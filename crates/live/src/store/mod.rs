//! The rows of a table, or of an operator's index, in the order of their keys.
//!
//! Rows stay in the batches that brought them, here called segments, so appending copies nothing. Their order is a
//! list of pieces of segments, which is cut into leaves so that a change in the middle moves little. A modified row is
//! a new row that takes the place of the old. Once dead rows, small segments and small pieces cost as much as the
//! rows themselves, the rows are copied into fresh segments, which keeps memory flat at a constant cost for each change.

mod edit;
mod read;
mod search;

use std::ops::Range;

use dunnart_exec::parts::ranges;
use dunnart_vector::{Budget, Reservation, Result};

use crate::rows::{Key, RowKeys, Rows};

/// What a segment and a piece cost, in rows.
const SEGMENT_COST: usize = 64;
const PIECE_COST: usize = 8;

/// Waste that is not worth a copy.
const SLACK: usize = 512;

const FRESH_SEGMENT_ROWS: usize = 1 << 20;

pub(crate) struct Store {
    /// Those that are `free` have no rows.
    segments: Vec<Segment>,
    free: Vec<u32>,
    /// None is empty.
    leaves: Vec<Leaf>,
    len: usize,
    pieces: usize,
    /// The rows and bytes of all segments, dead rows too.
    held_rows: usize,
    held_bytes: usize,
    /// Whether rows are copied out of much larger buffers, which they would otherwise keep alive.
    detaches: bool,
    memory: Reservation,
}

#[derive(Default)]
struct Segment {
    rows: Rows,
    live: usize,
    bytes: usize,
}

#[derive(Default)]
struct Leaf {
    /// That of its first piece.
    lead: u128,
    rows: usize,
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy)]
struct Piece {
    /// That of its first key.
    lead: u128,
    span: Span,
}

/// Rows that follow each other in one segment.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    segment: u32,
    start: u32,
    len: u32,
}

impl Span {
    fn rows(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    fn part(self, rows: Range<u32>) -> Self {
        Self { segment: self.segment, start: self.start + rows.start, len: rows.end - rows.start }
    }
}

/// A row of a store, or its end. It holds until the store is changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    leaf: u32,
    piece: u32,
    row: u32,
}

impl Place {
    pub const START: Self = Self { leaf: 0, piece: 0, row: 0 };
}

impl Store {
    pub fn new(budget: &Budget) -> Self {
        let (segments, free, leaves) = Default::default();
        let memory = budget.reservation("a live table");
        Self { segments, free, leaves, len: 0, pieces: 0, held_rows: 0, held_bytes: 0, detaches: true, memory }
    }

    /// For rows whose buffers another table keeps in any case.
    pub fn sharing(budget: &Budget) -> Self {
        Self { detaches: false, ..Self::new(budget) }
    }

    fn emptied(&self) -> Self {
        Self { detaches: self.detaches, ..Self::new(self.memory.budget()) }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn clear(&mut self) {
        *self = self.emptied();
    }

    /// Copies the rows if that is due, and accounts for the memory.
    fn tidy(&mut self) -> Result<()> {
        let segments = self.segments.len() - self.free.len();
        if self.held_rows - self.len + SEGMENT_COST * segments + PIECE_COST * self.pieces > self.len + SLACK {
            let mut fresh = Self::new(self.memory.budget());
            for positions in ranges(self.len, FRESH_SEGMENT_ROWS) {
                fresh.insert(&self.rows(self.places(positions))?)?;
            }
            *self = Self { detaches: self.detaches, ..fresh };
        }
        self.memory.resize(self.held_bytes + 2 * self.pieces * size_of::<Piece>())
    }

    pub fn end(&self) -> Place {
        Place { leaf: self.leaves.len() as u32, ..Place::START }
    }

    fn span(&self, place: Place) -> Span {
        self.leaves[place.leaf as usize].pieces[place.piece as usize].span
    }

    fn keys_of(&self, span: Span) -> &RowKeys {
        &self.segments[span.segment as usize].rows.keys
    }

    /// `None` at the end.
    #[inline]
    pub fn key(&self, place: Place) -> Option<Key<'_>> {
        let span = self.leaves.get(place.leaf as usize)?.pieces[place.piece as usize].span;
        Some(self.keys_of(span).get((span.start + place.row) as usize))
    }

    /// `rows` further on, which is at most to the end of the piece.
    #[inline]
    fn advanced(&self, place: Place, rows: u32) -> Place {
        let pieces = &self.leaves[place.leaf as usize].pieces;
        if place.row + rows < pieces[place.piece as usize].span.len {
            Place { row: place.row + rows, ..place }
        } else if (place.piece as usize) + 1 < pieces.len() {
            Place { leaf: place.leaf, piece: place.piece + 1, row: 0 }
        } else {
            Place { leaf: place.leaf + 1, ..Place::START }
        }
    }

    #[inline]
    pub fn before(&self, place: Place) -> Option<Place> {
        let Place { leaf, piece, row } = place;
        let (leaf, piece) = match (piece, row) {
            (0, 0) => (leaf.checked_sub(1)?, self.leaves[leaf as usize - 1].pieces.len() as u32 - 1),
            (_, 0) => (leaf, piece - 1),
            _ => return Some(Place { row: row - 1, ..place }),
        };
        Some(Place { leaf, piece, row: self.span(Place { leaf, piece, row: 0 }).len - 1 })
    }

    /// The rows at these positions, as far as there are any.
    pub fn places(&self, positions: Range<usize>) -> Range<Place> {
        self.place_at(positions.start)..self.place_at(positions.end.max(positions.start))
    }

    fn place_at(&self, position: usize) -> Place {
        if position >= self.len {
            return self.end();
        }
        let (mut leaf, mut first) = if position < self.len / 2 { (0, 0) } else { (self.leaves.len(), self.len) };
        while first > position {
            leaf -= 1;
            first -= self.leaves[leaf].rows;
        }
        while first + self.leaves[leaf].rows <= position {
            first += self.leaves[leaf].rows;
            leaf += 1;
        }
        let (pieces, mut piece, mut row) = (&self.leaves[leaf].pieces, 0, position - first);
        while row >= pieces[piece].span.len as usize {
            row -= pieces[piece].span.len as usize;
            piece += 1;
        }
        Place { leaf: leaf as u32, piece: piece as u32, row: row as u32 }
    }

    /// The place so many rows later, or earlier if that is negative, and how many of them lay beyond the rows.
    pub fn moved(&self, mut place: Place, rows: i64) -> (Place, usize) {
        let mut left = rows.unsigned_abs() as usize;
        while left > 0 && place != if rows < 0 { Place::START } else { self.end() } {
            let step;
            (place, step) = match self.before(place).filter(|_| rows < 0) {
                Some(last) => {
                    let more = (last.row as usize).min(left - 1);
                    (Place { row: last.row - more as u32, ..last }, more + 1)
                }
                None => {
                    let step = ((self.span(place).len - place.row) as usize).min(left);
                    (self.advanced(place, step as u32), step)
                }
            };
            left -= step;
        }
        (place, left)
    }
}
