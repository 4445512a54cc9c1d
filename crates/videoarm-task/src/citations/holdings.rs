//! What a piece of evidence holds, and so what it can support.

use serde::Serialize;

use crate::ledger::Evidence;

/// One value of `rests_on`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Holding {
    /// Frames of the video.
    Images,
    /// Lines of speech.
    Transcript,
    /// Text on screen, or a chapter's title.
    ScreenText,
    /// Motion, sounds, steps or differences.
    Measurements,
    /// Nothing of what is said or shown: a search with no hit, a list of scenes, or no speech.
    EmptySearch,
}

impl Holding {
    /// What a run holds, which is at least one value.
    pub(super) fn all_of(row: &Evidence) -> Vec<Self> {
        let has_lines = |is_measured: bool| {
            (row.written_lines()).any(|line| (line.measured || row.tool.measures()) == is_measured)
        };
        let held = [
            (!row.images.is_empty(), Self::Images),
            (row.spoken_lines().next().is_some(), Self::Transcript),
            (has_lines(false), Self::ScreenText),
            (has_lines(true), Self::Measurements),
            (!has_content(row), Self::EmptySearch),
        ];
        Vec::from_iter(held.into_iter().filter_map(|(is, what)| is.then_some(what)))
    }

    /// Its name in a report.
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Images => "images",
            Self::Transcript => "transcript",
            Self::ScreenText => "screen text",
            Self::Measurements => "measurements",
            Self::EmptySearch => "a run with no images or words",
        }
    }
}

/// Whether it can support more than "it is not there".
pub(crate) fn has_content(row: &Evidence) -> bool {
    let mut lines = row.spoken_lines().chain(row.written_lines());
    !row.images.is_empty() || lines.next().is_some()
}
