//! How large a look's overviews are, by what the question asks for.

use super::topic::Topic;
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
/// Where only text is asked for, the overview is there in case the close-up is of the wrong line.
const CONTEXT_PATCHES: u32 = 450;
/// A close-up's patches: as a rule, and where text is asked for.
const CLOSE_UP_PATCHES: [u32; 2] = [300, 600];
/// A clip this brief has less to show.
const BRIEF_SECONDS: f64 = 20.0;
const BRIEF_PATCHES: u32 = 750;

/// How much of a video a question needs to see.
pub(super) struct Sizes {
    /// Of an overview.
    pub(super) patches: u32,
    /// Of an overview of footage.
    pub(super) footage_cells: usize,
    footage_overviews: usize,
    /// Of an overview beside a close-up.
    pub(super) patches_beside_text: u32,
    /// `None` where no text is worth a close-up.
    pub(super) close_up_patches: Option<u32>,
    /// Whether that holds for the signs and captions of footage too.
    pub(super) is_about_text: bool,
}

impl Sizes {
    pub(super) fn new(topics: &Topics, seconds: f64, max_images: usize) -> Self {
        let is_short = seconds <= SHORT_VIDEO_SECONDS;
        let is_plain = topics.is_only(&[Topic::Appearance, Topic::Speech, Topic::Sounds]);
        let is_about_text = topics.has(&[Topic::Text]);
        let (patches, footage_cells) = match is_short {
            _ if topics.is_heard() => (GLANCE_PATCHES, GLANCE_CELLS),
            true if is_plain => (PLAIN_PATCHES, PLAIN_FOOTAGE_CELLS),
            _ if seconds <= BRIEF_SECONDS => (BRIEF_PATCHES, FOOTAGE_CELLS),
            _ => (OVERVIEW_PATCHES, FOOTAGE_CELLS),
        };
        // Repeats can be counted, and movements followed, only from several frames of each.
        let is_dense = match is_short {
            true => !is_plain && topics.has(&[Topic::Repeats, Topic::Motion]),
            false => {
                topics.has(&[
                    Topic::Repeats,
                    Topic::Appearance,
                    Topic::Steps,
                    Topic::Summary,
                ]) || topics.is_unasked()
            }
        };
        let may_need_text = !is_plain
            && topics.needs_all_text()
            && !topics.is_only(&[Topic::Motion, Topic::Steps, Topic::Summary]);
        Self {
            patches,
            footage_cells,
            footage_overviews: if is_dense { max_images.max(1) } else { 1 },
            patches_beside_text: match topics.is_only(&[Topic::Text, Topic::Speech]) {
                true => patches.min(CONTEXT_PATCHES),
                false => patches,
            },
            close_up_patches: may_need_text.then_some(CLOSE_UP_PATCHES[usize::from(is_about_text)]),
            is_about_text,
        }
    }

    /// How many even frames footage gets.
    pub(super) fn even_frames(&self) -> usize {
        self.footage_cells * self.footage_overviews
    }
}
