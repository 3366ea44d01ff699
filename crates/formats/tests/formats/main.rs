//! Tests of the `formats` crate. Files are written by Polars, or put together byte by byte from the specification.

mod corruption;
mod encodings;
mod files;
mod members;
mod nanoseconds;
mod round_trip;
mod statistics;
mod support;
mod writers;
