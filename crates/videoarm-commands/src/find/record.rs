//! Records a page as evidence: a run for each video on it, as if that one had been searched alone.

use videoarm_core::library::Findings;
use videoarm_core::search::{Channel, Searched};
use videoarm_core::system::Result;
use videoarm_core::text::shorten;
use videoarm_task::evidence::{self, Line, Range, Recorded, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use super::gather::Examined;
use super::reply::Hit;
use crate::batch::{OpenedBatch, record_all_for_review};
use crate::images::Image;
use crate::recording;
use crate::requests::find::Request;
use crate::session::Session;

/// Gives the keys of each of `videos`.
pub(super) fn record(
    session: &Session,
    request: &Request,
    videos: &[&Examined],
    hits: &[Hit],
    grid: Option<&Image>,
) -> Result<(Vec<Recorded>, Option<OpenedBatch>)> {
    let like = request.like.as_ref().and_then(|image| image.file_name());
    let wanted = like.map_or(request.query.join(" "), |name| name.display().to_string());
    let run = |video: &&Examined| {
        let Examined {
            source,
            findings,
            name,
        } = video;
        let hits = Vec::from_iter(hits.iter().filter(|hit| hit.video == *name));
        let mut alone = request.clone();
        alone.videos.video = vec![source.as_given()];
        let (ctx, file) = (session.ctx.apart(), findings.file.as_deref());
        Run {
            tool: Tool::Find,
            transcribed: Vec::new(),
            video: VideoIdentity::of_run(&ctx, source, file, findings.duration),
            command: session.offer(alone).request.words(),
            digest: digest(&wanted, findings),
            ranges: evidence_ranges(&findings.searched, &hits),
            text: hits.iter().copied().filter_map(evidence_line).collect(),
            images: Vec::from_iter(grid.and_then(|grid| grid.part_for_task(&name.full))),
        }
    };
    let runs = videos.iter().map(run).collect();
    if request.review && grid.is_some() {
        let review_id = request.review_id.as_deref();
        let (recorded, batch) = record_all_for_review(session, &request.memory, review_id, runs)?;
        return Ok((recorded, Some(batch)));
    }
    let destination = session.destination(&request.memory)?;
    Ok((evidence::record_all(&session.ctx, destination, runs)?, None))
}

/// What was examined throughout, and the hits that a sweep found outside that.
fn evidence_ranges(searched: &[Searched], hits: &[&Hit]) -> Vec<Range> {
    let range = |start, end| recording::range(None, start, end);
    // Chapters span the video, but say nothing of what is in it.
    let telling = searched
        .iter()
        .filter(|one| one.source != Channel::Chapters);
    let spans = telling.flat_map(|one| &one.examined);
    let mut ranges = Vec::from_iter(spans.map(|span| range(span.start, span.end)));
    ranges.retain(|range| range.end_time > range.start_time);
    for hit in hits.iter().filter(|hit| hit.source != Channel::Chapters) {
        let meets = |one: &Range| one.start_time <= hit.end_time && hit.start_time <= one.end_time;
        if !ranges.iter().any(meets) {
            ranges.push(range(hit.start_time, hit.end_time));
        }
    }
    ranges
}

/// A picture has no words: only its image, once viewed, shows that the model was right.
fn evidence_line(hit: &Hit) -> Option<Line> {
    let seen_at = hit.frame.filter(|_| hit.source == Channel::Screen);
    (hit.source != Channel::Picture).then(|| Line {
        frame_interval: seen_at.map(|frame| [frame, frame]),
        spoken: hit.source == Channel::Speech,
        speaker: hit.speaker.clone(),
        ..recording::written(
            recording::range(None, hit.start_time, hit.end_time),
            &hit.text,
        )
    })
}

fn digest(words: &str, found: &Findings) -> String {
    let channels = found.searched.iter().map(|one| one.source.name());
    let gaps = found.searched.iter().map(|one| one.max_gap_seconds);
    let gaps = match gaps.fold(0.0, f64::max) {
        0.0 => String::new(),
        longest => format!(", with gaps of up to {} s", longest.ceil()),
    };
    format!(
        "{} hits for \"{}\" in {}{}{gaps}",
        found.total,
        shorten(words, 80),
        Vec::from_iter(channels).join(", "),
        if found.is_complete { "" } else { " (so far)" },
    )
}
