//! The files that yt-dlp leaves of an unfinished HLS or DASH stream.
//!
//! It appends fragments to one file and counts them in another. After an error or a kill the two
//! can disagree, and resuming from them drops or repeats a fragment without a word. A fragment's
//! own file gets its name only when whole, so those are kept, and each run joins them anew.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::store::files_in;
use crate::system::{IoContext, Result};

const FRAGMENT_MARK: &str = ".part-Frag";

/// Leaves only the fragments of unfinished streams. Returns each stream's bytes in whole ones.
pub(super) fn unjoin(folder: &Path) -> Result<BTreeMap<String, u64>> {
    let mut kept = BTreeMap::new();
    for (name, bytes) in files_in(folder) {
        if let Some((stream, number)) = name.split_once(FRAGMENT_MARK) {
            let whole_bytes = if number.ends_with(".part") { 0 } else { bytes };
            *kept.entry(stream.to_owned()).or_default() += whole_bytes;
        }
    }
    for (name, _) in files_in(folder) {
        if is_joined(folder, &name) || name.ends_with(".ytdl") {
            let path = folder.join(name);
            fs::remove_file(&path).cannot("remove", &path)?;
        }
    }
    Ok(kept)
}

/// Whether a file is an unfinished stream that only repeats the fragments beside it.
pub(super) fn is_joined(folder: &Path, name: &str) -> bool {
    let is_unfinished_stream = |stream: &&str| !stream.contains(FRAGMENT_MARK);
    let stream = name.strip_suffix(".part").filter(is_unfinished_stream);
    stream.is_some_and(|stream| names_of(folder, stream).next().is_some())
}

/// Frees the space of a stream's fragments, once it is finished.
pub(super) fn discard(folder: &Path, stream: &str) {
    for name in names_of(folder, stream) {
        let _goes_with_the_folder = fs::remove_file(folder.join(name));
    }
}

fn names_of(folder: &Path, stream: &str) -> impl Iterator<Item = String> + use<> {
    let prefix = format!("{stream}{FRAGMENT_MARK}");
    let names = files_in(folder).map(|(name, _)| name);
    names.filter(move |name| name.starts_with(&prefix))
}
