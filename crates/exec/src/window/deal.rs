//! Deals rows to hands of whole partitions, and brings the results back to the rows.

use std::sync::Arc;

use dunnart_kernels as kernels;
use dunnart_vector::{Batch, Buffer, Reservation, Result, Vector};
use parking_lot::Mutex;

use super::PURPOSE;
use super::bulk::{inverse, stretch_rows};
use super::evaluate::evaluate;
use super::sorted::Sorted;
use super::spec::Spec;
use crate::execution::Scope;
use crate::key::{hash_rows_stably, order_by_target};
use crate::output::concat_columns;
use crate::source::Collected;

const MOST_HANDS: usize = 512;

/// Batches that are dealt together.
struct Round {
    /// Only their given columns.
    batches: Vec<Batch>,
    /// Where each row lies among the round's pieces, end to end. `None` if there is one hand.
    places: Option<Vec<u32>>,
}

/// The pieces that one hand got from the rounds, or its results for them, each with the number of its round.
type Pieces = Vec<(usize, Batch)>;

/// The given columns of each row, and then its results.
pub(super) async fn compute(scope: &Scope, spec: &Arc<Spec>, held: Collected) -> Result<Collected> {
    let hand_count = match spec.partition.is_empty() {
        true => 1,
        false => held.rows().div_ceil(stretch_rows(scope) / 2).clamp(1, MOST_HANDS),
    };
    let Collected { batches, mut memory } = held;
    let dealer = Arc::clone(spec);
    let dealt =
        scope.map(rounds(scope, batches, hand_count), move |batches| deal(&dealer, batches, hand_count)).await?;
    let (mut rounds, mut hands) = (Vec::new(), vec![Pieces::new(); hand_count]);
    for (turn, (round, pieces)) in dealt.into_iter().enumerate() {
        pieces.into_iter().for_each(|(hand, piece)| hands[hand].push((turn, piece)));
        rounds.push((round, Vec::new()));
    }
    let given_bytes: usize = rounds.iter().flat_map(|(round, _)| &round.batches).map(Batch::bytes).sum();
    memory.resize(given_bytes)?;
    let hold = |pieces: Pieces| {
        let bytes = pieces.iter().map(|(_, piece)| piece.bytes() + piece.rows * size_of::<u32>()).sum();
        Ok(Hand { memory: scope.budget().reserve(PURPOSE, bytes)?, pieces })
    };
    let hands = hands.into_iter().filter(|pieces| !pieces.is_empty()).map(hold).collect::<Result<_>>()?;
    for results in play_all(scope, spec, hands).await? {
        results.pieces.into_iter().for_each(|(turn, piece)| rounds[turn].1.push(piece));
        memory.absorb(results.memory);
    }
    let batches = scope.map(rounds, |(round, results)| round.with_results(&results)).await?;
    Ok(Collected { batches: batches.into_iter().flatten().collect(), memory })
}

/// A round is large enough that its pieces are worth their handling.
fn rounds(scope: &Scope, batches: Vec<Batch>, hand_count: usize) -> Vec<Vec<Batch>> {
    let enough = if hand_count == 1 { 0 } else { 2 * stretch_rows(scope) };
    let (mut rounds, mut rows) = (Vec::<Vec<Batch>>::new(), usize::MAX);
    for batch in batches {
        if rows >= enough {
            rounds.push(Vec::new());
            rows = 0;
        }
        rows += batch.rows;
        rounds.last_mut().expect("one was added").push(batch);
    }
    rounds
}

/// Gives a piece for each hand that gets any rows.
fn deal(spec: &Spec, batches: Vec<Batch>, hand_count: usize) -> Result<(Round, Vec<(usize, Batch)>)> {
    let read: Vec<Batch> = batches.iter().map(|batch| batch.project(&(0..spec.read).collect::<Vec<_>>())).collect();
    let batches = batches.iter().map(|batch| batch.project(&spec.given)).collect();
    if hand_count == 1 {
        return Ok((Round { batches, places: None }, read.into_iter().map(|piece| (0, piece)).collect()));
    }
    let all = Batch::concat(&read)?;
    // The same hash in every run keeps the order of additions, and so the last digits of a sum.
    let hashes = hash_rows_stably(&all.project(&spec.partition).columns, all.rows);
    let targets = kernels::map(&hashes, move |hash| (((hash >> 32) * hand_count as u64) >> 32) as u32);
    let (order, ranges) = order_by_target(&targets, hand_count);
    let mut places = targets;
    (0..).zip(&order).for_each(|(place, &row)| places[row as usize] = place);
    let filled = ranges.into_iter().enumerate().filter(|(_, range)| !range.is_empty());
    let pieces = filled.map(|(hand, range)| (hand, all.take(&order[range]))).collect();
    Ok((Round { batches, places: Some(places) }, pieces))
}

impl Round {
    /// `results` come in the order of the hands.
    fn with_results(mut self, results: &[Batch]) -> Result<Vec<Batch>> {
        let (all, mut first) = (if let [only] = results { only.clone() } else { Batch::concat(results)? }, 0);
        for batch in &mut self.batches {
            let rows = first..first + batch.rows;
            first = rows.end;
            let own =
                self.places.as_ref().map_or_else(|| all.slice(rows.clone()), |places| all.take(&places[rows.clone()]));
            batch.columns.extend(own.columns);
        }
        Ok(self.batches)
    }
}

struct Hand {
    pieces: Pieces,
    memory: Reservation,
}

impl Hand {
    fn rows(&self) -> usize {
        self.pieces.iter().map(|(_, piece)| piece.rows).sum()
    }

    /// The results, in pieces like the rows.
    async fn play(self, scope: &Scope, spec: &Spec) -> Result<Hand> {
        let mut first = 0;
        let mut cut = |(turn, piece): &(usize, Batch)| {
            first += piece.rows;
            (*turn, first - piece.rows..first)
        };
        let cuts: Vec<_> = self.pieces.iter().map(&mut cut).collect();
        let held =
            Collected { batches: self.pieces.into_iter().map(|(_, piece)| piece).collect(), memory: self.memory };
        let (rows, _held) = concat_columns(scope, held, &spec.read_types()).await?;
        let (sorted, order) = Sorted::new(scope, spec, rows).await?;
        let (sorted, mut memory) = (Arc::new(sorted), scope.budget().reservation(PURPOSE));
        let direction = spec.order.first().map(|(_, direction)| *direction).unwrap_or_default();
        let mut results = Vec::<Vector>::new();
        for call in &spec.calls {
            results.push(evaluate(scope, &sorted, (call, direction), &mut memory).await?);
        }
        let results = Batch::new(results, sorted.rows);
        drop(sorted);
        let places: Option<Buffer<u32>> = match order {
            Some(order) => Some(inverse(scope, order).await?.into()),
            None => None,
        };
        let piece = move |(turn, rows)| {
            Ok((
                turn,
                if let Some(places) = &places {
                    results.take(&places.clone().sliced(rows))
                } else {
                    results.slice(rows)
                },
            ))
        };
        Ok(Hand { pieces: scope.map(cuts, piece).await?, memory })
    }
}

/// A hand that would keep the other workers waiting is shared among them. Gives the results in order.
async fn play_all(scope: &Scope, spec: &Arc<Spec>, hands: Vec<Hand>) -> Result<Vec<Hand>> {
    let most = (hands.iter().map(Hand::rows).sum::<usize>() / (2 * scope.threads())).max(stretch_rows(scope));
    let (large, mut small): (Vec<_>, Vec<_>) = hands.into_iter().enumerate().partition(|(_, hand)| hand.rows() > most);
    small.sort_by_cached_key(|(_, hand)| hand.rows());
    let workers = scope.threads().min(small.len());
    let waiting = Arc::new(Mutex::new(small));
    let worker = |_| {
        let (scope, spec, waiting) = (scope.alone(), Arc::clone(spec), Arc::clone(&waiting));
        async move {
            let mut done = Vec::new();
            loop {
                let Some((at, hand)) = waiting.lock().pop() else { return Ok(done) };
                done.push((at, hand.play(&scope, &spec).await?));
            }
        }
    };
    let workers = (0..workers).map(worker).collect();
    let mut done: Vec<_> = scope.together(workers).await?.into_iter().flatten().collect();
    for (at, hand) in large {
        done.push((at, hand.play(scope, spec).await?));
    }
    done.sort_by_key(|(at, _)| *at);
    Ok(done.into_iter().map(|(_, hand)| hand).collect())
}
