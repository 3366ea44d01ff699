//! The three sketches of a column, on those of Apache DataSketches. Each takes values with their counts, and reads and
//! writes the image that whylogs stores.

mod cardinality;
mod distribution;
mod items;
mod kll;

pub(crate) use cardinality::Cardinality;
pub(crate) use distribution::Distribution;
pub(crate) use items::{Item, Items};
pub(crate) use kll::Ranks;

/// The `N` bytes of an image that start `at`.
fn field<const N: usize>(image: &[u8], at: usize) -> Option<[u8; N]> {
    image.get(at..)?.first_chunk().copied()
}
