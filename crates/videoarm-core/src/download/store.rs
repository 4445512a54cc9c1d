//! The finished files of one download. A file counts only while it matches its receipt, so
//! one that is unfinished, damaged or replaced is fetched again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::caption_tracks::CaptionTrack;
use super::notices::Notices;
use super::page::Page;
use super::version::Version;
use crate::system::cache::Entry;
use crate::system::files::{crc32_of_file, entries_of, identity};
use crate::system::{IoContext, Result};

const PAGE: &str = "page-2";
const NOTICES: &str = "notices";
const RECEIPT_EXTENSION: &str = "receipt-2";
/// What the server last said of a plain file.
pub(super) const LAST_SEEN: &str = "link";
/// The folder of a transfer that can be resumed.
pub(super) const UNFINISHED: &str = "unfinished";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Content {
    Video {
        max_height: u32,
    },
    Audio,
    /// The site's only file, which serves as both.
    Whole,
    Captions(CaptionTrack),
}

impl Content {
    fn file_stem(&self) -> String {
        match self {
            Self::Video { max_height } => format!("video-{max_height}"),
            Self::Audio => "audio".into(),
            Self::Whole => "video".into(),
            Self::Captions(track) => track.file_stem(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    content: Content,
    file_name: String,
    identity: String,
}

pub(super) struct Store(pub Entry);

impl Store {
    /// The name of the cache entry.
    pub(crate) fn name(&self) -> String {
        let name = self.0.folder().file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// Whether a later file from the same URL has taken the place of `version`.
    pub(crate) fn has_replaced(&self, version: &Version) -> bool {
        let conflicts = |current: Version| current.conflicts_with(version);
        (self.finished()).any(|(_, path)| Version::in_name(&path).is_some_and(conflicts))
    }

    pub(crate) fn page(&self) -> Option<Page> {
        self.0.read_json(PAGE)
    }

    pub(crate) fn save_page(&self, page: &Page) -> Result<()> {
        self.0.write_json(PAGE, page)
    }

    pub(crate) fn notices(&self) -> Notices {
        self.0.read_json(NOTICES).unwrap_or_default()
    }

    pub(crate) fn save_notices(&self, notices: &Notices) -> Result<()> {
        self.0.write_json(NOTICES, notices)
    }

    /// Makes everything count as not fetched. The files stay, for a command that is reading them.
    pub(crate) fn forget(&self) -> Result<()> {
        let names = files_in(self.0.folder()).map(|(name, _)| name);
        let mut records = names
            .filter(|name| name.ends_with(RECEIPT_EXTENSION) || name == PAGE || name == LAST_SEEN);
        records.try_for_each(|name| self.0.write(&name, &[]))?;
        self.save_notices(&Notices::default())
    }

    /// Removes what a transfer has left. The caller holds the lock on the media.
    pub(crate) fn drop_unfinished(&self) {
        let _usually_absent = fs::remove_dir_all(self.0.folder().join(UNFINISHED));
    }

    /// The finished file that can be used for `wanted`. A video also serves for its audio.
    pub(crate) fn file_for(&self, wanted: &Content) -> Option<PathBuf> {
        let exact = self.finished().find(|(content, _)| match wanted {
            Content::Captions(_) => content == wanted,
            _ => content == wanted || *content == Content::Whole,
        });
        match exact {
            None if *wanted == Content::Audio => self.tallest_video(),
            exact => exact.map(|(_, path)| path),
        }
    }

    pub(crate) fn tallest_video(&self) -> Option<PathBuf> {
        let videos = self.finished().filter_map(|(content, path)| match content {
            Content::Video { max_height } => Some((max_height, path)),
            Content::Whole => Some((u32::MAX, path)),
            _ => None,
        });
        videos.max().map(|(_, path)| path)
    }

    /// Moves a complete file into the entry, and only then writes its receipt. It replaces the file
    /// that the URL gave before, under another name, so that no old path leads to new content.
    pub(crate) fn keep(&self, file: &Path, content: Content) -> Result<PathBuf> {
        let (stem, checksum) = (content.file_stem(), crc32_of_file(file)?);
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let version = Version::new(&stem, checksum);
        let file_name = match content {
            Content::Captions(_) => format!("{stem}.{extension}"),
            _ => format!("{}.{extension}", version.as_str()),
        };
        let path = self.0.folder().join(&file_name);
        // An identical file stays, since the work cached for it depends on its modification time.
        if crc32_of_file(&path).ok() != Some(checksum) {
            let synced = (File::options().write(true).open(file)).and_then(|file| file.sync_all());
            (synced.and_then(|()| fs::rename(file, &path))).cannot("write", &path)?;
        }
        for (name, _) in files_in(self.0.folder()) {
            if Version::in_name(name.as_ref()).is_some_and(|old| old.conflicts_with(&version)) {
                let _only_clutter = fs::remove_file(self.0.folder().join(name));
            }
        }
        let receipt = Receipt {
            content,
            file_name,
            identity: identity(&path)?,
        };
        let name = format!("{stem}.{RECEIPT_EXTENSION}");
        self.0.write_json(&name, &receipt).map(|()| path)
    }

    fn finished(&self) -> impl Iterator<Item = (Content, PathBuf)> {
        let files = files_in(self.0.folder());
        let receipts = files.filter(|(name, _)| name.ends_with(RECEIPT_EXTENSION));
        receipts.filter_map(|(name, _)| {
            let receipt: Receipt = self.0.read_json(&name)?;
            let path = self.0.folder().join(receipt.file_name);
            (identity(&path).ok()? == receipt.identity).then_some((receipt.content, path))
        })
    }
}

/// The name and size of each file in a folder.
pub(super) fn files_in(folder: &Path) -> impl Iterator<Item = (String, u64)> + use<> {
    entries_of(folder).filter_map(|file| {
        let name = file.file_name().into_string().ok()?;
        Some((name, file.metadata().ok()?.len()))
    })
}

/// Makes a folder exist, with nothing in it.
pub(super) fn empty_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => fs::create_dir(folder),
    }
    .cannot("empty", folder)
}
