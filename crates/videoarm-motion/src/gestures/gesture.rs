//! One thing that a hand did, and the frames that tell about it.

use videoarm_geometry::{Point, Rect};

use crate::measure::Offset;

/// What a hand did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GestureKind {
    /// A click or a tap.
    Click,
    /// Words in a field or an editor.
    Typing,
    /// A line that was typed at a prompt and entered.
    Command,
    /// By a wheel or a finger.
    Scroll,
    /// Something followed the pointer.
    Drag,
    /// Much changed, with no cause in sight.
    Unknown,
}

impl GestureKind {
    /// Whether it was made on a keyboard.
    pub fn is_by_keys(self) -> bool {
        matches!(self, Self::Typing | Self::Command)
    }
}

/// One thing that a hand did, from frame `first` to `last`.
#[derive(Debug, Clone, PartialEq)]
pub struct Gesture {
    /// What it was.
    pub kind: GestureKind,
    /// The first frame that shows it.
    pub first: u64,
    /// The last frame of the gesture itself.
    pub last: u64,
    /// Where it was made.
    pub place: Option<Point>,
    /// The control that answered it, or what was typed.
    pub control: Option<Rect>,
    /// How far a scroll or a drag moved the content.
    pub offset: Offset,
    /// A frame that shows its place as it was before, with the pointer out of the way if it can.
    pub before: u64,
    /// What followed from it, in order.
    pub effects: Vec<Effect>,
    /// Only the pointer's resting there suggests it.
    pub is_doubtful: bool,
}

/// Changes in quick succession.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Effect {
    /// The first frame that differs.
    pub first: u64,
    /// The frame on which they came to rest.
    pub last: u64,
    /// The last frame of a pause among them that is long enough to be read, as a brief error is.
    pub passing: Option<u64>,
    /// All that they changed.
    pub area: Rect,
    /// They seem to show only the control pressed and released.
    pub is_only_a_press: bool,
}

impl Gesture {
    /// The frame from which a response is timed: that of the press, or of the last key.
    pub fn acted(&self) -> u64 {
        if self.kind == GestureKind::Click {
            self.first
        } else {
            self.last
        }
    }

    /// The frame on which it and its effects were over.
    pub fn end(&self) -> u64 {
        self.effects
            .last()
            .map_or(self.last, |effect| effect.last.max(self.last))
    }

    /// With no place and no effects.
    pub fn new(kind: GestureKind, first: u64, last: u64) -> Self {
        Self {
            kind,
            first,
            last,
            place: None,
            control: None,
            offset: Offset::default(),
            before: first.saturating_sub(1),
            effects: Vec::new(),
            is_doubtful: false,
        }
    }
}
