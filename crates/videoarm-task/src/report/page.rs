//! What every section of the page knows, and the small pieces that they all use: ids, the names
//! of videos, and times.

use std::collections::HashMap;

use maud::{Markup, html};
use videoarm_core::media::FrameIndex;
use videoarm_core::media::time::{Time, whole_clock};
use videoarm_core::text::redact_urls;

use super::link::Link;
use super::text::Text;
use crate::coverage::{Stretch, Timeline, timelines};
use crate::memory::Entry;
use crate::store::Task;

pub(super) struct Page<'a> {
    pub task: &'a Task,
    /// One for each video, the task's own first.
    pub timelines: Vec<Timeline>,
    /// In the order in which they were made.
    pub findings: Vec<Finding<'a>>,
    /// By the video's name.
    links: HashMap<String, Link>,
}

pub(super) struct Finding<'a> {
    pub entry: Entry<'a>,
    /// The id of its element. The entries' own ids may repeat, where they were written by hand.
    pub anchor: String,
    pub video: String,
    pub times: Option<Stretch>,
    pub cites: Vec<String>,
}

impl<'a> Page<'a> {
    pub fn of(task: &'a Task, index_of: impl Fn(&str) -> Option<FrameIndex>) -> Self {
        let timelines = timelines(task);
        let link = |timeline: &Timeline| {
            let mut sources = task.sources_of(&timeline.video);
            let url = sources.find_map(|video| video.url.as_ref())?;
            Some((timeline.video.clone(), Link::to(&redact_urls(url))?))
        };
        Self {
            task,
            findings: placed_findings(task, index_of),
            links: timelines.iter().filter_map(link).collect(),
            timelines,
        }
    }

    pub fn has_several_videos(&self) -> bool {
        self.timelines.len() > 1
    }

    /// Each id, as a link to its run where there is one.
    pub fn cited(&self, ids: &[String]) -> Markup {
        html! {
            @for id in ids {
                @if let Some(row) = self.task.find_evidence(id) {
                    a.id href={ "#" (Text(&row.id)) } { (Text(&row.id)) }
                } @else {
                    span.id { (Text(id)) }
                }
            }
        }
    }

    /// A title or a file name, linked to the source where that can be opened.
    pub fn video_name(&self, video: &str) -> Markup {
        let title = self.task.memory.metadata("title").as_str();
        let title = title.filter(|_| video == self.task.video().name);
        let file_name = (video.rsplit(['/', '\\']).next()).filter(|_| !video.contains("://"));
        // Two videos may have the same file name, as before/run.mp4 and after/run.mp4 do.
        let short = title.or(file_name).filter(|_| !self.has_several_videos());
        let label = Text(short.unwrap_or(video));
        match self.links.get(video) {
            Some(link) => html! { a href=(Text(link.page())) title=(Text(video)) { (label) } },
            None => html! { span title=(Text(video)) { (label) } },
        }
    }

    /// Text in which a time such as 1:30 links to that moment, where it can mean only one video.
    pub fn with_linked_times(&self, text: &str) -> Markup {
        let link = self.links.get(&self.task.video().name);
        // Cut into pieces, a URL would no longer be recognised and keep its credentials.
        let Some(link) = link.filter(|_| !self.has_several_videos() && !text.contains("://"))
        else {
            return html! { (Text(text)) };
        };
        let (text, end) = (text.replace("\r\n", "\n"), self.timelines[0].end());
        let url_of = |time: &str| {
            let is_clock = (time.rsplit_once(':')).is_some_and(|(_, seconds)| seconds.len() == 2);
            match time.parse() {
                Ok(Time::Seconds(seconds)) if is_clock && seconds <= end => link.at(seconds),
                _ => None,
            }
        };
        html! {
            @for piece in text.split_inclusive(|c: char| !c.is_ascii_digit() && c != ':') {
                @let time = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
                @if let Some(url) = url_of(time) {
                    a href=(Text(url)) { (time) }
                    (Text(&piece[time.len()..]))
                } @else {
                    (Text(piece))
                }
            }
        }
    }

    /// "1:30–1:45", linked to that moment where the source allows.
    pub fn stretch(&self, video: &str, [start, end]: Stretch) -> Markup {
        let label = match (whole_clock(start), whole_clock(end)) {
            (start, end) if start == end => start,
            (start, end) => format!("{start}–{end}"),
        };
        match self.links.get(video).and_then(|link| link.at(start)) {
            Some(url) => html! { a.time href=(Text(url)) { (label) } },
            None => html! { span.time { (label) } },
        }
    }
}

fn placed_findings(task: &Task, index_of: impl Fn(&str) -> Option<FrameIndex>) -> Vec<Finding<'_>> {
    let mut entries: Vec<_> = task.memory.findings().collect();
    entries.sort_by_key(|entry| (entry.iteration(), entry.number()));
    let (mut findings, mut indices) = (Vec::new(), HashMap::new());
    for (nth, entry) in entries.into_iter().enumerate() {
        let cites = entry.evidence();
        let row = cites.iter().find_map(|id| task.find_evidence(id));
        let video = entry.text_at("video").or(row.map(|row| row.video.clone()));
        let video = video.unwrap_or_else(|| task.video().name.clone());
        let times = entry.times().or_else(|| {
            let frames = entry.frame_interval()?;
            let index = (indices.entry(video.clone())).or_insert_with(|| index_of(&video));
            let index = (index.as_ref()).filter(|index| frames[0] <= index.last_frame())?;
            Some(frames.map(|frame| index.time_of(frame.min(index.last_frame()))))
        });
        findings.push(Finding {
            entry,
            anchor: format!("finding-{nth}"),
            video,
            times,
            cites,
        });
    }
    findings
}
