//! How large a look's images are, by what the question asks for.

use super::kind::Kind;
use super::topic::Topic::{self, Appearance, Motion, Repeats, Sounds, Speech, Steps, Summary};
use super::topics::Topics;
use super::visuals::SHORT_VIDEO_SECONDS;

/// An overview's patches of 28 px and its cells of footage: as a rule, for a plain question about what
/// is seen, and for one about what is heard.
const OVERVIEW_PATCHES: u32 = 950;
const FOOTAGE_CELLS: usize = 24;
const PLAIN_PATCHES: u32 = 600;
const PLAIN_FOOTAGE_CELLS: usize = 16;
pub(super) const GLANCE_PATCHES: u32 = 250;
const GLANCE_CELLS: usize = 6;
/// A clip this brief has less to show, and so has each of several overviews of footage.
const BRIEF_SECONDS: f64 = 20.0;
const BRIEF_PATCHES: u32 = 750;
/// Where only text is asked for, a clip's overview is there in case the close-ups are of the wrong
/// lines. That of a long video would be too sparse even for that.
const CONTEXT_PATCHES: u32 = 450;
/// The patches of the close-ups: as a rule, and where text is asked for.
const CLOSE_UP_PATCHES: [u32; 2] = [300, 600];

/// How much of a video a question needs to see.
pub(super) struct Sizes {
    patches: u32,
    /// Of an overview of footage.
    pub(super) footage_cells: usize,
    footage_overviews: usize,
    /// `None` where no text is worth a close-up.
    pub(super) close_up_patches: Option<u32>,
    /// The signs and captions of footage are then worth one too.
    pub(super) is_about_text: bool,
    is_only_text: bool,
    is_short: bool,
}

impl Sizes {
    pub(super) fn new(topics: &Topics, seconds: f64, max_images: usize) -> Self {
        let is_short = seconds <= SHORT_VIDEO_SECONDS;
        let is_plain = topics.is_only(&[Appearance, Speech, Sounds]);
        let is_about_text = topics.has(&[Topic::Text]);
        let is_only_text = is_about_text && topics.is_only(&[Topic::Text, Speech]);
        let (patches, footage_cells) = if topics.is_heard() {
            (GLANCE_PATCHES, GLANCE_CELLS)
        } else if is_short && is_plain {
            (PLAIN_PATCHES, PLAIN_FOOTAGE_CELLS)
        } else if is_short && is_only_text {
            (PLAIN_PATCHES, FOOTAGE_CELLS)
        } else if seconds <= BRIEF_SECONDS {
            (BRIEF_PATCHES, FOOTAGE_CELLS)
        } else {
            (OVERVIEW_PATCHES, FOOTAGE_CELLS)
        };
        // Repeats can be counted, and movements followed, only from several frames of each.
        let is_dense = match is_short {
            true => topics.has(&[Repeats, Motion]),
            false => topics.has(&[Repeats, Appearance, Steps, Summary]) || topics.is_unasked(),
        };
        // A spectrogram or the close-ups take an image.
        let others = usize::from(is_short && topics.has(&[Sounds]) || is_about_text);
        let may_need_text =
            !is_plain && topics.needs_all_text() && !topics.is_only(&[Motion, Steps, Summary]);
        Self {
            patches,
            footage_cells,
            footage_overviews: match is_dense {
                true => max_images.saturating_sub(others).max(1),
                false => 1,
            },
            close_up_patches: may_need_text.then_some(CLOSE_UP_PATCHES[usize::from(is_about_text)]),
            is_about_text,
            is_only_text,
            is_short,
        }
    }

    /// How many even frames footage gets.
    pub(super) fn even_frames(&self) -> usize {
        self.footage_cells * self.footage_overviews
    }

    /// Whether the overviews are to show all that a long video has.
    pub(super) fn is_a_survey(&self) -> bool {
        !self.is_short && self.footage_overviews > 1
    }

    /// `None` where an overview would add nothing.
    pub(super) fn overview_patches(&self, kind: Kind, has_close_ups: bool) -> Option<u32> {
        if has_close_ups && self.is_only_text {
            self.is_short.then_some(CONTEXT_PATCHES)
        } else if kind == Kind::Footage && self.footage_overviews > 1 {
            Some(self.patches.min(BRIEF_PATCHES))
        } else {
            Some(self.patches)
        }
    }
}
