//! How much an operator may hold before it spills.

use std::iter::Sum;
use std::ops::Add;

use dunnart_vector::{Batch, Data, Vector};

use crate::execution::Scope;

/// Rows are reached by 32-bit positions, and strings by 32-bit offsets. The latter are only estimated.
const MOST_ROWS: usize = 1 << 30;
const MOST_SPANNED_BYTES: usize = 3 << 30;

/// With less than this a query would crawl, so it is better that it runs out of memory.
const LEAST_ROOM: usize = 256 << 10;

/// How many bytes a worker writes at once. More would keep other queries waiting, and an abort.
const CHUNK_BYTES: std::ops::RangeInclusive<usize> = 64 << 10..=8 << 20;

/// How large some rows are once each has a copy of its own values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    pub(crate) rows: usize,
    pub(crate) bytes: usize,
    /// No one column has more bytes of strings or lists than this.
    spanned: usize,
}

impl Size {
    pub(crate) fn of(batch: &Batch) -> Self {
        let mut size = Self { rows: batch.rows, ..Self::default() };
        for column in &batch.columns {
            let bytes = column.flat_bytes();
            size.bytes += size_of::<Vector>() + bytes;
            if matches!(column.entries().data(), Data::Bytes(_) | Data::List { .. } | Data::Struct(_)) {
                size.spanned = size.spanned.max(bytes);
            }
        }
        size
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { rows: self.rows + other.rows, bytes: self.bytes + other.bytes, spanned: self.spanned + other.spanned }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}

/// The memory that an operator needs at its peak.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    /// What an out-of-memory error will name.
    pub(crate) purpose: &'static str,
    /// How many copies of the rows it has at once.
    pub(crate) copies: usize,
    /// The bytes that it adds for each row.
    pub(crate) per_row: usize,
}

impl Cost {
    pub(crate) fn of(self, size: Size) -> usize {
        self.copies * size.bytes + self.per_row * size.rows
    }

    /// Whether the operator can work on rows of this size now. It has already reserved `held` bytes for them.
    pub(crate) fn fits(self, scope: &Scope, size: Size, held: usize) -> bool {
        self.load(scope, size, held) <= 1.0
    }

    /// Into how many parts to cut rows that do not fit. Parts are uneven, and later operators will want memory too.
    pub(crate) fn parts(self, scope: &Scope, size: Size) -> usize {
        ((4.0 * self.load(scope, size, 0)) as usize).clamp(4, scope.most_parts())
    }

    /// How many times over the rows would fill what they may.
    fn load(self, scope: &Scope, size: Size, held: usize) -> f64 {
        let shares = [(self.of(size), scope.room(held)), (size.rows, MOST_ROWS), (size.spanned, MOST_SPANNED_BYTES)];
        shares.into_iter().map(|(used, most)| used as f64 / most as f64).fold(0.0, f64::max)
    }
}

impl Scope {
    /// How many bytes an operator may hold in all, when it already has `held`.
    pub(crate) fn room(&self, held: usize) -> usize {
        self.capped(self.budget().share(held).max(LEAST_ROOM))
    }

    /// A worker has up to three chunks at once: as they came, joined, and encoded.
    pub(crate) fn chunk_bytes(&self) -> usize {
        self.capped((self.budget().share(0) / (8 * self.threads())).clamp(*CHUNK_BYTES.start(), *CHUNK_BYTES.end()))
    }

    /// With more, a part's share of a chunk would be too small to read and write with any speed.
    pub(crate) fn most_parts(&self) -> usize {
        (self.chunk_bytes() / (32 << 10)).clamp(4, 128)
    }

    fn capped(&self, bytes: usize) -> usize {
        bytes.min(self.execution.settings.spill_bytes).max(1)
    }
}
