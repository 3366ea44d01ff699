//! Asks for the bytes of remote files before they are needed, so that the wait for them overlaps with other work.
//!
//! The window starts small, as a `LIMIT` may want little, and widens with what is taken, up to the store's room.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::Pending;
use parking_lot::Mutex;

use super::{Entry, Object, Store};

/// What the window gains for each byte that is taken.
const GROWTH: usize = 3;
const MOST_STEPS_AHEAD: usize = 64;
/// A step that has been passed by so many is taken to have been skipped.
const MOST_STEPS_BEHIND: usize = 32;

type Ranges = dyn Fn(usize) -> (Entry, Vec<Range<u64>>) + Send + Sync;

pub struct ReadAhead {
    store: Arc<dyn Store>,
    steps: usize,
    ranges: Box<Ranges>,
    state: Mutex<State>,
}

struct State {
    window: usize,
    /// The first step that has been neither started nor passed.
    next: usize,
    /// With their sizes.
    started: BTreeMap<usize, (Pending<'static, Box<dyn Object>>, usize)>,
}

impl ReadAhead {
    /// A window that does not wait to see how much is wanted.
    pub const EAGER: usize = 16 << 20;

    /// `ranges` gives what each of the `steps` will read.
    pub fn new(
        store: &Arc<dyn Store>,
        steps: usize,
        window: usize,
        ranges: impl Fn(usize) -> (Entry, Vec<Range<u64>>) + Send + Sync + 'static,
    ) -> Self {
        let state = State { window, next: 0, started: BTreeMap::new() };
        Self { store: Arc::clone(store), steps, ranges: Box::new(ranges), state: state.into() }
    }

    /// Steps may be taken in any order, left out or taken again, but it pays only if they mostly ascend.
    pub fn take(&self, step: usize) -> Pending<'static, Box<dyn Object>> {
        let state = &mut *self.state.lock();
        let (taken, bytes) = state.started.remove(&step).unwrap_or_else(|| {
            let (entry, ranges) = (self.ranges)(step);
            (self.store.fetch(&entry, &ranges), size(&ranges))
        });
        state.started = state.started.split_off(&step.saturating_sub(MOST_STEPS_BEHIND));
        state.next = state.next.max(step + 1);
        let mut held: usize = state.started.range(step..).map(|(_, (_, bytes))| bytes).sum();
        let window = state.window.min(self.store.room());
        while state.next < self.steps.min(step + 1 + MOST_STEPS_AHEAD) {
            let (entry, ranges) = (self.ranges)(state.next);
            held += size(&ranges);
            if held > window {
                break;
            }
            // A local file would only be held open.
            if entry.remote.is_some() {
                state.started.insert(state.next, (self.store.fetch(&entry, &ranges), size(&ranges)));
            }
            state.next += 1;
        }
        state.window = state.window.saturating_add(bytes.saturating_mul(GROWTH));
        taken
    }
}

/// The requests of one scan, which takes blocks by their numbers.
pub struct Fetches {
    ahead: ReadAhead,
    steps: HashMap<usize, usize>,
}

impl Fetches {
    pub fn new(
        store: &Arc<dyn Store>,
        blocks: Vec<usize>,
        ranges: impl Fn(usize) -> (Entry, Vec<Range<u64>>) + Send + Sync + 'static,
    ) -> Self {
        let steps: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        Self { ahead: ReadAhead::new(store, steps.len(), ReadAhead::EAGER, move |step| ranges(blocks[step])), steps }
    }

    /// Conditions only ever tighten, so a scan opens no block that it did not name.
    pub fn take(&self, block: usize) -> Pending<'static, Box<dyn Object>> {
        self.ahead.take(self.steps[&block])
    }
}

fn size(ranges: &[Range<u64>]) -> usize {
    ranges.iter().map(|range| (range.end - range.start) as usize).sum()
}
