//! Where known lines are now, and where others were last seen.

use std::collections::VecDeque;
use std::rc::Rc;

use image::GrayImage;
use videoarm_geometry::Rect;

use super::pattern::{Likeness, Pattern};
use crate::boxes::are_level;

const MAX_GONE: usize = 1500;
const MAX_GONE_BYTES: usize = 32 << 20;
/// Only this many of the lines that went last are looked for further up and down.
const MAX_SCROLLED: usize = 300;

/// A line at one place. Frames are counted among those that were pushed.
#[derive(Clone)]
pub(super) struct Place {
    /// The number of its readings. Each place of a line has the same.
    pub(super) line: usize,
    pub(super) pattern: Rc<Pattern>,
    pub(super) area: Rect,
    pub(super) first: usize,
    /// A frame in which its pixels were found here.
    pub(super) seen: usize,
}

impl Place {
    pub(super) fn is_in(&self, picture: &GrayImage) -> bool {
        self.pattern.is_at(picture, self.area, Likeness::Same)
    }

    /// Whether most of it lies in `area`, on the same rows.
    pub(super) fn is_within(&self, area: Rect) -> bool {
        2 * self.area.intersection(area).width > self.area.width && are_level(self.area, area)
    }

    pub(super) fn collides_with(&self, area: Rect) -> bool {
        self.is_within(area)
            || 2 * self.area.intersection(area).width > area.width && are_level(self.area, area)
    }
}

#[derive(Default)]
pub(super) struct Places {
    pub(super) showing: Vec<Place>,
    /// The latest to go is last.
    gone: VecDeque<Place>,
    gone_bytes: usize,
}

impl Places {
    /// Moves the places that `has_ended` picks to those that have gone, and gives them.
    pub(super) fn end(&mut self, mut has_ended: impl FnMut(&Place) -> bool) -> Vec<Place> {
        let ended = Vec::from_iter(self.showing.extract_if(.., |place| has_ended(place)));
        ended.iter().for_each(|place| self.remember(place.clone()));
        ended
    }

    pub(super) fn remember(&mut self, place: Place) {
        self.gone_bytes += place.pattern.bytes();
        self.gone.push_back(place);
        while self.gone.len() > MAX_GONE || self.gone_bytes > MAX_GONE_BYTES {
            self.take_gone(0);
        }
    }

    fn take_gone(&mut self, at: usize) -> Option<Place> {
        let place = self.gone.remove(at)?;
        self.gone_bytes -= place.pattern.bytes();
        Some(place)
    }

    fn is_free(&self, area: Rect) -> bool {
        !self.showing.iter().any(|place| place.collides_with(area))
    }

    /// Shows again the lines that are back where they were, as of `frame`. Says whether any is.
    pub(super) fn revive(&mut self, picture: &GrayImage, frame: usize) -> bool {
        let mut back = Vec::from_iter(
            self.gone
                .iter()
                .enumerate()
                .filter(|(_, place)| place.is_in(picture)),
        );
        // The start of a line that was typed is there too, and must yield to the whole.
        back.sort_by_key(|&(at, place)| std::cmp::Reverse((place.area.width, at)));
        let (back, mut revived) = (
            Vec::from_iter(back.into_iter().map(|(at, _)| at)),
            Vec::new(),
        );
        for at in back {
            if self.is_free(self.gone[at].area) {
                self.showing.push(Place {
                    first: frame,
                    seen: frame,
                    ..self.gone[at].clone()
                });
                revived.push(at);
            }
        }
        revived.sort_unstable();
        revived
            .iter()
            .rev()
            .for_each(|&at| drop(self.take_gone(at)));
        !revived.is_empty()
    }

    /// Finds lines that have scrolled to where `is_unread` holds, and shows them there. `since`
    /// gives the frame from which an area has been as it is.
    pub(super) fn follow_scrolls(
        &mut self,
        picture: &GrayImage,
        frame: usize,
        regions: &[Rect],
        is_unread: impl Fn(Rect) -> bool,
        since: impl Fn(Rect) -> usize,
    ) {
        let mut shift = 0;
        for at in (self.gone.len().saturating_sub(MAX_SCROLLED)..self.gone.len()).rev() {
            let Place { pattern, area, .. } = &self.gone[at];
            let near = regions
                .iter()
                .filter(|region| region.intersection(*area).width > 0);
            let tops = area
                .y
                .checked_add_signed(shift)
                .into_iter()
                .chain(near.flat_map(|region| region.rows()));
            let is_there = |&to: &Rect| {
                pattern.is_at(picture, to, Likeness::after_move(*area, to))
                    && self.is_free(to)
                    && is_unread(to)
            };
            if let Some(found) = tops.map(|y| Rect { y, ..*area }).find(is_there)
                && let Some(place) = self.take_gone(at)
            {
                shift = found.y as isize - place.area.y as isize;
                self.showing.push(Place {
                    pattern: Rc::new(Pattern::of(picture, found)),
                    area: found,
                    first: since(found),
                    seen: frame,
                    ..place
                });
            }
        }
    }

    /// A known line with the pixels that were found at `found`, and its area there.
    pub(super) fn recall(&self, picture: &GrayImage, found: Rect) -> Option<Place> {
        self.showing
            .iter()
            .chain(self.gone.iter().rev())
            .find_map(|place| {
                let area = place.pattern.near(picture, place.area, found)?;
                Some(Place {
                    area,
                    ..place.clone()
                })
            })
    }

    /// The line that was last at `area`, if what is there now may only be a worse or better copy.
    pub(super) fn faint_copy(&self, picture: &GrayImage, area: Rect) -> Option<usize> {
        let last = self.gone.iter().rfind(|place| place.collides_with(area))?;
        (last.area.width.abs_diff(area.width) <= area.height / 3
            && last.pattern.is_at(picture, last.area, Likeness::Faint))
        .then_some(last.line)
    }
}
