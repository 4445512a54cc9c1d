//! What a track implements to be given every frame.

use super::pieces::Frames;
use videoarm_geometry::Rect;

/// A watcher starts this long before its piece, to learn what is always moving.
pub(crate) const WARM_UP_SECONDS: f64 = 6.0;
/// A watcher runs this long past its piece, to see things settle.
pub(crate) const LEAD_OUT_SECONDS: f64 = 3.5;

/// Every third pixel of every third row still meets the strokes of small type.
const PIXELS_PER_SAMPLE: usize = 9;
const MIN_SAMPLES: usize = 512 * 288;
const MAX_SAMPLES: usize = 960 * 540;
/// Both sides of a picture are multiples of this, so that it divides into cells.
const SIDE_STEP: usize = 8;

/// A track that wants every frame. All those that a command wants share one decode.
pub trait FrameTrack: Sync {
    /// Names its files in the cache. It must change with anything that changes a value.
    fn key(&self) -> &'static str;

    /// A fresh watcher for `piece`. Its pictures have the size `picture`, and are point-sampled
    /// from frames of the size `display`.
    fn watch(&self, piece: &Frames, picture: Rect, display: Rect) -> Box<dyn Watcher>;
}

/// Sees the frames of one piece in order, with a few seconds before and after it.
pub trait Watcher {
    /// Takes the next frame, the time at which it appears, and its picture in planar YUV 4:2:0.
    fn push(&mut self, frame: u64, seconds: f64, picture: &[u8]);

    /// A list of what belongs to the piece itself, which the driver caches.
    fn finish(self: Box<Self>) -> serde_json::Value;
}

/// The size at which watchers see a frame. It is point-sampled, as averaging washes out thin text.
pub(crate) fn picture_size(display: Rect) -> Rect {
    shrunk(display, MIN_SAMPLES)
}

/// A third of `display` each way, in whole cells, but no less than `min_pixels` where it has that
/// many. Cached marks and signatures depend on it.
pub(crate) fn shrunk(display: Rect, min_pixels: usize) -> Rect {
    let wanted = (display.area() / PIXELS_PER_SAMPLE).clamp(min_pixels, MAX_SAMPLES);
    let scale = (wanted as f64 / display.area() as f64).sqrt().min(1.0);
    let side = |pixels: usize| {
        let cells = (pixels as f64 * scale / SIDE_STEP as f64).round() as usize;
        cells.max(1) * SIDE_STEP
    };
    Rect::of_size(side(display.width), side(display.height))
}
