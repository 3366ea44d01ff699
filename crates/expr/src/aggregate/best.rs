//! The row of each group that ranks first, or the first few.

use dunnart_kernels as kernels;
use dunnart_vector::{DataType, Mask, Result, Vector};

use super::collect::{Buckets, unnested};
use super::ranking::{RankedRows, Ranking};
use super::{Accumulator, Grouping, argument, joined};

/// How many rows that have lost may be kept, beyond a few for each that has not, before they are cleared out.
const SLACK: usize = 1 << 12;

#[derive(Clone, Copy)]
struct Holder {
    lead: u128,
    chunk: u32,
    row: u32,
}

const VACANT: Holder = Holder { lead: u128::MAX, chunk: u32::MAX, row: 0 };

/// Most rows lose to the lead of their group's best, and only those that win a batch are copied.
pub(super) struct Best {
    ranking: Ranking,
    holders: Vec<Holder>,
    /// The winners of each batch.
    chunks: Vec<(Vector, RankedRows)>,
    kept_rows: usize,
    kept_bytes: usize,
    ty: DataType,
}

impl Best {
    pub fn new(ranking: Ranking, ty: DataType) -> Self {
        Self { ranking, holders: Vec::new(), chunks: Vec::new(), kept_rows: 0, kept_bytes: 0, ty }
    }

    fn keep(&mut self, winners: Vector) {
        self.kept_rows += winners.len();
        // Settling a tie may make a copy of the keys.
        self.kept_bytes += winners.bytes() + 8 * self.ranking.0.len() * winners.len();
        let ranked = self.ranking.of(&winners, &self.ty);
        self.chunks.push((winners, ranked));
    }

    /// The best row of each group, in place of the chunks.
    fn take_winners(&mut self) -> Result<Vector> {
        let chunks: Vec<Vector> = self.chunks.drain(..).map(|(rows, _)| rows).collect();
        (self.kept_rows, self.kept_bytes) = (0, 0);
        if chunks.is_empty() {
            return Ok(Vector::nulls(&self.ty, self.holders.len()));
        }
        let mut starts: Vec<u32> = chunks.iter().map(|rows| rows.len() as u32).collect();
        kernels::running_totals(&mut starts);
        let position = |holder: &Holder| starts.get(holder.chunk as usize).map_or(0, |start| start + holder.row);
        let positions: Vec<u32> = self.holders.iter().map(position).collect();
        let has_row = Mask::from_fn(positions.len(), |group| self.holders[group].chunk != VACANT.chunk);
        Ok(joined(&chunks, &self.ty)?.take(&positions).and_valid(Some(has_row)))
    }

    /// Takes in all the rows that are not null.
    fn offer(&mut self, grouping: &Grouping, arg: &Vector, ranked: &RankedRows) -> Result<()> {
        let (leads, current, mut changed) = (ranked.leads(), self.chunks.len() as u32, Vec::new());
        let (holders, chunks) = (self.holders.as_mut_slice(), &self.chunks);
        grouping.for_each(arg.validity(), |row, group| {
            grouping.prefetch(row, holders);
            let (lead, holder) = (leads[row], &mut holders[group]);
            let wins_tie = || {
                let rivals = chunks.get(holder.chunk as usize).map_or(ranked, |(_, rivals)| rivals);
                ranked.compare(row, rivals, holder.row as usize).is_lt()
            };
            if lead <= holder.lead && (lead < holder.lead || wins_tie()) {
                if holder.chunk != current {
                    changed.push(group as u32);
                }
                *holder = Holder { lead, chunk: current, row: row as u32 };
            }
        });
        if !changed.is_empty() {
            let renumber = |(&group, at): (&u32, u32)| std::mem::replace(&mut holders[group as usize].row, at);
            let rows: Vec<u32> = changed.iter().zip(0..).map(renumber).collect();
            self.keep(arg.take(&rows).detached()?);
        }
        Ok(())
    }
}

impl Accumulator for Best {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        self.holders.resize(groups, VACANT);
        let ranked = self.ranking.of(arg, &self.ty);
        // Where rows come in order or in its reverse, only one at either end of a group can win.
        let is_monotonic = |keys: &[i64]| kernels::ascends_strictly(keys) || keys.is_sorted_by(|a, b| a > b);
        if grouping.has_masks() && ranked.whole_keys().is_some_and(|keys| is_monotonic(&keys)) {
            let (mut rows, mut slots) = (Vec::new(), Vec::new());
            grouping.for_each_mask(arg.validity(), |group, own| {
                let last_word = own.words().iter().rposition(|&word| word != 0);
                let last = last_word.map(|at| 64 * at + own.words()[at].ilog2() as usize);
                rows.extend(own.ones().next().into_iter().chain(last).map(|row| row as u32));
                slots.resize(rows.len(), group as u32);
            });
            let ends = arg.take(&rows);
            self.offer(&Grouping::Slots(&slots), &ends, &self.ranking.of(&ends, &self.ty))?;
        } else {
            self.offer(grouping, arg, &ranked)?;
        }
        if self.kept_rows > 3 * groups + SLACK || self.chunks.len() > groups / 16 + 64 {
            let winners = self.take_winners()?.detached()?;
            let held = self.holders.iter_mut().zip(0..).filter(|(holder, _)| holder.chunk != VACANT.chunk);
            held.for_each(|(holder, group)| (holder.chunk, holder.row) = (0, group));
            self.keep(winners);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.holders.resize(groups, VACANT);
        self.take_winners()
    }

    fn bytes(&self) -> usize {
        size_of::<Holder>() * self.holders.capacity() + self.kept_bytes
    }
}

/// Collects the rows that could be among the first few, and now and then drops those that are not.
pub(super) struct Top {
    ranking: Ranking,
    limit: usize,
    merges: bool,
    candidates: Buckets,
    /// How many rows were left the last time.
    survivors: usize,
    /// For each group, a lead beyond which no row has a chance.
    bars: Vec<u128>,
    row_type: DataType,
}

impl Top {
    pub fn new(ranking: Ranking, limit: usize, ty: &DataType, merges: bool) -> Self {
        let row_type = ty.element().expect("the result is a list");
        let candidates = Buckets::new(row_type.clone());
        Self { ranking, limit, merges, candidates, survivors: 0, bars: Vec::new(), row_type }
    }

    fn take_first(&mut self, groups: usize) -> Result<Vector> {
        let (spans, rows) = self.candidates.take(groups)?;
        if spans.iter().all(|span| span.len() <= self.limit) {
            return Ok(Vector::list(spans, rows));
        }
        let ranked = self.ranking.of(&rows, &self.row_type);
        let (spans, first) = ranked.arrange(&spans, self.limit)?;
        let rows = rows.take(&first);
        let leads = self.ranking.of(&rows, &self.row_type).leads();
        let full = self.bars.iter_mut().zip(spans.iter()).filter(|(_, span)| span.len() == self.limit);
        full.for_each(|(bar, span)| *bar = leads[span.end - 1]);
        Ok(Vector::list(spans, rows))
    }
}

impl Accumulator for Top {
    fn update(&mut self, grouping: &Grouping, groups: usize, arg: Option<&Vector>) -> Result<()> {
        let arg = argument(arg)?;
        self.bars.resize(groups, u128::MAX);
        if self.merges {
            let (rows, owners) = unnested(grouping, arg)?;
            self.candidates.add(&rows, &owners)?;
        } else {
            let (leads, owners) = (self.ranking.of(arg, &self.row_type).leads(), grouping.slots());
            let has_chance = Mask::from_fn(leads.len(), |row| leads[row] <= self.bars[owners[row] as usize]);
            let has_chance = arg.validity().map_or_else(|| has_chance.clone(), |valid| valid.and(&has_chance));
            self.candidates.add(&arg.filter(&has_chance), &kernels::compress(&owners, has_chance.words()))?;
        }
        if self.candidates.len() > 2 * self.survivors.max(groups) + SLACK {
            let all: Vec<u32> = (0..groups as u32).collect();
            let (rows, owners) = unnested(&Grouping::Slots(&all), &self.take_first(groups)?)?;
            self.candidates.add(&rows, &owners)?;
            self.survivors = rows.len();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Vector> {
        self.take_first(groups)
    }

    fn bytes(&self) -> usize {
        self.candidates.bytes() + 16 * self.bars.capacity()
    }
}
