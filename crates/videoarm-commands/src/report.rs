//! `videoarm-report`: one HTML page about a task, for the person who asked.

use std::path::{Path, PathBuf};

use serde::Serialize;
use videoarm_core::system::files::{self, Access};
use videoarm_core::system::{Code, Error, Result};
use videoarm_task::frame_times::frame_index;
use videoarm_task::report;
use videoarm_task::store::Task;

use crate::completion::Completion;
use crate::requests::report::Request;
use crate::session::Session;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub path: PathBuf,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(session: &Session, request: Request) -> Result<Reply> {
    let ctx = &session.ctx;
    let task = Task::read(ctx, &session.task_paths(&request.memory)?)?;
    let (path, access) = match &request.output {
        Some(path) => (files::absolute(path)?, Access::Usual),
        None => (task.paths.beside("report.html"), Access::Private),
    };
    if request.output.is_none() {
        task.paths.refuse_planted(&path)?;
    }
    if request.keeps_existing {
        check_is_free(&path)?;
    }
    check_can_replace(&task, &path)?;
    let report = report::render(&task, |video| frame_index(ctx, &task, video));
    if report.images_left_out > 0 {
        let count = report.images_left_out;
        ctx.warn(format!(
            "{count} images were left out, to keep the page small"
        ));
    }
    files::write_atomically(&path, report.html.as_bytes(), access)?;
    Ok(Reply {
        path,
        completion: Completion::whole(session),
    })
}

fn check_is_free(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    Err(Error::new(
        Code::NotAllowed,
        format!("{} exists, and may not be replaced", path.display()),
        "Give --output another name.",
    ))
}

/// A slip in `--output` must not cost the task, its video or a device file.
fn check_can_replace(task: &Task, path: &Path) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    let target = path.canonicalize().unwrap_or_default();
    let paths = &task.paths;
    let own = [
        paths.memory.clone(),
        paths.ledger(),
        paths.images(),
        paths.beside("lock"),
    ];
    let videos = task
        .evidence
        .iter()
        .map(|run| &run.source)
        .chain([task.video()]);
    let mut kept = (own.iter().filter_map(|file| file.canonicalize().ok()))
        .chain(videos.filter_map(|video| video.file.clone()));
    if found.is_file() && !kept.any(|file| target.starts_with(file)) {
        return Ok(());
    }
    Err(Error::usage(
        format!(
            "{} is a folder, a link, a device or one of the task's own files",
            path.display()
        ),
        "Give --output the name of an HTML file, such as answer.html.",
    ))
}
