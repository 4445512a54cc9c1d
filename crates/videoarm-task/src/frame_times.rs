//! Finds the times of the frames that a finding names.

use std::collections::BTreeSet;

use videoarm_core::media::{FrameIndex, Media};
use videoarm_core::system::Context;

use crate::identity::VideoIdentity;
use crate::store::Task;

/// The index that turns a finding's frame numbers into times. `None` where the video that the task
/// knows by `name` has gone or changed, and the finding then has no times.
pub fn frame_index(ctx: &Context, task: &Task, name: &str) -> Option<FrameIndex> {
    const TIMEOUT_SECONDS: f64 = 10.0;
    // Warnings about the file were given when it was first read, and are not repeated.
    let ctx = ctx.aside().with_budget(TIMEOUT_SECONDS);
    let sources = task.sources_of(name);
    let files: BTreeSet<_> = sources.filter_map(VideoIdentity::file_at_hand).collect();
    files
        .iter()
        .find_map(|file| Media::open(&ctx, file).ok()?.index)
}
