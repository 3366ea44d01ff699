//! Files behind URLs. The host makes the requests, with their credentials and retries; this decides what to ask for.

mod listing;
mod protocol;
mod ranges;
mod upload;

use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{Budget, Pending, Result};

use self::protocol::Request;
pub use self::protocol::Transport;
use self::ranges::RemoteFile;
use self::upload::Uploads;
use super::{Entry, Object, Store, Transaction};

/// Enough to keep a fast network busy through a long round trip.
const MOST_BYTES_UNDER_WAY: usize = 128 << 20;

#[derive(Clone, Debug)]
pub struct RemoteStore {
    transport: Arc<dyn Transport>,
    budget: Budget,
}

impl RemoteStore {
    pub fn new(transport: Arc<dyn Transport>, budget: &Budget) -> Self {
        Self { transport, budget: budget.clone() }
    }
}

impl Store for RemoteStore {
    fn list<'a>(&'a self, pattern: &'a str, extension: &'a str) -> Pending<'a, Vec<Entry>> {
        Box::pin(self.find(pattern, extension))
    }

    fn open(&self, entry: &Entry) -> Result<Box<dyn Object>> {
        Ok(Box::new(RemoteFile::new(self, entry)))
    }

    fn fetch(&self, entry: &Entry, ranges: &[Range<u64>]) -> Pending<'static, Box<dyn Object>> {
        RemoteFile::new(self, entry).with(ranges)
    }

    fn room(&self) -> usize {
        (self.budget.share(0) / 4).min(MOST_BYTES_UNDER_WAY)
    }

    fn contents<'a>(&'a self, folder: &'a str) -> Pending<'a, Vec<String>> {
        Box::pin(async move {
            let request = Request::Contents { url: &listing::as_folder(folder) };
            self.ask("write", folder, &request).await
        })
    }

    fn begin(&self, target: &str) -> Result<Box<dyn Transaction>> {
        Ok(Box::new(Uploads::new(self, target)?))
    }
}
