//! The sounds and levels of a range.

use videoarm_sound::{BLOCK_SECONDS, Event, EventKind, Levels};

use super::pieces::{self, Pieces};
use crate::media::time::{Span, TimeRange, round_millis};
use crate::speech::SpeechOptions;
use crate::system::Result;
use crate::track::{Coverage, Driver, finished};

/// What was heard in a range.
#[derive(Debug, Clone)]
pub struct Sounds {
    /// Each thing that was heard, with its repeats in order of time. Faults come first.
    pub groups: Vec<Vec<Event>>,
    /// `None` where nothing is loud enough to count.
    pub loudness_lufs: Option<f32>,
    /// None for a file with no sound.
    pub channels: Vec<ChannelLevel>,
    /// What was measured: the range, as far as the budget allowed.
    pub coverage: Coverage,
}

/// How loud one channel is, in decibels below full scale.
#[derive(Debug, Clone, Copy)]
pub struct ChannelLevel {
    /// Its audio track, from 0.
    pub track: usize,
    /// Its place in that track, from 0.
    pub channel: usize,
    /// Its mean level.
    pub level: f32,
    /// Its largest sample.
    pub peak: f32,
}

/// `options` choose the tracks, as they do for speech.
pub(crate) fn list(driver: &Driver, range: TimeRange, options: &SpeechOptions) -> Result<Sounds> {
    let span = range.within(driver.media.duration)?;
    let mut sounds = Sounds {
        groups: Vec::new(),
        loudness_lufs: None,
        channels: Vec::new(),
        coverage: Coverage::whole(span),
    };
    let Some(tracks) = options.tracks(driver.media)? else {
        return Ok(sounds);
    };
    tracks
        .warning()
        .into_iter()
        .for_each(|text| driver.ctx.warn(text));
    let (mut track, numbers) = (Pieces::new(driver, &tracks.selected), pieces::numbers(span));
    finished(driver.run(&mut track, &numbers))?;

    let (mut events, mut levels, mut reached) = (Vec::new(), Levels::default(), span.start);
    for (number, piece) in numbers
        .iter()
        .map_while(|&number| Some((number, track.get(number)?)))
    {
        let start = pieces::start_of(number);
        piece
            .events
            .into_iter()
            .for_each(|event| add(&mut events, event, start));
        let block_at = |seconds: f64| (seconds - start).max(0.0) / BLOCK_SECONDS;
        let within = block_at(span.start) as usize
            ..(block_at(span.end).ceil() as usize).min(piece.blocks[0].len());
        within.for_each(|at| levels.add(piece.blocks.iter().map(|blocks| &blocks[at])));
        if piece.is_damaged {
            driver
                .ctx
                .warn("some of the sound is damaged, which may cause dropouts and clicks");
        }
        reached = pieces::start_of(number + 1).min(span.end);
    }
    events.retain(|event| event.start < reached && event.end > span.start);
    // A silence is an event only beside some sound, and the levels tell of one that is all there is.
    events.retain(|event| {
        event.kind != EventKind::Silence
            || event.start > 0.0
            || event.end + BLOCK_SECONDS < driver.media.duration
    });
    sounds.groups = videoarm_sound::group(&events);
    sounds.loudness_lufs = levels.lufs();
    let channel = |(place, channel, [level, peak]): (usize, usize, [f32; 2])| ChannelLevel {
        track: tracks.selected[place].index,
        channel,
        level,
        peak,
    };
    sounds.channels = levels.channels().map(channel).collect();
    sounds.coverage = Coverage {
        examined: Vec::from_iter((reached > span.start).then_some(Span {
            end: reached,
            ..span
        })),
        max_gap_seconds: round_millis(span.end - reached),
        is_complete: reached >= span.end,
    };
    Ok(sounds)
}

/// Joins an event that begins with its piece, at `start`, to its first part in the piece before.
fn add(events: &mut Vec<Event>, event: Event, start: f64) {
    let is_its_start = |earlier: &&mut Event| {
        earlier.end == start && event.start == start && earlier.repeats(&event)
    };
    match events.iter_mut().rfind(is_its_start) {
        Some(earlier) => earlier.extend(&event),
        None => events.push(event),
    }
}
