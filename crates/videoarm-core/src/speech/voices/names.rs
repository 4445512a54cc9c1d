//! Gives each segment its speaker's letter.
//!
//! The people come from windows at fixed places, and are cached. So a letter means the same person
//! on every page, in every range and after every resumed run.

use itertools::Itertools;
use videoarm_voices::{Cast, Embedder, Sample, Utterance};

use super::models::{self, VoiceModel};
use super::turns;
use crate::models::store::Thoroughness;
use crate::speech::job::{Speakers, Transcribed};
use crate::speech::recording::{Recording, WINDOW};
use crate::speech::segment::Segment;
use crate::speech::sound::pcm::{self, Readers};
use crate::speech::sound::{separate, voice};
use crate::speech::speaker::SpeakerAudio;
use crate::system::{Context, Error, Result, files};
use crate::track::Store;

/// A longer recording is sampled. Someone who speaks in none of the windows gets no letter.
const MAX_WINDOWS: usize = 12;
/// One person's runs make one sample while their pauses are shorter than this.
const MAX_PAUSE_SECONDS: f64 = 1.0;
/// A window's longest samples are enough to know its people.
const MAX_SAMPLES_PER_WINDOW: usize = 6;
/// The segments that start within this time are named and cached together.
const BATCH_SECONDS: f64 = 30.0;

/// A segment's start and end, and how like each person it sounds.
type Compared = (f64, f64, Vec<f32>);

struct Namer<'a> {
    recording: &'a Recording<'a>,
    store: Store<'a>,
    only_cached: bool,
    embedder: &'a dyn Fn() -> Result<std::sync::Arc<Embedder>>,
}

/// Where the budget ends first, `words` end there too.
pub(crate) fn add(
    recording: &Recording,
    speakers: Speakers,
    only_cached: bool,
    words: &mut Transcribed,
) -> Result<()> {
    let (ctx, model) = (&recording.driver.ctx, VoiceModel::Speakers);
    let count = match speakers {
        Speakers::Off => return Ok(()),
        Speakers::Auto => None,
        Speakers::Count(count) => Some(count),
    };
    // A monologue is not worth a download, nor a search for other people.
    let may_search =
        !only_cached && (count.is_some() || words.segments.iter().any(|one| one.is_turn));
    if words.segments.iter().all(|one| one.speaker.is_some())
        || !(may_search || model.is_at_hand(ctx))
    {
        return Ok(());
    }
    let graph = match model.open(ctx, Thoroughness::WhereChanged) {
        Err(error)
            if error.is_out_of_reach()
                && count.is_none()
                && ctx.settings.speaker_model.is_none() =>
        {
            return Ok(());
        }
        opened => opened?,
    };
    let settings = files::short_hash(&format!("{} {count:?}", graph.key));
    let namer = Namer {
        recording,
        store: (recording.driver)
            .store(format!("{}-names-{settings}", recording.chunks.sound.key())),
        only_cached,
        embedder: &|| {
            ctx.memo
                .once("embedder", || model.loaded(&graph.path, Embedder::load))
        },
    };
    let cast = match may_search {
        true => namer.store.fact(ctx, "cast", || namer.cast(ctx, count))?,
        false => namer.store.get("cast").unwrap_or_default(),
    };
    if cast.is_empty() {
        return Ok(());
    }
    if let Some(count) = count.filter(|&count| cast.len() < count) {
        ctx.warn(format!(
            "only {} of the {count} voices could be told apart, so a letter may be several people",
            cast.len()
        ));
    }
    let (mut readers, mut named) = (recording.readers(), 0);
    for batch in words
        .segments
        .chunk_by_mut(|a, b| batch_of(a) == batch_of(b))
    {
        match namer.name(&cast, &mut readers, batch) {
            Err(error) if error.is_out_of_budget() && named > 0 => break,
            outcome => outcome?,
        }
        named += batch.len();
    }
    if let Some(first_unnamed) = words.segments.drain(named..).next() {
        words.stopped_at = Some(first_unnamed.start);
    }
    let mut last = None;
    for segment in &mut words.segments {
        if let Some((last, own)) = last.as_ref().zip(segment.speaker.as_ref()) {
            segment.is_turn = last != own;
        }
        last = segment.speaker.clone();
    }
    Ok(())
}

fn batch_of(segment: &Segment) -> usize {
    (segment.start / BATCH_SECONDS) as usize
}

impl Namer<'_> {
    fn cast(&self, ctx: &Context, count: Option<usize>) -> Result<Cast> {
        ctx.progress.update("telling voices apart", None);
        let segmenter = models::segmenter(ctx)?;
        let segmenter = segmenter.as_ref().as_ref().map_err(Error::clone)?;
        let length = pcm::samples(self.recording.driver.media.duration);
        let windows = length.div_ceil(WINDOW).min(MAX_WINDOWS);
        let (mut readers, mut samples) = (self.recording.readers(), Vec::new());
        for window in 0..windows {
            let [start, next] = [window, window + 1].map(|number| length * number / windows);
            let sounds = readers.window(start, next.min(start + WINDOW))?;
            let Ok(mut audio) = SpeakerAudio::audible(0.0, sounds).into_iter().exactly_one() else {
                continue;
            };
            turns::find(segmenter, &mut audio, &[])?;
            let floor = audio.floor.as_deref().unwrap_or_default();
            let turns =
                floor.chunk_by(|a, b| a.person == b.person && b.start - a.end < MAX_PAUSE_SECONDS);
            let spans = Vec::from_iter(turns.map(|runs| (runs[0].start, runs[runs.len() - 1].end)));
            let lengths = spans.iter().map(|(start, end)| end - start);
            let too_short = lengths
                .sorted_by(|a, b| b.total_cmp(a))
                .nth(MAX_SAMPLES_PER_WINDOW);
            for (start, end) in spans {
                if end - start > too_short.unwrap_or(0.0) {
                    let print = (self.embedder)()?.voiceprint(&audio.normalised(start, end));
                    samples.push(Sample {
                        print: print.map_err(Error::internal)?,
                        seconds: (end - start) as f32,
                    });
                }
            }
        }
        Ok(Cast::of(&samples, count))
    }

    fn name(&self, cast: &Cast, readers: &mut Readers, batch: &mut [Segment]) -> Result<()> {
        // Tracks or channels already tell these people apart.
        if batch.iter().any(|one| one.speaker.is_some()) {
            return Ok(());
        }
        let number = batch_of(&batch[0]);
        let mut known: Vec<Compared> = self.store.get(number).unwrap_or_default();
        let place = |known: &[Compared], one: &Segment| {
            known
                .iter()
                .position(|(start, end, _)| (*start, *end) == (one.start, one.end))
        };
        let missing = Vec::from_iter(batch.iter().filter(|one| place(&known, one).is_none()));
        if !missing.is_empty() {
            if self.only_cached {
                return Ok(());
            }
            self.recording.driver.check()?;
            for segment in missing {
                let sounds =
                    readers.window(pcm::samples(segment.start), pcm::samples(segment.end))?;
                let mut feeds = separate::feeds(sounds).into_iter();
                let speech = feeds.find(|feed| voice::is_audible(&feed.samples));
                let print = (self.embedder)()?
                    .voiceprint(&speech.map(|one| one.samples).unwrap_or_default());
                known.push((
                    segment.start,
                    segment.end,
                    cast.likenesses(&print.map_err(Error::internal)?),
                ));
            }
            self.store.put(number, &known)?;
        }
        let utterance = |one: &Segment| {
            Some(Utterance {
                likenesses: known[place(&known, one)?].2.clone(),
                seconds: (one.end - one.start) as f32,
                is_turn: one.is_turn,
            })
        };
        let people = cast.speakers(&Vec::from_iter(batch.iter().filter_map(utterance)));
        for (segment, person) in batch.iter_mut().zip(people) {
            segment.speaker = person
                .and_then(|person| ('A'..='Z').nth(person))
                .map(String::from);
        }
        Ok(())
    }
}
