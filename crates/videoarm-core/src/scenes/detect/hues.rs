//! Changes of colour alone, such as a button that turns from green to an equally bright red.
//!
//! Each cell has one mean colour. A group of cells counts once it has changed quickly, come to
//! rest, and kept its brightness. Anything that moves in a film changes its brightness too.

use super::blob::clusters;
use super::mark::{Mark, MarkKind, Moment};
use super::tile::SIDE;
use crate::geometry::Rect;
use crate::geometry::regions::{cells_in, position_of};

/// In levels of blue or red difference: what compression does not explain, and what is plain to see.
const MIN_MOVE: u8 = 7;
const MIN_CHANGE: u8 = 16;
/// A cell whose brightness changed by more than this is not for this watcher.
const MAX_BRIGHTNESS_CHANGE: u8 = 24;
const MIN_SHARE_AS_BRIGHT: f64 = 0.8;
const MIN_CELLS: usize = 2;
const REST_SECONDS: f64 = 0.25;
/// Longer than the transition of a style sheet.
const MAX_TRANSITION_SECONDS: f64 = 0.6;
/// It ranks with a line of text.
const STRENGTH: f64 = 0.5;

type Hue = [u8; 2];

#[derive(Clone, Copy)]
struct Tint {
    shown: Hue,
    /// Its hue and brightness when it last rested, and its hue the time before.
    rested: (Hue, u8),
    rested_before: Hue,
    /// Its first and last move since then.
    moving: Option<(Moment, Moment)>,
}

pub struct Hues {
    /// In cells.
    size: Rect,
    tints: Vec<Tint>,
    chroma: Vec<u8>,
    brightness: Vec<u8>,
    shown: Option<Moment>,
    last_check: f64,
}

impl Hues {
    pub fn new(picture: Rect) -> Self {
        Self {
            size: Rect::of_size(picture.width / SIDE, picture.height / SIDE),
            tints: Vec::new(),
            chroma: Vec::new(),
            brightness: Vec::new(),
            shown: None,
            last_check: f64::NEG_INFINITY,
        }
    }

    /// `chroma` is the two planes of a 4:2:0 picture, and `brightness` the mean of each cell.
    pub fn push(&mut self, now: Moment, chroma: &[u8], brightness: &[u8], marks: &mut Vec<Mark>) {
        if now.seconds - self.last_check >= REST_SECONDS / 2.0 {
            self.report_rested(now.seconds, marks);
        }
        self.shown = Some(now);
        if chroma != self.chroma {
            let (blue, red) = chroma.split_at(chroma.len() / 2);
            let hues = self.means(blue).into_iter().zip(self.means(red));
            for (cell, hue) in hues.map(Hue::from).enumerate() {
                let Some(tint) = self.tints.get_mut(cell) else {
                    self.tints.push(Tint {
                        shown: hue,
                        rested: (hue, brightness[cell]),
                        rested_before: hue,
                        moving: None,
                    });
                    continue;
                };
                if apart(tint.shown, hue) >= MIN_MOVE {
                    if tint.moving.is_none() {
                        tint.rested.1 = self.brightness[cell];
                    }
                    tint.shown = hue;
                    tint.moving = Some((tint.moving.map_or(now, |(first, _)| first), now));
                }
            }
            chroma.clone_into(&mut self.chroma);
        }
        brightness.clone_into(&mut self.brightness);
    }

    pub fn finish(mut self, marks: &mut Vec<Mark>) {
        self.report_rested(f64::INFINITY, marks);
    }

    fn means(&self, plane: &[u8]) -> Vec<u8> {
        const HALF: usize = SIDE / 2;
        let width = self.size.width * HALF;
        let (mut means, mut columns) = (Vec::with_capacity(self.size.area()), vec![0_u16; width]);
        for band in plane.chunks_exact(width * HALF) {
            columns.fill(0);
            for row in band.chunks_exact(width) {
                (columns.iter_mut().zip(row)).for_each(|(sum, &level)| *sum += u16::from(level));
            }
            let mean = |sums: &[u16; HALF]| (sums.iter().sum::<u16>() / (HALF * HALF) as u16) as u8;
            means.extend(columns.as_chunks().0.iter().map(mean));
        }
        means
    }

    fn report_rested(&mut self, seconds: f64, marks: &mut Vec<Mark>) {
        self.last_check = seconds;
        let has_rested = |&cell: &usize| {
            let moving = self.tints[cell].moving;
            moving.is_some_and(|(_, last)| seconds - last.seconds >= REST_SECONDS)
        };
        let rested = Vec::from_iter((0..self.tints.len()).filter(has_rested));
        let mut changed = rested.clone();
        changed
            .retain(|&cell| apart(self.tints[cell].shown, self.tints[cell].rested.0) >= MIN_CHANGE);
        let groups = clusters(&changed, self.size);
        marks.extend(groups.iter().filter_map(|cells| self.mark(cells)));
        for cell in rested {
            let tint = &mut self.tints[cell];
            tint.rested_before = std::mem::replace(&mut tint.rested.0, tint.shown);
            tint.moving = None;
        }
    }

    fn mark(&self, cells: &[usize]) -> Option<Mark> {
        let times = cells.iter().filter_map(|&cell| self.tints[cell].moving);
        let (first, last) = times.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let place = |&cell: &usize| {
            let (x, y) = position_of(cell, self.size);
            Rect::new(x..x + 1, y..y + 1)
        };
        let bounds = cells.iter().map(place).reduce(Rect::union)?;
        let share = |test: &dyn Fn(usize) -> bool| {
            cells.iter().filter(|&&cell| test(cell)).count() as f64 / cells.len() as f64
        };
        let is_as_bright = |cell: usize| {
            self.tints[cell].rested.1.abs_diff(self.brightness[cell]) <= MAX_BRIGHTNESS_CHANGE
        };
        let is_in_step = |cell: usize| {
            let moving = self.tints[cell].moving;
            moving.is_none_or(|(began, ended)| {
                began.frame >= first.frame && ended.frame <= last.frame
            })
        };
        let is_back =
            |cell: usize| apart(self.tints[cell].shown, self.tints[cell].rested_before) < MIN_MOVE;
        let counts = cells.len() >= MIN_CELLS
            && last.seconds - first.seconds <= MAX_TRANSITION_SECONDS
            && share(&is_as_bright) >= MIN_SHARE_AS_BRIGHT
            && cells_in(bounds.grown(2, 2), self.size).all(is_in_step);
        let kind = match share(&is_back) >= MIN_SHARE_AS_BRIGHT {
            true => MarkKind::Revert,
            false => MarkKind::Change,
        };
        let picture = Rect::of_size(self.size.width * SIDE, self.size.height * SIDE);
        counts.then(|| Mark {
            start: first.frame,
            until: self.shown.unwrap_or(last).frame,
            ..Mark::at(
                kind,
                last.frame,
                bounds.rescaled(self.size, picture),
                STRENGTH,
            )
        })
    }
}

fn apart(a: Hue, b: Hue) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1]))
}
