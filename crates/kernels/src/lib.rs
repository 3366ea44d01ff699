//! Loops over slices and bitmaps, with SIMD dispatch. Nearly all of the engine's `unsafe` lives here.
//!
//! Kernels know nothing of types or nulls. Most are plain loops that [`simd!`] compiles for each instruction set; only
//! what does not vectorize by itself is written by hand.

// Other processors run only the plain loops, which leaves idle what serves the hand-written ones.
#![cfg_attr(not(target_arch = "x86_64"), allow(unused))]

mod assembly;
mod compare;
mod digits;
mod dispatch;
mod each;
mod equal;
mod escape;
mod expand;
mod lane;
mod lookup;
mod packed;
mod probe;
#[cfg(target_arch = "x86_64")]
mod recent;
mod reduce;
mod runs;
mod search;
mod select;
pub mod snappy;
mod spans;
mod split;
pub mod zstd;

pub use assembly::Assembly;
pub use compare::{test_codes, test_range};
pub use digits::{Texts, UNREAD};
#[cfg(target_arch = "x86_64")]
use dispatch::load512;
pub use dispatch::{Level, at_each_level, level, vectorized};
pub use each::{blend, map, test, test_pairs, update, zip};
pub use escape::{BadEscape, json_escape};
pub use expand::{expand, expanded_offsets};
pub use lane::{Lane, ascends, ascends_strictly, bounds, convert, running_totals};
pub use lookup::{codes_fit, look_up};
pub use packed::{Malformed, bit_field, narrow_bytes, varint};
pub use probe::{BITMAP_PADDING, prefetch, probe_bitmap, refine, word_at};
pub use reduce::{extreme, masked_float_sum, masked_sum, run_extremes, run_sums};
pub use runs::Runs;
pub use search::{Occurrences, test_containing};
pub use select::{compress, count_ones, gather, gather_pairs, ones, positions};
pub use spans::{SHORT_SPAN, WORD_SPAN, append_spans, first_bytes, span_word, span_words};
pub use split::{Split, Syntax, parity, split, split_plainly};
