//! Fixed-width type: finds a line's cells, and uses them to help tesseract, which learnt from print.
//!
//! The room around a narrow glyph makes tesseract see a space, or the glyph twice. So the line is
//! set tightly before it is read, which is also a third faster. Afterwards the text is aligned with
//! the cells, where spaces, quotes, dashes and underscores can be told by their boxes alone.
//!
//! It does not apply to a line that is underlined, or has under five letters.

use std::ops::Range;

use image::GrayImage;
use image::imageops::{self, FilterType};

/// In a strip's pixels. Chinese and Japanese are wider, and need no help.
const PITCHES: Range<f64> = 12.0..26.5;
const MIN_CELLS: f64 = 4.5;
/// From one pitch that is tried to the next, the last cell moves by this share of a cell.
const PITCH_STEP: f64 = 0.08;
/// The ink on the borders between cells, over that of a mean column. A short line can fit by
/// chance, so it is allowed less.
const MAX_BORDER_INK: f64 = 0.22;
const BORDER_INK_PER_CELL: f64 = 0.012;
/// Of the glyphs, this share lies within the next share of a cell from its middle.
const MIN_CENTRED_SHARE: f64 = 0.8;
const MAX_OFF_CENTRE: f64 = 0.17;
const INK_LEVEL: u8 = 160;
/// What is left between the letters of a word, in pixels.
const LETTER_GAP: usize = 4;
const SPACE_CELLS: f64 = 1.3;
const SQUEEZE: f64 = 0.8;
/// Tesseract adds and drops these.
const MARKS: &str = " _'\"-—.,";

/// What one cell holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// One of these characters, and likeliest the first.
    Mark(&'static str),
    /// Reaches from above the letters to below them.
    Bracket,
    /// Stands on the baseline, as high as a capital and with room at its sides.
    Digit,
    Letter,
}

const SPACE: Shape = Shape::Mark(" ");

/// A strip in fixed-width type.
pub(crate) struct FixedWidth {
    /// The strip, set tightly.
    pub(crate) tightened: GrayImage,
    /// With one space for each gap.
    pub(crate) shapes: Vec<Shape>,
}

impl FixedWidth {
    pub(crate) fn of(strip: &GrayImage) -> Option<Self> {
        let (pitch, first_border) = fit(strip)?;
        let border = |cell: usize| first_border + (cell as f64 - 1.0) * pitch;
        let cells = (0..).take_while(|&cell| border(cell) < f64::from(strip.width()));
        let glyph = |cell| Glyph::within(strip, border(cell) + 1.0..border(cell + 1));
        let glyphs: Vec<Option<Glyph>> = cells.map(glyph).collect();

        let inked = || glyphs.iter().flatten();
        let centred = inked().filter(|glyph| glyph.off_centre <= MAX_OFF_CENTRE * pitch);
        if (centred.count() as f64) < MIN_CENTRED_SHARE * inked().count() as f64 {
            return None;
        }
        let letters = inked().filter(|glyph| glyph.rows.len() as f64 >= 0.75 * pitch);
        let mut bottoms = Vec::from_iter(letters.map(|glyph| glyph.rows.end));
        bottoms.sort_unstable();
        // Some reach lower, and none stops higher.
        let baseline = *bottoms.get(bottoms.len() / 4)?;

        let shape = |glyph: &Option<Glyph>| match glyph {
            Some(glyph) => glyph.shape(baseline, pitch),
            None => SPACE,
        };
        let mut shapes = Vec::from_iter(glyphs.iter().map(shape));
        let blank = (0..shapes.len()).filter(|&cell| shapes[cell] == SPACE);
        let spaces = Vec::from_iter(blank.map(|cell| (border(cell) + pitch / 2.0) as u32));
        shapes.dedup_by(|a, b| (*a, *b) == (SPACE, SPACE));
        shapes.pop_if(|last| *last == SPACE);
        shapes.drain(..usize::from(shapes[0] == SPACE));
        Some(Self {
            tightened: tightened(strip, &spaces, pitch),
            shapes,
        })
    }
}

/// The pitch and the first border of the grid whose borders cross least ink, if that is little.
fn fit(strip: &GrayImage) -> Option<(f64, f64)> {
    let mut ink = vec![0_u32; strip.width() as usize];
    for row in strip.chunks_exact(ink.len()) {
        let darkness = row.iter().map(|&level| 191_u8.saturating_sub(level));
        (ink.iter_mut().zip(darkness)).for_each(|(sum, dark)| *sum += u32::from(dark));
    }
    let left = ink.iter().position(|&sum| sum > 0)?;
    let ink = &ink[left..=ink.iter().rposition(|&sum| sum > 0)?];
    let (width, total) = (ink.len() as f64, f64::from(ink.iter().sum::<u32>()));
    let next = |pitch: &f64| Some(pitch + PITCH_STEP * pitch * pitch / width);
    let pitches = std::iter::successors(Some(PITCHES.start), next)
        .take_while(|&pitch| pitch < PITCHES.end.min(width / MIN_CELLS));
    // For one pitch, all the first borders are tried at once.
    let best_of = |pitch: f64| {
        let firsts = (0.55 * pitch) as usize..pitch as usize + 2;
        let (mut sums, mut count) = (vec![0; firsts.len()], 0);
        let borders = |cell: usize| {
            ink.get((cell as f64 * pitch) as usize..)?
                .get(firsts.clone())
        };
        for columns in (0..).map_while(borders) {
            sums.iter_mut().zip(columns).for_each(|(a, b)| *a += b);
            count += 1;
        }
        let least = sums.iter().copied().min()?;
        let clearest = Vec::from_iter(firsts.zip(sums).filter(|&(_, sum)| sum == least));
        let border_ink = f64::from(least) / f64::from(count) / (total / width);
        Some((
            border_ink,
            clearest.len(),
            pitch,
            clearest[clearest.len() / 2].0,
        ))
    };
    // Of grids that cross nothing, the true one leaves most room.
    let (border_ink, _, pitch, first) =
        (pitches.filter_map(best_of)).min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))?;
    let allowed = MAX_BORDER_INK.min(BORDER_INK_PER_CELL * (width / pitch - 3.0));
    (border_ink <= allowed).then_some((pitch, (left + first) as f64 % pitch))
}

/// `spaces` has a column of each empty cell.
fn tightened(strip: &GrayImage, spaces: &[u32], pitch: f64) -> GrayImage {
    let is_inked = |x: u32| (0..strip.height()).any(|y| strip.get_pixel(x, y)[0] < INK_LEVEL);
    let columns = Vec::from_iter((0..strip.width()).map(|x| (x, is_inked(x))));
    let mut kept = Vec::new();
    for run in columns.chunk_by(|a, b| a.1 == b.1) {
        let room = match run[0].1 {
            true => run.len(),
            false if run.iter().any(|(x, _)| spaces.contains(x)) => (SPACE_CELLS * pitch) as usize,
            false => LETTER_GAP,
        };
        let dropped = room / 2..run.len().saturating_sub(room - room / 2);
        let places = (0..run.len()).filter(|place| !dropped.contains(place));
        kept.extend(places.map(|place| run[place].0));
    }
    let (width, height) = (kept.len() as u32, strip.height());
    let tight = GrayImage::from_fn(width, height, |x, y| *strip.get_pixel(kept[x as usize], y));
    let squeezed = (f64::from(width) * SQUEEZE).ceil() as u32;
    imageops::resize(&tight, squeezed, height, FilterType::CatmullRom)
}

/// The ink of one cell.
struct Glyph {
    rows: Range<u32>,
    width: u32,
    off_centre: f64,
    /// It is in two parts, side by side or one above the other.
    has_blank_column: bool,
    has_blank_row: bool,
}

impl Glyph {
    fn within(strip: &GrayImage, cell: Range<f64>) -> Option<Self> {
        let columns = cell.start as u32..(cell.end as u32).min(strip.width());
        let is_ink = |x: u32, y: u32| strip.get_pixel(x, y)[0] < INK_LEVEL;
        let all_rows = || 0..strip.height();
        let xs = Vec::from_iter((columns.clone()).filter(|&x| all_rows().any(|y| is_ink(x, y))));
        let ys = Vec::from_iter(all_rows().filter(|&y| columns.clone().any(|x| is_ink(x, y))));
        let (across, rows) = (*xs.first()?..xs.last()? + 1, *ys.first()?..ys.last()? + 1);
        let middle = f64::from(across.start + across.end) / 2.0;
        // Less is a speck, or the rim of a neighbour.
        (xs.len() >= 2 && xs.len() * ys.len() >= 6).then(|| Self {
            width: across.len() as u32,
            off_centre: (middle - cell.start.midpoint(cell.end)).abs(),
            has_blank_column: xs.len() < across.len(),
            has_blank_row: ys.len() < rows.len(),
            rows,
        })
    }

    /// The bounds are in cells. In most faces small letters are 0.9 high, and capitals 1.2.
    fn shape(&self, baseline: u32, pitch: f64) -> Shape {
        let above_baseline = |y: u32| (f64::from(baseline) - f64::from(y)) / pitch;
        let (top, bottom) = (
            above_baseline(self.rows.start),
            above_baseline(self.rows.end),
        );
        let (width, height) = (f64::from(self.width) / pitch, top - bottom);
        let is_high = bottom >= 0.45 && top >= 0.95;
        Shape::Mark(match () {
            () if top <= 0.12 && width >= 0.6 => "_",
            () if top <= 0.4 && width <= 0.5 && bottom < -0.14 => ",.",
            () if top <= 0.4 && width <= 0.45 && bottom < 0.12 => ".,",
            () if is_high && self.has_blank_column => "\"",
            () if is_high && width <= 0.36 => "'`",
            () if is_high && width <= 0.6 => "\"'`",
            () if is_high => "\"*^",
            () if bottom >= 0.2 && width >= 0.35 && height <= 0.25 => "-",
            () if bottom >= 0.2 && width >= 0.35 && height <= 0.35 => "-~",
            () if bottom >= 0.08 && width >= 0.6 && height <= 0.7 && self.has_blank_row => "=",
            () if top >= 1.05 && bottom <= -0.12 && width <= 0.75 => return Shape::Bracket,
            () if top >= 1.05 && bottom > -0.12 && width <= 0.88 => return Shape::Digit,
            () => return Shape::Letter,
        })
    }
}

impl Shape {
    /// What a cell of this shape holds if it was read as `read`, and how unlikely that is.
    fn given(self, read: char) -> (char, usize) {
        match (self, read) {
            (Self::Mark(marks), _) if marks.contains(read) => (read, 0),
            (Self::Mark(marks), _) => {
                let is_unlike = read.is_alphanumeric() || (self == SPACE) != (read == ' ');
                let likeliest = marks.chars().next().unwrap_or(read);
                (likeliest, if is_unlike { 5 } else { 1 })
            }
            (Self::Bracket, 'C') => ('(', 0),
            (Self::Digit, '@') => ('0', 0),
            (_, ' ') => (read, 6),
            _ => (read, if MARKS.contains(read) { 3 } else { 0 }),
        }
    }

    /// The same if it was passed over.
    fn unread(self) -> (Option<char>, usize) {
        match self {
            Self::Mark(marks) => (marks.chars().next(), 2),
            _ => (None, 4),
        }
    }
}

/// `text` with the marks that `shapes` show, by the alignment of least edit cost. It is left as it
/// is where the two have little to do with each other.
pub(crate) fn mended(text: &str, shapes: &[Shape]) -> String {
    #[derive(Clone, Copy, Default)]
    struct Step {
        cost: usize,
        from: (usize, usize),
        put: Option<char>,
    }
    let read: Vec<char> = text.chars().collect();
    let mut steps = vec![vec![Step::default(); read.len() + 1]; shapes.len() + 1];
    let places = (0..=shapes.len()).flat_map(|cell| (0..=read.len()).map(move |at| (cell, at)));
    for (cell, at) in places.skip(1) {
        let step = |from: (usize, usize), (put, cost): (Option<char>, usize)| Step {
            cost: steps[from.0][from.1].cost + cost,
            from,
            put,
        };
        let matched = (cell > 0 && at > 0).then(|| {
            let (put, cost) = shapes[cell - 1].given(read[at - 1]);
            step((cell - 1, at - 1), (Some(put), cost))
        });
        let unread = (cell > 0).then(|| step((cell - 1, at), shapes[cell - 1].unread()));
        let extra = (at > 0).then(|| match MARKS.contains(read[at - 1]) {
            true => step((cell, at - 1), (None, 2)),
            false => step((cell, at - 1), (Some(read[at - 1]), 4)),
        });
        let ways = [matched, unread, extra].into_iter().flatten();
        steps[cell][at] = ways.min_by_key(|step| step.cost).unwrap_or_default();
    }
    let last = steps[shapes.len()][read.len()];
    if last.cost > 4 + shapes.len() {
        return text.to_owned();
    }
    let before = |step: &Step| (step.from != (0, 0)).then(|| steps[step.from.0][step.from.1]);
    let path = Vec::from_iter(std::iter::successors(Some(last), before));
    let mended = String::from_iter(path.iter().rev().filter_map(|step| step.put));
    Vec::from_iter(mended.split_whitespace().map(with_paired_brackets)).join(" ")
}

/// Around a name, a square bracket whose partner was read as another kind is the one to trust.
fn with_paired_brackets(word: &str) -> String {
    let mut chars: Vec<char> = word.chars().collect();
    let marks = Vec::from_iter((0..chars.len()).filter(|&at| !chars[at].is_alphanumeric()));
    for pair in marks.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
        if let ('(' | '{', ']') | ('[', ')' | '}') = (chars[pair[0]], chars[pair[1]]) {
            (chars[pair[0]], chars[pair[1]]) = ('[', ']');
        }
    }
    String::from_iter(chars)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// A strip with a box for each glyph of `text`, `advance` pixels after the one before.
    fn set(text: &str, advance: impl Fn(usize) -> u32) -> GrayImage {
        let mut strip = GrayImage::from_pixel(24 * text.len() as u32, 38, [255].into());
        let mut left = 0;
        for (place, glyph) in text.chars().enumerate() {
            let (columns, rows) = match glyph {
                ' ' => (0..0, 0..0),
                '_' => (1..17, 31..34),
                '-' => (4..14, 19..22),
                '.' => (7..11, 24..28),
                '\'' => (7..11, 5..13),
                '(' | ')' => (5..13, 4..33),
                '0' => (2..16, 6..28),
                _ => (2..16, 12..28),
            };
            for (x, y) in columns.flat_map(|x| rows.clone().map(move |y| (x, y))) {
                strip.put_pixel(left + x, y, [0].into());
            }
            left += advance(place);
        }
        strip
    }

    #[test]
    fn marks_are_mended_by_their_cells() {
        for (truth, read) in [
            ("cy.get('.nav') x", "cy. getC*.nav'' )x"),
            ("run __main__ --now", "run _main_ -—-now"),
            ("move(0.0) a-0", "move (@.@) a-@"),
            ("some other text", "1"),
        ] {
            let strip = set(truth, |_| 18);
            let line = FixedWidth::of(&strip).unwrap();
            assert!(line.tightened.width() < 18 * truth.len() as u32);
            let expected = if read == "1" { read } else { truth };
            assert_eq!(mended(read, &line.shapes), expected);
        }
    }

    #[test]
    fn square_brackets_come_in_pairs() {
        let read = ["xs{idx]", "(INFO]", "f(a[0])", "[0,1)", "[f(x)]"];
        let typed = ["xs[idx]", "[INFO]", "f(a[0])", "[0,1)", "[f(x)]"];
        assert_eq!(read.map(with_paired_brackets), typed);
    }

    #[test]
    fn proportional_type_is_left_alone() {
        let advance = |place: usize| [15, 22, 16, 15, 21, 23, 15][place * place % 7];
        assert!(FixedWidth::of(&set("some words in a menu or dialog", advance)).is_none());
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(64))]

        #[test]
        fn a_line_that_was_read_right_stays(text in "[a-e]{4}( ?[a-e_'.()0-]){4,30}[a-e]") {
            if let Some(line) = FixedWidth::of(&set(&text, |_| 18)) {
                prop_assert_eq!(mended(&text, &line.shapes), text);
            }
        }
    }
}
