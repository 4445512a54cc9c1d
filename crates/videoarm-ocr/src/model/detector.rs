//! Finds lines with PP-OCR's detector, which marks a narrow core of each (differentiable
//! binarization). Its cost goes by pixels, so each region is scaled to suit its smallest type.

use std::path::Path;

use anyhow::{Result, ensure};
use image::GrayImage;
use itertools::Itertools;
use videoarm_geometry::Rect;
use videoarm_geometry::regions::{regions, runs};
use videoarm_onnx::{PictureGraph, Precision, map_in_parallel};

use crate::boxes::are_level;
use crate::pixels::{self, bounds, normalized, rows};

/// Both sides of the graph's input are multiples of this.
const SIDE_STEP: usize = 32;
/// A larger picture is cut into bands, which bounds the graph's memory.
const MAX_BAND_PIXELS: usize = 400_000;
/// Each band is seen with this many rows of its neighbours.
const BAND_OVERLAP: usize = 16;
/// The probability from which a pixel is in a core, and the least mean of a core's pixels.
const MIN_CORE_PIXEL: f32 = 0.3;
const MIN_CORE_MEAN: f32 = 0.5;
/// A line reaches this far past its core, in units of the core's area over half its perimeter.
const CORE_GROWTH: f64 = 0.4;
/// Small letters are scaled to this height.
const LETTER_PIXELS: f64 = 7.0;
/// Where no type can be measured, as over footage, the frame is scaled to this many pixels.
const USUAL_FRAME_PIXELS: f64 = 960.0 * 540.0;
/// A region that small is not shrunk for want of a measure.
const CHEAP_PIXELS: f64 = 160.0 * 96.0;
/// A region is enlarged up to twice, but not past this many pixels.
const MAX_ENLARGED_PIXELS: f64 = 1920.0 * 1080.0;

/// The width of the columns in which type is measured.
const TYPE_COLUMN: usize = 48;
/// The box of one line is at most this many times as high as its small letters.
const MAX_LINE_LETTERS: usize = 3;

pub(super) struct Detector(PictureGraph);

/// A part of the picture, and the size at which the graph sees it.
struct View {
    area: Rect,
    size: Rect,
}

impl Detector {
    pub(super) fn load(path: &Path) -> Result<Self> {
        let detector = Self(PictureGraph::load(path, Precision::Fast)?);
        detector.probabilities(&GrayImage::new(SIDE_STEP as u32, SIDE_STEP as u32))?;
        Ok(detector)
    }

    pub(super) fn find(&self, picture: &GrayImage, regions: &[Rect]) -> Result<Vec<Rect>> {
        let found = map_in_parallel(regions, |&region| {
            let runs = type_runs(picture, region);
            let heights = runs.iter().map(|run| run.height).sorted();
            let scale = heights
                .into_iter()
                .nth(runs.len() / 8)
                .map(|height| LETTER_PIXELS / height as f64);
            let mut lines = self.lines(picture, View::of(picture, region, scale))?;
            // Among crowded lines it can drop whole ones, which it finds when it sees them larger.
            for (missed, height) in missed(&runs, &lines) {
                let area = missed
                    .grown(2 * TYPE_COLUMN, 2 * height)
                    .intersection(bounds(picture));
                let again = self.lines(
                    picture,
                    View::of(picture, area, Some(1.6 * LETTER_PIXELS / height as f64)),
                )?;
                lines.extend(again.into_iter().filter(|line| line.overlaps(missed)));
            }
            Ok(Vec::from_iter(
                lines.into_iter().flat_map(|line| by_rows(line, &runs)),
            ))
        });
        found.into_iter().flatten_ok().collect()
    }

    fn lines(&self, picture: &GrayImage, view: View) -> Result<Vec<Rect>> {
        let scaled = pixels::scaled(picture, view.area, view.size.width, view.size.height);
        let cores = cores(&self.in_bands(&scaled)?, view.size.width);
        Ok(with_halves_joined(
            cores.into_iter().map(|core| view.line_of(core, picture)),
        ))
    }

    fn in_bands(&self, picture: &GrayImage) -> Result<Vec<f32>> {
        let whole = bounds(picture);
        let count = whole.area().div_ceil(MAX_BAND_PIXELS);
        let height = whole.height.div_ceil(count).next_multiple_of(SIDE_STEP);
        let tops = Vec::from_iter((0..whole.height).step_by(height));
        let bands = map_in_parallel(&tops, |&top| {
            let own = Rect::new(whole.columns(), top..top + height).intersection(whole);
            let seen = (own.height + 2 * BAND_OVERLAP).min(whole.height);
            let first = top.saturating_sub(BAND_OVERLAP).min(whole.height - seen);
            let band = pixels::cut(picture, Rect::new(whole.columns(), first..first + seen));
            let all = self.probabilities(&band)?;
            Ok(all[(top - first) * whole.width..][..own.area()].to_vec())
        });
        Ok(bands.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    fn probabilities(&self, picture: &GrayImage) -> Result<Vec<f32>> {
        let (_, values) = (self.0).run::<4>(picture.width() as usize, &normalized(picture))?;
        ensure!(
            values.len() == picture.len(),
            "the detector does not give a value for each pixel"
        );
        Ok(values)
    }
}

impl View {
    fn of(picture: &GrayImage, region: Rect, scale: Option<f64>) -> Self {
        let whole = bounds(picture);
        let to_pixels = |pixels: f64| (pixels / whole.area() as f64).sqrt();
        let usual = to_pixels(USUAL_FRAME_PIXELS).min(1.0);
        let cheap = (CHEAP_PIXELS / region.area() as f64).sqrt().min(1.0);
        let most = (MAX_ENLARGED_PIXELS / region.area() as f64)
            .sqrt()
            .clamp(1.0, 2.0);
        let scale = scale
            .unwrap_or(usual.max(cheap))
            .clamp(usual * 2.0 / 3.0, most);
        // The region grows to fill whole steps, so that letters keep their shape.
        let side = |start: usize, length: usize, limit: usize| {
            let scaled = ((length as f64 * scale).ceil() as usize).next_multiple_of(SIDE_STEP);
            let grown = ((scaled as f64 / scale) as usize).clamp(length, limit);
            let start = start
                .saturating_sub((grown - length) / 2)
                .min(limit - grown);
            (start..start + grown, scaled)
        };
        let (columns, width) = side(region.x, region.width, whole.width);
        let (rows, height) = side(region.y, region.height, whole.height);
        Self {
            area: Rect::new(columns, rows),
            size: Rect::of_size(width, height),
        }
    }

    fn line_of(&self, core: Rect, picture: &GrayImage) -> Rect {
        let reach = CORE_GROWTH * core.area() as f64 / (core.width + core.height) as f64;
        let side = |start: usize, length: usize, origin: usize, scale: f64| {
            let place = |at: f64| (origin as f64 + at * scale).round() as usize;
            let first = place(start as f64 - reach);
            first..place((start + length) as f64 + reach).max(first + 1)
        };
        let across = self.area.width as f64 / self.size.width as f64;
        let down = self.area.height as f64 / self.size.height as f64;
        let columns = side(core.x, core.width, self.area.x, across);
        Rect::new(columns, side(core.y, core.height, self.area.y, down))
            .intersection(bounds(picture))
    }
}

/// Where a region has type on a plain ground. Each place is about as high as its small letters.
///
/// In a narrow column of the picture, a line of type is a run of rows that cross several strokes,
/// with a plain row close above and below it.
fn type_runs(picture: &GrayImage, region: Rect) -> Vec<Rect> {
    const MIN_EDGE: u8 = 24;
    const MIN_EDGES: usize = 6;
    const MIN_HEIGHT: usize = 4;
    let mut found = Vec::new();
    for left in region.columns().step_by(TYPE_COLUMN) {
        let column = Rect::new(left..left + TYPE_COLUMN, region.rows()).intersection(region);
        let edges = |row: &[u8]| {
            let pairs = row.iter().zip(row.iter().skip(2));
            pairs.filter(|(a, b)| a.abs_diff(**b) >= MIN_EDGE).count()
        };
        let (counts, mut top) = (Vec::from_iter(rows(picture, column).map(edges)), 0);
        for run in counts.chunk_by(|a, b| (*a >= MIN_EDGES) == (*b >= MIN_EDGES)) {
            let bottom = top + run.len();
            let is_plain = |y: usize| {
                y < column.height
                    && pixels::contrast([pixels::row(picture, column.y + y, column.columns())])
                        < MIN_EDGE
            };
            if run[0] >= MIN_EDGES
                && run.len() >= MIN_HEIGHT
                && (top.saturating_sub(run.len() / 2)..top).any(is_plain)
                && (bottom..bottom + run.len() / 2).any(is_plain)
            {
                found.push(Rect::new(
                    column.columns(),
                    column.y + top..column.y + bottom,
                ));
            }
            top = bottom;
        }
    }
    found
}

/// The groups of `runs` that no line holds and that are wider than an icon, each with the height
/// of its letters.
fn missed(runs: &[Rect], lines: &[Rect]) -> Vec<(Rect, usize)> {
    let mut groups: Vec<(Rect, usize)> = Vec::new();
    for &run in runs.iter().filter(|&&run| {
        !lines
            .iter()
            .any(|line| line.overlaps(run) && are_level(*line, run))
    }) {
        match groups
            .iter_mut()
            .find(|(group, _)| group.grown(1, run.height).overlaps(run))
        {
            Some((group, height)) => {
                (*group, *height) = (group.union(run), run.height.min(*height))
            }
            None => groups.push((run, run.height)),
        }
    }
    groups.retain(|(group, height)| group.width > TYPE_COLUMN.max(5 * height));
    groups
}

/// Large type on the seam of two bands gets a core in each. Their boxes overlap, as those of two
/// lines hardly do.
fn with_halves_joined(boxes: impl Iterator<Item = Rect>) -> Vec<Rect> {
    let mut lines: Vec<Rect> = Vec::new();
    for one in boxes {
        let is_half = |other: &&mut Rect| {
            let (shared, both) = (other.intersection(one), other.union(one));
            3 * shared.height > other.height.max(one.height)
                && both.width - shared.width < one.height / 2
        };
        match lines.iter_mut().find(is_half) {
            Some(other) => *other = other.union(one),
            None => lines.push(one),
        }
    }
    lines
}

/// A pointer or an icon that touches a line draws its box over the next row. Gives the rows of type
/// in a box that is too high for them, and otherwise the box.
fn by_rows(line: Rect, runs: &[Rect]) -> Vec<Rect> {
    let is_inside = |run: &&Rect| 2 * line.intersection(**run).area() > run.area();
    let mut rows: Vec<Vec<Rect>> = Vec::new();
    for &run in runs.iter().filter(is_inside) {
        match rows.iter_mut().find(|row| are_level(row[0], run)) {
            Some(row) => row.push(run),
            None => rows.push(vec![run]),
        }
    }
    // A slanted line has no row that runs through most of it.
    rows.retain(|row| row.len() > 1 && 2 * row.len() * TYPE_COLUMN >= line.width);
    let boxed = |row: &Vec<Rect>| {
        let top = pixels::median(row.iter().map(|run| run.y))?;
        let letters = pixels::median(row.iter().map(|run| run.height))?;
        (line.height > MAX_LINE_LETTERS * letters).then(|| {
            Rect::new(line.columns(), top..top + letters)
                .grown(0, letters * 2 / 5)
                .intersection(line)
        })
    };
    let boxes: Option<Vec<Rect>> = rows.iter().map(boxed).collect();
    boxes.filter(|all| !all.is_empty()).unwrap_or(vec![line])
}

fn cores(probabilities: &[f32], width: usize) -> Vec<Rect> {
    let points = probabilities
        .chunks_exact(width)
        .enumerate()
        .flat_map(|(y, row)| {
            row.iter()
                .positions(|&one| one > MIN_CORE_PIXEL)
                .map(move |x| (x, y))
        });
    let (runs, mut cores) = (runs(points, 0), Vec::<(Rect, f32, usize)>::new());
    for (&run, core) in runs.iter().zip(regions(&runs, 0)) {
        let sum: f32 = probabilities[run.y * width..][run.columns()].iter().sum();
        match cores.get_mut(core) {
            Some(core) => *core = (core.0.union(run), core.1 + sum, core.2 + run.width),
            None => cores.push((run, sum, run.width)),
        }
    }
    cores.retain(|&(area, sum, count)| {
        sum >= MIN_CORE_MEAN * count as f32 && area.width.min(area.height) > 1
    });
    cores.into_iter().map(|(area, ..)| area).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_halves_of_large_type_are_one_box_and_two_rows_are_not() {
        let boxes = [303..375, 348..417, 410..480].map(|rows| Rect::new(850..1170, rows));
        let whole = Rect::new(850..1170, 303..417);
        assert_eq!(with_halves_joined(boxes.into_iter()), [whole, boxes[2]]);
    }

    #[test]
    fn a_box_that_a_pointer_drew_over_the_next_row_is_cut_back_to_its_type() {
        let runs = |drop: usize| {
            Vec::from_iter(
                (0..4).map(|n| Rect::new(48 * n..48 * n + 48, 10 + drop * n..20 + drop * n)),
            )
        };
        let [usual, high] = [26, 50].map(|foot| Rect::new(0..190, 4..foot));
        assert_eq!(by_rows(usual, &runs(0)), [usual]);
        assert_eq!(by_rows(high, &runs(0)), [Rect::new(0..190, 6..24)]);
        assert_eq!(by_rows(high, &runs(9)), [high], "a slanted line");
    }
}
