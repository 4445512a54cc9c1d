//! `videoarm-report`: one HTML page about a task, for the person who asked.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::memory::frame_index;
use super::outcome::Completion;
use crate::system::files::{self, Access};
use crate::system::{Context, Error, Result};
use crate::task::place::MemoryArg;
use crate::task::report;
use crate::task::store::Task;

const EXAMPLES: &str = "Examples:
  videoarm-report --memory task.json
  videoarm-report --memory task.json --output answer.html";

/// Writes one self-contained HTML page: the answer, whether its evidence holds, and what was looked at
#[derive(Debug, clap::Parser)]
#[command(name = "videoarm-report", after_help = EXAMPLES)]
pub struct Request {
    /// Where to write it [default: NAME.report.html, beside the memory file]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    #[command(flatten)]
    pub memory: MemoryArg,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    pub path: PathBuf,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(ctx: &Context, request: Request) -> Result<Reply> {
    let task = Task::read(ctx, &request.memory.place()?)?;
    let (path, access) = match &request.output {
        Some(path) => (files::absolute(path)?, Access::Usual),
        None => (task.place.beside("report.html"), Access::Private),
    };
    if request.output.is_none() {
        task.place.refuse_planted(&path)?;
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
        completion: Completion::whole(ctx),
    })
}

/// A slip in `--output` must not cost the task, its video or a device file.
fn check_can_replace(task: &Task, path: &Path) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    let target = path.canonicalize().unwrap_or_default();
    let place = &task.place;
    let own = [
        place.memory.clone(),
        place.ledger(),
        place.images(),
        place.beside("lock"),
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
