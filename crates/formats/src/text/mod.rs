//! What formats of text share: their bytes as UTF-8, chunks of whole records, types and how they are inferred, and the
//! table that all this makes.
//!
//! A format looks at the start of each [`Text`], and says by a [`Framing`] where its records end and by a [`Parser`]
//! what a chunk of them holds.

mod chunks;
mod column;
mod file;
mod guess;
mod journal;
mod moment;
mod number;
mod origin;
mod reading;
mod remote;
mod table;

pub(crate) use chunks::{Chunks, pause};
pub(crate) use column::{TypedColumn, excerpt};
pub(crate) use file::{Framing, MAX_RECORD_BYTES, TextChunk, TextFile, check_encoding, count_lines};
pub(crate) use guess::Guess;
pub use guess::{Spelling, TimeZone};
pub(crate) use journal::Flaw;
pub use journal::{Journal, SkippedRow};
pub use moment::DateOrder;
pub(crate) use origin::Text;
pub use origin::{Blocks, Encoding, Feed, Origin, Purpose};
pub(crate) use reading::Reading;
pub(crate) use table::Parser;
pub use table::TextTable;

pub const MAX_COLUMNS: usize = 16_384;
