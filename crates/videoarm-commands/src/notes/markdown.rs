//! Lays the notes out. Whatever comes from the video stays text, however it is spelled.

use videoarm_core::media::time::whole_clock;
use videoarm_core::speech::Segment;
use videoarm_core::speech::segment::{join, one_line};
use videoarm_core::text::printable;
use videoarm_core::views::{View, ViewText};

/// A paragraph of speech ends with the sentence that passes this length.
const PARAGRAPH_SECONDS: f64 = 40.0;
/// Or here, where sentences have no stops.
const MAX_PARAGRAPH_SECONDS: f64 = 90.0;

pub(crate) struct NoteSection<'a> {
    pub(crate) view: &'a View,
    pub(crate) text: &'a ViewText,
    /// From the notes' folder, with `/`.
    pub(crate) picture: String,
}

/// Speech goes to the view that came up last before it, so what a presenter says on camera stays
/// with the slide that it is about.
pub(crate) fn notes(
    title: &str,
    source: &str,
    mut sections: Vec<NoteSection>,
    speech: &[Segment],
) -> String {
    let first_shown = |section: &NoteSection| section.view.shown.first().map_or(0.0, |s| s.start);
    sections.sort_by(|a, b| first_shown(a).total_cmp(&first_shown(b)));
    let mut arrivals = Vec::new();
    for (place, section) in sections.iter().enumerate() {
        arrivals.extend(section.view.shown.iter().map(|span| (span.start, place)));
    }
    arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
    let section_of = |segment: &Segment| {
        let middle = segment.start.midpoint(segment.end);
        let arrived = arrivals.partition_point(|&(start, _)| start <= middle);
        arrivals.get(arrived.saturating_sub(1)).map(|&(_, at)| at)
    };
    let mut said = vec![String::new(); sections.len()];
    for visit in speech.chunk_by(|a, b| section_of(a) == section_of(b)) {
        if let Some(place) = section_of(&visit[0]) {
            said[place] += &paragraphs(visit);
        }
    }

    let mut notes = format!("# {}\n\nFrom {}\n", escaped(title), escaped(source));
    for (number, (section, said)) in (1..).zip(sections.iter().zip(said)) {
        let heading = match section.text.heading.as_str() {
            "" => format!("At {}", whole_clock(first_shown(section))),
            heading => escaped(heading),
        };
        let spans = section.view.shown.iter();
        let spans = spans.map(|s| format!("{}–{}", whole_clock(s.start), whole_clock(s.end)));
        notes += &format!(
            "\n## {number}. {heading}\n\n![Frame {}]({})\n\nShown {}\n",
            section.view.frame,
            link(&section.picture),
            Vec::from_iter(spans).join(", "),
        );
        if !section.text.page.is_empty() {
            notes += &fenced(&section.text.page);
        }
        notes += &said;
    }
    notes
}

fn paragraphs(segments: &[Segment]) -> String {
    let mut began = segments[0].start;
    let goes_on = |before: &Segment, next: &Segment| {
        let length = next.start - began;
        let ends_sentence = before.text.ends_with(['.', '?', '!', '。']);
        let is_over = before.speaker != next.speaker
            || length >= MAX_PARAGRAPH_SECONDS
            || length >= PARAGRAPH_SECONDS && ends_sentence;
        if is_over {
            began = next.start;
        }
        !is_over
    };
    let paragraph = |part: &[Segment]| {
        let speaker = part[0].speaker.as_ref();
        let speaker = speaker.map(|name| format!("{name}: ")).unwrap_or_default();
        let words = speaker + &join(part.iter().map(|segment| segment.text.as_str()));
        format!("\n**{}** {}\n", whole_clock(part[0].start), escaped(&words))
    };
    segments.chunk_by(goes_on).map(paragraph).collect()
}

/// For the middle of a line, where only these characters can begin markup.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(&one_line(text)).chars() {
        escaped.extend("\\`*_[]<>&#|~$".contains(c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("\n{fence}text\n{}\n{fence}\n", printable(text))
}

fn link(path: &str) -> String {
    let encoded = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_./".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encoded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_video_cannot_become_markup() {
        assert_eq!(escaped("<b>\n# [a](b)"), r"\<b\> \# \[a\](b)");
        assert_eq!(fenced("```\n# x"), "\n````text\n```\n# x\n````\n");
        assert_eq!(link("a (1)#.views/f.jpg"), "a%20%281%29%23.views/f.jpg");
    }
}
