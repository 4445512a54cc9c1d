//! Follows the pointer: a small thing that travels, and leaves the picture behind it as it was.
//!
//! Typing travels too, but leaves its letters, and a spinner or a caret stays where it is. The
//! place is the middle of the pointer's image. It cannot be followed through a large change, off
//! the picture or while it is hidden, and then has no place until it travels again.

use std::collections::VecDeque;

use super::mark::{MAX_DELAY_SECONDS, Moment};
use crate::geometry::{Point, Rect};

/// A pointer with the place that it left fits in a square of this many samples.
const MAX_SIDE: usize = 48;
/// What is narrower is a caret.
const MIN_WIDTH: usize = 3;
/// Moves that follow within this time, and this many samples, are one journey.
const MAX_PAUSE_SECONDS: f64 = 0.5;
const MAX_JUMP: usize = 64;
/// A journey is a pointer's once it has covered this many samples, and left this many places clean.
const MIN_DISTANCE: usize = 14;
const MIN_CLEAN_MOVES: usize = 3;
/// It must also have gone up or down, which a caret does not while it moves along a line.
const MIN_RISE: usize = 5;
/// A ring or a highlight at a click lies within this many samples of the pointer.
const CLICK_REACH: usize = 8;
/// This near the edge of the picture, it is on its way out.
const EDGE_MARGIN: usize = 4;
/// A change that comes later than this after the pointer stopped may have any cause.
const MAX_REST_SECONDS: f64 = 2.5;
/// A mark can start long before it is reported, as typing does.
const MEMORY_SECONDS: f64 = 4.0 * MAX_DELAY_SECONDS;
const MAX_REMEMBERED: usize = 2048;

/// A small group of cells that moved in one frame.
pub struct SmallMove {
    /// Of all that differs, in samples.
    pub area: Rect,
    /// Some of it went back to what was there before.
    pub is_clean: bool,
    /// Nothing sharp is left in it.
    pub is_empty: bool,
}

struct Journey {
    origin: Point,
    place: Point,
    seconds: f64,
    clean_moves: usize,
    is_pointer: bool,
}

pub struct Pointer {
    picture: Rect,
    journeys: Vec<Journey>,
    /// Where it was at each recent frame; `None` while that is not known.
    history: VecDeque<(Moment, Option<Point>)>,
    last_seen: Option<(f64, Point)>,
}

impl Pointer {
    pub fn new(picture: Rect) -> Self {
        Self {
            picture,
            journeys: Vec::new(),
            history: VecDeque::new(),
            last_seen: None,
        }
    }

    /// `steps` are the areas of the frame's large changes.
    pub fn push(&mut self, now: Moment, moves: &[SmallMove], steps: &[Rect]) {
        let is_under_way = |one: &Journey| now.seconds - one.seconds <= MAX_PAUSE_SECONDS;
        self.journeys.retain(is_under_way);
        let is_small = |one: &&SmallMove| {
            (MIN_WIDTH..=MAX_SIDE).contains(&one.area.width) && one.area.height <= MAX_SIDE
        };
        let mut seen = Vec::new();
        for one in moves.iter().filter(is_small) {
            seen.extend(self.follow(now.seconds, one));
        }
        match seen[..] {
            [] => {
                let is_lost = |&mut (_, place): &mut (f64, Point)| {
                    let may_have_left = |one: &SmallMove| match distance(one.area.centre(), place) {
                        ..=CLICK_REACH => one.is_empty,
                        apart => apart <= MAX_JUMP && one.is_clean,
                    };
                    moves.iter().any(may_have_left)
                        || steps.iter().any(|step| step.overlaps(Rect::at(place)))
                };
                self.last_seen.take_if(is_lost);
            }
            [first, ..] if seen.iter().all(|&other| distance(first, other) <= MAX_JUMP) => {
                let inner = Rect::new(
                    EDGE_MARGIN..self.picture.width.saturating_sub(EDGE_MARGIN),
                    EDGE_MARGIN..self.picture.height.saturating_sub(EDGE_MARGIN),
                );
                let is_inside = inner.overlaps(Rect::at(first));
                self.last_seen = is_inside.then_some((now.seconds, first));
            }
            _ => self.last_seen = None,
        }
        let is_recent = |(seconds, _): &(f64, Point)| now.seconds - seconds <= MAX_REST_SECONDS;
        let place = self.last_seen.filter(is_recent).map(|(_, place)| place);
        if self.history.back().is_none_or(|last| last.1 != place) {
            self.history.push_back((now, place));
        }
        while self.history.len() > MAX_REMEMBERED
            || (self.history.get(1))
                .is_some_and(|(at, _)| now.seconds - at.seconds > MEMORY_SECONDS)
        {
            self.history.pop_front();
        }
    }

    /// Its place in the frame before `frame`.
    pub fn before(&self, frame: u64) -> Option<Point> {
        let latest = self.history.iter().rfind(|(at, _)| at.frame < frame);
        latest.and_then(|&(_, place)| place)
    }

    /// Returns the move's place if it is a pointer's.
    fn follow(&mut self, seconds: f64, one: &SmallMove) -> Option<Point> {
        let place = one.area.centre();
        let nearest = self
            .journeys
            .iter_mut()
            .min_by_key(|j| distance(j.place, place));
        let Some(journey) = nearest.filter(|j| distance(j.place, place) <= MAX_JUMP) else {
            self.journeys.push(Journey {
                origin: place,
                place,
                seconds,
                clean_moves: 0,
                is_pointer: false,
            });
            return None;
        };
        // A caret blinks on the spot, and would keep a journey alive.
        let has_moved = distance(journey.place, place) > 0;
        journey.clean_moves += usize::from(one.is_clean && journey.place.y != place.y);
        journey.is_pointer |= journey.clean_moves >= MIN_CLEAN_MOVES
            && distance(journey.origin, place) >= MIN_DISTANCE
            && journey.origin.y.abs_diff(place.y) >= MIN_RISE;
        (journey.place, journey.seconds) = (place, seconds);
        (journey.is_pointer && has_moved && !one.is_empty).then_some(place)
    }
}

fn distance(a: Point, b: Point) -> usize {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y))
}
