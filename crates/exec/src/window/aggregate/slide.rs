//! Aggregates that follow a frame as it moves, taking in the rows that enter it and letting go of those that leave.

use std::ops::Range;
use std::sync::Arc;

use dunnart_expr::Quantiles;
use dunnart_kernels as kernels;
use dunnart_vector::{Ints, Mask, Reservation, Result, Vector};

use super::ranks::Ranks;
use super::totals::counts_as_column;
use super::{Primitive, Reducer};
use crate::execution::Scope;
use crate::window::frames::Frames;

/// `firsts` has for each row the first with its value.
pub(super) fn count_distinct(values: &Vector, firsts: Arc<[u32]>) -> Primitive {
    let validity = values.validity().cloned();
    let start = move || {
        let mut slider = Slider::new(validity.clone(), Some(Arc::clone(&firsts)));
        Box::new(move |frames: &Frames| {
            let counts: Vec<u32> = (0..frames.len()).map(|frame| slider.move_to(frames, frame, |_, _| {})).collect();
            Ok(counts_as_column(&counts))
        }) as Reducer
    };
    Primitive::sliding(start)
}

/// For exact numbers whose sum cannot overflow.
pub(super) fn sum_distinct(values: &Vector, firsts: Arc<[u32]>) -> Primitive {
    let (ints, validity) = (values.ints(), values.validity().cloned());
    Primitive::sliding(move || {
        let (ints, mut slider, mut sum) = (ints.clone(), Slider::new(validity.clone(), Some(Arc::clone(&firsts))), 0);
        Box::new(move |frames: &Frames| {
            let next = |frame| {
                let count = slider
                    .move_to(frames, frame, |row, enters| sum += if enters { ints.get(row) } else { -ints.get(row) });
                (count, sum)
            };
            let (counts, sums): (Vec<u32>, Vec<i128>) = (0..frames.len()).map(next).unzip();
            Ok(Vector::from(Ints::narrow(sums)).and_valid(Some(Mask::test(&counts, |count| count > 0))))
        })
    })
}

/// `keys` order as the values do. With `firsts`, a value counts once.
pub(super) async fn quantiles(
    scope: &Scope,
    quantiles: Quantiles,
    (values, keys): (Vector, Vector),
    firsts: Option<Arc<[u32]>>,
    memory: &mut Reservation,
) -> Result<Primitive> {
    let shared = Arc::new((quantiles, Ranks::new(scope, keys, memory).await?, values));
    let start = move || {
        let shared = Arc::clone(&shared);
        let (mut slider, mut set) =
            (Slider::new(shared.2.validity().cloned(), firsts.clone()), RankSet::new(shared.2.len()));
        Box::new(move |frames: &Frames| {
            let (quantiles, ranks, values) = &*shared;
            let (mut counts, mut chosen) = (Vec::with_capacity(frames.len()), Vec::new());
            let (slider, set, own_counts, own_chosen) = (&mut slider, &mut set, &mut counts, &mut chosen);
            kernels::simd! {
                let mut wanted = Vec::new();
                for frame in 0..frames.len() {
                    let count = slider.move_to(frames, frame, #[inline(always)] |row, enters| set.change(ranks.of_rows[row], enters));
                    if own_counts.last() != Some(&count) {
                        wanted.clear();
                        if count > 0 {
                            quantiles.ranks(count as usize, &mut wanted);
                        }
                    }
                    let mut last = (u32::MAX, 0);
                    for &nth in &wanted {
                        last = if nth == last.0 { last } else { (nth, set.select(nth)) };
                        own_chosen.push(last.1);
                    }
                    own_counts.push(count);
                }
            }
            quantiles.finish(&counts, &values.take(&kernels::gather(&ranks.rows, &chosen)))
        }) as Reducer
    };
    Ok(Primitive::sliding(start))
}

pub(super) struct Slider {
    pieces: [Range<usize>; 3],
    validity: Option<Mask>,
    /// If a value counts once: the first row with each row's value, and for those, how often the frame has it.
    distinct: Option<(Arc<[u32]>, Vec<u32>)>,
    count: u32,
}

impl Slider {
    pub(super) fn new(validity: Option<Mask>, firsts: Option<Arc<[u32]>>) -> Self {
        let distinct = firsts.map(|firsts| (Arc::clone(&firsts), vec![0; firsts.len()]));
        Self { pieces: Default::default(), validity, distinct, count: 0 }
    }

    /// Tells `change` of each row that leaves, and then of each that enters. Gives how many values the frame has.
    #[inline(always)]
    pub(super) fn move_to(&mut self, frames: &Frames, frame: usize, mut change: impl FnMut(usize, bool)) -> u32 {
        for enters in [false, true] {
            for (at, new) in frames.get(frame).enumerate() {
                let old = self.pieces[at].clone();
                let (own, other) = if enters { (new.clone(), old) } else { (old, new.clone()) };
                for rows in [own.start..own.end.min(other.start), own.start.max(other.end)..own.end] {
                    for row in rows {
                        self.note(row, enters, &mut change);
                    }
                }
                if enters {
                    self.pieces[at] = new;
                }
            }
        }
        self.count
    }

    #[inline(always)]
    fn note(&mut self, mut row: usize, enters: bool, change: &mut impl FnMut(usize, bool)) {
        if self.validity.as_ref().is_some_and(|valid| !valid.get(row)) {
            return;
        }
        let (step, mut counts) = (if enters { 1 } else { -1 }, true);
        if let Some((firsts, repeats)) = &mut self.distinct {
            row = firsts[row] as usize;
            repeats[row] = repeats[row].wrapping_add_signed(step);
            counts = repeats[row] == u32::from(enters);
        }
        self.count = self.count.wrapping_add_signed(step * i32::from(counts));
        if counts {
            change(row, enters);
        }
    }
}

const FANOUT: usize = 16;

/// A set of ranks in which the `n`th least is quick to find.
struct RankSet {
    words: Vec<u64>,
    /// From the lowest up. Each node has, for each of its children, how many ranks lie in those before it.
    levels: Vec<Vec<[u32; FANOUT]>>,
}

impl RankSet {
    fn new(len: usize) -> Self {
        let words = len.div_ceil(64);
        let sizes = std::iter::successors(Some(words), |&size| (size > 1).then(|| size.div_ceil(FANOUT))).skip(1);
        Self { words: vec![0; words], levels: sizes.map(|size| vec![[0; FANOUT]; size]).collect() }
    }

    #[inline(always)]
    fn change(&mut self, rank: u32, enters: bool) {
        let (mut at, step) = (rank as usize / 64, if enters { 1 } else { u32::MAX });
        self.words[at] ^= 1 << (rank % 64);
        for level in &mut self.levels {
            let (node, child) = (&mut level[at / FANOUT], (at % FANOUT) as i32);
            *node = std::array::from_fn(|other| node[other].wrapping_add(if other as i32 > child { step } else { 0 }));
            at /= FANOUT;
        }
    }

    /// The rank that has `skipped` before it.
    #[inline(always)]
    fn select(&self, mut skipped: u32) -> u32 {
        let mut at = 0;
        for level in self.levels.iter().rev() {
            let node = &level[at];
            let child = node.iter().map(|&before| u32::from(before <= skipped)).sum::<u32>() as usize - 1;
            (at, skipped) = (at * FANOUT + child, skipped - node[child]);
        }
        at as u32 * 64 + (0..skipped).fold(self.words[at], |word, _| word & (word - 1)).trailing_zeros()
    }
}
