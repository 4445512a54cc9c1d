//! Joins the screens of a scroll into one page.
//!
//! The *pane* is the part of the screen that scrolls. Each screen's rows in it are aligned with
//! the page so far by the rows that both have, and then replace the stretch that they cover. So
//! lines that are typed, changed or deleted end as they were last seen.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use videoarm_ocr::TextLine;

use super::layout;
use videoarm_geometry::Rect;

/// Stands between two screens that share no row.
pub(super) const BREAK: &str = "[…]";
/// A shorter row, such as `}`, is too common to align by.
const MIN_ANCHOR_CHARS: usize = 4;
/// Between two screens, at most this many rows are added or deleted in the middle.
const MAX_EDITED_ROWS: usize = 12;
/// Rows that an edit has moved are known by at least this many characters.
const MIN_EDITED_CHARS: usize = 12;

#[derive(Clone)]
struct Row {
    lines: Vec<TextLine>,
    /// Its text with no spaces, which readings differ in most.
    key: String,
    /// Whether an empty line comes before it, if a row before it has been seen.
    follows_gap: Option<bool>,
    /// It is doubtful, or the pane's edge may have cut it.
    is_weak: bool,
}

/// The page, and the places of the screens that share no row with the page before them.
pub(crate) fn page(screens: &[Vec<TextLine>]) -> (String, Vec<usize>) {
    let pane = pane(screens);
    let (mut rows, mut breaks, mut top) = (Vec::<Row>::new(), Vec::new(), 0);
    for (place, screen) in screens.iter().enumerate() {
        let is_inside = |line: &&TextLine| {
            pane.is_none_or(|pane| {
                pane.overlaps(line.area) && pane.rows().contains(&line.area.centre().y)
            })
        };
        let seen = rows_of(without_gutter(
            screen.iter().filter(is_inside).cloned().collect(),
        ));
        let anchors = anchors(&rows, &seen, top);
        if let Some(&(at, row)) = anchors.first() {
            top = at.saturating_sub(row);
            merge(&mut rows, seen, &anchors);
            continue;
        }
        // A screen that is blurred, or on its way to another, does not last into the next.
        let stays = screens
            .get(place + 1)
            .is_none_or(|next| shared_chars(screen, next) * 2 > chars(screen));
        let is_known = rows[top.min(rows.len())..]
            .iter()
            .map(|row| &row.key)
            .eq(seen.iter().map(|row| &row.key));
        if seen.is_empty() || is_known || !stays && !rows.is_empty() {
            continue;
        }
        // What had no row to align by, such as a first word being typed, has only grown.
        if !rows[top.min(rows.len())..]
            .iter()
            .any(|row| row.key.len() >= MIN_ANCHOR_CHARS)
            || seen.len() == 1 && rows.len() == top + 1
        {
            rows.truncate(top);
        } else {
            breaks.push(place);
            rows.push(break_row(&seen[0]));
        }
        top = rows.len();
        rows.extend(seen);
    }
    (render(&rows), breaks)
}

fn chars(lines: &[TextLine]) -> usize {
    lines.iter().map(|line| line.text.len()).sum()
}

fn shared_chars(a: &[TextLine], b: &[TextLine]) -> usize {
    let shared = a
        .iter()
        .filter(|line| b.iter().any(|other| other.text == line.text));
    shared.map(|line| line.text.len()).sum()
}

/// The columns of all that scrolled, and the rows between what stood still above and below it.
fn pane(screens: &[Vec<TextLine>]) -> Option<Rect> {
    let (mut moved_area, mut still) = (None::<Rect>, Vec::new());
    let mut scrolls = 0;
    for (before, after) in screens.iter().tuple_windows() {
        let (mut moved, mut stayed) = (Vec::new(), Vec::new());
        for line in after {
            let copies = before.iter().filter(|old| {
                old.text == line.text && old.area.x.abs_diff(line.area.x) <= line.area.height
            });
            match copies.exactly_one() {
                Ok(old) if old.area.y.abs_diff(line.area.y) * 3 > line.area.height => {
                    moved.push(old.area.union(line.area))
                }
                Ok(old) if old.area.y == line.area.y => stayed.push(line.area),
                _ => {}
            }
        }
        let Some(area) = moved
            .iter()
            .copied()
            .reduce(Rect::union)
            .filter(|_| moved.len() > 1)
        else {
            continue;
        };
        stayed.retain(|line| line.intersection(area).width > 0);
        moved_area = Some(moved_area.map_or(area, |all| all.union(area)));
        // A new line in an editor moves only those below it.
        if moved.len() > stayed.len() {
            scrolls += 1;
            still.extend(stayed);
        }
    }
    let moved = moved_area?;
    let counts = still.into_iter().counts();
    let fixed = Vec::from_iter(
        counts
            .into_iter()
            .filter(|&(_, count)| 2 * count > scrolls)
            .map(|(area, _)| area),
    );
    let top = fixed
        .iter()
        .filter(|area| area.centre().y < moved.y)
        .map(|area| area.bottom())
        .max();
    let bottom = fixed
        .iter()
        .filter(|area| area.centre().y >= moved.bottom())
        .map(|area| area.y)
        .min();
    Some(Rect::new(
        moved.columns(),
        top.unwrap_or(0)..bottom.unwrap_or(usize::MAX / 2),
    ))
}

/// Takes off the numbers that begin the rows, if they count up by one down the screen.
fn without_gutter(lines: Vec<TextLine>) -> Vec<TextLine> {
    let rows = layout::rows(&lines);
    let number_of = |line: &TextLine| line.text.split(' ').next()?.parse::<usize>().ok();
    let numbers = Vec::from_iter(
        rows.iter()
            .filter_map(|row| Some((number_of(row[0])?, row[0]))),
    );
    let steps = numbers
        .windows(2)
        .filter(|pair| pair[0].0 + 1 == pair[1].0)
        .count();
    if steps < 2 || 2 * steps < rows.len() - 1 {
        return lines;
    }
    let digits = |line: &TextLine| line.text.find(' ').unwrap_or(line.text.len());
    let end_of = |line: &TextLine, bytes: usize| {
        line.area.x + line.area.width * bytes / line.text.chars().count()
    };
    let ends = numbers
        .iter()
        .map(|(_, line)| end_of(line, digits(line)))
        .sorted();
    let edge = ends.into_iter().nth(numbers.len() / 2).unwrap_or(0);
    let stripped = |line: &TextLine| {
        if line.area.x >= edge {
            return Some(line.clone());
        }
        let rest = line.text[digits(line)..].trim_start();
        let left = end_of(line, line.text.chars().count() - rest.chars().count());
        (!rest.is_empty()).then(|| TextLine {
            area: Rect::new(left..line.area.right(), line.area.rows()),
            text: rest.to_owned(),
            ..*line
        })
    };
    rows.into_iter().flatten().filter_map(stripped).collect()
}

fn rows_of(lines: Vec<TextLine>) -> Vec<Row> {
    let rows = layout::rows(&lines);
    let (gaps, count) = (layout::gaps(&rows), rows.len());
    let row = |(place, (lines, follows_gap)): (usize, (Vec<&TextLine>, bool))| Row {
        key: lines.iter().flat_map(|line| line.text.split(' ')).collect(),
        follows_gap: (place > 0).then_some(follows_gap),
        is_weak: place == 0 || place + 1 == count || lines.iter().any(|line| line.is_doubtful()),
        lines: lines.into_iter().cloned().collect(),
    };
    rows.into_iter().zip(gaps).enumerate().map(row).collect()
}

/// Pairs of a place in `page` and one in `seen` that hold the same row, both increasing. `top` is
/// where the screen before began, which decides between passages that are alike.
fn anchors(page: &[Row], seen: &[Row], top: usize) -> Vec<(usize, usize)> {
    let places = (page.iter().enumerate().map(|(at, row)| (&row.key, at))).into_group_map();
    let counts = seen.iter().counts_by(|row| &row.key);
    let usable = seen
        .iter()
        .enumerate()
        .filter(|(_, row)| row.key.len() >= MIN_ANCHOR_CHARS && counts[&row.key] == 1);
    let matches = Vec::from_iter(
        usable
            .clone()
            .filter_map(|(row, one)| Some((row, one.key.len(), places.get(&one.key)?))),
    );
    let pairs = matches
        .iter()
        .flat_map(|&(row, weight, places)| places.iter().map(move |&at| (at, row, weight)));
    let diagonals = pairs.into_group_map_by(|&(at, row, _)| at as isize - row as isize);
    let weight =
        |pairs: &[(usize, usize, usize)]| pairs.iter().map(|&(.., weight)| weight).sum::<usize>();
    let rank = |(offset, pairs): &(isize, Vec<_>)| {
        (
            Reverse(weight(pairs)),
            offset.abs_diff(top as isize),
            *offset,
        )
    };
    let diagonals = Vec::from_iter(diagonals.into_iter().sorted_by_key(rank));
    let Some(&(best, _)) = diagonals.first() else {
        return Vec::new();
    };
    // Rows on another diagonal were pushed along by an edit, unless they match by chance.
    let is_likely = |(offset, pairs): &&(isize, Vec<_>)| {
        *offset == best
            || offset.abs_diff(best) <= MAX_EDITED_ROWS && weight(pairs) >= MIN_EDITED_CHARS
    };
    let mut anchors: Vec<(usize, usize)> = Vec::new();
    for &(at, row, _) in diagonals
        .iter()
        .filter(is_likely)
        .flat_map(|(_, pairs)| pairs)
    {
        let keeps_order = |&(other_at, other_row): &(usize, usize)| {
            at != other_at && at.cmp(&other_at) == row.cmp(&other_row)
        };
        anchors.extend(anchors.iter().all(keeps_order).then_some((at, row)));
    }
    let is_shared = |(row, _): &(usize, &Row)| {
        row.checked_add_signed(best)
            .is_some_and(|at| at < page.len())
    };
    if 3 * anchors.len() <= usable.filter(is_shared).count() {
        return Vec::new();
    }
    anchors.sort_unstable();
    anchors
}

fn merge(page: &mut Vec<Row>, seen: Vec<Row>, anchors: &[(usize, usize)]) {
    let ((first_at, first_row), (last_at, last_row)) = (anchors[0], anchors[anchors.len() - 1]);
    // Past the outer anchors, rows are taken to be where they were.
    let (above, below) = (
        first_row.min(first_at),
        (seen.len() - last_row).min(page.len() - last_at),
    );
    let mut merged = seen[..first_row - above].to_vec();
    let mut add = |old: Range<usize>, new: Range<usize>| match old.len() == new.len() {
        true => merged.extend(
            page[old]
                .iter()
                .zip(&seen[new])
                .map(|(old, new)| better(old, new)),
        ),
        false => merged.extend_from_slice(&seen[new]),
    };
    add(first_at - above..first_at, first_row - above..first_row);
    for (&(at, row), &(next_at, next_row)) in anchors.iter().tuple_windows() {
        add(at..next_at, row..next_row);
    }
    add(last_at..last_at + below, last_row..last_row + below);
    merged.extend_from_slice(&seen[last_row + below..]);
    // A row that the pane's edge cut can have been read as two.
    let is_scrap = |row: &Row| {
        row.is_weak
            && merged
                .last()
                .is_some_and(|last| last.key.len() > row.key.len() && last.key.contains(&row.key))
    };
    let has_scrap = matches!(&page[last_at + below..], [row] if is_scrap(row));
    page.splice(
        first_at - above..last_at + below + usize::from(has_scrap),
        merged,
    );
}

fn better(old: &Row, new: &Row) -> Row {
    let has_grown = new.key.len() > old.key.len() && new.key.starts_with(&old.key);
    let worth = |row: &Row| {
        row.lines
            .iter()
            .map(|line| line.confidence * line.text.len() as f32)
            .sum::<f32>()
    };
    let keeps_old = new.is_weak && (!old.is_weak || worth(old) > worth(new)) && !has_grown;
    Row {
        follows_gap: new.follows_gap.or(old.follows_gap),
        ..if keeps_old { old } else { new }.clone()
    }
}

fn break_row(like: &Row) -> Row {
    let line = TextLine {
        area: Rect {
            width: 3 * like.lines[0].area.height / 2,
            ..like.lines[0].area
        },
        text: BREAK.to_owned(),
        confidence: 1.0,
    };
    Row {
        lines: vec![line],
        key: String::new(),
        follows_gap: Some(false),
        is_weak: false,
    }
}

fn render(rows: &[Row]) -> String {
    let lines = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(&row.lines)));
    layout::of_rows(&lines, rows.iter().map(|row| row.follows_gap == Some(true)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn at(column: usize, row: usize, text: &str) -> TextLine {
        let (x, y) = (100 + 9 * column, 20 * row);
        TextLine {
            area: Rect::new(x..x + 9 * text.len(), y..y + 14),
            text: text.to_owned(),
            confidence: 1.0,
        }
    }

    /// Eight rows of `file` in an editor, with a menu, a side bar, a gutter and a status line.
    fn editor(file: &[String], top: usize) -> Vec<TextLine> {
        let mut screen = vec![
            at(20, 0, "File Edit View"),
            at(0, 3, "main.py"),
            at(20, 11, "Ln 1, Col 1"),
        ];
        for (row, (number, text)) in (1..).zip(file).skip(top).take(8).enumerate() {
            let number = usize::to_string(&number);
            screen.push(at(22 - number.len(), row + 2, &number));
            let indent = text.len() - text.trim_start().len();
            screen.extend((!text.is_empty()).then(|| at(25 + indent, row + 2, text.trim_start())));
        }
        screen
    }

    fn file(count: usize) -> Vec<String> {
        let line = |n: usize| match n % 6 {
            0 => format!("def step_{n}():"),
            4 => "    return".to_owned(),
            5 => String::new(),
            _ => format!("    total += {n}"),
        };
        (0..count).map(line).collect()
    }

    #[test]
    fn lines_end_as_they_were_last_seen() {
        let mut file = file(17);
        let mut screens = Vec::from_iter([0, 3, 6].map(|top| editor(&file, top)));
        file[8] = "    total -= 1".to_owned();
        file.insert(9, "    check(total)".to_owned());
        screens.extend([6, 9, 10].map(|top| editor(&file, top)));
        assert_eq!(page(&screens), (file.join("\n"), Vec::new()));
    }

    #[test]
    fn a_jump_past_unseen_lines_is_marked() {
        let file = file(40);
        let (page, breaks) = page(&[0, 2, 30, 30].map(|top| editor(&file, top)));
        assert_eq!(breaks, [2]);
        assert!(
            page.contains(&format!("total += 9\n{BREAK}\ndef step_30")),
            "{page}"
        );
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn any_scroll_up_and_down_gives_each_line_once(steps in prop::collection::vec(-4..=4_isize, 0..30)) {
            let (file, mut tops) = (file(23), vec![6_usize, 9]);
            for step in steps {
                tops.push(tops[tops.len() - 1].saturating_add_signed(step).min(15));
            }
            let screens = Vec::from_iter(tops.iter().map(|&top| editor(&file, top)));
            let (first, last) = tops.iter().copied().minmax().into_option().unwrap();
            let (page, _) = page(&screens);
            let expected = file[first..last + 8].join("\n");
            prop_assert_eq!(page, expected.trim_matches('\n'));
        }
    }
}
