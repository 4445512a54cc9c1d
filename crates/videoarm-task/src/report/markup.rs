//! The small pieces of HTML that every section uses: ids, the names of videos, and times. maud
//! escapes whatever it is given.

use maud::{Markup, html};
use videoarm_core::media::time::{Time, clock};

use super::page::{Page, label_of};
use crate::citations::Problem;
use crate::coverage::Stretch;
use crate::memory::Entry;

impl Page<'_> {
    pub(super) fn tags(&self, entry: Entry) -> Markup {
        html! { @for tag in entry.tags() { span.tag { (self.text(tag)) } } }
    }

    pub(super) fn faults(&self, class: &str, problems: &[Problem]) -> Markup {
        html! {
            @if !problems.is_empty() {
                ul class=(class) { @for problem in problems { li { (self.text(&problem.fault)) } } }
            }
        }
    }

    /// Each id, as a link to its run where there is one.
    pub(super) fn cited(&self, ids: &[String]) -> Markup {
        html! {
            @for id in ids {
                @if let Some(row) = self.task.find_evidence(id) {
                    a.id href={ "#" (self.text(&row.id)) } { (self.text(&row.id)) }
                } @else {
                    span.id { (self.text(id)) }
                }
            }
        }
    }

    /// A title or a file name, linked to the source where that can be opened.
    pub(super) fn video_name(&self, video: &str) -> Markup {
        let (label, name) = (self.text(self.label_of_video(video)), self.text(video));
        match self.url_of(video) {
            Some(url) => html! { a href=(self.text(url)) title=(name) { (label) } },
            None => html! { span title=(name) { (label) } },
        }
    }

    /// Text in which a time such as 1:30 links to that moment, where it can mean only one video.
    pub(super) fn with_linked_times(&self, text: &str) -> Markup {
        // Made safe whole: cut into pieces, a URL or a path would no longer be recognised.
        let (text, own) = (self.text(text), &self.timelines[0]);
        if self.has_several_videos() || text.contains("://") {
            return html! { (text) };
        }
        let url_of = |time: &str| {
            let is_clock = (time.rsplit_once(':')).is_some_and(|(_, seconds)| seconds.len() == 2);
            match time.parse() {
                Ok(Time::Seconds(seconds)) if is_clock && seconds <= own.end() => {
                    self.url_at(&own.video, seconds)
                }
                _ => None,
            }
        };
        html! {
            @for piece in text.split_inclusive(|c: char| !c.is_ascii_digit() && c != ':') {
                @let time = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
                @if let Some(url) = url_of(time) {
                    a href=(self.text(url)) { (time) }
                    (&piece[time.len()..])
                } @else {
                    (piece)
                }
            }
        }
    }

    /// "1:30–1:45", linked to that moment where the source allows.
    pub(super) fn stretch(&self, video: &str, times: Stretch) -> Markup {
        self.linked(video, times[0], label_of(times))
    }

    /// A measured time, which names one frame.
    pub(super) fn moment(&self, video: &str, seconds: f64) -> Markup {
        self.linked(video, seconds, clock(seconds))
    }

    fn linked(&self, video: &str, seconds: f64, label: String) -> Markup {
        match self.url_at(video, seconds) {
            Some(url) => html! { a.time href=(self.text(url)) { (label) } },
            None => html! { span.time { (label) } },
        }
    }
}
