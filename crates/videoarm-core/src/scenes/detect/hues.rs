//! Changes of colour alone, such as a button that turns from green to an equally bright red.
//!
//! Each cell has one mean colour. A group of cells counts once it has changed quickly, come to
//! rest, and kept its brightness. Anything that moves in a film changes its brightness too.

use super::blob::clusters;
use super::mark::{Mark, MarkKind, Moment};
use super::tile::SIDE;
use videoarm_geometry::Rect;
use videoarm_geometry::regions::{bounds, cells_in};

/// Compression does not explain a change of this many levels of blue or red chroma.
const MIN_MOVE: u8 = 7;
/// A change of this many levels of chroma is plain to see.
const MIN_CHANGE: u8 = 16;
/// A cell whose brightness changed by more than this is left to the other detectors.
const MAX_BRIGHTNESS_CHANGE: u8 = 24;
const MIN_FRACTION_AS_BRIGHT: f64 = 0.8;
const MIN_CELLS: usize = 2;
const REST_SECONDS: f64 = 0.25;
/// This is longer than a typical CSS transition.
const MAX_TRANSITION_SECONDS: f64 = 0.6;
/// A change of colour ranks with a new line of text.
const STRENGTH: f64 = 0.5;

type Hue = [u8; 2];

#[derive(Clone, Copy)]
struct CellColour {
    shown: Hue,
    /// Its hue and brightness when it last rested, and its hue the time before.
    rested: (Hue, u8),
    rested_before: Hue,
    /// Its first and last move since then.
    moving: Option<(Moment, Moment)>,
}

pub(crate) struct Hues {
    /// The grid's size, in cells.
    size: Rect,
    colours: Vec<CellColour>,
    chroma: Vec<u8>,
    brightness: Vec<u8>,
    shown: Option<Moment>,
    last_check: f64,
}

impl Hues {
    pub(crate) fn new(picture: Rect) -> Self {
        Self {
            size: Rect::of_size(picture.width / SIDE, picture.height / SIDE),
            colours: Vec::new(),
            chroma: Vec::new(),
            brightness: Vec::new(),
            shown: None,
            last_check: f64::NEG_INFINITY,
        }
    }

    /// `chroma` is the two planes of a 4:2:0 picture, and `brightness` the mean of each cell.
    pub(crate) fn push(
        &mut self,
        now: Moment,
        chroma: &[u8],
        brightness: &[u8],
        marks: &mut Vec<Mark>,
    ) {
        if now.seconds - self.last_check >= REST_SECONDS / 2.0 {
            self.report_rested(now.seconds, marks);
        }
        self.shown = Some(now);
        if chroma != self.chroma {
            let (blue, red) = chroma.split_at(chroma.len() / 2);
            let hues = self.means(blue).into_iter().zip(self.means(red));
            for (cell, hue) in hues.map(Hue::from).enumerate() {
                let Some(colour) = self.colours.get_mut(cell) else {
                    self.colours.push(CellColour {
                        shown: hue,
                        rested: (hue, brightness[cell]),
                        rested_before: hue,
                        moving: None,
                    });
                    continue;
                };
                if apart(colour.shown, hue) >= MIN_MOVE {
                    if colour.moving.is_none() {
                        colour.rested.1 = self.brightness[cell];
                    }
                    colour.shown = hue;
                    colour.moving = Some((colour.moving.map_or(now, |(first, _)| first), now));
                }
            }
            chroma.clone_into(&mut self.chroma);
        }
        brightness.clone_into(&mut self.brightness);
    }

    pub(crate) fn finish(mut self, marks: &mut Vec<Mark>) {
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
            let moving = self.colours[cell].moving;
            moving.is_some_and(|(_, last)| seconds - last.seconds >= REST_SECONDS)
        };
        let rested = Vec::from_iter((0..self.colours.len()).filter(has_rested));
        let mut changed = rested.clone();
        changed.retain(|&cell| {
            apart(self.colours[cell].shown, self.colours[cell].rested.0) >= MIN_CHANGE
        });
        let groups = clusters(&changed, self.size);
        marks.extend(groups.iter().filter_map(|cells| self.mark(cells)));
        for cell in rested {
            let colour = &mut self.colours[cell];
            colour.rested_before = std::mem::replace(&mut colour.rested.0, colour.shown);
            colour.moving = None;
        }
    }

    fn mark(&self, cells: &[usize]) -> Option<Mark> {
        let times = cells.iter().filter_map(|&cell| self.colours[cell].moving);
        let (first, last) = times.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let bounds = bounds(cells, self.size);
        let fraction = |test: &dyn Fn(usize) -> bool| {
            cells.iter().filter(|&&cell| test(cell)).count() as f64 / cells.len() as f64
        };
        let is_as_bright = |cell: usize| {
            self.colours[cell].rested.1.abs_diff(self.brightness[cell]) <= MAX_BRIGHTNESS_CHANGE
        };
        let is_in_step = |cell: usize| {
            let moving = self.colours[cell].moving;
            moving.is_none_or(|(began, ended)| {
                began.frame >= first.frame && ended.frame <= last.frame
            })
        };
        let is_back = |cell: usize| {
            apart(self.colours[cell].shown, self.colours[cell].rested_before) < MIN_MOVE
        };
        let counts = cells.len() >= MIN_CELLS
            && last.seconds - first.seconds <= MAX_TRANSITION_SECONDS
            && fraction(&is_as_bright) >= MIN_FRACTION_AS_BRIGHT
            && cells_in(bounds.grown(2, 2), self.size).all(is_in_step);
        let kind = match fraction(&is_back) >= MIN_FRACTION_AS_BRIGHT {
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
