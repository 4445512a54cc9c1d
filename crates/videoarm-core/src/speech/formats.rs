//! Segments as text to read, and as subtitle files.

use super::Segment;
use crate::media::time::whole_clock;

const PARAGRAPH_SECONDS: f64 = 20.0;
const PARAGRAPH_PAUSE_SECONDS: f64 = 2.0;
/// After a sentence, a pause this long is often where another person starts.
const TURN_PAUSE_SECONDS: f64 = 0.6;
const SENTENCE_ENDS: [char; 7] = ['.', '?', '!', '…', '。', '？', '！'];
/// How captions, and Whisper after them, mark a change of speaker.
const TURN_MARKS: [&str; 4] = [">>", "-", "–", "—"];
/// Follows words that the model was unsure of.
const DOUBT_MARK: &str = " (?)";

/// Short paragraphs, each on one line after its time, its speaker, and its language where there
/// are several. Wherever another person may start to speak, so does a line.
pub fn paragraphs(segments: &[Segment]) -> String {
    let has_languages = (segments.windows(2)).any(|pair| pair[0].language != pair[1].language);
    let (mut text, mut rest) = (String::new(), segments);
    while let Some(first) = rest.first() {
        let goes_on = |pair: &[Segment]| {
            let ends_sentence = pair[0].text.ends_with(SENTENCE_ENDS);
            let limit = if ends_sentence { 0.5 } else { 1.0 } * PARAGRAPH_SECONDS;
            !may_be_new_turn(&pair[0], &pair[1])
                && pair[1].language == first.language
                && pair[1].start - pair[0].end < PARAGRAPH_PAUSE_SECONDS
                && pair[1].start - first.start < limit
        };
        let paragraph;
        (paragraph, rest) =
            rest.split_at(1 + rest.windows(2).take_while(|pair| goes_on(pair)).count());
        let language = first.language.iter().filter(|_| has_languages);
        let language = String::from_iter(language.map(|code| format!("({code}) ")));
        let marked = Vec::from_iter(paragraph.iter().map(with_marks));
        text += &format!(
            "[{}] {language}{}{}\n",
            whole_clock(first.start),
            speaker_prefix(first),
            super::segment::join(marked.iter().map(String::as_str))
        );
    }
    text
}

fn may_be_new_turn(before: &Segment, after: &Segment) -> bool {
    if before.speaker.is_some() || after.speaker.is_some() {
        return before.speaker != after.speaker;
    }
    let has_paused = after.start - before.end >= TURN_PAUSE_SECONDS;
    TURN_MARKS.iter().any(|mark| after.text.starts_with(mark))
        || before.text.ends_with(['?', '？', '؟'])
        || (has_paused && before.text.ends_with(SENTENCE_ENDS))
}

/// A segment's text, with a new line at each turn within it. A dash counts only after a sentence.
fn with_marks(segment: &Segment) -> String {
    let mut text = String::new();
    for word in segment.text.split(' ') {
        let is_dash = TURN_MARKS.iter().any(|mark| word.starts_with(mark));
        let is_turn = word.starts_with(">>") || (is_dash && text.ends_with(SENTENCE_ENDS));
        // A line that starts with two hyphens would pass for one of the reply's own.
        let starts_line = is_turn && !word.starts_with("--");
        if !text.is_empty() {
            text.push(if starts_line { '\n' } else { ' ' });
        }
        text += word;
    }
    text + if segment.is_doubtful { DOUBT_MARK } else { "" }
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

    #[test]
    fn turns_languages_and_doubts_show() {
        let said = |at, text| Segment {
            language: Some("en".into()),
            ..Segment::new(at, at + 1.0, text)
        };
        let mut segments = [
            said(0.0, "Is it on?"),
            said(1.0, "It is - I think."),
            said(2.0, "Look."),
            said(4.0, "Good."),
            said(5.0, "- Go. - Now >> no. -- x"),
            said(6.0, "Ja"),
        ];
        (segments[5].language, segments[5].is_doubtful) = (Some("de".into()), true);
        assert_eq!(
            paragraphs(&segments),
            "[0:00] (en) Is it on?\n[0:01] (en) It is - I think. Look.\n[0:04] (en) Good.\n\
             [0:05] (en) - Go.\n- Now\n>> no. -- x\n[0:06] (de) Ja (?)\n"
        );
    }
}
