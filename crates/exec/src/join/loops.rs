//! Joins with no key and no index. Each probe row is held constant while the predicate runs over the build side's
//! columns where they lie, so only the pairs that match are ever made.

use dunnart_expr::Evaluator;
use dunnart_vector::{Batch, Result, Vector};

use super::Joiner;
use super::pairs::{Pairs, ProbeRows};

/// So many batches of pairs are tested between two looks for an abort.
const BATCHES_PER_TURN: usize = 32;

/// The next pair of one probe batch to be tested.
#[derive(Default)]
pub(super) struct Loops {
    probe_row: usize,
    build_row: usize,
}

impl Loops {
    /// With fewer build rows, starting the predicate for each probe row would cost more than making the pairs.
    pub(super) fn suit(joiner: &Joiner) -> bool {
        joiner.probe.keys.is_empty() && joiner.predicate.is_some() && joiner.build.rows > 1 + joiner.batch_rows / 16
    }

    /// Some more pairs that match, perhaps none.
    pub(super) fn next(&mut self, joiner: &Joiner, probe: &Batch, predicate: &mut Evaluator) -> Result<Option<Pairs>> {
        if self.probe_row == probe.rows {
            return Ok(None);
        }
        let (build, most) = (&joiner.build, joiner.batch_rows);
        let (mut probe_rows, mut build_rows, mut tested) = (Vec::new(), Vec::new(), 0);
        while self.probe_row < probe.rows && build_rows.len() < most && tested < most * BATCHES_PER_TURN {
            let rows = self.build_row..build.rows.min(self.build_row + most);
            let own = joiner.probe.tested.iter().map(|&at| probe.columns[at].repeat(self.probe_row, rows.len()));
            let columns: Vec<Vector> =
                own.chain(build.columns.tested.iter().map(|&at| build.values[at].slice(rows.clone()))).collect();
            let matches = predicate.select(&columns, rows.len())?.positions();
            build_rows.extend(matches.iter().map(|at| at + rows.start as u32));
            probe_rows.resize(build_rows.len(), self.probe_row as u32);
            tested += rows.len();
            let is_done = rows.end == build.rows || joiner.shape.first_match_settles_probe() && !matches.is_empty();
            (self.probe_row, self.build_row) =
                if is_done { (self.probe_row + 1, 0) } else { (self.probe_row, rows.end) };
        }
        Ok(Some(Pairs { probe: ProbeRows::Listed(probe_rows), build: build_rows }))
    }
}
