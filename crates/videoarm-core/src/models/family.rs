//! A kind of model, such as Whisper, so that errors from the shared readers can name it.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::hub::json_bytes;
use crate::system::{Code, Error, Result};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Family {
    pub(crate) name: &'static str,
    /// A sentence for the user on what to give instead of an unusable model.
    pub(crate) advice: &'static str,
}

impl Family {
    /// The error for a file or folder that holds no such model.
    pub(crate) fn unusable(self, path: &Path, cause: impl Display) -> Error {
        let (path, name) = (path.display(), self.name);
        let message = format!("{path} is not a usable {name} model: {cause}");
        Error::new(Code::BadModel, message, self.advice)
    }

    /// The error for a model's folder that lacks a file.
    pub(crate) fn lacks(self, folder: &Path, file_name: &str) -> Error {
        self.unusable(folder, format!("it has no {file_name}"))
    }

    /// Parses one of a model's JSON files.
    pub(crate) fn read_json<T: DeserializeOwned>(self, path: &Path) -> Result<T> {
        serde_json::from_slice(&json_bytes(path)?).map_err(|error| self.unusable(path, error))
    }
}
