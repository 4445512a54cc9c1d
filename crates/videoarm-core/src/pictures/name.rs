//! Which picture model is meant: a repository on the hub, or a folder.

use std::path::{Path, PathBuf};

use crate::models::hub;
use crate::system::{Code, Error, Result, Settings, files};

pub(super) const DEFAULT_MODEL: &str = "google/siglip-base-patch16-224";
pub(super) const MULTILINGUAL_MODEL: &str = "google/siglip2-base-patch16-224";

/// A picture model as the user named it. It need not have been fetched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelName {
    /// `owner/name` on the Hugging Face hub.
    Hub(String),
    /// A folder in the hub's layout.
    Folder(PathBuf),
}

impl ModelName {
    /// The model of a flag, else of `VIDEOARM_PICTURE_MODEL`, else the default.
    pub fn choose(settings: &Settings, flag: Option<&str>) -> Result<Self> {
        Self::parse((flag.or(settings.picture_model.as_deref())).unwrap_or(DEFAULT_MODEL))
    }

    /// A hub repository, a folder, or the weights in a folder.
    pub fn parse(text: &str) -> Result<Self> {
        let path = Path::new(text);
        if path.is_dir() {
            return Ok(Self::Folder(files::absolute(path)?));
        }
        if path.is_file() && text.ends_with(".safetensors") {
            let mut folder = files::absolute(path)?;
            folder.pop();
            return Ok(Self::Folder(folder));
        }
        if hub::is_repository_name(text) {
            return Ok(Self::Hub(text.to_owned()));
        }
        Err(Error::new(
            Code::ModelNotFound,
            format!("the picture model {text:?} is no hub repository or folder"),
            format!("Give a folder, or a name such as {MULTILINGUAL_MODEL}."),
        ))
    }
}

impl std::fmt::Display for ModelName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Hub(repository) => f.write_str(repository),
            Self::Folder(path) => path.display().fmt(f),
        }
    }
}
