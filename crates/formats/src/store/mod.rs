//! Where files are kept. Readers see only names, sizes and ranges of bytes.

mod local;

use std::fmt::Debug;
use std::path::Path;
use std::time::SystemTime;

use dunnart_vector::Result;
pub use local::LocalStore;

pub trait Store: Debug + Send + Sync {
    /// What `pattern` names, in order of path: a file, a glob's matches, or the files with `extension` anywhere within
    /// a folder. Finding none is an error.
    fn list(&self, pattern: &str, extension: &str) -> Result<Vec<Entry>>;

    fn open(&self, entry: &Entry) -> Result<Box<dyn Object>>;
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub size: u64,
    pub modified: SystemTime,
    /// Tells apart files that have had the same path, where the store can.
    pub identity: u128,
}
