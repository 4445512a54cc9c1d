//! Begins a task without ever losing the one before it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use videoarm_core::system::{Code, Context, Error, IoContext, Result};
use videoarm_core::text::{redact_urls, shorten};

use crate::identity::VideoIdentity;
use crate::memory::Memory;
use crate::paths::{Lock, TaskPaths};
use crate::store::Writer;

/// A task that is about to begin.
pub struct Beginning<'a> {
    pub paths: TaskPaths,
    pub rule: PathRule,
    pub question: &'a str,
    pub options: &'a [String],
    pub max_iterations: u64,
}

/// Where a new task goes, given that another may have its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathRule {
    /// At the path. An answered task there is moved aside, and an unanswered one is an error.
    KeepUnanswered,
    /// Like `KeepUnanswered`, but an unanswered task with the same video and question goes on.
    ResumeSame,
    /// At the path. Any task there is moved aside.
    Replace,
    /// At the path if no task has used it, else at an unused one beside it.
    ThisIfFree,
    /// At an unused path beside it.
    Unused,
}

/// The renames that took a task off its path.
#[derive(Default)]
struct MovedAside {
    /// Where its memory file is now, if it had one.
    memory: Option<PathBuf>,
    moves: Vec<(PathBuf, PathBuf)>,
}

impl Beginning<'_> {
    /// Fails as [`Self::begin`] would for the task at the path, and changes nothing.
    pub fn check(&self, ctx: &Context, video: &VideoIdentity) -> Result<()> {
        self.memory_to_continue(ctx, video).map(drop)
    }

    /// Gives the task's paths, and where the task that had them is now. If the new task cannot be
    /// written, as on a full disk, the old one is put back.
    pub fn begin(
        &self,
        ctx: &Context,
        video: &VideoIdentity,
        metadata: Value,
    ) -> Result<(TaskPaths, Option<PathBuf>)> {
        let (paths, lock) = self.locked_paths(ctx)?;
        let (mut memory, moved) = match self.memory_to_continue(ctx, video)? {
            Some(memory) => (memory, MovedAside::default()),
            None => (Memory::new(&video.name, ""), move_aside(&paths, &lock)?),
        };
        memory.set("question", self.question);
        memory.set("options", self.options);
        memory.set("metadata", metadata);
        memory.set("max_iterations", self.max_iterations);
        let undone = |error| {
            moved.undo(&paths);
            error
        };
        let mut writer = Writer::with_memory(ctx, &paths, lock, memory).map_err(undone)?;
        writer.save_memory().map_err(undone)?;
        writer.register(Some(video)).map_err(undone)?;
        Ok((paths, moved.memory))
    }

    fn locked_paths(&self, ctx: &Context) -> Result<(TaskPaths, Lock)> {
        let is_free = || !parts(&self.paths).iter().any(|part| exists(part));
        let is_choosy = self.rule == PathRule::ThisIfFree;
        if self.rule != PathRule::Unused && (!is_choosy || is_free()) {
            let lock = self.paths.lock_for_writing(ctx)?;
            // Another command may have taken it meanwhile.
            if !is_choosy || is_free() {
                return Ok((self.paths.clone(), lock));
            }
        }
        let paths = self.paths.unused_beside()?;
        let lock = paths.lock_for_writing(ctx)?;
        Ok((paths, lock))
    }

    /// A task that a command began with no question goes on, and keeps its evidence.
    fn memory_to_continue(&self, ctx: &Context, video: &VideoIdentity) -> Result<Option<Memory>> {
        if !matches!(self.rule, PathRule::KeepUnanswered | PathRule::ResumeSame) {
            return Ok(None);
        }
        let Some(memory) = Memory::read(ctx, &self.paths)?.filter(|old| old.answer().is_none())
        else {
            return Ok(None);
        };
        let meanings = VideoIdentity::meanings_of(ctx, memory.video_path(), self.paths.folder());
        let is_resumed = self.rule == PathRule::ResumeSame && memory.question() == self.question;
        if (is_resumed || memory.question().trim().is_empty())
            && meanings.iter().any(|old| old.is_same(video))
        {
            return Ok(Some(memory));
        }
        let remedy = match self.rule {
            PathRule::ResumeSame => {
                "Give --memory another path, or leave it out for an unused one."
            }
            _ => "Add --new for a path of your own, or --replace to move that task aside.",
        };
        Err(Error::new(
            Code::TaskExists,
            format!(
                "{} holds an unanswered task: \"{}\"",
                self.paths.memory.display(),
                shorten(&redact_urls(memory.question()), 100)
            ),
            format!("{remedy} To go on with it, run `videoarm-memory show`."),
        ))
    }
}

impl MovedAside {
    /// Needs no space on the disk. Where it fails too, the old task is still whole at its new path.
    fn undo(&self, paths: &TaskPaths) {
        if self.memory.is_some() {
            let _none_was_begun = fs::remove_file(paths.ledger());
        }
        for (from, to) in self.moves.iter().rev() {
            let _the_first_error_is_reported = fs::rename(to, from);
        }
    }
}

fn parts(paths: &TaskPaths) -> [PathBuf; 3] {
    [paths.memory.clone(), paths.ledger(), paths.images()]
}

fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

/// Moves a task's files to `NAME.old-N.*`, where they still open as a task.
fn move_aside(paths: &TaskPaths, _lock: &Lock) -> Result<MovedAside> {
    let numbered = |nth: u32| paths.at(&paths.beside(&format!("old-{nth}.json")));
    let has_memory = fs::metadata(&paths.memory).is_ok_and(|memory| memory.len() > 0);
    let first_part = usize::from(!has_memory);
    let moves_to = |aside: &TaskPaths| {
        let moves = parts(paths).into_iter().zip(parts(aside)).skip(first_part);
        moves.filter(|(from, _)| exists(from)).collect::<Vec<_>>()
    };
    let mut nth = 1;
    while parts(&numbered(nth)?).iter().any(|part| exists(part)) {
        nth += 1;
    }
    // A ledger with no memory file is what a move that was cut short leaves: complete that move.
    let last = numbered(nth - 1)?;
    let is_cut_short = !has_memory && nth > 1 && moves_to(&last).iter().all(|(_, to)| !exists(to));
    let aside = if is_cut_short { last } else { numbered(nth)? };
    let moves = moves_to(&aside);
    for (from, _) in &moves {
        paths.refuse_planted(from)?;
    }
    for (from, to) in &moves {
        fs::rename(from, to).cannot("move", from)?;
    }
    Ok(MovedAside {
        memory: has_memory.then_some(aside.memory),
        moves,
    })
}
