//! A kind of model, for the readers that serve every kind and must say which was expected.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::hub::MAX_JSON_BYTES;
use crate::system::{Code, Error, Result, files};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Family {
    pub name: &'static str,
    /// A sentence for the user on what to give instead of an unusable model.
    pub advice: &'static str,
}

impl Family {
    /// The error for a file or folder that holds no such model.
    pub fn unusable(self, path: &Path, cause: impl Display) -> Error {
        let (path, name) = (path.display(), self.name);
        let message = format!("{path} is not a usable {name} model: {cause}");
        Error::new(Code::BadModel, message, self.advice)
    }

    pub fn read_json<T: DeserializeOwned>(self, path: &Path) -> Result<T> {
        let bytes = files::read_limited(path, MAX_JSON_BYTES, "model's JSON file")?;
        serde_json::from_slice(&bytes).map_err(|error| self.unusable(path, error))
    }
}
