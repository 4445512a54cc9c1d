//! The words at the place of a click.

use std::collections::HashSet;

use itertools::Itertools;
use videoarm_geometry::{Point, Rect};

use super::results::Screen;
use crate::ocr::TextLine;
use crate::text::shorten;

const MAX_CHARS: usize = 60;
/// The height of a pointer, where there is none to measure by.
const USUAL_REACH: usize = 32;
/// In heights of the pointer.
const FIELD_WIDTH: usize = 16;
const MIN_WORD_LIKENESS: f64 = 0.7;
const MAX_VOTES: usize = 5;

/// The label at `place`. `control` is what lit up there, if anything did.
///
/// In `pointed_at`, the screen before the click, the pointer hides a letter or two. So the line is
/// taken as most of the first few `others` show it in the clear.
pub(super) fn at<'a>(
    place: Point,
    control: Option<Rect>,
    pointed_at: Screen<'a>,
    others: impl Iterator<Item = Screen<'a>>,
) -> Option<TextLine> {
    let mut others = others.peekable();
    let reach = pointed_at.pointer.map_or(USUAL_REACH, |image| image.height);
    let in_the_clear = |screen: Screen<'a>| {
        screen.lines.iter().filter(move |line| {
            screen
                .pointer
                .is_none_or(|image| !image.overlaps(line.area))
        })
    };
    let is_at = |line: &TextLine| line.area.grown(4, 4).contains(Rect::at(place));
    // The pointer may hide a short label altogether, or join two.
    let earlier = others
        .peek()
        .copied()
        .into_iter()
        .flat_map(in_the_clear)
        .collect_vec();
    let is_spoiled = |line: &TextLine| {
        !in_the_clear(pointed_at).contains(line)
            && earlier.iter().any(|clear| clear.area.overlaps(line.area))
    };
    let lines = pointed_at
        .lines
        .iter()
        .filter(|line| !is_spoiled(line))
        .chain(earlier.iter().copied());
    // An I-beam is in a field, whose words begin at its far left.
    let is_in_a_field = pointed_at
        .pointer
        .is_some_and(|image| image.width * 2 <= image.height);
    let field = Rect::at(place).grown(FIELD_WIDTH * reach, reach / 2);
    let field = Rect::new(field.x..place.x, field.rows());
    let in_field = || nearest(place, Some(field), reach, lines.clone()).filter(|_| is_in_a_field);
    let line = match nearest(place, control, reach, lines.clone()).or_else(in_field)? {
        line if in_the_clear(pointed_at).contains(line) && is_at(line) => line,
        line => {
            let is_same = |other: &&TextLine| {
                let [hidden, clear] = [&line.text, &other.text].map(|text| text.to_lowercase());
                let is_alike = clear.contains(hidden.trim())
                    || strsim::normalized_levenshtein(&hidden, &clear) >= 0.5;
                // In another frame the line may be joined to its neighbours.
                let is_as_large = line.area.grown(reach, reach / 2).contains(other.area)
                    && other.area.overlaps(line.area);
                is_as_large
                    && !other.is_doubtful()
                    && (is_alike || hidden.chars().count() <= 2 && clear.chars().count() <= 2)
            };
            let same = others
                .filter_map(|screen| in_the_clear(screen).find(is_same))
                .take(MAX_VOTES)
                .collect_vec();
            let votes =
                |one: &&&TextLine| same.iter().filter(|other| other.text == one.text).count();
            same.iter().rev().max_by_key(votes).copied().unwrap_or(line)
        }
    };
    let words = words_in(line, control, place);
    words.chars().any(char::is_alphanumeric).then(|| TextLine {
        text: shorten(&words, MAX_CHARS),
        ..line.clone()
    })
}

/// Mends each word that the pointer has spoiled, by the likest of the `known` words that were read in
/// the clear anywhere.
pub(super) fn mended(label: &str, known: &HashSet<&str>) -> String {
    let mend = |word: &str| {
        let is_sound =
            known.contains(word) || word.chars().count() < 3 || word.contains(char::is_numeric);
        let likeness = |other: &&str| {
            (
                strsim::normalized_levenshtein(word, other),
                (*other).to_owned(),
            )
        };
        let likest = known
            .iter()
            .map(likeness)
            .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        likest
            .filter(|(likeness, _)| !is_sound && *likeness >= MIN_WORD_LIKENESS)
            .map_or(word.to_owned(), |(_, other)| other)
    };
    label.split(' ').map(mend).join(" ")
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
        control.width * 2 >= 3 * control.height
            && control.height * 10 >= 12 * line.area.height
            && control.grown(2, 2).contains(Rect::at(place))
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
