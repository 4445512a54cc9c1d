//! Gives each track its turn within one budget, and then draws the images.

use std::sync::Arc;

use super::events::{Actions, Measure, Movements, Sounds};
use super::images::{self, Image};
use super::kind::Kind;
use super::matches::Matches;
use super::question::Question;
use super::relevant::{credit_speech, relevant_spans};
use super::sizes::Sizes;
use super::speech::{cached_transcript, transcribe};
use super::timeline::View;
use super::topic::Topic;
use super::understood::{self, Understood, is_excused};
use super::visuals::{SHORT_VIDEO_SECONDS, Sampler, Visuals};
use crate::meaning::Section;
use crate::media::Media;
use crate::media::probe::Chapter;
use crate::media::time::{Span, TimeRange};
use crate::ocr::Language;
use crate::pictures::PictureOptions;
use crate::scenes::changes::Changes;
use crate::search::{Channel, Hit, Searched};
use crate::source::Source;
use crate::speech::{Segment, SpeechOptions};
use crate::system::{Code, Context, Result};
use crate::track::{Driver, Item, ItemTrack, Turn, finished, optional, take_turns};

/// The fraction of the budget that is kept for drawing the images.
const DRAWING_SHARE: f64 = 0.12;
/// New work starts only within this fraction of the remaining time, so that most of it ends before
/// the cutoff.
const WORK_SHARE: f64 = 0.95;
/// The fraction of the working time that the visuals get while other jobs wait for their turn, and
/// that where the question may be about what is said.
const VISUALS_SHARE: f64 = 0.7;
const VISUALS_BESIDE_SPEECH_SHARE: f64 = 0.3;
/// The fraction of the remaining time for fetching the sentence model, for the picture model, and
/// for each further track.
const OTHER_SHARE: f64 = 0.4;

/// What a first look is for.
#[derive(Debug, Clone, Default)]
pub struct LookOptions {
    /// It decides what is measured, transcribed and shown. It may be empty.
    pub question: String,
    /// All of the video by default.
    pub range: TimeRange,
    /// The most images to draw.
    pub max_images: usize,
    /// Where the speech is to come from.
    pub speech: SpeechOptions,
    /// The OCR language. By default it is one in which the question's words could be read.
    pub screen_language: Option<Language>,
    /// The picture model, which is used on footage if it has been downloaded.
    pub pictures: PictureOptions,
}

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
    /// Where the question's subject is likely to be talked about.
    pub(super) relevant_spans: Vec<Span>,
    /// The passages that mean what the question does, the best first.
    pub(super) related: Vec<Span>,
}

impl Look {
    /// Whether the question is about the whole recording, or there is none.
    pub fn is_for_an_overview(&self) -> bool {
        self.question.topics.is_unasked() || self.question.topics.has(&[Topic::Summary])
    }

    pub(super) fn is_short(&self) -> bool {
        self.span.length() <= SHORT_VIDEO_SECONDS
    }
}

#[derive(Clone, Copy)]
enum Job<'a> {
    Visuals,
    Matches,
    Track(usize, &'a dyn ItemTrack),
    Speech,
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
    let found = Question::by_meaning(&fetching, source, &media, &options.question);
    let is_understood = unless_missing(ctx, found.map(|found| question = found))?;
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
    let tracks = [&measures.map(|one| one as &dyn ItemTrack)[..], tracks].concat();
    let mut frame_tracks = Vec::from_iter(tracks.iter().filter_map(|track| track.frame_track()));
    frame_tracks.push(&Changes);
    // Each reading of the speech warns of what it lacks, so only the last one's warnings are kept.
    let mut reading = work.muted();
    let mut transcript = cached_transcript(&reading, source, &options.speech, span)?;
    let must_transcribe = transcript.stopped_at.is_some();

    let of_visuals = match must_transcribe && !is_short && topics.may_be_about_speech() {
        true => VISUALS_BESIDE_SPEECH_SHARE,
        false => VISUALS_SHARE,
    };
    let of_frames = [(Job::Visuals, of_visuals), (Job::Matches, OTHER_SHARE)];
    let of_track = |(place, &track)| (Job::Track(place, track), OTHER_SHARE);
    let speech = |share: f64| must_transcribe.then_some((Job::Speech, share));
    // A clip's speech takes little time. That of a long video takes all that is left.
    let jobs = (speech(OTHER_SHARE).filter(|_| is_short).into_iter())
        .chain(of_frames.into_iter().filter(|_| media.index.is_some()))
        .chain(tracks.iter().enumerate().map(of_track))
        .chain(speech(1.0).filter(|_| !is_short));
    let (mut visuals, mut can_transcribe) = (None::<Visuals>, true);
    let (mut matches, mut is_matching_done) = (None::<Matches>, false);
    let (mut items, mut failed) = (vec![None; tracks.len()], Vec::new());
    let suits = |place: usize, visuals: &Option<Visuals>| {
        let kind = visuals.as_ref().map_or(Kind::Audio, |visuals| visuals.kind);
        (measures.get(place)).is_none_or(|measure| measure.suits(kind, is_short))
    };
    take_turns(&work, jobs, |turn, &job, _| {
        let driver = &Driver::new(turn, &media).scanning_for(&frame_tracks);
        let is_finished = match job {
            Job::Visuals => visuals.insert(sampler.visuals(driver)?).searched.complete,
            Job::Matches if !is_footage(&visuals) => true,
            Job::Matches => {
                let found = Matches::find(driver, &options.pictures, &question, span);
                let found = found.map(|found| matches = found);
                is_matching_done =
                    finished(found)? && matches.as_ref().is_none_or(|one| one.searched.complete);
                is_matching_done
            }
            Job::Track(place, _) if !suits(place, &visuals) => true,
            Job::Track(place, track) => match driver.items(track, span) {
                Err(error) if error.is_out_of_budget() => false,
                Err(error) if error.code == Code::NoVideoStream => {
                    failed.push(place);
                    true
                }
                found => {
                    let consequence = format!("there is no {} among the events", track.name());
                    items[place] = optional(ctx, &consequence, is_excused, found)?;
                    failed.extend(items[place].is_none().then_some(place));
                    (items[place].as_ref()).is_none_or(|(_, coverage)| coverage.is_complete)
                }
            },
            Job::Speech => {
                let views = visuals.as_ref().map_or(&[][..], |visuals| &visuals.views);
                let relevant = relevant_spans(span, views, &chapters, &question);
                let outcome = finished(transcribe(turn, source, &options.speech, span, &relevant));
                can_transcribe =
                    optional(ctx, "the speech was not transcribed", is_excused, outcome)?.is_some();
                reading = ctx.with_budget(0.0).muted();
                transcript = cached_transcript(&reading, source, &options.speech, span)?;
                transcript.stopped_at.is_none() || !can_transcribe
            }
        };
        Ok(Turn::finished_if(is_finished))
    })?;

    ctx.warn_as(&reading);

    let mut is_complete = is_understood && (transcript.stopped_at.is_none() || !can_transcribe);
    // The kind can change from one turn to the next.
    is_complete &= is_matching_done || !is_footage(&visuals);
    for (place, found) in items.iter_mut().enumerate() {
        found.take_if(|_| !suits(place, &visuals));
        is_complete &= found.is_some() || !suits(place, &visuals) || failed.contains(&place);
    }
    matches = matches.filter(|_| is_footage(&visuals));
    let (kind, mut views, of_screen) = visuals.map_or((Kind::Audio, Vec::new(), None), |visuals| {
        (visuals.kind, visuals.views, Some(visuals.searched))
    });
    let relevant_spans = relevant_spans(span, &views, &chapters, &question);
    credit_speech(&mut views, &transcript.segments, &question);
    let (mut searched, mut events) = (Vec::from_iter(of_screen), Vec::new());
    if let Some(matches) = &matches {
        matches.add_to(&mut views);
        searched.push(matches.searched.clone());
    }
    for (track, found) in tracks.iter().zip(items) {
        let Some((items, coverage)) = found else {
            continue;
        };
        let channel = Channel::Track(track.name());
        searched.push(Searched::new(channel, span, items.len(), coverage));
        events.extend(items.into_iter().map(|item| (channel, item)));
    }
    events.sort_by(|a, b| a.1.span.start.total_cmp(&b.1.span.start));
    is_complete &= searched.iter().all(|one| one.complete);
    searched.insert(0, Searched::of_speech(&transcript, span));

    let mut understood = Understood::default();
    if !is_short {
        let headings = understood::headings(if kind == Kind::Slides { &views } else { &[] });
        let found = Understood::of(
            ctx,
            source,
            &media,
            &transcript,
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
        true => understood.relate_openings(),
        false => understood.credit(&mut views),
    }

    let drawing = ctx.under(ctx.budget.for_last_step());
    // A measurement's picture takes the place of the last image, but never of the only overview.
    let (driver, mut measured) = (Driver::new(&drawing, &media), None);
    if is_complete && is_short && options.max_images > usize::from(kind != Kind::Audio) {
        let mut draw = || {
            let has_run = |track: &dyn ItemTrack| {
                searched.iter().any(|one| one.source.name() == track.name())
            };
            if has_run(&sounds) {
                measured = sounds.picture(&driver, span)?;
            }
            if measured.is_none() && has_run(&movements) {
                measured = movements.picture(&driver, span)?;
            }
            Ok(())
        };
        is_complete = finished(draw())?;
    }
    let room = options.max_images - usize::from(measured.is_some());
    let (mut images, is_drawn) = match kind {
        Kind::Audio => (Vec::new(), true),
        _ => images::draw(&drawing, &media, kind, &views, &sizes, room)?,
    };
    images.extend(measured);
    let event_texts = Vec::from_iter(events.iter().map(|(_, item)| &item.text[..]));
    let event_scores = question.line_scores(&event_texts)?;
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
        segments: transcript.segments,
        question,
        event_scores,
        relevant_spans,
        related: understood.related,
        outline: understood.outline,
    })
}

/// For work with the sentence model, which a look can do without. False where the budget ended it.
fn unless_missing(ctx: &Context, outcome: Result<()>) -> Result<bool> {
    let consequence = "what is shown is chosen by words alone";
    Ok(optional(ctx, consequence, is_excused, finished(outcome))?.unwrap_or(true))
}

fn is_footage(visuals: &Option<Visuals>) -> bool {
    (visuals.as_ref()).is_some_and(|visuals| visuals.kind == Kind::Footage)
}
