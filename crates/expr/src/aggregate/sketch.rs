//! Sketches: states of bounded size, from which quantiles or the number of distinct values can be estimated.
//!
//! A value enters as a word of 64 bits. A group's first few words are merely listed, so small groups allocate nothing
//! and lose nothing. A state is a tag, followed by those words or by a sketch.

use datasketches::tdigest::TDigestMut;
use dunnart_kernels as kernels;
use dunnart_vector::{Data, DataType, Error, Ints, Result, StringsBuilder, Vector, Width};
use xxhash_rust::xxh3::xxh3_64;

use super::collect::Buckets;
use super::{Accumulator, Grouping, argument};
use crate::compare::keys;
use crate::functions::split_mix;

const MOST_LISTED: u32 = 256;
const LISTED: u8 = 0;
const SKETCHED: u8 = 1;

pub(super) trait Sketch: Default + Send {
    /// At most about this much memory.
    const BYTES: usize;

    fn words(values: &Vector) -> Vec<i64>;
    fn add(&mut self, word: i64);
    fn merge(&mut self, written: &[u8]) -> Result<()>;
    fn write(&mut self, out: &mut Vec<u8>);
}

fn listed(words: &[u8]) -> impl Iterator<Item = i64> {
    words.as_chunks().0.iter().copied().map(i64::from_le_bytes)
}

pub(super) struct Sketches<S> {
    merges: bool,
    /// For each group, how many words are listed; or past [`MOST_LISTED`], the number of its sketch.
    marks: Vec<u32>,
    sketches: Vec<S>,
    listed: Buckets,
    /// The words of this batch that are to be listed, and their groups.
    pending: (Vec<i64>, Vec<u32>),
}

impl<S: Sketch> Sketches<S> {
    pub fn new(merges: bool) -> Self {
        let listed = Buckets::new(DataType::Int64);
        Self { merges, marks: Vec::new(), sketches: Vec::new(), listed, pending: Default::default() }
    }

    #[inline]
    fn sketch(&mut self, group: usize) -> &mut S {
        if self.marks[group] <= MOST_LISTED {
            self.sketches.push(S::default());
            self.marks[group] = MOST_LISTED + self.sketches.len() as u32;
        }
        &mut self.sketches[(self.marks[group] - MOST_LISTED - 1) as usize]
    }

    #[inline]
    fn add(&mut self, group: usize, word: i64) {
        if self.marks[group] >= MOST_LISTED {
            return self.sketch(group).add(word);
        }
        self.marks[group] += 1;
        self.pending.0.push(word);
        self.pending.1.push(group as u32);
    }
}

impl<S: Sketch> Accumulator for Sketches<S> {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        self.marks.resize(groups, 0);
        let mut outcome = Ok(());
        if self.merges {
            let partials = arg.strings();
            grouping.for_each(arg.validity(), |row, group| match partials.get(row) {
                [SKETCHED, written @ ..] if outcome.is_ok() => outcome = self.sketch(group).merge(written),
                [LISTED, words @ ..] => listed(words).for_each(|word| self.add(group, word)),
                _ => {}
            });
        } else {
            let words = S::words(arg);
            grouping.for_each(arg.validity(), |row, group| self.add(group, words[row]));
        }
        let (words, owners) = std::mem::take(&mut self.pending);
        outcome.and(self.listed.add(&Ints::narrow(words).into(), &owners))
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.marks.resize(groups, 0);
        let (spans, words) = self.listed.take(groups)?;
        let words = words.ints().to::<i64>();
        let mut states = StringsBuilder::with_capacity(groups, groups + 8 * words.len());
        for (group, span) in spans.iter().enumerate() {
            states.push_with(|out| {
                if self.marks[group] <= MOST_LISTED {
                    out.push(LISTED);
                    words[span].iter().for_each(|word| out.extend_from_slice(&word.to_le_bytes()));
                } else {
                    out.push(SKETCHED);
                    let sketch = self.sketch(group);
                    words[span].iter().for_each(|&word| sketch.add(word));
                    sketch.write(out);
                }
            });
        }
        Ok(states.finish()?.into())
    }

    fn bytes(&self) -> usize {
        4 * self.marks.capacity() + S::BYTES * self.sketches.len() + self.listed.bytes()
    }
}

/// A t-digest of floats. It passes over NaN and the infinities.
#[derive(Default)]
pub(super) struct Digest(TDigestMut);

fn read_digest(bytes: &[u8]) -> Result<TDigestMut> {
    TDigestMut::deserialize(bytes).map_err(|cause| Error::internal("a sketch cannot be read").with_cause(cause))
}

impl Sketch for Digest {
    const BYTES: usize = 24 << 10;

    fn words(values: &Vector) -> Vec<i64> {
        kernels::map(&values.floats(), |value| value.to_bits() as i64)
    }

    fn add(&mut self, word: i64) {
        self.0.update(f64::from_bits(word as u64));
    }

    fn merge(&mut self, written: &[u8]) -> Result<()> {
        read_digest(written).map(|other| self.0.merge(&other))
    }

    fn write(&mut self, out: &mut Vec<u8>) {
        out.extend(self.0.serialize());
    }
}

/// Appends an estimate for each fraction. False if there were no values. `values` is room to work in.
pub(crate) fn estimate_quantiles(
    state: &[u8],
    fractions: &[f64],
    values: &mut Vec<f64>,
    out: &mut Vec<f64>,
) -> Result<bool> {
    if let [SKETCHED, written @ ..] = state {
        let mut digest = read_digest(written)?;
        out.extend(fractions.iter().filter_map(|&fraction| digest.quantile(fraction).ok().flatten()));
        return Ok(!digest.is_empty());
    }
    values.clear();
    let all = listed(state.get(1..).unwrap_or_default()).map(|word| f64::from_bits(word as u64));
    values.extend(all.filter(|value| value.is_finite()));
    out.extend(fractions.iter().filter_map(|fraction| {
        // As in a digest, each value stands in the middle of its share of the whole.
        let rank = (fraction * values.len() as f64 - 0.5).clamp(0.0, values.len().checked_sub(1)? as f64);
        let (_, &mut low, later) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
        let high = later.iter().copied().reduce(f64::min).unwrap_or(low);
        Some(if low == high { low } else { low * (1.0 - rank.fract()) + high * rank.fract() })
    }));
    Ok(!values.is_empty())
}

const INDEX_BITS: u32 = 12;
const REGISTERS: usize = 1 << INDEX_BITS;
const RANK_BITS: usize = 64 - INDEX_BITS as usize;

/// A HyperLogLog, with a standard error of 1.6%. It is the same whatever the order of the values.
pub(super) struct Registers(Box<[u8; REGISTERS]>);

impl Default for Registers {
    fn default() -> Self {
        Self(Box::new([0; REGISTERS]))
    }
}

fn mixed(word: i64) -> i64 {
    split_mix(word as u64) as i64
}

impl Sketch for Registers {
    const BYTES: usize = REGISTERS;

    fn words(values: &Vector) -> Vec<i64> {
        match (values.data(), values.entries().data()) {
            (Data::Dictionary { codes, entries }, _) if entries.len() < values.len() => {
                kernels::gather(&Self::words(entries), &codes.to_positions())
            }
            (_, Data::Bytes(_)) => values.strings().iter().map(|bytes| xxh3_64(bytes) as i64).collect(),
            // A value gives the same word at any width.
            (_, Data::Int(ints)) if ints.width() == Width::I128 => kernels::map(&values.ints().to::<i128>(), |value| {
                let (low, high) = (value as i64, (value >> 64) as i64);
                mixed(if high == low >> 63 { low } else { low ^ mixed(high) })
            }),
            _ => kernels::map(&keys(values).to::<i64>(), mixed),
        }
    }

    #[inline]
    fn add(&mut self, word: i64) {
        let register = &mut self.0[(word as u64 >> RANK_BITS) as usize];
        *register = (*register).max((word | 1 << RANK_BITS).trailing_zeros() as u8 + 1);
    }

    fn merge(&mut self, written: &[u8]) -> Result<()> {
        kernels::update(&mut self.0[..], written, u8::max);
        Ok(())
    }

    fn write(&mut self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.0[..]);
    }
}

/// By Ertl's estimator, which needs no table of biases. `words` is room to work in.
pub(crate) fn estimate_distinct(state: &[u8], words: &mut Vec<i64>) -> i64 {
    let [SKETCHED, registers @ ..] = state else {
        words.clear();
        words.extend(listed(state.get(1..).unwrap_or_default()));
        words.sort_unstable();
        words.dedup();
        return words.len() as i64;
    };
    let mut counts = [0_u32; RANK_BITS + 2];
    registers.iter().for_each(|&rank| counts[usize::from(rank)] += 1);
    let size = REGISTERS as f64;
    let filled = counts[1..].iter().rev().fold(0.0, |sum, &count| 0.5 * (sum + f64::from(count)));
    // What the empty registers stand for: x + x^2 + 2 x^4 + 4 x^8 + ..., where x is their share.
    let share = f64::from(counts[0]) / size;
    let terms =
        std::iter::successors(Some((share * share, 1.0)), |(power, weight)| Some((power * power, 2.0 * weight)));
    let empty = share + terms.take(32).map(|(power, weight)| power * weight).sum::<f64>();
    (size * size / (2.0 * std::f64::consts::LN_2 * (filled + size * empty))).round() as i64
}
