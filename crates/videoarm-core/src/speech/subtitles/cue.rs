//! What the readers of every format share: a cue, its times, and a whole file's result.

use serde::{Deserialize, Serialize};

use super::provenance::Provenance;
use crate::speech::segment::Segment;

/// No video is longer, and sums of such times stay exact.
pub(super) const MAX_SECONDS: f64 = 1e7;
/// This is more than is said in ten hours. Parsing a cue takes many times its size in memory.
pub(super) const MAX_CUE_BYTES: usize = 1 << 20;

/// The content of a subtitle file or track.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subtitles {
    #[serde(skip)]
    pub(crate) segments: Vec<Segment>,
    /// The language that the file's own header states.
    pub(crate) language: Option<String>,
    /// The language detected from its text, where that is reliable.
    pub(crate) written_language: Option<String>,
    /// The file has the marks of a site's speech recognition.
    pub(crate) machine_made: bool,
    /// What the file says about itself, if we saved it.
    pub(crate) saved_as: Provenance,
    /// Cues left out because their times cannot be read.
    pub(crate) unreadable: usize,
    /// A cue over [`MAX_CUE_BYTES`] was left out.
    pub(crate) has_huge_cue: bool,
}

/// A cue as written: its lines still hold markup, and the first or last may be blank.
pub(super) struct Cue<'a> {
    pub(crate) start: f64,
    pub(crate) end: f64,
    pub(crate) lines: Vec<&'a str>,
}

pub(super) fn starts_with_any_case(text: &str, mark: &str) -> bool {
    (text.get(..mark.len())).is_some_and(|start| start.eq_ignore_ascii_case(mark))
}

/// Parses a time such as `1:02:03.5`, `02:03,500` or `1:02:03:50`.
pub(super) fn seconds(text: &str) -> Option<f64> {
    let text = text.trim();
    // Shifting a file earlier leaves negative times at its start.
    let is_negative = text.starts_with('-');
    let text = &text[usize::from(is_negative)..];
    let (clock, fraction) = match text.split_once(['.', ',']) {
        Some(parts) => parts,
        None if text.matches(':').count() == 3 => text.rsplit_once(':')?,
        None => (text, "0"),
    };
    let fields: Vec<_> = clock.split(':').map(str::trim).collect();
    let is_number = |field: &&str| !field.is_empty() && field.bytes().all(|c| c.is_ascii_digit());
    if !(matches!(fields.len(), 2 | 3) && fields.iter().chain([&fraction.trim()]).all(is_number)) {
        return None;
    }
    let whole = fields.iter().try_fold(0.0, |sum, field| {
        Some(sum * 60.0 + field.parse::<f64>().ok()?)
    })?;
    let seconds = whole + format!("0.{}", fraction.trim()).parse::<f64>().ok()?;
    (seconds < MAX_SECONDS).then_some(if is_negative { 0.0 } else { seconds })
}
