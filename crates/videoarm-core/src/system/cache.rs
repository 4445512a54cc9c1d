//! Work that can be done again, kept so that it need not be.
//!
//! The cache is a set of entries, one folder each. A command holds a shared lock on the entries
//! that it uses, so that cleaning passes them over. Values carry a checksum, and a damaged one
//! reads as missing.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Error, IoContext, Result};
use super::files::{Access, AtomicFile};
use super::threads::lock;

/// Marks a folder as an entry. Its lock says "in use"; its modification time, "last used".
pub const IN_USE_FILE: &str = ".videoarm-entry";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Area {
    /// Everything derived from one file, keyed by the file's identity.
    Media,
    Downloads,
    Models,
}

#[derive(Debug, Clone)]
pub struct Cache {
    root: PathBuf,
    models: PathBuf,
    /// Every entry opened so far, so that a path into one stays good until the command ends.
    opened: Arc<Mutex<Vec<Entry>>>,
}

impl Cache {
    /// Creates nothing yet.
    pub(super) fn new(root: &Path, models: &Path) -> Self {
        Self {
            root: root.to_owned(),
            models: models.to_owned(),
            opened: Arc::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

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
            error.hint += " VIDEOARM_CACHE_DIR and VIDEOARM_MODEL_DIR move the cache.";
            error
        })?;
        let entry = Entry {
            modified_when_opened: modified(&folder),
            folder,
            _in_use: Arc::new(in_use),
        };
        opened.push(entry.clone());
        Ok(entry)
    }

    /// Like [`Cache::entry`], but creates nothing.
    pub fn existing_entry(&self, area: Area, key: &str) -> Option<Entry> {
        let exists = self.folder(area).join(key).join(IN_USE_FILE).exists();
        exists.then(|| self.entry(area, key).ok())?
    }

    /// The opened entries in which a file has since been created, renamed or removed.
    pub fn changed_entries(&self) -> Vec<Entry> {
        let mut entries = lock(&self.opened).clone();
        entries.retain(|entry| modified(&entry.folder) != entry.modified_when_opened);
        entries
    }
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// The sole hold on an entry, for removing it. `None` while any command uses it.
pub fn hold_alone(folder: &Path) -> io::Result<Option<File>> {
    let marker = folder.join(IN_USE_FILE);
    let file = File::open(&marker)?;
    match file.try_lock() {
        Ok(()) => Ok(is_still_at(&file, &marker)?.then_some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Tries again when a cleaner removes the entry between our opening and locking it.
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
    return Ok(
        std::os::unix::fs::MetadataExt::ino(&open) == std::os::unix::fs::MetadataExt::ino(&named)
    );
    #[cfg(not(unix))]
    Ok(open.created().ok() == named.created().ok())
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
    _in_use: Arc<File>,
}

/// The sole right to do one piece of work. It ends on drop, or when the process dies.
pub struct WorkLock {
    _file: File,
}

impl Entry {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.folder.join(name)).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(4)?);
        (checksum == checksum_of(&bytes)).then_some(bytes)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        let mut value = AtomicFile::create(&path, Access::Private)?;
        let file = value.file();
        file.write_all(bytes)
            .and_then(|()| file.write_all(&checksum_of(bytes)))
            .cannot("write", &path)?;
        value.commit_unsynced()
    }

    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.read(name)?).ok()
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, &serde_json::to_vec(value).map_err(Error::internal)?)
    }

    /// `None` while another command holds the lock of this name.
    pub fn try_lock(&self, name: &str) -> Result<Option<WorkLock>> {
        let path = self.folder.join(format!("{name}.lock"));
        let file = open_lock_file(&path).cannot("create", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(WorkLock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path, &error)),
        }
    }
}

/// Starts from a non-zero value, so that a file of zeros left by a crash does not pass.
fn checksum_of(bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(1);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}
