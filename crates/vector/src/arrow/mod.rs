//! Types and vectors to and from `polars-arrow`, in which results leave and foreign values arrive.

mod export;
mod foreign;
mod import;
mod types;

pub use export::to_arrow;
pub use foreign::ForeignArray;
pub use import::from_arrow;
pub use types::{from_arrow_type, to_arrow_field, to_arrow_type};
