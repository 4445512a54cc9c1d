//! Reads what a run of keys added to its line, and tells a command by its prompt.

use itertools::Itertools;
use videoarm_geometry::Rect;
use videoarm_motion::Typing;

use super::prompt;
use super::screens::Screens;
use crate::motion::Scale;
use crate::ocr::TextLine;

const MIN_COMMAND_KEYS: usize = 3;
const WIDE_SPACE: &str = "      ";
/// What a caret is read as.
const CARETS: [char; 7] = ['|', '█', '▌', '_', 'l', 'I', '1'];
const MASKS: [char; 7] = ['•', '●', '·', '*', '.', '°', '∙'];

/// What a run of keys turned out to be.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Typed {
    /// `None` where the field hides it.
    pub(super) text: Option<String>,
    /// The placeholder that it replaced.
    pub(super) placeholder: Option<String>,
    /// What stood before it, if it is a command.
    pub(super) prompt: Option<String>,
    pub(super) is_doubtful: bool,
}

/// The frames that [`read`] needs.
pub(super) fn frames(keys: &Typing) -> impl Iterator<Item = u64> {
    [
        keys.before,
        keys.first.saturating_sub(1),
        keys.last,
        keys.next.saturating_sub(1).max(keys.last),
        keys.next,
    ]
    .into_iter()
    .chain(keys.entered.map(|(frame, _)| frame))
}

/// The words in a row, near or before the keys, as one line.
struct Row {
    text: String,
    area: Rect,
    is_doubtful: bool,
}

fn row(lines: &[TextLine], keys: Rect) -> Option<Row> {
    let is_level = |line: &&TextLine| {
        let shared = line
            .area
            .bottom()
            .min(keys.bottom())
            .saturating_sub(line.area.y.max(keys.y));
        2 * shared >= line.area.height.min(keys.height)
            && line.area.x < keys.right() + line.area.height
    };
    let level = lines
        .iter()
        .filter(is_level)
        .sorted_by_key(|line| line.area.x)
        .collect_vec();
    // A wide space parts two fields, and a narrow one the words of a line.
    let mut phrases = level.chunk_by(|a, b| b.area.x <= a.area.right() + 2 * a.area.height);
    let phrase = phrases.find(|lines| {
        lines
            .iter()
            .any(|line| line.area.grown(line.area.height, 0).overlaps(keys))
    })?;
    let text = phrase.iter().map(|line| line.text.trim()).join(" ");
    Some(Row {
        // A button beside a field may be read with it.
        text: text
            .split_once(WIDE_SPACE)
            .map_or(&text[..], |(own, _)| own)
            .to_owned(),
        area: phrase.iter().map(|line| line.area).reduce(Rect::union)?,
        is_doubtful: phrase.iter().any(|line| line.is_doubtful()),
    })
}

/// `None` where the line did not gain any text.
pub(super) fn read(screens: &Screens, scale: Scale, keys: &Typing) -> Option<Typed> {
    let area = scale.area(keys.area);
    // A short prompt may be taken for the first key.
    let prompt = || {
        row(screens.at(keys.first.saturating_sub(1)), area)
            .filter(|row| row.area.x + row.area.height < area.x)
    };
    let before = row(screens.at(keys.before), area).or_else(prompt);
    let entered = keys.entered.and_then(|(frame, dy)| {
        let y = area
            .y
            .checked_add_signed(scale.offset(videoarm_motion::Offset { dx: 0, dy }).dy as isize)?;
        row(screens.at(frame), Rect { y, ..area })
    });
    let read_at = |frame: u64| row(screens.at(frame), area);
    let after =
        read_at(keys.next.saturating_sub(1).max(keys.last)).or_else(|| read_at(keys.last))?;
    let after = [keys.next, keys.last]
        .into_iter()
        .filter_map(read_at)
        .fold(after, |row, other| better(row, other, area));
    let old = before
        .as_ref()
        .map_or("", |row| row.text.trim_end_matches(CARETS[0]).trim_end());
    let left_of_keys =
        area.x.saturating_sub(after.area.x) * after.text.chars().count() / after.area.width.max(1);

    // A comment, a heading or a tag has a prompt's sign too, but that is typed along with the rest.
    let prompt_in = |line: &str| {
        let found = prompt::length(line, left_of_keys)
            .filter(|&end| keys.has_output || old.len() + 2 >= end && left_of_keys > 0);
        // A prompt that is only a symbol may not be read at all.
        found.or(
            (keys.has_output && left_of_keys <= 1 && keys.advances >= MIN_COMMAND_KEYS)
                .then_some(0),
        )
    };
    if let Some(prompt) = keys.entered.and(prompt_in(&after.text)) {
        // The last keys may show only with the output, and a suggestion goes with it.
        let is_same_line = |row: &Row| {
            shared_start(&row.text, &after.text) * 2
                >= after.text.len().min(row.text.len()).max(prompt)
        };
        let line = entered.filter(is_same_line).unwrap_or(after);
        let prompt = prompt_in(&line.text)?;
        let command = line.text[prompt..]
            .trim()
            .trim_end_matches(&CARETS[..3])
            .trim_end();
        return (!command.is_empty()).then(|| Typed {
            text: Some(command.to_owned()),
            placeholder: None,
            prompt: Some(line.text[..prompt].to_owned()),
            is_doubtful: line.is_doubtful,
        });
    }
    let new = after.text.trim_end_matches(&CARETS[..3]).trim_end();
    let (gone, added) = difference(old, new, left_of_keys);
    // A field's border may be read as a bracket.
    let added = added.trim_matches(CARETS[0]);
    let added = added
        .strip_prefix('[')
        .filter(|rest| !rest.contains(']'))
        .unwrap_or(added);
    let count = added.chars().count();
    // One key adds a letter or two, where a counter replaces its digits.
    let is_typed = count > 0
        && match keys.advances {
            0 => keys.is_in_text && gone.is_empty() && count <= 2,
            1 => gone.is_empty() || keys.is_in_text,
            advances => count * 2 > advances.min(4),
        };
    let is_masked = added
        .chars()
        .all(|letter| MASKS.contains(&letter) || letter == ' ');
    (is_typed && (keys.advances > 0 || !is_masked && !added.starts_with(CARETS[0]))).then(|| {
        Typed {
            text: (!is_masked).then(|| added.to_owned()),
            placeholder: (!gone.is_empty() && old.starts_with(gone)).then(|| gone.to_owned()),
            prompt: None,
            is_doubtful: after.is_doubtful && !is_masked,
        }
    })
}

/// `other` is another reading of the line. It is better if it lacks only a caret or what lies
/// past the `keys`, or is the surer.
fn better(row: Row, other: Row, keys: Rect) -> Row {
    let is_with_caret = row
        .text
        .strip_suffix(CARETS)
        .is_some_and(|rest| rest.trim_end() == other.text);
    let is_surer = row.is_doubtful
        && !other.is_doubtful
        && strsim::normalized_levenshtein(&row.text, &other.text) >= 0.7;
    let is_joined = row.text.starts_with(&other.text)
        && other.area.right() + keys.height >= keys.right()
        && row.area.right() > other.area.right() + 2 * keys.height;
    if is_with_caret || is_joined || is_surer {
        other
    } else {
        row
    }
}

/// In bytes.
fn shared_start(a: &str, b: &str) -> usize {
    a.chars()
        .zip(b.chars())
        .take_while(|(a, b)| a == b)
        .map(|(letter, _)| letter.len_utf8())
        .sum()
}

/// What `old` has lost and `new` has gained. About `kept` letters stand before the first key.
fn difference<'a>(old: &'a str, new: &'a str, kept: usize) -> (&'a str, &'a str) {
    let start = match shared_start(old, new) {
        all if all == old.len() => all,
        // A placeholder may begin as the typed text does.
        _ if kept <= 1 => 0,
        shared => shared,
    };
    let (old, new) = (&old[start..], &new[start..]);
    match new.strip_suffix(old) {
        Some(inserted) => ("", inserted.trim()),
        None => {
            // Words that stand after the field in both are not its own.
            let after = old
                .rsplit(' ')
                .zip(new.rsplit(' '))
                .take_while(|(a, b)| a.eq_ignore_ascii_case(b));
            let shared = after.map(|(word, _)| word.len() + 1).sum::<usize>();
            (
                old[..old.len().saturating_sub(shared)].trim(),
                new[..new.len().saturating_sub(shared)].trim(),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_keys_added_is_typed() {
        assert_eq!(difference("Search", "Send", 0), ("Search", "Send"));
        assert_eq!(difference("learn rust", "learn rust 2", 10), ("", "2"));
        assert_eq!(difference("f(b)", "f(a, b)", 2), ("", "a,"));
        assert_eq!(difference("Code Apply", "X25 Apply", 0), ("Code", "X25"));
    }
}
