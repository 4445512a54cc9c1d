//! Subtitles in the cache. Every page of a transcript reads them all, so their form needs next to
//! no parsing: a line of JSON for the file, then `start end speaker text` with tabs between. A
//! segment holds no control character.

use std::fmt::Write;

use super::cue::Subtitles;
use crate::speech::segment::Segment;
use crate::system::cache::Entry;
use crate::system::{Error, Result};

/// What the cache has under `name`, or else what `read` gives, which is then kept.
pub(super) fn get_or_read(
    entry: &Entry,
    name: &str,
    read: impl FnOnce() -> Result<Subtitles>,
) -> Result<Subtitles> {
    let name = format!("subtitles3-{name}");
    if let Some(subtitles) = entry.read(&name).and_then(|bytes| decode(&bytes)) {
        return Ok(subtitles);
    }
    let subtitles = read()?;
    entry.write(&name, encode(&subtitles)?.as_bytes())?;
    Ok(subtitles)
}

pub(super) fn encode(subtitles: &Subtitles) -> Result<String> {
    let mut lines = serde_json::to_string(subtitles).map_err(Error::internal)?;
    for segment in &subtitles.segments {
        let (start, end, text) = (segment.start, segment.end, &segment.text);
        let speaker = segment.speaker.as_deref().unwrap_or_default();
        write!(lines, "\n{start}\t{end}\t{speaker}\t{text}").map_err(Error::internal)?;
    }
    Ok(lines)
}

pub(super) fn decode(bytes: &[u8]) -> Option<Subtitles> {
    let mut lines = std::str::from_utf8(bytes).ok()?.split('\n');
    let facts = serde_json::from_str(lines.next()?).ok()?;
    let segment = |line: &str| {
        let mut fields = line.splitn(4, '\t');
        let (start, end) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        let mut segment = Segment::new(start, end, "");
        segment.speaker = Some(fields.next()?.to_owned()).filter(|name| !name.is_empty());
        segment.text = fields.next()?.to_owned();
        Some(segment)
    };
    let segments = lines.map(segment).collect::<Option<_>>()?;
    Some(Subtitles { segments, ..facts })
}
