//! The numbers of a column: a sketch of their quantiles, their mean and their spread.

use datasketches::common::NonNanFloat;
use dunnart_vector::Result;

use super::kll::{self, Kll, Ranks};
use crate::total;

#[derive(Clone)]
pub(crate) struct Distribution {
    sketch: Kll,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub m2: f64,
}

impl Distribution {
    /// It is exact up to `k` values.
    pub fn new(k: u16) -> Self {
        Self { sketch: Kll::new(k).expect("k is in range"), mean: 0.0, m2: 0.0 }
    }

    pub fn read(image: &[u8], mean: f64, m2: f64) -> Result<Self> {
        Ok(Self { sketch: kll::read(image)?, mean, m2 })
    }

    pub fn image(&self) -> Vec<u8> {
        kll::write(&self.sketch)
    }

    pub fn len(&self) -> u64 {
        self.sketch.total_weight()
    }

    pub fn ranks(&self) -> Option<Ranks> {
        Ranks::of(&self.sketch)
    }

    pub fn deviation(&self) -> f64 {
        if self.len() > 1 { (self.m2 / (self.len() - 1) as f64).sqrt() } else { 0.0 }
    }

    /// `values` ascend. There is at least one, and none is NaN.
    pub fn add(&mut self, values: &[f64], counts: &[u32]) {
        let count: u64 = counts.iter().copied().map(u64::from).sum();
        let (mean, m2) = moments(values, counts, count as f64);
        self.add_moments(count, mean, m2);

        let k = self.sketch.k();
        if count <= k.into() {
            for (&value, &count) in values.iter().zip(counts) {
                self.sketch.update_with_weight(NonNanFloat::<f64>::new(value).expect("no value is NaN"), count.into());
            }
            return;
        }
        // Keeping one value in `step` moves a rank by less than `step`, either way with equal chance. With these steps
        // the errors of all batches add up to about a tenth of what the sketch's own compactions cost.
        let seen = (count as f64 * (self.len() + count) as f64).sqrt() as u64;
        let step = count.div_ceil(k.into()).max(seen / (2 * u64::from(k))).min(count / 2);
        self.sketch.merge(&kll::thinned(k, values, counts, count, step.next_power_of_two().ilog2()));
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        total(self.len(), other.len())?;
        self.add_moments(other.len(), other.mean, other.m2);
        self.sketch.merge(&other.sketch);
        Ok(())
    }

    /// For `count` values that the sketch does not have yet.
    fn add_moments(&mut self, count: u64, mean: f64, m2: f64) {
        let (own, other) = (self.len() as f64, count as f64);
        if own == 0.0 {
            (self.mean, self.m2) = (mean, m2);
        } else if other > 0.0 {
            let (gap, all) = (mean - self.mean, own + other);
            let shifted = self.mean + gap * (other / all);
            self.mean = if gap.is_finite() { shifted } else { self.mean * (own / all) + mean * (other / all) };
            self.m2 += m2 + gap * gap * (own * other / all);
        }
    }

    pub fn bytes(&self) -> usize {
        self.sketch.estimated_size()
    }
}

fn moments(values: &[f64], counts: &[u32], total: f64) -> (f64, f64) {
    let mean = Some(weighted_sum(values, counts, |value| value) / total).filter(|mean| mean.is_finite());
    // The sum of finite values may overflow, where their mean cannot.
    let mean = mean.unwrap_or_else(|| weighted_sum(values, counts, |value| value / total));
    let mean = mean.clamp(values[0], values[values.len() - 1]);
    (mean, weighted_sum(values, counts, |value| (value - mean) * (value - mean)))
}

fn weighted_sum(values: &[f64], counts: &[u32], term: impl Fn(f64) -> f64) -> f64 {
    // Sums side by side do not wait for each other.
    let mut sums = [0.0; 4];
    for (values, counts) in values.chunks(sums.len()).zip(counts.chunks(sums.len())) {
        for ((sum, &value), &count) in sums.iter_mut().zip(values).zip(counts) {
            *sum += term(value) * f64::from(count);
        }
    }
    sums.iter().sum()
}
