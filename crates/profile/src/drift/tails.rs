//! The chance that a statistic is at least as great as the one seen.

use std::f64::consts::PI;

use libm::lgamma;

/// The upper incomplete gamma function, by its series below the mean and by its continued fraction above.
pub(super) fn chi_square(freedom: f64, statistic: f64) -> f64 {
    /// Past this the terms would be too many, and Wilson and Hilferty's normal curve is off by less than 10^-9.
    const MOST_FREEDOM: f64 = 1e8;
    let (a, x) = (freedom / 2.0, statistic / 2.0);
    if x <= 0.0 || x.is_infinite() {
        return f64::from(x <= 0.0);
    }
    if freedom > MOST_FREEDOM {
        let variance = 2.0 / (9.0 * freedom);
        return libm::erfc(((statistic / freedom).cbrt() - 1.0 + variance) / (2.0 * variance).sqrt()) / 2.0;
    }
    let factor = (a * x.ln() - x - lgamma(a)).exp();
    let steps = (1..100 + 20 * a.sqrt() as u32).map(f64::from);
    if x < a + 1.0 {
        let series = steps.rev().fold(1.0, |rest, step| 1.0 + rest * x / (a + step));
        return (1.0 - factor * series / a).max(0.0);
    }
    factor / (x + 1.0 - a + steps.rev().fold(0.0, |rest, step| step * (a - step) / (x + 2.0 * step + 1.0 - a + rest)))
}

/// For the largest gap between a sample of `n` and its distribution, on either side.
///
/// Which method serves where is from Simard and L'Ecuyer, "Computing the Two-Sided Kolmogorov-Smirnov Distribution".
pub(super) fn kolmogorov(n: f64, gap: f64) -> f64 {
    let is_small = n <= 140.0;
    let tail = if n * gap <= 0.5 {
        1.0
    } else if gap >= 0.5 || n * gap * gap > if is_small { 4.0 } else { 2.2 } {
        // Gaps this wide on both sides at once are too rare to matter.
        2.0 * one_sided(n, gap)
    } else if is_small || (n <= 1e4 && n * gap.powf(1.5) <= 1.4) {
        1.0 - durbin(n, gap)
    } else {
        1.0 - pelz_good(n, gap)
    };
    tail.clamp(0.0, 1.0)
}

/// Smirnov's sum, or for very many terms its limit.
fn one_sided(n: f64, gap: f64) -> f64 {
    if n > 1e5 || n * gap * gap > 400.0 {
        return (-(6.0 * n * gap + 1.0).powi(2) / (18.0 * n)).exp();
    }
    let of_all = lgamma(n + 1.0);
    let term = |j: f64| {
        let (ways, reached) = (of_all - lgamma(j + 1.0) - lgamma(n - j + 1.0), gap + j / n);
        if reached < 1.0 { (ways + (n - j) * (1.0 - reached).ln() + (j - 1.0) * reached.ln()).exp() } else { 0.0 }
    };
    gap * (0..(n * (1.0 - gap)).ceil() as u32).map(f64::from).map(term).sum::<f64>()
}

/// The exact distribution: `n! / n^n` times the middle entry of the `n`-th power of Durbin's matrix.
fn durbin(n: f64, gap: f64) -> f64 {
    let k = (n * gap).ceil();
    let (size, h) = (2 * k as usize - 1, k - n * gap);
    let entry = |row: usize, column: usize| {
        let Some(steps) = (row + 1).checked_sub(column) else { return 0.0 };
        let (is_first, is_last) = (column == 0, row == size - 1);
        let border = f64::from(u8::from(is_first) + u8::from(is_last)) * h.powi(steps as i32);
        let corner = if is_first && is_last { (2.0 * h - 1.0).max(0.0).powi(steps as i32) } else { 0.0 };
        (1.0 - border + corner) / libm::tgamma(steps as f64 + 1.0)
    };
    let matrix: Vec<Vec<f64>> = (0..size).map(|row| (0..size).map(|column| entry(row, column)).collect()).collect();
    let mut vector: Vec<f64> = (0..size).map(|at| f64::from(at == size / 2)).collect();
    // Each step is scaled by e, which keeps the entries near one.
    for _ in 0..n as u32 {
        let product = |row: &Vec<f64>| row.iter().zip(&vector).map(|(a, b)| a * b).sum::<f64>() / std::f64::consts::E;
        vector = matrix.iter().map(product).collect();
    }
    vector[size / 2] * (lgamma(n + 1.0) - n * n.ln() + n).exp()
}

/// The distribution by Pelz and Good's expansion in powers of the root of `n`.
fn pelz_good(n: f64, gap: f64) -> f64 {
    let z = gap * n.sqrt();
    let z2 = z * z;
    // Sums a polynomial in (πk)² over k = offset, offset + 1 and so on.
    let series = |offset: f64, coefficients: &[f64]| -> f64 {
        let term =
            |square: f64| coefficients.iter().rev().fold(0.0, |sum, c| sum * square + c) * (-square / (2.0 * z2)).exp();
        (0..20).map(|k| term((PI * (f64::from(k) + offset)).powi(2))).sum()
    };
    let (z4, z6) = (z2 * z2, z2 * z2 * z2);
    let second = [6.0 * z6 + 2.0 * z4, 2.0 * z4 - 5.0 * z2, 1.0 - 2.0 * z2];
    let third = [-30.0 * z6 - 90.0 * z4 * z4, 135.0 * z4 - 96.0 * z6, 212.0 * z4 - 60.0 * z2, 5.0 - 30.0 * z2];
    let orders = [
        series(0.5, &[1.0]) / z,
        series(0.5, &[-z2, 1.0]) / (6.0 * z4),
        series(0.5, &second) / (72.0 * z6 * z) - series(1.0, &[0.0, 1.0]) / (36.0 * z2 * z),
        series(0.5, &third) / (6480.0 * z6 * z4) + series(1.0, &[0.0, 3.0 * z2, -1.0]) / (216.0 * z6),
    ];
    (2.0 * PI).sqrt() * orders.iter().rev().fold(0.0, |sum, order| sum / n.sqrt() + order)
}
