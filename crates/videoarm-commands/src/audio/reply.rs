//! The reply for one page, and its row in the task's ledger.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::Source;
use videoarm_core::media::time::{Span, Time, round_millis, whole_clock};
use videoarm_core::media::{FrameIndex, Meta};
use videoarm_core::speech::{Backend, Origin, Segment, Transcript, formats, segment};
use videoarm_core::system::Result;
use videoarm_core::text::shorten;
use videoarm_task::evidence::{Recorded, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use super::page::Page;
use crate::completion::Completion;
use crate::recording::{range, spoken};
use crate::requests::audio::Request;
use crate::session::Session;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Ok,
    Unclear,
    NoSpeech,
    NoAudio,
}

/// One page of a transcript, or where the whole of it was written.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) status: Status,
    /// `None` where the words went to `--output`.
    #[serde(flatten)]
    pub(crate) words: Option<Words>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output_path: Option<PathBuf>,
    pub(crate) backend: Option<Backend>,
    pub(crate) source: Option<Origin>,
    pub(crate) machine_made: bool,
    pub(crate) language: Option<String>,
    /// What this reply accounts for.
    pub(crate) frame_range: FrameRange,
    /// The share of `frame_range` that lies within a segment.
    pub(crate) coverage: f64,
    pub(crate) video: String,
    pub(crate) meta: Meta,
    #[serde(flatten)]
    pub(crate) recorded: Recorded,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

#[derive(Debug, Serialize)]
pub(crate) struct Words {
    pub(crate) transcript: String,
    pub(crate) segments: Vec<FramedSegment>,
    /// The segments as the text form gives them.
    #[serde(skip)]
    pub(crate) paragraphs: String,
}

impl Words {
    pub(super) fn of(index: Option<&FrameIndex>, segments: &[Segment]) -> Self {
        Self {
            transcript: formats::transcript(segments),
            segments: Vec::from_iter(segments.iter().map(|segment| framed(index, segment))),
            paragraphs: formats::paragraphs(segments),
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct FramedSegment {
    pub(crate) text: String,
    pub(crate) start_time: f64,
    pub(crate) end_time: f64,
    pub(crate) start_frame: Option<u64>,
    pub(crate) end_frame: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) speaker: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) language: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) doubtful: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) turn: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct FrameRange {
    pub(crate) start_frame: Option<u64>,
    pub(crate) end_frame: Option<u64>,
    pub(crate) start_sec: f64,
    pub(crate) end_sec: f64,
}

pub(crate) fn build(
    session: &Session,
    request: &Request,
    source: &Source,
    speech: &Transcript,
    page: &Page,
) -> Result<Reply> {
    let mut reply = describe(session, source, speech, page);
    let (index, Span { start, end }) = (index_of(speech), page.span);
    let file = speech.media.as_ref().map(|media| media.path.as_path());
    let line = |one: &Segment| spoken(range(index, one.start, one.end), &one.text, &one.speaker);
    let run = Run {
        tool: Tool::Audio,
        transcribed: Vec::new(),
        video: VideoIdentity::of_run(&session.ctx, source, file, Some(speech.duration)),
        command: session.offer(request.clone()).request.words(),
        digest: digest(&reply, page),
        ranges: Vec::from_iter((reply.status != Status::NoAudio).then(|| range(index, start, end))),
        text: page.segments.iter().map(line).collect(),
        images: Vec::new(),
    };
    reply.recorded = session.record(&request.memory, run)?;
    reply.completion = match &page.rest {
        None => Completion::whole(session),
        Some(rest) => {
            let mut next = request.clone();
            (next.range.start, next.skip) = (Some(Time::Seconds(rest.start)), rest.skip);
            Completion::partial(session, rest.reason, next)
        }
    };
    Ok(reply)
}

fn index_of(speech: &Transcript) -> Option<&FrameIndex> {
    speech.media.as_ref()?.index.as_ref()
}

/// The reply for `page`, as yet in no task.
pub(crate) fn describe(
    session: &Session,
    source: &Source,
    speech: &Transcript,
    page: &Page,
) -> Reply {
    let index = index_of(speech);
    let status = match speech.origin {
        None => Status::NoAudio,
        Some(_) if page.segments.is_empty() && speech.has_unclear_speech => Status::Unclear,
        Some(_) if page.segments.is_empty() => Status::NoSpeech,
        Some(_) => Status::Ok,
    };
    if status == Status::NoAudio {
        session.ctx.warn("this file has no audio track and no captions; the source that it came from may have sound");
    }
    let (start_sec, end_sec) = (round_millis(page.span.start), round_millis(page.span.end));
    let [start_frame, end_frame] = frames(index, start_sec, end_sec);
    let heard = segment::seconds_within(page.segments, start_sec, end_sec);
    Reply {
        status,
        words: Some(Words::of(index, page.segments)),
        output_path: None,
        backend: speech.origin.as_ref().map(Origin::backend),
        source: speech.origin.clone(),
        machine_made: speech.machine_made,
        language: speech.language.clone(),
        frame_range: FrameRange {
            start_frame,
            end_frame,
            start_sec,
            end_sec,
        },
        coverage: round_millis(heard / (end_sec - start_sec).max(0.001)),
        video: source.name(),
        meta: match &speech.media {
            Some(media) => media.meta(),
            None => Meta {
                fps: None,
                total_frames: None,
                duration: round_millis(speech.duration),
                has_audio: true,
            },
        },
        recorded: Recorded::default(),
        completion: Completion::whole(session),
    }
}

fn digest(reply: &Reply, page: &Page) -> String {
    let opening = formats::transcript(&page.segments[..page.segments.len().min(5)]);
    let digest = format!("{}: {}", facts(reply).join(", "), shorten(&opening, 100));
    digest.trim_end_matches(": ").to_owned()
}

/// What a reader of `--format text` needs to know besides the words.
pub(crate) fn facts(reply: &Reply) -> Vec<String> {
    let FrameRange {
        start_sec, end_sec, ..
    } = reply.frame_range;
    let mut facts = vec![format!(
        "{}-{} of {}",
        whole_clock(start_sec),
        whole_clock(end_sec),
        whole_clock(reply.meta.duration)
    )];
    let backend = match reply.backend {
        Some(Backend::Subtitles) if reply.machine_made => "machine-made subtitles",
        Some(Backend::Subtitles) => "subtitles",
        Some(Backend::Whisper) => "whisper",
        Some(Backend::Api) => "api",
        None => "no_audio",
    };
    facts.push(backend.to_owned());
    facts.extend(reply.language.clone());
    facts.extend((reply.status == Status::NoSpeech).then(|| "no_speech".to_owned()));
    facts.extend((reply.status == Status::Unclear).then(|| "unclear".to_owned()));
    let id = reply.recorded.evidence_id.as_ref();
    facts.extend(id.map(|id| format!("evidence {id}")));
    facts
}

fn frames(index: Option<&FrameIndex>, start: f64, end: f64) -> [Option<u64>; 2] {
    [start, end].map(|time| index.map(|index| index.frame_at(time)))
}

fn framed(index: Option<&FrameIndex>, segment: &Segment) -> FramedSegment {
    let [start_frame, end_frame] = frames(index, segment.start, segment.end);
    FramedSegment {
        text: segment.text.clone(),
        start_time: segment.start,
        end_time: segment.end,
        start_frame,
        end_frame,
        speaker: segment.speaker.clone(),
        language: segment.language.clone(),
        doubtful: segment.is_doubtful,
        turn: segment.is_turn,
        model: segment.model.clone(),
    }
}
