//! Data profiles: a small summary of each column, which merges with others and is stored as whylogs stores it.
//!
//! `profile(row)` is a primitive aggregate of the engine, whose partial state and result are both the bytes of a
//! [`Profile`]. It reduces each batch of a column to its distinct values and their counts, and only those reach the
//! sketches.

mod aggregate;
mod column;
mod drift;
mod feed;
mod options;
mod paths;
mod profile;
mod sketch;
mod summary;
mod why1;

pub use aggregate::register_aggregates;
pub use column::Column;
pub use drift::{Algorithm, Histograms, Score};
pub use profile::Profile;

use dunnart_vector::{Code, Error, Result};

/// The most that anything in a profile counts. JavaScript holds such a number exactly, and no sum of two overflows.
const MOST_VALUES: u64 = 1 << 53;

fn corrupt(problem: impl std::fmt::Display) -> Error {
    Error::new(Code::CorruptFile, format!("the bytes are not a valid profile: {problem}"))
}

/// For counts that are at most [`MOST_VALUES`].
fn total(a: u64, b: u64) -> Result<u64> {
    let too_many = || Error::new(Code::Overflow, "a merged profile would count more than 2^53 values");
    Some(a + b).filter(|&sum| sum <= MOST_VALUES).ok_or_else(too_many)
}
