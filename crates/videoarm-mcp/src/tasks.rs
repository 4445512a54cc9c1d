//! The server's own task folder, and the task that a call with no `id` means.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use videoarm_core::system::cache::create_private_folder;
use videoarm_core::system::{IoContext, Result, files, lock};

use crate::guard::real_folder;

/// An agent writes a task's path in every call.
const NAME_CHARS: usize = 10;

pub(crate) struct Tasks {
    folder: PathBuf,
    /// Not kept on disk: other servers share the folder, and their tasks are not ours.
    latest: Mutex<Option<PathBuf>>,
    names_made: AtomicU64,
}

impl Tasks {
    /// Creates nothing yet.
    pub(crate) fn new(cache_folder: &Path) -> Self {
        Self {
            folder: cache_folder.join("tasks"),
            latest: Mutex::default(),
            names_made: AtomicU64::default(),
        }
    }

    /// Its real path. It is created for each call, as a user may delete the cache at any time.
    pub(crate) fn folder(&self) -> Result<PathBuf> {
        create_private_folder(&self.folder).cannot("create", &self.folder)?;
        real_folder(&self.folder)
    }

    /// A memory file's name that no task has had.
    pub(crate) fn unused_name(&self) -> String {
        let nth = self.names_made.fetch_add(1, Ordering::Relaxed);
        let seed = format!("{:?} {} {nth}", SystemTime::now(), std::process::id());
        format!("{}.json", &files::short_hash(&seed)[..NAME_CHARS])
    }

    pub(crate) fn latest(&self) -> Option<PathBuf> {
        lock(&self.latest).clone()
    }

    pub(crate) fn set_latest(&self, memory: PathBuf) {
        *lock(&self.latest) = Some(memory);
    }
}
