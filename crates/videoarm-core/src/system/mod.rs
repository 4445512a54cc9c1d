//! The machine underneath: settings, child processes, files, the cache, time limits and errors.

mod budget;
pub mod cache;
mod confinement;
mod context;
mod error;
pub mod fetch;
pub mod files;
pub mod http;
pub mod interrupt;
pub(crate) mod memo;
mod message;
pub(crate) mod near_names;
pub mod process;
mod process_tree;
mod program;
mod progress;
pub mod secrets;
mod settings;
mod size;
mod threads;
mod user_install;
mod watchdog;
pub(crate) mod watched_file;

pub use budget::{Budget, Canceller};
pub use confinement::{AddressFilter, Confinement};
pub use context::Context;
pub use error::{Code, Coded, Error, IoContext, Result};
pub use message::{Message, Term, Vocabulary};
pub(crate) use program::YT_DLP_FROM_PYPI;
pub use program::{Program, ffmpeg_archive_url};
pub use progress::{Progress, Silent};
pub use settings::Settings;
pub use size::Size;
pub(crate) use threads::cores;
pub use threads::lock;
pub use user_install::UserInstall;
