//! Arguments that say where spoken words are to come from.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use videoarm_core::speech::model::ModelName;
use videoarm_core::speech::{Backend, Speakers, SpeechOptions, language};

use videoarm_core::system::Result;

use super::rules::{apart, invalid};
use super::values;

/// Whisper reads only the last 220 tokens or so.
const MAX_PROMPT_CHARS: usize = 2000;
/// One for each letter.
const MAX_SPEAKERS: usize = 26;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct SpeechArgs {
    /// Where the words come from; auto takes captions if there are any, else transcribes
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    pub(crate) source: SpeechSource,

    /// A subtitle file to use: SRT, WebVTT, ASS, SSA or json3
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "values::absolute_path")]
    pub(crate) subtitles: Option<PathBuf>,

    /// An embedded subtitle track to use, from 0; videoarm-info lists them
    #[arg(long, value_name = "N")]
    pub(crate) subtitle_track: Option<usize>,

    /// The audio track to hear, from 0 [default: the one a player would choose]
    #[arg(long, value_name = "N")]
    pub(crate) audio_track: Option<usize>,

    /// The language of the speech or of the captions wanted, such as en or de [default: detected]
    #[arg(long, value_name = "L")]
    pub(crate) language: Option<String>,

    /// auto, tiny, base, small, medium, large, turbo, a Hugging Face repository, a ggml file or a
    /// model folder [default: $WHISPER_MODEL, else auto]
    #[arg(long, value_name = "NAME|REPO|PATH")]
    #[serde(serialize_with = "model_name")]
    pub(crate) model: Option<String>,

    /// Names and terms that the model should spell as given
    #[arg(long, value_name = "TEXT")]
    pub(crate) prompt: Option<String>,

    /// Tell voices apart as A, B and so on: auto where that is sure, off, or how many people speak
    /// [default: auto]
    #[arg(long, value_name = "auto|off|N")]
    #[serde(default, with = "values::Text")]
    pub(crate) speakers: Option<String>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SpeechSource {
    #[default]
    Auto,
    Subtitles,
    Whisper,
    Api,
}

/// A model on disk gets its absolute path.
fn model_name<S: Serializer>(given: &Option<String>, to: S) -> Result<S::Ok, S::Error> {
    match given.as_deref().map(ModelName::parse) {
        Some(Ok(ModelName::File(path) | ModelName::Folder(path))) => {
            to.collect_str(&path.display())
        }
        _ => given.serialize(to),
    }
}

impl SpeechArgs {
    pub(super) fn check(&self) -> Result<()> {
        apart!(self: subtitles; subtitle_track);
        let is_unknown = |name: &&String| *name != "auto" && language::code(name).is_none();
        if let Some(name) = self.language.as_ref().filter(is_unknown) {
            return Err(invalid(
                "language",
                name,
                "a language such as en, de, pt-BR or japanese",
            ));
        }
        self.speakers()?;
        match &self.prompt {
            Some(prompt) if prompt.chars().count() > MAX_PROMPT_CHARS => Err(invalid(
                "prompt",
                prompt,
                format!("at most {MAX_PROMPT_CHARS} characters"),
            )),
            _ => Ok(()),
        }
    }

    fn speakers(&self) -> Result<Speakers> {
        match self.speakers.as_deref() {
            None | Some("auto") => Ok(Speakers::Auto),
            Some("off") => Ok(Speakers::Off),
            Some(text) => match text.parse() {
                Ok(count @ 1..=MAX_SPEAKERS) => Ok(Speakers::Count(count)),
                _ => Err(invalid(
                    "speakers",
                    text,
                    format!("auto, off, or a number from 1 to {MAX_SPEAKERS}"),
                )),
            },
        }
    }

    pub(crate) fn options(&self) -> SpeechOptions {
        let Self {
            source,
            subtitles,
            subtitle_track,
            audio_track,
            language,
            model,
            prompt,
            ..
        } = self.clone();
        let backend = match source {
            SpeechSource::Auto => None,
            SpeechSource::Subtitles => Some(Backend::Subtitles),
            SpeechSource::Whisper => Some(Backend::Whisper),
            SpeechSource::Api => Some(Backend::Api),
        };
        SpeechOptions {
            backend,
            subtitles,
            subtitle_track,
            audio_track,
            language,
            model,
            prompt,
            speakers: self.speakers().unwrap_or_default(),
            ..SpeechOptions::default()
        }
    }
}
