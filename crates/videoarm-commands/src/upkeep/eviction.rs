//! Measures the cache and removes entries from it, on request or to stay under the size cap.
//!
//! Only folders that carry an entry's marker are touched, each under its lock, so a cache that is
//! pointed at a folder of the user's, or used by other commands meanwhile, comes to no harm.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use videoarm_core::system::cache::{Area, Cache, IN_USE_FILE, hold_alone, modified};
use videoarm_core::system::{IoContext, Result, Size, files};
use walkdir::WalkDir;

/// Models are left out: people fetch them ahead of time to work offline.
pub(crate) const CAPPED_AREAS: [Area; 2] = [Area::Media, Area::Downloads];
/// Its modification time says when the whole cache was last measured.
const MEASURED_FILE: &str = ".videoarm-measured";
const MEASURE_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Stored {
    pub(crate) area: Area,
    pub(crate) folder: PathBuf,
    pub(crate) last_used: SystemTime,
    pub(crate) files: Vec<(PathBuf, u64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    InUse,
    HoldsTask,
}

impl Stored {
    pub(crate) fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, bytes)| bytes).sum()
    }

    /// Removes the entry unless something is in the way. A dry run only looks for that.
    pub(crate) fn remove(&self, dry_run: bool) -> Result<Option<Obstacle>> {
        let remove = || {
            let Some(_held) = hold_alone(&self.folder)? else {
                return Ok(Some(Obstacle::InUse));
            };
            if holds_task(&self.folder) {
                return Ok(Some(Obstacle::HoldsTask));
            }
            if !dry_run {
                remove_held(&self.folder)?;
            }
            Ok::<_, io::Error>(None)
        };
        match remove() {
            // Another cleaner was quicker.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            removed => removed.cannot("remove", &self.folder),
        }
    }
}

/// Someone may keep a task's memory beside the downloaded video.
fn holds_task(folder: &Path) -> bool {
    let is_memory = |bytes: Vec<u8>| memchr::memmem::find(&bytes, b"\"video_path\"").is_some();
    let is_task_file = |path: &Path| {
        let name = path.to_string_lossy();
        name.ends_with(".ledger.jsonl")
            || (name.ends_with(".json") && fs::read(path).is_ok_and(is_memory))
    };
    files_in(folder).iter().any(|(path, _)| is_task_file(path))
}

/// The marker goes last, so that an entry whose removal is cut short is still found next time.
fn remove_held(folder: &Path) -> io::Result<()> {
    for child in fs::read_dir(folder)? {
        let child = child?;
        if child.file_type()?.is_dir() {
            fs::remove_dir_all(child.path())?;
        } else if child.file_name() != IN_USE_FILE {
            fs::remove_file(child.path())?;
        }
    }
    fs::remove_file(folder.join(IN_USE_FILE))?;
    let _a_command_may_have_moved_in = fs::remove_dir(folder);
    Ok(())
}

/// Every entry of some areas, the one used longest ago first.
pub(crate) fn inventory(cache: &Cache, areas: &[Area]) -> Vec<Stored> {
    let mut items = Vec::new();
    for &area in areas {
        let children = files::entries_of(&cache.folder(area));
        let folders = children.filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()));
        items.extend(folders.map(|child| child.path()).filter_map(|folder| {
            Some(Stored {
                area,
                last_used: modified(&folder.join(IN_USE_FILE))?,
                files: files_in(&folder),
                folder,
            })
        }));
    }
    items.sort_by_key(|item| item.last_used);
    items
}

/// Links are listed and not followed.
fn files_in(folder: &Path) -> Vec<(PathBuf, u64)> {
    let entries = WalkDir::new(folder).min_depth(1).into_iter().flatten();
    let files =
        entries.filter(|entry| !entry.file_type().is_dir() && entry.file_name() != IN_USE_FILE);
    files
        .filter_map(|file| Some((file.path().to_owned(), file.metadata().ok()?.len())))
        .collect()
}

/// For the end of a command. One that added nothing pays one `stat` per entry that it opened, and
/// small additions measure the whole cache at most once a minute.
pub fn keep_under(cache: &Cache, Size(max_bytes): Size) {
    let changed = cache.changed_folders();
    if changed.is_empty() || max_bytes == Size::UNLIMITED.0 {
        return;
    }
    let stamp = cache.root().join(MEASURED_FILE);
    let since_measured = modified(&stamp).and_then(|time| time.elapsed().ok());
    let files = changed.iter().flat_map(|folder| files_in(folder));
    let is_small = files.map(|(_, bytes)| bytes).sum::<u64>() < max_bytes / 100;
    if is_small && since_measured.is_some_and(|time| time < MEASURE_INTERVAL) {
        return;
    }
    let _only_saves_time = fs::write(stamp, "\n");

    let items = inventory(cache, &CAPPED_AREAS);
    let mut bytes: u64 = items.iter().map(Stored::bytes).sum();
    for item in items {
        // An entry that cannot go is no reason to fail a command that has done its work.
        if bytes > max_bytes && matches!(item.remove(false), Ok(None)) {
            bytes -= item.bytes();
        }
    }
}
