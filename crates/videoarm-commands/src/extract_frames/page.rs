//! How many of the chosen frames one reply can hold.

use videoarm_core::Selection;
use videoarm_core::frames::ranges::FrameRange;
use videoarm_core::message;
use videoarm_core::system::{Code, Error, Result};
use videoarm_core::text::shorten;
use videoarm_task::review::MAX_BATCH_IMAGES;

use super::states;
use crate::paging::{Form, fitting};
use crate::requests::extract_frames::Request;
use crate::session::Session;

// Upper bounds on the parts of a reply, in characters, paths aside.
const FIXED_CHARS: usize = 2000;
const CELL_CHARS: usize = 86;
const RANGE_CHARS: usize = 90;
const SPAN_CHARS: usize = 26;
const IMAGE_CHARS: usize = 140;

/// Even with every character escaped, this much text of one frame fits in a reply.
const MAX_TEXT_CHARS: usize = 8000;

pub struct Page {
    form: Form,
    room: usize,
    per_image: usize,
    image_chars: usize,
    range_count: usize,
    /// For each frame that is still to be given.
    shown_chars: Vec<usize>,
    max_frames: usize,
}

impl Page {
    /// `cache_chars` is the length of the folder in which images are made.
    pub fn new(
        session: &Session,
        request: &Request,
        selection: &Selection,
        cache_chars: usize,
    ) -> Self {
        let next_chars = session.offer(request.clone()).text().len();
        let folders = [
            request.output_dir.clone(),
            session.named_memory(&request.memory),
        ]
        .into_iter()
        .flatten();
        let folder_chars =
            folders.map(|path| std::path::absolute(path).map_or(0, |path| path.as_os_str().len()));
        let path_chars = folder_chars.fold(cache_chars, usize::max) + 50;
        let per_image = request.frames_per_image();
        Self {
            // Quotes in `next` are escaped, and the video's name stands twice.
            room: session
                .form
                .page_size()
                .saturating_sub(FIXED_CHARS + next_chars * 3 / 2 + 3 * path_chars),
            form: session.form,
            per_image,
            image_chars: IMAGE_CHARS + path_chars * if request.review { 3 } else { 2 },
            range_count: selection.ranges.len(),
            shown_chars: (selection.frames.iter().skip(request.skip))
                .map(|&frame| match states::span_count(selection, frame) {
                    0 => 0,
                    spans => (1 + spans) * SPAN_CHARS,
                })
                .collect(),
            max_frames: if request.review {
                MAX_BATCH_IMAGES * per_image
            } else {
                usize::MAX
            },
        }
    }

    /// As much of one frame's text as a reply can hold.
    pub fn cut_to_fit(&self, text: &str) -> String {
        let mut kept = shorten(text, MAX_TEXT_CHARS);
        if self.form != Form::Text {
            return kept;
        }
        let shown = self.shown_chars.iter().copied().fold(0, usize::max);
        let room = (self.room).saturating_sub(self.image_chars + CELL_CHARS + shown);
        while self.text_size(&kept) > room && kept.chars().count() > 1 {
            kept = shorten(&kept, kept.chars().count() * 9 / 10);
        }
        kept
    }

    /// In the text form each line is indented.
    fn text_size(&self, text: &str) -> usize {
        self.form.size(&text) + usize::from(self.form == Form::Text) * text.lines().count()
    }

    /// Of frames with these texts: all of them, else whole images, else at least one frame.
    pub fn frames_that_fit(&self, texts: &[Option<String>]) -> usize {
        let offered = texts.len();
        let size = |(place, text): (usize, &Option<String>)| {
            let image = usize::from(place % self.per_image == 0) * self.image_chars;
            let range = usize::from(place < self.range_count) * RANGE_CHARS;
            self.shown_chars[place]
                + match (self.form, text) {
                    (Form::Text, None) => image,
                    (_, text) => {
                        CELL_CHARS
                            + self.text_size(&self.cut_to_fit(text.as_deref().unwrap_or("null")))
                            + image
                            + range
                    }
                }
        };
        let count = fitting(texts.iter().enumerate().map(size), self.room).min(self.max_frames);
        match count < offered && count > self.per_image {
            true => count - count % self.per_image,
            false => count,
        }
    }
}

/// The chosen frames that earlier pages have not given.
pub fn frames_after(selection: &Selection, skip: usize) -> Result<&[u64]> {
    selection
        .frames
        .get(skip..)
        .filter(|rest| !rest.is_empty())
        .ok_or_else(|| {
            Error::new(
                Code::OutOfRange,
                message!(
                    "<skip> {} leaves none of the {} chosen frames",
                    skip,
                    selection.frames.len()
                ),
                message!("Run the command without <skip>."),
            )
        })
}

/// The parts of the ranges that `count` frames after `skip` stand for. Successive pages
/// share the frame at their boundary, so that no stretch between them goes unreported.
pub fn ranges_of_page(selection: &Selection, skip: usize, count: usize) -> Vec<FrameRange> {
    let from = if skip == 0 {
        0
    } else {
        selection.frames[skip - 1]
    };
    let is_last_page = skip + count == selection.frames.len();
    let to = if is_last_page {
        u64::MAX
    } else {
        selection.frames[skip + count - 1]
    };
    let page = &selection.frames[skip..skip + count];
    let has_a_frame =
        |range: &&FrameRange| page.iter().any(|f| (range.first..=range.last).contains(f));
    let clip = |range: &FrameRange| FrameRange {
        first: range.first.max(from),
        last: range.last.min(to),
        ..*range
    };
    selection
        .ranges
        .iter()
        .filter(has_a_frame)
        .map(clip)
        .collect()
}
