//! The speech of a range, from the best source that there is.

use std::path::PathBuf;

use serde::Serialize;

use super::captions::{CaptionSearch, Chosen};
use super::job::{Engine, Job, Speakers, Transcribed};
use super::options::{Backend, SpeechOptions};
use super::segment::{Segment, by_start};
use super::speaker::Hints;
use super::subtitles::choose::SubtitleSource;
use super::subtitles::gaps;
use super::transcribe;
use super::uncaptioned;
use crate::media::Media;
use crate::media::time::{Span, TimeRange};
use crate::message;
use crate::source::Source;
use crate::system::{Context, Error, Result};

/// Exactly where the words came from.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    /// A subtitle file that was named.
    File {
        /// Where it is.
        path: PathBuf,
    },
    /// A subtitle file beside the video.
    Sidecar {
        /// Where it is.
        path: PathBuf,
        /// The other such files, which were not chosen.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        unused: Vec<String>,
    },
    /// The site's captions.
    Download {
        /// Where they are in the cache.
        path: PathBuf,
    },
    /// A subtitle track of the file.
    Embedded {
        /// Counted from 0.
        subtitle_track: usize,
    },
    /// Captions within the picture stream.
    ClosedCaptions,
    /// The speech model on this machine.
    Whisper {
        /// Its repository or path.
        model: String,
        /// The main track that was transcribed, counted from 0.
        audio_track: usize,
    },
    /// A transcription endpoint.
    Api {
        /// The endpoint's name for its model.
        model: String,
        /// The main track that was transcribed, counted from 0.
        audio_track: usize,
    },
}

impl Origin {
    /// Its kind, as replies name it.
    pub fn backend(&self) -> Backend {
        match self {
            Self::Whisper { .. } => Backend::Whisper,
            Self::Api { .. } => Backend::Api,
            _ => Backend::Subtitles,
        }
    }
}

/// What is said in a range.
pub struct Transcript {
    /// `None` for a URL whose captions were enough.
    pub media: Option<Media>,
    /// Seconds. For a URL without its media: as the site states it, else to the last caption's end.
    pub duration: f64,
    /// The range asked for.
    pub span: Span,
    /// In order of their starts. The first and last may reach outside the range.
    pub segments: Vec<Segment>,
    /// Where transcription stopped short of the range's end. The same call goes on from there.
    /// With captions or [`SpeechOptions::only_cached`] this is the first gap, and segments may
    /// follow it.
    pub stopped_at: Option<f64>,
    /// The longest stretch of the range that nothing accounts for: 0 when all of it was transcribed
    /// or has captions.
    pub(crate) longest_unheard_seconds: f64,
    /// Someone speaks where no words could be made out.
    pub has_unclear_speech: bool,
    /// `None` for a file with neither sound nor captions.
    pub origin: Option<Origin>,
    /// Whether a model made the words, here or elsewhere.
    pub machine_made: bool,
    /// The language's code, such as `de`, where it is known.
    pub language: Option<String>,
}

impl Transcript {
    /// The part of the range that the segments account for.
    pub(crate) fn covered(&self) -> Span {
        Span {
            start: self.span.start,
            end: self.stopped_at.unwrap_or(self.span.end),
        }
    }
}

/// The speech of a range, until the budget is spent or `is_enough` says so. Fails with "out of
/// budget" only while the video itself is being fetched or measured.
pub(crate) fn transcript(
    ctx: &Context,
    source: &Source,
    options: &SpeechOptions,
    range: TimeRange,
    is_enough: &(dyn Fn(&[Segment]) -> bool + Sync),
) -> Result<Transcript> {
    let may_read = matches!(options.backend, None | Some(Backend::Subtitles));
    if options.names_subtitles() && !may_read {
        let is_api = options.backend == Some(Backend::Api);
        let backend = if is_api { "api" } else { "whisper" };
        return Err(Error::usage(
            message!("<source> {} does not read subtitles", backend),
            message!("Leave out either <source> or the subtitles."),
        ));
    }
    let counts_speakers = matches!(options.speakers, Speakers::Count(_));
    if counts_speakers && (options.names_subtitles() || options.backend == Some(Backend::Subtitles))
    {
        return Err(cannot_count_speakers());
    }
    let download = source.download(ctx)?;
    let at_hand = match (source, &download) {
        (Source::Url(_), Some(download)) if options.subtitle_track.is_none() => {
            download.cached_video()
        }
        _ => Some(source.fetch_video(ctx)?),
    };
    let media = at_hand.map(|path| Media::open(ctx, &path)).transpose()?;
    if may_read && !counts_speakers {
        let search = CaptionSearch {
            ctx,
            source,
            options,
            download: download.as_ref(),
            media: media.as_ref(),
            range,
        };
        if let Some(found) = search.run()? {
            let transcript = from_captions(&search, found)?;
            return Ok(Transcript {
                media,
                ..transcript
            });
        }
    }

    let engine = options.engine(ctx)?;
    if counts_speakers && matches!(engine, Engine::Api(_)) {
        return Err(cannot_count_speakers());
    }
    let media = match (media, &download) {
        (Some(media), _) => media,
        (None, Some(download)) => Media::open(ctx, &download.audio(ctx)?)?,
        (None, None) => Media::open(ctx, &source.fetch_audio(ctx)?)?,
    };
    let span = range.within(media.duration)?;
    let (mut words, mut origin) = (Transcribed::default(), None);
    if let Some(tracks) = options.tracks(&media)? {
        tracks.warning().into_iter().for_each(|text| ctx.warn(text));
        let language = options.language_code();
        let job = Job {
            media: &media,
            tracks: &tracks.selected,
            engine: &engine,
            hints: Hints::new(&language, &options.prompt),
            span,
            speakers: options.speakers,
            second_hearing: options.second_hearing,
            only_cached: options.only_cached,
            is_enough,
        };
        words = transcribe::run(ctx, &job)?;
        let audio_track = tracks.selected[0].index;
        origin = Some(match engine {
            Engine::Whisper(name) | Engine::Auto(name, _) => Origin::Whisper {
                model: name.to_string(),
                audio_track,
            },
            Engine::Api(endpoint) => Origin::Api {
                model: endpoint.model,
                audio_track,
            },
        });
    }
    Ok(Transcript {
        duration: media.duration,
        media: Some(media),
        span,
        has_unclear_speech: words.doubts.has_unclear_speech(),
        segments: words.segments,
        stopped_at: words.stopped_at,
        longest_unheard_seconds: words.longest_unheard_seconds,
        machine_made: origin.is_some(),
        origin,
        language: words.language,
    })
}

fn cannot_count_speakers() -> Error {
    Error::usage(
        "voices are told apart only in words that are transcribed on this machine",
        message!("Use <source> whisper with no subtitles, or leave out <speakers>."),
    )
}

/// The caller fills in the transcript's `media`, which `search` only borrows.
fn from_captions(search: &CaptionSearch, found: Chosen) -> Result<Transcript> {
    let (candidate, subtitles) = (found.candidate, found.subtitles);
    let mut segments = subtitles.segments;
    let last_end = segments.iter().map(|cue| cue.end).fold(0.0, f64::max);
    let duration = search.duration()?.unwrap_or(last_end);
    let span = search.range.within(duration)?;
    gaps::warn_of_late_cues(search.ctx, &candidate.source, &segments, duration);
    let filled = uncaptioned::fill_gaps(search, &segments, duration, span);
    let is_partly_transcribed = !filled.segments.is_empty();
    segments.extend(filled.segments);
    segments.sort_by(by_start);
    segments.retain(|segment| segment.overlaps(span.start, span.end));
    Ok(Transcript {
        media: None,
        duration,
        span,
        segments,
        has_unclear_speech: false,
        stopped_at: filled.stopped_at,
        longest_unheard_seconds: filled.longest_unheard_seconds,
        origin: Some(match candidate.source {
            SubtitleSource::Given(path) => Origin::File { path },
            SubtitleSource::Sidecar(path) => Origin::Sidecar {
                path,
                unused: found.unused_files,
            },
            SubtitleSource::Download(path) => Origin::Download { path },
            SubtitleSource::ClosedCaptions => Origin::ClosedCaptions,
            SubtitleSource::Track(track) => Origin::Embedded {
                subtitle_track: track.index,
            },
        }),
        machine_made: candidate.machine_made || subtitles.machine_made || is_partly_transcribed,
        language: candidate.language.or(subtitles.language),
    })
}
