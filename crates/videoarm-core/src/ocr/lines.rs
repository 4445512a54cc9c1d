//! Finds where the lines of text are, whatever their colour and their ground.

use std::ops::Range;

use image::GrayImage;

use super::edges::{EDGE, Edges};
use super::filters;
use crate::geometry::Rect;

/// Nothing lower can be read.
const MIN_HEIGHT: usize = 5;
const MIN_SHORT_WORD_HEIGHT: usize = 9;
const MIN_CAPTION_HEIGHT: usize = 12;
/// Grain can make millions of pieces; a page of small type has a few thousand.
const MAX_PIECES: usize = 40_000;

/// From top to bottom. Some may hold no text.
pub(crate) fn find(picture: &GrayImage) -> Vec<Rect> {
    let mut edges = Edges::of(picture);
    let tallest = (edges.size.height / 3).max(120);
    let mut pieces = edges.pieces();
    pieces.retain(|piece| piece.height <= tallest);
    if pieces.len() > MAX_PIECES {
        pieces.sort_unstable_by_key(|piece| std::cmp::Reverse(piece.height));
        pieces.truncate(MAX_PIECES);
    }
    // Letters first: a tall icon would otherwise take the small letters beside it for dots.
    let mut lines = joined(pieces, are_letters_of_a_line);
    let mut words = lines.clone();
    for _ in 0..3 {
        lines = joined(lines, |tall, low| {
            are_letters_of_a_line(tall, low) || is_mark_of(tall, low)
        });
    }
    lines.retain(|line| (MIN_HEIGHT..=tallest).contains(&line.height));
    let lines = lines.into_iter().flat_map(|line| unstacked(&edges, line));
    let lines = lines.map(|line| with_end_marks(&edges, line));
    let lines = joined(lines.collect(), |tall, low| {
        tall.overlaps(low) && are_letters_of_a_line(tall, low)
    });
    // Words that ended up inside something much taller, or that went with it, stand alone again.
    words.retain(|&word| {
        let holds_it = |line: &Rect| {
            // A short one in large type is more likely a part of its letters.
            let times = if !is_a_word(word) && is_a_word(*line) {
                4
            } else {
                2
            };
            line.height <= times * word.height && line.intersection(word).area() * 3 >= word.area()
        };
        is_a_short_word(word) && word.height <= tallest && !lines.iter().any(holds_it)
    });
    let words = words.into_iter().map(|word| with_end_marks(&edges, word));
    let mut lines: Vec<Rect> = (lines.into_iter().chain(words))
        .flat_map(|line| phrases(&edges, with_underscores(&edges, line)))
        .collect();
    // What is this thin is a caret or the side of a box.
    lines.retain(|line| line.height >= MIN_HEIGHT && line.width >= 5.max(line.height / 4));
    // In large type a part of a letter can be left over, and would be read as another.
    let words = Vec::from_iter(lines.iter().copied().filter(|&line| is_a_word(line)));
    lines.retain(|&part| {
        let holds_it = |word: &Rect| word.union(part) == *word && word.height <= 4 * part.height;
        is_a_word(part) || !words.iter().any(holds_it)
    });
    lines.sort_unstable_by_key(|line| (line.y, line.x));
    lines
}

/// The lines of `highlights` that are better read there. Those of the lines `found` in `picture`
/// that are only a worse view of one are taken out.
pub(crate) fn find_captions(
    picture: &GrayImage,
    highlights: &GrayImage,
    found: &mut Vec<Rect>,
) -> Vec<Rect> {
    let mut captions = find(highlights);
    captions.retain(|&caption| {
        if caption.height < MIN_CAPTION_HEIGHT || caption.width < 3 * caption.height {
            return false;
        }
        let is_it = |line: &Rect| {
            line.height <= 2 * caption.height
                && line.intersection(caption).area() * 4 >= line.area().min(caption.area())
        };
        let is_whole = |line: &Rect| caption.width * 5 >= line.width * 3;
        let parts = || found.iter().filter(|line| is_it(line));
        let fitting = parts().filter(|line| line.height * 2 <= caption.height * 3);
        let covered: usize = fitting.map(|line| line.intersection(caption).width).sum();
        let is_better = filters::is_on_film(picture, caption)
            || filters::is_outlined(picture, highlights, caption)
            || covered * 4 < caption.width * 3;
        if is_better && parts().all(is_whole) {
            found.retain(|line| !is_it(line));
        }
        !found.iter().any(is_it)
    });
    captions
}

/// Splits lines that touch, at the emptiest row between their dense middles.
fn unstacked(edges: &Edges, area: Rect) -> Vec<Rect> {
    let rows = || area.rows().map(|y| edges.row(y, area.columns()));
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
            // Of equals the lowest, since more hangs below a line than rises above the next.
            let between = (pair[0][pair[0].len() - 1] + 1..pair[1][0]).rev();
            let emptiest = between.min_by_key(|&row| counts[row]);
            splits.extend(emptiest.filter(|&row| counts[row] * 10 <= most));
        }
    }
    splits.push(counts.len());
    let parts = splits.windows(2).map(|at| area.y + at[0]..area.y + at[1]);
    parts
        .filter_map(|rows| edges.tightened(Rect::new(area.columns(), rows)))
        .collect()
}

/// Whether a column has anything in it, also the level strokes that have no edge along a row.
fn has_ink(edges: &Edges, x: usize, line: Rect) -> bool {
    let levels = line.rows().map(|y| edges.level(x, y));
    let (least, most) = levels.fold((u8::MAX, 0), |(a, b), level| (a.min(level), b.max(level)));
    most - least >= EDGE
}

/// Takes in a quote, a dash or an equals sign beside the line. Beside small letters these are too
/// high or too far off to have been joined to them.
fn with_end_marks(edges: &Edges, line: Rect) -> Rect {
    if line.width < line.height {
        return line;
    }
    let near = line.grown(2 * line.height, 0).intersection(edges.size);
    let mark_end = |outward: Vec<usize>| {
        let is_inked = |x: &usize| has_ink(edges, *x, line);
        let beyond = &outward[outward.iter().position(|x| !is_inked(x))?..];
        let gap = &beyond[..beyond.iter().position(is_inked)?];
        let inked = Vec::from_iter(beyond.iter().copied().filter(is_inked));
        // Both strokes of a double quote.
        let mut marks = inked.chunk_by(|a, b| a.abs_diff(*b) <= 1 + line.height / 5);
        let mark = marks.next().filter(|mark| mark.last() != outward.last())?;
        let ground = gap[gap.len() / 2];
        let differs = |&y: &usize| {
            (mark.iter()).any(|&x| edges.level(x, y).abs_diff(edges.level(ground, y)) >= 2 * EDGE)
        };
        let rows = Vec::from_iter(line.rows().filter(differs));
        let height = rows.last()? + 1 - rows[0];
        let is_mark = gap.len() <= line.height && mark.len() >= 2 && height * 2 <= line.height;
        // The tip of a tall letter in the next line goes on below this one.
        let below = line.bottom() + line.height / 8;
        let is_tip = below < edges.size.height && (line.bottom() - 1..=below).all(|y| differs(&y));
        (is_mark && !is_tip).then(|| mark[mark.len() - 1])
    };
    let left = mark_end((near.x..line.x).rev().collect()).unwrap_or(line.x);
    let right = mark_end((line.right()..near.right()).collect()).map_or(line.right(), |x| x + 1);
    Rect::new(left..right, line.rows())
}

/// Reaches down to an underscore: a short, thin bar below a gap in the line.
fn with_underscores(edges: &Edges, line: Rect) -> Rect {
    let near = line.grown(3 * line.height, 0).intersection(edges.size);
    let gaps: Vec<usize> = near
        .columns()
        .filter(|&x| !has_ink(edges, x, line))
        .collect();
    let has_bar = |&y: &usize| {
        let ink = |x: usize, y: usize| edges.level(x, y).abs_diff(edges.level(x, line.y));
        let is_bar = |&x: &usize| ink(x, y) >= 2 * EDGE && ink(x, y + 2) < ink(x, y) / 2;
        let bar: Vec<usize> = gaps.iter().copied().filter(is_bar).collect();
        let lengths = bar.chunk_by(|a, b| a + 1 == *b).map(<[usize]>::len);
        let longest = lengths.max().unwrap_or(0);
        longest * 2 >= line.height && longest < 3 * line.height && bar.len() * 8 < gaps.len() * 7
    };
    let below = line.bottom()..line.bottom() + line.height / 3 + 1;
    let lowest = below.filter(|y| y + 2 < edges.size.height).find(has_bar);
    Rect::new(
        line.columns(),
        line.y..lowest.map_or(line.bottom(), |y| y + 1),
    )
}

/// Splits a line at the side of a box, and where more than one space fits, so that each part
/// has one ground and keeps its own position.
fn phrases(edges: &Edges, line: Rect) -> Vec<Rect> {
    let near = line.grown(3 * line.height, 0).intersection(edges.size);
    let mut is_side = vec![false; near.width];
    for side in &edges.sides {
        let crossing = side.intersection(near);
        if crossing.height * 4 >= line.height * 3 {
            crossing.columns().for_each(|x| is_side[x - near.x] = true);
        }
    }
    let is_inked = |&x: &usize| !is_side[x - near.x] && has_ink(edges, x, line);
    let inked: Vec<usize> = line.columns().filter(is_inked).collect();
    let is_one_phrase = |a: &usize, b: &usize| {
        (b - a) * 10 <= line.height * 13 && !is_side[a - near.x..b - near.x].contains(&true)
    };
    let phrase = |xs: &[usize]| {
        let columns = xs[0].saturating_sub(1)..xs[xs.len() - 1] + 2;
        let letters = edges.tightened(Rect::new(columns, line.rows()).intersection(line))?;
        // Dashes and underscores at the ends. What goes on for long is a rule.
        let left = (near.x..letters.x).rev().find(|x| !is_inked(x));
        let right = (letters.right()..near.right()).find(|x| !is_inked(x));
        let columns = left.map_or(letters.x, |x| x + 1)..right.unwrap_or(letters.right());
        let rows = rows_of_letters(edges, letters);
        Some(with_underscores(edges, Rect::new(columns, rows)))
    };
    inked.chunk_by(is_one_phrase).filter_map(phrase).collect()
}

/// Leaves out the rows that only a box's corners or another line's tips reach into.
fn rows_of_letters(edges: &Edges, area: Rect) -> Range<usize> {
    if area.width < (2 * area.height).max(5) {
        return area.rows();
    }
    // A bracket at either end is as tall as a box's side, but not as near the end.
    let row = |y: usize| edges.row(y, area.x + 2..area.right() - 2);
    let strong = area.rows().flat_map(row).copied().fold(0, u8::max) / 4;
    let count = |y: usize| row(y).iter().filter(|&&edge| edge > strong).count();
    let inked: Vec<usize> = area.rows().filter(|&y| count(y) > 0).collect();
    let bands = inked.chunk_by(|a, b| b - a <= 2 + area.height / 10);
    let fullest = bands.max_by_key(|band| band.iter().map(|&y| count(y)).sum::<usize>());
    fullest.map_or(area.rows(), |band| band[0]..band[band.len() - 1] + 1)
}

/// One pass from left to right. `belong` gets the taller of two boxes first.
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
    // A photograph or a panel must not swallow the words that lie within its box.
    let is_apart = is_a_word(low) && !tall.overlaps(low)
        || is_a_short_word(low) && tall.height > 2 * low.height;
    // Nor must an indent guide or the side of a box swallow the letters beside it.
    let is_beside_bar = tall.width * 3 <= tall.height && low.height > MIN_HEIGHT;
    reach.intersection(low).height == low.height
        && tall.height >= MIN_HEIGHT
        && gap(tall, low) * 4 <= tall.height * 5
        && !is_apart
        && !is_beside_bar
}

/// Of two or three letters, or more.
fn is_a_short_word(area: Rect) -> bool {
    is_a_word(area) || area.height >= MIN_SHORT_WORD_HEIGHT && area.width * 2 > 3 * area.height
}

fn is_a_word(area: Rect) -> bool {
    area.height > MIN_HEIGHT && area.width > 3 * area.height
}
