//! Gathers the views, their text and the speech, and writes the notes once all of it is there.

use std::path::{Path, PathBuf};

use serde::Serialize;
use videoarm_core::Video;
use videoarm_core::frames::grid::GridOptions;
use videoarm_core::system::files::{self, Access};
use videoarm_core::system::{Code, Context, Error, IoContext, Result};
use videoarm_core::views::{View, ViewOptions, ViewText};

use super::markdown::{self, NoteSection};
use crate::completion::{Completion, Outcome};
use crate::requests::notes::Request;
use crate::session::Session;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub path: PathBuf,
    /// How many there are.
    pub sections: usize,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(session: &Session, request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    let path = destination(&request)?;
    let video = session.open(&request.video)?;
    let reply = video.with_frame_numbers(|| write(session, &request, &video, &path));
    Outcome::of(session, reply, request)
}

/// Checked before the work, which can take many minutes.
fn destination(request: &Request) -> Result<PathBuf> {
    let path = files::absolute(request.output.as_deref().unwrap_or(Path::new("")))?;
    if !(path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("md")) {
        return Err(Error::usage(
            format!("{} does not end in .md", path.display()),
            "Give --output the name of a Markdown file, such as talk.md.",
        ));
    }
    if let Ok(found) = path.symlink_metadata()
        && !(request.force && found.is_file())
    {
        return Err(Error::usage(
            format!("{} exists already", path.display()),
            "Give --output another name, or replace a file with --force.",
        ));
    }
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder).cannot("create", folder)?;
    Ok(path)
}

fn write(session: &Session, request: &Request, video: &Video, path: &Path) -> Result<Reply> {
    let (ctx, range) = (&session.ctx, request.range());
    let views = video.views(&ViewOptions { range, max: None })?;
    let views = views.whole(ctx)?.views;
    let texts = texts(ctx, request, video, &views)?;
    let options = GridOptions {
        per_image: 1,
        ..GridOptions::default()
    };
    let pictures = video.grids_of(&Vec::from_iter(views.iter().map(|v| v.frame)), &options)?;
    if pictures.len() < views.len() {
        return Err(Error::out_of_budget());
    }
    let transcript = video.transcript(range, &request.speech.options())?;
    if transcript.stopped_at.is_some() {
        return Err(Error::out_of_budget());
    }

    let folder = path.with_extension("views");
    std::fs::create_dir_all(&folder).cannot("create", &folder)?;
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut sections = Vec::new();
    for ((view, text), picture) in views.iter().zip(&texts).zip(&pictures) {
        let name = format!("frame-{}.jpg", view.frame);
        let bytes = std::fs::read(&picture.path).cannot("read", &picture.path)?;
        files::write_atomically(&folder.join(&name), &bytes, Access::Usual)?;
        let picture = format!("{folder_name}/{name}");
        sections.push(NoteSection {
            view,
            text,
            picture,
        });
    }
    let title = path.file_stem().unwrap_or_default().to_string_lossy();
    let source = video.source().name();
    let notes = markdown::notes(&title, &source, sections, &transcript.segments);
    files::write_atomically(path, notes.as_bytes(), Access::Usual)?;
    Ok(Reply {
        path: path.to_owned(),
        sections: views.len(),
        completion: Completion::whole(session),
    })
}

/// Without tesseract the pictures and the speech still make notes.
fn texts(ctx: &Context, request: &Request, video: &Video, views: &[View]) -> Result<Vec<ViewText>> {
    let language = request.ocr.ocr_language.clone().unwrap_or_default();
    match video.view_texts(views, &language) {
        Ok(texts) if texts.len() < views.len() => Err(Error::out_of_budget()),
        Err(error) if error.code == Code::ProgramMissing => {
            let (cause, hint) = (error.message, error.hint);
            ctx.warn(format!("the views' text is left out: {cause}. {hint}"));
            Ok(vec![ViewText::default(); views.len()])
        }
        texts => texts,
    }
}
