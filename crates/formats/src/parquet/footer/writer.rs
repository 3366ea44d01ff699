//! The writers whose statistics are known to miss values, by the name that they leave in a footer.

use dunnart_vector::{DataType, Storage, Zone};

use super::Chunk;
use crate::parquet::leaf::Leaf;

/// An offset index takes three bytes, and at least seven for each page.
const SHORTEST_INDEX_OF_TWO_PAGES: u32 = 3 + 2 * 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// Before 2.1, and the Arrow2 that it grew from. Each page has the right bounds, but they are combined as if
    /// integers were signed, decimals were not, no page held NaN, and a string were equal to its prefixes.
    OldPolars,
    /// Before 6.0, it counts no nulls in a dictionary of strings.
    OldArrowCpp {
        /// Before 4.0, it compares every byte of a decimal as signed.
        misorders_decimals: bool,
    },
    Trusted,
}

impl Writer {
    pub fn named(name: &str) -> Self {
        let is_before = |program, fixed| name.starts_with(program) && version(name) < Some(fixed);
        if is_before("Polars", (2, 1)) || name.starts_with("Arrow2") {
            Self::OldPolars
        } else if is_before("parquet-cpp", (6, 0)) {
            Self::OldArrowCpp { misorders_decimals: is_before("parquet-cpp", (4, 0)) }
        } else {
            Self::Trusted
        }
    }

    /// Whether a count of nulls may be too high, and so not show that all values are null. Polars has given each
    /// page the count of its whole chunk.
    pub fn overcounts_nulls(self) -> bool {
        self == Self::OldPolars
    }

    /// What can be believed of the zone that it states for a chunk.
    pub fn believed(self, stated: &Zone, chunk: &Chunk, leaf: &Leaf) -> Option<Zone> {
        match self {
            Self::OldPolars => {
                let is_one_page = (1..SHORTEST_INDEX_OF_TWO_PAGES).contains(&chunk.indexes[0].1);
                let reaches_the_sign_bit = matches!(leaf.ty, DataType::UInt32 | DataType::UInt64);
                let is_misordered = leaf.is_in_bytes() || reaches_the_sign_bit || leaf.ty.storage() == Storage::Float;
                (is_one_page || (stated.bounds.is_some() && !is_misordered)).then(|| stated.clone())
            }
            Self::OldArrowCpp { misorders_decimals: true } if leaf.is_decimal_in_bytes() => None,
            Self::OldArrowCpp { .. } if leaf.is_in_bytes() => {
                Some(Zone { may_have_nulls: !leaf.is_required(), ..stated.clone() })
            }
            Self::OldArrowCpp { .. } | Self::Trusted => Some(stated.clone()),
        }
    }
}

/// The major and minor number.
fn version(name: &str) -> Option<(u32, u32)> {
    let mut numbers = name.split_once(" version ")?.1.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
