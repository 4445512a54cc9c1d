//! `videoarm-report`: an HTML page or a Markdown file about a task, for the person who asked.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use videoarm_core::system::files::{self, Access};
use videoarm_core::system::{Code, Error, IoContext, Result};
use videoarm_task::report::{self, Format, Report};
use videoarm_task::store::Task;

use crate::completion::Completion;
use crate::requests::report::Request;
use crate::session::Session;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub path: PathBuf,
    /// Where the images of a Markdown report are, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images_folder: Option<PathBuf>,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(session: &Session, request: Request) -> Result<Reply> {
    let ctx = &session.ctx;
    let task = Task::read(ctx, &session.task_paths(&request.memory)?)?;
    let (path, access) = match &request.output {
        Some(path) => (files::absolute(path)?, Access::Usual),
        // Nobody chose to put it where every user of the machine can look.
        None if task.paths.is_shared() => (task.paths.beside("report.html"), Access::Private),
        None => (task.paths.beside("report.html"), Access::Usual),
    };
    if request.output.is_none() {
        task.paths.refuse_planted(&path)?;
    }
    let folder = images_folder(&path)?;
    if request.keeps_existing {
        check_is_free(&path)?;
        folder.as_deref().map_or(Ok(()), check_is_free)?;
    }
    check_can_replace(&task, &path)?;
    let name = folder
        .as_deref()
        .and_then(Path::file_name)
        .map(|name| name.to_string_lossy());
    let format = (name.as_deref()).map_or(Format::Html, |folder| Format::Markdown { folder });
    let report = report::render(ctx, &task, format, request.local_paths);
    match &folder {
        Some(folder) => write_with_images(&path, folder, &report)?,
        None => files::write_atomically(&path, report.document.as_bytes(), access)?,
    }
    Ok(Reply {
        path,
        images_folder: folder.filter(|_| !report.images.is_empty()),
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

/// `NAME.assets` for `NAME.md`, and `None` for a report in HTML.
fn images_folder(path: &Path) -> Result<Option<PathBuf>> {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if ending != "md" && ending != "markdown" {
        return Ok(None);
    }
    let folder = path.with_extension("assets");
    match folder.symlink_metadata() {
        Ok(found) if !found.is_dir() => Err(Error::usage(
            format!(
                "{} is needed for the images, and is a file or a link",
                folder.display()
            ),
            "Move it away, or give --output another name.",
        )),
        _ => Ok(Some(folder)),
    }
}

/// An image's name holds its hash, so an earlier report stays whole until this one replaces it.
fn write_with_images(path: &Path, folder: &Path, report: &Report) -> Result<()> {
    let mut added = Vec::new();
    let mut write = || {
        if !report.images.is_empty() && !folder.is_dir() {
            fs::create_dir(folder).cannot("create", folder)?;
        }
        for (name, bytes) in &report.images {
            let file = folder.join(name);
            added.extend((!file.exists()).then(|| file.clone()));
            files::write_atomically(&file, bytes, Access::Usual)?;
        }
        files::write_atomically(path, report.document.as_bytes(), Access::Usual)
    };
    let written = write();
    let unused = match written {
        Ok(()) => {
            let found = fs::read_dir(folder).into_iter().flatten().flatten();
            let others = found.filter(|file| {
                !report
                    .images
                    .contains_key(&*file.file_name().to_string_lossy())
            });
            Vec::from_iter(
                others
                    .map(|file| file.path())
                    .filter(|file| report::is_image_of_a_report(file)),
            )
        }
        Err(_) => added,
    };
    unused.iter().for_each(|file| drop(fs::remove_file(file)));
    let _unless_it_holds_files = fs::remove_dir(folder);
    written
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
        "Give --output the name of an HTML or Markdown file, such as answer.html or answer.md.",
    ))
}
