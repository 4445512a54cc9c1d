//! The pixels of a line, by which it is known again.

use image::GrayImage;
use itertools::izip;
use videoarm_geometry::Rect;

use crate::pixels::{self, bounds, row};

/// Less contrast than this, in grey levels, is an empty stretch of a line.
const MIN_WORD_CONTRAST: u8 = 40;
/// A detector moves the sides of a line's box by up to this many pixels.
const BOX_JITTER: usize = 2;

/// How closely pixels must agree.
#[derive(Debug, Clone, Copy)]
pub(super) enum Likeness {
    /// They differ by less than another letter would.
    Same,
    /// Likewise, if it may have moved up or down by a part of a pixel.
    Scrolled,
    /// They may be the same line, through worse compression.
    Faint,
}

impl Likeness {
    /// What is asked of a line that has gone from one place to another.
    pub(super) fn after_move(from: Rect, to: Rect) -> Self {
        match from.x == to.x && from.y != to.y {
            true => Self::Scrolled,
            false => Self::Same,
        }
    }
}

pub(super) struct Pattern {
    /// The line, with a margin at either end where another letter would show, and a little of the
    /// rows above and below it.
    pixels: GrayImage,
    left_margin: usize,
    /// 0 where the line is at the top or bottom of the picture, which may have cut it.
    top_margin: usize,
    /// The size of the line itself.
    size: Rect,
    /// For each column: more than compression changes a pixel, and less than another letter does.
    tolerances: Vec<u8>,
    /// The columns of the middle row that have the most ink. They rule out most places at once.
    probe: usize,
}

const PROBE_COLUMNS: usize = 16;

impl Pattern {
    pub(super) fn of(picture: &GrayImage, area: Rect) -> Self {
        let framed = area
            .grown(area.height.min(area.width) / 2, 0)
            .intersection(bounds(picture));
        let whole = pixels::contrast(pixels::rows(picture, area)).max(MIN_WORD_CONTRAST);
        let mut tolerances = Vec::new();
        for left in framed.columns().step_by(2 * area.height) {
            let word = Rect::new(left..left + 2 * area.height, area.rows()).intersection(framed);
            let own = pixels::contrast(pixels::rows(picture, word));
            let contrast = if own >= MIN_WORD_CONTRAST { own } else { whole };
            tolerances.extend(std::iter::repeat_n(contrast / 3, word.width));
        }
        let middle = row(picture, framed.centre().y, framed.columns());
        let parts = middle.chunks_exact(PROBE_COLUMNS).enumerate();
        let probe = parts.max_by_key(|(_, part)| pixels::contrast([*part]));
        let margin = area.height.div_ceil(5);
        let has_room = area.y >= margin && area.bottom() + margin <= picture.height() as usize;
        let top_margin = if has_room { margin } else { 0 };
        Self {
            pixels: pixels::cut(picture, framed.grown(0, top_margin)),
            top_margin,
            left_margin: area.x - framed.x,
            size: Rect::of_size(area.width, area.height),
            tolerances,
            probe: probe.map_or(0, |(part, _)| part * PROBE_COLUMNS),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.pixels.len()
    }

    /// All that is compared for a line at `area`.
    pub(super) fn frame(&self, area: Rect) -> Rect {
        let left = area.x.saturating_sub(self.left_margin);
        Rect::new(left..left + self.pixels.width() as usize, area.rows())
    }

    /// Whether the line is in `picture` with its top left corner at that of `area`.
    pub(super) fn is_at(&self, picture: &GrayImage, area: Rect, likeness: Likeness) -> bool {
        // A line that an edge had cut must be read again once it has scrolled into view.
        let margin = match likeness {
            Likeness::Scrolled if self.top_margin == 0 || area.y < self.top_margin => return false,
            Likeness::Scrolled => self.top_margin,
            _ => 0,
        };
        let framed = self.frame(area).grown(0, margin);
        if area.x < self.left_margin || framed.intersection(bounds(picture)) != framed {
            return false;
        }
        let agrees = |y: usize, from: usize, count: usize| {
            let end = framed.width.min(from.saturating_add(count));
            let known = |y: usize| row(&self.pixels, self.top_margin - margin + y, from..end);
            let seen = |y: usize| row(picture, framed.y + y, framed.x + from..framed.x + end);
            let tolerances = self.tolerances[from..end].iter();
            let plain = known(y).iter().zip(seen(y)).map(|(a, b)| a.abs_diff(*b));
            match likeness {
                Likeness::Same => is_within(plain, tolerances),
                Likeness::Faint => is_within(plain.map(|one| one / 2), tolerances),
                Likeness::Scrolled => {
                    let rows = [y.saturating_sub(1), y, (y + 1).min(framed.height - 1)];
                    let ([a, b, c], [d, e, f]) = (rows.map(known), rows.map(seen));
                    let columns = izip!(a, b, c, d, e, f);
                    is_within(
                        columns.map(|(&a, &b, &c, &d, &e, &f)| {
                            between([a, b, c], e).min(between([d, e, f], b))
                        }),
                        tolerances,
                    )
                }
            }
        };
        agrees(framed.height / 2, self.probe, PROBE_COLUMNS)
            && (0..framed.height).all(|y| agrees(y, 0, usize::MAX))
    }

    /// The line's own area, if it is what a detector found at `found`. It was at `last` before.
    pub(super) fn near(&self, picture: &GrayImage, last: Rect, found: Rect) -> Option<Rect> {
        let jitter = BOX_JITTER.max(found.height / 6);
        if self.size.width.abs_diff(found.width) > 2 * jitter
            || self.size.height.abs_diff(found.height) > 2 * jitter
        {
            return None;
        }
        let corners = Rect::new(found.x..found.x + 1, found.y..found.y + 1).grown(jitter, jitter);
        let mut areas = corners
            .rows()
            .flat_map(|y| corners.columns().map(move |x| Rect { x, y, ..self.size }));
        areas.find(|&area| self.is_at(picture, area, Likeness::after_move(last, area)))
    }

    /// Whether reading the line at `area` again could give anything else.
    pub(super) fn is_redrawn(&self, picture: &GrayImage, area: Rect) -> bool {
        let seen = pixels::rows(picture, self.frame(area)).flatten();
        let total: usize = seen
            .zip(
                self.pixels
                    .iter()
                    .skip(self.top_margin * self.pixels.width() as usize),
            )
            .map(|(a, b)| usize::from(a.abs_diff(*b)))
            .sum();
        total > self.pixels.len()
    }
}

fn is_within<'a>(
    differences: impl Iterator<Item = u8>,
    tolerances: impl Iterator<Item = &'a u8>,
) -> bool {
    let excesses = differences
        .zip(tolerances)
        .map(|(one, &most)| one.saturating_sub(most));
    excesses.fold(0, u8::max) == 0
}

/// How far `level` is from all that a column takes within half a pixel of its middle (Birchfield
/// and Tomasi's dissimilarity).
fn between([above, middle, below]: [u8; 3], level: u8) -> u8 {
    let (up, down) = (above.midpoint(middle), below.midpoint(middle));
    let (least, most) = (up.min(down).min(middle), up.max(down).max(middle));
    level.saturating_sub(most).max(least.saturating_sub(level))
}
