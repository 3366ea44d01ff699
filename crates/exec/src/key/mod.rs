//! Keys: how joins, groups and partitions find rows by the values of some columns.
//!
//! Key columns are packed into integers by their bounds where they fit. An index then maps each key to a slot, in a
//! form chosen from the data: a bitmap with ranks, a direct array, or a hash table.

mod bitmap;
mod composite;
mod cutoff;
mod dealt;
mod filter;
mod group_index;
mod hash;
mod interner;
mod join_index;
mod join_rows;
mod layout;
mod packing;
mod partition;
mod shared;
mod slot_table;
mod survey;
mod values;

pub(crate) use cutoff::Cutoff;
pub(crate) use filter::KeyFilter;
pub use group_index::GroupIndex;
pub(crate) use group_index::Groups;
pub(crate) use hash::{hash_rows, hash_rows_anew, hash_rows_stably};
pub(crate) use interner::Interner;
pub(crate) use join_index::JoinIndex;
pub(crate) use join_rows::JoinRows;
pub use partition::order_by_target;
pub(crate) use shared::{running_totals, settled, shared, tabulate};
pub(crate) use survey::Survey;
pub(crate) use values::as_ints;
pub use values::equal_rows;

/// Stands for no slot and no row.
pub(crate) const NONE: u32 = u32::MAX;

/// How many keys ahead a lookup asks for the memory that it will need.
const PREFETCH_DISTANCE: usize = 16;

/// How many rows one task of a parallel build takes.
const BUILD_CHUNK: usize = 1 << 14;
