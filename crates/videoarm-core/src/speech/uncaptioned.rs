//! Transcribes the speech that captions leave out.
//!
//! Captions may stop early, start late or skip a passage, and a search must not take that for
//! silence. Voice detection, which needs no model, runs on each gap that is too long for a pause.
//! Only where it finds a voice is the sound transcribed, and those segments join the captions.
//!
//! ```text
//! cues     [====][===]                    [====]
//! gap                 [------------------]
//! voice                     ####  ###
//! result   [====][===]      [transcribed] [====]
//! ```

use itertools::Itertools;

use super::captions::CaptionSearch;
use super::job::{Job, SecondHearing, Speakers, Transcribed};
use super::segment::Segment;
use super::sound::pcm::{self, Readers};
use super::speaker::{Hints, SpeakerAudio};
use super::subtitles::gaps;
use super::transcribe;
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::system::{Error, Result};
use crate::track::Driver;

/// Voice this near a cue is taken to be that cue's, whose times may be a little off.
const CUE_SLACK_SECONDS: f64 = 0.75;
/// With less voice than this, a gap holds no more than a breath or the end of a word.
const MIN_VOICE_SECONDS: f64 = 1.0;
/// A gap is checked in windows of at most this length.
const WINDOW_SECONDS: f64 = 30.0;
/// The sound of a URL whose captions were enough is fetched only for a longer gap.
const WORTH_A_DOWNLOAD_SECONDS: f64 = 30.0;

/// Transcribes the speech in those gaps between `cues` that reach into `span`. It never fails:
/// where the sound cannot be checked, the captions still serve, with a warning.
pub(super) fn fill_gaps(
    search: &CaptionSearch,
    cues: &[Segment],
    duration: f64,
    span: Span,
) -> Transcribed {
    let mut filler = Filler {
        search,
        duration,
        span,
        // A caller who asks for captions, or names some, gets those alone.
        may_transcribe: search.options.backend.is_none() && !search.options.names_subtitles(),
        result: Transcribed::default(),
    };
    let mut gaps = gaps::suspect_gaps(cues, duration);
    gaps.retain(|&gap| filler.is_asked(gap));
    let is_worth_a_download = gaps
        .iter()
        .any(|gap| gap.length() > WORTH_A_DOWNLOAD_SECONDS);
    let download = (search.download).filter(|_| filler.may_transcribe && is_worth_a_download);
    let outcome = match (search.media, download) {
        (Some(media), _) => filler.fill(media, &mut gaps),
        (None, None) => Ok(()),
        (None, Some(_)) if search.options.only_cached => Err(Error::out_of_budget()),
        (None, Some(download)) => (download.audio(search.ctx))
            .and_then(|path| filler.fill(&Media::open(search.ctx, &path)?, &mut gaps)),
    };
    let mut result = filler.result;
    let unchecked = Vec::from_iter(gaps.into_iter().map(|gap| shared_part(gap, span)));
    let by_length = |a: &&Span, b: &&Span| a.length().total_cmp(&b.length());
    let Some(&longest) = unchecked.iter().max_by(by_length) else {
        return result;
    };
    if search.media.is_none_or(|media| media.meta().has_audio) {
        result.leave_out(longest);
    }
    let (from, to) = (whole_clock(longest.start), whole_clock(longest.end));
    let lack = format!("there are no captions from {from} to {to}");
    match outcome {
        Err(error) if error.is_out_of_budget() => result.stopped_at = Some(unchecked[0].start),
        Err(error) => (search.ctx).warn(format!("{lack}, and the sound was not heard: {error}")),
        Ok(()) if gaps::is_long(longest, span) || longest.length() == span.length() => {
            (search.ctx).warn(message!("{}; <source> whisper listens there", lack));
        }
        Ok(()) => {}
    }
    result
}

/// Its length is negative where the two do not meet.
fn shared_part(one: Span, other: Span) -> Span {
    let (start, end) = (one.start.max(other.start), one.end.min(other.end));
    Span { start, end }
}

struct Filler<'a> {
    search: &'a CaptionSearch<'a>,
    duration: f64,
    /// The range that was asked for.
    span: Span,
    may_transcribe: bool,
    result: Transcribed,
}

/// The tracks in which the gaps are checked.
struct Sound<'a> {
    driver: &'a Driver<'a>,
    tracks: &'a [&'a AudioTrack],
    readers: Readers<'a>,
}

impl Filler<'_> {
    fn is_asked(&self, stretch: Span) -> bool {
        shared_part(stretch, self.span).length() > 0.0
    }

    fn may_compute(&self, sound: &Sound) -> bool {
        !self.search.options.only_cached && sound.driver.check().is_ok()
    }

    /// Takes out of `gaps` all that it has checked.
    fn fill(&mut self, media: &Media, gaps: &mut Vec<Span>) -> Result<()> {
        let Some(tracks) = self.search.options.tracks(media)? else {
            return Ok(());
        };
        let driver = &Driver::new(self.search.ctx, media);
        let mut sound = Sound {
            driver,
            tracks: &tracks.selected,
            readers: Readers::new(&driver.ctx, media, &tracks.selected, pcm::SPEECH),
        };
        while let Some(&gap) = gaps.first() {
            let count = (gap.length() / WINDOW_SECONDS).ceil();
            let cut = |number: usize| gap.start + gap.length() * number as f64 / count;
            for number in 0..count as usize {
                let (start, end) = (cut(number), cut(number + 1));
                gaps[0].start = start;
                if !self.is_asked(Span { start, end }) {
                    continue;
                }
                let is_after_cue = number == 0 && start > 0.0;
                let is_before_cue = number + 1 == count as usize && gap.end < self.duration;
                let slack = |is_at_cue| if is_at_cue { CUE_SLACK_SECONDS } else { 0.0 };
                let (start, end) = (start + slack(is_after_cue), end - slack(is_before_cue));
                let voiced = self.voice_in(&mut sound, Span { start, end })?;
                if let Some(voiced) = voiced.filter(|&voiced| self.is_asked(voiced)) {
                    self.add_speech(&sound, voiced)?;
                }
            }
            gaps.remove(0);
        }
        Ok(())
    }

    /// From the first to the last voice in the window, if there is enough for words.
    fn voice_in(&self, sound: &mut Sound, window: Span) -> Result<Option<Span>> {
        let [start, end] = [window.start, window.end].map(pcm::samples);
        let streams = sound.tracks.iter().map(|one| one.stream_index).join("-");
        let store = sound.driver.store("voice1");
        let name = format!("{streams}-{start}-{end}");
        if let Some(known) = store.get(&name) {
            return Ok(known);
        }
        if !self.may_compute(sound) {
            return Err(Error::out_of_budget());
        }
        let speakers = SpeakerAudio::all_of(window.start, sound.readers.window(start, end)?);
        let extents = (speakers.iter().map(|speaker| &speaker.voice))
            .filter(|voice| voice.seconds_within(0.0, f64::MAX) >= MIN_VOICE_SECONDS)
            .filter_map(|voice| voice.extent(0.0, f64::MAX));
        let extent = extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let voiced = extent.map(|(first, last)| Span {
            start: window.start + first,
            end: window.start + last,
        });
        store.put(&name, &voiced).map(|()| voiced)
    }

    fn add_speech(&mut self, sound: &Sound, voiced: Span) -> Result<()> {
        let ctx = self.search.ctx;
        if !self.may_transcribe {
            if self.result.longest_unheard_seconds == 0.0 {
                ctx.warn(message!(
                    "there is a voice without captions, first at {}; <source> whisper listens there",
                    whole_clock(voiced.start)
                ));
            }
            self.result.leave_out(voiced);
            return Ok(());
        }
        let (mut segments, result) = (self.transcribe(sound, voiced)?, &mut self.result);
        segments.retain(|segment| {
            let shared = segment.end.min(voiced.end) - segment.start.max(voiced.start);
            shared >= MIN_VOICE_SECONDS.min((segment.end - segment.start) / 2.0)
                && !result.segments.contains(segment)
        });
        // The model invents stock phrases over music, which is what most gaps hold.
        if !segments.is_empty() && segments.iter().all(|segment| segment.is_doubtful) {
            result.leave_out(voiced);
            segments.clear();
        }
        if let Some(first) = segments.first().filter(|_| result.segments.is_empty()) {
            ctx.warn(format!(
                "the captions leave out speech, first at {}; it was transcribed and added",
                whole_clock(first.start.max(voiced.start))
            ));
        }
        result.segments.extend(segments);
        Ok(())
    }

    /// All the segments of `span`: from the cache, or else newly transcribed if there is time.
    fn transcribe(&self, sound: &Sound, span: Span) -> Result<Vec<Segment>> {
        // Its warnings would be about music, and about speech that has captions.
        let (ctx, options) = (self.search.ctx.muted(), self.search.options);
        let language = options.language_code();
        let mut job = Job {
            media: sound.driver.media,
            tracks: sound.tracks,
            engine: &options.engine(&ctx)?,
            hints: Hints::new(&language, &options.prompt),
            span,
            speakers: Speakers::Off,
            second_hearing: SecondHearing::Cached,
            only_cached: true,
            is_enough: &|_| false,
        };
        let mut words = transcribe::run(&ctx, &job)?;
        if words.stopped_at.is_some() && self.may_compute(sound) {
            job.only_cached = false;
            words = transcribe::run(&ctx, &job)?;
        }
        match words.stopped_at {
            Some(_) => Err(Error::out_of_budget()),
            None => Ok(words.segments),
        }
    }
}
