//! The errors of reading a file, in any format.

use dunnart_vector::{Code, Error};

/// `reason` completes "cannot read the file: ...". A reader names the file by [`failed`].
#[cold]
pub fn corrupt(reason: impl Into<String>) -> Error {
    Error::new(Code::CorruptFile, reason)
}

/// Names the file, and the column, in an error that does not yet.
#[cold]
pub fn failed(error: Error, path: &str, column: Option<&str>) -> Error {
    if error.file.is_some() || error.code == Code::OutOfMemory {
        return error.in_file(path);
    }
    let column = column.map(|name| format!("column {name:?} of ")).unwrap_or_default();
    error.reworded(format!("cannot read {column}{path:?}: {}", error.message)).in_file(path)
}

pub fn unreadable(code: Code, path: &str, reason: &str) -> Error {
    failed(Error::new(code, reason), path, None)
}
