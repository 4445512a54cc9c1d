//! What `videoarm-find` answers.

use std::path::{Path, PathBuf};

use serde::Serialize;
use videoarm_core::Source;
use videoarm_core::geometry::Rect;
use videoarm_core::search::{Channel, Searched};
use videoarm_core::system::Code;
use videoarm_task::evidence::Recorded;

use crate::batch::OpenedBatch;
use crate::completion::Completion;
use crate::images::Image;
use crate::session::Next;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub hits: Vec<Hit>,
    /// How many were found, whatever `--limit` is.
    pub total: usize,
    pub searched: Vec<SearchedIn>,
    pub skipped: Vec<Skipped>,
    /// The first few videos of which the budget let nothing be searched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_reached: Vec<Name>,
    /// Only of a folder or of several videos.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub videos: Option<Tally>,
    /// The one video or folder that was given; null for several.
    pub video: Option<String>,
    /// With `--grid`, as is the next. Empty where no hit has a frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_paths: Option<Vec<PathBuf>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// Of the first video that was recorded.
    #[serde(flatten)]
    pub recorded: Recorded,
    #[serde(flatten)]
    pub batch: Option<OpenedBatch>,
    #[serde(flatten)]
    pub completion: Completion,
}

/// What a reply calls a video.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Name {
    pub full: String,
    /// Within [`Tally::folder`], for text and labels. Empty where there is only one video.
    #[serde(skip)]
    pub short: String,
}

impl Name {
    pub(super) fn within(folder: Option<&Path>, source: &Source) -> Self {
        let full = source.name();
        let rest = folder.and_then(|folder| Path::new(&full).strip_prefix(folder).ok());
        let rest = rest.and_then(Path::to_str).filter(|rest| !rest.is_empty());
        let short = rest.unwrap_or(&full).to_owned();
        Self { full, short }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    pub source: Channel,
    pub start_time: f64,
    pub end_time: f64,
    /// Null where the pictures are not at hand.
    pub frame: Option<u64>,
    pub text: String,
    pub score: f64,
    /// Of a picture: whether it is more likely wrong than right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weak: Option<bool>,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub area: Option<Rect>,
    /// A request that shows more of it.
    pub look: Next,
    pub video: Name,
    /// With `--grid`: the number on its cell's label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<usize>,
}

/// What was covered of one source of one video.
#[derive(Debug, Serialize)]
pub struct SearchedIn {
    #[serde(flatten)]
    pub searched: Searched,
    pub video: Name,
    /// Of several videos: the evidence about this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<String>,
}

/// A video or a folder that could not be read.
#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    pub video: Name,
    pub code: Code,
    pub message: String,
}

/// Accounts for every video, as a reply has room to name only some.
#[derive(Debug, Clone, Serialize)]
pub struct Tally {
    /// The deepest one that holds all the files.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    /// The sum of the next four.
    pub total: usize,
    pub complete: usize,
    pub partial: usize,
    pub not_reached: usize,
    pub skipped: usize,
    pub with_hits: usize,
    /// Files that are neither video nor sound.
    pub other_files: usize,
    pub sources: Vec<Coverage>,
}

/// What was covered of one source, over all the videos.
#[derive(Debug, Clone, Serialize)]
pub struct Coverage {
    pub source: Channel,
    /// In how many it was searched.
    pub videos: usize,
    /// The longest stretch of any that was not examined.
    pub max_gap_seconds: f64,
}
