//! Finds the places whose `y` reaches a floor, without looking at long stretches of those whose does not.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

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
    pub(super) fn new(ys: Vec<i64>, slots: &[u32]) -> Self {
        let mut reach = ys.clone();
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

    #[inline]
    pub(super) fn reaches(&self, place: usize, floor: i64) -> bool {
        self.levels[0][place].load(Relaxed) >= floor
    }

    /// Steps back from `end` over places that fall short of `floor`, of which the last is one. It may overshoot the
    /// first place of their key.
    #[inline]
    pub(super) fn skip_back(&self, end: usize, floor: i64) -> usize {
        if self.reach[end - 1] < floor {
            return 0;
        }
        let aligned = (end.trailing_zeros() as usize / FANOUT_BITS).min(self.levels.len() - 1);
        let falls_short = |&level: &usize| self.levels[level][(end >> (level * FANOUT_BITS)) - 1].load(Relaxed) < floor;
        end - (1 << ((1..=aligned).take_while(falls_short).count() * FANOUT_BITS))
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
