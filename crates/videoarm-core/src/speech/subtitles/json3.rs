//! YouTube's json3.

use serde::Deserialize;

use super::cue::{MAX_CUE_BYTES, MAX_SECONDS, Subtitles};
use crate::speech::segment::{Segment, join};

#[derive(Deserialize)]
struct File {
    events: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    t_start_ms: Option<f64>,
    d_duration_ms: Option<f64>,
    #[serde(default)]
    segs: Vec<Words>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Words {
    #[serde(default)]
    utf8: String,
    t_offset_ms: Option<f64>,
    ac_asr_conf: Option<f64>,
}

pub(crate) fn parse(text: &str) -> Option<Subtitles> {
    let file: File = serde_json::from_str(text).ok()?;
    let mut words = file.events.iter().flat_map(|event| &event.segs);
    let mut subtitles = Subtitles {
        machine_made: words.any(|words| words.t_offset_ms.or(words.ac_asr_conf).is_some()),
        ..Subtitles::default()
    };
    for event in &file.events {
        let text: String = event.segs.iter().map(|words| words.utf8.as_str()).collect();
        if text.len() > MAX_CUE_BYTES {
            subtitles.has_huge_cue = true;
            continue;
        }
        let text = join(text.lines().map(str::trim));
        let start = event.t_start_ms.map_or(MAX_SECONDS, |ms| ms / 1000.0);
        let end = start + event.d_duration_ms.unwrap_or(0.0) / 1000.0;
        if start.max(end) >= MAX_SECONDS {
            subtitles.unreadable += usize::from(!text.is_empty());
        } else if !text.is_empty() {
            // A recognised line stays on screen while the next is spoken.
            let segment = Segment::new(start, end, &text);
            if let Some(before) = subtitles.segments.last_mut()
                && subtitles.machine_made
                && before.start < segment.start
            {
                before.end = before.end.min(segment.start);
            }
            subtitles.segments.push(segment);
        }
    }
    Some(subtitles)
}
