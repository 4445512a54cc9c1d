//! Tells what a program drew from what a camera saw. Only the first makes a local change:
//! otherwise every gesture in a film, and every nod of a presenter, would be one.

use super::blob::Blob;
use super::cells::{Cell, CellGrid};
use super::tile::{self, Texture, Tile};
use videoarm_geometry::Rect;
use videoarm_geometry::regions::{cells_in, position_of};

/// In a line or a page of text, at least this fraction of the cells has strokes.
const MIN_STROKE_FRACTION: f64 = 0.5;
const MIN_LINE_CELLS: usize = 10;
const MIN_PAGE_CELLS: usize = 150;
/// In a drawn shape, at least this fraction of the cells is sharp.
const MIN_SHARP_FRACTION: f64 = 0.2;
/// In a drawn shape, at least this fraction of the cells is sharp or flat.
const MIN_CLEAN_FRACTION: f64 = 0.5;
/// At least this fraction of a presenter's cells is shaded.
const MIN_SHADED_FRACTION: f64 = 0.5;
/// When a presenter moves, the sorted grey levels of the cells shift by at most this on average.
const MAX_MOVED_LEVELS: usize = 24;
/// On a screen, what covers more of the picture is a page that scrolls with its photographs.
const MAX_PRESENTER_FRACTION: f64 = 0.35;
/// Less than this fraction of an outline's cells has strokes.
const MAX_OUTLINE_STROKE_FRACTION: f64 = 0.2;
/// At least this fraction of an outline's cells lies beside the unchanged inside.
const MIN_RIM_FRACTION: f64 = 0.8;
const MAX_JUDGED_CELLS: usize = 64;
/// Where something is pasted, less than this fraction of the cells has been moving.
const MAX_ACTIVE_FRACTION: f64 = 0.15;
/// Beside a spinner, this fraction of the cells keeps moving.
const MIN_ANIMATED_FRACTION: f64 = 0.2;
/// A background is plain if this fraction of its cells is flat.
const PLAIN_FLAT_FRACTION: f64 = 0.75;
/// On a screen it may be crowded, if at most this fraction is a photograph.
const MAX_PHOTOGRAPH_FRACTION: f64 = 0.1;

/// A group of cells that changed.
pub(crate) struct ChangedCells<'a> {
    grid: &'a CellGrid,
    cells: &'a [usize],
    blob: &'a Blob,
    /// A cell's texture before and after.
    textures: fn(&CellGrid, usize) -> [Texture; 2],
    tiles: fn(&CellGrid, usize) -> [&Tile; 2],
}

/// What the newest picture is about to change.
pub(crate) fn moving<'a>(
    grid: &'a CellGrid,
    cells: &'a [usize],
    blob: &'a Blob,
) -> ChangedCells<'a> {
    ChangedCells {
        grid,
        cells,
        blob,
        textures: |grid, i| [grid.cells[i].texture, grid.moves[i].texture],
        tiles: CellGrid::moving_tiles,
    }
}

/// What has changed since the last report.
pub(crate) fn unreported<'a>(
    grid: &'a CellGrid,
    cells: &'a [usize],
    blob: &'a Blob,
) -> ChangedCells<'a> {
    ChangedCells {
        textures: |grid, i| [grid.cells[i].reported_texture, grid.cells[i].texture],
        tiles: |grid, i| grid.cells[i].unreported_tiles(),
        ..moving(grid, cells, blob)
    }
}

impl ChangedCells<'_> {
    /// Whether a program drew it: it is text anywhere, or sharp shapes on a plain background.
    pub(crate) fn is_drawn(&self) -> bool {
        let strokes = self.fraction(|pair| pair.contains(&Texture::Strokes));
        let (area, cells) = (self.blob.area, self.cells.len());
        let is_lettering = strokes >= MIN_STROKE_FRACTION;
        let is_long = cells >= MIN_LINE_CELLS || self.grid.is_rendered && self.blob.is_line();
        if is_lettering && is_long && area.width >= 4 * area.height {
            return true;
        }
        let sharp = self.fraction(|pair| pair.iter().any(|texture| texture.is_sharp()));
        let recoloured = self.fraction(|pair| pair == [Texture::Flat; 2]);
        let is_shape = sharp >= MIN_SHARP_FRACTION && sharp + recoloured >= MIN_CLEAN_FRACTION;
        (is_lettering && cells >= MIN_PAGE_CELLS || is_shape && self.is_on_plain_background())
            && !self.is_presenter()
            && (strokes >= MAX_OUTLINE_STROKE_FRACTION || !self.is_outline())
    }

    /// Something shaded that has only moved, so that its grey levels are the same ones. Cut out
    /// over a slide, it has an outline as sharp as any that a program draws.
    fn is_presenter(&self) -> bool {
        let is_page =
            self.blob.bounds.area() as f64 >= MAX_PRESENTER_FRACTION * self.grid.size.area() as f64;
        if is_page && !self.grid.is_mostly_camera_footage() {
            return false;
        }
        let cells = self.judged_cells();
        let tiles = Vec::from_iter(cells.map(|&index| (self.tiles)(self.grid, index)));
        let shaded = tiles.iter().flatten().filter(|one| tile::is_shaded(one));
        if (shaded.count() as f64) < MIN_SHADED_FRACTION * 2.0 * tiles.len() as f64 {
            return false;
        }
        let [before, after] = [0, 1].map(|when| {
            let mut levels = Vec::from_iter(tiles.iter().map(|pair| tile::mean(pair[when])));
            levels.sort_unstable();
            levels
        });
        let shift = before
            .iter()
            .zip(after)
            .map(|(a, b)| usize::from(a.abs_diff(b)));
        shift.sum::<usize>() <= MAX_MOVED_LEVELS * tiles.len()
    }

    /// The rim of something shaded whose inside has not changed, as when a smooth shirt shifts.
    fn is_outline(&self) -> bool {
        let size = self.grid.size;
        let is_inside = |index: usize| {
            self.cells.binary_search(&index).is_err()
                && tile::is_shaded((self.tiles)(self.grid, index)[1])
        };
        let is_on_rim = |&&index: &&usize| {
            let (x, y) = position_of(index, size);
            cells_in(Rect::new(x..x + 1, y..y + 1).grown(2, 1), size).any(is_inside)
        };
        let judged = self.judged_cells();
        judged.clone().filter(is_on_rim).count() as f64 >= MIN_RIM_FRACTION * judged.count() as f64
    }

    /// A sample of the cells tells as much as all of them.
    fn judged_cells(&self) -> impl Iterator<Item = &usize> + Clone {
        let stride = self.cells.len().div_ceil(MAX_JUDGED_CELLS);
        self.cells.iter().step_by(stride)
    }

    /// A panel or a photograph that was put in one frame where all was still.
    pub(crate) fn is_pasted(&self, seconds: f64) -> bool {
        let is_active = |cell: &Cell| cell.is_active(seconds);
        // Nothing is known to have been still in the first frames.
        self.grid.pictures_seen > 3
            && (self.blob.is_solid() || self.blob.is_notable() && self.has_letters())
            && self.grid.fraction(self.cells, is_active) < MAX_ACTIVE_FRACTION
            && self.grid.fraction(&self.surroundings(), is_active) < MAX_ACTIVE_FRACTION
    }

    /// Part of something compact that never rests, such as a large spinner or a clock.
    pub(crate) fn is_spinning(&self, seconds: f64) -> bool {
        const MAX_CELLS: usize = 64;
        !self.blob.is_line() && self.blob.bounds.area() <= MAX_CELLS && {
            let near = Vec::from_iter(cells_in(self.blob.bounds.grown(2, 0), self.grid.size));
            self.grid.fraction(&near, |cell| cell.is_animated(seconds)) >= MIN_ANIMATED_FRACTION
        }
    }

    /// Whether the surroundings are plain. Camera footage has bare walls and skies too, so there
    /// the test is stricter.
    pub(crate) fn is_on_plain_background(&self) -> bool {
        let around = self.surroundings();
        let flat = self
            .grid
            .fraction(&around, |cell| cell.texture == Texture::Flat);
        around.is_empty()
            || flat >= PLAIN_FLAT_FRACTION
            || self.grid.is_rendered
                && self.grid.fraction(&around, Cell::is_photograph) <= MAX_PHOTOGRAPH_FRACTION
    }

    fn has_letters(&self) -> bool {
        let appear = self.fraction(|[before, after]| before != after && after == Texture::Strokes);
        appear * self.cells.len() as f64 >= 6.0
    }

    fn fraction(&self, test: impl Fn([Texture; 2]) -> bool) -> f64 {
        let passing = self
            .cells
            .iter()
            .filter(|&&i| test((self.textures)(self.grid, i)));
        passing.count() as f64 / self.cells.len() as f64
    }

    fn surroundings(&self) -> Vec<usize> {
        let mut inside = vec![false; self.grid.size.area()];
        self.cells.iter().for_each(|&index| inside[index] = true);
        let near = cells_in(self.blob.bounds.grown(2, 2), self.grid.size);
        near.filter(|&index| !inside[index]).collect()
    }
}
