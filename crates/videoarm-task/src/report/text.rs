//! The words that both kinds of report use.

use crate::citations::Verdict;
use crate::ledger::Image;
use crate::memory::{Entry, Kind};

/// "1 frame", "2 frames".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn confidence(share: f64) -> String {
    format!("Confidence {:.0}%", share * 100.0)
}

pub(super) fn kind_of(entry: Entry) -> &'static str {
    match entry.kind {
        Kind::Audio => "Quote",
        Kind::Analysis => "Analysis",
        Kind::Scene | Kind::Note => "Scene",
    }
}

/// Such as "Image 3, 12 frames".
pub(super) fn name_of(image: &Image) -> String {
    let frames = counted(image.cells.len(), "frame");
    format!("Image {}, {frames}", image.index)
}

/// The style of the verdict's badge, the verdict in a few words, and what it means.
pub(super) fn standing(verdict: &Verdict) -> [&'static str; 3] {
    match verdict.problems.is_empty() {
        true if !verdict.unconfirmed.is_empty() => [
            "unchecked",
            "Evidence holds, in part unconfirmed",
            "The cited runs hold, but the tools could not confirm all that the agent says it read \
             in their frames. Check that against the pictures.",
        ],
        true => [
            "holds",
            "Evidence holds",
            "The cited runs are in the ledger, their images are unchanged and were acknowledged, \
             and they have each quotation and time that the answer takes from the video. That \
             does not prove the answer right.",
        ],
        false => [
            "fails",
            "Evidence does not hold",
            "The answer may be right, but it cannot be checked:",
        ],
    }
}

pub(super) fn resting_on(verdict: &Verdict) -> Option<String> {
    let labels = Vec::from_iter(verdict.rests_on.iter().map(|holding| holding.label()));
    (!labels.is_empty()).then(|| format!("Rests on {}", labels.join(", ")))
}

pub(super) fn footer() -> String {
    format!(
        "Made by VideoARM {} on {}. The tools recorded what was extracted and transcribed. \
         Findings, acknowledgements and the answer are the agent's own word.",
        env!("CARGO_PKG_VERSION"),
        jiff::Timestamp::now().strftime("%Y-%m-%d at %H:%M UTC")
    )
}
