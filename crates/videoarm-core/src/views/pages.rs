//! Uses the text on screen to find where one page gives way to the next.
//!
//! Scenes go by pixels, so a video that plays in a slide hides the slide's changes, a steady scroll
//! is one scene, and a bullet that comes just before the next slide is taken for a transition. The
//! lines know better: a page *turns* when much of its text goes at once.

use std::collections::HashSet;

use itertools::Itertools;

use super::snapshots::Snapshot;
use crate::media::FrameIndex;
use crate::ocr::{Sighting, TextLine};
use crate::track::{Frames, pieces};

/// A page has turned when this share of its text has gone within `TURN_SECONDS`.
const MIN_TURNED_SHARE: f64 = 0.4;
const TURN_SECONDS: f64 = 0.5;
/// A scroll gets another snapshot when this share of the last one's text has left.
const MIN_SCROLLED_SHARE: f64 = 0.5;
/// A briefer line is part of a transition.
const MIN_LINE_SECONDS: f64 = 0.15;
/// A shorter line may be a page number or a clock.
const MIN_LINE_LETTERS: usize = 4;
/// A scroll has ended when its lines stand still for this long.
const REST_SECONDS: f64 = 1.0;

/// What plays on a page is looked for in frames this far apart, and in no more than so many.
const PROBE_SECONDS: f64 = 0.3;
const MAX_PROBES: f64 = 24.0;

/// A frame at which a new snapshot has to begin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cut {
    frame: u64,
    reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Turn,
    /// The page's last line has come.
    Completion,
    Scroll,
}

/// The frames from one turn to the next.
pub(super) struct Page {
    frames: Frames,
    pub(super) snapshots: Vec<Snapshot>,
    /// It has text, which stays put.
    is_steady: bool,
}

impl Page {
    /// The frames in which to look for something that plays. There are none where that would change
    /// nothing.
    pub(super) fn probes(&self, index: &FrameIndex) -> impl Iterator<Item = u64> {
        let (first, last) = self.frames.clone().into_inner();
        let is_plain = matches!(&self.snapshots[..], [only] if only.stands_for == self.frames);
        let step = PROBE_SECONDS.max((index.time_of(last) - index.time_of(first)) / MAX_PROBES);
        let next = move |&frame: &u64| {
            Some(index.frame_at(index.time_of(frame) + step).max(frame + 1))
                .filter(|&next| next < last)
        };
        std::iter::successors(next(&first).filter(|_| self.is_steady && !is_plain), next)
    }

    /// Its snapshots, given that something plays in `cells` of each. What the scenes took for
    /// transitions was only that.
    pub(super) fn playing(self, cells: impl Fn(u64) -> Vec<usize>) -> Vec<Snapshot> {
        let frames = Vec::from_iter(self.snapshots.iter().map(|one| one.frame));
        let parts = self
            .snapshots
            .iter()
            .zip(pieces::nearest_parts(&frames, self.frames));
        let widened = |(snapshot, (frame, stands_for)): (&Snapshot, _)| Snapshot {
            stands_for,
            is_transition: false,
            playing: cells(frame),
            ..snapshot.clone()
        };
        parts.map(widened).collect()
    }
}

/// The pages of `range`, with `snapshots` split where the text says so.
pub(super) fn of(
    sightings: &[Sighting],
    snapshots: &[Snapshot],
    range: &Frames,
    index: &FrameIndex,
) -> Vec<Page> {
    let cuts = cuts(sightings, range, index);
    let snapshots = split(snapshots, &cuts, index);
    let turns = cuts
        .iter()
        .filter(|cut| cut.reason == Reason::Turn)
        .map(|cut| cut.frame);
    let page = |(first, end): (u64, u64)| {
        let own = Vec::from_iter(
            snapshots
                .iter()
                .filter(|one| (first..end).contains(&one.frame))
                .cloned(),
        );
        Page {
            frames: first..=end - 1,
            is_steady: !own.is_empty()
                && own.iter().all(|one| {
                    !one.has_scrolled && lines_at(sightings, one.frame).next().is_some()
                }),
            snapshots: own,
        }
    };
    let starts = [*range.start()]
        .into_iter()
        .chain(turns)
        .chain([range.end() + 1]);
    starts.dedup().tuple_windows().map(page).collect()
}

/// The lines of a frame that say something about its page.
pub(super) fn lines_at(sightings: &[Sighting], frame: u64) -> impl Iterator<Item = &Sighting> {
    let is_wordy = |line: &TextLine| {
        !line.is_doubtful()
            && line.text.chars().filter(|c| c.is_alphabetic()).count() >= MIN_LINE_LETTERS
    };
    sightings
        .iter()
        .filter(move |one| (one.first..=one.last).contains(&frame) && is_wordy(&one.line))
}

/// The cuts in `range`, in order.
fn cuts(sightings: &[Sighting], range: &Frames, index: &FrameIndex) -> Vec<Cut> {
    let at = |frame: u64| Vec::from_iter(lines_at(sightings, frame));
    let after = |frame: u64, seconds: f64| {
        index
            .frame_at(index.time_of(frame) + seconds)
            .clamp(frame, *range.end())
    };
    let seconds_of = |one: &Sighting| index.end_of(one.last) - index.time_of(one.first);
    let ends = sightings
        .iter()
        .map(|one| one.last + 1)
        .filter(|end| range.contains(end));

    let (mut cuts, mut began) = (Vec::new(), *range.start());
    // What the last snapshot of a scroll shows, and from when on the page may turn again.
    let (mut covered, mut settled) = (None, 0);
    for frame in ends.sorted().dedup() {
        let (before, now) = (at(frame - 1), at(frame));
        if frame < settled || before.is_empty() {
            continue;
        }
        let soon = after(frame, TURN_SECONDS);
        let has_moved = |old: &&&Sighting| {
            now.iter().any(|new| {
                new.first == frame
                    && new.line.text == old.line.text
                    && new.line.area.y != old.line.area.y
            })
        };
        let mut cut = |frame, reason| cuts.push(Cut { frame, reason });
        if before.iter().filter(has_moved).count() * 2 > before.len() {
            let last = covered.get_or_insert(before.clone());
            let is_at_rest = now
                .iter()
                .filter(|one| seconds_of(one) >= REST_SECONDS)
                .count()
                * 2
                > now.len();
            let gone = share_gone(last, &now);
            if gone >= MIN_SCROLLED_SHARE || is_at_rest && gone > 0.0 {
                cut(frame, Reason::Scroll);
                covered = Some(now);
            }
            began = frame;
        } else if share_gone(&before, &now) > 0.0
            && share_gone(&before, &at(soon)) >= MIN_TURNED_SHARE
        {
            let is_new = |one: &&&Sighting| {
                one.first > after(began, TURN_SECONDS)
                    && seconds_of(one) >= MIN_LINE_SECONDS
                    && one.last < soon
            };
            if let Some(last) = before.iter().filter(is_new).map(|one| one.first).max() {
                cut(last, Reason::Completion);
            }
            cut(frame, Reason::Turn);
            (began, covered, settled) = (frame, None, soon);
        }
    }
    cuts
}

/// The share of the text of `before` that `after` lacks, going by the area that it covers.
fn share_gone(before: &[&Sighting], after: &[&Sighting]) -> f64 {
    let kept = HashSet::<&str>::from_iter(after.iter().map(|one| &*one.line.text));
    let is_gone =
        |text: &str| !kept.contains(text) && !kept.iter().any(|longer| longer.contains(text));
    let gone = before.iter().filter(|one| is_gone(&one.line.text));
    let total: usize = before.iter().map(|one| one.line.area.area()).sum();
    gone.map(|one| one.line.area.area()).sum::<usize>() as f64 / total.max(1) as f64
}

/// Splits the snapshots at `cuts`, and gives each new part a frame of its own.
fn split(snapshots: &[Snapshot], cuts: &[Cut], index: &FrameIndex) -> Vec<Snapshot> {
    let seconds = |from: u64, to: u64| index.time_of(to) - index.time_of(from);
    let mut all = Vec::new();
    for (place, snapshot) in snapshots.iter().enumerate() {
        let (first, last) = snapshot.stands_for.clone().into_inner();
        // What follows with no snapshot was taken for a transition, and may hold a last bullet.
        let next = snapshots
            .get(place + 1)
            .map_or(last + 1, |next| *next.stands_for.start());
        let is_own = |cut: &&Cut| match cut.reason {
            Reason::Completion => cut.frame > snapshot.frame && cut.frame < next,
            // Near either end, the scene has seen the same change.
            Reason::Turn => {
                cut.frame > first
                    && cut.frame <= last
                    && seconds(first, cut.frame).min(seconds(cut.frame, last)) >= TURN_SECONDS
            }
            Reason::Scroll => cut.frame > first && cut.frame <= last,
        };
        let own = Vec::from_iter(cuts.iter().filter(is_own));
        let starts = [(first, None)]
            .into_iter()
            .chain(own.iter().map(|cut| (cut.frame, Some(cut.reason))));
        let ends = own.iter().map(|cut| Some(cut.frame - 1)).chain([None]);
        for ((start, reason), end) in starts.zip(ends) {
            let turn = cuts
                .iter()
                .find(|cut| cut.frame > start && cut.reason == Reason::Turn);
            let end = end.unwrap_or(match (reason, turn) {
                (Some(Reason::Completion), Some(turn)) => turn.frame.min(next) - 1,
                _ => last,
            });
            let frame = match reason {
                Some(Reason::Scroll) => start,
                _ if (start..=end).contains(&snapshot.frame) => snapshot.frame,
                None if own[0].reason == Reason::Scroll => start,
                _ => start.midpoint(end),
            };
            all.push(Snapshot {
                frame,
                stands_for: start..=end,
                is_same_shot: reason.is_some() || snapshot.is_same_shot,
                is_transition: snapshot.is_transition && own.is_empty(),
                has_scrolled: reason == Some(Reason::Scroll),
                playing: Vec::new(),
            });
        }
    }
    all
}
