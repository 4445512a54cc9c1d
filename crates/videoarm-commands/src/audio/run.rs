//! Gets the transcript, and prints or saves one page of it.

use std::path::PathBuf;

use videoarm_core::Source;
use videoarm_core::speech::{Transcript, formats};
use videoarm_core::system::files::{self, Access, AtomicFile};
use videoarm_core::system::{Error, Result};

use super::page::Pager;
use super::reply::{self, Reply};
use crate::completion::Outcome;
use crate::paging::Form;
use crate::plain::Ending;
use crate::requests::audio::{Format, Request};
use crate::session::Session;

/// What the command prints.
#[derive(Debug)]
pub enum Printed {
    Json(Box<Outcome<Reply>>),
    Text(String),
    /// Its warnings have no place in the file, and go to stderr.
    SubtitleFile {
        text: String,
        warnings: Vec<String>,
    },
}

pub fn run(session: &Session, mut request: Request) -> Result<Printed> {
    if session.form == Form::Text && request.output.is_none() {
        request.format.get_or_insert(Format::Text);
    }
    let budget = if request.runs_to_the_end() {
        0.0
    } else {
        request.video.budget.seconds
    };
    let session = &session.with_budget(budget);
    let (video, format) = (session.open(&request.video)?, request.format());
    let again = session.offer(request.clone());
    let output = request
        .output
        .as_deref()
        .map(|path| writable(video.source(), path))
        .transpose()?;

    let pager = Pager::new(
        format,
        !request.runs_to_the_end(),
        request.skip,
        again.text(),
    );
    let options = request.speech.options();
    let speech = video.transcript_until(request.range(), &options, &|segments| {
        pager.is_full(segments)
    });
    // The budget went on fetching the model, or on waiting for another command.
    let is_blank = |speech: &Transcript| {
        speech.segments.is_empty() && speech.stopped_at == Some(speech.span.start)
    };
    let speech = speech.and_then(|speech| {
        if is_blank(&speech) {
            Err(Error::out_of_budget())
        } else {
            Ok(speech)
        }
    });
    let speech = match Outcome::of(session, speech, request.clone())? {
        Outcome::Reply(speech) => speech,
        Outcome::Paused(completion) if format == Format::Text => {
            return Ok(Printed::Text(Ending::new(&completion, []).to_string()));
        }
        Outcome::Paused(completion) => {
            return Ok(Printed::Json(Box::new(Outcome::Paused(completion))));
        }
    };
    let page = pager.page(&session.ctx, &speech);
    let mut reply = reply::build(session, &request, video.source(), &speech, &page)?;

    let text = match format {
        Format::Json => None,
        Format::Text => Some(formats::paragraphs(page.segments)),
        Format::Srt => Some(formats::srt(page.segments)),
        Format::Vtt => Some(formats::vtt(page.segments)),
    };
    Ok(match (output, text) {
        (Some(path), text) => {
            let text = text
                .map_or_else(|| serde_json::to_string_pretty(&reply), Ok)
                .map_err(Error::internal)?;
            files::write_atomically(&path, text.as_bytes(), Access::Usual)?;
            if session.form == Form::Text {
                let ending = Ending::new(&reply.completion, reply::facts(&reply));
                return Ok(Printed::Text(format!(
                    "wrote: {}\n{ending}",
                    path.display()
                )));
            }
            (reply.words, reply.output_path) = (None, Some(path));
            Printed::Json(Box::new(Outcome::Reply(reply)))
        }
        (None, None) => Printed::Json(Box::new(Outcome::Reply(reply))),
        (None, Some(text)) if format == Format::Text => Printed::Text(format!(
            "{text}{}",
            Ending::new(&reply.completion, reply::facts(&reply))
        )),
        (None, Some(text)) => Printed::SubtitleFile {
            text,
            warnings: reply.completion.warnings,
        },
    })
}

/// Fails now what would otherwise fail after an hour of transcribing.
fn writable(source: &Source, path: &std::path::Path) -> Result<PathBuf> {
    let path = files::absolute(path)?;
    let real = std::fs::canonicalize(&path).ok();
    let is_the_video = matches!(source, Source::File(video) if real.is_some() && real == std::fs::canonicalize(video).ok());
    if is_the_video || real.is_some_and(|real| !real.is_file()) {
        return Err(Error::usage(
            format!(
                "--output {} is the video itself, a folder or a device",
                path.display()
            ),
            "Name a file for the transcript.",
        ));
    }
    AtomicFile::create(&path, Access::Usual).map(|_| path)
}
