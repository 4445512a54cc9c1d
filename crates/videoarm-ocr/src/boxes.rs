//! Completes a detector's boxes from the pixels around them.
//!
//! The detector was trained on words. In code it splits a line at each gap, and passes over
//! brackets that stand alone.

use std::ops::Range;

use image::GrayImage;
use videoarm_geometry::Rect;
use videoarm_geometry::regions::{regions, runs};

use crate::borders::compartments;
use crate::pixels::{self, bounds, is_vertical, median, row, rows};

/// A line goes on across a gap of up to this many of its heights: a space between two brackets.
const MAX_GAP_HEIGHTS: f64 = 1.3;
/// Ink differs from the ground by this many grey levels. Outside a line's box it must also differ
/// by a quarter of the line's contrast.
const MIN_INK: u8 = 18;
/// Small letters run together for up to this many columns.
const MAX_BLURRED_COLUMNS: usize = 24;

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
        let others = found.iter().chain(&lines).chain(&known).copied();
        let others = Vec::from_iter(others.filter(|&other| !are_in_line(other, piece)));
        let whole = fitted(picture, piece, &others, bounds(picture).columns());
        for part in compartments(picture, whole) {
            let mut line = match part {
                _ if part == whole => whole,
                _ if part.overlaps(piece) => fitted(picture, part, &others, part.columns()),
                _ => continue,
            };
            for list in [&mut known, &mut lines] {
                let joined = |line: Rect, other: Rect| {
                    let longer = if other.width > piece.width {
                        other
                    } else {
                        line
                    };
                    let both = Rect::new(line.union(other).columns(), longer.rows());
                    (are_one_line(other, line) && compartments(picture, both).len() == 1)
                        .then_some(both)
                };
                while let Some((place, both)) = (list.iter().enumerate())
                    .find_map(|(place, &other)| Some((place, joined(line, other)?)))
                {
                    list.remove(place);
                    line = both;
                }
            }
            lines.push(line);
        }
    }
    [lines, columns].concat()
}

/// Moves the ends of a line to where its ink ends, but not into any of `others` or out of `room`.
fn fitted(picture: &GrayImage, area: Rect, others: &[Rect], room: Range<usize>) -> Rect {
    // Heavy type fills more than half of its own box.
    let framed = area
        .grown(area.height / 2, area.height / 8)
        .intersection(bounds(picture));
    let levels = rows(picture, framed).flatten().map(|&level| level.into());
    let ground = median(levels).unwrap_or(0) as u8;
    let contrast = pixels::contrast(rows(picture, area));
    let strong = (noise_beside(picture, area, ground).saturating_mul(2))
        .clamp(contrast / 4, contrast / 2)
        .max(MIN_INK);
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
    let others = Vec::from_iter(others.iter().filter(|other| other.overlaps(band)));
    let reach = |from: usize, columns: &mut dyn Iterator<Item = usize>| {
        let (mut end, mut bar, mut solid, mut before) = (from, 0, 0, from);
        for x in columns {
            // Thick ink that goes on for longer than any letter is a picture.
            (solid, before) = match inked(x, middle.clone(), strong) {
                0 => (0, end),
                rows if 3 * rows > middle.len() => (solid + 1, before),
                _ => (0, before),
            };
            if solid > area.height.max(MAX_BLURRED_COLUMNS) {
                return before;
            }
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
    let left = reach(first, &mut (room.start..first).rev());
    let right = reach(last, &mut (last..room.end));
    // The bar of a T lies above the middle rows.
    let overhang = |columns: &mut dyn Iterator<Item = usize>| {
        let touching = columns.take_while(|&x| inked(x, area.rows(), strong) > 0 && !is_wall(x));
        // What goes on for longer is a rule.
        Some(touching.take(area.height).count()).filter(|&count| 2 * count <= area.height)
    };
    let left = left - overhang(&mut (room.start..left).rev()).unwrap_or(0);
    let right = right + overhang(&mut (right + 1..room.end)).unwrap_or(0);
    Rect::new(left..right + 1, area.rows())
}

/// How far the ground strays in a usual column beside `area`, on its quieter side. A dithered
/// ground would otherwise draw the line out to the picture's edge.
fn noise_beside(picture: &GrayImage, area: Rect, ground: u8) -> u8 {
    let around = area.grown(3 * area.height, 0).intersection(bounds(picture));
    let noise = |columns: Range<usize>| {
        let peaks = columns.step_by(3).map(|x| {
            let part = Rect::new(x..x + 3, area.rows()).intersection(around);
            let (least, most) = pixels::extremes(rows(picture, part));
            least.abs_diff(ground).max(most.abs_diff(ground)).into()
        });
        median(peaks)
    };
    let sides = [around.x..area.x, area.right()..around.right()];
    sides.into_iter().filter_map(noise).min().unwrap_or(0) as u8
}

/// The marks that stand over each other in a column, such as a gutter's numbers, each as a line.
pub(crate) fn unstacked(picture: &GrayImage, column: Rect) -> Vec<Rect> {
    let least = (pixels::contrast(rows(picture, column)) / 3).max(MIN_INK);
    let inked = rows(picture, column).map(|row| pixels::contrast([row]) >= least);
    let rows = (column.y..)
        .zip(inked)
        .filter_map(|(y, is_inked)| is_inked.then_some((y, 0)));
    let lines = runs(rows, 0)
        .into_iter()
        .map(|run| Rect::new(column.columns(), run.columns()));
    let lines = lines.filter(|line| 3 * line.height >= line.width && !is_vertical(*line));
    let padded = |line: Rect| line.grown(0, line.height / 5).intersection(bounds(picture));
    lines.map(padded).collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use image::Luma;

    /// Strokes in `columns` of the rows 10 to 30, on whatever `ground` gives.
    fn picture(columns: Range<u32>, ground: impl Fn(u32, u32) -> u8) -> GrayImage {
        GrayImage::from_fn(300, 40, |x, y| {
            let is_stroke = columns.contains(&x) && x % 5 == 0 && (14..26).contains(&y);
            Luma([if is_stroke { 160 } else { ground(x, y) }])
        })
    }

    #[test]
    fn a_line_grows_over_its_own_ink_but_not_over_dither_or_a_picture() {
        let grounds: [fn(u32, u32) -> u8; 3] = [
            |_, _| 20,
            |x, y| {
                if (x + 2 * y) % 4 == 0 && y % 2 == 0 {
                    60
                } else {
                    20
                }
            },
            |x, y| if x > 200 && y > 16 { 200 } else { 20 },
        ];
        for ground in grounds {
            let lines = whole_lines(
                &picture(100..181, ground),
                &[Rect::new(100..161, 10..30)],
                &[],
            );
            assert_eq!(lines, [Rect::new(100..181, 10..30)]);
        }
    }

    #[test]
    fn a_column_of_marks_falls_into_its_rows() {
        let mark = |x: u32, y: u32| {
            Luma([if x == 4 && (5..15).contains(&(y % 20)) {
                0
            } else {
                255
            }])
        };
        let picture = GrayImage::from_fn(10, 60, mark);
        let rows = [3..17, 23..37, 43..57].map(|rows| Rect::new(0..10, rows));
        assert_eq!(unstacked(&picture, bounds(&picture)), rows);
    }
}
