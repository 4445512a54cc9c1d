//! The frames that show what changes in some ranges.

use std::ops::RangeInclusive;

use super::list::ListedScene;
use super::{changes, picks, timeline};
use crate::system::Result;
use crate::track::Driver;

/// The frames that show what changes in `ranges`, each with its scene: about `cap` at most, shared
/// among the ranges by their length, and at least one for each.
pub(crate) fn changed_frames(
    driver: &Driver,
    ranges: &[RangeInclusive<u64>],
    cap: usize,
) -> Result<Vec<(u64, ListedScene)>> {
    let index = driver.index()?;
    let length =
        |range: &RangeInclusive<u64>| index.end_of(*range.end()) - index.time_of(*range.start());
    let time_of = |frame| index.time_of(frame);
    let mut frames = Vec::new();
    for (place, range) in ranges.iter().enumerate() {
        let marks = changes::marks_around(driver, range)?;
        let scenes = timeline::scenes(&marks, range.clone(), &time_of);
        // Frames that a range with few changes does not use go to the later ranges.
        let left = cap.saturating_sub(frames.len());
        let fraction = length(range) / ranges[place..].iter().map(length).sum::<f64>();
        let count = (left as f64 * fraction).round() as usize;
        let count = count.min(left.saturating_sub(ranges.len() - place - 1));
        for frame in picks::frames(index, &scenes, count.max(1)) {
            if let Some(scene) = scenes.get(scenes.partition_point(|scene| scene.last < frame)) {
                frames.push((frame, ListedScene::of(index, scene, frame)));
            }
        }
    }
    Ok(frames)
}
