//! Sinks that hand rows on in input order.

mod collect;
mod concat;
mod in_turn;
mod limit;
mod queue;
mod stream;

pub(crate) use concat::concat_columns;
pub use stream::BatchStream;
