//! Searches many strings at once, by one pass over the buffer that they share.

use crate::equal::equal_plain;
#[cfg(target_arch = "x86_64")]
use crate::equal::{equal_avx2, equal_avx512};
use crate::{Level, avx2, avx512, level, ones, positions, test, word_at};

/// A bit for each place where `needle` could start, set if its first, middle and last bytes are there. Three bytes
/// leave few false candidates, even in text of few letters.
fn candidates(haystack: &[u8], needle: &[u8]) -> Vec<u64> {
    let places = haystack.len().saturating_sub(needle.len() - 1);
    if places == 0 {
        return Vec::new();
    }
    let probes = [0, needle.len() / 2, needle.len() - 1].map(|at| (&haystack[at..at + places], needle[at]));
    let mut words = vec![0; places.div_ceil(64)];
    let blocks = probes.map(|(bytes, wanted)| (bytes.as_chunks::<64>().0, wanted));
    match level() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx512 => unsafe { candidates_avx512(&mut words, blocks) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` returns only levels whose features were detected.
        Level::Avx2 => unsafe { candidates_avx2(&mut words, blocks) },
        _ => each_block(&mut words, blocks, equal_plain),
    }
    for place in places / 64 * 64..places {
        words[place / 64] |= u64::from(probes.iter().all(|(bytes, wanted)| bytes[place] == *wanted)) << (place % 64);
    }
    words
}

/// Blocks of the haystack from some offset on, and the byte that the needle has at that offset.
type Probe<'a> = (&'a [[u8; 64]], u8);

#[inline(always)]
fn each_block(words: &mut [u64], [first, middle, last]: [Probe; 3], equal: impl Fn(&[u8; 64], u8) -> u64) {
    for (((word, a), b), c) in words.iter_mut().zip(first.0).zip(middle.0).zip(last.0) {
        *word = equal(a, first.1) & equal(b, middle.1) & equal(c, last.1);
    }
}

avx512! {
    fn candidates_avx512(words: &mut [u64], probes: [Probe; 3]) {
        each_block(words, probes, |block, wanted| equal_avx512(block, wanted));
    }
}

avx2! {
    fn candidates_avx2(words: &mut [u64], probes: [Probe; 3]) {
        each_block(words, probes, |block, wanted| equal_avx2(block, wanted));
    }
}

/// A bit for each string: whether it holds all `needles`, one after another.
///
/// The strings are the spans `starts[i]..ends[i]` of `bytes`, which must ascend without overlapping. Each candidate is
/// compared in full, so needles should be short.
///
/// # Panics
/// If there is no needle, or one is empty.
pub fn test_containing(bytes: &[u8], starts: &[u32], ends: &[u32], needles: &[&[u8]]) -> Vec<u64> {
    /// The bytes of so many rows stay in the cache from one needle to the next.
    const STRETCH: usize = 512;
    let mut words = vec![0; starts.len().div_ceil(64)];
    for ((starts, ends), words) in starts.chunks(STRETCH).zip(ends.chunks(STRETCH)).zip(words.chunks_mut(STRETCH / 64))
    {
        let base = starts[0] as usize;
        let haystack = &bytes[base..ends[ends.len() - 1] as usize];
        let mut matches = first_matches(haystack, starts, ends, needles[0]);
        for needle in &needles[1..] {
            let candidates = candidates(haystack, needle);
            matches.retain_mut(|(row, after)| {
                let found = next_match(&haystack[..ends[*row] as usize - base], &candidates, *after, needle);
                found.map(|place| *after = place + needle.len()).is_some()
            });
        }
        matches.iter().for_each(|(row, _)| words[row / 64] |= 1 << (row % 64));
    }
    words
}

/// The rows that hold `needle`, each with where in the haystack its earliest match ends.
fn first_matches(haystack: &[u8], starts: &[u32], ends: &[u32], needle: &[u8]) -> Vec<(usize, usize)> {
    /// Rows are skipped this many at a time, and then counted without a branch on each.
    const STEP: usize = 32;
    let candidates = candidates(haystack, needle);
    let occupied = positions(&test(&candidates, |word| word != 0));
    let (steps, rest) = ends.as_chunks::<STEP>();
    let (mut matches, mut step) = (Vec::<(usize, usize)>::with_capacity(2 * occupied.len()), 0);
    for word in occupied {
        for place in ones(candidates[word as usize]).map(|lane| 64 * word + lane as u32) {
            let start = starts[0] + place;
            while steps.get(step).is_some_and(|ends| ends[STEP - 1] <= start) {
                step += 1;
            }
            let row = STEP * step
                + match steps.get(step) {
                    Some(ends) => ends.iter().map(|&end| u32::from(end <= start)).sum::<u32>() as usize,
                    None => rest.partition_point(|&end| end <= start),
                };
            let is_within = starts[row] <= start && start + needle.len() as u32 <= ends[row];
            let is_first = matches.last().is_none_or(|last| last.0 != row);
            if is_within && is_first && haystack[place as usize..].starts_with(needle) {
                matches.push((row, place as usize + needle.len()));
            }
        }
    }
    matches
}

/// The places in a haystack where a short needle could start. After one pass to find them, a search of any part of
/// the haystack costs a few instructions.
pub struct Occurrences<'a> {
    haystack: &'a [u8],
    needle: &'a [u8],
    candidates: Vec<u64>,
}

impl<'a> Occurrences<'a> {
    /// Each candidate is compared in full, so a needle should be no longer.
    pub const LONGEST: usize = 32;

    /// # Panics
    /// If the needle is empty.
    pub fn new(haystack: &'a [u8], needle: &'a [u8]) -> Self {
        Self { haystack, needle, candidates: candidates(haystack, needle) }
    }

    /// Where the first occurrence starts that lies wholly within `range`.
    #[inline(always)]
    pub fn first_in(&self, range: std::ops::Range<usize>) -> Option<usize> {
        let (mut from, last) = (range.start, range.end.checked_sub(self.needle.len())?);
        while from <= last {
            let window = word_at(&self.candidates, from);
            from += window.trailing_zeros() as usize;
            if window != 0 {
                // A candidate for up to three bytes has had them all compared.
                if from <= last && (self.needle.len() <= 3 || self.haystack[from..].starts_with(self.needle)) {
                    return Some(from);
                }
                from += 1;
            }
        }
        None
    }
}

/// Where `needle` next starts, at `from` or later.
#[inline]
fn next_match(haystack: &[u8], candidates: &[u64], from: usize, needle: &[u8]) -> Option<usize> {
    (from..haystack.len()).step_by(64).find_map(|start| {
        let window = word_at(candidates, start) & u64::MAX >> (64 - (haystack.len() - start).min(64));
        ones(window).map(|lane| start + lane).find(|&place| haystack[place..].starts_with(needle))
    })
}
