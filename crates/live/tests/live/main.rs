//! Live tables, against operators that are written in the plainest way, over rows of values.

mod large;
mod memory;
mod model;
mod random;
mod sums;
mod support;
