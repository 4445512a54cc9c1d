//! From a subtitle file's bytes, in any encoding and format, to segments in order of time.

use std::collections::HashSet;
use std::path::Path;

use super::cue::Subtitles;
use super::{ass, blocks, json3};
use crate::speech::segment::Segment;
use crate::system::{Code, Error, Result, files};
use crate::text::decode;

pub(super) const MAX_BYTES: u64 = 64 << 20;
/// Lines and tags. Each takes memory, however short it is.
const MAX_PARTS: usize = 3_000_000;
/// A file with more zero bytes than this near its start is binary.
const MAX_ZEROS_IN_HEAD: usize = 4;
const HEAD_BYTES: usize = 1024;

pub(crate) fn read(path: &Path) -> Result<Subtitles> {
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
pub(super) fn parse(bytes: &[u8]) -> Result<Subtitles, &'static str> {
    let text = with_plain_line_ends(&decode(bytes).text);
    let text = text.trim_start().trim_end_matches('\0');
    // A video can hold the header of its own subtitles.
    if text
        .bytes()
        .take(HEAD_BYTES)
        .filter(|&byte| byte == 0)
        .count()
        > MAX_ZEROS_IN_HEAD
    {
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

fn with_plain_line_ends(text: &str) -> String {
    // Files that were joined have marks within them, and ones converted twice have "\r\r\n".
    let text = text.replace('\u{feff}', "").replace("\r\r\n", "\n");
    text.replace("\r\n", "\n").replace('\r', "\n")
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
