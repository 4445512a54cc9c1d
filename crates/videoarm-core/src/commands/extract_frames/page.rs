//! How many of the chosen frames one reply can hold.

use super::request::Request;
use crate::commands::outcome::{MAX_REPLY_CHARS, fitting};
use crate::system::Result;

// Upper bounds on the parts of a reply, in characters, paths aside.
const FIXED_CHARS: usize = 2000;
const CELL_CHARS: usize = 86;
const RANGE_CHARS: usize = 90;
const IMAGE_CHARS: usize = 140;
/// A review's batch holds no more.
const MAX_REVIEW_IMAGES: usize = 12;

pub struct Page {
    room: usize,
    per_image: usize,
    image_chars: usize,
    range_count: usize,
    max_frames: usize,
}

impl Page {
    /// `cache_chars` is the length of the folder in which images are made.
    pub fn new(request: &Request, range_count: usize, cache_chars: usize) -> Result<Self> {
        let next_chars = request.command_line(request.skip)?.to_string().len();
        let folders = [request.output_dir.clone(), request.memory.named()]
            .into_iter()
            .flatten();
        let folder_chars =
            folders.map(|path| std::path::absolute(path).map_or(0, |path| path.as_os_str().len()));
        let path_chars = folder_chars.fold(cache_chars, usize::max) + 50;
        let per_image = request.frames_per_image();
        Ok(Self {
            // Quotes in `next` are escaped, and the video's name stands twice.
            room: MAX_REPLY_CHARS.saturating_sub(FIXED_CHARS + next_chars * 3 / 2 + 3 * path_chars),
            per_image,
            image_chars: IMAGE_CHARS + path_chars * if request.review { 3 } else { 2 },
            range_count,
            max_frames: if request.review {
                MAX_REVIEW_IMAGES * per_image
            } else {
                usize::MAX
            },
        })
    }

    /// Of frames whose texts take these many characters: all of them, else whole images, else
    /// at least one frame.
    pub fn frames_that_fit(&self, text_chars: impl ExactSizeIterator<Item = usize>) -> usize {
        let offered = text_chars.len();
        let size = |(place, text): (usize, usize)| {
            let image = if place % self.per_image == 0 {
                self.image_chars
            } else {
                0
            };
            let range = if place < self.range_count {
                RANGE_CHARS
            } else {
                0
            };
            CELL_CHARS + text + image + range
        };
        let count = fitting(text_chars.enumerate().map(size), self.room).min(self.max_frames);
        match count < offered && count > self.per_image {
            true => count - count % self.per_image,
            false => count,
        }
    }
}
