//! Rolling captions show each line again while the next one is spoken.
//!
//! ```text
//! cue 1      cue 2 (10 ms)   cue 3      cue 4 (10 ms)
//! (blank)    line A          line A     line B
//! line A     (blank)         line B     (blank)
//! ```
//!
//! A line is dropped for its place in this pattern, never for its words alone, so one that was
//! truly said twice stays twice.

use super::cue::Cue;
use super::markup;

const MAX_BRIDGE_SECONDS: f64 = 0.05;
const MAX_GAP_SECONDS: f64 = 0.25;
const MAX_CARRIED_LINES: usize = 3;

/// Leaves each line in the cue where it is spoken. True if the cues did roll, and were timed
/// word by word or bridged, as a site's recogniser makes them.
pub(crate) fn unroll(cues: &mut [Cue]) -> bool {
    let pairs = cues.windows(2);
    let mut carried = Vec::from_iter(pairs.map(|pair| carried_lines(&pair[0], &pair[1])));
    if let ([.., before, last], [.., lines]) = (&*cues, &mut carried[..])
        && is_cut_repeat(before, last)
    {
        *lines = last.lines.len();
    }
    let rolls = carried.iter().filter(|&&lines| lines > 0).count();
    let is_bridged = cues.iter().any(is_bridge) && rolls * 3 >= carried.len();
    let is_recognised = rolls > 0 && (is_bridged || cues.iter().any(has_word_times));
    if is_recognised || (rolls >= 2 && rolls * 2 > carried.len()) {
        for (cue, lines) in cues.iter_mut().skip(1).zip(carried) {
            cue.lines.drain(..lines);
        }
    }
    is_recognised
}

/// How many of a cue's first lines are the last ones of the cue before.
fn carried_lines(before: &Cue, cue: &Cue) -> usize {
    if cue.start - before.end > MAX_GAP_SECONDS {
        return 0;
    }
    // Without a line below it, even a blank one, a line is more likely said again.
    let may_be_all_old = is_bridge(cue) || has_word_times(before);
    let most = cue.lines.len().saturating_sub(usize::from(!may_be_all_old));
    let old = cue.lines.iter().take(most.min(MAX_CARRIED_LINES));
    let old = old.take_while(|line| !markup::has_word_times(line));
    let old = Vec::from_iter(old.map(|line| markup::plain(line)));
    let mut shown = Vec::from_iter(plain_lines(before).rev().take(old.len()));
    shown.reverse();
    let count = (1..=old.len()).rfind(|&count| shown.ends_with(&old[..count]));
    count.unwrap_or(0)
}

/// A cue's lines without their markup, leaving out blank ones.
fn plain_lines(cue: &Cue) -> impl DoubleEndedIterator<Item = String> {
    let lines = cue.lines.iter().map(|line| markup::plain(line));
    lines.filter(|line| !line.is_empty())
}

/// Whether a file's last cue was cut off before it got past the lines that it carries over.
fn is_cut_repeat(before: &Cue, last: &Cue) -> bool {
    let shown = Vec::from_iter(plain_lines(before));
    let repeated = Vec::from_iter(plain_lines(last)).join("\n");
    let mut starts = shown.len().saturating_sub(MAX_CARRIED_LINES)..shown.len();
    // A cue that opens with a blank line carries nothing over.
    (last.lines.first()).is_some_and(|line| !line.trim().is_empty())
        && last.start - before.end <= MAX_GAP_SECONDS
        && carried_lines(before, last) == 0
        && starts.any(|first| shown[first..].join("\n").starts_with(&repeated))
}

fn is_bridge(cue: &Cue) -> bool {
    cue.end - cue.start <= MAX_BRIDGE_SECONDS
}

fn has_word_times(cue: &Cue) -> bool {
    cue.lines.iter().any(|line| markup::has_word_times(line))
}
