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

use super::options::SpeechOptions;
use super::piece::Piece;
use super::segment::Segment;
use super::sound::pcm::{self, Reader};
use super::sound::separate::TrackSound;
use super::subtitles::gaps;
use super::transcribe::{self, Heard, Job};
use crate::download::Download;
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::system::{Context, Error, Result};
use crate::track::Driver;

/// Voice this near a cue is the cue's own, timed a little off.
const CUE_SLACK_SECONDS: f64 = 0.75;
/// With less voice than this, a gap holds no more than a breath or the end of a word.
const MIN_VOICE_SECONDS: f64 = 1.0;
/// A gap is checked in windows of at most this length.
const WINDOW_SECONDS: f64 = 30.0;
/// The sound of a URL whose captions were enough is fetched only for a longer gap.
const WORTH_A_DOWNLOAD_SECONDS: f64 = 30.0;

/// Captions, and what is needed to listen between them.
pub(super) struct Captioned<'a> {
    pub ctx: &'a Context,
    pub options: &'a SpeechOptions,
    pub media: Option<&'a Media>,
    pub download: Option<&'a Download>,
    /// All the cues of the video, in order.
    pub cues: &'a [Segment],
    pub duration: f64,
    pub span: Span,
}

/// What the gaps in a range turned out to hold.
#[derive(Default)]
pub(super) struct Filled {
    /// The transcribed segments.
    pub segments: Vec<Segment>,
    /// The start of the first gap that a later run has yet to hear.
    pub stopped_at: Option<f64>,
    /// The longest stretch that may hold speech and has no words.
    pub longest_unheard_seconds: f64,
}

impl Filled {
    fn leave_unheard(&mut self, stretch: Span) {
        self.longest_unheard_seconds = self.longest_unheard_seconds.max(stretch.length());
    }
}

impl Captioned<'_> {
    /// Never fails: where the sound cannot be heard, the captions still serve, with a warning.
    pub fn fill_gaps(&self) -> Filled {
        let mut filled = Filled::default();
        let mut gaps = gaps::suspect_gaps(self.cues, self.duration);
        gaps.retain(|gap| self.asked_part(*gap).length() > 0.0);
        let is_worth_a_download = |gap: &Span| gap.length() > WORTH_A_DOWNLOAD_SECONDS;
        let listened = match (self.media, self.download) {
            (Some(media), _) => self.listen(media, &mut gaps, &mut filled),
            (None, Some(download))
                if self.may_transcribe() && gaps.iter().any(is_worth_a_download) =>
            {
                (self.fetched_sound(download))
                    .and_then(|media| self.listen(&media, &mut gaps, &mut filled))
            }
            _ => Ok(()),
        };
        let unheard = Vec::from_iter(gaps.iter().map(|gap| self.asked_part(*gap)));
        let longest = unheard
            .iter()
            .max_by(|a, b| a.length().total_cmp(&b.length()));
        let Some(&longest) = longest else {
            return filled;
        };
        if self.media.is_none_or(|media| media.meta().has_audio) {
            filled.leave_unheard(longest);
        }
        let (from, to) = (whole_clock(longest.start), whole_clock(longest.end));
        match listened {
            Err(error) if error.is_out_of_budget() => filled.stopped_at = Some(unheard[0].start),
            Err(error) => self.ctx.warn(format!(
                "there are no captions from {from} to {to}, and the sound was not heard: {error}"
            )),
            Ok(())
                if gaps::is_long(longest, self.span) || longest.length() == self.span.length() =>
            {
                self.ctx.warn(message!(
                    "there are no captions from {} to {}; <source> whisper listens there",
                    from,
                    to
                ));
            }
            Ok(()) => {}
        }
        filled
    }

    /// A caller who asks for captions, or names some, gets those alone.
    fn may_transcribe(&self) -> bool {
        self.options.backend.is_none() && !self.options.names_subtitles()
    }

    fn asked_part(&self, stretch: Span) -> Span {
        Span {
            start: stretch.start.max(self.span.start),
            end: stretch.end.min(self.span.end),
        }
    }

    fn fetched_sound(&self, download: &Download) -> Result<Media> {
        match self.options.only_cached {
            true => Err(Error::out_of_budget()),
            false => Media::open(self.ctx, &download.audio(self.ctx)?),
        }
    }

    /// Takes out of `gaps` all that it has heard.
    fn listen(&self, media: &Media, gaps: &mut Vec<Span>, filled: &mut Filled) -> Result<()> {
        let Some(tracks) = self.options.tracks(media)? else {
            return Ok(());
        };
        let driver = &Driver::new(self.ctx, media);
        let readers = tracks
            .heard
            .iter()
            .map(|track| Reader::new(&driver.ctx, media, track));
        let mut listener = Listener {
            captioned: self,
            driver,
            tracks: &tracks.heard,
            readers: readers.collect(),
        };
        while let Some(&gap) = gaps.first() {
            let count = (gap.length() / WINDOW_SECONDS).ceil();
            let cut = |number: usize| gap.start + gap.length() * number as f64 / count;
            for number in 0..count as usize {
                let (start, end) = (cut(number), cut(number + 1));
                gaps[0].start = start;
                if self.asked_part(Span { start, end }).length() > 0.0 {
                    let is_after_cue = number == 0 && start > 0.0;
                    let is_before_cue = number + 1 == count as usize && gap.end < self.duration;
                    let slack = |is_at_cue| if is_at_cue { CUE_SLACK_SECONDS } else { 0.0 };
                    let (start, end) = (start + slack(is_after_cue), end - slack(is_before_cue));
                    listener.hear(Span { start, end }, filled)?;
                }
            }
            gaps.remove(0);
        }
        Ok(())
    }
}

struct Listener<'a> {
    captioned: &'a Captioned<'a>,
    driver: &'a Driver<'a>,
    tracks: &'a [&'a AudioTrack],
    readers: Vec<Reader<'a>>,
}

impl Listener<'_> {
    fn hear(&mut self, window: Span, filled: &mut Filled) -> Result<()> {
        let voiced = self.voice_in(window)?;
        let Some(voiced) = voiced.filter(|one| self.captioned.asked_part(*one).length() > 0.0)
        else {
            return Ok(());
        };
        if !self.captioned.may_transcribe() {
            if filled.longest_unheard_seconds == 0.0 {
                self.captioned.ctx.warn(message!("there is a voice without captions, first at {}; <source> whisper listens there", whole_clock(voiced.start)));
            }
            filled.leave_unheard(voiced);
            return Ok(());
        }
        let mut heard = self.transcribe(voiced, true)?;
        if heard.stopped_at.is_some() && self.may_work() {
            heard = self.transcribe(voiced, false)?;
        }
        if heard.stopped_at.is_some() {
            return Err(Error::out_of_budget());
        }
        let mut segments = heard.segments;
        segments.retain(|segment| {
            let shared = segment.end.min(voiced.end) - segment.start.max(voiced.start);
            shared >= MIN_VOICE_SECONDS.min((segment.end - segment.start) / 2.0)
                && !filled.segments.contains(segment)
        });
        // The model invents stock phrases over music, which is what most gaps hold.
        if !segments.is_empty() && segments.iter().all(|segment| segment.is_doubtful) {
            filled.leave_unheard(voiced);
            segments.clear();
        }
        if let Some(first) = segments.first().filter(|_| filled.segments.is_empty()) {
            self.captioned.ctx.warn(format!(
                "the captions leave out speech, first at {}; it was transcribed and added",
                whole_clock(first.start.max(voiced.start))
            ));
        }
        filled.segments.extend(segments);
        Ok(())
    }

    fn may_work(&self) -> bool {
        !self.captioned.options.only_cached && self.driver.check().is_ok()
    }

    /// From the first to the last voice in the window, if there is enough for words.
    fn voice_in(&mut self, window: Span) -> Result<Option<Span>> {
        let [start, end] = [window.start, window.end].map(pcm::samples);
        let streams = self
            .tracks
            .iter()
            .map(|track| format!("{}-", track.stream_index));
        let store = self.driver.store("voice1");
        let name = format!("{}{start}-{end}", String::from_iter(streams));
        if let Some(known) = store.get(&name) {
            return Ok(known);
        }
        if !self.may_work() {
            return Err(Error::out_of_budget());
        }
        let mut sounds = Vec::new();
        for reader in &mut self.readers {
            let (track, channels) = (reader.track, reader.window(start, end)?);
            sounds.push(TrackSound { track, channels });
        }
        let pieces = Piece::all_of(window.start, sounds);
        let extents = (pieces.iter().map(|piece| &piece.voice))
            .filter(|voice| voice.seconds_within(0.0, f64::MAX) >= MIN_VOICE_SECONDS)
            .filter_map(|voice| voice.extent(0.0, f64::MAX));
        let extent = extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let voiced = extent.map(|(first, last)| Span {
            start: window.start + first,
            end: window.start + last,
        });
        store.put(&name, &voiced).map(|()| voiced)
    }

    fn transcribe(&self, span: Span, only_cached: bool) -> Result<Heard> {
        let Captioned { ctx, options, .. } = self.captioned;
        let language = options.language_code();
        let job = Job {
            media: self.driver.media,
            tracks: self.tracks,
            engine: &options.engine(&ctx.settings)?,
            language: language.as_deref(),
            prompt: options.prompt.as_deref().unwrap_or_default(),
            span,
            only_cached,
            is_enough: &|_| false,
        };
        // Its warnings would be about music, and about speech that has captions.
        transcribe::run(&ctx.muted(), &job)
    }
}
