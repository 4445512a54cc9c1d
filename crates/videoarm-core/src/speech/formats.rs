//! Segments as text to read, and as subtitle files.

use super::Segment;
use crate::media::time::whole_clock;

const PARAGRAPH_SECONDS: f64 = 20.0;
const PARAGRAPH_PAUSE_SECONDS: f64 = 2.0;

/// Short paragraphs, each on one line after its time and speaker.
pub fn paragraphs(segments: &[Segment]) -> String {
    let (mut text, mut rest) = (String::new(), segments);
    while let Some(first) = rest.first() {
        let goes_on = |pair: &[Segment]| {
            let ends_sentence = pair[0].text.ends_with(['.', '?', '!', '。', '？', '！']);
            let limit = if ends_sentence { 0.5 } else { 1.0 } * PARAGRAPH_SECONDS;
            pair[1].speaker == first.speaker
                && pair[1].start - pair[0].end < PARAGRAPH_PAUSE_SECONDS
                && pair[1].start - first.start < limit
        };
        let paragraph;
        (paragraph, rest) =
            rest.split_at(1 + rest.windows(2).take_while(|pair| goes_on(pair)).count());
        text += &format!(
            "[{}] {}{}\n",
            whole_clock(first.start),
            speaker_prefix(first),
            transcript(paragraph)
        );
    }
    text
}

pub fn transcript(segments: &[Segment]) -> String {
    super::segment::join(segments.iter().map(|segment| segment.text.as_str()))
}

pub fn srt(segments: &[Segment]) -> String {
    let cue = |(segment, number): (&Segment, usize)| {
        // SRT has no escapes, and a reader would take an arrow for the next cue's times.
        let text = (speaker_prefix(segment) + &segment.text).replace("-->", "→");
        format!("{number}\n{}\n{text}\n\n", times(segment, ','))
    };
    segments.iter().zip(1..).map(cue).collect()
}

pub fn vtt(segments: &[Segment]) -> String {
    let cue = |segment: &Segment| {
        let voice = segment
            .speaker
            .iter()
            .map(|name| format!("<v {}>", html_escape::encode_text(name)));
        let text = html_escape::encode_text(&segment.text);
        format!(
            "{}\n{}{text}\n\n",
            times(segment, '.'),
            voice.collect::<String>()
        )
    };
    format!("WEBVTT\n\n{}", segments.iter().map(cue).collect::<String>())
}

fn speaker_prefix(segment: &Segment) -> String {
    segment
        .speaker
        .iter()
        .map(|name| format!("{name}: "))
        .collect()
}

fn times(segment: &Segment, point: char) -> String {
    let [start, end] = [segment.start, segment.end].map(|seconds| {
        let millis = (seconds * 1000.0).round() as u64;
        let (hours, minutes) = (millis / 3_600_000, millis / 60_000 % 60);
        format!(
            "{hours:02}:{minutes:02}:{:02}{point}{:03}",
            millis / 1000 % 60,
            millis % 1000
        )
    });
    format!("{start} --> {end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_or_a_new_speaker_starts_a_paragraph() {
        let ann = Segment {
            speaker: Some("Ann".into()),
            ..Segment::new(3601.0, 3602.0, "d")
        };
        let [a, b, c] = [(0.5, "a"), (2.0, "b"), (3599.9, "c")]
            .map(|(at, text)| Segment::new(at, at + 1.0, text));
        assert_eq!(
            paragraphs(&[a, b, c, ann]),
            "[0:00] a b\n[59:59] c\n[1:00:01] Ann: d\n"
        );
    }
}
