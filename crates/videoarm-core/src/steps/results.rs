//! The text that came or went after a gesture.

use std::cmp::Reverse;

use itertools::Itertools;
use videoarm_geometry::Rect;

use crate::ocr::{TextLine, layout};
use crate::text::fold::folded_with_numbers as key_of;
use crate::text::shorten;

const MAX_CHARS: usize = 90;
const SEPARATOR: &str = " | ";

/// A frame's lines, and the pointer's image in it.
#[derive(Clone, Copy)]
pub(super) struct Screen<'a> {
    pub(super) lines: &'a [TextLine],
    pub(super) pointer: Option<Rect>,
}

/// The lines of `screen` in `area` that `other` has nowhere.
pub(super) fn only_in<'a>(screen: Screen<'a>, other: Screen, area: Rect) -> Vec<&'a TextLine> {
    let known = other
        .lines
        .iter()
        .map(|line| (key_of(&line.text), line))
        .collect_vec();
    let is_new = |line: &&TextLine| {
        let letters = key_of(&line.text);
        let is_pointed_at = |area: Rect| {
            [screen.pointer, other.pointer]
                .iter()
                .flatten()
                .any(|pointer| pointer.overlaps(area))
        };
        let is_known = |(theirs, old): &(String, &TextLine)| {
            let is_misread = is_pointed_at(line.area)
                || line.is_doubtful()
                || old.is_doubtful()
                || line.area.height.abs_diff(old.area.height) * 4 > old.area.height;
            // What covers or uncovers a part of a line leaves the rest as it was.
            *theirs == letters
                || old.area.overlaps(line.area)
                    && (theirs.contains(&letters) && letters.len() > 2
                        || is_misread && strsim::normalized_levenshtein(theirs, &letters) >= 0.6)
        };
        !letters.is_empty()
            && (letters.len() > 3 || !line.is_doubtful())
            && line.area.overlaps(area)
            && !known.iter().any(is_known)
    };
    screen.lines.iter().filter(is_new).collect()
}

/// As many of `lines` as make one short line, in their order. The largest type is kept first, and
/// of equals the earliest.
pub(crate) fn summary(lines: &[&TextLine]) -> String {
    let usual = lines
        .iter()
        .map(|line| line.area.height)
        .sorted()
        .nth(lines.len() / 2)
        .unwrap_or(0);
    let rank = |&(_, line): &(usize, &&TextLine)| {
        (
            line.is_doubtful(),
            Reverse(line.area.height * 10 >= usual * 14),
            line.text.chars().count() < 3,
        )
    };
    let mut room = MAX_CHARS as isize;
    let fits = |(_, line): &(usize, &&TextLine)| {
        let is_first = room == MAX_CHARS as isize;
        room -= (line.text.chars().count() + SEPARATOR.len()) as isize;
        is_first || room >= 0
    };
    let kept = lines
        .iter()
        .enumerate()
        .sorted_by_key(rank)
        .take_while(fits)
        .sorted_by_key(|&(place, _)| place)
        .collect_vec();
    let text = kept
        .iter()
        .map(|(_, line)| shorten(&layout::marked(line), MAX_CHARS))
        .join(SEPARATOR);
    if kept.len() < lines.len() && !text.ends_with('…') {
        text + " …"
    } else {
        text
    }
}
