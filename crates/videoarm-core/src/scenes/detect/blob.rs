//! Groups changed cells that lie near each other, and judges each group by its shape.

use super::tile::{Difference, SIDE};
use crate::geometry::Rect;
use crate::geometry::regions::{regions, runs};

/// Cells with this many between them still belong together: enough for the gaps between words.
const GAP: usize = 2;

/// Splits cells, numbered row by row in `grid` and given in order, into groups of neighbours.
pub fn clusters(cells: &[usize], grid: Rect) -> Vec<Vec<usize>> {
    let runs = runs(cells.iter().map(|&cell| place_of(cell, grid)), GAP);
    let mut clusters: Vec<Vec<usize>> = Vec::new();
    let mut rest = cells;
    for (run, region) in runs.iter().zip(regions(&runs, GAP)) {
        let end = run.y * grid.width + run.right();
        let (members, later) = rest.split_at(rest.iter().take_while(|&&cell| cell < end).count());
        clusters.resize_with(clusters.len().max(region + 1), Vec::new);
        clusters[region].extend(members);
        rest = later;
    }
    clusters
}

/// Column and row. Narrow division is several times as fast, and this runs for every moving cell.
fn place_of(cell: usize, grid: Rect) -> (usize, usize) {
    let row = (cell as u32 / grid.width as u32) as usize;
    (cell - row * grid.width, row)
}

/// The numbers of the cells in `part` of `grid`.
pub fn cells_in(part: Rect, grid: Rect) -> impl Iterator<Item = usize> {
    let part = part.intersection(grid);
    part.rows()
        .flat_map(move |row| part.columns().map(move |column| row * grid.width + column))
}

#[derive(Debug, Clone, Copy)]
pub struct Blob {
    /// In cells.
    pub bounds: Rect,
    /// In pixels.
    pub area: Rect,
    pub cells: usize,
    pub pixels: usize,
    /// Columns of pixels with a difference. Unlike the width, it leaves out the gap that a
    /// pointer jumped over.
    columns: usize,
    /// Cells that differ by more than any compression explains.
    strong_cells: usize,
}

impl Blob {
    pub fn of(differences: impl Iterator<Item = (usize, Difference)>, grid: Rect) -> Option<Self> {
        let mut columns = vec![0_u8; grid.width];
        let mut blob: Option<Self> = None;
        for (cell, difference) in differences.filter(|(_, difference)| difference.is_some()) {
            let (column, row) = place_of(cell, grid);
            let bounds = Rect::new(column..column + 1, row..row + 1);
            let (bits, rows) = (difference.columns(), difference.rows());
            let (left, top) = (bounds.x * SIDE, bounds.y * SIDE);
            let area = Rect::new(
                left + bits.trailing_zeros() as usize..left + SIDE - bits.leading_zeros() as usize,
                top + rows.start..top + rows.end,
            );
            columns[bounds.x] |= bits;
            let blob = blob.get_or_insert(Self {
                bounds,
                area,
                cells: 0,
                pixels: 0,
                columns: 0,
                strong_cells: 0,
            });
            blob.bounds = blob.bounds.union(bounds);
            blob.area = blob.area.union(area);
            blob.cells += 1;
            blob.pixels += difference.pixels.count_ones() as usize;
            blob.strong_cells += usize::from(difference.peak >= 48);
        }
        let columns = columns.iter().map(|bits| bits.count_ones() as usize).sum();
        blob.map(|blob| Self { columns, ..blob })
    }

    /// At least a word or a panel. A pointer, a caret, a spinner and one typed letter are not.
    pub fn is_large(&self) -> bool {
        let is_panel = self.columns >= 26 && self.cells >= 6;
        (self.is_line() || is_panel) && self.pixels >= 12
    }

    pub fn is_line(&self) -> bool {
        self.columns >= 9 && self.columns * 5 >= self.area.height * 9
    }

    /// Large, and more than compression or a redrawn rule explains.
    pub fn is_notable(&self) -> bool {
        let is_clear = self.strong_cells * 2 >= self.cells || self.pixels >= self.cells * 16;
        self.is_large() && is_clear && self.area.height >= 2
    }

    /// Could be a letter or a tick: clear, and not the plain bar of a caret.
    pub fn is_glyph(&self) -> bool {
        let is_bar = self.columns < 2 || self.pixels * 5 >= self.area.area() * 4;
        !is_bar && self.pixels >= 4 && self.strong_cells * 2 >= self.cells
    }

    /// Most of its rectangle differs, as when a picture replaces another.
    pub fn is_solid(&self) -> bool {
        self.cells >= 24 && self.pixels * 2 >= self.area.area()
    }

    /// From 0 to 1, rising slowly with size so that a line of text counts beside a dialog.
    pub fn strength(&self) -> f64 {
        ((self.cells as f64).log10() / 3.0).min(1.0)
    }
}
