//! Tells a screen recording, a talk with slides and camera footage apart.
//!
//! A frame counts as *rendered* by a program if most of it is perfectly flat, if it is sharp marks
//! on one shade (a dithered GIF), or if it is a *page*: several lines of text. Slides differ from
//! other rendered frames by their large type and slow pace, or by alternating with a camera. A flat
//! cartoon with a caption is mistaken for a screen.

use serde::Serialize;

use super::lines::{is_legible, is_long_prose};
use crate::frames::decode::{Pixels, Render};
use crate::ocr::TextLine;
use crate::system::Result;
use crate::track::{Digests, Driver, finished};

/// The cache key. Raise its number whenever [`is_flat`] changes.
const KEY: &str = "flatness-1";
const SAMPLE_SIZE: (u32, u32) = (320, 180);
/// Up to this brightness, a row or column may be a black bar.
const BAR_LUMA: u8 = 24;
const MIN_FLAT_SHARE: f64 = 0.6;
/// In a dithered background, `MIN_SHADE_SHARE` of the pixels lie within this many grey levels.
const SHADE_LEVELS: usize = 25;
const MIN_SHADE_SHARE: f64 = 0.68;
/// In text, `MIN_SHARP_SHARE` of the pixels differ from a neighbour by this many grey levels.
const SHARP_STEP: u8 = 48;
const MIN_SHARP_SHARE: f64 = 0.05;
const MIN_PAGE_LINES: usize = 4;
const MIN_PAGE_LINE_BYTES: usize = 10;
/// If a smaller fraction of the frames is rendered, those are signs and captions in a film.
pub(super) const MIN_SLIDE_SHARE: f64 = 0.1;
/// If a larger fraction is rendered, the video is a screen recording or only slides.
const MOSTLY_RENDERED_SHARE: f64 = 0.6;
/// A video that alternates between a camera and pages is a talk only from this length on.
const MIN_TALK_SECONDS: f64 = 90.0;
/// A slide's lines are at least this fraction of the frame's height. A user interface has smaller
/// lines, or more of them.
const MIN_SLIDE_LINE_SHARE: f64 = 0.03;
const MAX_SLIDE_LINES: usize = 14;

/// What a video mostly shows, which decides how it is sampled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A program at work: each change matters.
    Screen,
    /// A talk: each slide matters, once.
    Slides,
    /// A camera's pictures, or an animation.
    Footage,
    /// No pictures.
    Audio,
}

/// The measurements that decide the kind.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Features {
    pub(crate) seconds: f64,
    pub(crate) flat_share: f64,
    /// `None` where text cannot be read.
    pub(crate) text: Option<TextFeatures>,
    /// Some scene is shorter than anyone shows a slide.
    pub(crate) has_brief_scenes: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TextFeatures {
    has_any: bool,
    page_share: f64,
    /// The fraction of pages away from the ends, where a film has its titles and credits.
    inner_page_share: f64,
    has_large_type: bool,
}

impl TextFeatures {
    pub(crate) fn of(screens: &[Vec<TextLine>], frame_height: u32) -> Self {
        let heights_in = |screen: &Vec<TextLine>| {
            let sure = screen.iter().filter(|line| !line.is_doubtful());
            let legible = sure.filter(|line| is_legible(&line.text));
            Vec::from_iter(legible.map(|line| line.area.height))
        };
        let heights = Vec::from_iter(screens.iter().map(heights_in));
        let counts = Vec::from_iter(heights.iter().map(Vec::len).filter(|&count| count > 0));
        let pages = Vec::from_iter(screens.iter().map(|screen| is_page(screen)));
        let page_share = |pages: &[bool]| {
            pages.iter().filter(|&&is_page| is_page).count() as f64 / pages.len().max(1) as f64
        };
        let line_share = median(heights.concat()) as f64 / f64::from(frame_height);
        Self {
            has_any: !counts.is_empty(),
            page_share: page_share(&pages),
            inner_page_share: page_share(&pages[pages.len() / 10..pages.len() * 3 / 4]),
            has_large_type: line_share >= MIN_SLIDE_LINE_SHARE && median(counts) <= MAX_SLIDE_LINES,
        }
    }
}

/// Grass and fur are read as many short lines, so only longer ones count.
fn is_page(screen: &[TextLine]) -> bool {
    let is_long = |line: &&TextLine| is_long_prose(line, MIN_PAGE_LINE_BYTES);
    screen.iter().filter(is_long).count() >= MIN_PAGE_LINES
}

fn median(mut values: Vec<usize>) -> usize {
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

impl Features {
    fn rendered_share(&self) -> f64 {
        (self.text).map_or(self.flat_share, |text| text.page_share.max(self.flat_share))
    }

    pub(crate) fn is_mostly_rendered(&self) -> bool {
        self.rendered_share() >= MOSTLY_RENDERED_SHARE
    }

    pub(crate) fn kind(&self) -> Kind {
        let has_text = self.text.is_none_or(|text| text.has_any);
        let has_pages = (self.text).is_none_or(|text| text.inner_page_share >= MIN_SLIDE_SHARE);
        let has_large_type = self.text.is_some_and(|text| text.has_large_type);
        let is_long = self.seconds >= MIN_TALK_SECONDS;
        match self.is_mostly_rendered() {
            true if has_large_type && !self.has_brief_scenes => Kind::Slides,
            true if has_text || !is_long => Kind::Screen,
            false if has_pages && is_long && self.rendered_share() >= MIN_SLIDE_SHARE => {
                Kind::Slides
            }
            _ => Kind::Footage,
        }
    }
}

/// The fraction of `frames` that are mostly flat, and whether the budget let all be decoded. Black
/// frames do not count.
pub(super) fn flat_share(driver: &Driver, frames: &[u64]) -> Result<(f64, bool)> {
    let (width, height) = SAMPLE_SIZE;
    let mut flatness = Digests {
        store: driver.store(KEY),
        activity: "sweeping",
        render: Render {
            crop: None,
            width,
            height,
            pixels: Pixels::Luma,
        },
        digest: |planes, render| {
            let luma = &planes[..(render.width * render.height) as usize];
            Vec::from_iter(is_flat(luma, render.width as usize).map(u8::from))
        },
    };
    let is_complete = finished(driver.first_pass().run(&mut flatness, frames))?;
    let verdicts = frames
        .iter()
        .filter_map(|frame| flatness.store.get_bytes(frame));
    let verdicts = Vec::from_iter(verdicts.flatten().map(f64::from));
    let share = verdicts.iter().sum::<f64>() / verdicts.len().max(1) as f64;
    Ok((share, is_complete))
}

/// Whether the picture inside any black bars has a plain background. `None` for a black one.
fn is_flat(luma: &[u8], width: usize) -> Option<bool> {
    let rows = Vec::from_iter(luma.chunks_exact(width));
    let is_lit = |&value: &u8| value > BAR_LUMA;
    let row_is_lit = |&y: &usize| rows[y].iter().any(is_lit);
    let column_is_lit = |&x: &usize| rows.iter().any(|row| is_lit(&row[x]));
    let down = (0..rows.len()).find(row_is_lit)?..(0..rows.len()).rfind(row_is_lit)?;
    let across = (0..width).find(column_is_lit)?..(0..width).rfind(column_is_lit)?;
    let (mut even, mut sharp, mut levels) = (0, 0, [0_u32; 256]);
    for (y, x) in down.flat_map(|y| across.clone().map(move |x| (y, x))) {
        let own = rows[y][x];
        let [right, below] = [rows[y][x + 1], rows[y + 1][x]];
        let step = own.abs_diff(right).max(own.abs_diff(below));
        even += u32::from(step == 0);
        sharp += u32::from(step >= SHARP_STEP);
        levels[usize::from(own)] += 1;
    }
    let shade = levels
        .windows(SHADE_LEVELS)
        .map(|near| near.iter().sum())
        .max()?;
    let share = |count: u32| f64::from(count) / f64::from(levels.iter().sum::<u32>().max(1));
    let is_dithered = share(shade) >= MIN_SHADE_SHARE && share(sharp) >= MIN_SHARP_SHARE;
    Some(share(even) >= MIN_FLAT_SHARE || is_dithered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn black_bars_do_not_make_a_film_flat() {
        let picture = |pixel: fn(usize) -> u8| Vec::from_iter((0..10_000).map(pixel));
        let film = picture(|at| match at / 1000 {
            5 => 50 + (at % 7) as u8,
            _ => 16,
        });
        let page = picture(|at| 200 + u8::from(at < 300));
        assert_eq!(is_flat(&film, 100), Some(false));
        assert_eq!(is_flat(&page, 100), Some(true));
        assert_eq!(is_flat(&picture(|_| 16), 100), None);
    }

    #[test]
    fn a_meadow_that_was_read_as_text_is_no_page() {
        let screen = |lines: [&str; 4]| {
            let line = |text: &str| TextLine {
                area: videoarm_geometry::Rect::of_size(300, 20),
                text: text.to_owned(),
                confidence: 1.0,
            };
            lines.map(line)
        };
        let meadow = ["bans nwt", "1 Yb ata lik a", "sega! Rd", "oe no. were roe"];
        assert!(!is_page(&screen(meadow)));
        let slide = [
            "Getting Started",
            "Unplug your mouse",
            "Close your eyes",
            "VoiceOver (Mac)",
        ];
        assert!(is_page(&screen(slide)));
    }

    #[test]
    fn the_kind_follows_the_share_of_pages_their_type_and_their_pace() {
        let kind = |seconds, page_share, has_large_type, has_brief_scenes| {
            let text = Some(TextFeatures {
                has_any: true,
                page_share,
                inner_page_share: page_share,
                has_large_type,
            });
            let features = Features {
                seconds,
                flat_share: 0.0,
                text,
                has_brief_scenes,
            };
            features.kind()
        };
        assert_eq!(kind(20.0, 1.0, false, false), Kind::Screen);
        assert_eq!(kind(20.0, 1.0, true, true), Kind::Screen);
        assert_eq!(kind(20.0, 1.0, true, false), Kind::Slides);
        assert_eq!(kind(7000.0, 0.25, false, false), Kind::Slides);
        assert_eq!(kind(7000.0, 0.05, true, false), Kind::Footage);
        assert_eq!(kind(20.0, 0.25, true, false), Kind::Footage);
    }
}
