//! Keeps replies small enough for an agent to read whole.

use serde::Serialize;

/// Agents cut tool output near 30,000 characters; every reply stays under this.
pub const MAX_REPLY_CHARS: usize = 20_000;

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
