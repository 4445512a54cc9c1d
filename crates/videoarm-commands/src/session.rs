//! What a command is given besides its request: the context, and how its front end words things.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Serialize, Serializer};
use videoarm_core::Video;
use videoarm_core::system::{Context, Message, Result, Vocabulary};
use videoarm_task::evidence::{self, Destination, Recorded, Run};
use videoarm_task::followup::{Followup, Step};
use videoarm_task::paths::{TaskPaths, default_memory_path};

use crate::paging::{Form, Pager};
use crate::requests::Request;
use crate::requests::shared::{MemoryArg, VideoArgs};

/// How a front end offers a request to its user, such as a line for a shell.
pub type Render = Arc<dyn Fn(&Request) -> String + Send + Sync>;

/// The surroundings of one request.
#[derive(Clone)]
pub struct Session {
    /// The settings, the cache, the budget and the warnings.
    pub ctx: Context,
    /// How the reply will be printed.
    pub form: Form,
    /// A reply's size depends on it, so it is applied while the page is cut.
    pub render: Render,
    /// Its front end's names for the arguments and commands that a message speaks of.
    pub vocabulary: Arc<Vocabulary>,
}

/// A request that a reply offers. It serialises and prints as its front end rendered it.
#[derive(Debug, Clone)]
pub(crate) struct Next {
    pub(crate) request: Box<Request>,
    text: String,
}

impl fmt::Display for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&videoarm_core::text::one_shell_line(&self.text))
    }
}

impl Serialize for Next {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.text)
    }
}

impl Session {
    pub(crate) fn with_budget(&self, seconds: f64) -> Self {
        Self {
            ctx: self.ctx.with_budget(seconds),
            ..self.clone()
        }
    }

    pub(crate) fn word(&self, message: &Message) -> String {
        message.worded(&*self.vocabulary)
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        Vec::from_iter(self.ctx.warnings().iter().map(|one| self.word(one)))
    }

    pub(crate) fn open(&self, video: &VideoArgs) -> Result<Video> {
        Ok(Video::open(&self.ctx, video.source(&self.ctx)?))
    }

    /// The request names its memory file also where that came from the settings.
    pub(crate) fn offer(&self, request: impl Into<Request>) -> Next {
        let mut request = Box::new(request.into());
        if let Some(memory) = request.memory_mut() {
            memory.memory = self.named_memory(memory);
        }
        let text = (self.render)(&request);
        Next { request, text }
    }

    /// For a page of the reply to `request`.
    pub(crate) fn pager(&self, request: impl Into<Request>) -> Pager {
        let mut next = self.offer(request);
        let memory = next.request.memory_mut().and_then(|one| one.memory.clone());
        let memory = memory.and_then(|path| std::path::absolute(path).ok());
        Pager::new(self.form, &next, &memory)
    }

    /// A step of the review `review_id`, in the task at `memory`.
    pub(crate) fn offer_step(&self, memory: &Path, review_id: &str, step: Step) -> Next {
        let review_id = review_id.to_owned();
        self.offer(Request::of_followup(
            memory,
            Followup::Review { review_id, step },
        ))
    }

    /// The memory file that the request or the settings name.
    pub(crate) fn named_memory(&self, memory: &MemoryArg) -> Option<PathBuf> {
        (memory.memory.clone()).or_else(|| self.ctx.settings.memory_file.clone())
    }

    /// Of the named task, or else of the default one.
    pub(crate) fn task_paths(&self, memory: &MemoryArg) -> Result<TaskPaths> {
        let path = self
            .named_memory(memory)
            .unwrap_or_else(default_memory_path);
        let render = self.render.clone();
        let wording =
            move |memory: &Path, followup| render(&Request::of_followup(memory, followup));
        TaskPaths::of(&path, Arc::new(wording))
    }

    pub(crate) fn destination(&self, memory: &MemoryArg) -> Result<Destination> {
        Ok(match self.named_memory(memory) {
            Some(_) => Destination::Named(self.task_paths(memory)?),
            None => Destination::Default(self.task_paths(memory)),
        })
    }

    /// Appends the run to its task, if it has one.
    pub(crate) fn record(&self, memory: &MemoryArg, run: Run) -> Result<Recorded> {
        evidence::record(&self.ctx, self.destination(memory)?, run)
    }
}
