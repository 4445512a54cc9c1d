//! Finds the times of the frames that a finding names.

use std::collections::BTreeSet;

use videoarm_core::media::{FrameIndex, Media};
use videoarm_core::system::Context;

use crate::identity::VideoIdentity;
use crate::store::Task;

/// The only true way from a finding's frame numbers to its times. `None` where the video that the
/// task knows by `name` is not at hand: the finding then goes without times.
pub fn frame_index(ctx: &Context, task: &Task, name: &str) -> Option<FrameIndex> {
    const PATIENCE_SECONDS: f64 = 10.0;
    // What is wrong with the file was said when it was first read.
    let ctx = ctx.aside().with_budget(PATIENCE_SECONDS);
    let sources = task.sources_of(name);
    let files: BTreeSet<_> = sources.filter_map(VideoIdentity::file_at_hand).collect();
    files
        .iter()
        .find_map(|file| Media::open(&ctx, file).ok()?.index)
}
