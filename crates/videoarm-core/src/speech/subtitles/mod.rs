//! Subtitles as people really have them, turned into plain segments in order of time.

mod ass;
mod blocks;
pub mod choose;
pub mod embedded;
mod encoding;
mod json3;
mod markup;
mod rolling;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Segment;
use crate::system::{Code, Error, Result, files};

pub const MAX_BYTES: u64 = 64 << 20;
/// Each takes memory, however short it is.
const MAX_PARTS: usize = 3_000_000;
/// No video is longer, and sums of such times stay exact.
const MAX_SECONDS: f64 = 1e7;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Subtitles {
    pub segments: Vec<Segment>,
    /// As the file's own header states it.
    pub language: Option<String>,
    /// The file has the marks of a site's speech recognition.
    pub machine_made: bool,
    /// Cues left out because their times cannot be read.
    pub unreadable: usize,
}

pub fn read(path: &Path) -> Result<Subtitles> {
    let bytes = files::read_limited(path, MAX_BYTES, "subtitle file")?;
    if memchr::memchr3_iter(b'\n', b'\r', b'{', &bytes).count() > MAX_PARTS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!(
                "{} has over {MAX_PARTS} lines and tags, the limit for a subtitle file",
                path.display()
            ),
            "Check that it is the subtitle file you meant.",
        ));
    }
    parse(&bytes).map_err(|cause| {
        Error::new(
            Code::BadSubtitles,
            format!(
                "{} is not a subtitle file that can be read: {cause}",
                path.display()
            ),
            "Give SRT, WebVTT, ASS, SSA or json3. For other formats, try `ffmpeg -i FILE out.srt`.",
        )
    })
}

/// The format is told from the content, as names are often wrong.
pub fn parse(bytes: &[u8]) -> Result<Subtitles, &'static str> {
    let text = encoding::decode(bytes);
    let text = text.trim_start().trim_end_matches('\0');
    // A video can hold the header of its own subtitles.
    if text.bytes().take(1024).filter(|&byte| byte == 0).count() > 4 {
        return Err("it is not text");
    }
    let parsed = json3::parse(text).or_else(|| ass::parse(text));
    let mut subtitles = parsed.or_else(|| blocks::parse(text)).ok_or(match text {
        "" => "it is empty",
        _ if text.contains('\0') => "it is not text",
        _ if text.starts_with('<') => "it is HTML or XML",
        _ if text.starts_with('{') && text.contains('"') => "it is damaged JSON, or not json3",
        _ => "it has no timed cues",
    })?;
    if subtitles.segments.is_empty() && subtitles.unreadable > 0 {
        return Err("the times of its cues cannot be read");
    }
    subtitles.segments = tidy(subtitles.segments);
    Ok(subtitles)
}

fn tidy(mut segments: Vec<Segment>) -> Vec<Segment> {
    let mut seen = HashSet::new();
    let mut is_new = |s: &Segment| {
        seen.insert((
            s.start.to_bits(),
            s.end.to_bits(),
            s.text.clone(),
            s.speaker.clone(),
        ))
    };
    segments.retain(|segment| !segment.text.is_empty() && is_new(segment));
    let mut segments: Vec<_> = segments.into_iter().flat_map(Segment::in_pieces).collect();
    segments.sort_by(|a, b| a.start.total_cmp(&b.start));
    segments
}

/// `1:02:03.5`, `02:03,500` or `1:02:03:50`.
fn seconds(text: &str) -> Option<f64> {
    let text = text.trim();
    // Shifting a file earlier leaves negative times at its start.
    let (is_negative, text) = text
        .strip_prefix('-')
        .map_or((false, text), |rest| (true, rest));
    let (clock, fraction) = match text.split_once(['.', ',']) {
        Some(parts) => parts,
        None if text.matches(':').count() == 3 => text.rsplit_once(':')?,
        None => (text, "0"),
    };
    let fields: Vec<_> = clock.split(':').map(str::trim).collect();
    let is_number = |field: &&str| !field.is_empty() && field.bytes().all(|c| c.is_ascii_digit());
    if !(matches!(fields.len(), 2 | 3) && fields.iter().chain([&fraction.trim()]).all(is_number)) {
        return None;
    }
    let whole = fields.iter().try_fold(0.0, |sum, field| {
        Some(sum * 60.0 + field.parse::<f64>().ok()?)
    })?;
    let seconds = whole + format!("0.{}", fraction.trim()).parse::<f64>().ok()?;
    (seconds < MAX_SECONDS).then_some(if is_negative { 0.0 } else { seconds })
}
