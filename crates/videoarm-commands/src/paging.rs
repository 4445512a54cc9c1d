//! Keeps replies small enough for an agent to read whole.

use std::fmt::Display;

use serde::Serialize;

/// Agents cut tool output near 30,000 characters; every reply stays under this.
pub const MAX_REPLY_CHARS: usize = 20_000;

/// Some agents cut even a shell's output at 10,000 bytes; every page of text stays under this.
const MAX_TEXT_BYTES: usize = 9_000;

/// How a front end prints replies, which decides how much fits in one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// One object, for scripts
    Json,
    /// A few plain lines, the cheapest to read
    Text,
}

impl Form {
    /// The size of a whole reply: characters of JSON, or bytes of text.
    pub(crate) fn page_size(self) -> usize {
        match self {
            Self::Json => MAX_REPLY_CHARS,
            Self::Text => MAX_TEXT_BYTES,
        }
    }

    /// What one item of a list takes of a page, with its comma or line end.
    pub(crate) fn item_size(self, item: &(impl Serialize + Display)) -> usize {
        1 + match self {
            Self::Json => json_chars(item),
            Self::Text => item.to_string().len(),
        }
    }

    /// At least what any part of a reply takes of a page: its text is no longer than its JSON.
    pub(crate) fn size(self, part: &impl Serialize) -> usize {
        match self {
            Self::Json => json_chars(part),
            Self::Text => serde_json::to_vec(part).map_or(0, |json| json.len()),
        }
    }
}

/// How much of a reply the value takes.
pub fn json_chars(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.chars().count())
}

/// How many items of these sizes fit in `room`: at least one, so that paging always ends.
pub fn fitting(sizes: impl IntoIterator<Item = usize>, room: usize) -> usize {
    let mut used = 0;
    let fits = |&(place, size): &(usize, usize)| {
        used += size;
        place == 0 || used <= room
    };
    sizes.into_iter().enumerate().take_while(fits).count()
}
