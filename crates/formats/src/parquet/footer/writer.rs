//! The writers whose bounds are known to miss values, by the name that they leave in a footer.

use dunnart_vector::{DataType, Storage};

use super::Chunk;
use crate::parquet::leaf::{Leaf, Physical};

/// An offset index takes three bytes, and at least seven for each page.
const SHORTEST_INDEX_OF_TWO_PAGES: u32 = 3 + 2 * 7;

#[derive(Clone, Copy, Debug)]
pub enum Writer {
    /// Polars before 2.1, and the Arrow2 that it grew from. Each page has the right bounds, but they are combined as
    /// if integers were signed, decimals were not, no page held NaN, and a string were equal to its prefixes.
    CombinesPagesWrongly,
    /// Arrow's C++ writer before 4.0, which compares every byte of a decimal as signed.
    MisordersDecimals,
    Trusted,
}

impl Writer {
    pub fn named(name: &str) -> Self {
        if name.starts_with("Arrow2") || (name.starts_with("Polars") && version(name) < Some((2, 1))) {
            Self::CombinesPagesWrongly
        } else if name.starts_with("parquet-cpp version") {
            Self::MisordersDecimals
        } else {
            Self::Trusted
        }
    }

    pub fn bounds_hold(self, chunk: &Chunk, leaf: &Leaf) -> bool {
        let is_bytes = matches!(leaf.physical, Physical::Bytes | Physical::Fixed(_));
        match self {
            Self::CombinesPagesWrongly => {
                let is_one_page = (1..SHORTEST_INDEX_OF_TWO_PAGES).contains(&chunk.indexes[0].1);
                let reaches_the_sign_bit = matches!(leaf.ty, DataType::UInt32 | DataType::UInt64);
                is_one_page || !(is_bytes || reaches_the_sign_bit || leaf.ty.storage() == Storage::Float)
            }
            Self::MisordersDecimals => !leaf.is_decimal_in_bytes(),
            Self::Trusted => true,
        }
    }
}

/// The major and minor number.
fn version(name: &str) -> Option<(u32, u32)> {
    let mut numbers = name.split_once(" version ")?.1.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
