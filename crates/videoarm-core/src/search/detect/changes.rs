//! Local changes: a toast, a dialog, a bullet, a line of a terminal.
//!
//! A change arrives in one of two ways. A *step* draws at least a word in one frame; steps in
//! quick succession form a burst, such as a scroll, which is reported when it settles. Anything
//! smaller or softer only adds up in its cells, and a sweep reports it if it has grown notable
//! and come to rest. Typing does; a pointer, a caret, a spinner and a face do not.

use super::blob::{Blob, cells_in, clusters};
use super::grid::{Cell, Grid, SPELL_GAP_SECONDS};
use super::origin::{moving, unreported};
use super::tile::Texture;
use super::{Mark, MarkKind, Moment};
use crate::search::Rect;

/// A burst has settled after this long without a step. Clicks of a wheel come faster.
const SETTLE_SECONDS: f64 = 0.4;
/// A burst this old is judged afresh, so that an animation cannot hold back what it touches.
const MAX_BURST_SECONDS: f64 = 3.0;
const SWEEPS_PER_SECOND: f64 = 4.0;
/// What has rested this long without growing notable is background.
const FORGET_SECONDS: f64 = 4.0;
const MOTION_MARK_SECONDS: f64 = 2.0;

struct Burst {
    /// In cells.
    bounds: Rect,
    first: Moment,
    last: Moment,
    steps: usize,
    /// What the first steps drew and later ones replaced.
    early: Vec<Mark>,
    /// Of all that was replaced, what showed most for longest, with that product.
    fullest: Option<(f64, Mark)>,
}

impl Burst {
    fn absorb(&mut self, other: Self) {
        self.bounds = self.bounds.union(other.bounds);
        if other.first.frame < self.first.frame {
            self.first = other.first;
        }
        if other.steps > self.steps {
            (self.steps, self.early, self.fullest) = (other.steps, other.early, other.fullest);
        }
    }
}

pub struct Changes {
    grid: Grid,
    bursts: Vec<Burst>,
    /// The picture that the grid shows.
    shown: Option<Moment>,
    last_motion_mark: f64,
}

impl Changes {
    pub fn new(picture: Rect) -> Self {
        Self {
            grid: Grid::new(picture),
            bursts: Vec::new(),
            shown: None,
            last_motion_mark: f64::NEG_INFINITY,
        }
    }

    pub fn thumbnail(&self) -> &[u8] {
        &self.grid.thumbnail
    }

    pub fn push(&mut self, now: Moment, picture: &[u8], marks: &mut Vec<Mark>) {
        // Time passes first: at a variable frame rate the old picture may have stood for long.
        self.wait_until(now.seconds, marks);
        let moved = self.grid.compare(picture);
        let (mut stepped, mut drawn) = (false, 0);
        for cluster in clusters(&moved, self.grid.size) {
            let grid = &self.grid;
            let differences = cluster.iter().map(|&i| (i, grid.moves[i].difference));
            let Some(blob) = Blob::of(differences, grid.size) else {
                continue;
            };
            let changed = moving(grid, &cluster, &blob);
            if !blob.is_notable() {
                let is_restless = grid.share(&cluster, |cell| cell.is_restless(now.seconds)) >= 0.5;
                drawn += usize::from(drawn < 2 && !is_restless && changed.is_drawn());
            } else if changed.is_drawn() || changed.is_pasted(now.seconds) {
                self.step(blob.bounds, now, marks);
                stepped = true;
            }
        }
        self.grid.apply(&moved, now, !stepped && drawn == 1);
        self.shown = Some(now);
    }

    /// A cut explains whatever began to differ up to this time.
    pub fn forget_until(&mut self, seconds: f64) {
        let half = self.grid.size.area() / 2;
        self.bursts
            .retain(|burst| burst.first.seconds > seconds || burst.bounds.area() < half);
        let mut cells = self.outside_bursts();
        cells.retain(|&index| self.grid.cells[index].unreported_since.seconds <= seconds);
        self.grid.accept(&cells);
    }

    pub fn finish(mut self, marks: &mut Vec<Mark>) {
        let Some(last) = self.shown else {
            return;
        };
        // What is restless or filmed at the end would have gone on moving.
        let mut moving = self.outside_bursts();
        moving.retain(|&index| {
            let cell = &self.grid.cells[index];
            cell.is_restless(last.seconds) || cell.is_active(last.seconds) && !cell.is_drawn()
        });
        self.grid.accept(&moving);
        for cell in &mut self.grid.cells {
            cell.moved_alone &= !cell.is_active(last.seconds);
        }
        self.wait_until(last.seconds + 2.0 * SPELL_GAP_SECONDS, marks);
    }

    fn wait_until(&mut self, seconds: f64, marks: &mut Vec<Mark>) {
        let Some(shown) = self.shown else {
            return;
        };
        for burst in std::mem::take(&mut self.bursts) {
            if seconds - burst.last.seconds >= SETTLE_SECONDS {
                self.settle(burst, marks);
            } else if seconds - burst.first.seconds >= MAX_BURST_SECONDS {
                self.report_resting_part(&burst, seconds, marks);
            } else {
                self.bursts.push(burst);
            }
        }
        // Sweeps follow the video's clock, so that a resumed scan sweeps at the same frames.
        if (seconds * SWEEPS_PER_SECOND).floor() > (shown.seconds * SWEEPS_PER_SECOND).floor() {
            self.sweep(seconds, marks);
            self.mark_motion(shown, marks);
        }
    }

    /// Called while the grid still shows what the step replaces.
    fn step(&mut self, bounds: Rect, now: Moment, marks: &mut Vec<Mark>) {
        let is_near = |burst: &mut Burst| burst.bounds.grown(3, 3).overlaps(bounds);
        let near = self.bursts.extract_if(.., is_near).reduce(|mut all, one| {
            all.absorb(one);
            all
        });
        let Some(mut burst) = near else {
            self.report_before_overwriting(bounds, now, marks);
            self.bursts.push(Burst {
                bounds,
                first: now,
                last: now,
                steps: 1,
                early: Vec::new(),
                fullest: None,
            });
            return;
        };
        if burst.last.frame != now.frame {
            let cells = self.grid.unreported_in(burst.bounds);
            let replaced = self.notable(&cells).filter(|b| b.bounds.overlaps(bounds));
            if let Some(blob) = replaced {
                let mark = self.mark(&cells, &blob, burst.last, burst.last);
                let weight = blob.pixels as f64 * (now.seconds - burst.last.seconds);
                if burst.fullest.is_none_or(|(most, _)| weight > most) {
                    burst.fullest = Some((weight, mark));
                }
                // A third step makes it a slide or a scroll, unless each picture stands a while.
                let stood = now.seconds - burst.last.seconds >= 0.15;
                if burst.steps == 2 && !stood {
                    burst.early.clear();
                } else if burst.steps < 3 {
                    burst.early.push(mark);
                }
            }
            burst.steps += 1;
        }
        burst.last = now;
        burst.bounds = burst.bounds.union(bounds);
        self.bursts.push(burst);
    }

    /// Typed text that is sent or scrolled away before it has rested is still a picture.
    fn report_before_overwriting(&mut self, bounds: Rect, now: Moment, marks: &mut Vec<Mark>) {
        for cluster in clusters(&self.loose_cells(now.seconds, true), self.grid.size) {
            if let Some(blob) = self.drawn_blob(&cluster)
                && blob.bounds.overlaps(bounds)
                && now.seconds - self.times_of(&cluster).0.seconds >= SETTLE_SECONDS
            {
                self.report(&cluster, &blob, marks);
            }
        }
    }

    fn settle(&mut self, burst: Burst, marks: &mut Vec<Mark>) {
        let cells = self.grid.unreported_in(burst.bounds);
        let lasting = self.notable(&cells);
        let is_small = burst.bounds.area() * 4 <= self.grid.size.area();
        let passing = if burst.steps <= 2 + usize::from(is_small) && !burst.early.is_empty() {
            burst.early
        } else {
            let fullest = burst.fullest.filter(|_| lasting.is_none());
            Vec::from_iter(fullest.map(|(_, mark)| mark))
        };
        let start = if passing.is_empty() {
            burst.first
        } else {
            burst.last
        };
        if let Some(blob) = lasting {
            marks.push(self.mark(&cells, &blob, start, burst.last));
        } else if let (Some(gone), Some(shown)) = (passing.last(), self.shown) {
            marks.push(Mark {
                kind: MarkKind::Revert,
                start: start.frame,
                settled: start.frame,
                until: shown.frame,
                ..*gone
            });
        }
        marks.extend(passing);
        self.grid.accept(&cells);
    }

    /// Ends a burst that does not settle. Where most of it has, that part is a change.
    fn report_resting_part(&mut self, burst: &Burst, seconds: f64, marks: &mut Vec<Mark>) {
        let mut cells = self.grid.unreported_in(burst.bounds);
        if self.grid.share(&cells, |cell| cell.is_active(seconds)) < 0.4 {
            cells.retain(|&index| !self.grid.cells[index].is_active(seconds));
            if let Some(blob) = self.notable(&cells) {
                self.report(&cells, &blob, marks);
            }
        }
    }

    fn sweep(&mut self, seconds: f64, marks: &mut Vec<Mark>) {
        for drawn in [true, false] {
            for cluster in clusters(&self.loose_cells(seconds, drawn), self.grid.size) {
                let rested = seconds - self.times_of(&cluster).1.seconds;
                if rested < SPELL_GAP_SECONDS {
                    continue;
                }
                let blob = match drawn {
                    true => self
                        .drawn_blob(&cluster)
                        .or_else(|| self.lone_glyph(&cluster)),
                    false => self.new_photograph(&cluster),
                };
                if let Some(blob) = blob {
                    self.report(&cluster, &blob, marks);
                } else if rested >= FORGET_SECONDS {
                    self.grid.accept(&cluster);
                }
            }
        }
    }

    fn mark_motion(&mut self, shown: Moment, marks: &mut Vec<Mark>) {
        let since = self.last_motion_mark;
        if (shown.seconds / MOTION_MARK_SECONDS).floor() <= (since / MOTION_MARK_SECONDS).floor() {
            return;
        }
        self.last_motion_mark = shown.seconds;
        let is_new_detail = |cell: &&Cell| {
            cell.unreported.is_some()
                && cell.texture == Texture::Strokes
                && cell.moved.seconds > since
        };
        if self.grid.cells.iter().filter(is_new_detail).count() >= 16 {
            marks.push(Mark {
                kind: MarkKind::Motion,
                start: shown.frame,
                settled: shown.frame,
                until: shown.frame,
                area: Rect::of_size(0, 0),
                strength: 0.0,
            });
        }
    }

    fn outside_bursts(&self) -> Vec<usize> {
        let size = self.grid.size;
        let mut in_burst = vec![false; size.area()];
        for burst in &self.bursts {
            cells_in(burst.bounds, size).for_each(|index| in_burst[index] = true);
        }
        let mut cells = self.grid.unreported_in(size);
        cells.retain(|&index| !in_burst[index]);
        cells
    }

    /// Unreported cells that no burst will report and that may come to rest.
    fn loose_cells(&self, seconds: f64, drawn: bool) -> Vec<usize> {
        let mut cells = self.outside_bursts();
        cells.retain(|&index| {
            let cell = &self.grid.cells[index];
            cell.is_drawn() == drawn && !cell.is_restless(seconds)
        });
        cells
    }

    fn notable(&self, cells: &[usize]) -> Option<Blob> {
        let any_notable = clusters(cells, self.grid.size).iter().any(|cluster| {
            let blob = self.grid.unreported_blob(cluster);
            blob.is_some_and(|blob| blob.is_notable())
        });
        self.grid.unreported_blob(cells).filter(|_| any_notable)
    }

    fn drawn_blob(&self, cluster: &[usize]) -> Option<Blob> {
        let blob = self.grid.unreported_blob(cluster);
        blob.filter(|blob| blob.is_notable() && unreported(&self.grid, cluster, blob).is_drawn())
    }

    /// One digit or one tick that changed once, while nothing else did.
    fn lone_glyph(&self, cluster: &[usize]) -> Option<Blob> {
        let blob = self.grid.unreported_blob(cluster).filter(Blob::is_glyph)?;
        let when = self.times_of(cluster).1;
        let is_calm = |cell: &Cell| match cell.moved.frame == when.frame {
            true => cell.moved_alone && cell.moves_in_spell == 1,
            false => !cell.is_active(when.seconds),
        };
        let mut around = cells_in(blob.bounds.grown(3, 3), self.grid.size);
        around
            .all(|index| is_calm(&self.grid.cells[index]))
            .then_some(blob)
    }

    /// A photograph that faded in on a slide, or the view after a camera has come to rest.
    fn new_photograph(&self, cluster: &[usize]) -> Option<Blob> {
        let blob = self.grid.unreported_blob(cluster).filter(Blob::is_solid)?;
        let was_flat = |cell: &Cell| cell.reported_texture == Texture::Flat;
        let is_on_slide = self.grid.share(cluster, was_flat) >= 0.8
            && unreported(&self.grid, cluster, &blob).is_on_plain_ground();
        let least_share = match is_on_slide {
            true => 0.03,
            false => 0.4,
        };
        (blob.cells as f64 >= least_share * self.grid.size.area() as f64).then_some(blob)
    }

    /// When the first of `cells` began to differ, and when the last one moved.
    fn times_of(&self, cells: &[usize]) -> (Moment, Moment) {
        let mut cells = cells.iter().map(|&index| &self.grid.cells[index]);
        let first = cells.next().unwrap_or(&self.grid.cells[0]);
        cells.fold((first.unreported_since, first.moved), |(a, b), cell| {
            (
                std::cmp::min_by_key(a, cell.unreported_since, |moment| moment.frame),
                std::cmp::max_by_key(b, cell.moved, |moment| moment.frame),
            )
        })
    }

    fn report(&mut self, cells: &[usize], blob: &Blob, marks: &mut Vec<Mark>) {
        let (start, settled) = self.times_of(cells);
        marks.push(self.mark(cells, blob, start, settled));
        self.grid.accept(&self.grid.unreported_in(blob.bounds));
    }

    fn mark(&self, cells: &[usize], blob: &Blob, start: Moment, settled: Moment) -> Mark {
        let kind = match self.grid.share(cells, Cell::is_back_as_before) >= 0.85 {
            true => MarkKind::Revert,
            false => MarkKind::Change,
        };
        Mark {
            kind,
            start: start.frame,
            settled: settled.frame,
            until: self.shown.unwrap_or(settled).frame,
            area: blob.area,
            strength: blob.strength(),
        }
    }
}
