//! What `videoarm-look` answers.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::look::{Kind, Look};
use videoarm_core::meaning;
use videoarm_core::media::Meta;
use videoarm_core::media::probe::Chapter;
use videoarm_core::media::time::{Span, round_millis};
use videoarm_core::search::{Channel, Hit, Searched};
use videoarm_core::speech::{self, formats};
use videoarm_core::track::Item;
use videoarm_task::evidence::Recorded;
use videoarm_task::review::PendingBatch;

use crate::completion::Completion;
use crate::images::Image;
use crate::paging::Form;
use crate::session::{Next, Session};

/// The timeline, the speech and the images of a first look.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) kind: Kind,
    pub(crate) video: String,
    pub(crate) meta: Meta,
    pub(crate) chapters: Vec<Chapter>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) outline: Vec<Section>,
    pub(crate) views: Vec<View>,
    /// Whether the text form lists when the views without text begin.
    #[serde(skip)]
    pub(crate) tells_changes: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) matches: Vec<Match>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) events: Vec<Event>,
    pub(crate) segments: Vec<Segment>,
    /// The segments as the text form gives them.
    #[serde(skip)]
    pub(crate) paragraphs: String,
    pub(crate) omitted: Omitted,
    pub(crate) images: Vec<Image>,
    pub(crate) image_paths: Vec<PathBuf>,
    pub(crate) searched: Vec<Searched>,
    #[serde(flatten)]
    pub(crate) recorded: Recorded,
    pub(crate) pending_batch: Option<PendingBatch>,
    pub(crate) next_action: Option<Next>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

#[derive(Debug, Serialize)]
pub(crate) struct Section {
    pub(crate) start_time: f64,
    pub(crate) end_time: f64,
    pub(crate) title: String,
    pub(crate) gist: String,
    /// When the gist is said.
    #[serde(skip)]
    pub(crate) said: Option<Span>,
}

#[derive(Debug, Serialize)]
pub(crate) struct View {
    pub(crate) start_time: f64,
    pub(crate) end_time: f64,
    pub(crate) frame: u64,
    /// When that frame appears.
    #[serde(skip)]
    pub(crate) time: f64,
    pub(crate) text: String,
}

/// A moment that the picture model takes to show what the question describes.
#[derive(Debug, Serialize)]
pub(crate) struct Match {
    pub(crate) start_time: f64,
    pub(crate) end_time: f64,
    pub(crate) frame: Option<u64>,
    pub(crate) score: f64,
    pub(crate) weak: bool,
}

/// A step, a movement or a sound, or the repeats of one.
#[derive(Debug, Serialize)]
pub(crate) struct Event {
    pub(crate) source: Channel,
    pub(crate) start_time: f64,
    pub(crate) end_time: f64,
    pub(crate) text: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct Segment {
    pub(crate) text: String,
    pub(crate) start_time: f64,
    pub(crate) end_time: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) speaker: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) doubtful: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) turn: bool,
}

/// How many of each are known and not listed.
#[derive(Debug, Serialize)]
pub(crate) struct Omitted {
    pub(crate) chapters: usize,
    pub(crate) views: usize,
    pub(crate) segments: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) events: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Reply {
    /// With `share` of the usual length, and as yet in no task.
    pub(super) fn of(session: &Session, video: String, look: &Look, share: f64) -> Self {
        let mut shown = look.abridged(share);
        // A script may want the outline with any question. A reader pays for it.
        let has_all_speech =
            shown.passages.iter().copied().flatten().count() == look.segments.len();
        if session.form == Form::Text && (has_all_speech || !look.is_for_an_overview()) {
            shown.outline.clear();
        }
        let view = |view: &&videoarm_core::look::View| View {
            start_time: round_millis(view.span.start),
            end_time: round_millis(view.span.end),
            frame: view.text_frame,
            time: (look.media.index.as_ref()).map_or(0.0, |index| index.time_of(view.text_frame)),
            text: view.text.clone(),
        };
        let section = |one: &&meaning::Section| Section {
            start_time: round_millis(one.span.start),
            end_time: round_millis(one.span.end),
            title: one.title.clone(),
            gist: one
                .gist
                .as_ref()
                .map_or(String::new(), |gist| gist.text.clone()),
            said: one.gist.as_ref().map(|gist| gist.span),
        };
        let matched = |hit: &Hit| Match {
            start_time: round_millis(hit.span.start),
            end_time: round_millis(hit.span.end),
            frame: hit.seen.map(|(frame, _)| frame),
            score: hit.score,
            weak: hit.is_weak(),
        };
        let event = |(source, item): &&(Channel, Item)| Event {
            source: *source,
            start_time: round_millis(item.span.start),
            end_time: round_millis(item.span.end),
            text: item.text.clone(),
        };
        let segment = |segment: &speech::Segment| Segment {
            text: segment.text.clone(),
            start_time: segment.start,
            end_time: segment.end,
            speaker: segment.speaker.clone(),
            doubtful: segment.is_doubtful,
            turn: segment.is_turn,
        };
        let segments = Vec::from_iter(shown.passages.iter().copied().flatten().map(segment));
        let paragraphs = shown
            .passages
            .iter()
            .map(|run| match look.is_about_speech() {
                true => formats::short_lines(run),
                false => formats::paragraphs(run),
            });
        let images = (look.images.iter().enumerate()).map(|(number, picture)| Image {
            crop: picture.crop,
            sound: (picture.sound).map(|span| [span.start, span.end].map(round_millis)),
            ..Image::of(number, picture.grid.clone())
        });
        let images = Vec::from_iter(images);
        Self {
            kind: look.kind,
            video,
            meta: look.media.meta(),
            omitted: Omitted {
                chapters: look.chapters.len() - shown.chapters.len(),
                views: look.views.len() - shown.views.len(),
                segments: look.segments.len() - segments.len(),
                events: look.events.len() - shown.events.len(),
            },
            chapters: shown.chapters.into_iter().cloned().collect(),
            outline: shown.outline.iter().map(section).collect(),
            views: shown.views.iter().map(view).collect(),
            tells_changes: look.is_about_changes(),
            matches: look.matches.iter().map(matched).collect(),
            events: shown.events.iter().map(event).collect(),
            segments,
            paragraphs: paragraphs.collect(),
            image_paths: images.iter().map(|image| image.path.clone()).collect(),
            images,
            searched: look.searched.clone(),
            recorded: Recorded::default(),
            pending_batch: None,
            next_action: None,
            completion: Completion::whole(session),
        }
    }
}
