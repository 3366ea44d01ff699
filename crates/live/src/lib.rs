//! Tables that keep themselves up to date.
//!
//! A [`Table`] is a list of rows in the order of their [keys](RowKeys). A key says where its row belongs, not how many
//! rows lie before it, so rows that others displace never change. In each cycle of a [`Graph`], an operator turns the
//! [`Update`]s of its parents into one of its own. It is given its parents' first contents in the same way, as added
//! rows, so static and live tables share their operators.
//!
//! Making a table only checks its arguments. Its rows are computed on the pool, when they are first needed. Columns are
//! known by their positions, and an expression's `ColumnId(n)` is the column at position `n`.

mod compute;
mod graph;
mod key_index;
mod operator;
mod partitioned;
mod rows;
mod source;
mod store;
mod table;

pub use graph::{Event, Graph, Listener, Moment};
pub use operator::{Aggregate, AsOf, ROW_POSITION, Reduction, SortColumn, Step};
pub use partitioned::{Checks, Partitioned};
pub use rows::{RowKeys, Rows, Update};
pub use source::{Feed, Retention};
pub use table::{Kind, Table};
