//! Warnings that name what is missing from a cut-off or damaged file.

use super::FrameIndex;
use super::probe::Probe;
use super::time::clock;

const MAX_NAMED_SPANS: usize = 5;

pub fn describe_shortfall(probe: &Probe, duration: f64, is_cut_off: bool) -> Option<String> {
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

pub fn describe_late_start(lost_frames: usize, first_seconds: f64) -> String {
    format!(
        "the video starts between keyframes: {lost_frames} frames before {} cannot be decoded",
        clock(first_seconds)
    )
}

/// `complaints` holds the frame that was due when each complaint was made.
pub fn describe_damage(
    index: &FrameIndex,
    mut lost: Vec<i64>,
    complaints: &[usize],
) -> Option<String> {
    // Packets without a picture are normal in some codecs, and then the decoder says nothing.
    if complaints.is_empty() {
        return None;
    }
    lost.sort_unstable();
    if lost.is_empty() {
        let times = complaints.iter().map(|&frame| index.time_of(frame as u64));
        let spans = name_spans(times);
        return Some(format!(
            "the file is damaged: pictures near {spans} may be wrong or missing"
        ));
    }
    let spans = name_spans(lost.iter().map(|&pts| index.time_of_pts(pts)));
    Some(format!(
        "the file is damaged: {} frames do not decode and are not counted ({spans}); \
         pictures just after them may be wrong",
        lost.len()
    ))
}

/// Joins increasing times that are within a second of each other.
fn name_spans(times: impl Iterator<Item = f64>) -> String {
    let times: Vec<_> = times.collect();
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
