//! Finds the lines of a group of frames, and which of them are the same line again.
//!
//! A line that stays, scrolls or comes back is never quite the same pixels, and tesseract may read
//! each copy a little differently. So every line points to one *original*, and only originals are
//! read. Which copy that is depends on the group alone, not on what else has been read.

use std::collections::HashMap;

use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::cutout::Cutout;
use super::known::Known;
use super::{filters, lines};
use crate::geometry::Rect;

/// A line's place in a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Spot {
    pub(crate) area: Rect,
    /// It stands out only among the frame's [highlights](filters::highlights).
    pub(crate) is_caption: bool,
}

/// The copy of a line that is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Original {
    pub(crate) frame: u64,
    pub(crate) spot: Spot,
}

/// The lines of one frame.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Screen {
    pub(crate) frame: u64,
    pub(super) lines: Vec<(Spot, Original)>,
}

/// Frames whose lines are compared with each other.
#[derive(Debug, Clone, Default)]
pub(crate) struct Group {
    /// Increasing.
    pub(crate) frames: Vec<u64>,
    /// Screens of another group, in order. A line that is on one of them keeps its original.
    pub(crate) familiar: Vec<Screen>,
}

impl Group {
    pub(crate) fn of(frames: Vec<u64>) -> Self {
        Self {
            frames,
            familiar: Vec::new(),
        }
    }

    /// The frames that must be decoded, in no order.
    pub(super) fn needed_frames(&self) -> impl Iterator<Item = u64> {
        let with_text = (self.familiar.iter()).filter(|screen| !screen.lines.is_empty());
        (self.frames.iter().copied()).chain(with_text.map(|screen| screen.frame))
    }
}

/// A frame in both the forms in which lines are looked for.
pub(super) struct Picture {
    plain: GrayImage,
    highlights: GrayImage,
}

impl Picture {
    pub(crate) fn new(plain: GrayImage) -> Self {
        let plain = filters::without_dither(plain);
        Self {
            highlights: filters::highlights(&plain),
            plain,
        }
    }

    pub(crate) fn cutout(&self, spot: Spot) -> Cutout {
        Cutout::of(self.showing(spot), spot.area)
    }

    fn showing(&self, spot: Spot) -> &GrayImage {
        match spot.is_caption {
            true => &self.highlights,
            false => &self.plain,
        }
    }

    fn spots(&self) -> Vec<Spot> {
        let mut areas = lines::find(&self.plain);
        let captions = lines::find_captions(&self.plain, &self.highlights, &mut areas);
        let spot = |is_caption| move |area| Spot { area, is_caption };
        (areas.into_iter().map(spot(false)))
            .chain(captions.into_iter().map(spot(true)))
            .collect()
    }
}

/// Takes a group's frames in order.
pub(super) struct Matcher<'a> {
    group: &'a Group,
    known: Known,
    /// By the id that [`Known`] has for each.
    distinct: Vec<Distinct>,
    screens: Vec<(u64, Vec<(Spot, usize)>)>,
}

struct Distinct {
    first_seen: Original,
    /// The original that it has in a familiar screen.
    familiar: Option<Original>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(group: &'a Group) -> Self {
        Self {
            group,
            known: Known::default(),
            distinct: Vec::new(),
            screens: Vec::new(),
        }
    }

    /// Passes over a frame that the group has no use for.
    pub(crate) fn push(&mut self, frame: u64, picture: &Picture) {
        let familiar = self.group.familiar.iter().filter(|s| s.frame == frame);
        for &(spot, original) in familiar.flat_map(|screen| &screen.lines) {
            let id = self.id_of(frame, picture, spot);
            self.distinct[id].familiar.get_or_insert(original);
        }
        if self.group.frames.binary_search(&frame).is_ok() {
            let with_id = |spot| (spot, self.id_of(frame, picture, spot));
            let lines = picture.spots().into_iter().map(with_id).collect();
            self.screens.push((frame, lines));
        }
    }

    fn id_of(&mut self, frame: u64, picture: &Picture, spot: Spot) -> usize {
        let picture = picture.showing(spot);
        self.known.recall(picture, spot.area).unwrap_or_else(|| {
            self.known.learn(self.distinct.len(), picture, spot.area);
            self.distinct.push(Distinct {
                first_seen: Original { frame, spot },
                familiar: None,
            });
            self.distinct.len() - 1
        })
    }

    /// The group's screens, and those pixels that are still at hand, to save decoding them again.
    pub(crate) fn finish(self) -> (Vec<Screen>, HashMap<Original, Cutout>) {
        let with_original = |(spot, id): (Spot, usize)| {
            let line = &self.distinct[id];
            (spot, line.familiar.unwrap_or(line.first_seen))
        };
        let screens = self.screens.into_iter().map(|(frame, lines)| Screen {
            frame,
            lines: lines.into_iter().map(with_original).collect(),
        });
        let cutouts = self.known.into_cutouts();
        let cutouts = cutouts.map(|(id, cutout)| (self.distinct[id].first_seen, cutout));
        (screens.collect(), cutouts.collect())
    }
}
