//! Profiles outside a query.

use dunnart_profile::Profile;
use dunnart_vector::{Budget, Result};

use crate::Output;

/// The summary of all columns, or of `only` one.
pub fn summarize(profile: &Profile, only: Option<&str>) -> Result<Output> {
    let (fields, rows) = profile.summary(only)?;
    Output::of(&fields, vec![rows], &Budget::unlimited())
}
