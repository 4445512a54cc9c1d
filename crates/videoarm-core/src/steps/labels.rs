//! The words at the place of a click.

use itertools::Itertools;
use videoarm_geometry::{Point, Rect};

use super::results::Screen;
use crate::ocr::TextLine;
use crate::text::shorten;

const MAX_CHARS: usize = 60;
/// The height of a pointer, where there is none to measure by.
const USUAL_REACH: usize = 32;

/// The label at `place`. `control` is what lit up there, if anything did.
///
/// In `pointed_at`, the screen before the click, the pointer hides a letter or two. So the line is
/// taken from the first of `others` that shows it in the clear.
pub(super) fn at<'a>(
    place: Point,
    control: Option<Rect>,
    pointed_at: Screen<'a>,
    mut others: impl Iterator<Item = Screen<'a>>,
) -> Option<TextLine> {
    let reach = pointed_at.pointer.map_or(USUAL_REACH, |image| image.height);
    let in_the_clear = |screen: Screen<'a>| {
        screen.lines.iter().filter(move |line| {
            screen
                .pointer
                .is_none_or(|image| !image.overlaps(line.area))
        })
    };
    let is_at = |line: &TextLine| line.area.grown(4, 4).contains(Rect::at(place));
    let line = match nearest(place, control, reach, pointed_at.lines.iter()) {
        Some(line) if in_the_clear(pointed_at).contains(line) && is_at(line) => line,
        Some(line) => {
            let is_same = |other: &&TextLine| {
                let [hidden, clear] = [&line.text, &other.text].map(|text| text.to_lowercase());
                let is_alike = clear.contains(hidden.trim())
                    || strsim::normalized_levenshtein(&hidden, &clear) >= 0.5;
                other.area.intersection(line.area).area() * 2 >= line.area.area()
                    && (is_alike || line.is_doubtful() || hidden.chars().count() <= 2)
            };
            let mut same = others.filter_map(|screen| in_the_clear(screen).find(is_same));
            same.find(|other| !other.is_doubtful()).unwrap_or(line)
        }
        // A short label may be hidden altogether.
        None => nearest(place, control, reach, in_the_clear(others.next()?))?,
    };
    let words = words_in(line, control, place);
    words.chars().any(char::is_alphanumeric).then(|| TextLine {
        text: shorten(&words, MAX_CHARS),
        ..line.clone()
    })
}

/// `reach` is the pointer's height, which is about that of a line of the interface.
fn nearest<'a>(
    place: Point,
    control: Option<Rect>,
    reach: usize,
    lines: impl Iterator<Item = &'a TextLine>,
) -> Option<&'a TextLine> {
    let apart = |at: usize, from: usize, to: usize| at.abs_diff(at.clamp(from, to));
    let distance = |line: &TextLine| {
        let area = line.area;
        let (across, down) = (
            apart(place.x, area.x, area.right()),
            apart(place.y, area.y, area.bottom()),
        );
        let is_in_control =
            control.is_some_and(|control| control.grown(2, 2).contains(Rect::at(area.centre())));
        // A box is ticked beside its words, and an icon is named below.
        let is_near = across <= reach && 2 * down <= reach
            || across == 0 && place.y < area.y && down <= reach && area.height < reach;
        (is_in_control || is_near).then_some((
            !is_in_control && (across, down) != (0, 0),
            across + 4 * down,
        ))
    };
    lines
        .filter_map(|line| Some((distance(line)?, line)))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, line)| line)
}

/// The items of a menu bar or a row of tabs may be read as one line.
fn words_in(line: &TextLine, control: Option<Rect>, place: Point) -> String {
    let count = line.text.chars().count().max(1);
    let column = |letter: usize| line.area.x + line.area.width * letter / count;
    let pieces = |separator: &'static str| {
        let spans = line.text.split(separator).scan(0, move |start, piece| {
            let (from, to) = (*start, *start + piece.chars().count());
            *start = to + separator.len();
            Some((column(from)..column(to), piece.trim()))
        });
        spans.filter(|(_, piece)| !piece.is_empty())
    };
    // A ring that a recorder draws around the pointer is as wide as it is high.
    let is_an_item = |control: &Rect| {
        control.width * 2 >= 3 * control.height && control.width * 3 < line.area.width * 2
    };
    let inside = control.filter(is_an_item).map(|control| {
        let is_inside = |(columns, _): &(std::ops::Range<usize>, &str)| {
            control
                .columns()
                .contains(&columns.start.midpoint(columns.end))
        };
        pieces(" ")
            .filter(is_inside)
            .map(|(_, word)| word)
            .join(" ")
    });
    let nearest = || {
        pieces("  ")
            .min_by_key(|(columns, _)| place.x.abs_diff(place.x.clamp(columns.start, columns.end)))
    };
    inside
        .filter(|words| !words.is_empty())
        .or_else(|| Some(nearest()?.1.to_owned()))
        .unwrap_or_default()
}
