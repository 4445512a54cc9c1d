//! Files that appear whole or not at all, and ways to tell files apart.

use std::fs::File;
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
        let mut builder = tempfile::Builder::new();
        builder.prefix(PARTIAL_PREFIX);
        if access == Access::Usual {
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let (partial, guard) = interrupt::guarded(|| {
            let partial = builder.tempfile_in(folder)?;
            let path = partial.path().to_owned();
            Ok((partial, Box::new(move || drop(std::fs::remove_file(path)))))
        })
        .cannot("write", destination)?;
        Ok(Self {
            partial,
            destination: destination.to_owned(),
            _guard: guard,
        })
    }

    /// For writing the contents.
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
        match self.partial.persist(&self.destination) {
            Ok(_) => Ok(()),
            Err(failed) => Err(Error::io("write", &self.destination, &failed.error)),
        }
    }
}

/// Replaces or creates a file in one step; see [`AtomicFile`].
pub fn write_atomically(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    let mut file = AtomicFile::create(path, access)?;
    file.file().write_all(bytes).cannot("write", path)?;
    file.commit()
}

/// Reads a whole file, refusing one over `max_bytes`. `kind` names it, as in "subtitle file".
pub fn read_limited(path: &Path, max_bytes: u64, kind: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
        .cannot("read", path)?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::new(
            Code::LimitExceeded,
            format!(
                "{} is over {} MiB, the limit for a {kind}",
                path.display(),
                max_bytes >> 20
            ),
            format!("Check that it is the {kind} you meant."),
        ));
    }
    Ok(bytes)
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

/// In lower-case hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

/// [`sha256`] of a file of any size.
pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut file = File::open(path).cannot("read", path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer).cannot("read", path)? {
            0 => return Ok(hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

/// Far faster than a SHA-256, and enough to notice damage.
pub(crate) fn crc32_of_file(path: &Path) -> Result<u32> {
    let mut file = File::open(path).cannot("read", path)?;
    let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 18]);
    loop {
        match file.read(&mut buffer).cannot("read", path)? {
            0 => return Ok(hasher.finalize()),
            count => hasher.update(&buffer[..count]),
        }
    }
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
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH);
        let mut bytes = format!("{} {modified:?}", metadata.len()).into_bytes();
        (&mut file).take(END_BYTES).read_to_end(&mut bytes)?;
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(END_BYTES)))?;
        file.take(END_BYTES).read_to_end(&mut bytes)?;
        Ok(sha256(&bytes)[..20].to_owned())
    };
    hash().cannot("read", path)
}
