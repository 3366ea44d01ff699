//! Live tables as the host sees them: columns by name, formulas for the binder, and rows as Arrow.

mod formula;
mod graph;
mod handle;
mod operation;
mod read;
mod wire;

pub use dunnart_live::{Kind, Listener};
pub use graph::{Event, LiveGraph};
pub use handle::{Handle, Partitioning};
pub use read::{Changes, Part, Window};
