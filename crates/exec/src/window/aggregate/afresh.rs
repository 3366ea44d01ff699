//! Runs a primitive's accumulator over all the rows of each frame.

use std::sync::Arc;

use dunnart_expr::{AggregateCall, Grouping};
use dunnart_vector::{Buffer, Reservation, Result, Vector};

use super::{Primitive, Reducer};
use crate::key::NONE;
use crate::window::frames::{Counter, Frames};
use crate::window::pick::take_or_null;

/// With `firsts`, which has for each row the first with its value, a value counts once in a frame.
pub(super) fn reduce(
    call: AggregateCall,
    values: Vector,
    firsts: Option<Arc<[u32]>>,
    memory: &mut Reservation,
) -> Result<Primitive> {
    memory.grow(values.validity().map_or(0, |valid| valid.count() * size_of::<u32>()))?;
    let counter = Arc::new(Counter::new(values.validity()));
    let present = values.validity().map(|valid| (Arc::clone(&counter), Buffer::from(valid.positions())));
    let start = move || {
        let seen = firsts.clone().map(|firsts| Seen { last_frames: vec![0; firsts.len()], firsts, frame: 0 });
        let mut afresh = Afresh { call: call.clone(), values: values.clone(), present: present.clone(), seen };
        Box::new(move |frames: &Frames| afresh.reduce(frames)) as Reducer
    };
    Ok(Primitive { start: Box::new(start), effort: Some(Arc::new(move |frames| counter.count(frames))) })
}

struct Afresh {
    call: AggregateCall,
    values: Vector,
    /// The rows that have a value, unless all do. The others cost nothing.
    present: Option<(Arc<Counter>, Buffer<u32>)>,
    seen: Option<Seen>,
}

struct Seen {
    firsts: Arc<[u32]>,
    /// For each first row, the number of the last frame that had its value.
    last_frames: Vec<u32>,
    frame: u32,
}

impl Afresh {
    fn reduce(&mut self, frames: &Frames) -> Result<Vector> {
        let (rows, ends) = self.back_to_back(frames).unwrap_or_else(|| self.listed(frames));
        let mut accumulator = self.call.accumulator();
        let grouping = match ends.len() {
            1 => Grouping::One { rows: rows.len() },
            _ => Grouping::Runs { ends: &ends, first: 0 },
        };
        accumulator.update(&grouping, ends.len(), Some(&rows))?;
        accumulator.finish(ends.len())
    }

    /// As [`Self::listed`], with no copy, if the frames are like partitions.
    fn back_to_back(&self, frames: &Frames) -> Option<(Vector, Vec<u32>)> {
        let ([spans], None) = (&frames.pieces[..], &self.seen) else { return None };
        let (first, last) = (spans.starts()[0], spans.len() - 1);
        (spans.starts()[1..] == spans.ends()[..last] && spans.iter().all(|span| !span.is_empty())).then(|| {
            let ends = spans.ends().iter().map(|end| end - first).collect();
            (self.values.slice(first as usize..spans.get(last).end), ends)
        })
    }

    /// The values of one frame after another, and where each ends. An empty frame gets a null.
    fn listed(&mut self, frames: &Frames) -> (Vector, Vec<u32>) {
        let (mut rows, mut ends) = (Vec::new(), Vec::with_capacity(frames.len()));
        let narrow =
            |counter: &Counter| Frames { pieces: frames.pieces.iter().map(|piece| counter.narrow(piece)).collect() };
        let frames = self.present.as_ref().map_or_else(|| frames.clone(), |(counter, _)| narrow(counter));
        let present = self.present.as_ref().map(|(_, rows)| rows.as_slice());
        for frame in 0..frames.len() {
            let start = rows.len();
            for piece in frames.get(frame) {
                let piece = piece.map(|at| present.map_or(at as u32, |rows| rows[at]));
                let Some(Seen { firsts, last_frames, frame }) = &mut self.seen else {
                    rows.extend(piece);
                    continue;
                };
                let mut swap =
                    |row: u32| std::mem::replace(&mut last_frames[firsts[row as usize] as usize], *frame + 1);
                rows.extend(piece.filter(|&row| swap(row) != *frame + 1));
            }
            self.seen.iter_mut().for_each(|seen| seen.frame += 1);
            rows.extend((rows.len() == start).then_some(NONE));
            ends.push(rows.len() as u32);
        }
        (take_or_null(&self.values, &rows), ends)
    }
}
