//! From a subtitle file's bytes, in any encoding and format, to segments in order of time.

use itertools::Itertools;

use super::cue::Subtitles;
use super::provenance::Provenance;
use super::{ass, json3, srt_vtt, ttml};
use crate::speech::language;
use crate::speech::segment::{Segment, by_start};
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
    let mut subtitles = parsed.or_else(|| srt_vtt::parse(text)).ok_or(match text {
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

/// Decodes the bytes, and turns every kind of line end into `\n`.
pub(super) fn text_of(bytes: &[u8]) -> Result<String, &'static str> {
    let decoded = decode(bytes);
    if let Some(fault) = decoded.fault() {
        return Err(infer::get(bytes).map_or(fault, |_known_kind| "it is not text"));
    }
    // Joined files have byte order marks within them, and ones converted twice have "\r\r\n".
    let mut text = decoded.text;
    for (old, new) in [
        ("\u{feff}", ""),
        ("\r\r\n", "\n"),
        ("\r\n", "\n"),
        ("\r", "\n"),
    ] {
        if text.contains(old) {
            text = text.replace(old, new);
        }
    }
    Ok(text)
}

fn written_language(segments: &[Segment]) -> Option<String> {
    let step = segments.len() / LANGUAGE_SAMPLE_SEGMENTS + 1;
    let sample = segments.iter().step_by(step).map(|one| &one.text).join(" ");
    let found = whatlang::detect(&sample).filter(whatlang::Info::is_reliable)?;
    let names = [found.lang().code(), found.lang().eng_name()];
    Some(names.into_iter().find_map(language::known)?.to_owned())
}

/// Drops blank and repeated segments, splits very long ones, and sorts them.
fn tidy(segments: Vec<Segment>) -> Vec<Segment> {
    let times = |one: &Segment| [one.start, one.end].map(f64::to_bits);
    (segments.into_iter().filter(|one| !one.text.is_empty()))
        .unique_by(|one| (times(one), one.text.clone(), one.speaker.clone()))
        .flat_map(Segment::in_pieces)
        .sorted_by(by_start)
        .collect()
}
