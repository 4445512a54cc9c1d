//! Tells what a program drew from what a camera saw. Only the first makes a local change:
//! otherwise every gesture in a film, and every nod of a presenter, would be one.

use super::blob::{Blob, cells_in};
use super::cells::{Cell, CellGrid};
use super::tile::Texture;

/// A group of cells that changed.
pub struct Changed<'a> {
    grid: &'a CellGrid,
    cells: &'a [usize],
    blob: &'a Blob,
    /// A cell's texture before and after.
    textures: fn(&CellGrid, usize) -> [Texture; 2],
}

/// What the newest picture is about to change.
pub fn moving<'a>(grid: &'a CellGrid, cells: &'a [usize], blob: &'a Blob) -> Changed<'a> {
    Changed {
        grid,
        cells,
        blob,
        textures: |grid, i| [grid.cells[i].texture, grid.moves[i].texture],
    }
}

/// What has changed since the last report.
pub fn unreported<'a>(grid: &'a CellGrid, cells: &'a [usize], blob: &'a Blob) -> Changed<'a> {
    Changed {
        textures: |grid, i| [grid.cells[i].reported_texture, grid.cells[i].texture],
        ..moving(grid, cells, blob)
    }
}

impl Changed<'_> {
    /// Lettering anywhere, or sharp shapes on a plain ground.
    pub fn is_drawn(&self) -> bool {
        let strokes = self.share(|pair| pair.contains(&Texture::Strokes));
        let (area, cells) = (self.blob.area, self.cells.len());
        let is_line_or_page = cells >= 10 && area.width >= 4 * area.height || cells >= 150;
        if strokes >= 0.5 && is_line_or_page {
            return true;
        }
        let sharp = self.share(|pair| pair.iter().any(|texture| texture.is_sharp()));
        let recoloured = self.share(|pair| pair == [Texture::Flat; 2]);
        sharp >= 0.2 && sharp + recoloured >= 0.5 && self.is_on_plain_ground()
    }

    /// A panel or a photograph that was put in one frame where all was still.
    pub fn is_pasted(&self, seconds: f64) -> bool {
        let is_active = |cell: &Cell| cell.is_active(seconds);
        // Nothing is known to have been still in the first frames.
        self.grid.pictures_seen > 3
            && (self.blob.is_solid() || self.blob.is_notable() && self.has_letters())
            && self.grid.share(self.cells, is_active) < 0.15
            && self.grid.share(&self.surroundings(), is_active) < 0.15
    }

    /// Part of something compact that never rests, such as a large spinner or a clock.
    pub fn is_spinning(&self, seconds: f64) -> bool {
        const MAX_CELLS: usize = 64;
        !self.blob.is_line() && self.blob.bounds.area() <= MAX_CELLS && {
            let near = Vec::from_iter(cells_in(self.blob.bounds.grown(2, 0), self.grid.size));
            self.grid.share(&near, |cell| cell.is_animated(seconds)) >= 0.2
        }
    }

    /// A film has its bare walls and skies too, so there the ground must be plainer.
    pub fn is_on_plain_ground(&self) -> bool {
        let around = self.surroundings();
        let share_of = |texture| self.grid.share(&around, |cell| cell.texture == texture);
        let flat = share_of(Texture::Flat);
        around.is_empty()
            || flat >= 0.75
            || flat >= 0.25
                && share_of(Texture::Soft) <= 0.36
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
