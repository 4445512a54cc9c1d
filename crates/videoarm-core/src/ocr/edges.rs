//! The sides of strokes: where brightness changes along a row.
//!
//! Letters are full of such edges, while rules, underlines and the tops of boxes have none, and
//! lines that sit close do not run together. The sides of boxes do have them, and are set apart.

use std::ops::Range;

use image::GrayImage;

use crate::geometry::Rect;
use crate::geometry::regions::{regions, runs};

/// The least difference, between a pixel's two neighbours, at the side of a stroke.
pub(crate) const EDGE: u8 = 26;
/// Edges this near each other in a row belong to one piece.
const BRIDGE: usize = 3;
/// No box around a line of text is lower.
const MIN_SIDE: usize = 14;

pub(crate) struct Edges<'a> {
    pub(crate) size: Rect,
    picture: &'a [u8],
    /// 0 where there is none.
    strengths: Vec<u8>,
    /// The upright sides of panes, buttons, fields and table cells.
    pub(crate) sides: Vec<Rect>,
}

impl<'a> Edges<'a> {
    pub(crate) fn of(picture: &'a GrayImage) -> Self {
        let size = Rect::of_size(picture.width() as usize, picture.height() as usize);
        let mut strengths = vec![0; size.area()];
        let rows = picture.chunks_exact(size.width);
        for (row, edges) in rows.zip(strengths.chunks_exact_mut(size.width)) {
            let sides = row.iter().zip(row.iter().skip(2));
            for (edge, (&left, &right)) in edges.iter_mut().skip(1).zip(sides) {
                let strength = left.abs_diff(right);
                *edge = if strength >= EDGE { strength } else { 0 };
            }
        }
        let mut edges = Self {
            size,
            picture,
            strengths,
            sides: Vec::new(),
        };
        edges.set_sides_apart();
        edges
    }

    pub(crate) fn level(&self, x: usize, y: usize) -> u8 {
        self.picture[y * self.size.width + x]
    }

    pub(crate) fn row(&self, y: usize, columns: Range<usize>) -> &[u8] {
        &self.strengths[y * self.size.width..][columns]
    }

    /// The smallest box around the edges in `area`.
    pub(crate) fn tightened(&self, area: Rect) -> Option<Rect> {
        let stretches = area.rows().filter_map(|y| {
            let row = self.row(y, area.columns());
            let first = row.iter().position(|&edge| edge != 0)?;
            let last = row.iter().rposition(|&edge| edge != 0)?;
            Some(Rect::new(area.x + first..area.x + last + 1, y..y + 1))
        });
        stretches.reduce(Rect::union)
    }

    /// The boxes of connected edges: mostly letters and parts of words.
    pub(crate) fn pieces(&mut self) -> Vec<Rect> {
        let edges_of_row = |y: usize| {
            let row = self.row(y, self.size.columns()).iter().enumerate();
            row.filter(|&(_, &edge)| edge != 0)
                .map(move |(x, _)| (x, y))
        };
        let runs = runs(self.size.rows().flat_map(edges_of_row), BRIDGE);
        let mut boxes: Vec<Rect> = Vec::new();
        for (&run, region) in runs.iter().zip(regions(&runs, 0)) {
            match boxes.get_mut(region) {
                Some(piece) => *piece = piece.union(run),
                None => boxes.push(run),
            }
        }
        // The rounded end of a button is no straight line, so it shows only now.
        let is_side = |&piece: &Rect| piece.width * 3 <= piece.height * 2 && self.is_side(piece);
        let (sides, pieces): (Vec<_>, _) = boxes.into_iter().partition(is_side);
        sides.into_iter().for_each(|side| self.set_apart(side));
        pieces
    }

    fn set_sides_apart(&mut self) {
        let Rect { width, height, .. } = self.size;
        let taller_than_letters = (height / 6).max(90);
        let mut lengths = vec![0; width];
        for y in 0..=height {
            for (x, length) in lengths.iter_mut().enumerate() {
                if y < height && self.strengths[y * width + x] != 0 {
                    *length += 1;
                } else if *length > 0 {
                    let line = Rect::new(x..x + 1, y - std::mem::take(length)..y);
                    if line.height > taller_than_letters || self.is_side(line) {
                        self.set_apart(line);
                    }
                }
            }
        }
    }

    fn set_apart(&mut self, side: Rect) {
        for y in side.rows() {
            self.strengths[y * self.size.width..][side.columns()].fill(0);
        }
        self.sides.push(side);
    }

    /// A box's top and bottom run from the ends of its side, further than any letter's bars.
    fn is_side(&self, upright: Rect) -> bool {
        if upright.height < MIN_SIDE {
            return false;
        }
        let (length, corner) = (upright.height + upright.height / 4, upright.height / 4);
        let rightward = upright.right() + corner..upright.right() + length;
        let leftward = upright.x.checked_sub(length).map(|x| x..upright.x - corner);
        let has_rule = |columns: &Range<usize>, end: usize| {
            (end.saturating_sub(2)..end + 3).any(|y| self.is_rule(columns.clone(), y))
        };
        let mut ways = [Some(rightward), leftward].into_iter().flatten();
        ways.any(|way| has_rule(&way, upright.y) && has_rule(&way, upright.bottom() - 1))
    }

    fn is_rule(&self, columns: Range<usize>, y: usize) -> bool {
        if y == 0 || y + 1 >= self.size.height || columns.end > self.size.width {
            return false;
        }
        let step = |x: usize| i16::from(self.level(x, y + 1)) - i16::from(self.level(x, y - 1));
        let direction = step(columns.start).signum();
        // Other lines of a table cross it.
        let mut breaks = columns.clone().filter(|&x| step(x) * direction < 14);
        breaks.nth(columns.len() / 12).is_none()
    }
}
