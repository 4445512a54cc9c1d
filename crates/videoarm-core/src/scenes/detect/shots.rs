//! Cuts, fades and dissolves.
//!
//! A cut is a frame that differs from the one before far more than its neighbours do, so a
//! camera move, which differs steadily, is none. In a fade or a dissolve the middle picture is a
//! mix of the ends, and has less contrast than they have, however the shots move.

use std::collections::VecDeque;
use std::rc::Rc;

use super::mark::{Mark, MarkKind, Moment};
use super::thumbnail::Thumbnail;
use super::tile::SIDE;
use videoarm_geometry::Rect;

/// A frame is compared with those this near it.
const NEIGHBOUR_SECONDS: f64 = 0.25;
/// A picture that is back within this time was hidden by a flash.
const FLASH_SECONDS: f64 = 0.15;
/// Bounds memory where timestamps are absurdly dense.
const MAX_NEIGHBOURS: usize = 64;
/// The least [`Thumbnail::distance`] between two shots.
const CUT_DISTANCE: f64 = 11.0;
const STRONGEST_DISTANCE: f64 = 30.0;
/// A mean difference below this is too little to be a cut, or to hide one.
const NEGLIGIBLE_DIFFERENCE: f64 = 2.0;
/// A cut's distance is this many times that of the frames around it.
const CUT_PROMINENCE: f64 = 1.9;
/// Across a flash, the distance is less than this fraction of the flash's own.
const FLASH_DISTANCE_FRACTION: f64 = 0.6;
/// A dissolve is over once it has not been detected for this long.
const DISSOLVE_UNSEEN_SECONDS: f64 = 0.6;
/// A dissolve that begins this long after the end of another is a separate one.
const DISSOLVE_APART_SECONDS: f64 = 0.4;
/// In a dissolve, the middle picture has at most this fraction of the variance of the ends.
const MAX_DIP: f64 = 0.9;
/// The largest [`Thumbnail::distance_from_mix`] in a dissolve between still shots.
const STILL_MIX_DISTANCE: f64 = 0.3;
/// The same limit for moving shots, which must also pass [`MOVING_CONTRAST_KEPT`].
const MOVING_MIX_DISTANCE: f64 = 0.55;
/// A dissolve between moving shots keeps at most this fraction of their contrast.
const MOVING_CONTRAST_KEPT: f64 = 0.7;
/// A picture with less variance than this is blank.
const BLANK_VARIANCE: f64 = 25.0;
/// The middle of a fade is blank if it keeps only this fraction of the contrast of the ends.
const BLANK_CONTRAST_KEPT: f64 = 0.1;
const SAMPLES_PER_SECOND: f64 = 8.0;
/// Half the lengths, in samples, over which a dissolve is looked for.
const HALF_SPANS: [usize; 4] = [2, 4, 7, 11];

#[derive(Clone)]
struct SeenFrame {
    at: Moment,
    thumbnail: Rc<Thumbnail>,
    /// The [`Thumbnail::distance`] from the previous frame.
    distance: f64,
}

/// The clearest view so far of a fade or dissolve that may still be going on.
struct Dissolve {
    mark: Mark,
    /// The middle picture's variance over that of the ends: the lower, the clearer.
    dip: f64,
    /// When the stretch in which it was seen began and ended.
    began: f64,
    ended: f64,
    last_seen: f64,
}

pub(crate) struct Shots {
    picture: Rect,
    size: Rect,
    recent: VecDeque<SeenFrame>,
    /// How many of `recent` have been judged.
    judged: usize,
    /// Judged frames since the last cut, a few a second.
    samples: VecDeque<SeenFrame>,
    dissolve: Option<Dissolve>,
}

impl Shots {
    pub(crate) fn new(picture: Rect) -> Self {
        Self {
            picture,
            size: Rect::of_size(picture.width / SIDE, picture.height / SIDE),
            recent: VecDeque::new(),
            judged: 0,
            samples: VecDeque::new(),
            dissolve: None,
        }
    }

    /// Returns the time up to which a cut or a dissolve has just been found to explain changes.
    pub(crate) fn push(
        &mut self,
        now: Moment,
        pixels: &[u8],
        marks: &mut Vec<Mark>,
    ) -> Option<f64> {
        let thumbnail = Rc::new(Thumbnail::new(pixels));
        let distance = self.recent.back().map_or(0.0, |before| {
            let plain = thumbnail.mean_difference(&before.thumbnail);
            if plain < NEGLIGIBLE_DIFFERENCE {
                return plain;
            }
            thumbnail.distance(&before.thumbnail, self.size)
        });
        self.recent.push_back(SeenFrame {
            at: now,
            thumbnail,
            distance,
        });
        self.judge_until(now.seconds - NEIGHBOUR_SECONDS, marks)
    }

    pub(crate) fn finish(&mut self, marks: &mut Vec<Mark>) -> Option<f64> {
        let explained = self.judge_until(f64::INFINITY, marks);
        self.end_dissolve(marks);
        explained
    }

    fn judge_until(&mut self, seconds: f64, marks: &mut Vec<Mark>) -> Option<f64> {
        let mut explained = None;
        while let Some(seen) = self.recent.get(self.judged).cloned()
            && (seen.at.seconds <= seconds || self.recent.len() - self.judged > MAX_NEIGHBOURS)
        {
            let is_cut = self.is_cut(self.judged);
            if is_cut {
                self.end_dissolve(marks);
                self.samples.clear();
                marks.push(self.cut(seen.at, seen.at, seen.distance));
            }
            if self.sample(&seen, marks) || is_cut {
                explained = Some(seen.at.seconds);
            }
            self.judged += 1;
            while self.judged > 1
                && (self.judged > MAX_NEIGHBOURS
                    || seen.at.seconds - self.recent[1].at.seconds > NEIGHBOUR_SECONDS)
            {
                self.recent.pop_front();
                self.judged -= 1;
            }
        }
        explained
    }

    fn is_cut(&self, index: usize) -> bool {
        let Some(before) = index.checked_sub(1).map(|index| &self.recent[index]) else {
            return false;
        };
        let seen = &self.recent[index];
        if seen.distance < CUT_DISTANCE || !seen.thumbnail.differs_widely(&before.thumbnail) {
            return false;
        }
        let within = |seconds: f64| {
            let is_near =
                move |other: &&SeenFrame| (other.at.seconds - seen.at.seconds).abs() <= seconds;
            let others = move |other: &&SeenFrame| other.at.frame != seen.at.frame;
            self.recent.iter().filter(is_near).filter(others)
        };
        let mut usual: Vec<f64> = within(NEIGHBOUR_SECONDS).map(|s| s.distance).collect();
        usual.sort_by(|a, b| b.total_cmp(a));
        // The highest neighbour may be the other end of a very short shot.
        if usual
            .get(1)
            .is_some_and(|usual| seen.distance < CUT_PROMINENCE * usual)
        {
            return false;
        }
        let is_flash = within(FLASH_SECONDS).any(|other| {
            let across = if other.at.frame > seen.at.frame {
                before
            } else {
                seen
            };
            let same_shot = FLASH_DISTANCE_FRACTION * seen.distance;
            other.at.frame != before.at.frame
                && other.thumbnail.distance(&across.thumbnail, self.size) < same_shot
        });
        !is_flash
    }

    /// Returns whether a dissolve ends at this frame.
    fn sample(&mut self, seen: &SeenFrame, marks: &mut Vec<Mark>) -> bool {
        let slot = |seen: &SeenFrame| (seen.at.seconds * SAMPLES_PER_SECOND).floor();
        if self.samples.back().is_some_and(|s| slot(s) == slot(seen)) {
            return false;
        }
        self.samples.push_back(seen.clone());
        if self.samples.len() > 2 * HALF_SPANS[HALF_SPANS.len() - 1] + 1 {
            self.samples.pop_front();
        }
        let mut found = HALF_SPANS.iter().filter_map(|&half| self.dissolve_of(half));
        let Some(new) = found.next() else {
            let is_over =
                |old: &Dissolve| seen.at.seconds - old.last_seen > DISSOLVE_UNSEEN_SECONDS;
            if self.dissolve.as_ref().is_some_and(is_over) {
                self.end_dissolve(marks);
            }
            return false;
        };
        let is_another = |old: &Dissolve| new.began > old.ended + DISSOLVE_APART_SECONDS;
        if self.dissolve.as_ref().is_some_and(is_another) {
            self.end_dissolve(marks);
        }
        match &mut self.dissolve {
            Some(old) if old.dip <= new.dip + 0.02 => old.last_seen = new.last_seen,
            slot => *slot = Some(new),
        }
        true
    }

    fn dissolve_of(&self, half: usize) -> Option<Dissolve> {
        let first = self.samples.len().checked_sub(2 * half + 1)?;
        let [a, middle, b] = [0, half, 2 * half].map(|offset| &self.samples[first + offset]);
        let (from, to) = (&a.thumbnail, &b.thumbnail);
        let dip = 2.0 * middle.thumbnail.variance / (from.variance + to.variance).max(1.0);
        let is_dissolve = dip <= MAX_DIP
            && from.differs_widely(to)
            && is_between(&middle.thumbnail, from, to)
            && to.distance(from, self.size) >= CUT_DISTANCE;
        is_dissolve.then(|| Dissolve {
            mark: self.cut(middle.at, b.at, to.distance(from, self.size)),
            dip,
            began: a.at.seconds,
            ended: b.at.seconds,
            last_seen: b.at.seconds,
        })
    }

    fn end_dissolve(&mut self, marks: &mut Vec<Mark>) {
        if let Some(Dissolve { mark, .. }) = self.dissolve.take() {
            self.samples.retain(|seen| seen.at.frame >= mark.settled);
            marks.push(mark);
        }
    }

    fn cut(&self, start: Moment, settled: Moment, distance: f64) -> Mark {
        let strength = (distance / STRONGEST_DISTANCE).min(1.0);
        Mark {
            start: start.frame,
            ..Mark::at(MarkKind::Cut, settled.frame, self.picture, strength)
        }
    }
}

/// Whether `middle` is on the way from one picture to the other by a change of opacity.
fn is_between(middle: &Thumbnail, from: &Thumbnail, to: &Thumbnail) -> bool {
    let off_mix = middle.distance_from_mix(from, to);
    let contrast_kept = middle.variance / from.variance.min(to.variance).max(BLANK_VARIANCE);
    let is_blank =
        contrast_kept <= BLANK_CONTRAST_KEPT && from.variance.min(to.variance) >= BLANK_VARIANCE;
    // Shots that move mix less exactly, so they must show the loss of contrast.
    is_blank
        || off_mix <= STILL_MIX_DISTANCE
        || off_mix <= MOVING_MIX_DISTANCE && contrast_kept <= MOVING_CONTRAST_KEPT
}
