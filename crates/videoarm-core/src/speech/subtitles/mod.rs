//! Subtitles as people really have them, turned into plain segments in order of time.

mod ass;
mod blocks;
pub(crate) mod choose;
mod cue;
pub(crate) mod embedded;
mod file;
mod json3;
mod markup;
mod rolling;
#[cfg(test)]
mod tests;

pub(crate) use cue::Subtitles;
pub(crate) use file::read;
