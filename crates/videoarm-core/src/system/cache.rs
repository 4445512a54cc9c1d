//! The on-disk cache of computed values, downloads and models.
//!
//! The cache is a set of entries, one folder each. A command holds a shared lock on the entries
//! that it uses, so that cleaning passes them over. Values carry a checksum, and a damaged one
//! reads as missing.
//!
//! An entry of what is derived from a file refuses every write once that file has been truncated
//! or replaced. So no reader of a video has to guard against caching a result from half a file.

use crate::message;
use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Error, IoContext, Result};
use super::files::{Access, AtomicFile, read_up_to};
use super::threads::lock;
use super::watched_file::WatchedFile;

/// Marks a folder as an entry. Its lock says "in use"; its modification time, "last used".
pub const IN_USE_FILE: &str = ".videoarm-entry";

/// A part of the cache, with a folder of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Area {
    /// Everything derived from one file, keyed by the file's identity.
    Media,
    /// One entry for each URL.
    Downloads,
    /// One entry for each model. Its folder can be moved apart from the rest.
    Models,
}

/// The cache, and the entries of it that one command holds.
#[derive(Debug, Clone)]
pub struct Cache {
    root: PathBuf,
    models: PathBuf,
    /// Every entry opened so far, so that a path into one stays good until the command ends.
    opened: Arc<Mutex<Vec<Entry>>>,
    /// The folders of entries that were changed, and are no longer held.
    adopted: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Cache {
    /// Creates nothing yet.
    pub(super) fn new(root: &Path, models: &Path) -> Self {
        Self {
            root: root.to_owned(),
            models: models.to_owned(),
            opened: Arc::default(),
            adopted: Arc::default(),
        }
    }

    /// The folder that holds all but the models.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that holds the entries of `area`.
    pub fn folder(&self, area: Area) -> PathBuf {
        match area {
            Area::Media => self.root.join("media"),
            Area::Downloads => self.root.join("downloads"),
            Area::Models => self.models.clone(),
        }
    }

    /// Opens an entry, creating it if need be. `key` must be a plain file name. The entry is safe
    /// from cleaning while any clone of this cache lives.
    pub fn entry(&self, area: Area, key: &str) -> Result<Entry> {
        let folder = self.folder(area).join(key);
        let mut opened = lock(&self.opened);
        if let Some(entry) = opened.iter().find(|entry| entry.folder == folder) {
            return Ok(entry.clone());
        }
        let in_use = hold(&folder).map_err(|error| {
            let mut error = Error::io("use the cache folder", &folder, &error);
            error.hint = message!(
                "{} VIDEOARM_CACHE_DIR and VIDEOARM_MODEL_DIR move the cache.",
                error.hint
            );
            error
        })?;
        let entry = Entry {
            modified_when_opened: modified(&folder),
            folder,
            file: Arc::default(),
            _in_use: Arc::new(in_use),
        };
        opened.push(entry.clone());
        Ok(entry)
    }

    /// An entry for what is derived from `file`.
    pub(crate) fn entry_of_file(&self, file: &WatchedFile, key: &str) -> Result<Entry> {
        let entry = self.entry(Area::Media, key)?;
        entry.file.get_or_init(|| file.clone());
        Ok(entry)
    }

    /// Fails if a file from which an opened entry is derived has been truncated or replaced. That
    /// is then the likely cause of any other error.
    pub fn check_files(&self) -> Result<()> {
        lock(&self.opened).iter().try_for_each(Entry::check_file)
    }

    /// A warning for each opened entry whose file has changed.
    pub(super) fn file_warnings(&self) -> Vec<String> {
        let opened = lock(&self.opened);
        let files = opened.iter().filter_map(|entry| entry.file.get());
        files.filter_map(WatchedFile::warning).collect()
    }

    /// Like [`Cache::entry`], but creates nothing.
    pub(crate) fn existing_entry(&self, area: Area, key: &str) -> Option<Entry> {
        let exists = self.folder(area).join(key).join(IN_USE_FILE).exists();
        exists.then(|| self.entry(area, key).ok())?
    }

    /// The folders of the opened entries in which a file has since been created, renamed or
    /// removed.
    pub fn changed_folders(&self) -> BTreeSet<PathBuf> {
        let mut entries = lock(&self.opened).clone();
        entries.retain(|entry| modified(&entry.folder) != entry.modified_when_opened);
        let folders = entries.into_iter().map(|entry| entry.folder);
        folders.chain(lock(&self.adopted).clone()).collect()
    }

    /// Counts what was changed through `other` as changed here. Returns whether anything was.
    pub(crate) fn adopt_changes(&self, other: &Self) -> bool {
        let changed = other.changed_folders();
        lock(&self.adopted).extend(changed.iter().cloned());
        !changed.is_empty()
    }
}

/// When a file or folder was last changed, if that can be told.
pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// Locks an entry exclusively, for removing it. `None` while any command uses it.
pub fn hold_alone(folder: &Path) -> io::Result<Option<File>> {
    let marker = folder.join(IN_USE_FILE);
    let file = File::open(&marker)?;
    match file.try_lock() {
        Ok(()) => Ok(is_still_at(&file, &marker)?.then_some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Takes the shared lock, and tries again if a cleaner removes the entry between opening and
/// locking.
fn hold(folder: &Path) -> io::Result<File> {
    let marker = folder.join(IN_USE_FILE);
    let attempt = || {
        create_private_folder(folder)?;
        let file = open_lock_file(&marker)?;
        file.lock_shared()?;
        if !is_still_at(&file, &marker)? {
            return Err(io::ErrorKind::NotFound.into());
        }
        // Only the order of eviction depends on this.
        let _ = file.set_modified(SystemTime::now());
        Ok(file)
    };
    let was_removed = |error: &io::Error| error.kind() == io::ErrorKind::NotFound;
    std::iter::repeat_with(attempt)
        .take(100)
        .find(|held| !held.as_ref().is_err_and(was_removed))
        .unwrap_or_else(attempt)
}

fn is_still_at(file: &File, path: &Path) -> io::Result<bool> {
    let (open, named) = (file.metadata()?, fs::metadata(path)?);
    #[cfg(unix)]
    let id = std::os::unix::fs::MetadataExt::ino;
    #[cfg(not(unix))]
    let id = |metadata: &fs::Metadata| metadata.created().ok();
    Ok(id(&open) == id(&named))
}

/// Creates a folder and its parents for this user alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn open_lock_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    options.open(path)
}

/// One folder of the cache, safe from cleaning while any clone of this value lives.
#[derive(Debug, Clone)]
pub struct Entry {
    folder: PathBuf,
    modified_when_opened: Option<SystemTime>,
    /// The file from which its values are derived, if there is one.
    file: Arc<OnceLock<WatchedFile>>,
    _in_use: Arc<File>,
}

/// An exclusive lock on one piece of work. It is released on drop, or when the process dies.
pub(crate) struct WorkLock {
    _file: File,
}

impl Entry {
    /// Where its files are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `None` for a value that is missing or damaged.
    pub(crate) fn read(&self, name: &str) -> Option<Vec<u8>> {
        self.read_with(name, |from| read_up_to(from, u64::MAX).ok())
    }

    /// Replaces a value, whole or not at all.
    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write_with(name, |to| to.write_all(bytes))
    }

    /// For a value that is too large to hold twice. `read` must take all of its bytes, and may meet
    /// damaged ones: the checksum is compared afterwards.
    pub(crate) fn read_with<T>(
        &self,
        name: &str,
        read: impl FnOnce(&mut dyn BufRead) -> Option<T>,
    ) -> Option<T> {
        let mut file = File::open(self.folder.join(name)).ok()?;
        let mut stated = [0; 4];
        let length = (file.metadata().ok()?.len()).checked_sub(stated.len() as u64)?;
        let mut from = BufReader::new(Summing::new((&mut file).take(length)));
        let value = read(&mut from)?;
        let checksum = from.into_inner().checksum();
        file.read_exact(&mut stated).ok()?;
        (checksum == stated).then_some(value)
    }

    pub(crate) fn write_with(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.check_file()?;
        let path = self.folder.join(name);
        let mut value = AtomicFile::create(&path, Access::Private)?;
        let mut to = BufWriter::new(Summing::new(value.file()));
        write(&mut to).cannot("write", &path)?;
        let flushed = to.into_inner().map_err(io::IntoInnerError::into_error);
        let checksum = flushed.cannot("write", &path)?.checksum();
        value.file().write_all(&checksum).cannot("write", &path)?;
        value.commit_unsynced()
    }

    /// Fails if the file from which the values are derived has been truncated or replaced.
    pub(crate) fn check_file(&self) -> Result<()> {
        self.file.get().map_or(Ok(()), WatchedFile::check)
    }

    /// Like [`Self::read`], for JSON.
    pub(crate) fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.read(name)?).ok()
    }

    /// Like [`Self::write`], for JSON.
    pub(crate) fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, &serde_json::to_vec(value).map_err(Error::internal)?)
    }

    /// `None` while another command holds the lock of this name.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<WorkLock>> {
        let path = self.folder.join(format!("{name}.lock"));
        let file = open_lock_file(&path).cannot("create", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(WorkLock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path, &error)),
        }
    }
}

/// Keeps a checksum of the bytes that pass through it.
struct Summing<T> {
    inner: T,
    hasher: crc32fast::Hasher,
}

impl<T> Summing<T> {
    /// Starts from a non-zero value, so that a file of zeros left by a crash does not pass.
    fn new(inner: T) -> Self {
        let hasher = crc32fast::Hasher::new_with_initial(1);
        Self { inner, hasher }
    }

    fn checksum(self) -> [u8; 4] {
        self.hasher.finalize().to_le_bytes()
    }
}

impl<T: Read> Read for Summing<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}

impl<T: Write> Write for Summing<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
