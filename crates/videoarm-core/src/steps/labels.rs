//! The words at the place of a click.

use itertools::Itertools;
use videoarm_geometry::{Point, Rect};

use crate::ocr::TextLine;
use crate::text::shorten;

const MAX_CHARS: usize = 60;

/// The label at `place`. `control` is what lit up there, if anything did.
///
/// `pointed_at` has the lines of the frame before the click, where the pointer hides a letter or
/// two. `clear` has those of an earlier one, which may no longer be true.
pub(super) fn at(
    place: Point,
    control: Option<Rect>,
    pointed_at: &[TextLine],
    clear: &[TextLine],
) -> Option<TextLine> {
    let (now, earlier) = (
        nearest(place, control, pointed_at),
        nearest(place, control, clear),
    );
    let is_same = |earlier: &&TextLine| {
        now.is_none_or(|now| {
            let [a, b] = [&now.text, &earlier.text].map(|text| text.to_lowercase());
            b.contains(a.trim())
                || strsim::normalized_levenshtein(&a, &b) >= 0.45
                || now.is_doubtful()
        })
    };
    let line = earlier.filter(is_same).or(now)?;
    let words = words_in(line, control, place);
    words.chars().any(char::is_alphanumeric).then(|| TextLine {
        text: shorten(&words, MAX_CHARS),
        ..line.clone()
    })
}

fn nearest(place: Point, control: Option<Rect>, lines: &[TextLine]) -> Option<&TextLine> {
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
        let is_near = across <= 2 * area.height && down <= area.height
            || across == 0 && place.y < area.y && down <= 2 * area.height;
        (is_in_control || is_near).then_some((
            !is_in_control && (across, down) != (0, 0),
            across + 4 * down,
        ))
    };
    lines
        .iter()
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
