//! Files on this machine. They are read by position and never mapped, as a mapped file that shrinks kills the process.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use dunnart_vector::{Code, Error, Pending, Result};

use super::names::{WILDCARDS, has_extension, invalid_glob, is_left_out, whole_names};
use super::staged::LocalTransaction;
use super::{Entry, Object, Store, Transaction, Version};

#[derive(Clone, Copy, Debug, Default)]
pub struct LocalStore;

/// Asked of a path that may lead elsewhere, before a search goes there.
type Guard<'a> = Option<&'a dyn Fn(&Path) -> Result<()>>;

impl LocalStore {
    pub(super) fn find(pattern: &str, extension: &str, guard: Guard) -> Result<Vec<Entry>> {
        let path = Path::new(pattern);
        let not_found = |message: String| Error::new(Code::FileNotFound, message).in_file(pattern);
        // A file's own name may hold the characters of a glob, so it is tried first.
        let (mut entries, none) = match fs::metadata(path) {
            Ok(found) if found.is_file() => return Ok(vec![entry(path, &found)?]),
            Ok(found) if found.is_dir() => {
                let files = beneath(vec![path.into()], &|name| is_left_out(name, "", extension), guard)?;
                (
                    entries(files.into_iter().filter(|file| has_extension(file, extension)))?,
                    if extension.is_empty() {
                        "no files are in".into()
                    } else {
                        format!("no .{extension} files are in")
                    },
                )
            }
            Ok(_) => return Err(Error::new(Code::Io, format!("{pattern:?} is not a regular file")).in_file(pattern)),
            Err(_) if pattern.contains(WILDCARDS) => (matches(pattern, extension, guard)?, "no files match".into()),
            Err(cause) => return Err(failure(path, cause)),
        };
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        if entries.is_empty() { Err(not_found(format!("{none} {pattern:?}"))) } else { Ok(entries) }
    }
}

impl Store for LocalStore {
    fn list<'a>(&'a self, pattern: &'a str, extension: &'a str) -> Pending<'a, Vec<Entry>> {
        Box::pin(async { Self::find(pattern, extension, None) })
    }

    fn open(&self, entry: &Entry) -> Result<Box<dyn Object>> {
        let file = File::open(&entry.path).map_err(|cause| failure(entry.path.as_ref(), cause))?;
        Ok(Box::new(LocalFile { file, entry: entry.clone() }))
    }

    fn contents<'a>(&'a self, folder: &'a str) -> Pending<'a, Vec<String>> {
        Box::pin(async move {
            let mut folders = Vec::from_iter(Some(PathBuf::from(folder)).filter(|folder| folder.is_dir()));
            let mut files = Vec::new();
            while let Some(folder) = folders.pop() {
                let failed = |cause| failure(&folder, cause);
                for child in fs::read_dir(&folder).map_err(failed)? {
                    let child = child.map_err(failed)?;
                    if child.file_type().map_err(failed)?.is_dir() {
                        folders.push(child.path());
                    } else {
                        files.push(child.path().to_string_lossy().into_owned());
                    }
                }
            }
            files.sort_unstable();
            Ok(files)
        })
    }

    fn begin(&self, target: &str) -> Result<Box<dyn Transaction>> {
        Ok(Box::new(LocalTransaction::new(target)))
    }
}

/// Where a path leads, with no link or `..` left in it, whether or not anything is there.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    follow(&mut real, &std::path::absolute(path)?, &mut 0).map(|()| real)
}

/// Moves `real` along `path`, and counts the `links` on the way.
fn follow(real: &mut PathBuf, path: &Path, links: &mut usize) -> io::Result<()> {
    const MOST_LINKS: usize = 40;
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::Prefix(_) | Component::RootDir => real.push(part),
            // On Windows, pushing a name such as `C:` would start the path afresh.
            Component::Normal(name) if Path::new(name).components().next() != Some(part) => {
                return Err(ErrorKind::InvalidFilename.into());
            }
            Component::Normal(name) => {
                real.push(name);
                let Ok(target) = fs::read_link(&real) else { continue };
                *links += 1;
                if *links > MOST_LINKS {
                    return Err(io::Error::other("its links go round in circles"));
                }
                real.pop();
                follow(real, &target, links)?;
            }
        }
    }
    Ok(())
}

/// All that is not a folder, at any depth.
fn beneath(mut folders: Vec<PathBuf>, is_left_out: &dyn Fn(&OsStr) -> bool, guard: Guard) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    while let Some(folder) = folders.pop() {
        let failed = |cause| failure(&folder, cause);
        // Links can lead back to a folder.
        if !seen.insert(folder.canonicalize().map_err(failed)?) {
            continue;
        }
        for child in fs::read_dir(&folder).map_err(failed)? {
            let child = child.map_err(failed)?;
            if !is_left_out(&child.file_name()) {
                if let Some(guard) = guard
                    && child.file_type().map_err(failed)?.is_symlink()
                {
                    guard(&child.path())?;
                }
                if child.path().is_dir() { &mut folders } else { &mut files }.push(child.path());
            }
        }
    }
    Ok(files)
}

/// Leaves out clutter that the pattern does not ask for by its first character.
fn matches(pattern: &str, extension: &str, guard: Guard) -> Result<Vec<Entry>> {
    // A folder's own name may hold the characters of a glob too.
    let folder = Path::new(pattern).ancestors().find(|folder| folder.is_dir()).and_then(Path::to_str).unwrap_or("");
    let rest = &pattern[folder.len()..];
    let is_left_out = |name: &OsStr| is_left_out(name, rest, extension);
    let invalid = |cause| invalid_glob(pattern, &cause);
    let find = |glob: &str| -> Result<Vec<PathBuf>> {
        let paths = glob::glob(if glob.is_empty() { "." } else { glob }).map_err(invalid)?;
        paths.map(|path| path.map_err(|error| failure(&PathBuf::from(error.path()), error.into()))).collect()
    };
    let glob = glob::Pattern::escape(folder) + rest;
    if let Some(guard) = guard {
        // A level at a time, so that the library never looks behind a link that has not been judged.
        let mut level = PathBuf::from(glob::Pattern::escape(folder));
        let parts = Path::new(rest.trim_start_matches(std::path::is_separator)).iter();
        for part in parts.take_while(|part| !part.to_string_lossy().contains("**")) {
            level.push(part);
            find(&level.to_string_lossy())?.iter().try_for_each(|path| guard(path))?;
        }
    }
    let mut paths = match glob.split_once("**") {
        None => find(&glob)?,
        // The library's own walk would follow a link round in circles, and list a file once for each turn.
        Some((roots, tail)) => {
            let whole =
                glob::Pattern::new(&names(glob.as_ref()).collect::<PathBuf>().to_string_lossy()).map_err(invalid)?;
            let roots = find(roots)?.into_iter().filter(|root| root.is_dir()).collect();
            let mut files = beneath(roots, &is_left_out, guard)?;
            files.retain(|file| match tail {
                "" => has_extension(file, extension),
                _ => whole.matches_path_with(&names(file).collect::<PathBuf>(), whole_names()),
            });
            files
        }
    };
    paths.retain(|path| !names(path).skip(names(folder.as_ref()).count()).any(is_left_out));
    entries(paths)
}

/// Less any leading `.`, which the matches of a glob may or may not keep.
fn names(path: &Path) -> impl Iterator<Item = &OsStr> {
    path.iter().filter(|name| *name != ".")
}

/// Of those `paths` that are regular files.
fn entries(paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Entry>> {
    let if_file = |path: PathBuf| {
        let found = fs::metadata(&path).map_err(|cause| failure(&path, cause))?;
        found.is_file().then(|| entry(&path, &found)).transpose()
    };
    paths.into_iter().filter_map(|path| if_file(path).transpose()).collect()
}

fn entry(path: &Path, metadata: &Metadata) -> Result<Entry> {
    let version = version(metadata).map_err(|cause| failure(path, cause))?;
    Ok(Entry { path: path.to_string_lossy().into_owned(), version, remote: None })
}

fn version(metadata: &Metadata) -> io::Result<Version> {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        u128::from(metadata.dev()) << 64 | u128::from(metadata.ino())
    };
    #[cfg(not(unix))]
    let identity = metadata.created().ok().and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok());
    #[cfg(not(unix))]
    let identity = identity.unwrap_or_default().as_nanos();
    Ok(Version { size: metadata.len(), modified: metadata.modified()?, identity })
}

fn failure(path: &Path, cause: io::Error) -> Error {
    let error = match cause.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            let from = std::env::current_dir().ok().filter(|_| path.is_relative());
            let error = Error::new(Code::FileNotFound, format!("there is no file or folder {path:?}"));
            from.into_iter().fold(error, |error, from| error.with_hint(format!("relative paths start at {from:?}")))
        }
        _ => Error::new(Code::Io, format!("cannot read {path:?}: {cause}")),
    };
    error.with_cause(cause).in_file(path.to_string_lossy())
}

struct LocalFile {
    file: File,
    entry: Entry,
}

impl Object for LocalFile {
    fn read_at(&self, offset: u64, target: &mut [u8]) -> Result<()> {
        let Entry { path, version: listed, .. } = &self.entry;
        let failed = |cause| failure(path.as_ref(), cause);
        let outcome = read_exactly(&self.file, offset, target);
        // Asked afterwards, so that a write during the read is noticed too.
        if self.file.metadata().and_then(|now| version(&now)).map_err(failed)? != *listed {
            let error = Error::new(Code::Io, format!("{path:?} changed while it was being read"));
            return Err(error.with_hint("run the query again once the file is written").in_file(path));
        }
        outcome.map_err(failed)
    }
}

#[cfg(unix)]
fn read_exactly(file: &File, offset: u64, target: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, target, offset)
}

#[cfg(windows)]
fn read_exactly(file: &File, offset: u64, target: &mut [u8]) -> io::Result<()> {
    let mut done = 0;
    while done < target.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut target[done..], offset + done as u64)? {
            0 => return Err(ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}
