//! A look as a row of the ledger: only what its reply showed.

use videoarm_core::look::Look;
use videoarm_core::media::time::{Span, round_millis, whole_clock};
use videoarm_core::search::Channel;
use videoarm_task::evidence::{Line, Range, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use super::reply::Reply;
use crate::images::Image;

pub(super) fn run_of(look: &Look, reply: &Reply, video: VideoIdentity, words: Vec<String>) -> Run {
    let range = |start: f64, end: f64| Range {
        start_time: round_millis(start),
        end_time: round_millis(end),
        frame_interval: (look.media.index.as_ref())
            .map(|index| [start, end].map(|time| index.frame_at(time))),
    };
    let line = |start, end, text: &String, spoken| {
        let range = range(start, end);
        Line {
            start_time: range.start_time,
            end_time: range.end_time,
            frame_interval: range.frame_interval,
            text: text.clone(),
            spoken,
            speaker: None,
        }
    };
    let titles = (reply.chapters.iter()).map(|c| line(c.start_time, c.end_time, &c.title, false));
    let shown = (reply.views.iter())
        .filter(|view| !view.text.is_empty())
        .map(|view| line(view.start_time, view.end_time, &view.text, false));
    let events = (reply.events.iter()).map(|e| line(e.start_time, e.end_time, &e.text, false));
    let said = (reply.segments.iter()).map(|s| Line {
        speaker: s.speaker.clone(),
        ..line(s.start_time, s.end_time, &s.text, true)
    });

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
        text: titles.chain(shown).chain(events).chain(said).collect(),
        images: reply.images.iter().map(Image::for_task).collect(),
    }
}
