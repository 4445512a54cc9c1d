//! Why a model could not be loaded or run, and how a caller stops it.

/// The kernels call it many times a second. Once it has returned true, it must go on doing so.
pub type ShouldStop = std::sync::Arc<dyn Fn() -> bool + Send + Sync>;

/// A failure to load or run a model.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// whisper.cpp refused or failed.
    #[error(transparent)]
    Engine(#[from] whisper_rs::WhisperError),
    /// The model's file could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The processor lacks the instructions of the kernels with this name.
    #[error("this processor cannot run the {0} kernels")]
    NoSuchKernels(String),
    /// The caller's [`ShouldStop`] returned true.
    #[error("it was stopped")]
    Stopped,
}
