//! Begins a task or goes on with one, without ever losing what its path held.

use std::path::PathBuf;

use serde_json::Value;
use videoarm_core::message;
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::text::{redact_urls, shorten};

use crate::aside::{MovedAside, is_unused};
use crate::identity::VideoIdentity;
use crate::memory::Memory;
use crate::paths::{Lock, TaskPaths};
use crate::store::Writer;

/// A task that is about to begin.
pub struct Beginning<'a> {
    /// Where it is wanted. The rule may choose another path beside this.
    pub paths: TaskPaths,
    /// What to do about a task that is there already.
    pub rule: PathRule,
    /// It may be empty.
    pub question: &'a str,
    /// The question's choices. With none, a question that was asked before keeps its own.
    pub options: &'a [String],
    /// The limit on iterations. A task that continues under [`PathRule::GoOn`] keeps its own.
    pub max_iterations: u64,
}

/// Where a new task goes, given that another may have its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathRule {
    /// At the path. An answered task there is moved aside, and an unanswered one is an error.
    KeepUnanswered,
    /// At the path. Any task there goes on, with this as its current question.
    GoOn,
    /// At the path. Any task there is moved aside.
    Replace,
    /// At the path if no task has used it, else at an unused one beside it.
    ThisIfFree,
    /// At an unused path beside it.
    Unused,
}

impl Beginning<'_> {
    /// Fails as [`Self::begin`] would for the task at the path, and changes nothing. Gives the
    /// question's options: those given now, or else those that it was asked with before.
    pub fn check(&self, ctx: &Context, video: &VideoIdentity) -> Result<Vec<String>> {
        Ok(match self.memory_to_continue(ctx, video)? {
            Some(memory) if self.options.is_empty() => memory.options_of(self.question),
            _ => self.options.to_vec(),
        })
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
        if let Some(mut memory) = self.memory_to_continue(ctx, video)? {
            if self.rule != PathRule::GoOn {
                memory.set("max_iterations", self.max_iterations);
            }
            let mut writer = Writer::with_memory(ctx, &paths, lock, memory)?;
            writer.ask((self.question, self.options), video, metadata)?;
            return Ok((paths, None));
        }
        let moved = MovedAside::of(&paths, &lock)?;
        let mut memory = Memory::new(&video.name, self.question);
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
        let is_free = || is_unused(&self.paths);
        let needs_free_path = self.rule == PathRule::ThisIfFree;
        if self.rule != PathRule::Unused && (!needs_free_path || is_free()) {
            let lock = self.paths.lock_for_writing(ctx)?;
            // Another command may have taken it meanwhile.
            if !needs_free_path || is_free() {
                return Ok((self.paths.clone(), lock));
            }
        }
        let paths = self.paths.unused_beside()?;
        let lock = paths.lock_for_writing(ctx)?;
        Ok((paths, lock))
    }

    /// A task that a command began with no question goes on for `init` too, and keeps its evidence.
    fn memory_to_continue(&self, ctx: &Context, video: &VideoIdentity) -> Result<Option<Memory>> {
        let memory = match self.rule {
            PathRule::GoOn => return Memory::read(ctx, &self.paths),
            PathRule::KeepUnanswered => Memory::read(ctx, &self.paths)?,
            PathRule::Replace | PathRule::ThisIfFree | PathRule::Unused => None,
        };
        let Some(memory) = memory.filter(|old| old.answer().is_none()) else {
            return Ok(None);
        };
        let meanings = VideoIdentity::meanings_of(ctx, memory.video_path(), self.paths.folder());
        if memory.question().trim().is_empty() && meanings.iter().any(|old| old.is_same(video)) {
            return Ok(Some(memory));
        }
        Err(Error::new(
            Code::TaskExists,
            format!(
                "{} holds an unanswered task: \"{}\"",
                self.paths.memory.display(),
                shorten(&redact_urls(memory.question()), 100)
            ),
            message!(
                "Add <new> for a path of your own, or <replace> to move that task aside. \
             To go on with it, run `<@memory> show`."
            ),
        ))
    }
}
