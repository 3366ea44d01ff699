//! Reads ranges of a remote file: near ones in one request, and a long one in several at once.

use std::ops::Range;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use dunnart_vector::{Error, Pending, Reservation, Result};
use futures::future::try_join_all;
use parking_lot::Mutex;

use super::RemoteStore;
use super::protocol::Request;
use crate::store::{Entry, Object};

const MOST_REQUEST_BYTES: u64 = 8 << 20;
/// One small read is as a rule followed by others just after it.
const LEAST_BLOCKING_BYTES: u64 = 64 << 10;
/// A gap this small costs less than the headers of another request.
const FREE_GAP: u64 = 1 << 10;
/// A wider one is read too, up to this, while the gaps add less than a share to the bytes that are wanted.
const WIDEST_GAP: u64 = 1 << 20;
const GAP_SHARE: u64 = 4;

pub struct RemoteFile {
    store: RemoteStore,
    entry: Entry,
    /// Ascending, each with its offset.
    pieces: Vec<(u64, Vec<u8>)>,
    /// The last that had to be waited for.
    latest: Mutex<(u64, Vec<u8>)>,
    memory: Reservation,
}

impl RemoteFile {
    pub fn new(store: &RemoteStore, entry: &Entry) -> Self {
        let memory = store.budget.reservation("parts of a remote file");
        Self { store: store.clone(), entry: entry.clone(), pieces: Vec::new(), latest: Mutex::default(), memory }
    }

    pub fn with(mut self, ranges: &[Range<u64>]) -> Pending<'static, Box<dyn Object>> {
        let ranges = coalesced(ranges, self.entry.version.size);
        let reserved = self.memory.grow(ranges.iter().map(|range| (range.end - range.start) as usize).sum());
        let answers: Result<Vec<_>> =
            reserved.map(|()| ranges.into_iter().flat_map(cut).map(|range| self.request(range)).collect());
        Box::pin(async move {
            self.pieces = try_join_all(answers?).await?;
            Ok(Box::new(self) as Box<dyn Object>)
        })
    }

    fn request(&self, Range { start, end }: Range<u64>) -> Pending<'static, (u64, Vec<u8>)> {
        let request = Request::Read { file: self.entry.remote.expect("the host found it"), start, end };
        let answer = self.store.send("read", &self.entry.path, &request, Vec::new());
        Box::pin(async move {
            let bytes = Some(answer.await?).filter(|bytes| bytes.len() as u64 == end - start);
            Ok((start, bytes.ok_or_else(|| Error::internal("the host gave a range of the wrong length"))?))
        })
    }
}

impl Object for RemoteFile {
    fn read_at(&self, mut offset: u64, mut target: &mut [u8]) -> Result<()> {
        fn from((start, bytes): &(u64, Vec<u8>), offset: u64) -> Option<&[u8]> {
            bytes.get(offset.checked_sub(*start)? as usize..).filter(|bytes| !bytes.is_empty())
        }
        let mut latest = self.latest.lock();
        while !target.is_empty() {
            let before = self.pieces[..self.pieces.partition_point(|(start, _)| *start <= offset)].last();
            let Some(bytes) = before.into_iter().chain([&*latest]).find_map(|piece| from(piece, offset)) else {
                let len = (target.len() as u64).clamp(LEAST_BLOCKING_BYTES, MOST_REQUEST_BYTES);
                let range = Some(offset..self.entry.version.size.min(offset + len)).filter(|range| !range.is_empty());
                *latest =
                    wait(self.request(range.ok_or_else(|| Error::internal("a read went past the end of a file"))?))?;
                continue;
            };
            let (filled, rest) = target.split_at_mut(bytes.len().min(target.len()));
            filled.copy_from_slice(&bytes[..filled.len()]);
            (offset, target) = (offset + filled.len() as u64, rest);
        }
        Ok(())
    }
}

/// Ascending and apart, and within a file of `size`. The narrowest gaps are closed first.
fn coalesced(ranges: &[Range<u64>], size: u64) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> =
        ranges.iter().map(|range| range.start..range.end.min(size)).filter(|range| !range.is_empty()).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    close_gaps(&mut ranges, FREE_GAP);
    let mut allowance = ranges.iter().map(|range| range.end - range.start).sum::<u64>() / GAP_SHARE;
    let mut gaps: Vec<_> = ranges.windows(2).map(|pair| pair[1].start - pair[0].end).collect();
    gaps.sort_unstable();
    let is_too_wide = |gap: &u64| allowance.checked_sub(*gap).map(|left| allowance = left).is_none();
    let widest = gaps.into_iter().find(is_too_wide).map_or(WIDEST_GAP, |gap| WIDEST_GAP.min(gap - 1));
    close_gaps(&mut ranges, widest);
    ranges
}

fn close_gaps(ranges: &mut Vec<Range<u64>>, widest: u64) {
    ranges.dedup_by(|next, before| {
        let is_near = next.start <= before.end.saturating_add(widest);
        if is_near {
            before.end = before.end.max(next.end);
        }
        is_near
    });
}

fn cut(Range { start, end }: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    (start..end).step_by(MOST_REQUEST_BYTES as usize).map(move |start| start..end.min(start + MOST_REQUEST_BYTES))
}

/// Blocks. Unlike the library's `block_on`, it may be called from within a future that is being blocked on.
fn wait<T>(mut work: Pending<'_, T>) -> Result<T> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => thread::park(),
        }
    }
}
