//! How far apart two texts are, in characters.

use dunnart_vector::DataType::{Float64, Int64, Text};
use dunnart_vector::{Code, Error, Ints, Result, Vector};

use super::Function;
use super::signature::{Signature, Signature::Overloads};
use crate::call::Call;
use crate::texts::text;

const DISTANCE: Signature = Overloads(&[(&[Text, Text], Int64)]);
const SIMILARITY: Signature = Overloads(&[(&[Text, Text], Float64)]);

/// Time grows with the product of the two lengths.
const MAX_PRODUCT: usize = 1 << 24;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("levenshtein", DISTANCE, levenshtein).aliases(&["editdist3"]).fallible(),
    Function::new("damerau_levenshtein", DISTANCE, |call| {
        distances(each_pair(call, |_, a, b| {
            Ok(if a.is_ascii() && b.is_ascii() {
                strsim::generic_damerau_levenshtein(a, b)
            } else {
                strsim::damerau_levenshtein(text(a), text(b))
            })
        }))
    })
    .fallible(),
    Function::new("hamming", DISTANCE, hamming).aliases(&["mismatches"]).fallible(),
    Function::new("jaccard", SIMILARITY, jaccard).fallible(),
    Function::new("jaro_similarity", SIMILARITY, |call| jaro(call, 0.0)).fallible(),
    Function::new("jaro_winkler_similarity", SIMILARITY, |call| jaro(call, 0.1)).fallible(),
];

fn each_pair<R>(call: &Call, mut measure: impl FnMut(usize, &[u8], &[u8]) -> Result<R>) -> Result<Vec<R>> {
    let (left, right) = (call.strings(0), call.strings(1));
    let results = left.iter().zip(right.iter()).enumerate().map(|(row, (a, b))| {
        if a.len() * b.len() > MAX_PRODUCT {
            let message = format!("{} takes texts whose lengths multiply to at most {MAX_PRODUCT}", call.name);
            return Err(Error::new(Code::LimitExceeded, message).with_hint("compare left(text, 4096) instead"));
        }
        measure(row, a, b)
    });
    results.collect()
}

fn distances(all: Result<Vec<usize>>) -> Result<Vector> {
    Ok(Ints::narrow(dunnart_kernels::map(&all?, |distance| distance as i64)).into())
}

/// For each ASCII character, a bit for each place where a text of at most 64 has it.
struct Places([u64; 128]);

impl Places {
    /// `None` unless both texts are ASCII, and the first is neither empty nor long.
    #[inline]
    fn with<R>(&mut self, short: &[u8], other: &[u8], measure: impl FnOnce(&Self) -> R) -> Option<R> {
        if !((1..=64).contains(&short.len()) && short.is_ascii() && other.is_ascii()) {
            return None;
        }
        short.iter().enumerate().for_each(|(at, byte)| self.0[usize::from(byte & 0x7f)] |= 1 << at);
        let result = measure(self);
        short.iter().for_each(|byte| self.0[usize::from(byte & 0x7f)] = 0);
        Some(result)
    }

    #[inline]
    fn of(&self, byte: u8) -> u64 {
        self.0[usize::from(byte & 0x7f)]
    }
}

/// Short texts go by Myers's method, which holds a column of the table of distances as its rises and falls.
fn levenshtein(call: &Call) -> Result<Vector> {
    let mut places = Places([0; 128]);
    distances(each_pair(call, |_, a, b| {
        let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        let by_bits = places.with(short, long, |places| {
            let (mut rises, mut falls) = (u64::MAX, 0);
            for &byte in long {
                let equal = places.of(byte);
                let unchanged = ((equal & rises).wrapping_add(rises) ^ rises) | equal | falls;
                let (up, down) = ((falls | !(unchanged | rises)) << 1 | 1, (unchanged & rises) << 1);
                (rises, falls) = (down | !(unchanged | up), up & unchanged);
            }
            let count = |bits: u64| (bits << (64 - short.len())).count_ones() as usize;
            long.len() + count(rises) - count(falls)
        });
        Ok(by_bits.unwrap_or_else(|| strsim::levenshtein(text(a), text(b))))
    }))
}

fn hamming(call: &Call) -> Result<Vector> {
    let (left, right) = (call.strings(0), call.strings(1));
    let each = left.iter().zip(right.iter()).enumerate().map(|(row, (a, b))| {
        let distance = match a.len() == b.len() && a.is_ascii() && b.is_ascii() {
            true => Some(a.iter().zip(b).filter(|(a, b)| a != b).count()),
            false => strsim::hamming(text(a), text(b)).ok(),
        };
        distance.filter(|_| !a.is_empty()).ok_or_else(|| call.invalid(row, "texts that are empty or of unequal length"))
    });
    distances(each.collect())
}

fn jaccard(call: &Call) -> Result<Vector> {
    // The ASCII characters as bits, and the others in order.
    let characters = |bytes: &[u8]| {
        let plain = bytes.iter().filter(|byte| byte.is_ascii()).fold(0_u128, |set, byte| set | 1 << byte);
        let mut wide = Vec::new();
        if !bytes.is_ascii() {
            wide.extend(text(bytes).chars().filter(|it| !it.is_ascii()));
            wide.sort_unstable();
            wide.dedup();
        }
        (plain, wide)
    };
    let (left, right) = (call.strings(0), call.strings(1));
    let each = left.iter().zip(right.iter()).enumerate().map(|(row, (a, b))| {
        if a.is_empty() || b.is_empty() {
            return Err(call.invalid(row, "empty text"));
        }
        let ((a, a_wide), (b, b_wide)) = (characters(a), characters(b));
        let wide = a_wide.iter().filter(|it| b_wide.binary_search(it).is_ok()).count();
        let all = (a | b).count_ones() as usize + a_wide.len() + b_wide.len() - wide;
        Ok(((a & b).count_ones() as usize + wide) as f64 / all as f64)
    });
    Ok(each.collect::<Result<Vec<_>>>()?.into())
}

/// Each of the first four characters that two similar texts share closes `bonus` of the gap.
fn jaro(call: &Call, bonus: f64) -> Result<Vector> {
    const SIMILAR: f64 = 0.7;
    let mut places = Places([0; 128]);
    let similarities = each_pair(call, |_, a, b| {
        let by_bits = (b.len() <= 64).then(|| places.with(a, b, |places| short_jaro(places, a.len(), b))).flatten();
        let plain = by_bits.unwrap_or_else(|| if a.is_empty() { 0.0 } else { strsim::jaro(text(b), text(a)) });
        let shared = || text(a).chars().zip(text(b).chars()).take(4).take_while(|(a, b)| a == b).count();
        Ok(if bonus > 0.0 && plain > SIMILAR { plain + shared() as f64 * bonus * (1.0 - plain) } else { plain })
    });
    Ok(similarities?.into())
}

fn short_jaro(places: &Places, length: usize, other: &[u8]) -> f64 {
    let reach = (length.max(other.len()) / 2).saturating_sub(1);
    let (mut matched, mut matched_in_other, mut window) = (0_u64, 0_u64, (2_u64 << reach) - 1);
    for (at, &byte) in other.iter().enumerate() {
        let free = places.of(byte) & window & !matched;
        matched |= free & free.wrapping_neg();
        matched_in_other |= u64::from(free != 0) << at;
        window = window << 1 | u64::from(at < reach);
    }
    let pairs = dunnart_kernels::ones(matched).zip(dunnart_kernels::ones(matched_in_other));
    let transposed = pairs.filter(|&(at, other_at)| places.of(other[other_at]) >> at & 1 == 0).count() / 2;
    match f64::from(matched.count_ones()) {
        0.0 => 0.0,
        common => (common / length as f64 + common / other.len() as f64 + (common - transposed as f64) / common) / 3.0,
    }
}
