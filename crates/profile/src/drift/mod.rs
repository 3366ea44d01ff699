//! How far a column of one profile has moved from that of another, as whylogs measures it.

mod histogram;
mod tails;

use std::collections::BTreeMap;

pub use self::histogram::Histograms;
use crate::Column;
use crate::column::Count;
use crate::sketch::Ranks;

/// The two distributions are compared at this many quantiles of each.
const QUANTILES: u32 = 100;

#[derive(Clone, Copy)]
pub enum Algorithm {
    KolmogorovSmirnov,
    ChiSquare,
    Hellinger,
}

pub struct Score {
    pub statistic: f64,
    /// A distance has none.
    pub pvalue: Option<f64>,
}

impl Column {
    /// `None` if either lacks what the algorithm needs.
    pub fn drift(&self, reference: &Column, algorithm: Algorithm) -> Option<Score> {
        match algorithm {
            Algorithm::KolmogorovSmirnov => kolmogorov_smirnov(&self.ranks()?, &reference.ranks()?),
            Algorithm::ChiSquare => chi_square(self, reference),
            Algorithm::Hellinger => Some(hellinger([self.ranks()?, reference.ranks()?])),
        }
    }

    fn ranks(&self) -> Option<Ranks> {
        self.distribution.as_ref()?.ranks()
    }
}

fn kolmogorov_smirnov(target: &Ranks, reference: &Ranks) -> Option<Score> {
    let share = |side: &Ranks, bound: f64| side.below(bound) as f64 / side.total() as f64;
    let step = 1.0 / f64::from(QUANTILES - 1);
    let fractions = (0..QUANTILES - 1).map(|at| f64::from(at) * step).chain([1.0]);
    let bounds = fractions.flat_map(|fraction| [target.quantile(fraction), reference.quantile(fraction)]);
    let gap = bounds.map(|bound| (share(target, bound) - share(reference, bound)).abs()).fold(0.0, f64::max);
    let (n, m) = (target.total() as f64, reference.total() as f64);
    let size = (n * m / (n + m)).round_ties_even();
    (size > 0.0).then(|| Score { statistic: gap, pvalue: Some(tails::kolmogorov(size, gap)) })
}

fn chi_square(target: &Column, reference: &Column) -> Option<Score> {
    let rows = |column: &Column| Some(column.counts?[Count::Rows as usize] as f64).filter(|&rows| rows > 0.0);
    let (target_rows, reference_rows) = (rows(target)?, rows(reference)?);
    let mut counts = BTreeMap::<String, [f64; 2]>::new();
    for (side, column) in [target, reference].into_iter().enumerate() {
        for item in column.items.as_ref()?.frequent() {
            counts.entry(item.value).or_default()[side] = item.upper as f64;
        }
    }
    let term = |[seen, in_reference]: [f64; 2]| {
        let expected = (in_reference / reference_rows * target_rows).trunc();
        if expected == 0.0 { f64::INFINITY } else { (seen - expected).powi(2) / expected }
    };
    let statistic = counts.into_values().map(term).fold(0.0, |sum, term| sum + term);
    let freedom = (target.cardinality.as_ref()?.estimate().trunc() - 1.0).max(1.0);
    Some(Score { statistic, pvalue: Some(tails::chi_square(freedom, statistic)) })
}

fn hellinger(sides: [Ranks; 2]) -> Score {
    let edges = histogram::edges(&sides);
    let [target, reference] = sides.map(|side| {
        let root = |count: u64| (count as f64 / side.total() as f64).sqrt();
        histogram::counts(&side, &edges).into_iter().map(root).collect::<Vec<_>>()
    });
    let squares: f64 = target.iter().zip(reference).map(|(target, reference)| (target - reference).powi(2)).sum();
    Score { statistic: (squares / 2.0).sqrt().min(1.0), pvalue: None }
}
