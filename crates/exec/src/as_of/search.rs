//! Searches in sorted values: one for questions that come in order, and one for many that do not.

use std::hint::select_unpredictable;
use std::ops::Range;

use dunnart_kernels as kernels;

/// How many values past the hint are looked at together, without a branch.
const NEAR: usize = 8;

/// As `partition_point`. It is quickest when the answer is at most a few places past `hint`.
#[inline(always)]
pub fn count_before<T>(values: &[T], hint: usize, is_before: impl Fn(&T) -> bool) -> usize {
    if let Some(near) = values.get(hint.wrapping_sub(1)..).and_then(<[T]>::first_chunk::<NEAR>) {
        let count = near.iter().filter(|value| is_before(value)).count();
        if (1..NEAR).contains(&count) {
            return hint - 1 + count;
        }
    }
    search_from(values, hint, is_before)
}

/// Takes a few ever longer steps ahead, and then bisects what is left.
#[inline(never)]
fn search_from<T>(values: &[T], hint: usize, is_before: impl Fn(&T) -> bool) -> usize {
    if hint > 0 && !is_before(&values[hint - 1]) {
        return values.partition_point(is_before);
    }
    let ends_within = |step: &usize| values.get(hint + step).is_none_or(|value| !is_before(value));
    match [0, 32, 1024].into_iter().find(ends_within) {
        Some(step) => hint + values[hint..values.len().min(hint + step)].partition_point(is_before),
        // All bisections of the whole start at the same few values, which stay in the cache.
        None => values.partition_point(is_before),
    }
}

/// The `partition_point` in each of `spans` of `values`, as a place among all values. `is_before` is also told the
/// number of the span. All bisections take each step together, which keeps many cache misses in flight.
pub fn bisect_each<T>(values: &[T], mut spans: Vec<Range<u32>>, is_before: impl Fn(usize, &T) -> bool) -> Vec<u32> {
    let longest = spans.iter().map(ExactSizeIterator::len).max().unwrap_or(0);
    for _ in 0..usize::BITS - longest.leading_zeros() {
        for (at, span) in spans.iter_mut().enumerate() {
            let middle = span.start + (span.end - span.start) / 2;
            let goes_on = values.get(middle as usize).is_some_and(|value| is_before(at, value)) & (middle < span.end);
            *span = select_unpredictable(goes_on, middle + 1..span.end, span.start..middle);
        }
    }
    spans.into_iter().map(|span| span.start).collect()
}

/// Whether nearly all of `rows` lie just after the one before, so that searching from the last answer pays.
pub(super) fn are_close(rows: &[u32]) -> bool {
    const LONGEST_STEP: u32 = 128;
    let Some(later) = rows.get(1..) else { return true };
    let jumps = kernels::test_pairs(&rows[..later.len()], later, |before, row| row.wrapping_sub(before) > LONGEST_STEP);
    kernels::count_ones(&jumps) * 8 < rows.len()
}
