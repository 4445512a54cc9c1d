//! The server's own task folder, and the task that a call with no `id` means.
//!
//! Hosts share one server among conversations, and a call does not say which it comes from. So the
//! task used last may be another conversation's, and only a task without a rival is taken.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use videoarm_core::Source;
use videoarm_core::system::cache::create_private_folder;
use videoarm_core::system::{Code, Context, Error, IoContext, Result, files, lock};
use videoarm_core::text::{redact_urls, shorten};
use videoarm_task::identity::VideoIdentity;
use videoarm_task::paths::TaskPaths;
use videoarm_task::store::Task;

use crate::guard::real_folder;

/// An agent writes a task's path in every call.
const NAME_CHARS: usize = 10;
const MAX_REMEMBERED: usize = 100;
const MAX_LISTED: usize = 10;

/// A task that a call has used.
#[derive(Clone)]
struct Used {
    memory: PathBuf,
    /// As the last call that had one gave it. A task itself knows nothing of a searched folder.
    video: Option<String>,
}

pub(crate) struct Tasks {
    folder: PathBuf,
    /// The latest first. Not kept on disk: other servers share the folder, and their tasks are not ours.
    used: Mutex<Vec<Used>>,
    names_made: AtomicU64,
}

impl Tasks {
    /// Creates nothing yet.
    pub(crate) fn new(cache_folder: &Path) -> Self {
        Self {
            folder: cache_folder.join("tasks"),
            used: Mutex::default(),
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

    /// The one used task that is about `video`, or with no video the only one. `None` where there
    /// is none, and an error where there are several.
    pub(crate) fn meant(&self, ctx: &Context, video: Option<&str>) -> Result<Option<PathBuf>> {
        let (ctx, mut rivals) = (&ctx.aside(), lock(&self.used).clone());
        if let Some(video) = video {
            let identity = VideoIdentity::of_run(ctx, &Source::find(ctx, video)?, None, None);
            let knows = |used: &Used| read(ctx, &used.memory).is_some_and(|t| t.knows(&identity));
            rivals.retain(|used| used.video.as_deref() == Some(video) || knows(used));
        }
        if rivals.len() <= 1 {
            return Ok(rivals.pop().map(|used| used.memory));
        }
        let listed = rivals.iter().take(MAX_LISTED).map(|used| {
            let about = read(ctx, &used.memory).map_or(String::new(), |task| {
                let [video, question] = [&task.video().name, task.memory.question()]
                    .map(|text| shorten(&redact_urls(text), 100));
                format!(" {video:?} {question:?}")
            });
            format!("\n  {}{about}", used.memory.display())
        });
        Err(Error::new(
            Code::NoTask,
            format!(
                "no id was given, and {} tasks could be meant:{}",
                rivals.len(),
                String::from_iter(listed)
            ),
            "Give this conversation's task as id, or begin one with video_look.",
        ))
    }

    pub(crate) fn note_use(&self, memory: PathBuf, video: Option<String>) {
        let mut used = lock(&self.used);
        let earlier = used.extract_if(.., |one| one.memory == memory).next();
        let video = video.or(earlier.and_then(|earlier| earlier.video));
        used.insert(0, Used { memory, video });
        used.truncate(MAX_REMEMBERED);
    }
}

fn read(ctx: &Context, memory: &Path) -> Option<Task> {
    let paths = TaskPaths::of(memory, Arc::new(|_, _| String::new())).ok()?;
    Task::find(ctx, &paths).ok()?
}
