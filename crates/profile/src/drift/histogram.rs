//! Bins of equal width, which several columns share.

use crate::Column;
use crate::sketch::Ranks;

const VALUES_PER_BIN: u64 = 4;
const MOST_BINS: u64 = 30;
/// The last edge lies this share beyond the greatest value, which then falls in the last bin.
const MARGIN: f64 = 1e-7;

pub struct Histograms {
    /// One more than the bins, each of which holds its lower edge and not its upper.
    pub edges: Vec<f64>,
    /// For each column, how many values each bin holds. Infinities are in none.
    pub counts: Vec<Vec<u64>>,
}

impl Histograms {
    /// `None` unless each column has numbers. If those are whole, `is_for_chart` gives each bin equally many of them,
    /// without which a smooth distribution would show dents.
    pub fn of(columns: &[&Column], is_for_chart: bool) -> Option<Self> {
        let sides: Vec<_> = columns.iter().map(|column| column.ranks()).collect::<Option<_>>()?;
        let edges = edges(&sides);
        let edges = is_for_chart.then(|| whole_edges(&sides, edges.len() - 1)).flatten().unwrap_or(edges);
        let within = |side| counts(side, &edges)[1..edges.len()].to_vec();
        Some(Self { counts: sides.iter().map(within).collect(), edges })
    }
}

fn whole_edges(sides: &[Ranks], most_bins: usize) -> Option<Vec<f64>> {
    let is_whole = |value: &f64| value.fract() == 0.0 && value.abs() < 1e15;
    sides.iter().all(|side| side.values.iter().chain([&side.min, &side.max]).all(is_whole)).then_some(())?;
    let start = sides.iter().map(|side| side.min).reduce(f64::min)?;
    let span = sides.iter().map(|side| side.max).reduce(f64::max)? - start + 1.0;
    let width = (span / most_bins as f64).ceil();
    Some((0..=(span / width).ceil() as u32).map(|at| start + f64::from(at) * width).collect())
}

/// They span the finite values.
pub(super) fn edges(sides: &[Ranks]) -> Vec<f64> {
    let all = sides.iter().flat_map(|side| side.values.iter().copied().chain([side.min, side.max]));
    let finite = all.filter(|value| value.is_finite()).map(|value| (value, value));
    let (start, greatest) =
        finite.reduce(|(min, max), (value, _)| (min.min(value), max.max(value))).unwrap_or_default();
    let end = if greatest == 0.0 { MARGIN } else { greatest + greatest.abs() * MARGIN };
    let end = end.max(greatest.next_up()).min(f64::MAX);
    if start == greatest {
        return vec![start, end];
    }
    // whylogs once kept single floats, and still makes no bin narrower than their spacing.
    let spacing = (start.abs().max(end.abs()).log2().floor() - f64::from(f32::MANTISSA_DIGITS - 1)).exp2();
    let wanted = sides.iter().map(Ranks::total).sum::<u64>().div_ceil(VALUES_PER_BIN).clamp(2, MOST_BINS);
    let bins = (wanted as f64).min(((end - start) / spacing).floor()).max(1.0);
    let width = (end - start) / bins;
    // The whole range may be more than a float holds.
    let edge =
        |at: f64| if width.is_finite() { start + at * width } else { start / bins * (bins - at) + end / bins * at };
    (0..bins as u32).map(|at| edge(at.into())).chain([end]).collect()
}

/// How many values lie before the first edge, between each two, and from the last on.
pub(super) fn counts(side: &Ranks, edges: &[f64]) -> Vec<u64> {
    let mut passed = 0;
    let ends = edges.iter().map(|&edge| side.below(edge)).chain([side.total()]);
    ends.map(|end| end.saturating_sub(std::mem::replace(&mut passed, end))).collect()
}
