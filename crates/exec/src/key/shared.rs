//! Buffers that the tasks of a parallel build fill together.

use std::ops::{Add, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};

use dunnart_kernels::Assembly;
use dunnart_vector::Result;

use crate::execution::{Scope, ranges};

/// How many words one task writes.
const PART_WORDS: usize = 1 << 16;

/// A buffer of `len` values, of which `values` gives those in each range of [`PART_WORDS`].
pub(crate) async fn tabulate<T: Send + 'static, I: Iterator<Item = T>>(
    scope: &Scope,
    len: usize,
    values: impl Fn(Range<usize>) -> I + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let assembly = Arc::new(Assembly::new(len, PART_WORDS));
    let shared = Arc::clone(&assembly);
    let write = move |part| {
        shared.write(part, values(shared.range(part)));
        Ok(())
    };
    scope.map((0..assembly.parts()).collect(), write).await?;
    Ok(Arc::into_inner(assembly).expect("the tasks have ended").finish())
}

/// For each of `len` counts, which `counts` gives a range at a time, the sum of those before it.
pub(crate) async fn running_totals<T: Copy + Default + Add<Output = T> + Send + Sync + 'static>(
    scope: &Scope,
    len: usize,
    counts: impl Fn(Range<usize>) -> Vec<T> + Send + Sync + 'static,
) -> Result<Vec<T>> {
    let counts = Arc::new(counts);
    let summed = Arc::clone(&counts);
    let sum = move |range| Ok(summed(range).into_iter().fold(T::default(), T::add));
    let earlier = ranges(len, PART_WORDS).filter(|range| range.end < len).collect();
    let mut before_part = vec![T::default()];
    scope
        .map(earlier, sum)
        .await?
        .into_iter()
        .for_each(|sum| before_part.push(before_part[before_part.len() - 1] + sum));
    let totals = move |range: Range<usize>| {
        let mut total = before_part[range.start / PART_WORDS];
        counts(range).into_iter().map(move |count| {
            let before = total;
            total = total + count;
            before
        })
    };
    tabulate(scope, len, totals).await
}

/// A word that has an atomic form.
pub(crate) trait Word: Copy + Send + Sync + 'static {
    type Atomic: From<Self> + Send + Sync + 'static;

    fn settle(atomic: Self::Atomic) -> Self;
}

impl Word for u32 {
    type Atomic = AtomicU32;

    fn settle(atomic: AtomicU32) -> u32 {
        atomic.into_inner()
    }
}

impl Word for u64 {
    type Atomic = AtomicU64;

    fn settle(atomic: AtomicU64) -> u64 {
        atomic.into_inner()
    }
}

/// `len` copies of `word`, which any task may change.
pub(crate) async fn shared<W: Word>(scope: &Scope, len: usize, word: W) -> Result<Arc<Vec<W::Atomic>>> {
    tabulate(scope, len, move |range| range.map(move |_| word.into())).await.map(Arc::new)
}

/// The same words, once the tasks have ended. Nothing is copied.
pub(crate) fn settled<W: Word>(words: Arc<Vec<W::Atomic>>) -> Vec<W> {
    Arc::into_inner(words).expect("the tasks have ended").into_iter().map(W::settle).collect()
}
