//! Writes remote files in parts, which nobody sees until the host completes the uploads.
//!
//! Memory: a part for each unfinished file, and the store's room for those that are on their way.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use dunnart_vector::{Buffer, Code, Error, Pending, Reservation, Result, shown_path, url_scheme};
use futures::future::try_join_all;
use parking_lot::Mutex;

use super::RemoteStore;
use super::protocol::Request;
use crate::store::{NewFile, Store, Transaction};

/// S3 takes no smaller part but the last, and at most 10,000 of them, so they double now and then.
const FIRST_PART_BYTES: usize = 5 << 20;
const PARTS_PER_DOUBLING: u32 = 1000;
const MOST_PARTS_UNDER_WAY: usize = 32;

/// The host passes the parts of this file on as they come.
const HOST_STREAM: &str = "stream://output";

pub struct Uploads {
    shared: Arc<Shared>,
    target: String,
    removed: Mutex<Vec<String>>,
}

struct Shared {
    store: RemoteStore,
    transaction: u32,
    has_sent: AtomicBool,
    /// The oldest first.
    under_way: Mutex<VecDeque<(Pending<'static, Vec<u8>>, Reservation)>>,
}

impl Uploads {
    pub fn new(store: &RemoteStore, target: &str) -> Result<Self> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        if url_scheme(target).is_none_or(|scheme| scheme != "s3") && target != HOST_STREAM {
            let path = shown_path(target);
            let message = format!("cannot write {path:?}: only local files and s3:// URLs can be written");
            return Err(Error::new(Code::Unsupported, message).in_file(path));
        }
        let shared = Shared {
            store: store.clone(),
            transaction: NEXT.fetch_add(1, Relaxed),
            has_sent: false.into(),
            under_way: Mutex::default(),
        };
        Ok(Self { shared: Arc::new(shared), target: target.into(), removed: Mutex::default() })
    }

    async fn all_sent(&self) -> Result<()> {
        let (parts, _memory): (Vec<_>, Vec<_>) = self.shared.under_way.lock().drain(..).unzip();
        try_join_all(parts).await.map(drop)
    }

    fn send(&self, request: &Request) -> Pending<'static, Vec<u8>> {
        self.shared.store.send("write", &self.target, request, Vec::new())
    }
}

impl Transaction for Uploads {
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>> {
        let memory = self.shared.store.budget.reservation("parts of a file to upload");
        Ok(Box::new(Upload { shared: Arc::clone(&self.shared), url: path.into(), sent: 0, part: Vec::new(), memory }))
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.removed.lock().push(path.into());
        Ok(())
    }

    fn commit(&self) -> Pending<'_, ()> {
        Box::pin(async {
            self.all_sent().await?;
            let remove = &std::mem::take(&mut *self.removed.lock());
            self.send(&Request::Commit { transaction: self.shared.transaction, remove }).await.map(drop)
        })
    }

    fn hand_over(&self) -> Pending<'_, String> {
        Box::pin(async {
            self.all_sent().await?;
            let request = Request::HandOver { transaction: self.shared.transaction };
            self.shared.store.ask("write", &self.target, &request).await
        })
    }

    fn adopt(&self, receipt: String) -> Pending<'_, ()> {
        let answer = self.send(&Request::Adopt { transaction: self.shared.transaction, receipt: &receipt });
        Box::pin(async { answer.await.map(drop) })
    }

    fn has_delivered(&self) -> bool {
        self.target == HOST_STREAM && self.shared.has_sent.load(Relaxed)
    }
}

/// The host carries an abort through even though nobody waits for it, and ignores one that follows a commit.
impl Drop for Uploads {
    fn drop(&mut self) {
        self.shared.under_way.lock().clear();
        drop(self.send(&Request::Abort { transaction: self.shared.transaction }));
    }
}

impl Shared {
    /// The oldest part, while too much is on its way.
    fn overdue(&self, most_parts: usize) -> Option<(Pending<'static, Vec<u8>>, Reservation)> {
        let mut parts = self.under_way.lock();
        let bytes: usize = parts.iter().map(|(_, memory)| memory.bytes()).sum();
        if parts.len() > most_parts || bytes > self.store.room() { parts.pop_front() } else { None }
    }
}

struct Upload {
    shared: Arc<Shared>,
    url: String,
    sent: u32,
    part: Vec<u8>,
    memory: Reservation,
}

impl Upload {
    async fn send_part(&mut self) -> Result<()> {
        self.sent += 1;
        let Shared { store, transaction, has_sent, under_way } = &*self.shared;
        has_sent.store(true, Relaxed);
        let request = Request::Part { transaction: *transaction, url: &self.url, number: self.sent };
        let answer = store.send("write", &self.url, &request, std::mem::take(&mut self.part));
        let mut memory = store.budget.reservation(self.memory.purpose());
        std::mem::swap(&mut memory, &mut self.memory);
        under_way.lock().push_back((answer, memory));
        // A stream takes one part at a time, so more would only hold memory for a slow reader.
        let most_parts = if self.url == HOST_STREAM { 1 } else { MOST_PARTS_UNDER_WAY };
        while let Some((answer, _memory)) = self.shared.overdue(most_parts) {
            answer.await?;
        }
        Ok(())
    }
}

impl NewFile for Upload {
    fn write(&mut self, bytes: Buffer<u8>) -> Pending<'_, ()> {
        Box::pin(async move {
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                let full = FIRST_PART_BYTES << (self.sent / PARTS_PER_DOUBLING);
                let taken;
                (taken, rest) = rest.split_at(rest.len().min(full - self.part.len()));
                self.memory.grow(taken.len())?;
                self.part.extend_from_slice(taken);
                if self.part.len() == full {
                    self.send_part().await?;
                }
            }
            Ok(())
        })
    }

    fn finish(&mut self) -> Pending<'_, ()> {
        Box::pin(async { if self.part.is_empty() && self.sent > 0 { Ok(()) } else { self.send_part().await } })
    }
}
