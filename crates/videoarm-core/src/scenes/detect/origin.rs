//! Tells what a program drew from what a camera saw. Only the first makes a local change:
//! otherwise every gesture in a film, and every nod of a presenter, would be one.

use super::blob::Blob;
use super::cells::{Cell, CellGrid};
use super::tile::{self, Texture, Tile};
use crate::geometry::Rect;
use crate::geometry::regions::{cells_in, position_of};

/// Of the cells of a line or a page, this share has strokes.
const MIN_STROKE_SHARE: f64 = 0.5;
const MIN_LINE_CELLS: usize = 10;
const MIN_PAGE_CELLS: usize = 150;
/// Of the cells of a drawn shape, this share is sharp, and the next is sharp or flat.
const MIN_SHARP_SHARE: f64 = 0.2;
const MIN_CLEAN_SHARE: f64 = 0.5;
/// Of a presenter's cells this share is shaded, and their levels shift by at most the next.
const MIN_SHADED_SHARE: f64 = 0.5;
const MAX_MOVED_LEVELS: usize = 24;
/// On a screen, what covers more of the picture is a page that scrolls with its photographs.
const MAX_PRESENTER_SHARE: f64 = 0.35;
/// An outline has less than this share of strokes, and the next share lies beside the inside.
const MAX_OUTLINE_STROKE_SHARE: f64 = 0.2;
const MIN_RIM_SHARE: f64 = 0.8;
const MAX_JUDGED_CELLS: usize = 64;
/// Where something is pasted, less than this share of the cells has been moving.
const MAX_ACTIVE_SHARE: f64 = 0.15;
/// Beside a spinner, this share of the cells keeps moving.
const MIN_ANIMATED_SHARE: f64 = 0.2;
/// A ground is plain with this share of flat cells. On a screen the next is enough, if no more than
/// the third is soft.
const PLAIN_FLAT_SHARE: f64 = 0.75;
const SCREEN_FLAT_SHARE: f64 = 0.25;
const SCREEN_SOFT_SHARE: f64 = 0.36;

/// A group of cells that changed.
pub struct Changed<'a> {
    grid: &'a CellGrid,
    cells: &'a [usize],
    blob: &'a Blob,
    /// A cell's texture before and after.
    textures: fn(&CellGrid, usize) -> [Texture; 2],
    looks: fn(&CellGrid, usize) -> [&Tile; 2],
}

/// What the newest picture is about to change.
pub fn moving<'a>(grid: &'a CellGrid, cells: &'a [usize], blob: &'a Blob) -> Changed<'a> {
    Changed {
        grid,
        cells,
        blob,
        textures: |grid, i| [grid.cells[i].texture, grid.moves[i].texture],
        looks: CellGrid::moving_looks,
    }
}

/// What has changed since the last report.
pub fn unreported<'a>(grid: &'a CellGrid, cells: &'a [usize], blob: &'a Blob) -> Changed<'a> {
    Changed {
        textures: |grid, i| [grid.cells[i].reported_texture, grid.cells[i].texture],
        looks: |grid, i| grid.cells[i].unreported_looks(),
        ..moving(grid, cells, blob)
    }
}

impl Changed<'_> {
    /// Lettering anywhere, or sharp shapes on a plain ground.
    pub fn is_drawn(&self) -> bool {
        let strokes = self.share(|pair| pair.contains(&Texture::Strokes));
        let (area, cells) = (self.blob.area, self.cells.len());
        let is_lettering = strokes >= MIN_STROKE_SHARE;
        if is_lettering && cells >= MIN_LINE_CELLS && area.width >= 4 * area.height {
            return true;
        }
        let sharp = self.share(|pair| pair.iter().any(|texture| texture.is_sharp()));
        let recoloured = self.share(|pair| pair == [Texture::Flat; 2]);
        let is_shape = sharp >= MIN_SHARP_SHARE && sharp + recoloured >= MIN_CLEAN_SHARE;
        (is_lettering && cells >= MIN_PAGE_CELLS || is_shape && self.is_on_plain_ground())
            && !self.is_presenter()
            && (strokes >= MAX_OUTLINE_STROKE_SHARE || !self.is_outline())
    }

    /// Something shaded that has only moved, so that its grey levels are the same ones. Cut out
    /// over a slide, it has an outline as sharp as any that a program draws.
    fn is_presenter(&self) -> bool {
        let is_page =
            self.blob.bounds.area() as f64 >= MAX_PRESENTER_SHARE * self.grid.size.area() as f64;
        if is_page && !self.grid.is_mostly_camera_footage() {
            return false;
        }
        let cells = self.judged_cells();
        let looks = Vec::from_iter(cells.map(|&index| (self.looks)(self.grid, index)));
        let shaded = looks.iter().flatten().filter(|look| tile::is_shaded(look));
        if (shaded.count() as f64) < MIN_SHADED_SHARE * 2.0 * looks.len() as f64 {
            return false;
        }
        let [before, after] = [0, 1].map(|when| {
            let mut levels = Vec::from_iter(looks.iter().map(|pair| tile::mean(pair[when])));
            levels.sort_unstable();
            levels
        });
        let shift = before
            .iter()
            .zip(after)
            .map(|(a, b)| usize::from(a.abs_diff(b)));
        shift.sum::<usize>() <= MAX_MOVED_LEVELS * looks.len()
    }

    /// The rim of something shaded whose inside has not changed, as when a smooth shirt shifts.
    fn is_outline(&self) -> bool {
        let size = self.grid.size;
        let is_inside = |index: usize| {
            self.cells.binary_search(&index).is_err()
                && tile::is_shaded((self.looks)(self.grid, index)[1])
        };
        let is_on_rim = |&&index: &&usize| {
            let (x, y) = position_of(index, size);
            cells_in(Rect::new(x..x + 1, y..y + 1).grown(2, 1), size).any(is_inside)
        };
        let judged = self.judged_cells();
        judged.clone().filter(is_on_rim).count() as f64 >= MIN_RIM_SHARE * judged.count() as f64
    }

    /// A sample of the cells tells as much as all of them.
    fn judged_cells(&self) -> impl Iterator<Item = &usize> + Clone {
        let stride = self.cells.len().div_ceil(MAX_JUDGED_CELLS);
        self.cells.iter().step_by(stride)
    }

    /// A panel or a photograph that was put in one frame where all was still.
    pub fn is_pasted(&self, seconds: f64) -> bool {
        let is_active = |cell: &Cell| cell.is_active(seconds);
        // Nothing is known to have been still in the first frames.
        self.grid.pictures_seen > 3
            && (self.blob.is_solid() || self.blob.is_notable() && self.has_letters())
            && self.grid.share(self.cells, is_active) < MAX_ACTIVE_SHARE
            && self.grid.share(&self.surroundings(), is_active) < MAX_ACTIVE_SHARE
    }

    /// Part of something compact that never rests, such as a large spinner or a clock.
    pub fn is_spinning(&self, seconds: f64) -> bool {
        const MAX_CELLS: usize = 64;
        !self.blob.is_line() && self.blob.bounds.area() <= MAX_CELLS && {
            let near = Vec::from_iter(cells_in(self.blob.bounds.grown(2, 0), self.grid.size));
            self.grid.share(&near, |cell| cell.is_animated(seconds)) >= MIN_ANIMATED_SHARE
        }
    }

    /// A film has its bare walls and skies too, so there the ground must be plainer.
    pub fn is_on_plain_ground(&self) -> bool {
        let around = self.surroundings();
        let share_of = |texture| self.grid.share(&around, |cell| cell.texture == texture);
        let flat = share_of(Texture::Flat);
        around.is_empty()
            || flat >= PLAIN_FLAT_SHARE
            || flat >= SCREEN_FLAT_SHARE
                && share_of(Texture::Soft) <= SCREEN_SOFT_SHARE
                && !self.grid.is_mostly_camera_footage()
    }

    fn has_letters(&self) -> bool {
        let appear = self.share(|[before, after]| before != after && after == Texture::Strokes);
        appear * self.cells.len() as f64 >= 6.0
    }

    fn share(&self, test: impl Fn([Texture; 2]) -> bool) -> f64 {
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
