//! Live tables.

mod changes;
mod graph;
mod handle;

pub use changes::{LiveChanges, LiveEvent, LivePart};
pub use graph::{LiveGraph, LiveRows, LiveWindow};
pub use handle::{LiveHandle, LiveKind, LiveListener, LivePartitioning};
