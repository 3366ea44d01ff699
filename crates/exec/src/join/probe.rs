//! The side of a join that streams past the index.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};

use dunnart_expr::{Evaluator, Program};
use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Code, Error, Mask, Result};

use super::loops::Loops;
use super::pairs::{Pairing, Pairs, ProbeRows};
use super::spilled::Block;
use super::{Fate, Joiner, meet_fate};
use crate::key::{JoinIndex, JoinRows};
use crate::pipeline::Stage;
use crate::range_join::Candidates;

pub(super) struct Probe {
    joiner: Arc<Joiner>,
    predicate: Option<Evaluator>,
    current: Option<Current>,
}

/// The probe batch at hand.
struct Current {
    batch: Batch,
    search: Search,
    /// A bit for each row that has a match so far.
    matched: Vec<u64>,
}

/// Where the pairs of a probe batch come from.
enum Search {
    /// The join only asks whether a key is there.
    None,
    Keys(Pairing),
    Ranges(Candidates),
    Loops(Loops),
}

impl Current {
    /// Some more pairs that match, perhaps none.
    fn next_pairs(&mut self, joiner: &Joiner, predicate: Option<&mut Evaluator>) -> Result<Option<Pairs>> {
        let Joiner { shape, build, batch_rows, .. } = joiner;
        let settles = shape.first_match_settles_probe();
        let is_matched = |row: u32| self.matched[row as usize / 64] >> (row % 64) & 1 == 1;
        let mut pairs = match (&mut self.search, &build.rows_by_slot, &build.ranges) {
            (Search::Keys(pairing), Some(rows), _) => pairing.next(rows, *batch_rows, |row| settles && is_matched(row)),
            (Search::Ranges(candidates), _, Some(ranges)) => {
                let build_is_settled =
                    shape.first_match_settles_build().then_some(|row: u32| joiner.matched[row as usize].load(Relaxed));
                let pairs = candidates.next(ranges, *batch_rows, settles.then_some(is_matched), build_is_settled);
                pairs.map(|(probe, build)| Pairs { probe: ProbeRows::Listed(probe), build })
            }
            (Search::Loops(loops), ..) => return loops.next(joiner, &self.batch, predicate.expect("loops test one")),
            _ => None,
        };
        if let Some((pairs, predicate)) = pairs.as_mut().filter(|pairs| !pairs.build.is_empty()).zip(predicate) {
            let tested = joiner.side_by_side(&self.batch, pairs, &joiner.probe.tested, &build.columns.tested);
            pairs.retain(&predicate.select(&tested.columns, tested.rows)?);
        }
        Ok(pairs)
    }
}

impl Probe {
    pub(super) fn new(joiner: Arc<Joiner>) -> Self {
        Self { predicate: joiner.predicate.as_ref().map(Program::start), joiner, current: None }
    }

    /// The batch may be empty, so that a long search for a match still gives way and sees an abort.
    fn next(&mut self) -> Result<Option<Batch>> {
        let joiner = &*self.joiner;
        let Some(current) = &mut self.current else { return Ok(None) };
        let Some(pairs) = current.next_pairs(joiner, self.predicate.as_mut())? else {
            let Current { batch, matched, .. } = self.current.take().expect("it was just read");
            return joiner.rest_of_probe(&batch, Mask::from_words(matched, batch.rows));
        };
        joiner.note_matches(&pairs, &mut current.matched)?;
        if !joiner.shape.gives_pairs {
            return Ok(Some(Batch::new(Vec::new(), 0)));
        }
        if joiner.pads_in_place() {
            return Ok(self.current.take().map(|current| joiner.padded(&current.batch, &pairs)));
        }
        Ok(Some(joiner.side_by_side(&current.batch, &pairs, &joiner.probe.given, &joiner.build.columns.given)))
    }
}

impl Stage for Probe {
    fn push(&mut self, batch: Batch) -> Result<()> {
        let Joiner { build, probe, matched, .. } = &*self.joiner;
        let slots = build.index.slots(&batch.project(&probe.keys).columns, batch.rows);
        let found = JoinIndex::found(&slots);
        self.current = Some(if let Some(rows) = &build.rows_by_slot {
            let matched = vec![0; found.words().len()];
            let search = match &build.ranges {
                Some(ranges) => {
                    let places = rows.places(&kernels::compress(&slots, found.words()));
                    Search::Ranges(ranges.candidates(&batch.project(&probe.tested), found.positions(), &places))
                }
                None if Loops::suit(&self.joiner) => Search::Loops(Loops::default()),
                None => Search::Keys(Pairing::new(found, slots)),
            };
            Current { matched, search, batch }
        } else {
            if !matched.is_empty() {
                let flags = kernels::compress(&slots, found.words()).into_iter().map(|slot| &matched[slot as usize]);
                flags.for_each(raise);
            }
            Current { matched: found.words().to_vec(), search: Search::None, batch }
        });
        Ok(())
    }

    fn poll_next(&mut self, _: &mut Context<'_>) -> Poll<Result<Option<Batch>>> {
        Poll::Ready(self.next())
    }
}

impl Joiner {
    fn side_by_side(&self, probe: &Batch, pairs: &Pairs, probe_columns: &[usize], build_columns: &[usize]) -> Batch {
        let mut both = pairs.pick(probe, probe_columns);
        both.columns.extend(self.build.take(build_columns, &pairs.build));
        both
    }

    fn note_matches(&self, pairs: &Pairs, probes_matched: &mut [u64]) -> Result<()> {
        let mut again = false;
        match &pairs.probe {
            _ if self.shape.probe == Fate::Dropped => {}
            ProbeRows::Masked(rows) => probes_matched.copy_from_slice(rows.words()),
            ProbeRows::Listed(rows) => {
                for &row in rows {
                    let (word, bit) = (&mut probes_matched[row as usize / 64], 1 << (row % 64));
                    again |= *word & bit != 0;
                    *word |= bit;
                }
            }
        }
        if self.shape.build != Fate::Dropped {
            let flags = pairs.build.iter().map(|&row| &self.matched[row as usize]);
            match self.shape.single {
                true => flags.for_each(|flag| again |= flag.swap(true, Relaxed)),
                false => flags.for_each(raise),
            }
        }
        self.check_single(again)
    }

    /// `again` is whether some row has had a second match.
    fn check_single(&self, again: bool) -> Result<()> {
        if again && self.shape.single {
            let error = Error::new(Code::TooManyRows, "a subquery that is used as a value gave more than one row");
            return Err(error.with_hint("aggregate it, or add LIMIT 1"));
        }
        Ok(())
    }

    fn block(&self) -> Option<&Block> {
        self.part.as_ref()?.block.as_ref()
    }

    /// With at most one match each, the probe rows of an outer join can stay where they are.
    fn pads_in_place(&self) -> bool {
        self.shape.probe == Fate::KeepUnmatched
            && self.block().is_none()
            && self.build.rows_by_slot.as_ref().is_some_and(JoinRows::is_unique)
    }

    fn padded(&self, probe: &Batch, pairs: &Pairs) -> Batch {
        let ProbeRows::Masked(matched) = &pairs.probe else { unreachable!("unique keys give masked pairs") };
        let mut build_rows = vec![0; probe.rows];
        matched.positions().into_iter().zip(&pairs.build).for_each(|(at, &row)| build_rows[at as usize] = row);
        let mut both = probe.project(&self.probe.given);
        let columns = self.build.take(&self.build.columns.given, &build_rows);
        both.columns.extend(columns.into_iter().map(|column| column.and_valid(Some(matched.clone()))));
        both
    }

    /// What the rows of a probe batch give once all their pairs are known.
    fn rest_of_probe(&self, probe: &Batch, mut matched: Mask) -> Result<Option<Batch>> {
        if self.shape.probe == Fate::Dropped {
            return Ok(None);
        }
        if let Some(block) = self.block() {
            let earlier = block.exchange(probe, &matched);
            self.check_single(earlier.and(&matched).any())?;
            if !block.is_last {
                return Ok(None);
            }
            matched = matched.or(&earlier);
        }
        let has_null_key =
            || self.part.as_ref().map_or(self.build.keys[0].validity().is_some(), |part| part.has_null_key);
        let known = match self.shape.null_aware && (self.build.rows > 0 || self.part.is_some()) {
            true if has_null_key() => Some(matched.clone()),
            true => probe.columns[self.probe.keys[0]].validity().cloned(),
            false => None,
        };
        let mut rest = meet_fate(self.shape.probe, probe.project(&self.probe.given), matched, known);
        rest.columns.extend(self.build.columns.nulls(rest.rows));
        Ok(Some(rest))
    }
}

/// Reading first keeps workers from fighting over the cache lines of flags that are already up.
fn raise(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}
