//! States that are a few floats. Distances from a running mean keep their precision where sums of powers would not.

use std::marker::PhantomData;

use dunnart_vector::{Buffer, Data, Result, Vector};

use super::{Accumulator, Grouping, argument};
use crate::functions::sum_of_pairs;

/// A state of `N` floats, of which the first is a count. All zeros stand for no values.
///
/// A row is a pair. A summary of single values is given each twice.
pub(super) trait Summary<const N: usize>: Send + 'static {
    const FIELDS: [&str; N];

    fn of_one(y: f64, x: f64) -> [f64; N];

    /// Both have values.
    fn combined(a: [f64; N], b: [f64; N]) -> [f64; N];

    /// There is at least one row. Most summaries can do better, in passes that vectorize.
    fn of_all(ys: &[f64], xs: &[f64]) -> [f64; N] {
        ys.iter().zip(xs).map(|(&y, &x)| Self::of_one(y, x)).reduce(Self::combined).unwrap_or([0.0; N])
    }
}

/// Summing distances from the first value keeps the mean of equal values exact.
fn mean(values: &[f64]) -> f64 {
    let first = values[0];
    first + sum_of_pairs(values, values, move |value, _| value - first) / values.len() as f64
}

fn sum_of_products(ys: &[f64], mean_y: f64, xs: &[f64], mean_x: f64) -> f64 {
    sum_of_pairs(ys, xs, move |y, x| (y - mean_y) * (x - mean_x))
}

/// Updated pairwise as by Chan, Golub and LeVeque, which for one value is Welford's way.
pub(super) struct Moments;

impl Summary<3> for Moments {
    const FIELDS: [&str; 3] = ["count", "mean", "squares"];

    fn of_one(value: f64, _: f64) -> [f64; 3] {
        [1.0, value, 0.0]
    }

    #[inline]
    fn combined([n, mean, squares]: [f64; 3], [m, other_mean, other_squares]: [f64; 3]) -> [f64; 3] {
        let distance = other_mean - mean;
        let step = distance * (m / (n + m));
        [n + m, mean + step, squares + other_squares + distance * step * n]
    }

    fn of_all(values: &[f64], _: &[f64]) -> [f64; 3] {
        let mean = mean(values);
        [values.len() as f64, mean, sum_of_products(values, mean, values, mean)]
    }
}

/// Updated by Pébay's formulas.
pub(super) struct HigherMoments;

impl Summary<5> for HigherMoments {
    const FIELDS: [&str; 5] = ["count", "mean", "squares", "cubes", "fourths"];

    fn of_one(value: f64, _: f64) -> [f64; 5] {
        [1.0, value, 0.0, 0.0, 0.0]
    }

    #[inline]
    fn combined([n, mean, a2, a3, a4]: [f64; 5], [m, other_mean, b2, b3, b4]: [f64; 5]) -> [f64; 5] {
        let distance = other_mean - mean;
        let step = distance / (n + m);
        let between = distance * step * n * m;
        let cubes = a3 + b3 + step * (between * (n - m) + 3.0 * (n * b2 - m * a2));
        let of_squares = between * (n * n - n * m + m * m) + 6.0 * (n * n * b2 + m * m * a2);
        let fourths = a4 + b4 + step * (step * of_squares + 4.0 * (n * b3 - m * a3));
        [n + m, mean + step * m, a2 + b2 + between, cubes, fourths]
    }

    fn of_all(values: &[f64], _: &[f64]) -> [f64; 5] {
        let [count, mean, squares] = Moments::of_all(values, values);
        let cubes = sum_of_pairs(values, values, move |value, _| (value - mean).powi(3));
        [count, mean, squares, cubes, sum_of_pairs(values, values, move |value, _| (value - mean).powi(4))]
    }
}

pub(super) struct Comoments;

impl Summary<6> for Comoments {
    const FIELDS: [&str; 6] = ["count", "mean_y", "mean_x", "squares_y", "squares_x", "products"];

    fn of_one(y: f64, x: f64) -> [f64; 6] {
        [1.0, y, x, 0.0, 0.0, 0.0]
    }

    #[inline]
    fn combined([n, y, x, yy, xx, xy]: [f64; 6], other: [f64; 6]) -> [f64; 6] {
        let (share, dy, dx) = (other[0] / (n + other[0]), other[1] - y, other[2] - x);
        let weight = share * n;
        let sums =
            [yy + other[3] + dy * dy * weight, xx + other[4] + dx * dx * weight, xy + other[5] + dy * dx * weight];
        [n + other[0], y + dy * share, x + dx * share, sums[0], sums[1], sums[2]]
    }

    fn of_all(ys: &[f64], xs: &[f64]) -> [f64; 6] {
        let ([count, mean_y, yy], [_, mean_x, xx]) = (Moments::of_all(ys, ys), Moments::of_all(xs, xs));
        [count, mean_y, mean_x, yy, xx, sum_of_products(ys, mean_y, xs, mean_x)]
    }
}

pub(super) struct Product;

impl Summary<2> for Product {
    const FIELDS: [&str; 2] = ["count", "product"];

    fn of_one(value: f64, _: f64) -> [f64; 2] {
        [1.0, value]
    }

    #[inline]
    fn combined(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
        [a[0] + b[0], a[1] * b[1]]
    }
}

/// Knuth's two-sum finds exactly what each addition rounds away.
pub(super) struct CompensatedSum;

impl Summary<3> for CompensatedSum {
    const FIELDS: [&str; 3] = ["count", "sum", "lost"];

    fn of_one(value: f64, _: f64) -> [f64; 3] {
        [1.0, value, 0.0]
    }

    #[inline]
    fn combined([n, a, lost]: [f64; 3], [m, b, other_lost]: [f64; 3]) -> [f64; 3] {
        let sum = a + b;
        let kept = sum - a;
        let rounded = if sum.is_finite() { (a - (sum - kept)) + (b - kept) } else { 0.0 };
        [n + m, sum, lost + (other_lost + rounded)]
    }
}

/// Takes floats, structs of two, or if it `merges` its own partial results.
pub(super) fn accumulator<const N: usize, S: Summary<N>>(merges: bool) -> Box<dyn Accumulator> {
    Box::new(Summaries::<N, S> { states: Vec::new(), merges, summary: PhantomData })
}

struct Summaries<const N: usize, S> {
    states: Vec<[f64; N]>,
    merges: bool,
    summary: PhantomData<S>,
}

impl<const N: usize, S: Summary<N>> Accumulator for Summaries<N, S> {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?.flatten();
        let columns: Vec<Buffer<f64>> = match arg.data() {
            Data::Struct(fields) => fields.iter().map(Vector::floats).collect(),
            _ => vec![arg.floats()],
        };
        self.states.resize(groups, [0.0; N]);
        let states = self.states.as_mut_slice();
        let absorb = |state: &mut [f64; N], other: [f64; N]| {
            *state = if state[0] == 0.0 { other } else { S::combined(*state, other) };
        };
        let (ys, xs) = (columns[0].as_slice(), columns[columns.len() - 1].as_slice());
        if self.merges {
            let columns: [&[f64]; N] = std::array::from_fn(|at| columns[at].as_slice());
            grouping.for_each(arg.validity(), |row, group| {
                if columns[0][row] > 0.0 {
                    absorb(&mut states[group], columns.map(|column| column[row]));
                }
            });
        } else if grouping.has_masks() {
            grouping.for_each_mask(arg.validity(), |group, rows| {
                let own: Vec<_> =
                    columns.iter().map(|column| Vector::from(column.clone()).filter(rows).floats()).collect();
                if rows.any() {
                    absorb(&mut states[group], S::of_all(&own[0], &own[own.len() - 1]));
                }
            });
        } else {
            grouping.for_each(arg.validity(), |row, group| {
                grouping.prefetch(row, states);
                absorb(&mut states[group], S::of_one(ys[row], xs[row]));
            });
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.states.resize(groups, [0.0; N]);
        let field = |at: usize| Vector::from(self.states.iter().map(|state| state[at]).collect::<Vec<_>>());
        Ok(Vector::structure((0..N).map(field).collect(), groups))
    }

    fn bytes(&self) -> usize {
        8 * N * self.states.capacity()
    }
}
