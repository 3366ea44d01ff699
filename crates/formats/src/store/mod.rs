//! Where files are kept. Readers see only names, sizes and ranges of bytes.

mod ahead;
mod confined;
mod held;
mod local;
mod names;
mod remote;
mod routed;
mod staged;

use std::fmt::Debug;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use dunnart_vector::{Buffer, Pending, Result};
use futures::{StreamExt, TryStreamExt, stream};

pub use self::ahead::{Fetches, ReadAhead};
pub use self::confined::{Allowed, ConfinedStore};
pub use self::held::HeldStore;
pub use self::local::LocalStore;
use self::local::real_path;
pub use self::names::has_extension;
pub use self::remote::{RemoteStore, Transport};
pub use self::routed::Stores;

/// How many remote files are looked at side by side.
pub const FILES_AT_ONCE: usize = 64;

pub trait Store: Debug + Send + Sync {
    /// What `pattern` names, in order of path: a file, a glob's matches, or the files with `extension` anywhere within
    /// a folder. Finding none is an error.
    fn list<'a>(&'a self, pattern: &'a str, extension: &'a str) -> Pending<'a, Vec<Entry>>;

    /// Any part of the file can be read, but a read of a remote one blocks. So workers [`fetch`](Self::fetch) instead.
    fn open(&self, entry: &Entry) -> Result<Box<dyn Object>>;

    /// An object whose `ranges` can be read with no wait. A remote store asks for them at once, and not only when this
    /// is awaited. A local one reads nothing yet.
    fn fetch(&self, entry: &Entry, _ranges: &[Range<u64>]) -> Pending<'static, Box<dyn Object>> {
        Box::pin(std::future::ready(self.open(entry)))
    }

    /// How many bytes may be on their way at once.
    fn room(&self) -> usize {
        0
    }

    /// The paths of all the files within a folder, at any depth, hidden ones too. Links are not followed. There are
    /// none if there is no such folder.
    fn contents<'a>(&'a self, folder: &'a str) -> Pending<'a, Vec<String>>;

    /// Starts to write `target`: a file, or files within a folder.
    fn begin(&self, target: &str) -> Result<Box<dyn Transaction>>;
}

/// Changes that nobody sees until they are committed. Dropping it before that leaves nothing behind.
pub trait Transaction: Send + Sync {
    /// A file that will take the place of any with its path. Missing folders are made.
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>>;

    /// One of the folder's [`contents`](Store::contents) goes with the commit, unless it is created again.
    fn remove(&self, path: &str) -> Result<()>;

    /// Every file must have been finished.
    fn commit(&self) -> Pending<'_, ()>;

    /// In place of a commit, leaves the new files for another process to [adopt](Self::adopt) by what this gives.
    fn hand_over(&self) -> Pending<'_, String>;

    /// Makes the files of another transaction its own.
    fn adopt(&self, receipt: String) -> Pending<'_, ()>;

    /// Whether a reader has had some of the bytes already, as that of a stream does.
    fn has_delivered(&self) -> bool {
        false
    }
}

pub trait NewFile: Send {
    /// Appends. It waits while the store is behind.
    fn write(&mut self, bytes: Buffer<u8>) -> Pending<'_, ()>;

    fn finish(&mut self) -> Pending<'_, ()>;
}

/// What all of `patterns` name, in their order. It blocks.
pub fn list_all(store: &dyn Store, patterns: &[impl AsRef<str>], extension: &str) -> Result<Vec<Entry>> {
    let listings = stream::iter(patterns).map(|pattern| store.list(pattern.as_ref(), extension));
    futures::executor::block_on(listings.buffered(FILES_AT_ONCE).try_concat())
}

/// A file's name, less an extension that says only how it is compressed.
pub fn uncompressed_name(path: &Path) -> &Path {
    let is_compressed =
        path.extension().is_some_and(|found| ["gz", "zst"].iter().any(|own| found.eq_ignore_ascii_case(own)));
    Path::new(if is_compressed { path.file_stem() } else { path.file_name() }.unwrap_or_default())
}

/// An open file.
pub trait Object: Send + Sync {
    /// Fills `target` from `offset` on. Fails if the file is no longer the version that was listed.
    fn read_at(&self, offset: u64, target: &mut [u8]) -> Result<()>;
}

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: String,
    pub version: Version,
    /// What the host knows a remote file by. Its `path` is only for show, as it leaves out any secrets of the URL.
    pub remote: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub size: u64,
    pub modified: SystemTime,
    /// Tells apart files that have had the same path, where the store can.
    pub identity: u128,
}
