//! Keeps local reads and writes within given folders.
//!
//! A path is judged by where it leads, and before anything is looked up there. So a refusal is the same whether or
//! not the file exists, and a link that leads out is refused whatever lies behind it.

use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::Arc;

use dunnart_vector::{Code, Error, Pending, Result};

use super::{Entry, LocalStore, NewFile, Object, Store, Transaction, real_path};

/// No system takes a longer one, and its check would be slow.
const LONGEST_PATH: usize = 4096;

/// The local folders, or single files, that may be read and those that may be written.
#[derive(Clone, Debug, Default)]
pub struct Allowed {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct ConfinedStore {
    read: Fence,
    write: Arc<Fence>,
}

#[derive(Debug)]
struct Fence {
    verb: &'static str,
    roots: Vec<PathBuf>,
}

impl ConfinedStore {
    pub fn new(allowed: &Allowed) -> Self {
        let fence =
            |verb, roots: &[PathBuf]| Fence { verb, roots: roots.iter().flat_map(|root| real_path(root)).collect() };
        Self { read: fence("read", &allowed.read), write: Arc::new(fence("write", &allowed.write)) }
    }
}

impl Fence {
    fn holds(&self, path: &Path) -> bool {
        !self.is_on_other_server(path)
            && real_path(path).is_ok_and(|real| self.roots.iter().any(|root| real.starts_with(root)))
    }

    /// Merely to look for links in `\\server\share`, Windows would log in to that server.
    fn is_on_other_server(&self, path: &Path) -> bool {
        let Some(Component::Prefix(start)) = path.components().next() else { return false };
        !matches!(start.kind(), Prefix::Disk(_)) && !self.roots.iter().any(|root| root.starts_with(start.as_os_str()))
    }

    /// Whether a `..` that steps back from a folder outside succeeds would tell whether that exists.
    fn check(&self, path: &Path) -> Result<()> {
        let is_named = |part: Component| matches!(part, Component::Normal(_));
        let steps_back = |start: &&Path| start.ends_with("..") && start.components().any(is_named);
        let mut turns = path.ancestors().filter(steps_back).filter_map(Path::parent);
        if path.as_os_str().len() <= LONGEST_PATH && self.holds(path) && turns.all(|turn| self.holds(turn)) {
            return Ok(());
        }
        let message = format!("cannot {} {path:?}: it leads outside the allowed paths", self.verb);
        Err(Error::new(Code::AccessDenied, message).in_file(path.to_string_lossy()))
    }
}

impl Store for ConfinedStore {
    fn list<'a>(&'a self, pattern: &'a str, extension: &'a str) -> Pending<'a, Vec<Entry>> {
        Box::pin(async move {
            self.read.check(pattern.as_ref())?;
            LocalStore::find(pattern, extension, Some(&|path| self.read.check(path)))
        })
    }

    fn open(&self, entry: &Entry) -> Result<Box<dyn Object>> {
        self.read.check(entry.path.as_ref())?;
        LocalStore.open(entry)
    }

    fn contents<'a>(&'a self, folder: &'a str) -> Pending<'a, Vec<String>> {
        Box::pin(async move {
            self.write.check(folder.as_ref())?;
            LocalStore.contents(folder).await
        })
    }

    fn begin(&self, target: &str) -> Result<Box<dyn Transaction>> {
        self.write.check(target.as_ref())?;
        Ok(Box::new(Fenced { changes: LocalStore.begin(target)?, fence: Arc::clone(&self.write) }))
    }
}

struct Fenced {
    changes: Box<dyn Transaction>,
    fence: Arc<Fence>,
}

impl Transaction for Fenced {
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>> {
        self.fence.check(path.as_ref())?;
        self.changes.create(path)
    }

    /// A link is removed itself, so only its folder matters.
    fn remove(&self, path: &str) -> Result<()> {
        self.fence.check(Path::new(path).parent().unwrap_or(path.as_ref()))?;
        self.changes.remove(path)
    }

    fn commit(&self) -> Pending<'_, ()> {
        self.changes.commit()
    }

    fn hand_over(&self) -> Pending<'_, String> {
        self.changes.hand_over()
    }

    fn adopt(&self, receipt: String) -> Pending<'_, ()> {
        self.changes.adopt(receipt)
    }
}
