//! Knows for each 8×8 cell of the picture when it last changed, and whether it holds unread ink.

use std::ops::Range;

use image::GrayImage;
use videoarm_geometry::Rect;
use videoarm_geometry::regions::{cells_in, clusters, position_of, runs};

use crate::pixels::{self, bounds, row};

const SIDE: usize = 8;
/// A row of a cell has ink from this contrast on.
const MIN_INK: u8 = 20;
/// A pixel has changed if it differs by this much, and by a third of the cell's contrast.
const MIN_CHANGE: u8 = 20;
/// Cells with up to this many between them hold one line.
const WORD_GAP_CELLS: usize = 3;
/// What shows this long is read however small it is. A caret blinks more slowly.
const LASTING_SECONDS: f64 = 0.45;
/// What shows this long is read if it is wider than a pointer. Anything briefer is in motion.
pub(super) const SETTLED_SECONDS: f64 = 0.15;
/// What keeps moving is read this often.
pub(super) const MOVING_SECONDS: f64 = 0.4;
/// Each examination that finds no text in a cell doubles its rest, up to this many times.
const MAX_DOUBLINGS: u8 = 3;
/// This many resting cells are footage, such as a presenter, and no spinner or pointer.
const MIN_FOOTAGE_CELLS: usize = 256;
/// Where text has been, as in subtitles, more is expected for this long.
const EXPECTANT_SECONDS: f64 = 10.0;

#[derive(Clone, Copy, Default)]
struct Cell {
    /// A bit for each row that has ink, and for each that belongs to a known line.
    ink: u8,
    covered: u8,
    contrast: u8,
    /// It has changed since it was last examined.
    is_new: bool,
    /// The picture before its last change had settled.
    was_settled: bool,
    fruitless: u8,
    /// The number of the frame in which it last changed, among those pushed.
    since: usize,
    rests_until: f64,
    expects_text_until: f64,
}

impl Cell {
    fn unread_rows(&self) -> u8 {
        if self.is_new {
            self.ink & !self.covered
        } else {
            0
        }
    }
}

/// The cells whose unread ink a change is about to erase, by the reason to read it first.
#[derive(Default)]
pub(super) struct Due {
    pub(super) settled: Vec<usize>,
    /// It came only just now.
    pub(super) moving: Vec<usize>,
    /// Of that, each patch that came out of stillness: a flash, or the start of a movement.
    pub(super) sudden: Vec<Vec<usize>>,
}

pub(super) struct Cells {
    grid: Rect,
    cells: Vec<Cell>,
    /// Each cell's pixels as of its last change, so that a slow fade adds up to one.
    reference: GrayImage,
}

impl Cells {
    pub(super) fn new(reference: GrayImage) -> Self {
        let whole = bounds(&reference);
        let grid = Rect::of_size(whole.width.div_ceil(SIDE), whole.height.div_ceil(SIDE));
        Self {
            grid,
            cells: vec![Cell::default(); grid.area()],
            reference,
        }
    }

    pub(super) fn all(&self) -> Vec<usize> {
        (0..self.cells.len()).collect()
    }

    /// The bytes of each row of cells in a picture.
    pub(super) fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (length, step) = (self.reference.len(), SIDE * self.reference.width() as usize);
        (0..length)
            .step_by(step)
            .map(move |start| start..length.min(start + step))
    }

    /// The cells that have changed in some `bands` of a picture, in order.
    pub(super) fn changed(&self, picture: &[u8], bands: &[Range<usize>]) -> Vec<usize> {
        let width = self.reference.width() as usize;
        let (mut changed, mut differences) = (Vec::new(), vec![0; self.grid.width * SIDE]);
        for bytes in bands {
            let y = bytes.start / (SIDE * width);
            let (band, reference) = (
                &picture[bytes.clone()],
                &self.reference.as_raw()[bytes.clone()],
            );
            differences.fill(0);
            for (row, reference) in band.chunks(width).zip(reference.chunks(width)) {
                for ((most, a), b) in differences.iter_mut().zip(row).zip(reference) {
                    *most = a.abs_diff(*b).max(*most);
                }
            }
            for (cell, columns) in (y * self.grid.width..).zip(differences.as_chunks::<SIDE>().0) {
                let least = MIN_CHANGE.max(self.cells[cell].contrast / 3);
                changed.extend(columns.iter().any(|&one| one >= least).then_some(cell));
            }
        }
        changed
    }

    /// `times` are those of all frames so far, including the one in which `changed` change.
    pub(super) fn due(&self, changed: &[usize], times: &[f64]) -> Due {
        let (now, mut due, mut brief) = (times[times.len() - 1], Due::default(), Vec::new());
        for &number in changed {
            let cell = &self.cells[number];
            let list = match now - times[cell.since] {
                _ if cell.unread_rows() == 0 || now < cell.rests_until => continue,
                LASTING_SECONDS.. => &mut due.settled,
                SETTLED_SECONDS.. => &mut brief,
                _ => &mut due.moving,
            };
            list.push(number);
        }
        for list in [&mut brief, &mut due.moving] {
            *list = self.wider_than_a_pointer(list);
        }
        if due.moving.iter().any(|&at| self.cells[at].was_settled) {
            // Each patch is judged alone, as a presenter or a spinner may be moving elsewhere.
            due.sudden = clusters(&due.moving, self.grid, WORD_GAP_CELLS);
            due.sudden.retain(|patch| {
                let settled = patch.iter().filter(|&&at| self.cells[at].was_settled);
                2 * settled.count() > patch.len()
            });
        }
        due.settled.append(&mut brief);
        // What arrives right beside a line would be taken into its box, and date it too late.
        let beside = changed
            .iter()
            .flat_map(|&at| [at.saturating_sub(1), at + 1]);
        due.settled.extend(beside.filter(|&at| {
            self.cells.get(at).is_some_and(|cell| {
                cell.unread_rows() != 0
                    && now >= cell.rests_until.max(times[cell.since] + LASTING_SECONDS)
            })
        }));
        due
    }

    fn wider_than_a_pointer(&self, cells: &[usize]) -> Vec<usize> {
        let least = (self.grid.width / 40).clamp(3, 8);
        let mut runs = runs(cells.iter().map(|&cell| position_of(cell, self.grid)), 1);
        runs.retain(|run| run.width >= least);
        runs.into_iter()
            .flat_map(|run| cells_in(run, self.grid))
            .collect()
    }

    /// Takes in the `changed` cells of the latest frame.
    pub(super) fn update(&mut self, changed: &[usize], picture: &GrayImage, times: &[f64]) {
        let (latest, width) = (times.len() - 1, picture.width() as usize);
        for &number in changed {
            let area = self.pixels_of(number);
            let cell = &mut self.cells[number];
            (cell.ink, cell.contrast) = (0, pixels::contrast(pixels::rows(picture, area)));
            for (bit, y) in area.rows().enumerate() {
                let levels = row(picture, y, area.columns());
                cell.ink |=
                    u8::from(cell.contrast >= MIN_INK && pixels::contrast([levels]) >= MIN_INK)
                        << bit;
                (*self.reference)[y * width..][area.columns()].copy_from_slice(levels);
            }
            cell.was_settled = latest == 0 || times[latest] - times[cell.since] >= SETTLED_SECONDS;
            (cell.is_new, cell.since) = (true, latest);
        }
    }

    /// Makes what is in `area` new as of frame number `since`, since its line has gone.
    pub(super) fn renew(&mut self, area: Rect, since: usize) {
        for number in self.under(area) {
            let cell = &mut self.cells[number];
            (cell.is_new, cell.since) = (true, since.max(cell.since));
        }
    }

    /// Sets which ink belongs to known lines.
    pub(super) fn cover(&mut self, lines: impl Iterator<Item = Rect>) {
        self.cells.iter_mut().for_each(|cell| cell.covered = 0);
        for line in lines.map(|line| line.grown(0, 1 + line.height / 10)) {
            for number in self.under(line) {
                self.cells[number].covered |= self.rows_of(number, line);
            }
        }
    }

    pub(super) fn unread(&self) -> Vec<usize> {
        self.unread_among(0..self.cells.len())
    }

    /// The cells of unread ink that hang together with any of `due`. Footage rests as a whole, as
    /// its outline would otherwise wake it all the time.
    pub(super) fn unread_around(&self, due: &[usize], now: f64) -> Vec<usize> {
        let mut is_due = vec![false; self.cells.len()];
        due.iter().for_each(|&cell| is_due[cell] = true);
        let mut clusters = clusters(&self.unread(), self.grid, WORD_GAP_CELLS);
        clusters.retain(|cells| {
            let resting = cells.iter().filter(|&&at| now < self.cells[at].rests_until);
            let rests = resting.count() >= MIN_FOOTAGE_CELLS.max(cells.len() / 2);
            let wakes_it = |at: usize| !rests || now < self.cells[at].expects_text_until;
            cells.iter().any(|&at| is_due[at] && wakes_it(at))
        });
        let mut cells = clusters.concat();
        cells.sort_unstable();
        cells
    }

    pub(super) fn unread_among(&self, cells: impl IntoIterator<Item = usize>) -> Vec<usize> {
        (cells
            .into_iter()
            .filter(|&cell| self.cells[cell].unread_rows() != 0))
        .collect()
    }

    /// Rectangles that hold `cells` with a margin. Near ones are merged, as each costs a run of
    /// the detector.
    pub(super) fn regions(&self, cells: &[usize]) -> Vec<Rect> {
        const RUN_PIXELS: usize = 20_000;
        let mut regions: Vec<Rect> = Vec::new();
        for cluster in clusters(cells, self.grid, WORD_GAP_CELLS) {
            let areas = cluster
                .iter()
                .map(|&cell| self.pixels_of(cell).grown(2 * SIDE, SIDE));
            let Some(mut region) = areas.reduce(Rect::union) else {
                continue;
            };
            while let Some(place) = (regions.iter()).position(|other| {
                other.overlaps(region)
                    || other.union(region).area() <= other.area() + region.area() + RUN_PIXELS
            }) {
                region = region.union(regions.swap_remove(place));
            }
            regions.push(region.intersection(bounds(&self.reference)));
        }
        regions
    }

    /// Whether the middle rows of `area` have unread ink in any of `cells`, which must increase.
    pub(super) fn has_unread(&self, area: Rect, cells: &[usize]) -> bool {
        let middle = Rect::new(
            area.columns(),
            area.y + area.height / 4..area.bottom() - area.height / 4,
        );
        self.under(middle).any(|number| {
            self.cells[number].unread_rows() & self.rows_of(number, middle) != 0
                && cells.binary_search(&number).is_ok()
        })
    }

    /// Notes that `cells` have been examined, and lets those rest that turned out to hold no text.
    pub(super) fn examined(&mut self, cells: &[usize], text: impl Iterator<Item = Rect>, now: f64) {
        let mut has_text = vec![false; self.cells.len()];
        (text.flat_map(|area| self.under(area))).for_each(|cell| has_text[cell] = true);
        for &number in cells {
            let cell = &mut self.cells[number];
            let is_in_vain_again = now < cell.rests_until + 2.0 * LASTING_SECONDS;
            cell.fruitless = match (has_text[number], is_in_vain_again) {
                (true, _) => 0,
                (false, true) => (cell.fruitless + 1).min(MAX_DOUBLINGS),
                (false, false) => 1,
            };
            let rest = f64::from((1 << cell.fruitless) & !1) * MOVING_SECONDS / 2.0;
            (cell.is_new, cell.rests_until) = (false, now + rest);
            if has_text[number] {
                cell.expects_text_until = now + EXPECTANT_SECONDS;
            }
        }
    }

    /// The number of the frame since which `area` has been as it is.
    pub(super) fn since(&self, area: Rect) -> usize {
        let inset = Rect::new(
            area.columns(),
            area.y + area.height / 3..area.bottom() - area.height / 3,
        );
        (self.under(inset).map(|cell| self.cells[cell].since))
            .max()
            .unwrap_or(0)
    }

    /// The share of `cells` that have changed after frame number `frame`.
    pub(super) fn share_changed_after(&self, cells: &[usize], frame: usize) -> f64 {
        cells
            .iter()
            .filter(|&&cell| self.cells[cell].since > frame)
            .count() as f64
            / cells.len() as f64
    }

    /// Whether any cell of `area` changed in frame number `frame`, or later.
    pub(super) fn has_changed(&self, area: Rect, frame: usize) -> bool {
        self.under(area).any(|cell| self.cells[cell].since >= frame)
    }

    /// Whether the middle row of `area` meets any of `cells`, which must increase.
    pub(super) fn is_among(&self, area: Rect, cells: &[usize]) -> bool {
        let middle = Rect::new(area.columns(), area.centre().y..area.centre().y + 1);
        self.under(middle)
            .any(|cell| cells.binary_search(&cell).is_ok())
    }

    fn under(&self, area: Rect) -> impl Iterator<Item = usize> + use<> {
        let columns = area.x / SIDE..area.right().div_ceil(SIDE);
        cells_in(
            Rect::new(columns, area.y / SIDE..area.bottom().div_ceil(SIDE)),
            self.grid,
        )
    }

    fn pixels_of(&self, cell: usize) -> Rect {
        let (x, y) = position_of(cell, self.grid);
        Rect::new(x * SIDE..(x + 1) * SIDE, y * SIDE..(y + 1) * SIDE)
            .intersection(bounds(&self.reference))
    }

    /// A bit for each row of the cell that lies in `area`.
    fn rows_of(&self, cell: usize, area: Rect) -> u8 {
        let own = self.pixels_of(cell);
        let shared = own.intersection(area);
        (((1_u16 << shared.height) - 1) << (shared.y - own.y).min(SIDE)) as u8
    }
}
