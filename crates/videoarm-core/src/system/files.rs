//! Files that appear whole or not at all, and ways to tell files apart.

use std::fs::{DirEntry, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use super::error::{Code, Error, IoContext, Result};
use super::interrupt;

/// How the names of unfinished files start.
pub const PARTIAL_PREFIX: &str = ".videoarm-partial-";

/// Who may read a new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Only the user.
    Private,
    /// As the user's umask says.
    Usual,
}

/// A file that takes its name only when committed. Dropped or interrupted, it leaves nothing.
pub struct AtomicFile {
    partial: NamedTempFile,
    destination: PathBuf,
    _guard: interrupt::Guard,
}

impl AtomicFile {
    /// Starts an empty file in the folder of `destination`.
    pub fn create(destination: &Path, access: Access) -> Result<Self> {
        let folder = destination.parent().unwrap_or(Path::new("."));
        let (partial, guard) = partial_file(folder, access).cannot("write", destination)?;
        Ok(Self {
            partial,
            destination: destination.to_owned(),
            _guard: guard,
        })
    }

    /// The temporary file, to which the contents are written.
    pub fn file(&mut self) -> &mut File {
        self.partial.as_file_mut()
    }

    /// Flushes to the disk, then renames: the file survives a power cut.
    pub fn commit(self) -> Result<()> {
        let synced = self.partial.as_file().sync_all();
        synced.cannot("write", &self.destination)?;
        self.commit_unsynced()
    }

    /// Flushes to the disk, and leaves the renaming to the caller.
    pub(crate) fn commit_by(self, rename: impl FnOnce(TempPath) -> Result<()>) -> Result<()> {
        let synced = self.partial.as_file().sync_all();
        synced.cannot("write", &self.destination)?;
        rename(self.partial.into_temp_path())
    }

    /// Renames without waiting for the disk, for files that are checked when read.
    pub fn commit_unsynced(self) -> Result<()> {
        let renamed = self.partial.persist(&self.destination).map(drop);
        renamed.map_err(|failed| Error::io("write", &self.destination, &failed.error))
    }
}

/// An empty temporary file in `folder`, which is removed on drop and also after a signal.
pub(crate) fn partial_file(
    folder: &Path,
    access: Access,
) -> io::Result<(NamedTempFile, interrupt::Guard)> {
    let mut builder = tempfile::Builder::new();
    if access == Access::Usual {
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    interrupt::guarded(|| {
        let partial = builder.prefix(PARTIAL_PREFIX).tempfile_in(folder)?;
        let path = partial.path().to_owned();
        Ok((partial, Box::new(move || drop(std::fs::remove_file(path)))))
    })
}

/// Replaces or creates a file in one step; see [`AtomicFile`].
pub fn write_atomically(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    let mut file = AtomicFile::create(path, access)?;
    file.file().write_all(bytes).cannot("write", path)?;
    file.commit()
}

/// What is in a folder. A folder or an entry that cannot be read counts as absent.
pub fn entries_of(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// Reads until the end of `from`, or until `max_bytes` have been read.
pub(crate) fn read_up_to(from: impl Read, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(max_bytes).read_to_end(&mut bytes).map(|_| bytes)
}

/// Up to `max_bytes` of a file, from `offset` on.
pub(crate) fn read_at(mut file: &File, offset: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::with_capacity(max_bytes as usize);
    file.take(max_bytes).read_to_end(&mut bytes).map(|_| bytes)
}

/// Reads a whole file, refusing one over `max_bytes`. `kind` names it, as in "subtitle file".
pub fn read_limited(path: &Path, max_bytes: u64, kind: &str) -> Result<Vec<u8>> {
    let bytes = read_up_to(File::open(path).cannot("read", path)?, max_bytes + 1);
    match bytes.cannot("read", path)? {
        bytes if bytes.len() as u64 <= max_bytes => Ok(bytes),
        _ => Err(over_limit(
            path,
            &format!("is over {} MiB", max_bytes >> 20),
            kind,
        )),
    }
}

/// The error for a file that is too large for its `kind`. `excess` follows its path: "is over 1
/// MiB".
pub(crate) fn over_limit(path: &Path, excess: &str, kind: &str) -> Error {
    let message = format!("{} {excess}, the limit for a {kind}", path.display());
    let hint = format!("Check that it is the {kind} you meant.");
    Error::new(Code::LimitExceeded, message, hint)
}

/// An absolute path that JSON can hold. Links are not followed.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).cannot("use the path", path)?;
    if absolute.to_str().is_none() {
        return Err(Error::usage(
            format!("the path {} is not valid Unicode", absolute.display()),
            "Rename it, or reach it through a link with a plain name.",
        ));
    }
    Ok(absolute)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether `text` has the form of a SHA-256: 64 hexadecimal digits.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The SHA-256 of `bytes`, in lower-case hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

/// [`sha256`] of a file of any size.
pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    for_each_block(path, |block| hasher.update(block)).map(|()| hex(&hasher.finalize()))
}

/// A CRC-32 is far faster than a SHA-256, and enough to notice damage.
pub(crate) fn crc32_of_file(path: &Path) -> Result<u32> {
    let mut hasher = crc32fast::Hasher::new();
    for_each_block(path, |block| hasher.update(block)).map(|()| hasher.finalize())
}

fn for_each_block(path: &Path, mut take: impl FnMut(&[u8])) -> Result<()> {
    let (mut file, mut buffer) = (File::open(path).cannot("read", path)?, vec![0; 1 << 18]);
    while let count @ 1.. = file.read(&mut buffer).cannot("read", path)? {
        take(&buffer[..count]);
    }
    Ok(())
}

/// A short name for some settings, fit for a file in the cache.
pub fn short_hash(text: &str) -> String {
    sha256(text.as_bytes())[..20].to_owned()
}

/// A cheap name for a file's contents, from its size, its modification time and its two ends.
pub fn identity(path: &Path) -> Result<String> {
    const END_BYTES: u64 = 1 << 16;
    let hash = || -> io::Result<String> {
        // Opening a pipe would wait for a writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH);
        let mut bytes = format!("{} {modified:?}", metadata.len()).into_bytes();
        for offset in [0, metadata.len().saturating_sub(END_BYTES)] {
            bytes.extend(read_at(&file, offset, END_BYTES)?);
        }
        Ok(sha256(&bytes)[..20].to_owned())
    };
    hash().cannot("read", path)
}
