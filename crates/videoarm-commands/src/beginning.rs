//! What a new task is told about its video.

use serde_json::{Value, json};
use videoarm_core::media::{Media, Meta};
use videoarm_core::system::{Context, Result};
use videoarm_core::{Source, Video};
use videoarm_task::identity::VideoIdentity;

/// The video, and the memory file's `metadata`.
///
/// A site that states the duration spares the download; the frame keys are then null.
pub(crate) fn measure(ctx: &Context, source: &Source) -> Result<(VideoIdentity, Value)> {
    if let (Source::Url(_), Some(download)) = (source, source.download(ctx)?) {
        let page = download.page(ctx)?;
        if download.cached_video().is_none() && page.duration.is_some() {
            let metadata = json!({"duration": page.duration, "fps": null, "total_frames": null, "title": page.title});
            return Ok((
                VideoIdentity::of_run(ctx, source, None, page.duration),
                metadata,
            ));
        }
    }
    let outline = Video::open(ctx, source.clone()).outline()?;
    let (meta, file) = (&outline.meta, Some(outline.path.as_path()));
    let video = VideoIdentity::of_run(ctx, source, file, Some(meta.duration));
    Ok((video, describe(ctx, source, meta, outline.has_video)?))
}

/// The memory file's `metadata` for a video that is at hand.
pub(crate) fn metadata_of(ctx: &Context, source: &Source, media: &Media) -> Result<Value> {
    describe(ctx, source, &media.meta(), media.index.is_some())
}

fn describe(ctx: &Context, source: &Source, meta: &Meta, has_video: bool) -> Result<Value> {
    let mut metadata = json!({
        "duration": meta.duration,
        "fps": meta.fps,
        "total_frames": meta.total_frames,
        "has_audio": meta.has_audio,
        "has_video": has_video,
    });
    if let Some(download) = source.download(ctx)? {
        metadata["title"] = download.page(ctx)?.title.into();
    }
    Ok(metadata)
}
