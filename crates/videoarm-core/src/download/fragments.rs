//! The files that yt-dlp leaves of an unfinished HLS or DASH stream.
//!
//! It appends fragments to one file and counts them in another. After an error or a kill the two
//! can disagree, and resuming from them drops or repeats a fragment without a word. A fragment's
//! own file gets its name only when whole, so those are kept, and each run joins them anew.
//! Until it is whole, a stream thus takes twice its size on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::store::files_in;
use crate::system::{IoContext, Result};

const FRAGMENT_MARK: &str = ".part-Frag";

/// Removes the joined files of unfinished streams and keeps their fragments. Returns the bytes that
/// each stream has in complete fragments.
pub(super) fn remove_joined(folder: &Path) -> Result<BTreeMap<String, u64>> {
    let files: Vec<_> = files_in(folder).collect();
    let joined = joined_among(&files);
    let mut kept = BTreeMap::new();
    for (name, bytes) in files {
        let path = folder.join(&name);
        if joined.contains(&name) || name.ends_with(".ytdl") {
            fs::remove_file(&path).cannot("remove", &path)?;
        } else if let Some((stream, number)) = name.split_once(FRAGMENT_MARK) {
            match number.ends_with(".part") {
                true => leave_a_byte_to_fetch(&path, bytes)?,
                false => *kept.entry(stream.to_owned()).or_default() += bytes,
            }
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

/// The names of the unfinished streams that only repeat the fragments beside them.
pub(super) fn joined_among(files: &[(String, u64)]) -> BTreeSet<String> {
    let joined = |name: &str| Some(format!("{}.part", name.split_once(FRAGMENT_MARK)?.0));
    files.iter().filter_map(|(name, _)| joined(name)).collect()
}

/// Frees the space of a stream's fragments, once it is finished.
pub(super) fn discard(folder: &Path, stream: &str) {
    let prefix = format!("{stream}{FRAGMENT_MARK}");
    for (name, _) in files_in(folder).filter(|(name, _)| name.starts_with(&prefix)) {
        let _goes_with_the_folder = fs::remove_file(folder.join(name));
    }
}
