//! The small picture that the detector sees, and the way back to display pixels.

use super::mark::Mark;
use super::tile;
use crate::frames::decode::{Pixels, Render};
use crate::geometry::Rect;
use crate::media::probe::VideoStream;

/// Every third pixel of every third row still meets the strokes of small type.
const PIXELS_PER_SAMPLE: usize = 9;
const MIN_SAMPLES: usize = 512 * 288;
const MAX_SAMPLES: usize = 960 * 540;
/// Across and down, in samples. It takes in what fell between them, and looks better as a crop.
const BOX_MARGIN: (usize, usize) = (4, 3);

#[derive(Clone, Copy)]
pub struct Sampler {
    pub size: Rect,
    display: Rect,
}

impl Sampler {
    pub fn of(video: &VideoStream) -> Self {
        let (width, height) = video.display_size();
        let display = Rect::of_size(width as usize, height as usize);
        Self {
            size: sample_size(display),
            display,
        }
    }

    pub fn render(self) -> Render {
        Render {
            crop: None,
            width: self.size.width as u32,
            height: self.size.height as u32,
            pixels: Pixels::Luma,
        }
    }

    /// The mark with its area in display pixels.
    pub fn on_display(self, mark: Mark) -> Mark {
        let area = mark.area.grown(BOX_MARGIN.0, BOX_MARGIN.1);
        Mark {
            area: (area.intersection(self.size)).rescaled(self.size, self.display),
            pointer: (mark.pointer)
                .map(|at| Rect::at(at).rescaled(self.size, self.display).centre()),
            ..mark
        }
    }
}

/// The size at which to point-sample a picture. Averaging would wash out thin text.
pub fn sample_size(display: Rect) -> Rect {
    let wanted = (display.area() / PIXELS_PER_SAMPLE).clamp(MIN_SAMPLES, MAX_SAMPLES);
    let scale = (wanted as f64 / display.area() as f64).sqrt().min(1.0);
    let side = |pixels: usize| {
        let cells = (pixels as f64 * scale / tile::SIDE as f64).round() as usize;
        cells.max(1) * tile::SIDE
    };
    Rect::of_size(side(display.width), side(display.height))
}
