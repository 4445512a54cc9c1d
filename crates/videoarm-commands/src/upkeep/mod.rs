//! Looking after an installation: its checks, its cache, its ffmpeg and its skill.

pub mod checks;
pub mod eviction;
pub mod ffmpeg;
pub(crate) mod hosts;
pub mod skill;
