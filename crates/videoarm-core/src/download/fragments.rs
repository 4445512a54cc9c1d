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
            match number.ends_with(".part") {
                true => leave_a_byte_to_fetch(&folder.join(&name), bytes)?,
                false => *kept.entry(stream.to_owned()).or_default() += bytes,
            }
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

/// A fragment may have arrived whole and not been renamed. Servers refuse to resume from its end.
fn leave_a_byte_to_fetch(path: &Path, bytes: u64) -> Result<()> {
    let file = fs::File::options().write(true).open(path);
    file.and_then(|file| file.set_len(bytes.saturating_sub(1)))
        .cannot("write", path)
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
