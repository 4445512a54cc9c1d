//! The speech of a range, from the best source that there is. `videoarm-find` shares it.

use std::path::PathBuf;

use serde::Serialize;

use super::captions::{self, Found};
use crate::commands::input::Source;
use crate::download::Download;
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::media::time::{Span, Time};
use crate::speech::api::{self, Endpoint};
use crate::speech::model::ModelName;
use crate::speech::subtitles::choose::Place;
use crate::speech::transcribe::{self, Engine, Heard, Job};
use crate::speech::{Segment, language};
use crate::system::command_line::{CommandLine, value_name};
use crate::system::{Code, Context, Error, Result};

/// Whisper reads only the last 220 tokens or so.
const MAX_PROMPT_CHARS: usize = 2000;

#[derive(Debug, Clone, Default, clap::Args)]
pub struct SpeechArgs {
    /// Where the words come from; auto takes captions if there are any, else transcribes
    #[arg(long, value_enum, default_value_t)]
    pub source: SpeechSource,

    /// A subtitle file to use: SRT, WebVTT, ASS, SSA or json3
    #[arg(long, value_name = "FILE", conflicts_with = "subtitle_track")]
    pub subtitles: Option<PathBuf>,

    /// An embedded subtitle track to use, from 0, as videoarm-info lists them
    #[arg(long, value_name = "N")]
    pub subtitle_track: Option<usize>,

    /// The audio track to hear, from 0 [default: the one a player would choose]
    #[arg(long, value_name = "N")]
    pub audio_track: Option<usize>,

    /// The language of the speech or of the captions wanted, such as en or de [default: detected]
    #[arg(long, value_name = "L", value_parser = parse_language)]
    pub language: Option<String>,

    /// tiny, base, small, medium, large, turbo, a Hugging Face repository, a ggml file or a model
    /// folder [default: $WHISPER_MODEL, else base]
    #[arg(long, value_name = "NAME|REPO|PATH")]
    pub model: Option<String>,

    /// Names and terms that the model should spell as given
    #[arg(long, value_name = "TEXT", value_parser = parse_prompt)]
    pub prompt: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SpeechSource {
    #[default]
    Auto,
    Subtitles,
    Whisper,
    Api,
}

fn parse_language(text: &str) -> Result<String, &'static str> {
    let is_valid = text == "auto" || language::code(text).is_some();
    is_valid
        .then(|| text.to_owned())
        .ok_or("expected a language such as en, de, pt-BR or japanese")
}

fn parse_prompt(text: &str) -> Result<String, String> {
    let fits = text.chars().count() <= MAX_PROMPT_CHARS;
    fits.then(|| text.to_owned())
        .ok_or(format!("the limit is {MAX_PROMPT_CHARS} characters"))
}

impl SpeechArgs {
    /// Repeats the flags in a `next` command.
    pub fn add_to(&self, line: CommandLine) -> CommandLine {
        let source = Some(&self.source).filter(|&&source| source != SpeechSource::Auto);
        let line = line
            .optional_flag("--source", source.map(value_name))
            .path_flag("--subtitles", self.subtitles.as_deref())
            .optional_flag("--subtitle-track", self.subtitle_track)
            .optional_flag("--audio-track", self.audio_track)
            .optional_flag("--language", self.language.as_ref())
            .optional_flag("--prompt", self.prompt.as_ref());
        match self
            .model
            .as_ref()
            .map(|_| ModelName::choose(self.model.as_deref()))
        {
            Some(Ok(ModelName::File(path) | ModelName::Folder(path))) => {
                line.path_flag("--model", Some(&path))
            }
            _ => line.optional_flag("--model", self.model.as_ref()),
        }
    }

    pub(super) fn language_code(&self) -> Option<String> {
        self.language.as_deref().and_then(language::code)
    }

    pub(super) fn names_subtitles(&self) -> bool {
        self.subtitles.is_some() || self.subtitle_track.is_some()
    }

    /// The track asked for, else one in the language asked for, else the player's choice.
    pub(super) fn track<'a>(&self, media: &'a Media) -> Result<Option<&'a AudioTrack>> {
        let tracks = &media.probe.audio_tracks;
        if let Some(index) = self.audio_track {
            return tracks
                .get(index)
                .map(Some)
                .ok_or_else(|| unknown_track("audio", index, tracks.len()));
        }
        let asked = self.language_code();
        let is_asked = |track: &AudioTrack| {
            asked.is_some() && track.language.as_deref().and_then(language::code) == asked
        };
        Ok(tracks
            .iter()
            .min_by_key(|track| (!is_asked(track), !track.default)))
    }

    pub(super) fn engine(&self) -> Result<Engine> {
        let model = self.model.as_deref();
        if self.source == SpeechSource::Api
            || (self.source == SpeechSource::Auto && api::is_configured())
        {
            return Endpoint::from_environment(model).map(Engine::Api);
        }
        match self
            .language_code()
            .filter(|code| language::known(code).is_none())
        {
            None => ModelName::choose(model).map(Engine::Whisper),
            Some(code) => Err(Error::usage(
                format!("Whisper does not know the language {code}"),
                "Give a code such as en or de, or leave out --language to have it detected.",
            )),
        }
    }
}

pub(super) fn unknown_track(kind: &str, index: usize, count: usize) -> Error {
    Error::new(
        Code::UnknownTrack,
        format!("there is no {kind} track {index}: the file has {count}"),
        "Tracks count from 0; videoarm-info lists them.",
    )
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Subtitles,
    Whisper,
    Api,
}

/// Exactly where the words came from.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    File { path: PathBuf },
    Sidecar { path: PathBuf },
    Download { path: PathBuf },
    Embedded { subtitle_track: usize },
    Whisper { model: String, audio_track: usize },
    Api { model: String, audio_track: usize },
}

impl Origin {
    pub fn backend(&self) -> Backend {
        match self {
            Self::Whisper { .. } => Backend::Whisper,
            Self::Api { .. } => Backend::Api,
            _ => Backend::Subtitles,
        }
    }
}

pub struct Speech {
    /// `None` for a URL whose captions were enough.
    pub media: Option<Media>,
    /// Seconds. For a URL without its media: as the site states it, else to the last caption's end.
    pub duration: f64,
    /// The range asked for.
    pub span: Span,
    /// In order of their starts. The first and last may reach outside the range.
    pub segments: Vec<Segment>,
    /// Where transcription stopped short of the range's end. The same call goes on from there.
    pub stopped_at: Option<f64>,
    /// `None` for a file with neither sound nor captions.
    pub origin: Option<Origin>,
    pub machine_made: bool,
    pub language: Option<String>,
}

impl Speech {
    /// The part of the range that the segments account for.
    pub fn covered(&self) -> Span {
        Span {
            start: self.span.start,
            end: self.stopped_at.unwrap_or(self.span.end),
        }
    }
}

/// All speech of a range, as far as the budget reaches. Fails with "out of budget" only while
/// the video itself is being fetched or measured.
pub fn speech(
    ctx: &Context,
    source: &Source,
    args: &SpeechArgs,
    start: Option<Time>,
    end: Option<Time>,
) -> Result<Speech> {
    speech_until(ctx, source, args, (start, end), &|_| false)
}

/// Like [`speech`], and stops transcribing once `is_enough` says so.
pub(super) fn speech_until(
    ctx: &Context,
    source: &Source,
    args: &SpeechArgs,
    (start, end): (Option<Time>, Option<Time>),
    is_enough: &(dyn Fn(&[Segment]) -> bool + Sync),
) -> Result<Speech> {
    let may_read = matches!(args.source, SpeechSource::Auto | SpeechSource::Subtitles);
    if args.names_subtitles() && !may_read {
        return Err(Error::usage(
            format!(
                "--source {} does not read subtitles",
                value_name(&args.source)
            ),
            "Leave out either --source or the subtitles.",
        ));
    }
    let download = source.download(ctx)?;
    let at_hand = match (source, &download) {
        (Source::Url(_), Some(download)) if args.subtitle_track.is_none() => {
            download.cached_video()
        }
        _ => Some(source.fetch_video(ctx)?),
    };
    let media = at_hand.map(|path| Media::open(ctx, &path)).transpose()?;
    if may_read {
        let search = captions::Search {
            ctx,
            source,
            args,
            download: download.as_ref(),
            media: media.as_ref(),
        };
        if let Some(found) = search.run()? {
            return from_captions(ctx, found, media, download.as_ref(), (start, end));
        }
    }

    let engine = args.engine()?;
    let media = match (media, &download) {
        (Some(media), _) => media,
        (None, Some(download)) => Media::open(ctx, &download.audio(ctx)?)?,
        (None, None) => Media::open(ctx, &source.fetch_audio(ctx)?)?,
    };
    let span = media.span(start, end)?;
    let (mut heard, mut origin) = (Heard::default(), None);
    if let Some(track) = args.track(&media)? {
        heard = transcribe::run(
            ctx,
            &Job {
                media: &media,
                stream_index: track.stream_index,
                engine: &engine,
                language: args.language_code().as_deref(),
                prompt: args.prompt.as_deref().unwrap_or_default(),
                span,
                is_enough,
            },
        )?;
        let audio_track = track.index;
        origin = Some(match engine {
            Engine::Whisper(name) => Origin::Whisper {
                model: name.to_string(),
                audio_track,
            },
            Engine::Api(endpoint) => Origin::Api {
                model: endpoint.model,
                audio_track,
            },
        });
    }
    Ok(Speech {
        duration: media.duration,
        media: Some(media),
        span,
        segments: heard.segments,
        stopped_at: heard.stopped_at,
        machine_made: origin.is_some(),
        origin,
        language: heard.language,
    })
}

fn from_captions(
    ctx: &Context,
    Found {
        candidate,
        subtitles,
    }: Found,
    media: Option<Media>,
    download: Option<&Download>,
    (start, end): (Option<Time>, Option<Time>),
) -> Result<Speech> {
    let mut segments = subtitles.segments;
    let last_end = segments
        .iter()
        .map(|segment| segment.end)
        .fold(0.0, f64::max);
    let duration = match (&media, download) {
        (Some(media), _) => Some(media.duration),
        (None, Some(download)) => download.page(ctx)?.duration,
        (None, None) => None,
    };
    let duration = duration.unwrap_or(last_end);
    let span = Span::within(duration, start, end)?;
    captions::warn_of_gaps(ctx, &candidate.place, &segments, span, duration);
    segments.retain(|segment| segment.overlaps(span.start, span.end));
    Ok(Speech {
        media,
        duration,
        span,
        segments,
        stopped_at: None,
        origin: Some(match candidate.place {
            Place::Given(path) => Origin::File { path },
            Place::Sidecar(path) => Origin::Sidecar { path },
            Place::Download(path) => Origin::Download { path },
            Place::Track(track) => Origin::Embedded {
                subtitle_track: track.index,
            },
        }),
        machine_made: candidate.machine_made || subtitles.machine_made,
        language: candidate.language.or(subtitles.language),
    })
}
