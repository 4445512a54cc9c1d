//! Arranges cells so that they are as large as an image's budget allows.

use super::label::Style;
use crate::message;
use crate::system::{Error, Result};
use videoarm_geometry::Rect;

/// Vision models charge for an image by the patch, and shrink one that is over these limits.
pub(crate) const PATCH_SIDE: u32 = 28;
const MAX_PATCHES: u32 = 1568;
const MAX_EDGE: u32 = 1568;
/// The gap between cells, which makes it clear that a label belongs to the picture under it.
const GAP: u32 = 4;
/// Even a tiny video gets cells this long.
const MIN_LONG_SIDE: f64 = 240.0;

/// What to arrange.
#[derive(Debug, Clone)]
pub(crate) struct LayoutRequest {
    pub(crate) cells: usize,
    /// The size of the picture or its crop, in display pixels.
    pub(crate) picture_size: (u32, u32),
    /// The most that a picture is enlarged. That adds no detail, but it helps a model to read small
    /// type in a crop.
    pub(crate) max_scale: f64,
    /// The image's longest side. It replaces the default limits on both the side and the patches.
    pub(crate) max_edge: Option<u32>,
    /// Lowers the default limit on patches.
    pub(crate) max_patches: Option<u32>,
    pub(crate) longest_label: [String; 2],
}

/// The arrangement of a grid's cells. Sizes are in pixels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    columns: u32,
    pub(crate) cell_width: u32,
    pub(crate) cell_height: u32,
    pub(crate) label: Style,
}

/// About how many tokens a vision model charges for an image of this size.
pub fn estimated_tokens((width, height): (u32, u32)) -> u32 {
    width.div_ceil(PATCH_SIDE) * height.div_ceil(PATCH_SIDE)
}

impl Layout {
    pub(crate) fn best(request: &LayoutRequest) -> Result<Self> {
        let cells = request.cells.max(1);
        let options: Vec<_> = (1..=cells as u32)
            .filter_map(|columns| largest(request, columns))
            .collect();
        let area = |layout: &Self| u64::from(layout.cell_width) * u64::from(layout.cell_height);
        let best_area = options.iter().map(area).max().unwrap_or(0);
        // Among the layouts whose cells are about as large, one with no empty cells and a compact
        // shape is easiest to read.
        let penalty = |layout: &Self| {
            let holes = (cells as u32).next_multiple_of(layout.columns) - cells as u32;
            let (width, height) = layout.image_size(cells);
            (holes, (3 * width).abs_diff(4 * height))
        };
        let near_best = options
            .into_iter()
            .filter(|layout| area(layout) * 100 >= best_area * 92);
        near_best.min_by_key(penalty).ok_or_else(|| {
            Error::usage(
                format!("{cells} labelled frames do not fit in an image of that size"),
                message!("Raise <max_edge>, or lower <per_image>."),
            )
        })
    }

    /// An image with fewer cells has fewer rows.
    pub(crate) fn image_size(&self, cells: usize) -> (u32, u32) {
        let cells = cells.max(1) as u32;
        let (pitch_x, pitch_y) = self.pitch();
        let (columns, rows) = (self.columns.min(cells), cells.div_ceil(self.columns));
        (columns * pitch_x - GAP, rows * pitch_y - GAP)
    }

    /// The label's strip, above the picture.
    pub(crate) fn label_rect(&self, cell: usize) -> Rect {
        let (pitch_x, pitch_y) = self.pitch();
        Rect {
            x: (cell as u32 % self.columns * pitch_x) as usize,
            y: (cell as u32 / self.columns * pitch_y) as usize,
            width: (pitch_x - GAP) as usize,
            height: self.label.height() as usize,
        }
    }

    pub(crate) fn picture_rect(&self, cell: usize) -> Rect {
        let label = self.label_rect(cell);
        Rect {
            x: label.x,
            y: label.bottom(),
            width: self.cell_width as usize,
            height: self.cell_height as usize,
        }
    }

    fn pitch(&self) -> (u32, u32) {
        let width = self.cell_width.max(self.label.width);
        (width + GAP, self.label.height() + self.cell_height + GAP)
    }
}

fn largest(request: &LayoutRequest, columns: u32) -> Option<Layout> {
    let (width, height) = request.picture_size;
    let long_side = f64::from(width.max(height));
    let with_long_side = |pixels: u32| {
        let scaled =
            |side: u32| ((f64::from(side) * f64::from(pixels) / long_side).round() as u32).max(1);
        Layout {
            columns,
            cell_width: scaled(width),
            cell_height: scaled(height),
            label: Style::fitting(&request.longest_label, scaled(width)),
        }
    };
    let max_edge = request.max_edge.unwrap_or(MAX_EDGE);
    let max_patches = request.max_patches.unwrap_or(MAX_PATCHES);
    let fits = |pixels: u32| {
        let size = with_long_side(pixels).image_size(request.cells);
        size.0.max(size.1) <= max_edge
            && (request.max_edge.is_some() || estimated_tokens(size) <= max_patches)
    };
    // Bisection would not work, because a label's height steps up and down with the cell's width.
    let most = ((long_side * request.max_scale).max(MIN_LONG_SIDE) as u32).min(max_edge);
    (8..=most)
        .rev()
        .find(|&pixels| fits(pixels))
        .map(with_long_side)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frames::label;
    use proptest::prelude::*;

    fn request(cells: usize, picture_size: (u32, u32)) -> LayoutRequest {
        LayoutRequest {
            cells,
            picture_size,
            max_scale: 1.0,
            max_edge: None,
            max_patches: None,
            longest_label: label::words(80_999, 2699.967),
        }
    }

    #[test]
    fn the_grid_suits_the_video_and_fills_the_budget() {
        for (size, columns) in [((1280, 720), 5), ((720, 1280), 10)] {
            let layout = Layout::best(&request(30, size)).unwrap();
            assert_eq!(layout.columns, columns);
            assert!(estimated_tokens(layout.image_size(30)) > MAX_PATCHES * 9 / 10);
        }
    }

    #[test]
    fn a_single_frame_keeps_its_own_size_where_it_fits() {
        let width = |request: &LayoutRequest| Layout::best(request).unwrap().cell_width;
        assert_eq!(width(&request(1, (1280, 720))), 1280);
        assert!(width(&request(1, (3840, 2160))) < MAX_EDGE);
        let mut large = request(1, (3840, 2160));
        large.max_edge = Some(4000);
        assert_eq!(width(&large), 3840);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn cells_stay_inside_the_budget_and_apart(cells in 1..=100usize, size in (1..5000u32, 1..5000u32)) {
            let layout = Layout::best(&request(cells, size)).unwrap();
            let (width, height) = layout.image_size(cells);
            prop_assert!(width.max(height) <= MAX_EDGE && estimated_tokens((width, height)) <= MAX_PATCHES);
            let rects: Vec<_> =
                (0..cells).flat_map(|cell| [layout.label_rect(cell), layout.picture_rect(cell)]).collect();
            for (place, a) in rects.iter().enumerate() {
                prop_assert!(a.x + a.width <= width as usize && a.y + a.height <= height as usize);
                prop_assert!(!rects[..place].iter().any(|b| a.overlaps(*b)));
            }
        }
    }
}
