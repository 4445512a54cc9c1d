//! How much of each video a task has seen and heard. A frame covers its own instant and no more, so
//! thirty frames over an hour leave gaps of two minutes.

use std::collections::HashMap;

use serde::Serialize;
use videoarm_core::media::time::round_millis;

use super::identity::short_name;
use super::ledger::{Evidence, Tool};
use super::store::Task;

const LISTED_GAPS: usize = 3;
const LISTED_RANGES: usize = 20;
/// Pages of a transcript may leave a sliver between them, in which nothing fits.
const MIN_UNHEARD_SECONDS: f64 = 0.25;

/// Start and end, in seconds. A gap that runs to the end of a video of unknown length ends at
/// infinity, which JSON gives as null.
pub(crate) type Stretch = [f64; 2];

/// Everything that was done with one video. Times are sorted.
#[derive(Debug, Default)]
pub struct Timeline {
    pub(crate) video: String,
    pub(crate) duration: Option<f64>,
    pub(crate) extracted: Vec<f64>,
    pub(crate) acknowledged: Vec<f64>,
    /// The stretches that were transcribed, none of which overlaps another.
    pub(crate) transcribed: Vec<Stretch>,
    pub(crate) is_silent: bool,
}

/// A [`Timeline`] summed up for a reply.
#[derive(Debug, Serialize)]
pub struct Coverage {
    pub(crate) video: String,
    pub(crate) duration: Option<f64>,
    pub(crate) extracted: Frames,
    pub(crate) acknowledged: Frames,
    pub(crate) transcribed: Speech,
    /// The longest stretches between acknowledged frames, longest first.
    pub(crate) unseen_gaps: Vec<Stretch>,
    pub(crate) unheard_gaps: Vec<Stretch>,
}

/// How many frames there are, and the longest stretch without one.
#[derive(Debug, Serialize)]
pub(crate) struct Frames {
    pub(crate) frames: usize,
    pub(crate) max_gap_seconds: Option<f64>,
}

/// How much was transcribed, and where.
#[derive(Debug, Serialize)]
pub(crate) struct Speech {
    pub(crate) seconds: f64,
    pub(crate) ranges: Vec<Stretch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ranges_omitted: Option<usize>,
}

/// One timeline for each video: the task's own first, then the others in the order of their runs.
pub fn timelines(task: &Task) -> Vec<Timeline> {
    let own = task.video();
    // A template that is filled in by hand has 0 for a length that is not known.
    let stated_duration = task.memory.metadata("duration").as_f64();
    let mut timelines = vec![Timeline {
        video: own.name.clone(),
        duration: own.duration.or(stated_duration.filter(|&s| s > 0.0)),
        is_silent: task.memory.metadata("has_audio") == false,
        ..Timeline::default()
    }];
    let mut positions = HashMap::from([(own.name.as_str(), 0)]);
    for evidence in &task.evidence {
        let position = *positions.entry(&evidence.video).or_insert_with(|| {
            timelines.push(Timeline {
                video: evidence.video.clone(),
                ..Timeline::default()
            });
            timelines.len() - 1
        });
        timelines[position].take_in(task, evidence);
    }
    timelines.iter_mut().for_each(Timeline::sort);
    timelines
}

impl Timeline {
    fn take_in(&mut self, task: &Task, evidence: &Evidence) {
        self.duration = evidence.source.duration.or(self.duration);
        for image in &evidence.images {
            let times = image.cells.iter().map(|cell| cell.time);
            self.extracted.extend(times.clone());
            if task.reviews.acknowledged.contains(&image.index) {
                self.acknowledged.extend(times);
            }
        }
        let heard = match evidence.tool {
            Tool::Audio => &evidence.ranges,
            _ => &evidence.transcribed,
        };
        (self.transcribed).extend(heard.iter().map(|range| [range.start_time, range.end_time]));
    }

    fn sort(&mut self) {
        for times in [&mut self.extracted, &mut self.acknowledged] {
            times.sort_by(f64::total_cmp);
            times.dedup();
        }
        self.transcribed.sort_by(|a, b| a[0].total_cmp(&b[0]));
        self.transcribed.dedup_by(|later, earlier| {
            let touches = later[0] - earlier[1] < MIN_UNHEARD_SECONDS;
            if touches {
                earlier[1] = earlier[1].max(later[1]);
            }
            touches
        });
    }

    /// The duration, or where that is unknown, the latest time that anything reached.
    pub(crate) fn end(&self) -> f64 {
        let last_heard = self.transcribed.last().map(|range| range[1]);
        let ends = [self.duration, self.extracted.last().copied(), last_heard];
        ends.into_iter().flatten().fold(0.0, f64::max)
    }

    /// What lies between `covered`, from the start to the end; longest first.
    fn gaps(&self, covered: impl Iterator<Item = Stretch>) -> Vec<Stretch> {
        let mut from = 0.0;
        let mut gaps = Vec::new();
        let end = self.duration.map_or(f64::INFINITY, |_| self.end());
        for [start, end] in covered.chain([[end; 2]]) {
            if start > from {
                gaps.push([round_millis(from), round_millis(start)]);
            }
            from = end;
        }
        gaps.sort_by(|a, b| length(b).total_cmp(&length(a)));
        gaps
    }

    /// Counts what was seen and heard, and finds the longest gaps.
    pub fn coverage(&self) -> Coverage {
        let between = |times: &[f64]| self.gaps(times.iter().map(|&time| [time; 2]));
        let frames = |times: &[f64]| Frames {
            frames: times.len(),
            max_gap_seconds: between(times)
                .first()
                .map(length)
                .filter(|gap| gap.is_finite()),
        };
        let mut unheard = self.gaps(self.transcribed.iter().copied());
        unheard.retain(|gap| !self.is_silent && length(gap) >= MIN_UNHEARD_SECONDS);
        let listed = self.transcribed.iter().take(LISTED_RANGES);
        let longest = |gaps: Vec<Stretch>| gaps.into_iter().take(LISTED_GAPS).collect();
        Coverage {
            video: short_name(&self.video),
            duration: self.duration,
            extracted: frames(&self.extracted),
            acknowledged: frames(&self.acknowledged),
            transcribed: Speech {
                seconds: round_millis(self.transcribed.iter().map(length).sum()),
                ranges: listed.map(|range| range.map(round_millis)).collect(),
                ranges_omitted: (self.transcribed.len().checked_sub(LISTED_RANGES))
                    .filter(|&omitted| omitted > 0),
            },
            unseen_gaps: longest(between(&self.acknowledged)),
            unheard_gaps: longest(unheard),
        }
    }
}

/// A stretch's length in seconds, to the millisecond.
pub(crate) fn length([start, end]: &Stretch) -> f64 {
    round_millis(end - start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_measured_between_frames_and_to_both_ends() {
        let mut timeline = Timeline {
            duration: Some(100.0),
            extracted: vec![50.0, 10.0, 50.0, 80.0],
            acknowledged: vec![10.0],
            transcribed: vec![[40.0, 60.0], [0.0, 20.0], [5.0, 10.0], [20.1, 30.0]],
            ..Timeline::default()
        };
        timeline.sort();
        let coverage = timeline.coverage();
        assert_eq!(coverage.extracted.frames, 3);
        assert_eq!(coverage.extracted.max_gap_seconds, Some(40.0));
        assert_eq!(coverage.unseen_gaps, [[10.0, 100.0], [0.0, 10.0]]);
        assert_eq!(coverage.transcribed.ranges, [[0.0, 30.0], [40.0, 60.0]]);
        assert_eq!(coverage.transcribed.seconds, 50.0);
        assert_eq!(coverage.unheard_gaps, [[60.0, 100.0], [30.0, 40.0]]);

        timeline.duration = None;
        let open_ended = serde_json::json!(timeline.coverage());
        assert_eq!(
            open_ended["unseen_gaps"].to_string(),
            "[[10.0,null],[0.0,10.0]]"
        );
        assert_eq!(open_ended["unheard_gaps"][0].to_string(), "[60.0,null]");
        assert!(open_ended["extracted"]["max_gap_seconds"].is_null());
    }
}
