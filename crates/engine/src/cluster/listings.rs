//! Holds every process of a run to the files that the driver found, as it found them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use dunnart_formats::{Entry, Object, Store, Transaction};
use dunnart_vector::{Code, Error, Pending, Result, url_scheme};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// By extension and pattern, each file's path and version.
pub(super) type Known = BTreeMap<String, Vec<(String, Stamp)>>;

/// As much of a version as all machines see alike.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Stamp(u64, Duration, u64);

#[derive(Debug, Default)]
pub(crate) struct Listings(pub(super) Mutex<Known>);

impl Listings {
    pub fn over(self: Arc<Self>, store: Arc<dyn Store>) -> Arc<dyn Store> {
        Arc::new(Pinned { store, listings: self })
    }

    /// The first listing of a pattern stands. A file that has come since is left out.
    fn pin(&self, key: String, found: Vec<Entry>) -> Result<Vec<Entry>> {
        let mut known = self.0.lock();
        let first = known.entry(key).or_insert_with(|| found.iter().map(|it| (it.path.clone(), stamp(it))).collect());
        let found: HashMap<_, _> = found.iter().map(|entry| (&entry.path, entry)).collect();
        let same = |(path, own): &(String, Stamp)| match found.get(path) {
            Some(&entry) if stamp(entry) == *own => Ok(entry.clone()),
            _ => Err(Error::new(Code::Io, format!("cannot read {path:?}: it is not the file that the driver found"))
                .with_hint("run the query again once it is written, with files that all machines share")
                .in_file(path)),
        };
        first.iter().map(same).collect()
    }
}

fn stamp(Entry { path, version, .. }: &Entry) -> Stamp {
    let modified = version.modified.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    let has_tag = url_scheme(path).is_some_and(|scheme| scheme == "s3");
    Stamp(version.size, modified, if has_tag { version.identity as u64 } else { 0 })
}

#[derive(Debug)]
struct Pinned {
    store: Arc<dyn Store>,
    listings: Arc<Listings>,
}

impl Store for Pinned {
    fn list<'a>(&'a self, pattern: &'a str, extension: &'a str) -> Pending<'a, Vec<Entry>> {
        Box::pin(async move {
            self.listings.pin(format!("{extension} {pattern}"), self.store.list(pattern, extension).await?)
        })
    }

    fn open(&self, entry: &Entry) -> Result<Box<dyn Object>> {
        self.store.open(entry)
    }

    fn fetch(&self, entry: &Entry, ranges: &[Range<u64>]) -> Pending<'static, Box<dyn Object>> {
        self.store.fetch(entry, ranges)
    }

    fn room(&self) -> usize {
        self.store.room()
    }

    fn contents<'a>(&'a self, folder: &'a str) -> Pending<'a, Vec<String>> {
        self.store.contents(folder)
    }

    fn begin(&self, target: &str) -> Result<Box<dyn Transaction>> {
        self.store.begin(target)
    }
}
