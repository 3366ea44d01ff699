//! The one temporary file of a query. It has no name, so it is gone once it is closed, even if the process is killed.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use dunnart_vector::{Code, Error, Result};
use parking_lot::Mutex;

use crate::execution::Execution;

/// The file is handed out in blocks, which are used again once their rows are no longer needed.
const BLOCK_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(crate) struct SpillFile {
    file: File,
    folder: Arc<Path>,
    blocks: Mutex<Blocks>,
}

#[derive(Debug, Default)]
struct Blocks {
    count: u64,
    free: Vec<u64>,
}

/// The bytes of one write. The file stays open for as long as any of these lives.
pub(super) struct Extent {
    file: Arc<SpillFile>,
    blocks: Vec<u64>,
}

impl SpillFile {
    pub(super) fn of(execution: &Execution) -> Result<Arc<Self>> {
        let mut current = execution.spill_file.lock();
        if let Some(file) = current.upgrade() {
            return Ok(file);
        }
        let folder = Arc::clone(&execution.settings.temp_dir);
        let file = create(&folder).map_err(|cause| failure("create", &folder, cause))?;
        let file = Arc::new(Self { file, folder, blocks: Mutex::default() });
        *current = Arc::downgrade(&file);
        Ok(file)
    }

    pub(super) fn write(self: Arc<Self>, bytes: &[u8]) -> Result<Extent> {
        let blocks = self.blocks.lock().take(bytes.len().div_ceil(BLOCK_BYTES));
        let extent = Extent { file: self, blocks };
        let Self { file, folder, .. } = &*extent.file;
        for (block, bytes) in extent.blocks.iter().zip(bytes.chunks(BLOCK_BYTES)) {
            write_at(file, bytes, block * BLOCK_BYTES as u64).map_err(|cause| failure("write", folder, cause))?;
        }
        Ok(extent)
    }
}

impl Blocks {
    fn take(&mut self, wanted: usize) -> Vec<u64> {
        let mut taken = self.free.split_off(self.free.len().saturating_sub(wanted));
        let fresh = self.count..self.count + (wanted - taken.len()) as u64;
        self.count = fresh.end;
        taken.extend(fresh);
        taken
    }
}

impl Extent {
    pub(super) fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let SpillFile { file, folder, .. } = &*self.file;
        let (mut bytes, mut at) = (vec![0; range.len()], range.start);
        while at < range.end {
            let end = range.end.min((at + 1).next_multiple_of(BLOCK_BYTES));
            let offset = self.blocks[at / BLOCK_BYTES] * BLOCK_BYTES as u64 + (at % BLOCK_BYTES) as u64;
            read_at(file, &mut bytes[at - range.start..end - range.start], offset)
                .map_err(|cause| failure("read", folder, cause))?;
            at = end;
        }
        Ok(bytes)
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        self.file.blocks.lock().free.append(&mut self.blocks);
    }
}

fn failure(verb: &str, folder: &Path, cause: io::Error) -> Error {
    let (reason, hint) = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            ("the disk is full".into(), "free some space, set `tempDir` to a larger disk, or raise `memoryLimit`")
        }
        _ => (cause.to_string(), "set `tempDir` to a folder that exists and can be written, or raise `memoryLimit`"),
    };
    let message = format!(
        "the query does not fit in memory, and cannot {verb} a temporary file in {}: {reason}",
        folder.display()
    );
    Error::new(Code::Io, message).with_hint(hint).with_cause(cause)
}

fn create(folder: &Path) -> io::Result<File> {
    let file = tempfile::tempfile_in(folder)?;
    // Some file systems have no permissions to set. Nobody else can open a file without a name in any case.
    #[cfg(unix)]
    let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    Ok(file)
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let written = std::os::windows::fs::FileExt::seek_write(file, bytes, offset)?;
    if written == bytes.len() { Ok(()) } else { Err(ErrorKind::StorageFull.into()) }
}

#[cfg(windows)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let read = std::os::windows::fs::FileExt::seek_read(file, bytes, offset)?;
    if read == bytes.len() { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
}
