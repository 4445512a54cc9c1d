//! Finds the file that a name was meant for.
//!
//! A name that is read off a screen and typed again loses what cannot be seen: macOS puts a narrow
//! space before AM and PM, and an accent may be a character of its own or part of its letter.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::files::entries_of;

/// The least similarity, from 0 to 1, at which a name is suggested.
const MIN_LIKENESS: f64 = 0.6;
/// Only this many entries of a folder are compared.
const MAX_ENTRIES: usize = 50_000;

/// The only file whose path looks the same as `path`, which must be absolute.
pub(crate) fn lookalike(path: &Path) -> Option<PathBuf> {
    follow(path, |folder, name| {
        let wanted = as_seen(name);
        let same = entries(folder).filter(|(seen, _)| *seen == wanted);
        Some(same.exactly_one().ok()?.1)
    })
}

/// The existing path that is most like `path`, which must be absolute, if any is close.
pub(crate) fn nearest(path: &Path) -> Option<PathBuf> {
    follow(path, |folder, name| {
        let wanted = as_seen(name).to_lowercase();
        let likeness = |seen: String| strsim::normalized_levenshtein(&seen.to_lowercase(), &wanted);
        let rated = entries(folder).map(|(seen, entry)| (likeness(seen), entry));
        let close = rated.filter(|(likeness, _)| *likeness >= MIN_LIKENESS);
        let best = close.max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1)));
        best.map(|(_, entry)| entry)
    })
}

/// Walks down `path`, and has `choose` find each name that its folder lacks.
fn follow(path: &Path, choose: impl Fn(&Path, &OsStr) -> Option<PathBuf>) -> Option<PathBuf> {
    (path.iter()).try_fold(PathBuf::new(), |folder, name| {
        let exact = folder.join(name);
        match exact.symlink_metadata() {
            Ok(_) => Some(exact),
            Err(_) => choose(&folder, name),
        }
    })
}

fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let entries = entries_of(folder).take(MAX_ENTRIES);
    entries.map(|entry| (as_seen(&entry.file_name()), entry.path()))
}

fn as_seen(name: &OsStr) -> String {
    let plain = |c: char| if c.is_whitespace() { ' ' } else { c };
    name.to_string_lossy().nfc().map(plain).collect()
}
