//! Tells apart the files that one URL has given over time.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// Which file a URL gave: the rendition and a checksum, as in `video-1080.3fa9c1d2`. It is also
/// the stem of the file's name in the cache.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version(String);

impl Version {
    pub(super) fn new(rendition: &str, checksum: u32) -> Self {
        Self(format!("{rendition}.{checksum:08x}"))
    }

    /// Reads it from the name of a downloaded media file. `None` for the entry's other files.
    pub(super) fn in_name(path: &Path) -> Option<Self> {
        let stem = path.file_stem()?.to_str()?;
        let (rendition, checksum) = stem.split_once('.')?;
        let version = Self::new(rendition, u32::from_str_radix(checksum, 16).ok()?);
        (version.0 == stem).then_some(version)
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the URL's file was replaced between the two. Two renditions, such as the sound alone
    /// and the video, do not conflict.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self != other && self.0.split('.').next() == other.0.split('.').next()
    }
}
