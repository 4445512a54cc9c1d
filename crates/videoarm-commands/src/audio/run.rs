//! Gets the transcript, and prints or saves one page of it.

use videoarm_core::output::Output;
use videoarm_core::speech::Segment;
use videoarm_core::speech::formats::{self, Provenance};
use videoarm_core::system::{Error, Result};

use super::page::Page;
use super::reply::{self, Reply, Words};
use crate::completion::Outcome;
use crate::outputs;
use crate::paging::Form;
use crate::requests::audio::{Format, Request};
use crate::session::Session;

/// What the command prints.
#[derive(Debug)]
pub enum Printed {
    /// The reply as one object.
    Json(Box<Outcome<Reply>>),
    /// The reply as paragraphs.
    Text(String),
    /// Its warnings have no place in the file, and go to stderr.
    SubtitleFile {
        /// In SRT or WebVTT.
        text: String,
        /// Why the transcript is partial or doubtful.
        warnings: Vec<String>,
    },
}

/// Transcribes only as far as one page needs, unless the request runs to the end.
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
    let task = session.task_paths(&request.memory).ok();
    let rules = outputs::rules(request.force, Some(video.source()), task.as_ref());
    let output = (request
        .output
        .as_deref()
        .map(|path| Output::check(path, rules)))
    .transpose()?;

    let form = match (&output, format) {
        (Some(_), _) => session.form,
        (None, Format::Text) => Form::Text,
        (None, _) => Form::Json,
    };
    let session = &Session {
        form,
        ..session.clone()
    };
    let printed = |outcome: Outcome<Reply>| match form {
        Form::Text => Printed::Text(outcome.to_string()),
        Form::Json => Printed::Json(Box::new(outcome)),
    };

    let pager = (!request.runs_to_the_end()).then(|| session.pager(request.clone()));
    let fills_a_page = |segments: &[Segment]| {
        let new = segments.get(request.skip..).unwrap_or_default();
        let size_with = |count| form.indented_size(&Words::of(None, &new[..count]));
        (pager.as_ref()).is_some_and(|pager| pager.fit(new.len(), size_with) < new.len())
    };
    let speech = video.transcript_until(
        request.range.into(),
        &request.speech.options(),
        &fills_a_page,
    );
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
        Outcome::Paused(completion) => return Ok(printed(Outcome::Paused(completion))),
    };
    // Captions go on beyond a stretch that is still to be transcribed, and wait for a later page.
    let is_reached = |segment: &Segment| speech.stopped_at.is_none_or(|at| segment.start < at);
    let reached = &speech.segments[..speech.segments.partition_point(is_reached)];
    let first = request.skip.min(reached.len());
    let page_of = |count| {
        Page::of(
            reached,
            first..first + count,
            speech.span,
            speech.stopped_at,
        )
    };
    let size_with = |count| {
        form.indented_size(&reply::describe(
            session,
            video.source(),
            &speech,
            &page_of(count),
        ))
    };
    let left = reached.len() - first;
    let page = page_of(pager.map_or(left, |pager| pager.fit(left, size_with)));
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
            (reply.words, reply.output_path) = (None, Some(output.path().to_owned()));
            printed(Outcome::Reply(reply))
        }
        (None, Some(text)) if format != Format::Text => Printed::SubtitleFile {
            text,
            warnings: reply.completion.warnings,
        },
        (None, _) => printed(Outcome::Reply(reply)),
    })
}
