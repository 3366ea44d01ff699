//! Reads arbitrary bytes as a profile. It panics unless they are refused, or give one that can be used in every way.

use dunnart_profile::{Algorithm, Histograms, Profile};
use dunnart_vector::{Code, Result};

pub fn profile(input: &[u8]) {
    if let Err(error) = Profile::read(input).and_then(|profile| exercise(&profile)) {
        let is_refusal =
            matches!(error.code, Code::CorruptFile | Code::Unsupported | Code::Overflow | Code::LimitExceeded);
        assert!(is_refusal, "{error}");
    }
}

fn exercise(profile: &Profile) -> Result<()> {
    let mut written = Vec::new();
    profile.write(&mut written);
    Profile::read(&written)?;
    profile.summary(None)?;

    // Each column under the name of the next, so that unlike sketches meet.
    let mut other = profile.clone();
    let rotated = profile.columns.values().cycle().skip(1);
    other.columns.values_mut().zip(rotated).for_each(|(column, next)| *column = next.clone());
    for (column, reference) in profile.columns.values().zip(other.columns.values()).take(4) {
        column.distinct_bounds(3);
        Histograms::of(&[column, reference], true);
        for algorithm in [Algorithm::KolmogorovSmirnov, Algorithm::ChiSquare, Algorithm::Hellinger] {
            column.drift(reference, algorithm);
        }
    }
    other.merge(profile)?;
    other.summary(None).map(drop)
}
