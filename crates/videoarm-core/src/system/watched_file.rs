//! Notices when a file is truncated, replaced or appended to while it is being read.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use super::error::{Code, Error, IoContext, Result};
use super::files;
use super::memo::Memo;
use super::threads::lock;

/// A file, and what it was like when the work on it began.
#[derive(Debug, Clone)]
pub(crate) struct WatchedFile {
    path: PathBuf,
    size: u64,
    modified: SystemTime,
    identity: String,
    /// A checksum of the bytes just before `size`.
    tail: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Change {
    None,
    /// Bytes were only appended, as by a recording or a download, so what was read is still valid.
    Grown,
    Other,
}

impl WatchedFile {
    /// One request opens a file many times, and reads its ends again only once it has changed.
    pub(crate) fn open(memo: &Memo, path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).cannot("read", path)?;
        let (size, modified) = (metadata.len(), metadata.modified().cannot("read", path)?);
        let latest = memo.get_or_make(path, Mutex::<Option<Self>>::default);
        let mut latest = lock(&latest);
        if let Some(file) = &*latest
            && (file.size, file.modified) == (size, modified)
        {
            return Ok(file.clone());
        }
        let file = Self {
            path: path.to_owned(),
            size,
            modified,
            identity: files::identity(path)?,
            tail: checksum_before(path, size).cannot("read", path)?,
        };
        Ok(latest.insert(file).clone())
    }

    /// See [`files::identity`].
    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    /// Fails if what has been read may not be what the file held when the work began.
    pub(crate) fn check(&self) -> Result<()> {
        if self.change() != Change::Other {
            return Ok(());
        }
        let path = self.path.display();
        Err(Error::new(
            Code::FileChanged,
            format!("{path} was changed or removed while it was read"),
            "Wait until it is whole, then run the command again.",
        ))
    }

    /// The warning for a result that came from the file, if the file has changed since.
    pub(crate) fn warning(&self) -> Option<String> {
        let what = match self.change() {
            Change::None => return None,
            Change::Grown => {
                "is still being written: what was added since it was opened is left out"
            }
            Change::Other => "was changed or removed while it was read: run the command again",
        };
        Some(format!("{} {what}", self.path.display()))
    }

    fn change(&self) -> Change {
        let Ok(now) = fs::metadata(&self.path) else {
            return Change::Other;
        };
        let is_untouched = now.len() == self.size && now.modified().ok() == Some(self.modified);
        match checksum_before(&self.path, self.size) {
            Ok(tail) if tail == self.tail && is_untouched => Change::None,
            Ok(tail) if tail == self.tail && now.len() > self.size => Change::Grown,
            _ => Change::Other,
        }
    }
}

fn checksum_before(path: &Path, end: u64) -> std::io::Result<u32> {
    let length = end.min(1 << 16);
    let bytes = files::read_at(&fs::File::open(path)?, end - length, length)?;
    match bytes.len() as u64 == length {
        true => Ok(crc32fast::hash(&bytes)),
        false => Err(std::io::ErrorKind::UnexpectedEof.into()),
    }
}
