//! The names of new files, and what becomes of the old ones.

use std::collections::HashMap;
use std::path::{Component, Path};

use dunnart_formats::{Store, Transaction, partition_key, respelt_folder};
use dunnart_frontend::FileFormat;
use dunnart_vector::{Code, Error, Result, shown_path, url_scheme};
use serde::{Deserialize, Serialize};

use super::options::{Existing, Layout};

pub struct Destination {
    /// That of a folder ends in a slash.
    path: String,
    layout: Layout,
    pub naming: Naming,
    /// Of a fragment's share: the number that all its parts have, before their own.
    share: Option<u64>,
    /// The files that go if their partition gets new rows.
    replaceable: HashMap<String, Vec<String>>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Naming {
    next_part: u64,
    /// Keeps names apart from the old ones, and from those of a write that runs at the same time.
    token: String,
}

impl Destination {
    /// For the fragment numbered `part`, in a folder that the driver has looked at.
    pub fn of_share(path: &str, layout: Layout, naming: Naming, part: usize) -> Self {
        let share = Some(naming.next_part + part as u64);
        Self { share, naming: Naming { next_part: 0, ..naming }, ..Self::at(path, layout) }
    }

    fn at(path: &str, layout: Layout) -> Self {
        let slash = if layout.rows_per_part.is_none() || path.ends_with('/') { "" } else { "/" };
        let (path, replaceable) = (format!("{path}{slash}"), HashMap::new());
        Self { path, layout, naming: Naming::default(), share: None, replaceable }
    }

    pub async fn new(store: &dyn Store, transaction: &dyn Transaction, path: &str, layout: Layout) -> Result<Self> {
        let mut own = Self::at(path, layout);
        if own.layout.rows_per_part.is_some() {
            own.make_way(store.contents(&own.path).await?, transaction)?;
        } else if own.layout.existing == Existing::Refuse {
            match store.list(path, "").await {
                Ok(found) if found.iter().any(|entry| entry.path == shown_path(path)) => {
                    return Err(own.refusal("already exists").with_hint("set `overwrite` to true, or leave it out"));
                }
                Err(error) if error.code != Code::FileNotFound => return Err(error),
                _ => {}
            }
        }
        Ok(own)
    }

    /// Whether no other process writes files to it.
    pub fn is_whole(&self) -> bool {
        self.share.is_none()
    }

    pub fn rows_per_file(&self) -> usize {
        self.layout.rows_per_part.unwrap_or(usize::MAX)
    }

    /// `partition` is empty, or folders that each end in a slash.
    pub fn next_path(&mut self, partition: &str, transaction: &dyn Transaction) -> Result<String> {
        if self.layout.rows_per_part.is_none() {
            return Ok(self.path.clone());
        }
        let Self { path, naming: Naming { next_part, token }, share, layout, .. } = &*self;
        let share = share.map(|share| format!("{share:05}-")).unwrap_or_default();
        let path = format!("{path}{partition}part-{share}{next_part:05}{token}.{}", layout.extension);
        self.naming.next_part += 1;
        self.make_way_for(&path, transaction).map(|()| path)
    }

    /// Removes the files that go because of a new one within the folder.
    pub fn make_way_for(&mut self, path: &str, transaction: &dyn Transaction) -> Result<()> {
        let partition = path[self.path.len()..].trim_end_matches(|letter| letter != '/');
        self.replaceable.remove(partition).iter().flatten().try_for_each(|old| transaction.remove(old))
    }

    fn make_way(&mut self, contents: Vec<String>, transaction: &dyn Transaction) -> Result<()> {
        let existing = self.layout.existing;
        if existing != Existing::Refuse {
            self.naming.token = format!("-{:012x}", uuid::Uuid::new_v4().as_u128() >> 80);
        }
        let depth = names(&self.path).count();
        for path in contents {
            let names: Vec<_> = names(&path).skip(depth).collect();
            let Some((name, folders)) = names.split_last().filter(|(name, folders)| self.is_data(name, folders)) else {
                continue;
            };
            let found = || format!("{:?}", names.join("/"));
            match existing {
                Existing::Refuse => {
                    let error = self.refusal(&format!("already holds data, such as {}", found()));
                    return Err(error.with_hint("ask for `overwrite` or `append`, or write to another folder"));
                }
                Existing::Keep | Existing::ReplacePartitions if !self.is_partitioned_alike(folders) => {
                    let error = self.refusal(&format!("holds {}, which is partitioned by other columns", found()));
                    return Err(error.with_hint("partition by the same columns, or replace it all with `overwrite`"));
                }
                // New parts then come after the old, in the order in which a folder is read.
                Existing::Keep => {
                    self.naming.next_part = self.naming.next_part.max(part_number(name).map_or(0, |last| last + 1))
                }
                _ if !folders.iter().all(|folder| folder.contains('=')) => {
                    let error = self.refusal(&format!("holds {}, which is not in a folder of partitions", found()));
                    return Err(error.with_hint("move that away, or write to a folder of its own"));
                }
                Existing::Replace => transaction.remove(&path)?,
                Existing::ReplacePartitions => {
                    let partition = folders.iter().map(|folder| respelt_folder(folder) + "/").collect();
                    self.replaceable.entry(partition).or_default().push(path.clone());
                }
            }
        }
        Ok(())
    }

    /// Otherwise old and new files could not be read as one table, nor one partition take the place of another.
    fn is_partitioned_alike(&self, folders: &[&str]) -> bool {
        let old = folders.iter().filter_map(|folder| partition_key(folder)).map(|key| key.to_lowercase());
        old.eq(self.layout.partition_by.iter().map(|name| name.to_lowercase()))
    }

    /// What a read of the folder in this format would take in, and parts in any format.
    fn is_data(&self, name: &str, folders: &[&str]) -> bool {
        let is_hidden = |folder: &&str| folder.starts_with('.') || folder.starts_with('_') && !folder.contains('=');
        let own = self.layout.extension.split('.').next().unwrap_or_default();
        let is_part = (name.starts_with("part-") || name.starts_with("data_")) && !name.ends_with(".txt");
        let is_data = dunnart_formats::has_extension(name.as_ref(), if own == "arrows" { "arrow" } else { own })
            || is_part && FileFormat::of_path(name).is_some();
        is_data && !name.starts_with('.') && !folders.iter().any(is_hidden)
    }

    fn refusal(&self, reason: &str) -> Error {
        let path = shown_path(&self.path);
        Error::new(Code::AlreadyExists, format!("{path:?} {reason}")).in_file(path)
    }
}

/// Less any leading `.`, which a listing may or may not keep.
fn names(path: &str) -> impl Iterator<Item = &str> {
    let rest = url_scheme(path).map_or(path, |scheme| &path[scheme.len()..]);
    Path::new(rest).components().filter(|name| *name != Component::CurDir).filter_map(|name| name.as_os_str().to_str())
}

fn part_number(name: &str) -> Option<u64> {
    name.strip_prefix("part-")?.split(['-', '.']).next()?.parse::<u32>().ok().map(u64::from)
}
