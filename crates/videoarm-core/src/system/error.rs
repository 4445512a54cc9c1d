//! The one error type: a stable code for scripts, the cause, and what to do about it.

use std::fmt;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::message::Message;
use crate::message;

/// The result of anything that can fail in a user's hands.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    (printed { $($code:ident,)* } internal { $($(#[$doc:meta])* $internal:ident,)* }) => {
        /// Printed as `error.code`. Scripts branch on these, so a released code is never renamed.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Code {
            $(#[doc = concat!("`", stringify!($code), "` is described in `docs/errors.md`.")] $code,)*
            $($(#[$doc])* $internal,)*
        }

        impl Code {
            /// Those that can reach a user.
            pub const PRINTED: &[Self] = &[$(Self::$code,)*];
        }
    };
}

codes! {
    printed {
        Usage,
        NotFound,
        PermissionDenied,
        DiskFull,
        Io,
        UnsafePath,
        NotAllowed,
        LimitExceeded,
        Busy,
        Internal,

        ProgramMissing,
        ProgramOutdated,
        ProgramFailed,
        ProgramHung,

        UnreadableMedia,
        FileChanged,
        NoVideoStream,
        OutOfRange,
        UnknownTrack,

        Network,
        UnsupportedUrl,
        LiveStream,
        LoginRequired,
        Forbidden,
        JsRuntimeMissing,
        DownloadFailed,

        BadSubtitles,
        NoSubtitles,
        ModelNotFound,
        BadModel,
        TranscriptionFailed,
        ApiNotConfigured,
        ApiFailed,
        OcrLanguageMissing,

        NoTask,
        TaskExists,
        BadMemory,
        BadLedger,
        NewerFormat,
        UnknownEvidence,
        UnknownReview,
        NoPlan,
        ReviewEnded,
        BatchPending,
        NoBatch,
        WrongBatch,
        BadIndex,
        ImageChanged,

        SkillEdited,
    }
    internal {
        /// The time budget ran out and the work so far is saved. Commands turn this into an
        /// incomplete reply, so it is never printed.
        OutOfBudget,
        /// A decode contradicted the frame index; see `Media::until_numbered`. Never printed.
        Renumbered,
    }
}

/// A failure that a user can act on.
#[derive(Debug, Clone)]
pub struct Error {
    /// What a script branches on.
    pub code: Code,
    /// The cause.
    pub message: Message,
    /// What to do about it.
    pub hint: Message,
}

impl Error {
    /// `message` names the cause; `hint` says what to do.
    pub fn new(code: Code, message: impl Into<Message>, hint: impl Into<Message>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: hint.into(),
        }
    }

    /// The request itself is wrong.
    pub fn usage(message: impl Into<Message>, hint: impl Into<Message>) -> Self {
        Self::new(Code::Usage, message, hint)
    }

    /// A fault that no input should cause.
    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(
            Code::Internal,
            message.to_string(),
            message!("This is a bug in VideoARM. Please report it, with the output of <verbose>."),
        )
    }

    /// Stops work that has saved its progress.
    pub fn out_of_budget() -> Self {
        Self::new(
            Code::OutOfBudget,
            "the time budget ran out",
            "Run the same command again to continue.",
        )
    }

    /// Whether the same request would go on from here.
    pub fn is_out_of_budget(&self) -> bool {
        self.code == Code::OutOfBudget
    }

    /// Whether a model failed only for being neither here nor to be had from the hub.
    pub(crate) fn is_out_of_reach(&self) -> bool {
        matches!(self.code, Code::Network | Code::ModelNotFound)
    }

    /// A failed file operation. `action` completes "cannot …", as in "read" or "create".
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let (code, hint) = match error.kind() {
            NotFound | NotADirectory => (Code::NotFound, "Check the path.".into()),
            PermissionDenied | ReadOnlyFilesystem => (
                Code::PermissionDenied,
                "Change its permissions, or choose another place.".into(),
            ),
            StorageFull | QuotaExceeded | FileTooLarge => (
                Code::DiskFull,
                message!("Free some space (<@clean> empties the cache), then run this again."),
            ),
            _ => (
                Code::Io,
                "Check the path and its disk, then try again.".into(),
            ),
        };
        let message = format!("cannot {action} {}: {error}", path.display());
        Self::new(code, message, hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message.plain())
    }
}

impl std::error::Error for Error {}

/// Keeps every cause. A chain that holds a coded error keeps its code and hint; any other is a
/// fault that no caller expected.
impl From<anyhow::Error> for Error {
    fn from(chain: anyhow::Error) -> Self {
        let message = format!("{chain:#}");
        match chain.chain().find_map(|cause| cause.downcast_ref::<Self>()) {
            Some(coded) => Self::new(coded.code, message, &coded.hint),
            None => Self::internal(message),
        }
    }
}

/// Turns a chain of causes into the coded error: `parse(x).context("…").coded(code, hint)?`.
pub trait Coded<T> {
    /// Keeps the whole chain of causes as the message.
    fn coded(self, code: Code, hint: impl Into<Message>) -> Result<T>;
}

impl<T> Coded<T> for anyhow::Result<T> {
    fn coded(self, code: Code, hint: impl Into<Message>) -> Result<T> {
        self.map_err(|chain| Error::new(code, format!("{chain:#}"), hint))
    }
}

/// Names the file in an I/O error: `fs::read(path).cannot("read", path)?`.
pub trait IoContext<T> {
    /// `action` completes "cannot …", as in "read".
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::io(action, path, &error))
    }
}
