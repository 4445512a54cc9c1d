//! Chooses the frames that are compared: one for each scene where a scan is cheap, and else the
//! sweep's.

use crate::media::FrameIndex;
use crate::scenes::detect::mark::MarkKind;
use crate::scenes::timeline::{self, Scene};
use crate::scenes::{SceneKind, changes};
use crate::system::Result;
use crate::track::{Driver, Frames, pieces, sweep};

/// Up to this many pixels are scanned: 100 s of 1080p at 30 frames a second.
const MAX_SCANNED_PIXELS: u64 = 6_300_000_000;
/// Comparing a keyframe costs little more than decoding it.
const SWEEP_SPACING_SECONDS: f64 = 4.0;
/// A briefer scene is a transition between views.
const MIN_SCENE_SECONDS: f64 = 0.7;
/// An animation is a transition too if it is over within this time and leads to a still picture.
const MAX_TRANSITION_SECONDS: f64 = 2.5;
/// A fade that begins at a keyframe is skipped in up to this many steps of `FADE_STEP_SECONDS`.
const FADE_STEPS: usize = 5;
const FADE_STEP_SECONDS: f64 = 0.4;
/// In a fade, a step takes this many times the bytes that it takes afterwards.
const FADE_BYTES_RATIO: f64 = 3.0;

/// A frame to compare, and the frames that it stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Snapshot {
    pub(crate) frame: u64,
    pub(crate) stands_for: Frames,
    /// It is known that no cut lies between the snapshot before and this one.
    pub(crate) is_same_shot: bool,
    /// It never stood still, and soon gave way to a picture that did.
    pub(crate) is_transition: bool,
    /// It is known to have lines that the snapshot before lacks, however little it has scrolled.
    pub(crate) has_scrolled: bool,
    /// The cells of its signature in which a video or an animation plays.
    pub(crate) playing: Vec<usize>,
}

pub(crate) fn is_cheap_to_scan(ranges: &[Frames], pixels_per_frame: u64) -> bool {
    let frames: u64 = ranges.iter().map(|one| one.end() + 1 - one.start()).sum();
    frames.saturating_mul(pixels_per_frame) <= MAX_SCANNED_PIXELS
}

/// Takes a snapshot wherever a scene's picture stood still, or else at its best frame. A transition
/// counts toward the scene before it. If all scenes are transitions, each gets a snapshot.
pub(crate) fn of_scenes(driver: &Driver, range: &Frames) -> Result<Vec<Snapshot>> {
    let index = driver.index()?;
    let marks = changes::marks_around(driver, range)?;
    let scenes = timeline::scenes(&marks, range.clone(), &|frame| index.time_of(frame));
    let still = marks.iter().filter(|mark| mark.kind == MarkKind::Still);
    let still = Vec::from_iter(still.map(|mark| mark.settled));
    let seconds_of = |scene: &Scene| index.end_of(scene.last) - index.time_of(scene.first);
    let still_in = |scene: &Scene| pieces::within(&still, &(scene.first..=scene.last));
    let is_transition = |scene: &Scene| {
        let soon_after = index.frame_at(index.end_of(scene.last) + MAX_TRANSITION_SECONDS);
        seconds_of(scene) < MAX_TRANSITION_SECONDS
            && still_in(scene).is_empty()
            && !pieces::within(&still, &(scene.last..=soon_after.max(scene.last))).is_empty()
    };
    let frames_of = |scene: &Scene| match still_in(scene) {
        _ if seconds_of(scene) < MIN_SCENE_SECONDS => Vec::new(),
        [] if scene.steps > 1 && is_transition(scene) => Vec::new(),
        [] => vec![scene.best],
        frames => frames.to_vec(),
    };
    let does_any_last = scenes.iter().any(|scene| !frames_of(scene).is_empty());
    let (mut snapshots, mut is_same_shot) = (Vec::<Snapshot>::new(), false);
    for scene in scenes {
        is_same_shot &= scene.kind == SceneKind::Change;
        let frames = match does_any_last {
            true => frames_of(&scene),
            false => vec![scene.best],
        };
        if frames.is_empty()
            && let Some(before) = snapshots.last_mut().filter(|_| is_same_shot)
        {
            before.stands_for = *before.stands_for.start()..=scene.last;
        }
        for (frame, stands_for) in pieces::nearest_parts(&frames, scene.first..=scene.last) {
            snapshots.push(Snapshot {
                frame,
                stands_for,
                is_same_shot: std::mem::replace(&mut is_same_shot, true),
                // A picture that is still from the start has never settled.
                is_transition: does_any_last
                    && scene.kind != SceneKind::Start
                    && is_transition(&scene),
                has_scrolled: false,
                playing: Vec::new(),
            });
        }
    }
    Ok(snapshots)
}

/// Takes a snapshot at each of the sweep's frames, which stands for the frames up to the next.
pub(crate) fn of_sweep(index: &FrameIndex, range: &Frames) -> Vec<Snapshot> {
    let mut starts = pieces::within(&sweep::frames(index, SWEEP_SPACING_SECONDS), range).to_vec();
    starts.insert(0, *range.start());
    starts.dedup();
    let ends = starts.iter().skip(1).map(|next| next - 1);
    let snapshot = |(&first, last)| Snapshot {
        frame: after_fade(index, first, last),
        stands_for: first..=last,
        is_same_shot: false,
        is_transition: false,
        has_scrolled: false,
        playing: Vec::new(),
    };
    (starts.iter().zip(ends.chain([*range.end()])).map(snapshot)).collect()
}

/// An encoder puts a keyframe where a fade begins, so that frame is dim. The packets after it are
/// then far larger than later ones, and together about as large as the keyframe or larger.
fn after_fade(index: &FrameIndex, first: u64, last: u64) -> u64 {
    let bytes_of = |frame: u64| f64::from(index.packets()[index.packet_of(frame)].size);
    let after = |steps: usize| {
        let seconds = index.time_of(first) + steps as f64 * FADE_STEP_SECONDS;
        index.frame_at(seconds).clamp(first, last)
    };
    let frames_of = |step: usize| after(step) + 1..=after(step + 1);
    let bytes_in = |step: usize| frames_of(step).map(bytes_of).sum::<f64>();
    let steps = (0..=FADE_STEPS).filter(|&step| after(step + 1) < last);
    let Some(calmest) = steps.clone().map(bytes_in).reduce(f64::min) else {
        return first;
    };
    let least_in_fade = (FADE_BYTES_RATIO * calmest).max(bytes_of(first) / 2.0);
    let fading = steps.take_while(|&step| bytes_in(step) > least_in_fade);
    after(fading.count())
}
