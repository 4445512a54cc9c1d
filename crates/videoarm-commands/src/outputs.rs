//! What a command's own inputs add to the rules for the file that it writes.

use videoarm_core::Source;
use videoarm_core::output::Rules;
use videoarm_task::paths::TaskPaths;

/// Spares the video and the task, even a task whose files this run has yet to create.
pub(crate) fn rules(force: bool, video: Option<&Source>, task: Option<&TaskPaths>) -> Rules {
    let mut spared = Vec::new();
    if let Some(Source::File(video)) = video {
        spared.push(video.clone());
    }
    if let Some(task) = task {
        spared.extend([task.memory.clone(), task.images(), task.beside("lock")]);
    }
    Rules {
        force,
        spared,
        ..Rules::default()
    }
}
