//! What a new task is told about its video.

use serde_json::{Value, json};
use videoarm_core::system::{Context, Result};
use videoarm_core::{Source, Video};
use videoarm_task::identity::VideoIdentity;

/// The video, and the memory file's `metadata`.
///
/// A site that states the duration spares the download; the frame keys are then null.
pub(crate) fn measure(ctx: &Context, source: &Source) -> Result<(VideoIdentity, Value)> {
    let mut metadata = json!({"duration": null, "fps": null, "total_frames": null});
    if let Some(download) = source.download(ctx)? {
        let page = download.page(ctx)?;
        metadata["title"] = page.title.into();
        let is_remote = matches!(source, Source::Url(_)) && download.cached_video().is_none();
        if is_remote && page.duration.is_some() {
            metadata["duration"] = page.duration.into();
            return Ok((
                VideoIdentity::of_run(ctx, source, None, page.duration),
                metadata,
            ));
        }
    }
    let media = Video::open(ctx, source.clone()).media()?;
    let meta = media.meta();
    metadata["duration"] = meta.duration.into();
    metadata["fps"] = meta.fps.into();
    metadata["total_frames"] = meta.total_frames.into();
    metadata["has_audio"] = meta.has_audio.into();
    metadata["has_video"] = media.index.is_some().into();
    let video = VideoIdentity::of_run(ctx, source, Some(&media.path), Some(meta.duration));
    Ok((video, metadata))
}
