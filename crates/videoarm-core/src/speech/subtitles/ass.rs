//! ASS and SSA, without their drawings, effects and repeated layers.

use std::collections::HashMap;

use super::cue::{MAX_CUE_BYTES, Subtitles, seconds};
use super::markup;
use crate::speech::segment::{Segment, by_start, join};

const USUAL_FORMAT: &str = "layer,start,end,style,name,marginl,marginr,marginv,effect,text";
/// Signs are animated with a copy for each frame.
const MAX_FRAME_SECONDS: f64 = 0.2;

pub(crate) fn parse(text: &str) -> Option<Subtitles> {
    let is_section = |line: &str, name: &str| line.trim().eq_ignore_ascii_case(name);
    let first = text.lines().find(|line| !line.starts_with(';'))?;
    let has_events = text.lines().any(|line| is_section(line, "[Events]"));
    if !(is_section(first, "[Script Info]") || (has_events && !text.contains("-->"))) {
        return None;
    }
    let mut subtitles = Subtitles::default();
    let mut format = Format::of(USUAL_FORMAT)?;
    // A karaoke template comments out each sung line, and adds an "fx" line for each syllable.
    let (mut sung, mut has_syllables) = (Vec::new(), false);
    for (kind, rest) in text.lines().filter_map(|line| line.split_once(':')) {
        let kind = kind.trim().to_ascii_lowercase();
        if kind == "format" {
            format = Format::of(rest).unwrap_or(format);
        } else if kind == "dialogue" && rest.len() > MAX_CUE_BYTES {
            // Only a drawing has a reason to be so long, and it holds no speech.
            subtitles.has_huge_cue |= !rest.contains("\\p");
        } else if kind == "dialogue" || kind == "comment" {
            match (kind == "dialogue", format.event(rest)) {
                (true, Some((_, "fx"))) => has_syllables = true,
                (true, Some((segment, _))) => subtitles.segments.push(segment),
                (true, None) => subtitles.unreadable += 1,
                (false, Some((segment, "karaoke"))) => sung.push(segment),
                (false, _) => {}
            }
        }
    }
    if has_syllables {
        subtitles.segments.extend(sung);
    }
    subtitles.segments = merge_copies(subtitles.segments);
    Some(subtitles)
}

/// Where each field is in an event. The text is the last, and may hold commas.
#[derive(Clone, Copy)]
struct Format {
    start: usize,
    end: usize,
    name: Option<usize>,
    effect: Option<usize>,
    text: usize,
}

impl Format {
    fn of(names: &str) -> Option<Self> {
        let names = || names.split(',').map(str::trim);
        let place = |wanted| names().position(|name| name.eq_ignore_ascii_case(wanted));
        Some(Self {
            start: place("start")?,
            end: place("end")?,
            name: place("name").or(place("actor")),
            effect: place("effect"),
            text: place("text")?,
        })
    }

    /// The event's segment and its effect.
    fn event<'a>(&self, line: &'a str) -> Option<(Segment, &'a str)> {
        let fields: Vec<_> = line.splitn(self.text + 1, ',').collect();
        let optional = |place: Option<usize>| fields.get(place?).map(|field| field.trim());
        let optional = |place| optional(place).unwrap_or_default();
        let [start, end] = [self.start, self.end].map(|place| seconds(fields.get(place)?));
        let segment = Segment {
            speaker: markup::speaker(optional(self.name)),
            ..Segment::new(start?, end?, &spoken(fields.get(self.text)?))
        };
        Some((segment, optional(self.effect)))
    }
}

fn spoken(mut text: &str) -> String {
    let (mut words, mut is_drawing) = (String::new(), false);
    while !text.is_empty() {
        let block = text.split_once('{');
        let block = block.and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        let (before, (overrides, after)) = block.unwrap_or((text, ("", "")));
        if !is_drawing {
            words.push_str(before);
        }
        // `\p1` starts a drawing and `\p0` ends it; `\pos` is something else.
        let scale = |tag: &str| tag.strip_prefix('p')?.trim().parse::<u32>().ok();
        is_drawing = (overrides.rsplit('\\').find_map(scale)).map_or(is_drawing, |scale| scale > 0);
        text = after;
    }
    let words = words.replace("\\h", " ").replace("\\n", "\\N");
    join(words.split("\\N").map(str::trim))
}

/// Outlines, shadows and moving signs are copies of one line, at once or frame after frame.
fn merge_copies(mut segments: Vec<Segment>) -> Vec<Segment> {
    segments.sort_by(by_start);
    let mut merged: Vec<Segment> = Vec::new();
    let mut latest = HashMap::<_, usize>::new();
    for segment in segments {
        let key = (segment.text.clone(), segment.speaker.clone());
        let is_frame = segment.end - segment.start <= MAX_FRAME_SECONDS;
        match latest.get(&key).map(|&at| &mut merged[at]) {
            Some(first)
                if segment.start < first.end || (is_frame && segment.start <= first.end) =>
            {
                first.end = first.end.max(segment.end);
            }
            _ => {
                latest.insert(key, merged.len());
                merged.push(segment);
            }
        }
    }
    merged
}
