//! Looks for captions that can stand in for a transcript, and says what was passed over.

use super::language;
use super::model::{self, ModelName};
use super::options::{Backend, SpeechOptions, unknown_track};
use super::segment::Segment;
use super::subtitles::choose::{self, Candidate, SubtitleSource};
use super::subtitles::{self, Subtitles, embedded};
use super::transcribe::{self, Engine, Job};
use crate::download::Download;
use crate::media::Media;
use crate::media::time::{Span, Time, whole_clock};
use crate::source::Source;
use crate::system::{Code, Context, Error, Result, files};
use crate::text::shorten;

const MAX_OBJECTION_CHARS: usize = 500;
/// How far into a video to listen for its language.
const DETECTION_SECONDS: f64 = 120.0;
const LONG_GAP_SECONDS: f64 = 120.0;

pub struct Found {
    pub candidate: Candidate,
    pub subtitles: Subtitles,
}

pub struct Search<'a> {
    pub ctx: &'a Context,
    pub source: &'a Source,
    pub options: &'a SpeechOptions,
    pub download: Option<&'a Download>,
    pub media: Option<&'a Media>,
}

impl Search<'_> {
    /// `None` leaves the speech to be transcribed.
    pub fn run(&self) -> Result<Option<Found>> {
        if let Some(candidate) = self.named()? {
            return self.read(candidate).map(Some);
        }
        let must_read = self.options.backend == Some(Backend::Subtitles);
        if !must_read && self.asks_for_another_track()? {
            return Ok(None);
        }
        let mut candidates = self.candidates()?;
        let spoken = self.tagged_language()?;
        let mut wanted = self.options.language_code().or(spoken.clone());
        if wanted.is_none() {
            wanted = self.detected_language(choose::labelled_languages(&candidates))?;
        }
        choose::sort(&mut candidates, wanted.as_deref());

        let mut objections = Vec::new();
        for mut candidate in candidates {
            if let Some(objection) = candidate.objection(wanted.as_deref()) {
                objections.push(objection);
                continue;
            }
            match self.read(candidate.clone()) {
                Ok(found) if found.subtitles.segments.is_empty() => {
                    objections.push(format!("{} has no text", candidate.place))
                }
                Ok(found) => {
                    // With no label, the header tells the language, or else it is the spoken one.
                    candidate.language = [
                        candidate.language,
                        found.subtitles.language.clone(),
                        spoken.clone(),
                    ]
                    .into_iter()
                    .flatten()
                    .next();
                    match candidate.objection(wanted.as_deref()) {
                        Some(objection) => objections.push(objection),
                        None => return Ok(Some(Found { candidate, ..found })),
                    }
                }
                Err(error)
                    if matches!(
                        error.code,
                        Code::BadSubtitles | Code::LimitExceeded | Code::PermissionDenied
                    ) =>
                {
                    self.ctx.warn(error.message);
                    objections.push(format!("{} cannot be read", candidate.place));
                }
                Err(error) => return Err(error),
            }
        }
        self.give_up(&objections, must_read).map(|()| None)
    }

    fn give_up(&self, objections: &[String], must_read: bool) -> Result<()> {
        let why = shorten(&objections.join("; "), MAX_OBJECTION_CHARS);
        if must_read {
            return Err(Error::new(
                Code::NoSubtitles,
                match objections {
                    [] => format!("{} has no subtitles", self.source.name()),
                    _ => format!("no subtitles can serve as a transcript: {why}"),
                },
                "Leave out --source to transcribe, or choose some with --subtitles, --subtitle-track or --language.",
            ));
        }
        if !objections.is_empty() {
            self.ctx.warn(format!("subtitles were passed over: {why}"));
        }
        Ok(())
    }

    fn named(&self) -> Result<Option<Candidate>> {
        if let Some(path) = &self.options.subtitles {
            return Ok(Some(Candidate::given(files::absolute(path)?)));
        }
        let Some((index, media)) = self.options.subtitle_track.zip(self.media) else {
            return Ok(None);
        };
        let tracks = &media.probe.subtitle_tracks;
        let track = tracks
            .get(index)
            .ok_or_else(|| unknown_track("subtitle", index, tracks.len()))?;
        if !track.is_text {
            return Err(Error::new(
                Code::BadSubtitles,
                format!("subtitle track {index} holds pictures, not text"),
                "Choose another track, or use --source whisper.",
            ));
        }
        let candidate = Candidate::of_track(track);
        if let Some(objection) = candidate.objection(None) {
            self.ctx.warn(objection);
        }
        Ok(Some(candidate))
    }

    /// Captions follow the main track, so they say nothing of a commentary or a dub.
    fn asks_for_another_track(&self) -> Result<bool> {
        let Some((asked, media)) = self.options.audio_track.zip(self.media) else {
            return Ok(false);
        };
        self.options.track(media)?;
        let main = SpeechOptions::default().track(media)?;
        Ok(main.is_some_and(|main| main.index != asked))
    }

    fn candidates(&self) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        let asked = self
            .options
            .language
            .as_deref()
            .filter(|&tag| tag != "auto");
        // A region, as in pt-BR, helps to choose among a site's tracks.
        let asked = asked
            .filter(|tag| tag.contains('-'))
            .map(String::from)
            .or(self.options.language_code());
        if let Some(download) = self.download
            && let Some(captions) = download.captions(self.ctx, asked.as_deref())?
        {
            candidates.push(Candidate {
                place: SubtitleSource::Download(captions.path),
                language: language::code(&captions.language),
                machine_made: captions.machine_made,
                is_partial: false,
            });
        }
        if let Source::File(path) = self.source {
            candidates.extend(choose::sidecars(path));
        }
        let tracks = self
            .media
            .iter()
            .flat_map(|media| &media.probe.subtitle_tracks);
        candidates.extend(tracks.map(Candidate::of_track));
        Ok(candidates)
    }

    /// The spoken language, as the site or the file states it.
    fn tagged_language(&self) -> Result<Option<String>> {
        if let Some(download) = self.download {
            // Sites' files often carry a default tag that nobody chose.
            return Ok(download
                .page(self.ctx)?
                .language
                .as_deref()
                .and_then(language::code));
        }
        let track = self
            .media
            .map(|media| self.options.track(media))
            .transpose()?
            .flatten();
        Ok(track.and_then(|track| language::code(track.language.as_deref()?)))
    }

    /// Listens to the first speech, on this machine alone, to tell a transcript from a translation.
    /// A choice among languages is worth fetching the model for; checking a lone label is not.
    fn detected_language(&self, labels: usize) -> Result<Option<String>> {
        let model = ModelName::choose(&self.ctx.settings, self.options.model.as_deref()).ok();
        let is_worth_it =
            |model: &ModelName| labels > 1 || (labels == 1 && model::is_at_hand(self.ctx, model));
        let model = model.filter(|model| self.options.backend.is_none() && is_worth_it(model));
        let language = match model
            .zip(self.media)
            .map(|(model, media)| self.listen(model, media))
        {
            Some(Ok(language)) => language,
            Some(Err(error)) if error.is_out_of_budget() => return Err(error),
            // Captions serve well enough without Whisper.
            Some(Err(_)) | None => None,
        };
        if language.is_none() && labels > 1 {
            self.ctx.warn(
                "there are subtitles in several languages and nothing says which is spoken, so these \
                 may be a translation; --language chooses",
            );
        }
        Ok(language)
    }

    fn listen(&self, model: ModelName, media: &Media) -> Result<Option<String>> {
        let Some(track) = self.options.track(media)? else {
            return Ok(None);
        };
        let job = Job {
            media,
            stream_index: track.stream_index,
            engine: &Engine::Whisper(model),
            language: None,
            prompt: "",
            span: media.span(None, Some(Time::Seconds(DETECTION_SECONDS)))?,
            only_cached: self.options.only_cached,
            is_enough: &|segments| !segments.is_empty(),
        };
        // Its doubts are about words that nobody asked for.
        let heard = transcribe::run(&self.ctx.aside(), &job)?;
        match heard.stopped_at {
            Some(_) if heard.segments.is_empty() && !job.only_cached => Err(Error::out_of_budget()),
            _ => Ok(heard.language.filter(|_| heard.is_language_settled)),
        }
    }

    fn read(&self, candidate: Candidate) -> Result<Found> {
        let subtitles = match (&candidate.place, self.media) {
            (
                SubtitleSource::Given(path)
                | SubtitleSource::Sidecar(path)
                | SubtitleSource::Download(path),
                _,
            ) => subtitles::read(path)?,
            (SubtitleSource::Track(track), Some(media)) => embedded::read(self.ctx, media, track)?,
            (SubtitleSource::Track(_), None) => {
                return Err(Error::internal("a track without its file"));
            }
        };
        if subtitles.unreadable > 0 {
            self.ctx.warn(format!(
                "cues of {} left out because their times cannot be read: {}",
                candidate.place, subtitles.unreadable
            ));
        }
        Ok(Found {
            candidate,
            subtitles,
        })
    }
}

/// Captions that stop early or belong to another cut must not pass for silence.
pub fn warn_of_gaps(
    ctx: &Context,
    place: &SubtitleSource,
    segments: &[Segment],
    span: Span,
    duration: f64,
) {
    let too_late = segments
        .iter()
        .filter(|segment| segment.start > duration)
        .count();
    if too_late > 0 {
        ctx.warn(format!(
            "cues of {place} that start after the video's end, and are left out: {too_late}"
        ));
    }
    let within = || {
        segments
            .iter()
            .filter(|segment| segment.overlaps(span.start, span.end))
    };
    let (mut longest, mut reached) = ((span.start, span.start), span.start);
    for (start, end) in within()
        .map(|segment| (segment.start, segment.end))
        .chain([(span.end, span.end)])
    {
        if start - reached > longest.1 - longest.0 {
            longest = (reached, start);
        }
        reached = reached.max(end);
    }
    let gap = longest.1 - longest.0;
    if within().next().is_none() || gap > LONG_GAP_SECONDS || gap > (span.length() / 2.0).max(10.0)
    {
        let (from, to) = (whole_clock(longest.0), whole_clock(longest.1));
        ctx.warn(format!(
            "there are no captions from {from} to {to}; --source whisper listens there"
        ));
    }
}
