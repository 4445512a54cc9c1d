//! TTML, also called DFXP and iTT, which ffmpeg can write but not read.
//!
//! Each `p` is a cue. An element's times count from its parent's `begin`. A `p` with no times of
//! its own takes those of the timed `span`s within it, or else its parent's.

use quick_xml::events::{BytesStart, Event};
use quick_xml::reader::Reader;

use super::cue::{MAX_CUE_BYTES, MAX_SECONDS, Subtitles, seconds};
use crate::speech::language;
use crate::speech::segment::{Segment, join, one_line};

const DEFAULT_FRAME_RATE: f64 = 30.0;

pub(crate) fn parse(text: &str) -> Option<Subtitles> {
    let mut reader = Reader::from_str(text.starts_with('<').then_some(text)?);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let root = loop {
        match reader.read_event().ok()? {
            Event::Start(root) if root.local_name().as_ref() == "tt" => break root,
            Event::Start(_) | Event::Eof => return None,
            _ => {}
        }
    };
    let mut document = Document::of(&root);
    while !document.open.is_empty() {
        match reader.read_event() {
            Ok(Event::Start(element)) => document.enter(&element),
            Ok(Event::End(element)) => document.leave(element.local_name().as_ref()),
            Ok(Event::Text(words)) => document.write(&words),
            Ok(Event::CData(words)) => document.write(&words),
            Ok(Event::GeneralRef(name)) => {
                let entity = format!("&{};", &*name);
                document.write(&html_escape::decode_html_entities(&entity));
            }
            // The rest is cut off or damaged, and what came before it is kept.
            Ok(Event::Eof) | Err(_) => {
                document.subtitles.unreadable += 1;
                break;
            }
            Ok(_) => {}
        }
    }
    Some(document.subtitles)
}

/// An element that has not been closed yet.
#[derive(Clone, Copy, Default)]
struct Element {
    begin: f64,
    end: Option<f64>,
    /// It or a parent has a time.
    is_timed: bool,
    has_bad_time: bool,
    /// Metadata, or a pronunciation guide.
    is_unspoken: bool,
}

/// The cue that is being read.
#[derive(Default)]
struct Paragraph {
    text: String,
    /// From the earliest to the latest of its timed words.
    times: Option<(f64, f64)>,
    has_bad_time: bool,
}

struct Document {
    subtitles: Subtitles,
    frame_rate: f64,
    tick_rate: f64,
    open: Vec<Element>,
    paragraph: Option<Paragraph>,
}

impl Document {
    fn of(root: &BytesStart) -> Self {
        let number = |name| attribute(root, name)?.parse::<f64>().ok();
        let multiplier = attribute(root, "frameRateMultiplier").and_then(|ratio| {
            let (above, below) = ratio.split_once(' ')?;
            Some(above.parse::<f64>().ok()? / below.trim().parse::<f64>().ok()?)
        });
        let frame_rate = number("frameRate").map(|rate| rate * multiplier.unwrap_or(1.0));
        Self {
            subtitles: Subtitles {
                language: attribute(root, "lang").and_then(|tag| language::code(&tag)),
                ..Subtitles::default()
            },
            frame_rate: frame_rate.unwrap_or(DEFAULT_FRAME_RATE),
            tick_rate: number("tickRate").or(frame_rate).unwrap_or(1.0),
            open: vec![Element::default()],
            paragraph: None,
        }
    }

    fn enter(&mut self, tag: &BytesStart) {
        let parent = self.open.last().copied().unwrap_or_default();
        let stated =
            ["begin", "end", "dur"].map(|name| attribute(tag, name).map(|time| self.time(&time)));
        let [begin, end, duration] = stated.map(Option::flatten);
        let begin = parent.begin + begin.unwrap_or(0.0);
        let end = (end.map(|end| parent.begin + end)).or(duration.map(|length| begin + length));
        let name = tag.local_name();
        self.open.push(Element {
            begin,
            end: end.or(parent.end),
            is_timed: parent.is_timed || stated.iter().any(Option::is_some),
            has_bad_time: parent.has_bad_time || stated.contains(&Some(None)),
            is_unspoken: parent.is_unspoken
                || name.as_ref() == "metadata"
                || attribute(tag, "ruby").is_some_and(|role| role == "text"),
        });
        match (name.as_ref(), &mut self.paragraph) {
            ("p", None) => self.paragraph = Some(Paragraph::default()),
            ("br", Some(paragraph)) => paragraph.text.push('\n'),
            _ => {}
        }
    }

    fn write(&mut self, words: &str) {
        let element = self.open.last().filter(|element| !element.is_unspoken);
        let Some((element, paragraph)) = element.zip(self.paragraph.as_mut()) else {
            return;
        };
        paragraph.text.push_str(words);
        if element.is_timed && !words.trim().is_empty() {
            let (begin, end) = (element.begin, element.end.unwrap_or(element.begin));
            let (earliest, latest) = paragraph.times.unwrap_or((begin, end));
            paragraph.times = Some((earliest.min(begin), latest.max(end)));
            paragraph.has_bad_time |= element.has_bad_time || begin.max(end) >= MAX_SECONDS;
        }
    }

    fn leave(&mut self, name: &str) {
        self.open.pop();
        let Some(paragraph) = self.paragraph.take_if(|_| name == "p") else {
            return;
        };
        match paragraph.times.filter(|_| !paragraph.has_bad_time) {
            _ if paragraph.text.len() > MAX_CUE_BYTES => self.subtitles.has_huge_cue = true,
            Some((start, end)) => {
                let text = join(paragraph.text.lines().map(one_line));
                (self.subtitles.segments).push(Segment::new(start, end, &text));
            }
            None => self.subtitles.unreadable += usize::from(!paragraph.text.trim().is_empty()),
        }
    }

    /// `0:01:02.5`, `0:01:02:12` with frames, or a count such as `62.5s` and `625000000t`.
    fn time(&self, text: &str) -> Option<f64> {
        let text = text.trim();
        let time = match text.matches(':').count() {
            0 => {
                let (count, unit) =
                    text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
                count.parse::<f64>().ok()?
                    * match unit {
                        "h" => 3600.0,
                        "m" => 60.0,
                        "s" | "" => 1.0,
                        "ms" => 0.001,
                        "f" => 1.0 / self.frame_rate,
                        "t" => 1.0 / self.tick_rate,
                        _ => return None,
                    }
            }
            3 => {
                let (clock, frames) = text.rsplit_once(':')?;
                seconds(clock)? + frames.parse::<f64>().ok()? / self.frame_rate
            }
            _ => seconds(text)?,
        };
        (0.0..MAX_SECONDS).contains(&time).then_some(time)
    }
}

/// Whatever its namespace's prefix.
fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let mut readable = attributes.with_checks(false).map_while(Result::ok);
    let found = readable.find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(found.value.into_owned())
}
