//! Which names a folder or a glob takes in, in any store.

use std::ffi::OsStr;
use std::path::Path;

use dunnart_vector::{Code, Error};

use super::uncompressed_name;

pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Whether a name is hidden, or one that writers keep for themselves, such as `_SUCCESS` and `_temporary`, and no part
/// of the `glob` asks for it by its first character.
pub fn is_left_out(name: &OsStr, glob: &str, extension: &str) -> bool {
    let bytes = name.as_encoded_bytes();
    let is_clutter = bytes.starts_with(b".")
        || bytes.starts_with(b"_")
            && !bytes.contains(&b'=')
            && (extension.is_empty() || !has_extension(name.as_ref(), extension));
    is_clutter && !Path::new(glob).iter().any(|part| part.as_encoded_bytes()[0] == bytes[0])
}

/// Every file has the empty one.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    let kin = match extension {
        "json" => &["json", "jsonl", "ndjson"][..],
        "arrow" => &["arrow", "arrows", "feather", "ipc"],
        _ => std::slice::from_ref(&extension),
    };
    let is_kin = |found: &OsStr| kin.iter().any(|own| found.eq_ignore_ascii_case(own));
    extension.is_empty() || uncompressed_name(path).extension().is_some_and(is_kin)
}

/// Only `**` reaches across a slash.
pub fn whole_names() -> glob::MatchOptions {
    glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() }
}

pub fn invalid_glob(pattern: &str, cause: &glob::PatternError) -> Error {
    Error::new(Code::InvalidArgument, format!("{pattern:?} is not a valid glob: {}", cause.msg)).in_file(pattern)
}
