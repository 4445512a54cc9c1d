//! Gathers a look: understands the question, runs the tracks, and draws the images.

use std::sync::Arc;

use super::events::{Actions, Measure, Movements, Sounds};
use super::images::{self, Image};
use super::kind::Kind;
use super::options::LookOptions;
use super::passages::{Ranking, is_mostly_doubtful};
use super::question::Question;
use super::relevant::{credit_speech, relevant_spans};
use super::sizes::Sizes;
use super::timeline::View;
use super::topic::Topic;
use super::topics::Topics;
use super::turns::{self, Found, OTHER_SHARE, Plan};
use super::understood::{self, Understood, is_excused};
use super::visuals::{SHORT_VIDEO_SECONDS, Sampler};
use crate::meaning::Section;
use crate::media::Media;
use crate::media::probe::Chapter;
use crate::media::time::Span;
use crate::ocr::Language;
use crate::search::{Channel, Hit, Searched};
use crate::source::Source;
use crate::speech::Segment;
use crate::system::{Context, Result};
use crate::track::{Driver, Item, ItemTrack, finished, optional};

/// The fraction of the budget that is kept for drawing the images.
const DRAWING_SHARE: f64 = 0.12;
/// New work starts only within this fraction of the remaining time, so that most of it ends before
/// the cutoff.
const WORK_SHARE: f64 = 0.95;
/// All that a first look found. [`Look::abridged`] has the part worth showing.
pub struct Look {
    /// What the video mostly shows.
    pub kind: Kind,
    /// The file that was looked at.
    pub media: Arc<Media>,
    /// The range asked for.
    pub span: Span,
    /// The chapters that reach into the range.
    pub chapters: Vec<Chapter>,
    /// The timeline of what is on screen.
    pub views: Vec<View>,
    /// All the speech that is known, which may have gaps.
    pub segments: Vec<Segment>,
    /// The sections of a long recording, where all of its speech is known.
    pub outline: Vec<Section>,
    /// For footage, the moments most likely to show what the question describes, the best first.
    pub matches: Vec<Hit>,
    /// The steps, movements and sounds that stand out or are asked for, in order of time.
    pub events: Vec<(Channel, Item)>,
    /// The overview grids, and then any close-up or picture of a measurement.
    pub images: Vec<Image>,
    /// What was covered of each track.
    pub searched: Vec<Searched>,
    /// False where the budget ended the work. The same call goes on from there.
    pub is_complete: bool,
    pub(super) question: Question,
    /// How much each of the events bears on it.
    pub(super) event_scores: Vec<f64>,
    pub(super) ranking: Ranking,
}

impl Look {
    /// Whether the question is about the whole recording, or there is none.
    pub fn is_for_an_overview(&self) -> bool {
        self.question.topics.is_unasked() || self.question.topics.has(&[Topic::Summary])
    }

    /// Whether the question may be about what is said.
    pub fn is_about_speech(&self) -> bool {
        self.question.topics.has(&[Topic::Speech])
    }

    /// Whether it matters when the picture changes, even with no new text.
    pub fn is_about_changes(&self) -> bool {
        self.question.topics.is_unasked() || self.question.topics.has(&[Topic::Motion])
    }

    pub(super) fn is_short(&self) -> bool {
        self.span.length() <= SHORT_VIDEO_SECONDS
    }
}

pub(crate) fn look(
    ctx: &Context,
    source: &Source,
    media: Arc<Media>,
    options: &LookOptions,
    tracks: &[&dyn ItemTrack],
) -> Result<Look> {
    let span = options.range.within(media.duration)?;
    let work = (ctx.reserving(DRAWING_SHARE)).with_share_of_budget(WORK_SHARE);
    let fetching = work.with_share_of_budget(OTHER_SHARE);
    let mut question = Question::by_words(&options.question);
    question.topics = Topics::named(&options.topics);
    let outcome = question.understand(&fetching, source, &media, &options.question);
    let is_understood = unless_missing(ctx, outcome)?;
    let language =
        (options.screen_language.clone()).unwrap_or_else(|| Language::for_query(&options.question));
    let chapters = understood::chapters(ctx, source, &media, span)?;

    let (topics, is_short) = (&question.topics, span.length() <= SHORT_VIDEO_SECONDS);
    let sizes = Sizes::new(topics, span.length(), options.max_images);
    let sampler = Sampler {
        span,
        question: &question,
        language: &language,
        even_count: sizes.even_frames(),
    };
    let movements = Movements(topics);
    let sounds = Sounds(topics, media.meta().has_audio.then_some(&options.speech));
    let measures: [&dyn Measure; 3] = [&sounds, &movements, &Actions(topics, &language)];
    let plan = Plan {
        source,
        media: &media,
        options,
        chapters: &chapters,
        sampler,
        measures: &measures,
        added: tracks,
    };
    let Found {
        visuals,
        matches,
        items,
        transcript,
        mut is_complete,
    } = turns::take(ctx, &work, &plan)?;
    is_complete &= is_understood;

    let (kind, mut views, mut of_screen) = visuals
        .map_or((Kind::Audio, Vec::new(), None), |visuals| {
            (visuals.kind, visuals.views, Some(visuals.searched))
        });
    let relevant_spans = relevant_spans(span, &views, &chapters, &question);
    let segments = transcript.as_ref().map_or(&[][..], |heard| &heard.segments);
    // Sounds, and words that can be trusted, need no frames.
    let has_words = !segments.is_empty() && !is_mostly_doubtful(segments);
    let is_told = topics.is_named_heard() && (topics.has(&[Topic::Sounds]) || has_words);
    // A screen that is neither read nor shown has not been searched.
    if is_told && of_screen.as_ref().is_some_and(|one| one.language.is_none()) {
        (views, of_screen) = (Vec::new(), None);
    }
    let has_frames = kind != Kind::Audio && !is_told;
    credit_speech(&mut views, segments, &question);
    let (mut searched, mut events) = (Vec::from_iter(of_screen), Vec::new());
    if let Some(matches) = &matches {
        matches.add_to(&mut views);
        searched.push(matches.searched.clone());
    }
    for (track, found) in plan.tracks().into_iter().zip(items) {
        let Some((items, coverage)) = found else {
            continue;
        };
        let channel = Channel::Track(track.name());
        searched.push(Searched::new(channel, span, items.len(), coverage));
        events.extend(items.into_iter().map(|item| (channel, item)));
    }
    events.sort_by(|a, b| a.1.span.start.total_cmp(&b.1.span.start));
    is_complete &= searched.iter().all(|one| one.complete);
    if let Some(transcript) = &transcript {
        searched.insert(0, Searched::of_speech(transcript, span));
    }

    let mut understood = Understood::default();
    if let Some(transcript) = transcript.as_ref().filter(|_| !is_short) {
        let headings = understood::headings(if kind == Kind::Slides { &views } else { &[] });
        let found = Understood::of(
            ctx,
            source,
            &media,
            transcript,
            // "Summarise it" is near no passage in particular.
            match topics.is_only(&[Topic::Summary]) {
                true => "",
                false => &options.question,
            },
            &chapters,
            &headings,
        );
        is_complete &= unless_missing(ctx, found.map(|found| understood = found))?;
    }
    match topics.has(&[Topic::Summary]) {
        true => understood.relate_sections(),
        false => understood.credit(&mut views),
    }

    let drawing = ctx.under(ctx.budget.for_last_step());
    // A measurement's picture takes the place of the last image, but never of the only overview.
    let (driver, mut measured) = (Driver::new(&drawing, &media), None);
    if is_complete && is_short && options.max_images > usize::from(has_frames) {
        let mut draw = || {
            let has_run = |track: &dyn ItemTrack| {
                searched.iter().any(|one| one.source.name() == track.name())
            };
            if has_run(&sounds) {
                measured = sounds.picture(&driver, span)?;
            }
            if measured.is_none() && has_run(&movements) {
                measured = movements.picture(&driver, span, kind)?;
            }
            Ok(())
        };
        is_complete = finished(draw())?;
    }
    let room = options.max_images - usize::from(measured.is_some());
    let (mut images, is_drawn) = match has_frames {
        true => images::draw(&drawing, &media, kind, &views, &sizes, room)?,
        false => (Vec::new(), true),
    };
    images.extend(measured);
    let event_texts = Vec::from_iter(events.iter().map(|(_, item)| &item.text[..]));
    let event_scores = question.line_scores(&event_texts)?;
    let ranking = Ranking::of(segments, &question, &relevant_spans, &understood);
    Ok(Look {
        kind,
        media,
        span,
        chapters,
        views,
        matches: matches.map_or(Vec::new(), |found| found.hits),
        events,
        images,
        searched,
        is_complete: is_complete && is_drawn,
        segments: transcript.map_or(Vec::new(), |heard| heard.segments),
        question,
        event_scores,
        ranking,
        outline: understood.outline,
    })
}

/// For work with the sentence model, which a look can do without. False where the budget ended it.
fn unless_missing(ctx: &Context, outcome: Result<()>) -> Result<bool> {
    let consequence = "what is shown is chosen by words alone";
    Ok(optional(ctx, consequence, is_excused, finished(outcome))?.unwrap_or(true))
}
