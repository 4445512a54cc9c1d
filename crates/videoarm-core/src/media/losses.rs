//! Warnings that name what is missing from a cut-off or damaged file.

use super::index::FrameIndex;
use super::probe::Probe;
use super::time::clock;

const MAX_NAMED_SPANS: usize = 5;

pub(crate) fn describe_shortfall(probe: &Probe, duration: f64, is_cut_off: bool) -> Option<String> {
    // Some containers count their duration from 0 and not from their first timestamp.
    let from_header = probe.duration_from_header.unwrap_or(0.0);
    let claimed = from_header - probe.origin_seconds.clamp(0.0, from_header.max(0.0));
    let missing = describe_span(duration, claimed);
    // Subtitles that run on after the video count toward the header's duration.
    let falls_short = claimed > duration + 1.0 && probe.subtitle_tracks.is_empty();
    if is_cut_off && claimed > duration {
        Some(format!("the file is cut off: {missing} is missing"))
    } else if is_cut_off {
        Some(format!(
            "the file is cut off: anything after {} is missing",
            clock(duration)
        ))
    } else {
        falls_short
            .then(|| format!("the header is wrong or the file is cut off: {missing} is missing"))
    }
}

/// What decoding found to be wrong with a stream, by timestamp.
#[derive(Default)]
pub(crate) struct Losses {
    /// Packets that should have given a frame, and did not.
    pub(crate) lost: Vec<i64>,
    /// Packets at which the decoder logged an error, or a reader met broken bytes.
    pub(crate) corrupted: Vec<i64>,
}

impl Losses {
    pub(crate) fn warnings(mut self, index: &FrameIndex) -> Vec<String> {
        let first = index.pts_of(0);
        let late = self.lost.extract_if(.., |pts| *pts < first).count();
        // A decoder complains about each picture that it cannot start from.
        self.corrupted.retain(|&pts| pts > first || late == 0);
        let late_start = (late > 0).then(|| describe_late_start(late, index.time_of(0)));
        let damage = describe_damage(index, &self.lost, &self.corrupted);
        late_start.into_iter().chain(damage).collect()
    }
}

fn describe_late_start(lost_frames: usize, first_seconds: f64) -> String {
    format!(
        "the video starts between keyframes: {lost_frames} frames before {} cannot be decoded",
        clock(first_seconds)
    )
}

fn describe_damage(index: &FrameIndex, lost: &[i64], corrupted: &[i64]) -> Option<String> {
    // Packets without a picture are normal in some codecs, so they count as damage only together
    // with an error.
    if corrupted.is_empty() {
        return None;
    }
    let name = |stamps: &[i64]| name_spans(stamps.iter().map(|&pts| index.time_of_pts(pts)));
    if lost.is_empty() {
        let spans = name(corrupted);
        return Some(format!(
            "the file is damaged: pictures near {spans} may be wrong or missing"
        ));
    }
    let spans = name(lost);
    Some(format!(
        "the file is damaged: {} frames do not decode and are not counted ({spans}); \
         pictures just after them may be wrong",
        lost.len()
    ))
}

/// Joins times that are within a second of each other.
fn name_spans(times: impl Iterator<Item = f64>) -> String {
    let mut times: Vec<_> = times.collect();
    times.sort_by(f64::total_cmp);
    let groups = times.chunk_by(|earlier, later| later - earlier <= 1.0);
    let mut names: Vec<_> = groups
        .map(|group| match group[group.len() - 1] {
            last if last > group[0] => describe_span(group[0], last),
            only => clock(only),
        })
        .collect();
    if names.len() > MAX_NAMED_SPANS {
        let more = names.split_off(MAX_NAMED_SPANS).len();
        names.push(format!("and {more} more places"));
    }
    names.join(", ")
}

fn describe_span(start: f64, end: f64) -> String {
    format!("{} to {}", clock(start), clock(end))
}
