//! A set of integer keys from a modest range, at a bit each.

use std::ops::Range;
use std::sync::Arc;

use dunnart_kernels::{self as kernels, BITMAP_PADDING};
use dunnart_vector::{Bounds, Reservation, Result};

use super::NONE;
use super::dealt::Dealt;
use super::shared::running_totals;
use crate::execution::Scope;

pub(super) struct Bitmap {
    /// Bit `n` stands for the key at distance `n` from the least. Zeros follow, as probes need.
    pub(super) words: Vec<u32>,
    pub(super) len: usize,
    pub(super) _memory: Reservation,
}

impl Bitmap {
    /// The greatest distance that a bitmap covers.
    const MOST_SPAN: u64 = 1 << 30;

    /// The same, as far as the budget has room for a bitmap and its ranks.
    pub(super) fn most_span(scope: &Scope) -> u64 {
        (scope.budget().share(0) as u64).min(Self::MOST_SPAN)
    }

    /// Sets the bits that `distances` gives for each range of `rows`.
    pub(super) async fn build(
        scope: &Scope,
        span: u64,
        rows: usize,
        distances: impl Fn(Range<usize>) -> Vec<u64> + Send + Sync + 'static,
    ) -> Result<(Self, Arc<Dealt>)> {
        let word_count = span as usize / 32 + 1 + BITMAP_PADDING;
        let memory = scope.budget().reserve("a join's index", word_count * 4)?;
        let locate = |distances: &[u64]| kernels::map(distances, |distance| (distance / 32) as u32);
        let dealt = Dealt::new(scope, (rows, distances), (word_count, locate)).await?;
        let set = |words: &mut [u32], first: usize, distances: &[u64]| {
            let set_bit = |&distance: &u64| {
                let (word, bit) = (&mut words[distance as usize / 32 - first], 1 << (distance % 32));
                usize::from(std::mem::replace(word, *word | bit) & bit == 0)
            };
            distances.iter().map(set_bit).sum()
        };
        let (words, len) = dealt.mark(scope, set).await?;
        Ok((Self { words, len, _memory: memory }, dealt))
    }

    /// Whether any bit is set in the words that cover these distances.
    pub(super) fn may_have_any(&self, distances: Bounds) -> bool {
        let words = &self.words[distances.min as usize / 32..=distances.max as usize / 32];
        words.chunks(64).any(|words| words.iter().fold(0, |all, word| all | word) != 0)
    }

    /// For each word, how many bits are set before it.
    pub(super) async fn ranks(self: &Arc<Self>, scope: &Scope) -> Result<Vec<u32>> {
        let bitmap = Arc::clone(self);
        running_totals(scope, self.words.len(), move |range| kernels::map(&bitmap.words[range], u32::count_ones)).await
    }

    /// The position of each key among the keys of the set, or `NONE`.
    pub(super) fn rank_each(&self, ranks: &[u32], distances: &[u64]) -> Vec<u32> {
        let words = &self.words[..];
        let (ranks, last) = (&ranks[..words.len()], words.len() - 1);
        kernels::map(distances, move |distance| {
            let at = ((distance / 32) as usize).min(last);
            let up_to_key = words[at] << (31 - distance % 32);
            std::hint::select_unpredictable(
                up_to_key >> 31 == 1,
                (ranks[at] + up_to_key.count_ones()).wrapping_sub(1),
                NONE,
            )
        })
    }
}
