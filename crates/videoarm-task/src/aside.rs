//! Moves a task's files to `NAME.old-N.*`, where they still open as a task. Only what the task
//! made is moved: a person's folder may happen to be called `NAME.images`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use videoarm_core::system::files::PARTIAL_PREFIX;
use videoarm_core::system::{IoContext, Result};

use crate::ledger::{MAX_LEDGER_BYTES, refuse_foreign};
use crate::paths::{Lock, TaskPaths};

/// The renames that took a task off its path.
pub(crate) struct MovedAside {
    /// Where its memory file is now, if it had one.
    pub(crate) memory: Option<PathBuf>,
    moves: Vec<(PathBuf, PathBuf)>,
}

impl MovedAside {
    /// Moves whatever task is at `paths`, which the caller has locked.
    pub(crate) fn of(paths: &TaskPaths, _lock: &Lock) -> Result<Self> {
        let has_memory = fs::metadata(&paths.memory).is_ok_and(|memory| memory.len() > 0);
        for part in parts(paths) {
            paths.refuse_planted(&part)?;
        }
        if !has_memory {
            refuse_foreign(&ledger_bytes(paths), &paths.ledger())?;
        }
        let numbered = |nth: u32| paths.at(&paths.beside(&format!("old-{nth}.json")));
        let mut nth = 1;
        while !is_unused(&numbered(nth)?) {
            nth += 1;
        }
        // The memory file is moved first, so if there is none, an earlier move was cut short. That
        // move is completed.
        let last = numbered(nth - 1)?;
        let has_two_ledgers = exists(&paths.ledger()) && exists(&last.ledger());
        let is_cut_short = !has_memory && nth > 1 && !has_two_ledgers;
        let aside = if is_cut_short { last } else { numbered(nth)? };

        let mut moves =
            Vec::from_iter(has_memory.then(|| (paths.memory.clone(), aside.memory.clone())));
        moves.extend(exists(&paths.ledger()).then(|| (paths.ledger(), aside.ledger())));
        moves.extend(moves_of_images(paths, &aside)?);
        for (from, to) in &moves {
            fs::rename(from, to).cannot("move", from)?;
        }
        Ok(Self {
            memory: has_memory.then_some(aside.memory),
            moves,
        })
    }

    /// Moves everything back, which needs no space on the disk. If that fails too, the old task is
    /// still whole at its new path.
    pub(crate) fn undo(&self, paths: &TaskPaths) {
        if self.memory.is_some() {
            let _none_was_begun = fs::remove_file(paths.ledger());
        }
        for (from, to) in self.moves.iter().rev() {
            let _the_first_error_is_reported = fs::rename(to, from);
        }
    }
}

/// Whether nothing has any of the names of a task's files.
pub(crate) fn is_unused(paths: &TaskPaths) -> bool {
    !parts(paths).iter().any(|part| exists(part))
}

/// Plans to move the whole folder if it holds nothing but the task's images, and otherwise each of
/// those.
fn moves_of_images(paths: &TaskPaths, aside: &TaskPaths) -> Result<Vec<(PathBuf, PathBuf)>> {
    let ledgers = [ledger_bytes(paths), ledger_bytes(aside)].concat();
    let ledgers = String::from_utf8_lossy(&ledgers);
    // A task id is read from the text, as the ledger may be damaged or of a later format.
    let after_key = ledgers.split("\"task_id\"").skip(1);
    let task_ids = BTreeSet::from_iter(after_key.filter_map(|rest| rest.split('"').nth(1)));
    let is_image = |name: &str| {
        let parts = name
            .split_once('-')
            .and_then(|(_, rest)| rest.split_once('.'));
        parts.is_some_and(|(task_id, _)| task_ids.contains(task_id))
    };
    let entries = fs::read_dir(paths.images()).into_iter().flatten().flatten();
    let (images, others): (Vec<OsString>, Vec<OsString>) = (entries.map(|entry| entry.file_name()))
        .filter(|name| !name.to_string_lossy().starts_with(PARTIAL_PREFIX))
        .partition(|name| is_image(&name.to_string_lossy()));
    if images.is_empty() {
        return Ok(Vec::new());
    }
    if others.is_empty() && !exists(&aside.images()) {
        return Ok(vec![(paths.images(), aside.images())]);
    }
    let folder = aside.create_images_folder()?;
    let moved = |name: &OsString| (paths.images().join(name), folder.join(name));
    Ok(images.iter().map(moved).collect())
}

/// The ledger's content, or nothing where it cannot be read, since that must not keep a new task
/// from taking the path.
fn ledger_bytes(paths: &TaskPaths) -> Vec<u8> {
    let read = paths.read(&paths.ledger(), MAX_LEDGER_BYTES, "ledger");
    read.unwrap_or_default()
}

fn parts(paths: &TaskPaths) -> [PathBuf; 3] {
    [paths.memory.clone(), paths.ledger(), paths.images()]
}

fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}
