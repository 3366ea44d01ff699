//! Tests of the `kernels` crate.

mod compare;
mod packed;
mod reduce;
mod rows;
mod search;
mod snappy;
mod text;
mod zstd;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
