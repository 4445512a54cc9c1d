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

/// Larger frames are shrunk by a whole factor. They come from Retina screens, whose points are two
/// pixels or more.
const MAX_EXACT_PIXELS: usize = 2_400_000;
const MIN_EXACT_SIDE: usize = 16;

/// How a track gets its frames.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// About a ninth of the pixels, decoded roughly, from 6 s before its piece to 3.5 s after.
    Sampled,
    /// Every pixel, up to 2.4 million, from 1.4 s before its piece.
    Exact,
}

impl Detail {
    /// The size of a watcher's pictures, and the part of `display` that they show.
    pub(crate) fn picture(self, display: Rect) -> (Rect, Rect) {
        if self == Self::Sampled {
            return (picture_size(display), display);
        }
        let factor = display
            .area()
            .div_ceil(MAX_EXACT_PIXELS)
            .saturating_sub(1)
            .isqrt()
            + 1;
        let side = |pixels: usize| (pixels / factor / 2 * 2).max(MIN_EXACT_SIDE);
        let size = Rect::of_size(side(display.width), side(display.height));
        (
            size,
            Rect::of_size(size.width * factor, size.height * factor).intersection(display),
        )
    }

    /// The seconds for which a watcher runs before its piece, and after it.
    pub(super) fn margins(self) -> (f64, f64) {
        match self {
            Self::Sampled => (WARM_UP_SECONDS, LEAD_OUT_SECONDS),
            Self::Exact => (1.4, 0.0),
        }
    }
}

/// A track that wants every frame. All those that a command wants in one detail share a decode.
pub trait FrameTrack: Sync {
    /// Names its files in the cache. It must change with anything that changes a value.
    fn key(&self) -> &'static str;

    /// How it gets its frames.
    fn detail(&self) -> Detail {
        Detail::Sampled
    }

    /// A fresh watcher for `piece`. Its pictures have the size `picture`, and are made from frames
    /// of the size `display`.
    fn watch(&self, piece: &Frames, picture: Rect, display: Rect) -> Box<dyn Watcher>;
}

/// Sees the frames of one piece in order, with some before and after it.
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
