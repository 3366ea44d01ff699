//! What every other crate speaks: types, vectors, batches, errors, the memory budget and the table traits.

pub mod arrow;
mod batch;
mod budget;
mod build;
pub mod calendar;
mod concat;
mod decimal;
mod error;
mod format;
mod host;
mod ints;
mod mask;
mod spans;
mod strings;
mod table;
mod types;
mod url;
mod value;
mod vector;

pub use batch::{Batch, Sequence};
pub use budget::{Budget, Reservation};
pub use decimal::parse_decimal;
pub use dunnart_kernels::Lane;
pub use error::{Code, Error, ErrorDetails, Position, Result};
pub use host::{HostFunction, HostInstance};
pub use ints::{Bounds, Int, Ints, Lanes, Width};
pub use mask::Mask;
pub use polars_buffer::Buffer;
pub use spans::Spans;
pub use strings::{Strings, StringsBuilder};
pub use table::{BlockReader, Chunk, Page, Pass, Pending, Rows, Statistics, Table, Zone};
pub use types::{DataType, Field, Storage};
pub use url::{shown_path, url_scheme};
pub use value::{Interval, Value, float_key, float_of_key, signed_float_key};
pub use vector::{Data, Vector};
