//! Finds where the lines of text are, whatever their colour and their ground.
//!
//! Only changes along a row are looked at. Letters are full of them, while rules, underlines and
//! the tops of boxes have none, and lines that sit close do not run together.

use std::ops::Range;

use image::GrayImage;

use crate::search::Rect;

/// The least difference, between a pixel's two neighbours, at the side of a stroke.
const EDGE: u8 = 26;
/// Edges this near each other in a row belong to one piece.
const BRIDGE: usize = 3;
/// Nothing lower can be read.
const MIN_HEIGHT: usize = 5;
/// Grain can make millions of pieces; a page of small type has a few thousand.
const MAX_PIECES: usize = 40_000;

/// From top to bottom. Some may hold no text.
pub fn find(picture: &GrayImage) -> Vec<Rect> {
    let edges = Edges::of(picture);
    let mut pieces = edges.pieces();
    pieces.retain(|piece| piece.height <= edges.tallest_text());
    if pieces.len() > MAX_PIECES {
        pieces.sort_unstable_by_key(|piece| std::cmp::Reverse(piece.height));
        pieces.truncate(MAX_PIECES);
    }
    // Letters first: a tall icon would otherwise take the small letters beside it for dots.
    let mut lines = joined(pieces, are_letters_of_a_line);
    for _ in 0..3 {
        lines = joined(lines, |tall, low| {
            are_letters_of_a_line(tall, low) || is_mark_of(tall, low)
        });
    }
    let mut lines: Vec<Rect> = lines.into_iter().flat_map(|l| edges.unstack(l)).collect();
    // What is this thin is a caret or the side of a box.
    lines.retain(|line| {
        line.height >= MIN_HEIGHT && line.width >= 5 && line.width * 4 >= line.height
    });
    lines.sort_unstable_by_key(|line| (line.y, line.x));
    lines
}

struct Edges {
    size: Rect,
    /// 0 where there is none.
    strengths: Vec<u8>,
}

impl Edges {
    fn of(picture: &GrayImage) -> Self {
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
        let mut edges = Self { size, strengths };
        edges.erase_borders();
        edges
    }

    fn tallest_text(&self) -> usize {
        (self.size.height / 3).max(120)
    }

    /// Long upright lines would tie together all the text that they pass.
    fn erase_borders(&mut self) {
        let (width, height) = (self.size.width, self.size.height);
        let longest = (height / 6).max(90);
        let mut lengths = vec![0; width];
        for y in 0..=height {
            for (x, length) in lengths.iter_mut().enumerate() {
                if y < height && self.strengths[y * width + x] != 0 {
                    *length += 1;
                    continue;
                }
                if *length > longest {
                    (y - *length..y).for_each(|y| self.strengths[y * width + x] = 0);
                }
                *length = 0;
            }
        }
    }

    fn row(&self, y: usize, columns: Range<usize>) -> &[u8] {
        &self.strengths[y * self.size.width..][columns]
    }

    /// The boxes of connected edges: mostly letters and parts of words.
    fn pieces(&self) -> Vec<Rect> {
        let mut boxes: Vec<Rect> = Vec::new();
        let mut parents: Vec<usize> = Vec::new();
        let mut above: Vec<(Range<usize>, usize)> = Vec::new();
        for y in self.size.rows() {
            let mut here = Vec::new();
            for run in runs(self.row(y, self.size.columns())) {
                let stretch = Rect::new(run.clone(), y..y + 1);
                let first = above.partition_point(|(other, _)| other.end < run.start);
                let touching = above[first..].iter();
                let mut owner = None;
                for (_, piece) in touching.take_while(|(other, _)| other.start <= run.end) {
                    let root = root_of(&mut parents, *piece);
                    let owner = *owner.get_or_insert(root);
                    parents[root] = owner;
                    boxes[owner] = boxes[owner].union(boxes[root]).union(stretch);
                }
                let owner = owner.unwrap_or_else(|| {
                    parents.push(boxes.len());
                    boxes.push(stretch);
                    boxes.len() - 1
                });
                here.push((run, owner));
            }
            above = here;
        }
        let roots = (0..boxes.len()).filter(|&piece| parents[piece] == piece);
        roots.map(|piece| boxes[piece]).collect()
    }

    /// Splits lines that touch, at the emptiest row between their dense middles.
    fn unstack(&self, area: Rect) -> Vec<Rect> {
        let rows = || area.rows().map(|y| self.row(y, area.columns()));
        let strong = rows().flatten().copied().fold(0, u8::max) / 3;
        let count = |row: &[u8]| row.iter().filter(|&&edge| edge > strong).count();
        let counts: Vec<usize> = rows().map(count).collect();
        let most = counts.iter().copied().max().unwrap_or(0);
        let numbers: Vec<usize> = (0..counts.len()).collect();
        let is_dense = |row: usize| counts[row] * 5 >= most;
        let middles: Vec<&[usize]> = numbers
            .chunk_by(|&a, &b| is_dense(a) == is_dense(b))
            .filter(|band| is_dense(band[0]) && band.len() >= MIN_HEIGHT)
            .collect();
        let mut splits = vec![0];
        if area.width >= 2 * area.height {
            for pair in middles.windows(2) {
                let between = pair[0][pair[0].len() - 1] + 1..pair[1][0];
                let emptiest = between.min_by_key(|&row| counts[row]);
                splits.extend(emptiest.filter(|&row| counts[row] * 10 <= most));
            }
        }
        splits.push(counts.len());
        let parts = splits.windows(2).map(|at| area.y + at[0]..area.y + at[1]);
        parts
            .filter_map(|rows| self.tightened(Rect::new(area.columns(), rows)))
            .collect()
    }

    fn tightened(&self, area: Rect) -> Option<Rect> {
        let stretches = area.rows().filter_map(|y| {
            let row = self.row(y, area.columns());
            let first = row.iter().position(|&edge| edge != 0)?;
            let last = row.iter().rposition(|&edge| edge != 0)?;
            Some(Rect::new(area.x + first..area.x + last + 1, y..y + 1))
        });
        stretches.reduce(Rect::union)
    }
}

fn runs(row: &[u8]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (x, _) in row.iter().enumerate().filter(|&(_, &edge)| edge != 0) {
        match runs.last_mut() {
            Some(run) if x <= run.end + BRIDGE => run.end = x + 1,
            _ => runs.push(x..x + 1),
        }
    }
    runs
}

fn root_of(parents: &mut [usize], mut piece: usize) -> usize {
    while parents[piece] != piece {
        parents[piece] = parents[parents[piece]];
        piece = parents[piece];
    }
    piece
}

/// One sweep from left to right. `belong` gets the taller of two boxes first.
fn joined(mut pieces: Vec<Rect>, belong: impl Fn(Rect, Rect) -> bool) -> Vec<Rect> {
    pieces.sort_unstable_by_key(|piece| (piece.x, piece.y));
    let (mut closed, mut open): (Vec<Rect>, Vec<Rect>) = (Vec::new(), Vec::new());
    let mut column = 0;
    for piece in pieces {
        if std::mem::replace(&mut column, piece.x) != piece.x {
            let is_passed = |line: &mut Rect| line.right() + 2 * line.height + 16 < piece.x;
            closed.extend(open.extract_if(.., is_passed));
        }
        let takes = |line: &&mut Rect| match line.height >= piece.height {
            true => belong(**line, piece),
            false => belong(piece, **line),
        };
        let distance =
            |line: &&mut Rect| (line.y + line.bottom()).abs_diff(piece.y + piece.bottom());
        match open.iter_mut().filter(takes).min_by_key(distance) {
            Some(line) => *line = line.union(piece),
            None => open.push(piece),
        }
    }
    closed.extend(open);
    closed
}

fn gap(a: Rect, b: Rect) -> usize {
    a.x.max(b.x).saturating_sub(a.right().min(b.right()))
}

fn are_letters_of_a_line(tall: Rect, low: Rect) -> bool {
    tall.intersection(low).height * 3 >= low.height * 2
        && low.height >= MIN_HEIGHT - 1
        && low.height * 9 >= tall.height * 4
        && gap(tall, low) * 2 <= tall.height * 3
}

/// A dot, a comma, a quote, an accent, or the end of a dash.
fn is_mark_of(tall: Rect, low: Rect) -> bool {
    let reach = tall.grown(0, tall.height / 4 + 1);
    let is_a_word = low.height > MIN_HEIGHT && low.width > 3 * low.height && !tall.overlaps(low);
    reach.intersection(low).height == low.height
        && tall.height >= MIN_HEIGHT
        && gap(tall, low) * 4 <= tall.height * 5
        && !is_a_word
}
