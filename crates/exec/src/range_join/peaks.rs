//! Finds the places whose `y` reaches a floor, without looking at long stretches of those whose does not.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use dunnart_kernels as kernels;

const FANOUT_BITS: usize = 3;
const FANOUT: usize = 1 << FANOUT_BITS;

pub(super) struct Peaks {
    /// The `y` of each place, and above those the greatest of each full block in the level below.
    levels: Vec<Vec<AtomicI64>>,
    /// The greatest `y` up to each place, among those of its key.
    reach: Vec<i64>,
}

impl Peaks {
    /// `slots` has the key of each place.
    pub(super) fn new(mut ys: Vec<i64>, slots: &[u32]) -> Self {
        let mut reach = ys.clone();
        ys.resize(ys.len().next_multiple_of(FANOUT), i64::MIN);
        (1..reach.len())
            .filter(|&at| slots[at] == slots[at - 1])
            .for_each(|at| reach[at] = reach[at].max(reach[at - 1]));
        let above = |below: &Vec<AtomicI64>| {
            (below.len() >= FANOUT)
                .then(|| below.as_chunks::<FANOUT>().0.iter().map(|block| greatest(block).into()).collect())
        };
        Self {
            levels: std::iter::successors(Some(ys.into_iter().map(AtomicI64::new).collect()), above).collect(),
            reach,
        }
    }

    /// Takes some places off the end of `places`, which are all of one key, and gives those that reach `floor`.
    #[inline]
    pub(super) fn step_back(&self, places: &mut Range<usize>, floor: i64) -> impl Iterator<Item = usize> + use<> {
        let Range { start, end } = *places;
        let aligned = (end.trailing_zeros() as usize / FANOUT_BITS).min(self.levels.len() - 1);
        let falls_short = |&level: &usize| self.levels[level][(end >> (level * FANOUT_BITS)) - 1].load(Relaxed) < floor;
        let (first, found) = match (1..=aligned).take_while(falls_short).count() {
            0 => {
                let first = (end - 1) / FANOUT * FANOUT;
                let block = self.levels[0][first..first + FANOUT].iter().enumerate();
                let found = block.fold(0, |found, (at, y)| found | u64::from(y.load(Relaxed) >= floor) << at);
                (first, found & !(u64::MAX << (end - first)) & u64::MAX << start.saturating_sub(first))
            }
            level => (end - (1 << (level * FANOUT_BITS)), 0),
        };
        places.end = if first > start && self.reach[first - 1] >= floor { first } else { start };
        kernels::ones(found).map(move |at| first + at)
    }

    /// A search that ends at `place` will soon begin.
    #[inline]
    pub(super) fn prefetch(&self, place: usize) {
        kernels::prefetch(&self.levels[0], place);
        kernels::prefetch(&self.reach, place.saturating_sub(FANOUT));
    }

    /// The place reaches no floor from now on. Values only fall, so a race can only leave a block's too high.
    pub(super) fn retire(&self, mut place: usize) {
        self.levels[0][place].store(i64::MIN, Relaxed);
        for pair in self.levels.windows(2) {
            place /= FANOUT;
            let Some(peak) = pair[1].get(place) else { return };
            let lowered = greatest(&pair[0][place * FANOUT..][..FANOUT]);
            if peak.fetch_min(lowered, Relaxed) <= lowered {
                return;
            }
        }
    }
}

fn greatest(block: &[AtomicI64]) -> i64 {
    block.iter().map(|y| y.load(Relaxed)).fold(i64::MIN, i64::max)
}
