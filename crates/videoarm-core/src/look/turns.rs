//! Gives each track of a look its turn within one budget.

use std::sync::Arc;

use super::events::Measure;
use super::kind::Kind;
use super::matches::Matches;
use super::options::LookOptions;
use super::relevant::relevant_spans;
use super::speech::{cached_transcript, transcribe};
use super::understood::is_excused;
use super::visuals::{SHORT_VIDEO_SECONDS, Sampler, Visuals};
use crate::media::Media;
use crate::media::probe::Chapter;
use crate::scenes::changes::Changes;
use crate::source::Source;
use crate::speech::Transcript;
use crate::system::{Code, Context, Result};
use crate::track::{Coverage, Driver, Item, ItemTrack, Turn, finished, optional, take_turns};

/// The fraction of the working time that the visuals get while other jobs wait for their turn, and
/// that where the question may be about what is said.
const VISUALS_SHARE: f64 = 0.7;
const VISUALS_BESIDE_SPEECH_SHARE: f64 = 0.3;
/// The fraction of the remaining time for fetching the sentence model, for the picture model, and
/// for each further track.
pub(super) const OTHER_SHARE: f64 = 0.4;

/// A look is unlikely to hear all of a longer talk, so the text on screen has to tell where to listen.
const MAX_UNGUIDED_SECONDS: f64 = 1500.0;

/// What is to be found out about one range.
pub(super) struct Plan<'a> {
    pub(super) source: &'a Source,
    pub(super) media: &'a Arc<Media>,
    pub(super) options: &'a LookOptions,
    pub(super) chapters: &'a [Chapter],
    pub(super) sampler: Sampler<'a>,
    /// Each is run only where it suits the video.
    pub(super) measures: &'a [&'a dyn Measure],
    /// The caller's own, which are always run.
    pub(super) added: &'a [&'a dyn ItemTrack],
}

impl<'a> Plan<'a> {
    /// The measures come first.
    pub(super) fn tracks(&self) -> Vec<&'a dyn ItemTrack> {
        let measures = self.measures.iter().map(|&one| one as &dyn ItemTrack);
        measures.chain(self.added.iter().copied()).collect()
    }
}

/// What the turns gave.
pub(super) struct Found {
    pub(super) visuals: Option<Visuals>,
    pub(super) matches: Option<Matches>,
    /// For each of the plan's tracks; `None` where it was not run.
    pub(super) items: Vec<Option<(Vec<Item>, Coverage)>>,
    /// `None` where the question needs no speech.
    pub(super) transcript: Option<Transcript>,
    /// Whether every job had a turn that counts. Each says for itself how much it covered.
    pub(super) is_complete: bool,
}

#[derive(Clone, Copy)]
enum Job<'a> {
    Visuals,
    Matches,
    Track(usize, &'a dyn ItemTrack),
    Speech,
}

/// The jobs share the budget of `work`, and their warnings go to `ctx`.
pub(super) fn take(ctx: &Context, work: &Context, plan: &Plan) -> Result<Found> {
    let Plan {
        source,
        media,
        options,
        chapters,
        ref sampler,
        measures,
        ..
    } = *plan;
    let tracks = plan.tracks();
    let (span, question) = (sampler.span, sampler.question);
    let (topics, is_short) = (&question.topics, span.length() <= SHORT_VIDEO_SECONDS);
    let mut frame_tracks = Vec::from_iter(tracks.iter().filter_map(|track| track.frame_track()));
    frame_tracks.push(&Changes);
    // Each reading of the speech warns of what it lacks, so only the last one's warnings are kept.
    let mut reading = work.muted();
    let cached = |reading: &Context| cached_transcript(reading, source, &options.speech, span);
    let mut transcript = topics
        .needs_speech()
        .then(|| cached(&reading))
        .transpose()?;
    let must_transcribe = has_unheard(&transcript);

    let is_text_wanted =
        !topics.is_named_heard() || must_transcribe && span.length() > MAX_UNGUIDED_SECONDS;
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
    take_turns(work, jobs, |turn, &job, _| {
        let driver = &Driver::new(turn, media).scanning_for(&frame_tracks);
        let is_finished = match job {
            Job::Visuals => {
                visuals
                    .insert(sampler.visuals(driver, is_text_wanted)?)
                    .searched
                    .complete
            }
            Job::Matches if !is_footage(&visuals) => true,
            Job::Matches => {
                let found = Matches::find(driver, &options.pictures, question, span);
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
                let relevant = relevant_spans(span, views, chapters, question);
                let outcome = finished(transcribe(turn, source, &options.speech, span, &relevant));
                can_transcribe =
                    optional(ctx, "the speech was not transcribed", is_excused, outcome)?.is_some();
                reading = ctx.with_budget(0.0).muted();
                transcript = Some(cached(&reading)?);
                !has_unheard(&transcript) || !can_transcribe
            }
        };
        Ok(Turn::finished_if(is_finished))
    })?;

    ctx.warn_as(&reading);

    let mut is_complete = !has_unheard(&transcript) || !can_transcribe;
    // The kind can change from one turn to the next.
    is_complete &= is_matching_done || !is_footage(&visuals);
    for (place, found) in items.iter_mut().enumerate() {
        found.take_if(|_| !suits(place, &visuals));
        is_complete &= found.is_some() || !suits(place, &visuals) || failed.contains(&place);
    }
    Ok(Found {
        matches: matches.filter(|_| is_footage(&visuals)),
        visuals,
        items,
        transcript,
        is_complete,
    })
}

fn has_unheard(transcript: &Option<Transcript>) -> bool {
    (transcript.as_ref()).is_some_and(|heard| heard.stopped_at.is_some())
}

fn is_footage(visuals: &Option<Visuals>) -> bool {
    (visuals.as_ref()).is_some_and(|visuals| visuals.kind == Kind::Footage)
}
