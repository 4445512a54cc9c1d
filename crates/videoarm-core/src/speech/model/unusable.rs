//! The error for a file or folder that holds no Whisper model, whichever reader finds that out.

use std::path::Path;

use crate::system::{Code, Error};

pub(super) fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::BadModel,
        format!("{} is not a usable Whisper model: {cause}", path.display()),
        "Give a whole whisper.cpp (ggml) file, or a Whisper repository or folder with config.json, \
         its vocabulary and model.safetensors.",
    )
}
