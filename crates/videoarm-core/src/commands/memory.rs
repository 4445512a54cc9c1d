//! `videoarm-memory`: begins a task, and keeps its findings, notes and answer.

use std::path::Path;

use super::input::Source;
use crate::system::Context;
use crate::task::video::Video;

/// The video of a run, for its evidence. `file` is what was read, where anything was.
pub fn task_video(
    _ctx: &Context,
    source: &Source,
    file: Option<&Path>,
    duration: Option<f64>,
) -> Video {
    let given = source.as_given();
    match source {
        Source::File(path) => Video::new(&given, Some(path), None, duration),
        Source::Url(url) => Video::new(&given, file, Some(url), duration),
    }
}
