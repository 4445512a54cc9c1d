//! Says in a few lines what happened to all the videos of a search.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use videoarm_core::library::{Library, LibraryFound};
use videoarm_core::text::shorten;

use super::reply::{SourceTally, Tally};

const MAX_KINDS_OF_WARNING: usize = 5;
const MAX_WARNING_CHARS: usize = 300;
const MAX_NAME_CHARS: usize = 100;

pub(super) fn tally(library: &Library, found: &LibraryFound, folder: Option<PathBuf>) -> Tally {
    let findings = || found.findings.iter().map(|(_, findings)| findings);
    let mut sources = BTreeMap::new();
    for one in findings().flat_map(|findings| &findings.searched) {
        let all = sources.entry(one.source).or_insert(SourceTally {
            source: one.source,
            videos: 0,
            max_gap_seconds: 0.0,
        });
        all.videos += 1;
        all.max_gap_seconds = all.max_gap_seconds.max(one.max_gap_seconds);
    }
    let complete = findings().filter(|one| one.is_complete).count();
    Tally {
        folder,
        total: found.findings.len() + found.not_reached.len() + found.skipped.len(),
        complete,
        partial: found.findings.len() - complete,
        not_reached: found.not_reached.len(),
        skipped: found.skipped.len(),
        with_hits: findings().filter(|one| one.total > 0).count(),
        other_files: library.other_files,
        sources: sources.into_values().collect(),
    }
}

/// What the hits leave open, and then the videos' own warnings: each once, the commonest first.
pub(super) fn warnings(
    tally: &Tally,
    of_videos: impl Iterator<Item = (usize, String)>,
    name_of: impl Fn(usize) -> String,
) -> Vec<String> {
    let open = [
        (tally.not_reached, "not reached within the budget"),
        (tally.partial, "searched only in part"),
        (tally.skipped, "skipped"),
    ];
    let open = open.iter().filter(|(count, _)| *count > 0);
    let open = Vec::from_iter(open.map(|(count, how)| format!("{count} {how}")));
    let mut warnings = Vec::from_iter((!open.is_empty()).then(|| {
        let (total, open) = (tally.total, open.join(", "));
        format!("some of the {total} videos may hold more hits: {open}")
    }));

    let mut kinds: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (video, text) in of_videos {
        kinds.entry(text).or_default().push(video);
    }
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|(_, videos)| (Reverse(videos.len()), videos[0]));
    for (text, videos) in kinds.iter().take(MAX_KINDS_OF_WARNING) {
        let first = shorten(&name_of(videos[0]), MAX_NAME_CHARS);
        let text = shorten(text, MAX_WARNING_CHARS);
        warnings.push(match videos.len() - 1 {
            0 => format!("{first}: {text}"),
            more => format!("{first} and {more} more: {text}"),
        });
    }
    if let more @ 1.. = kinds.len().saturating_sub(MAX_KINDS_OF_WARNING) {
        warnings.push(format!(
            "other warnings about single videos are left out ({more}): search one alone for its own"
        ));
    }
    warnings
}
