//! Chooses the frames whose text is read, and says what stretch each stands for.
//!
//! The sweep's frames are read in groups of neighbouring pieces. Once a piece has been scanned,
//! each of its scenes is read too, in a group that knows the lines of the sweep's frames nearby.
//! All these groups are fixed by the file, so the text is the same however the search came to it.

use itertools::Itertools;

use crate::media::FrameIndex;
use crate::ocr::{self, Group, Screen, Wanted};
use crate::scenes::changes::Changes;
use crate::scenes::detect::mark::{Mark, MarkKind};
use crate::scenes::timeline::{self, Scene};
use crate::system::Result;
use crate::track::pieces::{self, Frames, shared};
use crate::track::{Driver, sweep};

/// A frame to read, and the frames that it stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Sample {
    pub(crate) frame: u64,
    pub(crate) stands_for: Frames,
}

/// Neighbouring pieces, whose sweep frames are read as one group.
pub(super) struct Section {
    /// Those of its pieces that reach into the range.
    pub(crate) pieces: Vec<Frames>,
    pub(crate) group: Group,
}

/// What is to be read of one range.
pub(super) struct Plan<'a> {
    driver: &'a Driver<'a>,
    pub(crate) index: &'a FrameIndex,
    pub(crate) range: Frames,
    /// The sweep's frames in the whole file.
    pub(crate) sweep: Vec<u64>,
    pub(crate) sections: Vec<Section>,
}

/// The frames chosen from a scanned piece, and the groups of those that are not in the sweep.
pub(super) struct FinePlan {
    pub(crate) chosen: Vec<Sample>,
    pub(crate) wanted: [Wanted; 2],
}

impl<'a> Plan<'a> {
    pub(crate) fn new(driver: &'a Driver<'a>, range: Frames) -> Result<Self> {
        let (video, index) = driver.media.video()?;
        // Reading costs far more than decoding, so the sweep is as thin as it may be.
        let sweep = sweep::frames(index, sweep::MAX_GAP_SECONDS);
        let (most, mut count) = (ocr::frames_per_group(video.coded_pixels()), 0);
        let goes_on = |piece: &Frames, _: &Frames| {
            count += pieces::within(&sweep, piece).len();
            count < most || std::mem::take(&mut count) == 0
        };
        let section = |all: &[Frames]| {
            let frames = *all[0].start()..=*all[all.len() - 1].end();
            Section {
                pieces: pieces::overlapping(all, &range).to_vec(),
                group: Group::of(pieces::within(&sweep, &frames).to_vec()),
            }
        };
        let all = pieces::pieces(index, video.coded_pixels());
        let mut sections: Vec<Section> = all.chunk_by(goes_on).map(section).collect();
        sections.retain(|section| !section.pieces.is_empty());
        Ok(Self {
            driver,
            index,
            range,
            sweep,
            sections,
        })
    }

    /// The frames that a quick search reads in `part`. A range that lies between two of the
    /// sweep's frames has its first frame read instead.
    pub(crate) fn coarse_frames(&self, part: &Frames) -> Vec<u64> {
        let first = *self.range.start();
        match pieces::within(&self.sweep, &self.range) {
            [] => Vec::from_iter(part.contains(&first).then_some(first)),
            frames => pieces::within(frames, part).to_vec(),
        }
    }

    /// `swept` are the screens of the piece's section. `None` until the piece has been scanned.
    pub(crate) fn fine_plan(&self, piece: &Frames, swept: &[Screen]) -> Option<FinePlan> {
        let marks: Vec<Mark> = self.driver.scanned(&Changes, piece)?;
        let scenes = timeline::scenes(&marks, piece.clone(), &|frame| self.index.time_of(frame));
        let in_sweep = pieces::within(&self.sweep, piece);
        let is_motion = |mark: &&Mark| mark.kind == MarkKind::Motion;
        let in_motion = marks.iter().filter(is_motion).map(|mark| mark.settled);
        let mut chosen = choose(&scenes, in_motion.chain(in_sweep.iter().copied()));

        let from = swept.partition_point(|screen| screen.frame < *piece.start());
        let to = swept.partition_point(|screen| screen.frame <= *piece.end());
        let familiar = &swept[from.saturating_sub(1)..swept.len().min(to + 1)];
        let group = |frames| Group {
            frames,
            familiar: familiar.to_vec(),
        };
        let frames = chosen.iter().map(|one| one.frame);
        let own = Vec::from_iter(frames.filter(|frame| in_sweep.binary_search(frame).is_err()));

        // Where the range cuts through what a frame stands for, one inside the range is read.
        let mut at_edges = Vec::new();
        chosen.retain_mut(|one| {
            one.stands_for = shared(&one.stands_for, &self.range);
            if !one.stands_for.is_empty() && !one.stands_for.contains(&one.frame) {
                one.frame = one.frame.clamp(*self.range.start(), *self.range.end());
                at_edges.push(one.frame);
            }
            !one.stands_for.is_empty()
        });
        let own = Wanted {
            frames: pieces::within(&own, &self.range).to_vec(),
            group: group(own),
        };
        Some(FinePlan {
            chosen,
            wanted: [own, Wanted::all_of(group(at_edges))],
        })
    }
}

/// Each scene's best frame, and those of `others` within it. Each stands for the part of the scene
/// that is nearest to it.
fn choose(scenes: &[Scene], others: impl Iterator<Item = u64>) -> Vec<Sample> {
    let others = Vec::from_iter(others.sorted());
    let mut chosen = Vec::new();
    for scene in scenes {
        let within = pieces::within(&others, &(scene.first..=scene.last));
        let frames = Vec::from_iter(within.iter().copied().merge([scene.best]).dedup());
        let parts = pieces::nearest_parts(&frames, scene.first..=scene.last);
        chosen.extend(parts.map(|(frame, stands_for)| Sample { frame, stands_for }));
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenes::SceneKind;

    #[test]
    fn chosen_frames_share_out_their_scene() {
        let scene = Scene {
            kind: SceneKind::Cut,
            first: 10,
            last: 99,
            best: 20,
            score: 1.0,
            ..Scene::default()
        };
        let chosen = choose(&[scene], [60, 5, 20, 100].into_iter());
        let parts = Vec::from_iter(chosen.into_iter().map(|one| (one.frame, one.stands_for)));
        assert_eq!(parts, [(20, 10..=40), (60, 41..=99)]);
    }
}
