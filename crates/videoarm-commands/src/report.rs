//! `videoarm-report`: an HTML page or a Markdown file about a task, for the person who asked.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::message;
use videoarm_core::output::{Output, PictureFolder, Rules, sealed};
use videoarm_core::system::{Code, Error, Result};
use videoarm_task::citations::read_frames_once;
use videoarm_task::report::{self, Format};
use videoarm_task::store::Task;

use crate::completion::Completion;
use crate::outputs;
use crate::requests::report::Request;
use crate::session::Session;

/// Where the report was written.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) path: PathBuf,
    /// Where the images of a Markdown report are, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) images_folder: Option<PathBuf>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

/// Writes the report of the request's task.
pub fn run(session: &Session, request: Request) -> Result<Reply> {
    let ctx = &session.ctx;
    let mut task = Task::read(ctx, &session.task_paths(&request.memory)?)?;
    read_frames_once(ctx, &mut task);
    let owners = names_of(&task);
    let output = output(&request, &task, &owners)?;
    let ending = output.path().extension().unwrap_or_default();
    let is_markdown = ["md", "markdown"]
        .iter()
        .any(|one| ending.eq_ignore_ascii_case(one));
    let folder = (is_markdown.then(|| PictureFolder::beside(&output, "assets"))).transpose()?;
    let name = folder.as_ref().map(PictureFolder::name);
    let format = (name.as_deref()).map_or(Format::Html, |folder| Format::Markdown { folder });
    let report = report::render(ctx, &task, format, request.local_paths);
    let document = sealed(&report.document, &owners[0], ["<!-- ", " -->"]);
    match &folder {
        Some(folder) => folder.write(&document, &report.images)?,
        None => output.write(document.as_bytes())?,
    }
    let folder = folder.filter(|_| !report.images.is_empty());
    Ok(Reply {
        path: output.path().to_owned(),
        images_folder: folder.map(|folder| folder.path().to_owned()),
        completion: Completion::whole(session),
    })
}

/// What its reports are sealed for, the best first. A task's first run stays the same through later
/// questions and through a move. Before that run, the task is known only by its place and video.
fn names_of(task: &Task) -> Vec<String> {
    let first_run = task.evidence.first();
    let first_run = first_run.map(|run| format!("{} {}", run.at, run.fingerprint));
    let place = format!("{} {}", task.paths.memory.display(), task.video().name);
    first_run.into_iter().chain([place]).collect()
}

fn output(request: &Request, task: &Task, owners: &[String]) -> Result<Output> {
    let mut rules = Rules {
        owners: owners.to_vec(),
        ..outputs::rules(
            request.force && !request.keeps_existing,
            None,
            Some(&task.paths),
        )
    };
    let own = task.paths.beside("report.html");
    if request.output.is_none() {
        task.paths.refuse_planted(&own)?;
        // The default name belongs to whichever task is at this path now.
        rules.force |= report::is_report(&own);
        // Nobody chose to put it where every user of the machine can look.
        rules.is_private = task.paths.is_shared();
    }
    let checked = Output::check(request.output.as_ref().unwrap_or(&own), rules);
    checked.map_err(|error| match (error.code, request.keeps_existing) {
        (Code::Usage, true) => Error::new(
            Code::NotAllowed,
            error.message,
            message!("Give <output> another name."),
        ),
        (Code::Usage, false) => Error {
            hint: message!(
                "{} A report is HTML, or Markdown for a name in .md.",
                error.hint
            ),
            ..error
        },
        _ => error,
    })
}
