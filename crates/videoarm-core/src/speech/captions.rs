//! Looks for captions that can stand in for a transcript, and says what was passed over.

use itertools::Itertools;

use super::job::{Engine, Job, SecondHearing, Speakers};
use super::language;
use super::model::{self, ModelName};
use super::options::{Backend, SpeechOptions, numbered};
use super::speaker::Hints;
use super::subtitles::choose::{self, Candidate, DEFAULT_LANGUAGE, SubtitleSource};
use super::subtitles::sidecars::Sidecars;
use super::subtitles::{self, Subtitles, closed_captions, embedded, gaps};
use super::transcribe;
use crate::download::Download;
use crate::media::Media;
use crate::media::time::{Time, TimeRange, whole_clock};
use crate::message;
use crate::source::Source;
use crate::system::{Code, Context, Error, Result, files};
use crate::text::{first_few, shorten};

const MAX_REJECTION_CHARS: usize = 500;
/// How much of a video's start is searched for speech to detect its language.
const DETECTION_SECONDS: f64 = 120.0;
const MAX_NAMED_FILES: usize = 4;
/// These errors concern only one subtitle file or track, so the others are still tried.
const FAULTS_OF_ONE_FILE: [Code; 3] = [
    Code::BadSubtitles,
    Code::LimitExceeded,
    Code::PermissionDenied,
];

pub(crate) struct Chosen {
    pub(crate) candidate: Candidate,
    pub(crate) subtitles: Subtitles,
    /// The names of the first few other files that belong to the video.
    pub(crate) unused_files: Vec<String>,
}

impl Chosen {
    fn correct_label(&mut self) {
        if self.candidate.has_weak_label() && self.subtitles.written_language.is_some() {
            self.candidate.language = self.subtitles.written_language.clone();
        }
    }
}

enum Verdict {
    Serves(Box<Chosen>),
    Rejected(String),
    /// The video has no closed captions, which is nothing to warn of.
    Absent,
}

/// A request for a transcript, and what is at hand of its video.
pub(crate) struct CaptionSearch<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) source: &'a Source,
    pub(crate) options: &'a SpeechOptions,
    pub(crate) download: Option<&'a Download>,
    pub(crate) media: Option<&'a Media>,
    pub(crate) range: TimeRange,
}

impl CaptionSearch<'_> {
    /// `None` leaves the speech to be transcribed.
    pub(crate) fn run(&self) -> Result<Option<Chosen>> {
        if let Some(candidate) = self.named()? {
            let mut found = self.read(candidate)?;
            found.correct_label();
            return match self.lack_in(&found)?.filter(|_| self.may_have_sound()) {
                Some(lack) => self.give_up(&[lack]).map(|()| None),
                None => Ok(Some(found)),
            };
        }
        if !self.must_read() && self.asks_for_another_track()? {
            return Ok(None);
        }
        let sidecars = match self.source {
            Source::File(path) => Sidecars::of(&self.ctx.memo, path),
            Source::Url(_) => Sidecars::default(),
        };
        let mut candidates = self.candidates(sidecars.candidates)?;
        let wanted = match self.options.language_code() {
            Some(asked) => Some(asked),
            None => self.spoken_language(&candidates)?,
        };
        choose::sort(&mut candidates, wanted.as_deref());
        if self.media.is_some() {
            candidates.push(Candidate::unlabelled(SubtitleSource::ClosedCaptions));
        }

        let (mut rejections, mut best) = (Vec::new(), None);
        for (place, candidate) in candidates.iter().enumerate() {
            match self.judge(candidate, wanted.as_deref())? {
                // A transcript that we saved must not hide the captions of a person.
                Verdict::Serves(found) if found.subtitles.saved_as.machine_made => {
                    best.get_or_insert((place, found));
                }
                Verdict::Serves(found) => {
                    best = Some((place, found));
                    break;
                }
                Verdict::Rejected(rejection) => rejections.push(rejection),
                Verdict::Absent => {}
            }
        }
        if let Some((place, mut found)) = best {
            candidates.remove(place);
            self.name_unused_files(&mut found, &candidates);
            return Ok(Some(*found));
        }
        if !sidecars.strays.is_empty() {
            let strays = sidecars.strays.into_iter().map(SubtitleSource::Sidecar);
            let names = first_few(strays, MAX_NAMED_FILES);
            rejections.push(format!("not named after the video, or not text: {names}"));
        }
        self.give_up(&rejections).map(|()| None)
    }

    fn must_read(&self) -> bool {
        self.options.backend == Some(Backend::Subtitles)
    }

    fn may_have_sound(&self) -> bool {
        (self.media).is_none_or(|media| !media.probe.audio_tracks.is_empty())
    }

    /// The video's length in seconds: its file's, or else as the site states it.
    pub(crate) fn duration(&self) -> Result<Option<f64>> {
        Ok(match (self.media, self.download) {
            (Some(media), _) => Some(media.duration),
            (None, Some(download)) => download.page(self.ctx)?.duration,
            (None, None) => None,
        })
    }

    fn judge(&self, candidate: &Candidate, wanted: Option<&str>) -> Result<Verdict> {
        if let Some(rejection) = candidate.rejection(wanted.filter(|_| !candidate.has_weak_label()))
        {
            return Ok(Verdict::Rejected(rejection));
        }
        let source = &candidate.source;
        let mut found = match self.read(candidate.clone()) {
            Ok(found) => found,
            Err(error) if FAULTS_OF_ONE_FILE.contains(&error.code) => {
                self.ctx.warn(error.message);
                return Ok(Verdict::Rejected(format!("{source} cannot be read")));
            }
            Err(error) => return Err(error),
        };
        if matches!(source, SubtitleSource::ClosedCaptions) && found.subtitles.segments.is_empty() {
            return Ok(Verdict::Absent);
        }
        if found.subtitles.saved_as.is_partial {
            let rejection = format!("{source} was saved from a part of the speech");
            return Ok(Verdict::Rejected(rejection));
        }
        if let Some(lack) = self.lack_in(&found)? {
            return Ok(Verdict::Rejected(lack));
        }
        let label_rejects = found.candidate.rejection(wanted).is_some();
        found.correct_label();
        let is_asked = self.options.language_code().is_some();
        if let Some(rejection) = found.candidate.rejection(wanted) {
            // The text tells English from any other language, but not two related ones apart.
            let is_sure = wanted == Some(DEFAULT_LANGUAGE) || found.candidate.has_weak_label();
            if label_rejects || (is_asked && is_sure) {
                return Ok(Verdict::Rejected(rejection));
            }
            if wanted != Some(DEFAULT_LANGUAGE) {
                self.ctx.warn(message!(
                    "{}, and may be a translation; <source> whisper listens",
                    rejection
                ));
            }
        }
        if found.candidate.language.is_none() {
            found.candidate.language = match is_asked {
                true => self.tagged_language()?,
                false => wanted.map(String::from),
            };
        }
        Ok(Verdict::Serves(Box::new(found)))
    }

    /// Why captions that were read say nothing of the range.
    fn lack_in(&self, found: &Chosen) -> Result<Option<String>> {
        let (source, segments) = (&found.candidate.source, &found.subtitles.segments);
        let Some(first) = segments.first() else {
            return Ok(Some(format!("{source} has no text")));
        };
        let Some(duration) = self.duration()? else {
            return Ok(None);
        };
        if first.start >= duration {
            let start = whole_clock(first.start);
            let lack = format!("{source} starts at {start}, after the video's end");
            return Ok(Some(lack));
        }
        let gap = gaps::gap_around(segments, self.range.within(duration)?, duration);
        let gap = gap.filter(|_| !self.must_read() && self.may_have_sound());
        let times = gap.map(|gap| [gap.start, gap.end].map(whole_clock));
        Ok(times.map(|[from, to]| format!("{source} has no cue from {from} to {to}")))
    }

    /// `videoarm-info` lists the tracks, but nothing else lists the files.
    fn name_unused_files(&self, found: &mut Chosen, unused: &[Candidate]) {
        use SubtitleSource::{ClosedCaptions, Sidecar, Track};
        let files = unused.iter().filter(|one| matches!(one.source, Sidecar(_)));
        let mut names = files.map(|one| one.source.to_string()).collect_vec();
        // Files come first, so one that lost to a track had something wrong with it.
        if matches!(found.candidate.source, Track(_) | ClosedCaptions) && !names.is_empty() {
            let names = first_few(&names, MAX_NAMED_FILES);
            (self.ctx).warn(format!("subtitles were passed over: {names}"));
        }
        names.truncate(MAX_NAMED_FILES);
        found.unused_files = names;
    }

    fn give_up(&self, rejections: &[String]) -> Result<()> {
        let why = shorten(&rejections.join("; "), MAX_REJECTION_CHARS);
        if self.must_read() {
            return Err(Error::new(
                Code::NoSubtitles,
                match rejections {
                    [] => format!("{} has no subtitles", self.source.name()),
                    _ => format!("no subtitles can serve as a transcript: {why}"),
                },
                message!(
                    "Leave out <source> to transcribe, or choose some with <subtitles>, <subtitle_track> or <language>."
                ),
            ));
        }
        if !rejections.is_empty() {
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
        let track = numbered("subtitle", &media.probe.subtitle_tracks, index)?;
        if !track.is_text {
            return Err(Error::new(
                Code::BadSubtitles,
                format!("subtitle track {index} holds pictures, not text"),
                message!("Choose another track, or use <source> whisper."),
            ));
        }
        let candidate = Candidate::of_track(track);
        if let Some(rejection) = candidate.rejection(None) {
            self.ctx.warn(rejection);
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

    fn candidates(&self, sidecars: Vec<Candidate>) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        // A region, as in pt-BR, helps to choose among a site's tracks.
        let with_region = (self.options.language.clone()).filter(|tag| tag.contains('-'));
        let asked = with_region.or(self.options.language_code());
        if let Some(download) = self.download
            && let Some(captions) = download.captions(self.ctx, asked.as_deref())?
        {
            candidates.push(Candidate {
                source: SubtitleSource::Download(captions.path),
                language: language::code(&captions.language),
                machine_made: captions.machine_made,
                is_partial: false,
            });
        }
        candidates.extend(sidecars);
        if let Some(media) = self.media {
            candidates.extend(media.probe.subtitle_tracks.iter().map(Candidate::of_track));
        }
        Ok(candidates)
    }

    /// The spoken language, as the site or the file states it.
    fn tagged_language(&self) -> Result<Option<String>> {
        let tag = match (self.download, self.media) {
            // Sites' files often carry a default tag that nobody chose.
            (Some(download), _) => download.page(self.ctx)?.language,
            (None, Some(media)) => (self.options.track(media)?).and_then(|it| it.language.clone()),
            (None, None) => None,
        };
        Ok(tag.as_deref().and_then(language::code))
    }

    /// A tag is only a hint. Where it leaves the choice of captions in doubt, the first speech
    /// decides.
    fn spoken_language(&self, candidates: &[Candidate]) -> Result<Option<String>> {
        let tagged = self.tagged_language()?;
        let labels = choose::labelled_languages(candidates);
        let is_default_tag = tagged.as_deref() == Some(DEFAULT_LANGUAGE);
        let fits_none = (tagged.as_deref())
            .is_some_and(|tag| labels > 0 && !choose::has_label(candidates, tag));
        let is_open_choice = tagged.is_none() && labels > 1;
        // Checking what is probably right is not worth fetching a model for.
        let is_worth_a_check = (tagged.is_none() && labels == 1) || (is_default_tag && labels > 1);
        if (fits_none || is_open_choice || is_worth_a_check)
            && let Some(detected) = self.detected_language(fits_none || is_open_choice)?
        {
            return Ok(Some(detected));
        }
        let is_lone_against_default = fits_none && is_default_tag && labels == 1;
        if is_open_choice {
            self.ctx.warn(
                message!("there are subtitles in several languages and nothing says which is spoken, so these \
                 may be a translation; <language> chooses"),
            );
        } else if is_lone_against_default {
            self.ctx.warn(message!(
                "the sound is tagged as English, as many devices tag everything, and the subtitles \
                 are not, so they may be a translation; <source> whisper listens"
            ));
        }
        Ok(tagged.filter(|_| !is_lone_against_default))
    }

    /// Detects the language of the first speech, with Whisper on this machine only.
    fn detected_language(&self, may_fetch_model: bool) -> Result<Option<String>> {
        let model = ModelName::choose(&self.ctx.settings, self.options.model.as_deref()).ok();
        let may_use = |model: &ModelName| may_fetch_model || model::is_at_hand(self.ctx, model);
        let model = model.filter(|model| self.options.backend.is_none() && may_use(model));
        let Some((model, media)) = model.zip(self.media) else {
            return Ok(None);
        };
        match self.detect_with(model, media) {
            // Captions serve well enough without Whisper.
            Err(error) if !error.is_out_of_budget() => Ok(None),
            outcome => outcome,
        }
    }

    fn detect_with(&self, model: ModelName, media: &Media) -> Result<Option<String>> {
        let Some(tracks) = self.options.tracks(media)? else {
            return Ok(None);
        };
        let job = Job {
            media,
            tracks: &tracks.selected,
            engine: &Engine::Whisper(model),
            hints: Hints::default(),
            span: media.span(None, Some(Time::Seconds(DETECTION_SECONDS)))?,
            speakers: Speakers::Off,
            second_hearing: SecondHearing::Cached,
            only_cached: self.options.only_cached,
            is_enough: &|segments| !segments.is_empty(),
        };
        // Its warnings are about words that nobody asked for.
        let first = transcribe::run(&self.ctx.aside(), &job)?;
        match first.stopped_at {
            Some(_) if first.segments.is_empty() && !job.only_cached => Err(Error::out_of_budget()),
            _ => Ok(first.language.filter(|_| first.is_language_sure)),
        }
    }

    fn read(&self, mut candidate: Candidate) -> Result<Chosen> {
        use SubtitleSource::*;
        let subtitles = match (&candidate.source, self.media) {
            (Given(path) | Sidecar(path) | Download(path), _) => subtitles::read(self.ctx, path)?,
            (Track(track), Some(media)) => embedded::read(self.ctx, media, track)?,
            (ClosedCaptions, Some(media)) => closed_captions::read(self.ctx, media)?,
            (_, None) => return Err(Error::internal("a track without its file")),
        };
        candidate.language = candidate.language.or(subtitles.language.clone());
        if subtitles.unreadable > 0 {
            self.ctx.warn(format!(
                "cues of {} left out because their times cannot be read: {}",
                candidate.source, subtitles.unreadable
            ));
        }
        Ok(Chosen {
            candidate,
            subtitles,
            unused_files: Vec::new(),
        })
    }
}
