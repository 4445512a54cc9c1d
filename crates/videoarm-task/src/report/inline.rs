//! The small pieces that every section uses: ids, names, times and tags.

use super::Page;
use super::html::Text;
use crate::coverage::Stretch;
use crate::memory::Entry;
use videoarm_core::media::time::{Time, whole_clock};
use videoarm_core::text::redact_urls;

impl Page<'_> {
    /// Each id, as a link to its run where there is one.
    pub(super) fn cited(&self, ids: &[String]) -> String {
        let chip = |id: &String| match self.task.find_evidence(id) {
            Some(row) => format!("<a class='id' href='#{0}'>{0}</a>", Text(&row.id)),
            None => format!("<span class='id'>{}</span>", Text(id)),
        };
        ids.iter().map(chip).collect()
    }

    /// A title or a file name, linked to the source where that can be opened.
    pub(super) fn video_name(&self, video: &str) -> String {
        let title = self.task.memory.metadata("title").as_str();
        let title = title.filter(|_| video == self.task.video().name);
        let file_name = video
            .rsplit(['/', '\\'])
            .next()
            .filter(|_| !video.contains("://"));
        // Two videos may have the same file name, as before/run.mp4 and after/run.mp4 do.
        let short = title.or(file_name).filter(|_| !self.has_several_videos);
        let (label, whole) = (Text(short.unwrap_or(video)), Text(video));
        match self.links.get(video) {
            Some(link) => format!("<a href='{}' title='{whole}'>{label}</a>", Text(&link.page)),
            None => format!("<span title='{whole}'>{label}</span>"),
        }
    }

    /// Text in which a time such as 1:30 links to that moment, where it can mean only one video.
    pub(super) fn with_linked_times(&self, text: &str) -> String {
        let (text, video) = (redact_urls(text), self.task.video());
        let link = self
            .links
            .get(&video.name)
            .filter(|_| !self.has_several_videos);
        let Some(link) = link.filter(|_| !text.contains("://")) else {
            return Text(text).to_string();
        };
        let is_in_time = |c: char| c.is_ascii_digit() || c == ':';
        let mut html = String::new();
        for piece in text.split_inclusive(|c| !is_in_time(c)) {
            let time = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
            let is_clock = time
                .rsplit_once(':')
                .is_some_and(|(_, seconds)| seconds.len() == 2);
            let url = match time.parse() {
                Ok(Time::Seconds(seconds)) if is_clock && seconds <= self.end => link.at(seconds),
                _ => None,
            };
            html += &match url {
                Some(url) => format!(
                    "<a href='{}'>{time}</a>{}",
                    Text(url),
                    Text(&piece[time.len()..])
                ),
                None => Text(piece).to_string(),
            };
        }
        html
    }

    /// "1:30–1:45", linked to that moment where the source allows.
    pub(super) fn stretch(&self, video: &str, [start, end]: Stretch) -> String {
        let label = match (whole_clock(start), whole_clock(end)) {
            (start, end) if start == end => start,
            (start, end) => format!("{start}–{end}"),
        };
        match self.links.get(video).and_then(|link| link.at(start)) {
            Some(url) => format!("<a class='time' href='{}'>{label}</a>", Text(url)),
            None => format!("<span class='time'>{label}</span>"),
        }
    }
}

pub fn confidence(share: f64) -> String {
    format!("Confidence {:.0}%", share * 100.0)
}

pub fn tags(entry: Entry) -> String {
    let tag = |tag: String| format!("<span class='tag'>{}</span>", Text(tag));
    entry.tags().into_iter().map(tag).collect()
}
