//! From a subtitle file's bytes, in any encoding and format, to segments in order of time.

use std::collections::HashSet;

use super::cue::Subtitles;
use super::provenance::Provenance;
use super::{ass, blocks, json3, ttml};
use crate::speech::language;
use crate::speech::segment::Segment;
use crate::text::decode;

pub(super) const MAX_BYTES: u64 = 64 << 20;
/// This many segments, spread over the file, tell its language.
const LANGUAGE_SAMPLE_SEGMENTS: usize = 100;

pub(super) fn parse(bytes: &[u8]) -> Result<Subtitles, &'static str> {
    parse_text(&text_of(bytes)?)
}

/// The format is told from the content, as names are often wrong.
pub(super) fn parse_text(text: &str) -> Result<Subtitles, &'static str> {
    let text = text.trim_matches('\0').trim_start();
    let parsed = json3::parse(text)
        .or_else(|| ttml::parse(text))
        .or_else(|| ass::parse(text));
    let mut subtitles = parsed.or_else(|| blocks::parse(text)).ok_or(match text {
        "" => "it is empty",
        _ if text.starts_with('<') => "it is HTML or XML",
        _ if text.starts_with('{') && text.contains('"') => "it is damaged JSON, or not json3",
        _ => "it has no timed cues",
    })?;
    if subtitles.segments.is_empty() && subtitles.unreadable > 0 {
        return Err("the times of its cues cannot be read");
    }
    subtitles.saved_as = Provenance::stated_in(text);
    subtitles.machine_made |= subtitles.saved_as.machine_made;
    subtitles.segments = tidy(subtitles.segments);
    subtitles.written_language = written_language(&subtitles.segments);
    Ok(subtitles)
}

/// With plain line ends.
pub(super) fn text_of(bytes: &[u8]) -> Result<String, &'static str> {
    let decoded = decode(bytes);
    if let Some(fault) = decoded.fault() {
        return Err(infer::get(bytes).map_or(fault, |_known_kind| "it is not text"));
    }
    // Files that were joined have marks within them, and ones converted twice have "\r\r\n".
    let changes = [
        ("\u{feff}", ""),
        ("\r\r\n", "\n"),
        ("\r\n", "\n"),
        ("\r", "\n"),
    ];
    Ok(changes
        .iter()
        .fold(decoded.text, |text, (old, new)| match text.contains(old) {
            true => text.replace(old, new),
            false => text,
        }))
}

fn written_language(segments: &[Segment]) -> Option<String> {
    let spread = segments
        .iter()
        .step_by(segments.len() / LANGUAGE_SAMPLE_SEGMENTS + 1);
    let sample = Vec::from_iter(spread.map(|segment| segment.text.as_str())).join(" ");
    let found = whatlang::detect(&sample)
        .filter(whatlang::Info::is_reliable)?
        .lang();
    language::known(found.code())
        .or(language::known(found.eng_name()))
        .map(String::from)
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
