//! Finds what a URL names. The keys of a bucket are taken for files in folders, and matched as they would be on disk.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, UNIX_EPOCH};

use dunnart_vector::{Code, Error, Result, shown_path, url_scheme};

use super::RemoteStore;
use super::protocol::{Found, Request};
use crate::store::names::{WILDCARDS, has_extension, invalid_glob, is_left_out, whole_names};
use crate::store::{Entry, Version};

pub fn as_folder(url: &str) -> String {
    format!("{}/", url.strip_suffix('/').unwrap_or(url))
}

impl RemoteStore {
    pub(super) async fn find(&self, pattern: &str, extension: &str) -> Result<Vec<Entry>> {
        let shown = shown_path(pattern);
        let has_folders = url_scheme(pattern).is_some_and(|scheme| scheme == "s3");
        let wildcard = pattern.find(WILDCARDS).filter(|_| has_folders);
        let mut entries = match wildcard {
            Some(at) => self.matches(pattern, at, extension).await?,
            None => {
                let found: Option<Found> = self.ask("read", pattern, &Request::Find { url: pattern }).await?;
                found.iter().map(|found| entry(&shown, found)).collect()
            }
        };
        if entries.is_empty() && has_folders {
            let folder = as_folder(pattern);
            let found: Vec<Found> = self.ask("read", pattern, &Request::List { url: &folder, deep: true }).await?;
            let is_data = |name: &str| {
                has_extension(name.as_ref(), extension)
                    && !name.split('/').any(|part| is_left_out(part.as_ref(), "", extension))
            };
            entries.extend(found.iter().filter(|found| is_data(&found.name)).map(|found| entry(&folder, found)));
        }
        if entries.is_empty() {
            let none = match wildcard {
                Some(_) => "no files match".into(),
                None if has_folders && !extension.is_empty() => {
                    format!("there is no file, nor a folder of .{extension} files, at")
                }
                None => "there is no file".into(),
            };
            return Err(Error::new(Code::FileNotFound, format!("{none} {shown:?}")).in_file(shown));
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// Only the keys that start as the pattern does before its first `wildcard` are listed.
    async fn matches(&self, pattern: &str, wildcard: usize, extension: &str) -> Result<Vec<Entry>> {
        let (fixed, tail) = pattern.split_at(wildcard);
        let request = Request::List { url: fixed, deep: tail.contains('/') || tail.contains("**") };
        let found: Vec<Found> = self.ask("read", pattern, &request).await?;
        // A file's own name may hold the characters of a glob.
        if let Some(itself) = found.iter().find(|found| found.name == tail) {
            return Ok(vec![entry(fixed, itself)]);
        }
        let folder = fixed.rfind('/').map_or(0, |slash| slash + 1);
        let rest = &pattern[folder..];
        let glob = glob::Pattern::new(rest).map_err(|cause| invalid_glob(&shown_path(pattern), &cause))?;
        let is_match = |entry: &Entry| {
            let name = &entry.path[folder..];
            glob.matches_with(name, whole_names())
                && (!rest.ends_with("**") || has_extension(name.as_ref(), extension))
                && !name.split('/').any(|part| is_left_out(part.as_ref(), rest, extension))
        };
        Ok(found.iter().map(|found| entry(fixed, found)).filter(is_match).collect())
    }
}

fn entry(url: &str, found: &Found) -> Entry {
    let mut tag = DefaultHasher::new();
    found.tag.hash(&mut tag);
    let modified = UNIX_EPOCH + Duration::from_millis(found.modified);
    let version = Version { size: found.size, modified, identity: tag.finish().into() };
    Entry { path: format!("{url}{}", found.name), version, remote: Some(found.file) }
}
