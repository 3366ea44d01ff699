//! The stored bytes of remote texts, in spans that are asked for ahead: within a file, and from one file to the next.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dunnart_vector::{Buffer, Pending, Result};
use parking_lot::Mutex;

use super::origin::{Blocks, MOST_BLOCK_BYTES};
use crate::store::{Entry, Object, ReadAhead, Store};

/// The start of a file, which as a rule is enough to see its layout.
const HEAD_BYTES: u64 = 64 << 10;
const PEEK_SPAN_BYTES: u64 = 1 << 20;
const MOST_SPAN_BYTES: u64 = 4 << 20;
/// So many spans fit the store's room.
const SPANS_IN_ROOM: u64 = 8;

/// The remote files of one table. Each is looked at and later read, so their heads are kept while there is room.
pub struct RemoteTexts {
    store: Arc<dyn Store>,
    entries: Arc<[Entry]>,
    heads: ReadAhead,
    kept: Mutex<HashMap<usize, Arc<dyn Object>>>,
    kept_bytes: AtomicUsize,
}

#[derive(Clone)]
pub struct RemoteText {
    texts: Arc<RemoteTexts>,
    at: usize,
}

impl fmt::Debug for RemoteText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entry().path.fmt(f)
    }
}

fn head(entry: &Entry) -> Range<u64> {
    0..entry.version.size.min(HEAD_BYTES)
}

impl RemoteText {
    /// One for each of `entries`.
    pub fn all(store: &Arc<dyn Store>, entries: Arc<[Entry]>) -> impl Iterator<Item = Self> + use<> {
        let (count, own) = (entries.len(), Arc::clone(&entries));
        let heads = ReadAhead::new(store, count, ReadAhead::EAGER, move |at| (own[at].clone(), vec![head(&own[at])]));
        let texts = Arc::new(RemoteTexts {
            store: Arc::clone(store),
            entries,
            heads,
            kept: Mutex::default(),
            kept_bytes: 0.into(),
        });
        (0..count).map(move |at| Self { texts: Arc::clone(&texts), at })
    }

    pub fn entry(&self) -> &Entry {
        &self.texts.entries[self.at]
    }

    /// For a look at the start. Nothing past the head is asked for until it is needed.
    pub async fn peek(&self) -> Result<Box<dyn Blocks>> {
        let head = match self.kept_head() {
            Some(head) => head,
            None => self.keep(self.texts.heads.take(self.at).await?.into()),
        };
        Ok(Self::spans([(self, Some(head))], PEEK_SPAN_BYTES, 0).remove(0))
    }

    /// The bytes of each of `texts`, which will be read through in turn.
    pub fn read_all<'a>(texts: impl Iterator<Item = &'a Self>) -> Vec<Box<dyn Blocks>> {
        Self::spans(texts.map(|text| (text, text.kept_head())), MOST_SPAN_BYTES, ReadAhead::EAGER)
    }

    fn kept_head(&self) -> Option<Arc<dyn Object>> {
        self.texts.kept.lock().get(&self.at).cloned()
    }

    fn keep(&self, object: Arc<dyn Object>) -> Arc<dyn Object> {
        if self.texts.kept_bytes.fetch_add(head(self.entry()).end as usize, Relaxed) < self.texts.store.room() / 4 {
            self.texts.kept.lock().insert(self.at, Arc::clone(&object));
        }
        object
    }

    /// Each text comes with its head, if that is at hand.
    fn spans<'a>(
        texts: impl IntoIterator<Item = (&'a Self, Option<Arc<dyn Object>>)>,
        most_bytes: u64,
        window: usize,
    ) -> Vec<Box<dyn Blocks>> {
        let texts: Vec<_> = texts.into_iter().collect();
        let Some(store) = texts.first().map(|(text, _)| &text.texts.store) else { return Vec::new() };
        let span = (store.room() as u64 / SPANS_IN_ROOM).clamp(HEAD_BYTES, most_bytes);
        // For each text: its first step, and where that starts.
        let (mut starts, mut steps) = (Vec::new(), 0);
        for (text, object) in &texts {
            let start = if object.is_some() { head(text.entry()).end } else { 0 };
            starts.push((steps, start, RemoteText::clone(text)));
            steps += (text.entry().version.size - start).div_ceil(span) as usize;
        }
        let own = starts.clone();
        let ahead = Arc::new(ReadAhead::new(store, steps, window, move |step| {
            let (first, start, text) = &own[own.partition_point(|(first, ..)| *first <= step) - 1];
            let start = start + (step - first) as u64 * span;
            let range = start..text.entry().version.size.min(start + span);
            (text.entry().clone(), vec![range])
        }));
        let blocks = |((step, start, text), (_, object)): ((_, _, Self), &(_, Option<_>))| -> Box<dyn Blocks> {
            let (ahead, size) = (Arc::clone(&ahead), text.entry().version.size);
            Box::new(Spans { ahead, step, span, size, object: object.clone(), unread: 0..start })
        };
        starts.into_iter().zip(&texts).map(blocks).collect()
    }
}

struct Spans {
    ahead: Arc<ReadAhead>,
    /// The next of this file.
    step: usize,
    span: u64,
    size: u64,
    /// It holds what is `unread` of the span before that.
    object: Option<Arc<dyn Object>>,
    unread: Range<u64>,
}

impl Blocks for Spans {
    fn next(&mut self) -> Pending<'_, Option<Buffer<u8>>> {
        Box::pin(async {
            if self.unread.is_empty() {
                self.object = None;
                if self.unread.end == self.size {
                    return Ok(None);
                }
                self.object = Some(self.ahead.take(self.step).await?.into());
                (self.step, self.unread.end) = (self.step + 1, self.size.min(self.unread.end + self.span));
            }
            let mut block = vec![0; MOST_BLOCK_BYTES.min((self.unread.end - self.unread.start) as usize)];
            self.object.as_ref().expect("a span is open").read_at(self.unread.start, &mut block)?;
            self.unread.start += block.len() as u64;
            Ok(Some(block.into()))
        })
    }
}
