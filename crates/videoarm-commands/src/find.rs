//! `videoarm-find`: where something is said, shown or named in a chapter.

use serde::Serialize;
use videoarm_core::Source;
use videoarm_core::frames::crop::Crop;
use videoarm_core::geometry::Rect;
use videoarm_core::media::probe::VideoStream;
use videoarm_core::media::time::{Time, round_millis};
use videoarm_core::search::{self, Channel, Found, Searched};
use videoarm_core::system::{Error, Result};
use videoarm_core::text::shorten;
use videoarm_task::evidence::{Line, Range, Recorded, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use crate::completion::{Completion, IncompleteReason, Outcome};
use crate::paging::fitting;
use crate::requests::find::Request;
use crate::requests::shared::VideoArgs;
use crate::requests::{audio, extract_frames};
use crate::session::{Next, Session};

/// Room for the evidence keys and the rest of a reply that is not its hits.
const ENVELOPE_CHARS: usize = 1500;
/// How much is worth hearing on either side of a spoken hit.
const CONTEXT_SECONDS: f64 = 20.0;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub hits: Vec<Hit>,
    /// How many were found, whatever `--limit` is.
    pub total: usize,
    pub searched: Vec<Searched>,
    pub video: String,
    #[serde(flatten)]
    pub recorded: Recorded,
    #[serde(flatten)]
    pub completion: Completion,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub source: Channel,
    pub start_time: f64,
    pub end_time: f64,
    /// Null where the pictures are not at hand.
    pub frame: Option<u64>,
    pub text: String,
    pub score: f64,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub area: Option<Rect>,
    /// A request that shows more of it.
    pub look: Next,
}

pub fn run(session: &Session, request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    let request = request.normalised();
    Outcome::of(session, find(session, &request), request)
}

fn find(session: &Session, request: &Request) -> Result<Reply> {
    let (ctx, search) = (&session.ctx, request.search());
    if search.words.is_empty() {
        return Err(Error::usage(
            "there is nothing to search for",
            "Give the words after the video: videoarm-find VIDEO 'some words'.",
        ));
    }
    let video = session.open(&request.video)?;
    let (found, source) = (video.find(&search)?, video.source());
    let command = session.offer(request.clone());

    let wanted = found.hits.iter().take(request.limit as usize);
    let wanted = wanted.skip(request.skip);
    let wanted_count = wanted.len();
    let mut hits: Vec<Hit> = wanted
        .map(|h| shown(session, request, source, &found, h))
        .collect();
    let envelope = ENVELOPE_CHARS + 2 * command.text().len() + session.form.size(&ctx.warnings());
    let sizes = hits.iter().map(|hit| session.form.item_size(hit));
    hits.truncate(fitting(
        sizes,
        session.form.page_size().saturating_sub(envelope),
    ));

    let file = found.media.as_ref().map(|media| media.path.as_path());
    let run = Run {
        tool: Tool::Find,
        transcribed: Vec::new(),
        video: VideoIdentity::of_run(ctx, source, file, found.duration),
        command: command.request.words(),
        digest: digest(&search.words, &found),
        ranges: evidence_ranges(&found.searched, &hits),
        text: hits.iter().map(evidence_line).collect(),
        images: Vec::new(),
    };
    let recorded = session.record(&request.memory, run)?;
    let skipping = |skip| Request {
        skip,
        ..request.clone()
    };
    let completion = if !found.is_complete {
        // What is still to be searched may rank anywhere, so the list starts over.
        Completion::partial(session, IncompleteReason::Budget, skipping(0))
    } else if hits.len() < wanted_count {
        let next = skipping(request.skip + hits.len());
        Completion::partial(session, IncompleteReason::Page, next)
    } else {
        Completion::whole(session)
    };
    Ok(Reply {
        hits,
        total: found.hits.len(),
        searched: found.searched,
        video: source.name(),
        recorded,
        completion,
    })
}

fn shown(
    session: &Session,
    request: &Request,
    source: &Source,
    found: &Found,
    hit: &search::Hit,
) -> Hit {
    let index = found.media.as_ref().and_then(|media| media.index.as_ref());
    let start = round_millis(hit.span.start);
    let frame_at_start = || index.map(|index| index.frame_at(start));
    Hit {
        source: hit.channel,
        start_time: start,
        end_time: round_millis(hit.span.end),
        frame: hit.seen.map(|(frame, _)| frame).or_else(frame_at_start),
        text: hit.text.clone(),
        score: hit.score,
        area: hit.seen.map(|(_, area)| area),
        look: closer_look(session, request, source, found, hit),
    }
}

/// The surroundings of a hit on screen, the frames of a chapter, or the speech around a hit.
fn closer_look(
    session: &Session,
    request: &Request,
    source: &Source,
    found: &Found,
    hit: &search::Hit,
) -> Next {
    let picture = (found.media.as_ref()).and_then(|media| media.probe.video.as_ref());
    let has_no_pictures = matches!(source, Source::File(_)) && picture.is_none();
    let (start, end) = (round_millis(hit.span.start), round_millis(hit.span.end));
    let frames = extract_frames::Request {
        video: VideoArgs::of(source),
        // An answer may cite only images that were acknowledged.
        review: session.named_memory(&request.memory).is_some(),
        memory: request.memory.clone(),
        ..Default::default()
    };
    match hit.seen {
        Some((frame, area)) => {
            let (width, height) = picture.map_or((0, 0), VideoStream::display_size);
            let around = area.grown(area.height.min(40) * 8, area.height.min(40) * 5);
            let around = around.intersection(Rect::of_size(width as usize, height as usize));
            session.offer(extract_frames::Request {
                frames: Some(extract_frames::List(vec![frame])),
                crop: Some(Crop::from(around)),
                ..frames
            })
        }
        None if hit.channel == Channel::Chapters && !has_no_pictures => {
            session.offer(extract_frames::Request {
                start: Some(Time::Seconds(start)),
                end: Some(Time::Seconds(end)),
                ..frames
            })
        }
        None => session.offer(audio::Request {
            video: frames.video,
            start: Some(Time::Seconds((start - CONTEXT_SECONDS).max(0.0).floor())),
            end: Some(Time::Seconds((end + CONTEXT_SECONDS).ceil())),
            speech: request.speech.clone(),
            format: Some(audio::Format::Text),
            memory: frames.memory,
            ..Default::default()
        }),
    }
}

/// What was examined throughout, and the hits that a sweep found outside that.
fn evidence_ranges(searched: &[Searched], hits: &[Hit]) -> Vec<Range> {
    let range = |start: f64, end: f64| Range {
        start_time: round_millis(start),
        end_time: round_millis(end),
        frame_interval: None,
    };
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

fn evidence_line(hit: &Hit) -> Line {
    let seen_at = hit.frame.filter(|_| hit.source == Channel::Screen);
    Line {
        start_time: hit.start_time,
        end_time: hit.end_time,
        frame_interval: seen_at.map(|frame| [frame, frame]),
        text: hit.text.clone(),
        spoken: hit.source == Channel::Speech,
        speaker: None,
    }
}

fn digest(words: &str, found: &Found) -> String {
    let channels = found.searched.iter().map(|one| one.source.name());
    let gaps = found.searched.iter().map(|one| one.max_gap_seconds);
    let gaps = match gaps.fold(0.0, f64::max) {
        0.0 => String::new(),
        longest => format!(", with gaps of up to {} s", longest.ceil()),
    };
    format!(
        "{} hits for \"{}\" in {}{}{gaps}",
        found.hits.len(),
        shorten(words, 80),
        Vec::from_iter(channels).join(", "),
        if found.is_complete { "" } else { " (so far)" },
    )
}
