//! A profile that JavaScript holds.

use dunnart_engine as engine;
use dunnart_profile::{self as profile, Algorithm};
use napi::Env;
use napi::bindgen_prelude::{Either, ObjectFinalize, Uint8Array, Uint8ArraySlice};
use napi_derive::napi;

use crate::output::Output;
use crate::promise::{Failure, attempt};

#[napi(string_enum = "kebab-case")]
pub enum DriftAlgorithm {
    Ks,
    ChiSquare,
    Hellinger,
}

#[napi(object, object_from_js = false)]
pub struct Score {
    pub statistic: f64,
    pub pvalue: Option<f64>,
}

#[napi(object, object_from_js = false)]
pub struct Histograms {
    pub edges: Vec<f64>,
    pub counts: Vec<Vec<f64>>,
}

/// It never changes. A method that is asked about a column or a metric that it lacks gives null.
#[napi(custom_finalize)]
pub struct Profile(profile::Profile);

#[napi(catch_unwind)]
pub fn read_profile(env: &Env, bytes: Uint8ArraySlice) -> napi::Result<Either<Profile, Failure>> {
    Profile::new(env, || profile::Profile::read(&bytes))
}

#[napi]
impl Profile {
    fn new(env: &Env, make: impl FnOnce() -> engine::Result<profile::Profile>) -> napi::Result<Either<Self, Failure>> {
        Ok(match attempt(make) {
            Either::A(profile) => {
                env.adjust_external_memory(profile.bytes() as i64)?;
                Either::A(Self(profile))
            }
            Either::B(failure) => Either::B(failure),
        })
    }

    #[napi(catch_unwind)]
    pub fn write(&self) -> Uint8Array {
        let mut bytes = Vec::new();
        self.0.write(&mut bytes);
        bytes.into()
    }

    #[napi(catch_unwind)]
    pub fn merge(&self, env: &Env, other: &Profile) -> napi::Result<Either<Profile, Failure>> {
        let mut merged = self.0.clone();
        Self::new(env, || merged.merge(&other.0).map(|()| merged))
    }

    #[napi(catch_unwind)]
    pub fn columns(&self) -> Vec<&str> {
        self.0.columns.keys().map(|name| &**name).collect()
    }

    #[napi(getter, catch_unwind)]
    pub fn dataset_timestamp(&self) -> f64 {
        self.0.dataset_timestamp as f64
    }

    #[napi(getter, catch_unwind)]
    pub fn creation_timestamp(&self) -> f64 {
        self.0.creation_timestamp as f64
    }

    #[napi(catch_unwind)]
    pub fn metadata(&self) -> Vec<(String, String)> {
        self.0.metadata.clone().into_iter().collect()
    }

    #[napi(catch_unwind)]
    pub fn summary(&self, column: Option<String>) -> Either<Output, Failure> {
        attempt(|| engine::summarize(&self.0, column.as_deref()).map(Output::from))
    }

    #[napi(catch_unwind)]
    pub fn quantiles(&self, column: String, fractions: Vec<f64>) -> Option<Vec<f64>> {
        self.column(&column)?.quantiles(&fractions)
    }

    #[napi(catch_unwind)]
    pub fn distinct_bounds(&self, column: String, deviations: u32) -> Option<(f64, f64)> {
        self.column(&column)?.distinct_bounds(deviations)
    }

    /// Of the column, and of that of `other` in the same bins.
    #[napi(catch_unwind)]
    pub fn histograms(&self, column: String, other: Option<&Profile>, is_for_chart: bool) -> Option<Histograms> {
        let columns: Option<Vec<_>> = [self].into_iter().chain(other).map(|side| side.column(&column)).collect();
        let profile::Histograms { edges, counts } = profile::Histograms::of(&columns?, is_for_chart)?;
        let counts = counts.iter().map(|counts| counts.iter().map(|&count| count as f64).collect());
        Some(Histograms { edges, counts: counts.collect() })
    }

    #[napi(catch_unwind)]
    pub fn drift(&self, column: String, reference: &Profile, algorithm: DriftAlgorithm) -> Option<Score> {
        let algorithm = match algorithm {
            DriftAlgorithm::Ks => Algorithm::KolmogorovSmirnov,
            DriftAlgorithm::ChiSquare => Algorithm::ChiSquare,
            DriftAlgorithm::Hellinger => Algorithm::Hellinger,
        };
        let score = self.column(&column)?.drift(reference.column(&column)?, algorithm)?;
        Some(Score { statistic: score.statistic, pvalue: score.pvalue })
    }

    fn column(&self, name: &str) -> Option<&profile::Column> {
        self.0.columns.get(name)
    }
}

impl ObjectFinalize for Profile {
    fn finalize(self, env: Env) -> napi::Result<()> {
        env.adjust_external_memory(-(self.0.bytes() as i64)).map(drop)
    }
}
