//! Which Whisper model is meant: a size, a repository on the hub, a file or a folder.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::ggml::{self, WHISPER};
use crate::models::{hub, weights};
use crate::system::{Code, Error, Result, Settings, files};

/// Stands for [`DEFAULT_MODEL`], with a second hearing by the first of [`SECOND_HEARERS`] at hand.
pub(crate) const AUTO: &str = "auto";
const DEFAULT_MODEL: &str = "base";
/// `turbo` is about as right as the large models, and several times as fast.
const SECOND_HEARERS: [&str; 5] = ["turbo", "large-v3", "large-v2", "medium", "small"];
const SIZES: [&str; 12] = [
    "tiny",
    "tiny.en",
    "base",
    "base.en",
    "small",
    "small.en",
    "medium",
    "medium.en",
    "large-v1",
    "large-v2",
    "large-v3",
    "large-v3-turbo",
];

/// A model as the user named it. It need not have been fetched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelName {
    /// `owner/name` on the Hugging Face hub.
    Hub(String),
    /// A ggml file, used as it is.
    File(PathBuf),
    /// A folder in the hub's layout.
    Folder(PathBuf),
}

impl ModelName {
    /// The model that the request names, else that of `WHISPER_MODEL`, else the default.
    pub fn choose(settings: &Settings, requested: Option<&str>) -> Result<Self> {
        Self::parse(named(settings, requested))
    }

    pub(crate) fn is_auto(settings: &Settings, requested: Option<&str>) -> bool {
        named(settings, requested) == AUTO
    }

    /// The models that are worth a second hearing, the best first.
    pub(crate) fn second_hearers() -> impl Iterator<Item = Self> {
        SECOND_HEARERS.into_iter().flat_map(Self::parse)
    }

    /// A size such as `base`, a hub repository, or a path.
    pub fn parse(text: &str) -> Result<Self> {
        let size = match text {
            AUTO => DEFAULT_MODEL,
            "large" => "large-v3",
            "turbo" => "large-v3-turbo",
            other => other,
        };
        if SIZES.contains(&size) {
            let size = size.trim_end_matches("-v1");
            return Ok(Self::Hub(format!("openai/whisper-{size}")));
        }
        let path = Path::new(text);
        if path.is_dir() {
            let folder = files::absolute(path)?;
            return Ok(sole_ggml_file(&folder).map_or(Self::Folder(folder), Self::File));
        }
        if path.is_file() {
            let file = files::absolute(path)?;
            return Ok(match file.parent() {
                Some(folder) if text.ends_with(".safetensors") => Self::Folder(folder.to_owned()),
                _ => Self::File(file),
            });
        }
        let sizes = SIZES.join(", ");
        match hub::is_repository_name(text) && !text.ends_with(".bin") {
            true => Ok(Self::Hub(text.to_owned())),
            false => Err(Error::new(
                Code::ModelNotFound,
                format!("the model {text:?} is no known size, hub repository, file or folder"),
                format!("Give one of {sizes}, or OWNER/NAME, or a path."),
            )),
        }
    }
}

impl std::fmt::Display for ModelName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Hub(repository) => f.write_str(repository),
            Self::File(path) | Self::Folder(path) => path.display().fmt(f),
        }
    }
}

fn named<'a>(settings: &'a Settings, requested: Option<&'a str>) -> &'a str {
    // Where an endpoint is set, the variable names one of the endpoint's models.
    let set = (settings.speech_model.as_deref()).filter(|_| settings.api_base_url.is_none());
    requested.or(set).unwrap_or(AUTO)
}

/// For a folder that holds one ggml file and no other weights.
fn sole_ggml_file(folder: &Path) -> Option<PathBuf> {
    let paths = files::entries_of(folder).map(|entry| entry.path());
    let models = paths.filter(|path| path.is_file() && ggml::has_magic(path));
    (models.exactly_one().ok()).filter(|_| weights::shards(WHISPER, folder).is_err())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_repositories_name_the_hub() {
        for (text, repository) in [
            ("base", "openai/whisper-base"),
            ("turbo", "openai/whisper-large-v3-turbo"),
            ("large-v1", "openai/whisper-large"),
            ("some-lab/whisper-small.sv", "some-lab/whisper-small.sv"),
        ] {
            let name = ModelName::parse(text).unwrap();
            assert_eq!(name, ModelName::Hub(repository.into()));
        }
        for text in ["", "bse", "../x", "a/b/c", "a/b?c", "models/ggml-base.bin"] {
            let error = ModelName::parse(text).unwrap_err();
            assert_eq!(error.code, Code::ModelNotFound, "{text}");
        }
    }
}
