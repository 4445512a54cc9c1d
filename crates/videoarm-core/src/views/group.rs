//! Puts pictures, taken in order of time, into views.
//!
//! A slide that only gains something is still being built, and its fullest picture stands for it.
//! One that has nothing that an earlier view lacks is a return to that view. A camera's shot is
//! known by its colours and roughly where they lie, since everything in it moves.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::compare::{Composition, Palette, colour_distance, compare, is_slightly_scrolled};
use super::signature::{Fill, Signature};
use super::snapshots::Snapshot;

/// Only this many recent slides are recognised when they return. An older one makes a new view.
const MAX_REMEMBERED: usize = 300;
/// Only this many of the latest slides are tried for a scroll, which is slow.
const MAX_SCROLLED_AGE: usize = 6;
/// A return has at least this share of the view's ink. An empty template is part of every slide.
const MIN_RETURN_INK: f64 = 0.5;
/// The [`colour_distance`] within which two pictures are of the same shot.
const SAME_SHOT_DISTANCE: f64 = 9.0;
/// The distance within which they show the same room, after a camera has turned or zoomed.
const SAME_ROOM_DISTANCE: f64 = 30.0;
/// If slides cut to a room this often, it is where the presenter stands.
const MIN_PRESENTER_VISITS: usize = 3;

/// The snapshots that show one view.
#[derive(Clone)]
pub(crate) struct Grouped {
    /// The one that shows it best.
    pub(crate) frame: u64,
    /// In order.
    pub(crate) shown: Vec<RangeInclusive<u64>>,
    pub(crate) is_slide: bool,
    palette: Palette,
    composition: Composition,
    /// How often it came directly after a slide.
    visits: usize,
}

#[derive(Default)]
pub(crate) struct Grouper {
    views: Vec<Grouped>,
    /// The best picture of each recent slide, by its place in `views`. The latest seen is last.
    slides: VecDeque<(usize, Signature)>,
    /// The view of the snapshot before.
    current: Option<usize>,
}

impl Grouper {
    pub(crate) fn push(&mut self, snapshot: &Snapshot, picture: Signature) {
        // A camera's shot never stands still, but a slide that does not is still being drawn.
        if picture.is_blank() || snapshot.is_transition && picture.is_mostly_flat() {
            return;
        }
        let place = match picture.is_slide() {
            true => self.place_slide(snapshot, picture),
            false => self.place_shot(snapshot, &picture),
        };
        let follows_slide = self.current.is_some_and(|view| self.views[view].is_slide);
        let view = &mut self.views[place];
        view.visits += usize::from(follows_slide);
        match view.shown.last_mut() {
            Some(last) if last.end() + 1 == *snapshot.stands_for.start() => {
                *last = *last.start()..=*snapshot.stands_for.end();
            }
            _ => view.shown.push(snapshot.stands_for.clone()),
        }
        self.current = Some(place);
    }

    /// The views, and apart from them the shots of a presenter between slides.
    pub(crate) fn finish(self) -> (Vec<Grouped>, Vec<Grouped>) {
        let is_in_room = |view: &Grouped, room: &Grouped| {
            !view.is_slide && colour_distance(&view.palette, &room.palette) <= SAME_ROOM_DISTANCE
        };
        let visits = |room: &Grouped| -> usize {
            let shots = self.views.iter().filter(|view| is_in_room(view, room));
            shots.map(|view| view.visits).sum()
        };
        let visited = self.views.iter().filter(|v| !v.is_slide && v.visits > 0);
        let room = visited.max_by_key(|room| (visits(room), room.visits));
        let room = room
            .filter(|room| visits(room) >= MIN_PRESENTER_VISITS)
            .cloned();
        let is_view = |view: &Grouped| !room.as_ref().is_some_and(|room| is_in_room(view, room));
        self.views.into_iter().partition(is_view)
    }

    fn place_slide(&mut self, snapshot: &Snapshot, picture: Signature) -> usize {
        let known = self
            .recognise(&picture)
            .filter(|_| !snapshot.has_scrolled)
            .and_then(|(age, is_better)| {
                Some((self.slides.remove(self.slides.len() - 1 - age)?, is_better))
            });
        let (place, best) = match known {
            Some(((place, _), true)) => {
                self.views[place].frame = snapshot.frame;
                (place, picture)
            }
            Some((known, false)) => known,
            None => (self.add(snapshot, &picture), picture),
        };
        self.slides.push_back((place, best));
        if self.slides.len() > MAX_REMEMBERED {
            self.slides.pop_front();
        }
        place
    }

    /// How many slides ago this one was last seen, and whether `picture` shows it better.
    fn recognise(&self, picture: &Signature) -> Option<(usize, bool)> {
        let by_age = || self.slides.iter().rev().map(|(_, known)| known).enumerate();
        let ink = picture.count(Fill::Ink) as f64;
        let has_much_of = |known: &Signature| ink >= MIN_RETURN_INK * known.count(Fill::Ink) as f64;
        let mut found = None;
        for (age, known) in by_age() {
            let comparison = compare(known, picture);
            match (comparison.has_gained, comparison.has_lost) {
                (false, false) => return Some((age, false)),
                // Otherwise any nearly empty slide would grow into an unrelated later one.
                (true, false) if age == 0 => found = Some((age, true)),
                (false, true) if has_much_of(known) => found = found.or(Some((age, false))),
                _ => {}
            }
        }
        let mut recent = by_age().take(MAX_SCROLLED_AGE);
        found.or_else(|| {
            let (age, _) = recent.find(|(_, known)| is_slightly_scrolled(known, picture))?;
            Some((age, false))
        })
    }

    fn place_shot(&mut self, snapshot: &Snapshot, picture: &Signature) -> usize {
        let goes_on = |&view: &usize| snapshot.is_same_shot && !self.views[view].is_slide;
        let palette = Palette::of(&picture.patches);
        let composition = Composition::of(picture);
        let shots = (self.views.iter().enumerate())
            .filter(|(_, view)| !view.is_slide && view.composition.is_like(&composition));
        let distances =
            shots.map(|(place, view)| (place, colour_distance(&view.palette, &palette)));
        let nearest = distances.min_by(|a, b| a.1.total_cmp(&b.1));
        let same = nearest.filter(|&(_, distance)| distance <= SAME_SHOT_DISTANCE);
        (self.current.filter(goes_on))
            .or(same.map(|(place, _)| place))
            .unwrap_or_else(|| self.add(snapshot, picture))
    }

    fn add(&mut self, snapshot: &Snapshot, picture: &Signature) -> usize {
        self.views.push(Grouped {
            frame: snapshot.frame,
            shown: Vec::new(),
            is_slide: picture.is_slide(),
            palette: Palette::of(&picture.patches),
            composition: Composition::of(picture),
            visits: 0,
        });
        self.views.len() - 1
    }
}
