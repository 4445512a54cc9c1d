//! Why a model could not be loaded, or a window heard.

use std::{fmt, io};

use whisper_rs::WhisperError;

/// Each says its cause when it is displayed.
#[derive(Debug)]
pub enum Error {
    /// whisper.cpp refused or failed.
    Engine(WhisperError),
    /// The model's file could not be read.
    Io(io::Error),
    /// The processor lacks the instructions of the kernels with this name.
    NoSuchKernels(String),
    /// The caller's [`ShouldStop`](crate::ShouldStop) said so.
    Stopped,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Engine(error) => error.fmt(f),
            Self::Io(error) => error.fmt(f),
            Self::NoSuchKernels(name) => write!(f, "this processor cannot run the {name} kernels"),
            Self::Stopped => f.write_str("it was stopped"),
        }
    }
}

impl std::error::Error for Error {}

impl From<WhisperError> for Error {
    fn from(error: WhisperError) -> Self {
        Self::Engine(error)
    }
}
