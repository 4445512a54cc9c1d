//! The parts of a run as the ledger takes them.

use videoarm_core::media::FrameIndex;
use videoarm_core::media::time::round_millis;
use videoarm_task::evidence::{Line, Range};

/// With its first and last frame, where an `index` tells them.
pub(crate) fn range(index: Option<&FrameIndex>, start: f64, end: f64) -> Range {
    Range {
        start_time: round_millis(start),
        end_time: round_millis(end),
        frame_interval: index.map(|index| [start, end].map(|time| index.frame_at(time))),
    }
}

/// Text that is not speech, such as what is on screen.
pub(crate) fn written(range: Range, text: &str) -> Line {
    Line {
        start_time: range.start_time,
        end_time: range.end_time,
        frame_interval: range.frame_interval,
        text: text.to_owned(),
        spoken: false,
        speaker: None,
        step: false,
        measured: false,
    }
}

pub(crate) fn spoken(range: Range, text: &str, speaker: &Option<String>) -> Line {
    Line {
        spoken: true,
        speaker: speaker.clone(),
        ..written(range, text)
    }
}
