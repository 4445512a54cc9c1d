//! Ends a document with a hash of its text. That shows it to be ours and unedited, so that
//! replacing it loses nobody's work.

use std::path::Path;

use crate::system::files::{self, short_hash};

/// Larger than any report.
const MAX_BYTES: u64 = 256 << 20;

/// `document`, which ends in a line end, and a comment that holds a hash of it and of `owner`.
/// `open` and `close` delimit a comment in the document's language.
pub fn sealed(document: &str, owner: &str, [open, close]: [&str; 2]) -> String {
    format!("{document}{open}{}{close}\n", seal(document, owner))
}

/// Whether the file is as [`sealed`] made it for one of `owners`.
pub(super) fn is_intact(path: &Path, owners: &[String]) -> bool {
    let is_sealed_for = |owner: &String| {
        let bytes = files::read_limited(path, MAX_BYTES, "document").ok()?;
        let text = String::from_utf8(bytes).ok()?;
        let (document, last_line) = text.split_at(text.trim_end().rfind('\n')? + 1);
        last_line.contains(&seal(document, owner)).then_some(())
    };
    owners.iter().find_map(is_sealed_for).is_some()
}

fn seal(document: &str, owner: &str) -> String {
    format!("videoarm {}", short_hash(&format!("{owner}\n{document}")))
}
