//! Gets the transcript, and prints or saves one page of it.

use videoarm_core::output::Output;
use videoarm_core::speech::formats::{self, Provenance};
use videoarm_core::system::{Error, Result};
use videoarm_core::text::one_line;

use super::page::Pager;
use super::reply::{self, Reply};
use crate::completion::Outcome;
use crate::outputs;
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
    let budget = if request.all || (request.runs_to_the_end() && request.output.is_none()) {
        0.0
    } else {
        request.video.budget.seconds
    };
    let session = &session.with_budget(budget);
    let (video, format) = (session.open(&request.video)?, request.format());
    let again = session.offer(request.clone());
    let task = session.task_paths(&request.memory).ok();
    let rules = outputs::rules(request.force, Some(video.source()), task.as_ref());
    let output = (request
        .output
        .as_deref()
        .map(|path| Output::check(path, rules)))
    .transpose()?;

    let prints_text = match output {
        Some(_) => session.form == Form::Text,
        None => format == Format::Text,
    };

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
    let speech = speech.and_then(|speech| {
        // The budget went on fetching the model, or on waiting for another command.
        let is_blank = speech.segments.is_empty() && speech.stopped_at == Some(speech.span.start);
        // A file is written only once the transcript is whole.
        match is_blank || (output.is_some() && speech.stopped_at.is_some()) {
            true => Err(Error::out_of_budget()),
            false => Ok(speech),
        }
    });
    let speech = match Outcome::of(session, speech, request.clone())? {
        Outcome::Reply(speech) => speech,
        Outcome::Paused(completion) if prints_text => {
            return Ok(Printed::Text(Ending::new(&completion, []).to_string()));
        }
        Outcome::Paused(completion) => {
            return Ok(Printed::Json(Box::new(Outcome::Paused(completion))));
        }
    };
    let page = pager.page(&session.ctx, &speech);
    let mut reply = reply::build(session, &request, video.source(), &speech, &page)?;

    let provenance = Provenance {
        machine_made: speech.machine_made,
        is_partial: request.skip > 0
            || request.speech.options().audio_track.is_some()
            || speech.span.length() < speech.duration,
    };
    let text = match format {
        Format::Json => None,
        Format::Text => Some(formats::paragraphs(page.segments)),
        Format::Srt => Some(formats::srt(page.segments, provenance)),
        Format::Vtt => Some(formats::vtt(page.segments, provenance)),
    };
    Ok(match (output, text) {
        (Some(output), text) => {
            let text = text
                .map_or_else(|| serde_json::to_string_pretty(&reply), Ok)
                .map_err(Error::internal)?;
            match page.segments.is_empty() {
                true => output.write_blank(text.as_bytes())?,
                false => output.write(text.as_bytes())?,
            }
            let path = output.path().to_owned();
            if prints_text {
                let ending = Ending::new(&reply.completion, reply::facts(&reply));
                let path = one_line(&path.to_string_lossy());
                return Ok(Printed::Text(format!("wrote: {path}\n{ending}")));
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
