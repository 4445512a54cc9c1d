//! What a caller may choose about a transcript, and the track and engine that follow from it.

use std::path::PathBuf;

use serde::Serialize;

use super::api::Endpoint;
use super::job::{Engine, SecondHearing, Speakers};
use super::language;
use super::model::{self, ModelName};
use super::sound::tracks::TrackSelection;
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::message;
use crate::system::{Code, Context, Error, Result};

/// Where the words are to come from. The default takes captions if any can serve, and else
/// transcribes every track that is no dub or commentary.
#[derive(Debug, Clone, Default)]
pub struct SpeechOptions {
    /// `None` chooses: captions, else the endpoint if one is set, else Whisper.
    pub backend: Option<Backend>,
    /// A subtitle file to use.
    pub subtitles: Option<PathBuf>,
    /// An embedded subtitle track to use, from 0.
    pub subtitle_track: Option<usize>,
    /// The audio track to transcribe, from 0.
    pub audio_track: Option<usize>,
    /// The language of the speech or of the captions wanted, such as `de` or `pt-BR`.
    pub language: Option<String>,
    /// `auto`, a Whisper size, a hub repository, a ggml file, a model folder or an endpoint's model.
    pub model: Option<String>,
    /// Names and terms that the model should spell as given.
    pub prompt: Option<String>,
    /// Whether the voices on one channel are told apart.
    pub speakers: Speakers,
    /// What a better model hears again, where no model is named.
    pub second_hearing: SecondHearing,
    /// Decodes no sound and fetches no model: gives captions, or else what was transcribed before.
    pub only_cached: bool,
}

impl SpeechOptions {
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
            return numbered("audio", tracks, index).map(Some);
        }
        let asked = self.language_code();
        let is_asked = |track: &AudioTrack| {
            asked.is_some() && track.language.as_deref().and_then(language::code) == asked
        };
        let rank = |track: &&AudioTrack| (!is_asked(track), !track.default);
        Ok(tracks.iter().min_by_key(rank))
    }

    /// [`Self::track`] and, unless it was asked for by number, the tracks that go with it.
    pub(crate) fn tracks<'a>(&self, media: &'a Media) -> Result<Option<TrackSelection<'a>>> {
        let (all, is_alone) = (&media.probe.audio_tracks, self.audio_track.is_some());
        let main = self.track(media)?;
        Ok(main.map(|main| TrackSelection::around(main, all, is_alone)))
    }

    pub(super) fn engine(&self, ctx: &Context) -> Result<Engine> {
        let (settings, model) = (&ctx.settings, self.model.as_deref());
        if self.backend == Some(Backend::Api)
            || (self.backend.is_none() && settings.api_base_url.is_some())
        {
            return Endpoint::new(settings, model.filter(|&name| name != model::AUTO))
                .map(Engine::Api);
        }
        let language = self.language_code();
        match language.filter(|code| language::known(code).is_none()) {
            None if ModelName::is_auto(settings, model) => {
                let better = ModelName::second_hearers().find(|name| model::is_at_hand(ctx, name));
                Ok(Engine::Auto(ModelName::choose(settings, model)?, better))
            }
            None => ModelName::choose(settings, model).map(Engine::Whisper),
            Some(code) => Err(Error::usage(
                format!("Whisper does not know the language {code}"),
                message!(
                    "Give a code such as en or de, or leave out <language> to have it detected."
                ),
            )),
        }
    }
}

/// The track that a request names by its number. `kind` is "audio" or "subtitle".
pub(super) fn numbered<'a, T>(kind: &str, tracks: &'a [T], index: usize) -> Result<&'a T> {
    tracks
        .get(index)
        .ok_or_else(|| unknown_track(kind, index, tracks.len()))
}

fn unknown_track(kind: &str, index: usize, count: usize) -> Error {
    Error::new(
        Code::UnknownTrack,
        format!("there is no {kind} track {index}: the file has {count}"),
        message!("Tracks count from 0; <@info> lists them."),
    )
}

/// The kind of source that a transcript comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    /// Captions, from a file, a track or a site.
    Subtitles,
    /// The speech model on this machine.
    Whisper,
    /// A transcription endpoint.
    Api,
}
