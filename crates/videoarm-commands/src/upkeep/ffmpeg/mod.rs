//! Installs ffmpeg and ffprobe for one user, from an archive on the web.

mod archive;
mod install;
mod source;

pub use install::Installed;
pub(crate) use install::install;
pub(crate) use source::Archive;
