//! A look as a row of the ledger: only what its reply showed.

use videoarm_core::look::Look;
use videoarm_core::media::time::{Span, whole_clock};
use videoarm_core::search::Channel;
use videoarm_task::evidence::{Line, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use super::reply::Reply;
use crate::images::Image;
use crate::recording::{self, spoken, written};

pub(super) fn run_of(look: &Look, reply: &Reply, video: VideoIdentity, words: Vec<String>) -> Run {
    let range = |start, end| recording::range(look.media.index.as_ref(), start, end);
    let line = |start, end, text: &str| written(range(start, end), text);
    let titles = (reply.chapters.iter()).map(|c| line(c.start_time, c.end_time, &c.title));
    let shown = (reply.views.iter())
        .filter(|view| !view.text.is_empty())
        .map(|view| line(view.start_time, view.end_time, &view.text));
    // A report numbers the steps, which would hide a gap among them.
    let events = reply.events.iter().map(|event| Line {
        step: event.source.name() == "steps" && reply.omitted.events == 0,
        measured: true,
        ..line(event.start_time, event.end_time, &event.text)
    });
    let gists = (reply.outline.iter()).filter_map(|one| {
        Some(spoken(
            range(one.said?.start, one.said?.end),
            &one.gist,
            &None,
        ))
    });
    let said = (reply.segments.iter())
        .map(|s| spoken(range(s.start_time, s.end_time), &s.text, &s.speaker));

    let Span { start, end } = look.span;
    let is_all_heard = (reply.searched.iter())
        .any(|one| one.source == Channel::Speech && one.complete && one.backend.is_some());
    let transcribed = match is_all_heard && reply.omitted.segments == 0 {
        true => vec![range(start, end)],
        false => said.clone().map(|line| line.range()).collect(),
    };
    Run {
        tool: Tool::Look,
        video,
        command: words,
        digest: format!(
            "a first look at {}-{}: {} views, {} segments of speech",
            whole_clock(start),
            whole_clock(end),
            reply.views.len(),
            reply.segments.len()
        ),
        ranges: vec![range(start, end)],
        transcribed,
        text: titles
            .chain(shown)
            .chain(events)
            .chain(gists)
            .chain(said)
            .collect(),
        images: reply.images.iter().map(Image::for_task).collect(),
    }
}
