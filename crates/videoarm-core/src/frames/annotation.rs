//! What sets one cell apart: since when it has looked so, where it changed, and a crop of its own.

use std::collections::BTreeMap;

use image::RgbImage;

use super::label;
use crate::media::time::whole_clock;
use videoarm_geometry::{Point, Rect};

const BOX_COLOUR: [u8; 3] = [255, 0, 200];
const RING_COLOUR: [u8; 3] = [255, 120, 0];
/// The width of outlines, in the cell's pixels.
const LINE_WIDTH: usize = 2;
/// The radius of the ring around the pointer, in the cell's pixels.
const RING_RADIUS: usize = 14;

/// What to add to one frame's cell. Coordinates are in display pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Annotation {
    /// When the content of the frame first appeared, in seconds.
    pub(crate) since: Option<f64>,
    /// The changed area, which gets an outline.
    pub(crate) area: Option<Rect>,
    /// The pointer's position, which gets a ring.
    pub(crate) pointer: Option<Point>,
    /// Shown in place of the grid's crop, whose shape it must have.
    pub(crate) crop: Option<Rect>,
}

/// The annotations of some frames, by frame number.
pub(crate) type Annotations = BTreeMap<u64, Annotation>;

impl Annotation {
    pub(super) fn label(&self, frame: u64, seconds: f64) -> [String; 2] {
        let [number, time] = label::words(frame, seconds);
        match self.since {
            Some(since) => [number, format!("{time} from {}", whole_clock(since))],
            None => [number, time],
        }
    }

    /// Draws on `cell`, which shows the part `shown` of the display.
    pub(super) fn draw(&self, cell: &mut RgbImage, shown: Rect) {
        let size = Rect::of_size(cell.width() as usize, cell.height() as usize);
        let in_cell = |area: Rect| {
            let mut area = area.intersection(shown);
            (area.area() > 0).then(|| {
                (area.x, area.y) = (area.x - shown.x, area.y - shown.y);
                area.rescaled(shown, size)
            })
        };
        let mut paint = |part: Rect, colour, is_painted: &dyn Fn(usize, usize) -> bool| {
            let part = part.intersection(size);
            let points = part
                .rows()
                .flat_map(|y| part.columns().map(move |x| (x, y)));
            for (x, y) in points.filter(|&(x, y)| is_painted(x, y)) {
                cell.put_pixel(x as u32, y as u32, image::Rgb(colour));
            }
        };
        if let Some(area) = self.area.and_then(in_cell) {
            let outer = area.grown(LINE_WIDTH, LINE_WIDTH).intersection(size);
            let is_rim = |x: usize, y: usize| {
                let inside = [
                    x - outer.x,
                    outer.right() - 1 - x,
                    y - outer.y,
                    outer.bottom() - 1 - y,
                ];
                inside.into_iter().any(|distance| distance < LINE_WIDTH)
            };
            paint(outer, BOX_COLOUR, &is_rim);
        }
        if let Some(centre) = self.pointer.map(Rect::at).and_then(in_cell) {
            let reach = RING_RADIUS + LINE_WIDTH;
            let is_ring = |x: usize, y: usize| {
                let square = x.abs_diff(centre.x).pow(2) + y.abs_diff(centre.y).pow(2);
                (RING_RADIUS.pow(2)..=reach.pow(2)).contains(&square)
            };
            paint(centre.grown(reach, reach), RING_COLOUR, &is_ring);
        }
    }
}
