//! Completes a detector's boxes from the pixels around them.
//!
//! The detector was trained on words. In code it splits a line at each gap, and passes over
//! brackets that stand alone.

use std::ops::Range;

use image::GrayImage;
use videoarm_geometry::Rect;
use videoarm_geometry::regions::{regions, runs};

use crate::pixels::{self, bounds, is_vertical, median, row, rows};

/// A line goes on across a gap of up to this many of its heights: a space between two brackets.
const MAX_GAP_HEIGHTS: f64 = 1.3;
/// Ink differs from the ground by this many grey levels. Outside a line's box it must also differ
/// by a quarter of the line's contrast.
const MIN_INK: u8 = 18;

fn max_gap(line: Rect) -> usize {
    (line.height as f64 * MAX_GAP_HEIGHTS) as usize
}

/// Whether two areas share most of the lower one's rows.
pub(crate) fn are_level(a: Rect, b: Rect) -> bool {
    2 * a.intersection(b).height > a.height.min(b.height)
}

/// Whether two areas could be parts of one line, if they are near enough.
fn are_in_line(a: Rect, b: Rect) -> bool {
    let (low, high) = if a.height < b.height { (a, b) } else { (b, a) };
    // The box of one or two characters can be much too low.
    let is_short = low.width < 2 * high.height && high.width > 2 * high.height;
    (3 * low.height >= 2 * high.height || is_short) && are_level(a, b)
}

fn are_one_line(a: Rect, b: Rect) -> bool {
    are_in_line(a, b) && a.grown(max_gap(a).max(max_gap(b)), 0).overlaps(b)
}

/// Each of `found` with all the ink that belongs to it, and with those of `found` and `known` that
/// are part of the same line.
pub(crate) fn whole_lines(picture: &GrayImage, found: &[Rect], known: &[Rect]) -> Vec<Rect> {
    let (columns, mut pieces): (Vec<Rect>, Vec<Rect>) =
        found.iter().partition(|&&area| is_vertical(area));
    // A long piece gives the better measure of a line's rows, so it takes in the shorter ones.
    pieces.sort_by_key(|area| std::cmp::Reverse(area.width));
    let (mut lines, mut known): (Vec<Rect>, _) = (Vec::new(), known.to_vec());
    for piece in pieces {
        let holds_it = |line: &Rect| 3 * line.intersection(piece).area() >= 2 * piece.area();
        if lines
            .iter()
            .any(|line| holds_it(line) && line.intersection(piece).width == piece.width)
        {
            continue;
        }
        let others = found.iter().chain(&lines).chain(&known);
        let mut line = fitted(
            picture,
            piece,
            others.filter(|&&other| !are_in_line(other, piece)),
        );
        for list in [&mut known, &mut lines] {
            while let Some(place) = list.iter().position(|&other| are_one_line(other, line)) {
                let other = list.remove(place);
                let longer = if other.width > piece.width {
                    other
                } else {
                    line
                };
                line = Rect::new(line.union(other).columns(), longer.rows());
            }
        }
        lines.push(line);
    }
    [lines, columns].concat()
}

/// Moves the ends of a line to where its ink ends, but not into any of `others`.
fn fitted<'a>(picture: &GrayImage, area: Rect, others: impl Iterator<Item = &'a Rect>) -> Rect {
    let levels = rows(picture, area).flatten().map(|&level| level.into());
    let ground = median(levels).unwrap_or(0) as u8;
    let strong = (pixels::contrast(rows(picture, area)) / 4).max(MIN_INK);
    let inked = |x: usize, rows: Range<usize>, least: u8| {
        rows.filter(|&y| row(picture, y, x..x + 1)[0].abs_diff(ground) >= least)
            .count()
    };
    let around = area.grown(0, area.height / 8).intersection(bounds(picture));
    // A rule, a caret and a panel of another colour are all taller than any letter.
    let is_wall = |x: usize| inked(x, around.rows(), strong) * 10 >= around.height * 9;
    let middle = area.y + area.height / 8..area.bottom() - area.height / 8;
    // An underscore hangs under the line, but unlike the next line's letters it goes no further.
    let under = |from: usize, to: usize| {
        Rect::new(
            area.columns(),
            area.y + area.height * from / 8..area.y + area.height * to / 8,
        )
        .intersection(bounds(picture))
        .rows()
    };
    let has_ink = |x: usize, least: u8| {
        inked(x, middle.clone(), least) > 0
            || inked(x, under(7, 10), strong) > 0 && inked(x, under(10, 12), strong) == 0
    };
    let first = area.columns().find(|&x| has_ink(x, MIN_INK));
    let last = area
        .columns()
        .rfind(|&x| has_ink(x, MIN_INK) && !is_wall(x));
    let Some((first, last)) = first.zip(last).filter(|(first, last)| first <= last) else {
        return area;
    };
    let band = Rect::new(bounds(picture).columns(), middle.clone());
    let others = Vec::from_iter(others.filter(|other| other.overlaps(band)));
    let reach = |from: usize, columns: &mut dyn Iterator<Item = usize>| {
        let (mut end, mut bar) = (from, 0);
        for x in columns {
            let is_underscore = bar < 3 * area.height && has_ink(x, strong);
            if x.abs_diff(end) > max_gap(area) && !is_underscore && bar == 0
                || is_wall(x)
                || others.iter().any(|other| other.columns().contains(&x))
            {
                break;
            }
            // Underscores count once they have ended, as a rule under the line does not.
            (end, bar) = match (inked(x, middle.clone(), strong) > 0, is_underscore) {
                (true, _) => (x, 0),
                (false, true) => (end, bar + 1),
                _ if bar >= 3 * area.height => break,
                _ if 3 * bar >= area.height => (x, 0),
                _ => (end, 0),
            };
        }
        end
    };
    let left = reach(first, &mut (0..first).rev());
    let right = reach(last, &mut (last..picture.width() as usize));
    // The bar of a T lies above the middle rows.
    let overhang = |columns: &mut dyn Iterator<Item = usize>| {
        let touching = columns.take_while(|&x| inked(x, area.rows(), strong) > 0 && !is_wall(x));
        // What goes on for longer is a rule.
        Some(touching.take(area.height).count()).filter(|&count| 2 * count <= area.height)
    };
    let left = left - overhang(&mut (0..left).rev()).unwrap_or(0);
    let right = right + overhang(&mut (right + 1..picture.width() as usize)).unwrap_or(0);
    Rect::new(left..right + 1, area.rows())
}

/// Marks in `region` that are about the size of a bracket in the nearest of `lines`, and that stand
/// just under or over it. Each is given that line's height.
pub(crate) fn lone_marks(picture: &GrayImage, region: Rect, lines: &[Rect]) -> Vec<Rect> {
    const MIN_EDGE: u8 = 40;
    let near = Vec::from_iter(
        lines
            .iter()
            .filter(|line| line.grown(0, 8 * line.height).overlaps(region)),
    );
    let Some(height) = median(near.iter().map(|line| line.height)) else {
        return Vec::new();
    };
    let edges = region.rows().flat_map(|y| {
        let pairs = row(picture, y, region.columns())
            .windows(3)
            .zip(region.x + 1..);
        pairs
            .filter(|(three, _)| three[0].abs_diff(three[2]) >= MIN_EDGE)
            .map(move |(_, x)| (x, y))
    });
    let runs = runs(edges, height / 2);
    let mut marks: Vec<Rect> = Vec::new();
    for (&run, mark) in runs.iter().zip(regions(&runs, height / 2)) {
        match marks.get_mut(mark) {
            Some(mark) => *mark = mark.union(run),
            None => marks.push(run),
        }
    }
    let as_line = |mark: Rect| {
        let is_beside = |line: &&&Rect| line.grown(6 * line.height, 0).intersection(mark).width > 0;
        let line = near
            .iter()
            .filter(is_beside)
            .min_by_key(|line| line.y.abs_diff(mark.y))?;
        let top = mark.centre().y.saturating_sub(line.height / 2);
        let area = Rect::new(mark.grown(1, 0).columns(), top..top + line.height);
        ((line.height * 2 / 3..=line.height * 5 / 4).contains(&mark.height)
            && mark.width <= 3 * line.height
            && line.y.abs_diff(mark.y) <= 8 * line.height
            && !near
                .iter()
                .any(|line| line.overlaps(area) && are_level(**line, area)))
        .then(|| area.grown(line.height / 8, 0).intersection(bounds(picture)))
    };
    marks.into_iter().filter_map(as_line).collect()
}
