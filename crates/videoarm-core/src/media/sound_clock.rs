//! Finds where the sound ends, also in a stream whose clock jumps.

use std::collections::HashMap;

/// In MPEG streams, players treat a longer step forward as a reset of the clock.
pub(super) const MAX_MPEG_STEP_SECONDS: f64 = 10.0;
/// ffmpeg treats a longer step back in the audio as a reset too.
const MAX_OVERLAP_SECONDS: f64 = 0.1;

/// Follows the clock of each audio stream, and closes the gap where it jumps. All times are in
/// seconds.
#[derive(Debug, Clone, Default)]
pub(super) struct SoundClocks {
    streams: HashMap<usize, Clock>,
}

#[derive(Debug, Clone)]
struct Clock {
    start: f64,
    end: f64,
    /// The offset that corrects the timestamps since the last jump. `None` if there was no jump.
    shift: Option<f64>,
}

impl SoundClocks {
    /// Adds a stream's next packet. One with no `start` begins where the last one ended.
    pub(crate) fn add(&mut self, stream: usize, start: Option<f64>, length: f64, may_jump: bool) {
        let clock = self.streams.entry(stream).or_insert(Clock {
            start: start.unwrap_or(0.0),
            end: start.unwrap_or(0.0),
            shift: None,
        });
        let shift = clock.shift.unwrap_or(0.0);
        let gap = start.map_or(0.0, |start| start + shift - clock.end);
        if may_jump && !(-MAX_OVERLAP_SECONDS..=MAX_MPEG_STEP_SECONDS).contains(&gap) {
            clock.shift = Some(shift - gap);
        } else {
            clock.end += gap;
        }
        clock.end += length;
    }

    pub(crate) fn has_started(&self, stream: usize) -> bool {
        self.streams.contains_key(&stream)
    }

    /// When the longest stream ends, on the container's clock.
    pub(crate) fn end(&self) -> Option<f64> {
        let ends = self.streams.values().map(|clock| clock.end);
        ends.reduce(f64::max)
    }

    /// The start of each stream whose clock jumped, counted from `origin`.
    pub(crate) fn spliced(&self, origin: f64) -> HashMap<usize, f64> {
        let jumped = (self.streams.iter()).filter(|(_, clock)| clock.shift.is_some());
        jumped
            .map(|(&stream, clock)| (stream, clock.start - origin))
            .collect()
    }
}
