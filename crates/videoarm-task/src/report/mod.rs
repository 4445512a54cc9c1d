//! One HTML page about a task, for the person who asked the question. It runs no script and loads
//! nothing, and its content security policy holds it to that.

mod findings;
mod html;
mod inline;
mod link;
mod timeline;

use std::collections::{BTreeSet, HashMap};
use std::fmt::{Result, Write};

use self::html::Text;
use self::inline::{confidence, tags};
use self::link::Link;
use super::citations::{Citations, Problem};
use super::coverage::{Stretch, Timeline, timelines};
use super::memory::{Entry, Kind};
use super::store::Task;
use videoarm_core::media::FrameIndex;
use videoarm_core::media::time::whole_clock;
use videoarm_core::text::{redact_urls, shorten};

const STYLE: &str = include_str!("style.css");

pub struct Report {
    pub html: String,
    pub images_left_out: usize,
}

struct Page<'a> {
    task: &'a Task,
    citations: Citations<'a>,
    findings: Vec<Finding<'a>>,
    /// By the video's name.
    links: HashMap<String, Link>,
    has_several_videos: bool,
    /// Of the task's own video, in seconds.
    end: f64,
    html: String,
    shown_images: BTreeSet<u32>,
    image_bytes: u64,
    images_left_out: usize,
}

#[derive(Clone)]
struct Finding<'a> {
    entry: Entry<'a>,
    /// Hand-written ids may repeat, so links use this number.
    anchor: usize,
    video: String,
    times: Option<Stretch>,
    cites: Vec<String>,
}

/// `index_of` gives a video's frame index by its name, to place findings that state only frames.
pub fn render(task: &Task, index_of: impl Fn(&str) -> Option<FrameIndex>) -> Report {
    let timelines = timelines(task);
    let link = |timeline: &Timeline| {
        let url = task
            .sources_of(&timeline.video)
            .find_map(|video| video.url.as_ref())?;
        Some((timeline.video.clone(), Link::to(&redact_urls(url))?))
    };
    let mut page = Page {
        task,
        citations: Citations::of(task),
        findings: placed_findings(task, index_of),
        links: timelines.iter().filter_map(link).collect(),
        has_several_videos: timelines.len() > 1,
        end: timelines[0].end(),
        html: String::new(),
        shown_images: BTreeSet::new(),
        image_bytes: 0,
        images_left_out: 0,
    };
    page.write(&timelines)
        .expect("writing to a string succeeds");
    Report {
        html: page.html,
        images_left_out: page.images_left_out,
    }
}

/// In the order in which they were made.
fn placed_findings(task: &Task, index_of: impl Fn(&str) -> Option<FrameIndex>) -> Vec<Finding<'_>> {
    let mut entries: Vec<_> = task.memory.findings().collect();
    entries.sort_by_key(|entry| (entry.iteration(), entry.number()));
    let mut indices = HashMap::new();
    let paths = |(anchor, entry): (usize, Entry<'_>)| {
        let cites = entry.evidence();
        let row = cites.iter().find_map(|id| task.find_evidence(id));
        let video = entry.text_at("video").or(row.map(|row| row.video.clone()));
        let video = video.unwrap_or_else(|| task.video().name.clone());
        let times = entry.times().or_else(|| {
            let frames = entry.frame_interval()?;
            let index = indices
                .entry(video.clone())
                .or_insert_with(|| index_of(&video));
            let index = index
                .as_ref()
                .filter(|index| frames[0] <= index.last_frame())?;
            Some(frames.map(|frame| index.time_of(frame.min(index.last_frame()))))
        });
        (anchor, video, times, cites)
    };
    let places = entries.iter().copied().enumerate().map(paths);
    (places.zip(&entries))
        .map(|((anchor, video, times, cites), &entry)| Finding {
            entry,
            anchor,
            video,
            times,
            cites,
        })
        .collect()
}

impl Page<'_> {
    fn write(&mut self, timelines: &[Timeline]) -> Result {
        let question = Some(self.task.memory.question()).filter(|q| !q.trim().is_empty());
        let question = redact_urls(question.unwrap_or("No question was set"));
        write!(
            self.html,
            "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>\
             <meta http-equiv='Content-Security-Policy' \
             content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\
             <meta name='viewport' content='width=device-width, initial-scale=1'>\
             <meta name='referrer' content='no-referrer'>\
             <title>{}</title><style>\n{STYLE}</style></head><body><main>",
            Text(shorten(&question, 100))
        )?;
        self.header(&question, &timelines[0])?;
        self.answer()?;
        write!(
            self.html,
            "<section id='coverage'><h2>What was looked at</h2>"
        )?;
        timelines
            .iter()
            .try_for_each(|video| self.timeline(video))?;
        write!(self.html, "</section>")?;
        self.findings()?;
        self.journal()?;
        self.runs()?;
        writeln!(
            self.html,
            "<footer>Made by VideoARM {} on {}. The tools recorded what was extracted and \
             transcribed. Findings, acknowledgements and the answer are the agent's own word.\
             </footer></main></body></html>",
            env!("CARGO_PKG_VERSION"),
            jiff::Timestamp::now().strftime("%Y-%m-%d at %H:%M UTC"),
        )
    }

    fn header(&mut self, question: &str, own: &Timeline) -> Result {
        let length = own
            .duration
            .map(|seconds| format!("<span>{}</span>", whole_clock(seconds)));
        let size = if question.chars().count() > 160 {
            "long"
        } else {
            "short"
        };
        write!(
            self.html,
            "<header><p class='meta'><span>{}</span>{}</p><h1 class='{size}' dir='auto'>{}</h1>",
            self.video_name(&own.video),
            length.unwrap_or_default(),
            Text(question)
        )?;
        let answer = self.task.memory.answer().unwrap_or_default();
        let options = self.task.memory.options();
        if !options.is_empty() {
            write!(self.html, "<ul class='options'>")?;
            for option in options {
                let class = if is_chosen(&option, &answer) {
                    "chosen"
                } else {
                    "other"
                };
                write!(
                    self.html,
                    "<li class='{class}' dir='auto'>{}</li>",
                    Text(option)
                )?;
            }
            write!(self.html, "</ul>")?;
        }
        write!(self.html, "</header>")
    }

    fn answer(&mut self) -> Result {
        let task = self.task;
        let Some(answer) = task.memory.answer() else {
            return write!(
                self.html,
                "<section id='answer' class='card unchecked'><h2>Answer</h2>\
                 <p class='answer'>Not answered yet</p></section>"
            );
        };
        let problems = self.citations.problems_of_answer();
        let (class, verdict, meaning) = match problems.is_empty() {
            true => (
                "holds",
                "Evidence holds",
                "The cited runs are in the ledger, their images are unchanged and were \
                 acknowledged, and the quotes from them are in the transcript. That does not \
                 prove the answer right.",
            ),
            false => (
                "fails",
                "Evidence does not hold",
                "The answer may be right, but it cannot be checked:",
            ),
        };
        let cites = task.memory.answer_evidence();
        let confidence = task.memory.confidence().map(confidence).unwrap_or_default();
        write!(
            self.html,
            "<section id='answer' class='card {class}'><h2>Answer</h2><p class='answer' dir='auto'>{}</p>\
             <p class='basis'><span class='badge {class}'>{verdict}</span><span>{confidence}</span>{}</p>\
             <p class='meta'>{meaning}</p>",
            self.with_linked_times(&answer),
            self.cited(&cites)
        )?;
        self.problems(&problems)?;
        write!(self.html, "</section>")
    }

    fn journal(&mut self) -> Result {
        let memory = &self.task.memory;
        let mut items = String::new();
        for note in memory.entries(Kind::Note) {
            let (name, text) = (note.note_type().name(), Text(note.text()));
            write!(
                items,
                "<li><span class='badge {name}'>{name}</span><div><p class='said' dir='auto'>{text}</p>\
                 <p class='meta'>{}{}</p></div></li>",
                self.cited(&note.evidence()),
                tags(note)
            )?;
        }
        for fields in memory
            .retracted()
            .iter()
            .filter_map(|entry| entry.as_object())
        {
            let texts = Kind::ALL.map(|kind| Entry { kind, fields }.text_at(kind.text_key()));
            let text = Text(texts.into_iter().flatten().next().unwrap_or_default());
            write!(
                items,
                "<li><span class='badge'>retracted</span><del class='said' dir='auto'>{text}</del></li>"
            )?;
        }
        if items.is_empty() {
            return Ok(());
        }
        write!(
            self.html,
            "<section id='journal'><h2>Journal</h2><ol class='card journal'>{items}</ol></section>"
        )
    }

    fn problems(&mut self, problems: &[Problem]) -> Result {
        let item = |problem: &Problem| format!("<li>{}</li>", Text(&problem.fault));
        match problems.iter().map(item).collect::<String>() {
            items if items.is_empty() => Ok(()),
            items => write!(self.html, "<ul class='problems'>{items}</ul>"),
        }
    }
}

/// The answer is the option, its text, or its letter alone or followed by punctuation.
fn is_chosen(option: &str, answer: &str) -> bool {
    fn split(text: &str) -> (&str, &str) {
        let text = text.trim().trim_start_matches('(');
        let (letter, rest) = text.split_once(['.', ')', ':']).unwrap_or((text, ""));
        (letter, rest.trim())
    }
    let ((letter, text), answer) = (split(option), answer.trim());
    let is_letter = letter.len() == 1 && letter.bytes().all(|b| b.is_ascii_alphabetic());
    let by_letter = is_letter && (letter == split(answer).0 || text == answer);
    !answer.is_empty() && (by_letter || option.trim() == answer)
}

#[cfg(test)]
mod tests {
    use super::is_chosen;

    #[test]
    fn only_a_clear_choice_is_marked() {
        for answer in ["A", "A. 80", "(A)", "A: the log says so", "80"] {
            assert!(is_chosen("A. 80", answer), "{answer}");
        }
        for answer in ["B", "A man says 8080", "8080", ""] {
            assert!(!is_chosen("A. 80", answer), "{answer}");
        }
        assert!(!is_chosen("1.5 m", "1.8 m"));
    }
}
