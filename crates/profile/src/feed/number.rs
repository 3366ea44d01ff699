//! Numbers and booleans. Each function takes at least one value, with the weights of [`Weighted`](super::Weighted).

use std::fmt::Write;

use dunnart_kernels as kernels;
use dunnart_vector::{Int, Ints, Mask, Width, float_key, float_of_key};

use super::tally::Tally;
use crate::Column;
use crate::column::{Count, widen};

pub(super) fn add_booleans(column: &mut Column, values: &Mask) {
    let trues = values.count();
    column.count(Count::True, trues);
    let both = [(0, (values.len() - trues) as u32), (1, trues as u32)];
    let (values, counts): (Vec<i64>, Vec<u32>) = both.into_iter().filter(|&(_, count)| count > 0).unzip();
    if let Some(items) = &mut column.items {
        items.add(&counts, |at, text| text.push_str(if values[at] == 1 { "True" } else { "False" }));
    }
    sketch_integers(column, &Tally { values, counts });
}

pub(super) fn add_integers(column: &mut Column, values: &Ints, weights: Option<&[u32]>) {
    fn add<T: Int + itoa::Integer>(column: &mut Column, tally: Tally<T>) {
        let Tally { values, counts } = &tally;
        if let Some(ints) = &mut column.ints {
            // The format has 64 bits for these.
            let stored = |value: T| value.to_i128().clamp(i64::MIN.into(), i64::MAX.into()) as i64;
            widen(ints, stored(values[0]), stored(values[values.len() - 1]));
        }
        if let Some(items) = &mut column.items {
            items.add(counts, |at, text| text.push_str(itoa::Buffer::new().format(values[at])));
        }
        sketch_integers(column, &tally);
    }
    match values.bounds().width() {
        Width::I128 => add(column, Tally::<i128>::of_integers(values, weights)),
        _ => add(column, Tally::<i64>::of_integers(values, weights)),
    }
}

fn sketch_integers<T: Int>(column: &mut Column, Tally { values, counts }: &Tally<T>) {
    if let Some(cardinality) = &mut column.cardinality {
        cardinality.add_integers(values.iter().map(|value| value.to_i128()));
    }
    if let Some(distribution) = &mut column.distribution {
        let float = |value: T| if T::WIDTH == Width::I128 { value.to_i128() as f64 } else { value.to_i64() as f64 };
        distribution.add(&kernels::map(values, float), counts);
    }
}

/// Each counts as the float nearest to it.
pub(super) fn add_decimals(column: &mut Column, values: &Ints, weights: Option<&[u32]>, scale: u8) {
    const LARGEST_EXACT_SCALE: u8 = 22;
    // The quotient of two exact floats is rounded only once.
    if values.bounds().magnitude() <= 1 << f64::MANTISSA_DIGITS && scale <= LARGEST_EXACT_SCALE {
        let (Tally { values, counts }, unit) =
            (Tally::<i64>::of_integers(values, weights), 10_u128.pow(scale.into()) as f64);
        return sketch_floats(column, &kernels::map(&values, |value| value as f64 / unit), &counts);
    }
    let (Tally { values, counts }, exponent) = (Tally::<i128>::of_integers(values, weights), format!("e-{scale}"));
    let mut text = String::new();
    let nearest = |value: i128| {
        text.clear();
        text.extend([itoa::Buffer::new().format(value), &exponent]);
        fast_float2::parse(&text).expect("it is a number")
    };
    sketch_floats(column, &values.into_iter().map(nearest).collect::<Vec<f64>>(), &counts);
}

/// None is NaN.
pub(super) fn add_floats(column: &mut Column, values: &[f64], weights: Option<&[u32]>) {
    let Tally { values, counts } = Tally::by_sorting(kernels::map(values, float_key), weights);
    let values = kernels::map(&values, float_of_key);
    for (infinity, at) in [(f64::NEG_INFINITY, 0), (f64::INFINITY, values.len() - 1)] {
        if values[at] == infinity {
            column.count(Count::Infinite, counts[at] as usize);
        }
    }
    sketch_floats(column, &values, &counts);
}

/// `values` ascend, though not strictly.
fn sketch_floats(column: &mut Column, values: &[f64], counts: &[u32]) {
    if let Some(cardinality) = &mut column.cardinality {
        cardinality.add_floats(values);
    }
    if let Some(distribution) = &mut column.distribution {
        distribution.add(values, counts);
    }
    let Some(items) = &mut column.items else { return };
    let are_near = |low: f64, high: f64| high - low < 2e-6;
    if kernels::count_ones(&kernels::test_pairs(&values[..values.len() - 1], &values[1..], are_near)) == 0 {
        return items.add(counts, |at, text| write_six_places(values[at], text));
    }
    // Neighbours with the same text are one item.
    let (mut firsts, mut sums) = (Vec::new(), Vec::<u32>::new());
    let (mut text, mut previous) = (String::new(), String::new());
    for (&value, &count) in values.iter().zip(counts) {
        text.clear();
        write_six_places(value, &mut text);
        match sums.last_mut() {
            Some(sum) if text == previous => *sum += count,
            _ => {
                firsts.push(value);
                sums.push(count);
            }
        }
        std::mem::swap(&mut text, &mut previous);
    }
    items.add(&sums, |at, text| write_six_places(firsts[at], text));
}

fn write_six_places(value: f64, text: &mut String) {
    const MILLION: u64 = 1_000_000;
    let scaled = value.abs() * MILLION as f64;
    let millionths = (scaled + 0.5) as u64;
    // Below this size the product is off by at most a sixteenth, so away from a half it rounds as the value does.
    if scaled >= 1e15 || (scaled - millionths as f64).abs() > 0.4 {
        return write!(text, "{value:.6}").expect("a string has room");
    }
    let (mut whole, mut places) = (itoa::Buffer::new(), itoa::Buffer::new());
    let sign = if value.is_sign_negative() { "-" } else { "" };
    text.extend([sign, whole.format(millionths / MILLION), ".", &places.format(MILLION + millionths % MILLION)[1..]]);
}
