//! The last step of the quantile aggregates. Each takes a group's values or its sketch, a constant fraction or list of
//! them, and whether they count from the greatest value.

use std::cmp::Ordering;
use std::ops::Range;

use dunnart_kernels as kernels;
use dunnart_vector::{
    DataType, Ints, Lane, Mask, Result, Spans, Storage, Value, Vector, Width, float_key, float_of_key, with_lanes,
};

use super::Function;
use super::summary::unnamed;
use crate::aggregate::estimate_quantiles;
use crate::call::Call;
use crate::cast::cast;
use crate::lists::{DenseLists, compact_parts};
use crate::ordering::Keys;

static DISCRETE: Function = unnamed("quantile_disc", |call| exact(call, Rule::Discrete));
static LOWER: Function = unnamed("quantile_lower", |call| exact(call, Rule::Lower));
static CONTINUOUS: Function = unnamed("quantile_cont", |call| exact(call, Rule::Continuous));
pub(crate) static APPROXIMATE: Function = unnamed("approx_quantile", approximate);
/// How far each element of a list is from a value.
pub(crate) static DISTANCES: Function = unnamed("distances", distances);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rule {
    /// The least value that has at least the fraction of all values at or below it.
    Discrete,
    /// Interpolates between the two nearest values.
    Continuous,
    /// The lower of those two.
    Lower,
}

impl Rule {
    pub fn function(self) -> &'static Function {
        match self {
            Self::Discrete => &DISCRETE,
            Self::Continuous => &CONTINUOUS,
            Self::Lower => &LOWER,
        }
    }
}

/// Undoes the error of a product in floating point, where the exact one is whole: 0.07 of 100 is 7.
fn snapped(product: f64) -> f64 {
    let whole = (product + 0.5) as u64 as f64;
    if (product - whole).abs() <= 4.0 * f64::EPSILON * product { whole } else { product }
}

/// Which values a quantile aggregate needs, by their rank, and what it makes of them.
#[derive(Clone)]
pub struct Quantiles {
    rule: Rule,
    /// Each with whether it counts from the greatest value.
    fractions: Vec<(f64, bool)>,
    /// Whether the result is a list, with an element for each fraction.
    is_list: bool,
    from: DataType,
    to: DataType,
}

impl Quantiles {
    pub(crate) fn new(rule: Rule, fractions: &Value, descending: bool, from: DataType, result: &DataType) -> Self {
        let (all, is_list) =
            if let Value::List(all) = fractions { (&**all, true) } else { (std::slice::from_ref(fractions), false) };
        let fraction = |value: &Value| {
            if let Value::Float(at) = *value { Some((at.abs(), (at < 0.0) != descending)) } else { None }
        };
        let to = result.element().filter(|_| is_list).unwrap_or_else(|| result.clone());
        Self { rule, fractions: all.iter().filter_map(fraction).collect(), is_list, from, to }
    }

    fn of_call(call: &Call, rule: Rule) -> Self {
        Self::new(rule, &call.setting(1), call.setting(2) == Value::Bool(true), call.element_type(0), call.ty)
    }

    /// For each fraction, the rank at or below the quantile of `count` values, and its share of the way to the next.
    fn places(&self, count: usize) -> impl Iterator<Item = (usize, f64)> {
        self.fractions.iter().map(move |&(fraction, descending)| {
            let last = (count - 1) as f64;
            let rank = match self.rule {
                Rule::Discrete => (snapped(fraction * count as f64).ceil() - 1.0).max(0.0),
                Rule::Continuous => snapped(fraction * last),
                Rule::Lower => snapped(fraction * last).floor(),
            };
            let rank = if descending { last - rank } else { rank };
            (rank as usize, rank - f64::from(rank as u32))
        })
    }

    /// Appends the ranks, from 0 for the least, that it needs among `count` values, of which there is at least one.
    pub fn ranks(&self, count: usize, ranks: &mut Vec<u32>) {
        for (rank, share) in self.places(count) {
            ranks.push(rank as u32);
            if self.rule == Rule::Continuous {
                ranks.push(rank as u32 + u32::from(share > 0.0));
            }
        }
    }

    /// The result for each count of values, given those that have the [ranks](Self::ranks), one group after another.
    pub fn finish(&self, counts: &[u32], chosen: &Vector) -> Result<Vector> {
        let values = if self.rule == Rule::Continuous { self.interpolated(counts, chosen)? } else { chosen.clone() };
        self.shaped(values, Mask::test(counts, |count| count > 0))
    }

    fn interpolated(&self, counts: &[u32], chosen: &Vector) -> Result<Vector> {
        let counts = counts.iter().filter(|&&count| count > 0);
        let shares = counts.flat_map(|&count| self.places(count as usize)).map(|(_, share)| share);
        if !self.to.is_float() {
            let chosen = chosen.ints().to::<i128>();
            let values =
                chosen.as_chunks().0.iter().zip(shares).map(|(&[low, high], share)| exact_between(low, high, share));
            return Ok(Ints::narrow(values.collect::<Vec<_>>()).into());
        }
        let between = |(&[low, high], share): (&[f64; 2], f64)| {
            let value = if low == high || share == 0.0 { low } else { low * (1.0 - share) + high * share };
            if self.to == DataType::Float32 { f64::from(value as f32) } else { value }
        };
        let chosen = cast(chosen, &self.from, &self.to, false)?.floats();
        Ok(chosen.as_chunks().0.iter().zip(shares).map(between).collect::<Vec<_>>().into())
    }

    /// From a value for each fraction, for those groups that have values.
    fn shaped(&self, values: Vector, has_values: Mask) -> Result<Vector> {
        let results = if self.is_list {
            let lengths = (0..has_values.len()).map(|row| self.fractions.len() * usize::from(has_values.get(row)));
            Vector::list(Spans::from_lengths(lengths)?, values)
        } else if values.is_empty() {
            Vector::nulls(&self.to, has_values.len())
        } else if has_values.all() {
            values
        } else {
            values.spread(&has_values)
        };
        Ok(results.and_valid(Some(has_values)))
    }

    /// The items that have the ranks. They are selected within one buffer, which `fill` fills for each span in turn.
    fn select<T: Copy>(
        &self,
        spans: &Spans,
        fill: impl Fn(&mut Vec<T>, Range<usize>),
        order: impl Fn(&T, &T) -> Ordering + Copy,
    ) -> Vec<T> {
        let (mut chosen, mut items) = (Vec::new(), Vec::new());
        for span in spans.iter().filter(|span| !span.is_empty()) {
            items.clear();
            fill(&mut items, span);
            // All the items before this place are less than those from it on.
            let mut settled = 0;
            for (rank, share) in self.places(items.len()) {
                let start = if rank >= settled { settled } else { 0 };
                let (_, &mut low, later) = items[start..].select_nth_unstable_by(rank - start, order);
                settled = rank;
                chosen.push(low);
                if self.rule == Rule::Continuous {
                    chosen.push(if share > 0.0 { later.iter().copied().min_by(order).unwrap_or(low) } else { low });
                }
            }
        }
        chosen
    }
}

fn exact(call: &Call, rule: Rule) -> Result<Vector> {
    let (quantiles, (spans, elements)) = (Quantiles::of_call(call, rule), compact_parts(&call.args[0])?);
    let chosen = match quantiles.from.storage() {
        Storage::Float => {
            let floats = elements.floats();
            let keys = quantiles.select(
                &spans,
                |keys, span| keys.extend(floats[span].iter().copied().map(float_key)),
                i64::cmp,
            );
            kernels::map(&keys, float_of_key).into()
        }
        Storage::Int if quantiles.from != DataType::Interval && elements.ints().width() < Width::I128 => {
            let ints = elements.ints();
            let fill = |keys: &mut Vec<i64>, span: Range<usize>| {
                with_lanes!(ints, lanes => keys.extend(lanes[span].iter().copied().map(Lane::to_i64)));
            };
            Ints::narrow(quantiles.select(&spans, fill, i64::cmp)).into()
        }
        _ => {
            let keys = Keys::new(&elements, &quantiles.from);
            let order = |a: &u32, b: &u32| keys.compare(*a as usize, &keys, *b as usize);
            elements.take(&quantiles.select(
                &spans,
                |rows, span| rows.extend(span.start as u32..span.end as u32),
                order,
            ))
        }
    };
    quantiles.finish(&kernels::zip(spans.starts(), spans.ends(), |start, end| end - start), &chosen)
}

/// Decimals and times are cut toward zero.
fn exact_between(low: i128, high: i128, share: f64) -> i128 {
    let step = snapped(high.abs_diff(low) as f64 * share);
    let floor = low.saturating_add_unsigned(step as u128).min(high);
    floor + i128::from(floor < high.min(0) && step.fract() > 0.0)
}

fn approximate(call: &Call) -> Result<Vector> {
    let quantiles = Quantiles::of_call(call, Rule::Continuous);
    let fractions: Vec<f64> =
        quantiles.fractions.iter().map(|&(at, descending)| if descending { 1.0 - at } else { at }).collect();
    let (states, mut room, mut estimates) = (call.strings(0), Vec::new(), Vec::new());
    let has_values = states.iter().map(|state| estimate_quantiles(state, &fractions, &mut room, &mut estimates));
    let has_values = has_values.collect::<Result<Mask>>()?;
    quantiles.shaped(estimates.into(), has_values)
}

fn distances(call: &Call) -> Result<Vector> {
    let lists = DenseLists::new(&call.args[0])?;
    let (values, centres) = (&lists.elements, call.args[1].take(&lists.parents()));
    let distances: Vector = if call.types[1].is_float() {
        kernels::zip(&values.floats(), &centres.floats(), |value, centre| (value - centre).abs()).into()
    } else {
        let distance = |value: i128, centre: i128| value.saturating_sub(centre).saturating_abs();
        Ints::narrow(kernels::zip(&values.ints().to(), &centres.ints().to(), distance)).into()
    };
    Ok(Vector::list(lists.spans, distances))
}
