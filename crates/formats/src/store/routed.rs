//! Sends each path to the store that has it, so that one table may have files in several.

use std::ops::Range;

use dunnart_vector::{Pending, Result, url_scheme};

use super::{Entry, Object, Store, Transaction};

#[derive(Debug)]
pub struct Stores {
    pub local: Box<dyn Store>,
    /// For every URL.
    pub remote: Box<dyn Store>,
}

impl Stores {
    fn of(&self, path: &str) -> &dyn Store {
        if url_scheme(path).is_some() { &*self.remote } else { &*self.local }
    }

    fn of_entry(&self, entry: &Entry) -> &dyn Store {
        if entry.remote.is_some() { &*self.remote } else { &*self.local }
    }
}

impl Store for Stores {
    fn list<'a>(&'a self, pattern: &'a str, extension: &'a str) -> Pending<'a, Vec<Entry>> {
        self.of(pattern).list(pattern, extension)
    }

    fn open(&self, entry: &Entry) -> Result<Box<dyn Object>> {
        self.of_entry(entry).open(entry)
    }

    fn fetch(&self, entry: &Entry, ranges: &[Range<u64>]) -> Pending<'static, Box<dyn Object>> {
        self.of_entry(entry).fetch(entry, ranges)
    }

    fn room(&self) -> usize {
        self.remote.room()
    }

    fn contents<'a>(&'a self, folder: &'a str) -> Pending<'a, Vec<String>> {
        self.of(folder).contents(folder)
    }

    fn begin(&self, target: &str) -> Result<Box<dyn Transaction>> {
        self.of(target).begin(target)
    }
}
