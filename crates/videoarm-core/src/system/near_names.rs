//! Finds the file that a name was meant for.
//!
//! A name that is read off a screen and typed again loses what cannot be seen: macOS puts a narrow
//! space before AM and PM, and an accent may be a character of its own or part of its letter.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// From 0 to 1. Below this a suggestion would only mislead.
const MIN_LIKENESS: f64 = 0.6;
/// A larger folder is looked through only this far.
const MAX_ENTRIES: usize = 50_000;

/// The only file whose path looks the same as `path`, which must be absolute.
pub(crate) fn lookalike(path: &Path) -> Option<PathBuf> {
    follow(path, |folder, name| {
        let wanted = as_seen(name);
        let mut same = entries(folder).filter(|(seen, _)| *seen == wanted);
        let (_, first) = same.next()?;
        same.next().is_none().then_some(first)
    })
}

/// The existing path that is most like `path`, which must be absolute, if any is close.
pub(crate) fn nearest(path: &Path) -> Option<PathBuf> {
    follow(path, |folder, name| {
        let wanted = as_seen(name).to_lowercase();
        let rate = |(seen, entry): (String, PathBuf)| {
            (
                strsim::normalized_levenshtein(&seen.to_lowercase(), &wanted),
                entry,
            )
        };
        let close = (entries(folder).map(rate)).filter(|(likeness, _)| *likeness >= MIN_LIKENESS);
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
    let entries = folder.read_dir().into_iter().flatten().flatten();
    (entries.take(MAX_ENTRIES)).map(|entry| (as_seen(&entry.file_name()), entry.path()))
}

fn as_seen(name: &OsStr) -> String {
    let plain = |c: char| if c.is_whitespace() { ' ' } else { c };
    name.to_string_lossy().nfc().map(plain).collect()
}
