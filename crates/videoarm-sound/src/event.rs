//! Something heard, and the groups of what repeats.

use std::fmt::{self, Display};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::spectra::{FRAME_SECONDS, decibels, ratio};

/// Tones that are less than this fraction apart have one pitch. A semitone is twice that.
const SAME_PITCH: f32 = 0.03;

/// What was heard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// The sound is cut off, and comes back at once.
    Dropout,
    /// The wave is cut flat at full scale.
    Clipping,
    /// A steady pitch, such as a beep.
    Tone,
    /// A knock, a clap or a click.
    Impact,
    /// Nothing sounds, where something did or will.
    Silence,
    /// Someone seems to speak.
    Voice,
    /// Anything else that stands out from the background, such as music.
    Sound,
}

impl EventKind {
    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dropout => "dropout",
            Self::Clipping => "clipping",
            Self::Tone => "tone",
            Self::Impact => "impact",
            Self::Silence => "silence",
            Self::Voice => "voice",
            Self::Sound => "sound",
        }
    }
}

/// Something that was heard from `start` to `end`, in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What it was.
    pub kind: EventKind,
    /// When it begins.
    pub start: f64,
    /// When it is over.
    pub end: f64,
    /// In decibels below full scale: an impact's loudest moment, and the mean of anything else.
    pub level: f32,
    /// A tone's strongest frequency.
    pub hertz: Option<f32>,
}

impl Event {
    pub(crate) fn new(kind: EventKind, frames: Range<usize>, power: f32) -> Self {
        Self {
            kind,
            start: frames.start as f64 * FRAME_SECONDS,
            end: frames.end as f64 * FRAME_SECONDS,
            level: decibels(power),
            hertz: None,
        }
    }

    /// How long it lasts.
    pub fn seconds(&self) -> f64 {
        self.end - self.start
    }

    /// Whether it is of the same kind and pitch.
    pub fn repeats(&self, other: &Self) -> bool {
        let is_same_pitch = |(a, b): (f32, f32)| (a / b - 1.0).abs() < SAME_PITCH;
        self.kind == other.kind && self.hertz.zip(other.hertz).is_none_or(is_same_pitch)
    }

    /// Takes in more of the same, which follows it at once.
    pub fn extend(&mut self, more: &Self) {
        let energy = |one: &Self| ratio(one.level) * one.seconds() as f32;
        self.level = decibels((energy(self) + energy(more)) / (more.end - self.start) as f32);
        self.end = more.end;
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// Such as `tone, 2000 Hz, 0.50 s, -18 dB`.
impl Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name())?;
        self.hertz
            .iter()
            .try_for_each(|hertz| write!(f, ", {hertz:.0} Hz"))?;
        if self.kind != EventKind::Impact {
            write!(f, ", {:.2} s", self.seconds())?;
        }
        match self.kind {
            EventKind::Dropout | EventKind::Silence | EventKind::Clipping => Ok(()),
            _ => write!(f, ", {:.0} dB", self.level),
        }
    }
}

/// Each thing that is heard with its repeats, by its kind and then by its first time. `events` are
/// in order.
pub fn group(events: &[Event]) -> Vec<Vec<Event>> {
    let mut groups: Vec<Vec<Event>> = Vec::new();
    for &event in events {
        match groups.iter_mut().find(|group| group[0].repeats(&event)) {
            Some(group) => group.push(event),
            None => groups.push(vec![event]),
        }
    }
    groups.sort_by_key(|group| group[0].kind);
    groups
}
