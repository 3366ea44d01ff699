//! What whylogs calls the metrics of a column, in its files and in its summaries.

/// In the order of [`Count`](crate::column::Count).
pub const COUNTS: [&str; 5] = ["counts/n", "counts/null", "counts/nan", "counts/inf", "counts/true"];
/// In the order of [`Kind`](crate::column::Kind).
pub const TYPES: [&str; 6] =
    ["types/integral", "types/fractional", "types/boolean", "types/string", "types/object", "types/tensor"];

pub const INT_MIN: &str = "ints/min";
pub const INT_MAX: &str = "ints/max";
pub const KLL: &str = "distribution/kll";
pub const MEAN: &str = "distribution/mean";
pub const M2: &str = "distribution/m2";
pub const HLL: &str = "cardinality/hll";
pub const ITEMS: &str = "frequent_items/frequent_strings";

/// A name follows each of these.
pub const CONDITIONS: &str = "condition_count/";
pub const RANGES: &str = "unicode_range/";

pub fn range_path(range: &str, path: &str) -> String {
    format!("{RANGES}{range}:{path}")
}
