//! Segments as text to read, and as subtitle files.

use itertools::Itertools;

use super::cues;
use super::segment::{SENTENCE_ENDS, Segment, by_start, join};
pub use super::subtitles::Provenance;
use crate::media::time::whole_clock;

const PARAGRAPH_SECONDS: f64 = 20.0;
const SHORT_LINE_SECONDS: f64 = 6.0;
const PARAGRAPH_PAUSE_SECONDS: f64 = 2.0;
/// After a sentence, a pause this long is often where another person starts.
const TURN_PAUSE_SECONDS: f64 = 0.6;
/// How captions, and Whisper after them, mark a change of speaker.
const TURN_MARKS: [&str; 4] = [">>", "-", "–", "—"];
/// Follows words that the model was unsure of.
const DOUBT_MARK: &str = " (?)";

/// Short paragraphs, each on one line after its time, its speaker, and its language where there
/// are several. Wherever another person may start to speak, so does a line.
pub fn paragraphs(segments: &[Segment]) -> String {
    lines(segments, PARAGRAPH_SECONDS)
}

/// The same with a time every few seconds.
pub fn short_lines(segments: &[Segment]) -> String {
    lines(segments, SHORT_LINE_SECONDS)
}

/// A line ends after `seconds`, or with a sentence after half of that.
fn lines(segments: &[Segment], seconds: f64) -> String {
    let has_languages = (segments.windows(2)).any(|pair| pair[0].language != pair[1].language);
    let (mut text, mut rest) = (String::new(), segments);
    while let Some(first) = rest.first() {
        let goes_on = |pair: &[Segment]| {
            let ends_sentence = pair[0].text.ends_with(SENTENCE_ENDS);
            let limit = if ends_sentence { 0.5 } else { 1.0 } * seconds;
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
        let (time, speaker) = (whole_clock(first.start), speaker_prefix(first));
        let words = join(paragraph.iter().map(with_marks));
        let is_unmarked_turn = first.is_turn
            && speaker.is_empty()
            && !TURN_MARKS.iter().any(|mark| words.starts_with(mark));
        let dash = if is_unmarked_turn { "- " } else { "" };
        text += &format!("[{time}] {language}{speaker}{dash}{words}\n");
    }
    text
}

fn may_be_new_turn(before: &Segment, after: &Segment) -> bool {
    if before.speaker.is_some() || after.speaker.is_some() {
        return before.speaker != after.speaker;
    }
    let has_paused = after.start - before.end >= TURN_PAUSE_SECONDS;
    after.is_turn
        || TURN_MARKS.iter().any(|mark| after.text.starts_with(mark))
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

/// The words alone, joined.
pub fn transcript(segments: &[Segment]) -> String {
    join(segments.iter().map(|segment| &segment.text))
}

/// An SRT file. It is empty where there are no segments.
pub fn srt(segments: &[Segment], provenance: Provenance) -> String {
    let cue = |(cue, number): (Segment, usize)| {
        // A reader would take an arrow for the next cue's times.
        let text = cues::wrapped(&(speaker_prefix(&cue) + &cue.text).replace("-->", "→"));
        let (times, text) = (times(&cue, ','), without_markup(&text));
        format!("{number}\n{times}\n{text}\n\n")
    };
    let mark = (!segments.is_empty()).then(|| provenance.srt_mark());
    let cues = segments
        .iter()
        .flat_map(|one| cues::split(one, &speaker_prefix(one)));
    cues.sorted_by(by_start)
        .zip(1..)
        .map(cue)
        .chain(mark)
        .collect()
}

/// A WebVTT file.
pub fn vtt(segments: &[Segment], provenance: Provenance) -> String {
    // Players that convert WebVTT to ASS obey its overrides, for which WebVTT has no escape.
    let escaped = |text: &str| without_overrides(&html_escape::encode_text(text));
    let cue = |segment: Segment| {
        let voice = (segment.speaker.as_ref()).map(|name| format!("<v {}>", escaped(name)));
        let (voice, text) = (
            voice.unwrap_or_default(),
            escaped(&cues::wrapped(&segment.text)),
        );
        format!("{}\n{voice}{text}\n\n", times(&segment, '.'))
    };
    let cues = segments.iter().flat_map(|one| cues::split(one, ""));
    let cues = String::from_iter(cues.sorted_by(by_start).map(cue));
    format!("WEBVTT\n\n{cues}{}", provenance.vtt_mark())
}

/// SRT has no escapes, so a zero-width space breaks up what would be read as a tag or an entity.
fn without_markup(text: &str) -> String {
    broken_up(&without_overrides(text), |c, rest| match c {
        '<' => rest.contains('>') || rest.starts_with(|c: char| c.is_alphabetic() || c == '/'),
        '&' => rest.split(' ').next().unwrap_or_default().contains(';'),
        _ => false,
    })
}

/// Breaks up the overrides of ASS and MicroDVD, such as `{\an8}`, `\N` and `{y:i}`.
fn without_overrides(text: &str) -> String {
    let has_braces = text.contains('{');
    broken_up(text, |c, rest| match c {
        '{' => rest.starts_with('\\') || rest.chars().nth(1) == Some(':'),
        '\\' => has_braces || rest.starts_with(['N', 'n', 'h']),
        _ => false,
    })
}

/// Puts a zero-width space after each character that `opens_markup`, given the text after it.
fn broken_up(text: &str, opens_markup: impl Fn(char, &str) -> bool) -> String {
    let mut safe = String::new();
    for (at, c) in text.char_indices() {
        safe.push(c);
        safe.extend(opens_markup(c, &text[at + c.len_utf8()..]).then_some('\u{200b}'));
    }
    safe
}

fn speaker_prefix(segment: &Segment) -> String {
    (segment.speaker.as_ref()).map_or(String::new(), |name| format!("{name}: "))
}

fn times(segment: &Segment, point: char) -> String {
    let [start, end] = [segment.start, segment.end].map(|seconds| {
        let millis = (seconds * 1000.0).round() as u64;
        let (hours, minutes) = (millis / 3_600_000, millis / 60_000 % 60);
        let (seconds, millis) = (millis / 1000 % 60, millis % 1000);
        format!("{hours:02}:{minutes:02}:{seconds:02}{point}{millis:03}")
    });
    format!("{start} --> {end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_lines_time_speech_that_has_no_full_stops() {
        let said = [0.0, 4.0, 8.0, 12.0].map(|start| Segment::new(start, start + 4.0, "and so"));
        assert_eq!(
            short_lines(&said),
            "[0:00] and so and so\n[0:08] and so and so\n"
        );
    }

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
