//! Tracks the mouse pointer: a small thing that moves, and leaves the picture behind it unchanged.
//!
//! Typing moves too, but leaves its letters, and a spinner or a caret stays where it is. So a
//! *trail* of small changes must first prove to be the pointer's. From then on the pointer is
//! followed from frame to frame, since it cannot move without a change where it was. Its position
//! is the middle of its image. It is lost if it runs fast into a large change, leaves the picture
//! or is hidden, and then has no position until it is seen again.

use std::collections::VecDeque;

use super::mark::{MAX_DELAY_SECONDS, Moment};
use videoarm_geometry::{Point, Rect};

/// The pointer's old and new image together fit in a square of this many pixels.
const MAX_SIDE: usize = 48;
/// What is narrower is a caret, and what has fewer pixels is noise.
const MIN_SIDE: usize = 3;
const MIN_PIXELS: usize = 6;
/// The usual side of a pointer alone.
const POINTER_SIDE: usize = 12;
/// More small things than this that move in one frame are noise, or parts of a scroll.
const MAX_SMALL_MOVES: usize = 4;
/// Moves that follow within this time, and this many pixels, are one trail.
const MAX_PAUSE_SECONDS: f64 = 0.5;
const MAX_JUMP: usize = 96;
/// A trail is the pointer's once it has covered this many pixels, in [`MIN_MOVES`] moves up or down
/// that add up to [`MIN_RISE`]. A caret that moves along a line does not pass.
const MIN_DISTANCE: usize = 14;
const MIN_MOVES: usize = 3;
const MIN_RISE: usize = 6;
/// A change within this many pixels of the pointer's position is the pointer's.
const REACH: usize = 5;
/// It is under way if it moved this many pixels at most this long ago.
const MIN_SPEED: usize = 3;
const UNDER_WAY_SECONDS: f64 = 0.3;
/// One step is at most this many times the one before.
const MAX_SPEEDUP: usize = 4;
/// Slower than this it is about to stop, and stays near its position if a large change covers it.
const MAX_STOPPING_SPEED: usize = 12;
/// A lost pointer is looked for nearby for this long.
const SEARCH_SECONDS: f64 = 1.0;
/// This near the edge of the picture, it is on its way out.
const EDGE_MARGIN: usize = 4;
/// A change that comes later than this after the pointer stopped may have any cause.
const MAX_REST_SECONDS: f64 = 4.0;
/// A mark can start long before it is reported, as typing does.
const MEMORY_SECONDS: f64 = 4.0 * MAX_DELAY_SECONDS;
const MAX_REMEMBERED: usize = 2048;

/// A group of cells that moved in one frame.
pub(crate) struct Patch {
    /// The bounding box of the differing pixels.
    pub(crate) area: Rect,
    pub(crate) pixels: usize,
    /// Some of it went back to what was there before.
    pub(crate) is_clean: bool,
    /// Nothing sharp is left in it.
    pub(crate) is_empty: bool,
    /// It keeps moving on the spot.
    pub(crate) is_animated: bool,
    /// It does not come from a camera.
    pub(crate) is_drawn: bool,
}

impl Patch {
    pub(crate) fn can_be_pointer(area: Rect) -> bool {
        area.width.max(area.height) <= MAX_SIDE
    }

    fn distance_to(&self, Point { x, y }: Point) -> usize {
        let apart = |at: usize, from: usize, to: usize| at.abs_diff(at.clamp(from, to));
        let area = self.area;
        apart(x, area.x, area.right()).max(apart(y, area.y, area.bottom()))
    }

    /// The pointer's new position. In a patch that holds both images, it is at the end opposite to
    /// `old`.
    fn end_opposite(&self, old: Point) -> Point {
        let (area, centre) = (self.area, self.area.centre());
        if self.distance_to(old) > 0 {
            return centre;
        }
        let half = area.width.min(area.height).min(POINTER_SIDE) / 2;
        let mirrored = |centre: usize, old: usize| (2 * centre).saturating_sub(old);
        Point {
            x: mirrored(centre.x, old.x).clamp(area.x + half, area.right() - half),
            y: mirrored(centre.y, old.y).clamp(area.y + half, area.bottom() - half),
        }
    }
}

struct Trail {
    origin: Point,
    position: Point,
    seconds: f64,
    moves: usize,
    has_left_clean: bool,
    was_drawn: bool,
}

#[derive(Clone, Copy)]
struct Sighting {
    position: Point,
    seconds: f64,
    /// The distance from the previous sighting, in pixels.
    speed: usize,
    is_lost: bool,
}

impl Sighting {
    fn is_under_way(self, seconds: f64) -> bool {
        seconds - self.seconds <= UNDER_WAY_SECONDS && self.speed >= MIN_SPEED
    }
}

pub(crate) struct Pointer {
    picture: Rect,
    trails: Vec<Trail>,
    last_seen: Option<Sighting>,
    /// Where it was at each recent frame; `None` while that is not known.
    history: VecDeque<(Moment, Option<Point>)>,
}

impl Pointer {
    pub(crate) fn new(picture: Rect) -> Self {
        Self {
            picture,
            trails: Vec::new(),
            last_seen: None,
            history: VecDeque::new(),
        }
    }

    /// Takes all that moved in a frame. Returns whether the pointer did.
    pub(crate) fn push(&mut self, now: Moment, patches: &[Patch]) -> bool {
        let (mut small, large): (Vec<&Patch>, Vec<&Patch>) =
            (patches.iter()).partition(|patch| Patch::can_be_pointer(patch.area));
        small.retain(|one| one.area.width.min(one.area.height) >= MIN_SIDE);
        small.retain(|one| one.pixels >= MIN_PIXELS);
        if small.len() > MAX_SMALL_MOVES {
            small.clear();
        }
        if let Some(seen) = self.last_seen {
            self.last_seen = Some(followed(seen, now.seconds, &mut small, &large));
        }
        let was_followed = |seen: Sighting| seen.seconds == now.seconds && !seen.is_lost;
        if !self.last_seen.is_some_and(was_followed) && large.is_empty() {
            self.trails
                .retain(|one| now.seconds - one.seconds <= MAX_PAUSE_SECONDS);
            for patch in small.iter().filter(|one| !one.is_empty) {
                self.last_seen = self.travel(now.seconds, patch).or(self.last_seen);
            }
        }
        self.remember(now);
        self.last_seen.is_some_and(was_followed)
    }

    /// Its position in the frame before `frame`.
    pub(crate) fn before(&self, frame: u64) -> Option<Point> {
        let latest = self.history.iter().rfind(|(at, _)| at.frame < frame);
        latest.and_then(|&(_, position)| position)
    }

    fn remember(&mut self, now: Moment) {
        let inner = Rect::new(
            EDGE_MARGIN..self.picture.width.saturating_sub(EDGE_MARGIN),
            EDGE_MARGIN..self.picture.height.saturating_sub(EDGE_MARGIN),
        );
        let is_known = |seen: &Sighting| {
            !seen.is_lost
                && now.seconds - seen.seconds <= MAX_REST_SECONDS
                && inner.overlaps(Rect::at(seen.position))
        };
        let position = self.last_seen.filter(is_known).map(|seen| seen.position);
        if self.history.back().is_none_or(|last| last.1 != position) {
            self.history.push_back((now, position));
        }
        while self.history.len() > MAX_REMEMBERED
            || (self.history.get(1))
                .is_some_and(|(at, _)| now.seconds - at.seconds > MEMORY_SECONDS)
        {
            self.history.pop_front();
        }
    }

    /// Adds the patch to a trail, and returns a sighting if that proves to be the pointer's.
    fn travel(&mut self, seconds: f64, patch: &Patch) -> Option<Sighting> {
        let position = patch.area.centre();
        let earlier = self.trails.iter_mut().filter(|one| one.seconds < seconds);
        let nearest = earlier.min_by_key(|one| distance(one.position, position));
        let Some(trail) = nearest.filter(|one| distance(one.position, position) <= MAX_JUMP) else {
            self.trails.push(Trail {
                origin: position,
                position,
                seconds,
                moves: 0,
                has_left_clean: false,
                was_drawn: patch.is_drawn,
            });
            return None;
        };
        let speed = distance(trail.position, position);
        // A caret and a spinner would otherwise make a trail between them.
        if trail.position.y != position.y && (!patch.is_animated || speed <= POINTER_SIDE) {
            trail.moves += 1;
            trail.has_left_clean |= patch.is_clean;
            trail.was_drawn |= patch.is_drawn;
        }
        (trail.position, trail.seconds) = (position, seconds);
        let is_pointer = trail.moves >= MIN_MOVES
            && trail.has_left_clean
            && trail.was_drawn
            && distance(trail.origin, position) >= MIN_DISTANCE
            && trail.origin.y.abs_diff(position.y) >= MIN_RISE;
        if is_pointer {
            self.trails.clear();
        }
        is_pointer.then_some(Sighting {
            position,
            seconds,
            speed,
            is_lost: false,
        })
    }
}

/// What this frame shows of a pointer that was `seen` before.
fn followed(seen: Sighting, seconds: f64, small: &mut [&Patch], large: &[&Patch]) -> Sighting {
    let is_under_way = seen.is_under_way(seconds);
    let is_sought = seen.is_lost && seconds - seen.seconds <= SEARCH_SECONDS;
    if !is_sought && (seen.is_lost || seconds - seen.seconds > 2.0 * MAX_REST_SECONDS) {
        return seen;
    }
    small.sort_by_key(|patch| patch.distance_to(seen.position));
    let is_here = |patch: &&&Patch| patch.distance_to(seen.position) <= REACH;
    // A pointer at rest starts slowly, so a wide patch is a label that was drawn as pressed.
    let is_label = |patch: &&&Patch| !is_under_way && patch.area.width > 3 * patch.area.height;
    let here = small.iter().filter(is_here).find(|patch| !is_label(patch));
    let elsewhere = small.iter().find(|patch| {
        !is_here(patch)
            && large.is_empty()
            && !patch.is_animated
            && patch.area.width <= 2 * patch.area.height
            && patch.distance_to(seen.position) <= MAX_JUMP + seen.speed
    });
    let is_next_step = |to: &Patch| {
        is_under_way && to.distance_to(seen.position) <= POINTER_SIDE + MAX_SPEEDUP * seen.speed
    };
    let has_jumped = |from: &Patch, to: &Patch| {
        (is_next_step(to) || from.is_clean || from.is_empty)
            && from.pixels.max(to.pixels) < 3 * from.pixels.min(to.pixels)
    };
    let (patch, position) = match (here, elsewhere) {
        (Some(from), Some(to)) if has_jumped(from, to) => (to, to.area.centre()),
        (Some(patch), _) => (patch, patch.end_opposite(seen.position)),
        (None, Some(patch)) if is_next_step(patch) || is_sought => (patch, patch.area.centre()),
        (None, _) => {
            let is_covered = large
                .iter()
                .any(|p| p.distance_to(seen.position) <= seen.speed);
            let is_fast = is_under_way && seen.speed > MAX_STOPPING_SPEED;
            let is_lost = seen.is_lost || is_covered && is_fast;
            return Sighting { is_lost, ..seen };
        }
    };
    Sighting {
        position,
        seconds,
        speed: distance(seen.position, position),
        is_lost: patch.is_empty && patch.is_clean && is_under_way,
    }
}

fn distance(a: Point, b: Point) -> usize {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y))
}
