//! Writes files on this machine under hidden names, and renames them once all are whole.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use dunnart_vector::{Buffer, Code, Error, Pending, Result};
use parking_lot::Mutex;
use tempfile::{Builder, TempPath};

use super::{NewFile, Transaction, real_path};

pub struct LocalTransaction {
    target: PathBuf,
    changes: Mutex<Changes>,
}

#[derive(Default)]
struct Changes {
    /// Each with the path that it is to have.
    files: Vec<(TempPath, PathBuf)>,
    removed: Vec<PathBuf>,
    /// Those that were made, outermost first.
    folders: Vec<PathBuf>,
}

impl LocalTransaction {
    pub fn new(target: &str) -> Self {
        Self { target: target.into(), changes: Mutex::default() }
    }

    /// Removes the folders beneath the target that have lost their last file.
    fn prune(&self, removed: &[PathBuf]) {
        let is_beneath = |folder: &&Path| folder.starts_with(&self.target) && *folder != self.target;
        let folders: BTreeSet<_> =
            removed.iter().flat_map(|file| file.ancestors().skip(1)).filter(is_beneath).collect();
        folders.into_iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

impl Transaction for LocalTransaction {
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>> {
        let hidden = self.changes.lock().stage(path.as_ref()).map_err(|cause| failure(path.as_ref(), cause))?;
        Ok(Box::new(StagedFile { hidden, path: path.into() }))
    }

    fn remove(&self, path: &str) -> Result<()> {
        self.changes.lock().removed.push(path.into());
        Ok(())
    }

    fn commit(&self) -> Pending<'_, ()> {
        Box::pin(async {
            let (mut changes, mut undo) = (std::mem::take(&mut *self.changes.lock()), Vec::new());
            if let Err(error) = changes.apply(&mut undo) {
                undo.into_iter().rev().for_each(Undo::run);
                return Err(error);
            }
            drop(undo);
            changes.folders.clear();
            self.prune(&changes.removed);
            Ok(())
        })
    }

    fn hand_over(&self) -> Pending<'_, String> {
        Box::pin(async {
            let Changes { files, folders, .. } = &mut *self.changes.lock();
            let named: Vec<(&Path, _)> = files.iter().map(|(hidden, path)| (&**hidden, path)).collect();
            let receipt = serde_json::to_string(&(named, &*folders));
            let receipt = receipt.map_err(|cause| failure(&self.target, cause.into()))?;
            files.drain(..).for_each(|(mut hidden, _)| hidden.disable_cleanup(true));
            folders.clear();
            Ok(receipt)
        })
    }

    fn adopt(&self, receipt: String) -> Pending<'_, ()> {
        Box::pin(async move {
            let (files, folders): (Vec<(PathBuf, PathBuf)>, Vec<PathBuf>) =
                serde_json::from_str(&receipt).map_err(|cause| failure(&self.target, cause.into()))?;
            let mut changes = self.changes.lock();
            changes.folders.extend(folders);
            changes.folders.sort_unstable();
            for (hidden, path) in files {
                let unseen = |cause| failure(&path, cause).with_hint("write to a folder that all machines share");
                let hidden = fs::metadata(&hidden).and_then(|_| TempPath::try_from_path(hidden)).map_err(unseen)?;
                changes.files.push((hidden, path));
            }
            Ok(())
        })
    }
}

impl Changes {
    fn stage(&mut self, path: &Path) -> io::Result<PathBuf> {
        // A link stays, and what it leads to is replaced.
        let path = real_path(path)?;
        let replaced = fs::metadata(&path).ok();
        if let Some(replaced) = &replaced {
            if !replaced.is_file() {
                return Err(io::Error::other(if replaced.is_dir() {
                    "it is a folder"
                } else {
                    "it is not a regular file"
                }));
            }
            // A rename would replace even a file that may not be written.
            OpenOptions::new().write(true).open(&path)?;
        }
        let folder = path.parent().unwrap_or(&path);
        let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            match fs::create_dir(folder) {
                Ok(()) => self.folders.push(folder.into()),
                Err(_) if folder.is_dir() => {}
                Err(cause) => return Err(cause),
            }
        }
        check_spelling(folder)?;
        // What replaces a file is private until it takes over that file's permissions.
        let hidden = match replaced {
            Some(_) => hidden_name().tempfile_in(folder)?.into_temp_path(),
            None => hidden_name().make_in(folder, |path| File::create_new(path))?.into_temp_path(),
        };
        let name = hidden.to_path_buf();
        self.files.push((hidden, path));
        Ok(name)
    }

    fn apply(&mut self, undo: &mut Vec<Undo>) -> Result<()> {
        let written: BTreeSet<_> = self.files.iter().map(|(_, path)| path).collect();
        for path in &self.removed {
            if !real_path(path).is_ok_and(|real| written.contains(&real)) {
                undo.push(
                    Undo::set_aside(path, |from, to| fs::rename(from, to)).map_err(|cause| failure(path, cause))?,
                );
            }
        }
        while let Some((mut hidden, path)) = self.files.pop() {
            let is_last = self.files.is_empty();
            let mut replace = || {
                match fs::metadata(&path) {
                    Ok(replaced) => {
                        inherit(&hidden, &replaced)?;
                        if !is_last {
                            let keep =
                                |from: &Path, to: &Path| fs::hard_link(from, to).or_else(|_| fs::rename(from, to));
                            undo.push(Undo::set_aside(&path, keep)?);
                        }
                    }
                    Err(_) => undo.push(Undo::Remove(path.clone())),
                }
                // Unlike `persist`, this takes long paths on Windows, and replaces a file that a query has open.
                fs::rename(&hidden, &path).map(|()| hidden.disable_cleanup(true))
            };
            replace().map_err(|cause| failure(&path, cause))?;
        }
        Ok(())
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        self.files.clear();
        self.folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// Takes back a step of a commit. Dropping it lets go of the old file.
enum Undo {
    Remove(PathBuf),
    Restore(TempPath, PathBuf),
}

impl Undo {
    fn set_aside(path: &Path, keep: impl Fn(&Path, &Path) -> io::Result<()>) -> io::Result<Self> {
        let kept = hidden_name().make_in(path.parent().unwrap_or(path), |hidden| keep(path, hidden))?;
        Ok(Self::Restore(kept.into_temp_path(), path.into()))
    }

    fn run(self) {
        match self {
            Self::Remove(path) => _ = fs::remove_file(path),
            // If even this fails, the old bytes stay under their hidden name.
            Self::Restore(mut kept, path) => {
                let has_failed = fs::rename(&kept, path).is_err();
                kept.disable_cleanup(has_failed);
            }
        }
    }
}

/// Windows and macOS take `kind=a` for a folder `kind=A` that is there, so its rows would be read back with that value.
fn check_spelling(folder: &Path) -> io::Result<()> {
    let is_partition = |name: &OsStr| name.as_encoded_bytes().contains(&b'=');
    if !is_partition(folder.as_os_str()) {
        return Ok(());
    }
    let on_disk = folder.canonicalize()?;
    match folder.iter().rev().zip(on_disk.iter().rev()).find(|(own, found)| own != found && is_partition(own)) {
        Some((own, found)) => Err(io::Error::other(format!("this file system cannot tell {own:?} from {found:?}"))),
        None => Ok(()),
    }
}

fn hidden_name() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".dunnart-").rand_bytes(12).suffix(".tmp");
    builder
}

fn inherit(hidden: &Path, replaced: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // Only root may give a file away, but anyone may choose among their own groups.
        _ = chown(hidden, Some(replaced.uid()), Some(replaced.gid()))
            .or_else(|_| chown(hidden, None, Some(replaced.gid())));
    }
    fs::set_permissions(hidden, replaced.permissions())
}

fn failure(path: &Path, cause: io::Error) -> Error {
    let error = Error::new(Code::Io, format!("cannot write {path:?}: {cause}")).in_file(path.to_string_lossy());
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => error.with_hint("make room, or write somewhere else"),
        _ => error,
    }
    .with_cause(cause)
}

/// It is opened for each write, so that thousands can be under way at once.
struct StagedFile {
    hidden: PathBuf,
    path: PathBuf,
}

impl NewFile for StagedFile {
    fn write(&mut self, bytes: Buffer<u8>) -> Pending<'_, ()> {
        Box::pin(async move {
            let file = OpenOptions::new().append(true).open(&self.hidden);
            file.and_then(|mut file| file.write_all(&bytes)).map_err(|cause| failure(&self.path, cause))
        })
    }

    fn finish(&mut self) -> Pending<'_, ()> {
        Box::pin(async { Ok(()) })
    }
}
