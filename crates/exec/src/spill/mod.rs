//! Spilling: what operators do with rows that do not fit in memory.
//!
//! An operator [holds](crate::pipeline::Pipeline::hold) its input, which stays in memory while it [fits](Cost) and
//! otherwise goes to disk as [`Spilled`] rows. Those are [cut](Cut) into parts, again and again until each fits: by the
//! hash of some keys for joins, aggregates and windows (see [`Partitioner`]), and by ranges of keys for sorts. The
//! operator then runs on one part after another, just as it would have on all the rows.

mod codec;
mod cut;
mod file;
mod hold;
mod pages;
mod partitions;
mod room;
mod writer;

pub(crate) use cut::{Cut, HashKeys};
pub(crate) use file::SpillFile;
pub(crate) use hold::{Held, Hold, Holder};
pub(crate) use pages::Spilled;
pub(crate) use partitions::Partitioner;
pub(crate) use room::{Cost, Size};
pub(crate) use writer::Writer;
