//! Cuts out the lines that bear most on a question, with as much around them as stays legible.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use itertools::Itertools;
use videoarm_geometry::Rect;

use super::timeline::View;
use crate::frames::layout::PATCH_SIDE;
use crate::text::fold::folded;

/// A close-up draws its line this high, but enlarges it at most twice.
const LEGIBLE_LINE_PIXELS: f64 = 13.0;
const MAX_SCALE: f64 = 2.0;
/// This holds about a hundred legible letters.
const CELL_WIDTH: f64 = 784.0;
/// A cell with fewer patches would show too little around its line, and one with more is wasted.
const CELL_PATCHES: RangeInclusive<u32> = 150..=300;
/// A view that bears less on the question than this fraction of the best is a weak hit.
const MIN_RELEVANCE_FRACTION: f64 = 0.4;

/// How many of `patches` an image of `count` close-ups takes.
pub(super) fn needed(patches: u32, count: usize) -> u32 {
    patches.min(CELL_PATCHES.end() * count as u32)
}

/// The part to show of each frame, all of one shape. The best line is often not the one that was
/// meant, so several share the `patches`. `relevant` has the best first.
pub(super) fn crops(relevant: &[&View], whole: Rect, patches: u32) -> BTreeMap<u64, Rect> {
    let least = relevant.first().map_or(0.0, |best| best.relevance) * MIN_RELEVANCE_FRACTION;
    let strong = relevant.iter().filter(|view| view.relevance >= least);
    let lines = (strong.filter_map(|view| Some((view.frame, view.focus.as_ref()?))))
        .unique_by(|(_, line)| folded(&line.text))
        .take((patches / CELL_PATCHES.start()) as usize)
        .collect_vec();
    let cell_height = f64::from(needed(patches, lines.len()) * PATCH_SIDE.pow(2))
        / CELL_WIDTH
        / lines.len() as f64;
    let (all_across, all_down) = (whole.width as f64, whole.height as f64);
    let crop = |line: Rect| {
        let legible = (LEGIBLE_LINE_PIXELS / line.height as f64).min(MAX_SCALE);
        // The line's ends are kept, and the crop stays within the frame.
        let scale = (legible.min(CELL_WIDTH / line.width as f64))
            .max(CELL_WIDTH / all_across)
            .max(cell_height / all_down);
        // What a line brings up mostly stands after it and below it.
        let around = |start: usize, own: usize, side: f64, all: usize| {
            let length = ((side / scale) as usize).clamp(1, all);
            let start = (start.saturating_sub(length.saturating_sub(own) / 3)).min(all - length);
            start..start + length
        };
        Rect::new(
            around(line.x, line.width, CELL_WIDTH, whole.width),
            around(line.y, line.height, cell_height, whole.height),
        )
    };
    (lines
        .into_iter()
        .map(|(frame, line)| (frame, crop(line.area))))
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::media::time::Span;
    use crate::ocr::TextLine;
    use proptest::prelude::*;

    fn view(frame: u64, text: &str, relevance: f64, area: Rect) -> View {
        let (start, end) = (0.0, 1.0);
        View {
            relevance,
            focus: Some(TextLine {
                area,
                text: text.to_owned(),
                confidence: 1.0,
            }),
            ..View::new(Span { start, end }, frame..=frame, frame)
        }
    }

    #[test]
    fn neither_a_repeated_line_nor_a_weak_one_gets_a_cell() {
        let area = Rect::new(0..200, 0..13);
        let lines = [
            ("Saved", 5.0),
            ("Saved", 5.0),
            ("Failed", 3.0),
            ("File", 1.0),
        ];
        let views = (0..)
            .zip(lines)
            .map(|(frame, (text, relevance))| view(frame, text, relevance, area));
        let views = views.collect_vec();
        let found = crops(&views.iter().collect_vec(), Rect::of_size(1920, 1080), 600);
        assert_eq!(
            found,
            [0, 2].map(|frame| (frame, Rect::of_size(784, 300))).into()
        );
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn a_crop_lies_within_the_frame_and_holds_the_start_of_its_line(
            (width, height) in (64..4000_usize, 64..3000_usize),
            (across, down) in (0.0..0.9, 0.0..0.9),
            size in (1..2000_usize, 1..200_usize),
            patches in 150..700_u32,
        ) {
            let whole = Rect::of_size(width, height);
            let (x, y) = ((across * width as f64) as usize, (down * height as f64) as usize);
            let line = Rect::new(x..x + size.0, y..y + size.1).intersection(whole);
            let crop = crops(&[&view(0, "Saved", 1.0, line)], whole, patches)[&0];
            prop_assert!(whole.contains(crop) && crop.contains(Rect::new(x..x + 1, y..y + 1)));
        }
    }
}
